"""What every collection is.

One of varying length keeps its length in its first slot, and pads its members with missing cells. Unordered
members are sorted by their cells. Between `_unpack` and `_pack`, the members of all values form one batch.
"""

from __future__ import annotations

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import Any, ClassVar

import attrs
import numpy as np
from numpy.random import Generator

from aether._arrays import Indices, Mask
from aether.domains._base import Domain, Slot, X_co, unrank_product
from aether.domains._batch import Batch, Cell, Cells, as_batch
from aether.domains._paths import Aspect, Exactly, Is, Match, Outside, Path, all_of
from aether.domains._scalars import Integers


@attrs.frozen(slots=False)
class Collection(Domain[X_co]):
    """Some members, each a value of `element`."""

    element: Domain[object]
    _build: Callable[[Iterable[Any]], Any] | None = attrs.field(
        default=None, kw_only=True, eq=False, repr=False
    )
    """Makes a value from its members, if an annotation asks for another class than `_usual`."""

    ordered: ClassVar[bool] = True
    _usual: ClassVar[Callable[[Iterable[Any]], Any]] = tuple

    @property
    @abstractmethod
    def lengths(self) -> range:
        """The numbers of members that a value may have."""

    def _ways(self, universe: int, length: int) -> int:
        return int(universe**length)

    def _ways_up_to(self, universe: int, longest: int) -> int:
        return longest + 1 if universe == 1 else (int(universe ** (longest + 1)) - 1) // (universe - 1)

    def _unrank_members(self, length: int, ranks: Indices) -> Batch:
        return unrank_product([self.element] * length, ranks)

    def _draw_members(self, lengths: Indices, random: Generator) -> Batch:
        return self.element._draw(int(lengths.sum()), random)

    @property
    def varies(self) -> bool:
        return len(self.lengths) > 1

    @cached_property
    def slots(self) -> tuple[Slot, ...]:
        lengths, each = self.lengths, self.element.slots
        own = [Slot((Aspect.LENGTH,), Integers(lengths[0], lengths[-1]), True)] if self.varies else []
        return (*own, *(slot.under(at, optional=self.varies) for at in range(lengths[-1]) for slot in each))

    def _starts(self, start: int) -> list[int]:
        """The first slot of each member, where the whole begins at `start`."""
        width = len(self.element.slots)
        return [start + self.varies + place * width for place in range(self.lengths[-1])]

    @cached_property
    def count(self) -> int | None:
        universe, shortest, longest = self.element.count, self.lengths[0], self.lengths[-1]
        if universe is None or not self.varies:
            return universe and self._ways(universe, longest)
        too_short = self._ways_up_to(universe, shortest - 1) if shortest else 0
        return self._ways_up_to(universe, longest) - too_short

    @property
    def _children(self) -> Sequence[tuple[Path, Domain[object]]]:
        return [((Aspect.EACH,), self.element)]

    def _members_of(self, index: int, value: object) -> tuple[object, ...]:
        if not np.iterable(value) or isinstance(value, Mapping):
            raise Outside(index, value, "not a sequence or a set")
        if self.ordered and isinstance(value, set | frozenset):
            raise Outside(index, value, "which has no order")
        return tuple(islice(value, self.lengths.stop))

    def _encode(self, values: Sequence[Any]) -> Batch:
        sized = {tuple, list, str} if self.ordered else {tuple, list, str, set, frozenset}
        if not set(map(type, values)) <= sized:
            values = [self._members_of(index, value) for index, value in enumerate(values)]
        lengths = np.fromiter(map(len, values), np.int64, len(values))
        fits = (lengths >= self.lengths.start) & (lengths < self.lengths.stop)
        if not fits.all():
            index = int(fits.argmin())
            is_short = lengths[index] < self.lengths.start
            limit = f"at least {self.lengths[0]}" if is_short else f"at most {self.lengths[-1]}"
            raise Outside(
                index, values[index], f"which should have {limit if self.varies else self.lengths[0]} members"
            )
        try:
            members = self.element._encode(list(chain.from_iterable(values)))
        except Outside as error:
            ends = lengths.cumsum()
            index = int(ends.searchsorted(error.index, "right"))
            raise error.within(index, int(error.index - ends[index] + lengths[index])) from None
        return self._pack(lengths, members)

    def _filled(self, lengths: Indices) -> Mask:
        return np.arange(self.lengths[-1]) < lengths[:, None]

    def _padded(self, lengths: Indices, members: Cells) -> Cells:
        """The members as an array of shape (element slots, values, longest)."""
        shape = len(members), len(lengths), self.lengths[-1]
        if not self.varies:
            return members.reshape(shape)
        block = np.full(shape, np.nan, members.dtype)
        block[:, self._filled(lengths)] = members
        return block

    def _pack(self, lengths: Indices, members: Batch) -> Batch:
        block = self._padded(lengths, members.matrix())
        if not self.ordered:
            ranks = self._padded(lengths, members.ranks())
            keys = (key for slot in ranks[::-1] for key in (slot, slot == slot))  # missing comes first
            block = np.take_along_axis(block, np.lexsort((*keys, ~self._filled(lengths)))[None], axis=2)
        points = as_batch(block.transpose(2, 0, 1).reshape(self.lengths[-1] * len(members), len(lengths)))
        return Batch.stack([as_batch(lengths[None]), points]) if self.varies else points

    def _unpack(self, points: Batch) -> tuple[Indices, Batch]:
        """The lengths, and the members of one value after another."""
        n, longest = points.size, self.lengths[-1]
        lengths = points.codes[0].astype(np.int64) if self.varies else np.full(n, longest)
        block = points[self.varies :].matrix().reshape(longest, len(self.element.slots), n)
        return lengths, as_batch(block.transpose(1, 2, 0)[:, self._filled(lengths)])

    def _decode(self, points: Batch) -> list[X_co]:
        lengths, packed = self._unpack(points)
        members, build = iter(self.element._decode(packed)), self._build or type(self)._usual
        if not self.varies:
            return list(map(build, zip(*[members] * self.lengths[-1], strict=True)))
        return [build(islice(members, length)) for length in lengths.tolist()]

    def _draw(self, n: int, random: Generator) -> Batch:
        lengths = random.integers(self.lengths.start, self.lengths.stop, n)
        return self._pack(lengths, self._draw_members(lengths, random))

    def _unrank(self, ranks: Indices) -> Batch:
        places, blocks, first = [], [], 0
        for length in self.lengths:
            ways = self._ways(self.element.count or 0, length)
            chosen = np.flatnonzero((ranks >= first) & (ranks < first + ways))
            if len(chosen):
                members = self._unrank_members(length, ranks[chosen] - first)
                own = np.full((int(self.varies), len(chosen)), float(length))
                padding = np.full((len(self.slots) - len(own) - len(members), len(chosen)), np.nan)
                places.append(chosen)
                blocks.append(Batch.stack([Batch(own), members, Batch(padding)]))
            first += ways
        if len(blocks) == 1:
            return blocks[0]
        empty = Batch(np.empty((len(self.slots), 0)))
        return Batch.join(blocks).take(np.concatenate(places).argsort()) if blocks else empty

    def _settle(self, points: Batch, random: Generator) -> Batch:
        if self.varies:
            points = Batch.stack([self.slots[0].scalar._settle(points[:1], random), points[1:]])
        lengths, members = self._unpack(points)
        return self._pack(lengths, self.element._settle(members, random))

    def _shrink(self, point: Batch) -> Batch:
        """Without each member, then with each member simpler."""
        _, members = self._unpack(point)
        places = np.arange(members.size)
        options = [members.take(places != at) for at in places] if members.size > self.lengths[0] else []
        for at, member in enumerate(members.points()):
            simpler = self.element._shrink(member).points()
            options += [members.replaced(places == at, each) for each in simpler]
        lengths = np.array([option.size for option in options], np.int64)
        return self._pack(lengths, Batch.join([members.take([]), *options])).distinct()

    def _match(self, cells: Sequence[Cell], start: int) -> Match:
        width, length = len(self.element.slots), int(cells[0]) if self.varies else self.lengths[-1]
        offsets = self._starts(0)[:length]
        members = [cells[offset : offset + width] for offset in offsets]
        tests: list[Match] = [Is(start, float(length))] if self.varies else []
        if self.ordered:
            return all_of(
                tests + [self.element._match(m, start + at) for m, at in zip(members, offsets, strict=True)]
            )
        keys = [tuple(cell if cell == cell else None for cell in member) for member in members]
        for key, times in Counter(keys).items():
            member = members[keys.index(key)]
            tests.append(Exactly(times, tuple(self.element._match(member, start + at) for at in offsets)))
        return all_of(tests)
