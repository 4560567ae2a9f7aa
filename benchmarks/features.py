"""Time predicting, observing and starting up, beside what a user would otherwise run.

python -m benchmarks.features {predict,typed,values,start}
python -m benchmarks.features long FOLDER
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from functools import partial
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
from aether.examples import Board, Hand, legal, poker, poker_examples
from aether.sklearn import CertificateClassifier, ScorecardClassifier
from benchmarks.reporting import duration, median_seconds, print_table, speed_up

ROWS = 1_000_000
CATEGORIES = {"region": ["centre", "east", "north", "south", "west"], "plan": ["basic", "plus", "premium"]}
LIBRARIES = {
    "NumPy": lambda table: np.column_stack(table.columns),
    "pandas": lambda table: table.to_pandas(),
    "polars": pl.from_arrow,
    "Arrow": lambda table: table,
}
LONG_TABLES = ["adult", "connect-4", "krkopt", "nursery"]
LEARN = "import aether; aether.learn_table({'x': range(100)}, [n > 70 for n in range(100)])"


def seconds(call, *, times=1):
    return median_seconds({"own": lambda: [call() for _ in range(times)]}, 3)["own"] / times


def beside(own, peer, *, times=1):
    """Three cells: the two times of one call, and the speed-up."""
    jobs = {"own": own, "peer": peer}
    found = median_seconds(
        {name: lambda job=job: [job() for _ in range(times)] for name, job in jobs.items()}
    )
    return (
        duration(found["own"] / times),
        duration(found["peer"] / times),
        speed_up(found["peer"], found["own"]),
    )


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


def fitted(text, library):
    """Our classifier and a tree, which needs its text encoded, and has as few leaves as fit the rules."""
    table, labels = loans(20_000, text=text)
    tree = DecisionTreeClassifier(max_leaf_nodes=24, random_state=0)
    if text:
        encoder = make_column_transformer((OrdinalEncoder(), list(CATEGORIES)), remainder="passthrough")
        # The encoder does not take Arrow tables.
        convert = [FunctionTransformer(LIBRARIES["pandas"])] if library == "Arrow" else []
        tree = make_pipeline(*convert, encoder, tree)
    return [model.fit(LIBRARIES[library](table), labels) for model in (CertificateClassifier(), tree)]


def short_lists():
    for text in (False, True):
        table, _ = loans(ROWS, text=text, seed=1)
        for library in list(LIBRARIES)[text:]:
            (ours, tree), X = fitted(text, library), LIBRARIES[library](table)
            name = f"{library}, {'text' if text else 'numbers'}"
            yield name, "`predict`", *beside(partial(ours.predict, X), partial(tree.predict, X))
            if library != "pandas":
                continue
            rules, one, mapping = ours.certificate_, X[:1], table.slice(0, 1).to_pylist()[0]
            yield (
                name,
                "`predict_proba`",
                *beside(partial(ours.predict_proba, X), partial(tree.predict_proba, X)),
            )
            yield (
                name,
                "`rules.predict`, a list",
                *beside(partial(rules.predict, X), partial(tree.predict, X)),
            )
            tree_on_one = partial(tree.predict, one)
            yield name, "`predict`, one row", *beside(partial(ours.predict, one), tree_on_one, times=50)
            yield name, "`rules(mapping)`, one row", *beside(partial(rules, mapping), tree_on_one, times=50)


def predict(_):
    print_table(["Input", "Call", "aether", "Tree", "Speed-up"], short_lists())


def curve():
    """A curved boundary, which takes many rules."""
    rng = np.random.default_rng(0)
    train, new = rng.normal(size=(50_000, 6)), rng.normal(size=(ROWS, 6))
    labels = np.sin(3 * train[:, 0]) + np.cos(2 * train[:, 1]) + train[:, 2] > train[:, 3] ** 2
    return "a curve", labels, (train, new), (train, new)


def real_table(path):
    """Its labels; its rows and many drawn from them; and those again with codes for categories."""
    frame = pd.read_csv(path)
    labels = pd.factorize(frame.pop(frame.columns[-1]))[0]
    words = [name for name, column in frame.items() if column.dtype.kind not in "if"]
    frame = frame.astype(dict.fromkeys(words, "category"))
    coded = frame.assign(**{name: frame[name].cat.codes for name in words})
    drawn = np.random.default_rng(0).integers(len(frame), size=ROWS)
    return path.stem, labels, (frame, frame.take(drawn)), (coded, coded.take(drawn))


def long_lists(folder):
    for make in [curve, *(partial(real_table, folder / f"{name}.csv") for name in LONG_TABLES)]:
        name, labels, (train, new), (coded_train, coded_new) = make()
        kinds = {"rules": CertificateClassifier, "scorecard": ScorecardClassifier}
        for kind in list(kinds)[: 2 if labels.max() == 1 else 1]:
            ours = kinds[kind]().fit(train, labels)
            model = ours.certificate_ if kind == "rules" else ours.scorecard_
            tree = DecisionTreeClassifier(max_leaf_nodes=model.condition_count, random_state=0)
            tree.fit(coded_train, labels)
            times = beside(partial(ours.predict, new), partial(tree.predict, coded_new))
            yield name, kind, len(model.rules), model.condition_count, *times


def long(args):
    print_table(
        ["Data", "Model", "Rules", "Conditions", "aether", "Tree", "Speed-up"], long_lists(args.folder)
    )


def typed_values():
    for name, domain, function, examples in [
        ("poker hands", Hand, poker, poker_examples()),
        ("tic-tac-toe boards", Board, legal, [(board, legal(board)) for board in Board.sample(1000)]),
    ]:
        rules, values, export = (
            aether.learn(aether.observe(domain, examples)),
            domain.sample(10_000, seed=1),
            {},
        )
        exec(rules.to_python(), export)

        def each(call, values=values):
            return lambda: list(map(call, values))

        calls = {"`rules.predict`": partial(rules.predict, values), "`rules(x)` on each": each(rules)}
        for call, job in (calls | {"the Python export on each": each(export["predict"])}).items():
            yield f"10,000 {name}", call, *beside(job, each(function))


def typed(_):
    print_table(["Input", "Call", "aether", "Function", "Speed-up"], typed_values())


def one_by_one(seen, pairs):
    for value, label in pairs:
        seen = seen.observe(value, label)


def values(_):
    pairs = [(hand, poker(hand)) for hand in Hand.sample(10_000)]
    rules = aether.learn(aether.observe(Hand, poker_examples()))
    jobs = {
        "draw 10,000 hands": partial(Hand.sample, 10_000),
        "`observe` them at once": partial(aether.observe, Hand, pairs),
        "`observe` them one at a time": partial(one_by_one, aether.observe(Hand), pairs),
        "`tally` them at once": partial(aether.tally, Hand, pairs),
        "print the rules": partial(str, rules),
        "`to_json`": rules.to_json,
        "`from_json`": partial(aether.Certificate.from_json, rules.to_json()),
        "`to_python`": rules.to_python,
        "`to_sql`": rules.to_sql,
    }
    print_table(["Job", "Time"], ((name, duration(seconds(job))) for name, job in jobs.items()))


def process_seconds(*words, cache):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    subprocess.run([sys.executable, *words], check=True, stdout=subprocess.DEVNULL, env=environment)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def processes():
    for name, words in {
        "`import numpy, attrs`, for comparison": ["-c", "import numpy, attrs"],
        "`import aether`": ["-c", "import aether"],
        "`aether --help`": ["-m", "aether", "--help"],
        "import, and `learn_table` on 100 rows": ["-c", LEARN],
    }.items():
        with tempfile.TemporaryDirectory() as empty:
            first, *later = (process_seconds(*words, cache=empty) for _ in range(4))
        yield name, duration(first), duration(statistics.median(later))


def start(_):
    print_table(["Whole process", "First on a machine", "Later"], processes())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parts = parser.add_subparsers(required=True)
    for part in (predict, long, typed, values, start):
        parts.add_parser(part.__name__).set_defaults(run=part)
    parts.choices["long"].add_argument("folder", type=Path, help=f"holds {', '.join(LONG_TABLES)} as CSV")
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()
