"""Domains of several members of one type.

A collection of varying length keeps its length in its first slot and pads its members with NaN.
Unordered members are sorted by their codes.
"""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, chain, islice
from typing import Any, ClassVar, TypeVar

import attrs
import numpy as np
from numpy.typing import NDArray

from aether._errors import DomainError
from aether.domains._base import (
    Aspect,
    Codes,
    Domain,
    Indices,
    Outside,
    Slot,
    X,
    check_count,
    check_parts,
    checked_flag,
    unrank_product,
)
from aether.domains._scalars import Integers

C = TypeVar("C")

_MOST_REDRAWS = 10_000


class Collection(Domain[C]):
    """Between `shortest` and `longest` members, each a value of `element`."""

    element: Domain[Any]
    ordered: ClassVar[bool] = True

    @property
    @abstractmethod
    def lengths(self) -> range:
        """The numbers of members that a value may have."""

    def _ways(self, universe: int, length: int) -> int:
        return int(universe**length)

    def _ways_up_to(self, universe: int, longest: int) -> int:
        return longest + 1 if universe == 1 else (int(universe ** (longest + 1)) - 1) // (universe - 1)

    def _unrank_members(self, length: int, ranks: Indices) -> Codes:
        return unrank_product([self.element] * length, ranks)

    def _draw_members(self, lengths: Indices, random: np.random.Generator) -> Codes:
        return self.element._draw(int(lengths.sum()), random)

    def _draw_lengths(self, n: int, random: np.random.Generator) -> Indices:
        return random.integers(self.lengths.start, self.lengths.stop, n)

    def _build(self, members: Iterable[Any]) -> Any:
        return tuple(members)

    @property
    def varies(self) -> bool:
        return len(self.lengths) > 1

    @cached_property
    def slots(self) -> tuple[Slot, ...]:
        length = (Slot((Aspect.LENGTH,), Integers(0, self.lengths[-1])),) if self.varies else ()
        return (*length, *(slot.under(i) for i in range(self.lengths[-1]) for slot in self.element.slots))

    @cached_property
    def count(self) -> int | None:
        universe, ways = self.element.count, self._ways_up_to if self.varies else self._ways
        return None if universe is None else ways(universe, self.lengths[-1])

    @property
    def _depth(self) -> int:
        return 1 + self.element._depth

    def _members_of(self, index: int, value: Any) -> tuple[Any, ...]:
        if not np.iterable(value) or isinstance(value, Mapping):
            raise Outside(index, value, "not a sequence or a set")
        if self.ordered and isinstance(value, set | frozenset):
            raise Outside(index, value, "which has no order")
        return tuple(islice(value, self.lengths.stop))

    def _encode(self, values: Sequence[Any]) -> Codes:
        sized = {tuple, list, str} if self.ordered else {tuple, list, str, set, frozenset}
        if not set(map(type, values)) <= sized:
            values = [self._members_of(index, value) for index, value in enumerate(values)]
        lengths = np.fromiter(map(len, values), np.int64, len(values))
        fits = (lengths >= self.lengths.start) & (lengths < self.lengths.stop)
        if not fits.all():
            index, wanted = int(fits.argmin()), f"{'at most ' * self.varies}{self.lengths[-1]}"
            raise Outside(index, values[index], f"which should have {wanted} members")
        try:
            members = self.element._encode(list(chain.from_iterable(values)))
        except Outside as error:
            ends = lengths.cumsum()
            index = int(ends.searchsorted(error.index, "right"))
            raise error.within(index, int(error.index - ends[index] + lengths[index])) from None
        return self._pack(lengths, members)

    def _filled(self, lengths: Indices) -> NDArray[np.bool_]:
        return np.arange(self.lengths[-1]) < lengths[:, None]

    def _pack(self, lengths: Indices, members: Codes) -> Codes:
        """Lay out members that are given one value after another."""
        width, n, longest = len(members), len(lengths), self.lengths[-1]
        if self.varies:
            block = np.full((width, n, longest), np.nan)
            block[:, self._filled(lengths)] = members
        else:
            block = members.reshape(width, n, longest)
        if not self.ordered:
            keys = (key for slot in block[::-1] for key in (slot, slot == slot))  # missing comes first
            order = np.lexsort((*keys, ~self._filled(lengths)))
            block = np.take_along_axis(block, order[None], axis=2)
        codes = block.transpose(2, 0, 1).reshape(longest * width, n)
        return np.concatenate([lengths[None], codes]) if self.varies else codes

    def _unpack(self, codes: Codes) -> tuple[Indices, Codes]:
        """The lengths, and the members as an array of shape (element slots, values, longest)."""
        n, longest = codes.shape[1], self.lengths[-1]
        lengths = codes[0].astype(np.int64) if self.varies else np.full(n, longest)
        block = codes[self.varies :].reshape(longest, len(self.element.slots), n)
        return lengths, block.transpose(1, 2, 0)

    def _decode(self, codes: Codes) -> list[C]:
        lengths, block = self._unpack(codes)
        members = iter(self.element._decode(block[:, self._filled(lengths)]))
        if not self.varies:
            return list(map(self._build, zip(*[members] * self.lengths[-1], strict=True)))
        return [self._build(islice(members, length)) for length in lengths.tolist()]

    def _draw(self, n: int, random: np.random.Generator) -> Codes:
        lengths = self._draw_lengths(n, random)
        return self._pack(lengths, self._draw_members(lengths, random))

    def _unrank(self, ranks: Indices) -> Codes:
        codes, first = np.full((len(self.slots), len(ranks)), np.nan), 0
        for length in self.lengths:
            ways = self._ways(self.element.count or 0, length)
            chosen = np.flatnonzero((ranks >= first) & (ranks < first + ways))
            members = self._unrank_members(length, ranks[chosen] - first)
            codes[: self.varies, chosen] = length
            codes[self.varies : self.varies + len(members), chosen] = members
            first += ways
        return codes


@attrs.frozen
class Vector(Collection[tuple[X, ...]]):
    """Exactly `n` members in order. Values are tuples."""

    element: Domain[X]
    n: int

    def __attrs_post_init__(self) -> None:
        check_count("n", self.n, 1)
        check_parts([self.element], self.n)

    @property
    def lengths(self) -> range:
        return range(self.n, self.n + 1)


@attrs.frozen
class ListOf(Collection[tuple[X, ...]]):
    """Up to `max_size` members in order. Values are tuples, or lists when read from `list[...]`."""

    element: Domain[X]
    max_size: int
    _as_list: bool = attrs.field(default=False, kw_only=True, eq=False, repr=False)

    def __attrs_post_init__(self) -> None:
        check_count("max_size", self.max_size, 1)
        check_parts([self.element], self.max_size)

    @property
    def lengths(self) -> range:
        return range(self.max_size + 1)

    def _build(self, members: Iterable[Any]) -> Any:
        return list(members) if self._as_list else tuple(members)


@attrs.frozen
class Grid(Domain[tuple[tuple[X, ...], ...]]):
    """Cells in rows and columns; with `wrap`, opposite edges meet. Values are tuples of row tuples."""

    cell: Domain[X]
    rows: int
    columns: int
    wrap: bool = attrs.field(default=False, kw_only=True, converter=checked_flag)

    def __attrs_post_init__(self) -> None:
        check_count("rows", self.rows, 1)
        check_count("columns", self.columns, 1)
        check_parts([self.cell], int(self.rows) * int(self.columns))
        check_parts([Vector(self.cell, self.columns)])  # a grid is two levels of nesting

    @cached_property
    def _nested(self) -> Vector[tuple[X, ...]]:
        return Vector(Vector(self.cell, self.columns), self.rows)

    @property
    def slots(self) -> tuple[Slot, ...]:
        return self._nested.slots

    @property
    def count(self) -> int | None:
        return self._nested.count

    @property
    def _depth(self) -> int:
        return self._nested._depth

    def _encode(self, values: Sequence[Any]) -> Codes:
        return self._nested._encode(values)

    def _decode(self, codes: Codes) -> list[tuple[tuple[X, ...], ...]]:
        return self._nested._decode(codes)

    def _draw(self, n: int, random: np.random.Generator) -> Codes:
        return self._nested._draw(n, random)

    def _unrank(self, ranks: Indices) -> Codes:
        return self._nested._unrank(ranks)


def _combinations(universe: int, length: int, ranks: Indices) -> list[Indices]:
    """The members of the combinations at these lexicographic ranks, smallest member first."""
    left, members = math.comb(universe, length) - 1 - ranks, []
    for k in range(length, 0, -1):
        ways = np.array([math.comb(top, k) for top in range(universe - length + k)], dtype=np.int64)
        top = ways.searchsorted(left, "right") - 1
        left = left - ways[top]
        members.append(universe - 1 - top)
    return members


@attrs.frozen
class Unordered(Collection[C]):
    """Exactly `size` members, or up to `max_size`, in no order."""

    element: Domain[Any]
    size: int | None = None
    max_size: int | None = attrs.field(default=None, kw_only=True)
    ordered: ClassVar[bool] = False

    def __attrs_post_init__(self) -> None:
        check_parts([self.element])
        if self.size is not None and self.max_size is not None:
            raise DomainError("give size or max_size, not both")
        if self.max_size is not None:
            check_count("max_size", self.max_size, 1)
        if self._longest is None:
            raise DomainError(f"this {type(self).__name__} could grow without end; give size or max_size")
        check_count("size", self._longest, 1)
        check_parts([self.element], self._longest)

    @property
    def _longest(self) -> int | None:
        return self.max_size if self.size is None else self.size

    @property
    def lengths(self) -> range:
        return range(self.size or 0, (self._longest or 0) + 1)

    def _stack(self, members: Iterable[Indices], n: int) -> Codes:
        return np.concatenate([np.empty((0, n)), *map(self.element._unrank, members)])


@attrs.frozen
class BagOf(Unordered[tuple[X, ...]]):
    """Members in no order, which may repeat, such as a throw of dice. Values are sorted tuples."""

    element: Domain[X]
    size: int | None = None

    def _ways(self, universe: int, length: int) -> int:
        return math.comb(universe + length - 1, length)

    def _ways_up_to(self, universe: int, longest: int) -> int:
        return math.comb(universe + longest, longest)

    def _unrank_members(self, length: int, ranks: Indices) -> Codes:
        spread = _combinations((self.element.count or 0) + length - 1, length, ranks)
        return self._stack((member - place for place, member in enumerate(spread)), len(ranks))


@attrs.frozen
class SetOf(Unordered[frozenset[X]]):
    """Different members in no order; any number of them if no size is given. Values are frozensets.

    >>> SetOf(Integers(1, 52), size=5).count
    2598960
    """

    element: Domain[X]
    size: int | None = None

    def __attrs_post_init__(self) -> None:
        Unordered.__attrs_post_init__(self)
        if self.lengths.start > (self.element.count or math.inf):
            raise DomainError(f"no set holds {self.size} of {self.element.count} different values")

    @property
    def _longest(self) -> int | None:
        limits = [limit for limit in (self.max_size, self.element.count) if limit is not None]
        return min(limits, default=None) if self.size is None else self.size

    def _ways(self, universe: int, length: int) -> int:
        return math.comb(universe, length)

    def _ways_up_to(self, universe: int, longest: int) -> int:
        if longest == universe:
            return 1 << universe
        return sum(accumulate(range(longest), lambda ways, k: ways * (universe - k) // (k + 1), initial=1))

    def _build(self, members: Iterable[Any]) -> Any:
        return frozenset(members)

    def _unrank_members(self, length: int, ranks: Indices) -> Codes:
        return self._stack(_combinations(self.element.count or 0, length, ranks), len(ranks))

    def _repeats(self, codes: Codes) -> NDArray[np.bool_]:
        """For each value, which members after its first equal the one before."""
        lengths, block = self._unpack(codes)
        left, right = block[:, :, :-1], block[:, :, 1:]
        same = ((left == right) | (np.isnan(left) & np.isnan(right))).all(axis=0)
        return np.asarray(same & self._filled(lengths)[:, 1:])

    def _encode(self, values: Sequence[Any]) -> Codes:
        codes = Collection._encode(self, values)
        repeats = self._repeats(codes).any(axis=1)
        if repeats.any():
            index = int(repeats.argmax())
            raise Outside(index, values[index], "which repeats a member; d.BagOf allows that")
        return codes

    @property
    def _is_dense(self) -> bool:
        """Whether independent draws would often repeat a member."""
        universe = self.element.count
        return universe is not None and universe <= 4 * self.lengths[-1]

    def _draw_members(self, lengths: Indices, random: np.random.Generator) -> Codes:
        if not self._is_dense:
            return Collection._draw_members(self, lengths, random)
        shuffled = random.random((len(lengths), self.element.count or 0)).argsort(axis=1)
        return self.element._unrank(shuffled[:, : self.lengths[-1]][self._filled(lengths)])

    def _draw(self, n: int, random: np.random.Generator) -> Codes:
        """Only repeated members are drawn again: a large set would hardly ever be free of them."""
        codes, pending = Collection._draw(self, n, random), np.arange(n)
        for _ in range(_MOST_REDRAWS):
            repeats = self._repeats(codes[:, pending])
            pending, repeats = pending[repeats.any(axis=1)], repeats[repeats.any(axis=1)]
            if not len(pending):
                return codes
            lengths, block = self._unpack(codes[:, pending])
            block[:, :, 1:][:, repeats] = self.element._draw(int(repeats.sum()), random)
            codes[:, pending] = self._pack(lengths, block[:, self._filled(lengths)])
        raise DomainError(f"draws do not reach {self.lengths[-1]} different members; use a smaller size")
