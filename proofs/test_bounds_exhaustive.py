"""The real bound functions against every truth of every small map. A tight one equals the worst case."""

from collections import defaultdict
from fractions import Fraction
from itertools import product
from math import factorial

import numpy as np

from aether._orbits import bounds
from proofs import claims
from proofs.scenes import one_to_one, size, with_capacities
from proofs.spaces import BELL, every, exhaust_partitions, growth_strings
from proofs.theorem import exhaustive, theorem

# Partitions of 1..6 rows with each block in or out of gold, each against n! truths.
MAPS_AND_TRUTHS = sum(maps * factorial(n) for n, maps in enumerate((2, 6, 22, 94, 454, 2430), 1))


def against_every_truth(check, extent="n ≤ 6, and attained"):
    """Call `check` with all the one-to-one scenes of each partition."""

    def visit(labels):
        scenes = list(one_to_one(labels))
        check(scenes)
        return sum(len(scene.wrong) for scene in scenes)

    assert exhaust_partitions(6, visit) == MAPS_AND_TRUTHS
    return exhaustive(extent, MAPS_AND_TRUTHS)


def lowest(rates):
    return min((rate for rate in rates if rate is not None), default=None)


@theorem(claims.ERROR_FLOOR)
def test_error_floor():
    def check(scenes):
        n, m = scenes[0].n, scenes[0].m
        fewest = [scene.fewest_errors() for scene in scenes]
        assert [bounds.admissible_error_bound(n, scene.within) for scene in scenes] == fewest
        assert bounds.orbit_error_bound(n, m) == bounds.capacity_error_bound(n, m) == min(fewest)
        assert bounds.certified_error_floor(n, m) == Fraction(min(fewest), n)

    return against_every_truth(check)


@theorem(claims.PRECISION)
def test_precision():
    def check(scenes):
        n, m, shared = scenes[0].n, scenes[0].m, scenes[0].shared
        worst = [scene.lowest_precision(shared) for scene in scenes]
        assert [bounds.admissible_precision_bound(size(shared), scene.b_adm) for scene in scenes] == worst
        assert bounds.certified_precision_bound(n, m, size(shared)) == lowest(worst)

    return against_every_truth(check)


@theorem(claims.RECALL)
def test_recall_is_attained_unless_a_repeated_answer_is_in_gold():
    def check(scenes):
        for scene in scenes:
            floor, worst = bounds.recall_floor(scene.n, scene.within), scene.lowest_recall(scene.overfull)
            if worst is not None:
                assert floor == worst if scene.b_adm == 0 else floor < worst

    return against_every_truth(check, "n ≤ 6, and attained iff b_adm = 0")


@theorem(claims.EXACT_PRECISION)
def test_exact_precision():
    def check(scenes):
        for scene in scenes:
            floor = bounds.flagged_precision_bound(scene.n - scene.within, size(scene.overfull))
            assert floor == scene.lowest_precision(scene.overfull)

    return against_every_truth(check)


@theorem(claims.EXACT_RECALL)
def test_exact_recall():
    def check(scenes):
        n, m, shared = scenes[0].n, scenes[0].m, scenes[0].shared
        for scene in scenes:
            worst = scene.lowest_recall(scene.overfull)
            if worst is None:  # the only truth makes no error
                assert n == scene.within == 1
            else:
                assert bounds.flagged_recall_bound(n - scene.within, size(scene.overfull), n) == worst
        worst = lowest(scene.lowest_recall(shared) for scene in scenes)
        assert bounds.flagged_recall_bound(n - m, size(shared), n) == worst

    return against_every_truth(check)


@theorem(claims.ABSTENTION)
def test_abstention():
    def check(scenes):
        # Each block outside gold in turn is read as the rows that gave no answer.
        for scene in scenes:
            for silent in np.flatnonzero(scene.capacities == 0):
                answered = scene.labels != silent
                outside = scene.outside - size(~answered)
                floor = bounds.capacity_error_bound(size(answered), scene.within, outside)
                assert floor == scene.wrong[:, answered].sum(axis=1).min()

    return against_every_truth(check)


@theorem("Shuffle witness: the recall floor is 0 iff m* = n, where one truth has no error and another n")
def test_shuffle_witness():
    def check(scenes):
        for scene in scenes:
            bijective = scene.within == scene.n
            assert (bounds.recall_floor(scene.n, scene.within) == 0) == bijective
            if bijective and scene.n > 1:
                assert not scene.overfull.any()
                assert {0, scene.n} <= set(scene.wrong.sum(axis=1).tolist())

    return against_every_truth(check, "n ≤ 6")


def recovered(values):
    """For every decoder of the values, the mask of rows that it recovers."""
    distinct = list(dict.fromkeys(values))
    rows = range(len(values))
    decoders = np.array(list(product(rows, repeat=len(distinct))))
    return decoders[:, [distinct.index(value) for value in values]] == rows


@theorem(claims.POOLING)
def test_pooling():
    def check(labels):
        hits = recovered(labels)
        for label in set(labels):
            block = np.array(labels) == label
            best = int(hits[:, block].sum(axis=1).max())
            assert bounds.pooling_recovery_bound(size(block)) == Fraction(best, size(block))
        return len(hits)

    decoders = exhaust_partitions(5, check)
    assert decoders == 1 + 6 + 57 + 756 + 12_880  # Σ n^m over the partitions of each n
    return exhaustive("n ≤ 5, and attained", decoders)


@theorem(claims.JOIN_RECOVERY)
def test_join_recovery():
    others = {n: every(growth_strings(n), cases=BELL[n]) for n in range(1, 5)}

    def check(labels):
        n = len(labels)
        for other in others[n]:
            pairs = list(zip(labels, other, strict=True))
            ceiling = bounds.join_recovery_bound(n, len(set(pairs)))
            assert ceiling == Fraction(int(recovered(pairs).sum(axis=1).max()), n)
            assert ceiling >= bounds.join_recovery_bound(n, len(set(labels)))
        return len(others[n])

    pairs = exhaust_partitions(4, check)
    assert pairs == sum(count**2 for count in BELL[1:5])
    return exhaustive("pairs of maps with n ≤ 4 and every decoder, and attained", pairs)


def against_every_capacity(check, attained):
    def visit(labels):
        visited = 0
        for d, scene in with_capacities(labels, most=3):
            check(scene, bounds.capacity_error_bound(scene.n, scene.within, scene.outside, d))
            visited += 1
        return visited

    cases = exhaust_partitions(4, visit)
    assert cases == 4 * (4 + 20 + 116 + 756)  # four values of d, and Σ 4^m over the partitions of each n
    return exhaustive(f"n ≤ 4 and c_v, d ≤ 3 against every truth, and {attained}", cases)


@theorem(claims.CAPACITY)
def test_capacity():
    def check(scene, errors):
        assert errors == scene.fewest_errors()

    return against_every_capacity(check, "attained")


@theorem(claims.CAPACITY_RATES)
def test_capacity_rates():
    def check(scene, errors):
        flagged = size(scene.overfull)
        assert bounds.flagged_precision_bound(errors, flagged) == scene.lowest_precision(scene.overfull)
        if errors or flagged < scene.n:
            assert bounds.flagged_recall_bound(errors, flagged, scene.n) == scene.lowest_recall(
                scene.overfull
            )

    return against_every_capacity(check, "attained given unused values to spare")


@theorem(claims.REFUSALS)
def test_exactly_the_counts_that_occur_are_accepted():
    n_max = 4
    occurs = defaultdict(set)
    occurs[bounds.capacity_error_bound] |= {(0, 0, 0, d) for d in range(n_max + 1)}  # every row abstains

    def collect(labels):
        for scene in one_to_one(labels):
            n, m, shared = scene.n, scene.m, size(scene.shared)
            for function in (
                bounds.orbit_error_bound,
                bounds.certified_error_floor,
                bounds.join_recovery_bound,
            ):
                occurs[function].add((n, m))
            for function in (bounds.admissible_error_bound, bounds.recall_floor):
                occurs[function].add((n, scene.within))
            occurs[bounds.pooling_recovery_bound] |= {(k,) for k in scene.sizes.tolist()}
            if shared:
                occurs[bounds.certified_precision_bound].add((n, m, shared))
                occurs[bounds.admissible_precision_bound].add((shared, scene.b_adm))
        for d, scene in with_capacities(labels, most=n_max):
            n, errors, flagged = scene.n, scene.fewest_errors(), size(scene.overfull)
            occurs[bounds.capacity_error_bound].add((n, scene.within, scene.outside, d))
            if flagged:
                occurs[bounds.flagged_precision_bound].add((errors, flagged))
            if errors or flagged < n:
                occurs[bounds.flagged_recall_bound].add((errors, flagged, n))
        return 1

    exhaust_partitions(n_max, collect)
    cases = 0
    for function, possible in occurs.items():
        grid = list(product(range(-2, n_max + 1), repeat=len(min(possible))))
        assert {counts for counts in grid if function(*counts) is not None} == possible, function
        cases += len(grid)
    assert cases == 7 + 7 * 7**2 + 2 * 7**3 + 7**4
    return exhaustive(f"arguments from −2 to {n_max}", cases)
