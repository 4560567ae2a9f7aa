"""Scored candidates as one list of pairs, whether they came as pairs, as top-k columns or as a matrix."""

import reprlib
from collections.abc import Iterable
from decimal import Decimal
from numbers import Real
from typing import cast

import attrs
import numpy as np

from aether._arrays import Doubles
from aether._auditing.buckets import column_of
from aether._auditing.candidates import cells_of
from aether._auditing.encoding import is_blank
from aether._auditing.frames import NamedColumns, column_names
from aether._errors import InputError
from aether._orbits.arrays import Positions, positions
from aether._orbits.columns import ArrayColumn, KeyColumn, ObjectColumn, Values, values_of
from aether._orbits.keys import plain


@attrs.frozen(eq=False)
class End:
    """One end of every pair. That of pair i is the record `ids[rows[i]]`."""

    ids: KeyColumn
    rows: Positions

    def take(self, pairs: Positions) -> list[object]:
        return self.ids.take(self.rows[pairs])


@attrs.frozen(eq=False)
class Candidates:
    left: End
    right: End
    scores: Doubles  # NaN where one is missing
    is_ranked: bool = False  # each row lists its candidates best first

    @property
    def worsen_upwards(self) -> bool:
        """Whether the scores rise with the rank, as distances do, in every row and in enough of them."""
        if not self.is_ranked:
            return False
        steps = np.diff(self.scores)[np.diff(self.left.rows) == 0]
        return not (steps < 0).any() and int(np.count_nonzero(steps > 0)) >= 20


def read_candidates(left: Values, right: Values | NamedColumns, scores: Values | NamedColumns) -> Candidates:
    ids = column_of(left, "left")
    rows = positions(n := len(ids.data))
    (others, others_rows), (numbers, owners) = _flat(right, "right", n), _flat(scores, "scores", n)
    size, count = len(others.data), len(numbers.data)
    if owners is None and others_rows is None:
        for name, length in (("right", size), ("scores", count)):
            if length != n:
                raise InputError(f"{name} has {length:,} values for {n:,} pairs; give one for each pair.")
        return Candidates(End(ids, rows), End(others, rows), _floats(numbers))
    if owners is None or (others_rows is not None and not np.array_equal(owners, others_rows)):
        raise InputError("right and scores differ in shape; give one score for each candidate of each row.")
    if others_rows is not None:
        return Candidates(End(ids, owners), End(others, positions(size)), _floats(numbers), is_ranked=True)
    if (np.bincount(owners, minlength=n) != size).any():
        raise InputError(f"scores must be a matrix of {n:,} rows for left and {size:,} columns for right.")
    return Candidates(End(ids, owners), End(others, np.tile(positions(size), n)), _floats(numbers))


def _flat(given: Values | NamedColumns, name: str, n: int) -> tuple[KeyColumn, Positions | None]:
    """The cells, row after row. If a row may have several, also the row of each."""
    is_table = column_names(given) is not None or getattr(given, "ndim", 1) == 2
    if hasattr(given, "tocoo"):
        raise InputError(f"{name} is a sparse matrix; pass the row, col and data of its tocoo() as pairs.")
    if not is_table:
        column = column_of(cast(Values, given), name)
        first = next((v for v in column.data if not is_blank(v)), 0) if type(column) is ObjectColumn else 0
        # A tuple on the right is an ID of several parts.
        nested = Iterable if name == "scores" else list | np.ndarray
        if not isinstance(first, nested) or isinstance(first, str | bytes):
            return column, None
        given = column.data
    columns, owners, rows = cells_of(given)
    if rows != n:
        raise InputError(f"{name} has {rows:,} rows, and left has {n:,}; give one row for each.")
    if len(columns) == 1:
        return columns[0], owners
    cells = [cell for row in zip(*map(values_of, columns), strict=True) for cell in row]
    return ObjectColumn(cells), np.sort(owners)


def _floats(column: KeyColumn) -> Doubles:
    if isinstance(column, ArrayColumn) and column.data.dtype.kind in "biuf":
        scores = column.data.astype(np.float64, copy=False)
        return scores if column.missing is None else np.where(column.missing, np.nan, scores)
    values = values_of(column)
    if not set(map(type, values)) <= {float, int, type(None)}:
        values = [None if is_blank(value) else plain(value) for value in values]
        for value in values:
            if not isinstance(value, Real | Decimal | None):
                raise InputError(
                    f"The score {reprlib.repr(value)} is not a number; convert the scores first."
                )
    try:
        return np.array(values, np.float64)
    except OverflowError:
        raise InputError("A score is too large for a float; scale the scores down.") from None
