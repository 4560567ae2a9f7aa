"""The passes of `texts` for a Python list, which is read in place under the interpreter's lock."""

from numpy import uint64 as u64

from aether._arrays import Mask
from aether._jit import lean_kernel
from aether._orbits.arrays import Bytes, Positions, Words
from aether._orbits.native import cpython
from aether._orbits.native.machine import (
    AHEAD,
    Word,
    float_is_nan,
    load8,
    load64,
    lock,
    object_hash,
    objects_equal,
    prefetch,
    unlock,
)
from aether._orbits.native.texts import copy_ascii, differ, hash_bytes, passes

MISSING = 0  # the hash of a row that equals no other; every real hash is odd
_TYPE, _LENGTH, _ITEMS, _STATE, _CHARACTERS, _ASCII = map(u64, cpython.LAYOUT)


@lean_kernel
def _is_ascii(item: Word, text: Word) -> bool:
    if load64(item + _TYPE) != text:
        return False
    return bool(load8(item + _STATE) & _ASCII == _ASCII)


@lean_kernel
def _has_all(values: Word, rows: Positions) -> bool:
    """Whether the list still has these rising rows. Another thread may have shortened it."""
    if len(rows) == 0:
        return False
    return bool(u64(rows[-1]) < load64(values + _LENGTH))


@lean_kernel
def _item(values: Word, rows: Positions, i: int) -> Word:
    items = load64(values + _ITEMS)
    prefetch(load64(items + u64(8) * u64(rows[u64(min(i + AHEAD, len(rows) - 1))])) + _STATE)
    return load64(items + u64(8) * u64(rows[i]))


@lean_kernel
def hash_objects(values: Word, kinds: tuple[Word, ...], seed: Word, hashes: Words) -> bool:
    """Hash a list's str, int, float and None, whose types are `kinds`. False if it holds anything else.

    Those types run no Python code when hashed or compared, so the list cannot change under the lock.
    """
    text, integer, real, none = kinds
    state = lock()
    known = bool(load64(values + _LENGTH) >= u64(len(hashes)))
    items = load64(values + _ITEMS)
    for i in range(len(hashes) if known else 0):
        prefetch(load64(items + u64(8 * min(i + AHEAD, len(hashes) - 1))) + _STATE)
        item = load64(items + u64(8 * i))
        kind = load64(item + _TYPE)
        if _is_ascii(item, text):
            hashes[i] = hash_bytes(item + _CHARACTERS, load64(item + _LENGTH), seed)
        elif (kind == text) | (kind == integer) or (kind == real and not float_is_nan(item)):
            hashes[i] = object_hash(item) << u64(1) | u64(1)
        elif (kind == real) | (kind == none):
            hashes[i] = MISSING
        else:
            known = False
            break
    unlock(state)
    return known


@lean_kernel
def refute_objects(values: Word, text: Word, candidates: Positions, rows: Positions) -> int:
    """`refute_text` for a list."""
    state, refuted, last = lock(), 0, len(candidates) - 1
    items = load64(values + _ITEMS)
    if load64(values + _LENGTH) <= u64(last):  # another thread shortened it, which Python will now report
        unlock(state)
        rows[0] = last
        return 1
    for row in range(len(candidates)):
        prefetch(items + u64(8) * u64(candidates[u64(min(row + 2 * AHEAD, last))]))
        ahead = load64(items + u64(8) * u64(candidates[u64(min(row + AHEAD, last))]))
        prefetch(ahead + _TYPE)
        prefetch(ahead + _CHARACTERS + u64(16))
        item, other = load64(items + u64(8 * row)), load64(items + u64(8) * u64(candidates[u64(row)]))
        if _is_ascii(item, text) and _is_ascii(other, text):
            size = load64(item + _LENGTH)
            same = bool(size == load64(other + _LENGTH)) and not differ(
                item + _CHARACTERS, other + _CHARACTERS, size
            )
        else:
            same = bool(objects_equal(item, other))
        if not same:
            rows[refuted] = row
            refuted += 1
    unlock(state)
    return refuted


@lean_kernel
def mark_objects(values: Word, kinds: tuple[Word, ...], test: int, rows: Positions, marks: Mask) -> None:
    """`mark_text` for a list's ASCII text. An int is unmarked, and anything else keeps its mark."""
    text, integer, _, _ = kinds
    state = lock()
    for i in range(len(rows) if _has_all(values, rows) else 0):
        item = _item(values, rows, i)
        if _is_ascii(item, text):
            marks[i] = passes(test, item + _CHARACTERS, load64(item + _LENGTH), u64(1))
        elif load64(item + _TYPE) == integer:
            marks[i] = False
    unlock(state)


@lean_kernel
def copy_objects(values: Word, text: Word, rows: Positions, characters: Bytes, offsets: Words) -> None:
    """`copy_text` for a list."""
    state = lock()
    for i in range(len(rows) if _has_all(values, rows) else 0):
        offsets[i + 1] = offsets[i]
        item = _item(values, rows, i)
        if _is_ascii(item, text):
            size = load64(item + _LENGTH)
            offsets[i + 1] = copy_ascii(item + _CHARACTERS, size, u64(1), characters, offsets[i])
    unlock(state)
