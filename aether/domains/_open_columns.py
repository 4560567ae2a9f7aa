"""How a table whose types were inferred reads its cells: more leniently than a declared domain."""

from __future__ import annotations

import datetime
from collections import Counter
from collections.abc import Hashable

import numpy as np

from aether._orbits.keys import is_missing
from aether.domains._batch import Cells, objects
from aether.domains._scalars import Categories, Column, Durations, Reals, Scalar, Text, Unseen

# No saved file or export has a type for these, and each spells itself the same way in every process.
_READ_AS_TEXT = frozenset({"Interval", "Period", "time", "UUID"})
_DURATIONS = (datetime.timedelta, np.timedelta64)


def _first(column: Column) -> object:
    """The first cell that is not missing, if the column is of objects."""
    for cell in column if column.dtype.kind == "O" else ():
        if type(cell) is str or not is_missing(cell):
            return cell
    return None


def is_duration(column: Column) -> bool:
    return column.dtype.kind == "m" or isinstance(_first(column), _DURATIONS)


def _plain_cell(cell: object) -> object:
    if is_missing(cell):
        return None
    if isinstance(cell, np.timedelta64):
        return float(cell / np.timedelta64(1, "s"))
    if isinstance(cell, datetime.timedelta):
        return cell.total_seconds()
    return str(cell) if type(cell).__name__ in _READ_AS_TEXT else cell


def plain_cells(column: Column) -> Column:
    """Durations as seconds, and such values as the intervals of `pandas.cut` as text."""
    if column.dtype.kind == "m":
        return np.asarray(column / np.timedelta64(1, "s"))
    if isinstance(first := _first(column), _DURATIONS) or type(first).__name__ in _READ_AS_TEXT:
        return objects(map(_plain_cell, column))
    return column


def fold(text: str) -> str:
    """What is left of a category without its letter case and the spaces around it."""
    return text.strip(" ").lower()


def ambiguous_folds(scalar: Categories[Hashable]) -> set[str]:
    """The folds that several categories share. Text with such a fold must match exactly."""
    counts = Counter(fold(value) for value in scalar.values if isinstance(value, str))
    return {folded for folded, count in counts.items() if count > 1}


def folded_values(scalar: Scalar[object]) -> dict[str, str]:
    """Each category's fold, or itself if another shares that. Empty unless they are text with letters."""
    if not isinstance(scalar, Categories) or not all(type(value) is str for value in scalar.values):
        return {}
    if all(value.lower() == value.upper() for value in scalar.values):
        return {}
    shared = ambiguous_folds(scalar)
    return {value: value if fold(value) in shared else fold(value) for value in scalar.values}


def read_open(scalar: Scalar[object], column: Column, unseen: Unseen) -> Cells:
    """The cells of a column, in which text that differs from one category only by its fold is that one.

    An empty text is missing, as it is in a file.
    """
    column = plain_cells(column)
    codes = (Reals() if isinstance(scalar, Durations) else scalar)._read(column, unseen)  # in seconds by now
    if isinstance(scalar, Text):
        codes[codes == ""] = None
    if not isinstance(scalar, Categories) or not (strange := codes < 0).any():
        return codes
    strangers, ambiguous = column[strange].tolist(), ambiguous_folds(scalar)
    known = {fold(value): value for value in scalar.values if isinstance(value, str)}
    folds = {text: fold(text) for text in set(strangers) if isinstance(text, str)}
    meant = {text: known.get(folded, folded) for text, folded in folds.items() if folded not in ambiguous}
    codes[strange] = scalar._read([meant.get(value, value) for value in strangers], unseen)
    return codes
