"""Rows whose labels follow a smooth model, for a list to imitate.

Where risk is spread thinly over many columns, each rule that is fitted to the labels is the best of
thousands and so is partly luck. A model with a gentle curve for each column has little of that noise.
"""

from __future__ import annotations

import math

import numpy as np

from aether._arrays import Doubles
from aether._search.examples import rate_for
from aether._search.fitting import Fit
from aether._search.log_loss import LogLoss
from aether._search.logistic import Targets, chances
from aether._search.points import Points
from aether._search.rows import Rows
from aether._search.rule_lists import Plan
from aether._search.teacher import Curves, teach
from aether._search.tuning import TUNING


def _taught(fit: Fit, rows: Rows, plan: Plan, objective: LogLoss) -> Doubles | None:
    """By label and row, the chances under the plan's rules and the curves; None if the plan does as well."""
    points = Points(rows.points)
    targets = Targets.of(rows.labels, rows.weights, objective.labels)
    covers = np.array([points.cover(conditions) for _, conditions in plan], np.float32)
    bars = math.log(2) * np.array([objective.price(conditions) for _, conditions in plan[1:]])
    # A forbidden column stays out, or the list would be taught to stand in for it.
    slots, forbidden = fit.task.domain.slots, fit.vocabulary.features.forbidden.slots
    allowed = [at for at in range(len(slots)) if at not in forbidden]
    curves = Curves.of((rows.codes[at] for at in allowed), [slots[at] for at in allowed], targets)
    counts = points.counts(plan, rows, objective.labels) + 1e-9
    rates = np.log(counts / counts.sum(axis=1, keepdims=True))
    scores = (rates[:, 1:] - rates[:, :1] if objective.labels == 2 else rates).T
    if curves.promise(targets, scores[:, points.deciders(plan)]) < TUNING.least_promise:
        return None
    lesson, loss = teach(covers, bars, curves, targets), -(counts * rates).sum()
    if loss + TUNING.luck * bars[~lesson.kept].sum() - lesson.loss - lesson.freedom < TUNING.teacher_lead:
        return None
    if len(plan) == 1 and curves.evidence(targets) < TUNING.bayes_factor:
        return None
    taught = chances(lesson.scores)
    return np.concatenate([1 - taught, taught]) if objective.labels == 2 else taught


def imitated_rows(fit: Fit, plan: Plan, objective: LogLoss) -> Rows | None:
    """The fit's points, drawn for each label as often as it is expected there. None if the plan is enough."""
    rows = fit.rows.take(slice(TUNING.rows_for_teacher))
    if (taught := _taught(fit, rows, plan, objective)) is None:
        return None
    drawn, steps = [], []
    draws = min(max(TUNING.draws_a_row * len(rows), TUNING.fewest_draws), TUNING.most_draws)
    for label, chance in enumerate(taught):
        expected = rows.weights * (chance + TUNING.labels_share * ((rows.labels == label) - chance))
        # Draws at even steps, in the order of the chances, add far less noise than random ones.
        order = chance.round(5).argsort(kind="stable")
        passed = expected[order].cumsum()
        steps.append(step := 1 / rate_for(draws / len(taught), passed[-1] + 1e-9))
        drawn.append(order[passed.searchsorted(np.arange(step / 2, passed[-1], step))])
    sizes = list(map(len, drawn))
    labels = np.repeat(np.arange(len(taught)), sizes)
    return Rows(rows.points.take(np.concatenate(drawn)), labels, np.repeat(steps, sizes))
