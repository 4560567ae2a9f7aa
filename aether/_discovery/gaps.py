"""Thresholds that the observations leave open, also those inside `some item has ...`."""

from __future__ import annotations

import math
import sys
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import attrs
import numpy as np

from aether._arrays import Mask
from aether._language.conditions import CUTS, Condition
from aether._language.expressions import QUANTIFIERS, Expression
from aether._language.features import is_whole, span_of
from aether._language.prices import is_short
from aether._search.rivals import Conjunction
from aether._search.rule_lists import Points
from aether._search.rulers import TYPE_ENDS
from aether.domains._batch import Batch, as_batch

_CUTS = 16
_DRAWN_UP_TO, _VAST = 2**20, 16


class OpenGap(NamedTuple):
    """A threshold, the rest of its rule, and the nearest observation on each side: at `lo`, then at `hi`."""

    cut: Condition
    rest: Conjunction
    ends: Batch
    lo: float
    hi: float
    within: Callable[[Condition], Condition] | None = None
    """If the cut is a test of members, what puts another in its place."""

    @property
    def whole(self) -> bool:
        return is_whole(self.cut.feature.scale)

    @property
    def is_vast(self) -> bool:
        """Whether it spans so many orders of magnitude of an open range that those are what to bisect."""
        near, far = sorted((abs(self.lo), abs(self.hi)))
        is_open = math.inf in map(abs, span_of(self.cut.feature.scale))
        return is_open and max(near, _DRAWN_UP_TO) * _VAST < far <= sys.float_info.max

    def rival(self, constant: float) -> Conjunction:
        moved = attrs.evolve(self.cut, constants=(constant,))
        return (*self.rest, self.within(moved) if self.within else moved)

    def type_ends(self) -> list[float]:
        """The numbers inside the gap that are at, or next to, the first end of an integer type there."""
        near: Iterator[list[float]] = (
            [n for n in (end - 1, end, end + 1) if self.lo < n < self.hi] for end in TYPE_ENDS if self.whole
        )
        return next(filter(None, near), [])

    def constants(self) -> list[float]:
        """Spread evenly over the gap. Whole ones are found in integers, which never round."""
        if self.is_vast:
            steps = np.sinh(np.linspace(math.asinh(self.lo), math.asinh(self.hi), _CUTS + 2)[1:-1]).tolist()
            return sorted(set(map(int, steps))) if self.whole else list(steps)
        if not self.whole:
            return [self.lo + (self.hi - self.lo) * (step + 0.5) / _CUTS for step in range(_CUTS)]
        first, width = int(self.lo) + (self.cut.operator in ("<", ">=")), int(self.hi) - int(self.lo)
        if ends := self.type_ends():  # which spares some sixty steps of bisection
            return sorted({first, first + width - 1, *ends})
        return sorted({first + width * (2 * step + 1) // (2 * _CUTS) for step in range(_CUTS)})


def _is_long_cut(condition: Condition) -> bool:
    return condition.operator in CUTS and not is_short(condition.feature.scale)


def _own_gap(cut: Condition, rest: Conjunction, observed: Points, near: Mask) -> Iterator[OpenGap]:
    values = observed.values(cut)
    column = as_batch(values[None])
    near = near & (~np.isnan(column.codes[0]) if column.held else np.isfinite(column.codes[0]))
    is_above = observed.holds(cut) == (cut.operator in (">", ">="))
    below, above = np.flatnonzero(near & ~is_above), np.flatnonzero(near & is_above)
    if len(below) and len(above):
        ranks = column.ranks()[0]
        ends = [below[ranks[below].argmax()], above[ranks[above].argmin()]]
        lo, hi = values[ends].tolist()
        yield OpenGap(cut, rest, observed.batch.take(ends), lo, hi)


def _with_test(condition: Condition, place: int, test: Condition) -> Condition:
    def changed(expression: Expression) -> Expression:
        if expression.op == "given":
            return attrs.evolve(expression, args=(expression.args[0], changed(expression.args[1])))
        return attrs.evolve(expression, k=(*expression.k[:place], test, *expression.k[place + 1 :]))

    return condition._reading(changed(condition.expression))


def _member_gap(
    condition: Condition, quantifier: Expression, place: int, rest: Conjunction, observed: Points, near: Mask
) -> Iterator[OpenGap]:
    """How far a test's threshold can move each way before the condition changes on some observation."""
    test, within = quantifier.k[place], partial(_with_test, condition, place)
    if not len((members := observed.evaluate.members(*quantifier.args)).owners):
        return
    column = members.evaluate.exact(test.expression).tolist()
    values = [-math.inf, *sorted({value for value in column if value is not None and abs(value) < math.inf})]
    cut = attrs.evolve(test, operator=">" if test.operator in (">", ">=") else "<=")
    now = observed.holds(condition)

    def changes(value: float) -> Mask:
        return np.asarray(near & (observed.holds(within(attrs.evolve(cut, constants=(value,)))) != now))

    constant, is_open = test.constants[0], test.operator in ("<", ">=")
    start = bisect_left(values, True, key=lambda value: value >= constant if is_open else value > constant)
    top = bisect_left(values, True, start, key=lambda value: bool(changes(value).any()))
    bottom = bisect_left(values, True, 0, start, key=lambda value: not changes(value).any())
    if bottom > 0 and top < len(values):
        ends = [int(changes(values[at]).argmax()) for at in (bottom - 1, top)]
        yield OpenGap(cut, rest, observed.batch.take(ends), values[bottom], values[top], within)


def gaps_of(condition: Condition, rest: Conjunction, observed: Points, stake: Mask) -> Iterator[OpenGap]:
    """The gaps of one condition of a rule, among the observations whose label is at `stake`."""
    near, inner = stake & observed.cover(rest), condition.expression
    if _is_long_cut(condition):
        yield from _own_gap(condition, rest, observed, near)
    while inner.op == "given":
        inner = inner.args[1]
    for place, test in enumerate(inner.k if inner.op in QUANTIFIERS else ()):
        if _is_long_cut(test):
            yield from _member_gap(condition, inner, place, rest, observed, near)
