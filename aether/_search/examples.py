"""Labelled rows, wherever they lie. All that learning may ask of them is counts and samples.

Rows are chosen by a hash of their content, so neither their order nor their partitioning matters.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property

import attrs
import numpy as np

from aether._arrays import Doubles, Indices
from aether._language.conditions import Condition
from aether._language.evaluator import Evaluator
from aether._search.rows import Rows, canonical_rows, content_hashes
from aether._search.rule_lists import Plan, line_counts, mistakes

SAMPLE_ROWS = 1 << 16
BITS_A_WORD = 52
"""Outcomes are grouped as whole numbers, which a double holds exactly up to here."""


@attrs.frozen
class Draw:
    """A row's chance is its weight times a rate: `wrong` if `plan` errs on it, or else `right`."""

    plan: Plan
    wrong: float
    right: float


def rate_for(rows: float, weight: float) -> float:
    """The rate that draws at most `rows` from `weight`: a power of two, which the kernels weigh best."""
    return float(2.0 ** math.floor(math.log2(rows / weight)))


def settled(totals: Doubles) -> Doubles:
    """Sums of fractions to ten digits, so that the order in which they were added does not show."""
    fractional = totals != np.floor(totals)
    if not fractional.any():
        return totals
    scale = 10.0 ** (9 - np.floor(np.log10(totals[fractional])).clip(-200, 9))
    rounded = totals.copy()
    rounded[fractional] = np.rint(totals[fractional] * scale) / scale
    return rounded


class Examples(ABC):
    """Distinct pairs of a point and a label code, each with a weight. A copy of a row adds to its weight."""

    @property
    @abstractmethod
    def distinct(self) -> int:
        """How many different rows there are. An engine may count a few copies among them."""

    @property
    def sample_size(self) -> int:
        """How many rows one draw should bring."""
        return SAMPLE_ROWS

    @property
    def is_small(self) -> bool:
        """Whether to search on all the rows at once."""
        return self.distinct <= 2 * self.sample_size

    @cached_property
    def totals(self) -> Doubles:
        """The weight of each label."""
        return np.asarray(self.counts([(0, [])])[0])

    @abstractmethod
    def whole(self) -> Rows:
        """All the rows, in memory."""

    @abstractmethod
    def counts(self, plan: Plan) -> Doubles:
        """For each entry of the plan, the weight by label of the rows that it decides."""

    @abstractmethod
    def draw(self, draws: Sequence[Draw]) -> Rows:
        """The rows that any of the draws picks, each weighted for those like it that were passed over."""

    @abstractmethod
    def splits(self, parts: int, shared: float) -> Iterator[tuple[Examples, Examples]]:
        """For each of `parts` in turn, the other rows and that part.

        The copies of a point stay together, but for a share `shared` of the points, whose are dealt out.
        """

    @abstractmethod
    def scaled(self, factor: float) -> Examples:
        """The same rows, each with `factor` times its weight."""

    @abstractmethod
    def _outcome_words(self, words: Sequence[Sequence[Condition]], most: int | None) -> Rows:
        """The rows merged by one slot a word, in which bit i says whether condition i holds."""

    def outcomes(self, conditions: Sequence[Condition], most: int | None = None) -> Rows:
        """The rows merged by one slot a condition, which is 1 where it holds.

        A result of `most` rows may lack some.
        """
        words = [conditions[at : at + BITS_A_WORD] for at in range(0, len(conditions) or 1, BITS_A_WORD)]
        packed = self._outcome_words(words, most)
        numbers = packed.codes.astype(np.int64)
        bits = [numbers[at // BITS_A_WORD] >> at % BITS_A_WORD & 1 for at in range(len(conditions) or 1)]
        return canonical_rows(np.array(bits, float), packed.labels, packed.weights)

    def sample(self, size: int) -> Rows:
        """All the rows if there are no more than `size`, or else a fair draw of at most about so many."""
        if self.distinct <= size:
            return self.whole()
        rate = rate_for(size, float(self.totals.sum()))
        return self.draw([Draw([(0, [])], rate, rate)])


@attrs.frozen(eq=False, slots=False)
class InMemory(Examples):
    rows: Rows
    label_count: int

    @property
    def distinct(self) -> int:
        return len(self.rows)

    def whole(self) -> Rows:
        return self.rows

    def counts(self, plan: Plan) -> Doubles:
        return settled(line_counts(plan, self.rows, self.label_count))

    def draw(self, draws: Sequence[Draw]) -> Rows:
        rows = self.rows
        rates = np.max([np.where(mistakes(each.plan, rows), each.wrong, each.right) for each in draws], 0)
        # Rows stand in the order of their hashes, so a row's place is its lot.
        chosen = np.flatnonzero(np.arange(len(rows)) < rows.weights * rates * len(rows))
        drawn = rows.take(chosen)
        return attrs.evolve(drawn, weights=np.maximum(drawn.weights, 1 / rates[chosen]))

    def splits(self, parts: int, shared: float) -> Iterator[tuple[Examples, Examples]]:
        rows = self.rows
        turns, lots = self._deal()
        copies = np.where(lots < shared, np.maximum(np.floor(rows.weights), 1), 1)
        for part in range(parts):
            held = (copies + (turns + part) % parts) // parts
            yield self._share((copies - held) / copies), self._share(held / copies)

    def scaled(self, factor: float) -> InMemory:
        return self._share(np.full(len(self.rows), factor))

    def _deal(self) -> tuple[Indices, Doubles]:
        """For each row, the turn of its point when points are dealt label by label; and its lot, below 1."""
        rows = self.rows
        hashes = content_hashes(rows.points, np.zeros(len(rows), np.int64))
        _, firsts, points = np.unique(hashes, return_index=True, return_inverse=True)
        turns = rows.labels[firsts].argsort(kind="stable").argsort()
        return turns[points], points / len(firsts)

    def _share(self, shares: Doubles) -> InMemory:
        rows = self.rows.take(shares > 0, shares[shares > 0])
        return InMemory(attrs.evolve(rows, weights=settled(rows.weights)), self.label_count)

    def _outcome_words(self, words: Sequence[Sequence[Condition]], most: int | None) -> Rows:
        rows = self.rows
        packed = np.zeros((len(words), len(rows)))
        for word, conditions in zip(packed, words, strict=True):
            for bit, condition in enumerate(conditions):
                word += condition._holds(Evaluator(rows.points)) * 2.0**bit
        return canonical_rows(packed, rows.labels, rows.weights).take(slice(most))
