"""The features that a domain derives, and their prices.

A price is a prefix code over the derivation: the kind of construction, the place where it applies, and the
member. Prices depend on the domain and the `Language` alone, never on the data, and Σ 2^-price ≤ 1.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import attrs

from aether._errors import InputError
from aether._language import constructions
from aether._language.constructions.aggregates import set_relations
from aether._language.constructions.quantifiers import Quantified, quantifiers
from aether._language.constructions.relations import relations
from aether._language.features import Family, Kind, listed, shared_out
from aether._language.named import named_feature, python_feature
from aether._language.offers import ON_FIELDS, Offer, Sample, Site, derive
from aether._language.points import POINT_SHARE
from aether.domains._base import Domain
from aether.domains._collections import Grid
from aether.domains._functions import Function, Functions, checked_functions
from aether.domains._scalars import Scalar
from aether.domains._table import is_inferred
from aether.domains._trees import Branching

constructions.load()

WEIGHTS: dict[Kind, float] = {
    "values": 8,
    "text": 16,
    "named": 4,
    "members": 4,
    "sets": 4,
    "counts": 3,
    "multiplicities": 4,
    "lines": 8,
    "count differences": 4,
    "comparisons": 2,
    "order": 2,
    "calendar": 2,
    "regions": 1,
    "differences": 1,
    "arithmetic": 1,
    "remainders": 0.5,
    "infinity": 0.125,
}
# Declaring a grid says that its arrangement matters, so what ignores the arrangement gives way.
_IN_A_GRID: dict[Kind, float] = {"values": 3, "comparisons": 1, "multiplicities": 2, "counts": 2}
# Few members or nodes decide a label, so one of many sums or products would often fit them by chance.
_IN_A_MEMBER: dict[Kind, float] = {"differences": 1 / 8, "arithmetic": 1 / 8, "remainders": 1 / 4}
_CLEVER: frozenset[Kind] = frozenset(
    ("comparisons", "differences", "arithmetic", "remainders", "count differences")
)


def _switched_off(kinds: Iterable[str]) -> frozenset[str]:
    chosen = frozenset([kinds] if isinstance(kinds, str) else kinds)
    if unknown := sorted(chosen - WEIGHTS.keys()):
        raise InputError(f"there is no feature family {unknown[0]!r}; choose from {', '.join(WEIGHTS)}")
    return chosen


def _formulas(named: Mapping[str, str] | Iterable[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    return tuple(sorted(dict(named).items()))


def _functions(given: Functions | tuple[tuple[str, Function], ...]) -> tuple[tuple[str, Function], ...]:
    return tuple(checked_functions(given).items())


def texts_to_forbid(given: Iterable[str]) -> tuple[str, ...]:
    texts = (given,) if isinstance(given, str) or not isinstance(given, Iterable) else tuple(given)
    if not all(isinstance(text, str) for text in texts):
        raise InputError(f"forbid is {given!r}; give names of columns, or conditions as text")
    return texts


@attrs.frozen(kw_only=True)
class Language:
    """Changes to the derived vocabulary: families to do `without`, and `named` features as formulas.

    >>> language = Language(without=["lines"], named={"bmi": "weight / height**2"})

    A `plain` language neither compares nor combines fields. Declared collections keep their counts and lines.
    `forbid` lists fields that no rule may read, and quantities or conditions as rules print them.
    `features` are functions of a value, by name.
    """

    without: frozenset[str] = attrs.field(default=frozenset[str](), converter=_switched_off)
    named: tuple[tuple[str, str], ...] = attrs.field(default=(), converter=_formulas)
    plain: bool = False
    forbid: tuple[str, ...] = attrs.field(default=(), converter=texts_to_forbid)
    features: tuple[tuple[str, Function], ...] = attrs.field(default=(), converter=_functions)


DEFAULT_LANGUAGE = Language()


def with_features(language: Language, features: Functions | None) -> Language:
    if features is None or not isinstance(language, Language):
        return language
    return attrs.evolve(language, features=dict(language.features) | checked_functions(features))


def _across(offer: Offer, site: Site, language: Language, promise: Sequence[float]) -> list[Family]:
    """The families that need all parts of the value at once."""
    ranked = sorted(offer.scalars, key=lambda p: -promise[next(p[1].expression.slots())] if promise else p[0])
    scalars = [scalar for _, scalar in ranked if isinstance(scalar.scale, Scalar)]
    found = [*set_relations(scalars, offer.collections), *quantifiers(offer)]
    found += relations([*scalars, *(field for field in offer.fields if not field.is_coded)])
    for scale, construct in ON_FIELDS:
        found += construct([field for field in offer.fields if isinstance(field.scale, scale)], site)
    return [family for family in found if not (language.plain and family.pooled)]


def _priced(
    offer: Offer, derived: Sequence[Family], language: Language, weights: Mapping[Kind, float]
) -> list[tuple[float, Family]]:
    values = shared_out(offer.scalars)
    every = [Family("values", lambda: values), *derived] if values else derived
    without = language.without | _CLEVER if language.plain else language.without
    chosen = [family for family in every if family.kind not in without]
    places = Counter(family.kind for family in chosen)
    whole = sum(weights[kind] for kind in places) / (1 - POINT_SHARE)
    return [(math.log2(whole * places[family.kind] / weights[family.kind]), family) for family in chosen]


def families(
    domain: Domain[object],
    language: Language,
    promise: Sequence[float] = (),
    sample: Sample | None = None,
    words: str = "",
) -> list[tuple[float, Family]]:
    """Every family with its price.

    Pairs of the slots with most `promise` come first within a family. A family that is `proposed` takes its
    members from the `sample`, or from the `words` of rules that are being read.
    """
    if not isinstance(language, Language):
        raise InputError(f"language is {language!r}; use aether.Language(without=..., named=...)")
    site = Site(path=domain._own_path, inferred=is_inferred(domain), sample=sample, words=words)
    offer = derive(domain, site)
    own = [named_feature(name, formula, domain.slots) for name, formula in language.named]
    own += [python_feature(name, function, domain, sample) for name, function in language.features]
    named = listed("named", own)
    derived = [*named, *offer.families, *_across(offer, site, language, list(promise))]
    own_weights = (
        _IN_A_GRID if isinstance(domain, Grid) else _IN_A_MEMBER if isinstance(domain, Branching) else {}
    )
    return _priced(offer, derived, language, WEIGHTS | own_weights)


def member_families(
    family: Quantified, language: Language, sample: Sample | None = None, words: str = ""
) -> list[tuple[float, Family]]:
    """The families of the tests inside a quantifier, with their prices. `sample` is one of members."""
    site = Site(sample=sample, words=words)
    offer = family.offer(site)
    derived = [*offer.families, *_across(offer, site, language, ())]
    return _priced(offer, derived, language, WEIGHTS | _IN_A_MEMBER)
