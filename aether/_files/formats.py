"""Formats other than delimited text. Workbooks and ARFF become CSV, so that one path reads all three."""

import csv
import datetime
import io
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

from aether._errors import InputError
from aether._files.database import Database, literal, parquet_scan, path_literal
from aether._files.layout import check_width
from aether._files.names import find_name

_ARFF_SCALAR = re.compile(
    r"""^([ \t]*@attribute\s+(?:'.*?'|".*?"|\S+)\s+)(?:numeric|real|integer|date)\b.*""",
    re.IGNORECASE | re.MULTILINE,
)


def load_parquet(path: Path, database: Database) -> list[str]:
    """Make `cells` a view of a file or a folder of files. Returns the names of its columns."""
    if path.is_dir() and not any(path.rglob("*.parquet")):
        raise InputError("it is a folder without Parquet files; name a file")
    scan = parquet_scan(path)
    schema = database.rows(f"DESCRIBE FROM {scan}")
    check_width(len(schema))
    database.rows(f"CREATE VIEW cells({', '.join(f'c{i}' for i in range(len(schema)))}) AS FROM {scan}")
    return [row[0] for row in schema]


def load_json(file: TextIO, database: Database) -> list[str]:
    """Load JSON Lines, or an array of objects. A nested value is kept as its JSON text."""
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
    pointers = ", ".join(literal("/" + name.replace("~", "~0").replace("/", "~1")) for name in names)
    database.rows(
        f"""CREATE TABLE cells AS SELECT {", ".join(f"cell[{i + 1}] AS c{i}" for i in range(len(names)))}
            FROM (SELECT json_extract_string(json, [{pointers}]) AS cell FROM objects); DROP TABLE objects"""
    )
    return names


def workbook_as_csv(path: Path, sheet: str | None, notes: list[str]) -> TextIO:
    """The named sheet, or else the first visible one with anything in it."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            if sheet is not None:
                names = [find_name(sheet, book.sheet_names, "the workbook", "sheet")]
            else:
                names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
            for i, name in enumerate(names):
                if (chosen := book.get_sheet_by_name(name, load_merged_cells=False)).height:
                    if others := names[i + 1 :]:
                        notes.append(
                            f"read the sheet {name!r}; --sheet chooses another, such as {others[0]!r}"
                        )
                    return _as_csv(map(_cell, row) for row in chosen.to_python(skip_empty_area=False))
    except CalamineError as error:
        raise InputError(f"it is not a workbook that can be opened ({error})") from error
    raise InputError("it has no rows")


def _cell(value: object) -> object:
    if isinstance(value, float):  # a workbook has no integers
        return repr(value).removesuffix(".0")
    if isinstance(value, bool):
        return str(value).lower()
    return value.isoformat() if isinstance(value, datetime.time) else value


def arff_as_csv(file: TextIO) -> TextIO:
    import arff

    # As strings, numbers and dates are read like those of any other format, and none is rounded.
    try:
        data = arff.loads(_ARFF_SCALAR.sub(r"\1string", file.read()))
    except arff.ArffException as error:
        raise InputError(f"it is not valid ARFF: {_describe(error)}") from error
    except (ValueError, IndexError) as error:
        raise InputError(f"it is not valid ARFF: {error}") from error
    return _as_csv([[name for name, _ in data["attributes"]], *data["data"]])


def _describe(error: Exception) -> str:
    try:
        return str(error)
    except (TypeError, ValueError):  # the library puts the faulty text into a format string
        return f"{type(error).__name__} at line {getattr(error, 'line', '?')}"


def _as_csv(rows: Iterable[Iterable[object]]) -> TextIO:
    text = io.StringIO(newline=None)
    csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(rows)
    text.seek(0)
    return text
