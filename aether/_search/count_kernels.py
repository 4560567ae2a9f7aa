"""Counting, for every atom at once, the rows of a cover that it holds on.

A row is a string of bits, one for each atom, so a count takes time only for the rows of the cover, and most
covers are narrow. Rows are added 512 atoms at a time, each sum in one bit of several words, as by Harley and
Seal. Every sixteenth row carries into a byte for each atom.
"""

from __future__ import annotations

from aether._arrays import Indices
from aether._jit import lean_kernel
from aether._jit.instructions import Lanes, lanes_of, load, popcount, store
from aether._search.bitboard import BATCH, BLOCK, MOST_LISTED, ZERO, Bitboard
from aether._search.layout import Words
from aether._search.tuning import TUNING

_LOW_BITS = 0x0101010101010101
_ROWS_A_STEP, _ROW_WORK, _SCORING_WORK = TUNING.rows_a_step, TUNING.row_work, TUNING.scoring_work


@lean_kernel
def _added(a: Lanes, b: Lanes, c: Lanes) -> tuple[Lanes, Lanes]:
    """Bit by bit, the sum and the carry."""
    return a ^ b ^ c, a & b | (a ^ b) & c


@lean_kernel
def _four_added(table: Words, rows: Indices, at: int, ones: Lanes, twos: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    ones, first = _added(ones, load(table, rows[at]), load(table, rows[at + 1]))
    ones, second = _added(ones, load(table, rows[at + 2]), load(table, rows[at + 3]))
    twos, fours = _added(twos, first, second)
    return ones, twos, fours


@lean_kernel
def _add_rows(board: Bitboard, size: int, shift: int, out: Indices) -> None:
    """Add 2^shift to the atoms that hold on each of the listed rows."""
    rows, tallies, tally_bytes = board.scratch.rows, board.scratch.tallies, board.scratch.tally_bytes
    for spare in range(size, size + BATCH):
        rows[spare] = 64 * len(board.valid)
    zero, low_bits = lanes_of(0), lanes_of(_LOW_BITS)
    for block in range(len(board.by_row)):
        table, ones, twos, fours, eights = board.by_row[block], zero, zero, zero, zero
        for bit in range(8):
            store(tallies, bit, zero)
        for batch in range((size + BATCH - 1) // BATCH):
            ones, twos, a = _four_added(table, rows, BATCH * batch, ones, twos)
            ones, twos, b = _four_added(table, rows, BATCH * batch + 4, ones, twos)
            fours, first = _added(fours, a, b)
            ones, twos, a = _four_added(table, rows, BATCH * batch + 8, ones, twos)
            ones, twos, b = _four_added(table, rows, BATCH * batch + 12, ones, twos)
            fours, second = _added(fours, a, b)
            eights, carry = _added(eights, first, second)
            for bit in range(8):
                store(tallies, bit, load(tallies, bit) + (carry >> lanes_of(bit) & low_bits))
        for bit in range(8):
            by = lanes_of(bit)
            rest = eights >> by & low_bits
            rest = rest + rest + (fours >> by & low_bits)
            rest = rest + rest + (twos >> by & low_bits)
            store(tallies, 8 + bit, rest + rest + (ones >> by & low_bits))
        counts = out[BLOCK * block : BLOCK * block + BLOCK]
        for atom in range(len(counts)):
            counts[atom] += (BATCH * tally_bytes[atom] + tally_bytes[BLOCK + atom]) << shift


@lean_kernel
def count_kind(board: Bitboard, cover: Words, label: int, other: int, out: Indices) -> int:
    """For each atom, the weight that it holds on among the rows of `cover` that have `label`.

    If `other` is 1, among those that have not. Returns the whole weight of those rows.
    """
    rows, places, listed = board.scratch.rows, board.scratch.places, 0
    for atom in range(len(out)):
        out[atom] = 0
    for word in range(len(cover)):
        places[listed] = word
        listed += (cover[word] != 0) & ((board.labels[word] != label) == other)
    size, total, counted = ZERO, 0, 0
    for at in range(listed):
        word = places[at]
        bits, shift, end = cover[word], board.shifts[word], size + popcount(cover[word])
        while size < end:  # four at a time, since the processor cannot guess how many there are
            rows[size], bits = 64 * word + popcount(~bits & bits - 1), bits & bits - 1
            rows[size + 1], bits = 64 * word + popcount(~bits & bits - 1), bits & bits - 1
            rows[size + 2], bits = 64 * word + popcount(~bits & bits - 1), bits & bits - 1
            rows[size + 3], bits = 64 * word + popcount(~bits & bits - 1), bits & bits - 1
            size += 4
        size = end
        if at + 1 == listed or size > MOST_LISTED - 64 or board.shifts[places[at + 1]] != shift:
            _add_rows(board, size, shift, out)
            size, total, counted = 0, total + (size << shift), counted + size
    board.work[0] += len(out) * (counted // _ROWS_A_STEP + _SCORING_WORK) + _ROW_WORK * (counted + len(cover))
    return total
