import copy
import pickle
import random

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import aether
from aether import InputError, Partition, Ratio


def seeded_map(seed):
    rng = random.Random(seed)
    n = rng.randint(1, 24)
    return [rng.randrange(n) for _ in range(n)]


def test_from_map_matches_a_brute_force_fibre_computation():
    for seed in range(500):
        values = seeded_map(seed)
        p, sizes = Partition.from_map(values), [values.count(v) for v in values]
        assert p.representatives.tolist() == [values.index(v) for v in values]
        assert p.block_sizes.tolist() == sizes
        assert (p.n, p.m, p.largest) == (len(values), len(set(values)), max(sizes))
        assert p.flagged == sum(size > 1 for size in sizes)
        assert p.collapsed_blocks == len({v for v in values if values.count(v) > 1})
        for e, value in enumerate(values):
            assert (p.representative(e), p.block_size(e)) == (values.index(value), sizes[e])
            assert p.is_flagged(e) is (sizes[e] > 1)


def test_from_edges_matches_a_brute_force_closure_for_any_edge_order():
    for seed in range(500):
        rng = random.Random(seed)
        n = rng.randint(1, 24)
        edges = [(rng.randrange(n), rng.randrange(n)) for _ in range(rng.randrange(2 * n))]
        labels = list(range(n))
        for a, b in edges:
            low, high = sorted((labels[a], labels[b]))
            labels = [low if label == high else label for label in labels]
        p = Partition.from_edges(n, edges)
        assert p.representatives.tolist() == labels
        rng.shuffle(edges)
        assert Partition.from_edges(n, (edge[::-1] for edge in edges)) == p == Partition.from_map(labels)


@pytest.mark.parametrize("dtype", [np.int64, np.uint64, np.int32])
def test_many_edges_agree_with_scipy(dtype):
    n, ends = 100_000, np.random.default_rng(0).integers(0, 100_000, (2, 70_000)).astype(dtype)
    graph = coo_array((np.ones(70_000), ends.astype(np.int32)), shape=(n, n))
    assert Partition.from_edges(n, ends.T) == Partition.from_map(connected_components(graph, False)[1])


def test_a_long_path_is_one_block_in_either_direction():
    path = np.column_stack([np.arange(299_999), np.arange(1, 300_000)])
    assert Partition.from_edges(300_000, path).m == Partition.from_edges(300_000, path[::-1]).m == 1


@pytest.mark.parametrize("vertex", [3, -1, 2**32, 2**63, 2**70])
def test_a_vertex_outside_is_refused(vertex):
    assert Partition.from_edges(3, [(0, 1), (vertex, 0)]) is None
    if 0 <= vertex < 2**64:
        assert Partition.from_edges(3, np.array([(0, vertex)], np.uint64)) is None


@pytest.mark.parametrize(
    ("n", "edges"),
    [(3, [(0, 1, 2)]), (3, [0, 1]), (3, [(0, 1.5)]), (3, np.ones((2, 2))), (3, None), (-1, []), (2.0, [])],
)
def test_malformed_edges_are_an_error(n, edges):
    with pytest.raises(InputError, match="whole number"):
        Partition.from_edges(n, edges)


def test_orbits_are_invariant_under_relabelling_of_elements_and_values():
    for seed in range(100):
        values = seeded_map(seed)
        p, order = Partition.from_map(values), random.Random(seed).sample(range(len(values)), len(values))
        assert Partition.from_map([f"v{-v}" for v in values]) == p
        moved = Partition.from_map([values[e] for e in order])
        assert moved == Partition.from_map(p.representatives[order])
        assert moved.block_sizes.tolist() == p.block_sizes[order].tolist()


def test_collision_is_the_fraction_of_other_elements_sharing_the_value():
    p = Partition.from_map("aabac")
    assert [p.collision(e) for e in (0, 2)] == [Ratio(2, 4), 0]


@pytest.mark.parametrize("n", [30, 30_000])
def test_join_is_the_partition_of_pairs(n):
    a, b = np.random.default_rng(n).integers(0, int(n**0.5), (2, n))
    assert Partition.from_map(a).join(Partition.from_map(b)) == Partition.from_map(a * n + b)
    assert Partition.from_map(a).join(Partition.from_map(b[1:])) is None


def test_empty_and_singleton_inputs_have_the_trivial_partition():
    empty, one = Partition.from_map([]), Partition.from_map(["x"])
    assert (empty.n, empty.m, empty.largest, empty.flagged, empty.collapsed_blocks) == (0, 0, 0, 0, 0)
    assert empty == Partition.from_edges(0, []) == empty.join(empty)
    assert (one.n, one.m, one.largest, one.flagged, one.collision(0)) == (1, 1, 1, 0, None)


def test_identity_and_constant_maps_sit_at_the_two_ends_of_every_bound():
    def bounds(values):
        p, m_star = Partition.from_map(values), aether.admissible_distinct(values, range(6))
        return (
            aether.orbit_error_bound(p.n, p.m),
            aether.pooling_recovery_bound(p.largest),
            aether.join_recovery_bound(p.n, p.m),
            aether.certified_precision_bound(p.n, p.m, p.flagged),
            aether.recall_floor(p.n, m_star),
        )

    assert bounds(range(6)) == (0, 1, 1, None, 0)
    assert bounds([0] * 6) == (5, Ratio(1, 6), Ratio(1, 6), Ratio(5, 6), Ratio(5, 6))


def test_a_gold_set_smaller_than_n_voids_the_certificate_and_is_refused():
    for count in (aether.admissible_distinct, aether.admissible_collapsed_blocks):
        assert count("aab", "ab") is count("aab", "abb") is count("aab", ["a", "b", None]) is None


def test_admissible_counts_match_brute_force():
    for seed in range(200):
        values = seeded_map(seed)
        gold = set(random.Random(seed).sample(range(2 * len(values)), len(values)))
        assert aether.admissible_distinct(values, gold) == len(gold.intersection(values))
        assert aether.admissible_collapsed_blocks(values, gold) == sum(values.count(v) > 1 for v in gold)
    assert aether.admissible_distinct([True, 0], [1, False]) == 0


def test_a_partition_is_a_frozen_value():
    p = Partition.from_map("abab")
    assert p.block_sizes.tolist() == [2] * 4
    copies = [p, pickle.loads(pickle.dumps(p)), copy.deepcopy(p), Partition.from_edges(4, [(2, 0), (1, 3)])]
    assert len({*copies, Partition.from_map("aabb")}) == 2
    for array in (a for q in copies for a in (q.representatives, q.block_sizes)):
        with pytest.raises(ValueError, match="WRITEABLE"):
            array.flags.writeable = True
    with pytest.raises(AttributeError):
        p.m = 3


@pytest.mark.parametrize("e", [-1, 2])
def test_an_element_outside_is_an_error(e):
    with pytest.raises(IndexError, match="no element"):
        Partition.from_map("ab").block_size(e)
