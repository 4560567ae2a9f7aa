"""What a scorecard, its learner and `evaluate` promise, on every small case."""

import math
from functools import cache
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import strategies as st

from aether import Scorecard, ScoreRule, evaluate, learn_scorecard
from aether._scoring.head_starts import by_costs
from proofs.spaces import exhaust
from proofs.theorem import exhaustive, theorem

SUM = "Scorecard: a total is the sum of the points of the rules that hold, and fixes the chances"
COSTS = "Scorecard: of two labels, it predicts the one that would cost more to miss"
MONOTONE = "learn_scorecard: the chance of the event is monotone in each column that it was asked to be"
CAPS = "learn_scorecard: it keeps within max_conditions and max_rules"
WEIGHTS = "learn_scorecard: the order of rows and columns changes nothing, and a weight is so many copies"
AUC = "evaluate: the AUC is the share of pairs that are ranked rightly, a tie counting half"

BITS = [{"a": a, "b": b} for a, b in product((False, True), repeat=2)]
CELLS = list(product(range(3), (False, True)))


@cache
def _on_bits():
    """A scorecard over two bits, and its conditions `a` and `b`."""
    card = learn_scorecard(BITS * 30, [x["a"] and x["b"] for x in BITS] * 30)
    a, b = card.rules[0].conditions
    assert (str(a), str(b)) == ("a", "b")
    return card, a, b


def card_of(points, labels=("no", "yes"), offset=0.0):
    """With rules for `a`, `b` and both."""
    card, a, b = _on_bits()
    rules = tuple(map(ScoreRule, [(a,), (b,), (a, b)], points))
    scored = labels[1:] if len(labels) == 2 else labels
    zeros = (0,) * len(scored)
    offsets = tuple(offset + each for each in zeros)
    return Scorecard(
        card.domain, labels, scored=scored, rules=rules, unit=0.5, offsets=offsets, head_starts=zeros
    )


def tuples(values, size):
    return st.tuples(*[st.sampled_from(values)] * size)


@theorem(SUM)
@pytest.mark.parametrize(
    ("labels", "choices"),
    [("ny", [(p,) for p in range(-2, 3)]), ("pqr", [(0, 0, 0), (1, 0, -1), (0, 2, 0), (-1, 1, 1)])],
)
def test_totals_are_sums(labels, choices):
    def check(points):
        card = card_of(points, tuple(labels))
        for x, chances in zip(BITS, card.probabilities(BITS), strict=True):
            held = [x["a"], x["b"], x["a"] and x["b"]]
            totals = [
                sum(p[at] for p, h in zip(points, held, strict=True) if h) for at in range(len(points[0]))
            ]
            odds = [1] * (len(labels) == 2) + [math.exp(total / 2) for total in totals]
            why = card.explain(x)
            assert card.points([x]).ravel().tolist() == list(why.totals.values()) == totals
            assert chances == pytest.approx(np.array(odds) / sum(odds))
            assert card(x) == why.label == labels[odds.index(max(odds))]

    cases = exhaust(tuples(choices, 3), check, cases=len(choices) ** 3)
    return exhaustive(f"three rules and {len(labels)} labels", cases)


@theorem(COSTS)
def test_the_threshold_follows_the_costs():
    def check(case):
        offset, costs = case
        card = by_costs(card_of([(-3,), (2,), (5,)], offset=offset), costs)
        stakes = card.probabilities(BITS) * (costs if any(costs) else 1)
        assert card.predict(BITS) == [card.labels[at] for at in stakes.argmax(axis=1)]

    cases = st.tuples(st.sampled_from([-4, -2.5, -2, 0, 0.1, 3]), tuples([0, 1, 3, 10], 2))
    return exhaustive("six offsets and four costs a label", exhaust(cases, check, cases=96))


def weighted(rates):
    """A row for each cell and label. Of a cell's 40 rows, its entry of `rates` are events."""
    pairs = list(product(zip(CELLS, rates, strict=True), (False, True)))
    table = {"x": [cell[0] for (cell, _), _ in pairs], "on": [cell[1] for (cell, _), _ in pairs]}
    return table, [y for _, y in pairs], [rate if y else 40 - rate for (_, rate), y in pairs]


RATES = tuples([4, 30], len(CELLS))
EXTENT = "a low or high rate in each of 3 × 2 cells"


@theorem(MONOTONE)
def test_directions_hold_even_beyond_the_training_range():
    grid = {"x": np.repeat(np.arange(-2, 7) / 2, 2), "on": [False, True] * 9}
    broken = []

    def is_monotone(card):
        risk = card.probabilities(grid)[:, 1].reshape(9, 2)
        return (
            all((later >= earlier).all() for earlier, later in pairwise(risk))
            and (risk[:, 1] <= risk[:, 0]).all()
        )

    def check(rates):
        table, labels, weights = weighted(rates)
        card = learn_scorecard(table, labels, weights=weights, monotone={"x": 1, "on": -1})
        assert is_monotone(card)
        broken.append(card.rules and not is_monotone(learn_scorecard(table, labels, weights=weights)))

    cases = exhaust(RATES, check, cases=64)
    assert sum(map(bool, broken)) > 20, "the constraint never mattered"
    return exhaustive(EXTENT, cases)


@theorem(CAPS)
def test_caps_hold():
    def check(rates):
        table, labels, weights = weighted(rates)
        for most in range(3):
            assert (
                learn_scorecard(table, labels, weights=weights, max_conditions=most).condition_count <= most
            )
        assert len(learn_scorecard(table, labels, weights=weights, max_rules=1).rules) <= 1

    return exhaustive(EXTENT, exhaust(RATES, check, cases=64))


@theorem(WEIGHTS)
def test_order_and_copies():
    def check(rates):
        table, labels, weights = weighted(rates)
        rows = np.random.default_rng(0).permutation(np.repeat(np.arange(len(labels)), weights))
        copied = {name: np.array(table[name])[rows] for name in ("on", "x")}
        assert learn_scorecard(copied, np.array(labels)[rows]) == learn_scorecard(
            table, labels, weights=weights
        )

    return exhaustive(EXTENT, exhaust(RATES, check, cases=64))


@theorem(AUC)
def test_the_auc_counts_pairs():
    card, rows = card_of([(1,), (1,), (-3,)]), [*BITS, *BITS[:3]]
    totals = card.points(rows).tolist()

    def check(labels):
        events, others = (
            [t for t, y in zip(totals, labels, strict=True) if y == own] for own in ("yes", "no")
        )
        pairs = [(event > other) + (event == other) / 2 for event, other in product(events, others)]
        assert evaluate(card, rows, labels).auc == (pytest.approx(np.mean(pairs)) if pairs else None)

    return exhaustive("every labelling of 7 rows", exhaust(tuples(["no", "yes"], 7), check, cases=128))
