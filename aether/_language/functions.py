"""Features written in Python: made from a user's functions, and joined to them again after loading."""

from __future__ import annotations

import reprlib
from collections.abc import Hashable, Iterable, Iterator

import attrs

from aether._errors import InputError
from aether._language.conditions import Condition
from aether._language.describing import applied
from aether._language.expressions import Expression, node
from aether._language.features import Feature
from aether._language.offers import Sample
from aether._language.operations.functions import Bound, Results
from aether.domains._base import Domain
from aether.domains._functions import Function, Functions, result_of, results_of
from aether.domains._scalars import is_number

_OP = "python_feature"
_TRIALS = 64


def _kind(name: str, results: list[object]) -> Results:
    known = [result for result in results if result is not None]
    if all(map(is_number, known)):
        kinds = set(map(type, known))
        return "flag" if kinds == {bool} else "whole" if known and kinds <= {int, bool} else "real"
    if odd := [result for result in known if not isinstance(result, Hashable)]:
        raise InputError(f"the feature {name!r} gives {reprlib.repr(odd[0])}; give a number or a category")
    return tuple(sorted(set(known), key=lambda result: (type(result).__name__, repr(result))))


def python_feature(name: str, function: Function, domain: Domain[object], sample: Sample | None) -> Feature:
    """Its type is that of its results on the sample, and on some random values."""
    drawn = domain.sample(_TRIALS)
    if sample is None:
        results = [result_of(function, value) for value in drawn]
    else:
        results = results_of(name, function, [*domain._decode(sample.points), *drawn])
    slots = (Feature("", node("slot", k=at), slot.scalar) for at, slot in enumerate(domain.slots))
    feature = applied(_OP, *slots, k=Bound.of(name, _kind(name, results), function, domain))
    return attrs.evolve(feature, optional=any(result is None for result in results))


def _calls(expression: Expression) -> Iterator[str]:
    if expression.op == _OP:
        yield expression.k[0]
    for arg in expression.args:
        yield from _calls(arg)


def names_called(conditions: Iterable[Condition]) -> set[str]:
    return {name for condition in conditions for name in _calls(condition.feature.expression)}


def bound(condition: Condition, functions: Functions, domain: Domain[object]) -> Condition:
    """A loaded condition, with the code of the features that it names."""

    def joined(part: Expression) -> Expression:
        k = Bound.of(part.k[0], part.k[1], functions[part.k[0]], domain) if part.op == _OP else part.k
        return Expression(part.op, tuple(map(joined, part.args)), k)

    feature = attrs.evolve(condition.feature, expression=joined(condition.feature.expression))
    return attrs.evolve(condition, feature=feature)
