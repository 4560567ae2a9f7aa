"""`Partition` against its definition, and the lattice that `join` and `from_edges` make of partitions."""

from fractions import Fraction
from functools import cache
from itertools import combinations, product

import numpy as np
from hypothesis import strategies as st

from aether import Partition, admissible_collapsed_blocks, admissible_distinct
from proofs.scenes import one_to_one
from proofs.spaces import BELL, every, exhaust, exhaust_partitions, growth_strings
from proofs.theorem import exhaustive, theorem


def related(labels):
    """The equivalence relation itself. A finer partition has a smaller one."""
    return frozenset((i, j) for i, a in enumerate(labels) for j, b in enumerate(labels) if a == b)


def closure(n, edges):
    relation = {(i, i) for i in range(n)} | set(edges) | {(j, i) for i, j in edges}
    for via in range(n):
        relation |= {(i, j) for i, j in product(range(n), repeat=2) if {(i, via), (via, j)} <= relation}
    return relation


@cache
def all_labels(n):
    return every(growth_strings(n), cases=BELL[n])


@theorem("Partition: every count equals its definition, and equality is equality of blocks")
def test_counts_and_identity():
    seen = set()

    def check(labels):
        p, n = Partition.from_map(labels), len(labels)
        firsts, sizes = [labels.index(v) for v in labels], [labels.count(v) for v in labels]
        assert (p.n, p.m, p.largest) == (n, len(set(labels)), max(sizes))
        assert p.flagged == n - sizes.count(1)
        assert p.collapsed_blocks == len({v for v in labels if labels.count(v) > 1})
        assert p.representatives.tolist() == [p.representative(e) for e in range(n)] == firsts
        assert p.block_sizes.tolist() == [p.block_size(e) for e in range(n)] == sizes
        for e, size in enumerate(sizes):
            assert p.is_flagged(e) == (size > 1)
            assert p.collision(e) == (Fraction(size - 1, n - 1) if n > 1 else None)
        assert p not in seen
        seen.add(p)
        assert Partition.from_map([f"renamed {-v}" for v in labels]) in seen
        return 1

    cases = exhaust_partitions(7, check)
    assert cases == len(seen) == 1 + 2 + 5 + 15 + 52 + 203 + 877
    return exhaustive("n ≤ 7", cases)


@theorem("Partition: m* and b_adm equal their definitions, and are refused iff |G| < n")
def test_admissible_counts():
    def check(labels):
        n, scenes = len(labels), list(one_to_one(labels))
        for scene, gold_size in product(scenes, (n - 1, n, n + 1)):
            answers = [v if scene.capacities[v] else -1 - v for v in labels]
            gold = [*range(gold_size)] * 2
            counts = admissible_distinct(answers, gold), admissible_collapsed_blocks(answers, gold)
            assert counts == ((scene.within, scene.b_adm) if gold_size >= n else (None, None))
        return 3 * len(scenes)

    cases = exhaust_partitions(5, check)
    assert cases == 3 * (2 + 6 + 22 + 94 + 454)
    return exhaustive("n ≤ 5", cases)


@theorem("Partition: from_edges gives the connected components, in either order of the edges")
def test_components():
    n, possible = 5, list(combinations(range(5), 2))

    def check(present):
        edges = [edge for edge, keep in zip(possible, present, strict=True) if keep]
        p = Partition.from_edges(n, edges)
        assert related(p.representatives.tolist()) == closure(n, edges)
        assert p == Partition.from_edges(n, [(j, i) for i, j in reversed(edges)])
        assert p == Partition.from_map(p.representatives)

    return exhaustive("graphs on 5 vertices", exhaust(st.tuples(*[st.booleans()] * 10), check, cases=2**10))


@theorem("Partition lattice: join is the coarsest common refinement, and from_edges gives its dual")
def test_lattice():
    cases = 0
    for n in range(1, 6):
        partitions = [Partition.from_map(labels) for labels in all_labels(n)]
        relations = [related(labels) for labels in all_labels(n)]
        index = {p: i for i, p in enumerate(partitions)}
        join = np.array([[index[p.join(q)] for q in partitions] for p in partitions])
        meet = np.array([[index[Partition.from_edges(n, r | s)] for s in relations] for r in relations])
        for (i, r), (j, s) in product(enumerate(relations), repeat=2):
            assert relations[join[i, j]] == r & s
            assert partitions[join[i, j]].m >= max(partitions[i].m, partitions[j].m)

        a, b, c = np.indices([len(partitions)] * 3)
        for one, other in ((join, meet), (meet, join)):
            assert (one[a, a] == a).all()
            assert (one[a, b] == one[b, a]).all()
            assert (one[one[a, b], c] == one[a, one[b, c]]).all()
            assert (one[a, other[a, b]] == a).all()
        one_block, discrete = index[Partition.from_map([0] * n)], index[Partition.from_map(range(n))]
        assert (join[a, one_block] == a).all()
        assert (join[a, discrete] == discrete).all()
        cases += a.size
    assert cases == sum(count**3 for count in BELL[1:6])
    return exhaustive("triples with n ≤ 5", cases)


@theorem("Partition: join is refused iff the sizes differ, from_edges iff a vertex is outside 0..n−1")
def test_refusals():
    pairs = list(product(range(5), repeat=2))
    for n, k in pairs:
        assert (Partition.from_map(range(n)).join(Partition.from_map([0] * k)) is None) == (n != k)
    edges = list(product(range(5), range(-2, 6), range(-2, 6)))
    for n, i, j in edges:
        assert (Partition.from_edges(n, [(i, j)]) is None) == (not (0 <= i < n and 0 <= j < n))
    return exhaustive("n ≤ 4", len(pairs) + len(edges))
