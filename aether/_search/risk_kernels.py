"""The compiled step of the search for risk: what each literal would save, at its best place in a list."""

from __future__ import annotations

import math

import numpy as np

from aether._arrays import Doubles, Indices
from aether._jit import lean_kernel
from aether._jit.instructions import bits_of, double_of, popcount
from aether._search.bitboard import ZERO, Bitboard
from aether._search.count_kernels import count_kind
from aether._search.layout import Words


@lean_kernel
def log2(number: float) -> float:
    """Within 1e-9 for a positive number, and vectorised as `math.log2` is not.

    The exponent is read from the double's bits. The rest lies near 1, where the series of artanh is short.
    """
    exponent = (bits_of(number * math.sqrt(2)) >> 52) - 1023
    rest = double_of(bits_of(number) - (exponent << 52))
    z = (rest - 1) / (rest + 1)
    w = z * z
    artanh = z * (1 + w * (1 / 3 + w * (1 / 5 + w * (1 / 7 + w * (1 / 9)))))
    return float(exponent + 2 / math.log(2) * artanh)


@lean_kernel
def _line_bits(counts: Doubles, prior: float, error_bits: float, scratch: Doubles, out: Doubles) -> None:
    """For each column of `counts[label]`, the `LogLoss.label_bits` of a line with such rows."""
    sizes, most = scratch[0], scratch[1]
    for at in range(len(out)):
        sizes[at], most[at], out[at] = 0.0, 0.0, 0.0
    for label in range(len(counts)):
        own = counts[label]
        for at in range(len(out)):
            sizes[at] += own[at]
            most[at] = own[at] if own[at] > most[at] else most[at]
            out[at] -= own[at] * log2(own[at] + prior)
    for at in range(len(out)):
        out[at] += sizes[at] * log2(sizes[at] + len(counts) * prior) + error_bits * (sizes[at] - most[at])


@lean_kernel
def best_places(
    board: Bitboard,
    decided: Words,
    cover: Words,
    prior: float,
    sums: Doubles,
    gains: Doubles,
    places: Indices,
) -> None:
    """For a new rule that holds on `cover` and one more literal: the most bits of labels that it saves.

    `decided[line]` are the rows that each line decides. A rule takes rows from all lines before its place,
    so one pass down the list tries every place. `sums` is zeros to work in: two rows for each label and four
    more, with one more column than `gains`, for a literal that holds nowhere and so changes no line.
    """
    atoms, size, labels = len(board.groups), len(gains), len(sums) // 2 - 2
    inside, counts = board.scratch.cover, board.scratch.counts[0]
    bits, relief, scratch, left, taken = sums[0], sums[1], sums[2:4], sums[4 : 4 + labels], sums[4 + labels :]
    for at in range(size):
        gains[at] = -np.inf
    for line in range(len(decided)):
        touched = line == 0
        for word in range(len(cover)):
            inside[word] = cover[word] & decided[line, word]
            touched |= inside[word] != 0
        if not touched:
            continue
        for label in range(labels):
            whole = 0
            for word in range(len(cover)):
                whole += (popcount(decided[line, word]) << board.shifts[word]) * (board.labels[word] == label)
            covered = count_kind(board, inside, label, ZERO, counts)
            stay, move = left[label], taken[label]
            for atom in range(atoms):
                stay[2 * atom], stay[2 * atom + 1] = whole - counts[atom], whole - covered + counts[atom]
                move[2 * atom] += counts[atom]
                move[2 * atom + 1] += covered - counts[atom]
            stay[size] = whole
        _line_bits(left, prior, board.error_price, scratch, bits)
        for at in range(size):
            relief[at] += bits[size] - bits[at]
        _line_bits(taken, prior, board.error_price, scratch, bits)
        for at in range(size):
            better = relief[at] - bits[at] > gains[at] + 1e-6
            gains[at] = relief[at] - bits[at] if better else gains[at]
            places[at] = line if better else places[at]
