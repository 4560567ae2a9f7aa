"""What every domain of one slot is."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from random import Random
from typing import Any

import attrs
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from aether._arrays import Mask
from aether._errors import FormatError
from aether._limits import MAX_INTEGER
from aether.domains._base import Domain, Is, Match, Outside, Slot, X, brief
from aether.domains._batch import Batch, Cell, Cells, as_batch, objects
from aether.domains._data import Data, plain, value_from_data, value_to_data

Column = NDArray[Any]
Unseen = dict[object, float]

_LANDMARK_SHARE = 0.2


@attrs.frozen(kw_only=True)
class Motion:
    """How the cells of a scalar are edited."""

    kin: Hashable
    """Slots of the same kin copy each other's cells, and step together."""
    reach: float = 0
    """The longest step."""
    whole: bool = True
    ordered: bool = False
    period: int = 0
    """After how many steps a category comes round again."""
    landmarks: tuple[Cell, Cell, Cell] = (math.nan,) * 3
    """The low end, the high end and zero, where there are such."""
    opaque: bool = False


class Scalar(Domain[X]):
    """A domain of one slot."""

    __slots__ = ()

    @property
    def slots(self) -> tuple[Slot, ...]:
        return (Slot((), self),)

    @abstractmethod
    def _read(self, values: Sequence[Any] | Column, unseen: Unseen) -> Cells:
        """One cell a value. Missing values pass, and so do those beyond the declared ones."""

    @abstractmethod
    def _holds(self, column: Cells) -> Mask:
        """Which cells are those of declared values."""

    @property
    @abstractmethod
    def _expected(self) -> str:
        """The declared values, in words that follow "not"."""

    @property
    @abstractmethod
    def _motion(self) -> Motion: ...

    @abstractmethod
    def _simpler(self, cell: Cell) -> Iterable[Cell]:
        """Cells that are a step simpler, the simplest first. Those outside the domain are dropped."""

    @abstractmethod
    def _random(self, random: Random) -> Cell:
        """One random cell, for a leaf of a tree."""

    def _edit(self, cell: Cell, other: Cell, random: Random) -> Cell:
        """A cell near one cell. It may take a part of `other`, and may leave the domain."""
        return self._random(random)

    def _neighbour(self, cell: Cell, random: Random) -> Cell:
        """An edit, a landmark or a random cell, within the domain."""
        fresh, roll = self._random(random), random.random()
        near = (
            random.choice(self._motion.landmarks)
            if roll < _LANDMARK_SHARE
            else self._edit(cell, fresh, random)
        )
        return near if near == near and self._holds(as_batch([objects([near])])[0])[0] else fresh

    @property
    def _edges(self) -> Sequence[Cell]:
        """The cells at which programs often go wrong and which a draw all but never gives."""
        return ()

    def _renumbered(self, cell: Cell, old: float, numbers: Sequence[float]) -> Iterable[Cell]:
        """The cell with each of `numbers` in place of `old`, if it has that number in it."""
        return numbers if self._motion.ordered and cell == old else ()

    def _value(self, cell: Cell) -> X:
        return self._decode(as_batch([objects([cell])]))[0]

    def _standard(self, cell: Cell) -> Cell:
        """A cell that was drawn or edited, as `_read` would give it."""
        return cell

    def _save(self, cell: Cell) -> Data:
        return (
            int(cell)
            if isinstance(cell, float) and abs(cell) < MAX_INTEGER and cell.is_integer()
            else value_to_data(cell)
        )

    def _load(self, data: Data) -> Cell:
        """The inverse of `_save`. What it gives is checked by `_settle`."""
        cell = value_from_data(data)
        if type(cell) not in (int, float):
            raise FormatError(f"{brief(data)} is not a number")
        return float(cell) if abs(cell) < MAX_INTEGER else cell

    def _encode(self, values: Sequence[Any] | Column, optional: bool = False) -> Batch:
        column = self._read(values, {})
        points = as_batch(column[None])
        inside = self._holds(column) | np.isnan(points.codes[0]) if optional else self._holds(column)
        if not inside.all():
            index = int(inside.argmin())
            raise Outside(index, plain(values[index]), f"not {self._expected}")
        return points

    def _settle(self, points: Batch, random: Generator) -> Batch:
        invalid = np.flatnonzero(~self._holds(points[0]))
        return points.replaced(invalid, self._draw(len(invalid), random)) if len(invalid) else points

    def _shrink(self, point: Batch) -> Batch:
        simpler = as_batch([objects(self._simpler(point.cells(0)[0]))])
        return simpler.take(self._holds(simpler[0])).distinct()

    def _match(self, cells: Sequence[Cell], start: int = 0) -> Match:
        return Is(start, cells[0])


def towards(goal: int, start: int) -> Iterable[int]:
    """The goal, then whole numbers that halve what is left of the way back to the start."""
    way, sign = abs(start - goal), 1 if start > goal else -1
    return (start - sign * (way >> shift) for shift in range(way.bit_length()))
