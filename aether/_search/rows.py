"""Labelled rows in one canonical order."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from aether._errors import InputError
from aether._language.conditions import Mask
from aether._language.features import spell
from aether._limits import MAX_LABELS
from aether.domains._base import Codes, Indices
from aether.domains._scalars import is_number, plain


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
