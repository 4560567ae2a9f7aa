"""Thresholds as fine as the data pays for. The search tries a few cuts a feature; this tries every gap."""

from __future__ import annotations

import attrs
import numpy as np

from aether._learning.atoms import Features, condition_of, number_atoms
from aether._learning.board import Rows
from aether._learning.plans import Plan
from aether._rules.conditions import Condition, Mask
from aether._rules.expressions import Evaluator
from aether._rules.features import is_whole
from aether._rules.prices import is_short
from aether.domains._base import Codes

_MOST_GAPS = 12
_MARGIN = 0.3  # the share of a gap kept clear on each side of a centred threshold


@attrs.frozen
class _Cut:
    """One threshold of a rule, and the rows whose outcome depends on it."""

    condition: Condition
    values: Codes
    gains: Codes  # in bits, for each row that the condition lets through

    def best(self, features: Features, index: int, central: bool) -> Condition:
        upper = self.condition.operator in (">", ">=")
        order = self.values.argsort()
        ranked, below = self.values[order], self.gains[order].cumsum()
        gaps = np.flatnonzero(ranked[1:] > ranked[:-1])
        if not len(gaps):
            return self.condition
        gains = below[-1] - below[gaps] if upper else below[gaps]
        chosen = np.argsort(-gains, kind="stable")[:_MOST_GAPS]
        lo, hi = ranked[gaps[chosen]], ranked[gaps[chosen] + 1]
        scale = features.members[index].scale
        atoms = number_atoms([scale], np.zeros(len(lo), np.int64), lo, hi)
        savings = gains[chosen] - atoms["price"] - features.prices[index]
        passed = self.condition._holds(lambda _: self.values)
        winner = int(savings.argmax())
        if savings[winner] < self.gains[passed].sum() - self.condition.bits - 1e-6:
            return self.condition
        if central and np.isfinite(width := hi[winner] - lo[winner]):
            inset = width * _MARGIN // 1 if is_whole(scale) else width * _MARGIN
            inner = lo[winner : winner + 1] + inset, hi[winner : winner + 1] - inset
            if inner[0] < inner[1]:
                atoms, winner = number_atoms([scale], np.zeros(1, np.int64), *inner), 0
        atoms["feature"] = index
        atoms["price"] = atoms["negated"] = atoms["price"] + features.prices[index]
        return condition_of(features, atoms[winner], upper)


def refine(plan: Plan, features: Features, rows: Rows, price: float, central: bool) -> Plan:
    """Move each threshold to the gap that saves most bits at `price` an error; if `central`, mid-gap."""
    long = {f.expression: index for index, f in enumerate(features.members) if not is_short(f.scale)}

    def is_cut(condition: Condition) -> bool:
        return condition.expression in long and condition.operator in ("<", "<=", ">", ">=")

    if not any(is_cut(condition) for _, conditions in plan for condition in conditions):
        return plan
    evaluate = Evaluator(rows.codes)

    def covered(conditions: list[Condition], among: Mask) -> Mask:
        for condition in conditions:
            among = among & condition._holds(evaluate)
        return among

    everywhere = np.ones(len(rows), bool)
    last = np.zeros(len(rows), np.int32)
    for number, (_, conditions) in enumerate(plan):
        last[covered(conditions, everywhere)] = number
    refined, right = plan[:1], rows.labels == plan[0][0]
    for number, (label, conditions) in enumerate(plan[1:], 1):
        mine, conditions = rows.labels == label, list(conditions)
        stake = (last <= number) & (mine != right)
        for place, condition in enumerate(conditions):
            if is_cut(condition):
                values = evaluate(condition.expression)
                at = np.flatnonzero(
                    covered(conditions[:place] + conditions[place + 1 :], stake) & (values == values)
                )
                cut = _Cut(condition, values[at], np.where(mine[at], price, -price) * rows.weights[at])
                conditions[place] = cut.best(features, long[condition.expression], central)
        right = np.where(covered(conditions, everywhere), mine, right)
        refined.append((label, conditions))
    return refined
