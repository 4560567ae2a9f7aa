"""The best subset of a pool of terms, on a quadratic model of the loss.

Every move is judged with all other weights refitted, which a quadratic model gives in closed form. A move
adds a term, drops one, or swaps one for another; an edit of a rule is a swap for one of its neighbours.
"""

from __future__ import annotations

import attrs
import numpy as np

from aether._arrays import Doubles, Indices
from aether._scoring.stock import Summable
from aether._search.layout import Words
from aether._search.logistic import FREE

_LEAST_SAVING = 0.02  # in nats; a swap that saves less may only follow the rounding of the sums
_MARGIN = 1.2  # what a condition's place is worth is only estimated, so a trade of places must gain more


@attrs.frozen(eq=False)
class Pool:
    """Terms to choose from. The first is the constant."""

    by_word: Words  # their masks, a column each
    prices: Doubles
    sizes: Indices  # in conditions
    signs: Indices  # the sign that a term's weight must have, or 0

    def joined(self, other: Pool) -> Pool:
        parts = zip(attrs.astuple(self, recurse=False), attrs.astuple(other, recurse=False), strict=True)
        return Pool(*(np.concatenate(pair, axis=-1) for pair in parts))

    def sums(self, values: Summable, terms: list[int]) -> Doubles:
        """By score, for each of some terms and each of all: the sum over the rows that both hold on."""
        return values.over(self.by_word[:, terms].T, self.by_word)


def ridges(terms: int, ridge: float) -> Doubles:
    return np.array([FREE, *[ridge] * (terms - 1)])


@attrs.define(eq=False)
class Exchange:
    """The `chosen` terms, and what the quadratic model needs to judge a change to them."""

    pool: Pool
    chosen: list[int]
    ridge: float
    freedom: float
    curvature: Summable
    overlaps: Doubles  # (scores, chosen, pool): the curvature on the rows that two terms share
    pulls: Doubles  # (scores, pool): the slope that each term would have if all weights were zero
    fixed: set[int] = attrs.Factory(set)  # chosen terms that may not go
    adding: Doubles = attrs.field(init=False)  # what each term would have saved at the last look

    @classmethod
    def of(
        cls,
        pool: Pool,
        chosen: list[int],
        weights: Doubles,
        slope: Summable,
        curvature: Summable,
        ridge: float,
        freedom: float,
    ) -> Exchange:
        overlaps = pool.sums(curvature, chosen)
        pulls = (pool.sums(slope, [0]) + weights[:, None] @ overlaps)[:, 0]
        return cls(pool, list(chosen), ridge, freedom, curvature, overlaps, pulls)

    def solved(self) -> tuple[Doubles, Doubles]:
        """The best weights of the chosen terms, and their covariance."""
        penalties = np.diag(ridges(len(self.chosen), self.ridge))
        covariance = np.asarray(np.linalg.inv(self.overlaps[:, :, self.chosen] + penalties), float)
        return (covariance @ self.pulls[:, self.chosen, None])[:, :, 0], covariance

    def _drop(self, place: int) -> None:
        del self.chosen[place]
        self.overlaps = np.delete(self.overlaps, place, axis=1)

    def _add(self, term: int) -> None:
        self.chosen.append(term)
        overlaps = self.pool.sums(self.curvature, [term])
        self.overlaps = np.concatenate([self.overlaps, overlaps], axis=1)

    def _savings(self, pulls: Doubles, stiffness: Doubles) -> Doubles:
        """What adding each term of the pool saves, less its price."""
        savings = (pulls**2 / stiffness).sum(axis=0) * (self.freedom / 2) - self.pool.prices
        savings[..., self.chosen] = -np.inf
        if self.pool.signs.any():
            savings[pulls[0] * self.pool.signs < 0] = -np.inf
        return np.asarray(savings)

    def move(self, room: int, most_terms: int, may_grow: bool, is_last: bool) -> bool:
        """Make the best move within `room` conditions and `most_terms`, if one pays.

        Terms that must go are dropped first. `is_last` says that there will be no more room, so that
        terms compete for it.
        """
        pool, (weights, covariance) = self.pool, self.solved()
        variances, sizes = np.diagonal(covariance, axis1=1, axis2=2), pool.sizes[self.chosen]
        worth = (weights**2 / variances).sum(axis=0) * (self.freedom / 2) - pool.prices[self.chosen]
        worth[[term in self.fixed for term in self.chosen]] = np.inf
        worth[weights[0] * pool.signs[self.chosen] < 0] = -np.inf
        worth[0], spare = np.inf, room - sizes.sum()
        if worth.min() < 0 or spare < 0:
            self._drop(int((worth / np.maximum(sizes, 1)).argmin()))
            return True
        # How each term of the pool is best imitated by the chosen ones, and what is left of it then.
        imitations = covariance @ self.overlaps
        pulls = self.pulls - (weights[:, None] @ self.overlaps)[:, 0]
        left = self.overlaps[:, 0] - np.einsum("skm,skm->sm", self.overlaps, imitations)
        stiffness = np.maximum(left, 0) + self.ridge
        self.adding = self._savings(pulls, stiffness)
        if not may_grow:
            return False
        freed = imitations / variances[:, :, None]
        swapping = self._savings(
            pulls[:, None] + weights[:, :, None] * freed, stiffness[:, None] + imitations * freed
        )
        swapping -= worth[:, None]
        excess = pool.sizes - sizes[:, None] - spare
        if is_last:  # a longer term pushes out the weakest single, and a shorter one lets in the best
            swapping[excess == 1] -= worth[sizes == 1].min(initial=np.inf) * _MARGIN
            swapping[excess < 0] += (spare == 0) * self.adding[pool.sizes == 1].max(initial=0) / _MARGIN
        swapping[excess > is_last] = -np.inf
        adding = np.where((pool.sizes <= spare) & (len(self.chosen) <= most_terms), self.adding, -np.inf)
        place, term = divmod(int(swapping.argmax()), len(adding))
        if swapping[place, term] > max(adding.max(), _LEAST_SAVING):
            self._drop(place)
            self._add(term)
        elif adding.max() > 0:
            self._add(int(adding.argmax()))
        else:
            return False
        return True
