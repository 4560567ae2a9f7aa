"""Partitions of the rows 0..n-1, in one canonical form.

The `inv:` and `post:` lines are contracts, on `self` and on the result `_`. CrossHair confirms those of the
functions that call no NumPy, and the others are run on every small input.
"""

import functools
import itertools
import operator
import reprlib
import zlib
from collections.abc import Iterable
from typing import Any, SupportsIndex, final

import attrs
import numpy as np

from aether._errors import InputError
from aether._orbits.arrays import MAX_ROWS, Counts, Positions, positions, read_only
from aether._orbits.columns import ArrayColumn, Values, key_column
from aether._orbits.grouping import block_sizes, first_rows
from aether._orbits.ratio import Ratio

_EDGE_BATCH = 1 << 15


@final
@attrs.frozen(eq=False, repr=False, init=False)
class Partition:
    """Blocks of the elements 0..n-1, each named by its smallest member.

    Two partitions are equal exactly when their blocks are, whatever made them.

    >>> p = Partition.from_map(["a", "b", "a", "c"])
    >>> p.m, p.representatives.tolist(), p.block_sizes.tolist()
    (3, [0, 1, 0, 3], [2, 1, 2, 1])
    >>> p == Partition.from_edges(4, [(2, 0)])
    True

    inv: all(first <= e and self.representative(first) == first for e, first in enumerate(self._firsts))
    inv: all(self.block_size(e) == sum(self._firsts == self._firsts[e]) for e in range(self.n))
    inv: self.m == len(set(self._firsts)) and self.flagged == self.n - self.m + self.collapsed_blocks
    inv: self.collapsed_blocks == len({first for e, first in enumerate(self._firsts) if first != e})
    """

    _firsts: Positions

    def __init__(self) -> None:
        raise TypeError("Build a Partition with Partition.from_map or Partition.from_edges.")

    @classmethod
    def from_map(cls, values: Values) -> "Partition":
        """Put rows with equal values in one block.

        `values` is any iterable of hashables, a NumPy or Arrow array, or a pandas or polars column. Values
        are compared exactly, `True` is not `1`, and a missing value (None, NaN, NaT, NA) equals nothing.

        >>> Partition.from_map([1, True, 1.0, None, None]).representatives.tolist()
        [0, 1, 0, 3, 4]

        post: list(_._firsts) == [list(values).index(value) for value in values]
        """
        return _canonical(first_rows(key_column(values, "values")))

    @classmethod
    def from_edges(cls, n: int, edges: Iterable[object]) -> "Partition | None":
        """The connected components of pairs, or of an array of shape (k, 2).

        None if a vertex is outside 0..n-1.

        >>> Partition.from_edges(4, [(3, 1)]), Partition.from_edges(4, [(0, 4)])
        (Partition(n=4, m=3), None)

        post: (_ is None) == any(not 0 <= end < n for edge in edges for end in edge)
        post: _ is None or all(_.representative(a) == _.representative(b) for a, b in edges)
        post: _ is None or (_.n == n and _.m >= n - len({frozenset(e) for e in edges if e[0] != e[1]}))
        """
        if isinstance(n, bool) or not isinstance(n, SupportsIndex) or not 0 <= n <= MAX_ROWS:
            raise InputError(f"n is {n!r}; give the number of vertices, a whole number up to {MAX_ROWS:,}.")
        pairs = edge_array(edges)
        from aether._orbits.native import blocks

        parents = positions(n)
        for start in range(0, len(pairs), _EDGE_BATCH):
            batch = pairs[start : start + _EDGE_BATCH]
            if batch.min() < 0 or batch.max() >= n:
                return None
            blocks.link(batch.astype(np.int32, order="C").ravel(), parents)
        blocks.flatten(parents)
        return _canonical(parents)

    def join(self, other: "Partition") -> "Partition | None":
        """The common refinement: rows share a block if they do in both. None if the sizes differ.

        >>> Partition.from_map("aabb").join(Partition.from_map("xxxy")).representatives.tolist()
        [0, 0, 2, 3]

        post: (_ is None) == (self.n != other.n)
        post: _ is None or _ == Partition.from_map(zip(self._firsts, other._firsts))
        """
        if not isinstance(other, Partition):
            raise InputError(f"Cannot join with {reprlib.repr(other)}; pass it to Partition.from_map first.")
        return _canonical(first_pairs(self._firsts, other._firsts)) if self.n == other.n else None

    @property
    def n(self) -> int:
        """The number of elements."""
        return len(self._firsts)

    @functools.cached_property
    def m(self) -> int:
        """The number of blocks."""
        return int(np.count_nonzero(self._firsts == positions(self.n)))

    @functools.cached_property
    def largest(self) -> int:
        """The size of the largest block, or 0 if there is none."""
        return int(self.block_sizes.max(initial=0))

    @functools.cached_property
    def flagged(self) -> int:
        """The number of elements that share their block."""
        return int(np.count_nonzero(self.block_sizes > 1))

    @property
    def collapsed_blocks(self) -> int:
        """The number of blocks with two members or more."""
        return self.m - (self.n - self.flagged)

    @property
    def representatives(self) -> Positions:
        """The smallest member of each element's block, read-only."""
        return read_only(self._firsts)

    @functools.cached_property
    def block_sizes(self) -> Counts:
        """The size of each element's block, read-only."""
        return read_only(block_sizes(self._firsts))

    def representative(self, e: int) -> int:
        """The smallest member of the block of `e`."""
        return int(self._firsts[self._element(e)])

    def block_size(self, e: int) -> int:
        """The size of the block of `e`."""
        return int(self.block_sizes[self._element(e)])

    def is_flagged(self, e: int) -> bool:
        """Whether `e` shares its block."""
        return self.block_size(e) > 1

    def collision(self, e: int) -> Ratio | None:
        """The share of the other elements that are in the block of `e`: a score, not a bound.

        None if there is no other element.

        post: (_ is None) == (self.n == 1)
        post: _ is None or (_.numerator, _.denominator) == (self.block_size(e) - 1, self.n - 1)
        """
        return collision_share(self.block_size(e), self.n)

    def _element(self, e: int) -> int:
        if not is_element(index := operator.index(e), self.n):
            raise _NoSuchElementError(f"There is no element {e}: the partition has {self.n}, counted from 0.")
        return index

    def __eq__(self, other: object) -> bool:
        return np.array_equal(self._firsts, other._firsts) if isinstance(other, Partition) else NotImplemented

    def __hash__(self) -> int:
        return zlib.crc32(self._firsts.data)

    def __reduce__(self) -> tuple[object, ...]:
        return _canonical, (self._firsts,)

    def __repr__(self) -> str:
        return f"Partition(n={self.n}, m={self.m})"


def is_element(e: int, n: int) -> bool:
    """Unlike a position in a list, an element is never counted from the end.

    post: (not _) == (e < 0 or e >= n)
    """
    return 0 <= e < n


def collision_share(block_size: int, n: int) -> Ratio | None:
    """The share of the other elements that are in one's own block.

    post: (_ is None) == (n < 2 or not 1 <= block_size <= n)
    post: _ is None or (_.numerator, _.denominator) == (block_size - 1, n - 1)
    """
    return Ratio(block_size - 1, n - 1) if n > 1 and 1 <= block_size <= n else None


class _NoSuchElementError(InputError, IndexError):
    """An element outside 0..n-1."""


def _canonical(firsts: Positions) -> Partition:
    partition = object.__new__(Partition)
    object.__setattr__(partition, "_firsts", firsts)
    return partition


def first_pairs(a: Positions, b: Positions) -> Positions:
    """For each row, the first with the same pair of 32-bit numbers."""
    pairs = np.empty((len(a), 2), np.int32)
    pairs[:, 0], pairs[:, 1] = a, b
    return first_rows(ArrayColumn(pairs.view(np.int64).ravel()))


def edge_array(edges: Iterable[Any]) -> Positions:
    """Edges as integers of shape (k, 2)."""
    if not hasattr(edges, "shape"):
        try:
            pairs = list(edges)
            if set(map(len, pairs)) - {2}:
                raise TypeError("not every edge has two ends")
            ends = list(map(operator.index, itertools.chain.from_iterable(pairs)))
        except TypeError as error:
            raise InputError(f"edges must be pairs of whole numbers, but {error}.") from None
        try:
            return np.array(ends, np.int64).reshape(-1, 2)
        except OverflowError:
            return np.full((1, 2), -1)  # as surely outside as a vertex past 64 bits
    array = np.asarray(edges)
    if array.shape in ((0,), (0, 2)):
        return np.empty((0, 2), np.int64)
    if array.ndim != 2 or array.shape[1] != 2 or array.dtype.kind not in "iu":
        raise InputError(
            f"edges is {array.dtype} of shape {array.shape}; pass whole numbers of shape (k, 2)."
        )
    return array
