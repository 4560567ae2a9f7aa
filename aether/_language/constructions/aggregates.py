"""Constructions on the members of a collection: counts, multiplicities, order and membership."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise

import attrs

from aether._language.constructions.relations import difference, remainders, type_of
from aether._language.describing import over
from aether._language.expressions import Expression, node
from aether._language.features import (
    Family,
    Feature,
    Flag,
    Scale,
    evenly,
    is_numeric,
    is_ordered,
    is_whole,
    listed,
    numbers,
    span_of,
    spell_code,
)
from aether._language.operations import OPERATIONS
from aether.domains._scalars import BOOLEAN, Categories, Cyclic, Integers, Ordinal

_MOST_COUNTED_NUMBERS = 64
_MOST_SUBTRACTED_VALUES = 6
_LARGEST_GROUP = 4
_LONGEST_RUN = 32
FEW_MODULI = (2, 3)  # on a short range, larger ones would be obscure names for single values
_COMMONEST, _DISTINCT, _GROUPS = (-math.log2(share) for share in (9 / 16, 3 / 16, 4 / 16))


@attrs.frozen
class Members:
    """One scalar from each member of a collection. `subject` names it; it is empty for the input itself."""

    subject: str
    expressions: tuple[Expression, ...]
    scale: Scale
    ordered: bool = False
    different: bool = False  # no value occurs twice
    varies: bool = False  # members may be absent
    most_alike: float = math.inf  # how many members can share a value
    may_wrap: bool = False  # the type was inferred, so its ends may meet

    @property
    def noun(self) -> str:
        return self.subject or "x"

    @property
    def identities(self) -> tuple[Expression, ...]:
        return tuple(expression.identity for expression in self.expressions)

    @property
    def codes(self) -> range:
        """The values worth counting."""
        lo, hi = span_of(self.scale)
        few = isinstance(self.scale, Integers) and hi - lo < _MOST_COUNTED_NUMBERS
        if (lo, hi) == (0, 1) and (few or self.scale == BOOLEAN):  # ties go to the first: count what is there
            return range(1, -1, -1)
        return range(int(lo), int(hi) + 1) if few or isinstance(self.scale, Categories) else range(0)

    def sums(self, n: int) -> Scale:
        """The scale of a sum of n members, to which absent ones add nothing."""
        lo, hi = (n * end for end in span_of(self.scale))
        ends = (min(lo, 0), max(hi, 0)) if self.varies else (lo, hi)
        return numbers(*ends, is_whole(self.scale))

    def measure(self, op: str, scale: Scale | None = None, k: int = 0) -> Feature:
        """An operation on the members. Give `scale` where more is known of the result than it can tell."""
        args = self.identities if op == "count" or OPERATIONS[op].by_equality else self.expressions
        return over(op, self.noun, [Feature(self.noun, arg, self.scale) for arg in args], k, scale)

    def total(self) -> Feature:
        return self.measure("total", self.sums(len(self.expressions)))

    def count(self, code: int) -> Feature:
        counted = self.measure("count", k=code)
        if not self.different:
            return counted
        words = _membership(spell_code(self.scale, code), self.noun)
        return Feature(words.more, counted.expression, words)


def _membership(element: str, collection: str) -> Flag:
    return Flag(f"{element} not in {collection}", f"{element} in {collection}")


def _counts(members: Members) -> list[Family]:
    codes = members.codes
    few = len(codes) <= _MOST_SUBTRACTED_VALUES and not members.different
    pairs = list(combinations(codes, 2)) if few and (len(codes) > 2 or members.varies) else []

    def differences() -> Iterator[Feature]:
        return (difference(members.count(a), members.count(b)) for a, b in pairs)

    return [
        *evenly("counts", len(codes), lambda: map(members.count, codes)),
        *evenly("count differences", len(pairs), differences),
    ]


def _multiplicities(members: Members) -> list[Family]:
    n = len(members.expressions)
    if members.different or n < 2 or len(members.codes) == 2:
        return []
    kinds = min(n, len(members.codes) or n)
    least, most = 0 if members.varies else 1, int(min(n, members.most_alike))

    def features() -> Iterator[tuple[float, Feature]]:
        yield _COMMONEST, members.measure("commonest", numbers(least * math.ceil(n / kinds), most))
        yield _DISTINCT, members.measure("distinct", numbers(least * math.ceil(n / most), kinds))
        for size in range(1, min(most, _LARGEST_GROUP) + 1):
            groups = members.measure("groups", numbers(0, min(kinds, n // size)), size)
            yield _GROUPS + math.log2(_LARGEST_GROUP), groups

    return [Family("multiplicities", features)]


def _runs(members: Members) -> Iterator[Feature]:
    """Runs of consecutive values. Where the scale's ends meet, a member also stands past the other end."""
    n, scale, places = len(members.expressions), members.scale, members.expressions
    lo, hi = span_of(scale)

    def also(code: float, alias: float) -> tuple[Expression, ...]:
        present = Expression("count", members.identities, code)
        return (*places, node("given", present, node("constant", k=alias)))

    readings = {"": also(hi, lo - 1) if isinstance(scale, Ordinal) and scale.top_also_low else places}
    if members.may_wrap:
        readings[f" ({spell_code(scale, lo)} also high)"] = also(lo, hi + 1)
        readings[f" ({spell_code(scale, hi)} also low)"] = also(hi, lo - 1)
    if isinstance(scale, Cyclic):
        period = node("constant", k=scale.count)
        readings[""] = (*places, *(node("add", place, period) for place in places))
    longest = min(n, hi - lo + 1)
    for remark, arguments in readings.items():
        run = Expression("run", arguments)
        if len(arguments) > n >= hi - lo + 1:  # with every value present, an alias would count twice
            run = node("min", run, node("constant", k=longest))
        yield Feature(f"longest run of {members.noun}{remark}", run, numbers(not members.varies, longest))
        if not (members.varies or remark or isinstance(scale, Cyclic)):
            top = Expression("run_top", arguments, n)
            yield Feature(f"top of the full run of {members.noun}", top, scale)


def _order(members: Members) -> list[Family]:
    n, scale, noun = len(members.expressions), members.scale, members.noun
    lo, hi = span_of(scale)
    features: list[Feature] = []
    if n > 1 and is_ordered(scale):
        least, most = members.measure("min", scale), members.measure("max", scale)
        spread = attrs.evolve(difference(most, least), scale=numbers(0, hi - lo, is_whole(scale)))
        features += [least, most, spread]
        if is_numeric(scale):
            features.append(members.total())
        if members.ordered:
            for word, step in (("sorted", 1), ("sorted downwards", -1)):
                words = Flag(f"{noun} is not {word}", f"{noun} is {word}")
                features.append(Feature(words.more, node("sorted", *members.expressions[::step]), words))
    runs = (is_ordered(scale) or isinstance(scale, Cyclic)) and is_whole(scale) and 1 < n <= _LONGEST_RUN
    return listed("order", features) + listed("order", list(_runs(members)) if runs and hi - lo > 1 else [])


def aggregates(members: Members) -> list[Family]:
    """Every family over one collection."""
    return [*_counts(members), *_multiplicities(members), *_order(members)]


def parities(members: Members) -> list[Family]:
    """Remainders of the sum, or of a count where there are two values."""
    if len(members.codes) == 2 and not members.different:
        return remainders([members.count(members.codes[0])], FEW_MODULI)
    adds_up = is_numeric(members.scale) and len(members.expressions) > 1
    return remainders([members.total()], FEW_MODULI) if adds_up else []


def equal_neighbours(members: Members) -> list[Family]:
    pairs = [node("equal", *pair) for pair in pairwise(members.identities)]
    name = f"count of equal neighbours in {members.noun}"
    feature = Feature(name, node("count", *pairs, k=1), numbers(0, len(pairs)))
    return listed("comparisons", [feature] if len(pairs) > 1 else [])


def _two_collections(a: Members, b: Members) -> Iterator[Feature]:
    def found(inner: Members, outer: Members, answer: int) -> Expression:
        tests = (node("among", member, *outer.identities) for member in inner.identities)
        return node("count", *tests, k=answer)

    for inner, outer in ((a, b), (b, a)):
        words = Flag(f"all of {inner.noun} is in {outer.noun}", f"not all of {inner.noun} is in {outer.noun}")
        yield Feature(words.zero, found(inner, outer, 0), words)
    words = Flag(f"{a.noun} and {b.noun} are disjoint", f"{a.noun} and {b.noun} overlap")
    yield Feature(words.more, found(a, b, 1), words)
    yield Feature(f"count({a.noun} in {b.noun})", found(a, b, 1), numbers(0, len(a.expressions)))


def set_relations(scalars: Sequence[Feature], collections: Sequence[Members]) -> list[Family]:
    """An element in a collection; inclusion, overlap and disjointness of two."""
    typed = [(members, type_of(members.scale)) for members in collections]
    elements = [
        (scalar, members)
        for members, kind in typed
        for scalar in scalars
        if type_of(scalar.scale) == kind
        and scalar.expression not in members.expressions
        and scalar.name != f"{members.noun}[-1]"
    ]
    pairs = [(a, b) for (a, kind), (b, other) in combinations(typed, 2) if kind == other]

    def memberships() -> Iterator[Feature]:
        for scalar, members in elements:
            words = _membership(scalar.name, members.noun)
            yield Feature(words.more, node("among", scalar.expression.identity, *members.identities), words)

    return [
        *evenly("sets", len(elements), memberships),
        *evenly("sets", 4 * len(pairs), lambda: (f for a, b in pairs for f in _two_collections(a, b))),
    ]
