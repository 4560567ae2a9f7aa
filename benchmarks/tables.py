"""`learn_table` beside JRip, pruned CART, LightGBM and an MLP, on a folder of tables and on planted rules.

    python -m benchmarks.tables {accuracy,seeds,speed,large,slow} FOLDER [--seed 0]
    python -m benchmarks.tables planted

Each CSV has a header, the label last and `?` for missing. Tables are split into five stratified folds;
NAME-train.csv is tested on NAME.csv. JRip needs Java and Debian's `weka`.
"""

import argparse
import resource
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

import aether
from aether import examples
from benchmarks import peers
from benchmarks.reporting import duration, print_table, speed_up, timed

LARGE = 20_000
LEARNERS = {
    "aether": peers.ours,
    "scorecard": partial(peers.ours, learn=aether.learn_scorecard),
    "CART": peers.pruned_tree,
    "LightGBM": peers.lightgbm,
    "MLP": peers.mlp,
}


def load(path):
    frame = pd.read_csv(path, na_values="?", keep_default_na=False)
    return frame.iloc[:, :-1], frame.iloc[:, -1].astype(str).to_numpy()


def splits(path, seed):
    X, y = load(path)
    if (train := path.with_stem(path.stem + "-train")).exists():
        return [(*load(train), X, y)]
    if path.stem == "poker":
        return [(X, y, *fresh_deals(X.columns, 200_000, seed))]
    folds = StratifiedKFold(5, shuffle=True, random_state=seed).split(X, y)
    return [(X.iloc[train], y[train], X.iloc[test], y[test]) for train, test in folds]


def score(name, X, y, test, truth):
    if name == "JRip":
        return peers.jrip(X, y, test, truth)
    predict, conditions, seconds = LEARNERS[name](X, y)
    return np.mean(predict(test) == truth), conditions, seconds


def tables_in(folder, seed, large):
    """The name and the folds of each table that is large, or of each that is not."""
    for path in sorted(folder.glob("*.csv")):
        if not path.stem.endswith("-train") and (len(load(path)[1]) > LARGE) == large:
            print(path.stem, file=sys.stderr)
            yield path.stem, splits(path, seed)


def scores(names, folds):
    """For each learner, its mean accuracy, conditions and seconds."""
    return np.mean([[score(name, *fold) for name in names] for fold in folds], axis=0)


def cell(right, conditions, *_):
    if np.isnan(right):
        return "not finished"
    return f"{100 * right:.1f}" + ("" if np.isnan(conditions) else f" / {conditions:,.0f}")


def print_scores(names, results):
    rows = ([title, *(cell(*each) for each in row)] for title, row in results.items())
    print_table(["accuracy % / conditions", *names], rows)


def accuracy(folder, seed):
    names = ["aether", "scorecard", "JRip", "CART", "LightGBM", "MLP"]
    results = {title: scores(names, folds) for title, folds in tables_in(folder, seed, large=False)}
    every = np.array(list(results.values()))
    summary = np.column_stack([every[..., 0].mean(axis=0), np.median(every[..., 1], axis=0)])
    print_scores(names, results | {"**mean / median**": summary})


def seeds(folder, seed):
    """aether alone, on the folds of five seeds."""
    rows = []
    for each in range(seed, seed + 5):
        every = np.array([scores(["aether"], folds)[0] for _, folds in tables_in(folder, each, large=False)])
        rows.append([each, f"{100 * every[:, 0].mean():.2f} %", f"{np.median(every[:, 1]):.1f}"])
    print_table(["Seed", "Mean accuracy", "Median conditions"], rows)


def speed(folder, seed):
    """Each learner fits the first two folds of each table."""
    names = ["aether", "scorecard", "JRip", "CART", "LightGBM"]
    seconds = np.array([scores(names, folds[:2])[:, 2] for _, folds in tables_in(folder, seed, large=False)])
    ratios = seconds / seconds[:, :1]
    rows = [
        [
            name,
            duration(np.median(own)),
            speed_up(np.median(ratio), 1),
            f"{(ratio < 1).sum()} of {len(ratio)}",
        ]
        for name, own, ratio in zip(names, seconds.T, ratios.T, strict=True)
    ]
    rows[0][2:] = "", ""
    print_table(
        ["Learner", "Median fit", "Its time over aether's, median", "Tables where it is faster"], rows
    )


def large(folder, seed):
    names = ["aether", "CART", "LightGBM"]
    results = {title: scores(names, folds[:1]) for title, folds in tables_in(folder, seed, large=True)}
    rows = (
        [title, *(f"{cell(*each)} / {duration(each[2])}" for each in row)] for title, row in results.items()
    )
    print_table(["accuracy % / conditions / fit", *names], rows)


def slow(folder, seed):
    names = ["JRip", "MLP"]
    print_scores(
        names, {title: scores(names, folds[:1]) for title, folds in tables_in(folder, seed, large=True)}
    )


def fresh_deals(columns, n, seed):
    """Random hands in the layout of the UCI poker table: suit and rank by turns, the ace as 1."""
    classes = ["high card", "pair", "two pair", "three of a kind", "straight", "flush", "full house"]
    classes += ["four of a kind", "straight flush", "royal flush"]
    ranks, suits = np.divmod(np.random.default_rng(seed).random((n, 52)).argsort(axis=1)[:, :5], 4)
    hands = (
        zip(("A23456789TJQK"[r] for r in rank), suit, strict=True)
        for rank, suit in zip(ranks, suits, strict=True)
    )
    labels = np.array([str(classes.index(examples.poker(list(hand)))) for hand in hands])
    return pd.DataFrame(np.stack([suits, ranks], axis=2).reshape(n, 10) + 1, columns=columns), labels


def planted(n, seed):
    """Twelve real and eight whole columns, four random rules of three conditions, 10 % of labels flipped."""
    plan, random = np.random.default_rng(seed), np.random.default_rng([seed, n])
    X = pd.DataFrame(
        {f"c{i}": random.normal(size=n) if i < 12 else random.integers(0, 8, n) for i in range(20)}
    )
    truth = np.zeros(n, bool)
    for _ in range(4):
        holds = np.ones(n, bool)
        for column in plan.choice(20, 3, replace=False):
            cut = round(plan.normal(0, 0.7), 2) if column < 12 else plan.integers(1, 6)
            holds &= (X[f"c{column}"].to_numpy() > cut) == (plan.random() < 0.5)
        truth |= holds
    return X, truth ^ (random.random(n) < 0.1), truth


def planted_rules(_, seed):
    from lightgbm import LGBMClassifier

    test, _, truth = planted(200_000, seed)

    def row(n):
        X, y, _ = planted(n, seed)
        predict, conditions, own = peers.ours(X, y)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
        model, other = timed(lambda: LGBMClassifier(verbose=-1, n_jobs=1).fit(X, y))
        right = (f"{100 * np.mean(said == truth):.3f} %" for said in (predict(test), model.predict(test)))
        return (
            f"{n:,}",
            duration(own),
            duration(other),
            speed_up(other, own),
            conditions,
            *right,
            f"{peak:,.0f} MB",
        )

    header = [
        "Rows",
        "aether",
        "LightGBM",
        "Speed-up",
        "Conditions",
        "aether right",
        "LightGBM right",
        "Peak memory",
    ]
    print_table(header, map(row, (20_000, 100_000, 300_000, 1_000_000)))


def warm_up():
    """So that no time includes loading a library or compiling a kernel."""
    X, y, _ = planted(3000, 0)
    for name in ("aether", "scorecard", "LightGBM"):
        LEARNERS[name](X, y)
    peers.ours(*planted(40_000, 0)[:2])


def main():
    parts = {
        "accuracy": accuracy,
        "seeds": seeds,
        "speed": speed,
        "large": large,
        "slow": slow,
        "planted": planted_rules,
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=parts)
    parser.add_argument("folder", type=Path, nargs="?", default=Path())
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    warm_up()
    parts[arguments.part](arguments.folder, arguments.seed)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
