"""From a column to the first row that holds each row's key, and to the sizes of the blocks."""

import numpy as np

from aether._arrays import Mask
from aether._orbits.arrays import Counts, Positions, positions
from aether._orbits.columns import KeyColumn, values_of
from aether._orbits.keys import first_equal

# Below this, a dictionary finishes long before the compiler has loaded.
COMPILE_FROM = 20_000


def first_rows(column: KeyColumn) -> Positions:
    """For each row, the first with the same key. A missing row is its own first."""
    if len(column.data) >= COMPILE_FROM:
        from aether._orbits.native.hashing import hashed_first_rows

        if (firsts := hashed_first_rows(column)) is not None:
            return firsts
    return first_equal(values_of(column))


def leading_rows(firsts: Positions) -> Positions:
    """The rows that are their own first."""
    early = firsts[: firsts.max(initial=0) + 1]
    return np.flatnonzero(early == positions(len(early)))


def code_counts(codes: Positions, size: int) -> Counts:
    """How often each of the codes 0..size-1 comes."""
    if len(codes) < COMPILE_FROM:
        return np.bincount(codes, minlength=size).astype(np.int32)
    from aether._orbits.native import blocks

    counts = np.zeros(size, np.int32)
    blocks.count_codes(codes, counts)
    return counts


def fit_rows(codes: Positions, capacity: Counts) -> tuple[int, Mask]:
    """How many rows fit the capacity of their code, and which codes have more rows than that."""
    if len(codes) < COMPILE_FROM:
        sizes = code_counts(codes, len(capacity))
        return int(np.minimum(sizes, capacity).sum()), sizes > capacity
    from aether._orbits.native import blocks

    room = capacity.copy()
    return blocks.take_room(codes, room), room < 0


def block_sizes(firsts: Positions) -> Counts:
    """The size of each row's block."""
    sizes = code_counts(firsts, len(firsts))
    if len(firsts) < COMPILE_FROM:
        return sizes[firsts]
    from aether._orbits.native import blocks

    blocks.spread_counts(firsts, sizes)
    return sizes


def marked_rows(codes: Positions, marks: Mask) -> Positions:
    """The rows whose code is marked."""
    if len(codes) < COMPILE_FROM:
        return np.flatnonzero(marks[codes])
    from aether._orbits.native import blocks

    rows = np.empty(len(codes), np.int64)  # pages that stay empty are never touched
    return rows[: blocks.list_marked(codes, marks, rows)]
