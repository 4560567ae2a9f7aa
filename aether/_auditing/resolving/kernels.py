"""The compiled loops of `graph` and `assignment`. Importing this loads the compiler.

Records on the left are the vertices 0..n-1, and the record j on the right is the vertex n + j.
"""

import heapq

import numpy as np

from aether._arrays import Doubles, Mask
from aether._jit import kernel
from aether._orbits.arrays import Counts, Positions

NO_SEAT = -1  # of an edge that is not kept


@kernel
def _sorted_by(pairs: Positions, records: Positions, count: int) -> Positions:
    """A stable counting sort of pairs by their record on one side."""
    places = np.zeros(count + 1, np.int64)
    keys, result = records[pairs], np.empty(len(pairs), np.int32)
    for key in keys:
        places[key + 1] += 1
    places = np.cumsum(places)
    for i, key in enumerate(keys):
        result[places[key]] = pairs[i]
        places[key] += 1
    return result


@kernel
def sorted_edges(
    pairs: Positions,
    left: Positions,
    right: Positions,
    left_capacity: Counts,
    right_capacity: Counts,
    gains: Doubles,
    out: Positions,
) -> int:
    """Fill the rows of `out` with the pairs that fit at all, by their ends, and those ends. Returns how many.

    Of pairs with the same ends, the first with the best gain remains.
    """
    pairs = _sorted_by(_sorted_by(pairs, right, len(right_capacity)), left, len(left_capacity))
    lefts, rights, kept, a, b, count = left[pairs], right[pairs], out[0], out[1], out[2], 0
    for i, pair in enumerate(pairs):
        if count and lefts[i] == a[count - 1] and rights[i] == b[count - 1]:
            if gains[pair] > gains[kept[count - 1]]:
                kept[count - 1] = pair
        elif left_capacity[lefts[i]] and right_capacity[rights[i]]:
            kept[count], a[count], b[count] = pair, lefts[i], rights[i]
            count += 1
    return count


@kernel
def add_records(
    order: Positions,
    capacity: Counts,
    first_edge: Positions,
    left: Positions,
    right: Positions,
    weights: Doubles,
    first_seat: Positions,
    seats: Positions,
    prices: Doubles,
) -> None:
    """Add the left records one at a time. Each right record has a seat for each edge that it can keep."""
    n = len(order)
    sitting = np.empty(first_seat[-1], np.int32)  # the edge in each seat
    next_seat = first_seat[:-1].copy()
    distance, via = np.full(len(prices), np.inf), np.empty(len(prices), np.int32)
    reached = np.empty(len(prices), np.int32)
    heap: list[tuple[float, int | np.integer]] = [(0.0, 0)]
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
                    if further >= min(cost, distance[to]) or (on_left and seats[edge] != NO_SEAT):
                        continue
                    if distance[to] == np.inf:
                        reached[count] = to
                        count += 1
                    distance[to], via[to] = further, edge
                    can_end = to < n or next_seat[to - n] < first_seat[to - n + 1]
                    if can_end and further + prices[to] < cost:
                        end, cost = to, further + prices[to]
                    if further < cost:
                        heapq.heappush(heap, (further, np.int64(to)))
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
    at, seat = end, NO_SEAT
    if end >= n:
        seat = next_seat[end - n]
        next_seat[end - n] += 1
    while at != source:
        edge = via[at]
        if at < n:
            seat, seats[edge] = seats[edge], NO_SEAT
            at = n + right[edge]
        else:
            seats[edge], sitting[seat] = seat, edge
            at = left[edge]


@kernel
def shorten_rings(
    first_arc: Positions,
    heads: Positions,
    costs: Doubles,
    depth: Doubles,
    edges: Positions,
    giving_up: Doubles,
    steps: int,
    losses: Doubles,
    is_exact: Mask,
) -> None:
    """An A* search from each edge's left end to its right. No path costs less than its change in `depth`."""
    estimate, reached = np.full(len(depth), np.inf), np.empty(len(depth), np.int32)
    heap: list[tuple[float, int | np.integer]] = [(0.0, 0)]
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
