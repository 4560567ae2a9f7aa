"""From rows to the terms of a scorecard: prove some rules, build a teacher on them, and imitate it."""

from __future__ import annotations

from collections.abc import Mapping

import attrs
import numpy as np

from aether._scoring.exchange import ridges
from aether._scoring.monotone import sign_of
from aether._scoring.selection import Selection, Sum
from aether._scoring.stock import Stock
from aether._scoring.tuning import TUNING
from aether._search.logistic import Targets, chances
from aether._search.task import Task
from aether._search.teacher import Curves, Lesson, teach
from aether.domains._base import Codes, Indices

DEFAULT_CONDITIONS = 20


@attrs.frozen(eq=False)
class Stages:
    task: Task
    stock: Stock
    targets: Targets  # for two labels, the score is that of the event
    directions: Mapping[int, int]

    def _selection(self, targets: Targets, prices: Codes, term_price: float, signs: Indices) -> Selection:
        conditions = DEFAULT_CONDITIONS if self.task.max_conditions is None else self.task.max_conditions
        rules = conditions if self.task.max_rules is None else self.task.max_rules
        return Selection(self.stock, targets, prices, term_price, signs, conditions, rules)

    def _search(self, selection: Selection, start: Sum, rounds: int, done: float, adapts: bool) -> Sum:
        """Each of the two searches is half of the work, of which a share is already `done`."""
        rounds, watch = max(round(rounds * self.task.effort), 1), self.task.watch or (lambda _: True)
        return selection.search(start, rounds, adapts, lambda at: watch(done + at / rounds / 2))

    def _lesson(self, proving: Selection, proven: Sum, curves: Curves) -> Lesson:
        stock, rules = self.stock, proven.terms[1:]
        shares = [TUNING.bar if stock.plain[list(term)].all() else TUNING.derived_bar for term in rules]
        bars = np.array(list(map(proving.price, rules))) * shares
        bars = np.minimum(bars, TUNING.kept_share * proven.fitted.worths(self.targets)[1:])
        return teach(
            stock.design(proven.terms), bars, curves, self.targets, proven.fitted.weights, proven.ridge
        )

    def _constrained(self, prices: Codes) -> tuple[Codes, Indices]:
        """The prices without the literals that could break a direction, and the signs that the rest need."""
        usable = np.flatnonzero(np.isfinite(prices) & bool(self.directions))
        found = [sign_of(self.stock.condition(literal), self.directions) for literal in usable.tolist()]
        prices, signs = prices.copy(), np.zeros(len(prices), np.int64)
        prices[usable[np.array([sign is None for sign in found], bool)]] = np.inf
        signs[usable] = [sign or 0 for sign in found]
        return prices, signs

    def _imitating(self, lesson: Lesson, proven_literals: list[int], stake: float) -> Selection:
        """Derived features would mimic the teacher's sums, so only those that it kept are offered."""
        taught = chances(lesson.scores) * self.targets.weights
        shares = taught + TUNING.labels_share * (self.targets.shares - taught)
        offered = self.stock.plain.copy()
        offered[[literal ^ side for literal in proven_literals for side in (0, 1)]] = True
        flat = TUNING.condition_price + TUNING.condition_share * stake + TUNING.joint_price
        prices, signs = self._constrained(np.where(offered, self.stock.nats * TUNING.lenience + flat, np.inf))
        return self._selection(Targets(self.targets.weights, shares), prices, -TUNING.joint_price, signs)

    def _proving(self) -> Selection:
        strictness = TUNING.strictness if len(self.targets.shares) == 1 else TUNING.strictness_of_several
        prices = self.stock.nats * strictness * np.where(self.stock.plain, 1, TUNING.derived)
        return self._selection(self.targets, prices, TUNING.label_price * max(len(self.targets.shares) - 2, 0), np.zeros(len(prices), np.int64))

    def run(self) -> tuple[Selection, Sum]:
        """The best sum, and what it was fitted to."""
        stages, proving = self, self._proving()
        constant = proving.refitted([()], self.targets.base(), TUNING.first_ridge)
        proven = self._search(proving, constant, TUNING.proving_rounds, 0, adapts=True)
        for _ in range(TUNING.widenings):
            scores = proven.fitted.scores
            said = (scores[0] > 0).astype(np.int64) if len(scores) == 1 else scores.argmax(axis=0)
            if (wider := stages.stock.widened(said)) is None:
                break
            stages, before = attrs.evolve(stages, stock=wider), proven
            proven = self._search(stages._proving(), before, TUNING.proving_rounds, 0, adapts=True)
            if proven is before:
                break
        return stages._imitation(constant, proven)

    def _imitation(self, constant: Sum, proven: Sum) -> tuple[Selection, Sum]:
        stock, targets, proving = self.stock, self.targets, self._proving()
        curves = Curves.of(stock.columns(), self.task.domain.slots, targets)
        price = stock.nats[[literal for term in proven.terms for literal in term]].sum()
        evidence = proven.fitted.evidence(ridges(len(proven.terms), proven.ridge), targets) - price
        if evidence <= TUNING.rule_evidence and curves.evidence(targets) < TUNING.evidence:
            return proving, constant
        lesson = self._lesson(proving, proven, curves)
        kept = [term for term, is_kept in zip(proven.terms[1:], lesson.kept, strict=True) if is_kept]
        stake = stake_of(constant.fitted.loss, lesson.loss)
        imitating = self._imitating(lesson, [literal for term in kept for literal in term], stake)
        places = [at for at, term in enumerate(proven.terms) if imitating.allows(term)]
        terms, ridge = [proven.terms[at] for at in places], proven.ridge * TUNING.imitating_ridge
        start = imitating.refitted(terms, proven.fitted.weights[:, places], ridge)
        return imitating, imitating.without_twins(
            self._search(imitating, start, TUNING.imitating_rounds, 0.5, False)
        )


def stake_of(constant_loss: float, loss: float) -> float:
    """What there is to explain: the loss that a model saves or, if that is less, what it leaves."""
    return max(min(constant_loss - loss, loss), 0)
