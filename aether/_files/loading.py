"""Opens a file of any format as a table in DuckDB, without bringing its rows into Python."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

import attrs

from aether._errors import InputError
from aether._files.database import LARGE_FILE, Database, SqlColumn
from aether._files.delimited import load_delimited
from aether._files.json_rows import load_json
from aether._files.names import distinct_names
from aether._files.options import CellType, Format, ReadOptions
from aether._files.parquet import load_parquet
from aether._files.streams import first_bytes, open_text, plain_file
from aether._files.weka import arff_as_csv
from aether._files.workbook import ConvertedSheet, convert_sheet

_SUFFIXES: dict[str, Format] = {
    ".csv": "csv",
    ".tsv": "csv",
    ".json": "json",
    ".jsonl": "json",
    ".ndjson": "json",
    ".arff": "arff",
    ".parquet": "parquet",
}
_BINARY: dict[bytes, Format] = {b"PAR1\x15": "parquet", b"PK\x03\x04": "xlsx", b"\xd0\xcf\x11\xe0": "xlsx"}
_OPENINGS: dict[bytes, Format] = {
    rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"': "json",
    rb"(?i)(\xef\xbb\xbf)?(\s*+%.*+)*+\s*@relation\s": "arff",
}


@attrs.frozen
class LoadedFile:
    """The table or view `cells` of a database, with its rows in the order of the file."""

    database: Database
    columns: Mapping[str, SqlColumn]
    types: Mapping[str, CellType]
    """What the format declares of columns that it spells as text."""
    format: Format
    separator: str | None
    sheet: ConvertedSheet | None
    notes: tuple[str, ...]


def load_file(file: str | os.PathLike[str], options: ReadOptions) -> LoadedFile:
    given = os.fspath(file)
    subject = "standard input" if given == "-" else given
    is_folder = given != "-" and os.path.isdir(given)
    database = Database(subject, on_disk=os.path.isfile(given) and os.path.getsize(given) > LARGE_FILE)
    path = Path(given) if is_folder else plain_file(given, database)
    try:
        return _load(
            path, "parquet" if is_folder else options.format or _format(given, path), database, options
        )
    except UnicodeError as error:
        # The error names its codec, which is "charmap" for every code page.
        tried = options.encoding or "UTF-8 or Windows-1252"
        raise InputError(
            f"cannot read {subject}: it is not {tried} text; name its encoding, as in --encoding shift_jis"
        ) from error
    except InputError as error:
        cause = str(error).removeprefix(f"cannot read {subject}: ")
        cause = re.sub(f' in file "{re.escape(str(database.folder))}[^"]*"', "", cause)
        raise InputError(f"cannot read {subject}: {cause}") from error


def suffix_of(name: str) -> str:
    """A file's suffix in lower case, behind that of any compression."""
    return Path(re.sub(r"\.(gz|bz2|xz)$", "", name.lower())).suffix


def _format(name: str, path: Path) -> Format:
    head = first_bytes(path, 1 << 16)
    by_magic = (found for magic, found in _BINARY.items() if head.startswith(magic))
    by_opening = (found for opening, found in _OPENINGS.items() if re.match(opening, head))
    return next(by_magic, None) or _SUFFIXES.get(suffix_of(name)) or next(by_opening, "csv")


def _load(path: Path, format: Format, database: Database, options: ReadOptions) -> LoadedFile:
    notes: list[str] = []
    separator = sheet = None
    declared: dict[int, CellType] = {}
    if format == "parquet":
        header, declared = load_parquet(path, database)
    elif format == "json":
        with open_text(path, options.encoding, notes) as file:
            header, declared = load_json(file, database)
    else:
        if format == "csv":
            file = open_text(path, options.encoding, notes)
        elif format == "xlsx":
            sheet = convert_sheet(path, options, database.folder)
            file = sheet.csv.open(encoding="utf-8")
            notes += filter(None, [sheet.note])
            options = attrs.evolve(options, separator=",", quote='"')
        else:
            with open_text(path, options.encoding, notes) as arff:
                file, declared = arff_as_csv(arff.read(), options.first_year)
            options = ReadOptions(separator=",", header=True, skip=0, all_rows=True)
        with file:
            layout = load_delimited(file, database, options, notes)
        separator = layout.separator
        header = list(layout.header or [""] * layout.width)
    fields = [SqlColumn.of(name, sql_type) for name, sql_type, *_ in database.rows("DESCRIBE cells")]
    margins = _margins(header, fields, database)
    names = distinct_names(header, notes)
    columns = {name: fields[i] for i, name in enumerate(names) if i not in margins}
    if not columns:
        raise InputError("it has no rows")
    types = {names[i]: kind for i, kind in declared.items()}
    return LoadedFile(database, columns, types, format, separator, sheet, tuple(notes))


def _margins(header: list[str], fields: list[SqlColumn], database: Database) -> set[int]:
    """The columns at either edge that have neither a name nor a value."""
    found: set[int] = set()
    for side in (range(len(header)), range(len(header) - 1, -1, -1)):
        for i in side:
            if header[i] or database.rows(f"SELECT 1 FROM cells WHERE trim({fields[i].text}) <> '' LIMIT 1"):
                break
            found.add(i)
    return found
