"""Compiled loops over bit masks: building them, and the beam that finds one conjunction.

A word holds up to 64 rows of one label and one weight, 2^shift. Literal 2a is atom a, and 2a + 1 is its
complement. A `stake` marks the rows whose outcome a new rule would change: it fixes those with its label
and breaks the others. Nothing here knows what an atom means.
"""

from __future__ import annotations

import math
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from aether._jit import kernel
from aether._search.layout import LONGEST_RULE, Board, Words
from aether.domains._base import Codes, Indices

EQUAL, AT_MOST, BELOW, AMONG, PRESENT = range(5)
# A literal passed to a kernel would compile it a second time.
ZERO, ONE = cast(int, np.int64(0)), cast(int, np.int64(1))
_PATIENCE = 2
_SCORING_WORK = 8


@intrinsic  # type: ignore[untyped-decorator]
def popcount(_: Any, word: Any) -> Any:
    return types.int64(word), lambda context, builder, signature, args: builder.ctpop(args[0])


@intrinsic  # type: ignore[untyped-decorator]
def _bits_of(_: Any, number: Any) -> Any:
    return types.int64(number), lambda context, builder, signature, args: builder.bitcast(
        args[0], ir.IntType(64)
    )


@kernel
def pack(
    values: Codes, features: Indices, tests: Indices, constants: Codes, sets: Indices, masks: Words
) -> None:
    """Set `masks[a]` to the rows on which atom a holds."""
    for atom in range(len(features)):
        row, test, constant, members = values[features[atom]], tests[atom], constants[atom], sets[atom]
        lo = constant if test == EQUAL else -np.inf
        hi = np.inf if test == PRESENT else np.nextafter(constant, -np.inf) if test == BELOW else constant
        for word in range(len(row) >> 6):
            block, bits = row[word << 6 :], 0
            if test == AMONG:
                for bit in range(64):
                    code = block[bit] if block[bit] >= 0 else 63.0
                    bits |= ((members >> np.int64(code)) & 1) << bit
            else:
                for bit in range(64):
                    bits |= np.int64((block[bit] >= lo) & (block[bit] <= hi)) << bit  # type: ignore[assignment]
            masks[atom, word] = bits


@kernel
def _count_all(by_word: Words, words: Indices, masks: Words, shifts: Indices, size: int, out: Indices) -> int:
    """For every atom at once, the weight of the listed rows that it holds on. Returns their whole weight."""
    total = 0
    for atom in range(len(out)):
        out[atom] = 0
    for spare in range(size, size + 3):
        words[spare], masks[spare] = 0, 0
    for at in range(0, size, 4):  # four words a pass: the sums then stay in registers
        a, b, c, d = (
            by_word[words[at]],
            by_word[words[at + 1]],
            by_word[words[at + 2]],
            by_word[words[at + 3]],
        )
        ma, mb, mc, md = masks[at], masks[at + 1], masks[at + 2], masks[at + 3]
        sa, sb, sc, sd = (
            shifts[words[at]],
            shifts[words[at + 1]],
            shifts[words[at + 2]],
            shifts[words[at + 3]],
        )
        total += (popcount(ma) << sa) + (popcount(mb) << sb) + (popcount(mc) << sc) + (popcount(md) << sd)
        for atom in range(len(out)):
            out[atom] += (
                (popcount(a[atom] & ma) << sa)
                + (popcount(b[atom] & mb) << sb)
                + (popcount(c[atom] & mc) << sc)
                + (popcount(d[atom] & md) << sd)
            )
    return total


@kernel
def narrow(board: Board, rows: Words, literals: Indices, length: int, out: Words) -> float:
    """Set `out` to those of `rows` on which the literals all hold. Returns what they add to a rule's bits."""
    for word in range(len(out)):
        out[word] = rows[word]
    bits = 0.0
    for place in range(length):
        mask, flip = board.masks[literals[place] >> 1], -(literals[place] & 1)
        bits += board.costs[literals[place] & 1, literals[place] >> 1] - math.log2(place + 1)
        for word in range(len(out)):
            out[word] &= mask[word] ^ flip
    return bits


@kernel
def beam(
    board: Board,
    stake: Words,
    label: int,
    rule: Indices,
    length: int,
    longest: int,
    width: int,
    best: float,
    out: Indices,
) -> tuple[float, int]:
    """Extend the first `length` literals of `rule` to the conjunction that saves most bits.

    Returns the saving and the length of the conjunction written to `out`, or 0 if none beat `best`.
    Partial conjunctions are ranked by information gain less bits.
    """
    atoms, price = len(board.groups), board.settings[0]
    gain_scale, caution = board.settings[2], board.settings[3]
    cover, masks = np.empty(len(stake), np.int64), np.empty(len(stake) + 3, np.int64)
    words, counts = np.empty(len(stake) + 3, np.int64), np.empty((2, atoms), np.int64)
    gains, totals = np.empty((2, atoms), np.float64), np.empty(2, np.int64)
    # A node is its literals, then its parent and group, which keep near-copies out of the beam.
    nodes = np.empty((2, width, LONGEST_RULE + 1), np.int64)
    scores = np.empty(width, np.float64)
    for place in range(length):
        nodes[0, 0, place] = rule[place]
    side, alive, found, record, stale = 0, 1, 0, -np.inf, 0
    rate, prior, evidence_scale = 0.0, 0.0, 0.0
    for depth in range(length, longest):
        kept, floor, before = 0, -np.inf if depth + 1 < longest else np.inf, best
        for parent in range(alive):
            literals = nodes[side, parent]
            bits = board.settings[1] + narrow(board, stake, literals, depth, cover)
            for kind in range(2):
                size = ZERO
                for word in range(len(cover)):
                    words[size], masks[size] = word, cover[word]
                    size += (cover[word] != 0) & ((board.labels[word] != label) == kind)
                totals[kind] = _count_all(board.by_word, words, masks, board.shifts, size, counts[kind])
                board.work[0] += atoms * (size + _SCORING_WORK) + len(cover) * (depth + 8)
                if totals[0] * price - bits <= best:
                    break
            if totals[0] * price - bits <= best:
                continue
            fixes, breaks = float(totals[0]), float(totals[1])
            if depth == length:
                rate = fixes / (fixes + breaks)
                prior = (1 - caution) * math.log2(rate) - caution
                evidence_scale = board.settings[4] / (rate * (1 - rate) + 1e-12)
                if depth > 0 and (fixes - breaks) * price - bits > best + 1e-9:
                    best, found = (fixes - breaks) * price - bits, depth
                    for place in range(depth):
                        out[place] = literals[place]
            bits -= math.log2(depth + 1)
            for flip in range(2):
                sign, costs, gain, key = 1.0 - 2 * flip, board.costs[flip], gains[0], gains[1]
                fixed, broken = counts[0], counts[1]
                for atom in range(atoms):  # branch-free, so that it is vectorised
                    p, n = flip * fixes + sign * fixed[atom], flip * breaks + sign * broken[atom]
                    cost = bits + costs[atom]
                    log = _bits_of((p + 1e-9) / (p + n + 1e-9)) * 2.0**-52 - 1023
                    part = log - np.floor(log)
                    information = p * (log + 0.346607 * part * (1 - part) - prior)
                    # On many rows a wide atom gains much by chance alone, so its chi-square caps the gain.
                    excess = p - rate * (p + n)
                    evidence = excess * abs(excess) * evidence_scale / (p + n + 1e-9)
                    score = gain_scale * (information if information < evidence else evidence) - cost
                    promising = (p * price - cost - 2 > best) & (n > 0) & (n < breaks)
                    gain[atom] = score if promising else -np.inf
                    key[atom] = (
                        1.0 if (promising & (score > floor)) | ((p - n) * price - cost > best) else 0.0
                    )
                for atom in range(atoms):
                    if key[atom] == 0:
                        continue
                    n = flip * breaks + sign * broken[atom]
                    saving = (flip * fixes + sign * fixed[atom] - n) * price - bits - costs[atom]
                    if saving > best + 1e-9 and (n < breaks or depth == 0):
                        best, found = saving, depth + 1
                        for place in range(depth):
                            out[place] = literals[place]
                        out[depth] = 2 * atom + flip
                    if gain[atom] <= floor:
                        continue
                    family, slot = (board.groups[atom] * 2 + flip) * width + parent, kept
                    for other in range(kept):
                        if (
                            nodes[1 - side, other, LONGEST_RULE] == family
                            or abs(scores[other] - gain[atom]) < 1e-9
                        ):
                            slot = other
                    if slot == width:
                        slot = 0
                        for other in range(width):
                            slot = other if scores[other] < scores[slot] else slot
                    if slot < kept and scores[slot] >= gain[atom] - 1e-9:
                        continue
                    kept += slot == kept
                    scores[slot], child = gain[atom], nodes[1 - side, slot]
                    for place in range(depth):
                        child[place] = literals[place]
                    child[depth], child[LONGEST_RULE] = 2 * atom + flip, family
                    if kept == width:
                        floor = np.inf
                        for other in range(width):
                            floor = scores[other] if scores[other] < floor else floor
        stale = 0 if best > before else stale + 1
        for other in range(kept):
            if scores[other] > record:
                record, stale = scores[other], 0
        side, alive = 1 - side, kept
        if alive == 0 or stale == _PATIENCE:
            break
    return best, found
