"""The rules that fit the observations so far: revised quickly after a surprise, and thoroughly at rest."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Sequence
from functools import cache, cached_property
from itertools import permutations
from typing import Any, Self

import attrs
import numpy as np

from aether._language.features import Flag
from aether._language.language import Language
from aether._language.points import names_a_point
from aether._learning.learn import plan_of, rows_of
from aether._learning.observations import ObservationSet, Tally
from aether._learning.solving import as_certificate, name_exceptions
from aether._models.certificate import Certificate
from aether._rules.model import Y
from aether._search.fitting import Fit
from aether._search.independent import against_the_rest, independent_plan
from aether._search.rows import Rows
from aether._search.rule_lists import Plan, plan_bits
from aether._search.task import Task
from aether.domains._base import X
from aether.domains._scalars import Integers

QUICK_EFFORT = 0.2
_MOST_ORDERED = 3  # labels of which every order is tried
_POINT_SURCHARGE = 24.0  # a rule that names one point explains nothing, and no query can refute it
_TURNED_GROWTH, _TURNED_BITS = 1.3, 12.0  # what rules may cost so that the usual label is their default
_SPARE_BITS, _SPARE_SHARE = 4.0, 0.1  # what independent rules may cost beyond the shortest list


@attrs.frozen(eq=False)
class Grounds:
    """Some observations, at least one, as the learner sees them."""

    task: Task
    rows: Rows
    explained: tuple[int, ...] = ()
    """The labels whose rules come last, each standing alone over whatever decides the others."""

    @classmethod
    def of(
        cls, seen: ObservationSet[X, Y] | Tally[X, Y], language: Language, explained: Collection[object] = ()
    ) -> Self:
        """If every label is a failure, the commonest is left to be the default."""
        rows, labels = rows_of(seen)
        task = Task(
            domain=seen.domain, labels=labels, exact=isinstance(seen, ObservationSet), language=language
        )
        codes = [code for code in rows.commonest_labels() if labels[code] in explained]
        return cls(task, rows, tuple(codes[len(codes) == len(labels) :]))

    def plan(self, certificate: Certificate[X, Any]) -> Plan:
        return plan_of(certificate, self.task.labels)


@attrs.frozen(eq=False)
class Evidence(Grounds):
    """Observations that the rules must all fit."""

    usual: int | None = None
    """The label that most random inputs have. Rules read best if it is the default."""
    fitter: Callable[[Task, Rows], Fit] = Fit.of
    part_fitter: Callable[[Task, Rows], Fit] = Fit.of
    """For the rows of only some labels."""

    @cached_property
    def fit(self) -> Fit:
        fit = self.fitter(self.task, self.rows)
        price = fit.objective.exceptions(1) + _POINT_SURCHARGE
        return attrs.evolve(fit, objective=attrs.evolve(fit.objective, exception_bits=price))

    def without_points(self, plan: Plan) -> Plan:
        return [rule for rule in plan if not names_a_point(self.task.domain, rule[1])]

    def _bits(self, plan: Plan) -> float:
        points = len(plan) - len(self.without_points(plan))
        return plan_bits(plan, len(self.task.labels)) + _POINT_SURCHARGE * points

    def _searched(self, fit: Fit, start: Plan, effort: float) -> list[Plan]:
        """A fresh search escapes early accidents; a resumed one keeps what a fresh one may miss."""
        fit = fit.retasked(effort=effort)
        return [start, fit.solve(start), fit.solve()] if len(start) > 1 else [fit.solve()]

    def _shortest(self, start: Plan, effort: float) -> Plan:
        if len(labels := np.unique(self.rows.labels)) == 1:
            return [(int(labels[0]), [])]
        plans = self._searched(self.fit, start, effort)
        return min((name_exceptions(self.task, plan, self.rows) for plan in plans), key=self._bits)

    def _without(self, labels: Sequence[int]) -> Evidence:
        rows = self.rows.take(~np.isin(self.rows.labels, labels))
        return Evidence(self.task, rows, fitter=self.part_fitter) if labels else self

    def _layer(self, label: int, start: Plan, effort: float) -> Plan:
        """Rules that cover the rows of one label and no other row."""
        fit, mine = against_the_rest(self.fit, label, start[:1]), self.rows.labels == label
        own = [(1, conditions) for said, conditions in start[1:] if said == label]
        layers = []
        for plan in self._searched(fit, [(0, []), *own], effort):
            sound = [rule for rule in plan[1:] if mine[fit.points.cover(rule[1])].all()]
            layers.append(name_exceptions(self.task, [(0, []), *sound], fit.rows))
        return [(label, conditions) for _, conditions in min(layers, key=self._bits)[1:]]

    def _layered(self, explained: tuple[int, ...], start: Plan, effort: float) -> Plan:
        """A failure may hide another, so the order of the explained labels is searched too."""
        below = [rule for rule in start if rule[0] not in explained]
        base = self._without(explained)._shortest(below if start[:1] == below[:1] else [], effort)

        @cache
        def layer(label: int, later: frozenset[int]) -> Plan:
            return self._without(sorted(later))._layer(label, start, effort)

        is_few = len(explained) <= (_MOST_ORDERED if effort == 1 else 2)
        orders = permutations(explained) if is_few else [explained, explained[::-1]]
        plans = (
            base
            + [rule for at, label in enumerate(order) for rule in layer(label, frozenset(order[at + 1 :]))]
            for order in orders
        )
        return min(plans, key=self._bits)

    def _best(self, earlier: Certificate[X, Y] | None, effort: float) -> Plan:
        start = [] if earlier is None else self.without_points(self.plan(earlier))
        if self.explained:
            return self._layered(self.explained, start, effort)
        plan = self._shortest(start, effort)
        if self.usual is None or (effort < 1 and len(self.task.labels) > 2):
            return plan
        default = plan[1][0] if _only_denies(plan) else self.usual
        if default == plan[0][0]:
            return plan
        turned = self._layered(
            tuple(each for each in self.rows.commonest_labels() if each != default), start, effort
        )
        is_short = self._bits(turned) <= self._bits(plan) * _TURNED_GROWTH + _TURNED_BITS
        return turned if is_short and not _only_denies(turned) else plan

    def revised(self, earlier: Certificate[X, Y] | None) -> Certificate[X, Y]:
        """Rules that fit, found with little search."""
        return self.counted(self._best(earlier, QUICK_EFFORT))

    def polished(self, earlier: Certificate[X, Y] | None, independent: bool | None) -> Certificate[X, Y]:
        """Rules that fit, from a full search. None asks for independent ones if they cost little more."""
        plan, labels = self._best(earlier, 1.0), len(self.task.labels)
        if independent is False or _stands_alone(plan) or (independent is None and labels > 2):
            return self.counted(plan)
        defaults = range(labels) if labels == 2 and self.usual is None else [plan[0][0]]
        plans = (
            name_exceptions(self.task, independent_plan(self.fit, default), self.rows) for default in defaults
        )
        alone = min(plans, key=self._bits)
        if independent or self._bits(alone) <= self._bits(plan) * (1 + _SPARE_SHARE) + _SPARE_BITS:
            return self.counted(alone, independent=True)
        return self.counted(plan)

    def patched(self, rules: Certificate[X, Y]) -> Certificate[X, Y]:
        """The rules as they are, with one more for each observation that they get wrong."""
        plan = self.plan(rules)
        whole = name_exceptions(self.task, plan, self.rows)
        return self.counted(whole, rules.independent and len(whole) == len(plan))

    def agreeing(self, plan: Plan) -> Evidence:
        """The observations that a rival of these rules must fit too."""
        return self

    def counted(self, plan: Plan, independent: bool = False) -> Certificate[Any, Any]:
        """The plan as a certificate, with the observations that each rule decides."""
        task = attrs.evolve(self.task, independent=independent or _stands_alone(plan))
        return as_certificate(task, plan, self.rows)


def _only_denies(plan: Plan) -> bool:
    """Whether the one rule says "no A and no B", which two rules say better the other way round."""
    rule = plan[1][1] if len(plan) == 2 else []
    counts = [
        each for each in rule if isinstance(each.feature.scale, Flag) or each.feature.scale == Integers(0)
    ]
    return 1 < len(rule) == sum(each._outcomes(0, 1, math.inf) == (True, False, False) for each in counts)


def _stands_alone(plan: Plan) -> bool:
    """Rules of one label cannot overwrite each other."""
    return len({label for label, _ in plan[1:]}) <= 1
