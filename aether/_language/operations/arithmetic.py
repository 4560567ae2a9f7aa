"""Arithmetic, which is missing if an argument is.

It is in doubles. Where integers could outgrow those, a twin named `exact_...` takes an operation's place.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from math import nan
from typing import Any

import numpy as np

from aether._arrays import Doubles
from aether._language.expressions import Expression
from aether._language.features import Feature, Scale, is_whole, numbers, span_of
from aether._language.operations.record import Operation, SqlWriter, is_number, unless
from aether._limits import MAX_INTEGER


def double(number: float) -> float:
    """The nearest double, or infinity."""
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def operands(a: float, b: float) -> tuple[float, float]:
    """Two ints if both are whole, or else two doubles."""
    return (int(a), int(b)) if a % 1 == 0 and b % 1 == 0 else (double(a), double(b))


def add(a: float, b: float) -> float:
    return double(a) + double(b)


def subtract(a: float, b: float) -> float:
    return double(a) - double(b)


def multiply(a: float, b: float) -> float:
    return double(a) * double(b)


def exact_add(a: float, b: float) -> float:
    a, b = operands(a, b)
    return a + b


def exact_subtract(a: float, b: float) -> float:
    a, b = operands(a, b)
    return a - b


def exact_multiply(a: float, b: float) -> float:
    a, b = operands(a, b)
    return a * b


def divide(a: float, b: float) -> float:
    return double(a) / double(b) if b else nan


def modulo(a: float, k: float) -> float:
    if isinstance(a, int) and k % 1 == 0:
        return a % int(k)
    if -(2**53) < a < k - 2**53:  # where the product below would round
        return a % k
    quotient = double(a) / k
    return double(a) - float(k) * (math.floor(quotient) if math.isfinite(quotient) else quotient)


def _modulo(args: Sequence[Doubles], k: float) -> Doubles:
    """Several times quicker than `np.mod`, which is needed only where the product below would round."""
    (a,) = args
    remainders: Doubles = a - k * np.floor(a / k)
    if (edge := (a < k - MAX_INTEGER) & (a > -MAX_INTEGER)).any():
        remainders[edge] = np.mod(a[edge], k)
    return remainders


def _corners(combine: Callable[[float, float], float], args: Sequence[Feature], whole: bool) -> Scale:
    """The results at the ends of two scales bound all others."""
    spans = [span_of(arg.scale) for arg in args]
    rounded = [list(map(double, span)) for span in spans]
    ends = [combine(a, b) for a in rounded[0] for b in rounded[1]]
    if not all(map(math.isfinite, ends)):
        return numbers(-math.inf, math.inf, whole)
    ends = [combine(a, b) for a in spans[0] for b in spans[1]] if whole else ends
    return numbers(min(ends), max(ends), whole)


def _infix(
    sign: str,
    binds: int,
    combine: Callable[..., Any],
    in_doubles: Callable[..., float],
    exact: Callable[..., float],
) -> tuple[Operation, Operation]:
    rounded = Operation(
        name=in_doubles.__name__,
        arity=2,
        gives=lambda a, _: _corners(combine, a, is_whole(a[0].scale) and is_whole(a[1].scale)),
        follows_slots=True,
        words=f"{{0}} {sign} {{1}}",
        binds=binds,
        python=in_doubles,
        sign=sign,
        numpy=lambda a, _: combine(*a),
        sql=lambda sql, e: f"({sql.double(e.args[0])} {sign} {_right_operand(sql, e)})",
        in_doubles=True,
    )
    return rounded, rounded.exactly(exact, lambda sql, e: f"({f' {sign} '.join(map(sql.exact, e.args))})")


def _right_operand(sql: SqlWriter, expression: Expression) -> str:
    right = expression.args[1]
    return sql.number(right) if right.op == "constant" else sql.double(right)


def _quotients(args: Sequence[Feature], _: object) -> Scale:
    if span_of(args[1].scale)[0] > 0:
        return _corners(operator.truediv, args, whole=False)
    return numbers(-math.inf, math.inf, whole=False)


def _sizes(args: Sequence[Feature], _: object) -> Scale:
    return numbers(0, max(map(abs, span_of(args[0].scale))), is_whole(args[0].scale))


def _remainders(args: Sequence[Feature], k: float) -> Scale:
    return numbers(0, k - 1) if is_whole(args[0].scale) and k % 1 == 0 else numbers(0, k, whole=False)


def _modulo_sql(sql: SqlWriter, expression: Expression) -> str:
    (arg,), k = expression.args, sql.literal(expression.k)
    if sql.is_wide(arg) and expression.k % 1 == 0:
        whole = f"CAST({sql.exact(arg)} AS NUMERIC)" if sql.dialect == "postgres" else sql.exact(arg)
        return sql.as_double(f"({whole} % {k} + {k}) % {k}")
    a = sql.double(arg)
    return f"({a} - {k} * {sql.floor(f'{a} / {k}')})"


def _abs_sql(sql: SqlWriter, expression: Expression) -> str:
    a = sql.exact(expression.args[0])
    # SQLite's own fails on the least integer.
    return f"MAX({a}, -({a}))" if sql.dialect == "sqlite" and sql.is_wide(expression.args[0]) else f"ABS({a})"


OPERATIONS = (
    *_infix("+", 2, operator.add, add, exact_add),
    *_infix("-", 2, operator.sub, subtract, exact_subtract),
    *_infix("*", 3, operator.mul, multiply, exact_multiply),
    Operation(
        name="divide",
        arity=2,
        gives=_quotients,
        follows_slots=True,
        words="{0} / {1}",
        binds=3,
        python=divide,
        numpy=lambda a, _: unless(a[1] == 0, a[0] / a[1]),
        sql=lambda sql, e: f"({sql.double(e.args[0])} / NULLIF({_right_operand(sql, e)}, 0))",
        in_doubles=True,
    ),
    Operation(
        name="abs",
        gives=_sizes,
        follows_slots=True,
        words="|{0}|",
        python=abs,
        numpy=lambda a, _: np.abs(a[0]),
        sql=_abs_sql,
    ),
    Operation(
        name="modulo",
        parameter=lambda k: is_number(k) and 0 < double(k) < math.inf,
        gives=_remainders,
        words="{0} mod {k}",
        binds=3,
        python=modulo,
        numpy=_modulo,
        sql=_modulo_sql,
        in_doubles=True,
    ),
)
