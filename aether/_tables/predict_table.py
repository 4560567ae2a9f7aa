"""Prediction as one more column of the user's own relation or DataFrame, which stays lazy."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeVar, cast

from aether._engines.embedded import Embedded, columns_by_place
from aether._engines.engine import Engine, SqlColumn, dialect_of
from aether._engines.spark import Spark
from aether._errors import InputError
from aether._files.database import plain_errors
from aether._rules.point_sum import Output
from aether._rules.scorecard import AnyModel, Scorecard
from aether._rules.scorecard_sql import to_sql
from aether._rules.sql import SqlTranslator
from aether._rules.sql_dialects import spelling_of
from aether._tables.sql_columns import check_domain, typed_columns
from aether._words import require_name
from aether.domains._table import is_inferred

T = TypeVar("T")


def predict_table(
    certificate: AnyModel,
    table: T,
    *,
    name: str = "prediction",
    output: Output = "label",
) -> T:
    """A DuckDB relation or a Spark DataFrame, with a model's label as one more column.

    >>> import duckdb
    >>> from aether import learn_table
    >>> people = duckdb.sql("SELECT i AS age, i >= 18 AS votes FROM range(10, 50) t(i)")
    >>> predict_table(learn_table(people, "votes"), duckdb.sql("SELECT 17 AS age")).fetchall()
    [(17, False)]

    The result is as lazy as the table, and no row leaves the engine. Columns are matched by name.
    A scorecard of two labels can also give its `output="points"`, or the event's `"probability"`.
    """
    if dialect_of(table) is None:
        raise InputError(
            f"table is a {type(table).__name__}; give a DuckDB relation or a Spark DataFrame, "
            "or call certificate.predict(table)"
        )
    if output != "label" and not (isinstance(certificate, Scorecard) and certificate.is_binary):
        raise InputError(f"output is {output!r}; only a scorecard of two labels gives more than the label")
    present: list[str] = cast(Any, table).columns
    for column in certificate.columns:
        require_name(column, present)
    if name.lower() in map(str.lower, present):
        raise InputError(f"the table already has a column {name!r}; give the new one another name=")
    return cast(T, _with_predictions(certificate, table, name, output))


def _with_predictions(model: AnyModel, table: Any, name: str, output: Output) -> Any:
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
