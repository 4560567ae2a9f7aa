"""Hypothesis strategies for aether's values, for your own tests. They need the `strategies` extra."""

from __future__ import annotations

import datetime
import math
from collections.abc import Hashable, Sequence
from functools import cache, partial
from typing import TypeVar

import attrs

from aether.domains._alias import Alias
from aether.domains._scalars import Categories, Interval

try:
    from hypothesis import strategies as st
except ImportError as error:
    raise ImportError("aether.strategies needs Hypothesis: install aether's `strategies` extra") from error

from aether import domains as d
from aether._errors import InputError
from aether._learning.learn import learn
from aether._learning.observations import Contradiction, ObservationSet, Tally, observe, tally
from aether._models.certificate import Certificate
from aether._orbits.partition import Partition
from aether.domains._base import Domain, X, check_count, check_parts, encode
from aether.domains._batch import Key
from aether.domains._collections import Collection

__all__ = ["certificates", "domains", "observation_sets", "partitions", "tallies", "values"]

Y = TypeVar("Y", bound=Hashable)

_CATEGORIES = ("a", "b", "c d", "e,'f", 0, 7, -2.5, (1, "g"))
_FIELDS = ("p", "q", "r", "two words", "class")
_SUMS = {"<start>": ["<digit>", "(<start>+<start>)"], "<digit>": ["0", "1", "2"]}


@attrs.frozen
class _Chain:
    link: bool
    rest: _Chain | None


def partitions(min_size: int = 1, max_size: int = 12) -> st.SearchStrategy[Partition]:
    """Partitions of `min_size` to `max_size` elements. Each is drawn in one way only."""
    check_count("min_size", min_size)
    check_count("max_size", max_size, min_size)

    @st.composite
    def build(draw: st.DrawFn) -> Partition:
        blocks: list[int] = []
        for _ in range(draw(st.integers(min_size, max_size))):
            blocks.append(draw(st.integers(0, max(blocks, default=-1) + 1)))
        return Partition.from_map(blocks)

    return build()


def _key(domain: Domain[object], value: object) -> Key:
    """Equal exactly for equal values, which need not be hashable."""
    return encode(domain, [value]).exact_keys()[0]


def _accepted(domain: Domain[object]) -> st.SearchStrategy[object]:
    """What `validate` takes."""
    match domain:
        case Categories():
            return st.sampled_from(domain.values)
        case d.Durations():
            return st.timedeltas(*(datetime.timedelta(seconds=end) for end in domain._reach))
        case d.Reals():
            return st.floats(*(end + 0.0 for end in domain.span))
        case Interval():
            return st.integers(*(None if math.isinf(end) else int(end) for end in domain._limits)).map(
                domain._value
            )
        case d.Text():
            return st.text(
                domain.alphabet or st.characters(), min_size=domain.min_size, max_size=domain.max_size
            )
        case d.Bytes():
            return st.binary(min_size=domain.min_size, max_size=domain.max_size)
        case d.Maybe():
            return st.just(domain._absent) | _accepted(domain.inner)
        case d.OneOf():
            return st.one_of(*map(values, domain.options))
        case d.Record():
            return st.tuples(*map(_accepted, domain.parts))
        case d.Table():
            return _accepted(domain.inner).map(lambda value: domain._decode(encode(domain.inner, [value]))[0])
        case Alias():
            return _accepted(domain._nested)
        case Collection():
            return _collections(domain)
    # Any other kind draws for itself. Hypothesis's own choices could lead it to a size without end.
    return st.integers(0, 2**64).map(lambda seed: domain.sample(1, seed=seed)[0])


def _collections(domain: Collection[object]) -> st.SearchStrategy[object]:
    fewest, most = domain.lengths[0], domain.lengths[-1]
    if isinstance(domain, d.DictOf):
        return st.dictionaries(
            values(domain._identity), _accepted(domain._values), min_size=fewest, max_size=most
        )
    key = partial(_key, domain.element) if isinstance(domain, d.SetOf) else None
    return st.lists(_accepted(domain.element), min_size=fewest, max_size=most, unique_by=key)


def values(domain: Domain[X]) -> st.SearchStrategy[X]:
    """The values of a domain, in their standard form."""
    check_parts([domain])
    return _accepted(domain).map(domain.validate)


def _scalars() -> st.SearchStrategy[Domain[object]]:
    listed = st.lists(st.sampled_from(_CATEGORIES), min_size=1, unique=True)
    return st.one_of(
        st.just(d.of(bool)),
        st.builds(d.Nominal, listed),
        st.builds(d.Ordinal, listed, top_also_low=st.booleans()),
        st.builds(d.Cyclic, listed),
        st.builds(lambda lo, width: d.Integers(lo, lo + width), st.integers(-3, 3), st.integers(0, 40)),
        st.builds(d.Integers, st.none() | st.integers(-9, 0), st.none() | st.integers(0, 10**6)),
        st.builds(d.Reals, st.none() | st.floats(-9, 0), st.none() | st.floats(0.125, 1e6)),
        st.builds(d.Dates, st.none() | st.just(datetime.date(2000, 1, 1)), st.none(), st.sampled_from("Ds")),
        st.builds(
            d.Decimals,
            st.none() | st.integers(-9, 0),
            st.none() | st.just("2.5"),
            places=st.none() | st.just(2),
        ),
        st.builds(d.Text, st.none() | st.just("ab'"), max_size=st.none() | st.integers(0, 3)),
        st.builds(d.Bytes, min_size=st.integers(0, 1)),
        st.builds(d.Durations, st.none() | st.just(0), st.none() | st.integers(1, 10**6)),
        st.sampled_from((d.Grammar(_SUMS), d.Grammar(_SUMS, start="<digit>"), d.of(_Chain))),
        st.builds(d.Json, max_depth=st.integers(0, 3), allow_nan=st.booleans()),
    )


def _suits_a_set(domain: Domain[object]) -> bool:
    """Its values are hashable, and are known to be few or else are many."""
    parts = [part for _, part in domain._walk()]
    is_tiny = domain.count is None and any(getattr(part, "max_size", None) == 0 for part in parts)
    return not is_tiny and not any(isinstance(part, d.Json | d.DictOf) for part in parts)


def _containers(parts: st.SearchStrategy[Domain[object]]) -> st.SearchStrategy[Domain[object]]:
    sizes, members = st.integers(1, 3), parts.filter(_suits_a_set)
    return st.one_of(
        st.builds(d.Record, st.dictionaries(st.sampled_from(_FIELDS), parts, min_size=1, max_size=3)),
        st.builds(d.Maybe, parts.filter(lambda part: not isinstance(part, d.Json | d.Floats))),
        st.builds(d.Floats, st.none() | st.floats(-9, 0)),
        st.builds(lambda part: d.OneOf(d.Nominal(["none"]), d.Record(some=part)), parts),
        st.builds(d.DictOf, st.sampled_from((d.Nominal("ab"), d.Integers())), parts, sizes),
        st.builds(d.Vector, parts, sizes),
        st.builds(d.ListOf, parts, sizes),
        st.builds(d.Grid, parts, sizes, sizes, wrap=st.booleans()),
        st.builds(d.BagOf, parts, sizes),
        st.builds(d.BagOf, parts, max_size=sizes),
        st.builds(lambda part, size: d.SetOf(part, min(size, part.count or size)), members, sizes),
        st.builds(d.SetOf, members, max_size=sizes),
    )


@cache
def _nested(depth: int) -> st.SearchStrategy[Domain[object]]:
    return _scalars() | _containers(_nested(depth - 1)) if depth else _scalars()


def domains(max_depth: int = 2) -> st.SearchStrategy[Domain[object]]:
    """Small domains of every kind but `Table`, with containers nested up to `max_depth` deep."""
    check_count("max_depth", max_depth)
    return _nested(max_depth)


def _pairs(domain: Domain[X], labels: Sequence[Y]) -> st.SearchStrategy[tuple[X, Y]]:
    if not len(labels):
        raise InputError("labels is empty; give at least one")
    return st.tuples(values(domain), st.sampled_from(labels))


def observation_sets(
    domain: Domain[X], labels: Sequence[Y], *, min_size: int = 1, max_size: int = 16
) -> st.SearchStrategy[ObservationSet[X, Y]]:
    """Different values of a domain, each with one of the `labels`. Never a `Contradiction`."""

    def build(pairs: list[tuple[X, Y]]) -> ObservationSet[X, Y]:
        observations = observe(domain, pairs)
        assert not isinstance(observations, Contradiction)
        return observations

    pairs = _pairs(domain, labels)
    unique = st.lists(pairs, min_size=min_size, max_size=max_size, unique_by=lambda p: _key(domain, p[0]))
    return unique.map(build)


def tallies(
    domain: Domain[X], labels: Sequence[Y], *, min_size: int = 1, max_size: int = 16
) -> st.SearchStrategy[Tally[X, Y]]:
    """Counted pairs of a value and one of the `labels`, which may repeat and conflict."""
    pairs = st.lists(_pairs(domain, labels), min_size=min_size, max_size=max_size)
    return pairs.map(lambda listed: tally(domain, listed))


def certificates(
    domain: Domain[X], labels: Sequence[Y], *, max_size: int = 16
) -> st.SearchStrategy[Certificate[X, Y]]:
    """What a brief search learns from up to `max_size` observations."""
    return observation_sets(domain, labels, max_size=max_size).map(lambda seen: learn(seen, effort=0))
