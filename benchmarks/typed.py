"""`learn` on declared types: optimality, curves, ablations, planted targets, poker, speed and digits.

    python -m benchmarks.typed [tiny curves ablations planted poker speed noise digits stabiliser] [--seed 0]
                               [--plot docs/benchmarks/curves.png]

The MLP and the pruned tree see either the raw slots or every feature that aether derives.
"""

import argparse
import itertools
import subprocess
import sys
from functools import cache, partial

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from threadpoolctl import threadpool_limits

from aether import Certificate, Language, Rule, learn, observe, repair, tally
from aether import domains as d
from aether._language.language import WEIGHTS
from aether._learning.learn import rows_of
from aether._search.atoms import choose_features
from aether._search.fitting import Fit
from aether._search.solving import fit_certificate
from aether._search.task import Task
from aether._search.tuning import Breadth
from aether._search.vocabulary import feature_values
from aether.domains._base import encode, every_point
from aether.domains._batch import as_batch
from aether.examples import Board, Hand, legal, poker, poker_examples
from benchmarks import peers, stabiliser
from proofs.brute_force import fewest_bits

SIZES = (125, 250, 500, 1000, 4000)
MEMO_ERRORS = (4.8, 2.6, 1.2, 0.8, 0.1)
ABLATIONS = {
    "everything": [],
    "no count differences": ["count differences"],
    "no lines": ["count differences", "lines", "regions"],
    "cells alone": [kind for kind in WEIGHTS if kind != "values"],
}
PEERS = {"MLP": peers.mlp, "pruned tree": peers.pruned_tree}
BOARDS = list(Board)
CODES, LEGAL = encode(Board, BOARDS).codes, np.array([legal(board) for board in BOARDS])


def row(title, cells):
    print(f"| {title} | {' | '.join(cells)} |", flush=True)


def said(certificate, codes):
    return np.array(certificate.labels)[certificate._label_codes()[certificate._decide(codes)]]


def views(domain, codes, raw_as):
    features = choose_features(domain, Language(), Breadth(64, 0, 0))
    derived = np.nan_to_num(feature_values(features, as_batch(codes)), nan=-1)
    return {"raw": pd.DataFrame(codes.T).astype(raw_as), "our features": pd.DataFrame(derived.T)}


def draw(n, *seed):
    order = np.random.default_rng([n, *seed]).permutation(len(BOARDS))
    return order[:n], order[n:]


def seen(train, labels=LEGAL, collect=observe):
    return collect(Board, zip([BOARDS[at] for at in train], labels[train].tolist(), strict=True))


def board_errors(n, seed, runs, labels=LEGAL, **options):
    """The mean held-out error in percent, and the mean bits."""
    results = []
    for train, test in (draw(n, seed, run) for run in range(runs)):
        certificate = learn(seen(train, labels), **options)
        results.append((100 * np.mean(said(certificate, CODES)[test] != labels[test]), certificate.bits))
    return np.mean(results, axis=0)


def tiny(seed):
    domain = d.Vector(d.Nominal((0, 1)), 3)
    values, optimal = list(domain), 0
    for table, bits in fewest_bits(domain, values, 2).items():
        certificate = learn(observe(domain, zip(values, table, strict=True)))
        optimal += certificate.bits <= bits + 1e-6 and tuple(certificate.predict(values)) == table
    print(f"Shortest on {optimal} of the 256 functions of 3 bits.")


def curves(seed, plot=None):
    lines = {"aether": [board_errors(n, seed, 10)[0] for n in SIZES]}
    for (name, fit), (view, X) in itertools.product(PEERS.items(), views(Board, CODES, str).items()):
        draws = [[draw(n, seed, run) for run in range(10 if n < 1000 else 3)] for n in SIZES]
        lines[f"{name}, {view}"] = [
            np.mean([100 * np.mean(fit(X.iloc[a], LEGAL[a])[0](X.iloc[b]) != LEGAL[b]) for a, b in runs])
            for runs in draws
        ]
    row("held-out error %", map(str, SIZES))
    for name, errors in lines.items():
        row(name, [f"{error:.2f}" for error in errors])
    if plot:
        from matplotlib.figure import Figure

        axes = Figure(figsize=(7, 4), layout="constrained").subplots()
        for name, errors in (lines | {"the method's first version": MEMO_ERRORS}).items():
            axes.loglog(
                SIZES,
                errors,
                "o-" if name == "aether" else ".--",
                label=name,
                linewidth=1 + 2 * (name == "aether"),
            )
        axes.set(xlabel="random labelled boards", ylabel="held-out error, %", title="Tic-tac-toe")
        axes.set_xticks(SIZES, map(str, SIZES))
        axes.set_xticks([], minor=True)
        axes.legend(fontsize=8)
        axes.figure.savefig(plot, dpi=110)


def ablations(seed):
    row("error % (bits)", map(str, SIZES))
    for name, without in ABLATIONS.items():
        results = [board_errors(n, seed, 5, language=Language(without=without)) for n in SIZES]
        row(name, [f"{error:.2f} ({bits:,.0f})" for error, bits in results])


def planted(seed):
    rows, labels = rows_of(seen(np.arange(len(BOARDS))))
    vocabulary = Fit.of(Task(domain=Board, labels=labels, exact=True), rows).vocabulary
    chances = 2.0 ** -vocabulary.prices.T.ravel()  # a target is drawn from the code itself
    row("planted rules", ["planted bits", "bits at 4000", "error % at 250", "1000", "4000"])
    for size in (1, 2, 4, 8, 16):
        results = []
        for run in range(3):
            random = np.random.default_rng([seed, size, run])
            picks = (
                random.choice(len(chances), random.integers(2, 4), False, chances / chances.sum())
                for _ in range(size)
            )
            rules = tuple(
                Rule(tuple(map(vocabulary.condition, pick.tolist())), labels[random.integers(1, 4)])
                for pick in picks
            )
            target = Certificate(Board, labels, labels[0], rules)
            errors, bits = np.transpose(
                [board_errors(n, seed + run, 1, said(target, CODES)) for n in (250, 1000, 4000)]
            )
            results.append([target.bits, bits[-1], *errors])
        row(
            str(size),
            [f"{value:.{0 if place < 2 else 2}f}" for place, value in enumerate(np.mean(results, 0))],
        )


@cache
def hand_kinds():
    """Four hands for each choice of ranks with suits that all agree or not; their classes; their weights."""
    codes = np.concatenate([chunk.codes.astype(np.int8) for chunk in every_point(Hand)], axis=1)
    codes = codes[:, np.random.default_rng(0).permutation(Hand.count)]
    keys = (13 ** np.arange(5)) @ codes[0::2] * 2 + (codes[1::2] == codes[1]).all(axis=0)
    order = keys.argsort(kind="stable")
    _, firsts, sizes = np.unique(keys[order], return_index=True, return_counts=True)
    chosen = codes[:, order[(firsts[:, None] + np.arange(4)).ravel()]].astype(float)
    return chosen, np.array([poker(hand) for hand in Hand._decode(as_batch(chosen))]), sizes.repeat(4)


def poker_accuracy(certificate):
    codes, truth, weights = hand_kinds()
    return weights[said(certificate, codes) == truth].sum() / weights.sum()


def shortest(observations):
    """What `learn` finds before the vote."""
    rows, labels = rows_of(observations)
    return fit_certificate(Task(domain=observations.domain, labels=labels, exact=True), rows)[0]


def hands(seed):
    row("hands", ["median", "at least 99.95 %", "100 %", "worst", "doubt if below", "doubt if not", "ms"])
    for per_class, fit in ((3, shortest), (3, learn), (5, learn), (20, learn)):
        draws = [observe(Hand, poker_examples(per_class, seed=1000 * seed + run)) for run in range(100)]
        learned, seconds = zip(*(peers.timed(partial(fit, seen)) for seen in draws), strict=True)
        right = np.array(list(map(poker_accuracy, learned)))
        good, doubted = right >= 0.9995, np.array([rules.doubt is not None for rules in learned])
        cells = [f"{np.median(right):.2%}", str(good.sum()), str((right == 1).sum()), f"{right.min():.1%}"]
        cells += [f"{doubted[part].sum()} of {part.sum()}" for part in (~good, good)]
        row(f"{len(draws[0])}, {fit.__name__}", [*cells, f"{1000 * np.median(seconds):.0f}"])
    deals = Hand.sample(45_000, seed=seed)
    for title, examples in (
        ("49 hands", poker_examples(seed=seed)),
        ("25,000 deals", [(h, poker(h)) for h in deals[20_000:]]),
    ):
        values, labels = map(
            list, zip(*[(hand, poker(hand)) for hand in deals[:20_000]], *examples, strict=True)
        )
        y, certificate = np.array(labels), learn(observe(Hand, examples))
        cells = [f"aether {np.mean(certificate.predict(values[:20_000]) == y[:20_000]):.2%}"]
        for (name, fit), (view, X) in itertools.product(
            PEERS.items(), views(Hand, encode(Hand, values).codes, str).items()
        ):
            cells.append(
                f"{name}, {view} {np.mean(fit(X[20_000:], y[20_000:])[0](X[:20_000]) == y[:20_000]):.2%}"
            )
        row(f"{title}, on 20,000 deals", cells)


def repair_seconds(domain, seed):
    """The median time to patch rules for 200 observations after one that they get wrong."""
    times = []
    for run in range(15):
        values = list(dict.fromkeys(domain.sample(400, seed=100 * seed + run)))[:201]
        labels = [value[0] > value[1] and 2 * value[2] > domain.element.hi for value in values]
        observations = observe(domain, zip(values[1:], labels[1:], strict=True))
        certificate = learn(observations)
        grown = observations.observe(values[0], not certificate(values[0]))
        times.append(peers.timed(lambda c=certificate, grown=grown: repair(c, grown))[1])
    return np.median(times)


def speed(seed):
    train, _ = draw(4000, seed)
    network = peers.mlp(views(Board, CODES, str)["raw"].iloc[train], LEGAL[train])[2]
    for name in ("everything", "no lines"):
        seconds = peers.timed(
            lambda name=name: learn(seen(train), language=Language(without=ABLATIONS[name]))
        )[1]
        print(
            f"4,000 boards, {name}: {seconds:.3f} s; the MLP takes {network:.2f} s, {network / seconds:.0f}x."
        )
    for domain in (
        d.Vector(d.Integers(0, 9), 4),
        d.Vector(d.Integers(0, 31_622_776), 4),
        d.Vector(d.Integers(0, 9), 30),
    ):
        print(
            f"A repair among {domain.count:.0e} values, {domain.n} fields: "
            f"{1000 * repair_seconds(domain, seed):.1f} ms."
        )
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = subprocess.check_output([sys.executable, "-c", measure, sys.executable, "-m", "aether", "demo"])
    print(f"Peak memory of `aether demo`: {int(peak) / 1000:.0f} MB.")


def noise(seed):
    right, names = [], np.unique(LEGAL)
    for run in range(10):
        (train, test), random = draw(4000, seed, run), np.random.default_rng([seed, run])
        shifts = random.integers(1, 4, len(LEGAL)) * (random.random(len(LEGAL)) < 0.2)
        certificate = learn(seen(train, names[(names.searchsorted(LEGAL) + shifts) % 4], tally))
        right.append(np.mean(said(certificate, CODES)[test] == LEGAL[test]))
    print(f"4,000 boards, 20 % of labels wrong: mean {np.mean(right):.2%}, worst {min(right):.2%}.")


def digits(seed):
    data, domain = load_digits(), d.Grid(d.Integers(0, 16), 8, 8)
    test, train = np.split(np.random.default_rng(seed).permutation(len(data.target)), [450])
    images, y = data.images.astype(int).tolist(), data.target
    certificate = learn(tally(domain, [(images[at], y[at]) for at in train]))
    right = np.mean(np.array(certificate.predict(images))[test] == y[test])
    cells = [f"aether {right:.1%} in {certificate.condition_count} conditions"]
    for (name, fit), (view, X) in itertools.product(
        PEERS.items(), views(domain, encode(domain, images).codes, float).items()
    ):
        cells.append(
            f"{name}, {view} {np.mean(fit(X.iloc[train], y[train])[0](X.iloc[test]) == y[test]):.1%}"
        )
    row("digits", cells)


def stabiliser_pricing(seed):
    results = [[stabiliser.compare(seen(draw(n, seed, run)[0])) for run in range(20)] for n in SIZES[:3]]
    for place, name in enumerate(("orbit prices", "stabiliser prices")):
        row(
            name,
            [
                f"{100 * np.mean([said(pair[place], CODES) != LEGAL for pair in runs]):.2f}"
                for runs in results
            ],
        )


PARTS = {"tiny": tiny, "curves": curves, "ablations": ablations, "planted": planted, "poker": hands}
PARTS |= {"speed": speed, "noise": noise, "digits": digits, "stabiliser": stabiliser_pricing}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--plot", help="where to save the learning curves")
    arguments = parser.parse_args()
    learn(seen(np.arange(0, len(BOARDS), 50)))
    with threadpool_limits(1):
        for part in arguments.parts:
            print(f"\n## {part}")
            PARTS[part](arguments.seed, *[arguments.plot] * (part == "curves"))
