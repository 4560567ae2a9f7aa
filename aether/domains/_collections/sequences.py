"""Members in order: in one row, or in several that are laid out one after the other."""

from __future__ import annotations

from functools import cached_property

import attrs

from aether.domains._alias import Alias
from aether.domains._base import Domain, X_co, check_count, check_parts, checked_flag, saved
from aether.domains._collections.collection import Collection


@saved
@attrs.frozen
class Vector(Collection[tuple[X_co, ...]]):
    """Exactly `n` members in order. Values are tuples."""

    element: Domain[X_co]
    n: int

    def __attrs_post_init__(self) -> None:
        check_count("n", self.n, 1)
        check_parts([self.element], self.n)

    @property
    def lengths(self) -> range:
        return range(self.n, self.n + 1)


@saved
@attrs.frozen
class ListOf(Collection[tuple[X_co, ...]]):
    """From `min_size` to `max_size` members in order. Values are tuples."""

    element: Domain[X_co]
    max_size: int
    min_size: int = attrs.field(default=0, kw_only=True)

    def __attrs_post_init__(self) -> None:
        check_count("min_size", self.min_size)
        check_count("max_size", self.max_size, max(1, self.min_size))
        check_parts([self.element], self.max_size)

    @property
    def lengths(self) -> range:
        return range(self.min_size, self.max_size + 1)


@saved
@attrs.frozen
class Grid(Alias[tuple[tuple[X_co, ...], ...]]):
    """Cells in rows and columns; with `wrap`, opposite edges meet. Values are tuples of row tuples."""

    cell: Domain[X_co]
    rows: int
    columns: int
    wrap: bool = attrs.field(default=False, kw_only=True, converter=checked_flag)

    def __attrs_post_init__(self) -> None:
        check_count("rows", self.rows, 1)
        check_count("columns", self.columns, 1)
        check_parts([self.cell], int(self.rows) * int(self.columns))
        check_parts([Vector(self.cell, self.columns)])  # a grid is two levels of nesting

    @cached_property
    def _nested(self) -> Vector[tuple[X_co, ...]]:
        return Vector(Vector(self.cell, self.columns), self.rows)
