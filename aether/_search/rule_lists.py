"""A list of rules while it is being worked on: label codes with their conditions, the default first."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from aether._arrays import Doubles, Indices, Mask
from aether._language.conditions import Condition, rule_bits
from aether._language.evaluator import Evaluator
from aether._rules.program import RuleTester
from aether._search.rows import Rows
from aether.domains._batch import Batch, Cells

Plan = list[tuple[int, list[Condition]]]


def labels_of(plan: Plan) -> Indices:
    return np.array([label for label, _ in plan])


def conditions_of(plan: Plan) -> list[Condition]:
    """Each once, in their order."""
    return list(dict.fromkeys(condition for _, conditions in plan for condition in conditions))


def with_labels(plan: Plan, labels: Indices) -> Plan:
    return [(label, conditions) for label, (_, conditions) in zip(labels.tolist(), plan, strict=True)]


def replaced(plan: Plan, by: Mapping[Condition, Condition]) -> Plan:
    return [(label, [by.get(condition, condition) for condition in rule]) for label, rule in plan]


def _deciders(plan: Plan, points: Batch) -> NDArray[np.int32]:
    return RuleTester([conditions for _, conditions in plan[1:]]).deciders(points) + 1


def predictions(plan: Plan, points: Batch) -> Indices:
    return labels_of(plan)[_deciders(plan, points)]


def mistakes(plan: Plan, rows: Rows) -> Mask:
    return np.asarray(predictions(plan, rows.points) != rows.labels)


def line_counts(plan: Plan, rows: Rows, labels: int) -> Doubles:
    """The weight, by line and label, of the rows that each line decides."""
    return _tabulated(_deciders(plan, rows.points), len(plan), rows, labels)


def _tabulated(lines: NDArray[np.integer], line_count: int, rows: Rows, labels: int) -> Doubles:
    counts = np.bincount(lines * labels + rows.labels, rows.weights, line_count * labels)
    return np.asarray(counts, float).reshape(-1, labels)


def plan_bits(plan: Plan, labels: int) -> float:
    prices = ([condition.bits for condition in conditions] for _, conditions in plan[1:])
    return math.fsum(rule_bits(each, labels) for each in prices)


def condition_count(plan: Plan) -> int:
    return sum(len(conditions) for _, conditions in plan)


def in_reading_order(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    """By column, then by text; a lower bound comes before the upper one."""

    def key(each: Condition) -> tuple[int, str, str]:
        lower_first = each.text.replace(" >", " ;")  # ";" sorts before "<"
        return min(each.expression.slots(), default=0), lower_first, each.text

    return tuple(sorted(conditions, key=key))


@attrs.define(eq=False)
class Points:
    """Points on which many lists are tried, so that each condition is evaluated once.

    For one list on many rows, `predictions` and `line_counts` are quicker, and keep nothing in memory.
    """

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
        return _tabulated(self.deciders(plan), len(plan), rows, labels)

    def stake(self, plan: Plan, place: int) -> Mask:
        """The points whose label depends on whether the rule at `place` covers them."""
        others = self.deciders([*plan[:place], *plan[place + 1 :]])
        labels = labels_of(plan)
        return np.asarray((others < place) & (labels[others] != labels[place]))
