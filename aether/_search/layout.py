"""Rows laid out in words of 64 bits, for the kernels."""

from __future__ import annotations

import math
from collections.abc import Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from aether._arrays import Doubles, Indices, Mask
from aether._search.rows import Rows

Words = NDArray[np.int64]
Rules = NDArray[np.int64]
"""A list as the kernels hold it, the default first. A row is a label, a length, a signature and literals."""

LONGEST_RULE = 24
LABEL, LENGTH, SIGNATURE, FIRST = range(4)
EQUAL, AT_MOST, BELOW, AMONG, PRESENT = range(5)  # the tests that an atom can make


_WEIGHT_BITS = 5
_MOST_UNITS = 2.0**40


def as_rules(lines: Sequence[tuple[int, Sequence[int]]]) -> Rules:
    """From labels with their literals."""
    rules = np.zeros((len(lines), FIRST + LONGEST_RULE), np.int64)
    for rule, (label, literals) in zip(rules, lines, strict=True):
        rule[LABEL], rule[LENGTH], rule[FIRST : FIRST + len(literals)] = label, len(literals), literals
    return rules


def lines_of(rules: Rules) -> list[tuple[int, list[int]]]:
    return [(rule[LABEL], rule[FIRST : FIRST + rule[LENGTH]]) for rule in rules.tolist()]


def unpacked(masks: Words) -> Mask:
    """The bits of the words along the last axis."""
    return np.unpackbits(masks.view(np.uint8), axis=-1, bitorder="little").view(bool)


def sizes_of_masks(masks: Words) -> Indices:
    return np.asarray(np.bitwise_count(masks.view(np.uint64)).sum(axis=-1, dtype=np.int64))


@attrs.frozen(eq=False)
class Layout:
    """Which row each bit stands for. A weight is split into powers of two, each a bit of its own."""

    rows: Indices
    valid: Words
    labels: Indices
    shifts: Indices
    unit: float

    def pack(self, holds: Mask) -> Words:
        """The masks of some truth values, given one a row along the last axis."""
        bits = np.packbits(holds.take(self.rows, axis=-1), axis=-1, bitorder="little")
        return np.asarray(np.ascontiguousarray(bits).view("<i8") & self.valid)

    def unpack(self, masks: Words) -> Mask:
        """By row and mask, whether it holds. Each row must have one bit, as it does if all weigh the same."""
        places = np.flatnonzero(unpacked(self.valid))
        return unpacked(masks).T[places[self.rows[places].argsort()]]

    def thinned(self, times: int) -> tuple[Layout, Indices]:
        """One in so many words of each label and weight, which is a fair sample; and their places."""
        groups = self.shifts * (self.labels.max() + 1) + self.labels
        _, firsts, places = np.unique(groups, return_index=True, return_inverse=True)
        kept = np.flatnonzero((np.arange(len(groups)) - firsts[places]) % times == 0)
        rows = self.rows.reshape(-1, 64)[kept].ravel()
        return Layout(rows, self.valid[kept], self.labels[kept], self.shifts[kept], self.unit), kept

    def weights(self, masks: Words) -> Doubles:
        """Of the rows in each word."""
        return np.asarray(np.bitwise_count(masks.view(np.uint64)) * (2.0**self.shifts * self.unit))


def _units(weights: Doubles) -> tuple[Indices, float]:
    """Whole multiples of a unit: exact for counts, and within a few percent for other weights."""
    unit, top = 1.0, float(weights.max())
    if top == weights.min():
        unit = top
    elif top > _MOST_UNITS or (weights != np.floor(weights)).any():
        finest = max(float(np.quantile(weights, 0.1)) / 2**_WEIGHT_BITS, top / _MOST_UNITS)
        unit = 2.0 ** math.floor(math.log2(finest))
    return np.maximum(np.rint(weights / unit), 1).astype(np.int64), unit


def lay_out(rows: Rows, label_count: int) -> Layout:
    units, unit = _units(rows.weights)
    depth = int(units.max()).bit_length()
    if units.sum() <= len(rows) + 32 * label_count * (depth - 1):
        # Repeating rows wastes fewer bits than padding.
        members = np.repeat(np.arange(len(rows)), units)
        shifts = np.zeros(len(members), np.int64)
    else:
        parts = [np.flatnonzero(units >> shift & 1) for shift in range(depth)]
        members, shifts = np.concatenate(parts), np.repeat(np.arange(depth), list(map(len, parts)))
    labels = int(rows.labels.max()) + 1
    group = shifts * labels + rows.labels[members]
    order = group.astype(np.uint16).argsort(kind="stable")
    sizes = np.bincount(group)
    words = -(-sizes // 64)
    padding = 64 * words - sizes
    places = np.arange(len(members)) + np.repeat(padding.cumsum() - padding, sizes)
    placed, valid = np.zeros(64 * words.sum(), np.int64), np.zeros(64 * words.sum(), bool)
    placed[places], valid[places] = members[order], True
    word_shifts, word_labels = np.divmod(np.repeat(np.arange(len(sizes)), words), labels)
    return Layout(placed, np.packbits(valid, bitorder="little").view("<i8"), word_labels, word_shifts, unit)
