"""An engine's columns as the rules see them, and short stand-ins from which their domain can be told."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal

import attrs
import numpy as np

from aether._engines.engine import Engine, SqlColumn
from aether._errors import DomainError, InputError
from aether._language.predicates import portable
from aether._rules.sql_dialects import Spelling, kind_of, spelling_of
from aether.domains._base import Domain
from aether.domains._frames import Frame, as_column
from aether.domains._scalars import Categories, Dates, Scalar
from aether.domains._scalars import SqlColumn as Array
from aether.domains._table import encode_frame

Kind = Literal["number", "date", "boolean", "text"]

MOST_CATEGORIES = 100_000
_PLURALS = {"number": "numbers", "date": "dates", "boolean": "truth values", "text": "text"}
_SECONDS_A_DAY = 86_400


def kind_for(scalar: Scalar[Any]) -> Kind:
    """The kind of column that holds a scalar."""
    if not isinstance(scalar, Categories):
        return "date" if isinstance(scalar, Dates) else "number"
    kinds = {kind_of(portable(value)) for value in scalar.values}
    plain: tuple[Kind, ...] = ("number", "date", "boolean")
    return next((kind for kind in plain if kinds == {kind}), "text")


@attrs.frozen
class Cells:
    """One column. `sql` is what conditions read."""

    sql: str
    kind: Kind
    is_whole: bool
    """Whether its type is one of integers, or of dates without a time."""
    spelling: Spelling

    @classmethod
    def of(cls, name: str, column: SqlColumn, dialect: str) -> "Cells":
        spelling, sql_type = spelling_of(dialect), column.type.upper()
        if column.kind == "opaque":
            raise InputError(
                f"column {name!r} has the type {column.type}; convert it to numbers, dates or text"
            )
        if column.kind in ("integer", "float") or sql_type.startswith("DECIMAL"):
            return cls(column.sql, "number", column.kind == "integer", spelling)
        if sql_type.startswith(("DATE", "TIMESTAMP", "BOOLEAN")):
            return cls(
                column.sql, "boolean" if sql_type == "BOOLEAN" else "date", sql_type == "DATE", spelling
            )
        return cls(column.text, "text", False, spelling)

    @property
    def key(self) -> str:
        """SQL for the cell as it crosses to Python: NULL if missing, and a date as whole seconds."""
        spelling = self.spelling
        if self.kind == "date":
            return f"CAST(FLOOR({spelling.seconds.format(self.sql)}) AS BIGINT)"
        is_real = self.kind == "number" and not self.is_whole
        return spelling.without_nan.format(spelling.as_double(self.sql)) if is_real else self.sql

    @property
    def is_fine(self) -> str:
        """SQL for whether a cell has a fraction, or a time of day."""
        if self.kind == "date":
            return f"{self.key} % {_SECONDS_A_DAY} <> 0"
        is_real = self.kind == "number" and not self.is_whole
        return f"{self.key} <> {self.spelling.floor.format(self.key)}" if is_real else "FALSE"

    def array(self, keys: Sequence[Any], scalar: Scalar[Any] | None = None) -> Array:
        """Fetched keys as a column, with the values that `scalar` lists in place of their SQL forms."""
        forms: dict[object, object]
        if self.kind == "date":
            moments = np.array(keys, "datetime64[s]")
            if not isinstance(scalar, Categories):
                return moments.astype("datetime64[D]") if self.is_whole else moments
            forms = {int(np.datetime64(value, "s").astype(int)): value for value in scalar.values}
        elif isinstance(scalar, Categories) and self.kind == "text":
            forms = {str(portable(value)): value for value in scalar.values}
        else:
            return as_column(keys)
        return as_column([forms.get(key, key) for key in keys])


def cells_for(domain: Domain[Any], columns: Mapping[str, SqlColumn], dialect: str) -> dict[str, Cells]:
    """These columns of a domain, each of which must be of the kind that the domain says."""
    scalars, found = {slot.name: slot.scalar for slot in domain.slots}, {}
    for name, column in columns.items():
        cells, wanted = Cells.of(name, column, dialect), kind_for(scalars[name])
        if column.type.upper() in ('"NULL"', "VOID"):
            empty = {"number": "DOUBLE", "date": "DATE", "boolean": "BOOLEAN", "text": "STRING"}[wanted]
            cells = Cells(f"CAST(NULL AS {empty})", wanted, False, cells.spelling)
        if cells.kind != wanted:
            raise InputError(
                f"column {name!r} has the type {column.type} where the rules need {_PLURALS[wanted]}; cast it"
            )
        found[name] = cells
    return found


@attrs.frozen
class Survey:
    """What a pass over a table shows of its columns."""

    rows: int
    present: Mapping[str, int]
    stand_ins: Mapping[str, Sequence[Any]]
    """Keys with the domain of the whole column: all categories, or the extremes and a fraction; and a gap."""
    crowded: Sequence[str]
    """Columns with more than `MOST_CATEGORIES` categories. Their stand-ins list only some."""


def survey(engine: Engine, source: str, columns: Mapping[str, Cells], listed: Sequence[str]) -> Survey:
    """Text, and the `listed` columns, are taken as categories."""
    categories = {name for name, cells in columns.items() if cells.kind == "text" or name in listed}
    measures = ["COUNT(*)"]
    for name, cells in columns.items():
        key = cells.key
        third = (
            f"APPROX_COUNT_DISTINCT({key})"
            if name in categories
            else f"MIN(IF({cells.is_fine}, {key}, NULL))"
        )
        measures += [f"COUNT({key})", f"MIN({key})", f"MAX({key})", third]
    [(rows, *found)] = engine.rows(f"SELECT {', '.join(measures)} FROM {source}")
    present, stand_ins, crowded = {}, {}, []
    for place, (name, cells) in enumerate(columns.items()):
        present[name], *keys = found[4 * place : 4 * place + 4]
        if name in categories:
            if not (is_crowded := keys.pop() > 2 * MOST_CATEGORIES):  # the estimate spares a costly query
                query = f"SELECT DISTINCT {cells.key} FROM {source} LIMIT {MOST_CATEGORIES + 2}"
                keys = sorted(key for (key,) in engine.rows(query) if key is not None)
            crowded += [name] * (is_crowded or len(keys) > MOST_CATEGORIES)
        stand_ins[name] = [*(key for key in keys if key is not None), *[None] * (present[name] < rows)]
    return Survey(rows, present, stand_ins, crowded)


@contextmanager
def without_row_numbers() -> Iterator[None]:
    """For errors about stand-ins, whose places say nothing of the table's rows."""
    try:
        yield
    except InputError as error:
        raise type(error)(unnumbered(str(error))) from None


def unnumbered(message: str) -> str:
    return re.sub(r"^row [\d,]+ of (?:[\d,]+: )?", "", message)


def check_domain(engine: Engine, source: str, domain: Domain[Any], columns: Mapping[str, Cells]) -> None:
    """Refuse a table that holds a value outside a declared domain, as reading it into memory would."""
    places = {slot.name: place for place, slot in enumerate(domain.slots) if slot.name in columns}
    scalars = {name: domain.slots[place].scalar for name, place in places.items()}
    listed = [name for name, scalar in scalars.items() if isinstance(scalar, Categories)]
    found = survey(engine, source, columns, listed)
    if found.crowded:
        raise DomainError(
            f"column {found.crowded[0]!r} has over {MOST_CATEGORIES:,} categories, the limit in an engine"
        )
    with without_row_numbers():
        for name, keys in found.stand_ins.items():
            frame = Frame({name: columns[name].array(keys, scalars[name])}, {name: name}, len(keys))
            encode_frame(domain, frame, [places[name]])
