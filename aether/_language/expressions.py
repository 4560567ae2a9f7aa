"""Features as data: trees of operations over the slots of a value, and their meaning in NumPy.

Every value is a double and NaN means missing. Strict operations are missing if any argument is.
Operations over members skip the missing ones.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from aether.domains._base import Codes


@attrs.frozen(cache_hash=True)
class Expression:
    """An operation on some arguments. `k` is its parameter, where it has one."""

    op: str
    args: tuple[Expression, ...] = ()
    k: float = 0

    def slots(self) -> Iterator[int]:
        """The slots that this reads."""
        if self.op == "slot":
            yield int(self.k)
        for arg in self.args:
            yield from arg.slots()

    def shifted(self, by: int) -> Expression:
        """The same expression on a part of the value that lies `by` slots further on."""
        if self.op == "slot":
            return Expression("slot", (), self.k + by)
        return Expression(self.op, tuple(arg.shifted(by) for arg in self.args), self.k)

    @property
    def identity(self) -> Expression:
        """What to test for equality: a new category has no position, yet differs from every known one."""
        return self.args[0] if self.op == "position" else self


def node(op: str, *args: Expression, k: float = 0) -> Expression:
    return Expression(op, args, k)


def _unless(missing: NDArray[np.bool_], result: NDArray[Any]) -> Codes:
    """Overwrites `result` if it holds doubles, which is quicker than `np.where`."""
    codes = result.astype(float, copy=False)
    np.putmask(codes, missing, np.nan)
    return codes


def _unless_missing(result: NDArray[Any], *args: Codes) -> Codes:
    return _unless(reduce(np.logical_or, map(np.isnan, args)), result)


def _count(args: Sequence[Codes], k: float) -> Codes:
    total: NDArray[Any] = np.zeros(len(args[0]), np.uint8 if len(args) < 256 else np.int32)
    for arg in args:
        total += (arg == k).view(np.uint8)
    return total.astype(float)


def _among(args: Sequence[Codes], _: float) -> Codes:
    return _unless_missing(reduce(np.logical_or, (args[0] == arg for arg in args[1:])), args[0])


def _total(args: Sequence[Codes], _: float) -> Codes:
    return reduce(np.add, (np.where(np.isnan(arg), 0.0, arg) for arg in args))


def _is_sorted(args: Sequence[Codes], _: float) -> Codes:
    highest, falls = args[0], np.zeros(len(args[0]), bool)
    for arg in args[1:]:
        falls |= arg < highest
        highest = np.fmax(highest, arg)
    return 1.0 - falls


def _group_sizes(ranked: Codes) -> Codes:
    """For sorted members: the size of each group of equal ones, at its last member, and 0 elsewhere."""
    sizes = 1.0 - np.isnan(ranked)
    for place in range(1, len(ranked)):
        carried = sizes[place - 1] * (ranked[place] == ranked[place - 1])
        sizes[place] += carried
        sizes[place - 1] -= carried
    return sizes


def _run_lengths(ranked: Codes) -> Codes:
    """For sorted members: how many consecutive values end at each one."""
    lengths = 1.0 - np.isnan(ranked)
    for place in range(1, len(ranked)):
        step = ranked[place] - ranked[place - 1]
        lengths[place] = np.where((step == 0) | (step == 1), lengths[place - 1] + step, lengths[place])
    return lengths


# name: (number of arguments, or None for any; meaning)
_DIRECT: dict[str, tuple[int | None, Callable[[Sequence[Codes], float], Codes]]] = {
    "position": (1, lambda a, _: np.where(a[0] < 0, np.nan, a[0])),
    "missing": (1, lambda a, _: np.isnan(a[0]).astype(float)),
    "given": (2, lambda a, _: np.where(a[0] > 0, a[1], np.nan)),
    "equal": (2, lambda a, _: _unless_missing(a[0] == a[1], *a)),
    "compare": (2, lambda a, _: _unless_missing((a[0] > a[1]).view(np.int8) - (a[0] < a[1]), *a)),
    "add": (2, lambda a, _: a[0] + a[1]),
    "subtract": (2, lambda a, _: a[0] - a[1]),
    "multiply": (2, lambda a, _: a[0] * a[1]),
    "divide": (2, lambda a, _: _unless(a[1] == 0, a[0] / a[1])),
    "abs": (1, lambda a, _: np.abs(a[0])),
    "modulo": (1, lambda a, k: a[0] - k * np.floor(a[0] / k)),
    "among": (None, _among),
    "count": (None, _count),
    "min": (None, lambda a, _: reduce(np.fmin, a)),
    "max": (None, lambda a, _: reduce(np.fmax, a)),
    "total": (None, _total),
    "sorted": (None, _is_sorted),
}
# name: (what to derive from the sorted members; meaning, given those members, what was derived, and k)
_SORTING: dict[str, tuple[Callable[[Codes], Codes], Callable[[Codes, Codes, float], Codes]]] = {
    "distinct": (_group_sizes, lambda _, sizes, k: (sizes > 0).sum(axis=0, dtype=float)),
    "commonest": (_group_sizes, lambda _, sizes, k: sizes.max(axis=0)),
    "groups": (_group_sizes, lambda _, sizes, k: (sizes == k).sum(axis=0, dtype=float)),
    "run": (_run_lengths, lambda _, lengths, k: lengths.max(axis=0)),
    "run_top": (
        _run_lengths,
        lambda ranked, lengths, k: np.fmax.reduce(np.where(lengths >= k, ranked, np.nan)),
    ),
}
ARITY: dict[str, int | None] = {
    "slot": 0,
    "constant": 0,
    **{op: arity for op, (arity, _) in _DIRECT.items()},
    **dict.fromkeys(_SORTING),
}


class Evaluator:
    """The values of expressions on one batch, each computed once."""

    def __init__(self, slots: Sequence[Codes] | Codes) -> None:
        self._slots = slots
        self._values: dict[Expression, Codes] = {}
        self._derived: dict[object, tuple[Codes, Codes]] = {}

    def __call__(self, expression: Expression) -> Codes:
        values = self._values.get(expression)
        if values is None:
            values = self._values[expression] = self._compute(expression)
        return values

    def forget(self, expression: Expression) -> None:
        if expression.op != "slot":
            self._values.pop(expression, None)

    def _compute(self, expression: Expression) -> Codes:
        if expression.op == "slot":  # a column of a matrix is several times slower to compare than its copy
            return np.ascontiguousarray(self._slots[int(expression.k)])
        if expression.op == "constant":
            return np.full(len(self._slots[0]), float(expression.k))
        args = list(map(self, expression.args))
        with np.errstate(all="ignore"):
            if expression.op in _DIRECT:
                return _DIRECT[expression.op][1](args, expression.k)
            derive, meaning = _SORTING[expression.op]
            key = (derive, expression.args)
            if key not in self._derived:
                ranked = np.ascontiguousarray(np.sort(np.stack(args, axis=1)).T)
                self._derived[key] = ranked, derive(ranked)
            return meaning(*self._derived[key], expression.k)
