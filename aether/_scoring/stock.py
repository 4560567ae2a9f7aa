"""The conditions that a scorecard may use, as masks over the rows, and sums over those masks."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from aether._arrays import Doubles, Indices
from aether._language.conditions import Condition
from aether._scoring.sum_kernels import add_up, slice_levels
from aether._scoring.tuning import TUNING
from aether._search.fitting import vocabulary_for
from aether._search.layout import EQUAL, Layout, Words, sizes_of_masks, unpacked
from aether._search.logistic import Design
from aether._search.rows import Rows
from aether._search.rule_lists import Points
from aether._search.task import Task
from aether._search.vocabulary import Vocabulary
from aether._search.widening import proposals

Term = tuple[int, ...]
"""Literals that must all hold, in order. The empty term is the constant."""
NO_LITERAL = -1


def as_table(terms: Sequence[Term]) -> Indices:
    """A row for each term, which `NO_LITERAL` fills from the left."""
    rows = [(NO_LITERAL,) * (TUNING.longest - len(term)) + term for term in terms]
    return np.array(rows, np.int64).reshape(len(terms), TUNING.longest)


def _laid_out(rows: Rows) -> Layout:
    """A bit for each row. Rows of one label and like weight share a word, so that they are rounded alike."""
    words = -(-len(rows) // 64)
    order = np.resize(np.lexsort((rows.weights, rows.labels)), 64 * words)
    valid = np.packbits(np.arange(64 * words) < len(rows), bitorder="little").view("<i8")
    return Layout(order, valid, rows.labels[order[::64]], np.zeros(words, np.int64), 1.0)


def _complements(vocabulary: Vocabulary, layout: Layout) -> Indices:
    """For each literal of the vocabulary. An added condition and its negation come as two atoms."""
    complements, masks = np.arange(2 * len(vocabulary.masks)) ^ 1, vocabulary.masks
    added = {masks[atom].tobytes(): atom for atom in range(len(masks) - len(vocabulary.extra), len(masks))}
    for atom in added.values():
        if (other := added.get((masks[atom] ^ layout.valid).tobytes())) is not None:
            complements[2 * atom] = 2 * other
    return complements


def _exclude_few(vocabulary: Vocabulary, rows: int) -> NDArray[np.bool_]:
    """For each entry of the prices, whether it is `!=` a rare value, which only drops a few unlucky rows."""
    spellings = vocabulary.spellings
    is_unequal = (spellings & 1 == 1) & (vocabulary.atoms["test"][spellings >> 1] == EQUAL)
    equal = vocabulary.literals[spellings ^ 1]
    sizes = sizes_of_masks(vocabulary.masks)[equal >> 1]
    is_rare = np.where(equal & 1, rows - sizes, sizes) < TUNING.rare_value * rows
    return np.pad(is_unequal & is_rare, [(0, 0), (0, len(vocabulary.extra))])


@attrs.frozen(eq=False)
class Stock:
    """Literal 2a is atom a, and 2a + 1 its complement; the first is the cheaper as a rule.

    Rows are numbered by their bits, and those that only fill the last word weigh nothing.
    """

    rows: Rows
    layout: Layout
    vocabulary: Vocabulary
    sources: Indices  # each literal's number in the vocabulary
    masks: Words  # of each literal, and last of all rows, which `NO_LITERAL` indexes
    nats: Doubles  # the price of each literal; infinite if no condition spells it
    features: Indices  # what each literal tests

    @classmethod
    def of(cls, task: Task, rows: Rows) -> Stock:
        layout = _laid_out(rows)
        breadth = TUNING.long_table if len(rows) > TUNING.long_table_rows else TUNING.short_table
        stock = cls._over(rows, layout, vocabulary_for(task, rows, layout, breadth))
        return stock.widened(np.full(len(layout.rows), rows.commonest_labels()[0])) or stock

    @classmethod
    def _over(cls, rows: Rows, layout: Layout, vocabulary: Vocabulary) -> Stock:
        prices = np.where(_exclude_few(vocabulary, len(rows)), np.inf, vocabulary.prices)
        cheaper = 2 * np.arange(len(vocabulary.masks)) + prices.argmin(axis=0)
        sources = np.stack([cheaper, _complements(vocabulary, layout)[cheaper]], axis=1).ravel()
        atoms, sides = np.divmod(sources, 2)
        places = {feature.expression: at for at, feature in enumerate(vocabulary.features.members)}
        added = np.array([[places[each.feature.expression] for each in vocabulary.extra]] * 2, np.int64)
        features = np.hstack([vocabulary.owners, added])[sides, atoms]
        masks = np.vstack([vocabulary.masks[atoms] ^ (-sides[:, None] & layout.valid), layout.valid])
        nats = prices[sides, atoms] * math.log(2)
        return cls(rows, layout, vocabulary, sources, masks, nats, features)

    def widened(self, said: Indices) -> Stock | None:
        """With the constants that are called for where the rows are `said` these labels, if there are any.

        Every literal keeps its number.
        """
        by_row = np.empty(len(self.rows), np.int64)
        by_row[self.layout.rows] = said
        if not (added := proposals(self.vocabulary, self.rows, by_row, TUNING.margin)):
            return None
        wider = self.vocabulary.adding(added, Points(self.rows.points), self.layout)
        return self._over(self.rows, self.layout, wider)

    @property
    def plain(self) -> NDArray[np.bool_]:
        """Whether each literal tests a column as it stands."""
        return self.vocabulary.features.plain.take(self.features)

    @property
    def narrow(self) -> NDArray[np.bool_]:
        """Whether each literal holds on, or fails on, only a few rows."""
        sizes = sizes_of_masks(self.masks)
        few = min(TUNING.few_rows, TUNING.few_share * sizes[-1])
        return np.asarray(np.minimum(sizes, sizes[-1] - sizes)[:-1] < few)

    @property
    def labels(self) -> Indices:
        return self.rows.labels[self.layout.rows]

    @property
    def weights(self) -> Doubles:
        return np.asarray(self.rows.weights[self.layout.rows] * self.design([()])[0])

    def columns(self) -> Iterator[Doubles]:
        return (column.take(self.layout.rows) for column in self.rows.codes)

    def condition(self, literal: int) -> Condition:
        return self.vocabulary.condition(int(self.sources[literal]))

    def covers(self, table: Indices) -> Words:
        """The mask of each term of a table."""
        covers = self.masks[table[:, -1]]
        for column in table.T[:-1]:
            longer = np.flatnonzero(column != NO_LITERAL)
            covers[longer] &= self.masks[column[longer]]
        return covers

    def design(self, terms: Sequence[Term]) -> Design:
        return unpacked(self.covers(as_table(terms))).astype(float)


def by_word(masks: Words) -> Words:
    return np.ascontiguousarray(masks.T)


@attrs.frozen(eq=False)
class Summable:
    """A number for each score and row, in the form in which it is quickly summed over masks."""

    planes: Words
    scales: Doubles

    @classmethod
    def of(cls, values: Doubles) -> Summable:
        shape = len(values), values.shape[1] // 64
        summable = cls(np.empty((*shape, 4), np.int64), np.empty((*shape, 2)))
        slice_levels(np.ascontiguousarray(values), summable.planes, summable.scales)
        return summable

    def over(self, within: Words, masks_by_word: Words) -> Doubles:
        """By score, by each of `within` and by mask: the sum over the rows that both hold on."""
        sums = np.zeros((len(self.planes), len(within), masks_by_word.shape[1]))
        add_up(masks_by_word, np.ascontiguousarray(within), self.planes, self.scales, sums)
        return sums
