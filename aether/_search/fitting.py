"""Rows laid out with their vocabulary, and the searches over them."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

import attrs
import numpy as np

from aether._language.conditions import Condition, Mask
from aether._language.language import is_inferred
from aether._language.points import point_condition, point_price
from aether._search.layout import LONGEST_RULE, Layout, lay_out
from aether._search.rows import Rows
from aether._search.rule_lists import Plan, condition_count, mistakes, without_idle_default
from aether._search.search import Draft, Objective, Search
from aether._search.task import Task
from aether._search.thresholds import refine
from aether._search.ties import most_modest
from aether._search.vocabulary import Vocabulary, build_vocabulary

_MOST_REFINEMENTS = 4


def _as_plan(draft: Draft, condition: Callable[[int], Condition]) -> Plan:
    return [(label, list(map(condition, literals))) for label, literals in draft]


@attrs.define
class Fit:
    """The rows of one task, laid out with their vocabulary."""

    task: Task
    rows: Rows
    layout: Layout
    vocabulary: Vocabulary
    objective: Objective
    only: int | None = None
    out_of_time: bool = False

    @classmethod
    def of(cls, task: Task, rows: Rows) -> Fit:
        layout = lay_out(rows, len(task.labels))
        vocabulary = build_vocabulary(task.domain, task.language, rows, layout, task.breadth(rows))
        return cls(task, rows, layout, vocabulary, task.objective(rows))

    def search(self, start: Plan | None, effort: float) -> Plan:
        known = [(label, conditions) for label, conditions in start or () if len(conditions) <= LONGEST_RULE]
        used = [condition for _, conditions in known for condition in conditions]
        vocabulary, literals = self.vocabulary.adding(used, self.rows, self.layout)
        remaining = iter(literals)
        draft = [(label, [next(remaining) for _ in conditions]) for label, conditions in known]
        search = Search(vocabulary, self.layout, self.objective, self.task.budget(effort), self.only)
        tied, spelt = search.run(draft), cache(vocabulary.condition)
        plans = [_as_plan(each, spelt) for each in (tied if self.task.exact else tied[:1])]
        plan = most_modest(plans, self.task.domain, self.rows)
        self.out_of_time |= search.out_of_time
        return without_idle_default(plan, self.rows) if self.task.exact and self.only is None else plan

    def refined(self, plan: Plan, wrong: Mask) -> Plan:
        price = self.objective.marginal(float(self.rows.weights[wrong].sum()), self.layout.unit)
        return refine(plan, self.vocabulary.features, self.rows, price, is_inferred(self.task.domain))

    def solve(self, start: Plan | None = None) -> Plan:
        """Search, then settle thresholds. With no exception allowed, finer ones may open the way to more."""
        plan = self.search(start, self.task.effort)
        for _ in range(_MOST_REFINEMENTS):
            coarse, plan = plan, self.refined(plan, mistakes(plan, self.rows))
            if plan == coarse:
                break
            if is_inferred(self.task.domain):  # only drop the patches that the coarse thresholds needed
                patched = plan
                plan = attrs.evolve(self, vocabulary=self.vocabulary.emptied(self.layout)).search(plan, 0)
                if condition_count(plan) == condition_count(patched):
                    break
            else:
                plan = self.search(plan, self.task.effort / 4)
        return plan

    def shortest(self) -> Plan:
        from aether._search.exact import shortest

        n, vocabulary = len(self.rows), self.vocabulary
        bits = np.unpackbits(vocabulary.masks.view(np.uint8), axis=1, bitorder="little")
        valid = np.unpackbits(self.layout.valid.view(np.uint8), bitorder="little") > 0
        holds = bits[:, valid] @ (1 << self.layout.rows[valid])
        holds = np.concatenate([1 << np.arange(n), np.stack([holds, holds ^ ((1 << n) - 1)], axis=1).ravel()])
        prices = np.concatenate([np.full(n, point_price(self.task.domain)), vocabulary.prices.T.ravel()])

        def condition(atom: int) -> Condition:
            point = atom < n
            return (
                point_condition(self.task.domain, self.rows.codes[:, atom].tolist())
                if point
                else vocabulary.condition(atom - n)
            )

        return _as_plan(shortest(holds, prices, self.rows.labels, len(self.task.labels)), condition)
