"""Rows laid out with their vocabulary, and the searches over them."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import attrs
import numpy as np

from aether._arrays import Mask
from aether._language.conditions import Condition
from aether._language.forbidden import forbidden_by
from aether._language.points import point_condition, point_price
from aether._search.atoms import choose_features
from aether._search.claims import most_modest
from aether._search.errors import Errors
from aether._search.exact import shortest
from aether._search.layout import LONGEST_RULE, Layout, as_rules, lay_out
from aether._search.members import with_members
from aether._search.objective import Objective
from aether._search.rows import Rows
from aether._search.rule_lists import Plan, Points, condition_count, conditions_of
from aether._search.task import Task
from aether._search.thresholds import refine
from aether._search.tuning import TUNING, Breadth
from aether._search.vocabulary import Vocabulary, build_vocabulary, plan_from
from aether._search.widening import proposals


def vocabulary_for(task: Task, rows: Rows, layout: Layout, breadth: Breadth) -> Vocabulary:
    features = choose_features(task.domain, task.language, breadth, rows)
    features = with_members(features, task.language, rows, breadth)
    allowed = features.without(forbidden_by(task.language, task.domain))
    return build_vocabulary(allowed, rows, layout, breadth)


@attrs.define
class Fit:
    """The rows of one task, laid out with their vocabulary."""

    task: Task
    rows: Rows
    layout: Layout
    vocabulary: Vocabulary
    objective: Errors
    out_of_time: bool = False
    tied: list[Plan] = attrs.field(factory=list)
    """The equally short lists of the last search."""

    @classmethod
    def of(cls, task: Task, rows: Rows) -> Fit:
        layout = lay_out(rows, len(task.labels))
        vocabulary = vocabulary_for(task, rows, layout, task.breadth(rows))
        return cls(task, rows, layout, vocabulary, task.objective(rows))

    def retasked(self, **changes: Any) -> Fit:
        return attrs.evolve(self, task=attrs.evolve(self.task, **changes))

    @cached_property
    def points(self) -> Points:
        return Points(self.rows.points)

    def _mistakes(self, plan: Plan) -> Mask:
        return np.asarray(self.points.labels(plan) != self.rows.labels)

    def go_on(self, done: float) -> bool:
        self.out_of_time = self.out_of_time or not (self.task.watch is None or self.task.watch(done))
        return not self.out_of_time

    def search(self, start: Plan | None, effort: float, objective: Objective | None = None) -> Plan:
        """The best list found by `objective`, or else by the fit's own."""
        known = [(label, conditions) for label, conditions in start or () if len(conditions) <= LONGEST_RULE]
        vocabulary = self.vocabulary.adding(added := conditions_of(known), self.points, self.layout)
        literal = {condition: 2 * atom for atom, condition in enumerate(added, len(self.vocabulary.masks))}
        rules = as_rules([(label, [literal[each] for each in conditions]) for label, conditions in known])
        budget = self.task.budget(effort, self.go_on)
        tied = (objective or self.objective).search(vocabulary, self.layout, rules, budget)
        self.tied = vocabulary.plans(tied if self.task.exact else tied[:1])
        return most_modest(self.tied, self.task.domain, self.rows)

    def _refined(self, plan: Plan) -> Plan:
        errors = float(self.rows.weights[self._mistakes(plan)].sum())
        price = self.objective.marginal(errors, self.layout.unit)
        return refine(plan, self.vocabulary.features, self.rows, self.points, price)

    def _widen(self, plan: Plan, margin: float) -> bool:
        """Add the constants that the plan's errors call for. Returns whether there were any."""
        added = proposals(self.vocabulary, self.rows, self.points.labels(plan), margin)
        self.vocabulary = self.vocabulary.adding(added, self.points, self.layout)
        return bool(added)

    def cost(self, plan: Plan) -> float:
        return self.objective.cost(plan, self.points.counts(plan, self.rows, self.objective.labels))

    def solve(self, start: Plan | None = None) -> Plan:
        """The best list found. The vocabulary grows for as long as errors remain that it could mend."""
        if not self.task.effort or len(self.rows) <= self.task.breadth(self.rows).cuts:
            return self._settled(start)
        self._widen([(self.rows.commonest_labels()[0], [])], TUNING.first_margin)
        plan = self._settled(start)
        for _ in range(TUNING.widenings):
            is_done = self.out_of_time or not self._mistakes(plan).any()
            if is_done or not self._widen(plan, TUNING.later_margin):
                break
            before, plan = self.cost(plan), self.search(plan, 0)
            if self.cost(plan) > (1 - TUNING.least_gain) * before:
                break
            # A fresh search sheds the patches that the missing constants needed.
            plan = min(self._settled(plan), self._settled(None), key=self.cost)
        return plan

    def _settled(self, start: Plan | None) -> Plan:
        """Search, then settle thresholds. With no exception allowed, finer ones may open the way to more."""
        plan = self.search(start, self.task.effort)
        for _ in range(TUNING.refinements):
            coarse, plan = plan, self._refined(plan)
            if plan == coarse:
                break
            if not self.task.style.closed:  # only drop the patches that the coarse thresholds needed
                patched = plan
                plan = attrs.evolve(self, vocabulary=self.vocabulary.emptied(self.layout)).search(plan, 0)
                if condition_count(plan) == condition_count(patched):
                    break
            else:
                plan = self.search(plan, self.task.effort / 4)
        return plan

    def shortest(self) -> Plan:
        n, vocabulary = len(self.rows), self.vocabulary
        holds = (1 << np.arange(n)) @ self.layout.unpack(vocabulary.masks)
        holds = np.concatenate([1 << np.arange(n), np.stack([holds, holds ^ ((1 << n) - 1)], axis=1).ravel()])
        prices = np.concatenate([np.full(n, point_price(self.task.domain)), vocabulary.prices.T.ravel()])

        def condition(atom: int) -> Condition:
            if atom < n:
                return point_condition(self.task.domain, self.rows.points.point(atom))
            return vocabulary.condition(atom - n)

        return plan_from(shortest(holds, prices, self.rows.labels, len(self.task.labels)), condition)
