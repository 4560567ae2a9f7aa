"""The same function as rules that are each true by themselves, in plain conditions.

The given rules are an oracle that costs nothing to ask. New rules are learned from some of its answers, and
again with the points where they fail, until enumeration or the solver shows that there are none.
"""

from __future__ import annotations

import math
import operator
import time
from collections.abc import Collection, Iterator
from functools import cached_property, partial
from typing import Any, Generic, TypeVar

import attrs
import numpy as np
import z3

from aether._arrays import Indices, Mask
from aether._errors import InputError
from aether._language.conditions import CUTS, NEGATION, Condition, missing_flag
from aether._language.describing import described
from aether._language.expressions import QUANTIFIERS, Expression, node
from aether._language.features import is_whole
from aether._language.language import Language
from aether._language.prices import is_short
from aether._proving.equality import countable, find
from aether._proving.results import OUT_OF_TIME, Proved, Undecided, check_seconds
from aether._proving.terms import any_of
from aether._proving.unknowns import Unknown
from aether._rules.decision_list import DecisionList, Rule
from aether._rules.model import Y
from aether._rules.program import RuleTester
from aether._search.atoms import Features
from aether._search.fitting import Fit
from aether._search.independent import independent_plan
from aether._search.rows import canonical_rows
from aether._search.rule_lists import (
    Plan,
    Points,
    condition_count,
    conditions_of,
    in_reading_order,
    labels_of,
)
from aether._search.sets import rewritten, with_sets
from aether._search.task import Task
from aether._search.vocabulary import Vocabulary
from aether.domains._base import X, all_points
from aether.domains._batch import Batch
from aether.domains._variation import Variation

R = TypeVar("R", bound=DecisionList[Any, Any])

_DRAWS, _EDITS = 4096, 2048
_POINTS_A_LINE = 12  # that one round adds for each line of the given rules
_MOST_ROUNDS = 40
_TOO_LONG = "rules that each stand alone would be many times as long"
_CLEVER_BITS = 12.0  # added to a condition that is not plain: about one more rule of plain ones
_WORTH_OF_PLAIN = 4  # conditions
_MOST_TRIED_WITHOUT, _ROUNDS_WITHOUT = 4, 6
_NO_EXCEPTIONS = 1000.0  # bits; more than any rule that could mend one
_GROWTH, _SPARE_CONDITIONS = 4, 24  # past which a restatement would be harder to read than the list
_FEW_FIELDS = 4  # that a person would sooner test one by one than together


def _spelt_out(expression: Expression) -> int:
    """How many plain conditions one on this feature stands for, if it tests a few fields alike; else 1."""
    fields = len(set(expression.slots()))
    if fields > _FEW_FIELDS or expression.op not in (*QUANTIFIERS, "min", "max"):
        return 1
    return fields * (len(expression.k) if expression.op in QUANTIFIERS else 1)


def length_of(rules: DecisionList[X, Y]) -> int:
    """The conditions that a reader must take in."""
    return sum(_spelt_out(condition.expression) for rule in rules.rules for condition in rule.conditions)


def _is_roundabout(expression: Expression) -> bool:
    """A count of the values that are seen once tells of the repeated ones only by what they leave over."""
    return expression.op == "groups" and expression.k == 1


def _direct(vocabulary: Vocabulary) -> Vocabulary:
    """The vocabulary, with roundabout conditions as dear to the search as clever ones."""
    roundabout = np.array([_is_roundabout(each.expression) for each in vocabulary.features.members], bool)
    return attrs.evolve(vocabulary, prices=vocabulary.prices + _CLEVER_BITS * roundabout[vocabulary.owners])


@attrs.frozen
class Wish:
    """What a restatement must be like. `longest` counts conditions."""

    seconds: float
    longest: float
    default: object = ...
    lead: float = 1.1
    """With no `default`, how many times as wide another label must be to take the present one's place."""
    without: frozenset[str] = frozenset()


@attrs.define(eq=False)
class _Restatement(Generic[X, Y]):
    rules: DecisionList[X, Y]
    wish: Wish
    deadline: float
    random: np.random.Generator = attrs.Factory(lambda: np.random.default_rng(0))
    known: Batch = attrs.field(init=False)
    plain: set[Expression] = attrs.Factory(set)

    @cached_property
    def unknown(self) -> Unknown:
        return Unknown.of(self.rules.domain)

    @cached_property
    def pool(self) -> Batch:
        domain = self.rules.domain
        is_small = countable(domain) <= 4 * _DRAWS
        return all_points(domain) if is_small else domain._draw(_DRAWS, self.random)

    def truth(self, points: Batch) -> Indices:
        return self.rules._codes_of(self.rules._decide(points))

    def failing(self, plan: Plan, points: Batch) -> Mask:
        """Where a rule is false, or where none holds and the default is."""
        given, codes = self.rules.rules, self.rules._label_codes()
        # Both lists go through one evaluation, as they share most of their features.
        both = [*(rule.conditions for rule in given), *(conditions for _, conditions in plan[1:])]
        holds = RuleTester(both).holdings(points)
        truth = np.full(points.size, codes[-1])
        for code, row in zip(codes, holds[: len(given)], strict=False):
            truth[row] = code
        claims, said = holds[len(given) :], labels_of(plan[1:])[:, None]
        is_false = (claims & (said != truth)).any(axis=0)
        return np.asarray(is_false | ~claims.any(axis=0) & (truth != plan[0][0]))

    def formulas(self, plan: Plan) -> Iterator[z3.BoolRef]:
        """`failing`, for the solver."""
        translator = self.unknown.translator

        def says(code: int) -> z3.BoolRef:
            return translator.says(self.rules, partial(operator.eq, self.rules.labels[code]))

        for code in range(len(self.rules.labels)):
            if code != plan[0][0]:
                claimed = any_of(translator.all_hold(each) for label, each in plan[1:] if label == code)
                yield z3.And(claimed, z3.Not(says(code)))
                yield z3.And(z3.Not(claimed), says(code))

    def spread(self, points: Batch) -> Batch:
        """A few of the points that each line of the given rules decides."""
        points = points.take(self.random.permutation(points.size))
        lines = self.rules._decide(points)
        chosen = (np.flatnonzero(lines == line)[:_POINTS_A_LINE] for line in np.unique(lines))
        return points.take(np.concatenate(list(chosen)))

    def around(self, points: Batch) -> Batch:
        parents = points.take(self.random.integers(points.size, size=_EDITS))
        return Batch.join([points, Variation.of(self.rules.domain).tweaked(parents, self.random)])

    def refutation(self, plan: Plan) -> Batch | Proved:
        """Points where the plan fails. The cheap places are tried before the whole domain."""
        near = Batch.join([self.pool, self.around(self.known)])
        if (wrong := self.failing(plan, near)).any():
            return near.take(wrong)
        failing, formulas = partial(self.failing, plan), partial(self.formulas, plan)
        return find(self.unknown, failing, formulas, self.deadline, self.rules)

    def borrowed(self, banned: Collection[Expression]) -> list[Condition]:
        """The given conditions, their denials and tests for gaps, with which a restatement always exists.

        These get dearer here, and all conditions by a bit at the end, so that prices stay a prefix code.
        """
        offered = []
        for given in dict.fromkeys(each for rule in self.rules.rules for each in rule.conditions):
            if (measured := given.expression.identity) not in banned:
                bits = given.bits + 2 + _CLEVER_BITS * (measured not in self.plain)
                operators = (given.operator, NEGATION[given.operator])
                offered += [attrs.evolve(given, operator=each, bits=bits) for each in operators]
                offered.append(Condition(missing_flag(given.feature), ">", (0,), bits + _CLEVER_BITS))
        for slot in sorted(self.rules._needed):
            gap = missing_flag(described(node("slot", k=slot), self.rules.domain))
            offered.append(Condition(gap, ">", (0,), 3 + math.log2(len(self.rules.domain.slots))))
        return list(dict.fromkeys(offered))

    def learned(self, default: int, banned: Collection[Expression]) -> Plan:
        language, known = Language(without=self.wish.without, plain=True), self.known
        task = Task(domain=self.rules.domain, labels=self.rules.labels, exact=True, language=language)
        fit = Fit.of(task, canonical_rows(known, self.truth(known), np.ones(known.size)))
        measured = (feature.expression.identity for feature in fit.vocabulary.features.members)
        self.plain.update(each for each in measured if not _is_roundabout(each))
        fit.vocabulary = _direct(fit.vocabulary).adding(self.borrowed(banned), fit.points, fit.layout)
        fit.objective = attrs.evolve(fit.objective, exception_bits=_NO_EXCEPTIONS)
        features = fit.vocabulary.features
        plan = with_sets(independent_plan(fit, default), features)
        return [(label, self.exactly(conditions, features)) for label, conditions in plan]

    def exactly(self, conditions: list[Condition], features: Features) -> list[Condition]:
        """`count = 3` for `count >= 3`, where the rule's other conditions seem to leave no other count."""
        known = Points(self.known)

        def exact(test: Condition) -> Condition:
            is_count = test.expression.op != "slot" and is_short(test.feature.scale)
            if len(conditions) < 2 or not is_count or test.operator not in ("<=", ">="):
                return test
            is_one_value = (
                known.evaluate(test.expression)[known.cover(conditions)] == test.constants[0]
            ).all()
            return (is_one_value and rewritten(test, "=", test.constants[0], features)) or test

        return list(map(exact, conditions))

    @cached_property
    def shares(self) -> Indices:
        return np.bincount(self.truth(self.pool), minlength=len(self.rules.labels))

    def in_order(self, plan: Plan) -> Plan:
        """The default, then the wider labels first; and the rules of one by their fields and constants."""

        def key(rule: tuple[int, list[Condition]]) -> tuple[int, int, int, list[int], list[float]]:
            label, tests = rule[0], in_reading_order(rule[1])
            fields = sorted({slot for test in tests for slot in test.expression.slots()})
            numbers = [test.constants[0] for test in tests if isinstance(test.constants[0], float)]
            return -int(self.shares[label]), label, len(fields), fields, numbers

        return [plan[0], *sorted(plan[1:], key=key)]

    def default(self) -> int:
        if self.wish.default is not ...:
            return self.rules.labels.index(self.wish.default)
        shares = self.shares.astype(float)
        shares[self.rules.labels.index(self.rules.default)] *= self.wish.lead
        return int(shares.argmax())

    def equal(self, default: int, banned: Collection[Expression], longest: float, rounds: int) -> Plan:
        """A plan that is proved equal, and uses none of the `banned` features."""
        for _ in range(rounds):
            plan = self.learned(default, banned)
            if condition_count(plan) > 2 * longest:  # up to there, a plan may shrink again as it learns
                raise Undecided(_TOO_LONG)
            if isinstance(found := self.refutation(plan), Proved):
                if condition_count(plan) > longest:
                    raise Undecided(_TOO_LONG)
                return plan
            if time.monotonic() > self.deadline:
                raise Undecided(OUT_OF_TIME)
            near = self.around(found)
            added = [self.spread(found), self.spread(near), self.spread(near.take(self.failing(plan, near)))]
            self.known = Batch.join([self.known, *added]).distinct()
        raise Undecided("no rules that each stand alone were found to be equal to these")

    def with_given_cuts(self, plan: Plan) -> Plan:
        """Where rules overlap, a cut may lie anywhere in the overlap. It moves to one of the given cuts."""
        given = self.borrowed(())
        for place, (label, conditions) in enumerate(plan):
            for test in conditions:
                cuts = [c for c in given if c.expression == test.expression and c.operator in CUTS]
                step = is_whole(test.feature.scale)  # `<= 64` is the given `< 65`
                if test.operator not in CUTS or any(
                    abs(cut.constants[0] - test.constants[0]) <= step for cut in cuts
                ):
                    continue
                for cut in cuts:
                    moved = [cut if each == test else each for each in plan[place][1]]
                    other = [*plan[:place], (label, moved), *plan[place + 1 :]]
                    if isinstance(self.refutation(other), Proved):
                        plan = other
                        break
        return plan

    def plainest(self) -> Plan:
        """A feature that is not plain stays only if doing without it takes several more conditions."""
        self.known, banned = self.spread(self.around(self.spread(self.pool))).distinct(), set[Expression]()
        plan = self.equal(self.default(), banned, self.wish.longest, _MOST_ROUNDS)
        used = dict.fromkeys(each.expression.identity for each in conditions_of(plan))
        clever = [each for each in used if each not in self.plain and len(set(each.slots())) > 1]
        for expression in clever[:_MOST_TRIED_WITHOUT]:
            spare = _WORTH_OF_PLAIN + _spelt_out(expression) - 1
            known, longest = self.known, min(condition_count(plan) + spare, self.wish.longest)
            try:
                plan = self.equal(plan[0][0], {*banned, expression}, longest, _ROUNDS_WITHOUT)
                banned.add(expression)
            except Undecided:
                self.known = known
        return self.in_order(self.with_given_cuts(plan))


def restated(rules: R, wish: Wish) -> R:
    """Equal rules that each stand alone; or it raises `Undecided`."""
    (default, _), *lines = _Restatement(rules, wish, time.monotonic() + wish.seconds).plainest()
    alone = tuple(
        Rule(in_reading_order(attrs.evolve(c, bits=c.bits + 1) for c in conditions), rules.labels[label])
        for label, conditions in reversed(lines)
    )
    return attrs.evolve(
        rules,
        default=rules.labels[default],
        rules=alone,
        default_counts=(),
        independent=True,
        proven_shortest=False,
    )


def restated_or_noted(rules: R, seconds: float, default: object) -> R:
    check_seconds(seconds)
    if default is not ... and default not in rules.labels:
        raise InputError(f"default is {default!r}, which is none of the labels {list(rules.labels)}")
    try:
        return restated(rules, Wish(seconds, _GROWTH * length_of(rules) + _SPARE_CONDITIONS, default))
    except Undecided as reason:
        return attrs.evolve(rules, notes=(*rules.notes, f"These rules were not restated: {reason}."))
