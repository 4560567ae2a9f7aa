"""From canonical rows to a certificate: which search to run, on all the rows or on samples."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from aether._language.conditions import Condition, Mask
from aether._language.points import point_condition
from aether._rules.certificate import Cap, Certificate, Rule, deciders
from aether._search.errors import Errors
from aether._search.fitting import Fit
from aether._search.independent import independent_plan
from aether._search.layout import lay_out
from aether._search.rows import Rows
from aether._search.rule_lists import Plan, condition_count, mistakes, plan_bits
from aether._search.sets import with_sets
from aether._search.task import Task

MOST_EXACT = 12
SAMPLE_ROWS = 1 << 16
_MOST_SAMPLES = 4


def name_exceptions(task: Task, plan: Plan, rows: Rows) -> Plan:
    """The plan, with one more rule for each row that it gets wrong."""
    wrong = np.flatnonzero(mistakes(plan, rows))
    return plan + [
        (int(rows.labels[at]), [point_condition(task.domain, rows.codes[:, at].tolist())]) for at in wrong
    ]


def plan_cost(objective: Errors, plan: Plan, errors: float) -> float:
    bits = plan_bits(plan, objective.labels) + objective.condition_bits * condition_count(plan)
    return bits * objective.thrift + objective.exceptions(errors)


def _cost(objective: Errors, plan: Plan, rows: Rows, wrong: Mask) -> float:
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
    plan: Plan = [(rows.commonest_labels()[0], [])]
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
    defaults = fit.rows.commonest_labels()[:2] if fit.task.default is None else [fit.task.default]
    plans = [independent_plan(fit, default) for default in defaults]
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
    """By column, then by text; a lower bound comes before the upper one."""

    def key(c: Condition) -> tuple[int, str, str]:
        return (
            min(c.expression.slots(), default=0),
            c.text.replace(" >", " ;"),
            c.text,
        )  # ";" sorts before "<"

    return tuple(sorted(conditions, key=key))


def fit_certificate(task: Task, rows: Rows) -> tuple[Certificate[Any, Any], Fit]:
    plan, fit, proven = fit_plan(task, rows)
    if task.exact:
        plan = name_exceptions(task, plan, rows)
    capped = "time" if fit.out_of_time else None
    if not capped and (task.max_rules is not None or task.max_conditions is not None):
        capped = cap_reached(task, plan, bool(mistakes(plan, rows).any()))
    plan = plan if proven else with_sets(plan, fit.vocabulary.features)
    return as_certificate(task, plan, rows, proven_shortest=proven, capped=capped), fit
