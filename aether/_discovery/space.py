"""The inputs that may be asked about: a domain less what `where` excludes, or a given pool."""

from __future__ import annotations

from collections.abc import Callable, Container
from contextlib import suppress
from typing import Any, Generic

import attrs
import numpy as np
from numpy.random import Generator

from aether._discovery.variation import Variation, parts_of
from aether._language.conditions import Mask
from aether._learning.observations import keys_of
from aether.domains._base import Codes, Domain, X, enumerate_codes
from aether.domains._records import Record, _row_class

MOST_LISTED = 1 << 15
_MOST_DRAWN_CELLS = 1 << 21
_MOST_DRAWS = 1 << 17
_TRIAL = 256
_REFUSED = object()


def distinct(codes: Codes) -> Codes:
    """The first of each group of equal points, in their order."""
    keys = keys_of(codes)
    firsts = dict(zip(reversed(keys), range(len(keys) - 1, -1, -1), strict=True))
    return codes[:, sorted(firsts.values())]


def some(codes: Codes, n: int, random: Generator) -> Codes:
    """`n` of the points, with repeats; none if there are none."""
    return codes[:, random.integers(codes.shape[1], size=n)] if codes.shape[1] else codes


def _built(domain: Domain[Any], codes: Codes) -> list[Any]:
    """The values, with `_REFUSED` for each whose class raises `ValueError` when it is built."""
    with suppress(ValueError):
        return domain._decode(codes)
    if codes.shape[1] == 1:
        return [_REFUSED]
    if not isinstance(domain, Record):
        return [_built(domain, codes[:, [at]])[0] for at in range(codes.shape[1])]
    values: list[Any] = []
    for row in zip(*(_built(*part) for part in parts_of(domain, codes)), strict=True):
        values.append(_REFUSED)
        if not any(field is _REFUSED for field in row):
            with suppress(ValueError):
                fields = dict(zip(domain.names, row, strict=True))
                values[-1] = domain._build(**fields) if domain._build else _row_class(domain.names)._make(row)
    return values


@attrs.frozen(eq=False)
class Space(Generic[X]):
    """`listed` holds every input, if they are few. `variation` is None if no new point may be made."""

    domain: Domain[X]
    where: Callable[[X], object] | None
    variation: Variation | None
    listed: Codes | None = None
    picky: bool = True  # whether enough points are excluded to test candidates before they are ranked

    @classmethod
    def of(cls, domain: Domain[X], where: Callable[[X], object] | None, most_listed: int = 0) -> Space[X]:
        space = cls(domain, where, Variation.of(domain))
        if domain.count is not None and domain.count <= max(MOST_LISTED, most_listed):
            every = np.concatenate(list(enumerate_codes(domain)), axis=1)
            space = attrs.evolve(space, listed=space.admitted(every))
        trial = domain._draw(_TRIAL, np.random.default_rng(0))
        return attrs.evolve(space, picky=where is not None or not space.allows(trial).all())

    @classmethod
    def of_pool(cls, domain: Domain[X], where: Callable[[X], object] | None, pool: Codes) -> Space[X]:
        space = cls(domain, where, None, picky=where is not None)
        return attrs.evolve(space, listed=space.admitted(distinct(pool)))

    def allows(self, codes: Codes) -> Mask:
        """Which points are inputs. One that the user's own class refuses to build is not."""
        values, where = _built(self.domain, codes), self.where
        return np.array([v is not _REFUSED and (where is None or bool(where(v))) for v in values], bool)

    def admitted(self, codes: Codes) -> Codes:
        return codes[:, self.allows(codes)] if self.picky else codes

    def draw(self, n: int, random: Generator) -> Codes:
        """Up to `n` random candidates, with repeats. Where most points are excluded there are fewer."""
        if self.listed is not None:
            return some(self.listed, n, random)
        return self.admitted(self.domain._draw(n, random))

    def fresh(self, n: int, seen: Container[bytes], random: Generator) -> Codes:
        """`n` different random inputs that are not among `seen`, or as many as were found."""
        if self.listed is not None:
            return unseen(self.listed[:, random.permutation(self.listed.shape[1])], seen)[:, :n]
        found, drawn = np.empty((len(self.domain.slots), 0)), 0
        while found.shape[1] < n and drawn < _MOST_DRAWS + 4 * n:
            size = min(max(n, drawn), max(_MOST_DRAWN_CELLS // len(found), 1))
            codes = unseen(self.domain._draw(size, random), seen)
            found, drawn = distinct(np.hstack([found, codes[:, self.allows(codes)]])), drawn + size
        return found[:, :n]

    def value(self, point: Codes) -> Any:
        return self.domain._decode(point[:, None])[0]


def unseen(codes: Codes, seen: Container[bytes]) -> Codes:
    return codes[:, np.array([key not in seen for key in keys_of(codes)], bool)]
