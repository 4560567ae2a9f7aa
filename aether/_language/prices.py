"""The last part of an atom's price: its operator and constant, given its feature.

For each scale, the shares of all its atoms add up to 1 at most. Round numbers get larger shares.
"""

from __future__ import annotations

import math
from functools import lru_cache
from itertools import combinations

import attrs
import numpy as np
from numpy.typing import NDArray

from aether._arrays import Doubles, Indices
from aether._language.conditions import Operator, missing_flag
from aether._language.features import Feature, Priced, Scale, is_whole, is_wide, span_of
from aether.domains._scalars import Cyclic, Nominal

SHORT_SCALE = 24
MISSING_SHARE = 1 / 8
CUT_SHARE = 0.8
MOST_LISTED_FOR_SETS = 6
_MOST_LISTED_FOR_ARCS = 24
_LEVELS_TRIED = 36
_END_WEIGHT = 3


@attrs.frozen
class Entry:
    """An atom and its negation, with their prices."""

    operator: Operator
    constants: tuple[float, ...]
    price: float
    negated_price: float


def with_missing_flag(family_price: float, price: float, value: Feature) -> list[Priced]:
    """A plain value at its whole price. One that can be missing gives a share to the test for that."""
    if not value.optional:
        return [(family_price + price, value)]
    return [
        (family_price + price - math.log2(MISSING_SHARE), missing_flag(value)),
        (family_price + (price - math.log2(1 - MISSING_SHARE)), value),
    ]


def is_unordered(scale: Scale) -> bool:
    return isinstance(scale, Nominal | Cyclic)


def is_short(scale: Scale) -> bool:
    """Whether each of the scale's values is worth listing."""
    lo, hi = span_of(scale)
    return is_whole(scale) and hi - lo < SHORT_SCALE and not is_wide(scale)


def entry_of(scale: Scale, codes: tuple[float, ...]) -> Entry:
    """For one category, or a set of at most half. Arcs of a circle have a share of their own."""
    count = int(span_of(scale)[1]) + 1
    if len(codes) == 1:
        equal, unequal = (0.5, 0.25) if count > 3 else (0.6, 0.4)
        return Entry("=", codes, math.log2(count / equal), math.log2(count / unequal))
    price = math.log2(8 * (count // 2 - 1) * math.comb(count, len(codes)))
    if isinstance(scale, Cyclic):
        is_arc = sum((code + 1) % count not in codes for code in codes) == 1
        price += 1 - math.log2(count + is_arc * math.comb(count, len(codes))) + math.log2(count)
    return Entry("in", codes, price, price)


def _category_menu(scale: Scale, count: int) -> list[Entry]:
    if count == 2:
        return [Entry("=", (1,), 1, 1)]
    sets: set[tuple[float, ...]] = set()
    for size in range(2, count // 2 + 1):
        if count <= MOST_LISTED_FOR_SETS:
            sets.update(combinations(range(count), size))
        elif isinstance(scale, Cyclic) and count <= _MOST_LISTED_FOR_ARCS:
            sets.update(tuple(sorted((at + step) % count for step in range(size))) for at in range(count))
    return [entry_of(scale, codes) for codes in (*zip(range(count)), *sorted(sets))]


@lru_cache(maxsize=1024)
def menu(scale: Scale) -> tuple[Entry, ...]:
    """The atoms of a short scale."""
    lo, hi = map(int, span_of(scale))
    if is_unordered(scale):
        return tuple(_category_menu(scale, hi + 1))
    # The ends of a scale are its landmarks, or else zero, where it lies inside.
    signed = lo < 0 < hi

    def weight(code: float) -> float:
        return 1 / max(abs(code), 1) ** 1.5 if signed else 1

    cuts = {
        cut: weight(cut + 0.5) * (1 if signed or lo < cut < hi - 1 else _END_WEIGHT) for cut in range(lo, hi)
    }
    inner = {code: weight(code) for code in range(lo + 1, hi)}
    total = 2 * sum(cuts.values()) + 1.5 * sum(inner.values())
    return (
        *(Entry("<=", (cut,), math.log2(total / w), math.log2(total / w)) for cut, w in cuts.items()),
        *(Entry("=", (code,), math.log2(total / w), math.log2(2 * total / w)) for code, w in inner.items()),
    )


def _times_step(multiples: Doubles, levels: Indices) -> Doubles:
    """Level 0 has step 1; then 5, 10, 50 upwards and 0.5, 0.1 downwards. Division keeps decimals exact."""
    scaled, power = multiples * (1 + 4 * (levels & 1)), _POWERS[np.minimum(np.abs(levels >> 1), 308)]
    return np.asarray(scaled * np.where(levels >= 0, power, 1) / np.where(levels >= 0, 1, power))


_POWERS = np.array([float(f"1e{exponent}") for exponent in range(309)])
_LOWEST_LEVEL = -640
with np.errstate(over="ignore"):
    _STEPS = _times_step(np.ones(1), np.arange(_LOWEST_LEVEL, 620))


def _level_at_most(sizes: Doubles) -> Indices:
    return np.maximum(_STEPS.searchsorted(sizes, "right") - 1, _LEVELS_TRIED) + _LOWEST_LEVEL


def roundest(lo: Doubles, hi: Doubles) -> tuple[Doubles, Indices]:
    """The roundest number in each closed interval, the most central if there are several, and its level."""
    lo, hi = np.clip(lo, -1e300, 1e300), np.clip(hi, -1e300, 1e300)
    numbers, levels = lo.copy(), _level_at_most(np.maximum(np.abs(lo), np.abs(hi)))
    has_zero = (lo <= 0) & (hi >= 0)
    numbers[has_zero] = 0
    pending, tried = np.flatnonzero(~has_zero), np.arange(_LEVELS_TRIED // 4)[:, None]
    for _ in range(4):
        if not len(pending):
            break
        low, high, grid = lo[pending], hi[pending], levels[pending] - tried
        nearest = _times_step(np.rint((low + high) / 2 / _STEPS[grid - _LOWEST_LEVEL]), grid)
        inside = (low <= nearest) & (nearest <= high)
        first, found = inside.argmax(axis=0), inside.any(axis=0)
        numbers[pending[found]] = nearest[first, np.arange(len(first))][found]
        levels[pending] -= np.where(found, first, len(tried))
        pending = pending[~found]
    return numbers, levels


def number_prices(
    numbers: Doubles, levels: Indices, lo: Doubles, hi: Doubles, whole: NDArray[np.bool_]
) -> Doubles:
    """The bits that name each number on a long scale from `lo` to `hi`.

    They mix three codes: size and digits; a grid over the range, refined level by level; and, for whole
    numbers, all values alike. A level is the coarsest on which its number lies, so each has one code word.
    """
    with np.errstate(all="ignore"):
        step, width = _STEPS[levels - _LOWEST_LEVEL], hi - lo
        multiple, reach = np.maximum(np.rint(np.abs(numbers) / step), 1), np.abs(levels)
        digits = np.log1p(1 / (multiple + 1)) * math.log(2) / (np.log(multiple + 1) * np.log(multiple + 2))
        universal = np.where(numbers == 0, 1 / 4, 3 / 4 * digits / ((reach + 4) * (reach + 5)))
        top = _level_at_most(width)
        depth = np.where(numbers == 0, 0, np.maximum(top - levels, 0))
        grid = 3 / ((depth + 3) * (depth + 4)) / (np.floor(width / _STEPS[top - depth - _LOWEST_LEVEL]) + 1)
        bounded = (universal + grid + whole / (width + 1)) / (2 + whole)
        inside = (lo <= numbers) & (numbers <= hi)
        shares = np.where(np.isfinite(width), np.where(inside, bounded, universal / 3), universal)
        return np.asarray(-np.log2(shares))
