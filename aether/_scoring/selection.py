"""The search for a short sum of terms: propose, exchange on a quadratic model, refit, and keep what pays."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import count

import attrs
import numpy as np

from aether._arrays import Doubles, Indices
from aether._scoring.exchange import Exchange, Pool, ridges
from aether._scoring.proposals import Proposer
from aether._scoring.stock import NO_LITERAL, Stock, Summable, Term, by_word
from aether._scoring.tuning import TUNING
from aether._search.logistic import Design, Fitted, Targets, fit, penalty

_LEADS_SEEN = 128
_SURE_MARGIN = 1.0  # nats; a term that clears its price by so much on the quadratic model stays untried
_HELD = 1e12  # a ridge that holds a weight at zero


@attrs.frozen(eq=False)
class Sum:
    """Terms, of which the first is the constant, with their weights."""

    terms: list[Term]
    fitted: Fitted
    ridge: float

    @property
    def size(self) -> int:
        return sum(map(len, self.terms))


def fit_with_signs(
    design: Design, targets: Targets, weights: Doubles, ridge: float, signs: Indices
) -> Fitted:
    """The best weights, with those that would have a forbidden sign held at zero."""
    each = ridges(len(design), ridge)
    while True:
        fitted = fit(design, targets, weights, each)
        if not (wrong := (fitted.weights[0] * signs < 0) & (each < _HELD)).any():
            return fitted
        weights, each = np.where(wrong, 0, fitted.weights), np.where(wrong, _HELD, each)


@attrs.frozen(eq=False)
class Selection:
    """What to fit, and at which prices."""

    stock: Stock
    targets: Targets
    prices: Doubles  # in nats, for each literal
    term_price: float  # for each term
    signs: Indices  # for each literal, the sign that the weight of a term with it must have, or 0
    max_conditions: int
    max_rules: int

    @cached_property
    def _singles(self) -> Indices:
        """A table of the constant, and of one literal for each atom that may be used."""
        table = np.full((1 + np.isfinite(self.prices[::2]).sum(), TUNING.longest), NO_LITERAL)
        table[1:, -1] = 2 * np.flatnonzero(np.isfinite(self.prices[::2]))
        return table

    @cached_property
    def _proposer(self) -> Proposer:
        masks, prices = by_word(self.stock.covers(self._singles)), np.append(self.prices, 0)
        return Proposer(self.stock, prices, self._singles[1:, -1], masks, self.targets.freedom)

    @cached_property
    def _pool_of_singles(self) -> Pool:
        return self._pool(self._singles)

    def _pool(self, table: Indices) -> Pool:
        prices, signs = self._proposer.prices[table].sum(axis=1), np.append(self.signs, 0)[table]
        rises, falls = (signs > 0).any(axis=1), (signs < 0).any(axis=1)
        return Pool(
            by_word(self.stock.covers(table)),
            np.where(rises & falls, np.inf, prices + self.term_price),
            (table != NO_LITERAL).sum(axis=1),
            np.subtract(rises, falls, dtype=np.int64),
        )

    def price(self, term: Term) -> float:
        return math.fsum(self.prices[literal] for literal in term) + self.term_price

    def _cost(self, found: Sum) -> float:
        ridge = ridges(len(found.terms), found.ridge)
        return found.fitted.loss + penalty(found.fitted.weights, ridge) + sum(map(self.price, found.terms))

    def signs_of(self, terms: Sequence[Term]) -> Indices:
        return np.sign([self.signs[list(term)].sum() for term in terms]).astype(np.int64)

    def allows(self, term: Term) -> bool:
        return self.price(term) < np.inf and not {1, -1} <= {self.signs[literal] for literal in term}

    def refitted(self, terms: list[Term], weights: Doubles, ridge: float) -> Sum:
        design, signs = self.stock.design(terms), self.signs_of(terms)
        return Sum(terms, fit_with_signs(design, self.targets, weights, ridge, signs), ridge)

    def pruned(self, now: Sum) -> Sum:
        """Without the terms that do not pay, each tried by a true refit."""
        while len(now.terms) > 1:
            prices = np.array(list(map(self.price, now.terms[1:])))
            place = 1 + int((margins := now.fitted.worths(self.targets)[1:] - prices).argmin())
            if margins.min() > _SURE_MARGIN:
                break
            weights = np.delete(now.fitted.without(place).weights, place, axis=1)
            trial = self.refitted(now.terms[:place] + now.terms[place + 1 :], weights, now.ridge)
            if self._cost(trial) > self._cost(now):
                break
            now = trial
        return now

    def without_twins(self, now: Sum, slack_ridge: float) -> Sum:
        """A ridge favours sharing a large weight between twins, so prune under a slack one."""
        slack = self.pruned(self.refitted(now.terms, now.fitted.weights, min(now.ridge, slack_ridge)))
        return (
            now if slack.terms == now.terms else self.refitted(slack.terms, slack.fitted.weights, now.ridge)
        )

    def _leads(self, savings: Doubles) -> list[int]:
        """The best plain literals that were not chosen, on different columns: they may pay in a pair."""
        literals = self._proposer.literals
        savings = np.where(self.stock.plain[literals], savings[1 : len(self._singles)], -np.inf)
        literals = literals[np.argsort(-savings, kind="stable")[:_LEADS_SEEN]]
        firsts = np.sort(np.unique(self.stock.features[literals], return_index=True)[1])
        return list(literals[firsts[: TUNING.leads]].tolist())

    def _round(
        self, now: Sum, leads: Sequence[int], moves: int, needed: set[Term]
    ) -> tuple[list[Term], Doubles, list[int]]:
        """Better terms by the quadratic model, their weights there, and the next leads."""
        slope, curvature = map(Summable.of, self.targets.slopes(now.fitted.scores))
        weights, singles = now.fitted.weights, self._singles
        longer = self._proposer.longer_terms(now.terms, weights, now.ridge, leads, slope, curvature)
        table, later = np.concatenate([singles, longer]), count(len(singles))
        chosen = [
            next(later) if len(term) > 1 else int(singles[:, -1].searchsorted(term[0])) if term else 0
            for term in now.terms
        ]
        pool = self._pool_of_singles.joined(self._pool(longer))
        exchange = Exchange.of(pool, chosen, weights, slope, curvature, now.ridge, self.targets.freedom)
        exchange.fixed = {at for at, term in zip(chosen, now.terms, strict=True) if term in needed}
        room = min(self.max_conditions, now.size + TUNING.growth)
        while exchange.move(room, self.max_rules, moves > 0, room == self.max_conditions):
            moves -= 1
        terms = [tuple(row[row != NO_LITERAL].tolist()) for row in table[exchange.chosen]]
        return terms, exchange.solved()[0], self._leads(exchange.adding)

    def _with_likeliest_ridge(self, now: Sum) -> Sum:
        """MacKay's update: a strong ridge where weights are small, and a weak one where labels are crisp."""
        weights, variances = now.fitted.weights[:, 1:], now.fitted.variances[:, 1:]
        determined = (1 - now.ridge * variances).sum() * self.targets.freedom
        ridge = (determined + 1) / ((weights**2).sum() + 1 / TUNING.first_ridge)
        ridge = min(max(ridge, TUNING.least_ridge), TUNING.most_ridge)
        return now if 0.8 < ridge / now.ridge < 1.25 else self.refitted(now.terms, now.fitted.weights, ridge)

    def search(self, now: Sum, rounds: int, adapts: bool, proceed: Callable[[int], bool]) -> Sum:
        """The cheapest sum found from `now`. If it `adapts`, the ridge follows the weights."""
        if len(self._singles) == 1:
            return now
        leads = [] if now.size else self._round(now, [], 0, set())[2]  # so that pairs compete from the start
        moves, needed = TUNING.moves, set[Term]()
        for done in range(rounds):
            if not proceed(done):
                break
            terms, weights, leads = self._round(now, leads, moves, needed)
            if set(terms) == set(now.terms):
                if done or not now.size:  # or else this round had no leads
                    break
                continue
            trial = self.refitted(terms, weights, now.ridge)
            saved = self._cost(now) - self._cost(trial)
            if saved > 0:
                now = self._with_likeliest_ridge(trial) if adapts else trial
                if saved < TUNING.settled:
                    break
            elif lost := set(now.terms) - set(terms):
                # The quadratic model does not see rows that are beyond doubt, and so what they would lose.
                needed |= lost
            elif not (moves := moves // 3):
                break
        return self.pruned(now) if needed else now
