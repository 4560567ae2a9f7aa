"""The search for the list of rules that minimises its bits plus the log loss of its lines' rates.

Here a rule may pay without changing a label. The price of a condition starts high and falls, so that the
few conditions that a reader will take go to what matters most.
"""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np

from aether._arrays import Doubles, Indices, Mask
from aether._language.conditions import Condition
from aether._search.bitboard import Bitboard
from aether._search.layout import LONGEST_RULE, Layout, Rules, Words, as_rules, lines_of
from aether._search.objective import Effort
from aether._search.risk_kernels import best_places
from aether._search.rule_lists import Plan
from aether._search.tuning import TUNING
from aether._search.vocabulary import Vocabulary, spans_columns

_Rule = tuple[int, ...]
_TIE = 1e-6
_MOST_KNOWN = 1 << 19  # gains that are remembered


@attrs.frozen
class LogLoss:
    """What is minimised: `thrift` times the bits of the conditions, plus the bits of the labels."""

    labels: int
    thrift: float
    condition_bits: float = 0.0  # added for each condition, to keep long lists readable
    spanning: float = 1.0  # how many times its bits a condition over several columns costs

    def label_bits(self, counts: Doubles) -> float:
        """The labels at each line's smoothed rates, and something for each error to keep labels right."""
        sizes = counts.sum(axis=1, keepdims=True)
        rates = (counts + TUNING.prior) / (sizes + self.labels * TUNING.prior)
        errors = sizes.sum() - counts.max(axis=1).sum()
        return float(TUNING.error_bits * errors - (counts * np.log2(rates)).sum())

    def prices(self, bits: Doubles, spans: Mask) -> Doubles:
        return np.asarray(
            (self.thrift * (bits + 1) + self.condition_bits) * np.where(spans, self.spanning, 1)
        )

    @property
    def rule_bits(self) -> float:
        return self.thrift * TUNING.rate_bits * (self.labels - 1)

    def price(self, conditions: Sequence[Condition]) -> float:
        """Of one rule."""
        bits, spans = [each.bits for each in conditions], list(map(spans_columns, conditions))
        return self.rule_bits + float(self.prices(np.array(bits), np.array(spans)).sum())

    def cost(self, plan: Plan, counts: Doubles) -> float:
        return math.fsum(self.price(conditions) for _, conditions in plan[1:]) + self.label_bits(counts)

    def search(self, vocabulary: Vocabulary, layout: Layout, start: Rules, effort: Effort) -> list[Rules]:
        # One more atom holds everywhere and costs nothing: to choose it is to add no condition.
        masks = np.concatenate([vocabulary.masks, layout.valid[None]])
        prices = np.column_stack([self.prices(vocabulary.prices, vocabulary.spans), [0, np.inf]])
        board = Bitboard.of(masks, prices, np.append(vocabulary.groups, np.iinfo(np.int32).min), layout, 0)
        search = _RiskSearch(self, board._replace(error_price=TUNING.error_bits), layout, effort)
        rules = search.run([tuple(literals) for _, literals in lines_of(start)[1:]])
        return [as_rules(list(zip(search.counts(rules).argmax(axis=1).tolist(), [(), *rules], strict=True)))]


@attrs.define(slots=False)
class _RiskSearch:
    """One search. A list is its rules' literals, since labels follow from counts."""

    objective: LogLoss
    board: Bitboard
    layout: Layout
    effort: Effort
    surcharge: float = 0.0  # on each condition
    _covers: dict[_Rule, Words] = attrs.Factory(dict)
    _known: dict[tuple[_Rule, ...], tuple[Doubles, Indices]] = attrs.Factory(dict)
    _latest: tuple[list[_Rule] | None, Words] = (None, np.empty(0, np.int64))

    @cached_property
    def _always(self) -> int:
        return 2 * (len(self.board.masks) - 1)

    @cached_property
    def _prices(self) -> Doubles:
        return self.board.costs.T.ravel()

    @cached_property
    def _groups(self) -> Indices:
        return np.asarray(2 * self.board.groups[:, None] + np.arange(2), np.int64).ravel()

    def _cover(self, rule: _Rule) -> Words:
        if not rule:
            return self.board.valid
        if rule not in self._covers:
            self._covers[rule] = self._cover(rule[:-1]) & (self.board.masks[rule[-1] >> 1] ^ -(rule[-1] & 1))
        return self._covers[rule]

    def _decided(self, rules: list[_Rule]) -> Words:
        """The rows that the default decides, and those of each rule."""
        if self._latest[0] != rules:
            covers = np.array([self.board.valid, *map(self._cover, rules)])
            covers[:-1] &= ~np.bitwise_or.accumulate(covers[:0:-1])[::-1]
            self._latest = rules, covers
        return self._latest[1]

    def counts(self, rules: list[_Rule]) -> Doubles:
        weights = self.layout.weights(self._decided(rules))
        return np.asarray(weights @ (self.board.labels[:, None] == np.arange(self.objective.labels)))

    def _bits(self, rule: _Rule) -> float:
        return self.objective.rule_bits + float(sum(self._prices[each] + self.surcharge for each in rule))

    def _cost(self, rules: list[_Rule]) -> float:
        return self.objective.label_bits(self.counts(rules)) + sum(map(self._bits, rules))

    def _room(self, rules: list[_Rule]) -> int:
        return self.effort.max_conditions - sum(map(len, rules))

    def _gains(self, rules: list[_Rule], rule: _Rule) -> tuple[Doubles, Indices]:
        """For each literal: what `rule` with it gains as a new rule, less the literal's price; and where.

        The same is asked again at each surcharge, and after each ruin that grows back.
        """
        if (key := (rule, *rules)) not in self._known:
            if len(self._known) * len(self._prices) > _MOST_KNOWN:
                self._known.clear()
            gains, places = np.empty(len(self._prices)), np.zeros(len(self._prices), np.int64)
            sums, unit = np.zeros((2 * self.objective.labels + 4, len(gains) + 1)), self.layout.unit
            best_places(
                self.board, self._decided(rules), self._cover(rule), TUNING.prior / unit, sums, gains, places
            )
            self._known[key] = gains * unit - self._prices, places
        return self._known[key]

    def _savings(self, rules: list[_Rule], rule: _Rule) -> tuple[Doubles, Indices]:
        gains, places = self._gains(rules, rule)
        savings = gains - (self._bits(rule) + self.surcharge)
        savings[self._always] += self.surcharge if rule else -np.inf
        return savings, places

    def _with_new_rule(self, rules: list[_Rule]) -> list[_Rule]:
        """The list with the rule that saves most, by a beam; the same list if none pays."""
        best, longer = _TIE, rules
        beam: list[_Rule] = [()]
        for _ in range(min(self._room(rules), TUNING.risk_depth)):
            children = []
            for rule in beam:
                savings, places = self._savings(rules, rule)
                savings[self._always] = -np.inf
                for _ in range(TUNING.risk_width):
                    literal = int(savings.argmax())
                    if savings[literal] > best:
                        best, longer = savings[literal], _inserted(rules, places[literal], (*rule, literal))
                    if savings[literal] > -np.inf:
                        children.append((savings[literal], (*rule, literal)))
                    savings[self._groups == self._groups[literal]] = -np.inf
            beam = [rule for _, rule in sorted(children, reverse=True)[: TUNING.risk_width]]
        return longer

    def _with_revised(self, others: list[_Rule], rule: _Rule) -> list[_Rule]:
        """The others with `rule` at its best place, after one literal was dropped, added or replaced."""
        best, revised = 0.0, others
        bases = [rule[:at] + rule[at + 1 :] for at in range(len(rule))]
        if self._room(others) > len(rule) < LONGEST_RULE:
            bases.append(rule)
        for base in bases:
            savings, places = self._savings(others, base)
            literal = int(savings.argmax())
            if savings[literal] > best + _TIE:
                better = base if literal == self._always else (*base, literal)
                best, revised = savings[literal], _inserted(others, places[literal], better)
        return revised

    def _revised(self, rules: list[_Rule]) -> list[_Rule]:
        for rule in rules[:]:
            if rule in rules:
                rules = self._with_revised([other for other in rules if other != rule], rule)
        return rules

    def _grown(self, rules: list[_Rule]) -> list[_Rule]:
        while len(rules) < self.effort.max_rules and (longer := self._with_new_rule(rules)) != rules:
            rules = longer
        return rules

    def _annealed(self) -> list[_Rule]:
        rules: list[_Rule] = []
        surcharge = float(self._savings(rules, ())[0].max()) / 4
        while surcharge > TUNING.least_surcharge and self._room(rules) > 0:
            self.surcharge = surcharge
            if (grown := self._grown(rules)) != rules:
                rules = self._revised(grown)
            surcharge /= TUNING.cooling
        self.surcharge = 0
        return rules

    def run(self, start: list[_Rule]) -> list[_Rule]:
        """Improve `start`, or else build a list from nothing; then ruin and regrow parts of it."""
        best = start or self._annealed()
        if (grown := self._grown(best)) != start:
            best = self._revised(grown)
        draw, cost = random.Random(0), self._cost(best)
        for _ in range(round(TUNING.risk_rounds * self.effort.scale)):
            if not best or not self.effort.watch(1.0):
                break
            gone = draw.sample(best, min(len(best), draw.randint(2, 3)))
            trial = self._revised(self._grown(self._revised([rule for rule in best if rule not in gone])))
            if (lower := self._cost(trial)) < cost - _TIE:
                best, cost = trial, lower
        return best


def _inserted(rules: list[_Rule], place: int, rule: _Rule) -> list[_Rule]:
    return [*rules[:place], rule, *rules[place:]]
