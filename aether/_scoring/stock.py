"""The conditions that a scorecard may use, as masks over the rows, and sums over those masks."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from aether._language.conditions import Condition
from aether._scoring.tuning import TUNING
from aether._search.fitting import vocabulary_for
from aether._search.layout import Layout, Words
from aether._search.logistic import Design
from aether._search.rows import Rows
from aether._search.task import Task
from aether._search.vocabulary import Vocabulary
from aether.domains._base import Codes, Indices

Term = tuple[int, ...]
"""Literals that must all hold, in order. The empty term is the constant."""


def _laid_out(rows: Rows) -> Layout:
    """A bit for each row. Rows of one label and like weight share a word, so that they are rounded alike."""
    words = -(-len(rows) // 64)
    order = np.resize(np.lexsort((rows.weights, rows.labels)), 64 * words)
    valid = np.packbits(np.arange(64 * words) < len(rows), bitorder="little").view("<i8")
    return Layout(order, valid, rows.labels[order[::64]], np.zeros(words, np.int64), 1.0)


@attrs.frozen(eq=False)
class Stock:
    """Literal 2a is atom a, and 2a + 1 its complement, which is never the cheaper of the two.

    Rows are numbered by their bits, and those that only fill the last word weigh nothing.
    """

    rows: Rows
    layout: Layout
    vocabulary: Vocabulary
    sources: Indices  # each literal's number in the vocabulary
    masks: Words  # (literals, words)
    nats: Codes  # the price of each literal; infinite if no condition spells it
    plain: NDArray[np.bool_]  # whether a literal tests a column as it stands

    @classmethod
    def of(cls, task: Task, rows: Rows) -> Stock:
        layout = _laid_out(rows)
        vocabulary = vocabulary_for(task, rows, layout, TUNING.breadth)
        cheaper = 2 * np.arange(len(vocabulary.masks)) + vocabulary.prices.argmin(axis=0)
        sources = np.stack([cheaper, cheaper ^ 1], axis=1).ravel()
        atoms, sides = np.divmod(sources, 2)
        features = vocabulary.atoms["feature"][vocabulary.spellings[sides, atoms] >> 1]
        masks = vocabulary.masks[atoms] ^ (-sides[:, None] & layout.valid)
        nats = vocabulary.prices[sides, atoms] * math.log(2)
        return cls(rows, layout, vocabulary, sources, masks, nats, vocabulary.features.plain[features])

    @property
    def valid(self) -> Words:
        return self.layout.valid

    @property
    def labels(self) -> Indices:
        return self.rows.labels[self.layout.rows]

    @property
    def weights(self) -> Codes:
        return np.asarray(self.rows.weights[self.layout.rows] * self.design([()])[0])

    def columns(self) -> Iterator[Codes]:
        return (column.take(self.layout.rows) for column in self.rows.codes)

    def groups(self, literals: Indices) -> Indices:
        """Literals that differ only in a threshold share a group."""
        return self.vocabulary.groups.take(self.sources[literals] >> 1)

    def condition(self, literal: int) -> Condition:
        return self.vocabulary.condition(int(self.sources[literal]))

    def covers(self, terms: Sequence[Term]) -> Words:
        """The mask of each term."""
        covers = np.tile(self.valid, (len(terms), 1))
        for place in range(max(map(len, terms), default=0)):
            longer = [index for index, term in enumerate(terms) if len(term) > place]
            covers[longer] &= self.masks[[terms[index][place] for index in longer]]
        return covers

    def design(self, terms: Sequence[Term]) -> Design:
        return np.unpackbits(self.covers(terms).view(np.uint8), axis=1, bitorder="little").astype(float)


def by_word(masks: Words) -> Words:
    return np.ascontiguousarray(masks.T)


@attrs.frozen(eq=False)
class Summable:
    """A number for each score and row, in the form in which it is quickly summed over masks."""

    planes: Words
    scales: Codes

    @classmethod
    def of(cls, values: Codes) -> Summable:
        from aether._scoring.sum_kernels import slice_levels

        shape = len(values), values.shape[1] // 64
        summable = cls(np.empty((*shape, 4), np.int64), np.empty((*shape, 2)))
        slice_levels(np.ascontiguousarray(values), summable.planes, summable.scales)
        return summable

    def over(self, within: Words, masks_by_word: Words) -> Codes:
        """By score, by each of `within` and by mask: the sum over the rows that both hold on."""
        from aether._scoring.sum_kernels import add_up

        sums = np.zeros((len(self.planes), len(within), masks_by_word.shape[1]))
        add_up(masks_by_word, np.ascontiguousarray(within), self.planes, self.scales, sums)
        return sums
