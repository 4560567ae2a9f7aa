"""Time partitions and audits beside other libraries that compute the same result, and check real answers.

    python benchmarks/partitions.py keys edges join audit patterns memory --rows 1000000
    python benchmarks/partitions.py answers startup --answers FOLDER

A partition's result is each row's smallest block member and block size. An audit's is the error floor and
the flagged rows. Every peer's result is compared with aether's. Times are CPU time, the best of `--repeats`,
taken in turns, after the kernels have loaded.
"""

import argparse
import csv
import gc
import multiprocessing
import re
import subprocess
import sys
import time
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


def numbers(n, distinct, seed=0):
    rng = np.random.default_rng(seed)
    pool = rng.integers(0, 2**62, distinct)
    return rng.permutation(np.concatenate([pool, rng.choice(pool, n - distinct)]))


def texts(keys, prefix="id-", suffix=""):
    digits = pa.array(keys % 10**13).cast(pa.string())
    return pc.binary_join_element_wise(prefix, digits, suffix, "")


def fixed_width(text):
    return np.array(text.to_pylist())


# Each makes a function that returns the input. A list is made anew, or its strings would keep their hashes.
FORMS = {
    "int64": lambda keys: keys.view,
    "Arrow strings": lambda keys: constant(texts(keys)),
    "NumPy strings": lambda keys: fixed_width(texts(keys)).view,
    "list of str": lambda keys: texts(keys).to_pylist,
    "polars strings": lambda keys: constant(pl.Series(texts(keys))),
}


def constant(value):
    return lambda: value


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
    """Print one table row. A peer that is far behind after its first turn gets no more."""
    runners, best, expected = {"aether": ours, **peers}, {}, ours(make())
    for _ in range(repeats):
        for name, run in runners.items():
            if name in best and best[name] > 2 * min(best[peer] for peer in peers) and name != "aether":
                continue
            given = make()
            gc.collect()
            start = time.process_time()
            result = run(given)
            best[name] = min(best.get(name, np.inf), time.process_time() - start)
            assert all(map(np.array_equal, result, expected)), f"{name} disagrees on {title}"
            del given, result
    times = ", ".join(f"{name} {seconds * 1e3:.1f}" for name, seconds in best.items())
    print(f"{title}: {times} ms; {min(best[peer] for peer in peers) / best['aether']:.1f}x", flush=True)


def coders(form, n):
    # Sorting ten million strings takes NumPy most of a minute.
    sorts = form == "int64" or (form == "NumPy strings" and n <= 10**6)
    return {"pandas": pandas_codes, "PyArrow": arrow_codes} | ({"NumPy": numpy_codes} if sorts else {})


def keys(options):
    n = options.rows
    for distinct in options.distinct or (n // 2, 1000):
        for form in options.forms:
            peers = {name: lambda x, f=f: canonical(f(x)) for name, f in coders(form, n).items()}
            peers["polars"] = lambda x: polars_canonical(key=pl.Series(x))
            make = FORMS[form](numbers(n, distinct))
            title = f"from_map, {form}, {distinct:,} distinct"
            race(title, make, lambda x: arrays(Partition.from_map(x)), peers, options.repeats)


def edges(options):
    n = options.rows

    def scipy(pairs):
        graph = coo_array((np.ones(len(pairs), bool), (pairs[:, 0], pairs[:, 1])), shape=(n, n))
        return canonical(connected_components(graph, directed=False)[1])

    def ours(pairs):
        return arrays(Partition.from_edges(n, pairs))

    for k in (n // 2, n, 2 * n):
        pairs = np.random.default_rng(0).integers(0, n, (k, 2))
        race(f"from_edges, {k:,} edges", pairs.view, ours, {"SciPy": scipy}, options.repeats)


def join(options):
    n = options.rows
    both = [Partition.from_map(numbers(n, int(n**0.5), seed)) for seed in (0, 1)]

    def packed(pair):
        return pair[0].representatives.astype(np.int64) << 32 | pair[1].representatives

    peers = {name: lambda x, f=f: canonical(f(packed(x))) for name, f in coders("int64", n).items()}
    peers["polars"] = lambda x: polars_canonical(key=packed(x))
    race("join", constant(both), lambda x: arrays(x[0].join(x[1])), peers, options.repeats)


def audit(options):
    def ours(answers):
        result = aether.audit(answers)
        return result.error_floor, result.flagged

    def from_codes(codes):
        sizes = np.bincount(codes)
        return len(codes) - len(sizes), np.flatnonzero((sizes > 1).take(codes))

    def polars(answers):
        series = pl.Series(answers)
        return len(series) - series.n_unique(), series.is_duplicated().arg_true().to_numpy()

    for form in options.forms:
        peers = {name: lambda x, f=f: from_codes(f(x)) for name, f in coders(form, options.rows).items()}
        make = FORMS[form](numbers(options.rows, options.rows // 2))
        race(f"audit, {form}", make, ours, peers | {"polars": polars}, options.repeats)


def best_time(run, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return min(times)


def patterns(options):
    random = numbers(options.rows, options.rows // 2)
    dense = pd.factorize(random)[0]
    scattered = pc.binary_repeat(pc.utf8_lpad(texts(random, "").cast("large_string"), 16, "0"), 4)
    padded = pc.utf8_lpad(texts(dense, "").cast("large_string"), 64, "x")
    cases = {
        "multiples of 2^32": (dense << 32, random),
        "consecutive integers": (dense, random),
        "64 bytes, a shared prefix": (padded, scattered),
        "64 bytes, a shared suffix": (pc.utf8_reverse(padded), scattered),
    }
    for title, pair in cases.items():
        regular, usual = (best_time(lambda x=x: Partition.from_map(x), options.repeats + 1) for x in pair)
        print(f"{title}: {regular / usual:.2f} of the time for random keys")


def peak_bytes(form, n):
    def status(field):
        return 1024 * int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1])

    arrays(Partition.from_map(FORMS[form](numbers(10**5, 10**5))()))
    given = FORMS[form](numbers(n, n))()
    pa.default_memory_pool().release_unused()
    Path("/proc/self/clear_refs").write_text("5")  # resets this process's high-water mark
    before = status("VmRSS")
    arrays(Partition.from_map(given))
    return status("VmHWM") - before


def memory(options):
    for form in options.forms:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            used = pool.apply(peak_bytes, (form, options.rows))
        print(f"memory, {form}, all distinct: {used / options.rows:.1f} bytes a key")


def answers(options):
    """Hold each floor against the true count, in files with the columns `entity` and `truth`."""
    from aether._auditing.folding import fold

    for path in sorted(options.answers.glob("*.csv")):
        with path.open(encoding="utf-8", newline="") as file:
            header, *rows = csv.reader(file)
        table = dict(zip(header, zip(*rows, strict=True), strict=True))
        for name in (name for name in header if name not in ("entity", "truth") and "score" not in name):
            result = aether.audit(table[name], table["truth"])
            pairs = enumerate(zip(table[name], table["truth"], strict=True))
            wrong = {row for row, (answer, truth) in pairs if answer.strip() and fold(answer) != fold(truth)}
            caught = len(wrong.intersection(result.flagged.tolist()))
            assert result.error_floor <= caught
            assert result.precision_floor <= aether.Ratio(caught, len(result.flagged))
            assert result.recall_floor <= aether.Ratio(caught, len(wrong))
            print(f"{path.name} {name}: floor {result.error_floor} of {len(wrong)} wrong in {result.n}")


def startup(options):
    script = Path(sys.executable).with_name("aether")
    audit = [script, "audit", options.answers / "capitals.csv", "--answers", "gpt2_p1", "--gold", "truth"]
    ours, pandas = (
        best_time(lambda c=c: subprocess.run(c, check=True, capture_output=True), 3 * options.repeats)
        for c in (audit, [sys.executable, "-c", "import pandas"])
    )
    print(f"aether audit {ours:.3f} s, import pandas {pandas:.3f} s; {ours / pandas:.2f} of its time")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (keys, edges, join, audit, patterns, memory, answers, startup)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--rows", type=int, default=10**6)
    parser.add_argument("--distinct", type=int, nargs="+", help="default: half the rows, then 1,000")
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=list(FORMS))
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--answers", type=Path, help="a folder of CSV files, for `answers` and `startup`")
    arguments = parser.parse_args()
    if arguments.answers is None and {"answers", "startup"} & set(arguments.parts):
        parser.error("`answers` and `startup` need --answers FOLDER")
    for part in arguments.parts:
        parts[part](arguments)
