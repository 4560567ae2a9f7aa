"""Several tests of one category as one set. The search itself has sets only of a few dozen categories."""

from __future__ import annotations

from collections import defaultdict

from aether._language.conditions import Condition, Operator, condition
from aether._language.expressions import Expression
from aether._language.features import span_of
from aether._language.prices import is_unordered, set_entry
from aether._search.atoms import LARGEST_SET_SCALE, Features
from aether._search.rule_lists import Plan


def with_sets(plan: Plan, features: Features) -> Plan:
    """The same predictions, with a rule's `!=` tests joined, and neighbours that differ in one `=`."""
    large = {
        feature.expression: index
        for index, feature in enumerate(features.members)
        if is_unordered(feature.scale) and span_of(feature.scale)[1] >= LARGEST_SET_SCALE
    }

    def joined(tests: list[Condition], operator: Operator) -> Condition | None:
        feature = features.members[index := large[tests[0].expression]]
        codes = tuple(sorted({code for test in tests for code in test.constants}))
        if not 2 <= len(codes) <= (span_of(feature.scale)[1] + 1) // 2:
            return None
        bits = features.prices[index] + set_entry(feature.scale, codes).price
        if bits > sum(test.bits + 1 for test in tests):
            return None
        return condition(feature, operator, codes, bits, short=False, closed=features.closed)

    def excluding(conditions: list[Condition]) -> list[Condition]:
        unequal: dict[Expression, list[Condition]] = defaultdict(list)
        for test in conditions:
            if test.expression in large and test.operator in ("!=", "not in"):
                unequal[test.expression].append(test)
        for tests in unequal.values():
            if both := joined(tests, "not in"):
                conditions = [*(test for test in conditions if test not in tests), both]
        return conditions

    def either(first: list[Condition], second: list[Condition]) -> list[Condition] | None:
        tests = list(set(first) ^ set(second))
        if len(first) != len(second) or len(tests) != 2 or tests[0].expression != tests[1].expression:
            return None
        if tests[0].expression not in large or any(test.operator not in ("=", "in") for test in tests):
            return None
        both = joined(tests, "in")
        return [*(test for test in first if test not in tests), both] if both else None

    merged = plan[:1]
    for label, conditions in plan[1:]:
        conditions = excluding(conditions)
        for earlier in range(len(merged) - 1, 0, -1):
            if merged[earlier][0] != label:  # only rules of one label may change places
                break
            if union := either(merged[earlier][1], conditions):
                conditions = union
                del merged[earlier]
                break
        merged.append((label, conditions))
    return merged
