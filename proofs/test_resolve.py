"""`resolve` against a search through every choice of pairs."""

import math
from collections import Counter
from itertools import combinations, product

from hypothesis import strategies as st

from aether import resolve
from proofs.spaces import exhaust
from proofs.theorem import exhaustive, theorem

CLAIM = (
    "Resolve: the choice fits the capacities and is the best, its margins are exact, and order is no matter"
)


def choices(pairs, left, right):
    """Every set of pairs that fits the capacities."""
    for size in range(len(pairs) + 1):
        for chosen in combinations(pairs, size):
            loads = Counter(a for a, _ in chosen), Counter(b for _, b in chosen)
            if all(
                k <= limits[v]
                for load, limits in zip(loads, (left, right), strict=True)
                for v, k in load.items()
            ):
                yield chosen


def check(scores, left, right, value, **options):
    """`scores` maps pairs to numbers, and `value` ranks a choice by a count and a total."""
    given = list(scores)
    result, turned = (
        resolve(
            [a for a, _ in pairs],
            [b for _, b in pairs],
            [scores[pair] for pair in pairs],
            left_capacity=dict(enumerate(left)),
            right_capacity=dict(enumerate(right)),
            **options,
        )
        for pairs in (given, given[::-1])
    )
    values = {chosen: value([scores[pair] for pair in chosen]) for chosen in choices(given, left, right)}
    best = values[tuple(result.pairs)]  # a KeyError if the choice does not fit
    assert best == max(values.values())
    assert sorted(turned.pairs) == sorted(result.pairs)
    for pair, margin in zip(result.pairs, result.margins, strict=True):
        count, total = max(each for chosen, each in values.items() if pair not in chosen)
        assert math.isclose(margin, best[1] - total if count == best[0] else math.inf, abs_tol=1e-9)
    assert result.margin_is_exact.all()


def tables(rows, columns, scores):
    """Each way to give every pair one of these scores, or to leave it out."""
    cells = list(product(range(rows), range(columns)))
    return st.tuples(*[st.sampled_from([None, *scores])] * len(cells)).map(
        lambda drawn: tuple((cell, s) for cell, s in zip(cells, drawn, strict=True) if s is not None)
    )


def total(scores):
    return 0, sum(scores)


@theorem(CLAIM)
def test_one_to_one():
    cases = exhaust(tables(3, 2, [1, 3]), lambda t: check(dict(t), [1] * 3, [1] * 2, total), cases=3**6)
    cases += exhaust(tables(3, 3, [1]), lambda t: check(dict(t), [1] * 3, [1] * 3, total), cases=2**9)
    return exhaustive("3 × 2 records with two scores, and 3 × 3 with ties", cases)


@theorem(CLAIM)
def test_capacities_on_both_sides():
    def each_capacity(table):
        for a, b, c, d in product((1, 2), repeat=4):
            check(dict(table), [a, b], [c, d], total)

    cases = 16 * exhaust(tables(2, 2, [2, 3]), each_capacity, cases=3**4)
    return exhaustive("2 × 2 records with capacities up to 2", cases)


@theorem(CLAIM)
def test_distances_and_as_many_pairs_as_can_be():
    def both(table):
        check(dict(table), [1, 1], [1, 1], lambda d: (len(d), -sum(d)), max_distance=math.inf)
        check(dict(table), [1, 1], [1, 1], lambda d: (0, 6 * len(d) - sum(d)), max_distance=6)

    return exhaustive("2 × 2 records with distances", 2 * exhaust(tables(2, 2, [0, 2, 5]), both, cases=4**4))
