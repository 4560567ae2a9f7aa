"""Compiled passes that point each 64-bit word at the first row that holds it."""

import numpy as np
from numpy import uint64 as u64
from numpy.typing import NDArray

from aether._jit import lean_kernel
from aether._orbits.arrays import Positions, Words
from aether._orbits.native.machine import (
    AHEAD,
    Word,
    prefetch,
)

BATCH = 1 << 11
FEW_KEYS, FEW_PLACES = 1 << 12, 1 << 15
ODD = u64(0x9E3779B97F4A7C15)
_OTHER = u64(0xD6E8FEB86659FD93)


@lean_kernel
def _place(word: Word, seed: Word, places: Word) -> Word:
    # One product leaves arithmetic progressions clustered under some seeds; two do not.
    mixed = (word ^ seed) * ODD
    return ((mixed ^ mixed >> u64(32)) * _OTHER >> u64(32)) * places >> u64(32)


@lean_kernel
def first_of_sorted_words(words: Words, firsts: Positions) -> bool:
    """Group words that never fall. False as soon as one does."""
    first = firsts[0] = u64(0)
    for at in range(1, len(words)):
        row = u64(at)
        word, before = words[row], words[row - u64(1)]
        if word < before:
            return False
        step = word - before
        is_same = (step - u64(1) & ~step) >> u64(63)  # in a form that stays free of branches
        first = firsts[row] = row - (row - first & u64(0) - is_same)
    return True


@lean_kernel
def first_of_few_words(words: Words, seed: Word, table: Positions, firsts: Positions) -> bool:
    """Group words through FEW_PLACES that fit the cache, given as -1. False if they crowd them."""
    count = 0
    for row in range(len(words)):
        at = _place(words[row], seed, u64(FEW_PLACES))
        while table[at] < 0 or words[u64(table[at])] != words[row]:
            if table[at] >= 0:
                at = (at + u64(1)) % u64(FEW_PLACES)
            elif count < FEW_KEYS:
                table[at] = row
                count += 1
            else:
                return False
        firsts[row] = table[at]
    return True


@lean_kernel
def claim_places(
    words: Words,
    rows: Positions,
    is_all: bool,
    seed: Word,
    table: NDArray[np.uint32],
    held: Words,
    firsts: Positions,
) -> int:
    """Point each of the rising `rows` at the first to claim its word's place in `table`, given as zeros.

    Equal words win or lose a place together. The rows that lost it to another word move to the front of
    `rows`, and are counted. With `is_all`, `rows` is not read. No branch depends on a word, since it could
    not be predicted. `held` keeps the places and rows of a BATCH, and AHEAD more.
    """
    places, lost, half = u64(len(table)), u64(0), u64(32)
    for start in range(0, len(rows), BATCH):
        batch, run = rows[start : start + BATCH], words[start:]
        if is_all:  # the golden ratio spreads close IDs better than chance; a bad case costs a round
            for i in range(len(batch)):
                held[i] = ((run[i] * ODD >> half) * places >> half) << half | u64(start + i)
        else:
            for i in range(len(batch)):
                held[i] = _place(words[u64(batch[i])], seed, places) << half | u64(batch[i])
        for i in range(len(batch)):
            prefetch(u64(table.ctypes.data) + u64(4) * (held[i + AHEAD] >> half))
            place, row = held[i] >> half, np.uint32(held[i])
            # With its bits flipped, the earliest row is the greatest, and every row is above zero.
            table[place] = claim = max(table[place], np.uint32(~row))
            firsts[row] = ~claim
        for i in range(len(batch)):
            prefetch(u64(words.ctypes.data) + u64(8) * u64(firsts[np.uint32(held[i + AHEAD])]))
            rows[lost] = row = np.uint32(held[i])
            lost += u64(words[row] != words[u64(firsts[row])])
    return int(lost)
