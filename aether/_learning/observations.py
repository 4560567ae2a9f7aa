"""What has been seen of a function.

`ObservationSet`s form a join-semilattice in which `Contradiction` absorbs everything. `Tally`s form a
commutative monoid. Both key a point by its exact `Key`, in a persistent map, so that adding one
observation does not copy the rest.
"""

from __future__ import annotations

import math
import reprlib
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Generic, TypeVar

import attrs

from aether._errors import InputError
from aether._orbits.keys import is_missing
from aether.domains._base import Domain, X, check_parts, encode
from aether.domains._batch import Batch, Key
from aether.domains._scalars import is_number, plain

if TYPE_CHECKING:
    from rpds import HashTrieMap

Y = TypeVar("Y", bound=Hashable)
_K = TypeVar("_K")
_V = TypeVar("_V")


def points_of(domain: Domain[object], keys: Iterable[Key]) -> Batch:
    return Batch.of_keys(list(keys), len(domain.slots))


def _empty_map() -> HashTrieMap[_K, _V]:
    from rpds import HashTrieMap

    return HashTrieMap()


def checked_label(label: Y) -> Y:
    if type(label) in (str, int, bool):
        return label
    if not isinstance(label, Hashable) or (label is not None and is_missing(label)):
        raise InputError(f"{reprlib.repr(label)} cannot be a label: it must be hashable and equal itself")
    return plain(label)  # type: ignore[no-any-return]


def _keyed(domain: Domain[X], pairs: Iterable[tuple[object, Y]]) -> list[tuple[Key, Y]]:
    check_parts([domain])
    values, labels = [], []
    for pair in pairs.items() if isinstance(pairs, Mapping) else pairs:
        try:
            value, label = pair
        except (TypeError, ValueError):
            raise InputError(f"{reprlib.repr(pair)} is not a pair (value, label)") from None
        values.append(value)
        labels.append(checked_label(label))
    return list(zip(encode(domain, values).exact_keys(), labels, strict=True))


def _check_same_domain(left: Domain[object], right: Domain[object]) -> None:
    if left != right:
        raise InputError(f"observations of different domains cannot be joined: {left} and {right}")


@attrs.frozen
class Contradiction(Generic[X, Y]):
    """⊥: one `point` was seen with two `labels`, so no function fits. All contradictions are equal."""

    point: X = attrs.field(eq=False)
    labels: tuple[Y, Y] = attrs.field(eq=False)

    def observe(self, x: X, y: Y) -> Contradiction[X, Y]:
        return self

    def join(self, other: ObservationSet[X, Y] | Contradiction[X, Y]) -> Contradiction[X, Y]:
        return self

    def __str__(self) -> str:
        return f"contradiction: {self.point!r} is labelled both {self.labels[0]!r} and {self.labels[1]!r}"


@attrs.frozen(repr=False)
class ObservationSet(Generic[X, Y]):
    """A partial function: points of a domain, each with one label. Made by `observe`.

    The `post:` lines here are contracts, which `proofs/` checks exhaustively on small domains.
    """

    domain: Domain[X]
    _labels: HashTrieMap[Key, Y] = attrs.field(factory=_empty_map)

    def observe(self, x: X, y: Y) -> ObservationSet[X, Y] | Contradiction[X, Y]:
        """These observations and one more.

        post: isinstance(_, Contradiction) == any(seen == x and label != y for seen, label in self)
        post: isinstance(_, Contradiction) or set(_) == {*self, (x, y)}
        post: isinstance(_, Contradiction) or len(_) == len(dict(_))
        post: isinstance(_, ObservationSet) or (_.point == x and _.labels == (dict(self)[x], y))
        """
        return self._with(_keyed(self.domain, [(x, y)]))

    def join(
        self, other: ObservationSet[X, Y] | Contradiction[X, Y]
    ) -> ObservationSet[X, Y] | Contradiction[X, Y]:
        """Everything that either has seen.

        post: isinstance(other, ObservationSet) or _ is other
        post: _ is other or isinstance(_, Contradiction) == any(dict(self).get(x, y) != y for x, y in other)
        post: isinstance(_, Contradiction) or set(_) == {*self, *other}
        post: isinstance(_, Contradiction) or len(_) == len(dict(_))
        """
        if isinstance(other, Contradiction):
            return other
        _check_same_domain(self.domain, other.domain)
        smaller, larger = sorted((other, self), key=len)
        return larger._with(smaller._in_order())

    def _in_order(self) -> list[tuple[Key, Y]]:
        return sorted(self._labels.items(), key=lambda item: item[0])

    def _with(self, entries: Iterable[tuple[Key, Y]]) -> ObservationSet[X, Y] | Contradiction[X, Y]:
        old = self._labels
        new: dict[Key, Y] = {}
        for key, label in entries:
            first = old[key] if key in old else new.setdefault(key, label)
            if first != label:
                point = self.domain._decode(points_of(self.domain, [key]))[0]
                return Contradiction(point, (first, label))
        return ObservationSet(self.domain, old.update(new))

    def _entries(self) -> tuple[Batch, list[Y], list[float]]:
        keys = sorted(self._labels.keys())
        return points_of(self.domain, keys), [self._labels[key] for key in keys], [1.0] * len(keys)

    def __iter__(self) -> Iterator[tuple[X, Y]]:
        points, labels, _ = self._entries()
        return zip(self.domain._decode(points), labels, strict=True)

    def __len__(self) -> int:
        return len(self._labels)

    def __repr__(self) -> str:
        return f"<ObservationSet of {len(self):,} points>"


@attrs.frozen(repr=False)
class Tally(Generic[X, Y]):
    """How often each point was seen with each label. Labels may conflict. Made by `tally`."""

    domain: Domain[X]
    _counts: HashTrieMap[tuple[Key, Y], float] = attrs.field(factory=_empty_map)

    def observe(self, x: X, y: Y, weight: float = 1) -> Tally[X, Y]:
        """These counts and one more observation."""
        return self._with(zip(_keyed(self.domain, [(x, y)]), [weight], strict=True))

    def __add__(self, other: Tally[X, Y]) -> Tally[X, Y]:
        _check_same_domain(self.domain, other.domain)
        smaller, larger = sorted((other, self), key=len)
        return larger._with(smaller._counts.items())

    def _with(self, entries: Iterable[tuple[tuple[Key, Y], float]]) -> Tally[X, Y]:
        old = self._counts
        new: dict[tuple[Key, Y], float] = {}
        for key, weight in entries:
            if not (is_number(weight) and 0 <= weight < math.inf):
                raise InputError(f"a weight is {weight!r}; weights are finite numbers, 0 or more")
            if weight:
                new[key] = (new.get(key) or old.get(key, 0)) + plain(weight)
        return Tally(self.domain, old.update(new))

    def _entries(self) -> tuple[Batch, list[Y], list[float]]:
        keys = sorted(self._counts.keys(), key=lambda key: (key[0], repr(key[1])))
        points = points_of(self.domain, (point for point, _ in keys))
        return points, [label for _, label in keys], [self._counts[key] for key in keys]

    @property
    def total(self) -> float:
        """The weight of all observations."""
        return math.fsum(self._counts.values())

    def __iter__(self) -> Iterator[tuple[X, Y, float]]:
        points, labels, counts = self._entries()
        return zip(self.domain._decode(points), labels, counts, strict=True)

    def __len__(self) -> int:
        return len(self._counts)

    def __repr__(self) -> str:
        return f"<Tally of {self.total:,g} observations>"


def observe(
    domain: Domain[X], pairs: Iterable[tuple[X, Y]] = ()
) -> ObservationSet[X, Y] | Contradiction[X, Y]:
    """Pairs of a value and its label, as a partial function; a `Contradiction` if two of them disagree.

    >>> from aether import domains as d
    >>> print(observe(d.Integers(0, 9), [(3, "odd"), (3, "even")]))
    contradiction: 3 is labelled both 'odd' and 'even'
    """
    return ObservationSet[X, Y](domain)._with(_keyed(domain, pairs))


def tally(
    domain: Domain[X], pairs: Iterable[tuple[X, Y]] = (), *, weights: Iterable[float] | None = None
) -> Tally[X, Y]:
    """Pairs of a value and its label, counted. A weight of 2 is the pair given twice."""
    keyed = _keyed(domain, pairs)
    listed = [1] * len(keyed) if weights is None else list(weights)
    if len(listed) != len(keyed):
        raise InputError(f"there are {len(listed):,} weights for {len(keyed):,} pairs; give one each")
    return Tally[X, Y](domain)._with(zip(keyed, listed, strict=True))
