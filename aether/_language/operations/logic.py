"""Operations that test and guard. Unless it says otherwise, each is missing if an argument is."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from math import nan

import numpy as np

from aether._arrays import Doubles
from aether._language.expressions import Expression
from aether._language.features import Comparison
from aether._language.operations.record import Operation, SqlWriter, unless_missing


def if_known(code: float) -> float:
    """A category that the domain does not list has a negative code, and no position."""
    return code if code >= 0 else nan


def absence(value: object) -> float:
    return float(value != value)


def given(condition: float, value: object) -> object:
    return value if condition > 0 else nan


def equal(a: object, b: object) -> float:
    return float(a == b) if a == a and b == b else nan


def compare(a: float, b: float) -> float:
    return float((a > b) - (a < b)) if a == a and b == b else nan


def among(value: object, *others: object) -> float:
    return float(value in others) if value == value else nan


def _among(args: Sequence[Doubles], _: object) -> Doubles:
    return unless_missing(reduce(np.logical_or, (args[0] == arg for arg in args[1:])), args[0])


def _position_sql(sql: SqlWriter, expression: Expression) -> str:
    code = sql.number(expression.args[0])
    return f"CASE WHEN {code} >= 0 THEN {code} END"


def _equal_sql(sql: SqlWriter, expression: Expression) -> str:
    a, b = sql.comparable(expression.args)
    return f"CASE WHEN {a} = {b} THEN 1 WHEN {a} <> {b} THEN 0 END"


def _compare_sql(sql: SqlWriter, expression: Expression) -> str:
    a, b = map(sql.number, expression.args)
    return f"CASE WHEN {a} < {b} THEN -1 WHEN {a} = {b} THEN 0 WHEN {a} > {b} THEN 1 END"


def _among_sql(sql: SqlWriter, expression: Expression) -> str:
    a, *others = sql.comparable(expression.args)
    return f"CASE WHEN {a} IN ({', '.join(others)}) THEN 1 WHEN {a} IS NOT NULL THEN 0 END"


OPERATIONS = (
    Operation(
        name="position",
        gives=lambda a, _: a[0].scale,
        words="{0}",
        python=if_known,
        numpy=lambda a, _: np.where(a[0] < 0, np.nan, a[0]),
        sql=_position_sql,
    ),
    Operation(
        name="missing",
        takes=(object,),
        words="{0} is missing",
        denial="{0} is not missing",
        python=absence,
        numpy=lambda a, _: np.isnan(a[0]).astype(float),
        sql=lambda sql, e: f"CASE WHEN {sql.value(e.args[0])} IS NULL THEN 1 ELSE 0 END",
    ),
    Operation(
        name="given",
        arity=2,
        takes=(object,),
        gives=lambda a, _: a[1].scale,
        words="({1} if {0} > 0)",
        python=given,
        numpy=lambda a, _: np.where(a[0] > 0, a[1], np.nan),
        sql=lambda sql, e: f"CASE WHEN {sql.is_positive(e.args[0])} THEN {sql.number(e.args[1])} END",
    ),
    Operation(
        name="equal",
        arity=2,
        takes=(object,),
        words="{0} = {1}",
        denial="{0} != {1}",
        binds=1,
        python=equal,
        by_equality=True,
        numpy=lambda a, _: unless_missing(a[0] == a[1], *a),
        sql=_equal_sql,
    ),
    Operation(
        name="compare",
        arity=2,
        gives=lambda a, _: Comparison(a[0].name, a[1].name),
        words="{0} vs {1}",
        binds=1,
        python=compare,
        numpy=lambda a, _: unless_missing((a[0] > a[1]).view(np.int8) - (a[0] < a[1]), *a),
        sql=_compare_sql,
    ),
    Operation(
        name="among",  # skips the later arguments that are missing
        arity=None,
        fewest=2,
        takes=(object,),
        words="{0} in {1}",
        denial="{0} not in {1}",
        python=among,
        by_equality=True,
        numpy=_among,
        sql=_among_sql,
    ),
)
