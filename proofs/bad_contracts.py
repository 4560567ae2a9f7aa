"""Contracts that the gate must reject, and one that it must accept."""

from aether import orbit_error_bound
from proofs.blocks import Counts


def true(n: int) -> int:
    """post: _ > n"""
    return n + 1


def false_at_one_large_value(n: int) -> int:
    """
    post: _ >= n
    post: _ > n
    """
    return n if n == 2**70 else n + 1


def false_under_the_invariant(c: Counts) -> bool:
    """
    pre: all(c.invariant()) and c.n >= 1
    post: _
    """
    return orbit_error_bound(c.n, c.m) < c.wrong


def true_on_endless_paths(n: int) -> int:
    """
    pre: n >= 0
    post: _ == n
    """
    steps = 0
    while steps < n:
        steps += 1
    return steps


def vacuous(n: int) -> int:
    """
    pre: n < n
    post: _ > n
    """
    return n


def misspelt(n: int) -> int:
    """psot: _ > n"""
    return n
