"""Choosing among plans that are equally short and fit equally well.

The observations cannot tell them apart, so take the one that claims least for the rare labels: the one
under which fewest of the points near an observation share its label.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from aether._search.rows import Rows
from aether._search.rule_lists import Plan, predictions
from aether._search.tuning import TUNING
from aether.domains._base import Domain
from aether.domains._variation import donors


def most_modest(plans: Sequence[Plan], domain: Domain[Any], rows: Rows) -> Plan:
    if len(plans) == 1:
        return plans[0]
    random = np.random.default_rng(0)
    centres = np.bincount(rows.labels)[rows.labels].argsort(kind="stable")[: TUNING.centres]
    near, labels = rows.points.take(centres.repeat(TUNING.neighbours)), rows.labels[centres, None]
    changed = np.arange(len(near))[:, None] == random.integers(len(near), size=near.size)
    near = near.mixed(changed, donors(domain, near.size, random))

    def claim(plan: Plan) -> float:
        return float(
            np.log1p((predictions(plan, near).reshape(-1, TUNING.neighbours) == labels).sum(axis=1)).sum()
        )

    return min(plans, key=claim)
