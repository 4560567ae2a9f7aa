"""The price of a test that a person wrote, which is what the search would have paid for it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from aether._language import prices
from aether._language.conditions import CUTS, Operator, conjunction_bits, passes
from aether._language.features import CODED, Comparison, Flag, Scale, is_whole, numbers, span_of
from aether._language.points import BITS_OF_A_BYTE
from aether._limits import MAX_INTEGER
from aether.domains._scalars import Integers

_BITS_TO_SPELL = 16  # for the choice to spell words out


def spelt_price(text: str) -> float:
    """For what no family offers."""
    return _BITS_TO_SPELL + BITS_OF_A_BYTE * len(text.encode(errors="replace"))


def price_of_condition(
    feature_price: float, scale: Scale, operator: Operator, constants: Sequence[object]
) -> float | None:
    """None if the language has no such test.

    A set of numbers has no code word of its own. `not in` takes that of its `!=` tests in one rule, and `in`
    that of its `=` tests, which no rule needs since they contradict each other.
    """
    if not (isinstance(scale, Integers) and len(constants) > 1):
        test = price_of_test(scale, operator, constants)
        return None if test is None else feature_price + test
    each = [price_of_test(scale, "=" if operator == "in" else "!=", [constant]) for constant in constants]
    known = [feature_price + test for test in each if test is not None]
    return None if None in each else conjunction_bits(known) - 1


def price_of_test(scale: Scale, operator: Operator, constants: Sequence[Any]) -> float | None:
    """Given its feature. None if the language has no such test."""
    if not isinstance(scale, CODED) or any(abs(constant) >= MAX_INTEGER for constant in constants):
        return None
    if isinstance(scale, Flag | Comparison):
        scale = numbers(*span_of(scale))
    if prices.is_short(scale) and (price := _in_menu(scale, operator, constants)) is not None:
        return price
    lo, hi = span_of(scale)
    if prices.is_unordered(scale) and len(constants) <= max((hi + 1) / 2, 1):
        entry = prices.entry_of(scale, tuple(constants))
        return entry.price if operator in ("=", "in") else entry.negated_price
    if prices.is_short(scale) or len(constants) > 1 or prices.is_unordered(scale):
        return None
    number = np.array(constants, float)
    (_, levels), (least, most) = prices.roundest(number, number), np.array([[lo], [hi]], float)
    bits = prices.number_prices(number, levels, least, most, np.array([is_whole(scale)]))
    share = prices.CUT_SHARE / 4 if operator in CUTS else (1 - prices.CUT_SHARE) / 2
    return float(bits[0]) - math.log2(share)


def _in_menu(scale: Scale, operator: Operator, constants: Sequence[object]) -> float | None:
    lo, hi = map(int, span_of(scale))
    passing = [passes(code, operator, constants) for code in range(lo, hi + 1)]
    for entry in prices.menu(scale):
        same = [passes(code, entry.operator, entry.constants) == p for code, p in enumerate(passing, lo)]
        if all(same) or not any(same):
            return entry.price if all(same) else entry.negated_price
    return None
