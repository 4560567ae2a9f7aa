"""JSON Lines, or an array of objects. A nested value is kept as its JSON text."""

from typing import TextIO

from aether._errors import InputError
from aether._files.database import Database, json_pointer, path_literal
from aether._files.layout import check_width
from aether._files.options import CellType

_OPENING = 1_000


def load_json(file: TextIO, database: Database) -> tuple[list[str], dict[int, CellType]]:
    """Fill `cells`. Returns the column names, and the type "text" for each column of strings."""
    path = database.folder / "rows.json"
    opening = ending = ""
    with path.open("w", encoding="utf-8", newline="") as copy:
        while block := file.read(1 << 20):
            copy.write(block)
            opening, ending = opening or block.lstrip()[:1], block.rstrip()[-1:] or ending
    if opening == "[" and ending != "]":  # DuckDB would take the rows so far for all of them
        raise InputError("its JSON array is never closed, so it may be cut short")
    # A malformed line is loaded as NULL, to be refused below by its number.
    shape = "'array'" if opening == "[" else "'newline_delimited', ignore_errors = true"
    scan = f"read_json_objects({path_literal(path)}, format = {shape}, hive_partitioning = false)"
    database.rows(f"CREATE TABLE objects AS FROM {scan}")
    path.unlink()
    shapes = database.rows(
        """SELECT if(json LIKE '{%', json_keys(json), NULL) AS keys, min(rowid) AS first
           FROM objects GROUP BY keys ORDER BY first"""
    )
    for keys, row in shapes:
        if keys is None:
            raise InputError(f'row {row + 1:,} is not a JSON object; write one {{"column": value}} to a line')
        if len(set(keys)) < len(keys):
            raise InputError(f"row {row + 1:,} has one key twice; remove one of them")
    names = list(dict.fromkeys(key for keys, _ in shapes for key in keys))
    if not names:
        raise InputError("it has no rows")
    check_width(len(names))
    pointers = ", ".join(json_pointer([name]) for name in names)
    database.rows(
        f"""CREATE TABLE cells AS SELECT {", ".join(f"cell[{i + 1}] AS c{i}" for i in range(len(names)))}
            FROM (SELECT json_extract_string(json, [{pointers}]) AS cell FROM objects)"""
    )
    kinds = database.rows(
        f"SELECT DISTINCT json_type(json, [{pointers}]) FROM (FROM objects LIMIT {_OPENING})"
    )
    database.rows("DROP TABLE objects")
    columns = [set(found) - {None, "NULL"} for found in zip(*(row for (row,) in kinds), strict=True)]
    texts: dict[int, CellType] = {i: "text" for i, found in enumerate(columns) if found == {"VARCHAR"}}
    # Some programs quote every value, and then the quotes say nothing.
    return names, texts if len(texts) < sum(map(bool, columns)) else {}
