"""Candidate pairs as a weighted graph that is the same in whatever order they were given.

Records are numbered by their IDs and edges by their ends, so the solver breaks a tie in one way only.
"""

from decimal import Decimal
from numbers import Real

import attrs
import numpy as np

from aether._arrays import Doubles, Mask
from aether._auditing.buckets import Capacity, assign_buckets
from aether._auditing.encoding import ABSTAINS, Equivalence
from aether._auditing.resolving.candidates import End
from aether._orbits.arrays import Counts, Positions, positions
from aether._orbits.columns import ArrayColumn, KeyColumn
from aether._orbits.keys import plain
from aether._orbits.partition import Partition

# Weights are whole numbers of up to this many digits. Doubles add a few of them, and halve them, exactly.
DIGITS = 14
NO_RECORD = -1
_TINY = 1e-290  # its unit is still a double of full precision


@attrs.frozen(eq=False)
class Records:
    """One side of the candidates."""

    of_pair: Positions  # NO_RECORD where the pair lacks this end
    capacity: Counts  # of each record


def number_records(end: End, groups: Positions | None, equivalence: Equivalence, limit: Capacity) -> Records:
    """An ID in two groups is two records. `groups` has one entry for each pair."""
    buckets = assign_buckets([end.ids], equivalence, capacity=limit)
    row_of = np.full(len(buckets.capacity), -1, np.int32)
    row_of[buckets.cells] = positions(buckets.n)
    row_of[ABSTAINS] = -1
    used = np.flatnonzero(row_of >= 0)
    used = used[_order(end.ids, row_of[used], equivalence)]
    numbers = np.full(len(row_of), NO_RECORD, np.int32)
    numbers[used] = positions(len(used))
    of_pair, capacity = numbers.take(buckets.cells).take(end.rows), buckets.capacity[used].astype(np.int32)
    if groups is None:
        return Records(of_pair, capacity)
    named = of_pair != NO_RECORD
    both, of_pair[named] = np.unique((groups.astype(np.int64) << 32 | of_pair)[named], return_inverse=True)
    return Records(of_pair, capacity[both & 0xFFFFFFFF])


def _order(ids: KeyColumn, rows: Positions, equivalence: Equivalence) -> Positions:
    if isinstance(ids, ArrayColumn) and ids.data.dtype.kind in "iuf" and equivalence.normalize is None:
        return np.argsort(ids.data[rows])
    keys = list(map(equivalence.key, ids.take(rows)))
    ranks: list[object] = keys if set(map(type, keys)) in ({str}, {int}) else list(map(_rank, keys))
    return np.array(sorted(range(len(ranks)), key=ranks.__getitem__), np.intp)  # type: ignore[arg-type]


def _rank(key: object) -> tuple[str, object]:
    """Orders keys of any types, and gives 1 and 1.0 the same place."""
    key = plain(key)
    if isinstance(key, tuple):
        return "tuple", tuple(map(_rank, key))
    if isinstance(key, Real | Decimal) and not isinstance(key, bool):
        return "number", key
    return f"of type {type(key).__name__}", str(key)


@attrs.frozen(eq=False)
class Graph:
    """Edges in the order of their left and then their right ends. No two have the same ends."""

    pairs: Positions  # the candidate that each edge stands for
    left: Positions
    right: Positions
    first_edge: Positions  # of each left record, and then the number of edges
    weights: Doubles  # whole numbers of at least 1
    units: Doubles  # the score that a weight of 1 stands for, at each left record
    bonus: Doubles | None  # likewise the weight that an edge gets for being a pair, if there is no cut-off
    left_capacity: Counts
    right_capacity: Counts


@attrs.frozen(eq=False)
class Assignment:
    kept: Mask  # of the edges
    prices: Doubles  # of the records on the left, and then of those on the right


def build_graph(left: Records, right: Records, pairs: Positions, gains: Doubles, zero: float) -> Graph:
    """The graph of `pairs`, each of which is worth its gain less `zero`.

    With a `zero` of minus infinity, one more pair is worth more than any gain.
    """
    from aether._auditing.resolving.kernels import sorted_edges

    n, edges = len(left.capacity), np.empty((3, len(pairs)), np.int32)
    count = sorted_edges(pairs, left.of_pair, right.of_pair, left.capacity, right.capacity, gains, edges)
    pairs, a, b = edges[:, :count]
    first_edge = np.searchsorted(a, positions(n + 1))
    parts = Partition.from_edges(n + len(right.capacity), np.column_stack([a, n + b]))
    assert parts is not None  # every end is a record
    part, linked = parts.representatives[:n], np.flatnonzero(np.diff(first_edge))

    def highest(values: Doubles) -> Doubles:
        """For each left record, the highest value on an edge of its part. Parts do not affect each other."""
        tops = np.full(n, -np.inf)
        np.maximum.at(tops, part[linked], np.maximum.reduceat(values, first_edge[linked]))
        return tops[part]

    worth, bonus = gains.take(pairs), None
    if zero == -np.inf:
        worth += highest(-worth)[a]
        # A chain of swaps visits a record once at most, so it cannot gain or lose half of this.
        bonus = np.maximum(highest(worth), _TINY) * parts.block_sizes[:n] * 2
        worth += bonus[a]
    else:
        worth -= zero
    # A power of ten, so that 0.1 + 0.2 ties with 0.3.
    units = 10.0 ** (np.ceil(np.log10(np.maximum(highest(worth), _TINY))) - DIGITS)
    worth /= np.repeat(units, np.diff(first_edge))
    weights = np.maximum(np.rint(worth, out=worth), 1, out=worth)
    bonus = None if bonus is None else bonus / units
    return Graph(pairs, a, b, first_edge, weights, units, bonus, left.capacity, right.capacity)
