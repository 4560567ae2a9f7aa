"""A model's SQL over the columns of the user's own relation or DataFrame."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from aether._engines.embedded import Embedded, columns_by_place
from aether._engines.engine import Engine, SqlColumn, dialect_of
from aether._engines.spark import Spark
from aether._files.database import plain_errors
from aether._language.language import is_inferred
from aether._rules.certificate import Certificate
from aether._rules.sql import Translator
from aether._rules.sql_dialects import spelling_of
from aether._tables.sql_columns import check_domain, typed_columns


def with_predictions(certificate: Certificate[Any, Any], table: Any, name: str) -> Any:
    is_declared = bool(certificate.columns) and not is_inferred(certificate.domain)
    if dialect_of(table) == "spark":
        with Spark(table) as spark:
            if is_declared:
                _check(certificate, spark)
        numbered = table.toDF(*(f"c{at}" for at in range(len(table.columns))))
        labels = _labels(certificate, spark.source.columns, "spark")
        return numbered.selectExpr("*", labels).toDF(*table.columns, name)
    if is_declared:
        _check(certificate, Embedded.of_relation(table, certificate.columns))
    labels = _labels(certificate, columns_by_place(table), "duckdb")
    with plain_errors("the relation"):
        return table.project(f"*, {labels} AS {spelling_of('duckdb').column(name)}")


def _check(certificate: Certificate[Any, Any], engine: Engine) -> None:
    typed = typed_columns(engine.source.columns, certificate.columns, engine.dialect, certificate.domain)
    check_domain(engine, engine.source.name, certificate.domain, typed)


def _labels(certificate: Certificate[Any, Any], columns: Mapping[str, SqlColumn], dialect: str) -> str:
    typed = typed_columns(columns, certificate.columns, dialect, certificate.domain)
    translator = Translator(certificate.domain, dialect, {name: each.sql for name, each in typed.items()})
    return translator.labels(certificate)
