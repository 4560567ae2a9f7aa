"""What the kernels of a search read, and the room that they work in."""

from __future__ import annotations

from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from aether._arrays import Doubles, Indices
from aether._jit import lean_kernel
from aether._jit.instructions import LANES, lanes_of, load, store
from aether._search.layout import LONGEST_RULE, Layout, Words
from aether._search.tuning import TUNING

# A literal passed to a kernel would compile it a second time.
ZERO, ONE = cast(int, np.int64(0)), cast(int, np.int64(1))
KIN = LONGEST_RULE  # where a node of a beam notes its parent and its last atom's group
BLOCK, BATCH = 64 * LANES, 16  # the atoms, and the rows, that are counted in one go
GLANCE = 32  # scores that are compared at once
MOST_LISTED = 255 * BATCH  # rows, so that a byte can count their batches


@lean_kernel
def _transpose(tiles: Words) -> None:
    """In each lane of each 64 rows, exchange bit i of row j with bit j of row i."""
    for first in range(0, len(tiles), 64):
        half, low = 32, 0xFFFFFFFF
        while half:
            for pair in range(32):
                row = first + pair + (pair & -half)
                upper, lower = load(tiles, row), load(tiles, row + half)
                moved = (upper >> lanes_of(half) ^ lower) & lanes_of(low)
                store(tiles, row, upper ^ moved << lanes_of(half))
                store(tiles, row + half, lower ^ moved)
            half >>= 1
            low ^= low << half


def _by_row(masks: Words) -> Words:
    """For each block of atoms and each row, its bits. After the last row come some on which nothing holds.

    Atom 64k + 8j + b of a block has bit k of byte b in word j, so that bytes that count them are in order.
    """
    blocks, words = -(-len(masks) // BLOCK), masks.shape[1] + 1
    room = np.empty(blocks * BLOCK * words + LANES, np.int64)
    start = -room.ctypes.data // 8 % LANES  # so that a row lies in one line of the processor's cache
    tiles = room[start : start - LANES].reshape(blocks, words, 8, 8, LANES)
    tiles[:, -1] = 0
    for block, tile in enumerate(tiles):
        some = masks[block * BLOCK : (block + 1) * BLOCK]
        if len(some) < BLOCK:
            some = np.concatenate([some, np.zeros((BLOCK - len(some), words - 1), np.int64)])
        tile[:-1] = some.reshape(8, LANES, 8, words - 1).transpose(3, 2, 0, 1)
    _transpose(tiles.reshape(-1, LANES))
    return tiles.reshape(blocks, 64 * words, LANES)


class Scratch(NamedTuple):
    """Room for the kernels to work in, since they allocate nothing."""

    cover: Words
    stake: Words
    words: Words  # some words of a mask
    places: Indices  # where in the mask those lie
    rows: Indices  # that are listed to be counted
    tallies: Words  # a byte for each atom of a block, twice
    tally_bytes: NDArray[np.uint8]  # the same memory
    counts: Indices  # (2, atoms)
    scores: Doubles  # (2, 2, atoms + GLANCE)
    nodes: Indices  # two levels of a beam; a node has its literals, and then its `KIN`
    ranks: Doubles  # of the nodes of one level
    literals: Indices  # of two rules

    @classmethod
    def of(cls, atoms: int, words: int) -> Scratch:
        width, tallies = TUNING.beam_width, np.empty((2 * 8, LANES), np.int64)
        return cls(
            cover=np.empty(words, np.int64),
            stake=np.empty(words, np.int64),
            words=np.empty(words, np.int64),
            places=np.empty(words, np.int64),
            rows=np.empty(MOST_LISTED + BATCH, np.int64),
            tallies=tallies,
            tally_bytes=tallies.view(np.uint8).ravel(),
            counts=np.empty((2, atoms), np.int64),
            scores=np.full((2, 2, atoms + GLANCE), -np.inf),
            nodes=np.empty((2, width, KIN + 1), np.int64),
            ranks=np.empty(width),
            literals=np.empty((2, LONGEST_RULE), np.int64),
        )


class Bitboard(NamedTuple):
    """What the kernels read."""

    masks: Words  # (atoms, words)
    by_row: Words  # the same, for counting
    costs: Doubles  # (2, atoms): the bits that an atom, or its complement, adds to a rule
    groups: Indices  # atoms that differ only in a threshold share a group
    valid: Words
    labels: Indices
    shifts: Indices
    work: Indices  # one counter, to which every kernel adds its steps
    scratch: Scratch
    rule_bits: float  # of a rule without its conditions
    error_price: float = 1.0  # in bits of rules, for one unit of weight
    gain_scale: float = 1.0  # the same for a bit of information, by which the beam ranks
    caution: float = 0.0  # from 0 to 1: how much the beam prefers pure conjunctions to wide ones

    @classmethod
    def of(cls, masks: Words, costs: Doubles, groups: Indices, layout: Layout, rule_bits: float) -> Bitboard:
        rows, work = (layout.valid, layout.labels, layout.shifts), np.zeros(1, np.int64)
        scratch = Scratch.of(*masks.shape)
        return cls(masks, _by_row(masks), costs, groups, *rows, work, scratch, float(rule_bits))
