"""A model's SQL over the columns of the user's own relation or DataFrame."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from aether._engines.embedded import Embedded, columns_by_place
from aether._engines.engine import Engine, dialect_of
from aether._engines.spark import Spark
from aether._files.database import SqlColumn, plain_errors
from aether._models.scorecard import AnyModel, Scorecard
from aether._rules.point_sum import Output
from aether._rules.scorecard_sql import to_sql
from aether._rules.sql import SqlTranslator
from aether._rules.sql_dialects import spelling_of
from aether._tables.sql_columns import check_domain, typed_columns
from aether.domains._table import is_inferred


def with_predictions(model: AnyModel, table: Any, name: str, output: Output) -> Any:
    is_declared = bool(model.columns) and not is_inferred(model.domain)
    if dialect_of(table) == "spark":
        with Spark(table) as spark:
            if is_declared:
                _check(model, spark)
        numbered = table.toDF(*(f"c{at}" for at in range(len(table.columns))))
        added = _expression(model, spark.source.columns, "spark", output)
        return numbered.selectExpr("*", added).toDF(*table.columns, name)
    if is_declared:
        _check(model, Embedded.of_relation(table, model.columns))
    added = _expression(model, columns_by_place(table), "duckdb", output)
    with plain_errors("the relation"):
        return table.project(f"*, {added} AS {spelling_of('duckdb').column(name)}")


def _check(model: AnyModel, engine: Engine) -> None:
    typed = typed_columns(engine.source.columns, model.columns, engine.dialect, model.domain)
    check_domain(engine, engine.source.name, model.domain, typed)


def _expression(model: AnyModel, columns: Mapping[str, SqlColumn], dialect: str, output: Output) -> str:
    typed = typed_columns(columns, model.columns, dialect, model.domain)
    translator = SqlTranslator(model.domain, dialect, {name: each.sql for name, each in typed.items()})
    return (
        to_sql(model, translator, output, ...) if isinstance(model, Scorecard) else translator.labels(model)
    )
