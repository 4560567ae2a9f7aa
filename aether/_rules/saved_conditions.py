"""Conditions as JSON data. Their words are derived again on reading; only a feature's own name is saved."""

from __future__ import annotations

import reprlib
import sys
from typing import Any

import attrs

from aether._errors import FormatError
from aether._language.conditions import CUTS, Condition
from aether._language.describing import Describer
from aether._language.expressions import QUANTIFIERS, Expression
from aether._language.features import CODED, Comparison, Each, Feature, Flag, Scale
from aether._language.operations.record import is_number
from aether.domains._base import Domain
from aether.domains._data import value_from_data, value_to_data
from aether.domains._scalars import Scalar
from aether.domains._schema import domain_from_data, domain_to_data

_DEEPEST_EXPRESSION = 100
_MOST_BITS = 1e9  # of one condition; far above the price of any point, and safe to add up
_MOST_EXPANDED_NODES = 5_000_000
_WORDED: dict[str, type[Flag | Comparison]] = {"flag": Flag, "comparison": Comparison}


def _refusal(value: object, what: str) -> FormatError:
    return FormatError(f"{reprlib.repr(value)} is not {what}")


def require(holds: bool, what: str, value: object) -> None:
    if not holds:
        raise _refusal(value, what)


def index(value: object, size: int, what: str) -> int:
    if type(value) is int and 0 <= value < size:
        return value
    raise _refusal(value, f"the index of {what}")


def number(value: object, least: float = -sys.float_info.max, most: float = sys.float_info.max) -> float:
    if is_number(value) and least <= value <= most:
        return float(value)
    raise _refusal(value, "a number in range")


def line(text: object) -> str:
    require(isinstance(text, str) and text.isprintable(), "one line of text", text)
    return str(text)


def _scale_to_data(scale: Scale) -> dict[str, object]:
    if isinstance(scale, Flag | Comparison):
        return {type(scale).__name__.lower(): attrs.astuple(scale)}
    assert not isinstance(scale, Each)
    return domain_to_data(scale)


def _scale_from_data(data: Any) -> Scale:
    for key, kind in _WORDED.items():
        if key in data:
            return kind(*map(line, data[key]))
    scale = domain_from_data(data)
    if not isinstance(scale, Scalar):
        raise _refusal(data, "a scale")
    return scale


class ConditionWriter:
    """Turns conditions on one domain into data, which refers to the list of `expressions`."""

    def __init__(self, domain: Domain[object] | Describer) -> None:
        self.expressions: list[list[object]] = []
        self._places: dict[Expression, int] = {}
        self._describe = domain if isinstance(domain, Describer) else Describer.of(domain)

    def _parameter(self, expression: Expression) -> object:
        if expression.op not in QUANTIFIERS:
            return value_to_data(expression.k)
        inner = ConditionWriter(self._describe.inside(expression.args))
        return {"conditions": list(map(inner, expression.k)), "expressions": inner.expressions}

    def _place(self, expression: Expression) -> int:
        if expression not in self._places:
            args = list(map(self._place, expression.args))
            self._places[expression] = len(self.expressions)
            self.expressions.append([expression.op, self._parameter(expression), *args])
        return self._places[expression]

    def __call__(self, condition: Condition) -> dict[str, object]:
        feature, derived = condition.feature, self._describe(condition.feature.expression)
        data: dict[str, object] = {
            "expression": self._place(feature.expression),
            "operator": condition.operator,
            "constants": list(map(value_to_data, condition.constants)),
            "bits": condition.bits,
        }
        if feature.name != derived.name:
            data["name"] = feature.name
        if feature.scale != derived.scale:
            data["scale"] = _scale_to_data(feature.scale)
        return data | {"closed": True} if condition.closed else data


class ConditionReader:
    """Reads what a `ConditionWriter` wrote. Call it inside `reading`."""

    def __init__(self, domain: Domain[object] | Describer, expressions: Any) -> None:
        self._features: list[Feature] = []
        self._sizes: list[int] = []  # with shared parts written out
        self._used: set[int] = set()
        self._room = _MOST_EXPANDED_NODES
        describe, depths = domain if isinstance(domain, Describer) else Describer.of(domain), list[int]()
        for op, k, *args in expressions:
            places = [index(arg, len(depths), "an earlier expression") for arg in args]
            depths.append(1 + max((depths[place] for place in places), default=0))
            if depths[-1] > _DEEPEST_EXPRESSION:
                raise FormatError(f"an expression is nested deeper than the limit of {_DEEPEST_EXPRESSION}")
            parts = tuple(self._features[place].expression for place in places)
            size = 1 + sum(self._sizes[place] for place in places)
            if op in QUANTIFIERS:
                require(not isinstance(domain, Describer), "allowed inside a quantifier", op)
                inner = ConditionReader(describe.inside(parts), k["expressions"])
                k = tuple(map(inner, k["conditions"]))
                size += (_MOST_EXPANDED_NODES - inner._room) * size
            self._features.append(
                describe(Expression(op, parts, k if op in QUANTIFIERS else value_from_data(k)))
            )
            self._sizes.append(size)

    def _feature(self, place: int) -> Feature:
        if place not in self._used:
            self._used.add(place)
            self._room -= self._sizes[place]
        if self._room < 0:
            raise FormatError(f"its expressions have more parts than the limit of {_MOST_EXPANDED_NODES:,}")
        return self._features[place]

    def __call__(self, data: Any) -> Condition:
        derived = self._feature(index(data["expression"], len(self._features), "an expression"))
        scale = _scale_from_data(data["scale"]) if "scale" in data else derived.scale
        operator, constants = data["operator"], list(map(value_from_data, data["constants"]))
        is_coded = derived.is_coded
        require(not isinstance(derived.scale, Each), "something to compare", derived.name)
        require(isinstance(scale, CODED) == is_coded, f"a scale of {derived.name}", scale)
        fits = all(map(is_number, constants)) if is_coded else operator not in CUTS
        require(fits, f"the constants of {derived.name} {operator}", constants)
        feature = Feature(line(data.get("name", derived.name)), derived.expression, scale)
        bits = number(data["bits"], 0, _MOST_BITS)
        return Condition(feature, operator, constants, bits, closed=data.get("closed") is True)
