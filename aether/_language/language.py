"""The features that a domain derives, and their prices.

A price is a prefix code over the derivation: the kind of construction, the place where it applies, and the
member. Prices depend on the domain and the `Language` alone, never on the data, and Σ 2^-price ≤ 1.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import attrs

from aether._errors import InputError
from aether._language.aggregates import (
    FEW_MODULI,
    Members,
    aggregates,
    equal_neighbours,
    parities,
    set_relations,
)
from aether._language.calendar import calendar
from aether._language.expressions import Expression, node
from aether._language.features import Family, Feature, Flag, Kind, Priced, listed, numbers, span_of, spell
from aether._language.field_groups import alike_fields
from aether._language.formulas import named_feature
from aether._language.geometry import Shape, geometry
from aether._language.points import POINT_SHARE, is_value
from aether._language.relations import relations, remainders
from aether.domains._base import Domain, Step, path_text
from aether.domains._collections import Collection, Grid, SetOf, Vector
from aether.domains._records import Maybe, Record
from aether.domains._scalars import BOOLEAN, Ordinal, Scalar
from aether.domains._table import Table

WEIGHTS: dict[Kind, float] = {
    "values": 8,
    "named": 4,
    "sets": 4,
    "counts": 3,
    "multiplicities": 4,
    "lines": 8,
    "count differences": 4,
    "comparisons": 2,
    "order": 2,
    "regions": 1,
    "differences": 1,
    "arithmetic": 1,
    "remainders": 0.5,
}
# Declaring a grid says that its arrangement matters, so what ignores the arrangement gives way.
_IN_A_GRID: dict[Kind, float] = {"values": 3, "comparisons": 1, "multiplicities": 2, "counts": 2}
_MOST_LIFTED = 12
_MOST_LEVELS = 16


def _switched_off(kinds: Iterable[str]) -> frozenset[str]:
    chosen = frozenset([kinds] if isinstance(kinds, str) else kinds)
    if unknown := sorted(chosen - WEIGHTS.keys()):
        raise InputError(f"there is no feature family {unknown[0]!r}; choose from {', '.join(WEIGHTS)}")
    return chosen


def _formulas(named: Mapping[str, str] | Iterable[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    return tuple(sorted(dict(named).items()))


@attrs.frozen(kw_only=True)
class Language:
    """Changes to the derived vocabulary: families to do `without`, and `named` features as formulas.

    >>> language = Language(without=["lines"], named={"bmi": "weight / height**2"})
    """

    without: frozenset[str] = attrs.field(default=frozenset[str](), converter=_switched_off)
    named: tuple[tuple[str, str], ...] = attrs.field(default=(), converter=_formulas)


PLAIN = Language()


@attrs.define
class _Offer:
    """What a part of the value offers to its container."""

    scalars: list[Priced] = attrs.Factory(list)
    fields: list[Feature] = attrs.Factory(list)  # the scalars that are in no collection
    collections: list[Members] = attrs.Factory(list)
    families: list[Family] = attrs.Factory(list)

    def add(self, other: _Offer, price: float) -> None:
        self.scalars += [(price + own, scalar) for own, scalar in other.scalars]
        self.fields += other.fields
        self.collections += other.collections
        self.families += other.families


@attrs.frozen
class _Site:
    """Where a part of the value lies. In a table, `columns` names the slots."""

    start: int = 0
    path: tuple[Step, ...] = ()
    columns: Sequence[str] = ()

    def at(self, offset: int, *steps: Step) -> _Site:
        return _Site(self.start + offset, (*self.path, *steps), self.columns)

    @property
    def subject(self) -> str:
        return spell(path_text(self.path)) if self.path else ""

    @property
    def name(self) -> str:
        return self.subject or "x"

    @property
    def slot(self) -> Expression:
        return node("slot", k=self.start)


def _derive(domain: Domain[Any], site: _Site, optional: bool = False) -> _Offer:
    if isinstance(domain, Scalar):
        expression = node("position", site.slot) if isinstance(domain, Ordinal) else site.slot
        feature = Feature(
            spell(site.columns[site.start]) if site.columns else site.name, expression, domain, optional
        )
        return _Offer([(0.0, feature)], [feature])
    if isinstance(domain, Maybe):
        return (
            _derive(domain.inner, site, True)
            if isinstance(domain.inner, Scalar)
            else _derive_maybe(domain, site)
        )
    if isinstance(domain, Table):
        return _derive(domain.inner, _Site(0, (), domain.columns) if not site.path else site)
    if isinstance(domain, Record):
        offer, offset = _Offer(), 0
        for name, part in zip(domain.names, domain.parts, strict=True):
            offer.add(_derive(part, site.at(offset, name)), math.log2(len(domain.parts)))
            offset += len(part.slots)
        return offer
    if isinstance(domain, Grid):
        shape = Shape(domain.rows, domain.columns, domain.wrap)
        return _derive_members(Vector(domain.cell, len(shape.cells)), site, shape, shape.cells)
    if isinstance(domain, Collection):
        longest = domain.lengths[-1]
        return _derive_members(domain, site, Shape(1, longest), [(place,) for place in range(longest)])
    raise InputError(f"no features are known for {domain!r}; use the domains of aether.domains")


def _guarded(families: Iterable[Family], present: Expression) -> list[Family]:
    """The same features, missing wherever the part that they measure is absent."""

    def guard(family: Family) -> Iterator[Priced]:
        for price, feature in family.members():
            yield price, attrs.evolve(feature, expression=node("given", present, feature.expression))

    return [Family(family.kind, lambda family=family: guard(family)) for family in families]  # type: ignore[misc]


def _derive_maybe(domain: Maybe[Any], site: _Site) -> _Offer:
    inner = _derive(domain.inner, site.at(1))
    words = Flag(f"{site.name} is not missing", f"{site.name} is missing")
    absent = Feature(words.more, node("missing", site.slot), words)
    scalars = [(1.0, absent), *((price + 1, scalar) for price, scalar in inner.scalars)]
    fields = [attrs.evolve(field, optional=True) for field in inner.fields]
    return _Offer(scalars, fields, [], _guarded(inner.families, site.slot))


def _lifted(element: Domain[Any], site: _Site) -> list[Feature]:
    """What to measure on each member: its scalars and, if it is itself a collection, its summaries."""
    # A record's fields name themselves. Other members are `x[*]`, or `x[0]` would have two meanings.
    each = () if isinstance(element, Record) else (f"{path_text(site.path)}[*]",)
    offer = _derive(element, _Site(0, each))
    summaries = (feature for family in offer.families for _, feature in islice(family.members(), 3))
    scalars = (scalar for _, scalar in sorted(offer.scalars, key=lambda priced: priced[0]))
    features = [*islice(scalars, _MOST_LIFTED), *islice(summaries, _MOST_LIFTED)]
    return [_as_member(f) for f in features if isinstance(f.scale, Scalar) or _is_count(f)]


def _as_member(feature: Feature) -> Feature:
    """A flag becomes true or false, whatever it counts, and a name of several words gets brackets."""
    if isinstance(feature.scale, Flag):
        truth = node("compare", feature.expression, node("constant"))
        return Feature(f"({feature.name})", truth, BOOLEAN)
    is_one_term = feature.expression.identity.op == "slot" or re.fullmatch(r"\w+\([^()]*\)", feature.name)
    return feature if is_one_term else attrs.evolve(feature, name=f"({feature.name})")


def _is_count(feature: Feature) -> bool:
    return isinstance(feature.scale, Flag) and feature.expression.op in ("count", "missing")


def _most_alike(element: Domain[Any], field: Feature) -> float:
    """How many different values of `element` can agree in one of its scalars."""
    is_product = isinstance(element, Record) and all(isinstance(part, Scalar) for part in element.parts)
    return (
        (element.count or 0) // (span_of(field.scale)[1] - span_of(field.scale)[0] + 1)
        if is_product
        else math.inf
    )


def _last(element: Scalar[Any], site: _Site, starts: Sequence[int]) -> Feature:
    """The last member of a list; missing if it is empty."""
    ends = (
        node(
            "given",
            node("equal", site.slot, node("constant", k=length)),
            _derive(element, site.at(start)).fields[0].expression,
        )
        for length, start in enumerate(starts, 1)
    )
    return Feature(f"{site.name}[-1]", node("max", *ends), element)


def _derive_members(
    domain: Collection[Any], site: _Site, shape: Shape, steps: Sequence[Sequence[int]]
) -> _Offer:
    offer, element = _Offer(), domain.element
    starts = [domain.varies + place * len(element.slots) for place in range(len(steps))]
    there = [node("subtract", site.slot, node("constant", k=place)) for place in range(len(steps))]
    if domain.varies:
        length = Feature(f"len({site.name})", site.slot, numbers(0, len(steps)))
        offer.scalars.append((float(domain.ordered), length))
        offer.families += remainders([length], FEW_MODULI)
    if domain.ordered:
        prices = (
            [1 + math.log2((i + 1) * (i + 2)) for i in range(len(steps))]
            if domain.varies
            else shape.cell_prices()
        )
        for start, step, price, present in zip(starts, steps, prices, there, strict=True):
            member = _derive(element, site.at(start, *step))
            families = _guarded(member.families, present) if domain.varies else member.families
            offer.add(
                _Offer(member.scalars, [], [] if domain.varies else member.collections, families), price
            )
        if domain.varies and isinstance(element, Scalar) and len(steps) > 1:
            offer.scalars.append((prices[0], _last(element, site, starts)))
    is_scalar = len(element.slots) == 1 and not element.slots[0].path
    for feature in _lifted(element, site):
        expressions = [feature.expression.shifted(site.start + start) for start in starts]
        is_slot = feature.expression.identity.op == "slot"
        if domain.varies and not is_slot:
            expressions = [node("given", *pair) for pair in zip(there, expressions, strict=True)]
        subject = site.subject if is_scalar else feature.name
        if site.subject and isinstance(element, Record):
            subject = f"{site.subject}{'.' if feature.name.isidentifier() else ': '}{feature.name}"
        different = is_scalar and isinstance(domain, SetOf)
        varies = domain.varies or not is_slot or element.slots[int(feature.expression.identity.k)].optional
        members = Members(subject, tuple(expressions), feature.scale, domain.ordered, different, varies)
        if isinstance(domain, SetOf) and element.count and is_slot:
            members = attrs.evolve(members, most_alike=_most_alike(element, feature))
        offer.collections += [members] * is_slot
        offer.families += aggregates(members)
        offer.families += parities(members) if is_scalar else []
        offer.families += equal_neighbours(members) if domain.ordered and shape.rows == 1 and is_slot else []
        offer.families += geometry(shape, members, there if domain.varies else ()) if domain.ordered else []
    if not is_scalar:
        offer.families += _compound_members(domain, site, starts, there)
    return offer


def _compound_members(
    domain: Collection[Any], site: _Site, starts: Sequence[int], there: Sequence[Expression]
) -> list[Family]:
    """Whether some member is a given compound value, where there are few such values."""
    element = domain.element
    if not isinstance(element, Record) or (element.count or math.inf) > 4 * _MOST_LEVELS:
        return []
    features = []
    for value in element:
        text = f"({', '.join(map(spell, element._fields_of(0, value)))})"
        codes = element._encode([value]).cells(0)
        tests = [is_value(element, codes, site.start + start) for start in starts]
        if domain.varies and all(map(math.isnan, codes)):  # or the padding would pass for this member
            tests = [node("given", *pair) for pair in zip(there, tests, strict=True)]
        words = Flag(f"{text} not in {site.name}", f"{text} in {site.name}")
        features.append(Feature(words.more, node("count", *tests, k=1), words))
    return listed("regions", features)


def is_inferred(domain: Domain[Any]) -> bool:
    return isinstance(domain, Table) and domain.open


def families(
    domain: Domain[Any], language: Language, promise: Sequence[float] = ()
) -> list[tuple[float, Family]]:
    """Every family with its price. Pairs of the slots with most `promise` come first within a family."""
    if not isinstance(language, Language):
        raise InputError(f"language is {language!r}; use aether.Language(without=..., named=...)")
    offer, inferred = _derive(domain, _Site()), is_inferred(domain)
    scalars = [scalar for _, scalar in offer.scalars if isinstance(scalar.scale, Scalar)]
    prices = {id(scalar): price for price, scalar in offer.scalars}
    scalars.sort(key=lambda s: -promise[next(s.expression.slots())] if len(promise) else prices[id(s)])
    total = sum(2**-price for price, _ in offer.scalars)
    values = [(price + math.log2(total), scalar) for price, scalar in offer.scalars]
    every = [
        *([Family("values", lambda: values)] if values else []),
        *listed("named", [named_feature(name, formula, domain.slots) for name, formula in language.named]),
        *offer.families,
        *alike_fields(offer.fields, inferred),
        *set_relations(scalars, offer.collections),
        *relations(scalars),
        *([] if inferred else remainders(offer.fields)),
        *calendar(offer.fields),
    ]
    chosen = [family for family in every if family.kind not in language.without]
    places = Counter(family.kind for family in chosen)
    weights = WEIGHTS | _IN_A_GRID if isinstance(domain, Grid) else WEIGHTS
    whole = sum(weights[kind] for kind in places) / (1 - POINT_SHARE)
    return [(math.log2(whole * places[family.kind] / weights[family.kind]), family) for family in chosen]
