"""A domain for a table that comes without one. Nothing here depends on the order of rows or columns."""

from __future__ import annotations

import datetime
import re
from collections.abc import Hashable

import numpy as np

from aether._errors import InputError
from aether._language.features import spell
from aether._language.substrings import words
from aether._language.text_proposals import Texts, has_telling_gaps, has_telling_word
from aether._limits import MAX_END, MAX_INTEGER
from aether._orbits.keys import is_missing
from aether._tables.source import MOST_CATEGORIES, Source, Summary
from aether._tables.warning_signs import misread_text, spelt_kind
from aether.domains._base import Domain
from aether.domains._batch import as_objects, objects
from aether.domains._open_columns import is_duration, plain_cells
from aether.domains._records import Maybe, Record
from aether.domains._scalars import (
    BOOLEAN,
    Column,
    Dates,
    Durations,
    Integers,
    Interval,
    Nominal,
    Ordinal,
    Reals,
    Scalar,
    Text,
    is_number,
    plain,
    read_moments,
)
from aether.domains._scalars.numbers import read_numbers
from aether.domains._table import Table

_FEWEST_ROWS_FOR_AN_ID = 20
_RARELY_REPEATED = 0.9
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|key|index|idx|row|row[\W_]?(id|num|names?)|obs|seq|serial|no|nr|number)$"
    r"|^unnamed|^level_0_*$)|[a-z]I[Dd]$|^#$"
)
_NAMELESS_FIRST_COLUMN = ("", "c1", "column0", "_c0")  # as polars, our reader, DuckDB and Spark call it

# For telling free text from categories and IDs.
_FEWEST_VALUES = 20
_LEAST_SHARE = 0.02  # values a row; below it a column is not worth a count of its gaps
_MOST_ROWS_A_VALUE = 3  # with more, each value can have a rule of its own
_VALUES_LOOKED_AT = 512
_ROWS_LOOKED_AT = 1 << 13


def _is_small_and_whole(number: float) -> bool:
    return abs(number) < MAX_INTEGER and number.is_integer()


def _numbers(values: Column) -> Scalar[object] | None:
    """Whole numbers of any size stay whole, unless they came as doubles that may have lost digits."""
    cells = read_numbers(values)
    if cells.dtype == object and all(type(cell) is int or _is_small_and_whole(cell) for cell in cells):
        return Integers(*(int(end) if abs(end) <= MAX_END else None for end in (min(cells), max(cells))))
    codes = cells.astype(float, copy=False)
    lo, hi = float(np.fmin.reduce(codes)), float(np.fmax.reduce(codes))
    if lo != lo:
        return None
    if max(-lo, hi) < MAX_INTEGER and not (codes[:64] % 1 > 0).any() and not (np.floor(codes) < codes).any():
        return Integers(int(lo), int(hi))
    return Reals(*(end if abs(end) < 1e308 else None for end in (lo, hi)))


def _dates(column: Column) -> Scalar[object] | None:
    moments = read_moments(column)
    moments = moments[~np.isnat(moments)]
    if not len(moments):
        return None
    days = moments.astype("datetime64[D]")
    codes = (days if (days == moments).all() else moments.astype("datetime64[s]")).view(np.int64)
    return Dates(int(codes.min()), int(codes.max()), "D" if (days == moments).all() else "s")


def _categories(values: list[Hashable]) -> Scalar[object]:
    texts = sorted(value for value in values if isinstance(value, str))
    if len(texts) == len(values):
        # Letters that follow each other, such as grades or files of a board, have an order.
        letters = all(len(value) == 1 and value.isalpha() for value in texts)
        if letters and len(texts) > 3 and ord(texts[-1]) - ord(texts[0]) == len(texts) - 1:
            return Ordinal(texts)
        return Nominal(texts)
    return Nominal(sorted(values, key=lambda value: (type(value).__name__, repr(value))))


def _scalar(name: str, column: Column) -> Scalar[object] | None:
    """The type of a column; None if it has no value at all."""
    if column.dtype.kind == "b":
        return BOOLEAN
    if column.dtype.kind in "iuf":
        return _numbers(column) if len(column) else None
    if column.dtype.kind == "M":
        return _dates(column)
    if column.dtype.kind != "O":
        raise InputError(f"column {name!r} has the type {column.dtype}; convert it to numbers, dates or text")
    values = [plain(value) for value in column.tolist() if not is_missing(value)]
    if not values:
        return None
    if all(isinstance(value, bool) for value in values):
        return BOOLEAN
    if all(map(is_number, values)):
        try:
            return _numbers(np.array(values, object))
        except OverflowError:
            raise InputError(f"column {name!r} holds a number too large for a double") from None
    is_dates = all(isinstance(value, datetime.date) for value in values)
    return _dates(column) if is_dates else _categories(values)


def _has_gaps(column: Column) -> bool:
    if column.dtype.kind == "O":
        return any(map(is_missing, column.tolist()))
    return column.dtype.kind in "fM" and bool(np.isnan(column).any())


def _is_id(name: str, scalar: Scalar[object], summary: Summary, rows: int) -> bool:
    """Text that hardly ever repeats, or such whole numbers under a name like an ID's."""
    count = scalar.count or 0
    if isinstance(scalar, Nominal):
        if count <= _RARELY_REPEATED * _FEWEST_ROWS_FOR_AN_ID:
            return False
        present = summary.count_present() if _has_gaps(summary.values) else rows
        return present >= _FEWEST_ROWS_FOR_AN_ID and count > _RARELY_REPEATED * present
    if not isinstance(scalar, Integers) or rows < _FEWEST_ROWS_FOR_AN_ID or count < _RARELY_REPEATED * rows:
        return False
    # pandas and R save their row numbers under no name. Dropped rows leave gaps in them.
    is_named_so = _ID_NAME.search(name) or (name in _NAMELESS_FIRST_COLUMN and count < 1.5 * rows)
    return bool(is_named_so) and summary.count_distinct() > _RARELY_REPEATED * rows


def _is_free_text(summary: Summary, rows: int) -> bool:
    """Whether its values seldom repeat, though their words do. This spares a look at the labels."""
    if summary.order or summary.values.dtype.kind != "O":
        return False
    texts = [value for value in summary.values.tolist() if isinstance(value, str)]
    if summary.is_crowded:
        return bool(texts)
    if len(texts) < max(_FEWEST_VALUES, _LEAST_SHARE * rows):
        return False
    some = sorted(texts)[:: 1 + len(texts) // _VALUES_LOOKED_AT]
    if spelt_kind(some) or not (np.bincount(words(some).candidates) < len(some)).any():
        return False
    return (
        summary.count_present() <= _MOST_ROWS_A_VALUE * len(texts) and len(texts) == summary.count_distinct()
    )


def _has_words_that_pay(name: str, summary: Summary, source: Source, unit: float) -> bool:
    """Whether a column's gaps, or some word, prefix or suffix, tell more of the labels than luck would."""
    if not _is_free_text(summary, int(source.target.rows.sum())):
        return False
    alone = Table(Record({name: Maybe(Text())}), [name], open=True)
    rows = source.examples(alone, unit).sample(_ROWS_LOOKED_AT)
    cells = as_objects(rows.points[0]).tolist()
    return has_telling_gaps(cells, rows) or has_telling_word(Texts.of(cells, rows, in_table=True))


def infer(source: Source, unit: float) -> tuple[Table, list[str]]:
    """The domain of a table whose weights are in this unit, and notes on the columns."""
    summaries, rows = source.summaries(), int(source.target.rows.sum())
    fields: dict[str, Domain[object]] = {}
    notes = []
    for name in sorted(summaries, key=natural_key):
        summary = summaries[name]
        if not _ID_NAME.search(name) and _has_words_that_pay(name, summary, source, unit):
            has_gaps = _has_gaps(summary.values) or "" in summary.values.tolist()
            fields[name] = Maybe(Text()) if has_gaps else Text()
            continue
        if summary.is_crowded:
            notes.append(f"{spell(name)} has more than {MOST_CATEGORIES:,} categories, so no rule uses it.")
            continue
        values = plain_cells(summary.values)
        scalar = Ordinal(plain_cells(objects(summary.order))) if summary.order else _scalar(name, values)
        if scalar is None:
            continue
        if isinstance(scalar, Interval) and is_duration(summary.values):
            scalar = Durations._around(*scalar.span)
        if _is_id(name, scalar, summary, rows):
            notes.append(f"{spell(name)} looks like an ID, with hardly a value repeated, so no rule uses it.")
        else:
            fields[name] = Maybe(scalar) if _has_gaps(values) else scalar
        notes += misread_text(name, scalar)
        if isinstance(scalar, Durations):
            notes.append(f"{spell(name)} is a duration, which rules read in seconds.")
    if not fields:
        raise InputError(" ".join(["no column is left to learn from.", *notes]))
    return Table(Record(fields), fields, open=True), notes


def natural_key(name: str) -> tuple[list[str], str]:
    """Sorts `x2` before `x10`."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)], name
