"""The search for the list of rules that minimises its bits plus the price of its exceptions.

The price of e exceptions is concave in e, so a move that pays at the current marginal price also lowers the
exact objective. The kernels therefore see one price an error; this module sets it, ruins and regrows parts
of the list, and keeps a result only if the exact objective fell. Budgets count work, so results repeat.
"""

from __future__ import annotations

import math
import random
from collections.abc import Sequence

import attrs
import numpy as np

from aether._arrays import Doubles, Indices
from aether._search.bitboard import Bitboard
from aether._search.layout import FIRST, LABEL, LENGTH, SIGNATURE, Layout, Rules, Words, as_rules, lines_of
from aether._search.list_kernels import Workspace, grow_or_revise
from aether._search.objective import Effort
from aether._search.rule_lists import Plan, condition_count, labels_of, plan_bits
from aether._search.tuning import TUNING
from aether._search.vocabulary import Vocabulary, spans_columns

_WAYS = ("one", "any", "any", "label", "atom", "atom", "swap", "swap", "default")
_TIE = 1e-6
_MOST_BATCHES = 200
_NOTHING = np.empty(0)


@attrs.frozen
class Errors:
    """What is minimised: `thrift` times the bits of the rules, plus the price of the exceptions."""

    labels: int
    total: float
    exception_bits: float | None = None  # a fixed price, where each exception must be named
    thrift: float = 1.0
    condition_bits: float = 0.0  # added for each condition, to keep long lists readable
    spanning: float = 1.0  # how many times its bits a condition over several columns costs
    only: int | None = None  # of two labels, the one that every rule gives; the other is the default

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
            max((self.exceptions(more) - self.exceptions(fewer)) / (more - fewer), TUNING.least_price)
            / self.thrift
        )

    def marginal(self, errors: float, unit: float) -> float:
        """The price of the last `unit` of the errors, or of the first if there are none."""
        return self.slope(max(errors - unit, 0), max(errors, unit))

    def cost(self, plan: Plan, counts: Doubles) -> float:
        errors = counts.sum() - counts[np.arange(len(plan)), labels_of(plan)].sum()
        bits = plan_bits(plan, self.labels) + self.condition_bits * condition_count(plan)
        bits += (self.spanning - 1) * sum(c.bits for _, each in plan for c in each if spans_columns(c))
        return bits * self.thrift + self.exceptions(max(float(errors), 0.0))

    def search(self, vocabulary: Vocabulary, layout: Layout, start: Rules, effort: Effort) -> list[Rules]:
        prices = vocabulary.prices
        if self.spanning != 1:
            prices = np.where(vocabulary.spans, prices * self.spanning, prices)
        # A condition also costs the bit that announces it.
        return self._search(
            vocabulary.masks, prices + 1 + self.condition_bits, vocabulary.groups, layout, start, effort
        )

    def _search(
        self, masks: Words, costs: Doubles, groups: Indices, layout: Layout, start: Rules, effort: Effort
    ) -> list[Rules]:
        """On many rows, each step is dear. So the search starts from the best list for a sample."""
        is_piloted = not len(start) and self.exception_bits is None and len(layout.valid) > TUNING.pilot_words
        if is_piloted:
            sample, kept = layout.thinned(TUNING.pilot_share)
            if is_piloted := 2 * len(kept) < len(layout.valid):  # each rare label keeps its word
                pilot = attrs.evolve(self, total=float(sample.weights(sample.valid).sum()))
                quiet = attrs.evolve(effort, watch=lambda _: effort.watch(0.0))
                start = pilot._search(masks.take(kept, axis=1), costs, groups, sample, start, quiet)[0]
        board = Bitboard.of(masks, costs, groups, layout, 1 + math.log2(self.labels))
        return Search(self, board, layout, effort).run(start, is_piloted)


@attrs.frozen(eq=False)
class _State:
    rules: Rules
    errors: int
    cost: float


@attrs.define
class Search:
    """One search over one board."""

    objective: Errors
    board: Bitboard
    layout: Layout
    effort: Effort
    _random: random.Random = attrs.field(init=False, factory=lambda: random.Random(0))
    _budget: float = attrs.field(init=False, default=math.inf)

    def _go_on(self) -> bool:
        return self.effort.watch(min(self.board.work[0] / self._budget, 1))

    def _set_price(self, price: float) -> None:
        gain_scale = max(1 / self.objective.thrift, price / 4)
        self.board = self.board._replace(
            error_price=price * self.layout.unit, gain_scale=gain_scale * self.layout.unit
        )

    def _marginal(self, errors: int) -> float:
        return self.objective.marginal(errors * self.layout.unit, self.layout.unit)

    def _worked_on(
        self, rules: Rules, count: int, hopes: Doubles, places: Doubles
    ) -> tuple[Rules, float, int]:
        space, room = Workspace.of(self.board, rules, hopes, places), self.effort.max_conditions
        count, bits, errors = grow_or_revise(self.board, space, count, room - sum(rules[:, LENGTH].tolist()))
        return rules[space.order[:count]], bits, errors

    def _revise(self, rules: Rules) -> _State:
        rules, bits, errors = self._worked_on(rules, len(rules), _NOTHING, _NOTHING)
        cost = bits * self.objective.thrift + self.objective.exceptions(errors * self.layout.unit)
        return _State(rules, errors, cost)

    def _grow(self, rules: Rules, hopes: Doubles, places: Doubles, most: int) -> Rules:
        spare = max(min(most, self.effort.max_rules + 1 - len(rules)), 0)
        longer = np.concatenate([rules, np.zeros((spare, rules.shape[1]), np.int64)])
        return self._worked_on(longer, len(rules), hopes.ravel(), places)[0]

    def _hopes(self, labels: Sequence[int] | range, places: int) -> Doubles:
        hopes = np.zeros((self.objective.labels, places))
        hopes[labels if self.objective.only is None else [self.objective.only]] = np.inf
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

    def _descend(self, rules: Rules) -> _State:
        """Grow in ever larger batches, at the price that errors would have if half were fixed."""
        self._set_price(price := self._marginal(0))
        state, places = self._revise(rules), np.array([1.0, 0.0])
        hopes, fresh = self._hopes(range(self.objective.labels), 2), True
        for _ in range(_MOST_BATCHES):
            if not state.errors or not self._go_on():
                break
            weight = state.errors * self.layout.unit
            self._set_price(price := self.objective.slope(weight / 2, weight))
            grown = self._grow(state.rules, hopes, places, 4 + min(len(state.rules) // 2, 64))
            added, before = len(grown) > len(state.rules), state
            if added:
                state = self._revise(grown)
            if fresh and state.errors >= before.errors:
                break
            if fresh := not (added and hopes.any()):
                hopes = self._hopes(range(self.objective.labels), 2)
        return self._promoted(self._settle(state, price))

    def _promoted(self, state: _State) -> _State:
        """A first rule that holds nearly everywhere is cheaper as the default."""
        while len(state.rules) > 1 and self.objective.only is None:
            literals = state.rules[1, FIRST : FIRST + state.rules[1, LENGTH]]
            cover = np.bitwise_and.reduce(
                [self.board.valid, *self.board.masks[literals >> 1] ^ -(literals & 1)[:, None]]
            )
            if self.layout.weights(cover).sum() < TUNING.widely * self.layout.weights(self.board.valid).sum():
                break
            rules = state.rules[1:].copy()
            rules[0, LENGTH] = 0
            if (shorter := self._revise(rules)).cost >= state.cost:
                break
            state = shorter
        return state

    def _ruin(self, rules: Rules, way: str) -> tuple[Rules, list[int], Indices]:
        """Some of the rules, the labels to regrow, and literals to do without meanwhile."""
        draw, count, every, rules = self._random, len(rules), range(self.objective.labels), rules.copy()
        regrow = list(every) if len(every) <= 3 else [draw.choice(every)]
        if count == 1:
            return rules, regrow, rules[0, :0]
        labels, literals = zip(*lines_of(rules), strict=True)
        # Only a rule with conditions to spare can be the exception to another.
        [victim] = draw.choices(range(count), [len(each) ** (5 if way == "swap" else 1) for each in literals])
        literal, gone = draw.choice(literals[victim]), {victim}
        if way == "label":
            kin = [at for at, label in enumerate(labels) if label == labels[victim]]
        else:
            kin = [at for at, each in enumerate(literals) if literal in each or literal ^ 1 in each]
        if way in ("label", "atom"):  # such rules are the ones that could merge
            gone.update(draw.sample(kin, min(len(kin), draw.randint(2, 6))))
        elif way == "any":
            gone.update(draw.sample(range(count), min(count, draw.randint(1, 3))))
        elif way in ("swap", "default") and self.objective.only is None and count < TUNING.long_list:
            # The victim's label becomes the rule, and what was the rule becomes the exception.
            heir = 0 if way == "default" else min(kin, key=lambda at: (at == victim, len(literals[at])))
            regrow.append(labels[heir])
            rules[heir, LABEL] = labels[victim]
        regrow += [int(rules[at, LABEL]) for at in gone if at]
        banned = np.array([literal] * (draw.random() < 0.4 and way != "swap"), np.int64)
        return rules[[at for at in range(count) if not at or at not in gone]], regrow, banned

    def _rebuild(self, state: _State, way: str) -> _State:
        rules, labels, banned = self._ruin(state.rules, way)
        draw, costs, marginal = self._random, self.board.costs, self._marginal(state.errors)
        self._set_price(marginal * draw.choice((1, 1, 1.5, 3)))
        self.board = self.board._replace(caution=draw.choice((0.0, 0.0, 0.5, 0.9)))
        if way == "swap" or draw.random() < 0.3:
            rules = self._revise(rules).rules
        saved = costs[banned & 1, banned >> 1]
        costs[banned & 1, banned >> 1] = np.inf
        if len(rules) > TUNING.long_list:
            places = np.array([draw.choice((1.0, 0.0, draw.random()))])
        else:
            places = np.array([1.0, draw.choice((0, draw.random()))])
        rules = self._grow(rules, self._hopes(labels, len(places)), places, 12)
        costs[banned & 1, banned >> 1] = saved
        self._set_price(marginal)
        return self._settle(self._revise(rules), marginal)

    def _defaults(self) -> list[int]:
        if self.objective.only is not None:
            return [1 - self.objective.only]
        weights = np.bincount(self.board.labels, self.layout.weights(self.board.valid))
        return [
            int(label) for label in np.argsort(-weights, kind="stable")[: TUNING.defaults] if weights[label]
        ]

    def _first(self, start: Rules) -> _State:
        """The best descent: from `start`, or else from each likely default while that is cheap."""
        defaults, work = self._defaults(), self.board.work
        self._set_price(1.0)
        best = self._revise(as_rules([(defaults[0], [])]))
        for rules in [start] if len(start) else [as_rules([(default, [])]) for default in defaults]:
            state = self._descend(rules)
            best = state if state.cost < best.cost - _TIE else best
            # A longer list has more parts to rework.
            rework = self.effort.scale * min(work[0] * (2 + len(best.rules) / 8), TUNING.most_rework)
            self._budget = min(self._budget, self.effort.work + work[0] + rework)
            if work[0] > self._budget / 2:
                break
        return best

    def run(self, start: Rules, is_piloted: bool = False) -> list[Rules]:
        """The best list found, and the others found that cost the same."""
        current = best = self._first(start)
        patience = TUNING.patience * self.effort.scale
        if is_piloted and len(best.rules) <= len(start):  # more rows showed no more rules
            patience *= TUNING.confirmed
        tied, idle, work = {_key(best): best}, 0, self.board.work
        while work[0] < self._budget and self._go_on():
            work[0] += TUNING.round_work
            overdue = idle - patience * (1 + len(best.rules) / 6)
            if overdue < 0:
                state = self._rebuild(current, self._random.choice(_WAYS))
            elif overdue < patience and self.objective.exception_bits:  # swaps find ties
                state = self._rebuild(self._random.choice(list(tied.values())), "swap")
            else:
                break
            # A list that keeps growing back is seldom bettered, which matters once rounds are dear.
            is_dear = work[0] > self.effort.work and not self.objective.exception_bits
            idle += TUNING.regrowth if is_dear and abs(state.cost - best.cost) < _TIE else 1
            if state.cost < best.cost - _TIE:
                state = self._promoted(state)
            if state.cost < max(current.cost + _TIE, best.cost + TUNING.drift):
                current = state
            if state.cost < best.cost - _TIE:
                best, tied, idle = state, {}, 0
            if state.cost < best.cost + _TIE and len(tied) < TUNING.ties:
                tied.setdefault(_key(state), state)
        return [state.rules for state in tied.values()]


def _key(state: _State) -> object:
    return frozenset((label, frozenset(literals)) for label, literals in lines_of(state.rules))
