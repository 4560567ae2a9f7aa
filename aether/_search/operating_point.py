"""Which label each line of a list gives, from its counts: by costs, or for a wanted precision or recall.

The lines themselves are learned from the rows as they are, so a cost is never taken for evidence.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import attrs
import numpy as np

from aether._arrays import Doubles, Indices
from aether._search.rule_lists import Plan, labels_of, with_labels

_ROUNDING = 1e-9


@attrs.frozen
class Goal:
    """Give `label` to as few rows as reach a recall of `level`, or to as many as keep such a precision."""

    measure: Literal["precision", "recall"]
    label: int
    level: float

    def lines(self, counts: Doubles) -> Indices:
        """The lines that get the label: some with the highest rates. None, if no line is so precise."""
        events, sizes = counts[:, self.label], counts.sum(axis=1)
        ranked = np.argsort(-events / np.where(sizes > 0, sizes, 1), kind="stable")
        ranked = ranked[events[ranked] > 0]
        return ranked[: self.reach(counts[ranked])]

    def reach(self, counts: Doubles) -> int:
        """How many of some ranked groups of rows get the label."""
        caught, wanted = counts[:, self.label].cumsum(), self.level - _ROUNDING
        if self.measure == "recall":
            return int((caught < wanted * counts[:, self.label].sum()).sum()) + 1
        precise = (caught >= wanted * counts.sum(axis=1).cumsum()) & (counts[:, self.label] > 0)
        return int(np.flatnonzero(precise).max(initial=-1)) + 1


def labelled(plan: Plan, counts: Doubles, costs: Sequence[float] | None, goal: Goal | None) -> Plan:
    """Each line with the label that it would cost most to miss there. On a tie it keeps its own."""
    stakes = counts * (1.0 if costs is None else np.array(costs) / (max(costs) or 1))
    stakes[np.arange(len(plan)), labels_of(plan)] *= 1 + _ROUNDING
    if goal is not None:
        stakes[:, goal.label] = -1
        stakes[goal.lines(counts), goal.label] = np.inf
    return with_labels(plan, np.where(stakes.any(axis=1), stakes.argmax(axis=1), labels_of(plan)))
