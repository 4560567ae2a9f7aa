"""Conditions in the shapes that a person would write them, which every export then spells.

A predicate is true exactly where its condition holds. None is ever negated, so that SQL's NULL can stand
for false.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from enum import Enum
from typing import Any

import attrs

from aether._language.conditions import RELATIONS, Operator, passes
from aether._language.expressions import Expression
from aether.domains._base import Slot
from aether.domains._data import Member
from aether.domains._scalars import Categories

_UNSEEN = -1


@attrs.frozen
class Listed:
    """A category is one of `values`; or, if `negated`, is present and none of them."""

    slot: int
    values: tuple[Hashable, ...]
    negated: bool


@attrs.frozen
class Missing:
    expression: Expression
    negated: bool


@attrs.frozen
class Related:
    left: Expression
    operator: Operator
    right: Expression


@attrs.frozen
class Bounded:
    expression: Expression
    operator: Operator
    constants: tuple[Any, ...]


@attrs.frozen
class Joined:
    """All of the parts, or else any of them."""

    parts: tuple[Predicate, ...]
    all: bool


Predicate = Listed | Missing | Related | Bounded | Joined


def categories_of(expression: Expression, slots: Sequence[Slot]) -> Categories[Hashable] | None:
    """The type of an expression that is a category as it stands in the input."""
    scalar = slots[int(expression.k)].scalar if expression.op == "slot" else None
    return scalar if isinstance(scalar, Categories) else None


def are_alike(expressions: Sequence[Expression], slots: Sequence[Slot]) -> bool:
    """Whether these are categories of one type, which are compared by value so that unseen ones can match."""
    first = categories_of(expressions[0], slots)
    return first is not None and all(categories_of(other, slots) == first for other in expressions)


def portable(value: object) -> object:
    """A label or a category without its class, which an export cannot import: an Enum goes by its name."""
    if isinstance(value, Enum) and isinstance(value, str | int):
        return value.value
    if isinstance(value, Enum | Member):
        return value.name
    if isinstance(value, tuple):
        return tuple(map(portable, value))
    return frozenset(map(portable, value)) if isinstance(value, frozenset) else value


def predicate(
    expression: Expression, operator: Operator, constants: tuple[object, ...], slots: Sequence[Slot]
) -> Predicate:
    def passing(*codes: int) -> tuple[bool, ...]:
        return tuple(passes(code, operator, constants) for code in codes)

    op, args = expression.op, expression.args
    if categories := categories_of(expression.identity, slots):
        negated = op == "slot" and passing(_UNSEEN)[0]
        outcomes = zip(categories.values, passing(*range(categories.count)), strict=True)
        return Listed(
            int(expression.identity.k), tuple(v for v, held in outcomes if held != negated), negated
        )
    if op == "missing" and len(set(passing(0, 1))) == 2:
        return Missing(args[0], passing(0)[0])
    if op in ("equal", "compare"):
        relation = RELATIONS.get(passing(0, 1, 0) if op == "equal" else passing(-1, 0, 1))
        if relation:
            return Related(args[0], relation, args[1])
    if op == "among" and passing(0, 1) == (False, True):
        return Joined(tuple(Related(args[0], "=", other) for other in args[1:]), all=False)
    if op == "count":
        counts = passing(*range(len(args) + 1))
        only_full, only_empty_fails = counts[-1] and not any(counts[:-1]), all(counts[1:]) and not counts[0]
        if only_full or only_empty_fails:
            parts = counted(expression, slots)
            return parts[0] if len(parts) == 1 else Joined(parts, all=only_full)
    return Bounded(expression, operator, constants)


def counted(count: Expression, slots: Sequence[Slot]) -> tuple[Predicate, ...]:
    """What a `count` counts."""
    return tuple(predicate(arg, "=", (count.k,), slots) for arg in count.args)
