"""What lists, sets, bags and grids offer: their members one by one, and measures of them all."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from itertools import islice

import attrs

from aether._language.constructions.aggregates import (
    FEW_MODULI,
    Members,
    aggregates,
    equal_neighbours,
    parities,
)
from aether._language.constructions.geometry import Shape, geometry
from aether._language.constructions.quantifiers import scopes
from aether._language.constructions.relations import remainders
from aether._language.expressions import Expression, node
from aether._language.features import Family, Feature, Flag, listed, numbers, span_of, spell
from aether._language.offers import Offer, Site, derive
from aether._language.points import is_value
from aether.domains._base import Domain
from aether.domains._collections import Collection, Grid, SetOf, Vector
from aether.domains._paths import path_text
from aether.domains._records import Record
from aether.domains._scalars import BOOLEAN, Categories, Interval, Scalar

_MOST_LIFTED = 12
_MOST_COMPOUND_VALUES = 64


@derive.register(Grid)
def _grid(domain: Grid[object], site: Site) -> Offer:
    shape = Shape(domain.rows, domain.columns, domain.wrap)
    return _collection(Vector(domain.cell, len(shape.cells)), site, shape, shape.cells)


@derive.register(Collection)
def _row(domain: Collection[object], site: Site) -> Offer:
    longest = domain.lengths[-1]
    return _collection(domain, site, Shape(1, longest), [(place,) for place in range(longest)])


def _lifted(element: Domain[object], site: Site) -> list[Feature]:
    """What to measure on each member: its scalars and, if it is itself a collection, its summaries."""
    # A record's fields name themselves. Other members are `x[*]`, or `x[0]` would have two meanings.
    each = () if isinstance(element, Record) else (f"{path_text(site.path)}[*]",)
    offer = derive(element, Site(0, each))
    listed_families = (family for family in offer.families if not family.proposed)
    summaries = (feature for family in listed_families for _, feature in islice(family.members(), 3))
    scalars = (scalar for _, scalar in sorted(offer.scalars, key=lambda priced: priced[0]))
    features = [*islice(scalars, _MOST_LIFTED), *islice(summaries, _MOST_LIFTED)]
    return [_as_member(f) for f in features if isinstance(f.scale, Scalar) or _is_count(f)]


def _as_member(feature: Feature) -> Feature:
    """A flag becomes true or false, whatever it counts, and a name of several words gets brackets."""
    if isinstance(feature.scale, Flag):
        truth = node("compare", feature.expression, node("constant"))
        return Feature(f"({feature.name})", truth, BOOLEAN)
    is_one_term = _is_slot(feature) or re.fullmatch(r"\w+\([^()]*\)", feature.name)
    return feature if is_one_term else attrs.evolve(feature, name=f"({feature.name})")


def _is_count(feature: Feature) -> bool:
    return isinstance(feature.scale, Flag) and feature.expression.op in ("count", "missing")


def _most_alike(element: Domain[object], field: Feature) -> float:
    """How many different values of `element` can agree in one of its scalars."""
    is_product = isinstance(element, Record) and all(isinstance(part, Scalar) for part in element.parts)
    lo, hi = span_of(field.scale)
    return (element.count or 0) // (hi - lo + 1) if is_product else math.inf


def _last(element: Scalar[object], site: Site, starts: Sequence[int]) -> Feature:
    """The last member of a list; missing if it is empty."""
    members = (derive(element, site.at(start)).fields[0].expression for start in starts)
    lengths = (node("equal", site.slot, node("constant", k=at + 1)) for at in range(len(starts)))
    ends = (node("given", *pair) for pair in zip(lengths, members, strict=True))
    return Feature(f"{site.name}[-1]", node("max", *ends), element)


def _collection(
    domain: Collection[object], site: Site, shape: Shape, steps: Sequence[Sequence[int]]
) -> Offer:
    offer, element = Offer(), domain.element
    starts = domain._starts(0)
    there = [node("subtract", site.slot, node("constant", k=place)) for place in range(len(steps))]
    if domain.varies:
        length = Feature(f"len({site.name})", site.slot, numbers(0, len(steps)))
        offer.scalars.append((float(domain.ordered), length))
        offer.families += remainders([length], FEW_MODULI)
    if domain.ordered:
        # The first members of a list are the likeliest to matter.
        falling = [1 + math.log2((place + 1) * (place + 2)) for place in range(len(steps))]
        prices = falling if domain.varies else shape.cell_prices()
        for start, step, price, present in zip(starts, steps, prices, there, strict=True):
            member = derive(element, site.at(start, *step))
            member = member.guarded(present) if domain.varies else member
            offer.add(attrs.evolve(member, fields=[], scopes=[]), price)
        if domain.varies and isinstance(element, Categories | Interval) and len(steps) > 1:
            offer.scalars.append((prices[0], _last(element, site, starts)))
    for feature in _lifted(element, site):
        members = _members(domain, site, feature, starts, there)
        offer.families += aggregates(members)
        if _is_scalar(element):
            offer.families += parities(members)
        if _is_slot(feature):
            offer.collections.append(members)
            offer.families += equal_neighbours(members) if domain.ordered and shape.rows == 1 else []
        if domain.ordered:
            offer.families += geometry(shape, members, there if domain.varies else ())
    offer.families += _compound_members(domain, site, starts, there)
    size = site.slot if domain.varies else node("constant", k=len(steps))
    noun = f"item of {site.subject}" if site.subject else "item"
    offer.scopes += scopes(element, [site.start + start for start in starts], size, noun, site.subject)
    return offer


def _is_scalar(element: Domain[object]) -> bool:
    return len(element.slots) == 1 and not element.slots[0].path


def _is_slot(feature: Feature) -> bool:
    return feature.expression.identity.op == "slot"


def _members(
    domain: Collection[object],
    site: Site,
    feature: Feature,
    starts: Sequence[int],
    there: Sequence[Expression],
) -> Members:
    """One feature of the element, on every member."""
    element, is_slot = domain.element, _is_slot(feature)
    expressions = [feature.expression.shifted(site.start + start) for start in starts]
    if domain.varies and not is_slot:
        expressions = [node("given", *pair) for pair in zip(there, expressions, strict=True)]
    is_itself = _is_scalar(element) and (is_slot or feature.name.strip("()") == f"{path_text(site.path)}[*]")
    subject = site.subject if is_itself else feature.name
    if site.subject and isinstance(element, Record):
        subject = f"{site.subject}{'.' if feature.name.isidentifier() else ': '}{feature.name}"
    is_set = isinstance(domain, SetOf)
    return Members(
        subject,
        tuple(expressions),
        feature.scale,
        ordered=domain.ordered,
        different=is_set and _is_scalar(element),
        varies=domain.varies or not is_slot or element.slots[int(feature.expression.identity.k)].optional,
        most_alike=_most_alike(element, feature) if is_set and element.count and is_slot else math.inf,
    )


def _compound_members(
    domain: Collection[object], site: Site, starts: Sequence[int], there: Sequence[Expression]
) -> list[Family]:
    """Whether some member is a given compound value, where there are few such values."""
    element = domain.element
    if not isinstance(element, Record) or (element.count or math.inf) > _MOST_COMPOUND_VALUES:
        return []
    features = []
    for value in element:
        text = f"({', '.join(map(spell, element._fields_of(0, value)))})"
        codes = element._encode([value]).cells(0)
        tests = [is_value(element, codes, site.start + start) for start in starts]
        if domain.varies and all(code != code for code in codes):  # or the padding would pass for this member
            tests = [node("given", *pair) for pair in zip(there, tests, strict=True)]
        words = Flag(f"{text} not in {site.name}", f"{text} in {site.name}")
        features.append(Feature(words.more, node("count", *tests, k=1), words))
    return listed("regions", features)
