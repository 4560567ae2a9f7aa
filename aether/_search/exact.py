"""The shortest certificate for a few observations, by exhaustion.

Read from its last rule backwards, a certificate is a path through the sets of observations that are still
unexplained: each rule explains those that it covers, which must share its label. Sets are bit masks.
"""

from __future__ import annotations

import math

import numpy as np

from aether._arrays import Doubles, Indices
from aether._jit import lean_kernel
from aether._search.layout import Rules, as_rules


@lean_kernel
def _conjunctions(masks: Indices, costs: Doubles, best: Doubles, chosen: Indices) -> None:
    """The cheapest k different atoms that cover each set exactly, as a knapsack over the atoms.

    `best[k, cover]`, infinite at first, gets their cost, and `chosen[k, cover]` the atoms.
    """
    n = len(best) - 1
    best[0, (1 << n) - 1] = 0
    for atom in range(len(masks)):
        for k in range(min(atom, n - 1), -1, -1):
            for cover in range(1 << n):
                narrower = cover & masks[atom]
                if best[k, cover] + costs[atom] < best[k + 1, narrower] - 1e-9:
                    best[k + 1, narrower] = best[k, cover] + costs[atom]
                    for place in range(k):
                        chosen[k + 1, narrower, place] = chosen[k, cover, place]
                    chosen[k + 1, narrower, k] = atom


@lean_kernel
def _paths(rule_costs: Doubles, pure: Indices, best: Doubles, step: Indices) -> None:
    """For each set of unexplained observations: the cheapest way to explain it, and its last rule's cover."""
    for left in range(1, len(pure)):
        if pure[left] < 0:
            best[left] = np.inf
            for cover in range(len(pure)):
                cost = rule_costs[cover] + best[left & ~cover]
                if pure[left & cover] >= 0 and cost < best[left] - 1e-9:
                    best[left], step[left] = cost, cover


def shortest(holds: Indices, prices: Doubles, labels: Indices, label_count: int) -> Rules:
    """`holds[a]` is the set on which atom a holds. The literals of the result index `holds`."""
    n = len(labels)
    sums, chosen = np.full((n + 1, 1 << n), np.inf), np.zeros((n + 1, 1 << n, n), np.int64)
    _conjunctions(holds, prices + 1, sums, chosen)
    sums[0] = np.inf
    sums -= np.array([math.log2(math.factorial(k)) for k in range(n + 1)])[:, None]
    sets, pure = np.arange(1 << n), np.full(1 << n, -1)
    for label in range(label_count):
        pure[(sets > 0) & (sets & ~int((1 << np.flatnonzero(labels == label)).sum()) == 0)] = label
    step = np.zeros(1 << n, np.int64)
    _paths(sums.min(axis=0) + 1 + math.log2(label_count), pure, np.zeros(1 << n), step)
    lines, left = [], (1 << n) - 1
    while pure[left] < 0:
        cover = step[left]
        k = sums[:, cover].argmin()
        lines.append((int(pure[left & cover]), chosen[k, cover, :k].tolist()))
        left &= ~cover
    return as_rules([(int(pure[left]), []), *lines[::-1]])
