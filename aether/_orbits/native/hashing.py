"""Grouping a long column with the kernels.

A hash only proposes a candidate. Rows with one key get one candidate, so they are confirmed or refuted
together, and the few that are refuted are grouped again among themselves by a dictionary.
"""

import random
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aether._arrays import Mask
from aether._errors import InputError
from aether._orbits.arrays import MAX_ROWS, Bytes, Positions, Words, positions, read_only
from aether._orbits.columns import ArrayColumn, ArrowText, KeyColumn, ObjectColumn, PolarsText, holds_text
from aether._orbits.keys import first_equal
from aether._orbits.native import cpython, lists, texts, words
from aether._orbits.native.machine import AHEAD
from aether._orbits.native.string_views import view_chunks

_SPARE_PLACES = 1 << 10  # so that the last few words do not go on meeting
# Differs between processes like the hash of a str, so no fixed input is slow. Results do not depend on it.
_SEED = np.uint64((hash("aether") ^ 0xA0761D6478BD642F) % 2**64)
_KINDS = tuple(np.uint64(id(kind)) for kind in (str, int, float, type(None)))


class PackedText(NamedTuple):
    """Texts end to end. Text i is `characters[offsets[i] : offsets[i + 1]]`, and is missing if empty."""

    characters: Bytes
    offsets: Words

    @classmethod
    def joined(cls, parts: Sequence["PackedText"]) -> "PackedText":
        starts = np.cumsum([0, *(part.offsets[-1] for part in parts[:-1])], dtype=np.uint64)
        ends = (part.offsets[1:] + start for part, start in zip(parts, starts, strict=True))
        characters = [part.characters[: part.offsets[-1]] for part in parts]
        return cls(np.concatenate(characters), np.concatenate([starts[:1], *ends]))

    @property
    def missing(self) -> Mask:
        return np.equal(self.offsets[1:], self.offsets[:-1])

    def take(self, rows: Positions) -> list[bytes]:
        return [self.characters[self.offsets[row] : self.offsets[row + 1]].tobytes() for row in rows]


def _address(array: NDArray[np.generic]) -> np.uint64:
    return np.uint64(array.ctypes.data)


class _TextRows:
    """Text as the kernels see it. This keeps alive whatever its addresses point to."""

    def __init__(self, column: ArrayColumn | ArrowText | PolarsText | PackedText) -> None:
        self.column, self.unit = column, np.uint64(1)  # the bytes of an ASCII character
        if isinstance(column, ArrayColumn):
            self.n, self.missing = len(column.data), column.missing
            self.unit = np.uint64(4 if column.data.dtype.kind == "U" else 1)
            self.layout = (_address(column.data), np.uint64(column.data.itemsize), np.uint64(0), np.uint64(1))
            return
        size, chunks = self._chunks(column)
        lengths, offsets, contents = np.array(chunks, np.uint64).T
        ends = np.cumsum(lengths)
        self.n = int(ends[-1])
        self.chunks = np.column_stack([ends, offsets - (ends - lengths) * np.uint64(size), contents])
        pages = np.arange(0, self.n, 1 << texts.PAGE_BITS, dtype=np.uint64)
        self.pages = np.searchsorted(ends, pages, side="right").astype(np.uint32)
        self.layout = (_address(self.chunks), _address(self.pages), np.uint64(size), np.uint64(len(chunks)))

    def _chunks(self, column: ArrowText | PolarsText | PackedText) -> tuple[int, list[tuple[int, int, int]]]:
        """The size of an offset; and each chunk's rows, and the addresses of its offsets and its data."""
        if isinstance(column, PackedText):
            self.missing = column.missing
            return 8, [(len(self.missing), column.offsets.ctypes.data, column.characters.ctypes.data)]
        if isinstance(column, PolarsText):
            series = column.data
            self.missing = series.is_null().to_numpy() if series.has_nulls() else None
            # The view under a null may point anywhere.
            chunks = view_chunks(series if self.missing is None else series.fill_null(""), self)
            if chunks is None:
                raise InputError("This polars exports text in an unknown form; pass the column's to_list().")
            return 16, chunks
        data = column.data
        self.missing = np.asarray(data.is_null()) if data.null_count else None
        size = 8 if str(data.type).startswith("large") else 4
        parts = ((chunk, *chunk.buffers()[1:]) for chunk in data.chunks if len(chunk))
        return size, [
            (len(chunk), offsets.address + size * chunk.offset, 0 if content is None else content.address)
            for chunk, offsets, content in parts
        ]


def _first_words(keys: Words, missing: Mask | None) -> Positions:
    """For each word, the first row that holds it. Those that lose their place try again, with a new hash."""
    n, keys = len(keys), read_only(keys)  # a writable array would be compiled for again
    firsts, rows = np.empty(n, np.int32), np.empty(n, np.int32)  # pages that stay empty are never touched
    if missing is not None:
        firsts = positions(n)
        rows = firsts[~missing]
    elif words.first_of_sorted_words(keys, firsts) or words.first_of_few_words(
        keys, _SEED, np.full(words.FEW_PLACES, -1, np.int32), firsts
    ):
        return firsts
    room = np.empty(min(n * 3 // 2 + _SPARE_PLACES, MAX_ROWS), np.uint32)
    held, seeds = np.zeros(words.BATCH + AHEAD, np.uint64), random.Random(int(_SEED))
    while len(rows):
        table, seed = room[: len(rows) * 3 // 2 + _SPARE_PLACES], np.uint64(seeds.getrandbits(64))
        table.fill(0)
        rows = rows[: words.claim_places(keys, rows, len(rows) == n, seed, table, held, firsts)]
    return firsts


def _confirmed(
    candidates: Positions, refute: Callable[[Positions, Positions], int], column: KeyColumn | PackedText
) -> Positions:
    rows = np.empty_like(candidates)  # pages that stay empty are never touched
    if len(again := rows[: refute(candidates, rows)]):
        candidates[again] = again[first_equal(column.take(again))]
    return candidates


def first_texts(column: ArrayColumn | ArrowText | PolarsText | PackedText) -> Positions:
    text = _TextRows(column)
    missing = np.zeros(0, np.bool_) if text.missing is None else np.array(text.missing)
    table, firsts = np.zeros((words.FEW_PLACES, 4), np.uint64), np.empty(text.n, np.int32)
    if texts.first_of_few_texts(text.layout, missing, _SEED, table, firsts):
        return firsts
    texts.hash_text(text.layout, _SEED, hashes := np.empty(text.n, np.uint64))
    return _confirmed(_first_words(hashes, text.missing), partial(texts.refute_text, text.layout), column)


def hashed_first_rows(column: KeyColumn) -> Positions | None:
    """For each row, the first with the same key; None for a list that holds other than text and numbers."""
    if isinstance(column, ObjectColumn):
        items, hashes = np.uint64(id(column.data)), np.empty(len(column.data), np.uint64)
        if not (cpython.HOLDS and lists.hash_objects(items, _KINDS, _SEED, hashes)):
            return None
        candidates = _first_words(hashes, None if hashes.all() else hashes == lists.MISSING)
        return _confirmed(candidates, partial(lists.refute_objects, items, _KINDS[0]), column)
    if not isinstance(column, ArrayColumn) or column.data.dtype.kind in "SU":
        return first_texts(column)
    data = column.data
    if data.dtype.kind == "f":
        data = np.add(data, 0.0, dtype=np.float64)  # -0.0 becomes 0.0
    keys = data.view(np.uint64) if data.itemsize == 8 else data.astype(np.uint64)
    return _first_words(keys, column.missing)


def _marked(column: KeyColumn, rows: Positions, test: int) -> Positions:
    marks, rows = np.ones(len(rows), np.bool_), rows.astype(np.int32, copy=False)
    if not isinstance(column, ObjectColumn):
        text = _TextRows(column)
        texts.mark_text(text.layout, text.unit, test, rows, marks)
    elif cpython.HOLDS:
        lists.mark_objects(np.uint64(id(column.data)), _KINDS, test, rows, marks)
    return rows[np.flatnonzero(marks)]


def untidy_rows(column: KeyColumn, rows: Positions) -> Positions:
    """Of text or a list: all `rows` but integers, and ASCII with a visible character at each end."""
    return _marked(column, rows, texts.UNTIDY)


def float_like_rows(column: KeyColumn, rows: Positions) -> Positions:
    """Of text or a list: at least the `rows` that hold a float, or spell a large one."""
    return _marked(column, rows, texts.FLOAT_LIKE)


def packed_ascii(column: KeyColumn, rows: Positions) -> PackedText:
    """A copy of those of `rows` that hold a str in ASCII. The others are missing."""
    offsets, present = np.zeros(len(rows) + 1, np.uint64), np.ones(len(rows), np.bool_)
    if isinstance(column, ObjectColumn) and cpython.HOLDS:
        copy = partial(lists.copy_objects, np.uint64(id(column.data)), _KINDS[0])
    elif not isinstance(column, ObjectColumn) and len(rows) and holds_text(column):
        text = _TextRows(column)
        copy = partial(texts.copy_text, text.layout, text.unit)
        present = present if text.missing is None else ~text.missing[rows]
    else:
        return PackedText(np.empty(0, np.uint8), offsets)
    rows = rows[present].astype(np.int32)
    copy(rows, np.empty(0, np.uint8), offsets)
    copy(rows, characters := np.empty(offsets[len(rows)], np.uint8), offsets)
    return PackedText(characters, offsets if present.all() else offsets[np.append(0, np.cumsum(present))])
