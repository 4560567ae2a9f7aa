"""Compiled moves on a list of rules: add the best rules, and revise those whose surroundings changed.

`order[:count]` lists the rows of `rules` that are in use, the default first. Errors have one price here, so
that every move is judged by two counts.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from aether._arrays import Doubles, Indices
from aether._jit import lean_kernel
from aether._jit.instructions import popcount
from aether._search.bit_kernels import beam, narrow
from aether._search.bitboard import ONE, ZERO, Bitboard
from aether._search.layout import FIRST, LABEL, LENGTH, LONGEST_RULE, SIGNATURE, Rules, Words
from aether._search.tuning import TUNING

_SHORT_LIST, _MOST_PASSES, _GOOD_ENOUGH = TUNING.short_list, TUNING.passes, TUNING.good_enough


@lean_kernel
def _stake(
    board: Bitboard, rules: Rules, covers: Words, order: Indices, count: int, place: int, label: int
) -> None:
    """Set the scratch stake to the rows whose outcome a rule for `label`, put at `place`, would change."""
    stake = board.scratch.stake
    for word in range(len(stake)):
        stake[word] = 0
    for at in range(place):
        cover, said = covers[order[at]], rules[order[at], LABEL]
        for word in range(len(stake)):
            changes = (board.labels[word] == said) != (board.labels[word] == label)
            stake[word] = (stake[word] & ~cover[word]) | (cover[word] if changes else 0)
    for at in range(place, count):
        cover = covers[order[at]]
        for word in range(len(stake)):
            stake[word] &= ~cover[word]
    board.work[0] += count * len(stake)


@lean_kernel
def _place(board: Bitboard, rules: Rules, covers: Words, order: Indices, count: int, row: int) -> int:
    """Where rule `row` fixes most. On a tie it goes after the more general: shorter, or else wider."""
    words, free = board.scratch.places, board.scratch.words
    size, label = 0, rules[row, LABEL]
    for word in range(len(board.valid)):
        words[size], free[size] = word, covers[row, word]
        size += covers[row, word] != 0
    best, lead, place = 0.0, 0.0, count
    for at in range(count - 1, 0, -1):
        cover, said = covers[order[at]], rules[order[at], LABEL]
        for k in range(size):
            own = np.uint64(words[k])  # unsigned, or each use would ask if it counts from the end
            shared = free[k] & cover[own]
            if shared:
                sign = np.int64(board.labels[own] == said) - np.int64(board.labels[own] == label)
                lead += sign * (popcount(shared) << board.shifts[own])
                free[k] ^= shared
        lead += 1e-6 if covers[order[at], -1] < covers[row, -1] else -1e-6
        if lead > best:
            best, place = lead, at
    board.work[0] += 4 * count * size
    return place


@lean_kernel
def _cover(board: Bitboard, rule: Indices, out: Words) -> float:
    """The rows that a rule holds on, and in the last place how general it is. Returns its bits."""
    bits = narrow(board, board.valid, rule[FIRST:], rule[LENGTH], out[: len(board.valid)])
    weight = 0
    for word in range(len(board.valid)):
        weight += popcount(out[word]) << board.shifts[word]
    out[-1] = weight - (rule[LENGTH] << 56)
    return float(bits + board.rule_bits)


@lean_kernel
def _insert(order: Indices, count: int, place: int) -> None:
    """Move the first unused row, `order[count]`, to `place`."""
    for at in range(count, place, -1):
        order[at], order[at - 1] = order[at - 1], order[at]


@lean_kernel
def grow(
    board: Bitboard,
    rules: Rules,
    covers: Words,
    order: Indices,
    count: int,
    hope: Doubles,
    places: Doubles,
    found: Indices,
    room: int,
) -> int:
    """Add rules while one pays and there is `room` for its conditions. Returns the new count.

    An option is a label with a relative position from `places`, and its `hope` is what its rule last saved.
    Only the most hopeful is searched again. Its row of `found`, zero at first, then holds the literals, their
    number, and the count of rules at the time.
    """
    for at in range(count):
        _cover(board, rules[order[at]], covers[order[at]])
    while count < len(order) and room > 0:
        option = 0
        for other in range(len(hope)):
            option = other if hope[other] > hope[option] else option
        if hope[option] <= 0:
            break
        label, literals = option // len(places), found[option]
        if literals[-1] != count:
            place = 1 + int(places[option % len(places)] * (count - 1))
            _stake(board, rules, covers, order, count, place, label)
            longest = room if room < LONGEST_RULE else LONGEST_RULE
            stake, width = board.scratch.stake, len(board.scratch.ranks)
            hope[option], literals[-2] = beam(
                board, stake, label, literals, ZERO, longest, width, 0.0, literals
            )
            literals[-1] = count
            rival = 0.0
            for other in range(len(hope)):
                rival = hope[other] if hope[other] > rival else rival
            if hope[option] <= _GOOD_ENOUGH * rival:
                continue
        rule = rules[order[count]]
        rule[LABEL], rule[LENGTH], rule[SIGNATURE] = label, literals[-2], 0
        for at in range(rule[LENGTH]):
            rule[FIRST + at] = literals[at]
        _cover(board, rule, covers[order[count]])
        _insert(order, count, _place(board, rules, covers, order, count, order[count]))
        count, room = count + 1, room - rule[LENGTH]
    return count


@lean_kernel
def _signatures(
    board: Bitboard, rules: Rules, covers: Words, order: Indices, count: int, free: Words, out: Indices
) -> int:
    """Hash what each rule fixes and breaks, and in a short list what it could. Returns the errors."""
    words, right = len(board.valid), board.scratch.cover
    for word in range(words):
        free[count - 1, word], right[word] = board.valid[word], 0
    for at in range(count - 1, 0, -1):
        above, below, cover = free[at], free[at - 1], covers[order[at]]
        for word in range(words):
            below[word] = above[word] & ~cover[word]
    for at in range(count):
        cover, label, own, near, open_ = covers[order[at]], rules[order[at], LABEL], 0, 0, free[at]
        for word in range(words):
            mine = board.labels[word] == label
            stake = open_[word] & (~right[word] if mine else right[word])
            own += popcount(stake & cover[word]) << (20 if mine else 0)
            near += popcount(stake) << (20 if mine else 0)
            right[word] = (right[word] & ~cover[word]) | (cover[word] if mine else 0)
        out[order[at]] = 1 + own + (near * 0x9E3779B97F4A7C1 if count <= _SHORT_LIST else 0)
    errors = 0
    for word in range(words):
        errors += popcount(board.valid[word] & ~right[word]) << board.shifts[word]
    board.work[0] += 4 * count * words
    return errors


@lean_kernel
def _improve(board: Bitboard, stake: Words, rule: Indices, room: int) -> float:
    """Drop, add or replace one atom at a time while that saves bits. Returns what the rule then saves."""
    rest, better, best = board.scratch.literals[0], board.scratch.literals[1], 0.0
    limit = rule[LENGTH] + room if rule[LENGTH] + room < LONGEST_RULE else LONGEST_RULE
    while True:
        length, chosen, left_out = rule[LENGTH], 0, 0
        for skipped in range(length, -1, -1):
            size = ZERO
            for at in range(length):
                rest[size] = rule[FIRST + at]
                size += at != skipped
                if size == LONGEST_RULE:
                    break
            if size < limit:
                best, found = beam(board, stake, rule[LABEL], rest, size, size + 1, ONE, best, better)
                chosen, left_out = (found, skipped) if found else (chosen, left_out)
        if chosen == 0 or (chosen == length and left_out == length):
            return best
        rule[LENGTH] = chosen
        for at in range(chosen):
            rule[FIRST + at] = better[at]


@lean_kernel
def revise(
    board: Bitboard, rules: Rules, covers: Words, order: Indices, free: Words, notes: Indices, room: int
) -> tuple[int, float, int]:
    """Move, improve or delete each rule whose signature changed. Returns the count, bits and errors.

    `free`, with the shape of `covers`, and the two rows of `notes`, each as long as `order`, are to work in.
    """
    count, signatures, settled, errors = len(order), notes[0], notes[1], 0
    for at in range(count):
        _cover(board, rules[order[at]], covers[order[at]])
    for turn in range(_MOST_PASSES + 1):
        errors, pending = _signatures(board, rules, covers, order, count, free, signatures), 0
        for at in range(1, count):
            if rules[order[at], SIGNATURE] != signatures[order[at]]:
                settled[pending] = order[at]
                pending += 1
        if pending == 0 or turn == _MOST_PASSES:
            break
        for k in range(pending - 1, -1, -1):
            row = settled[k]
            count -= 1
            for at in range(1, count):
                if order[at] == row:
                    order[at], order[at + 1] = order[at + 1], row
            rule, place = rules[row], _place(board, rules, covers, order, count, row)
            room += rule[LENGTH]
            _stake(board, rules, covers, order, count, place, rule[LABEL])
            if _improve(board, board.scratch.stake, rule, room - rule[LENGTH]) > 0:
                _cover(board, rule, covers[row])
                _insert(order, count, place)
                rule[SIGNATURE], count, room = signatures[row], count + 1, room - rule[LENGTH]
    bits = 0.0
    for at in range(1, count):
        bits += _cover(board, rules[order[at]], covers[order[at]])
    return count, bits, errors


class Workspace(NamedTuple):
    """The arrays that `grow` and `revise` take."""

    rules: Rules
    covers: Words
    order: Indices
    hope: Doubles
    places: Doubles
    found: Indices
    free: Words
    notes: Indices

    @classmethod
    def of(cls, board: Bitboard, rules: Rules, hope: Doubles, places: Doubles) -> Workspace:
        covers, free = np.empty((2, len(rules), len(board.valid) + 1), np.int64)
        found, notes = np.zeros((len(hope), LONGEST_RULE + 2), np.int64), np.empty((2, len(rules)), np.int64)
        return cls(rules, covers, np.arange(len(rules)), hope, places, found, free, notes)


@lean_kernel
def grow_or_revise(board: Bitboard, at: Workspace, count: int, room: int) -> tuple[int, float, int]:
    """Grows if there is any option to hope for. With an entry for each, the beam would be compiled twice."""
    if len(at.hope):
        return grow(board, at.rules, at.covers, at.order, count, at.hope, at.places, at.found, room), 0.0, 0
    return revise(board, at.rules, at.covers, at.order, at.free, at.notes, room)
