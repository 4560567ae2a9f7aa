"""A condition: an expression compared with constants, in words and at a price."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Literal

import attrs
import numpy as np
from numpy.typing import NDArray

from aether._language.expressions import Expression, node
from aether._language.features import Comparison, Feature, Flag, span_of, spell_code
from aether.domains._base import Codes
from aether.domains._scalars import BOOLEAN

Operator = Literal["=", "!=", "<", "<=", ">", ">=", "in", "not in"]
Mask = NDArray[np.bool_]

NEGATION: dict[Operator, Operator] = {"=": "!=", "<": ">=", "<=": ">", "in": "not in"}
NEGATION |= {negated: operator for operator, negated in NEGATION.items()}

_TESTS: dict[Operator, Callable[[Codes, Sequence[float]], Mask]] = {
    "=": lambda values, constants: values == constants[0],
    "!=": lambda values, constants: (values != constants[0]) & (values == values),
    "<": lambda values, constants: values < constants[0],
    "<=": lambda values, constants: values <= constants[0],
    ">": lambda values, constants: values > constants[0],
    ">=": lambda values, constants: values >= constants[0],
    "in": lambda values, constants: np.isin(values, constants),
    "not in": lambda values, constants: ~np.isin(values, constants) & (values == values),
}


def _as_tuple(constants: Sequence[float]) -> tuple[float, ...]:
    """A condition must be hashable, even if it was given a list."""
    return tuple(constants)


@attrs.frozen(repr=False)
class Condition:
    """One test in a rule. It is false wherever its expression is missing. `bits` is its price."""

    expression: Expression
    operator: Operator
    constants: tuple[float, ...] = attrs.field(converter=_as_tuple)
    text: str
    bits: float

    def _holds(self, evaluate: Callable[[Expression], Codes]) -> Mask:
        return _TESTS[self.operator](evaluate(self.expression), self.constants)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Condition {self.text}>"


def rule_bits(prices: Sequence[float], labels: int) -> float:
    """A flag that a rule follows, its label, and its atoms, each with a flag, in no order."""
    return 1 + math.log2(labels) + math.fsum(prices) + len(prices) - math.log2(math.factorial(len(prices)))


def missing_flag(feature: Feature) -> Feature:
    words = Flag(f"{feature.name} is not missing", f"{feature.name} is missing")
    return Feature(words.more, node("missing", feature.expression.identity), words)


def _plainest(feature: Feature, operator: Operator, constant: float, closed: bool) -> tuple[Operator, float]:
    """On a short scale, `> 2` reads better as `>= 3`, and at an end of a closed one as `= 3`."""
    lo, hi = span_of(feature.scale)
    if operator == ">":
        operator, constant = ">=", constant + 1
    if closed and (operator, constant) in (("<=", lo), (">=", hi)):
        operator = "="
    return operator, constant


_COMPARED: dict[tuple[Operator, float], str] = {
    ("<=", -1): "<",
    ("<=", 0): "<=",
    (">", -1): ">=",
    (">", 0): ">",
    ("=", 0): "=",
    ("!=", 0): "!=",
}


def condition(
    feature: Feature,
    operator: Operator,
    constants: Sequence[float],
    bits: float,
    *,
    short: bool,
    closed: bool,
) -> Condition:
    """`short` says that the scale has few whole values; `closed`, that none lies beyond its ends."""
    scale, expression, constants = feature.scale, feature.expression, tuple(map(float, constants))
    if isinstance(scale, Flag):
        text = scale.zero if operator == "<=" else scale.more
    elif isinstance(scale, Comparison):
        text = f"{scale.left} {_COMPARED[operator, constants[0]]} {scale.right}"
    elif operator in ("in", "not in"):
        text = f"{feature.name} {operator} {{{', '.join(spell_code(scale, code) for code in constants)}}}"
    else:
        constant = constants[0]
        if operator == "!=" and span_of(scale) == (0, 1) and short:
            operator, constant = "=", 1 - constant
        if short:
            operator, constant = _plainest(feature, operator, constant, closed)
        # On a long scale only the words change, so that the search can still move the cut.
        at_end = closed and (operator, constant) in zip(("<=", ">="), span_of(scale), strict=True)
        sign = "=" if at_end else operator
        text, constants = f"{feature.name} {sign} {spell_code(scale, constant)}", (constant,)
        if scale == BOOLEAN and isinstance(scale.values[0], bool):
            text = feature.name if constant else f"not {feature.name}"
    if operator in ("=", "!=", "in", "not in"):
        expression = expression.identity
    return Condition(expression, operator, constants, text, float(bits))
