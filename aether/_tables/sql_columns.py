"""An engine's columns as the rules see them: in SQL, fetched as arrays, and summed up."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from functools import partial

import attrs
import numpy as np

from aether._engines.engine import Engine
from aether._errors import DomainError, InputError
from aether._files import CellType
from aether._files.database import SqlColumn
from aether._language.predicates import portable
from aether._rules.sql_dialects import Spelling, spelling_of
from aether._tables.column_types import kind_for, scalars_of, without_row_numbers
from aether._tables.source import MOST_CATEGORIES, Summary
from aether.domains._base import Domain
from aether.domains._frames import Frame, as_column
from aether.domains._scalars import Categories, Column, Scalar, Text
from aether.domains._table import encode_frame

SQL_TYPES: dict[CellType, str] = {
    "number": "DOUBLE",
    "date": "TIMESTAMP",
    "boolean": "BOOLEAN",
    "text": "STRING",
}
_PLURALS = {"number": "numbers", "date": "dates", "boolean": "truth values", "text": "text"}
_SECONDS_A_DAY = 86_400
_LONG_INTEGERS = re.compile(r"U?HUGEINT|DECIMAL\(\d+, ?0\)")


@attrs.frozen
class TypedColumn:
    """One column. `sql` is what conditions read."""

    sql: str
    kind: CellType
    spelling: Spelling
    is_whole: bool = False
    """Whether its type is one of integers, or of dates without a time."""
    is_long: bool = False
    """Whether its integers may need more than 64 bits."""
    is_duration: bool = False

    @classmethod
    def of(cls, name: str, column: SqlColumn, dialect: str) -> TypedColumn:
        spelling, sql_type = spelling_of(dialect), column.type.upper()
        if re.fullmatch("INTERVAL( (DAY|HOUR|MINUTE|SECOND).*)?", sql_type):
            return cls(spelling.duration.format(column.sql), "number", spelling, is_duration=True)
        if column.kind == "opaque":
            raise InputError(
                f"column {name!r} has the type {column.type}; convert it to numbers, dates or text"
            )
        if _LONG_INTEGERS.fullmatch(sql_type):
            return cls(column.sql, "number", spelling, is_whole=True, is_long=True)
        if column.kind in ("integer", "float") or sql_type.startswith("DECIMAL"):
            return cls(column.sql, "number", spelling, is_whole=column.kind == "integer")
        if sql_type.startswith(("DATE", "TIMESTAMP")):
            return cls(column.sql, "date", spelling, is_whole=sql_type == "DATE")
        if sql_type == "BOOLEAN":
            return cls(column.sql, "boolean", spelling)
        return cls(column.text, "text", spelling)

    @property
    def _is_real(self) -> bool:
        return self.kind == "number" and not self.is_whole

    @property
    def key(self) -> str:
        """SQL for the cell as it is grouped and ordered: NULL if missing, and a date as whole seconds."""
        spelling = self.spelling
        if self.kind == "date":
            return f"CAST(FLOOR({spelling.seconds.format(self.sql)}) AS BIGINT)"
        return spelling.without_nan.format(self.fetched) if self._is_real else self.sql

    @property
    def fetched(self) -> str:
        """SQL for the cell as it crosses into an array, which would round a long integer."""
        if self._is_real:  # NaN needs no screening here, and screening thousands of columns is slow
            return f"CAST({self.sql} AS DOUBLE)"
        return f"CAST({self.sql} AS STRING)" if self.is_long else self.key

    @property
    def is_fine(self) -> str:
        """SQL for whether a cell has a fraction, or a time of day."""
        if self.kind == "date":
            return f"{self.key} % {_SECONDS_A_DAY} <> 0"
        return f"{self.key} <> {self.spelling.floor.format(self.key)}" if self._is_real else "FALSE"

    def array(self, keys: Sequence[object] | Column, scalar: Scalar[object] | None = None) -> Column:
        """Fetched cells as a column, with the values that `scalar` lists in place of their SQL forms."""
        if self._is_real:
            reals = np.ma.filled(keys, np.nan) if np.ma.isMaskedArray(keys) else np.asarray(keys, float)
            return (reals * 1e6).round().astype("timedelta64[us]") if self.is_duration else reals
        column = keys if isinstance(keys, np.ndarray) else as_column(keys)
        forms: dict[object, object]
        if self.is_long:
            return as_column([None if key is None else int(key) for key in column.tolist()])
        if self.kind == "date":
            if not isinstance(scalar, Categories):
                moments = as_column(column).astype("datetime64[s]")
                return moments.astype("datetime64[D]") if self.is_whole else moments
            forms = {int(np.datetime64(value, "s").astype(int)): value for value in scalar.values}
        elif isinstance(scalar, Categories) and self.kind == "text":
            forms = {str(portable(value)): value for value in scalar.values if type(value) is not str}
        else:
            return column
        return as_column([forms.get(key, key) for key in column.tolist()]) if forms else column


def typed_columns(
    columns: Mapping[str, SqlColumn], names: Collection[str], dialect: str, domain: Domain[object] | None
) -> dict[str, TypedColumn]:
    """The named columns. Those of the domain must be of the kind that it says."""
    scalars, found = scalars_of(domain), {}
    for name in names:
        typed, sql_type = TypedColumn.of(name, columns[name], dialect), columns[name].type
        wanted = kind_for(scalars[name]) if name in scalars else typed.kind
        if sql_type.upper() in ('"NULL"', "VOID"):
            typed = TypedColumn(f"CAST(NULL AS {SQL_TYPES[wanted]})", wanted, typed.spelling)
        if typed.kind != wanted:
            raise InputError(
                f"column {name!r} has the type {sql_type} where the rules need {_PLURALS[wanted]}; cast it"
            )
        found[name] = typed
    return found


def fetched_frame(
    columns: Mapping[str, TypedColumn],
    cells: Sequence[Sequence[object] | Column],
    domain: Domain[object] | None,
) -> Frame:
    """`cells` holds what an engine gave for each column's `fetched`, and maybe more columns after those."""
    scalars = scalars_of(domain)
    pairs = zip(columns.items(), cells, strict=False)
    arrays = {name: typed.array(keys, scalars.get(name)) for (name, typed), keys in pairs}
    return Frame.of(arrays, len(cells[0]))


def summarise(
    engine: Engine, source: str, columns: Mapping[str, TypedColumn], domain: Domain[object] | None = None
) -> dict[str, Summary]:
    """One pass, and one more for each column of text or of the domain's categories."""
    scalars = scalars_of(domain)
    listed = {n for n, c in columns.items() if c.kind == "text" or isinstance(scalars.get(n), Categories)}
    measures = ["COUNT(*)"]
    for name, typed in columns.items():
        key = typed.key
        last = f"APPROX_COUNT_DISTINCT({key})" if name in listed else f"MIN(IF({typed.is_fine}, {key}, NULL))"
        measures += [f"COUNT({key})", f"MIN({key})", f"MAX({key})", last]
    [(rows, *found)] = engine.rows(f"SELECT {', '.join(measures)} FROM {source}")

    def count_distinct(typed: TypedColumn) -> int:
        return int(engine.rows(f"SELECT COUNT(DISTINCT {typed.key}) FROM {source}")[0][0])

    summaries = {}
    for place, (name, typed) in enumerate(columns.items()):
        present, *keys = found[4 * place : 4 * place + 4]
        is_crowded = name in listed and keys.pop() > 2 * MOST_CATEGORIES  # the estimate spares a query
        if name in listed and not is_crowded:
            query = f"SELECT DISTINCT {typed.key} FROM {source} LIMIT {MOST_CATEGORIES + 2}"
            keys = [key for (key,) in engine.rows(query)]
        keys = sorted(key for key in keys if key is not None)
        is_crowded |= len(keys) > MOST_CATEGORIES
        values = typed.array([*keys, None] if present < rows else keys, scalars.get(name))
        summaries[name] = Summary(
            values, partial(int, present), partial(count_distinct, typed), (), is_crowded
        )
    return summaries


def check_domain(
    engine: Engine, source: str, domain: Domain[object], columns: Mapping[str, TypedColumn]
) -> None:
    """Refuse a table that holds a value outside a declared domain, as reading it into memory would."""
    places = {slot.name: place for place, slot in enumerate(domain.slots)}
    for name, summary in summarise(engine, source, columns, domain).items():
        if summary.is_crowded and domain.slots[places[name]].scalar != Text():
            raise DomainError(
                f"column {name!r} has over {MOST_CATEGORIES:,} categories, the limit in an engine"
            )
        with without_row_numbers():
            encode_frame(domain, Frame.of({name: summary.values}, len(summary.values)), [places[name]])
