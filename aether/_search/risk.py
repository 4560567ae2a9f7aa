"""From rules that get labels right to rules that also tell risks apart."""

from __future__ import annotations

import attrs

from aether._search.examples import Examples, rate_for
from aether._search.fitting import Fit
from aether._search.log_loss import LogLoss
from aether._search.rule_lists import Plan, condition_count
from aether._search.sampling import Judged
from aether._search.tuning import TUNING


def _strict(fit: Fit) -> LogLoss:
    return LogLoss(len(fit.task.labels), fit.objective.thrift, fit.objective.condition_bits)


def _on_rows(fit: Fit, plan: Plan) -> Plan:
    room = max(TUNING.risk_conditions, condition_count(plan))
    room = room if fit.task.max_conditions is None else min(room, fit.task.max_conditions)
    roomy = attrs.evolve(fit, task=attrs.evolve(fit.task, max_conditions=room))
    return roomy.search(plan, 0, _strict(fit))


def with_risks(fit: Fit, examples: Examples, found: Judged) -> Plan:
    """The plan with the rules that pay for themselves in log loss, as far as a reader has room for them."""
    plan = found.plan
    if not found.errors or fit.out_of_time or condition_count(plan) > TUNING.longest_for_risks:
        return plan
    if examples.is_small:
        return _on_rows(fit, plan)
    # The search for labels drew mostly mistakes. Rates need a fair sample, whose rows count once each.
    rows = examples.sample(examples.sample_size)
    once = rate_for(len(rows) * examples.totals.sum() / examples.distinct, rows.weights.sum() * 0.75)
    proposed = _on_rows(Fit.of(fit.task, rows.take(slice(None), once)), plan)
    objective = LogLoss(
        len(fit.task.labels), fit.objective.thrift, examples.distinct / fit.task.style.rows_for_a_bit
    )
    if proposed == plan or objective.cost(proposed, examples.counts(proposed)) >= objective.cost(
        plan, found.counts
    ):
        return plan
    return proposed
