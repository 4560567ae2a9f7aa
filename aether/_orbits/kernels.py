"""Compiled passes over keys and edges.

Keys are grouped a batch at a time in three passes: `hash_*` fills a hash for each row, `find_candidates`
proposes the first row with that hash, and `refute_*` compares the keys and lists the rows whose candidate is
another key. Each pass knows its addresses in advance, so it waits for many cache misses at once.

All arithmetic is on uint64, since numba turns a mix of signed and unsigned words into floats.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy import uint64 as u64

from aether._jit import kernel
from aether._orbits.arrays import Counts, Mask, Rows, Words
from aether._orbits.machine import (
    float_is_nan,
    folded_product,
    list_item,
    list_size,
    load8,
    load32,
    load64,
    lock,
    object_hash,
    objects_equal,
    prefetch,
    unlock,
)

Word: TypeAlias = Any
# Where the bytes of each row lie: see `_span`.
Layout: TypeAlias = tuple[Word, Word, Word, Word]

MISSING = 0  # the hash of a row that equals no other; every real hash is odd
PAGE_BITS = 8  # a layout notes the chunk of every 256th row

_AHEAD = 24
_ODD = u64(0x9E3779B97F4A7C15)
_OTHER_ODD = u64(0xD6E8FEB86659FD93)
_TYPE_OFFSET = u64(object.__basicsize__ - 8)


@kernel
def _finish(word: Word, seed: Word) -> Word:
    # One product leaves arithmetic progressions clustered under some seeds; two do not.
    return folded_product(folded_product(word ^ seed, _ODD), _OTHER_ODD) | u64(1)


@kernel
def find_candidates(hashes: Words, start: int, table: Words, candidates: Rows) -> int:
    """Point each row at the first with its hash, and count the rows that were first.

    A slot holds the low half of a hash above a row position, or zero. The table must have room for the batch.
    """
    slots, base, half = u64(len(table)), u64(table.ctypes.data), u64(32)
    added = 0
    for i in range(len(hashes)):
        ahead = hashes[min(i + _AHEAD, len(hashes) - 1)]
        prefetch(base + u64(8) * ((ahead >> half) * slots >> half))
        row, hashed = u64(start + i), hashes[i]
        if hashed == u64(MISSING):
            candidates[row] = row
            continue
        slot, tag = (hashed >> half) * slots >> half, hashed << half
        entry = table[slot]
        # One test for "taken, and by another hash": whether a key is new cannot be predicted.
        while min(entry, entry ^ tag) >> half:
            slot = slot + u64(1) if slot + u64(1) < slots else u64(0)
            entry = table[slot]
        new = u64(entry == u64(0))
        entry |= (tag | row) * new
        table[slot] = entry
        candidates[row] = np.int32(entry)
        added += 1 if new else 0
    return added


@kernel
def _repeats(candidates: Rows, start: int, stop: int, rows: Rows) -> int:
    count = 0
    for row in range(start, stop):
        rows[u64(count)] = row
        count += candidates[u64(row)] != row
    return count


@kernel
def hash_words(keys: Word, start: int, seed: Word, hashes: Words) -> None:
    for i in range(len(hashes)):
        hashes[i] = _finish(load64(keys + u64(8 * (start + i))), seed)


@kernel
def refute_words(keys: Word, candidates: Rows, start: int, stop: int, rows: Rows) -> int:
    refuted = 0
    for row in range(start, stop):
        if load64(keys + u64(8 * row)) != load64(keys + u64(8) * u64(candidates[u64(row)])):
            rows[refuted] = row
            refuted += 1
    return refuted


@kernel
def _span(layout: Layout, row: Word) -> tuple[Word, Word]:
    """The address and length of a row's bytes.

    With `offset_size` 0, rows of `width` bytes follow each other from `base`. Otherwise the column is
    Arrow's: `base` holds (end row, address that row 0's offset would have, address of the data) for each
    chunk, and `width` is the address of each page's first chunk.
    """
    base, width, offset_size, chunks = layout
    if offset_size == u64(0):
        return base + row * width, width
    chunk = base
    if chunks > u64(1):
        chunk += u64(24) * load32(width + u64(4) * (row >> u64(PAGE_BITS)))
        while row >= load64(chunk):
            chunk += u64(24)
    at = load64(chunk + u64(8)) + row * offset_size
    if offset_size == u64(4):
        begin, end = load32(at), load32(at + u64(4))
    else:
        begin, end = load64(at), load64(at + u64(8))
    return load64(chunk + u64(16)) + begin, end - begin


@kernel
def _tail(address: Word, size: Word) -> tuple[Word, Word]:
    """Two words that, with `size`, determine the last 16 bytes. Reads overlap, and none leaves the key."""
    end = address + size
    if size > u64(16):
        return load64(end - u64(16)), load64(end - u64(8))
    if size >= u64(4):
        step = size >> u64(3) << u64(2)
        return (
            load32(address) << u64(32) | load32(address + step),
            load32(end - u64(4)) << u64(32) | load32(end - u64(4) - step),
        )
    if size:
        return load8(address) << u64(8) | load8(address + (size >> u64(1))), load8(end - u64(1))
    return u64(0), u64(0)


@kernel
def hash_text(layout: Layout, start: int, seed: Word, hashes: Words) -> None:
    for i in range(len(hashes)):
        address, size = _span(layout, u64(start + i))
        state, at = (seed + size) * _ODD, u64(0)
        while at + u64(16) < size:
            state = folded_product(load64(address + at) ^ seed, load64(address + at + u64(8)) ^ state)
            at += u64(16)
        a, b = _tail(address, size)
        hashes[i] = folded_product(folded_product(a ^ seed, b ^ state), _OTHER_ODD) | u64(1)


@kernel
def refute_text(layout: Layout, candidates: Rows, start: int, stop: int, rows: Rows) -> int:
    count, refuted = _repeats(candidates, start, stop, rows), 0
    spans = np.empty((count, 2), np.uint64)
    for i in range(count):
        spans[i, 0], spans[i, 1] = _span(layout, u64(candidates[u64(rows[i])]))
    for i in range(count):
        ahead = u64(min(i + _AHEAD, count - 1))
        prefetch(spans[ahead, 0])
        prefetch(spans[ahead, 0] + spans[ahead, 1] - u64(1))
        address, size = _span(layout, u64(rows[i]))
        other, differs, at = spans[i, 0], size ^ spans[i, 1], u64(0)
        if not differs:
            while at + u64(16) < size and not differs:
                differs = load64(address + at) ^ load64(other + at)
                differs |= load64(address + at + u64(8)) ^ load64(other + at + u64(8))
                at += u64(16)
            (a, b), (c, d) = _tail(address, size), _tail(other, size)
            differs |= (a ^ c) | (b ^ d)
        if differs:
            rows[refuted] = rows[i]
            refuted += 1
    return refuted


@kernel
def mark_untidy(layout: Layout, unit: Word, marks: Mask) -> None:
    """Mark the text that is not ASCII with a visible character at each end, at `unit` bytes a character."""
    for row in range(len(marks)):
        address, size = _span(layout, u64(row))
        seen, last = u64(0), u64(0)
        if unit == u64(1):
            for at in range(size):
                seen |= load8(address + u64(at))
            first, last = (load8(address), load8(address + size - u64(1))) if size else (last, last)
        else:
            for at in range(size >> u64(2)):
                character = load32(address + u64(4) * u64(at))
                seen |= character
                last = character if character else last  # NumPy pads with zeros
            first = load32(address)
        marks[row] = seen > u64(127) or min(first, last) <= u64(32)


@kernel
def hash_objects(items: Word, kinds: Layout, start: int, seed: Word, hashes: Words) -> bool:
    """Hash a list's str, int, float and None, whose types are `kinds`. False if it holds anything else.

    Those types run no Python code when hashed or compared, so the list cannot change under the lock.
    """
    text, integer, real, none = kinds
    state = lock()
    stop = start + len(hashes)
    known = list_size(items) >= u64(stop)
    for row in range(start, stop if known else start):
        prefetch(list_item(items, min(row + _AHEAD, stop - 1)))
        item = list_item(items, row)
        kind = load64(item + _TYPE_OFFSET)
        if (kind == text) | (kind == integer) or (kind == real and not float_is_nan(item)):
            hashes[u64(row - start)] = _finish(object_hash(item), seed)
        elif (kind == real) | (kind == none):
            hashes[u64(row - start)] = MISSING
        else:
            known = False
            break
    unlock(state)
    return bool(known)


@kernel
def refute_objects(items: Word, candidates: Rows, start: int, stop: int, rows: Rows) -> int:
    count, refuted = _repeats(candidates, start, stop, rows), 0
    state = lock()
    if list_size(items) < u64(stop):  # another thread shortened the list: touch none of it
        unlock(state)
        return count
    others = np.empty(count, np.uint64)
    for i in range(count):
        others[i] = list_item(items, candidates[u64(rows[i])])
    for i in range(count):
        ahead = others[u64(min(i + _AHEAD, count - 1))]
        prefetch(ahead)
        prefetch(ahead + u64(56))
        if not objects_equal(list_item(items, rows[i]), others[i]):
            rows[refuted] = rows[i]
            refuted += 1
    unlock(state)
    return refuted


@kernel
def count_members(representatives: Rows, sizes: Counts) -> None:
    """Fill `sizes`, given as zeros, with the size of each row's block."""
    for row in range(len(sizes)):
        sizes[u64(representatives[row])] += 1
    for row in range(len(sizes)):
        sizes[row] = sizes[u64(representatives[row])]


@kernel
def link(ends: Rows, parents: Rows) -> None:
    """Merge the trees at the ends of each edge, by Rem's algorithm. A parent is never above its child."""
    base, last = u64(parents.ctypes.data), len(ends) - 2
    for i in range(0, len(ends), 2):
        far, near = u64(min(i + 4 * _AHEAD, last)), u64(min(i + 2 * _AHEAD, last))
        for side in (u64(0), u64(1)):
            prefetch(base + u64(4) * u64(ends[far + side]))
            prefetch(base + u64(4) * u64(parents[u64(ends[near + side])]))
        a, b = u64(ends[i]), u64(ends[i + 1])
        above_a, above_b = u64(parents[a]), u64(parents[b])
        while above_a != above_b:
            a, b = (a, b) if above_a > above_b else (b, a)
            above_a, above_b = max(above_a, above_b), min(above_a, above_b)
            parents[a] = above_b
            # At a root this reads the link just made, which ends the loop.
            a, above_a = above_a, u64(parents[above_a])


@kernel
def flatten(parents: Rows) -> None:
    for vertex in range(len(parents)):
        parents[vertex] = parents[u64(parents[vertex])]
