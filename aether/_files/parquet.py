"""Parquet files, and folders of them, read where they lie."""

import importlib.util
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
_SPARE_ZEROS = r"^(0)E-\d+$|^(-?\d+)\.0+$|^(-?\d+\.\d*[1-9])0+$"
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def load_parquet(path: Path, database: Database) -> tuple[list[str], dict[int, CellType]]:
    """Make `cells` a view of the rows. Returns the column names, and the types that hold."""
    parts = list(_parts(path, ())) if path.is_dir() else [path]
    if not parts:
        raise InputError("it is a folder without Parquet files; name a file")
    converted = _converted(parts, database)
    wide = {name for name, is_wide in converted.items() if is_wide and importlib.util.find_spec("pyarrow")}
    files = (
        [_spelt(part, wide, database.folder / f"{i}.parquet") for i, part in enumerate(parts)]
        if wide
        else parts
    )
    scan = parquet_scan(*files)
    types = {name: sql_type for name, sql_type, *_ in database.rows(f"DESCRIBE FROM {scan}")}
    check_width(len(types))
    doubtful = set(map(str.lower, converted))
    columns = {
        name: _unless_rounded(f"c{i}", name, sql_type) if name.lower() in doubtful else f"c{i}"
        for i, (name, sql_type) in enumerate(types.items())
    }
    columns |= {key: sql for key, sql in _partitions(path, parts).items() if key not in types}
    chosen = ", ".join(f"{sql} AS c{i}" for i, sql in enumerate(columns.values()))
    stored = ", ".join(f"c{i}" for i in range(len(types)))
    database.rows(f"CREATE VIEW cells AS SELECT {chosen} FROM {scan} AS parts({stored})")
    texts = [
        i for i, (name, sql_type) in enumerate(types.items()) if sql_type == "VARCHAR" and name not in wide
    ]
    return list(columns), dict.fromkeys(texts, "text")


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


def _spelt(part: Path, names: set[str], copy: Path) -> Path:
    """A copy that has these decimals as their digits. DuckDB can read them only as doubles."""
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(part) as file:
            fields = [
                each.with_type(pa.string()) if each.name in names else each for each in file.schema_arrow
            ]
            with pq.ParquetWriter(copy, schema := pa.schema(fields)) as writer:
                for batch in file.iter_batches():
                    columns = dict(zip(schema.names, batch.cast(schema).columns, strict=True))
                    for name in names & columns.keys():
                        columns[name] = pc.replace_substring_regex(columns[name], _SPARE_ZEROS, r"\1\2\3")
                    writer.write_batch(pa.record_batch(list(columns.values()), schema=schema))
    except (pa.ArrowException, OSError) as error:
        raise InputError(str(error).partition("\n")[0]) from error
    return copy


def _converted(parts: list[Path], database: Database) -> dict[str, bool]:
    """The columns that DuckDB may turn into floats: True for wide decimals, False if parts differ in type."""
    found = database.rows(f"SELECT name, type, precision FROM {parquet_scan(*parts, schema=True)}")
    types: dict[str, str] = {}
    mixed = [name for name, kind, _ in found if kind and types.setdefault(name.lower(), kind) != kind]
    return dict.fromkeys(mixed, False) | {name: True for name, _, digits in found if (digits or 0) > 38}


def _unless_rounded(sql: str, name: str, sql_type: str) -> str:
    if sql_type not in FIRST_INEXACT:
        return sql
    cause = (
        f"column {name!r} would lose digits, being a decimal of over 38 digits or partly floats; "
        "store it as integers or as text throughout, or for such decimals install pyarrow"
    )
    is_rounded = f"isfinite({sql}) AND abs({sql}) >= {FIRST_INEXACT[sql_type]}"
    return f"CASE WHEN {is_rounded} THEN error({literal(cause)}) ELSE {sql} END"
