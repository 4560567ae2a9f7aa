"""Exact thresholds on integers that doubles cannot tell apart.

The search compares doubles. A feature with larger integers is therefore measured with a *ruler*, on which a
small number stands for itself and a large one for its rank among those seen. That keeps order and equality,
which is all that a mask depends on. A constant is chosen and priced as the integer that it stands for.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from functools import cached_property

import attrs
import numpy as np

from aether._arrays import Doubles
from aether._language.evaluator import Evaluator
from aether._language.features import Feature
from aether._limits import MAX_END, MAX_INTEGER
from aether.domains._batch import Batch
from aether.domains._scalars import Integers

EDGE = 2**50  # ranks start here, where a double still holds halves
TYPE_ENDS = tuple(sign << bits for bits in (63, 64, 53, 127, 128) for sign in (1, -1))
"""Where integer types overflow. They are as likely a threshold as any round number."""
_TYPE_END_BITS = 7  # more than zero costs; together they take less than the code of numbers leaves unused


def _roundest(lo: int, hi: int) -> tuple[int, int]:
    """As `prices.roundest`, in integers: the roundest from `lo` to `hi`, and its level."""

    def nearest(level: int) -> int:
        step: int = 10 ** (level // 2) * (5 if level % 2 else 1)
        return (lo + hi + step) // (2 * step) * step

    # A step divides all coarser ones, so the levels that have a number in the range come first.
    levels = range(2 * math.ceil(max(abs(lo), abs(hi)).bit_length() * math.log10(2)) + 1)
    level = bisect_left(levels, True, key=lambda level: not lo <= nearest(level) <= hi) - 1
    return nearest(level), level


@attrs.frozen(cache_hash=True)
class Ruler(Integers):
    """The scale of a feature as the search sees it. `seen` are the large absolute values, rising."""

    seen: tuple[int, ...] = ()

    @cached_property
    def _ranks(self) -> dict[float, int]:
        return {size: rank for rank, size in enumerate(self.seen, EDGE + 1)}

    def position(self, number: float | None) -> float:
        """A number that was not seen lies half way between its neighbours."""
        if number is None or not EDGE < abs(number) < math.inf:
            return math.nan if number is None else number
        rank = self._ranks.get(abs(number)) or EDGE + bisect_left(self.seen, abs(number)) + 0.5
        return rank if number > 0 else -rank

    def number(self, position: float) -> int | float:
        """The inverse of `position`. Between two that were seen, it is the roundest."""
        if abs(position) <= EDGE:
            return position
        sizes, rank = self.seen, math.ceil(abs(position)) - EDGE - 1
        if position % 1 == 0:
            size = sizes[min(rank, len(sizes) - 1)]
        else:
            below = sizes[rank - 1] if rank else EDGE
            size = _roundest(below + 1, sizes[rank] - 1 if rank < len(sizes) else below + 1)[0]
        return size if position > 0 else -size

    def constant(self, lo: float, hi: float) -> tuple[float, float, int, float]:
        """For the roundest integer between two positions: its position, and what prices it.

        That is a double near it, its level, and the further bits for a number that is not priced so.
        """
        least, most = int(self.number(lo)), int(self.number(hi))
        ends = [end for end in (0, *TYPE_ENDS) if least <= end <= most]
        position = self.position(ends[0] if ends else _roundest(least, most)[0])
        number = int(self.number(position))
        if number in TYPE_ENDS:
            return position, 0, 0, _TYPE_END_BITS
        if abs(number) > MAX_END:
            return position, MAX_END, 0, 2 * number.bit_length()
        return position, float(number), _roundest(number, number)[1], 0


def with_rulers(features: list[Feature], values: Doubles, points: Batch) -> list[Feature] | None:
    """The features, with a ruler for each that has large integers among its `values`. None if none has."""
    is_large = np.fmax(np.fmax.reduce(values, axis=1), -np.fmin.reduce(values, axis=1)) >= MAX_INTEGER
    large = [at for at in np.flatnonzero(is_large).tolist() if isinstance(features[at].scale, Integers)]
    evaluate, ruled = Evaluator(points), list(features)
    for at in large:
        feature, scale = features[at], features[at].scale
        assert isinstance(scale, Integers)
        sizes = {abs(number) for number in evaluate.exact(feature.expression).tolist() if number is not None}
        seen = tuple(sorted(int(size) for size in {*sizes, *TYPE_ENDS} if EDGE < size < math.inf))
        ruled[at] = attrs.evolve(feature, scale=Ruler(scale.lo, scale.hi, seen=seen))
    return ruled if large else None


def measured(feature: Feature, evaluate: Evaluator) -> Doubles:
    """The doubles that the search compares with constants."""
    if not isinstance(feature.scale, Ruler):
        return evaluate(feature.expression)
    return np.array(list(map(feature.scale.position, evaluate.exact(feature.expression).tolist())), float)


def unruled(feature: Feature, constants: list[float]) -> tuple[Feature, list[float]]:
    """The feature and the constants as a condition has them."""
    if not isinstance(ruler := feature.scale, Ruler):
        return feature, constants
    return attrs.evolve(feature, scale=Integers(ruler.lo, ruler.hi)), list(map(ruler.number, constants))
