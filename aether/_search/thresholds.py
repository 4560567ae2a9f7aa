"""Thresholds as fine as the data pays for. The search tries a few cuts a feature; this tries every gap."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import attrs
import numpy as np

from aether._arrays import Doubles, Indices, Mask
from aether._language.conditions import CUTS, Condition
from aether._language.expressions import Expression
from aether._language.features import is_whole
from aether._language.prices import is_short
from aether._search.atoms import Features, condition_of, cut_atoms
from aether._search.rows import Rows
from aether._search.rule_lists import Plan, Points
from aether._search.rulers import measured
from aether._search.tuning import TUNING
from aether.domains._scalars import Dates

_TIE = 1e-6


def _calendar_gap(scale: Dates, lo: float, hi: float) -> tuple[float, float]:
    """The part of a gap just before the start of a year, month, day, hour or minute; all if it has none."""
    moments = np.array([(lo + hi) // 2, hi]).astype(np.int64).astype(f"datetime64[{scale.unit}]")
    for unit in "YM" if scale.unit == "D" else "YMDhm":
        for start in moments.astype(f"datetime64[{unit}]").astype(moments.dtype).astype(np.int64).tolist():
            if lo <= start:
                return max(start - 0.25, lo), max(start, lo + 0.25)
    return lo, hi


def _cut_in(features: Features, feature: int, gap: tuple[float, float]) -> np.void:
    atom: np.void = cut_atoms(features, np.array([feature]), *np.array(gap)[:, None])[0]
    return atom


class _Option(NamedTuple):
    """What to cut, and whether the upper side passes."""

    feature: int
    upper: bool


class _Opening(NamedTuple):
    """A place for a cut, the conditions that it would replace, and what it gains before its own price."""

    gain: float
    lo: float
    hi: float
    option: _Option
    replaced: list[Condition]


@attrs.frozen(slots=False)
class _Cutter:
    """The features with long scales, on some points."""

    features: Features
    points: Points

    @cached_property
    def places(self) -> dict[Expression, int]:
        members = enumerate(self.features.members)
        return {feature.expression: at for at, feature in members if not is_short(feature.scale)}

    @cached_property
    def _reads(self) -> dict[int, set[int]]:
        return {at: set(expression.slots()) for expression, at in self.places.items()}

    def _best_gaps(self, option: _Option, at: Indices, gains: Doubles) -> tuple[Doubles, Doubles, Doubles]:
        """Among the rows `at`: what those that pass gain in all, and the ends of the gap; the best first."""
        values = measured(self.features.members[option.feature], self.points.evaluate)[at]
        known = np.flatnonzero(values == values)
        order = known[values[known].argsort()]
        ranked, below = values[order], gains[at[order]].cumsum()
        gaps = np.flatnonzero(ranked[1:] > ranked[:-1])
        passing = below[-1:] - below[gaps] if option.upper else below[gaps]
        best = np.argsort(-passing, kind="stable")[: TUNING.gaps]
        return passing[best], ranked[gaps[best]], ranked[gaps[best] + 1]

    def _trials(
        self, conditions: list[Condition], cut: Condition
    ) -> Iterator[tuple[list[Condition], list[_Option]]]:
        """Conditions, and what may replace them. In a table, a relation may yield to a cut of its columns."""
        yield [cut], [_Option(self.places[cut.expression], cut.operator in (">", ">="))]
        if not self.features.closed and len(reads := set(cut.expression.slots())) == 2:
            kin = [
                _Option(at, side) for at, own in self._reads.items() if own <= reads for side in (False, True)
            ]
            yield [cut], [option for option in kin if len(self._reads[option.feature]) == 1]
            if len(related := [each for each in conditions if reads.issuperset(each.expression.slots())]) > 1:
                yield related, kin

    def _gaps(
        self, conditions: list[Condition], cut: Condition, stake: Mask, gains: Doubles
    ) -> Iterator[_Opening]:
        """Those that could pay for their price."""
        now = gains[self.points.cover(conditions) & stake].sum()
        for replaced, options in self._trials(conditions, cut):
            kept = [each for each in conditions if each not in replaced]
            at = np.flatnonzero(self.points.cover(kept) & stake)
            if (stride := len(at) // TUNING.rows_to_screen) > 1 and len(options) > 1:
                glimpses = [
                    self._best_gaps(each, at[::stride], gains)[0].max(initial=-np.inf) for each in options
                ]
                prices = self.features.prices[[each.feature for each in options]]
                options = [options[(stride * np.array(glimpses) - prices).argmax()]]
            old = now - sum(each.bits for each in replaced)
            for option in options:
                passing, lo, hi = (each.tolist() for each in self._best_gaps(option, at, gains))
                for gain, below, above in zip(passing, lo, hi, strict=True):
                    if gain - old > self.features.prices[option.feature]:
                        yield _Opening(gain - old, below, above, option, replaced)

    def _natural(self, gap: _Opening, roundest: np.void) -> np.void:
        """The cut that a person would put in a gap: where the calendar has one, or else near the middle."""
        scale, ends = self.features.members[gap.option.feature].scale, (gap.lo, gap.hi)
        if isinstance(scale, Dates) and (natural := _calendar_gap(scale, *ends)) != ends:
            most = np.inf
        else:
            inset = (gap.hi - gap.lo) * TUNING.margin
            inset = inset // 1 if is_whole(scale) else inset
            natural, most = (gap.lo + inset, gap.hi - inset), roundest["price"] + TUNING.no_accident
        if not natural[0] < natural[1] or natural[0] < roundest["constant"] < natural[1]:
            return roundest
        atom = _cut_in(self.features, gap.option.feature, natural)
        return atom if atom["price"] < most else roundest

    def settled(
        self, conditions: list[Condition], cut: Condition, stake: Mask, gains: Doubles
    ) -> list[Condition]:
        """With `cut` at its best gap. `gains` are the bits for each row at `stake` that the rule holds on."""
        if not (gaps := list(self._gaps(conditions, cut, stake, gains))):
            return conditions
        passing, lo, hi = np.array([gap[:3] for gap in gaps]).T
        atoms = cut_atoms(self.features, np.array([gap.option.feature for gap in gaps]), lo, hi)
        savings = passing - atoms["price"]
        best = int((savings > savings.max() - _TIE).argmax())
        if savings[best] < -_TIE:
            return conditions
        gap = gaps[best]
        atom = atoms[best] if self.features.closed else self._natural(gap, atoms[best])
        moved = condition_of(self.features, atom, gap.option.upper)
        return [
            moved if each == cut else each for each in conditions if each == cut or each not in gap.replaced
        ]


def on_calendar(conditions: Iterable[Condition], features: Features, points: Points) -> list[Condition]:
    """Each cut of a table's time moved to where the calendar has one, if no point lies between."""

    def moved(cut: Condition) -> Condition:
        if features.closed or cut.operator not in CUTS or not isinstance(scale := cut.feature.scale, Dates):
            return cut
        values, upper = points.evaluate(cut.expression), cut.operator in (">", ">=")
        is_above = points.holds(cut) == upper
        lo = np.fmax.reduce(values[~is_above], initial=-np.inf)
        hi = np.fmin.reduce(values[is_above], initial=np.inf)
        if not np.isfinite([lo, hi]).all() or (natural := _calendar_gap(scale, lo, hi)) == (lo, hi):
            return cut
        owner = _Cutter(features, points).places.get(cut.expression)
        return cut if owner is None else condition_of(features, _cut_in(features, owner, natural), upper)

    return list(map(moved, conditions))


def refine(plan: Plan, features: Features, rows: Rows, points: Points, price: float) -> Plan:
    """Move each threshold to the gap that saves most bits at `price` an error; in a table, mid-gap."""
    cutter = _Cutter(features, points)

    def is_cut(condition: Condition) -> bool:
        return condition.operator in CUTS and condition.expression in cutter.places

    if not any(is_cut(condition) for _, conditions in plan for condition in conditions):
        return plan
    last, refined, right = points.deciders(plan), plan[:1], rows.labels == plan[0][0]
    for number, (label, conditions) in enumerate(plan[1:], 1):
        mine = rows.labels == label
        if cuts := list(filter(is_cut, conditions)):
            stake, gains = (last <= number) & (mine != right), np.where(mine, price, -price) * rows.weights
            for cut in cuts:
                if cut in conditions:  # or else it was replaced together with another
                    conditions = cutter.settled(conditions, cut, stake, gains)
        right ^= points.cover(conditions) & (mine ^ right)
        refined.append((label, conditions))
    return refined
