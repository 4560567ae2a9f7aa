"""How a type says which features it has. The modules of `constructions` register here."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, singledispatch
from typing import Any, Protocol, TypeVar

import attrs

from aether._arrays import Doubles, Indices
from aether._errors import InputError
from aether._language.expressions import Expression, node
from aether._language.features import Family, Feature, Priced, spell
from aether.domains._base import Domain
from aether.domains._batch import Batch
from aether.domains._paths import Step, path_text


class Sample(Protocol):
    """Labelled points of the whole domain. They may decide which features are tried, and never a price."""

    @property
    def points(self) -> Batch: ...
    @property
    def labels(self) -> Indices: ...
    @property
    def weights(self) -> Doubles: ...


@attrs.frozen
class Site:
    """Where a part of the value lies."""

    start: int = 0
    path: tuple[Step, ...] = ()
    columns: Sequence[str] = ()  # the names of the slots, in a table
    inferred: bool = False  # the types were guessed from a table's cells
    sample: Sample | None = None
    words: str = ""  # rules that are being read back, whose features should be among those proposed

    def at(self, offset: int, *steps: Step) -> Site:
        path = (*self.path, *steps)
        return Site(self.start + offset, path, self.columns, self.inferred, self.sample, self.words)

    @property
    def subject(self) -> str:
        return spell(path_text(self.path)) if self.path else ""

    @property
    def name(self) -> str:
        return self.subject or "x"

    @property
    def slot(self) -> Expression:
        return node("slot", k=self.start)


@attrs.frozen
class Scope:
    """Members to say `some` and `every` of.

    `source` has the scale `Each`, and gives each member as the cells of a value of `element`.
    """

    source: Feature
    element: Domain[object]
    most: float  # members in one value
    guards: tuple[Expression, ...] = ()  # it is missing unless these are positive
    pooled: bool = False  # the members are separate fields that merely share a type


@attrs.define
class Offer:
    """What a part of the value offers to its container."""

    scalars: list[Priced] = attrs.Factory(list)  # to compare with constants, and with each other
    fields: list[Feature] = attrs.Factory(list)  # the scalars, of any type, that are in no collection
    families: list[Family] = attrs.Factory(list)
    collections: list[Any] = attrs.Factory(list)  # the `Members` that other scalars can be looked for in
    scopes: list[Scope] = attrs.Factory(list)

    def add(self, other: Offer, price: float) -> None:
        self.scalars += [(price + own, scalar) for own, scalar in other.scalars]
        self.fields += other.fields
        self.families += other.families
        self.collections += other.collections
        self.scopes += other.scopes

    def guarded(self, present: Expression) -> Offer:
        """The offer of a part that may be absent, whose measures are then missing."""
        families = [attrs.evolve(each, members=partial(_guarded, each, present)) for each in self.families]
        scopes = [attrs.evolve(scope, guards=(*scope.guards, present)) for scope in self.scopes]
        fields = [attrs.evolve(field, optional=True) for field in self.fields]
        return Offer(self.scalars, fields, families, [], scopes)


def _guarded(family: Family, present: Expression) -> Iterator[Priced]:
    for price, feature in family.members():
        yield price, attrs.evolve(feature, expression=node("given", present, feature.expression))


@singledispatch
def derive(domain: Domain[object], site: Site) -> Offer:
    """What a part of the value offers. A type adds its case with `@derive.register`."""
    raise InputError(f"no features are known for {domain!r}; use the domains of aether.domains")


OnFields = TypeVar("OnFields", bound=Callable[[Sequence[Feature], Site], Iterable[Family]])
ON_FIELDS: list[tuple[type, Callable[[Sequence[Feature], Site], Iterable[Family]]]] = []


def on_fields(scale: type) -> Callable[[OnFields], OnFields]:
    """Register families over all the fields of a value that have this type, wherever they lie."""

    def register(families: OnFields) -> OnFields:
        ON_FIELDS.append((scale, families))
        return families

    return register
