"""Values that fill one slot as they are, such as texts and trees. A kind of them works on one at a time."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from random import Random
from typing import Any

import numpy as np
from numpy.random import Generator

from aether._arrays import Indices, Mask
from aether._orbits.keys import is_missing
from aether.domains._base import Column, Domain, Motion, Scalar, Unseen, X_co
from aether.domains._batch import Batch, Cell, Cells, as_objects, one_slot
from aether.domains._data import Data, plain, value_from_data, value_to_data
from aether.domains._paths import Outside


def has_opaque(domain: Domain[object]) -> bool:
    """Whether it holds texts or trees, which are slow to make and to measure."""
    return any(isinstance(slot.scalar, Opaque) for slot in domain.slots)


def one_at_a_time(random: Generator) -> Random:
    """Python's generator gives single numbers several times faster than NumPy's."""
    return Random(int(random.integers(2**63)))


class Opaque(Scalar[X_co]):
    """A kind gives `_hold`, `_random`, `_edit`, `_simpler` and `_expected`; the rest has defaults."""

    __slots__ = ()

    @abstractmethod
    def _hold(self, value: object) -> Cell:
        """The cell of a value, which is never a number or None. Else a `ValueError` that says why."""

    @abstractmethod
    def _edit(self, cell: Any, other: Any, random: Random) -> Cell: ...

    def _value(self, cell: Any) -> X_co:
        """The inverse of `_hold`."""
        value: X_co = cell
        return value

    def _admits(self, cell: Any) -> bool:
        """Whether a cell is within the declared limits."""
        return True

    def _is_absent(self, value: object) -> bool:
        return is_missing(value)

    @property
    def count(self) -> int | None:
        return None

    def _unrank(self, ranks: Indices) -> Batch:
        raise NotImplementedError(f"a {type(self).__name__} that has a count must enumerate its values")

    @property
    def _motion(self) -> Motion:
        return Motion(kin=self, opaque=True)

    def _read(self, values: Sequence[object] | Column, unseen: Unseen) -> Cells:
        cells = np.full(len(values), None)
        for index, value in enumerate(values):
            try:
                cells[index] = None if self._is_absent(value) else self._hold(plain(value))
            except ValueError as error:
                raise Outside(index, plain(value), str(error)) from None
        return cells

    def _holds(self, column: Cells) -> Mask:
        return np.array([cell is not None and self._admits(cell) for cell in as_objects(column)], bool)

    def _decode(self, points: Batch) -> list[X_co]:
        return list(map(self._value, points[0].tolist()))

    def _draw(self, n: int, random: Generator) -> Batch:
        single = one_at_a_time(random)
        return one_slot(self._random(single) for _ in range(n))

    def _save(self, cell: Any) -> Data:
        return value_to_data(self._value(cell))

    def _load(self, data: Data) -> Cell:
        return self._hold(value_from_data(data))
