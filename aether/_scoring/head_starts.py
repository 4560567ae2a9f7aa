"""Which totals predict which label: by costs, or for a wanted precision or recall. No probability changes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from aether._rules.scorecard import Scorecard
from aether._scoring.outcomes import Outcomes
from aether._search.operating_point import Goal

_OUT_OF_REACH = 1 << 20  # points; a label that costs nothing to miss starts so far behind


def by_costs(card: Scorecard[Any, Any], costs: Sequence[float] | None) -> Scorecard[Any, Any]:
    """Predict the label that it would cost most to miss."""
    given = np.ones(len(card.labels)) if costs is None else np.array(costs)
    logs = np.log(np.where(given > 0, given, 1)) / card.unit - _OUT_OF_REACH * (given == 0)
    if card.is_binary:
        event = card.labels.index(card.scored[0])
        starts = np.ceil(np.add(card.offsets, logs[event] - logs[1 - event]))
    else:
        starts = np.rint(card.offsets + logs - np.median(logs))
    return attrs.evolve(card, head_starts=tuple(starts.astype(int).tolist()))


def for_goal(card: Scorecard[Any, Any], outcomes: Outcomes, goal: Goal) -> Scorecard[Any, Any]:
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
    shift = int(lags[taken - 1]) if taken else -_OUT_OF_REACH
    starts = [start + sign * shift * (at == place) for at, start in enumerate(card.head_starts)]
    return attrs.evolve(card, head_starts=tuple(starts))
