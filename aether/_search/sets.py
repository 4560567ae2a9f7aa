"""Several tests of one column as one set: for many categories, and for whole numbers with few values.

The rules say the same of every value of the column's type, so this is only a way of writing them.
"""

from __future__ import annotations

from collections import defaultdict

import attrs
import numpy as np

from aether._arrays import Doubles, Mask
from aether._language.conditions import CUTS, Condition, Operator, condition
from aether._language.evaluator import Evaluator
from aether._language.features import Feature, span_of
from aether._language.prices import is_unordered
from aether._language.reading.pricing import price_of_condition
from aether._search.atoms import LARGEST_SET_SCALE, Features
from aether._search.ranges import with_ranges
from aether._search.rule_lists import Plan
from aether._search.tuning import TUNING
from aether.domains._scalars import Integers


def _is_listable(feature: Feature) -> bool:
    lo, hi = span_of(feature.scale)
    if is_unordered(feature.scale):
        return hi >= LARGEST_SET_SCALE  # the search itself has sets of fewer categories
    return isinstance(feature.scale, Integers) and 3 <= hi - lo < TUNING.listed_numbers and abs(lo) < 2**50


@attrs.frozen
class _ListableColumn:
    features: Features
    index: int
    slot: int

    def _values(self) -> Doubles:
        lo, hi = span_of(self.features.members[self.index].scale)
        return np.arange(lo, hi + 1.0)

    def passing(self, tests: list[Condition]) -> Mask | None:
        """The values that pass all the tests; None if a missing one would, which no set can say."""
        evaluate = Evaluator([np.append(self._values(), np.nan)] * (self.slot + 1))
        holds: Mask = np.logical_and.reduce([test._holds(evaluate) for test in tests])
        return None if holds[-1] else holds[:-1]

    def listing(self, passing: Mask) -> Condition | None:
        """The set of those values or of the others, whichever is shorter."""
        operator: Operator = "in" if 2 * passing.sum() <= len(passing) else "not in"
        feature, values = (
            self.features.members[self.index],
            self._values()[passing == (operator == "in")].tolist(),
        )
        bits = price_of_condition(self.features.prices[self.index], feature.scale, operator, values)
        if len(values) < 2 or bits is None:
            return None
        listed = condition(feature, operator, values, bits, short=False, closed=self.features.closed)
        return listed if self.features.forbidden.allows(listed) else None

    def both(self, tests: list[Condition]) -> Condition | None:
        """One set for all the tests, unless they are a range or the set would be longer."""
        if len(tests) < 2 or (passing := self.passing(tests)) is None:
            return None
        if all(test.operator in CUTS and test.expression.op == "slot" for test in tests):
            return None
        listed = self.listing(passing)
        return listed if listed and len(listed.constants) < 2 * sum(len(t.constants) for t in tests) else None

    def either(self, tests: list[Condition]) -> Condition | None:
        """One set for any of the tests, if each names its values."""
        each = [self.passing([test]) for test in tests]
        named = [
            p for p, test in zip(each, tests, strict=True) if p is not None and p.sum() == len(test.constants)
        ]
        return self.listing(np.logical_or.reduce(named)) if len(named) == len(tests) else None


def with_sets(plan: Plan, features: Features, neighbours: bool = True) -> Plan:
    """The plan with each rule's tests of one column joined; and `neighbours` that differ in one value."""
    columns = {
        frozenset(feature.expression.slots()): _ListableColumn(features, index, int(feature.expression.k))
        for index, feature in enumerate(features.members)
        if feature.expression.op == "slot" and _is_listable(feature)
    }

    def column_of(*tests: Condition) -> _ListableColumn | None:
        return columns.get(frozenset(slot for test in tests for slot in test.expression.slots()))

    def joined(conditions: list[Condition]) -> list[Condition]:
        by_slots = defaultdict(list)
        for test in conditions:
            by_slots[frozenset(test.expression.slots())].append(test)
        for tests in by_slots.values():
            if (column := column_of(*tests)) and (both := column.both(tests)):
                conditions = [*(test for test in conditions if test not in tests), both]
        return conditions

    def united(first: list[Condition], second: list[Condition]) -> list[Condition] | None:
        if len(first) != len(second) or len(tests := list(set(first) ^ set(second))) != 2:
            return None
        either = column.either(tests) if (column := column_of(*tests)) else None
        return [*(test for test in first if test not in tests), either] if either else None

    plan = [(label, with_ranges(conditions, features)) for label, conditions in plan]
    if not columns:
        return plan
    merged = plan[:1]
    for label, conditions in plan[1:]:
        conditions = joined(conditions)
        for earlier in range(len(merged) - 1, 0, -1):
            if not neighbours or merged[earlier][0] != label:  # only rules of one label may change places
                break
            if union := united(merged[earlier][1], conditions):
                conditions = union
                del merged[earlier]
                break
        merged.append((label, conditions))
    return merged
