"""The rules that fit the observations so far: revised quickly after a surprise, and thoroughly at rest."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import attrs

from aether._language.language import Language
from aether._language.points import names_a_point
from aether._learning.learn import plan_of, rows_of
from aether._learning.observations import ObservationSet
from aether._rules.certificate import Certificate
from aether._search.fitting import Fit
from aether._search.independent import independent_plan
from aether._search.rows import Rows
from aether._search.rule_lists import Plan, plan_bits
from aether._search.solving import as_certificate, name_exceptions
from aether._search.task import Task

_QUICK_EFFORT = 0.2
_POINT_SURCHARGE = 24.0  # a rule that names one point explains nothing, and no query can refute it
_SPARE_BITS, _SPARE_SHARE = 4.0, 0.1  # what independent rules may cost beyond the shortest list


@attrs.frozen(eq=False)
class Evidence:
    """Some observations, at least one, as the learner sees them."""

    task: Task
    rows: Rows

    @classmethod
    def of(cls, observations: ObservationSet[Any, Any], language: Language) -> Evidence:
        rows, labels = rows_of(observations)
        return cls(Task(domain=observations.domain, labels=labels, exact=True, language=language), rows)

    @cached_property
    def fit(self) -> Fit:
        fit = Fit.of(self.task, self.rows)
        price = fit.objective.exceptions(1) + _POINT_SURCHARGE
        return attrs.evolve(fit, objective=attrs.evolve(fit.objective, exception_bits=price))

    def plan(self, certificate: Certificate[Any, Any]) -> Plan:
        return plan_of(certificate, self.task.labels)

    def _without_points(self, plan: Plan) -> Plan:
        domain = self.task.domain
        return [rule for rule in plan if len(rule[1]) != 1 or not names_a_point(domain, rule[1][0])]

    def _bits(self, plan: Plan) -> float:
        points = len(plan) - len(self._without_points(plan))
        return plan_bits(plan, len(self.task.labels)) + _POINT_SURCHARGE * points

    def _shortest(self, earlier: Certificate[Any, Any] | None, effort: float) -> Plan:
        if len(self.task.labels) == 1:
            return [(0, [])]
        fit = attrs.evolve(self.fit, task=attrs.evolve(self.task, effort=effort))
        # A fresh search escapes early accidents; a resumed one keeps what a fresh one may miss.
        plans = [fit.solve()]
        if earlier is not None and len(start := self._without_points(self.plan(earlier))) > 1:
            plans = [start, fit.solve(start), *plans]
        return min((name_exceptions(self.task, plan, self.rows) for plan in plans), key=self._bits)

    def revised(self, earlier: Certificate[Any, Any] | None) -> Certificate[Any, Any]:
        """Rules that fit, found with little search."""
        return self.counted(self._shortest(earlier, _QUICK_EFFORT))

    def polished(
        self, earlier: Certificate[Any, Any] | None, independent: bool | None
    ) -> Certificate[Any, Any]:
        """Rules that fit, from a full search. None asks for independent ones if they cost little more."""
        plan, labels = self._shortest(earlier, 1.0), len(self.task.labels)
        if independent is False or _stands_alone(plan) or (independent is None and labels > 2):
            return self.counted(plan)
        defaults = range(labels) if labels == 2 else [plan[0][0]]
        plans = (
            name_exceptions(self.task, independent_plan(self.fit, default), self.rows) for default in defaults
        )
        alone = min(plans, key=self._bits)
        if independent or self._bits(alone) <= self._bits(plan) * (1 + _SPARE_SHARE) + _SPARE_BITS:
            return self.counted(alone, independent=True)
        return self.counted(plan)

    def counted(self, plan: Plan, independent: bool = False) -> Certificate[Any, Any]:
        """The plan as a certificate, with the observations that each rule decides."""
        task = attrs.evolve(self.task, independent=independent or _stands_alone(plan))
        return as_certificate(task, plan, self.rows)


def _stands_alone(plan: Plan) -> bool:
    """Rules of one label cannot overwrite each other."""
    return len({label for label, _ in plan[1:]}) <= 1
