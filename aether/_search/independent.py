"""Rules that each stand alone over one default: every other label is learned against the rest."""

from __future__ import annotations

import attrs
import numpy as np

from aether._search.fitting import Fit
from aether._search.rows import Rows
from aether._search.rule_lists import Plan, condition_count
from aether._search.task import CAPS
from aether._search.tuning import TUNING


def against_the_rest(fit: Fit, label: int, so_far: Plan) -> Fit:
    layout, mine, harm = fit.layout, fit.rows.labels == label, TUNING.harm_shift * fit.task.exact
    ours = (layout.labels == label).astype(np.int64)
    used = zip(CAPS, (len(so_far) - 1, condition_count(so_far)), strict=True)
    caps = {name: cap - spent for name, spent in used if (cap := getattr(fit.task, name)) is not None}
    return attrs.evolve(
        fit,
        task=attrs.evolve(fit.task, **caps),
        rows=Rows(fit.rows.points, mine.astype(np.int64), fit.rows.weights * np.where(mine, 1, 2**harm)),
        layout=attrs.evolve(layout, labels=ours, shifts=layout.shifts + harm * (1 - ours)),
        objective=attrs.evolve(fit.objective, labels=2, only=1),
    )


def independent_plan(fit: Fit, default: int) -> Plan:
    """Where the rules of two labels meet, the rarer label wins."""
    plan: Plan = [(default, [])]
    rows = fit.rows
    for label in (label for label in rows.commonest_labels() if label != default):
        part = against_the_rest(fit, label, plan)
        for _, conditions in part.solve()[1:]:
            if not fit.task.exact or (rows.labels[part.points.cover(conditions)] == label).all():
                plan.append((label, conditions))
        fit.out_of_time |= part.out_of_time
    return plan
