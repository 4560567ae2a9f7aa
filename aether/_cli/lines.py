"""The rows of a file as lines of CSV, to which a command adds cells of its own."""

from collections.abc import Iterator

from aether._files import FileTable
from aether._files.database import literal
from aether._files.writing import PLAIN_CELL, Written, csv_cell

_CELLS_A_BATCH = 500_000


def _escaped(text: str) -> str:
    """DuckDB takes a function's types from its annotations."""
    return csv_cell(text)


def lines_of(table: FileTable) -> Iterator[Written]:
    """Batches of the lines that `write_csv` would make of the untrimmed cells."""
    database, cells = table.source.database, []
    database.connection.create_function("escaped", _escaped)
    missing = ", ".join(map(literal, ["", *(table.options.missing or ())]))
    for field in table.source.columns.values():
        text = f"if({field.text} NOT IN ({missing}), {field.text}, '')"
        cells.append(f"if(regexp_full_match({text}, {literal(PLAIN_CELL)}), {text}, escaped({text}))")
    query = f"SELECT concat_ws(',', {', '.join(cells)}) FROM cells"
    for rows in database.batches(query, _CELLS_A_BATCH // len(cells) + 1):
        yield Written(line for (line,) in rows)
