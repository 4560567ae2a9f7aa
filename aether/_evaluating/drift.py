"""Columns that no longer look as they did in training.

A model keeps no training rows. What is known of them is its domain, which has each column's categories or
range and whether it had gaps, and the counts of its lines.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal

import attrs
import numpy as np

from aether._evaluating.lines import Line, has_moved
from aether._language.features import spell, spell_code
from aether._rules.layouts import percent
from aether._search.rows import Rows
from aether.domains._base import Codes, Slot
from aether.domains._scalars import Categories, Interval

Kind = Literal["missing", "new categories", "scale", "shift"]

_LEAST_SHARE = 0.01  # of the rows; fewer gaps or new categories are to be expected
_LEAST_OUTSIDE = 0.05
_NARROWING = 10  # a range that is so many times narrower is likely in another unit


@attrs.frozen
class Drift:
    """`share` is that of the new rows concerned."""

    column: str
    kind: Kind
    share: float
    detail: str

    def __str__(self) -> str:
        return f"{spell(self.column)} {self.detail}."


@attrs.frozen(eq=False)
class _Column:
    """One column of the new rows, with the lines that read it."""

    slot: Slot
    place: int
    values: Codes
    weights: Codes
    lines: Sequence[Line]
    trained: float  # the weight of the training rows

    def _share(self, chosen: np.typing.NDArray[np.bool_]) -> float:
        return min(float(self.weights @ chosen / self.weights.sum()), 1.0)

    def _exceeds(self, share: float, usual: float) -> bool:
        """Where the training rows were not counted, any such share does."""
        rows, trained = float(self.weights.sum()), self.trained or 1e12
        return share > usual and has_moved(usual * trained, trained, share * rows, rows)

    def _needing_values(self) -> list[Line]:
        """The lines that hold only where the column has a value."""
        return [
            line
            for line in self.lines
            if any(
                c.expression.identity.op == "slot" and self.place in c.expression.slots()
                for c in line.conditions
            )
        ]

    def missing(self) -> Iterator[Drift]:
        share, needing = self._share(self.values != self.values), self._needing_values()
        words = f"is missing in {percent(share)} of the rows"
        if not self.slot.optional and share >= _LEAST_SHARE:
            yield Drift(self.slot.name, "missing", share, f"{words}, and never was in training")
        elif self.slot.optional:
            most = 1 - max((line.trained.share for line in needing if line.trained), default=0)
            if self._exceeds(share, most):
                yield Drift(
                    self.slot.name, "missing", share, f"{words}; in training, in at most {percent(most)}"
                )
            elif share == 1 and any(line.coverage_moved for line in self.lines):
                yield Drift(self.slot.name, "missing", share, words)

    def new_categories(self) -> Iterator[Drift]:
        if (
            isinstance(self.slot.scalar, Categories)
            and (share := self._share(self.values < 0)) >= _LEAST_SHARE
        ):
            words = f"has categories that training did not, in {percent(share)} of the rows"
            yield Drift(self.slot.name, "new categories", share, words)

    def scale(self) -> Iterator[Drift]:
        scalar, known = self.slot.scalar, self.values[np.isfinite(self.values)]
        if not isinstance(scalar, Interval) or not len(known) or not np.isfinite(scalar.span).all():
            return
        (lo, hi), least, greatest = scalar.span, float(known.min()), float(known.max())
        now, then = (
            f"from {spell_code(scalar, a)} to {spell_code(scalar, b)}"
            for a, b in ((least, greatest), (lo, hi))
        )
        outside = self._share((self.values < lo) | (self.values > hi))
        is_narrow = (greatest - least) * _NARROWING < hi - lo and any(
            line.coverage_moved for line in self.lines
        )
        if outside >= _LEAST_OUTSIDE and self._exceeds(
            outside, 2 / (self.trained + 1) if self.trained else 0
        ):
            words = f"runs {now}, and {percent(outside)} of the rows lie outside its training range, {then}"
            yield Drift(self.slot.name, "scale", outside, words)
        elif is_narrow:
            share = self._share(self.values == self.values)
            yield Drift(self.slot.name, "scale", share, f"runs only {now}; in training it ran {then}")


def _shifts(lines: Sequence[Line], slots: Sequence[Slot], explained: set[str]) -> Iterator[Drift]:
    """The column of each line that covers another share of the rows, if nothing else accounts for that."""
    for line in lines:
        names = dict.fromkeys(slots[at].name for c in line.conditions for at in c.expression.slots())
        if line.trained and line.tested and line.coverage_moved and names and explained.isdisjoint(names):
            (first, *others), share = names, line.tested.share
            subject = "".join(f"or {spell(name)} " for name in others)
            coverage = (
                f"rule {line.number} has {percent(share)} of the rows, and had {percent(line.trained.share)}"
            )
            yield Drift(first, "shift", share, f"{subject}has shifted: {coverage}")
            explained.update(names)


def drift_of(
    slots: Sequence[Slot], needed: Sequence[int], rows: Rows, lines: Sequence[Line], is_list: bool
) -> Iterator[Drift]:
    """Of the `needed` slots, judged on some `rows`. In a list, a line that shifts also moves all below it."""
    trained = max((line.trained.total for line in lines if line.trained), default=0)
    found: list[Drift] = []
    for at in needed:
        readers = [line for line in lines if any(at in c.expression.slots() for c in line.conditions)]
        column = _Column(slots[at], at, rows.codes[at], rows.weights, readers, trained)
        found += (*column.missing(), *column.new_categories(), *column.scale())
    yield from found
    moved = [line for line in lines if line.coverage_moved]
    yield from _shifts(moved[:1] if is_list else moved, slots, {drift.column for drift in found})
