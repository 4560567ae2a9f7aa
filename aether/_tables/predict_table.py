"""Prediction as one more column of the user's own relation or DataFrame, which stays lazy."""

from __future__ import annotations

from typing import TypeVar, cast

from aether._engines.engine import is_in_engine
from aether._errors import InputError
from aether._models.scorecard import AnyModel, Scorecard
from aether._rules.point_sum import Output
from aether._words import require_name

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
    if not is_in_engine(table):
        raise InputError(
            f"table is a {type(table).__name__}; give a DuckDB relation or a Spark DataFrame, "
            "or call certificate.predict(table)"
        )
    if output != "label" and not (isinstance(certificate, Scorecard) and certificate.is_binary):
        raise InputError(f"output is {output!r}; only a scorecard of two labels gives more than the label")
    present = table.columns
    for column in certificate.columns:
        require_name(column, present)
    if name.lower() in map(str.lower, present):
        raise InputError(f"the table already has a column {name!r}; give the new one another name=")

    from aether._tables.sql_predictions import with_predictions  # sqlglot is slow to import

    return cast(T, with_predictions(certificate, table, name, output))
