"""Several tests of one column as a person writes them: `x >= 97 and x <= 102`, `x = 11`, or one set.

The rules say the same of every value of the column's type, so this is only a way of writing them.
"""

from __future__ import annotations

import math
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
from aether._search.rule_lists import Plan
from aether._search.rulers import EDGE
from aether._search.tuning import TUNING
from aether.domains._scalars import Integers

_ROUND = 10  # a strict bound at a multiple of this was likely meant so


def rewritten(test: Condition, operator: Operator, constant: int, features: Features) -> Condition | None:
    """Another test of the same feature, at its own price."""
    for feature, price in zip(features.members, features.prices.tolist(), strict=True):
        if feature.expression == test.expression:
            if (bits := price_of_condition(price, test.feature.scale, operator, [constant])) is None:
                return None
            return attrs.evolve(test, operator=operator, constants=[constant], bits=bits)
    return None


def _with_ranges(conditions: list[Condition], features: Features) -> list[Condition]:
    """One rule's conditions, which say the same of every whole number."""
    whole = [c for c in conditions if isinstance(c.feature.scale, Integers) and abs(c.constants[0]) < EDGE]
    lower = {test.expression: test for test in whole if test.operator in (">", ">=")}
    upper = {test.expression: test for test in whole if test.operator in ("<", "<=")}
    changed: dict[Condition, Condition | None] = {}
    for expression in lower.keys() & upper.keys():
        low, high = lower[expression], upper[expression]
        first = math.floor(low.constants[0]) + 1 if low.operator == ">" else math.ceil(low.constants[0])
        last = math.ceil(high.constants[0]) - 1 if high.operator == "<" else math.floor(high.constants[0])
        if first == last and (equal := rewritten(low, "=", first, features)):
            changed |= {low: equal, high: None}
            continue
        if low.operator == ">" and low.constants[0] % _ROUND:
            changed[low] = rewritten(low, ">=", first, features) or low
        if high.operator == "<" and high.constants[0] % _ROUND:
            changed[high] = rewritten(high, "<=", last, features) or high
    return [kept for test in conditions if (kept := changed.get(test, test))]


def _is_listable(feature: Feature) -> bool:
    lo, hi = span_of(feature.scale)
    if is_unordered(feature.scale):
        return hi >= LARGEST_SET_SCALE  # the search itself has sets of fewer categories
    return isinstance(feature.scale, Integers) and 3 <= hi - lo < TUNING.listed_numbers and abs(lo) < EDGE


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
        feature = self.features.members[self.index]
        values = self._values()[passing == (operator == "in")].tolist()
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
        named = []
        for test in tests:
            if (passing := self.passing([test])) is None or passing.sum() != len(test.constants):
                return None
            named.append(passing)
        return self.listing(np.logical_or.reduce(named))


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

    plan = [(label, _with_ranges(conditions, features)) for label, conditions in plan]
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
