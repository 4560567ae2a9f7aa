"""DuckDB inside this process, which spills to a scratch folder when memory runs short."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from itertools import count
from typing import TYPE_CHECKING, Any, Literal

from aether._engines.engine import Relation
from aether._files.database import Array, Database, ResultRow, SqlColumn, literal, parquet_scan, plain_errors
from aether._files.loading import LoadedFile

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

_numbers = count()


class Embedded:
    dialect: Literal["duckdb"] = "duckdb"

    def __init__(self, database: Database, source: Relation) -> None:
        self.database = database
        self.source = source
        self._functions: dict[Callable[[str], str], str] = {}

    @classmethod
    def of_file(cls, file: LoadedFile) -> Embedded:
        return cls(file.database, Relation("cells", file.columns, file.database.subject))

    @classmethod
    def of_relation(cls, relation: Any, names: Sequence[str]) -> Embedded:
        """These columns of a relation, copied to scratch: the user's connection stays as it is."""
        database = Database("the relation")
        return cls(database, _copy(relation, names, database))

    def rows(self, sql: str) -> list[ResultRow]:
        with self.database.in_any_order():
            return self.database.rows(sql)

    def arrays(self, sql: str) -> list[Array]:
        with self.database.in_any_order():
            return self.database.arrays(sql)

    def literal(self, text: str) -> str:
        return f"({literal(text)})"

    def without(self, text: str, pattern: str) -> str:
        return f"regexp_replace({text}, {literal(pattern)}, '', 'g')"

    def function(self, function: Callable[[str], str]) -> str:
        if function not in self._functions:
            self._functions[function] = name = f"python_{next(_numbers)}"
            self.database.connection.create_function(name, function)
        return self._functions[function]

    def add_frame(self, frame: Any) -> Relation:
        return _copy(frame, frame.columns, self.database)

    def add_texts(self, texts: Sequence[str | None]) -> Relation:
        name = f"texts_{next(_numbers)}"
        # One string crosses from Python far faster than a list of them.
        load = f"""CREATE TABLE {name} AS SELECT unnest(from_json(?, '["VARCHAR"]')) AS c0"""
        self.database.rows(load, json.dumps(list(texts)))
        return Relation(name, {"value": SqlColumn.of("c0", "VARCHAR")}, "the values")


def _copy(relation: DuckDBPyRelation, names: Sequence[str], database: Database) -> Relation:
    name = f"copy_{next(_numbers)}"
    path = database.folder / f"{name}.parquet"
    present, types = relation.columns, relation.types  # each builds its list anew
    places = {column: present.index(column) for column in names}
    fields = {column: SqlColumn.of(f"c{at}", str(types[at])) for column, at in places.items()}
    # Parquet would store these as floats.
    casts = {at: "::DECIMAL(38, 0)" if "HUGEINT" in fields[c].type else "" for c, at in places.items()}
    with plain_errors(database.subject):
        chosen = relation.project(", ".join(f"#{at + 1}{cast} AS c{at}" for at, cast in casts.items()))
        chosen.write_parquet(str(path))
    database.rows(f"CREATE VIEW {name} AS FROM {parquet_scan(path)}")
    return Relation(name, fields, "the relation")


def columns_by_place(relation: DuckDBPyRelation) -> dict[str, SqlColumn]:
    """The columns of the user's own relation, for a projection of it."""
    typed = enumerate(zip(relation.columns, relation.types, strict=True), 1)
    return {name: SqlColumn.of(f"#{place}", str(sql_type)) for place, (name, sql_type) in typed}
