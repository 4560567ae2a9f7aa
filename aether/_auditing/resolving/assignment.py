"""The heaviest set of edges that fits every capacity, and what each of them adds. This loads the compiler.

The method is successive shortest paths (Jonker and Volgenant's, with capacities). Every record has a price
of at least 0, and an edge's slack is the prices at its ends less its weight. These hold after each step, and
at the end they prove by duality that nothing is heavier:

- a kept edge has a slack of at most 0, and any other of at least 0;
- a record with room to spare has the price 0.

SciPy's sparse solver takes no capacities, returns no prices, and spends time on every record at each step.
A search here stops where it is no longer worth going on, so it never leaves its connected part.
"""

import numpy as np

from aether._arrays import Doubles, Mask
from aether._auditing.resolving.graph import Assignment, Graph
from aether._auditing.resolving.kernels import NO_SEAT, add_records, shorten_rings

# Arcs that the searches for all margins may look at, and the least that one gets.
_ALL_STEPS, _STEPS_EACH = 200_000_000, 1_000


def assign(graph: Graph) -> Assignment:
    n, m = len(graph.left_capacity), len(graph.right_capacity)
    # In the order of their IDs, neighbours would each push along the same chain of earlier choices.
    order = np.random.default_rng(0).permutation(n)
    room = np.minimum(np.bincount(graph.right, minlength=m), graph.right_capacity)
    first_seat = np.concatenate([[0], np.cumsum(room)])
    seats, prices = np.full(len(graph.right), NO_SEAT, np.int32), np.zeros(n + m)
    edges = graph.first_edge, graph.left, graph.right, graph.weights
    add_records(order, graph.left_capacity, *edges, first_seat, seats, prices)
    return Assignment(seats != NO_SEAT, prices)


def margins(graph: Graph, assignment: Assignment) -> tuple[Doubles, Mask]:
    """For each kept edge, the weight lost by the best choice without it; and whether that is exact.

    The loss is the cheapest ring of swaps that gives the edge up. Where the search for it runs out of steps,
    the result is a lower bound.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    kept, prices = assignment.kept, assignment.prices
    n, size = len(graph.left_capacity), len(prices)
    left, right = graph.left, n + graph.right
    tails, heads = np.where(kept, right, left), np.where(kept, left, right)
    costs = np.abs(prices[left] + prices[right] - graph.weights)

    # One more vertex, the outside, closes the chains in which a record gains or loses an edge.
    loads = np.bincount(np.concatenate([left[kept], right[kept]]), minlength=size)
    can_gain, can_lose = loads < np.concatenate([graph.left_capacity, graph.right_capacity]), loads > 0
    on_left = np.arange(size) < n
    starts = np.flatnonzero(np.where(on_left, can_gain, can_lose))
    ends = np.flatnonzero(np.where(on_left, can_lose, can_gain))
    all_tails = np.concatenate([tails, np.full(len(starts), size), ends]).astype(np.int32)
    all_heads = np.concatenate([heads, starts, np.full(len(ends), size)]).astype(np.int32)
    all_costs = np.concatenate([costs, prices[starts], prices[ends]])
    arcs = csr_array((all_costs, (all_tails, all_heads)), shape=(size + 1, size + 1))
    inwards, outwards = dijkstra(arcs, indices=size), dijkstra(arcs.T, indices=size)
    losses = costs[kept] + outwards[left[kept]] + inwards[right[kept]]

    # Rings that stay inside. Prices halfway between their extremes leave few free arcs to wander along.
    costs += (inwards[tails] - inwards[heads] + outwards[heads] - outwards[tails]) / 2
    inner = csr_array((costs, (tails, heads)), shape=(size, size))
    is_exact = np.ones(len(losses), bool)
    shorten_rings(
        inner.indptr.astype(np.int64),
        inner.indices.astype(np.int32),
        inner.data,
        (inwards + outwards) / 2,
        np.column_stack([left[kept], right[kept]]).astype(np.int64),
        costs[kept],
        max(_ALL_STEPS // max(len(losses), 1), _STEPS_EACH),
        losses,
        is_exact,
    )
    return losses, is_exact
