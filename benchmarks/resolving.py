"""Time `resolve` beside SciPy's solvers: `python -m benchmarks.resolving [--pairs N] [--seed N]`.

Times are CPU seconds with the kernels loaded. Each peer's total is compared with aether's.
"""

import argparse
import math
from functools import partial

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array, eye_array, hstack
from scipy.sparse.csgraph import connected_components, min_weight_full_bipartite_matching

from aether import resolve
from benchmarks.reporting import duration, print_table, speed_up, timed


def parts(pairs, rng):
    """Blocks of 5 × 5 records, as blocking leaves them."""
    cells = np.arange(pairs)
    return cells // 5, cells // 25 * 5 + cells % 5


def tangle(pairs, rng):
    """Ten random candidates for each record, which makes one part."""
    return np.arange(pairs) // 10, rng.integers(0, pairs // 10, pairs)


def band(pairs, rng):
    """The ten nearest records along a line, as when events are matched by time."""
    cells = np.arange(pairs)
    return cells // 10, cells // 10 + cells % 10


def dense(pairs, rng):
    return np.divmod(np.arange(math.isqrt(pairs) ** 2), math.isqrt(pairs))


def scipy_whole(matrix):
    """Each record gets a spare partner of its own, so that it may stay unmatched."""
    costs = matrix.copy()
    costs.data = 2 - costs.data
    rows, columns = min_weight_full_bipartite_matching(hstack([costs, 2 * eye_array(costs.shape[0])], "csr"))
    real = columns < matrix.shape[1]
    return matrix[rows[real], columns[real]].sum()


def scipy_by_parts(matrix):
    """What a careful user would write: the dense solver on each connected part."""
    edges, (n, m) = matrix.tocoo(), matrix.shape
    part = connected_components(coo_array((edges.data, (edges.row, n + edges.col)), (n + m, n + m)))[1]
    order, total = np.argsort(part[edges.row]), 0.0
    for at in np.split(order, np.flatnonzero(np.diff(part[edges.row][order])) + 1):
        rows, columns = (np.unique(ends[at], return_inverse=True)[1] for ends in (edges.row, edges.col))
        block = np.zeros((rows.max() + 1, columns.max() + 1))
        block[rows, columns] = edges.data[at]
        total += block[linear_sum_assignment(block, maximize=True)].sum()
    return total


def scipy_dense(matrix):
    block = matrix.toarray()
    return block[linear_sum_assignment(block, maximize=True)].sum()


SHAPES = {
    "separate blocks of 5 × 5": (parts, {"dense, block by block": scipy_by_parts, "sparse": scipy_whole}),
    "the 10 nearest along a line": (band, {"sparse": scipy_whole}),
    "10 random candidates each": (tangle, {"sparse": scipy_whole}),
    "a full matrix": (dense, {"dense": scipy_dense, "sparse": scipy_whole}),
}


def race(title, pairs, rng):
    shape, peers = SHAPES[title]
    left, right = shape(pairs, rng)
    rows = rng.permutation(np.unique(left << 32 | right, return_index=True)[1])
    left, right, scores = left[rows], right[rows], rng.random(len(rows))
    result, seconds = timed(partial(resolve, left, right, scores))
    is_exact, more = timed(lambda: result.margin_is_exact)
    times = {}
    for name, peer in peers.items():
        total, times[name] = timed(lambda peer=peer: peer(coo_array((scores, (left, right))).tocsr()))
        assert math.isclose(total, result.total, rel_tol=1e-12), f"SciPy's {name} solver disagrees"
    best = min(times, key=times.get)
    margins = f"{duration(more)}, {is_exact.mean():.0%} exact"
    return title, duration(seconds), best, duration(times[best]), speed_up(times[best], seconds), margins


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=250_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    str(resolve(*parts(50_000, None), np.ones(50_000)))  # loads the kernels
    rng = np.random.default_rng(options.seed)
    header = [f"{options.pairs:,} pairs", "`resolve`", "SciPy's fastest", "Its time", "Speed-up", "Margins"]
    print_table(header, (race(title, options.pairs, rng) for title in SHAPES))


if __name__ == "__main__":
    main()
