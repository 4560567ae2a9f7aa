"""Which totals predict which label: by costs, or for a wanted precision or recall. No probability changes."""

from __future__ import annotations

import math
from collections.abc import Sequence

import attrs
import numpy as np

from aether._models.scorecard import Scorecard
from aether._rules.model import Y
from aether._scoring.outcomes import Outcomes
from aether._search.operating_point import Goal
from aether.domains._base import X


def _out_of_reach(card: Scorecard[X, Y]) -> int:
    """More points than any row can lead by."""
    spans = (max(0, *rule.points) - min(0, *rule.points) for rule in card.rules)
    return sum(spans) + 2 * math.ceil(max(map(abs, card.offsets))) + 2


def by_costs(card: Scorecard[X, Y], costs: Sequence[float] | None) -> Scorecard[X, Y]:
    """Predict the label that it would cost most to miss."""
    given = np.array(costs) if costs and any(costs) else np.ones(len(card.labels))
    logs = np.log(np.where(given > 0, given, given[given > 0].min())) / card.unit
    logs -= _out_of_reach(card) * (given == 0)
    if card.is_binary:
        event = card.labels.index(card.scored[0])
        starts = np.ceil(np.add(card.offsets, logs[event] - logs[1 - event]))
    else:
        starts = np.rint(card.offsets + logs - np.median(logs))
    return attrs.evolve(card, head_starts=tuple(starts.astype(int).tolist()))


def for_goal(card: Scorecard[X, Y], outcomes: Outcomes, goal: Goal) -> Scorecard[X, Y]:
    """Move one label's head start, so that it goes to the rows where it leads most."""
    scores = card._totals(outcomes.holds) + np.array(card.head_starts)
    if card.is_binary:
        place, sign = 0, 1 if card.labels[goal.label] in card.scored else -1
        leads = scores[:, 0] - 1 if sign > 0 else -scores[:, 0]
    else:
        place, sign = goal.label, 1
        to_beat = scores + (np.arange(len(card.labels)) < place)  # an earlier label wins a tie
        leads = scores[:, place] - np.delete(to_beat, place, axis=1).max(axis=1)
    # The label is predicted where its lead is 0 or more.
    lags, classes = np.unique(-leads, return_inverse=True)
    taken = goal.reach(outcomes.tabulated(classes, len(lags), len(card.labels)))
    shift = int(lags[taken - 1]) if taken else -_out_of_reach(card)
    starts = [start + sign * shift * (at == place) for at, start in enumerate(card.head_starts)]
    return attrs.evolve(card, head_starts=tuple(starts))
