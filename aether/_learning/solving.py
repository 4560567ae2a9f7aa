"""From canonical rows to a certificate: which search to run, on all the rows or on samples."""

from __future__ import annotations

from typing import Any

import attrs

from aether._language.points import point_condition
from aether._models.certificate import Certificate
from aether._rules.decision_list import Rule
from aether._rules.model import Cap
from aether._search.examples import Examples, InMemory
from aether._search.fitting import Fit
from aether._search.independent import independent_plan
from aether._search.log_loss import LogLoss
from aether._search.operating_point import labelled
from aether._search.risk import with_risks
from aether._search.rows import Rows, canonical_rows
from aether._search.rule_lists import (
    Plan,
    condition_count,
    in_reading_order,
    line_counts,
    mistakes,
    predictions,
)
from aether._search.sampling import Judged, search_by_samples
from aether._search.sets import with_sets
from aether._search.task import Task
from aether._search.thresholds import on_calendar
from aether._search.tuning import TUNING

MOST_EXACT = 12


def name_exceptions(task: Task, plan: Plan, rows: Rows) -> Plan:
    """The plan, with one more rule for each row that it gets wrong."""
    wrong = rows.take(mistakes(plan, rows))
    named = zip(wrong.labels.tolist(), wrong.points.points(), strict=True)
    return plan + [(label, [point_condition(task.domain, point)]) for label, point in named]


def _cap_reached(task: Task, plan: Plan) -> Cap | None:
    if task.max_rules is not None and len(plan) > task.max_rules:
        return "rules"
    is_full = task.max_conditions is not None and condition_count(plan) >= task.max_conditions - 1
    return "conditions" if is_full else None


def _independent(fit: Fit) -> Plan:
    defaults = fit.rows.commonest_labels()[:2] if fit.task.default is None else [fit.task.default]
    plans = [independent_plan(fit, default) for default in defaults]
    return min(plans, key=fit.cost)


def _solve(fit: Fit, start: Plan | None) -> Plan:
    return _independent(fit) if fit.task.independent else fit.solve(start)


def _fit_plan(task: Task, examples: Examples) -> tuple[Plan, Fit, bool]:
    """The best plan found, the last fit that was made, and whether the plan is proven shortest."""
    # Exact rules that stand alone may claim no row wrongly, which a sample cannot show.
    if not examples.is_small and not (task.exact and task.independent):
        return *search_by_samples(task, examples, _solve), False
    fit = Fit.of(task, examples.whole())
    if task.exact and not task.independent and examples.distinct <= MOST_EXACT and task.effort >= 1:
        return fit.shortest(), fit, fit.vocabulary.complete
    return _solve(fit, None), fit, False


def as_certificate(task: Task, plan: Plan, rows: Rows) -> Certificate[Any, Any]:
    """The plan, with the rows that each rule decides."""
    return _certificate(task, Judged(plan, line_counts(plan, rows, len(task.labels))))


def _certificate(
    task: Task, judged: Judged, proven: bool = False, capped: Cap | None = None
) -> Certificate[Any, Any]:
    """Conditions are put in one fixed order."""
    plan, counts = judged.plan, judged.counts.tolist()
    rules = tuple(
        Rule(in_reading_order(conditions), task.labels[label], tuple(weights))
        for (label, conditions), weights in zip(plan[1:], counts[1:], strict=True)
    )
    default = task.labels[plan[0][0]]
    return Certificate(
        task.domain, task.labels, default, rules, tuple(counts[0]), task.independent, proven, capped=capped
    )


def _judged(examples: Examples, plan: Plan) -> Judged:
    return Judged(plan, examples.counts(plan))


def _by_risk(task: Task, examples: Examples) -> tuple[Judged, Fit]:
    """An ordered list whose lines tell rates apart, labelled at the task's operating point."""
    plan, fit, _ = _fit_plan(attrs.evolve(task, independent=False, default=None), examples)
    found = _judged(examples, plan)
    features, finer = fit.vocabulary.features, with_risks(fit, examples, found)
    finer = [(label, on_calendar(conditions, features, fit.points)) for label, conditions in finer]
    if finer != plan:
        found = _judged(examples, finer)
    return attrs.evolve(found, plan=labelled(found.plan, found.counts, task.costs, task.goal)), fit


def _found(task: Task, examples: Examples) -> tuple[Judged, Fit, bool]:
    if task.exact or (task.independent and task.costs is None and task.goal is None):
        plan, fit, proven = _fit_plan(task, examples)
        plan = name_exceptions(task, plan, examples.whole()) if task.exact else plan
        return _judged(examples, plan), fit, proven
    found, fit = _by_risk(task, examples)
    if task.independent:  # such rules have no rates to weigh, so they retell the decisions of the list
        rows = fit.rows
        decisions = canonical_rows(rows.points, predictions(found.plan, rows.points), rows.weights)
        found = _judged(examples, _independent(Fit.of(task, decisions)))
    return found, fit, False


def _joined(found: Judged, fit: Fit, examples: Examples) -> Judged:
    """The list written with sets. Rules stay apart if one line for them would blur their rates."""
    features = fit.vocabulary.features
    if (plan := with_sets(found.plan, features)) == found.plan:
        return found
    joined, objective = _judged(examples, plan), LogLoss(len(fit.task.labels), thrift=1)
    blur = objective.label_bits(joined.counts) - objective.label_bits(found.counts)
    if blur <= TUNING.blur * (len(found.plan) - len(plan)):
        return joined
    return attrs.evolve(found, plan=with_sets(found.plan, features, neighbours=False))


def fit_examples(task: Task, examples: Examples) -> tuple[Certificate[Any, Any], Fit]:
    """The certificate, and the last fit that was made."""
    found, fit, proven = _found(task, examples)
    capped = "time" if fit.out_of_time else _cap_reached(task, found.plan) if found.errors else None
    found = found if proven else _joined(found, fit, examples)
    return _certificate(task, found, proven, capped), fit


def fit_certificate(task: Task, rows: Rows) -> tuple[Certificate[Any, Any], Fit]:
    return fit_examples(task, InMemory(rows, len(task.labels)))
