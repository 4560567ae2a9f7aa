"""A file's columns as typed SQL, read as the reader in memory would read them.

DuckDB casts the cells that are written plainly. Every other spelling goes through the reader itself, once,
and is then looked up; so does one plain cell of each shape, to confirm that the two agree.
"""

import json
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from aether._engines.embedded import Embedded, sql_columns
from aether._engines.engine import Relation
from aether._files import CellType, FileTable
from aether._files.column import TextColumn
from aether._files.database import SqlField, is_among, literal, parquet_scan
from aether._files.plain_numbers import PLAIN_NUMBER
from aether._language.predicates import portable
from aether._limits import MAX_INTEGER
from aether._missing import GAPS
from aether._tables.column_types import kind_for, unnumbered, without_row_numbers
from aether._tables.long_integers import long_integers
from aether._tables.sql_columns import SQL_TYPES, TypedColumn
from aether.domains._scalars import Categories, Scalar

_PLAIN_DATE = r"[12]\d{3}-\d\d-\d\d([T ]([01]\d|2[0-3]):\d\d:\d\d(\.\d{1,6})?)?"
_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))
_OPENING = 10_000
_BATCH = 200_000
_numbers = count()


@attrs.frozen
class _TypedSql:
    field: SqlField
    join: str = ""


def _as_text(table: FileTable, name: str, scalar: Scalar[Any] | None) -> _TypedSql:
    text, missing = table.source.columns[name].text, table.options.missing
    gone = {"", *table.missing(name)}
    if missing is None and isinstance(scalar, Categories):  # a listed category is itself, however it is spelt
        gone -= {str(portable(value)) for value in scalar.values} - {""}
    # Trimming and composing are slow, and most text needs neither.
    tidied = f"nfc_normalize(trim({text}, {literal(_SPACES)}))"
    text = f"if(regexp_full_match({text}, '[!-~]([ -~]*[!-~])?'), {text}, {tidied})"
    return _TypedSql(SqlField(f"CASE WHEN NOT {is_among(text, gone)} THEN {text} END", "VARCHAR"))


def _column(name: str, cells: list[str]) -> TextColumn:
    return TextColumn(name, cells, np.arange(len(cells)))


def _kind_of(values: NDArray[Any]) -> CellType | None:
    """None if nothing in the values tells."""
    if values.dtype.kind != "O":
        return "boolean" if values.dtype.kind == "b" else "date" if values.dtype.kind == "M" else "number"
    first = next((value for value in values if value is not None and value not in GAPS), None)
    return None if first is None else "text" if isinstance(first, str) else "boolean"


def _batches(table: FileTable, text: str, plain: str) -> Iterator[tuple[list[str], list[str]]]:
    """One plain cell of each shape, with some of the other spellings, until all have been given."""
    database, name = table.source.database, f"spellings_{next(_numbers)}"
    shape = "[length(v), strpos(v, '.'), strpos(lower(v), 'e'), strpos(v, '-')]"
    database.rows(
        f"""CREATE TABLE {name} AS SELECT max(v) AS v, plain
        FROM (SELECT v, {plain} AS plain FROM (SELECT {text} AS v FROM cells) WHERE v <> '')
        GROUP BY plain, if(plain, hash({shape}), 0), if(plain, NULL, v)"""
    )
    examples = [v for (v,) in database.rows(f"SELECT v FROM {name} WHERE plain ORDER BY v")]
    parts = database.rows(f"SELECT count(*) FROM {name}")[0][0] // _BATCH + 1
    for part in range(parts):
        query = f"SELECT v FROM {name} WHERE NOT plain AND hash(v) % {parts} = {part} ORDER BY hash(v), v"
        yield examples, [v for (v,) in database.rows(query)]
    database.rows(f"DROP TABLE {name}")


def _as_scalars(
    table: FileTable, name: str, kind: CellType | None, trusting: bool = True
) -> _TypedSql | None:
    """None if the column is text. Without `trusting`, no cell is taken to be plain."""
    database, text = table.source.database, table.source.columns[name].text
    found, lookup, looked_up = kind, f"lookup_{next(_numbers)}", 0
    database.rows(f"CREATE TABLE {lookup} (spelling VARCHAR, reading VARCHAR)")
    for examples, others in _batches(table, text, _is_plain(table, "v") if trusting else "FALSE"):
        values = table.read(_column(name, [*examples, *others]), kind, unnumbered)
        own = _kind_of(values)
        if own == "text" or (found and own and own != found):
            return None
        if own is None:
            continue
        found = own
        readings = [None if value is None or value != value else str(value) for value in values.tolist()]
        pairs = (
            "SELECT unnest(from_json(?, '[\"VARCHAR\"]')) AS v, unnest(from_json(?, '[\"VARCHAR\"]')) AS r"
        )
        as_own = SQL_TYPES[own]
        differ = f"SELECT 1 FROM ({pairs}) WHERE TRY_CAST(v AS {as_own}) IS DISTINCT FROM r::{as_own}"
        if database.rows(differ, json.dumps(examples), json.dumps(readings[: len(examples)])):
            return _as_scalars(table, name, kind, trusting=False)
        insert = f"INSERT INTO {lookup} FROM ({pairs}) WHERE r IS NOT NULL"
        looked_up += database.rows(insert, json.dumps(others), json.dumps(readings[len(examples) :]))[0][0]
    if found is None:
        return None
    otherwise = f"{lookup}.reading" if looked_up else "NULL"
    cell = f"if({_is_plain(table, text)}, {text}, {otherwise})" if trusting else otherwise
    join = f"LEFT JOIN {lookup} ON {lookup}.spelling = {text}" if looked_up else ""
    return _TypedSql(SqlField(f"CAST({cell} AS {SQL_TYPES[found]})", SQL_TYPES[found]), join)


def _is_plain(table: FileTable, text: str) -> str:
    number = f"regexp_full_match({text}, {literal(PLAIN_NUMBER)})"
    date = f"regexp_full_match({text}, {literal(_PLAIN_DATE)}) AND TRY_CAST({text} AS TIMESTAMP) IS NOT NULL"
    return f"(({number} OR {date}) AND NOT {is_among(text, table.options.missing or ())})"


def _reading(table: FileTable, name: str, scalar: Scalar[Any] | None) -> _TypedSql:
    field, kind = table.source.columns[name], table.declared(name) if scalar is None else kind_for(scalar)
    [column] = sql_columns({name: field}).values()
    own = "text" if column.kind == "opaque" else TypedColumn.of(name, column, "duckdb").kind
    if own != "text" and kind in (None, own) and not table.options.missing:
        # The reader goes by the digits of a single float, not by its bits.
        return _TypedSql(SqlField(f"{field.text}::DOUBLE", "DOUBLE") if field.type == "FLOAT" else field)
    if kind in (None, "number") and (exact := long_integers(table, name)):
        return _TypedSql(exact)
    if kind is None:
        # One word settles it, and spares listing every value of a column of names.
        query = f"SELECT coalesce({field.text}, '') FROM cells LIMIT {_OPENING}"
        opening = [cell for (cell,) in table.source.database.rows(query)]
        if _kind_of(table.read(_column(name, opening))) == "text":
            kind = "text"
    if kind != "text":
        with without_row_numbers():
            if scalars := _as_scalars(table, name, kind):
                return scalars
    return _as_text(table, name, scalar)


def typed_view(table: FileTable, wanted: Mapping[str, Scalar[Any] | None]) -> Embedded:
    """The wanted columns, each read as its scalar if it has one, in the order of the file."""
    readings = {name: _reading(table, table.find(name), scalar) for name, scalar in wanted.items()}
    chosen = [f"{reading.field.sql} AS v{at}" for at, reading in enumerate(readings.values())]
    joins = " ".join(reading.join for reading in readings.values() if reading.join)
    in_order = f"(SELECT *, row_number() OVER () AS place FROM cells) {joins} ORDER BY place"
    source = f"(SELECT {', '.join(chosen)} FROM {in_order if joins else 'cells'})"
    fields = {
        name: SqlField(f"v{at}", reading.field.type) for at, (name, reading) in enumerate(readings.items())
    }
    return Embedded(
        table.source.database, Relation(source, sql_columns(fields), table.source.database.subject)
    )


def typed_copy(table: FileTable, wanted: Mapping[str, Scalar[Any] | None], target: str) -> Embedded:
    """The same for learning, which reads often: text is converted once. Labels are whole if all can be."""
    engine = typed_view(table, wanted)
    database, source, label = engine.database, engine.source, engine.source.columns[target]
    if table.source.format != "parquet" or any(
        table.source.columns[name].type != column.type or column.kind == "text"
        for name, column in source.columns.items()
    ):
        path = database.folder / f"typed_{next(_numbers)}.parquet"
        database.rows(f"COPY {source.name} TO {literal(str(path))}")
        source = attrs.evolve(source, name=parquet_scan(path))
    cells = TypedColumn.of(target, label, "duckdb")
    unfit = f"SELECT 1 FROM {source.name} WHERE {cells.is_fine} OR abs({cells.key}) >= {MAX_INTEGER} LIMIT 1"
    coarse = {"number": "BIGINT", "date": "DATE"}.get(cells.kind)
    if coarse and not cells.is_whole and not database.rows(unfit):
        whole = sql_columns({target: SqlField(f"TRY_CAST({cells.sql} AS {coarse})", coarse)})
        source = attrs.evolve(source, columns={**source.columns, **whole})
    return Embedded(database, source)
