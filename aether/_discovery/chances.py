"""Rules for a flaky function. Each line has rates of its own, and a rule must pay for itself in log loss."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import attrs
import numpy as np

from aether._discovery.evidence import QUICK_EFFORT, Evidence, Grounds
from aether._learning.solving import as_certificate
from aether._models.certificate import Certificate
from aether._rules.model import Y
from aether._search.fitting import Fit
from aether._search.independent import independent_plan
from aether._search.log_loss import LogLoss
from aether._search.rows import Rows
from aether._search.rule_lists import Plan, line_counts, mistakes, with_labels
from aether.domains._base import X

_INVERTED_BITS = 12.0  # what a list pays for putting an explained label in its default


@attrs.frozen(eq=False)
class Chances(Grounds):
    """Stands in for `Evidence` once repeats disagree."""

    @cached_property
    def _loss(self) -> LogLoss:
        return LogLoss(len(self.task.labels), thrift=1.0)

    def _labelled(self, plan: Plan) -> Plan:
        """A rule gets the label that it makes likelier, even if that stays the rarer one there."""
        counts = line_counts(plan, self.rows, len(self.task.labels))
        rates = (counts + 0.5) / (counts + 0.5).sum(axis=1, keepdims=True)
        labels = (counts * np.log(rates / rates[0])).argmax(axis=1)
        labels[0] = counts[0].argmax()
        return with_labels(plan, np.where(rates.max(axis=1) > 0.9, counts.argmax(axis=1), labels))

    def _cost(self, plan: Plan) -> float:
        bits = self._loss.cost(plan, line_counts(plan, self.rows, len(self.task.labels)))
        is_inverted = bool(self.explained) and any(label not in self.explained for label, _ in plan[1:])
        return bits + _INVERTED_BITS * is_inverted

    def _candidates(self, start: Plan | None, effort: float) -> Iterator[Plan]:
        """The search for few errors finds crisp rules and thresholds; that for rates finds faint ones."""
        if len(self.task.labels) == 1:
            yield [(0, [])]
            return
        fit = Fit.of(attrs.evolve(self.task, effort=effort), self.rows)
        starts = [fit.solve(start)]
        if self.explained:
            normal = next(code for code in self.rows.commonest_labels() if code not in self.explained)
            starts.append(independent_plan(fit, normal))
        if start and len(start) > 1:
            starts.append(start)
        yield from starts
        yield from (fit.search(each, effort, self._loss) for each in (*starts, None))

    def _best(self, earlier: Certificate[X, Y] | None, effort: float) -> Certificate[X, Y]:
        plans = map(self._labelled, self._candidates(None if earlier is None else self.plan(earlier), effort))
        return as_certificate(self.task, min(plans, key=self._cost), self.rows)

    def revised(self, earlier: Certificate[X, Y] | None) -> Certificate[X, Y]:
        return self._best(earlier, QUICK_EFFORT)

    def polished(self, earlier: Certificate[X, Y] | None, independent: bool | None) -> Certificate[X, Y]:
        return self._best(earlier, 1.0)

    def patched(self, rules: Certificate[X, Y]) -> Certificate[X, Y]:
        """The rules as they are, with the latest counts."""
        return as_certificate(self.task, self.plan(rules), self.rows)

    def agreeing(self, plan: Plan) -> Evidence:
        """The answers that the rules explain. The others count as chance, until repeats show otherwise."""
        rows = self.rows.take(~mistakes(plan, self.rows))
        once = Rows(rows.points, rows.labels, rows.weights.clip(max=1))
        return Evidence(attrs.evolve(self.task, exact=True), once)
