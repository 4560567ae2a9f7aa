"""`some`, `every` and counts over members that pass a conjunction of tests.

There are too many such features to list. The search proposes them, and this module builds and prices them.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

import attrs

from aether._language.conditions import Condition, conjunction_bits
from aether._language.constructions.relations import type_of
from aether._language.describing import applied, constant, listing, over, quantified, slot_name
from aether._language.expressions import Expression, node
from aether._language.features import Each, Family, Feature, Scale, is_numeric, is_ordered, listed, numbers
from aether._language.offers import Offer, Scope, Site, derive
from aether._language.prices import is_short
from aether.domains._base import Domain
from aether.domains._records import Record
from aether.domains._scalars import BOOLEAN, Categories, Interval, Scalar

Quantifier = Literal["some", "count", "every"]

_SHARES: dict[Quantifier, float] = {"some": 1 / 2, "count": 1 / 4, "every": 1 / 4}
_FEWEST_ALIKE = 3
_MOST_OUTSIDE = 32


def each(noun: str, element: Domain[object]) -> Each:
    """The scale of an operation that gives values of `element`, each as a tuple of cells."""
    names = (slot_name(slot) if slot.path else "value" for slot in element.slots)
    return Each(noun, tuple(zip(names, (slot.scalar for slot in element.slots), strict=True)))


def _listed(scale: Each, size: Expression, cells: Sequence[Sequence[Expression]]) -> Feature:
    args = (size, *(cell for member in cells for cell in member))
    return Feature(scale.noun, Expression("listed", args, (scale.noun, *dict(scale.slots))), scale)


def _is_worth_it(element: Domain[object]) -> bool:
    """Of a few values, `count` already says all that there is to say."""
    scalar = element.slots[0].scalar
    is_few = isinstance(scalar, Categories) or (isinstance(scalar, Interval) and is_short(scalar))
    return len(element.slots) > 1 or not is_few


def _measures(cells: Sequence[Feature]) -> list[Feature]:
    """What to say of one field across all members."""
    ops = ["distinct", "commonest"] + (["min", "max", "total"] if is_numeric(cells[0].scale) else [])
    return [over(op, "field", cells) for op in ops]


def _over_fields(element: Domain[object], starts: Sequence[int], name: str) -> Iterator[Scope]:
    """The members' fields of one type, as members themselves. Categories need only be equally many."""
    groups: dict[object, list[int]] = defaultdict(list)
    for place, slot in enumerate(element.slots):
        if isinstance(slot.scalar, Categories | Interval):
            groups[slot.scalar.count if isinstance(slot.scalar, Categories) else slot.scalar].append(place)
    for places in (group for group in groups.values() if len(group) >= _FEWEST_ALIKE):
        slots = [element.slots[place] for place in places]
        measures = [
            _measures([Feature("", node("slot", k=start + place), slot.scalar) for start in starts])
            for place, slot in zip(places, slots, strict=True)
        ]
        noun = f"field of {listing(list(map(slot_name, slots)), 'fields')}{name and f' in {name}'}"
        kind = Record({each.name: each.scale for each in measures[0] if isinstance(each.scale, Scalar)})
        cells = [[measure.expression for measure in field] for field in measures]
        yield Scope(_listed(each(noun, kind), constant(len(cells)).expression, cells), kind, len(cells))


def scopes(
    element: Domain[object], starts: Sequence[int], size: Expression, noun: str, name: str
) -> list[Scope]:
    """For members laid out from these `starts`, of which the first `size` are there."""
    if len(starts) < 2 or not _is_worth_it(element):
        return []
    cells = [[node("slot", k=start + at) for at in range(len(element.slots))] for start in starts]
    members = Scope(_listed(each(noun, element), size, cells), element, len(starts))
    return [members, *_over_fields(element, starts, name)]


def alike_parts(parts: Sequence[Domain[object]], sites: Sequence[Site]) -> list[Scope]:
    """The fields of a record that have one type are members too."""
    groups: dict[Domain[object], list[Site]] = defaultdict(list)
    for part, site in zip(parts, sites, strict=True):
        groups[part].append(site)
    found = []
    for part, group in groups.items():
        if len(group) >= _FEWEST_ALIKE or len(part.slots) > 1:
            name, size = listing([site.name for site in group], "fields"), constant(len(group)).expression
            found += scopes(part, [site.start for site in group], size, f"one of {name}", name)
    return [attrs.evolve(scope, pooled=True) for scope in found]


@attrs.frozen(kw_only=True)
class Quantified(Family):
    """The features over one scope. Its tests read a member's slots, and then the fields from `outside`."""

    scope: Scope
    outside: tuple[Feature, ...]

    @property
    def slots(self) -> tuple[tuple[str, Scale], ...]:
        assert isinstance(self.scope.source.scale, Each)
        return self.scope.source.scale.slots

    def offer(self, site: Site) -> Offer:
        """What a member offers, and how it compares with the fields outside."""
        element, width = self.scope.element, len(self.slots)
        offer = derive(element, site if isinstance(element, Record) else site.at(0, "value"))
        own = {field.name for field in offer.fields}
        comparisons = []
        for place, field in enumerate(self.outside, width):
            slot = node("slot", k=place)
            name = f"x.{field.name}" if field.name in own else field.name
            expression = slot if field.expression.op == "slot" else node("position", slot)
            other = Feature(name, expression, field.scale)
            comparisons += [
                applied("compare" if is_ordered(other.scale) else "equal", inner, other)
                for inner in offer.fields
                if type_of(inner.scale) == type_of(other.scale)
            ]
        return attrs.evolve(offer, families=[*offer.families, *listed("comparisons", comparisons)], scopes=[])

    def feature(self, quantifier: Quantifier, tests: Sequence[Condition]) -> tuple[float, Feature]:
        """With its price: the quantifier, then the tests."""
        price = conjunction_bits([test.bits for test in tests])
        source, outside, tests = self._narrowed(tests)
        feature = quantified("failing" if quantifier == "every" else "passing", source, outside, tests)
        if quantifier == "count":
            name = f"count({source.name} with {' and '.join(map(str, tests))})"
            feature = Feature(name, feature.expression, numbers(0, self.scope.most))
        for guard in self.scope.guards:
            feature = attrs.evolve(feature, expression=node("given", guard, feature.expression))
        return price - math.log2(_SHARES[quantifier]), feature

    def _narrowed(self, tests: Sequence[Condition]) -> tuple[Feature, list[Expression], list[Condition]]:
        """The source and the fields outside, cut down to what the tests read, and the tests on those."""
        source, width = self.scope.source, len(self.slots)
        used = sorted({slot for test in tests for slot in test.expression.slots()})
        inner, outer = [at for at in used if at < width], [at for at in used if at >= width]
        if source.expression.op == "listed":
            size, *cells = source.expression.args
            members = [[cells[start + at] for at in inner] for start in range(0, len(cells), width)]
            source = _listed(Each(source.name, tuple(self.slots[at] for at in inner)), size, members)
        else:
            inner = list(range(width))
        places = {old: new for new, old in enumerate(inner + outer)}

        moved = [test._reading(test.feature.expression.moved(places.__getitem__)) for test in tests]
        return source, [self.outside[at - width].expression.identity for at in outer], moved


def quantifiers(offer: Offer) -> list[Family]:
    """A family for each scope."""
    families: list[Family] = []
    for scope in offer.scopes:
        inside = set(scope.source.expression.slots())
        types = {type_of(slot.scalar) for slot in scope.element.slots}
        outside = [
            field
            for field in offer.fields
            if field.expression.identity.op == "slot"
            and type_of(field.scale) in types
            and field.scale != BOOLEAN  # `gift and gift = express` is a riddle for `express`
            and inside.isdisjoint(field.expression.slots())
        ]
        beside = tuple(outside[:_MOST_OUTSIDE])
        families.append(
            Quantified("members", tuple, proposed=True, pooled=scope.pooled, scope=scope, outside=beside)
        )
    return families
