"""Ranges of whole numbers as a person writes them: `x >= 97 and x <= 102`, or `x = 11`."""

from __future__ import annotations

import math

import attrs

from aether._language.conditions import Condition, Operator
from aether._language.reading.pricing import price_of_condition
from aether._search.atoms import Features
from aether._search.rulers import EDGE
from aether.domains._scalars import Integers

_ROUND = 10  # a strict bound at a multiple of this was likely meant so


def rewritten(test: Condition, operator: Operator, constant: int, features: Features) -> Condition | None:
    """Another test of the same feature, at its own price."""
    for feature, price in zip(features.members, features.prices.tolist(), strict=True):
        if feature.expression == test.expression:
            bits = price_of_condition(price, test.feature.scale, operator, [constant])
            return (
                None
                if bits is None
                else attrs.evolve(test, operator=operator, constants=[constant], bits=bits)
            )
    return None


def with_ranges(conditions: list[Condition], features: Features) -> list[Condition]:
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
