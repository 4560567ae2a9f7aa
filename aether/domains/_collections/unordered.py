"""Members in no order, which may or may not repeat."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import ClassVar

import attrs
import numpy as np
from numpy.random import Generator

from aether._arrays import Indices, Mask
from aether._errors import DomainError
from aether.domains._base import Domain, X_co, check_count, check_parts, saved
from aether.domains._batch import Batch
from aether.domains._collections.collection import Collection
from aether.domains._paths import Outside

_MOST_REDRAWS = 10_000


def _combinations(universe: int, length: int, ranks: Indices) -> list[Indices]:
    """The members of the combinations at these lexicographic ranks, smallest member first."""
    left, members = math.comb(universe, length) - 1 - ranks, []
    for k in range(length, 0, -1):
        ways = np.array([math.comb(top, k) for top in range(universe - length + k)], dtype=np.int64)
        top = ways.searchsorted(left, "right") - 1
        left = left - ways[top]
        members.append(universe - 1 - top)
    return members


def _stack(element: Domain[object], ranks: Iterable[Indices], n: int) -> Batch:
    return Batch.stack([Batch(np.empty((0, n))), *map(element._unrank, ranks)])


@attrs.frozen
class Unordered(Collection[X_co]):
    """Exactly `size` members, or from `min_size` to `max_size`, in no order."""

    element: Domain[object]
    size: int | None = None
    max_size: int | None = attrs.field(default=None, kw_only=True)
    min_size: int = attrs.field(default=0, kw_only=True)
    ordered: ClassVar[bool] = False

    def __attrs_post_init__(self) -> None:
        check_parts([self.element])
        check_count("min_size", self.min_size)
        if self.size is not None and (self.max_size is not None or self.min_size):
            raise DomainError(f"give size or {'min' if self.min_size else 'max'}_size, not both")
        if self.max_size is not None:
            check_count("max_size", self.max_size, max(1, self.min_size))
        if self._longest is None:
            raise DomainError(f"this {type(self).__name__} could grow without end; give size or max_size")
        check_count("size", self._longest, 1)
        check_parts([self.element], self._longest)

    @property
    def _longest(self) -> int | None:
        return self.max_size if self.size is None else self.size

    @property
    def lengths(self) -> range:
        return range(self.size or self.min_size, (self._longest or 0) + 1)


@saved
@attrs.frozen
class BagOf(Unordered[tuple[X_co, ...]]):
    """Members in no order, which may repeat, such as a throw of dice. Values are sorted tuples."""

    element: Domain[X_co]
    size: int | None = None

    def _ways(self, universe: int, length: int) -> int:
        return math.comb(universe + length - 1, length)

    def _ways_up_to(self, universe: int, longest: int) -> int:
        return math.comb(universe + longest, longest)

    def _unrank_members(self, length: int, ranks: Indices) -> Batch:
        spread = _combinations((self.element.count or 0) + length - 1, length, ranks)
        return _stack(self.element, (member - place for place, member in enumerate(spread)), len(ranks))


@attrs.frozen
class Distinct(Unordered[X_co]):
    """No two members agree in their first slots, which are those of `_identity`."""

    @property
    def _identity(self) -> Domain[object]:
        return self.element

    def __attrs_post_init__(self) -> None:
        Unordered.__attrs_post_init__(self)
        if self.lengths.start > (self._identity.count or math.inf):
            raise DomainError(f"no set holds {self.lengths.start} of {self._identity.count} different values")

    @property
    def _longest(self) -> int | None:
        limits = [limit for limit in (self.max_size, self._identity.count) if limit is not None]
        return min(limits, default=None) if self.size is None else self.size

    def _unrank_members(self, length: int, ranks: Indices) -> Batch:
        return _stack(self._identity, _combinations(self._identity.count or 0, length, ranks), len(ranks))

    def _repeats(self, points: Batch) -> Mask:
        """For each value and each place, whether the member there equals the one before."""
        lengths, members = self._unpack(points)
        block = self._padded(lengths, members[: len(self._identity.slots)].ranks())
        repeats = self._filled(lengths)
        left, right = block[:, :, :-1], block[:, :, 1:]
        repeats[:, 1:] &= ((left == right) | (np.isnan(left) & np.isnan(right))).all(axis=0)
        repeats[:, 0] = False
        return repeats

    def _encode(self, values: Sequence[object]) -> Batch:
        points = Collection._encode(self, values)
        repeats = self._repeats(points).any(axis=1)
        if repeats.any():
            index = int(repeats.argmax())
            raise Outside(index, values[index], "which repeats a member; d.BagOf allows that")
        return points

    def _decode(self, points: Batch) -> list[X_co]:
        try:
            return Collection._decode(self, points)
        except TypeError as error:
            if "unhashable" not in str(error):
                raise
            raise DomainError(f"a set or the keys of a dict cannot hold an {error}; use d.BagOf") from None

    def _draw_members(self, lengths: Indices, random: Generator) -> Batch:
        universe = self._identity.count
        if universe is None or universe > 4 * self.lengths[-1]:  # independent draws seldom repeat a member
            return self._identity._draw(int(lengths.sum()), random)
        shuffled = random.random((len(lengths), universe)).argsort(axis=1)
        return self._identity._unrank(shuffled[:, : self.lengths[-1]][self._filled(lengths)])

    def _draw(self, n: int, random: Generator) -> Batch:
        """Only repeated members are drawn again: a large set would hardly ever be free of them."""
        points = pending = Collection._draw(self, n, random)
        places = np.arange(n)
        for _ in range(_MOST_REDRAWS):
            repeats = self._repeats(pending)
            if not len(faulty := np.flatnonzero(repeats.any(axis=1))):
                return points
            places, (lengths, members) = places[faulty], self._unpack(pending.take(faulty))
            again = repeats[faulty][self._filled(lengths)]
            pending = self._pack(
                lengths, members.replaced(again, self.element._draw(int(again.sum()), random))
            )
            points = points.replaced(places, pending)
        raise DomainError(f"draws do not reach {self.lengths[-1]} different members; use a smaller size")

    def _settle(self, points: Batch, random: Generator) -> Batch:
        points = Collection._settle(self, points, random)
        repeats = self._repeats(points)
        lengths, members = self._unpack(points)
        # Dropping a repeat is also how a set loses a member other than its last.
        too_few = lengths - repeats.sum(axis=1) < self.lengths[0]
        repeats[too_few] = False
        if repeats.any():
            points = self._pack(lengths - repeats.sum(axis=1), members.take(~repeats[self._filled(lengths)]))
        return points.replaced(too_few, self._draw(int(too_few.sum()), random)) if too_few.any() else points

    def _shrink(self, point: Batch) -> Batch:
        simpler = Collection._shrink(self, point)
        return simpler.take(self._repeats(simpler).sum(axis=1) == 0)


@saved
@attrs.frozen
class SetOf(Distinct[frozenset[X_co]]):
    """Different members in no order; any number of them if no size is given. Values are frozensets.

    >>> from aether.domains import Integers
    >>> SetOf(Integers(1, 52), size=5).count
    2598960
    """

    element: Domain[X_co]
    size: int | None = None
    _usual = frozenset

    def _ways(self, universe: int, length: int) -> int:
        return math.comb(universe, length)

    def _ways_up_to(self, universe: int, longest: int) -> int:
        if longest == universe:
            return 1 << universe
        return sum(accumulate(range(longest), lambda ways, k: ways * (universe - k) // (k + 1), initial=1))
