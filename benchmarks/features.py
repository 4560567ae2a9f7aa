"""Time the public features, beside what a user would otherwise run.

    python benchmarks/features.py start compile observe values predict long typed saved prepare files

Times are processor seconds of all threads, the best of `--repeats`, taken in turns. A speed-up is the peer's
time over aether's, so one below 1 is a loss.
"""

import argparse
import contextlib
import gc
import os
import pty
import resource
import subprocess
import sys
import tempfile
import time
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier

import aether
from aether._files import read_table
from aether._tables.preparing import prepare
from aether.examples import Board, Hand, legal, poker, poker_examples
from aether.sklearn import CertificateClassifier

CATEGORIES = {"region": ["centre", "east", "north", "south", "west"], "plan": ["basic", "plus", "premium"]}
LIBRARIES = {"pandas": lambda table: table.to_pandas(), "polars": pl.from_arrow, "Arrow": lambda table: table}
AUDIT = "import aether; aether.audit(['a', 'a', 'b'])"
POKER = "import aether as a, aether.examples as e; a.learn(a.observe(e.Hand, e.poker_examples()))"
LEARN = "import aether as a; a.learn_table({'x': range(100)}, [n > 70 for n in range(100)])"


def loans(n, *, text, seed=0):
    """Five columns of numbers and two of categories, and labels from three rules with 2% noise."""
    rng = np.random.default_rng(seed)
    c = {
        "age": rng.integers(18, 90, n),
        "income": rng.lognormal(10, 1, n).round(2),
        "score": rng.normal(size=n),
        "debt": rng.random(n).round(4),
        "visits": rng.poisson(3, n),
    } | {name: rng.integers(len(words), size=n) for name, words in CATEGORIES.items()}
    refuse = (c["age"] < 30) & (c["debt"] > 0.6) | (c["region"] == 1) & (c["score"] < -0.5)
    offer = (c["plan"] == 2) & (c["income"] > 30_000) & (c["visits"] > 2)
    labels = np.where(rng.random(n) < 0.02, 0, np.where(refuse, 2, offer))
    if text:
        c |= {name: pa.array(words).take(c[name]) for name, words in CATEGORIES.items()}
    return pa.table(c), labels


def clock():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def best(jobs, repeats, calls=1):
    times = np.full(len(jobs), np.inf)
    for _ in range(repeats):
        for place, job in enumerate(jobs):
            gc.collect()
            start = clock()
            for _ in range(calls):
                job()
            times[place] = min(times[place], (clock() - start) / calls)
    return times


def spelt(seconds):
    unit, size = ("s", 1) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
    return f"{seconds / size:.3g} {unit}"


def row(args, name, ours, peer=None, *, calls=1):
    mine, *theirs = best([ours, peer] if peer else [ours], args.repeats, calls)
    beside = f" {spelt(theirs[0])} | {theirs[0] / mine:.2f}x |" if peer else ""
    print(f"| {name} | {spelt(mine)} |{beside}", flush=True)


def python(*words, **options):
    return partial(subprocess.run, [sys.executable, *words], check=True, stdout=subprocess.DEVNULL, **options)


def start(args):
    """Whole processes, beside `import numpy, attrs`."""
    for name, words in {
        "`import aether`": ["-c", "import aether"],
        "import, and a first `audit`": ["-c", AUDIT],
        "import, and a first `learn_table`": ["-c", LEARN],
        "`aether --help`": ["-m", "aether", "--help"],
    }.items():
        row(args, name, python(*words), python("-c", "import numpy, attrs"))


def compilation(args):
    """A process with an empty cache of kernels, whose standard error is a terminal."""
    for name, code in {
        "`learn_table`": LEARN,
        "`learn` on poker hands": POKER,
        "`audit` of 100,000 texts": "import aether; aether.audit([str(n // 2) for n in range(100_000)])",
    }.items():
        screen, terminal = pty.openpty()
        os.set_blocking(screen, False)
        with tempfile.TemporaryDirectory() as empty:
            run = python("-c", code, env=os.environ | {"NUMBA_CACHE_DIR": empty}, stderr=terminal)
            [first], [second] = best([run], 1), best([run], 1)
        shown = b""
        with contextlib.suppress(BlockingIOError):
            shown = os.read(screen, 4096)
        print(f"| {name} | {spelt(first)} | {spelt(second)} | {shown.decode().strip()} |", flush=True)


def one_by_one(seen, pairs):
    for value, label in pairs:
        seen = seen.observe(value, label)


def observe(args):
    """Labelled poker hands."""
    for n in (1_000, 10_000, 100_000):
        pairs = [(hand, poker(hand)) for hand in Hand.sample(n)]
        for make in (aether.observe, aether.tally):
            row(args, f"`{make.__name__}`, {n:,} at once", partial(make, Hand, pairs))
            row(args, f"`{make.__name__}`, {n:,} one at a time", partial(one_by_one, make(Hand), pairs))


def values(args):
    for name, domain in {"hands": Hand, "boards": Board}.items():
        row(args, f"sample one of the {name}", partial(domain.sample, 1), calls=100)
        row(args, f"sample 100,000 {name}", partial(domain.sample, 100_000))
        row(args, f"enumerate all {domain.count:,} {name}", lambda domain=domain: sum(1 for _ in domain))


@cache
def fitted(text, library):
    """Our classifier and a tree, which needs its text encoded, and has as few leaves as fit the rules."""
    table, labels = loans(20_000, text=text)
    tree = DecisionTreeClassifier(max_leaf_nodes=24, random_state=0)
    if text:
        encoder = make_column_transformer((OrdinalEncoder(), list(CATEGORIES)), remainder="passthrough")
        # The encoder does not take Arrow tables.
        convert = [FunctionTransformer(LIBRARIES["pandas"])] if library == "Arrow" else []
        tree = make_pipeline(*convert, encoder, tree)
    return [model.fit(as_library(table, library), labels) for model in (CertificateClassifier(), tree)]


def as_library(table, library):
    return np.column_stack(table.columns) if library == "NumPy" else LIBRARIES[library](table)


def predict(args):
    """Tables, beside scikit-learn's tree."""
    for text in (False, True):
        table, _ = loans(args.predictions, text=text, seed=1)
        for library in LIBRARIES if text else ["NumPy", *LIBRARIES]:
            (ours, tree), X = fitted(text, library), as_library(table, library)
            name = f"{library}, {'text' if text else 'numbers'}"
            row(args, f"{name}: `predict`", partial(ours.predict, X), partial(tree.predict, X))
            if library == "pandas":
                rules, one = ours.certificate_, X[:1]
                for job, mine, theirs in [
                    ("predict_proba", ours.predict_proba, tree.predict_proba),
                    ("Certificate.predict", rules.predict, tree.predict),
                ]:
                    row(args, f"{name}: `{job}`", partial(mine, X), partial(theirs, X))
                row(
                    args, f"{name}: one row", partial(ours.predict, one), partial(tree.predict, one), calls=50
                )
                call = partial(rules, table.slice(0, 1).to_pylist()[0])
                row(args, f"{name}: `rules(mapping)`", call, partial(tree.predict, one), calls=50)


def long_rules(args):
    """A curved boundary, which takes many rules, beside a tree with a leaf for each condition."""
    rng = np.random.default_rng(0)
    train, X = rng.normal(size=(50_000, 6)), rng.normal(size=(args.predictions, 6))
    labels = np.sin(3 * train[:, 0]) + np.cos(2 * train[:, 1]) + train[:, 2] > train[:, 3] ** 2
    ours = CertificateClassifier().fit(train, labels)
    rules = ours.certificate_
    tree = DecisionTreeClassifier(max_leaf_nodes=rules.condition_count, random_state=0).fit(train, labels)
    name = f"NumPy, {len(rules.rules)} rules of {rules.condition_count} conditions"
    row(args, name, partial(ours.predict, X), partial(tree.predict, X))


@cache
def poker_rules():
    return aether.learn(aether.observe(Hand, poker_examples()))


def typed(args):
    """Lists of values, beside the function that labelled the examples."""
    boards = aether.learn(aether.observe(Board, [(board, legal(board)) for board in Board.sample(1000)]))
    for name, rules, function in [("hands", poker_rules(), poker), ("boards", boards, legal)]:
        many = rules.domain.sample(100_000, seed=1)
        each = partial(lambda function, many: list(map(function, many)), function, many)
        row(args, f"100,000 {name}", partial(rules.predict, many), each)
        row(args, f"one of the {name}", partial(rules, many[0]), partial(function, many[0]), calls=200)
        exported = {}
        exec(rules.to_python(), exported)
        one = partial(exported["predict"], many[0])
        row(args, "the same, by `to_python`", one, partial(function, many[0]), calls=200)


def saved(args):
    """The rules of poker."""
    rules = poker_rules()
    row(args, "`str`", partial(str, rules), calls=20)
    row(args, "`to_json`", rules.to_json, calls=20)
    row(args, "`from_json`", partial(aether.Certificate.from_json, rules.to_json()), calls=20)
    row(args, "`to_python`", rules.to_python)
    row(args, "`to_sql`", rules.to_sql)


def prepared(frame, labels):
    with prepare(frame, labels) as table:
        return table


def preparation(args):
    """Encoding, inference and merging repeats, beside the whole of `learn_table`."""
    for text in (False, True):
        table, labels = loans(args.rows, text=text)
        for library in LIBRARIES:
            X = as_library(table, library)
            jobs = [partial(job, X, labels) for job in (prepared, aether.learn_table)]
            times = " | ".join(map(spelt, best(jobs, args.repeats)))
            print(f"| {library}, {'text' if text else 'numbers'} | {times} |", flush=True)


def read_all(path):
    table = read_table(path)
    return [table.typed(name) for name in table.names]


def files(args):
    """Files, beside pandas. For `predict`, pandas only reads the file and writes it as CSV."""
    for n in (1_000, args.rows):
        table, labels = loans(n, text=True)
        frame = table.to_pandas().assign(outcome=np.array(["accept", "offer", "refuse"])[labels])
        with tempfile.TemporaryDirectory() as folder:
            rules = Path(folder, "rules.json")
            for kind in ("csv", "parquet"):
                path, name = Path(folder, f"loans.{kind}"), f"{n:,} rows, {kind}"
                getattr(frame, f"to_{kind}")(path, index=False)
                row(
                    args,
                    f"{name}: reading",
                    partial(read_all, path),
                    partial(getattr(pd, f"read_{kind}"), path),
                )
                row(
                    args,
                    f"{name}: `aether learn`",
                    python("-m", "aether", "learn", path, "--out", rules, stderr=subprocess.DEVNULL),
                )
                copy = f"import pandas, sys; pandas.read_{kind}(sys.argv[1]).to_csv(sys.stdout, index=False)"
                ours = python("-m", "aether", "predict", rules, path, stderr=subprocess.DEVNULL)
                row(args, f"{name}: `aether predict`", ours, python("-c", copy, path))


PARTS = {part.__name__: part for part in (start, observe, values, predict, typed, saved, files)}
PARTS |= {"compile": compilation, "prepare": preparation, "long": long_rules}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=list(PARTS))
    parser.add_argument("--rows", type=int, default=1_000_000, help="of a file, or of a table to learn from")
    parser.add_argument("--predictions", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    for name in args.parts:
        print(f"\n{name}. {PARTS[name].__doc__ or ''}")
        PARTS[name](args)


if __name__ == "__main__":
    main()
