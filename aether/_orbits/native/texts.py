"""Compiled passes over text where NumPy, Arrow or polars keeps it.

Text is grouped by its hashes, and `refute_text` then lists the rows that met another key with their hash.
"""

from typing import TypeAlias

from numpy import uint64 as u64

from aether._arrays import Mask
from aether._jit import lean_kernel
from aether._orbits.arrays import Bytes, Positions, Words
from aether._orbits.native.machine import AHEAD, Word, folded_product, load8, load32, load64, prefetch
from aether._orbits.native.words import FEW_KEYS, FEW_PLACES, ODD

# Where the bytes of each row lie. For rows of one width: (address, width, 0, 1). For Arrow: (address of the
# chunks, address of the pages, size of an offset, number of chunks), where a chunk is three words: its end
# row, the address that row 0's offset would have, and the address of its data.
TextAddresses: TypeAlias = tuple[Word, Word, Word, Word]

PAGE_BITS = 8  # a layout notes the chunk of every 256th row
UNTIDY, FLOAT_LIKE = 0, 1  # the tests that text can be marked by


@lean_kernel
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


@lean_kernel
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


@lean_kernel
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


@lean_kernel
def hash_bytes(address: Word, size: Word, seed: Word) -> Word:
    state, at = (seed + size) * ODD, u64(0)
    while at + u64(16) < size:
        state = folded_product(load64(address + at) ^ seed, load64(address + at + u64(8)) ^ state)
        at += u64(16)
    a, b = _tail(address, size)
    return folded_product(a ^ seed, b ^ state) | u64(1)


@lean_kernel
def differ(address: Word, other: Word, size: Word) -> Word:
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


@lean_kernel
def first_of_few_texts(
    layout: TextAddresses, missing: Mask, seed: Word, table: Words, firsts: Positions
) -> bool:
    """`first_of_few_words` for text. A place holds zeros, or a key's size + 1, tail and row."""
    count = 0
    for row in range(len(firsts)):
        if len(missing) and missing[row]:
            firsts[row] = row
            continue
        address, size = _span(layout, u64(row))
        a, b = _tail(address, size)
        at = (hash_bytes(address, size, seed) * ODD >> u64(32)) % u64(FEW_PLACES)
        while (table[at, 0] ^ size + u64(1)) | (table[at, 1] ^ a) | (table[at, 2] ^ b) or (
            size > u64(16) and differ(address, _span(layout, table[at, 3])[0], size - u64(16))
        ):
            if table[at, 0]:
                at = (at + u64(1)) % u64(FEW_PLACES)
            elif count < FEW_KEYS:
                table[at, 0], table[at, 1], table[at, 2], table[at, 3] = size + u64(1), a, b, row
                count += 1
            else:
                return False
        firsts[row] = table[at, 3]
    return True


@lean_kernel
def hash_text(layout: TextAddresses, seed: Word, hashes: Words) -> None:
    for i in range(len(hashes)):
        address, size = _span(layout, u64(i))
        hashes[i] = hash_bytes(address, size, seed)


@lean_kernel
def refute_text(layout: TextAddresses, candidates: Positions, rows: Positions) -> int:
    """List in `rows` those whose candidate holds another key, and count them."""
    refuted, last = 0, len(candidates) - 1
    for row in range(len(candidates)):
        prefetch(_offset(layout, u64(candidates[u64(min(row + 2 * AHEAD, last))]))[0])
        address, size = _span(layout, u64(candidates[u64(min(row + AHEAD, last))]))
        prefetch(address)
        prefetch(address + size - u64(1))
        address, size = _span(layout, u64(row))
        other, other_size = _span(layout, u64(candidates[u64(row)]))
        if size != other_size or differ(address, other, size):
            rows[refuted] = row
            refuted += 1
    return refuted


@lean_kernel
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


@lean_kernel
def _is_float_like(address: Word, size: Word, unit: Word) -> bool:
    """Whether text may spell a large float: a point or a plus sign, and an e or room for 16 digits."""
    end, has_point, is_large = address + size, False, bool(size >= u64(18) * unit)
    while address < end:
        character = load8(address) if unit == u64(1) else load32(address)
        lower = character | u64(0x20)
        if u64(ord("a")) <= lower <= u64(ord("z")):
            if lower != u64(ord("e")):
                return False
            is_large = True
        has_point |= (character == u64(ord("."))) | (character == u64(ord("+")))
        address += unit
    return bool(has_point and is_large)


@lean_kernel
def passes(test: int, address: Word, size: Word, unit: Word) -> bool:
    return _is_untidy(address, size, unit) if test == UNTIDY else _is_float_like(address, size, unit)


@lean_kernel
def mark_text(layout: TextAddresses, unit: Word, test: int, rows: Positions, marks: Mask) -> None:
    for i in range(len(rows)):
        address, size = _span(layout, u64(rows[i]))
        marks[i] = passes(test, address, size, unit)


@lean_kernel
def copy_ascii(address: Word, size: Word, unit: Word, characters: Bytes, at: Word) -> Word:
    """Copy text to `characters` if there is room, and say where it ends. Text beyond ASCII is left out."""
    while unit == u64(4) and size and not load32(address + size - unit):  # NumPy pads with zeros
        size -= unit
    count, seen = size if unit == u64(1) else size >> u64(2), u64(0)
    for i in range(count if at + count <= u64(len(characters)) else u64(0)):
        character = load8(address + u64(i)) if unit == u64(1) else load32(address + u64(4 * i))
        characters[at + u64(i)] = character
        seen |= character
    return at + count if seen < u64(128) else at


@lean_kernel
def copy_text(layout: TextAddresses, unit: Word, rows: Positions, characters: Bytes, offsets: Words) -> None:
    """The ASCII text of `rows`, end to end. With no room in `characters`, this says how much is enough."""
    for i in range(len(rows)):
        address, size = _span(layout, u64(rows[i]))
        offsets[i + 1] = copy_ascii(address, size, unit, characters, offsets[i])
