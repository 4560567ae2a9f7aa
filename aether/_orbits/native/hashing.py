"""Grouping a long column with the kernels. Importing this loads the compiler.

A hash only proposes a candidate. Rows with one key get one candidate, so they are confirmed or refuted
together, and the few that are refuted are grouped again among themselves by a dictionary.
"""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from aether._arrays import Mask
from aether._errors import InputError
from aether._orbits.arrays import Hashes, Positions
from aether._orbits.columns import ArrayColumn, ArrowText, KeyColumn, ObjectColumn, PolarsText
from aether._orbits.keys import first_equal
from aether._orbits.native import cpython, kernels
from aether._orbits.native.string_views import view_chunks

_BATCH = 1 << 14
# Differs between processes like the hash of a str, so no fixed input is slow. Results do not depend on it.
_SEED = np.uint64((hash("aether") ^ 0xA0761D6478BD642F) % 2**64)


class _Keys(Protocol):
    """A column as the kernels see it. It keeps alive whatever its addresses point to."""

    missing: Mask | None

    def fill(self, start: int, hashes: Hashes) -> bool:
        """Hash the rows from `start` on; False if the kernels cannot."""

    def refute(self, candidates: Positions, start: int, stop: int, rows: Positions) -> int:
        """List in `rows` those whose candidate holds another key, and count them."""


def _address(array: NDArray[Any]) -> np.uint64:
    return np.uint64(array.ctypes.data)


class _Numbers:
    def __init__(self, column: ArrayColumn) -> None:
        data, self.missing = column.data, column.missing
        if data.dtype.kind == "f":
            data = np.add(data, 0.0, dtype=np.float64)  # -0.0 becomes 0.0
        self.words = data if data.itemsize == 8 else data.astype(np.int64)
        self.address = _address(self.words)

    def fill(self, start: int, hashes: Hashes) -> bool:
        kernels.hash_words(self.address, start, _SEED, hashes)
        return True

    def refute(self, candidates: Positions, start: int, stop: int, rows: Positions) -> int:
        return kernels.refute_words(self.address, candidates, start, stop, rows)


class _TextRows:
    def __init__(self, column: ArrayColumn | ArrowText | PolarsText) -> None:
        self.data = column.data
        if isinstance(column, ArrayColumn):
            self.missing = column.missing
            self.layout = (_address(column.data), np.uint64(column.data.itemsize), np.uint64(0), np.uint64(1))
            return
        data = column.data
        if isinstance(column, PolarsText):
            self.missing = data.is_null().to_numpy() if data.has_nulls() else None
            # The view under a null may point anywhere.
            size, chunks = 16, view_chunks(data if self.missing is None else data.fill_null(""), self)
            if chunks is None:
                raise InputError("This polars exports text in an unknown form; pass the column's to_list().")
        else:
            self.missing = np.asarray(data.is_null()) if data.null_count else None
            size = 8 if str(data.type).startswith("large") else 4
            parts = ((chunk, *chunk.buffers()[1:]) for chunk in data.chunks if len(chunk))
            chunks = [
                (len(chunk), offsets.address + size * chunk.offset, 0 if content is None else content.address)
                for chunk, offsets, content in parts
            ]
        lengths, offsets, contents = np.array(chunks, np.uint64).T
        ends = np.cumsum(lengths)
        self.chunks = np.column_stack([ends, offsets - (ends - lengths) * np.uint64(size), contents])
        pages = np.arange(0, ends[-1], 1 << kernels.PAGE_BITS, dtype=np.uint64)
        self.pages = np.searchsorted(ends, pages, side="right").astype(np.uint32)
        self.layout = (_address(self.chunks), _address(self.pages), np.uint64(size), np.uint64(len(chunks)))

    def fill(self, start: int, hashes: Hashes) -> bool:
        kernels.hash_text(self.layout, start, _SEED, hashes)
        return True

    def refute(self, candidates: Positions, start: int, stop: int, rows: Positions) -> int:
        return kernels.refute_text(self.layout, candidates, start, stop, rows)


class _List:
    missing: Mask | None = None

    def __init__(self, column: ObjectColumn) -> None:
        self.items, self.address = column.data, np.uint64(id(column.data))
        self.kinds: Any = tuple(np.uint64(id(kind)) for kind in (str, int, float, type(None)))

    def fill(self, start: int, hashes: Hashes) -> bool:
        return cpython.HOLDS and kernels.hash_objects(self.address, self.kinds, start, _SEED, hashes)

    def refute(self, candidates: Positions, start: int, stop: int, rows: Positions) -> int:
        return kernels.refute_objects(self.address, self.kinds[0], candidates, start, stop, rows)


def _keys(column: KeyColumn) -> _Keys:
    if isinstance(column, ObjectColumn):
        return _List(column)
    return (
        _Numbers(column)
        if isinstance(column, ArrayColumn) and column.data.dtype.kind not in "SU"
        else _TextRows(column)
    )


def hashed_first_rows(column: KeyColumn) -> Positions | None:
    """For each row, the first with the same key; None for a list that holds other than text and numbers."""
    n, keys = len(column.data), _keys(column)
    firsts = np.empty(n, np.int32)
    buffer, rows = np.empty(_BATCH, np.uint64), np.empty(_BATCH, np.int32)
    # Few keys stay in a table that fits the cache. Once they crowd it, one that holds every row takes over.
    table, used = np.zeros(kernels.SMALL_TABLE, np.uint64), 0
    refuted: list[Positions] = []
    start = 0
    while start < n:
        stop = min(start + _BATCH, n)
        hashes = buffer[: stop - start]
        if not keys.fill(start, hashes):
            return None
        if keys.missing is not None:
            hashes[keys.missing[start:stop]] = kernels.MISSING
        used += kernels.find_candidates(hashes, start, table, firsts)
        if len(table) == kernels.SMALL_TABLE < 2 * n and used > kernels.SMALL_TABLE // 8:
            table, refuted, start = np.zeros(2 * n, np.uint64), [], 0
            continue
        if count := keys.refute(firsts, start, stop, rows):
            refuted.append(rows[:count].copy())
        start = stop
    if refuted:
        again = np.concatenate(refuted)
        firsts[again] = again[first_equal(column.take(again))]
    return firsts


def _marked(column: KeyColumn, test: int) -> Mask:
    marks = np.ones(len(column.data), np.bool_)
    if not isinstance(column, ObjectColumn):
        text = _TextRows(column)
        kernels.mark_text(text.layout, np.uint64(4 if isinstance(column, ArrayColumn) else 1), test, marks)
    elif cpython.HOLDS:
        items = _List(column)
        kernels.mark_objects(items.address, items.kinds, test, marks)
    return marks


def untidy_rows(column: KeyColumn) -> Mask:
    """Of text or a list: all rows but integers, and ASCII with a visible character at each end."""
    return _marked(column, kernels.UNTIDY)


def float_like_rows(column: KeyColumn) -> Mask:
    """Of text or a list: at least the rows that hold a float, or spell one with a point or a plus sign."""
    return _marked(column, kernels.FLOAT_LIKE)
