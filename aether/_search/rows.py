"""Labelled rows in one canonical order."""

from __future__ import annotations

from collections.abc import Sequence
from hashlib import blake2b

import attrs
import numpy as np
from numpy.typing import NDArray

from aether._arrays import Doubles, Indices, Mask
from aether._errors import InputError
from aether._language.features import spell
from aether._limits import MAX_LABELS
from aether._rules.model import Y
from aether.domains._batch import Batch, Cell, Cells, Codes, as_batch, is_held
from aether.domains._scalars import is_number, plain


def _label_key(label: object) -> tuple[int, object, str]:
    if is_number(label):
        return 0, label, ""
    return (1, label, "") if type(label) is str else (2, type(label).__name__, spell(label))


def code_labels(labels: Sequence[Y]) -> tuple[tuple[Y, ...], Indices]:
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

    points: Batch = attrs.field(converter=as_batch)
    labels: Indices
    weights: Doubles

    @property
    def codes(self) -> Codes:
        """The points as doubles, which may be rounded. Conditions are evaluated on `points`."""
        return self.points.codes

    def __len__(self) -> int:
        return len(self.labels)

    def commonest_labels(self) -> list[int]:
        return list(np.argsort(-np.bincount(self.labels, self.weights), kind="stable").tolist())

    def take(self, chosen: Indices | Mask | slice, scale: float | Doubles = 1.0) -> Rows:
        return Rows(self.points.take(chosen), self.labels[chosen], self.weights[chosen] * scale)


def _cell_word(cell: Cell) -> int:
    if isinstance(cell, int):
        return hash(cell)
    return int.from_bytes(blake2b(repr(cell).encode(), digest_size=7).digest())


def content_hashes(slots: Sequence[Cells] | Cells, labels: Indices) -> NDArray[np.uint64]:
    """A hash of each row that is the same in every process, whatever rows stand beside it."""
    hashes = labels.astype(np.uint64)
    for slot in slots:
        column = as_batch(slot[None])
        codes = column.codes[0]
        hashes *= np.uint64(0xD6E8FEB86659FD93)
        hashes += np.where(codes == codes, codes + 0.0, np.nan).view(np.uint64)
        if column.held:
            held = is_held(codes)
            hashes[held] += np.fromiter(map(_cell_word, slot[held].tolist()), np.int64).view(np.uint64)
        mix(hashes)
    return hashes


def canonical_rows(slots: Sequence[Cells] | Cells, labels: Indices, weights: Doubles) -> Rows:
    """Merge repeats and sort by a hash of the content. Any stretch of the result is a fair sample."""
    columns = list(slots)
    hashes = content_hashes(columns, labels)
    order = hashes.argsort()
    repeats = np.flatnonzero(np.diff(hashes[order]) == 0)
    if len(repeats) and weights.min() != weights.max():  # sums of doubles depend on their order
        order = np.lexsort((weights, hashes))
    later, earlier = order[repeats + 1], order[repeats]
    same = labels[later] == labels[earlier]
    for column in columns if len(repeats) else ():
        a, b = column[later], column[earlier]
        same &= (a == b) | ((a != a) & (b != b))
    starts = np.delete(np.arange(len(order)), repeats[same] + 1)
    kept = order[starts]
    return Rows(as_batch(columns, kept), labels[kept], np.add.reduceat(weights[order], starts))
