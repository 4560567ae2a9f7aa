"""From rows to the terms of a scorecard: prove some rules, build a teacher on them, and imitate it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import compress, repeat

import attrs
import numpy as np

from aether._arrays import Doubles, Indices
from aether._scoring.exchange import ridges
from aether._scoring.monotone import sign_of
from aether._scoring.selection import Selection, Sum
from aether._scoring.stock import Stock
from aether._scoring.tuning import TUNING
from aether._search.logistic import FREE, Targets, chances
from aether._search.task import Task
from aether._search.teacher import Curves, Lesson, teach

DEFAULT_CONDITIONS = 20


@attrs.frozen(eq=False)
class Stages:
    task: Task
    stock: Stock
    targets: Targets  # for two labels, the score is that of the event
    directions: Mapping[int, int]

    def _selection(self, targets: Targets, prices: Doubles, term_price: float, signs: Indices) -> Selection:
        conditions = DEFAULT_CONDITIONS if self.task.max_conditions is None else self.task.max_conditions
        rules = conditions if self.task.max_rules is None else self.task.max_rules
        return Selection(self.stock, targets, prices, term_price, signs, conditions, rules)

    def _search(self, selection: Selection, start: Sum, rounds: int, done: float, adapts: bool) -> Sum:
        """Each of the two searches is half of the work, of which a share is already `done`."""
        rounds, watch = max(round(rounds * self.task.effort), 1), self.task.watch or (lambda _: True)
        return selection.search(start, rounds, adapts, lambda at: watch(done + at / rounds / 2))

    def _lesson(self, proven: Sum, curves: Curves, bars: Doubles) -> tuple[Lesson, float]:
        """The teacher, and the evidence for it less the whole price of the rules that it keeps."""
        design = self.stock.design(proven.terms)
        lesson = teach(design, bars, curves, self.targets, proven.fitted.weights, proven.ridge)
        return lesson, lesson.evidence - self.stock.nats[_literals(proven, lesson.kept)].sum()

    def _constrained(self, prices: Doubles) -> tuple[Doubles, Indices]:
        """The prices without the literals that could break a direction, and the signs that the rest need."""
        usable = np.flatnonzero(np.isfinite(prices) & bool(self.directions))
        found = [sign_of(self.stock.condition(literal), self.directions) for literal in usable.tolist()]
        prices, signs = prices.copy(), np.zeros(len(prices), np.int64)
        prices[usable[np.array([sign is None for sign in found], bool)]] = np.inf
        signs[usable] = [sign or 0 for sign in found]
        return prices, signs

    def _imitating(self, lesson: Lesson, proven_literals: list[int], stake: float) -> Selection:
        """Derived features and narrow conditions would mimic trifles, so only the teacher's are offered."""
        taught = chances(lesson.scores) * self.targets.weights
        shares = taught + TUNING.labels_share * (self.targets.shares - taught)
        offered = self.stock.plain & ~self.stock.narrow
        offered[[literal ^ side for literal in proven_literals for side in (0, 1)]] = True
        flat = TUNING.condition_price + TUNING.condition_share * stake + TUNING.joint_price
        prices, signs = self._constrained(np.where(offered, self.stock.nats * TUNING.lenience + flat, np.inf))
        return self._selection(Targets(self.targets.weights, shares), prices, -TUNING.joint_price, signs)

    def _proving(self) -> Selection:
        strictness = TUNING.strictness if len(self.targets.shares) == 1 else TUNING.strictness_of_several
        prices = self.stock.nats * strictness * np.where(self.stock.plain, 1, TUNING.derived)
        return self._selection(self.targets, prices, 0, np.zeros(len(prices), np.int64))

    def run(self) -> tuple[Selection, Sum]:
        """The best sum, and what it was fitted to."""
        stages, proving = self, self._proving()
        constant = proving.refitted([()], self.targets.base(), TUNING.first_ridge)
        proven = self._search(proving, constant, TUNING.proving_rounds, 0, adapts=True)
        for _ in range(TUNING.widenings):
            scores = proven.fitted.scores
            said = (scores[0] > 0).astype(np.int64) if len(scores) == 1 else scores.argmax(axis=0)
            if said.min() == said.max() or (wider := stages.stock.widened(said)) is None:
                break
            stages, before = attrs.evolve(stages, stock=wider), proven
            proven = self._search(stages._proving(), before, TUNING.proving_rounds, 0, adapts=True)
            if proven is before:
                break
        return stages._imitation(constant, proven)

    def _shows_pattern(self, proven: Sum, curves: Curves) -> bool:
        evidence = proven.fitted.evidence(ridges(len(proven.terms), proven.ridge), self.targets)
        if proven.size and evidence > self.stock.nats[_literals(proven, repeat(True))].sum():
            return True
        return curves.evidence(self.targets) > TUNING.pattern_evidence

    def _imitation(self, constant: Sum, proven: Sum) -> tuple[Selection, Sum]:
        proving, targets = self._proving(), self.targets
        curves = Curves.of(self.stock.columns(), self.task.domain.slots, targets)
        if not self._shows_pattern(proven, curves):
            return proving, constant
        bars = TUNING.bar * np.array(list(map(proving.price, proven.terms[1:])))
        lesson, evidence = self._lesson(proven, curves, bars)
        if proven.size and not self.directions:
            without_curves = self._lesson(proven, Curves.of((), (), targets), bars)[1]
            if evidence < without_curves + TUNING.curve_evidence:
                return proving, proving.without_twins(proven, FREE)
        stake = stake_of(constant.fitted.loss, lesson.loss)
        imitating = self._imitating(lesson, _literals(proven, lesson.kept), stake)
        places = [at for at, term in enumerate(proven.terms) if imitating.allows(term)]
        terms = [proven.terms[at] for at in places]
        start = imitating.refitted(terms, proven.fitted.weights[:, places], proven.ridge)
        found = self._search(imitating, start, TUNING.imitating_rounds, 0.5, adapts=False)
        return imitating, imitating.without_twins(found, TUNING.slack_ridge)


def _literals(found: Sum, kept: Iterable[bool]) -> list[int]:
    return [literal for term in compress(found.terms[1:], kept) for literal in term]


def stake_of(constant_loss: float, loss: float) -> float:
    """What there is to explain: the loss that a model saves or, if that is less, what it leaves."""
    return max(min(constant_loss - loss, loss), 0)
