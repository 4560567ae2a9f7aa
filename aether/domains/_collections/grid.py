"""Cells in rows and columns, laid out row by row."""

from __future__ import annotations

from functools import cached_property

import attrs

from aether.domains._alias import Alias
from aether.domains._base import Domain, X_co, check_count, check_parts, checked_flag, saved
from aether.domains._collections.sequences import Vector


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
