"""The heaviest set of edges that fits every capacity, and what each of them adds. This loads the compiler.

The method is successive shortest paths (Jonker and Volgenant's, with capacities). Every record has a price
of at least 0, and an edge's slack is the prices at its ends less its weight. These hold after each step, and
at the end they prove by duality that nothing is heavier:

- a kept edge has a slack of at most 0, and any other of at least 0;
- a record with room to spare has the price 0.

SciPy's sparse solver takes no capacities, returns no prices, and spends time on every record at each step.
A search here stops where it is no longer worth going on, so it never leaves its connected part.
"""

import heapq

import numpy as np

from aether._auditing.resolving.candidates import Scores
from aether._auditing.resolving.graph import Assignment, Graph
from aether._jit import kernel
from aether._orbits.arrays import Counts, Marks, Positions

_NONE = -1
# Arcs that the searches for all margins may look at, and the least that one gets.
_ALL_STEPS, _STEPS_EACH = 200_000_000, 1_000


def assign(graph: Graph) -> Assignment:
    n, right = len(graph.left_capacity), graph.right.astype(np.int32)
    # In the order of their IDs, neighbours would each push along the same chain of earlier choices.
    order = np.random.default_rng(0).permutation(n)
    room = np.minimum(np.bincount(right, minlength=len(graph.right_capacity)), graph.right_capacity)
    seats = np.full(len(right), _NONE, np.int32)
    prices = np.zeros(n + len(room))
    _add_records(
        order,
        graph.left_capacity.astype(np.int32),
        _starts(np.bincount(graph.left, minlength=n)),
        graph.left.astype(np.int32),
        right,
        graph.weights,
        _starts(room),
        seats,
        prices,
    )
    return Assignment(seats != _NONE, prices)


def _starts(counts: Counts) -> Positions:
    return np.concatenate([[0], np.cumsum(counts)])


@kernel
def _add_records(
    order: Positions,
    capacity: Counts,
    first_edge: Positions,
    left: Positions,
    right: Positions,
    weights: Scores,
    first_seat: Positions,
    seats: Positions,
    prices: Scores,
) -> None:
    """Add the left records one at a time. Each right record has a seat for each edge that it can keep."""
    n = len(order)
    sitting = np.empty(first_seat[-1], np.int32)  # the edge in each seat
    next_seat = first_seat[:-1].copy()
    distance, via = np.full(len(prices), np.inf), np.empty(len(prices), np.int32)
    reached = np.empty(len(prices), np.int32)
    heap = [(0.0, 0)]
    for source in order:
        for edge in range(first_edge[source], first_edge[source + 1]):
            prices[source] = max(prices[source], weights[edge] - prices[n + right[edge]])
        for _ in range(capacity[source]):
            # The cheapest chain of swaps. It ends at a free seat, or at a left record that gives up an edge.
            end, cost = source, prices[source]
            distance[source], reached[0], count = 0.0, source, 1
            heap.clear()
            heap.append((0.0, source))
            while heap and heap[0][0] < cost:
                so_far, at = heapq.heappop(heap)
                if so_far > distance[at]:
                    continue
                on_left = at < n
                start = first_edge[at] if on_left else first_seat[at - n]
                for place in range(start, first_edge[at + 1] if on_left else next_seat[at - n]):
                    edge = place if on_left else sitting[place]
                    to = n + right[edge] if on_left else left[edge]
                    further = so_far + abs(prices[at] + prices[to] - weights[edge])
                    if further >= min(cost, distance[to]) or (on_left and seats[edge] != _NONE):
                        continue
                    if distance[to] == np.inf:
                        reached[count] = to
                        count += 1
                    distance[to], via[to] = further, edge
                    heapq.heappush(heap, (further, np.int64(to)))
                    can_end = to < n or next_seat[to - n] < first_seat[to - n + 1]
                    if can_end and further + prices[to] < cost:
                        end, cost = to, further + prices[to]
            for at in reached[:count]:
                if distance[at] < cost:
                    prices[at] += distance[at] - cost if at < n else cost - distance[at]
                distance[at] = np.inf
            if end == source:
                break
            _swap_along(source, end, n, via, left, right, seats, sitting, next_seat)


@kernel
def _swap_along(
    source: int,
    end: int,
    n: int,
    via: Positions,
    left: Positions,
    right: Positions,
    seats: Positions,
    sitting: Positions,
    next_seat: Positions,
) -> None:
    """Walk a chain back from its end. Each edge that is given up leaves its seat to the one before it."""
    at, seat = end, _NONE
    if end >= n:
        seat = next_seat[end - n]
        next_seat[end - n] += 1
    while at != source:
        edge = via[at]
        if at < n:
            seat, seats[edge] = seats[edge], _NONE
            at = n + right[edge]
        else:
            seats[edge], sitting[seat] = seat, edge
            at = left[edge]


def margins(graph: Graph, assignment: Assignment) -> tuple[Scores, Marks]:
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
    _shorten_rings(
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


@kernel
def _shorten_rings(
    first_arc: Positions,
    heads: Positions,
    costs: Scores,
    depth: Scores,
    edges: Positions,
    giving_up: Scores,
    steps: int,
    losses: Scores,
    is_exact: Marks,
) -> None:
    """An A* search from each edge's left end to its right. No path costs less than its change in `depth`."""
    estimate, reached = np.full(len(depth), np.inf), np.empty(len(depth), np.int32)
    heap = [(0.0, 0)]
    for i in range(len(edges)):
        source, goal = edges[i]
        estimate[source] = giving_up[i] + abs(depth[goal] - depth[source])
        reached[0], count, taken = source, 1, 0
        heap.clear()
        heap.append((estimate[source], source))
        while heap and heap[0][0] < losses[i]:
            least, at = heapq.heappop(heap)
            if least > estimate[at]:
                continue
            if taken > steps:
                losses[i], is_exact[i] = least, False
                break
            taken += first_arc[at + 1] - first_arc[at]
            so_far = least - abs(depth[goal] - depth[at])
            for arc in range(first_arc[at], first_arc[at + 1]):
                to = heads[arc]
                further = so_far + costs[arc] + abs(depth[goal] - depth[to])
                if further >= min(losses[i], estimate[to]):
                    continue
                if to == goal:
                    losses[i] = further
                    continue
                if estimate[to] == np.inf:
                    reached[count] = to
                    count += 1
                estimate[to] = further
                heapq.heappush(heap, (further, np.int64(to)))
        estimate[reached[:count]] = np.inf
