"""Terms of several literals that are worth trying: the neighbours of those that a sum already has."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import attrs
import numpy as np

from aether._arrays import Doubles, Indices
from aether._scoring.stock import NO_LITERAL, Stock, Summable, Term, as_table
from aether._scoring.tuning import TUNING
from aether._search.layout import Words
from aether._search.rows import mix

_ALL = 1 - 1e-9


def _parents(terms: Sequence[Term], leads: Sequence[int]) -> Iterator[tuple[Term, int]]:
    """What to extend by one literal, with the place of the term that the result may replace, or 0."""
    yield (), 0
    for place, term in enumerate(terms[1:], 1):
        if len(term) < TUNING.longest:
            yield term, 0
        if len(term) == 1:
            yield (term[0] ^ 1,), 0
        else:
            yield from ((term[:at] + term[at + 1 :], place) for at in range(len(term)))
    yield from (((literal ^ side,), 0) for literal in leads for side in (0, 1))


def _distinct(table: Indices) -> Indices:
    """The first of each group of equal terms, in their order."""
    keys = np.zeros(len(table), np.uint64)
    for column in table.T:
        keys = mix(keys + column.astype(np.uint64))
    return table[np.sort(np.unique(keys, return_index=True)[1])]


@attrs.frozen(eq=False)
class Proposer:
    stock: Stock
    prices: Doubles  # of each literal, and then 0 for none
    literals: Indices  # one for each atom that may be used
    by_word: Words  # the masks of the constant and of those literals
    freedom: float

    def _extensions(
        self, parents: Indices, pulls: Doubles, stiffness: Doubles, ridge: float
    ) -> Iterator[Indices]:
        """The best few for each parent, given the sums over its rows, and over those with each literal."""
        all_pull, pulls = pulls[:, :, :1], pulls[:, :, 1:]
        all_stiffness, stiffness = stiffness[:, :, :1], stiffness[:, :, 1:]
        share = stiffness / (all_stiffness + 1e-9)
        # An extension gains `as_split` if its parent has a weight of its own, and `alone` if not.
        as_split = ((pulls - all_pull * share) ** 2 / (stiffness * (1 - share) + ridge)).sum(axis=0)
        count = min(TUNING.children, len(self.literals))
        for side in (0, 1):
            pull, stiff = (all_pull - pulls, all_stiffness - stiffness) if side else (pulls, stiffness)
            alone, literals = (pull**2 / (stiff + ridge)).sum(axis=0), self.literals + side
            costs = self.prices[literals] - (as_split + alone) * (self.freedom / 4)
            # The first parent is the constant. A child that has all the rows of a part is only its twin.
            mass = stiff.sum(axis=0)
            costs[mass >= _ALL * np.minimum(all_stiffness.sum(axis=0), mass[0])] = np.inf
            places = np.argpartition(costs, count - 1, axis=1)[:, :count]
            children = parents.repeat(count, axis=0)
            children[:, 0] = literals[places.ravel()]
            yield np.sort(children[np.isfinite(np.take_along_axis(costs, places, 1).ravel())], axis=1)

    def longer_terms(
        self,
        terms: Sequence[Term],
        weights: Doubles,
        ridge: float,
        leads: Sequence[int],
        slope: Summable,
        curvature: Summable,
    ) -> Indices:
        """A table of the terms of several literals: first those of `terms`, then their neighbours."""
        own, pairs = as_table(terms), list(dict.fromkeys(_parents(terms, leads)))
        parents, replaced = as_table([term for term, _ in pairs]), np.array([at for _, at in pairs], np.int64)
        usable = np.isfinite(self.prices[parents].sum(axis=1))
        parents, replaced = parents[usable], replaced[usable]
        covers, edits = self.stock.covers(parents), np.flatnonzero(replaced)
        pulls, stiffness = slope.over(covers, self.by_word), curvature.over(covers, self.by_word)
        # An edit is judged as if the term that it replaces were gone.
        edited, places = np.unique(replaced[edits], return_inverse=True)
        held = curvature.over(self.stock.covers(own[edited]), self.by_word) * weights[:, edited, None]
        pulls[:, edits] += held[:, places]
        table = np.concatenate([own, parents, *self._extensions(parents, pulls, stiffness, ridge)])
        return _distinct(table[table[:, -2] != NO_LITERAL])
