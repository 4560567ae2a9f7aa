"""CSV output that a spreadsheet shows and does not run: a file's rows, with cells that a command adds."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import TextIO

import numpy as np

from aether._atomic import open_atomically
from aether._files.database import Array, literal
from aether._files.table import FileTable
from aether._orbits.arrays import Positions

_ROWS_PER_WRITE = 50_000
_CELLS_A_BATCH = 500_000
# A signed number and a lone sign are data to a spreadsheet, and stay as they are.
_FORMULA = re.compile(r"(?!\s*[+-](?:[\d.,]+(?:[eE][+-]?\d+)?%?)?\s*\Z)(?:\s*[=+\-@＝＋－＠]|[\t\r])")
# Semicolons and tabs too, since a spreadsheet that splits at them would find a new cell after one.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# Matches only text that `_cell` leaves as it is, so that an engine need not call it on most cells.
_PLAIN_CELL = r'([A-Za-z0-9][^",;\t\r\n]*|-[0-9.]+)?'


Added = Sequence[object] | Array  # a column to write beside those of a file


class Written(list[str]):
    """For each row, one or more cells that are CSV already."""


def write_header(file: TextIO, names: Iterable[str]) -> None:
    write_csv(file, [[name] for name in names])


def write_csv(file: TextIO, columns: Sequence[Added]) -> None:
    """Write columns of equal length. `None` and NaN are empty cells.

    Text that would start a formula gets an apostrophe before it. On a terminal, control characters are
    shown as escapes.
    """
    if len(set(map(len, columns))) != 1:
        raise ValueError("write_csv needs columns of one length")
    for start in range(0, len(columns[0]), _ROWS_PER_WRITE):
        part = slice(start, start + _ROWS_PER_WRITE)
        cells = (column[part] if isinstance(column, Written) else _cells(column[part]) for column in columns)
        text = "\n".join(map(",".join, zip(*cells, strict=True))) + "\n"
        file.write(_CONTROL.sub(lambda m: repr(m[0])[1:-1], text) if file.isatty() else text)


def _cells(column: Added) -> Iterable[str]:
    values = column.tolist() if isinstance(column, np.ndarray) else column
    if len(set(map(type, values)) - {type(None)}) > 1:  # as keys, True and 1 would be one
        return map(_cell, values)
    return map({value: _cell(value) for value in set(values)}.__getitem__, values)


def _cell(value: object) -> str:
    if value is None or value != value:
        return ""
    text = str(value)
    if not isinstance(value, float) and _FORMULA.match(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _escaped(text: str) -> str:
    """DuckDB takes a function's types from its annotations."""
    return _cell(text)


def lines_of(table: FileTable, without: Collection[str] = ()) -> Iterator[Written]:
    """Batches of the lines that `write_csv` would make of the untrimmed cells."""
    database, cells = table.source.database, []
    database.connection.create_function("escaped", _escaped)
    missing = ", ".join(map(literal, ["", *(table.options.missing or ())]))
    for field in (field for name, field in table.source.columns.items() if name not in without):
        text = f"if({field.text} NOT IN ({missing}), {field.text}, '')"
        cells.append(f"if(regexp_full_match({text}, {literal(_PLAIN_CELL)}), {text}, escaped({text}))")
    query = f"SELECT concat_ws(',', {', '.join(cells)}) FROM cells"
    for rows in database.batches(query, _CELLS_A_BATCH // len(cells) + 1):
        yield Written(line for (line,) in rows)


def write_rows(
    path: str, table: FileTable, added: Mapping[str, Added], rows: Positions | None = None
) -> None:
    """The file's rows with more columns. Those of an earlier run would contradict them, and are left out."""
    names = [name for name in table.names if name not in added]
    columns = list(added.values())
    if names:
        lines = [line for batch in lines_of(table, added) for line in batch]
        columns.insert(0, Written(lines if rows is None else map(lines.__getitem__, rows.tolist())))
    with open_atomically(path) as file:
        write_header(file, [*names, *added])
        write_csv(file, columns)
