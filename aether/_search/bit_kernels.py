"""Compiled loops over bit masks: building them, and the beam that finds one conjunction.

A word holds up to 64 rows of one label and one weight, 2^shift. Literal 2a is atom a, and 2a + 1 is its
complement. A `stake` marks the rows whose outcome a new rule would change: it fixes those with its label
and breaks the others. Nothing here knows what an atom means.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from aether._arrays import Doubles, Indices
from aether._jit import lean_kernel
from aether._jit.instructions import between, bits_of, popcount
from aether._search.bitboard import GLANCE, KIN, ONE, ZERO, Bitboard
from aether._search.count_kernels import count_kind
from aether._search.layout import AMONG, BELOW, EQUAL, PRESENT, Words
from aether._search.tuning import TUNING

_PATIENCE, _EVIDENCE = TUNING.beam_patience, TUNING.evidence
_TIE = 1e-9


class Tests(NamedTuple):
    """Each holds where its feature lies in an interval or, if its set is not 0, has a code that is in it."""

    features: Indices
    lows: Doubles
    highs: Doubles
    sets: Indices

    @classmethod
    def of(cls, features: Indices, kinds: Indices, constants: Doubles, sets: Indices) -> Tests:
        highs = np.where(kinds == BELOW, np.nextafter(constants, -np.inf), constants)
        lows, highs = np.where(kinds == EQUAL, constants, -np.inf), np.where(kinds == PRESENT, np.inf, highs)
        return cls(features.copy(), lows, highs, np.where(kinds == AMONG, sets, 0))


@lean_kernel
def pack(values: Doubles, tests: Tests, masks: Words, first_feature: int, first_word: int) -> None:
    """Set `masks[a]` to the rows on which atom a holds, for the features and the rows that `values` has."""
    for atom in range(len(masks)):
        if not 0 <= tests.features[atom] - first_feature < len(values):
            continue
        row, out = values[tests.features[atom] - first_feature], masks[atom, first_word:]
        lo, hi, members = tests.lows[atom], tests.highs[atom], tests.sets[atom]
        for word in range(len(row) >> 6):
            if members:
                block, bits = row[word << 6 :], 0
                for bit in range(64):
                    code = block[bit] if block[bit] >= 0 else 63.0
                    bits |= ((members >> np.int64(code)) & 1) << bit
                out[word] = bits
            else:
                out[word] = between(row, word << 6, lo, hi)


@lean_kernel
def narrow(board: Bitboard, rows: Words, literals: Indices, length: int, out: Words) -> float:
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


@lean_kernel
def _rough_log2(number: float) -> float:
    """Within 0.01, and vectorised as `math.log2` is not.

    Read as an integer, a double is its exponent and then its fraction: a logarithm that runs straight
    between the powers of two. A parabola restores the bend.
    """
    straight = bits_of(number) * 2.0**-52 - 1023
    fraction = straight - np.floor(straight)
    return float(straight + 0.346607 * fraction * (1 - fraction))


@lean_kernel
def _score(
    board: Bitboard,
    counts: Indices,
    fixes: int,
    breaks: int,
    rate: float,
    bits: float,
    best: float,
    out: Doubles,
) -> None:
    """For each literal added to a conjunction of `bits`: `out[0]`, what it saves, and `out[1]`, its rank.

    The conjunction fixes and breaks so many rows, of which `counts` are those of each atom. `rate` is the
    share of fixes before any condition. Nothing branches, so that the loop is vectorised.
    """
    prior = (1 - board.caution) * math.log2(rate) - board.caution
    evidence_scale, price = _EVIDENCE / (rate * (1 - rate) + 1e-12), board.error_price
    fixed, broken = counts[0], counts[1]
    for flip in range(2):
        sign, costs, savings, ranks = 1.0 - 2 * flip, board.costs[flip], out[0, flip], out[1, flip]
        for atom in range(len(costs)):
            p, n = flip * fixes + sign * fixed[atom], flip * breaks + sign * broken[atom]
            cost, share = bits + costs[atom], 1 / (p + n + 1e-9)
            information = p * (_rough_log2((p + 1e-9) * share) - prior)
            # On many rows a wide atom gains much by chance alone, so its chi-square caps the gain.
            excess = p - rate * (p + n)
            evidence = excess * abs(excess) * evidence_scale * share
            rank = board.gain_scale * (information if information < evidence else evidence) - cost
            promising = (p * price - cost - 2 > best) & (n > 0) & (n < breaks)
            ranks[atom] = rank if promising else -np.inf
            savings[atom] = (p - n) * price - cost


@lean_kernel
def _next_above(scores: Doubles, least: float, start: int) -> int:
    """The first atom from `start` on whose score is above `least`, or -1. Few atoms are."""
    while start < len(scores) - GLANCE:
        some, found = scores[start:], 0
        for at in range(GLANCE):
            found |= (some[at] > least) << at
        if found:
            return start + popcount(~found & found - 1)
        start += GLANCE
    return -1


@lean_kernel
def _best_literal(board: Bitboard, breaks: int, best: float) -> tuple[float, int]:
    """The literal just scored that saves most above `best`, and keeps out some of any `breaks`."""
    literal = -1
    for flip in range(2):
        savings = board.scratch.scores[0, flip]
        atom = _next_above(savings, best + _TIE, ZERO)
        while atom >= 0:
            if breaks < 0 or board.scratch.counts[1, atom] != (1 - flip) * breaks:
                best, literal = savings[atom], 2 * atom + flip
            atom = _next_above(savings, best + _TIE, atom + 1)
    return best, literal


@lean_kernel
def _seat(nodes: Indices, ranks: Doubles, kin: int, rank: float) -> int:
    """The place in the beam that a new node must beat: that of its near-copy, or else the worst."""
    seat = 0
    for other in range(len(ranks)):
        seat = other if ranks[other] < ranks[seat] else seat
    for other in range(len(ranks)):
        if ranks[other] > -np.inf and (nodes[other, KIN] == kin or abs(ranks[other] - rank) < _TIE):
            seat = other
    return seat


@lean_kernel
def _copy(literals: Indices, length: int, out: Indices) -> None:
    for place in range(length):
        out[place] = literals[place]


@lean_kernel
def _admit(
    board: Bitboard, literals: Indices, depth: int, parent: int, nodes: Indices, ranks: Doubles
) -> None:
    """Seat the best of the children just scored, whose parent has these `literals`."""
    for flip in range(2):
        own, atom = board.scratch.scores[1, flip], -ONE
        while True:
            floor = np.inf
            for seat in range(len(ranks)):
                floor = ranks[seat] if ranks[seat] < floor else floor
            atom = _next_above(own, floor, atom + 1)
            if atom < 0:
                break
            kin = (board.groups[atom] * 2 + flip) * len(ranks) + parent
            seat = _seat(nodes, ranks, kin, own[atom])
            if ranks[seat] < own[atom] - _TIE:
                _copy(literals, depth, nodes[seat])
                nodes[seat, depth], nodes[seat, KIN], ranks[seat] = 2 * atom + flip, kin, own[atom]


@lean_kernel
def beam(
    board: Bitboard,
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
    price = board.error_price
    cover, counts, scores = board.scratch.cover, board.scratch.counts, board.scratch.scores
    parents, children, ranks = board.scratch.nodes[0], board.scratch.nodes[1], board.scratch.ranks[:width]
    _copy(rule, length, parents[0])
    alive, found, record, stale, rate = 1, 0, -np.inf, 0, 0.0
    for depth in range(length, longest):
        before = best
        for seat in range(width):
            ranks[seat] = -np.inf
        for parent in range(alive):
            literals = parents[parent]
            bits = board.rule_bits + narrow(board, stake, literals, depth, cover)
            fixes = count_kind(board, cover, label, ZERO, counts[0])
            board.work[0] += len(cover) * (depth + 8)
            if fixes * price - bits <= best:
                continue
            breaks = count_kind(board, cover, label, ONE, counts[1])
            board.work[0] += len(cover) * (depth + 8)
            if depth == length:
                rate = fixes / (fixes + breaks)
                if depth > 0 and (fixes - breaks) * price - bits > best + _TIE:
                    best, found = (fixes - breaks) * price - bits, depth
                    _copy(literals, depth, out)
            _score(board, counts, fixes, breaks, rate, bits - math.log2(depth + 1), best, scores)
            best, literal = _best_literal(board, breaks if depth else -ONE, best)
            if literal >= 0:
                _copy(literals, depth, out)
                out[depth], found = literal, depth + 1
            if depth + 1 < longest:
                _admit(board, literals, depth, parent, children, ranks)
        alive, stale = 0, 0 if best > before else stale + 1
        for seat in range(width):
            alive += ranks[seat] > -np.inf
            if ranks[seat] > record:
                record, stale = ranks[seat], 0
        parents, children = children, parents
        if alive == 0 or stale == _PATIENCE:
            break
    return best, found
