"""Time partitions and audits beside other libraries that compute the same result.

    python -m benchmarks.partitions integers text grouping memory [--rows N] [--seed N]

A partition's result is each row's smallest block member and block size. An audit's is the error floor and
the flagged rows. Every peer's result is compared with aether's. Times are the best of `--repeats`, taken in
turns, after the kernels have loaded.
"""

import argparse
import gc
import multiprocessing
import re
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import aether
from aether import Partition
from benchmarks.reporting import duration, print_table, speed_up, timed


def numbers(n, distinct, rng):
    pool = rng.integers(0, 2**62, distinct)
    return rng.permutation(np.concatenate([pool, rng.choice(pool, n - distinct)]))


INTEGERS = {
    "random IDs, half distinct": lambda n, rng: numbers(n, n // 2, rng),
    "random IDs, 1 % repeated": lambda n, rng: numbers(n, n - n // 100, rng),
    "row numbers of another table": lambda n, rng: rng.integers(0, n, n),
    "multiples of 2³²": lambda n, rng: rng.integers(0, 2 * n, n) << 32,
    "timestamps, nearly in order": lambda n, rng: (1.7e9 + np.arange(n) * 9 + rng.normal(0, 90, n)).astype(
        int
    ),
    "Zipf's law": lambda n, rng: rng.zipf(1.1, n),
    "50,000 distinct": lambda n, rng: numbers(n, min(n, 50_000), rng),
    "1,000 distinct": lambda n, rng: numbers(n, 1000, rng),
    "sorted IDs": lambda n, rng: np.sort(numbers(n, n // 2, rng)),
}


def texts(keys, prefix="id-"):
    return pc.binary_join_element_wise(prefix, pa.array(keys % 10**13).cast(pa.string()), "")


def constant(value):
    return lambda: value


# Each makes a function that returns the input. A list is made anew, or its strings would keep their hashes.
TEXTS = {
    "Arrow": constant,
    "polars": lambda text: constant(pl.Series(text)),
    "NumPy": lambda text: np.array(text.to_pylist()).view,
    "a list": lambda text: text.to_pylist,
}


def pandas_codes(keys):
    if isinstance(keys, list):
        keys = np.fromiter(keys, object, len(keys))
    elif isinstance(keys, pa.Array | pl.Series):
        keys = pd.arrays.ArrowExtensionArray(as_arrow(keys))
    return pd.factorize(keys)[0]


def as_arrow(keys):
    if isinstance(keys, pl.Series):
        return keys.to_arrow()
    if isinstance(keys, np.ndarray) and keys.dtype.kind == "U":  # the same bytes, without decoding them
        return pa.Array.from_buffers(pa.binary(keys.itemsize), len(keys), [None, pa.py_buffer(keys)])
    return keys if isinstance(keys, pa.Array) else pa.array(keys)


def arrow_codes(keys):
    return as_arrow(keys).dictionary_encode().indices.to_numpy()


def numpy_codes(keys):
    return np.unique(np.asarray(keys), return_inverse=True)[1]


def canonical(codes):
    sizes = np.bincount(codes).astype(np.int32)
    firsts = np.empty(len(sizes), np.int32)
    firsts[codes[::-1]] = np.arange(len(codes) - 1, -1, -1, dtype=np.int32)
    return firsts.take(codes), sizes.take(codes)


def polars_canonical(**columns):
    frame = pl.DataFrame(columns).with_row_index()
    frame = frame.select(pl.col("index").first().over(*columns), pl.len().over(*columns))
    return frame["index"].to_numpy(), frame["len"].to_numpy()


def arrays(partition):
    return partition.representatives, partition.block_sizes


def race(title, make, ours, peers, repeats):
    """One row of a table. A peer that is far behind after its first turn gets no more."""
    best, expected = {}, ours(make())
    for _ in range(repeats):
        for name, run in {"aether": ours, **peers}.items():
            if name in best and name != "aether" and best[name] > 2 * min(map(best.get, peers)):
                continue
            call = partial(run, make())
            gc.collect()
            result, seconds = timed(call)
            best[name] = min(best.get(name, np.inf), seconds)
            assert all(map(np.array_equal, result, expected)), f"{name} disagrees on {title}"
            del call, result
    peer = min(peers, key=best.get)
    return title, duration(best["aether"]), peer, duration(best[peer]), speed_up(best[peer], best["aether"])


def print_races(heading, rows):
    print_table([heading, "aether", "Fastest peer", "Its time", "Speed-up"], rows)


def by_codes(finish, *, sorts):
    """A peer for each library that numbers the keys. NumPy sorts them, which is slow for text."""
    coders = {"pandas": pandas_codes, "PyArrow": arrow_codes} | ({"NumPy": numpy_codes} if sorts else {})
    return {name: lambda keys, code=code: finish(code(keys)) for name, code in coders.items()}


def audited(answers, gold=None):
    result = aether.audit(answers, gold)
    return result.error_floor, result.flagged


def audit_peers(*, sorts):
    def from_codes(codes):
        sizes = np.bincount(codes)
        return len(codes) - len(sizes), np.flatnonzero((sizes > 1).take(codes))

    def polars(answers):
        series = pl.Series(answers)
        return len(series) - series.n_unique(), series.is_duplicated().arg_true().to_numpy()

    return by_codes(from_codes, sorts=sorts) | {"polars": polars}


def gold_peers():
    """They trim the text and ignore its case, which is all the folding that these keys need."""

    def from_codes(codes, n):
        excess = np.subtract(*(np.bincount(c, minlength=codes.max() + 1) for c in (codes[:n], codes[n:])))
        return excess[excess > 0].sum(), np.flatnonzero((excess > 0).take(codes[:n]))

    def arrow(pair):
        keys = pc.ascii_lower(pc.ascii_trim_whitespace(pa.concat_arrays(list(map(as_arrow, pair)))))
        return from_codes(arrow_codes(keys), len(pair[0]))

    def polars(pair):
        keys = pl.concat(map(pl.Series, pair)).str.strip_chars().str.to_lowercase()
        return from_codes(keys.cast(pl.Categorical).to_physical().to_numpy(), len(pair[0]))

    return {"PyArrow": arrow, "polars": polars}


def integers(n, rng, repeats):
    rows = (
        race(title, draw(n, rng).view, audited, audit_peers(sorts=True), repeats)
        for title, draw in INTEGERS.items()
    )
    print_races(f"`audit` of {n:,} integers", rows)


def text(n, rng, repeats):
    def rows():
        for title, distinct in (("half distinct", n // 2), ("1,000 distinct", 1000)):
            keys = texts(numbers(n, distinct, rng))
            for name, form in TEXTS.items():
                yield race(f"{title}, in {name}", form(keys), audited, audit_peers(sorts=False), repeats)
        gold = numbers(n, n, rng)
        answers = rng.choice(gold, n) + (rng.random(n) < 0.02)
        for name in ("Arrow", "a list"):
            ours, theirs = TEXTS[name](texts(answers, "ID-")), TEXTS[name](texts(gold))
            yield race(
                f"with as many gold values, in {name}",
                lambda ours=ours, theirs=theirs: (ours(), theirs()),
                lambda pair: audited(*pair),
                gold_peers(),
                repeats,
            )

    print_races(f"`audit` of {n:,} texts", rows())


def grouping(n, rng, repeats):
    def from_map(keys):
        return arrays(Partition.from_map(keys))

    def from_edges(pairs):
        return arrays(Partition.from_edges(n, pairs))

    def scipy(pairs):
        graph = coo_array((np.ones(len(pairs), bool), (pairs[:, 0], pairs[:, 1])), shape=(n, n))
        return canonical(connected_components(graph, directed=False)[1])

    def peers(*, sorts):
        return by_codes(canonical, sorts=sorts) | {"polars": lambda x: polars_canonical(key=pl.Series(x))}

    def joining(run):
        return lambda pair: run(pair[0].representatives.astype(np.int64) << 32 | pair[1].representatives)

    def rows():
        for title, distinct in (("half distinct", n // 2), ("1,000 distinct", 1000)):
            keys = numbers(n, distinct, rng)
            yield race(f"`from_map`, {title}, integers", keys.view, from_map, peers(sorts=True), repeats)
            for name, form in TEXTS.items():
                make = form(texts(keys))
                yield race(
                    f"`from_map`, {title}, text in {name}", make, from_map, peers(sorts=False), repeats
                )
        for k in (n // 2, 2 * n):
            make = rng.integers(0, n, (k, 2)).view
            yield race(f"`from_edges`, {k:,} random edges", make, from_edges, {"SciPy": scipy}, repeats)
        both = [Partition.from_map(numbers(n, int(n**0.5), rng)) for _ in range(2)]
        joiners = {name: joining(run) for name, run in peers(sorts=True).items()}
        yield race("`join`", constant(both), lambda pair: arrays(pair[0].join(pair[1])), joiners, repeats)

    print_races(f"A partition of {n:,} rows", rows())


def peak_bytes(form, n, rng):
    def status(field):
        return 1024 * int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1])

    def keys(n):
        return TEXTS[form](texts(numbers(n, n, rng)))() if form in TEXTS else numbers(n, n, rng)

    arrays(Partition.from_map(keys(10**5)))
    given = keys(n)
    pa.default_memory_pool().release_unused()
    Path("/proc/self/clear_refs").write_text("5")  # resets this process's high-water mark
    before = status("VmRSS")
    arrays(Partition.from_map(given))
    return status("VmHWM") - before


def memory(n, rng, _):
    """Needs Linux."""
    forms, used = ["integers", *TEXTS], []
    for form in forms:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            used.append(f"{pool.apply(peak_bytes, (form, n, rng)) / n:.0f}")
    headings = [f"text in {form}" if form in TEXTS else form for form in forms]
    print_table([f"{n:,} distinct keys", *headings], [["bytes a key", *used]])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (integers, text, grouping, memory)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--rows", type=int, default=10**6)
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for part in options.parts:
        parts[part](options.rows, np.random.default_rng(options.seed), options.repeats)
