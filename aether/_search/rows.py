"""Labelled rows in one canonical order, and their layout in words of 64 for the kernels."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from aether._errors import InputError
from aether._language.conditions import Mask
from aether._language.features import spell
from aether._limits import MAX_LABELS
from aether.domains._base import Codes, Indices
from aether.domains._scalars import is_number, plain

Words = NDArray[np.int64]

LONGEST_RULE = 24
LABEL, LENGTH, SIGNATURE, FIRST = range(4)

_WEIGHT_BITS = 5
_MOST_UNITS = 2.0**40


class Board(NamedTuple):
    """What the kernels read."""

    masks: Words  # (atoms, words)
    by_word: Words  # the same, transposed
    costs: Codes  # (2, atoms): the bits that an atom, or its complement, adds to a rule
    groups: Indices  # atoms that differ only in a threshold share a group
    valid: Words
    labels: Indices
    shifts: Indices
    settings: Codes  # the price of an error, the bits of an empty rule, the scale of gains, caution, evidence
    work: Indices


def _label_key(label: object) -> tuple[int, Any, str]:
    if is_number(label):
        return 0, label, ""
    return (1, label, "") if type(label) is str else (2, type(label).__name__, spell(label))


def code_labels(labels: Sequence[Hashable]) -> tuple[tuple[Any, ...], Indices]:
    """The distinct labels in an order of their own, and each label's position among them."""
    distinct = sorted(map(plain, set(labels)), key=_label_key)
    if len(distinct) > MAX_LABELS:
        raise InputError(
            f"there are {len(distinct):,} different labels and the limit is {MAX_LABELS:,}; "
            "rules explain classes, so group a numeric target into ranges first"
        )
    codes = {label: code for code, label in enumerate(distinct)}
    return tuple(distinct), np.fromiter(map(codes.__getitem__, labels), np.int64, len(labels))


def mix(words: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Scramble in place, so that every input bit moves every output bit."""
    words ^= words >> np.uint64(32)
    words *= np.uint64(0x9E3779B97F4A7C15)
    words ^= words >> np.uint64(29)
    return words


@attrs.frozen(eq=False)
class Rows:
    """Distinct (point, label) pairs with their weights, in an order that depends on nothing else."""

    codes: Codes
    labels: Indices
    weights: Codes

    def __len__(self) -> int:
        return len(self.labels)

    def commonest_labels(self) -> list[int]:
        return list(np.argsort(-np.bincount(self.labels, self.weights), kind="stable").tolist())

    def take(self, chosen: Indices | Mask | slice, scale: float | Codes = 1.0) -> Rows:
        codes = (
            self.codes[:, chosen]
            if isinstance(chosen, slice)
            else np.take(self.codes, np.arange(len(self))[chosen], 1)
        )
        return Rows(codes, self.labels[chosen], self.weights[chosen] * scale)


def content_hashes(slots: Sequence[Codes] | Codes, labels: Indices) -> NDArray[np.uint64]:
    hashes = labels.astype(np.uint64)
    for slot in slots:
        hashes *= np.uint64(0xD6E8FEB86659FD93)
        hashes += np.where(slot == slot, slot + 0.0, np.nan).view(np.uint64)
        mix(hashes)
    return hashes


def canonical_rows(slots: Sequence[Codes] | Codes, labels: Indices, weights: Codes) -> Rows:
    """Merge repeats and sort by a hash of the content. Any stretch of the result is a fair sample."""
    hashes = content_hashes(slots, labels)
    order = hashes.argsort()
    repeats = np.flatnonzero(np.diff(hashes[order]) == 0)
    if len(repeats) and weights.min() != weights.max():  # sums of doubles depend on their order
        order = np.lexsort((weights, hashes))
    later, earlier = order[repeats + 1], order[repeats]
    same = labels[later] == labels[earlier]
    for slot in slots if len(repeats) else ():
        a, b = slot[later], slot[earlier]
        same &= (a == b) | ((a != a) & (b != b))
    starts = np.delete(np.arange(len(order)), repeats[same] + 1)
    kept, codes = order[starts], np.empty((len(slots), len(starts)))
    for slot, out in zip(slots, codes, strict=True):
        slot.take(kept, out=out, mode="clip")
    return Rows(codes, labels[kept], np.add.reduceat(weights[order], starts))


@attrs.frozen(eq=False)
class Layout:
    """Which row each bit stands for. A weight is split into powers of two, each a bit of its own."""

    rows: Indices
    valid: Words
    labels: Indices
    shifts: Indices
    unit: float

    def pack(self, holds: Mask) -> Words:
        """The masks of some truth values, given one a row along the last axis."""
        bits = np.packbits(holds.take(self.rows, axis=-1), axis=-1, bitorder="little")
        return np.asarray(np.ascontiguousarray(bits).view("<i8") & self.valid)


def _units(weights: Codes) -> tuple[Indices, float]:
    """Whole multiples of a unit: exact for counts, and within a few percent for other weights."""
    unit, top = 1.0, float(weights.max())
    if top == weights.min():
        unit = top
    elif top > _MOST_UNITS or (weights != np.floor(weights)).any():
        unit = 2.0 ** math.floor(
            math.log2(max(float(np.quantile(weights, 0.1)) / 2**_WEIGHT_BITS, top / _MOST_UNITS))
        )
    return np.maximum(np.rint(weights / unit), 1).astype(np.int64), unit


def lay_out(rows: Rows, label_count: int) -> Layout:
    units, unit = _units(rows.weights)
    depth = int(units.max()).bit_length()
    if units.sum() <= len(rows) + 32 * label_count * (
        depth - 1
    ):  # repeating rows wastes fewer bits than padding
        members, depth = np.repeat(np.arange(len(rows)), units), 1
        shifts = np.zeros(len(members), np.int64)
    else:
        parts = [np.flatnonzero(units >> shift & 1) for shift in range(depth)]
        members, shifts = np.concatenate(parts), np.repeat(np.arange(depth), list(map(len, parts)))
    group = rows.labels[members] * depth + shifts
    order = group.astype(np.uint16).argsort(kind="stable")
    sizes = np.bincount(group)
    words = -(-sizes // 64)
    places = np.arange(len(members)) + np.repeat(
        (words.cumsum() - words) * 64 - (sizes.cumsum() - sizes), sizes
    )
    placed, valid = np.zeros(64 * words.sum(), np.int64), np.zeros(64 * words.sum(), bool)
    placed[places], valid[places] = members[order], True
    labels, word_shifts = np.divmod(np.repeat(np.arange(len(sizes)), words), depth)
    return Layout(placed, np.packbits(valid, bitorder="little").view("<i8"), labels, word_shifts, unit)
