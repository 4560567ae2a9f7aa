"""A whole table as a scorecard sees it: which rules hold together, and with which labels."""

from __future__ import annotations

from collections.abc import Sequence

import attrs
import numpy as np

from aether._arrays import Doubles, Indices, Mask
from aether._language.conditions import Condition
from aether._search.examples import Examples, settled


@attrs.frozen(eq=False)
class Outcomes:
    """Groups of rows that agree in their label and in which rules hold."""

    holds: Mask  # (rules, groups)
    labels: Indices
    weights: Doubles

    @classmethod
    def of(cls, examples: Examples, rules: Sequence[Sequence[Condition]]) -> Outcomes:
        conditions = list(dict.fromkeys(condition for rule in rules for condition in rule))
        rows = examples.outcomes(conditions)
        passes = rows.codes > 0
        holds = [passes[list(map(conditions.index, rule))].all(axis=0) for rule in rules]
        return cls(np.array(holds, bool).reshape(len(rules), len(rows)), rows.labels, rows.weights)

    def by_label(self, chosen: Mask | bool, label_count: int) -> tuple[float, ...]:
        """The weight of each label among some of the groups."""
        return tuple(self.tabulated(np.zeros_like(self.labels) + chosen, 2, label_count)[1].tolist())

    def tabulated(self, classes: Indices, class_count: int, label_count: int) -> Doubles:
        """The weight by class and label, given a class for each group."""
        cells = np.bincount(classes * label_count + self.labels, self.weights, class_count * label_count)
        return settled(cells.astype(float)).reshape(class_count, label_count)
