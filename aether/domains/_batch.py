"""Many values of one domain, slot by slot.

A *cell* is what one value has in one slot. Most cells are doubles: a number as itself, a category as its
position, anything absent as NaN. A cell that no double can stand for is *held* as it is: an integer from
2^53 on, a text, a tree. What is held is hashable, is ordered among its kind, equals only what no function
could tell from it, and has a `repr` that is the same in every process.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from typing import Any, overload

import attrs
import numpy as np
from numpy.typing import NDArray

from aether._arrays import Indices, Mask
from aether._limits import MAX_INTEGER

Codes = NDArray[np.float64]  # cells that are doubles
Objects = NDArray[np.object_]
Cells = NDArray[Any]  # doubles, or objects if some cell is held
Cell = float | str  # an integer passes for a float, and a tree is a text
Key = tuple[bytes, tuple[tuple[int, Cell], ...]]  # the codes of a point, and what it holds in which slot


def objects(values: Iterable[object]) -> Objects:
    """An array with one item a value, even if the values are sequences."""
    return np.fromiter(values, object)


def as_objects(column: Cells) -> Objects:
    """A column of held cells. One in which all are missing may come as doubles."""
    return column if column.dtype == object else np.where(np.isnan(column), np.array(None), column)


def is_held(codes: Codes) -> Mask:
    """Where a slot that holds values has one."""
    return np.abs(codes) >= MAX_INTEGER


def _code(cell: object) -> float:
    if cell is None:
        return math.nan
    if isinstance(cell, float) or (isinstance(cell, int) and abs(cell) <= sys.float_info.max):
        return float(cell)
    return -math.inf if isinstance(cell, int) and cell < 0 else math.inf


def _split(column: Cells) -> tuple[Codes, Objects | None]:
    """The codes of a column, and what it holds."""
    if column.dtype != object:
        return column, None
    listed = column.tolist()
    kinds = set(map(type, listed))
    if kinds <= {float, type(None)}:
        return column.astype(float), None
    try:
        codes = column.astype(float) if kinds <= {int, float, type(None)} else None
    except OverflowError:
        codes = None
    codes = np.fromiter(map(_code, listed), float, len(listed)) if codes is None else codes
    return codes, np.where(is_held(codes), column, np.array(None))


@attrs.frozen(eq=False)
class Batch(Sequence[Cells]):
    """A sequence of columns, one a slot. A column is of doubles where that is exact, and else of objects.

    `codes` has a row a slot and a column a point. It is rounded for a large integer and infinite for anything
    else that is held, so it serves to screen and never to decide.
    """

    codes: Codes
    held: Mapping[int, Objects] = attrs.Factory(dict)
    """For some slots, the cells that are held, with None between them."""

    @classmethod
    def of_keys(cls, keys: Sequence[Key], width: int) -> Batch:
        codes = np.frombuffer(b"".join([codes for codes, _ in keys])).reshape(-1, width).T
        held: dict[int, Objects] = {}
        for at, (_, cells) in enumerate(keys):
            for slot, cell in cells:
                if slot not in held:
                    held[slot] = np.full(len(keys), None)
                held[slot][at] = cell
        return cls(np.ascontiguousarray(codes), held)

    @classmethod
    def stack(cls, parts: Sequence[Batch]) -> Batch:
        """The slots of each part in turn, for the same points."""
        held: dict[int, Objects] = {}
        start = 0
        for part in parts:
            held |= {start + slot: values for slot, values in part.held.items()}
            start += len(part)
        return cls(np.concatenate([part.codes for part in parts]), held)

    @classmethod
    def join(cls, batches: Sequence[Batch]) -> Batch:
        """The points of each batch in turn."""
        slots = {slot for batch in batches for slot in batch.held}
        held = {slot: np.concatenate([batch._held_in(slot) for batch in batches]) for slot in slots}
        return cls(np.concatenate([batch.codes for batch in batches], axis=1), held)

    @property
    def size(self) -> int:
        """How many points there are."""
        return int(self.codes.shape[1])

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[Cells]:
        return map(self.__getitem__, range(len(self)))

    @overload
    def __getitem__(self, slot: int) -> Cells: ...
    @overload
    def __getitem__(self, slot: slice) -> Batch: ...
    def __getitem__(self, slot: int | slice) -> Cells | Batch:
        if isinstance(slot, slice):
            slots = range(len(self))[slot]
            return Batch(self.codes[slot], {slots.index(at): v for at, v in self.held.items() if at in slots})
        codes: Codes = self.codes[slot]
        if slot not in self.held:
            return codes
        small = np.flatnonzero(np.abs(codes) < MAX_INTEGER)
        if not len(small):
            return self.held[slot]
        if not is_held(codes).any():
            return codes
        column = self.held[slot].copy()
        column[small] = [int(code) if code.is_integer() else code for code in codes[small].tolist()]
        return column

    def _held_in(self, slot: int) -> Objects:
        if slot in self.held:
            return self.held[slot]
        return np.where(is_held(self.codes[slot]), self.codes[slot], np.array(None))

    def take(self, chosen: Indices | Mask | Sequence[int] | slice) -> Batch:
        """Some of the points."""
        if isinstance(chosen, slice):
            return Batch(self.codes[:, chosen], {slot: values[chosen] for slot, values in self.held.items()})
        given = np.asarray(chosen)
        at = np.flatnonzero(given) if given.dtype == bool else given.astype(np.int64, copy=False)
        return Batch(self.codes.take(at, axis=1), {slot: values[at] for slot, values in self.held.items()})

    def point(self, at: int) -> Batch:
        return self.take(slice(at, at + 1))

    def points(self) -> Iterator[Batch]:
        return map(self.point, range(self.size))

    def spread(self, places: Indices | Mask, size: int) -> Batch:
        """`size` points: these at the given places, and every slot missing elsewhere."""
        return Batch(np.full((len(self), size), np.nan)).replaced(places, self)

    def replaced(self, places: Indices | Mask, points: Batch) -> Batch:
        """This batch with other points at some places."""
        codes = self.codes.copy()
        codes[:, places] = points.codes
        held = {slot: self._held_in(slot).copy() for slot in {*self.held, *points.held}}
        for slot, values in held.items():
            values[places] = points._held_in(slot)
        return Batch(codes, held)

    def around(self, slots: slice, parts: Batch) -> Batch:
        """This one point once for each of `parts`, which take the place of some slots."""
        copies = self.take([0] * parts.size)
        return Batch.stack([copies[: slots.start], parts, copies[slots.stop :]])

    def with_slot(self, slot: int, cells: Iterable[Cell | None]) -> Batch:
        """These points, each with another cell in one slot."""
        return Batch.stack([self[:slot], one_slot(cells), self[slot + 1 :]])

    def mixed(self, chosen: Mask, other: Batch) -> Batch:
        """The cells of `other` where `chosen`, which has the shape of the codes, and elsewhere these."""
        slots = {*self.held, *other.held}
        held = {slot: np.where(chosen[slot], other._held_in(slot), self._held_in(slot)) for slot in slots}
        return Batch(np.where(chosen, other.codes, self.codes), held)

    def matrix(self) -> Cells:
        """All cells in one array, not to be written, with NaN for missing ones. `as_batch` takes it back."""
        held = {slot: at for slot in self.held if (at := is_held(self.codes[slot])).any()}
        matrix = self.codes.astype(object if held else float, copy=False)
        for slot, at in held.items():
            matrix[slot, at] = self.held[slot][at]
        return matrix

    def cells(self, at: int) -> list[Cell]:
        """The cells of one point, with NaN for missing ones."""
        return list(self.point(at).matrix()[:, 0].tolist())

    def key(self) -> Key:
        """That of a single point."""
        (key,) = self.exact_keys()
        return key

    def exact_keys(self) -> list[Key]:
        """A key for each point. Two points have one key exactly if all their cells are equal."""
        spelt = np.ascontiguousarray(np.where(np.isnan(self.codes), np.nan, self.codes + 0.0).T)
        codes = spelt.view(f"V{8 * len(self)}")[:, 0].tolist()
        if not self.held:
            return list(zip(codes, repeat(())))
        slots = sorted(self.held)
        rows = zip(*(self.held[slot].tolist() for slot in slots), strict=True)
        held = (tuple(pair for pair in zip(slots, row, strict=True) if pair[1] is not None) for row in rows)
        return list(zip(codes, held, strict=True))

    def ranks(self) -> Codes:
        """Codes that are in the order of the cells and equal only where those are, within this batch."""
        ranks = self.codes.copy() if self.held else self.codes
        for slot in self.held:
            present = ~np.isnan(self.codes[slot])
            ranks[slot, present] = np.unique(self[slot][present], return_inverse=True)[1]
        return ranks

    def distinct(self) -> Batch:
        """The first of each group of equal points, in their order."""
        firsts = dict(zip(reversed(self.exact_keys()), range(self.size - 1, -1, -1), strict=True))
        return self.take(sorted(firsts.values()))


def one_slot(cells: Iterable[object]) -> Batch:
    """A point for each cell."""
    return as_batch([objects(cells)])


def one_point(cells: Iterable[object]) -> Batch:
    """A slot for each cell."""
    return as_batch([objects([cell]) for cell in cells])


def as_batch(columns: Sequence[Cells] | Cells, chosen: Indices | None = None) -> Batch:
    """Columns of equal length, or their `chosen` rows. In a column of objects, None and NaN are missing."""
    if isinstance(columns, np.ndarray) and columns.dtype != object:
        columns = Batch(columns.astype(float, copy=False))
    if isinstance(columns, Batch):
        return columns if chosen is None else columns.take(chosen)
    codes, held = np.empty((len(columns), len(columns[0] if chosen is None else chosen))), {}
    for slot, column in enumerate(columns):
        codes[slot], values = _split(column if chosen is None else column.take(chosen))
        if values is not None:
            held[slot] = values
    return Batch(codes, held)
