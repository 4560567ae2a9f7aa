"""How a column looked in training, in a few numbers, so that drift can be told from a saved model alone."""

from __future__ import annotations

import attrs
import numpy as np

from aether._arrays import Doubles
from aether._language.prices import is_unordered
from aether.domains._base import Slot

_MARKS = 9


def shares_at(marks: tuple[float, ...], values: Doubles, weights: Doubles, slot: Slot) -> Doubles:
    """Among the values that are there, the share at each mark; or, if they have an order, up to it."""
    column = np.array(marks)[:, None]
    found = values == column if is_unordered(slot.scalar) else values <= column
    return np.asarray(found @ weights / max(weights @ (values == values), 1e-300)).clip(max=1)


@attrs.frozen
class Profile:
    """Of `rows` in training, a share had no value in a slot. The others had `shares` at some `marks`.

    The marks are the codes of the commonest categories, or the deciles of values that have an order.
    """

    slot: int
    rows: float
    missing: float
    marks: tuple[float, ...]
    shares: tuple[float, ...]

    @classmethod
    def of(cls, place: int, slot: Slot, values: Doubles, weights: Doubles, rows: float) -> Profile:
        finite = np.isfinite(values)
        distinct, places = np.unique(values[finite], return_inverse=True)
        sizes = np.bincount(places, weights[finite])
        if is_unordered(slot.scalar) or not len(distinct):
            chosen = np.argsort(-sizes, kind="stable")[:_MARKS]
        else:
            levels = np.arange(1, _MARKS + 1) / (_MARKS + 1)
            chosen = np.unique(sizes.cumsum().searchsorted(levels * sizes.sum()))
        marks = tuple(distinct[chosen].tolist())
        missing = round(float(weights @ (values != values) / weights.sum()), 6)
        shares = shares_at(marks, values, weights, slot).round(6)
        return cls(place, rows, missing, marks, tuple(shares.tolist()))
