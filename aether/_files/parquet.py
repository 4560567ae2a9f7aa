"""Parquet files, and folders of them, read where they lie."""

import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from aether._errors import InputError
from aether._files.database import FIRST_INEXACT, Database, literal, parquet_scan
from aether._files.layout import check_width
from aether._files.options import CellType
from aether._files.streams import first_bytes

# In these, a log says which files still count, so reading them all would bring back deleted rows.
_LOGS = {"_delta_log": "a Delta", ".hoodie": "a Hudi", "metadata/*.metadata.json": "an Iceberg"}
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def load_parquet(path: Path, database: Database) -> tuple[list[str], dict[int, CellType]]:
    """Make `cells` a view of the rows. Returns the column names, and the types that hold."""
    parts = list(_parts(path, ())) if path.is_dir() else [path]
    if not parts:
        raise InputError("it is a folder without Parquet files; name a file")
    scan = parquet_scan(*parts)
    types = {name: sql_type for name, sql_type, *_ in database.rows(f"DESCRIBE FROM {scan}")}
    check_width(len(types))
    converted = _converted(parts, database)
    columns = {
        name: _unless_rounded(f"c{i}", name, sql_type) if name.lower() in converted else f"c{i}"
        for i, (name, sql_type) in enumerate(types.items())
    }
    columns |= {key: sql for key, sql in _partitions(path, parts).items() if key not in types}
    chosen = ", ".join(f"{sql} AS c{i}" for i, sql in enumerate(columns.values()))
    stored = ", ".join(f"c{i}" for i in range(len(types)))
    database.rows(f"CREATE VIEW cells AS SELECT {chosen} FROM {scan} AS parts({stored})")
    return list(columns), {i: "text" for i, sql_type in enumerate(types.values()) if sql_type == "VARCHAR"}


def _parts(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    """As Spark and PyArrow do, follow links and pass over names that start with a dot or an underscore."""
    if folder.resolve() in above:
        raise InputError(f"{folder} links to a folder that holds it; remove the link")
    for log, kind in _LOGS.items():
        if any(folder.glob(log)):
            raise InputError(f"it holds {kind} table, whose files include old rows; export it as Parquet")
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "_")):
            continue
        if path.is_dir():
            yield from _parts(path, (*above, folder.resolve()))
        elif not path.exists():
            raise InputError(f"{path} is a link to nothing, so rows may be lacking; mend or remove it")
        elif path.suffix.lower() == ".parquet" or (path.is_file() and first_bytes(path, 4) == b"PAR1"):
            yield path


def _partitions(folder: Path, parts: list[Path]) -> dict[str, str]:
    """SQL for each key of the `key=value` folders below this one. Those above it are no part of the table."""
    values: dict[str, list[str]] = {}
    for i, part in enumerate(parts):
        for name in Path(os.path.relpath(part, folder)).parent.parts:
            key, is_partition, value = name.partition("=")
            if is_partition and value != _NO_PARTITION:
                values.setdefault(unquote(key), ["NULL"] * len(parts))[i] = literal(unquote(value))
    return {key: f"[{', '.join(each)}][file_index::BIGINT + 1]" for key, each in values.items()}


def _converted(parts: list[Path], database: Database) -> set[str]:
    """The columns that DuckDB may turn into floats: wide decimals, and those whose parts differ in type."""
    found = database.rows(
        f"""SELECT lower(name) FROM {parquet_scan(*parts, schema=True)} WHERE type IS NOT NULL
            GROUP BY ALL HAVING max(precision) > 38 OR count(DISTINCT type) > 1"""
    )
    return {name for (name,) in found}


def _unless_rounded(sql: str, name: str, sql_type: str) -> str:
    if sql_type not in FIRST_INEXACT:
        return sql
    cause = (
        f"column {name!r} would lose digits, being a decimal of over 38 digits or partly floats; "
        "store it as integers or as text throughout"
    )
    is_rounded = f"isfinite({sql}) AND abs({sql}) >= {FIRST_INEXACT[sql_type]}"
    return f"CASE WHEN {is_rounded} THEN error({literal(cause)}) ELSE {sql} END"
