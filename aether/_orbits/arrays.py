"""Array types, and arrays as fields of frozen values."""

from typing import TypeAlias, TypeVar

import attrs
import numpy as np
from numpy.typing import NDArray

Positions: TypeAlias = NDArray[np.signedinteger]
Counts: TypeAlias = NDArray[np.signedinteger]
Words: TypeAlias = NDArray[np.uint64]
Bytes: TypeAlias = NDArray[np.uint8]

A = TypeVar("A", bound=NDArray[np.generic])

# Row positions are held in 32 bits, which halves the memory that every pass has to touch.
MAX_ROWS = 2**31 - 1

# For a private array field of a frozen value, which hands the array out through `read_only`.
SAME_CONTENT = attrs.cmp_using(np.array_equal, require_same_type=False)


def read_only(array: A) -> A:
    """A view that cannot be made writable again, as a cleared `writeable` flag could."""
    return np.frombuffer(array.data.toreadonly(), array.dtype)  # type: ignore[return-value]


def positions(n: int) -> Positions:
    return np.arange(n, dtype=np.int32)


def rank_within(blocks: Positions) -> Counts:
    """For each entry, how many earlier entries are in its block."""
    order = np.argsort(blocks, kind="stable")
    ordered = blocks[order]
    ranks = np.empty(len(blocks), np.int64)
    ranks[order] = np.arange(len(blocks)) - np.searchsorted(ordered, ordered)
    return ranks
