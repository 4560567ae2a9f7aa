"""A condition: a feature compared with constants, at a price. Its words follow from those."""

from __future__ import annotations

import math
import operator as python
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, Literal

import attrs
import numpy as np

from aether._arrays import Mask
from aether._errors import InputError
from aether._language.describing import applied
from aether._language.evaluator import Evaluator
from aether._language.expressions import QUANTIFIERS, Expression
from aether._language.features import (
    Comparison,
    Feature,
    Flag,
    Scale,
    is_whole,
    is_zero_or_one,
    span_of,
    spell_code,
)
from aether._language.operations import OPERATIONS
from aether._limits import MAX_INTEGER
from aether.domains._scalars import BOOLEAN, Categories, Dates, Integers, Ordinal, Reals, plain

Operator = Literal["=", "!=", "<", "<=", ">", ">=", "in", "not in"]

NEGATION: dict[Operator, Operator] = {"=": "!=", "<": ">=", "<=": ">", "in": "not in"}
NEGATION |= {negated: operator for operator, negated in NEGATION.items()}
CUTS: dict[Operator, Callable[[Any, Any], Any]] = {
    "<": python.lt,
    "<=": python.le,
    ">": python.gt,
    ">=": python.ge,
}
# How two values are related, by whether a comparison passes when the first is (below, at, above) the second.
RELATIONS: dict[tuple[bool, ...], Operator] = {
    (True, False, False): "<",
    (True, True, False): "<=",
    (False, True, False): "=",
    (True, False, True): "!=",
    (False, True, True): ">=",
    (False, False, True): ">",
}


def passes(value: object, operator: Operator, constants: Sequence[object]) -> bool:
    """Whether a value that is not missing passes a test."""
    if operator in CUTS:
        return bool(CUTS[operator](value, constants[0]))
    return (value in constants) == (operator in ("=", "in"))


def _constants(values: Iterable[object]) -> tuple[object, ...]:
    """Numbers are doubles wherever that is exact."""
    return tuple(float(v) if isinstance(v, int) and abs(v) < MAX_INTEGER else v for v in map(plain, values))


@attrs.frozen(repr=False, cache_hash=True)
class Condition:
    """One test in a rule. It is false wherever its feature is missing. `bits` is its price.

    Its `text` is derived, so one that `attrs.evolve` gives another constant also reads that way.
    """

    feature: Feature = attrs.field(eq=python.attrgetter("expression"))
    operator: Operator
    constants: tuple[Any, ...] = attrs.field(converter=_constants)
    bits: float
    closed: bool = attrs.field(default=False, kw_only=True, eq=False)
    """Whether no value lies beyond the ends of the feature's scale."""

    def __attrs_post_init__(self) -> None:
        if self.operator not in NEGATION:
            raise InputError(f"{self.operator!r} is not an operator; choose from {', '.join(NEGATION)}")
        if len(self.constants) != 1 and not (self.constants and self.operator.endswith("in")):
            raise InputError(f"{self.constants!r} are not the constants of {self.operator}")

    @property
    def expression(self) -> Expression:
        """What is compared with the constants."""
        return self.feature.expression if self.operator in CUTS else self.feature.expression.identity

    @cached_property
    def text(self) -> str:
        return _words(self)

    def _reading(self, expression: Expression) -> Condition:
        """The same test, under the same name, of another expression."""
        return attrs.evolve(self, feature=attrs.evolve(self.feature, expression=expression))

    def _outcomes(self, *values: float) -> tuple[bool, ...]:
        return tuple(passes(value, self.operator, self.constants) for value in values)

    @cached_property
    def _relation(self) -> Operator | None:
        """How it relates the two arguments of a `compare`, if it does."""
        return RELATIONS.get(self._outcomes(-1, 0, 1)) if self.expression.op == "compare" else None

    def _holds(self, evaluate: Evaluator) -> Mask:
        operator, constants = self.operator, self.constants
        if self._relation in CUTS:  # one pass, where the sign would take six
            left, right = map(evaluate.exact, self.expression.args)
            if left.dtype != object and right.dtype != object:
                return np.asarray(CUTS[self._relation](left, right))
        values = evaluate.exact(self.expression)
        if values.dtype == object or not all(type(constant) is float for constant in constants):
            each = (v is not None and v == v and passes(v, operator, constants) for v in values.tolist())
            return np.fromiter(each, bool, len(values))
        if operator in CUTS:
            return np.asarray(CUTS[operator](values, constants[0]))
        found: Mask = values == constants[0] if len(constants) == 1 else np.isin(values, constants)
        return found if operator in ("=", "in") else ~found & (values == values)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Condition {self.text}>"


_AS_FLAG = ((">=", 1), ("<=", 0))


def _words(condition: Condition) -> str:
    name, scale = condition.feature.name, condition.feature.scale
    operator, constants = condition.operator, condition.constants
    if isinstance(scale, Flag):
        zero, *more = condition._outcomes(0, 1, math.inf)
        if more == [not zero] * 2 and (operator in CUTS or constants == (0,)):
            return scale.zero if zero else scale.more
        name = f"count({scale.more})"
    elif isinstance(scale, Comparison):
        if relation := RELATIONS.get(condition._outcomes(-1, 0, 1)):
            return f"{scale.left} {relation} {scale.right}"
        name = f"({name})"
    elif _is_boolean(scale) and operator not in ("!=", "not in") and sum(condition._outcomes(0, 1)) == 1:
        return name if condition._outcomes(1)[0] else f"not {name}"
    elif not condition.closed and is_zero_or_one(condition.feature) and (operator, *constants) in _AS_FLAG:
        return name if operator == ">=" else f"not {name}"
    elif isinstance(scale, Categories) and not isinstance(scale, Ordinal) and operator in CUTS:
        operator, constants = "in", tuple(code for code in range(scale.count) if condition._outcomes(code)[0])
    if operator in ("in", "not in"):
        return f"{name} {operator} {{{', '.join(spell_code(scale, code) for code in constants)}}}"
    (constant,) = constants
    if isinstance(scale, Categories | Dates) and operator in CUTS and 0 < constant % 1 < 1:
        operator, constant = "<=" if operator in ("<", "<=") else ">", constant // 1
    if condition.closed and operator in CUTS:
        operator, constant = _at_an_end(condition.feature, operator, constant)
    return f"{name} {operator} {spell_code(scale, constant)}"


def _is_boolean(scale: Scale) -> bool:
    return scale == BOOLEAN and isinstance(scale.values[0], bool)


def _at_an_end(feature: Feature, operator: Operator, constant: float) -> tuple[Operator, float]:
    """A cut that only the end of a closed scale passes is an equality. A remainder above 0 is just not 0."""
    inclusive = operator, constant
    if is_whole(feature.scale) and operator in ("<", ">") and constant % 1 == 0:
        inclusive = ("<=", int(constant) - 1) if operator == "<" else (">=", int(constant) + 1)
    if _is_end(feature.scale, *inclusive):
        return "=", inclusive[1]
    is_remainder = feature.expression.op == "modulo" and isinstance(feature.scale, Integers)
    return ("!=", 0) if is_remainder and inclusive == (">=", 1) else (operator, constant)


def _is_end(scale: Scale, operator: Operator, constant: float) -> bool:
    """Whether only the constant itself passes."""
    return (operator, constant) in zip(("<=", ">="), span_of(scale), strict=True)


def conjunction(conditions: Sequence[Condition]) -> str:
    """A rule's conditions in words. One with tests of its own gets brackets, which show where those end."""

    def words(condition: Condition) -> str:
        is_open = isinstance(condition.feature.scale, Flag) and _has_tests(condition.expression)
        return f"({condition})" if is_open and len(conditions) > 1 else condition.text

    return " and ".join(map(words, conditions))


def _has_tests(expression: Expression) -> bool:
    return _has_tests(expression.args[1]) if expression.op == "given" else expression.op in QUANTIFIERS


def conjunction_bits(prices: Sequence[float]) -> float:
    """Some atoms, each with a flag, in no order."""
    return math.fsum(price + 1 for price in prices) - math.log2(math.factorial(len(prices)))


def rule_bits(prices: Sequence[float], labels: int) -> float:
    """A flag that a rule follows, its label, and its atoms."""
    return 1 + math.log2(labels) + conjunction_bits(prices)


def missing_flag(feature: Feature) -> Feature:
    flag = applied("missing", Feature(feature.name, feature.expression.identity, feature.scale))
    if isinstance(feature.scale, Reals) and feature.scale._beside_nan:
        words = Flag(f"{feature.name} is not NaN", f"{feature.name} is NaN")
        return attrs.evolve(flag, name=words.more, scale=words)
    return flag


def stays_on_scale(expression: Expression) -> bool:
    """Whether it does so even in an open table, whose columns may hold anything."""
    operation = OPERATIONS.get(expression.op)
    return operation is not None and not operation.follows_slots


def condition(
    feature: Feature, operator: Operator, constants: Sequence[Any], bits: float, *, short: bool, closed: bool
) -> Condition:
    """A test in its plainest form. On a `short` scale of few whole values `> 2` becomes `>= 3`, or `= 3`.

    `closed` says that no slot holds a value beyond its scale.
    """
    scale, closed = feature.scale, closed or stays_on_scale(feature.expression)
    if short and not isinstance(scale, Flag | Comparison) and not operator.endswith("in"):
        (constant,) = constants
        if operator == "!=" and span_of(scale) == (0, 1):
            operator, constant = "=", 1 - constant
        if operator == ">":
            operator, constant = ">=", int(constant) + 1
        # On a long scale only the words change, so that the search can still move the cut.
        operator, constants = "=" if closed and _is_end(scale, operator, constant) else operator, [constant]
    return Condition(feature, operator, constants, float(bits), closed=closed)
