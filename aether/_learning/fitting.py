"""From canonical rows to a certificate: the steps that every way of learning shares."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import attrs
import numpy as np

from aether._errors import InputError
from aether._learning.atoms import Breadth
from aether._learning.board import LONGEST_RULE, Layout, Rows, lay_out
from aether._learning.search import Draft, Effort, Objective, Search, Watcher
from aether._learning.plans import Plan, condition_count, mistakes, plan_bits, without_idle_default
from aether._learning.thresholds import refine
from aether._learning.ties import most_modest
from aether._learning.vocabulary import Vocabulary, build_vocabulary
from aether._rules.certificate import Cap, Certificate, Rule, deciders
from aether._rules.conditions import Condition, Mask, rule_bits
from aether._rules.language import Language, is_inferred
from aether._rules.points import point_condition, point_price
from aether.domains._base import Domain

_P = lambda k, d: float(os.environ.get(k, d))
MOST_EXACT = 12
SAMPLE_ROWS = 1 << 16
_MOST_SAMPLES = 4
_MOST_REFINEMENTS = 4
_HARM_SHIFT = 6
_LONG_TABLE_ROWS = 10_000
_SHORT_TABLE = Breadth(features=int(_P("FEATS", 45)), cuts=int(_P("CUTS", 24)), derived_cuts=int(_P("DCUTS", 10)))
_LONG_TABLE = Breadth(features=1000, cuts=32, derived_cuts=8, derived_atoms=int(_P("DA", 800)))
_TABLE_THRIFT = _P("THRIFT", 0.75)
_READABLE_SHARE = _P("SHARE", 5e-5)


def _check_cap(_: object, field: attrs.Attribute[Any], value: object) -> None:
    if value is not None and (
        isinstance(value, bool) or not isinstance(value, int | np.integer) or value < 0
    ):
        raise InputError(f"{field.name} is {value!r}; give a whole number, 0 or more")


def _check_effort(_: object, field: attrs.Attribute[Any], value: object) -> None:
    if not isinstance(value, int | float) or not 0 <= value < math.inf:
        raise InputError(f"effort is {value!r}; give a number, 0 or more, where 1 is the usual")


@attrs.frozen(kw_only=True)
class Task:
    """What to learn, and under which caps. `exact` asks for a certificate with no exception."""

    domain: Domain[Any]
    labels: tuple[Any, ...]
    exact: bool
    language: Language = Language()
    independent: bool = False
    default: int | None = None
    max_rules: int | None = attrs.field(default=None, validator=_check_cap)
    max_conditions: int | None = attrs.field(default=None, validator=_check_cap)
    effort: float = attrs.field(default=1.0, validator=_check_effort)
    watch: Watcher | None = None

    def objective(self, rows: Rows, distinct: int | None = None) -> Objective:
        """Where `rows` only sum up a larger table, `distinct` says how many different rows that has."""
        labels, total = len(self.labels), float(rows.weights.sum())
        if self.exact:
            return Objective(labels, total, rule_bits([point_price(self.domain)], labels))
        if not is_inferred(self.domain):
            return Objective(labels, total)
        return Objective(
            labels, total, None, _TABLE_THRIFT, _P("COND", 0) + (distinct or len(rows)) * _READABLE_SHARE / _TABLE_THRIFT
        )

    def breadth(self, rows: Rows) -> Breadth:
        if is_inferred(self.domain):
            # A long table pays for many features, but every atom that is kept slows each step.
            return _LONG_TABLE if len(rows) > _LONG_TABLE_ROWS else _SHORT_TABLE
        room = max(1, min(16, 16_000 // len(rows)))
        return Breadth(64 * room, 16 * room, 8 + room)

    def budget(self, effort: float) -> Effort:
        work = (_P("WORK", 6e7) if is_inferred(self.domain) else _P("XWORK", 1e8)) * effort
        caps = {
            name: cap for name in ("max_rules", "max_conditions") if (cap := getattr(self, name)) is not None
        }
        return Effort(
            work,
            effort * _P("MULT", 1),
            _P("PAT", 20) * effort,
            **caps,
            watch=self.watch or (lambda done: True),
        )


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
        errors = float(self.rows.weights[wrong].sum())
        price = self.objective.slope(max(errors - self.layout.unit, 0), max(errors, self.layout.unit))
        return refine(plan, self.vocabulary.features, self.rows, price, is_inferred(self.task.domain))

    def solve(self, start: Plan | None = None) -> Plan:
        """Search, then settle thresholds. With no exception allowed, finer ones may open the way to more."""
        plan = self.search(start, self.task.effort)
        for _ in range(_MOST_REFINEMENTS):
            coarse, plan = plan, self.refined(plan, mistakes(plan, self.rows))
            if plan == coarse:
                break
            if is_inferred(self.task.domain):  # only drop the patches that the coarse thresholds needed
                return attrs.evolve(self, vocabulary=self.vocabulary.emptied(self.layout)).search(plan, 0)
            plan = self.search(plan, self.task.effort / 4)
        return plan

    def one_against_rest(self, label: int) -> Fit:
        """The problem of finding rules for one label that hold on no other."""
        layout, mine = self.layout, (self.rows.labels == label).astype(np.int64)
        shifts = layout.shifts + _HARM_SHIFT * (layout.labels != label) * self.task.exact
        layout = attrs.evolve(layout, labels=(layout.labels == label).astype(np.int64), shifts=shifts)
        rows = Rows(
            self.rows.codes, mine, self.rows.weights * np.where(mine, 1, 2 ** (_HARM_SHIFT * self.task.exact))
        )
        return attrs.evolve(
            self, rows=rows, layout=layout, objective=attrs.evolve(self.objective, labels=2), only=1
        )

    def independent(self, default: int) -> Plan:
        """Rules that each stand alone over `default`. Where those of two labels meet, the rarer label wins."""
        plan: Plan = [(default, [])]
        for label in np.argsort(-np.bincount(self.rows.labels, self.rows.weights), kind="stable").tolist():
            if label != default:
                part = self.one_against_rest(label)
                used = {"max_rules": len(plan) - 1, "max_conditions": condition_count(plan)}
                caps = {
                    name: cap - used[name] for name in used if (cap := getattr(self.task, name)) is not None
                }
                part.task = attrs.evolve(self.task, **caps)
                for _, conditions in part.solve()[1:]:
                    if (
                        not self.task.exact
                        or (self.rows.labels[deciders([conditions], self.rows.codes) == 0] == label).all()
                    ):
                        plan.append((label, conditions))
                self.out_of_time |= part.out_of_time
        return plan

    def shortest(self) -> Plan:
        from aether._learning.exact import shortest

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


def name_exceptions(task: Task, plan: Plan, rows: Rows) -> Plan:
    """The plan, with one more rule for each row that it gets wrong."""
    wrong = np.flatnonzero(mistakes(plan, rows))
    return plan + [
        (int(rows.labels[at]), [point_condition(task.domain, rows.codes[:, at].tolist())]) for at in wrong
    ]


def plan_cost(objective: Objective, plan: Plan, errors: float) -> float:
    bits = plan_bits(plan, objective.labels) + objective.condition_bits * condition_count(plan)
    return bits * objective.thrift + objective.exceptions(errors)


def _cost(objective: Objective, plan: Plan, rows: Rows, wrong: Mask) -> float:
    return plan_cost(objective, plan, float(rows.weights[wrong].sum()))


def sample_by_mistakes(rows: Rows, wrong: Mask) -> Rows:
    """Mistakes and right rows in like numbers, weighted so that they keep their proportions."""
    right, missed = np.flatnonzero(~wrong), np.flatnonzero(wrong)
    missed_stride = max(1, -(-len(missed) // (SAMPLE_ROWS // 2)))
    ratio = 2 ** math.ceil(math.log2(max(1, len(right) / missed_stride / SAMPLE_ROWS)))
    chosen = np.sort(np.concatenate([missed[::missed_stride], right[:: missed_stride * ratio]]))
    return rows.take(chosen, np.where(wrong[chosen], 1.0, ratio))


def _solve_by_samples(task: Task, rows: Rows) -> tuple[Plan, Fit]:
    """Search on a sample that favours the current mistakes; prune and judge on all the rows."""
    layout, objective = lay_out(rows, len(task.labels)), task.objective(rows)
    plan: Plan = [(int(np.bincount(rows.labels, rows.weights).argmax()), [])]
    wrong = mistakes(plan, rows)
    cost = _cost(objective, plan, rows, wrong)
    for turn in range(_MOST_SAMPLES):
        fit = Fit.of(task, sample_by_mistakes(rows, wrong))
        whole = Fit(task, rows, layout, fit.vocabulary.emptied(layout), objective)
        found = whole.search(fit.search(plan if turn else None, task.effort), 0)
        found = whole.refined(found, mistakes(found, rows))
        missed = mistakes(found, rows)
        gain = cost - _cost(objective, found, rows, missed)
        if gain > 0:
            plan, wrong, cost = found, missed, cost - gain
        if gain < cost / 200 or fit.out_of_time or not wrong.any():
            break
    return plan, fit


def cap_reached(task: Task, plan: Plan, wrong: bool) -> Cap | None:
    conditions = condition_count(plan)
    if wrong and task.max_rules is not None and len(plan) > task.max_rules:
        return "rules"
    return (
        "conditions"
        if wrong and task.max_conditions is not None and conditions >= task.max_conditions - 1
        else None
    )


def _independent(fit: Fit) -> Plan:
    task, weights = fit.task, np.bincount(fit.rows.labels, fit.rows.weights)
    defaults = (
        [task.default] if task.default is not None else np.argsort(-weights, kind="stable")[:2].tolist()
    )
    plans = [fit.independent(default) for default in defaults]
    return min(plans, key=lambda plan: _cost(fit.objective, plan, fit.rows, mistakes(plan, fit.rows)))


def fit_plan(task: Task, rows: Rows) -> tuple[Plan, Fit, bool]:
    """The best plan found, the last fit that was made, and whether the plan is proven shortest."""
    if len(rows) > 2 * SAMPLE_ROWS and not task.independent:
        return *_solve_by_samples(task, rows), False
    fit = Fit.of(task, rows)
    if task.independent:
        return _independent(fit), fit, False
    if task.exact and len(rows) <= MOST_EXACT and task.effort >= 1:
        return fit.shortest(), fit, fit.vocabulary.complete
    return fit.solve(), fit, False


def as_certificate(task: Task, plan: Plan, rows: Rows, **marks: Any) -> Certificate[Any, Any]:
    """The plan, with the rows that each rule decides. Conditions are put in one fixed order."""
    size = len(task.labels)
    decided = deciders([conditions for _, conditions in plan[1:]], rows.codes) + 1
    counts = (
        np.bincount(decided * size + rows.labels, rows.weights, len(plan) * size).reshape(-1, size).tolist()
    )
    rules = tuple(
        Rule(_in_order(conditions), task.labels[label], tuple(weights))
        for (label, conditions), weights in zip(plan[1:], counts[1:], strict=True)
    )
    default = task.labels[plan[0][0]]
    return Certificate(task.domain, task.labels, default, rules, tuple(counts[0]), task.independent, **marks)


def _in_order(conditions: Sequence[Condition]) -> tuple[Condition, ...]:
    return tuple(sorted(conditions, key=lambda c: (min(c.expression.slots(), default=0), c.text)))


def fit_certificate(task: Task, rows: Rows) -> tuple[Certificate[Any, Any], Fit]:
    plan, fit, proven = fit_plan(task, rows)
    if task.exact:
        plan = name_exceptions(task, plan, rows)
    capped = "time" if fit.out_of_time else None
    if not capped and (task.max_rules is not None or task.max_conditions is not None):
        capped = cap_reached(task, plan, bool(mistakes(plan, rows).any()))
    return as_certificate(task, plan, rows, proven_shortest=proven, capped=capped), fit
