"""A labelled table that stays in DuckDB or Spark."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import attrs
import numpy as np

from aether._engines.engine import Engine
from aether._errors import InputError
from aether._limits import MAX_LABELS
from aether._rules.sql_dialects import spelling_of
from aether._search.examples import Examples
from aether._tables.frame_source import FrameSource
from aether._tables.source import LabelTotals, Source, Summary, label_codes
from aether._tables.sql_columns import TypedColumn, check_domain, fetched_frame, summarise, typed_columns
from aether._tables.sql_examples import examples_in, sample_size_in
from aether.domains._table import Table


def source_in(
    engine: Engine, names: Sequence[str], target: str, weights: str | None, domain: Table | None
) -> Source:
    """A short table is fetched, which is faster than asking the engine about it again and again."""
    table, used = engine.source, [*names, target] if weights is None else [*names, target, weights]
    columns = typed_columns(table.columns, used, engine.dialect, domain)
    most = 2 * sample_size_in(engine, [columns[name] for name in names])
    if engine.rows(f"SELECT COUNT(*) FROM (SELECT 1 FROM {table.name} LIMIT {most + 1})")[0][0] <= most:
        cells = engine.arrays(
            f"SELECT {', '.join(each.fetched for each in columns.values())} FROM {table.name}"
        )
        return FrameSource(fetched_frame(columns, cells, domain), names, target, weights)
    weight = "CAST(1 AS DOUBLE)" if weights is None else _weight(engine, weights, columns[weights])
    return SqlSource(engine, {name: columns[name] for name in names}, columns[target], weight, domain is None)


class SqlSource:
    """`weight` is SQL for the weight of a row. `is_untyped` says that the domain will be inferred."""

    def __init__(
        self,
        engine: Engine,
        columns: Mapping[str, TypedColumn],
        target: TypedColumn,
        weight: str,
        is_untyped: bool,
    ) -> None:
        self.target, code = _labels(engine, target, weight)
        named = "".join(f"{each.sql} AS x{at}, " for at, each in enumerate(columns.values()))
        every = f"(SELECT {named}{code} AS y, {weight} AS w FROM {engine.source.name})"
        self._engine, self._given, self._is_untyped = engine, columns, is_untyped
        self._kept = f"(SELECT * FROM {every} WHERE y >= 0 AND w > 0)"
        self._columns = {n: attrs.evolve(each, sql=f"x{at}") for at, (n, each) in enumerate(columns.items())}

    def summaries(self) -> Mapping[str, Summary]:
        return summarise(self._engine, self._kept, self._columns)

    def examples(self, domain: Table, unit: float) -> Examples:
        engine, spelling = self._engine, spelling_of(self._engine.dialect)
        if not domain.open:
            check_domain(engine, engine.source.name, domain, self._given)
        columns = {name: self._columns[name] for name in domain.columns if name in self._columns}
        kept = "".join(f"{each.sql}, " for each in columns.values())
        source = f"(SELECT {kept}y, w / {spelling.number(unit)} AS w FROM {self._kept})"
        return examples_in(engine, source, columns, domain, len(self.target.labels), self._is_untyped)


def _weight(engine: Engine, name: str, column: TypedColumn) -> str:
    weight = f"CAST({column.key} AS DOUBLE)"
    unfit = f"NOT COALESCE({weight} BETWEEN 0 AND 1e300, FALSE)"
    if column.kind != "number" or engine.rows(f"SELECT 1 FROM {engine.source.name} WHERE {unfit} LIMIT 1"):
        raise InputError(f"column {name!r} has a weight that is not a finite number, 0 or more")
    return weight


def _labels(engine: Engine, column: TypedColumn, weight: str) -> tuple[LabelTotals, str]:
    """The target, and SQL for the position of a row's label in it."""
    found = engine.rows(
        f"SELECT {column.key}, SUM({weight}), COUNT_IF({weight} > 0), COUNT(*) FROM {engine.source.name} "
        f"GROUP BY 1 LIMIT {MAX_LABELS + 2}"
    )
    if sum(key is not None for key, *_ in found) > MAX_LABELS:
        raise InputError(
            f"there are more different labels than the limit of {MAX_LABELS:,}; "
            "rules explain classes, so group a numeric target into ranges first"
        )
    kept = [row for row in found if row[0] is not None and row[2]]
    keys, totals, rows, _ = zip(*kept, strict=True) if kept else ((), (), (), ())
    labels, codes = label_codes(column.array(keys))
    order, literals = codes.argsort(), column.spelling.values(keys)
    whens = " ".join(f"WHEN {literals[key]} THEN {code}" for key, code in zip(keys, codes, strict=True))
    unlabelled = sum(count for key, *_, count in found if key is None)
    target = LabelTotals(labels, np.array(totals)[order], np.array(rows)[order], unlabelled)
    return target, f"CASE {column.key} {whens} END"
