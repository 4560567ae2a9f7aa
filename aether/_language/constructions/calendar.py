"""Constructions on a date or a time: where it falls in the day, the week, the month and the year."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import islice, product

import attrs

from aether._language.constructions.relations import remainders
from aether._language.describing import applied
from aether._language.expressions import Expression, node
from aether._language.features import Family, Feature, is_zero_or_one, listed, numbers
from aether._language.offers import Site, on_fields
from aether.domains._scalars import Cyclic, Dates, Integers, Interval

WEEK = Cyclic(("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"))
_MONTHS = Cyclic(("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"))
_FIRST_WEEKDAY = 3  # 1970 began on a Thursday
_HOUR, _DAY = 3600, 86400
_MONTH, _YEAR = 31, 366  # days at most
_LEAP_CYCLES = (4, 100, 400)
_MOST_SHIFTS = 8


def _quotient(expression: Expression, divisor: int) -> Expression:
    whole = node("subtract", expression, node("modulo", expression, k=divisor))
    return node("divide", whole, node("constant", k=divisor))


@attrs.frozen
class _Moment:
    field: Feature
    scale: Dates

    @property
    def span(self) -> float:
        """In days."""
        return (self.scale.count or math.inf) / (_DAY if self.scale.unit == "s" else 1)

    @property
    def days(self) -> Expression:
        """With their fraction, which the operations of the calendar drop."""
        since = self.field.expression
        return node("divide", since, node("constant", k=_DAY)) if self.scale.unit == "s" else since

    @property
    def day(self) -> Feature:
        return Feature(f"day({self.field.name})", node("day_of_month", self.days), numbers(1, _MONTH))

    @property
    def month(self) -> Feature:
        month = node("modulo", self.months, k=_MONTHS.count)
        return Feature(f"month({self.field.name})", month, _MONTHS)

    @property
    def year(self) -> Feature:
        ends = [self.scale._value(end).year for end in self.scale._limits]
        return Feature(f"year({self.field.name})", node("year_of", self.days), numbers(*ends))

    @property
    def months(self) -> Expression:
        return node("month_count", self.days)


def _parts(moment: _Moment, inferred: bool) -> Iterator[Feature]:
    """A cycle that does not repeat within the range would only restate a threshold."""
    name = moment.field.name
    if moment.span > 2 * WEEK.count:
        day = _quotient(moment.field.expression, _DAY) if moment.scale.unit == "s" else moment.days
        weekday = node("modulo", node("add", day, node("constant", k=_FIRST_WEEKDAY)), k=WEEK.count)
        yield Feature(f"weekday({name})", weekday, WEEK)
    if moment.scale.unit == "s" and moment.span > 2:
        hour = _quotient(node("modulo", moment.field.expression, k=_DAY), _HOUR)
        yield Feature(f"hour({name})", hour, numbers(0, 23))
    if moment.span > 2 * _MONTH:
        yield moment.day
        left = node("subtract", node("month_length", moment.months), moment.day.expression)
        yield Feature(f"days to month end({name})", left, numbers(0, _MONTH - 1))
    # A table's new rows lie past its range, where one month or year that stood out says nothing.
    if moment.span > (2 * _YEAR if inferred else 2 * _MONTH):
        yield moment.month
    if moment.span > _YEAR and not inferred:
        yield moment.year


def _shifted(moment: _Moment, count: Feature) -> Iterator[Feature]:
    """The month that lies a number of months away, and whether it has the moment's day."""
    for op, sign in (("add", "+"), ("subtract", "-")):
        name, months = f"{moment.month.name} {sign} {count.name}", node(op, moment.months, count.expression)
        yield Feature(name, node("modulo", months, k=_MONTHS.count), _MONTHS)
        yield applied(
            "compare", moment.day, Feature(f"days in ({name})", node("month_length", months), numbers(28, 31))
        )


@on_fields(Interval)
def _calendar(fields: Sequence[Feature], site: Site) -> list[Family]:
    moments = [_Moment(field, field.scale) for field in fields if isinstance(field.scale, Dates)]
    families = listed("calendar", [part for moment in moments for part in _parts(moment, site.inferred)])
    if site.inferred:
        return families
    counts = [field for field in fields if isinstance(field.scale, Integers) and not is_zero_or_one(field)]
    pairs = islice(product([each for each in moments if each.span > 2 * _MONTH], counts), _MOST_SHIFTS)
    families += listed("arithmetic", [feature for pair in pairs for feature in _shifted(*pair)])
    return families + remainders([moment.year for moment in moments if moment.span > _YEAR], _LEAP_CYCLES)
