"""Columns with which the risk may only rise, or only fall.

A sum is monotone in a column if each of its terms is. So such a column may only be cut, all cuts in a term
must point the same way, and the term's points must have the sign of that way.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal

from aether._errors import InputError
from aether._language.conditions import CUTS, Condition
from aether._language.features import is_ordered, span_of
from aether.domains._base import Domain
from aether.domains._scalars import BOOLEAN

Direction = Literal[-1, 0, 1, "increasing", "decreasing"]
_SIGNS: dict[object, int] = {1: 1, 0: 0, -1: -1, "increasing": 1, "decreasing": -1}


def directions_of(
    monotone: Mapping[str, Direction] | None, domain: Domain[object], labels: int
) -> dict[int, int]:
    """For each constrained slot, 1 or -1."""
    if monotone is None:
        return {}
    if not isinstance(monotone, Mapping):
        raise InputError(f"monotone is {monotone!r}; give a direction by column, such as {{'age': 1}}")
    places, directions = {slot.name: at for at, slot in enumerate(domain.slots)}, {}
    for column, given in monotone.items():
        if (name := str(column)) not in places:
            raise InputError(f"monotone names {name!r}, which is not among the columns that are learned from")
        if not isinstance(given, str | int) or given not in _SIGNS:
            raise InputError(f"monotone[{name!r}] is {given!r}; give 1 or 'increasing', -1 or 'decreasing'")
        if not _SIGNS[given]:
            continue
        if not (is_ordered(scalar := domain.slots[places[name]].scalar) or scalar == BOOLEAN):
            raise InputError(f"monotone names {name!r}, whose values have no order; make it a number first")
        directions[places[name]] = _SIGNS[given]
    if directions and labels > 2:
        raise InputError(f"monotone needs a target of two labels, and this one has {labels:,}")
    return directions


def sign_of(condition: Condition, directions: Mapping[int, int]) -> int | None:
    """The sign that points for this condition must have, or 0 for any. None if it may not be used."""
    expression = condition.expression
    if expression.op == "missing" or directions.keys().isdisjoint(expression.slots()):
        return 0
    if expression.identity.op != "slot":
        return None
    direction = directions[int(expression.identity.k)]
    if condition.operator in CUTS:
        return direction if condition.operator in (">", ">=") else -direction
    lo, hi = span_of(condition.feature.scale)
    if hi - lo != 1 or not (condition.closed or condition.feature.scale == BOOLEAN):
        return None
    return direction if condition._outcomes(hi)[0] else -direction
