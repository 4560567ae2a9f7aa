"""From rules that get labels right to rules that also tell risks apart."""

from __future__ import annotations

import attrs

from aether._search.examples import Examples, rate_for
from aether._search.fitting import Fit
from aether._search.imitation import imitated_rows
from aether._search.layout import lay_out
from aether._search.log_loss import LogLoss
from aether._search.points import Points
from aether._search.rows import Rows
from aether._search.rule_lists import Plan, condition_count, line_counts
from aether._search.sampling import Judged
from aether._search.task import Task
from aether._search.tuning import TUNING


def _strict(task: Task, distinct: int) -> LogLoss:
    style = task.style
    return LogLoss(
        len(task.labels),
        TUNING.strictness,
        distinct / style.rows_for_a_bit,
        1 if style.closed else TUNING.noisy_spanning,
    )


def _with_room(fit: Fit, room: int) -> Fit:
    cap = fit.task.max_conditions
    return attrs.evolve(
        fit, task=attrs.evolve(fit.task, max_conditions=room if cap is None else min(room, cap))
    )


def _rebuilt(fit: Fit, plan: Plan, rows: Rows, objective: LogLoss) -> Plan:
    """A new list for `rows`, of plain conditions and those of the plan; or the plan, if that is no worse."""
    layout = lay_out(rows, objective.labels)
    vocabulary = fit.vocabulary.plain(rows, layout).adding(plan, Points(rows.points), layout)[0]
    fresh = attrs.evolve(fit, rows=rows, layout=layout, vocabulary=vocabulary)
    found = _with_room(fresh, TUNING.risk_conditions).search(None, fit.task.effort, objective)
    new, old = (Judged(each, line_counts(each, rows, objective.labels)) for each in (found, plan))
    is_better = objective.cost(found, new.counts) < objective.cost(plan, old.counts)
    return found if is_better and new.errors <= TUNING.more_errors * old.errors else plan


def _on_rows(fit: Fit, plan: Plan) -> Plan:
    strict = _strict(fit.task, len(fit.rows))
    plan = _with_room(fit, max(TUNING.risk_conditions, condition_count(plan))).search(plan, 0, strict)
    if fit.task.style.closed or not fit.go_on(1.0):
        return plan
    if (rows := imitated_rows(fit, plan, strict)) is not None:
        least = TUNING.least_share * strict.label_bits(line_counts(plan, rows, strict.labels))
        return _rebuilt(fit, plan, rows, attrs.evolve(strict, thrift=TUNING.lenience, condition_bits=least))
    return plan


def with_risks(fit: Fit, examples: Examples, found: Judged) -> Plan:
    """The plan with the rules that pay for themselves in log loss, as far as a reader has room for them."""
    plan = found.plan
    is_long = condition_count(plan) > TUNING.longest_for_risks or len(fit.task.labels) > TUNING.risk_labels
    if not found.errors or fit.out_of_time or is_long:
        return plan
    task = attrs.evolve(fit.task, watch=fit.go_on)  # so that the fit learns when time runs out
    if examples.is_small:
        return _on_rows(attrs.evolve(fit, task=task), plan)
    # The search for labels drew mostly mistakes. Rates need a fair sample, whose rows count once each.
    rows = examples.sample(examples.sample_size)
    once = rate_for(len(rows) * examples.totals.sum() / examples.distinct, rows.weights.sum() * 0.75)
    proposed = _on_rows(Fit.of(task, rows.take(slice(None), once)), plan)
    objective = _strict(fit.task, examples.distinct)
    if proposed == plan:
        return plan
    is_better = objective.cost(proposed, examples.counts(proposed)) < objective.cost(plan, found.counts)
    return proposed if is_better else plan
