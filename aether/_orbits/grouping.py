"""From a column to the first row that holds each row's key."""

from aether._orbits.arrays import Positions, positions
from aether._orbits.columns import KeyColumn
from aether._orbits.keys import first_equal

# Below this, a dictionary finishes long before the compiler has loaded.
COMPILE_FROM = 20_000


def first_rows(column: KeyColumn) -> Positions:
    """For each row, the first with the same key. A missing row is its own first."""
    n = len(column.data)
    if n >= COMPILE_FROM:
        from aether._orbits.native.hashing import hashed_first_rows

        if (firsts := hashed_first_rows(column)) is not None:
            return firsts
    return first_equal(column.take(positions(n)))
