"""CSV output that a spreadsheet shows and does not run."""

import re
from collections.abc import Iterable, Sequence
from typing import TextIO

import numpy as np

from aether._files.database import Array

_ROWS_PER_WRITE = 50_000
# A signed number and a lone sign are data to a spreadsheet, and stay as they are.
_FORMULA = re.compile(r"(?!\s*[+-](?:[\d.,]+(?:[eE][+-]?\d+)?%?)?\s*\Z)(?:\s*[=+\-@＝＋－＠]|[\t\r])")
# Semicolons and tabs too, since a spreadsheet that splits at them would find a new cell after one.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# Matches only text that `csv_cell` leaves as it is, so that an engine need not call it on most cells.
PLAIN_CELL = r'([A-Za-z0-9][^",;\t\r\n]*|-[0-9.]+)?'


class Written(list[str]):
    """For each row, one or more cells that are CSV already."""


def write_csv(
    file: TextIO,
    names: Sequence[str],
    columns: Iterable[Sequence[object] | Array],
    *,
    header: bool = True,
) -> None:
    """Write a header and columns of equal length. `None` and NaN are empty cells.

    Text that would start a formula gets an apostrophe before it. On a terminal, control characters are
    shown as escapes.
    """
    columns = list(columns)
    terminal = file.isatty()
    if (header and len(names) != len(columns)) or len(set(map(len, columns))) != 1:
        raise ValueError("write_csv needs one name for each column, and columns of one length")

    def write(rows: Iterable[Iterable[str]]) -> None:
        text = "\n".join(map(",".join, rows)) + "\n"
        file.write(_CONTROL.sub(lambda m: repr(m[0])[1:-1], text) if terminal else text)

    if header:
        write([map(csv_cell, names)])
    for start in range(0, len(columns[0]), _ROWS_PER_WRITE):
        part = slice(start, start + _ROWS_PER_WRITE)
        write(zip(*(c[part] if isinstance(c, Written) else _cells(c[part]) for c in columns), strict=True))


def _cells(column: Sequence[object] | Array) -> Iterable[str]:
    if isinstance(column, np.ndarray):
        if column.dtype.kind == "M":  # tolist() would turn nanoseconds into integers
            column = np.where(np.isnat(column), "", np.datetime_as_string(column))
        column = column.tolist()
    if len(set(map(type, column)) - {type(None)}) > 1:  # as keys, True and 1 would be one
        return map(csv_cell, column)
    return map({value: csv_cell(value) for value in set(column)}.__getitem__, column)


def csv_cell(value: object) -> str:
    if value is None or value != value:
        return ""
    text = str(value)
    if not isinstance(value, float) and _FORMULA.match(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
