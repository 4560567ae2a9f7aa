"""A column of text, and its reading as numbers, dates, truth values or categories.

The reading works on `values`, which are few when the column has few distinct cells.
"""

import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from functools import cached_property, partial
from itertools import compress

import attrs
import numpy as np
from numpy.typing import NDArray

from aether._arrays import Mask
from aether._errors import InputError
from aether._files.database import Array, Database
from aether._files.dates import (
    RECENT_SERIALS,
    SHORT_YEAR_DOUBT,
    coarsened,
    from_serial,
    has_doubtful_year,
    looks_like_date,
    looks_like_serial,
    read_dates,
)
from aether._files.numbers import Mark, are_codes, is_number, long_integers, read_numbers
from aether._files.options import CellType, DateOrder, ReadOptions, type_option
from aether._missing import GAPS, MISSING, missing_words
from aether._words import excerpt

_OTHER_ORDERS: dict[DateOrder, str] = {"mdy": r"\n\d\d?[-/]\d", "ymd": r"\n\d\d-\d\d-\d\d(?!\d)"}
# Not `sales_to_date`.
_DATE_NAME = re.compile(
    r"(?!(?i:.*to.?date))(?:(?i:(.*[\W_])?(date|datum|dob|timestamp)([\W_].*)?|day)|.*[a-z]Date)"
)
_TRUTH = {"true": True, "false": False}
_TRUTH_WHEN_ASKED = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0"], False),
}


@attrs.frozen
class Conventions:
    """What the user, or the rest of the file, says about cells that could be read in two ways."""

    options: ReadOptions
    marks: tuple[Mark, ...]
    """The decimal marks to try. There are none for a column that its file types as text."""
    usual_mark: Callable[[list[str]], Mark | None]
    """The mark to assume for values such as 1,234, if there is a reason to assume one."""
    day_zero: np.datetime64 | None
    """The day from which serial numbers count, if a number among dates is known to be one."""
    database: Database
    note: Callable[[str], None]


@attrs.frozen(eq=False)
class Cells:
    """A column that has been read. Its `kind` is None if it has nothing but gaps."""

    kind: CellType | None
    values: Array
    codes: NDArray[np.intp] | None = None
    """The place in `values` of each row's value, unless there is a value for each row."""

    def array(self) -> Array:
        return self.values if self.codes is None else self.values.take(self.codes)


@attrs.frozen(eq=False)
class TextColumn:
    """Row `i` holds `values[codes[i]]`, or nothing if that code is -1."""

    name: str
    values: list[str]
    codes: NDArray[np.intp]
    is_whole: bool = True
    """Whether these are the rows of the file, so that a message can give their numbers."""

    @classmethod
    def of(cls, name: str, cells: Sequence[str], *, is_whole: bool = True) -> "TextColumn":
        code = {value: i for i, value in enumerate(dict.fromkeys(cells))}
        return cls(name, list(code), np.fromiter(map(code.__getitem__, cells), np.intp, len(cells)), is_whole)

    def trimmed(self) -> "TextColumn":
        return attrs.evolve(self, values=list(map(str.strip, self.values)))

    def without(self, words: Collection[str]) -> "TextColumn":
        """The column with these words, and empty text, taken as nothing."""
        gone = {"", *words}
        if gone.isdisjoint(self.values):
            return self
        keep = ~np.fromiter(map(gone.__contains__, self.values), np.bool_, len(self.values))
        renumbered = np.append(np.where(keep, np.cumsum(keep) - 1, -1), -1)
        kept = list(compress(self.values, keep.tolist()))
        return attrs.evolve(self, values=kept, codes=renumbered[self.codes])

    @cached_property
    def complete(self) -> bool:
        return not (self.codes < 0).any()

    def read_as(self, kind: CellType | None, readings: Array, nothing: object) -> Cells:
        """The column with a reading in place of each value."""
        return Cells(kind, readings if self.complete else np.append(readings, [nothing]), self.codes)

    def text(self) -> NDArray[np.object_]:
        return np.array([*self.values, None], object).take(self.codes)

    def rows(self, marked: Mask) -> Mask:
        """Which rows have a marked value."""
        return np.append(marked, False).take(self.codes)

    def first(self, marked: Mask) -> str:
        """Words for the first row whose value is marked."""
        row = int(self.rows(marked).argmax())
        place = f"row {row + 1:,} of column" if self.is_whole else "column"
        return f"{place} {self.name!r} has {excerpt(self.values[self.codes[row]])}"

    def where(self, test: Callable[[str], object]) -> Mask:
        return np.fromiter(map(bool, map(test, self.values)), np.bool_, len(self.values))


def read_column(column: TextColumn, kind: CellType | None, given: Conventions) -> Cells:
    """Read as `kind`, or as the first kind that fits every cell."""
    trimmed = column.trimmed()
    missing = given.options.missing
    scalars = trimmed.without(MISSING | GAPS if missing is None else missing)
    if kind != "text" and (kind or scalars.values):
        for reader in [_READERS[kind]] if kind else _READERS.values():
            if (result := reader(scalars, given, kind is not None)) is not None:
                return result
        _explain_text(scalars, given)
    gone = missing_words(trimmed.values, missing)
    if missing is None and "NA" not in gone:
        given.note(f"'NA' is a value among the codes of column {column.name!r}; if a gap, give --missing NA")
    words = trimmed.without(gone)
    composed = np.fromiter(
        map(partial(unicodedata.normalize, "NFC"), words.values), object, len(words.values)
    )
    return words.read_as("text" if kind or scalars.values else None, composed, None)


def _booleans(column: TextColumn, given: Conventions, required: bool) -> Cells | None:
    truth = _TRUTH_WHEN_ASKED if required else _TRUTH
    if all(value.lower() in truth for value in column.values):
        return column.read_as("boolean", column.where(lambda value: truth[value.lower()]), None)
    if required:
        raise _misfit(column, column.where(lambda value: value.lower() not in truth), "true or false")
    return None


def _numbers(column: TextColumn, given: Conventions, required: bool) -> Cells | None:
    values = column.values
    joined = "".join(values)
    marks = given.marks if "." in joined or "," in joined else given.marks[:1]
    readings = {mark: found for mark in marks if (found := read_numbers(values, mark)) is not None}
    if not readings:
        if not required:
            return None
        misfits = _not_numbers(column, given)
        if not misfits.any():
            raise InputError(f"column {column.name!r} mixes currencies; convert its amounts to one")
        raise _misfit(column, misfits, "a number")
    numbers = next(iter(readings.values()))
    if len(readings) == 2 and (differ := readings["."] != readings[","]).any():
        mark = given.usual_mark(values)
        if mark is None:
            raise InputError(
                f"{column.first(differ)}, which may have decimals or thousands; "
                "give --decimal . or --decimal ,"
            )
        numbers = readings[mark]
    is_rounded = not (column.complete and numbers.dtype == np.int64) and bool((abs(numbers) >= 2**53).any())
    if is_rounded and (exact := long_integers(values)) is not None:
        return column.read_as("number", exact, None)
    if not required and are_codes(values, is_rounded):
        return None
    if not required and _DATE_NAME.fullmatch(column.name) and all(map(looks_like_serial, values)):
        if given.day_zero is not None and int(numbers.max()) in RECENT_SERIALS:
            option = type_option(column.name, "number")
            given.note(f"column {column.name!r} was read as serial numbers for dates; if not, give {option}")
            return _dates(column, given, required=True)
        given.note(f"column {column.name!r} was read as numbers; {_serial_hint(column.name)}")
    return column.read_as("number", numbers, np.nan)


def _serial_hint(name: str) -> str:
    return f"if it has a spreadsheet's serial numbers for dates, give {type_option(name, 'date')}"


def _not_numbers(column: TextColumn, given: Conventions) -> Mask:
    return ~max((column.where(partial(is_number, mark=mark)) for mark in given.marks), key=np.count_nonzero)


def _dates(column: TextColumn, given: Conventions, required: bool) -> Cells | None:
    if given.day_zero is not None and (required or any(map(looks_like_date, column.values))):
        column = attrs.evolve(column, values=[from_serial(value, given.day_zero) for value in column.values])
    if not required and not all(map(looks_like_date, column.values[:20])):
        return None
    readings = _date_readings(column, given)
    fitting = {order: dates for order, dates in readings.items() if not np.isnat(dates).any()}
    if not fitting:
        if not required:
            return None
        if given.day_zero is None and (serials := column.where(looks_like_serial)).any():
            raise InputError(f"{column.first(serials)}, which is not a date; {_serial_hint(column.name)}")
        raise _misfit(column, _not_dates(column, given), "a date")
    (order, dates), *others = fitting.items()
    for other, rival in others:
        if (differ := dates != rival).any():
            parts = "the year" if other == "ymd" else "the month"
            raise InputError(
                f"{column.first(differ)}, in which the day or {parts} may come first; "
                f"give --date-order {order} or --date-order {other}"
            )
    doubts = column.where(partial(has_doubtful_year, order=order))
    if doubts.any() and not given.options.first_year:
        raise InputError(f"{column.first(doubts)}, {SHORT_YEAR_DOUBT}")
    return column.read_as("date", coarsened(dates), np.datetime64("NaT", "D"))


def _date_readings(column: TextColumn, given: Conventions) -> dict[DateOrder, NDArray[np.datetime64]]:
    options, joined = given.options, "\n" + "\n".join(column.values)
    orders: list[DateOrder] = [options.date_order or "dmy"]  # with dots, the day comes first everywhere
    if not options.date_order:
        orders += [order for order, shape in _OTHER_ORDERS.items() if re.search(shape, joined)]
    return {order: read_dates(column.values, order, options.first_year, given.database) for order in orders}


def _not_dates(column: TextColumn, given: Conventions) -> Mask:
    return min((np.isnat(dates) for dates in _date_readings(column, given).values()), key=np.count_nonzero)


_READERS = {"boolean": _booleans, "number": _numbers, "date": _dates}


def _misfit(column: TextColumn, misfits: Mask, expected: str) -> InputError:
    return InputError(
        f"{column.first(misfits)}, which is not {expected}; correct it, or name it with --missing"
    )


def _explain_text(column: TextColumn, given: Conventions) -> None:
    """Say why a column that seems meant for numbers or dates is text. Categories such as 1, 2, 3+ pass."""
    sample = [column.values[code] for code in column.codes[:: len(column.codes) // 40 + 1] if code >= 0]
    if 2 * sum(map(looks_like_date, sample)) > len(sample):
        expected, misfits = "a date", _not_dates(column, given)
    elif not given.marks:
        if len(column.values) > 10 and all(is_number(value, ".") for value in sample):
            given.note(f"the file types column {column.name!r} as text; --type COLUMN=number overrules it")
        return
    elif 2 * sum(any(is_number(value, mark) for mark in given.marks) for value in sample) > len(sample):
        expected, misfits = "a number", _not_numbers(column, given)
        if np.count_nonzero(~misfits) <= 10 and np.count_nonzero(column.rows(misfits)) > 1:
            return
    elif len(units := {re.sub(r"^-?\d[\d.,]* ?", "#", value) for value in sample}) == 1 < len(set(sample)):
        if not re.fullmatch(r"#\D+", units.pop()):
            return
        expected, misfits = "a number without a unit", np.ones(len(column.values), np.bool_)
    else:
        return
    if misfits.any():
        given.note(f"{column.first(misfits)}, which is not {expected}, so the whole column was read as text")
