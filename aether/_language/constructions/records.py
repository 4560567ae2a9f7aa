"""What scalars, records, unions, optional parts and tables offer."""

from __future__ import annotations

import math

import attrs

from aether._language.conditions import missing_flag
from aether._language.constructions.quantifiers import alike_parts
from aether._language.describing import applied
from aether._language.expressions import node
from aether._language.features import CODED, Feature, listed, spell
from aether._language.offers import Offer, Site, derive
from aether.domains._paths import Aspect
from aether.domains._records import Maybe, OneOf, Record
from aether.domains._scalars import BOOLEAN, Decimals, Ordinal, Scalar
from aether.domains._table import Table


@derive.register(Scalar)
def scalar(domain: Scalar[object], site: Site) -> Offer:
    """A text or a tree is a field, but is not itself compared with constants."""
    expression = node("position", site.slot) if isinstance(domain, Ordinal) else site.slot
    feature = Feature(spell(site.columns[site.start]) if site.columns else site.name, expression, domain)
    return Offer([(0.0, feature)] if isinstance(domain, CODED) else [], [feature])


@derive.register(Decimals)
def _decimals(domain: Decimals, site: Site) -> Offer:
    """Its nearest double, and how many places it has."""
    text = scalar(domain, site).fields[0]
    number = attrs.evolve(applied("spelt_number", text, k=False), scale=domain._reals)
    return Offer([(0.0, number)], [number], listed("counts", [applied("decimal_places", text)]))


@derive.register(Maybe)
def _maybe(domain: Maybe[object], site: Site) -> Offer:
    if isinstance(domain.inner, Scalar):
        offer = derive(domain.inner, site)
        offer.fields = [attrs.evolve(field, optional=True) for field in offer.fields]
        if isinstance(domain.inner, CODED):  # whose atoms include "is missing"
            return attrs.evolve(offer, scalars=[(0.0, field) for field in offer.fields])
        absent = missing_flag(offer.fields[0])
    else:
        offer = derive(domain.inner, site.at(1)).guarded(site.slot)
        absent = missing_flag(Feature(site.name, site.slot, BOOLEAN))
    return attrs.evolve(offer, scalars=[(1.0, absent), *((price + 1, each) for price, each in offer.scalars)])


@derive.register(Record)
def _record(domain: Record, site: Site) -> Offer:
    offer, sites = Offer(), []
    for name, (part, place) in zip(domain.names, domain._places, strict=True):
        sites.append(site.at(place.start, name))
        offer.add(derive(part, sites[-1]), math.log2(len(domain.parts)))
    offer.scopes += [] if site.inferred else alike_parts(domain.parts, sites)
    return offer


@derive.register(OneOf)
def _one_of(domain: OneOf, site: Site) -> Offer:
    """Which option a value is, and what each option offers where it is that one."""
    offer = Offer()
    offer.add(derive(domain.slots[0].scalar, site.at(0, Aspect.TYPE)), 1)
    for tag, (name, (option, place)) in enumerate(zip(domain.names, domain._places, strict=True)):
        own = derive(option, site.at(place.start, name)).guarded(node("count", site.slot, k=float(tag)))
        offer.add(own, 1 + math.log2(len(domain.options)))
    return offer


@derive.register(Table)
def _table(domain: Table, site: Site) -> Offer:
    return derive(domain.inner, site if site.path else attrs.evolve(site, columns=domain.columns))
