"""The compiled search for places along a column where the labels change."""

from __future__ import annotations

import math

import numpy as np

from aether._arrays import Doubles, Indices
from aether._jit import kernel, part


@part
def _times_log(count: int, table: Doubles) -> float:
    return float(table[count]) if count < len(table) else count * math.log2(count)


@part
def _running_bits(
    cells: Indices, strata: Indices, weights: Indices, table: Doubles, out: Doubles, step: int
) -> int:
    """Add to `out[i]` the entropy in bits, within their strata, of the rows met before place i.

    The rows are met from the left if `step` is 1, and from the right if it is -1. Returns the degrees of
    freedom of all the rows.
    """
    counts, sizes = np.zeros(len(strata), np.int64), np.zeros(len(strata), np.int64)
    bits, freedom, row = 0.0, 0, 0 if step == 1 else len(cells) - 1
    for _ in range(len(cells)):
        cell, weight = cells[row], weights[row]
        count, size = counts[cell], sizes[strata[cell]]
        freedom += count == 0 and size > 0
        bits += _times_log(size + weight, table) - _times_log(size, table)
        bits -= _times_log(count + weight, table) - _times_log(count, table)
        counts[cell], sizes[strata[cell]] = count + weight, size + weight
        out[row + (step == 1)] += bits
        row += step
    return freedom


@kernel
def find_splits(
    values: Doubles,
    order: Indices,
    cells: Indices,
    strata: Indices,
    weights: Indices,
    table: Doubles,
    known: Doubles,
    least: float,
    margin: float,
    out: Doubles,
) -> int:
    """Split a column again and again, while a split explains `least` bits beyond what chance would.

    `order` sorts the `values`. A row's cell is its label within a stratum; `table[c]` is c log c. Where a
    split beats the sorted `known` cuts by `margin` bits, its gap is written to `out`. Returns how many were.
    """
    ranked, size = np.empty(len(order)), 0
    ranked_cells, ranked_weights = np.empty(len(order), np.int64), np.empty(len(order), np.int64)
    is_known, passed = np.empty(len(order), np.bool_), 0
    for row in order:
        if values[row] == values[row]:
            ranked[size], ranked_cells[size], ranked_weights[size] = values[row], cells[row], weights[row]
            is_known[size] = False
            while passed < len(known) and known[passed] < values[row]:
                is_known[size], passed = True, passed + 1
            size += 1
    bits, ends = np.empty(size + 1), np.empty(size + 1, np.int64)
    ends[0], start, pending, found = size, 0, 1, 0
    while pending and found < len(out):
        end = ends[pending - 1]
        for place in range(start, end + 1):
            bits[place] = 0
        some_cells, some_weights, freedom = ranked_cells[start:end], ranked_weights[start:end], 0
        for step in range(1, -2, -2):
            freedom = _running_bits(some_cells, strata, some_weights, table, bits[start:], step)
        best, best_known = start, start
        for place in range(start + 1, end):
            if ranked[place] > ranked[place - 1]:
                best = place if bits[place] < bits[best] - 1e-9 else best
                best_known = place if is_known[place] and bits[place] < bits[best_known] else best_known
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
