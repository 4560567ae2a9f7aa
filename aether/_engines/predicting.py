"""Prediction as one more column of the user's own relation or DataFrame, which stays lazy."""

from collections.abc import Mapping
from typing import Any

from aether._engines.cells import Cells, cells_for, check_domain
from aether._engines.embedded import Embedded, _columns
from aether._engines.engine import Engine
from aether._engines.spark import Spark
from aether._errors import InputError
from aether._files.database import Field, plain_errors
from aether._language.conditions import Condition
from aether._language.expressions import node
from aether._language.language import is_inferred
from aether._rules.certificate import Certificate
from aether._rules.sql import Translator, case
from aether._rules.sql_dialects import spelling_of
from aether.domains._frames import require_column
from aether.domains._scalars import Categories


def _translator(certificate: Certificate[Any, Any], dialect: str, cells: Mapping[str, Cells]) -> Translator:
    return Translator(certificate.domain, dialect, {name: each.sql for name, each in cells.items()})


def checked_cells(certificate: Certificate[Any, Any], engine: Engine) -> dict[str, Cells]:
    """The columns that the rules read. Against a declared domain, this takes a pass over the table."""
    columns = {name: engine.source.columns[name] for name in certificate.columns}
    cells = cells_for(certificate.domain, columns, engine.dialect)
    if cells and not is_inferred(certificate.domain):
        check_domain(engine, engine.source.name, certificate.domain, cells)
    return cells


def rule_numbers(certificate: Certificate[Any, Any], dialect: str, cells: Mapping[str, Cells]) -> str:
    """SQL for what `Certificate.decide` gives."""
    translator = _translator(certificate, dialect, cells)
    rules = enumerate(certificate.rules)
    return case([(translator.all_of(rule.conditions), str(at)) for at, rule in rules], "-1")


def count_unseen_in(
    certificate: Certificate[Any, Any], engine: Engine, cells: Mapping[str, Cells]
) -> dict[str, int]:
    translator = _translator(certificate, engine.dialect, cells)
    tests = {
        slot.name: translator.all_of([Condition(node("slot", k=at), "<", (0,), "unseen", 0)])
        for at, slot in enumerate(certificate.domain.slots)
        if slot.name in cells and isinstance(slot.scalar, Categories)
    }
    measures = ", ".join(f"COUNT_IF({test})" for test in tests.values())
    counts = engine.rows(f"SELECT {measures} FROM {engine.source.name}")[0] if tests else ()
    return {name: count for name, count in zip(tests, counts, strict=True) if count}


def with_predictions(certificate: Certificate[Any, Any], table: Any, dialect: str, name: str) -> Any:
    for column in certificate.columns:
        require_column(column, table.columns)
    if name.lower() in map(str.lower, table.columns):
        raise InputError(f"the table already has a column {name!r}; give the new one another name=")
    if dialect == "spark":
        with Spark(table) as spark:
            cells = checked_cells(certificate, spark)
        numbered = table.toDF(*(f"c{at}" for at in range(len(table.columns))))
        labels = _translator(certificate, dialect, cells).labels(certificate)
        return numbered.selectExpr("*", labels).toDF(*table.columns, name)
    if certificate.columns and not is_inferred(certificate.domain):
        checked_cells(certificate, Embedded.of_relation(table, certificate.columns))
    places = {column: table.columns.index(column) for column in certificate.columns}
    fields = {column: Field(f"#{at + 1}", str(table.types[at])) for column, at in places.items()}
    cells = cells_for(certificate.domain, _columns(fields), dialect)
    labels = _translator(certificate, dialect, cells).labels(certificate)
    with plain_errors("the relation"):
        return table.project(f"*, {labels} AS {spelling_of(dialect).column(name)}")
