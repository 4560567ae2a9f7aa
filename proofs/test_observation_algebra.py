"""Observation sets are a join-semilattice with ⊥ absorbing, and tallies a commutative monoid."""

from collections import Counter
from itertools import product

from hypothesis import strategies as st

from aether import domains as d
from aether._learning.observations import Contradiction, ObservationSet, observe, tally
from proofs import observation_laws as laws
from proofs.contracts import checked
from proofs.gate import confirm
from proofs.spaces import every, exhaust
from proofs.theorem import Evidence, exhaustive, theorem

SEMILATTICE = "Observations: join is idempotent, commutative and associative, and ⊥ absorbs"
CONTRADICTION = "Observations: ⊥ iff a point has two labels, and it names such a point"
CONTRACTS = "Observations: `observe` and `join` keep their contracts, also where doubles would round"
MONOID = "Tally: + is a commutative monoid, for whole weights"

DOMAIN = d.Record(x=d.Nominal("pq"), y=d.Maybe(d.Integers(0, 1)))
POINTS = [("p", 0), ("p", None), ("q", 0)]
PAIRS = list(product(POINTS, "ab"))


def at_one_point(law):
    return Evidence(f"{confirm(law).how} at one point")


@theorem(CONTRADICTION)
def test_observing_is_collecting_a_partial_function():
    def check(pairs):
        conflicts = {x for x, y in pairs for other, z in pairs if x == other and y != z}
        one_by_one = observe(DOMAIN)
        for x, y in pairs:
            one_by_one = one_by_one.observe(x, y)
        for result in (observe(DOMAIN, pairs), one_by_one):
            assert isinstance(result, Contradiction) == bool(conflicts)
            if conflicts:
                assert result.point in conflicts
                assert sorted(result.labels) == ["a", "b"]
            else:
                assert Counter(result) == Counter(set(pairs))
                assert len(result) == len(set(pairs))
        assert one_by_one == observe(DOMAIN, reversed(pairs))

    cases = sum(exhaust(st.tuples(*[st.sampled_from(PAIRS)] * k), check, cases=6**k) for k in range(4))
    return exhaustive("up to 3 observations of 3 points and 2 labels", cases)


@theorem(SEMILATTICE)
def test_semilattice():
    rows = every(st.tuples(*[st.sampled_from("-ab")] * 3), cases=27)
    graphs = [[(x, y) for x, y in zip(POINTS, row, strict=True) if y != "-"] for row in rows] + [PAIRS]
    elements = [observe(DOMAIN, graph) for graph in graphs]
    assert len(set(elements)) == 28
    empty, bottom = elements[0], elements[-1]
    assert isinstance(bottom, Contradiction)

    for (x, xs), (y, ys) in product(zip(elements, graphs, strict=True), repeat=2):
        assert x.join(y) == y.join(x) == observe(DOMAIN, xs + ys)
        assert hash(x.join(y)) == hash(y.join(x))
    for x in elements:
        assert x.join(x) == x.join(empty) == x
        assert x.join(bottom) is bottom
        assert bottom.join(x) is bottom
    triples = list(product(elements, repeat=3))
    for x, y, z in triples:
        assert x.join(y).join(z) == x.join(y.join(z))
    return exhaustive("triples over 3 points and 2 labels", len(triples))


@theorem(CONTRACTS)
def test_contracts():
    domain, points = d.Maybe(d.Integers()), [None, 2**53, 2**53 + 1]
    rows = every(st.tuples(*[st.sampled_from("-ab")] * 3), cases=27)
    sets = [observe(domain, [(x, y) for x, y in zip(points, row, strict=True) if y != "-"]) for row in rows]
    others = [*sets, observe(domain, [(0, "a"), (0, "b")])]
    results = [checked(ObservationSet.observe, *case) for case in product(sets, points, "ab")]
    results += [checked(ObservationSet.join, *case) for case in product(sets, others)]
    assert {type(result) for result in results} == {ObservationSet, Contradiction}
    return exhaustive("3 points and 2 labels", len(results))


@theorem(MONOID)
def test_monoid():
    cells = PAIRS[:3]  # two labels of one point, and a second point
    counts = every(st.tuples(*[st.integers(0, 2)] * 3), cases=27)
    bags = [list(Counter(dict(zip(cells, row, strict=True))).elements()) for row in counts]
    elements = [tally(DOMAIN, bag) for bag in bags]
    assert len(set(elements)) == 27

    for x, bag, weights in zip(elements, bags, counts, strict=True):
        assert x == x + tally(DOMAIN) == tally(DOMAIN, cells, weights=weights)
        assert {(point, label): count for point, label, count in x} == Counter(bag)
        assert (x.total, len(x)) == (len(bag), len(set(bag)))
        for cell in cells:
            assert x.observe(*cell) == tally(DOMAIN, [*bag, cell])
            assert x.observe(*cell, weight=2) == tally(DOMAIN, [cell, *bag, cell])
    for (x, xs), (y, ys) in product(zip(elements, bags, strict=True), repeat=2):
        assert x + y == y + x == tally(DOMAIN, xs + ys)
    triples = list(product(elements, repeat=3))
    for x, y, z in triples:
        assert (x + y) + z == x + (y + z)
    return exhaustive("triples of 3 counts up to 2", len(triples))


@theorem(CONTRADICTION)
def test_contradiction_for_any_labels():
    return at_one_point(laws.contradiction)


@theorem(SEMILATTICE)
def test_semilattice_for_any_labels():
    return at_one_point(laws.semilattice)


@theorem(MONOID)
def test_monoid_for_any_weights():
    return at_one_point(laws.monoid)
