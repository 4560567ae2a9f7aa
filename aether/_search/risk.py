"""From rules that get labels right to rules that also tell risks apart.

Where risk is spread thinly over many columns, each rule that is fitted to the labels is the best of
thousands and so is partly luck. A model with a gentle curve for each column has little of that noise, so the
list then imitates that model.
"""

from __future__ import annotations

import math

import attrs
import numpy as np

from aether._arrays import Doubles
from aether._search.examples import Examples, rate_for
from aether._search.fitting import Fit
from aether._search.layout import lay_out
from aether._search.log_loss import LogLoss
from aether._search.logistic import Targets, chances
from aether._search.rows import Rows
from aether._search.rule_lists import Plan, Points, condition_count, conditions_of, line_counts
from aether._search.sampling import Judged
from aether._search.task import Task
from aether._search.teacher import Curves, teach
from aether._search.tuning import TUNING


def _strict(task: Task, distinct: int) -> LogLoss:
    spanning = 1 if task.style.closed else TUNING.noisy_spanning
    return LogLoss(len(task.labels), TUNING.strictness, distinct / task.style.rows_for_a_bit, spanning)


def _taught(fit: Fit, rows: Rows, plan: Plan, objective: LogLoss) -> Doubles | None:
    """By label and row, the chances under the plan's rules and the curves; None if the plan does as well."""
    points = Points(rows.points)
    targets = Targets.of(rows.labels, rows.weights, objective.labels)
    covers = np.array([points.cover(conditions) for _, conditions in plan], np.float32)
    bars = math.log(2) * np.array([objective.price(conditions) for _, conditions in plan[1:]])
    # A forbidden column stays out, or the list would be taught to stand in for it.
    slots, forbidden = fit.task.domain.slots, fit.vocabulary.features.forbidden.slots
    allowed = [at for at in range(len(slots)) if at not in forbidden]
    curves = Curves.of((rows.codes[at] for at in allowed), [slots[at] for at in allowed], targets)
    counts = points.counts(plan, rows, objective.labels) + 1e-9
    rates = np.log(counts / counts.sum(axis=1, keepdims=True))
    scores = (rates[:, 1:] - rates[:, :1] if objective.labels == 2 else rates).T
    if curves.promise(targets, scores[:, points.deciders(plan)]) < TUNING.least_promise:
        return None
    lesson, loss = teach(covers, bars, curves, targets), -(counts * rates).sum()
    if loss + TUNING.luck * bars[~lesson.kept].sum() - lesson.loss - lesson.freedom < TUNING.teacher_lead:
        return None
    if len(plan) == 1 and curves.evidence(targets) < TUNING.bayes_factor:
        return None
    taught = chances(lesson.scores)
    return np.concatenate([1 - taught, taught]) if objective.labels == 2 else taught


def _imitated_rows(fit: Fit, plan: Plan, objective: LogLoss) -> Rows | None:
    """The fit's points, drawn for each label as often as it is expected there. None if the plan is enough."""
    rows = fit.rows.take(slice(TUNING.rows_for_teacher))
    if (taught := _taught(fit, rows, plan, objective)) is None:
        return None
    drawn, steps = [], []
    draws = min(max(TUNING.draws_a_row * len(rows), TUNING.fewest_draws), TUNING.most_draws)
    for label, chance in enumerate(taught):
        expected = rows.weights * (chance + TUNING.labels_share * ((rows.labels == label) - chance))
        # Draws at even steps, in the order of the chances, add far less noise than random ones.
        order = chance.round(5).argsort(kind="stable")
        passed = expected[order].cumsum()
        steps.append(step := 1 / rate_for(draws / len(taught), passed[-1] + 1e-9))
        drawn.append(order[passed.searchsorted(np.arange(step / 2, passed[-1], step))])
    sizes = list(map(len, drawn))
    labels = np.repeat(np.arange(len(taught)), sizes)
    return Rows(rows.points.take(np.concatenate(drawn)), labels, np.repeat(steps, sizes))


def _with_room(fit: Fit, room: int) -> Fit:
    cap = fit.task.max_conditions
    return fit.retasked(max_conditions=room if cap is None else min(room, cap))


def _rebuilt(fit: Fit, plan: Plan, rows: Rows, objective: LogLoss) -> Plan:
    """A new list for `rows`, of plain conditions and those of the plan; or the plan, if that is no worse."""
    layout = lay_out(rows, objective.labels)
    vocabulary = fit.vocabulary.plain(rows, layout).adding(conditions_of(plan), Points(rows.points), layout)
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
    if (rows := _imitated_rows(fit, plan, strict)) is not None:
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
