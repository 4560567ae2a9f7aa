"""Maximum matchings between two sets of vertices with capacities, as flows."""

import attrs
import numpy as np

from aether._arrays import Mask
from aether._orbits.arrays import Counts, Positions


@attrs.frozen(eq=False)
class Matching:
    chosen: Mask  # of the edges
    # The vertices that alternating paths reach from spare capacity on the left. Those on the left compete
    # for too few on the right; with the other left vertices, those on the right are a minimum cover.
    crowded_left: Mask
    crowded_right: Mask


def maximum_matching(
    left: Positions, right: Positions, left_capacity: Counts, right_capacity: Counts
) -> Matching:
    """The most edges (left[i], right[i]) that fit the capacities. No edge may be given twice."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order, maximum_flow

    a, b = len(left_capacity), len(right_capacity)
    source, sink = a + b, a + b + 1
    tails = np.concatenate([np.full(a, source), left, a + np.arange(b)]).astype(np.int32)
    heads = np.concatenate([np.arange(a), a + right, np.full(b, sink)]).astype(np.int32)
    limits = np.concatenate([left_capacity, np.ones_like(left), right_capacity]).astype(np.int32)
    graph = csr_array((limits, (tails, heads)), shape=(sink + 1, sink + 1))
    flow = csr_array(maximum_flow(graph, source, sink).flow)  # a csr_matrix in older SciPy
    reached = np.zeros(sink + 1, bool)
    reached[breadth_first_order(graph - flow > 0, source, return_predecessors=False)] = True
    chosen = flow[left, a + right] > 0 if len(left) else np.zeros(0, bool)
    return Matching(chosen, reached[:a], reached[a:source])


def maximum_weight(rows: Positions, buckets: Positions, weights: Counts, n: int, capacity: Counts) -> int:
    """The largest total weight of edges, with one for each of n rows at most, that fit `capacity`.

    Weights are small counts of votes, so the problem is peeled a level at a time (the decomposition of Kao,
    Lam, Sung and Ting): match the heaviest edges, and lower every edge by one for each end in their cover.
    Unlike an assignment solver this needs no floats, and no copy of a bucket for each unit of its capacity.
    """
    total, one_each = 0, np.ones(n, np.int32)
    while (heaviest := weights.max(initial=0)) > 0:
        top = weights == heaviest
        matching = maximum_matching(rows[top], buckets[top], one_each, capacity)
        total += int(np.count_nonzero(matching.chosen))
        weights = weights - ~matching.crowded_left[rows] - matching.crowded_right[buckets]
    return total
