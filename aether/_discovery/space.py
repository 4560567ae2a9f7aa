"""The inputs that may be asked about: a domain less what `where` excludes, or a given pool."""

from __future__ import annotations

from collections.abc import Callable, Container
from typing import Generic

import attrs
import numpy as np
from numpy.random import Generator

from aether._arrays import Indices, Mask
from aether._search.rule_lists import Plan
from aether.domains._base import REFUSED, Domain, X, X_co, all_points
from aether.domains._batch import Batch, Key
from aether.domains._trees import Branching
from aether.domains._variation import Variation

MOST_LISTED = 1 << 15
_MOST_DRAWN_CELLS = 1 << 21
_MOST_DRAWS, _MOST_TREES = 1 << 17, 1 << 11
_TRIAL = 256


def some(points: Batch, n: int, random: Generator) -> Batch:
    """`n` of the points, with repeats; none if there are none."""
    return points.take(random.integers(points.size, size=n)) if points.size else points


def unseen(points: Batch, seen: Container[Key]) -> Batch:
    return points.take(np.array([key not in seen for key in points.exact_keys()], bool))


def written(key: Key) -> str:
    """A point's texts and trees, as one text."""
    return "\0".join([cell for _, cell in key[1] if isinstance(cell, str)])


def sizes_of(points: Batch) -> Indices:
    return np.array([len(written(key)) for key in points.exact_keys()], np.int64)


@attrs.frozen(eq=False)
class Space(Generic[X_co]):
    """`listed` holds every input, if they are few. `variation` is None if no new point may be made."""

    domain: Domain[X_co]
    where: Callable[[X_co], object] | None
    variation: Variation | None
    listed: Batch | None = None
    picky: bool = True  # whether enough points are excluded to test candidates before they are ranked

    @classmethod
    def of(cls, domain: Domain[X], where: Callable[[X], object] | None, most_listed: int = 0) -> Space[X]:
        space = Space(domain, where, Variation.of(domain))
        if domain.count is not None and domain.count <= max(MOST_LISTED, most_listed):
            space = attrs.evolve(space, listed=space.admitted(all_points(domain)))
        trial = domain._draw(_TRIAL, np.random.default_rng(0))
        return attrs.evolve(space, picky=where is not None or not space.allows(trial).all())

    @classmethod
    def of_pool(cls, domain: Domain[X], where: Callable[[X], object] | None, pool: Batch) -> Space[X]:
        space = Space(domain, where, None, picky=where is not None)
        return attrs.evolve(space, listed=space.admitted(pool.distinct()))

    @property
    def is_opaque(self) -> bool:
        """Whether new inputs are made that hold texts or trees, which are slow to make and to measure."""
        return self.listed is None and self.variation is not None and bool(self.variation.opaque.any())

    def after(self, examples: Batch) -> Space[X_co]:
        """The same inputs, of which random texts are now mostly edits of these."""
        return attrs.evolve(self, variation=self.variation.after(examples)) if self.variation else self

    def _draw(self, n: int, random: Generator) -> Batch:
        return self.variation.drawn(n, random) if self.variation else self.domain._draw(n, random)

    def allows(self, points: Batch) -> Mask:
        """Which points are inputs. One that the user's own class refuses to build is not."""
        values, where = self.domain._built(points), self.where
        return np.array([v is not REFUSED and (where is None or bool(where(v))) for v in values], bool)

    def admitted(self, points: Batch) -> Batch:
        return points.take(self.allows(points)) if self.picky else points

    def draw(self, n: int, random: Generator) -> Batch:
        """Up to `n` random candidates, with repeats. Where most points are excluded there are fewer."""
        if self.listed is not None:
            return some(self.listed, n, random)
        return self.admitted(self._draw(n, random))

    def fresh(self, n: int, seen: Container[Key], random: Generator) -> Batch:
        """`n` different random inputs that are not among `seen`, or as many as were found."""
        if self.listed is not None:
            return unseen(self.listed.take(random.permutation(self.listed.size)), seen).take(slice(n))
        found, drawn = Batch(np.empty((len(self.domain.slots), 0))), 0
        is_slow = any(isinstance(slot.scalar, Branching) for slot in self.domain.slots)
        while found.size < n and drawn < (_MOST_TREES if is_slow else _MOST_DRAWS) + 4 * n:
            size = min(max(n, drawn), max(_MOST_DRAWN_CELLS // len(found), 1))
            points = unseen(self._draw(size, random), seen)
            found, drawn = Batch.join([found, points.take(self.allows(points))]).distinct(), drawn + size
        return found.take(slice(n))

    def near(self, plan: Plan) -> Batch:
        """New candidates around some rules, for a space that has a way to find them without variation."""
        return Batch(np.empty((len(self.domain.slots), 0)))

    def value(self, point: Batch) -> X_co:
        return self.domain._decode(point)[0]
