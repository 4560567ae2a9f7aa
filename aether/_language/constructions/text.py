"""What a text offers: its length, and a feature for every pattern, of which a sample proposes some."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import starmap

import attrs

from aether._language.constructions.records import scalar
from aether._language.constructions.relations import remainders
from aether._language.describing import applied
from aether._language.evaluator import Evaluator
from aether._language.expressions import Expression
from aether._language.features import Endless, Family, Feature, Priced, numbers
from aether._language.offers import Offer, Site, derive
from aether._language.patterns import CLASSES, Pattern, pattern_bits, set_bits
from aether._language.substrings import Sought
from aether._language.text_proposals import Texts, balances, proposals
from aether.domains._batch import as_objects
from aether.domains._scalars import Characters

_SHARES = {
    "contains": 0.4,
    "starts_with": 0.15,
    "ends_with": 0.15,
    "times_in": 0.1,
    "has_only": 0.07,
    "is_text": 0.06,
    "compare": 0.04,  # of two counts
    "largest_number": 0.03,
}
_BLOCKS = (2, 4)  # of characters, as in hexadecimal and base64
_EMPTY_SHARE = 0.25
_MOST_KEPT = 2048
_PARTS = 10  # of the rows, each of which proposes patterns


def _alphabet(text: Feature) -> str | None:
    return text.scale._letters if isinstance(text.scale, Characters) else None


def _price(text: Feature, expression: Expression, surcharge: float = 0) -> float | None:
    """None unless it is one of the text's features."""
    op, k, alphabet = expression.op, expression.k, _alphabet(text)
    if op == "compare":
        if not all(arg.op == "times_in" and arg.args == (text.expression,) for arg in expression.args):
            return None
        bits = sum(pattern_bits(arg.k, alphabet) for arg in expression.args)
    elif op not in _SHARES or expression.args != (text.expression,):
        return None
    elif op == "is_text":
        bits = pattern_bits(k, alphabet) - math.log2(1 - _EMPTY_SHARE) if k else -math.log2(_EMPTY_SHARE)
    else:
        bits = 0 if op == "largest_number" else (set_bits if op == "has_only" else pattern_bits)(k, alphabet)
    return surcharge + bits - math.log2(_SHARES[op])


_OF_CLASSES: list[Sought] = [
    (op, (name,)) for op in ("contains", "starts_with", "ends_with", "times_in") for name in CLASSES
]


def _priced(text: Feature, feature: Feature) -> Priced:
    price = _price(text, feature.expression)
    assert price is not None
    return price, feature


@lru_cache(maxsize=64)
def _speller(text: Feature) -> Callable[[str, Pattern], Priced]:
    """A discovery proposes much the same patterns after each surprise, and they are slow to put in words."""
    return lru_cache(maxsize=_MOST_KEPT)(lambda op, k: _priced(text, applied(op, text, k=k)))


def _members(text: Feature, site: Site, parts: int) -> Iterator[Priced]:
    spelt, found = _speller(text), list[Sought]()
    if site.sample is not None:
        cells = as_objects(Evaluator(site.sample.points).exact(text.expression)).tolist()
        sample = Texts.of(cells, site.sample, site.inferred)
        found = proposals(sample, _alphabet(text), site.inferred, parts)
        yield from starmap(spelt, found)
        for pair in () if site.inferred else balances(sample):
            yield _priced(text, applied("compare", *(spelt("times_in", sign)[1] for sign in pair)))
    if not site.inferred:
        yield _priced(text, applied("largest_number", text))
        yield from (spelt(*sought) for sought in _OF_CLASSES if sought not in found)


def pattern_family(text: Feature, site: Site, parts: int = _PARTS, surcharge: float = 0) -> Family:
    """For any feature whose cells are `str`. A column of a table gets only words, prefixes and suffixes."""

    def members() -> Iterator[Priced]:
        return ((price + surcharge, feature) for price, feature in _members(text, site, parts))

    price = partial(_price, text, surcharge=surcharge)
    return Endless("text", members, proposed=True, subject=text, price=price)


def text_offer(text: Feature, site: Site) -> Offer:
    family = pattern_family(text, site)
    if site.inferred:
        return Offer([], [text], [family])
    length = applied("text_length", text)
    if isinstance(text.scale, Characters) and (text.scale.min_size or text.scale.max_size is not None):
        longest = math.inf if text.scale.max_size is None else text.scale.max_size
        length = attrs.evolve(length, scale=numbers(text.scale.min_size, longest))
    return Offer([(0.0, length)], [text], [family, *remainders([length], _BLOCKS)])


@derive.register(Characters)
def _text(domain: Characters[object], site: Site) -> Offer:
    return text_offer(scalar(domain, site).fields[0], site)
