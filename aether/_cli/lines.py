"""The rows of a file as lines of CSV, to which a command adds cells of its own."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from aether._atomic import open_atomically
from aether._files import FileTable
from aether._files.database import literal
from aether._files.writing import PLAIN_CELL, Written, csv_cell, write_csv
from aether._orbits.arrays import Positions

Added: TypeAlias = Sequence[object] | NDArray[np.generic]  # a column to write

_CELLS_A_BATCH = 500_000


def _escaped(text: str) -> str:
    """DuckDB takes a function's types from its annotations."""
    return csv_cell(text)


def lines_of(table: FileTable, without: Collection[str] = ()) -> Iterator[Written]:
    """Batches of the lines that `write_csv` would make of the untrimmed cells."""
    database, cells = table.source.database, []
    database.connection.create_function("escaped", _escaped)
    missing = ", ".join(map(literal, ["", *(table.options.missing or ())]))
    for field in (field for name, field in table.source.columns.items() if name not in without):
        text = f"if({field.text} NOT IN ({missing}), {field.text}, '')"
        cells.append(f"if(regexp_full_match({text}, {literal(PLAIN_CELL)}), {text}, escaped({text}))")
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
        write_csv(file, [*names, *added], [()] * (len(names) + len(added)))
        write_csv(file, (), columns, header=False)
