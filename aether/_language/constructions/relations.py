"""Constructions on two or more scalars: comparisons, differences and arithmetic."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, combinations, starmap, zip_longest

from aether._language.describing import applied
from aether._language.expressions import Expression, node
from aether._language.features import (
    Family,
    Feature,
    Flag,
    Kind,
    Scale,
    evenly,
    is_numeric,
    is_ordered,
    is_zero_or_one,
    listed,
    numbers,
    span_of,
)
from aether._language.offers import Site, on_fields
from aether._language.points import is_value
from aether.domains._scalars import BOOLEAN, Cyclic, Dates, Integers, Interval, Reals

_MODULI = (2, 3, 4, 5, 7, 8, 10, 100, 400)
_MOST_FACTORS = 6

Pairing = Callable[[Feature, Feature], Feature]


_equal, _compare = partial(applied, "equal"), partial(applied, "compare")
difference, _sum = partial(applied, "subtract"), partial(applied, "add")
_product, _ratio = partial(applied, "multiply"), partial(applied, "divide")


def _distance(a: Feature, b: Feature) -> Feature:
    return applied("abs", difference(a, b))


def _position(feature: Feature) -> Expression:
    return node("position", feature.expression) if feature.expression.op == "slot" else feature.expression


def _steps(a: Feature, b: Feature) -> Feature:
    period = span_of(a.scale)[1] + 1
    expression = node("modulo", node("subtract", _position(b), _position(a)), k=period)
    return Feature(f"steps from {a.name} to {b.name}", expression, numbers(0, period - 1))


def _steps_apart(a: Feature, b: Feature) -> Feature:
    expression = node("min", _steps(a, b).expression, _steps(b, a).expression)
    half = (span_of(a.scale)[1] + 1) // 2
    return Feature(f"steps between {a.name} and {b.name}", expression, numbers(0, half))


def type_of(scale: Scale) -> object:
    """Scalars of one type can be compared. All numbers are of one type, and all dates of one unit."""
    return "number" if is_numeric(scale) else scale.unit if isinstance(scale, Dates) else scale


def _pairs(group: Sequence[Feature]) -> Iterator[tuple[Feature, Feature]]:
    """All pairs, those among the first members first, so that a budget keeps the most promising."""
    for later, b in enumerate(group):
        for a in group[:later]:
            yield (a, b) if a.name <= b.name else (b, a)


def _over_pairs(kind: Kind, groups: Sequence[Sequence[Feature]], *pairings: Pairing) -> list[Family]:
    def members() -> Iterator[Feature]:
        # Groups take turns, so that a wide one does not use up the budget.
        pairs = filter(None, chain.from_iterable(zip_longest(*map(_pairs, groups))))
        return (pairing(*pair) for pair in pairs for pairing in pairings)

    return evenly(kind, len(pairings) * sum(math.comb(len(group), 2) for group in groups), members)


def _balances(numeric: Sequence[Feature]) -> list[Family]:
    """Products and sums of two, weighed against each other, among a few numbers of one range."""

    def members() -> Iterator[Feature]:
        for a, *others in combinations(sorted(numeric, key=lambda feature: feature.name), 4):
            for place, b in enumerate(others):
                c, e = others[:place] + others[place + 1 :]
                yield from (_compare(both(a, b), both(c, e)) for both in (_product, _sum))

    return evenly("arithmetic", 6 * math.comb(len(numeric), 4) * (len(numeric) <= _MOST_FACTORS), members)


def _overflows(numeric: Sequence[Feature]) -> list[Family]:
    """The sum of two against a third, among a few numbers."""

    def members() -> Iterator[Feature]:
        for a, b, c in combinations(sorted(numeric, key=lambda feature: feature.name), 3):
            yield from (_compare(_sum(a, b), c), _compare(_sum(a, c), b), _compare(_sum(b, c), a))

    return evenly("arithmetic", 3 * math.comb(len(numeric), 3) * (len(numeric) <= _MOST_FACTORS), members)


def _equal_flags(flags: Sequence[Feature], fields: int) -> list[Family]:
    """Flags are only equal or not: their order, sum or product is a riddle for an "and" or an "or".

    They are priced among all pairs of fields, or `a != b and b` could be cheaper than `not a and b`.
    """
    pairs = math.comb(fields, 2) if len(flags) > 1 else 0
    return evenly("comparisons", pairs, lambda: starmap(_equal, _pairs(flags)))


def _varies(feature: Feature) -> bool:
    """In a pair, a number that never changes would only be an obscure name for a constant."""
    return not isinstance(feature.scale, Interval) or feature.scale.span[0] < feature.scale.span[1]


def relations(scalars: Sequence[Feature]) -> list[Family]:
    """Every family over pairs of scalars of one type."""
    by_type: dict[object, list[Feature]] = defaultdict(list)
    for scalar in filter(_varies, scalars):
        by_type["flag" if is_zero_or_one(scalar) else type_of(scalar.scale)].append(scalar)
    flags = [by_type.pop(kind, []) for kind in ("flag", BOOLEAN)]
    groups = [group for group in by_type.values() if len(group) > 1]
    ordered = [group for group in groups if is_ordered(group[0].scale)]
    numeric = by_type["number"]
    by_scale: dict[object, list[Feature]] = defaultdict(list)
    for scalar in numeric:
        by_scale[scalar.scale].append(scalar)
    return [
        *(family for alike in flags for family in _equal_flags(alike, len(scalars))),
        *_over_pairs("comparisons", [group for group in groups if group not in ordered], _equal),
        *_over_pairs("comparisons", ordered, _compare),
        *_over_pairs("differences", ordered, difference, _distance),
        *_over_pairs(
            "differences", [g for g in groups if isinstance(g[0].scale, Cyclic)], _steps, _steps_apart
        ),
        *_over_pairs("arithmetic", [numeric], _sum, _product, _ratio),
        *_overflows(numeric),
        *(family for alike in by_scale.values() for family in _balances(alike)),
    ]


def remainders(scalars: Sequence[Feature], moduli: Sequence[int] = _MODULI) -> list[Family]:
    """Whole numbers modulo a few small and round numbers."""
    cases = [
        (scalar, modulus)
        for scalar in scalars
        for modulus in moduli
        if isinstance(scalar.scale, Integers) and (scalar.scale.count or math.inf) > 2 * modulus
    ]

    return evenly("remainders", len(cases), lambda: (applied("modulo", scalar, k=k) for scalar, k in cases))


@on_fields(Integers)
def _remainders(fields: Sequence[Feature], site: Site) -> list[Family]:
    """In a table, a remainder that fits is nearly always an accident."""
    return [] if site.inferred else remainders(fields)


@on_fields(Reals)
def _infinities(fields: Sequence[Feature], site: Site) -> list[Family]:
    """No threshold parts infinity from the greatest double."""
    flags = []
    for field in fields:
        for end in span_of(field.scale) if field.expression.op == "slot" and not site.inferred else ():
            if math.isinf(end):
                words = Flag(f"{field.name} is not {end}", f"{field.name} is {end}")
                flags.append(Feature(words.more, is_value(Reals(), [end], int(field.expression.k)), words))
    return listed("infinity", flags)
