"""The search for the list of rules that minimises its bits plus the price of its exceptions.

The price of e exceptions is concave in e, so a move that pays at the current marginal price also lowers the
exact objective. The kernels therefore see one price an error; this module sets it, ruins and regrows parts
of the list, and keeps a result only if the exact objective fell. Budgets count work, so results repeat.
"""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Sequence

import attrs
import numpy as np

from aether._learning.board import FIRST, LABEL, LENGTH, LONGEST_RULE, SIGNATURE, Board, Layout
from aether._learning.vocabulary import Vocabulary
from aether._limits import MAX_RULES
from aether.domains._base import Codes, Indices

Draft = list[tuple[int, list[int]]]
"""Labels with their literals; the default comes first."""
Watcher = Callable[[float], bool]
"""Is told the share of the work that is done, and answers whether to go on."""

import os

_P = lambda k, d: float(os.environ.get(k, d))
_WIDTH = int(_P("WIDTH", 5))
_LEAST_PRICE = 0.05
_MOST_DEFAULTS = 3


@attrs.frozen
class Objective:
    """What is minimised: `thrift` times the bits of the rules, plus the price of the exceptions."""

    labels: int
    total: float
    exception_bits: float | None = None  # a fixed price, where each exception must be named
    thrift: float = 1.0
    condition_bits: float = 0.0  # added for each condition, to keep long lists readable

    def exceptions(self, errors: float) -> float:
        if self.exception_bits is not None:
            return errors * self.exception_bits
        n = self.total
        e = min(errors, n * (1 - 1 / self.labels))  # past chance, more errors must not get cheaper
        choices = (math.lgamma(n + 1) - math.lgamma(e + 1) - math.lgamma(n - e + 1)) / math.log(2)
        return choices + e * math.log2(max(self.labels - 1, 1)) + 2 * math.log2(e + 1) + errors - e

    def slope(self, fewer: float, more: float) -> float:
        """The mean price of an error between two counts, in bits of rules."""
        return (
            max((self.exceptions(more) - self.exceptions(fewer)) / (more - fewer), _LEAST_PRICE) / self.thrift
        )


@attrs.frozen
class Effort:
    """When to stop: after `patience` rounds without gain, or when `work` is spent beyond the first descent."""

    work: float
    patience: int
    max_rules: int = MAX_RULES
    max_conditions: int = MAX_RULES * LONGEST_RULE
    watch: Watcher = lambda done: True


@attrs.frozen(eq=False)
class _State:
    rules: Indices
    errors: int
    cost: float


@attrs.define
class Search:
    """One search over one vocabulary. With `only`, the rules all have that label and the default is fixed."""

    vocabulary: Vocabulary
    layout: Layout
    objective: Objective
    effort: Effort
    only: int | None = None
    out_of_time: bool = False
    _board: Board = attrs.field(init=False)
    _random: random.Random = attrs.field(init=False, factory=lambda: random.Random(0))
    _budget: float = attrs.field(init=False, default=math.inf)

    def __attrs_post_init__(self) -> None:
        masks, layout, objective = self.vocabulary.masks, self.layout, self.objective
        costs = self.vocabulary.prices + 1 + objective.condition_bits
        settings = np.array([0, 1 + math.log2(objective.labels), 0, 0])
        by_word, work = np.ascontiguousarray(masks.T), np.zeros(1, np.int64)
        groups = self.vocabulary.groups
        self._board = Board(
            masks, by_word, costs, groups, layout.valid, layout.labels, layout.shifts, settings, work
        )

    def _go_on(self) -> bool:
        self.out_of_time = self.out_of_time or not self.effort.watch(
            min(self._board.work[0] / self._budget, 1)
        )
        return not self.out_of_time

    def _set_price(self, price: float) -> None:
        unit = self.layout.unit
        self._board.settings[0] = price * unit
        self._board.settings[2] = max(1 / self.objective.thrift, price / 4) * unit

    def _marginal(self, errors: int) -> float:
        weight, unit = errors * self.layout.unit, self.layout.unit
        return self.objective.slope(max(weight - unit, 0), max(weight, unit))

    def _room(self, rules: Indices) -> int:
        return self.effort.max_conditions - int(rules[:, LENGTH].sum())

    def _scratch(self, count: int) -> tuple[Indices, Indices]:
        return np.empty((count, len(self.layout.valid) + 1), np.int64), np.arange(count)

    def _revise(self, rules: Indices) -> _State:
        from aether._learning.list_kernels import revise

        covers, order = self._scratch(len(rules))
        count, bits, errors = revise(self._board, rules, covers, order, len(rules), self._room(rules))
        cost = bits * self.objective.thrift + self.objective.exceptions(errors * self.layout.unit)
        return _State(rules[order[:count]], errors, cost)

    def _grow(self, rules: Indices, hopes: Codes, places: Codes, most: int) -> Indices:
        from aether._learning.list_kernels import grow

        spare = np.zeros(
            (max(min(most, self.effort.max_rules + 1 - len(rules)), 0), rules.shape[1]), np.int64
        )
        longer = np.concatenate([rules, spare])
        covers, order = self._scratch(len(longer))
        count = grow(self._board, longer, covers, order, len(rules), hopes, places, _WIDTH, self._room(rules))
        return np.asarray(longer[order[:count]])

    def _hopes(self, labels: Sequence[int] | range, places: int) -> Codes:
        hopes = np.zeros((self.objective.labels, places))
        hopes[labels if self.only is None else [self.only]] = np.inf
        return hopes

    def _settle(self, state: _State, price: float) -> _State:
        """Revise until the price that the rules were judged at is the marginal price of their errors."""
        for _ in range(4):
            if 0.9 < (marginal := self._marginal(state.errors)) / price < 1.1:
                break
            self._set_price(price := marginal)
            rules = state.rules.copy()
            rules[:, SIGNATURE] = 0
            state = self._revise(rules)
        return state

    def _descend(self, rules: Indices) -> _State:
        """Grow in ever larger batches, at the price that errors would have if most were fixed."""
        self._set_price(price := self._marginal(0))
        state, places = self._revise(rules), np.array([1.0, 0.0])
        hopes, fresh = self._hopes(range(self.objective.labels), 2), True
        for _ in range(200):
            if not state.errors or not self._go_on():
                break
            weight = state.errors * self.layout.unit
            self._set_price(price := self.objective.slope(weight / _P("SEC", 2), weight))
            grown = self._grow(state.rules, hopes, places, 4 + min(len(state.rules) // 2, 64))
            added, before = len(grown) > len(state.rules), state
            if added:
                state = self._revise(grown)
            if fresh and state.errors >= before.errors:
                break
            if fresh := not (added and hopes.any()):
                hopes = self._hopes(range(self.objective.labels), 2)
        return self._settle(state, price)

    def _ruin(self, rules: Indices) -> tuple[Indices, list[int], Indices]:
        """Some of the rules, the labels to regrow, and literals to do without meanwhile."""
        draw, count, labels = self._random, len(rules), range(self.objective.labels)
        extra = list(labels) if len(labels) <= 3 else [draw.choice(labels)]
        if count == 1:
            return rules.copy(), extra, rules[0, :0]
        victim, way = draw.randrange(1, count), draw.random()
        label, literals = int(rules[victim, LABEL]), rules[victim, FIRST : FIRST + rules[victim, LENGTH]]
        gone = np.arange(count) == victim
        if way < 0.4:  # rules that share a literal, or the label, are the ones that could merge
            akin = (rules[:, FIRST:] == draw.choice(literals)) & (
                np.arange(LONGEST_RULE) < rules[:, LENGTH, None]
            )
            kin = np.flatnonzero(akin.any(axis=1) if way < 0.2 else rules[:, LABEL] == label).tolist()
            gone[draw.sample(kin, min(len(kin), draw.randint(2, 6)))] = True
        elif way < 0.7:
            gone[draw.sample(range(count), min(count, draw.randint(1, 3)))] = True
        gone[0] = False
        kept, regrow = rules[~gone], [*set(rules[gone, LABEL].tolist()), *extra]
        if way > 0.9 and self.only is None and count < 30:
            regrow.append(int(kept[0, LABEL]))
            kept[0, LABEL] = label
        return (
            kept,
            regrow,
            literals[[draw.randrange(len(literals))]] if draw.random() < 0.5 else literals[:0],
        )

    def _rebuild(self, state: _State) -> _State:
        rules, labels, banned = self._ruin(state.rules)
        draw, costs, marginal = self._random, self._board.costs, self._marginal(state.errors)
        self._set_price(marginal * draw.choice((1, 1, 1.5, 3)))
        self._board.settings[3] = draw.choice((0, 0, 0.5, 0.9))
        if draw.random() < 0.3:
            rules = self._revise(rules).rules
        saved = costs[banned & 1, banned >> 1]
        costs[banned & 1, banned >> 1] = np.inf
        places = np.array(
            [draw.choice((1.0, 0.0, draw.random()))]
            if len(rules) > 30
            else [1.0, draw.choice((0, draw.random()))]
        )
        rules = self._grow(rules, self._hopes(labels, len(places)), places, 12)
        costs[banned & 1, banned >> 1] = saved
        self._set_price(marginal)
        return self._settle(self._revise(rules), marginal)

    def _defaults(self) -> list[int]:
        if self.only is not None:
            return [1 - self.only]
        layout = self.layout
        weights = np.bincount(
            layout.labels, np.bitwise_count(layout.valid.view(np.uint64)) * 2.0**layout.shifts
        )
        return [
            int(label) for label in np.argsort(-weights, kind="stable")[:_MOST_DEFAULTS] if weights[label]
        ]

    def run(self, start: Draft | None = None) -> Draft:
        """The best list found, from `start` or else from the likeliest defaults."""
        defaults, work = self._defaults(), self._board.work
        self._set_price(1.0)
        best = self._revise(_as_array([(defaults[0], [])]))
        for draft in [start] if start else [[(default, [])] for default in defaults]:
            state = self._descend(_as_array(draft))
            best = state if state.cost < best.cost - 1e-9 else best
            self._budget = min(self._budget, work[0] * _P("MULT", 2) + self.effort.work)
            if work[0] > self._budget * 0.5:
                break
        current, idle = best, 0
        while (
            work[0] < self._budget
            and idle < self.effort.patience + 3 * len(best.rules)
            and self.effort.work
            and self._go_on()
        ):
            work[0] += 200_000  # this loop's own overhead
            state = self._rebuild(current)
            current = (
                state
                if state.cost <= current.cost + 1e-9 or state.cost < best.cost + _P("DRIFT", 4)
                else current
            )
            best, idle = (state, 0) if state.cost < best.cost - 1e-9 else (best, idle + 1)
        return [(row[LABEL], row[FIRST : FIRST + row[LENGTH]]) for row in best.rules.tolist()]


def _as_array(draft: Draft) -> Indices:
    rules = np.zeros((len(draft), FIRST + LONGEST_RULE), np.int64)
    for row, (label, literals) in zip(rules, draft, strict=True):
        row[LABEL], row[LENGTH], row[FIRST : FIRST + len(literals)] = label, len(literals), literals
    return rules
