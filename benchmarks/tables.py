"""`learn_table` beside JRip, pruned CART, LightGBM and an MLP, on a folder of tables and on planted rules.

    python -m benchmarks.tables FOLDER [small] [large] [poker] [million] [--seed 0]

Each CSV has a header, the label last and `?` for missing. Tables are split into five stratified folds, of
which only the first is run above 20,000 rows; NAME-train.csv is tested on NAME.csv. JRip needs Java and
Debian's `weka`. Everything runs on one thread, after the kernels have loaded.
"""

import argparse
import resource
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

import aether
from aether import examples
from benchmarks import peers

LARGE = 20_000
LEARNERS = {
    "aether": peers.ours,
    "JRip": None,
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
    folds = list(StratifiedKFold(5, shuffle=True, random_state=seed).split(X, y))[
        : 1 if len(X) > LARGE else 5
    ]
    return [(X.iloc[train], y[train], X.iloc[test], y[test]) for train, test in folds]


def score(name, X, y, test, truth):
    if name == "JRip":
        return peers.jrip(X, y, test, truth)
    predict, conditions, seconds = LEARNERS[name](X, y)
    return np.mean(predict(test) == truth), conditions, seconds


def line(title, results):
    cells = [
        f"{100 * right:.1f} / {'-' if np.isnan(size) else f'{size:,.0f}'} / {1000 * s:,.0f}"
        for right, size, s in results
    ]
    print(f"| {title} | {' | '.join(cells)} |", flush=True)


def compare(title, folds):
    results = np.array([np.mean([score(name, *fold) for fold in folds], axis=0) for name in LEARNERS])
    line(title, results)
    return results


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


def million(seed):
    from lightgbm import LGBMClassifier

    test, _, truth = planted(200_000, seed)
    for n in (100_000, 1_000_000):
        X, y, _ = planted(n, seed)
        predict, conditions, seconds = peers.ours(X, y)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
        model, other = peers.timed(lambda X=X, y=y: LGBMClassifier(verbose=-1, n_jobs=1).fit(X, y))
        print(
            f"{n:,} rows: aether {seconds:.2f} s, {conditions} conditions, "
            f"{np.mean(predict(test) == truth):.3%} of the planted labels, process peak {peak:,.0f} MB; "
            f"LightGBM {other:.2f} s, {np.mean(model.predict(test) == truth):.3%}"
        )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=["million", "small", "large", "poker"])
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    aether.learn_table({"x": list(range(40))}, [0] * 20 + [1] * 20)
    if "million" in arguments.parts:
        million(arguments.seed)
    paths = [path for path in sorted(arguments.folder.glob("*.csv")) if not path.stem.endswith("-train")]
    large = [path for path in paths if len(load(path)[1]) > LARGE]
    print(f"| accuracy % / conditions / fit ms | {' | '.join(LEARNERS)} |\n{'|---' * (len(LEARNERS) + 1)}|")
    if "small" in arguments.parts:
        small = [path for path in paths if path not in large]
        results = np.array([compare(path.stem, splits(path, arguments.seed)) for path in small])
        line(
            "**mean / median / median**",
            np.column_stack([results[..., 0].mean(0), np.median(results[..., 1:], 0)]),
        )
        for place, name in enumerate(list(LEARNERS)[1:], 1):
            ratios = results[:, place, 2] / results[:, 0, 2]
            worst = f"{ratios.min():.1f}x, on {small[ratios.argmin()].stem}"
            print(f"{name} takes {np.median(ratios):.1f}x our time at the median, and at least {worst}")
    for path in large:
        if path.stem == "poker" and "poker" in arguments.parts:
            X, y = load(path)
            compare(
                "poker, on 200,000 fresh deals", [(X, y, *fresh_deals(X.columns, 200_000, arguments.seed))]
            )
        elif path.stem != "poker" and "large" in arguments.parts:
            compare(path.stem, splits(path, arguments.seed))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
