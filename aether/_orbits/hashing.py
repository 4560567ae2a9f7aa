"""Grouping a long column with the kernels. Importing this loads the compiler.

A hash only proposes a candidate. Rows with one key get one candidate, so they are confirmed or refuted
together, and the few that are refuted are grouped again among themselves by a dictionary.
"""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from aether._orbits import kernels
from aether._orbits.arrays import Mask, Rows, Words
from aether._orbits.columns import Array, ArrowText, Column, Objects, PolarsText
from aether._orbits.keys import first_equal

_BATCH = 1 << 14
_SMALL_TABLE = 1 << 16
# Differs between processes like the hash of a str, so no fixed input is slow. Results do not depend on it.
_SEED = np.uint64((hash("aether") ^ 0xA0761D6478BD642F) % 2**64)


class _Keys(Protocol):
    """A column as the kernels see it. It keeps alive whatever its addresses point to."""

    missing: Mask | None

    def fill(self, start: int, hashes: Words) -> bool:
        """Hash the rows from `start` on; False if the kernels cannot."""

    def refute(self, candidates: Rows, start: int, stop: int, rows: Rows) -> int:
        """List in `rows` those whose candidate holds another key, and count them."""


def _address(array: NDArray[Any]) -> np.uint64:
    return np.uint64(array.ctypes.data)


class _Numbers:
    def __init__(self, column: Array) -> None:
        data, self.missing = column.data, column.missing
        if data.dtype.kind == "f":
            data = np.add(data, 0.0, dtype=np.float64)  # -0.0 becomes 0.0
        self.words = data if data.itemsize == 8 else data.astype(np.int64)
        self.address = _address(self.words)

    def fill(self, start: int, hashes: Words) -> bool:
        kernels.hash_words(self.address, start, _SEED, hashes)
        return True

    def refute(self, candidates: Rows, start: int, stop: int, rows: Rows) -> int:
        return kernels.refute_words(self.address, candidates, start, stop, rows)


class _Text:
    def __init__(self, column: Array | ArrowText) -> None:
        self.data = data = column.data
        if isinstance(column, Array):
            self.missing = column.missing
            self.layout = (_address(data), np.uint64(data.itemsize), np.uint64(0), np.uint64(1))
            return
        text: Any = data
        self.missing = np.asarray(text.is_null()) if text.null_count else None
        size = 8 if str(text.type).startswith("large") else 4
        chunks, start = [], 0
        for chunk in filter(len, text.chunks):
            _, offsets, content = chunk.buffers()
            origin = (offsets.address + (chunk.offset - start) * size) % 2**64
            start += len(chunk)
            chunks.append((start, origin, 0 if content is None else content.address))
        self.chunks = np.array(chunks, np.uint64)
        pages = np.arange(0, start, 1 << kernels.PAGE_BITS, dtype=np.uint64)
        self.pages = np.searchsorted(self.chunks[:, 0], pages, side="right").astype(np.uint32)
        self.layout = (_address(self.chunks), _address(self.pages), np.uint64(size), np.uint64(len(chunks)))

    def fill(self, start: int, hashes: Words) -> bool:
        kernels.hash_text(self.layout, start, _SEED, hashes)
        return True

    def refute(self, candidates: Rows, start: int, stop: int, rows: Rows) -> int:
        return kernels.refute_text(self.layout, candidates, start, stop, rows)


class _List:
    missing: Mask | None = None

    def __init__(self, column: Objects) -> None:
        self.items, self.address = column.data, np.uint64(id(column.data))
        self.kinds: Any = tuple(np.uint64(id(kind)) for kind in (str, int, float, type(None)))

    def fill(self, start: int, hashes: Words) -> bool:
        return kernels.hash_objects(self.address, self.kinds, start, _SEED, hashes)

    def refute(self, candidates: Rows, start: int, stop: int, rows: Rows) -> int:
        return kernels.refute_objects(self.address, candidates, start, stop, rows)


class _Polars:
    """Polars shows its buffers only through a copy, so it hashes and compares for itself."""

    def __init__(self, column: PolarsText) -> None:
        self.series = column.data.rechunk()
        self.missing = self.series.is_null().to_numpy() if self.series.has_nulls() else None

    def fill(self, start: int, hashes: Words) -> bool:
        own = self.series.slice(start, len(hashes)).hash().to_numpy()
        kernels.hash_words(_address(own), 0, _SEED, hashes)
        return True

    def refute(self, candidates: Rows, start: int, stop: int, rows: Rows) -> int:
        others = self.series.gather(candidates[start:stop].view(np.uint32))
        refuted = self.series.slice(start, stop - start).ne_missing(others).arg_true().to_numpy()
        rows[: len(refuted)] = refuted + start
        return len(refuted)


def _keys(column: Column) -> _Keys:
    if isinstance(column, Objects):
        return _List(column)
    if isinstance(column, PolarsText):
        return _Polars(column)
    return (
        _Numbers(column)
        if isinstance(column, Array) and column.data.dtype.kind not in "SU"
        else _Text(column)
    )


def hashed_first_rows(column: Column) -> Rows | None:
    """For each row, the first with the same key; None for a list that holds other than text and numbers."""
    n, keys = len(column.data), _keys(column)
    firsts = np.empty(n, np.int32)
    buffer, rows = np.empty(_BATCH, np.uint64), np.empty(_BATCH, np.int32)
    # Few keys stay in a table that fits the cache. Once they crowd it, one that holds every row takes over.
    table, used = np.zeros(_SMALL_TABLE, np.uint64), 0
    refuted: list[Rows] = []
    start = 0
    while start < n:
        stop = min(start + _BATCH, n)
        hashes = buffer[: stop - start]
        if not keys.fill(start, hashes):
            return None
        if keys.missing is not None:
            hashes[keys.missing[start:stop]] = kernels.MISSING
        used += kernels.find_candidates(hashes, start, table, firsts)
        if len(table) == _SMALL_TABLE < 2 * n and used > _SMALL_TABLE // 8:
            table, refuted, start = np.zeros(2 * n, np.uint64), [], 0
            continue
        if count := keys.refute(firsts, start, stop, rows):
            refuted.append(rows[:count].copy())
        start = stop
    if refuted:
        again = np.concatenate(refuted)
        firsts[again] = again[first_equal(column.take(again))]
    return firsts


def untidy_rows(column: Array | ArrowText) -> Mask:
    """The rows of text that are empty, are not ASCII, or have a space or a control character at an end."""
    text, marks = _Text(column), np.empty(len(column.data), np.bool_)
    kernels.mark_untidy(text.layout, np.uint64(4 if isinstance(column, Array) else 1), marks)
    return marks
