"""Compiled passes over keys and edges.

Keys are grouped a batch at a time in three passes: `hash_*` fills a hash for each row, `find_candidates`
proposes the first row with that hash, and `refute_*` compares the keys and lists the rows whose candidate is
another key. Each pass knows its addresses in advance, so it waits for many cache misses at once.

All arithmetic is on uint64, since numba turns a mix of signed and unsigned words into floats.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy import uint64 as u64

from aether._arrays import Mask
from aether._jit import kernel
from aether._orbits.arrays import Counts, Hashes, Positions
from aether._orbits.native import cpython
from aether._orbits.native.machine import (
    float_is_nan,
    folded_product,
    inlined,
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
# Where the bytes of each row lie. For rows of one width: (address, width, 0, 1). For Arrow: (address of the
# chunks, address of the pages, size of an offset, number of chunks), where a chunk is three words: its end
# row, the address that row 0's offset would have, and the address of its data.
TextAddresses: TypeAlias = tuple[Word, Word, Word, Word]

MISSING = 0  # the hash of a row that equals no other; every real hash is odd
SMALL_TABLE = 1 << 16  # places that fit the cache
PAGE_BITS = 8  # a layout notes the chunk of every 256th row
UNTIDY, FLOAT_LIKE = 0, 1  # the tests that text can be marked by

_AHEAD = 48
_ODD = u64(0x9E3779B97F4A7C15)
_OTHER_ODD = u64(0xD6E8FEB86659FD93)
_TYPE, _LENGTH, _ITEMS, _STATE, _CHARACTERS, _ASCII = map(u64, cpython.LAYOUT)


@inlined
def _finish(word: Word, seed: Word) -> Word:
    # One product leaves arithmetic progressions clustered under some seeds; two do not.
    return folded_product(folded_product(word ^ seed, _ODD), _OTHER_ODD) | u64(1)


@kernel
def find_candidates(hashes: Hashes, start: int, table: Hashes, candidates: Positions) -> int:
    """Point each row at the first with its hash, and count the rows that were first.

    A place holds the low half of a hash above a row position, or zero. The table needs room for the batch.
    """
    places, base, half = u64(len(table)), u64(table.ctypes.data), u64(32)
    added = u64(0)
    for i in range(len(hashes)):
        row, hashed = u64(start + i), hashes[i]
        if len(table) > SMALL_TABLE:
            ahead = hashes[u64(min(i + 2 * _AHEAD, len(hashes) - 1))]
            prefetch(base + u64(8) * ((ahead >> half) * places >> half))
        if hashed == u64(MISSING):
            candidates[row] = row
            continue
        place, tag = (hashed >> half) * places >> half, hashed << half
        entry = table[place]
        if len(table) <= SMALL_TABLE and not (entry ^ tag) >> half:  # few keys: nearly all are known
            candidates[row] = np.int32(entry)
            continue
        # One test for "taken, and by another hash": whether a key is new cannot be predicted.
        while min(entry, entry ^ tag) >> half:
            place = place + u64(1) if place + u64(1) < places else u64(0)
            entry = table[place]
        new = (entry - u64(1) & ~entry) >> u64(63)  # entry == 0, in a form that stays free of branches
        entry |= (tag | row) & u64(0) - new
        table[place] = entry
        candidates[row] = np.int32(entry)
        added += new
    return int(added)


@kernel
def _repeats(candidates: Positions, start: int, stop: int, rows: Positions) -> int:
    count = 0
    for row in range(start, stop):
        rows[u64(count)] = row
        count += candidates[u64(row)] != row
    return count


@kernel
def hash_words(keys: Word, start: int, seed: Word, hashes: Hashes) -> None:
    for i in range(len(hashes)):
        hashes[i] = _finish(load64(keys + u64(8 * (start + i))), seed)


@kernel
def refute_words(keys: Word, candidates: Positions, start: int, stop: int, rows: Positions) -> int:
    refuted = 0
    for row in range(start, stop):
        prefetch(keys + u64(8) * u64(candidates[u64(min(row + 2 * _AHEAD, stop - 1))]))
        if load64(keys + u64(8 * row)) != load64(keys + u64(8) * u64(candidates[u64(row)])):
            rows[refuted] = row
            refuted += 1
    return refuted


@inlined
def _offset(layout: TextAddresses, row: Word) -> tuple[Word, Word]:
    """The address of a row's Arrow offset, and of the data that it counts from."""
    chunk, pages, offset_size, chunks = layout
    if offset_size == u64(0):
        return chunk, chunk
    if chunks > u64(1):
        chunk += u64(24) * load32(pages + u64(4) * (row >> u64(PAGE_BITS)))
        while row >= load64(chunk):
            chunk += u64(24)
    return load64(chunk + u64(8)) + row * offset_size, load64(chunk + u64(16))


@inlined
def _span(layout: TextAddresses, row: Word) -> tuple[Word, Word]:
    """The address and length of a row's bytes."""
    base, width, offset_size, _ = layout
    if offset_size == u64(0):
        return base + row * width, width
    at, data = _offset(layout, row)
    if offset_size == u64(4):
        return data + load32(at), load32(at + u64(4)) - load32(at)
    if offset_size == u64(16):  # a view, which holds up to 12 bytes itself, or else a buffer's number
        size = load32(at)
        if size <= u64(12):
            return at + u64(4), size
        return load64(data + u64(8) * load32(at + u64(8))) + load32(at + u64(12)), size
    return data + load64(at), load64(at + u64(8)) - load64(at)


@inlined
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


@inlined
def _hash_bytes(address: Word, size: Word, seed: Word) -> Word:
    state, at = (seed + size) * _ODD, u64(0)
    while at + u64(16) < size:
        state = folded_product(load64(address + at) ^ seed, load64(address + at + u64(8)) ^ state)
        at += u64(16)
    a, b = _tail(address, size)
    return folded_product(folded_product(a ^ seed, b ^ state), _OTHER_ODD) | u64(1)


@inlined
def _differ(address: Word, other: Word, size: Word) -> Word:
    differs, at = u64(0), u64(0)
    if size < u64(8):
        (a, b), (c, d) = _tail(address, size), _tail(other, size)
        return (a ^ c) | (b ^ d)
    # Leaving early keeps the compiler from vectorising a loop that is too short to gain by it.
    while at + u64(16) < size and not differs:
        differs = load64(address + at) ^ load64(other + at)
        differs |= load64(address + at + u64(8)) ^ load64(other + at + u64(8))
        at += u64(16)
    last = size - u64(8)
    at = min(at, last)
    return (
        differs
        | (load64(address + at) ^ load64(other + at))
        | (load64(address + last) ^ load64(other + last))
    )


@kernel
def hash_text(layout: TextAddresses, start: int, seed: Word, hashes: Hashes) -> None:
    for i in range(len(hashes)):
        address, size = _span(layout, u64(start + i))
        hashes[i] = _hash_bytes(address, size, seed)


@kernel
def refute_text(layout: TextAddresses, candidates: Positions, start: int, stop: int, rows: Positions) -> int:
    count, refuted = _repeats(candidates, start, stop, rows), 0
    spans = np.empty((count, 2), np.uint64)
    for i in range(count):
        prefetch(_offset(layout, u64(candidates[u64(rows[u64(min(i + _AHEAD, count - 1))])]))[0])
        spans[i, 0], spans[i, 1] = _span(layout, u64(candidates[u64(rows[i])]))
    for i in range(count):
        ahead = u64(min(i + _AHEAD, count - 1))
        prefetch(spans[ahead, 0])
        prefetch(spans[ahead, 0] + spans[ahead, 1] - u64(1))
        address, size = _span(layout, u64(rows[i]))
        if size != spans[i, 1] or _differ(address, spans[i, 0], size):
            rows[refuted] = rows[i]
            refuted += 1
    return refuted


@inlined
def _is_untidy(address: Word, size: Word, unit: Word) -> bool:
    """Whether text of `unit` bytes a character is anything but ASCII with a visible character at each end."""
    beyond_ascii = u64(0x8080808080808080) if unit == u64(1) else u64(0xFFFFFF80FFFFFF80)
    while unit == u64(4) and size and not load32(address + size - unit):  # NumPy pads with zeros
        size -= unit
    seen, at = u64(0), u64(0)
    if size < u64(8):
        while at < size and not seen & beyond_ascii:
            seen = load8(address + at) if unit == u64(1) else load32(address)
            at += unit
    else:
        seen = load64(address + size - u64(8))
        while at + u64(8) < size and not seen & beyond_ascii:
            seen = load64(address + at)
            at += u64(8)
    if size == u64(0) or seen & beyond_ascii != u64(0):
        return True
    return bool(min(load8(address), load8(address + size - unit)) <= u64(32))


@inlined
def _is_float_like(address: Word, size: Word, unit: Word) -> bool:
    """Whether text has a point or a plus sign, and no ASCII letter but e before that."""
    end = address + size
    while address < end:
        character = load8(address) if unit == u64(1) else load32(address)
        if character == u64(ord(".")) or character == u64(ord("+")):
            return True
        lower = character | u64(0x20)
        if u64(ord("a")) <= lower <= u64(ord("z")) and lower != u64(ord("e")):
            return False
        address += unit
    return False


@inlined
def _passes(test: int, address: Word, size: Word, unit: Word) -> bool:
    return _is_untidy(address, size, unit) if test == UNTIDY else _is_float_like(address, size, unit)


@kernel
def mark_text(layout: TextAddresses, unit: Word, test: int, marks: Mask) -> None:
    for row in range(len(marks)):
        address, size = _span(layout, u64(row))
        marks[row] = _passes(test, address, size, unit)


@inlined
def _is_ascii(item: Word, text: Word) -> bool:
    if load64(item + _TYPE) != text:
        return False
    return bool(load8(item + _STATE) & _ASCII == _ASCII)


@kernel
def mark_objects(values: Word, kinds: TextAddresses, test: int, marks: Mask) -> None:
    """`mark_text` for a list's ASCII text. An int is unmarked, and anything else keeps its mark."""
    text, integer, _, _ = kinds
    state = lock()
    count, items = min(len(marks), int(np.int64(load64(values + _LENGTH)))), load64(values + _ITEMS)
    for row in range(count):
        prefetch(load64(items + u64(8 * min(row + _AHEAD, count - 1))) + _STATE)
        item = load64(items + u64(8 * row))
        if _is_ascii(item, text):
            marks[row] = _passes(test, item + _CHARACTERS, load64(item + _LENGTH), u64(1))
        elif load64(item + _TYPE) == integer:
            marks[row] = False
    unlock(state)


@kernel
def hash_objects(values: Word, kinds: TextAddresses, start: int, seed: Word, hashes: Hashes) -> bool:
    """Hash a list's str, int, float and None, whose types are `kinds`. False if it holds anything else.

    Those types run no Python code when hashed or compared, so the list cannot change under the lock.
    """
    text, integer, real, none = kinds
    state = lock()
    known = load64(values + _LENGTH) >= u64(start + len(hashes))
    items = load64(values + _ITEMS) + u64(8 * start)
    for i in range(len(hashes) if known else 0):
        prefetch(load64(items + u64(8 * min(i + _AHEAD, len(hashes) - 1))) + _STATE)
        item = load64(items + u64(8 * i))
        kind = load64(item + _TYPE)
        if _is_ascii(item, text):
            hashes[i] = _hash_bytes(item + _CHARACTERS, load64(item + _LENGTH), seed)
        elif (kind == text) | (kind == integer) or (kind == real and not float_is_nan(item)):
            hashes[i] = _finish(object_hash(item), seed)
        elif (kind == real) | (kind == none):
            hashes[i] = MISSING
        else:
            known = False
            break
    unlock(state)
    return bool(known)


@kernel
def refute_objects(
    values: Word, text: Word, candidates: Positions, start: int, stop: int, rows: Positions
) -> int:
    count, refuted = _repeats(candidates, start, stop, rows), 0
    others = np.empty(count, np.uint64)
    state = lock()
    if load64(values + _LENGTH) < u64(stop):  # another thread shortened the list: touch none of it
        unlock(state)
        return count
    items = load64(values + _ITEMS)
    for i in range(count):
        others[i] = load64(items + u64(8) * u64(candidates[u64(rows[i])]))
    for i in range(count):
        ahead = others[u64(min(i + _AHEAD, count - 1))]
        prefetch(ahead + _TYPE)
        prefetch(ahead + _CHARACTERS + u64(16))
        item, other = load64(items + u64(8) * u64(rows[i])), others[i]
        if _is_ascii(item, text) and _is_ascii(other, text):
            size = load64(item + _LENGTH)
            same = size == load64(other + _LENGTH) and not _differ(
                item + _CHARACTERS, other + _CHARACTERS, size
            )
        else:
            same = objects_equal(item, other) != u64(0)
        if not same:
            rows[refuted] = rows[i]
            refuted += 1
    unlock(state)
    return refuted


@kernel
def count_codes(codes: Positions, sizes: Counts) -> None:
    """Fill `sizes`, given as zeros, with how often each code comes."""
    base, last = u64(sizes.ctypes.data), len(codes) - 1
    for row in range(len(codes)):
        prefetch(base + u64(4) * u64(codes[u64(min(row + 2 * _AHEAD, last))]))
        sizes[u64(codes[row])] += 1


@kernel
def spread_counts(representatives: Positions, sizes: Counts) -> None:
    """Give each row the count at its representative."""
    base, last = u64(sizes.ctypes.data), len(sizes) - 1
    for row in range(len(sizes)):
        prefetch(base + u64(4) * u64(representatives[u64(min(row + 2 * _AHEAD, last))]))
        sizes[row] = sizes[u64(representatives[row])]


@kernel
def list_marked(codes: Positions, marks: Mask, rows: Positions) -> int:
    """List in `rows` those whose code is marked, and count them."""
    count = u64(0)
    for row in range(len(codes)):
        rows[count] = row
        count += u64(marks[u64(codes[row])])
    return int(count)


@kernel
def link(ends: Positions, parents: Positions) -> None:
    """Merge the trees at the ends of each edge, by Rem's algorithm. A parent is never above its child."""
    base, last = u64(parents.ctypes.data), len(ends) - 2
    for i in range(0, len(ends), 2):
        far, near = u64(min(i + 2 * _AHEAD, last)), u64(min(i + _AHEAD, last))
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
def flatten(parents: Positions) -> None:
    for vertex in range(len(parents)):
        parents[vertex] = parents[u64(parents[vertex])]
