"""A file's columns as typed SQL, read as the reader in memory would read them.

DuckDB casts the plain cells. Every other spelling goes through the reader, once, and is then looked up.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import count

import attrs

from aether._engines.embedded import Embedded
from aether._engines.engine import Relation
from aether._errors import InputError
from aether._files import CellType, FileTable
from aether._files.column import Cells, TextColumn
from aether._files.database import SqlColumn, is_among, literal, parquet_scan, trimmed
from aether._files.numbers import is_number
from aether._files.plain import PlainCells
from aether._language.predicates import portable
from aether._limits import MAX_INTEGER
from aether._missing import GAPS, MISSING
from aether._tables.column_types import kind_for
from aether._tables.sql_columns import SQL_TYPES, TypedColumn
from aether.domains._scalars import Categories, Scalar

_LONG = "DECIMAL(38, 0)"  # the widest integers that Parquet keeps
_BATCH = 200_000
_numbers = count()


@attrs.frozen
class _TypedSql:
    field: SqlColumn
    join: str = ""


def _as_text(table: FileTable, name: str, scalar: Scalar[object] | None) -> _TypedSql:
    text, missing = table.source.columns[name].text, table.options.missing
    gone = {"", *table.missing(name)}
    if missing is None and isinstance(scalar, Categories):  # a listed category is itself, however it is spelt
        gone -= {str(portable(value)) for value in scalar.values} - {""}
    # Trimming and composing are slow, and most text needs neither.
    tidied = f"nfc_normalize({trimmed(text)})"
    text = f"if(regexp_full_match({text}, '[!-~]([ -~]*[!-~])?'), {text}, {tidied})"
    return _TypedSql(SqlColumn.of(f"CASE WHEN NOT {is_among(text, gone)} THEN {text} END", "VARCHAR"))


def _other_spellings(table: FileTable, name: str, plain: PlainCells | None) -> Iterator[list[str]]:
    """The different cells that are not plain, in at least one batch."""
    database, text, found = table.source.database, table.source.columns[name].text, f"other_{next(_numbers)}"
    is_other = f"{text} <> '' AND {plain.field.sql if plain else 'NULL'} IS NULL"
    [(size,)] = database.rows(
        f"CREATE TABLE {found} AS SELECT DISTINCT {text} AS v FROM cells WHERE {is_other}"
    )
    parts = size // _BATCH + 1
    for part in range(parts):
        query = f"SELECT v FROM {found} WHERE hash(v) % {parts} = {part} ORDER BY hash(v), v"
        yield [v for (v,) in database.rows(query)]
    database.rows(f"DROP TABLE {found}")


def _sql_type(cells: Cells, kind: CellType) -> str:
    """A double would round whole numbers such as the nanoseconds since 1970."""
    is_exact = kind == "number" and cells.values.dtype.kind in "iO"
    is_long = is_exact and any(abs(value or 0) >= MAX_INTEGER for value in cells.values.tolist())
    return _LONG if is_long else SQL_TYPES[kind]


def _as_scalars(
    table: FileTable, name: str, kind: CellType | None, plain: PlainCells | None
) -> _TypedSql | None:
    """None if the column is text."""
    database, opening, lookup = table.source.database, table.opening(name).values, f"lookup_{next(_numbers)}"
    database.rows(f"CREATE TABLE {lookup} (spelling VARCHAR, reading VARCHAR)")
    types, looked_up = set[str](), 0
    for others in _other_spellings(table, name, plain):
        cells = table.read(TextColumn.of(name, [*opening, *others], is_whole=False), kind)
        if cells.kind == "text":
            return None
        if cells.kind is None:
            continue
        if plain and cells.kind != plain.kind:
            return _as_scalars(table, name, kind, None)
        types.add(_sql_type(cells, cells.kind))
        values = cells.array()[len(opening) :].tolist()
        readings = [None if value is None or value != value else str(value) for value in values]
        texts = """unnest(from_json(?, '["VARCHAR"]'))"""
        insert = f"INSERT INTO {lookup} FROM (SELECT {texts}, {texts} AS r) WHERE r IS NOT NULL"
        looked_up += database.rows(insert, json.dumps(others), json.dumps(readings))[0][0]
    if types == {_LONG, "DOUBLE"}:
        has_fraction = database.rows(
            f"FROM {lookup} WHERE NOT regexp_full_match(reading, '-?\\d+(\\.0)?') LIMIT 1"
        )
        types = {"DOUBLE" if has_fraction else _LONG}
    if len(types) != 1:
        return None
    [sql_type] = types
    sources = [plain.field.sql if plain else "NULL", f"{lookup}.reading" if looked_up else "NULL"]
    cell = f"coalesce({', '.join(f'CAST({each} AS {sql_type})' for each in sources)})"
    join = f"LEFT JOIN {lookup} ON {lookup}.spelling = {table.source.columns[name].text}" if looked_up else ""
    return _TypedSql(SqlColumn.of(cell, sql_type), join)


def _opens_with_words(table: FileTable, name: str) -> bool:
    """This spares listing every value of a column of names. `007` is no word: a later `0.5` makes it 7."""
    with suppress(InputError):  # later cells may settle a doubt
        cells = table.read(table.opening(name), None)
        words = set(cells.values.tolist()) - {None, *MISSING, *GAPS}
        return cells.kind == "text" and not all(is_number(word, ".") for word in words)
    return False


def _reading(table: FileTable, name: str, scalar: Scalar[object] | None) -> _TypedSql:
    field, kind = table.source.columns[name], table.declared(name) if scalar is None else kind_for(scalar)
    own = "text" if field.kind == "opaque" else TypedColumn.of(name, field, "duckdb").kind
    if own != "text" and kind in (None, own) and not table.options.missing:
        # The reader goes by the digits of a single float, not by its bits.
        return _TypedSql(SqlColumn.of(f"{field.text}::DOUBLE", "DOUBLE") if field.type == "FLOAT" else field)
    is_text = kind == "text" or (kind is None and _opens_with_words(table, name))
    if not is_text and (scalars := _as_scalars(table, name, kind, table.plain(name, kind))):
        return scalars
    return _as_text(table, name, scalar)


def typed_view(table: FileTable, wanted: Mapping[str, Scalar[object] | None]) -> Embedded:
    """The wanted columns, each read as its scalar if it has one, in the order of the file."""
    readings = {name: _reading(table, table.find(name), scalar) for name, scalar in wanted.items()}
    chosen = [f"{reading.field.sql} AS v{at}" for at, reading in enumerate(readings.values())]
    joins = " ".join(reading.join for reading in readings.values() if reading.join)
    in_order = f"(SELECT *, row_number() OVER () AS place FROM cells) {joins} ORDER BY place"
    source = f"(SELECT {', '.join(chosen)} FROM {in_order if joins else 'cells'})"
    fields = {name: SqlColumn.of(f"v{at}", one.field.type) for at, (name, one) in enumerate(readings.items())}
    return Embedded(table.source.database, Relation(source, fields, table.source.database.subject))


def typed_copy(table: FileTable, wanted: Mapping[str, Scalar[object] | None], target: str) -> Embedded:
    """The same for learning, which reads often: text is converted once. Labels are whole if all can be."""
    engine = typed_view(table, wanted)
    database, source, label = engine.database, engine.source, engine.source.columns[target]
    if table.source.format != "parquet" or any(
        table.source.columns[table.find(name)].type != column.type or column.kind == "text"
        for name, column in source.columns.items()
    ):
        path = database.folder / f"typed_{next(_numbers)}.parquet"
        database.rows(f"COPY {source.name} TO {literal(str(path))}")
        source = attrs.evolve(source, name=parquet_scan(path))
    cells = TypedColumn.of(target, label, "duckdb")
    unfit = f"SELECT 1 FROM {source.name} WHERE {cells.is_fine} OR abs({cells.key}) >= {MAX_INTEGER} LIMIT 1"
    coarse = {"number": "BIGINT", "date": "DATE"}.get(cells.kind)
    if coarse and not cells.is_whole and not database.rows(unfit):
        whole = SqlColumn.of(f"TRY_CAST({cells.sql} AS {coarse})", coarse)
        source = attrs.evolve(source, columns={**source.columns, target: whole})
    return Embedded(database, source)
