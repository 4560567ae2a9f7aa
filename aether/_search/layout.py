"""Rows laid out in words of 64 bits, for the kernels."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from aether._arrays import Doubles, Indices, Mask
from aether._search.rows import Rows
from aether._search.tuning import TUNING

Words = NDArray[np.int64]
Rules = NDArray[np.int64]
"""A list as the kernels hold it, the default first. A row is a label, a length, a signature and literals."""

LONGEST_RULE = 24
KIN = LONGEST_RULE  # where a node of a beam notes its parent and its last atom's group
LABEL, LENGTH, SIGNATURE, FIRST = range(4)
EQUAL, AT_MOST, BELOW, AMONG, PRESENT = range(5)  # the tests that an atom can make

_WEIGHT_BITS = 5
_MOST_UNITS = 2.0**40


class Scratch(NamedTuple):
    """Room for the kernels to work in, since they allocate nothing."""

    cover: Words
    stake: Words
    words: Words  # some words of a mask, and three to spare
    places: Indices  # where in the mask those lie
    counts: Indices  # (2, atoms)
    scores: Doubles  # (2, 2, atoms)
    nodes: Indices  # two levels of a beam; a node has its literals, and then its `KIN`
    ranks: Doubles  # of the nodes of one level
    literals: Indices  # of two rules

    @classmethod
    def of(cls, atoms: int, words: int) -> Scratch:
        width = TUNING.beam_width
        return cls(
            cover=np.empty(words, np.int64),
            stake=np.empty(words, np.int64),
            words=np.empty(words + 3, np.int64),
            places=np.empty(words + 3, np.int64),
            counts=np.empty((2, atoms), np.int64),
            scores=np.empty((2, 2, atoms)),
            nodes=np.empty((2, width, KIN + 1), np.int64),
            ranks=np.empty(width),
            literals=np.empty((2, LONGEST_RULE), np.int64),
        )


class Bitboard(NamedTuple):
    """What the kernels read."""

    masks: Words  # (atoms, words)
    by_word: Words  # the same, transposed
    costs: Doubles  # (2, atoms): the bits that an atom, or its complement, adds to a rule
    groups: Indices  # atoms that differ only in a threshold share a group
    valid: Words
    labels: Indices
    shifts: Indices
    work: Indices  # one counter, to which every kernel adds its steps
    scratch: Scratch
    rule_bits: float  # of a rule without its conditions
    error_price: float = 1.0  # in bits of rules, for one unit of weight
    gain_scale: float = 1.0  # the same for a bit of information, by which the beam ranks
    caution: float = 0.0  # from 0 to 1: how much the beam prefers pure conjunctions to wide ones

    @classmethod
    def of(cls, masks: Words, costs: Doubles, groups: Indices, layout: Layout, rule_bits: float) -> Bitboard:
        rows, work = (layout.valid, layout.labels, layout.shifts), np.zeros(1, np.int64)
        return cls(
            masks,
            np.ascontiguousarray(masks.T),
            costs,
            groups,
            *rows,
            work,
            Scratch.of(*masks.shape),
            float(rule_bits),
        )


def as_rules(lines: Sequence[tuple[int, Sequence[int]]]) -> Rules:
    """From labels with their literals."""
    rules = np.zeros((len(lines), FIRST + LONGEST_RULE), np.int64)
    for rule, (label, literals) in zip(rules, lines, strict=True):
        rule[LABEL], rule[LENGTH], rule[FIRST : FIRST + len(literals)] = label, len(literals), literals
    return rules


def lines_of(rules: Rules) -> list[tuple[int, list[int]]]:
    return [(rule[LABEL], rule[FIRST : FIRST + rule[LENGTH]]) for rule in rules.tolist()]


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


def _units(weights: Doubles) -> tuple[Indices, float]:
    """Whole multiples of a unit: exact for counts, and within a few percent for other weights."""
    unit, top = 1.0, float(weights.max())
    if top == weights.min():
        unit = top
    elif top > _MOST_UNITS or (weights != np.floor(weights)).any():
        unit = 2.0 ** math.floor(
            math.log2(max(float(np.quantile(weights, 0.1)) / 2**_WEIGHT_BITS, top / _MOST_UNITS))
        )
    return np.maximum(np.rint(weights / unit), 1).astype(np.int64), unit


def lay_out(rows: Rows, label_count: int) -> Layout:
    units, unit = _units(rows.weights)
    depth = int(units.max()).bit_length()
    if units.sum() <= len(rows) + 32 * label_count * (depth - 1):
        # Repeating rows wastes fewer bits than padding.
        members, depth = np.repeat(np.arange(len(rows)), units), 1
        shifts = np.zeros(len(members), np.int64)
    else:
        parts = [np.flatnonzero(units >> shift & 1) for shift in range(depth)]
        members, shifts = np.concatenate(parts), np.repeat(np.arange(depth), list(map(len, parts)))
    group = rows.labels[members] * depth + shifts
    order = group.astype(np.uint16).argsort(kind="stable")
    sizes = np.bincount(group)
    words = -(-sizes // 64)
    places = np.arange(len(members)) + np.repeat(
        (words.cumsum() - words) * 64 - (sizes.cumsum() - sizes), sizes
    )
    placed, valid = np.zeros(64 * words.sum(), np.int64), np.zeros(64 * words.sum(), bool)
    placed[places], valid[places] = members[order], True
    labels, word_shifts = np.divmod(np.repeat(np.arange(len(sizes)), words), depth)
    return Layout(placed, np.packbits(valid, bitorder="little").view("<i8"), labels, word_shifts, unit)
