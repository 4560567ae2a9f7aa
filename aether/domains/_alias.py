"""A domain that has the points of another, and differs only in what the rules may say of them."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence

from numpy.random import Generator

from aether._arrays import Indices
from aether.domains._base import Domain, Slot, X_co
from aether.domains._batch import Batch, Cell
from aether.domains._paths import Match, Path


class Alias(Domain[X_co]):
    """Everything is left to `_nested`, unless a subclass says otherwise."""

    __slots__ = ()

    @property
    @abstractmethod
    def _nested(self) -> Domain[X_co]: ...

    @property
    def slots(self) -> tuple[Slot, ...]:
        return self._nested.slots

    @property
    def count(self) -> int | None:
        return self._nested.count

    @property
    def _children(self) -> Sequence[tuple[Path, Domain[object]]]:
        return [((), self._nested)]

    @property
    def _depth(self) -> int:
        return self._nested._depth

    def _encode(self, values: Sequence[object]) -> Batch:
        return self._nested._encode(values)

    def _decode(self, points: Batch) -> list[X_co]:
        return self._nested._decode(points)

    def _draw(self, n: int, random: Generator) -> Batch:
        return self._nested._draw(n, random)

    def _unrank(self, ranks: Indices) -> Batch:
        return self._nested._unrank(ranks)

    def _settle(self, points: Batch, random: Generator) -> Batch:
        return self._nested._settle(points, random)

    def _shrink(self, point: Batch) -> Batch:
        return self._nested._shrink(point)

    def _match(self, cells: Sequence[Cell], start: int = 0) -> Match:
        return self._nested._match(cells, start)
