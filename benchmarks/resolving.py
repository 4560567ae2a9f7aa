"""Time `resolve` beside SciPy's solvers, and check it on real candidates.

    python benchmarks/resolving.py parts tangle band dense --pairs 1000000
    python benchmarks/resolving.py answers --answers FOLDER

Times are CPU seconds with the kernels loaded. Each peer's total is compared with aether's.
"""

import argparse
import csv
import gzip
import math
import resource
import time
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array, eye_array, hstack
from scipy.sparse.csgraph import connected_components, min_weight_full_bipartite_matching

from aether import audit_links, resolve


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


PEERS = {
    parts: [scipy_by_parts, scipy_whole],
    tangle: [scipy_whole],
    band: [scipy_whole],
    dense: [scipy_dense, scipy_whole],
}


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def race(shape, options):
    rng = np.random.default_rng(options.seed)
    left, right = shape(options.pairs, rng)
    rows = rng.permutation(np.unique(left << 32 | right, return_index=True)[1])
    left, right, scores = left[rows], right[rows], rng.random(len(rows))
    result, seconds = timed(resolve, left, right, scores)
    is_exact, more = timed(lambda: result.margin_is_exact)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(
        f"{shape.__name__}: aether {seconds:.2f} s; margins {more:.2f} s, {is_exact.mean():.1%} exact; "
        f"peak so far {peak:.2f} GB",
        flush=True,
    )
    for peer in PEERS[shape] if options.peers else ():
        total, theirs = timed(lambda run: run(coo_array((scores, (left, right))).tocsr()), peer)
        assert math.isclose(total, result.total, rel_tol=1e-12), f"{peer.__name__} disagrees"
        print(f"  {peer.__name__} {theirs:.2f} s, {theirs / seconds:.1f}x", flush=True)


def answers(folder):
    with (folder / "febrl4_links.csv").open() as file:
        left, right, scores, truth = zip(*list(csv.reader(file))[1:], strict=True)
    result, false = resolve(left, right, list(map(float, scores))), np.array(truth) == "False"
    print(
        f"FEBRL 4: {false.sum()} of {len(left):,} links false, floor {audit_links(left, right).error_floor}; "
        f"kept {len(result.kept):,}, total {result.total:.2f}, {false[result.kept].sum()} false"
    )
    with gzip.open(folder / "hpo_candidates.csv.gz", "rt") as file:
        left, right, scores = zip(*list(csv.reader(file))[1:], strict=True)
    result = resolve(left, right, list(map(float, scores)))
    is_right = np.array([a == b for a, b in result.pairs])
    print(f"HPO: kept {len(is_right):,}, total {result.total:.2f}, {is_right.sum()} right")
    shares = [f"{each.mean():.0%}" for each in np.array_split(is_right[np.argsort(result.margins)], 4)]
    print(f"  right in each quarter, from the narrowest margins to the widest: {', '.join(shares)}")


def main():
    shapes = {shape.__name__: shape for shape in PEERS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="+", choices=[*shapes, "answers"])
    parser.add_argument("--pairs", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--peers", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--answers", type=Path)
    options = parser.parse_args()
    str(resolve(*parts(50_000, None), np.ones(50_000)))  # loads the kernels
    for job in options.jobs:
        answers(options.answers) if job == "answers" else race(shapes[job], options)


if __name__ == "__main__":
    main()
