"""The compiled search for places along a column where the labels change."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from aether._arrays import Doubles, Indices
from aether._jit import lean_kernel
from aether._search.bitboard import ZERO


class Labelling(NamedTuple):
    """Some rows, each in a cell, which is a label within a stratum; and room to work on them."""

    cells: Indices
    weights: Indices
    strata: Indices  # of each cell
    times_log: Doubles  # c log c, for each small count c
    counts: Indices  # (2, cells): the weight so far in each cell, and in each stratum
    ranked: Indices  # (3, rows + 1): cells and weights in a column's order, and the ends of pending stretches
    sums: Doubles  # (3, rows + 1): the values in that order, the known cuts below each, and the bits

    @classmethod
    def of(cls, cells: Indices, weights: Indices, strata: Indices) -> Labelling:
        small = np.arange(len(cells) + 1.0)
        counts, ranked = np.empty((2, len(strata)), np.int64), np.empty((3, len(small)), np.int64)
        times_log = small * np.log2(small.clip(1))
        return cls(cells, weights, strata, times_log, counts, ranked, np.empty(ranked.shape))


@lean_kernel
def _times_log(count: int, table: Doubles) -> float:
    return table[count] if count < len(table) else count * math.log2(count)


@lean_kernel
def _running_bits(rows: Labelling, start: int, end: int, step: int, out: Doubles) -> int:
    """Add to `out[i]` the entropy in bits, within their strata, of the ranked rows met before place i.

    The rows are met from `start` if `step` is 1, and from `end` if it is -1. Returns the degrees of freedom
    of all the rows between.
    """
    counts, sizes, table = rows.counts[0], rows.counts[1], rows.times_log
    cells, weights = rows.ranked[0], rows.ranked[1]
    for cell in range(len(counts)):
        counts[cell] = sizes[cell] = 0
    bits, freedom, row = 0.0, 0, start if step == 1 else end - 1
    for _ in range(end - start):
        cell, weight = cells[row], weights[row]
        count, size = counts[cell], sizes[rows.strata[cell]]
        freedom += (count == 0) & (size > 0)
        bits += _times_log(size + weight, table) - _times_log(size, table)
        bits -= _times_log(count + weight, table) - _times_log(count, table)
        counts[cell], sizes[rows.strata[cell]] = count + weight, size + weight
        out[row + (step == 1)] += bits
        row += step
    return freedom


@lean_kernel
def find_splits(
    rows: Labelling,
    values: Doubles,
    order: Indices,
    known: Doubles,
    least: float,
    margin: float,
    out: Doubles,
) -> int:
    """Split a column again and again, while a split explains `least` bits beyond what chance would.

    `order` sorts the `values`. Where a split beats the sorted `known` cuts by `margin` bits, its gap is
    written to `out`. Returns how many were.
    """
    ranked, cuts_below, bits, ends = rows.sums[0], rows.sums[1], rows.sums[2], rows.ranked[2]
    size, passed = 0, 0
    for row in order:
        if values[row] == values[row]:
            while passed < len(known) and known[passed] < values[row]:
                passed += 1
            ranked[size], cuts_below[size] = values[row], passed
            rows.ranked[0, size], rows.ranked[1, size] = rows.cells[row], rows.weights[row]
            size += 1
    ends[0], start, pending, found = size, ZERO, 1, 0
    while pending and found < len(out):
        end, freedom = ends[pending - 1], 0
        for place in range(start, end + 1):
            bits[place] = 0
        for step in range(1, -2, -2):
            freedom = _running_bits(rows, start, end, step, bits)
        best, best_known = start, start
        for place in range(start + 1, end):
            if ranked[place] > ranked[place - 1]:
                best = place if bits[place] < bits[best] - 1e-9 else best
                if cuts_below[place] > cuts_below[place - 1] and bits[place] < bits[best_known]:
                    best_known = place
        if bits[start] - bits[best] < least + 1.5 * freedom:
            start, pending = end, pending - 1
            continue
        if bits[best_known] - bits[best] > margin or best_known == start:
            out[found, 0], out[found, 1] = ranked[best - 1], ranked[best]
            found += 1
        else:
            best = best_known
        ends[pending], pending = best, pending + 1
    return found
