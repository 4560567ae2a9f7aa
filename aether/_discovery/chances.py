"""Rules for a flaky function: they follow the counts of its answers, and fit no answer for certain."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import attrs

from aether._discovery.evidence import Evidence, explained_codes
from aether._language.language import Language
from aether._learning.learn import plan_of, rows_of
from aether._learning.observations import Tally
from aether._rules.certificate import Certificate
from aether._search.fitting import Fit
from aether._search.rows import Rows
from aether._search.rule_lists import Plan, mistakes
from aether._search.solving import as_certificate
from aether._search.task import Task


@attrs.frozen(eq=False)
class Chances:
    """Stands in for `Evidence` once repeats disagree."""

    task: Task
    rows: Rows
    explained: tuple[int, ...]

    @classmethod
    def of(cls, tally: Tally[Any, Any], language: Language, explained: Collection[object]) -> Chances:
        rows, labels = rows_of(tally)
        task = Task(domain=tally.domain, labels=labels, exact=False, language=language)
        return cls(task, rows, explained_codes(rows, labels, explained))

    def plan(self, certificate: Certificate[Any, Any]) -> Plan:
        return plan_of(certificate, self.task.labels)

    def revised(self, earlier: Certificate[Any, Any] | None) -> Certificate[Any, Any]:
        return as_certificate(self.task, Fit.of(self.task, self.rows).solve(), self.rows)

    def polished(
        self, earlier: Certificate[Any, Any] | None, independent: bool | None
    ) -> Certificate[Any, Any]:
        return self.revised(earlier)

    def patched(self, rules: Certificate[Any, Any]) -> Certificate[Any, Any]:
        return as_certificate(self.task, self.plan(rules), self.rows)

    def agreeing(self, plan: Plan) -> Evidence:
        """The answers that the rules explain. The others count as chance, until repeats show otherwise."""
        rows = self.rows.take(~mistakes(plan, self.rows))
        return Evidence(
            attrs.evolve(self.task, exact=True), Rows(rows.points, rows.labels, rows.weights.clip(max=1))
        )
