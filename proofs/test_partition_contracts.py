"""The contracts that stand beside the code of `Partition`."""

from itertools import product

import pytest

from aether import Partition
from aether._orbits.partition import _canonical, collision_share, is_element
from proofs.contracts import checked, keeps_invariants
from proofs.gate import confirm
from proofs.spaces import BELL, every, exhaust_partitions, growth_strings
from proofs.theorem import exhaustive, theorem

CLAIM = "Partition: its invariants hold, and it refuses exactly what its contracts say"


@theorem(CLAIM)
def test_the_refusals_that_need_no_array():
    return confirm(collision_share, is_element)


@theorem(CLAIM)
def test_every_way_to_build_a_partition():
    others = [Partition.from_map(s) for n in (3, 4) for s in every(growth_strings(n), cases=BELL[n])]

    def check(labels):
        p = checked(Partition.from_map, labels)
        keeps_invariants(p)
        for e in range(p.n):
            checked(Partition.collision, p, e)
        for other in others:
            if (joined := checked(Partition.join, p, other)) is not None:
                keeps_invariants(joined)
        return 1 + len(others)

    cases = exhaust_partitions(5, check)
    for n, k in product(range(4), range(3)):
        for edges in product(product(range(-1, n + 1), repeat=2), repeat=k):
            if (p := checked(Partition.from_edges, n, edges)) is not None:
                keeps_invariants(p)
            cases += 1
    assert cases == 75 * 21 + sum(1 + n**2 + n**4 for n in range(2, 6))
    return exhaustive("n ≤ 5, and up to 2 edges on n ≤ 3", cases)


def test_a_broken_contract_is_noticed():
    def halve(n):
        """post: 2 * _ == n"""
        return n // 2

    assert checked(halve, 4) == 2
    with pytest.raises(AssertionError, match="against"):
        checked(halve, 5)
    with pytest.raises(AssertionError, match="breaks"):
        keeps_invariants(_canonical(Partition.from_map("aab").representatives[::-1].copy()))
