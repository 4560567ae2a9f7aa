"""The search for a short sum of terms: propose, exchange on a quadratic model, refit, and keep what pays."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import attrs
import numpy as np

from aether._scoring.exchange import Exchange, Pool, ridges
from aether._scoring.stock import Stock, Summable, Term, by_word
from aether._scoring.tuning import TUNING
from aether._search.layout import Words
from aether._search.logistic import Design, Fitted, Targets, fit, penalty
from aether.domains._base import Codes, Indices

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


def fit_with_signs(design: Design, targets: Targets, weights: Codes, ridge: float, signs: Indices) -> Fitted:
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
    prices: Codes  # in nats, for each literal
    term_price: float  # for each term
    signs: Indices  # for each literal, the sign that the weight of a term with it must have, or 0
    max_conditions: int
    max_rules: int

    @cached_property
    def _atoms(self) -> Indices:
        return np.flatnonzero(np.isfinite(self.prices[::2]))

    @cached_property
    def _singles(self) -> list[Term]:
        return [(2 * atom,) for atom in self._atoms.tolist()]

    @cached_property
    def _masks(self) -> Words:
        """Of the constant, and then of each atom that may be used."""
        return np.concatenate([self.stock.valid[None], self.stock.masks[2 * self._atoms]])

    @cached_property
    def _by_word(self) -> Words:
        return by_word(self._masks)

    def _pool(self, longer: Sequence[Term]) -> Pool:
        """The constant, every single literal, and then the `longer` terms."""
        widest = max(map(len, longer), default=1)
        literals = np.full((len(self._masks) + len(longer), widest), -1)
        literals[1 : len(self._masks), 0] = 2 * self._atoms
        if longer:
            literals[len(self._masks) :] = [term + (-1,) * (widest - len(term)) for term in longer]
        there = literals >= 0
        prices = np.where(there, self.prices[literals], 0).sum(axis=1) + self.term_price
        signs = self.signs[literals] * there
        rises, falls = (signs > 0).any(axis=1), (signs < 0).any(axis=1)
        prices[rises & falls] = np.inf
        masks = np.concatenate([self._masks, self.stock.covers(longer)])
        return Pool(masks, prices, there.sum(axis=1), rises.astype(np.int64) - falls)

    def price(self, term: Term) -> float:
        return math.fsum(self.prices[literal] for literal in term) + self.term_price

    def _cost(self, found: Sum) -> float:
        ridge = ridges(len(found.terms), found.ridge)
        return found.fitted.loss + penalty(found.fitted.weights, ridge) + sum(map(self.price, found.terms))

    def signs_of(self, terms: Sequence[Term]) -> Indices:
        return np.sign([self.signs[list(term)].sum() for term in terms]).astype(np.int64)

    def allows(self, term: Term) -> bool:
        return self.price(term) < np.inf and not {1, -1} <= {self.signs[literal] for literal in term}

    def refitted(self, terms: list[Term], weights: Codes, ridge: float) -> Sum:
        design, signs = self.stock.design(terms), self.signs_of(terms)
        return Sum(terms, fit_with_signs(design, self.targets, weights, ridge, signs), ridge)

    def pruned(self, now: Sum) -> Sum:
        """Without the terms that only the ridge wants: it favours sharing a large weight between twins."""
        slack = self.refitted(now.terms, now.fitted.weights, now.ridge * TUNING.slack)
        while len(slack.terms) > 1:
            prices = np.array(list(map(self.price, slack.terms[1:])))
            place = 1 + int((slack.fitted.worths(self.targets)[1:] - prices).argmin())
            covariance, weights = slack.fitted.covariance[:, place], slack.fitted.weights
            weights = weights - covariance * (weights[:, place] / covariance[:, place])[:, None]
            terms = slack.terms[:place] + slack.terms[place + 1 :]
            if self._cost(
                trial := self.refitted(terms, np.delete(weights, place, 1), slack.ridge)
            ) > self._cost(slack):
                break
            slack = trial
        return (
            now if slack.terms == now.terms else self.refitted(slack.terms, slack.fitted.weights, now.ridge)
        )

    def _parents(self, terms: Sequence[Term], leads: Sequence[int]) -> Iterator[tuple[Term, int]]:
        """What to extend by one literal, with the place of the term that the result may replace, or 0."""
        for place, term in enumerate(terms[1:], 1):
            if len(term) < TUNING.longest:
                yield term, 0
            if len(term) == 1:
                yield (term[0] ^ 1,), 0
            else:
                yield from ((term[:at] + term[at + 1 :], place) for at in range(len(term)))
        yield from (((literal ^ side,), 0) for literal in leads for side in (0, 1))

    def _proposals(
        self, now: Sum, leads: Sequence[int], slope: Summable, curvature: Summable
    ) -> Iterator[Term]:
        """Each parent, and its most promising extensions."""
        pairs = [
            pair for pair in dict.fromkeys(self._parents(now.terms, leads)) if self.price(pair[0]) < np.inf
        ]
        if not pairs:
            return
        parents, replaced = [parent for parent, _ in pairs], np.array([place for _, place in pairs])
        covers = self.stock.covers(parents)
        pulls, stiffness = slope.over(covers, self._by_word), curvature.over(covers, self._by_word)
        if len(edits := np.flatnonzero(replaced)):  # judged as if the term that they replace were gone
            own = curvature.over(self.stock.covers([now.terms[at] for at in replaced[edits]]), self._by_word)
            pulls[:, edits] += now.fitted.weights[:, replaced[edits], None] * own
        all_pull, pulls = pulls[:, :, :1], pulls[:, :, 1:]
        all_stiffness, stiffness = stiffness[:, :, :1], stiffness[:, :, 1:]
        share = stiffness / (all_stiffness + 1e-9)
        # An extension gains `as_split` if its parent has a weight of its own, and `alone` if not.
        as_split = ((pulls - all_pull * share) ** 2 / (stiffness * (1 - share) + now.ridge)).sum(axis=0)
        count = min(TUNING.children, len(self._atoms))
        for side in (0, 1):
            pull, stiff = (all_pull - pulls, all_stiffness - stiffness) if side else (pulls, stiffness)
            alone = (pull**2 / (stiff + now.ridge)).sum(axis=0)
            literals = 2 * self._atoms + side
            savings = (as_split + alone) * (self.targets.freedom / 4) - self.prices[literals]
            best = literals[np.argpartition(-savings, count - 1, axis=1)[:, :count]].tolist()
            for parent, additions in zip(parents, best, strict=True):
                yield from (tuple(sorted({*parent, literal})) for literal in additions)
        yield from parents

    def _leads(self, savings: Codes) -> list[int]:
        """The best single literals that were not chosen, of different groups: they may pay in a pair."""
        literals = 2 * self._atoms[np.argsort(-savings[1 : len(self._masks)], kind="stable")]
        firsts = np.sort(np.unique(self.stock.groups(literals), return_index=True)[1])
        return list(literals[firsts[: TUNING.leads]].tolist())

    def _round(self, now: Sum, leads: Sequence[int], moves: int) -> tuple[list[Term], Codes, list[int]]:
        """Better terms by the quadratic model, their weights there, and the next leads."""
        slope, curvature = map(Summable.of, self.targets.slopes(now.fitted.scores))
        proposed = (*now.terms, *self._proposals(now, leads, slope, curvature))
        longer = [term for term in dict.fromkeys(proposed) if len(term) > 1]
        terms = [(), *self._singles, *longer]
        chosen = [terms.index(term) for term in now.terms]
        exchange = Exchange.of(
            self._pool(longer), chosen, now.fitted.weights, slope, curvature, now.ridge, self.targets.freedom
        )
        room = min(self.max_conditions, now.size + TUNING.growth)
        while exchange.move(room, self.max_rules, moves > 0, room == self.max_conditions):
            moves -= 1
        leads = [] if exchange.adding is None else self._leads(exchange.adding)
        return [terms[index] for index in exchange.chosen], exchange.solved()[0], leads

    def _with_likeliest_ridge(self, now: Sum) -> Sum:
        """MacKay's update: a strong ridge where weights are small, and a weak one where labels are crisp."""
        weights, variances = now.fitted.weights[:, 1:], now.fitted.variances[:, 1:]
        determined = (1 - now.ridge * variances).sum() * self.targets.freedom
        ridge = (determined + 1) / ((weights**2).sum() + 1 / TUNING.first_ridge)
        ridge = min(max(ridge, TUNING.least_ridge), TUNING.most_ridge)
        return now if 0.8 < ridge / now.ridge < 1.25 else self.refitted(now.terms, now.fitted.weights, ridge)

    def search(self, now: Sum, rounds: int, adapts: bool, proceed: Callable[[int], bool]) -> Sum:
        """The cheapest sum found from `now`. If it `adapts`, the ridge follows the weights."""
        leads: list[int] = []
        moves = TUNING.moves
        for done in range(rounds):
            if not len(self._atoms) or not proceed(done):
                break
            terms, weights, leads = self._round(now, leads, moves)
            if set(terms) == set(now.terms):
                if done:  # the first round had no leads
                    break
                continue
            trial = self.refitted(terms, weights, now.ridge)
            if self._cost(trial) < self._cost(now):
                now = self._with_likeliest_ridge(trial) if adapts else trial
                moves = min(2 * moves, TUNING.moves)
            elif not (moves := moves // 3):  # the quadratic model was trusted too far
                break
        return now
