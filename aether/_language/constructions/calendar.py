"""Constructions on one date or time: where it falls in the week and in the day."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from aether._language.expressions import Expression, node
from aether._language.features import Family, Feature, listed, numbers
from aether._language.offers import Site, on_fields
from aether.domains._scalars import Cyclic, Dates

_WEEK = Cyclic(("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"))
_FIRST_WEEKDAY = 3  # 1970 began on a Thursday
_HOUR, _DAY = 3600, 86400


def _quotient(expression: Expression, divisor: int) -> Expression:
    whole = node("subtract", expression, node("modulo", expression, k=divisor))
    return node("divide", whole, node("constant", k=divisor))


def _parts(moment: Feature, scale: Dates) -> Iterator[Feature]:
    """A cycle that does not repeat within the range would only restate a threshold."""
    timed = scale.unit == "s"
    days = (scale.count or math.inf) / (_DAY if timed else 1)
    if days > 2 * _WEEK.count:
        day = _quotient(moment.expression, _DAY) if timed else moment.expression
        weekday = node("modulo", node("add", day, node("constant", k=_FIRST_WEEKDAY)), k=_WEEK.count)
        yield Feature(f"weekday({moment.name})", weekday, _WEEK)
    if timed and days > 2:
        hour = _quotient(node("modulo", moment.expression, k=_DAY), _HOUR)
        yield Feature(f"hour({moment.name})", hour, numbers(0, 23))


@on_fields(Dates)
def _calendar(fields: Sequence[Feature], _: Site) -> list[Family]:
    return listed(
        "remainders", [part for f in fields if isinstance(f.scale, Dates) for part in _parts(f, f.scale)]
    )
