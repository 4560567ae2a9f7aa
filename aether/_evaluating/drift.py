"""Columns that no longer look as they did in training.

A model keeps no training rows. Its domain has each column's categories or range and whether it had gaps, and
a model learned from a table also has a profile of each column that it reads.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal

import attrs
import numpy as np

from aether._arrays import Doubles, Mask
from aether._evaluating.lines import has_moved
from aether._language.features import is_numeric, spell, spell_code
from aether._language.prices import is_unordered
from aether._models.scorecard import AnyModel
from aether._rules.layouts import percent
from aether._rules.profile import Profile, shares_at
from aether._search.rows import Rows
from aether.domains._base import Slot
from aether.domains._scalars import Categories, Interval

DriftKind = Literal["missing", "new categories", "scale", "shift"]

_LEAST_SHARE = 0.01  # of the rows; fewer gaps or new categories are to be expected
_LEAST_OUTSIDE = 0.05
_OTHER_UNIT = 2  # a column whose middle and spread have both changed by this factor is likely in another unit
_UNCOUNTED = 1e12  # training rows, where a model has no profile: its domain is then taken as certain


@attrs.frozen
class Drift:
    """`share` is that of the new rows concerned."""

    column: str
    kind: DriftKind
    share: float
    detail: str

    def __str__(self) -> str:
        return f"{spell(self.column)} {self.detail}."


def _sizes(profile: Profile) -> Doubles:
    """The size of the median of an ordered column, and the distance from its first decile to its last."""
    median = profile.marks[min(int(np.searchsorted(profile.shares, 0.5)), len(profile.marks) - 1)]
    return np.array([median, profile.marks[-1] - profile.marks[0]])


@attrs.frozen(eq=False)
class _NewColumn:
    """One column of some of the new rows, which stand for `rows`."""

    slot: Slot
    values: Doubles
    weights: Doubles
    rows: float
    profile: Profile | None

    def _share(self, chosen: Mask) -> float:
        return min(float(self.weights @ chosen / self.weights.sum()), 1.0)

    def _has_risen(self, usual: float, share: float) -> bool:
        trained = self.profile.rows if self.profile else _UNCOUNTED
        return share > usual and has_moved(usual * trained, trained, share * self.rows, self.rows)

    def missing(self) -> Iterator[Drift]:
        share = self._share(self.values != self.values)
        words = f"is missing in {percent(share)} of the rows"
        if not self.slot.optional and share >= _LEAST_SHARE:
            yield Drift(self.slot.name, "missing", share, f"{words}, and never was in training")
        elif self.profile and self._has_risen(self.profile.missing, share):
            yield Drift(
                self.slot.name, "missing", share, f"{words}, and was in {percent(self.profile.missing)}"
            )

    def _new_categories(self) -> Iterator[Drift]:
        if (
            isinstance(self.slot.scalar, Categories)
            and (share := self._share(self.values < 0)) >= _LEAST_SHARE
        ):
            words = f"has categories that training did not, in {percent(share)} of the rows"
            yield Drift(self.slot.name, "new categories", share, words)

    def _out_of_range(self) -> Iterator[Drift]:
        if not isinstance(scalar := self.slot.scalar, Interval):
            return
        lo, hi = scalar.span
        outside = self._share((self.values < lo) | (self.values > hi))
        usual = 2 / (self.profile.rows + 1) if self.profile else 0  # a new row may be the least or greatest
        if outside >= _LEAST_OUTSIDE and self._has_risen(usual, outside):
            ends = f"{spell_code(scalar, lo)} to {spell_code(scalar, hi)}"
            words = f"lies outside its training range, {ends}, in {percent(outside)} of the rows"
            yield Drift(self.slot.name, "scale", outside, words)

    def _moved(self) -> Iterator[Drift]:
        if not (old := self.profile):
            return
        slot, known = self.slot, self._share(self.values == self.values)
        before, after = old.rows * (1 - old.missing), self.rows * known
        shares = zip(
            old.marks, old.shares, shares_at(old.marks, self.values, self.weights, slot), strict=True
        )
        moved = [
            (abs(b - a), m, a, b) for m, a, b in shares if has_moved(a * before, before, b * after, after)
        ]
        if not moved:
            return
        new = Profile.of(old.slot, slot, self.values, self.weights, self.rows)
        if is_numeric(slot.scalar) and new.marks and _sizes(old).all():
            factors = np.abs(_sizes(new) / _sizes(old))
            if (factors > _OTHER_UNIT).all() or (factors < 1 / _OTHER_UNIT).all():
                now, then = (spell_code(slot.scalar, _sizes(each)[0]) for each in (new, old))
                yield Drift(
                    slot.name, "scale", known, f"is on another scale: its median is {now}, and was {then}"
                )
                return
        move, mark, share, new_share = max(moved)
        value = ("" if is_unordered(slot.scalar) else "at most ") + spell_code(slot.scalar, mark)
        words = f"has shifted: it is {value} in {percent(new_share)} of the rows, and was in {percent(share)}"
        yield Drift(slot.name, "shift", float(move), words)

    def changed(self) -> Drift | None:
        """The plainest account of how the values that are there have changed."""
        found = [*self._new_categories(), *self._moved(), *self._out_of_range()]
        return min(found, key=lambda drift: drift.kind == "shift", default=None)


def drift_of(model: AnyModel, slots: Sequence[Slot], sample: Rows, rows: float) -> Iterator[Drift]:
    """In the columns that the model reads, judged on a `sample` that is worth so many `rows`."""
    profiles = {profile.slot: profile for profile in model.profiles}
    for at in sorted(model._needed):
        column = _NewColumn(slots[at], sample.codes[at], sample.weights, rows, profiles.get(at))
        yield from column.missing()
        if drift := column.changed():
            yield drift
