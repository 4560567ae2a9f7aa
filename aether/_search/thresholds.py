"""Thresholds as fine as the data pays for. The search tries a few cuts a feature; this tries every gap."""

from __future__ import annotations

from functools import cache

import attrs
import numpy as np

from aether._arrays import Doubles, Indices, Mask
from aether._language.conditions import CUTS, Condition
from aether._language.expressions import Expression
from aether._language.features import Scale, is_whole
from aether._language.prices import is_short
from aether._search.atoms import ATOM, Atoms, Features, condition_of, number_atoms
from aether._search.points import Points
from aether._search.rows import Rows
from aether._search.rule_lists import Plan
from aether._search.rulers import measured
from aether._search.tuning import TUNING
from aether.domains._scalars import Dates

_Option = tuple[Expression, bool]  # what to cut, and whether the upper side passes


def _cut_within(scale: Scale, lo: float, hi: float) -> Atoms:
    return number_atoms([scale], np.zeros(1, np.int64), np.array([lo]), np.array([hi]))


def _natural(scale: Scale, lo: float, hi: float, price: float) -> Atoms:
    """The cut that a person would put in a gap, if that is not its roundest number, which has `price`.

    It is the start of a year, month, day, hour or minute; or else a number near the middle.
    """
    if isinstance(scale, Dates):
        moments = np.array([(lo + hi) // 2, hi]).astype(np.int64).astype(f"datetime64[{scale.unit}]")
        for unit in "YM" if scale.unit == "D" else "YMDhm":
            for start in (
                moments.astype(f"datetime64[{unit}]").astype(moments.dtype).astype(np.int64).tolist()
            ):
                if start >= lo:
                    return _cut_within(scale, max(start - 0.25, lo), max(start, lo + 0.25))
    if np.isfinite(width := hi - lo):
        inset = width * TUNING.margin // 1 if is_whole(scale) else width * TUNING.margin
        if lo + inset < hi - inset:
            centred = _cut_within(scale, lo + inset, hi - inset)
            return centred[centred["price"] < price + TUNING.no_accident]
    return np.zeros(0, ATOM)


@attrs.frozen
class Cut:
    """A place for one threshold in a rule, and the rows whose outcome depends on it."""

    features: Features
    index: int
    values: Doubles
    gains: Doubles  # in bits, for each row that the condition lets through

    def best(self, upper: bool, central: bool, least: float) -> tuple[float, Condition] | None:
        """The cut that saves most bits, and how many, if that is `least` or more."""
        known = np.flatnonzero(self.values == self.values)
        order = known[self.values[known].argsort()]
        ranked, below = self.values[order], self.gains[order].cumsum()
        gaps = np.flatnonzero(ranked[1:] > ranked[:-1])
        if not len(gaps):
            return None
        gains = (below[-1] - below[gaps] if upper else below[gaps]) - self.features.prices[self.index]
        if gains.max() < least:
            return None
        chosen = np.argsort(-gains, kind="stable")[: TUNING.gaps]
        lo, hi = ranked[gaps[chosen]], ranked[gaps[chosen] + 1]
        scale = self.features.members[self.index].scale
        atoms = number_atoms([scale], np.zeros(len(lo), np.int64), lo, hi)
        savings = gains[chosen] - atoms["price"]
        winner = int(savings.argmax())
        if (saving := float(savings[winner])) < least:
            return None
        if central and len(natural := _natural(scale, lo[winner], hi[winner], atoms["price"][winner])):
            atoms, winner = natural, 0
        atoms["feature"] = self.index
        atoms["price"] = atoms["negated"] = atoms["price"] + self.features.prices[self.index]
        return saving, condition_of(self.features, atoms[winner], upper)


def refine(plan: Plan, features: Features, rows: Rows, points: Points, price: float) -> Plan:
    """Move each threshold to the gap that saves most bits at `price` an error; in a table, mid-gap."""
    central = not features.closed
    long = {f.expression: index for index, f in enumerate(features.members) if not is_short(f.scale)}

    def is_cut(condition: Condition) -> bool:
        return condition.expression in long and condition.operator in CUTS

    if not any(is_cut(condition) for _, conditions in plan for condition in conditions):
        return plan
    evaluate, slots = points.evaluate, cache(lambda expression: frozenset(expression.slots()))
    measure = cache(lambda expression: measured(features.members[long[expression]], evaluate))

    def covered(conditions: list[Condition], among: Mask) -> Mask:
        for condition in conditions:
            among = among & points.holds(condition)
        return among

    def likeliest(options: list[_Option], at: Indices, gains: Doubles) -> _Option:
        """Sorting a long table for each option would take longer than the search."""
        stride = len(at) // TUNING.rows_to_screen

        def saving(option: _Option) -> float:
            values = measure(option[0])[at[::stride]]
            place = Cut(features, long[option[0]], values, gains[at[::stride]] * stride)
            return found[0] if (found := place.best(option[1], False, -np.inf)) else -np.inf

        return max(options, key=saving)

    def settled(conditions: list[Condition], cut: Condition, stake: Mask, gains: Doubles) -> list[Condition]:
        """`cut` at its best gap. In a table, a relation may also give way to another cut on its columns."""
        reads, upper = slots(cut.expression), cut.operator in (">", ">=")
        trials = [([cut], [(cut.expression, upper)])]
        if central and len(reads) == 2:
            kin = [(e, side) for e in long if slots(e) <= reads for side in (False, True)]
            related = [c for c in conditions if slots(c.expression) <= reads]
            trials.append(([cut], [(e, side) for e, side in kin if len(slots(e)) == 1]))
            if len(related) > 1:
                trials.append((related, kin))
        now, best, lead = covered(conditions, stake), conditions, -1e-6
        for replaced, options in trials:
            others = [c for c in conditions if c not in replaced]
            at = np.flatnonzero(covered(others, stake))
            old = gains[now].sum() - sum(c.bits for c in replaced)
            if len(at) > 2 * TUNING.rows_to_screen and len(options) > 1:
                options = [likeliest(options, at, gains)]
            for expression, side in options:
                place = Cut(features, long[expression], measure(expression)[at], gains[at])
                if found := place.best(side, central, old + lead):
                    lead = found[0] - old + 1e-6
                    best = [found[1] if c == cut else c for c in conditions if c == cut or c in others]
        return best

    last = points.deciders(plan)
    refined, right = plan[:1], rows.labels == plan[0][0]
    for number, (label, conditions) in enumerate(plan[1:], 1):
        mine = rows.labels == label
        stake, gains = (last <= number) & (mine != right), np.where(mine, price, -price) * rows.weights
        for cut in list(filter(is_cut, conditions)):
            conditions = settled(conditions, cut, stake, gains) if cut in conditions else conditions
        right = np.where(points.cover(conditions), mine, right)
        refined.append((label, conditions))
    return refined
