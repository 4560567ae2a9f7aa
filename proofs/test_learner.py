"""What the learner promises, on every function of a few small domains. `verify` is the judge of fit."""

from itertools import permutations, product

import pytest
from hypothesis import strategies as st

from aether import (
    Certificate,
    Language,
    Rule,
    ceiling,
    learn,
    learn_table,
    observe,
    recompress,
    repair,
    tally,
    verify,
)
from aether import domains as d
from aether._language.language import WEIGHTS
from aether._language.points import point_condition
from aether.domains._base import encode
from proofs.brute_force import fewest_bits
from proofs.spaces import exhaust
from proofs.theorem import exhaustive, theorem

CONSISTENT = "Learner: the certificate fits every observation"
ORDER = "Learner: the order of observations, rows and columns does not change the certificate"
REPAIR = "repair: the result fits every observation, and rules that already fit are kept"
RECOMPRESS = "recompress: the result fits every observation, in no more bits"
CEILING = "ceiling: no rules over the features make fewer errors"
SHORTEST = "Proven shortest: no certificate that fits has fewer bits"

BIT = d.of(bool)
BITS = d.Vector(BIT, 3)
FOUR = d.Record(a=BIT, b=BIT)
GAPS = d.Record(level=d.Maybe(d.Ordinal("lh")), on=BIT)
BRIEF = 0.01  # an effort below 1 takes the search that large problems get, and not the exact one


def tables(n, labels):
    return st.tuples(*[st.sampled_from(labels)] * n)


def observed(domain, table):
    """The observations in a truth table, in which "-" is a point not seen."""
    return observe(domain, [(x, y) for x, y in zip(domain, table, strict=True) if y != "-"])


def partial_functions(domain, labels):
    every = [observed(domain, table) for table in product(f"-{labels}", repeat=domain.count)][1:]
    assert len(set(every)) == (len(labels) + 1) ** domain.count - 1
    return every


def by_points(observations):
    """The longest honest certificate: a rule for each point."""
    domain, labels = observations.domain, tuple(sorted({y for _, y in observations}))
    rules = [Rule((point_condition(domain, encode(domain, [x])),), y) for x, y in observations]
    return Certificate(domain, labels, labels[0], tuple(rules))


@theorem(CONSISTENT)
def test_every_partial_function_is_fitted():
    every = partial_functions(FOUR, "abc")
    ways = [{}, {"effort": 0}, {"effort": 0, "independent": True}, {"language": Language(without=WEIGHTS)}]
    for observations, options in product(every, ways):
        assert verify(learn(observations, **options), observations), (list(observations), options)
    return exhaustive("4 points, 3 labels and 4 ways to search", len(every) * len(ways))


@theorem(CONSISTENT)
def test_the_search_fits_every_function_of_three_bits():
    def check(table):
        assert verify(learn(observed(BITS, table), effort=BRIEF), observed(BITS, table))

    return exhaustive("3 bits", exhaust(tables(8, "ab"), check, cases=256))


@theorem(ORDER)
def test_observations_in_any_order():
    pairs = list(zip(GAPS, "abcab", strict=False))
    orders = st.permutations(pairs).map(tuple)
    found = set()

    def check(order):
        found.add((learn(observe(GAPS, order)), learn(tally(GAPS, order * 40), effort=BRIEF)))

    cases = exhaust(orders, check, cases=120)
    assert len(found) == 1
    assert all(certificate.rules for certificate in found.pop())
    return exhaustive("5 observations", cases)


@theorem(ORDER)
def test_rows_and_columns_in_any_order():
    # Columns p and q tie, so only the tie-break keeps the result still.
    rows = [(0, 0, "u", "a"), (1, 1, "u", "b"), (1, 1, "v", "c"), (0, 0, "v", "a")]
    orders = list(product(permutations(rows), permutations(range(3))))
    found = {
        learn_table({"pqry"[at]: [row[at] for row in order * 30] for at in (*columns, 3)}, "y", effort=BRIEF)
        for order, columns in orders
    }
    assert (len(orders), len(found)) == (24 * 6, 1)
    assert len(found.pop().rules) == 2
    return exhaustive("4 kinds of row by 3 columns", len(orders))


@theorem(REPAIR)
def test_any_certificate_is_repaired_to_fit_any_observations():
    starts = [learn(observed(FOUR, table)) for table in product("ab", repeat=4)]
    cases = list(product(starts, partial_functions(FOUR, "ab")))
    assert len(cases) == 16 * 80
    for start, observations in cases:
        repaired = repair(start, observations)
        assert verify(repaired, observations)
        if verify(start, observations):
            assert list(map(str, repaired.rules)) == list(map(str, start.rules))
    return exhaustive("every function of 4 points against every partial one", len(cases))


@theorem(RECOMPRESS)
def test_recompressing_never_adds_bits():
    every = partial_functions(FOUR, "ab")
    # In the poorer language the search cannot find the rules that it was given, and must keep them.
    languages, cases = [Language(), Language(without=WEIGHTS)], 0
    for observations, language in product(every, languages):
        for start in (by_points(observations), learn(observations)):
            result = recompress(start, observations, language=language)
            assert verify(result, observations)
            assert result.bits <= start.bits
            cases += 1
    assert cases == 80 * 2 * 2
    return exhaustive("4 points and 2 labels, from the longest rules and the shortest", cases)


@theorem(CEILING)
@pytest.mark.parametrize("kept", ["counts", "lines", "comparisons", "values"])
def test_ceiling_is_the_fewest_errors_of_any_rules(kept):
    language, points = Language(without=WEIGHTS.keys() - {kept}), list(BITS)
    reachable = fewest_bits(BITS, points, 2, language=language, name_points=False)
    assert (len(reachable) == 256) == (kept == "values")
    cases = 0
    for table in product((0, 1), repeat=8):
        # The first point is also seen twice with the label 1, which half of the tables contradict.
        pairs = [*zip(points, table, strict=True), (points[0], 1), (points[0], 1)]
        fewest = min(sum(map(int.__ne__, rules, table)) + 2 * (rules[0] != 1) for rules in reachable)
        assert ceiling(tally(BITS, pairs), language=language).errors == fewest
        cases += 1
    assert cases == 256
    return exhaustive("3 bits, in each of 4 languages", cases)


@theorem(SHORTEST)
@pytest.mark.parametrize(
    ("domain", "labels", "cases", "extent"),
    [
        (BITS, 2, 256, "3 bits"),
        (GAPS, 3, 729, "6 points with missing values and 3 labels"),
        (d.BagOf(d.Integers(1, 3), size=2), 2, 64, "two dice of three sides"),
    ],
    ids=["bits", "gaps", "dice"],
)
def test_the_exact_search_matches_brute_force(domain, labels, cases, extent):
    fewest = {used: fewest_bits(domain, list(domain), used) for used in range(1, labels + 1)}

    def check(table):
        used, observations = sorted(set(table)), observed(domain, table)
        certificate = learn(observations)
        assert certificate.proven_shortest
        assert verify(certificate, observations)
        assert certificate.bits == pytest.approx(fewest[len(used)][tuple(map(used.index, table))], abs=1e-6)

    return exhaustive(extent, exhaust(tables(domain.count, range(labels)), check, cases=cases))
