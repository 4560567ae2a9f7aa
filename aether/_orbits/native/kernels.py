"""Compiled passes over keys and edges.

Words are grouped by `claim_places`. Text is first hashed to words by `hash_*`, and `refute_*` then lists the
rows that met another key with their hash. Each pass knows its addresses in advance, so it waits for many
cache misses at once.

All arithmetic is on uint64, since numba turns a mix of signed and unsigned words into floats.
"""

from typing import TypeAlias

import numpy as np
from numpy import uint64 as u64

from aether._arrays import Mask
from aether._jit import kernel
from aether._orbits.arrays import MAX_ROWS, Bytes, Counts, Positions, Words
from aether._orbits.native import cpython
from aether._orbits.native.machine import (
    Word,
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

# Where the bytes of each row lie. For rows of one width: (address, width, 0, 1). For Arrow: (address of the
# chunks, address of the pages, size of an offset, number of chunks), where a chunk is three words: its end
# row, the address that row 0's offset would have, and the address of its data.
TextAddresses: TypeAlias = tuple[Word, Word, Word, Word]

MISSING = 0  # the hash of a row that equals no other; every real hash is odd
PAGE_BITS = 8  # a layout notes the chunk of every 256th row
UNTIDY, FLOAT_LIKE = 0, 1  # the tests that text can be marked by

_AHEAD = 48
_BATCH = 1 << 11
_FEW_KEYS, _FEW_PLACES = 1 << 12, 1 << 15
_ODD = u64(0x9E3779B97F4A7C15)
_OTHER_ODD = u64(0xD6E8FEB86659FD93)
_TYPE, _LENGTH, _ITEMS, _STATE, _CHARACTERS, _ASCII = map(u64, cpython.LAYOUT)


@inlined
def _place(word: Word, seed: Word, places: Word) -> Word:
    # One product leaves arithmetic progressions clustered under some seeds; two do not.
    mixed = (word ^ seed) * _ODD
    return ((mixed ^ mixed >> u64(32)) * _OTHER_ODD >> u64(32)) * places >> u64(32)


@kernel
def first_of_sorted_words(words: Words, firsts: Positions) -> bool:
    """Group words that never fall. False as soon as one does."""
    first = firsts[0] = 0
    for row in range(1, len(words)):
        word, before = words[u64(row)], words[u64(row - 1)]
        if word < before:
            return False
        first = firsts[u64(row)] = max(first, row * (word != before))
    return True


@kernel
def first_of_few_words(words: Words, seed: Word, firsts: Positions) -> bool:
    """Group words in one pass, through a table that fits the cache. False as soon as they crowd it."""
    table, count = np.full(_FEW_PLACES, -1, np.int32), 0
    for row in range(len(words)):
        at = _place(words[row], seed, u64(_FEW_PLACES))
        while table[at] < 0 or words[u64(table[at])] != words[row]:
            if table[at] >= 0:
                at = (at + u64(1)) % u64(_FEW_PLACES)
            elif count < _FEW_KEYS:
                table[at] = row
                count += 1
            else:
                return False
        firsts[row] = table[at]
    return True


@kernel
def claim_places(
    words: Words, rows: Positions, is_all: bool, seed: Word, table: Counts, firsts: Positions
) -> int:
    """Point each of the rising `rows` at the first to claim its word's place in `table`, given as zeros.

    Equal words win or lose a place together. The rows that lost it to another word move to the front of
    `rows`, and are counted. With `is_all`, `rows` is not read. No branch depends on a word, since it could
    not be predicted.
    """
    held, places, lost = np.zeros(_BATCH + _AHEAD, np.uint64), u64(len(table)), u64(0)
    batch = np.empty(_BATCH, np.int32)
    for start in range(0, len(rows), _BATCH):
        size = min(_BATCH, len(rows) - start)
        if is_all:  # the golden ratio spreads close IDs better than chance; a bad case costs a round
            for i in range(size):
                batch[i], held[i] = start + i, (words[u64(start + i)] * _ODD >> u64(32)) * places >> u64(32)
        else:
            for i in range(size):
                batch[i] = rows[u64(start + i)]
                held[i] = _place(words[u64(batch[i])], seed, places)
        for i in range(size):
            prefetch(u64(table.ctypes.data) + u64(4) * held[i + _AHEAD])
            # Counted down from the top, the earliest row is the greatest, and every row is above zero.
            claim = max(table[held[i]], np.int32(MAX_ROWS - batch[i]))
            table[held[i]] = claim
            held[i] = MAX_ROWS - claim
        for i in range(size):
            prefetch(u64(words.ctypes.data) + u64(8) * held[i + _AHEAD])
            row = u64(batch[i])
            firsts[row] = held[i]
            rows[lost] = row
            lost += u64(words[row] != words[held[i]])
    return int(lost)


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
    return folded_product(a ^ seed, b ^ state) | u64(1)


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
def first_of_few_texts(layout: TextAddresses, missing: Mask, seed: Word, firsts: Positions) -> bool:
    """`first_of_few_words` for text. A place holds a key's size plus one, its tail and its first row."""
    table, count = np.zeros((_FEW_PLACES, 4), np.uint64), 0
    for row in range(len(firsts)):
        if len(missing) and missing[row]:
            firsts[row] = row
            continue
        address, size = _span(layout, u64(row))
        a, b = _tail(address, size)
        at = (_hash_bytes(address, size, seed) * _ODD >> u64(32)) % u64(_FEW_PLACES)
        while (table[at, 0] ^ size + u64(1)) | (table[at, 1] ^ a) | (table[at, 2] ^ b) or (
            size > u64(16) and _differ(address, _span(layout, table[at, 3])[0], size - u64(16))
        ):
            if table[at, 0]:
                at = (at + u64(1)) % u64(_FEW_PLACES)
            elif count < _FEW_KEYS:
                table[at, 0], table[at, 1], table[at, 2], table[at, 3] = size + u64(1), a, b, row
                count += 1
            else:
                return False
        firsts[row] = table[at, 3]
    return True


@kernel
def hash_text(layout: TextAddresses, seed: Word, hashes: Words) -> None:
    for i in range(len(hashes)):
        address, size = _span(layout, u64(i))
        hashes[i] = _hash_bytes(address, size, seed)


@kernel
def refute_text(layout: TextAddresses, candidates: Positions, rows: Positions) -> int:
    """List in `rows` those whose candidate holds another key, and count them."""
    refuted, last = 0, len(candidates) - 1
    for row in range(len(candidates)):
        prefetch(_offset(layout, u64(candidates[u64(min(row + 2 * _AHEAD, last))]))[0])
        address, size = _span(layout, u64(candidates[u64(min(row + _AHEAD, last))]))
        prefetch(address)
        prefetch(address + size - u64(1))
        address, size = _span(layout, u64(row))
        other, other_size = _span(layout, u64(candidates[u64(row)]))
        if size != other_size or _differ(address, other, size):
            rows[refuted] = row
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
def mark_text(layout: TextAddresses, unit: Word, test: int, rows: Positions, marks: Mask) -> None:
    for i in range(len(rows)):
        address, size = _span(layout, u64(rows[i]))
        marks[i] = _passes(test, address, size, unit)


@inlined
def _is_ascii(item: Word, text: Word) -> bool:
    if load64(item + _TYPE) != text:
        return False
    return bool(load8(item + _STATE) & _ASCII == _ASCII)


@inlined
def _has_all(values: Word, rows: Positions) -> bool:
    """Whether the list still has these rising rows. Another thread may have shortened it."""
    if len(rows) == 0:
        return False
    return bool(u64(rows[-1]) < load64(values + _LENGTH))


@inlined
def _item(values: Word, rows: Positions, i: int) -> Word:
    items = load64(values + _ITEMS)
    prefetch(load64(items + u64(8) * u64(rows[u64(min(i + _AHEAD, len(rows) - 1))])) + _STATE)
    return load64(items + u64(8) * u64(rows[i]))


@kernel
def mark_objects(values: Word, kinds: tuple[Word, ...], test: int, rows: Positions, marks: Mask) -> None:
    """`mark_text` for a list's ASCII text. An int is unmarked, and anything else keeps its mark."""
    text, integer, _, _ = kinds
    state = lock()
    for i in range(len(rows) if _has_all(values, rows) else 0):
        item = _item(values, rows, i)
        if _is_ascii(item, text):
            marks[i] = _passes(test, item + _CHARACTERS, load64(item + _LENGTH), u64(1))
        elif load64(item + _TYPE) == integer:
            marks[i] = False
    unlock(state)


@inlined
def _copy_ascii(address: Word, size: Word, unit: Word, characters: Bytes, at: Word) -> Word:
    """Copy text to `characters` if there is room, and say where it ends. Text beyond ASCII is left out."""
    while unit == u64(4) and size and not load32(address + size - unit):  # NumPy pads with zeros
        size -= unit
    count, seen = size if unit == u64(1) else size >> u64(2), u64(0)
    for i in range(count if at + count <= u64(len(characters)) else u64(0)):
        character = load8(address + u64(i)) if unit == u64(1) else load32(address + u64(4 * i))
        characters[at + u64(i)] = character
        seen |= character
    return at + count if seen < u64(128) else at


@kernel
def copy_text(layout: TextAddresses, unit: Word, rows: Positions, characters: Bytes, offsets: Words) -> None:
    """The ASCII text of `rows`, end to end. With no room in `characters`, this says how much is enough."""
    for i in range(len(rows)):
        address, size = _span(layout, u64(rows[i]))
        offsets[i + 1] = _copy_ascii(address, size, unit, characters, offsets[i])


@kernel
def copy_objects(values: Word, text: Word, rows: Positions, characters: Bytes, offsets: Words) -> None:
    """`copy_text` for a list."""
    state = lock()
    for i in range(len(rows) if _has_all(values, rows) else 0):
        offsets[i + 1] = offsets[i]
        item = _item(values, rows, i)
        if _is_ascii(item, text):
            size = load64(item + _LENGTH)
            offsets[i + 1] = _copy_ascii(item + _CHARACTERS, size, u64(1), characters, offsets[i])
    unlock(state)


@kernel
def hash_objects(values: Word, kinds: tuple[Word, ...], seed: Word, hashes: Words) -> bool:
    """Hash a list's str, int, float and None, whose types are `kinds`. False if it holds anything else.

    Those types run no Python code when hashed or compared, so the list cannot change under the lock.
    """
    text, integer, real, none = kinds
    state = lock()
    known = load64(values + _LENGTH) >= u64(len(hashes))
    items = load64(values + _ITEMS)
    for i in range(len(hashes) if known else 0):
        prefetch(load64(items + u64(8 * min(i + _AHEAD, len(hashes) - 1))) + _STATE)
        item = load64(items + u64(8 * i))
        kind = load64(item + _TYPE)
        if _is_ascii(item, text):
            hashes[i] = _hash_bytes(item + _CHARACTERS, load64(item + _LENGTH), seed)
        elif (kind == text) | (kind == integer) or (kind == real and not float_is_nan(item)):
            hashes[i] = object_hash(item) << u64(1) | u64(1)
        elif (kind == real) | (kind == none):
            hashes[i] = MISSING
        else:
            known = False
            break
    unlock(state)
    return bool(known)


@kernel
def refute_objects(values: Word, text: Word, candidates: Positions, rows: Positions) -> int:
    """`refute_text` for a list."""
    state, refuted, last = lock(), 0, len(candidates) - 1
    items = load64(values + _ITEMS)
    if load64(values + _LENGTH) <= u64(last):
        unlock(state)
        raise IndexError("Another thread shortened the list while it was being read.")
    for row in range(len(candidates)):
        prefetch(items + u64(8) * u64(candidates[u64(min(row + 2 * _AHEAD, last))]))
        ahead = load64(items + u64(8) * u64(candidates[u64(min(row + _AHEAD, last))]))
        prefetch(ahead + _TYPE)
        prefetch(ahead + _CHARACTERS + u64(16))
        item, other = load64(items + u64(8 * row)), load64(items + u64(8) * u64(candidates[u64(row)]))
        if _is_ascii(item, text) and _is_ascii(other, text):
            size = load64(item + _LENGTH)
            same = size == load64(other + _LENGTH) and not _differ(
                item + _CHARACTERS, other + _CHARACTERS, size
            )
        else:
            same = bool(objects_equal(item, other))
        if not same:
            rows[refuted] = row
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
