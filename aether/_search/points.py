"""Points on which many lists are tried, so that each condition is evaluated once."""

from __future__ import annotations

from collections.abc import Sequence

import attrs
import numpy as np

from aether._arrays import Doubles, Indices, Mask
from aether._language.conditions import Condition
from aether._language.evaluator import Evaluator
from aether._search.rows import Rows
from aether._search.rule_lists import Plan, labels_of, tabulated
from aether.domains._batch import Batch, Cells


@attrs.define(eq=False)
class Points:
    """Some points, and where conditions hold on them."""

    batch: Batch
    evaluate: Evaluator = attrs.field(init=False)
    _masks: dict[object, Mask] = attrs.field(init=False, factory=dict)

    def __attrs_post_init__(self) -> None:
        self.evaluate = Evaluator(self.batch)

    def values(self, condition: Condition) -> Cells:
        return self.evaluate.exact(condition.expression)

    def holds(self, condition: Condition) -> Mask:
        key = condition.expression, condition.operator, condition.constants
        if (mask := self._masks.get(key)) is None:
            mask = self._masks[key] = condition._holds(self.evaluate)
        return mask

    def cover(self, conditions: Sequence[Condition]) -> Mask:
        covered = np.ones(self.batch.size, bool)
        for condition in conditions:
            covered &= self.holds(condition)
        return covered

    def deciders(self, plan: Plan) -> Indices:
        """For each point, the place in the plan of the last rule that holds."""
        last = np.zeros(self.batch.size, np.min_scalar_type(len(plan)))
        for place, (_, conditions) in enumerate(plan):
            np.maximum(last, self.cover(conditions) * last.dtype.type(place), out=last)
        return last.astype(np.int64)

    def labels(self, plan: Plan) -> Indices:
        return labels_of(plan)[self.deciders(plan)]

    def counts(self, plan: Plan, rows: Rows, labels: int) -> Doubles:
        """As `line_counts`, where these are the points of the `rows`."""
        return tabulated(self.deciders(plan), len(plan), rows, labels)

    def stake(self, plan: Plan, place: int) -> Mask:
        """The points whose label depends on whether the rule at `place` covers them."""
        others = self.deciders([*plan[:place], *plan[place + 1 :]])
        labels = labels_of(plan)
        return np.asarray((others < place) & (labels[others] != labels[place]))
