"""A domain for a table that comes without one. Nothing here depends on the order of rows or columns."""

from __future__ import annotations

import datetime
import re
from collections.abc import Callable, Mapping
from typing import Any

import attrs
import numpy as np

from aether._errors import InputError
from aether._language.features import spell
from aether._limits import MAX_INTEGER
from aether._orbits.keys import is_missing
from aether._tables.doubts import misread_text
from aether.domains._base import Codes, Domain, Outside
from aether.domains._coded import Coded
from aether.domains._records import Maybe, Record
from aether.domains._scalars import (
    BOOLEAN,
    Column,
    Dates,
    Integers,
    Nominal,
    Ordinal,
    Reals,
    Scalar,
    is_number,
    plain,
    read_moments,
)
from aether.domains._table import Table

_FEWEST_ROWS_FOR_AN_ID = 20
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|key|index|idx|row|rowid|rownum|seq|serial|no|nr|number|level_0_*)$|^unnamed)"
    r"|[a-z]I[Dd]$|^#$"
)
_NAMELESS_FIRST_COLUMN = ("", "c1", "column0", "_c0")  # as polars, our reader, DuckDB and Spark call it


@attrs.frozen
class Inferred:
    domain: Table
    slots: list[Codes]
    notes: list[str]


def _numbers(codes: Codes) -> Scalar[Any] | None:
    lo, hi = float(np.fmin.reduce(codes)), float(np.fmax.reduce(codes))
    if lo != lo:
        return None
    if max(-lo, hi) < MAX_INTEGER and not (codes[:64] % 1 > 0).any() and not (np.floor(codes) < codes).any():
        return Integers(int(lo), int(hi))
    return Reals(*(end if abs(end) < 1e308 else None for end in (lo, hi)))


def _dates(column: Column) -> Scalar[Any] | None:
    moments = read_moments(column)
    moments = moments[~np.isnat(moments)]
    if not len(moments):
        return None
    days = moments.astype("datetime64[D]")
    codes = (days if (days == moments).all() else moments.astype("datetime64[s]")).view(np.int64)
    return Dates(int(codes.min()), int(codes.max()), "D" if (days == moments).all() else "s")


def _categories(values: list[Any]) -> Scalar[Any]:
    if all(isinstance(value, str) for value in values):
        values.sort()
        # Letters that follow each other, such as grades or files of a board, have an order.
        letters = all(len(value) == 1 and value.isalpha() for value in values)
        if letters and len(values) > 3 and ord(values[-1]) - ord(values[0]) == len(values) - 1:
            return Ordinal(values)
        return Nominal(values)
    return Nominal(sorted(values, key=lambda value: (type(value).__name__, repr(value))))


def _scalar(name: str, column: Column) -> Scalar[Any] | None:
    """The type of a column; None if it has no value at all."""
    if column.dtype.kind == "b":
        return BOOLEAN
    if column.dtype.kind in "iuf":
        return _numbers(column.astype(float, copy=False))
    if column.dtype.kind == "M":
        return _dates(column)
    try:
        values = [plain(value) for value in set(column.tolist()) if not is_missing(value)]
    except TypeError:
        raise InputError(f"column {name!r} holds lists or mappings; each cell must be one value") from None
    if column.dtype.kind != "O":
        raise InputError(f"column {name!r} has the type {column.dtype}; convert it to numbers, dates or text")
    if not values:
        return None
    if all(isinstance(value, bool) for value in values):
        return BOOLEAN
    if all(map(is_number, values)):
        return _numbers(np.array(values, float))
    return (
        _dates(column) if all(isinstance(value, datetime.date) for value in values) else _categories(values)
    )


def looks_like_id(
    name: str, scalar: Scalar[Any], rows: int, present: int, distinct: Callable[[], int]
) -> bool:
    """Text that hardly ever repeats, or such whole numbers under a name like an ID's."""
    count = scalar.count or 0
    if isinstance(scalar, Nominal):
        return present >= _FEWEST_ROWS_FOR_AN_ID and count > 0.9 * present
    # pandas and R save their row numbers under no name. A held-out fold leaves gaps in them.
    is_named_so = _ID_NAME.search(name) or (name in _NAMELESS_FIRST_COLUMN and count < 1.5 * rows)
    suspect = isinstance(scalar, Integers) and count >= 0.9 * rows and is_named_so
    return bool(suspect) and rows >= _FEWEST_ROWS_FOR_AN_ID and distinct() > 0.9 * rows


def _is_id(name: str, scalar: Scalar[Any], codes: Codes) -> bool:
    return looks_like_id(name, scalar, len(codes), int((codes == codes).sum()), lambda: len(np.unique(codes)))


def infer(
    columns: Mapping[str, Coded],
    orders: Mapping[str, list[Any]],
    is_id: Callable[[str, Scalar[Any], Codes], bool] = _is_id,
) -> Inferred:
    """`orders` lists the values of the columns that their frame marks as ordered."""
    fields: dict[str, Domain[Any]] = {}
    slots, notes = [], []
    for name in sorted(columns, key=natural_key):
        column = columns[name].values
        try:
            scalar = Ordinal(orders[name]) if orders.get(name) else _scalar(name, column)
            codes = (scalar or Reals())._read(column if scalar else np.full(len(column), np.nan), {})
        except (Outside, OverflowError):
            raise InputError(f"column {name!r} holds a number too large for a double") from None
        codes = columns[name].spread(codes)
        misread = misread_text(name, scalar)
        if scalar is not None and is_id(name, scalar, codes):
            notes.append(f"{spell(name)} looks like an ID, with hardly a value repeated, so no rule uses it.")
            scalar, codes = None, np.full(len(codes), np.nan)
        notes += [misread] if misread else []
        if scalar is not None:
            fields[name] = Maybe(scalar) if np.isnan(codes).any() else scalar
            slots.append(codes)
    if not fields:
        raise InputError(" ".join(["no column is left to learn from.", *notes]))
    return Inferred(Table(Record(fields), fields, open=True), slots, notes)


def natural_key(name: str) -> tuple[list[str], str]:
    """Sorts `x2` before `x10`."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)], name
