"""`learn` on tic-tac-toe: how many labels it needs, and what decides that.

python -m benchmarks.boards curves|ablations|planted|lengths|orbits|noise|stabiliser|speed [--seed 0]
"""

from functools import cache, partial
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from aether import Certificate, Language, Rule, learn, observe, tally
from aether._language.language import WEIGHTS
from aether._learning.learn import rows_of
from aether._search.fitting import Fit
from aether._search.task import Task
from aether.domains._base import encode
from aether.examples import Board, legal
from benchmarks import stabiliser
from benchmarks.reporting import duration, print_table, speed_up, timed
from benchmarks.typed import predicted, rivals, run_part, said

PLOT = Path(__file__).parent.parent / "docs" / "benchmarks" / "curves.png"
SIZES, FEW_SIZES = (125, 250, 500, 1000, 4000), (250, 1000, 4000)
PLANTED_RULES = (1, 2, 4, 8, 16)
MEMO_ERRORS = (4.8, 2.6, 1.2, 0.8, 0.1)
LANGUAGES = {
    "everything": Language(),
    "no count differences": Language(without=["count differences"]),
    "no lines": Language(without=["count differences", "lines", "regions"]),
    "cells alone": Language(without=WEIGHTS.keys() - {"values"}),
}
BOARDS = list(Board)
EVERY = np.arange(len(BOARDS))
CODES, LEGAL = encode(Board, BOARDS).codes, np.array([legal(board) for board in BOARDS])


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


def curves(seed):
    from matplotlib.figure import Figure

    lines = {"aether": [board_errors(n, seed, 10)[0] for n in SIZES]}
    draws = [[draw(n, seed, run) for run in range(10 if n < 1000 else 3)] for n in SIZES]
    for name, fit, X in rivals(Board, CODES):
        lines[name] = [
            np.mean([100 * np.mean(predicted(fit, X, LEGAL, a, b) != LEGAL[b]) for a, b in runs])
            for runs in draws
        ]
    lines["the memo's learner"] = MEMO_ERRORS
    print_table(
        ["Held-out error %", *SIZES],
        ([name, *(f"{e:.2f}" for e in errors)] for name, errors in lines.items()),
    )
    axes = Figure(figsize=(7, 4), layout="constrained").subplots()
    for name, errors in lines.items():
        is_own = name == "aether"
        axes.loglog(SIZES, errors, "o-" if is_own else ".--", label=name, linewidth=3 if is_own else 1)
    axes.set(xlabel="random labelled boards", ylabel="held-out error, %", title="Tic-tac-toe")
    axes.set_xticks(SIZES, map(str, SIZES))
    axes.set_xticks([], minor=True)
    axes.legend(fontsize=8)
    axes.figure.savefig(PLOT, dpi=110)


def ablations(seed):
    def cells(language):
        return ["{:.2f} ({:,.0f})".format(*board_errors(n, seed, 5, language=language)) for n in SIZES]

    print_table(["Error % (bits)", *SIZES], ([name, *cells(each)] for name, each in LANGUAGES.items()))


@cache
def vocabulary():
    rows, labels = rows_of(seen(EVERY))
    return Fit.of(Task(domain=Board, labels=labels, exact=True), rows).vocabulary, labels


def target(size, *seed):
    """Random rules of two or three conditions, each drawn with the chance that its price stands for."""
    (atoms, labels), random = vocabulary(), np.random.default_rng([size, *seed])
    chances = 2.0 ** -atoms.prices.T.ravel()
    picks = (
        random.choice(len(chances), random.integers(2, 4), False, chances / chances.sum())
        for _ in range(size)
    )
    rules = (
        Rule(tuple(map(atoms.condition, pick.tolist())), labels[random.integers(1, 4)]) for pick in picks
    )
    return Certificate(Board, labels, labels[0], tuple(rules))


def measured(labels, seed, **options):
    """The bits of the rules for all boards, then the mean error in percent at each size."""
    bits = learn(seen(EVERY, labels), **options).bits
    return [bits, *(board_errors(n, seed, 3, labels, **options)[0] for n in FEW_SIZES)]


def planted(seed):
    def row(size):
        targets = [target(size, seed, run) for run in range(6)]
        given, bits, *errors = np.mean(
            [[each.bits, *measured(said(each, CODES), seed)] for each in targets], 0
        )
        return size, f"{given:.0f}", f"{bits:.0f}", *(f"{error:.2f}" for error in errors)

    header = ["Planted rules", "Planted bits", "Bits found", *(f"Error % at {n:,}" for n in FEW_SIZES)]
    print_table(header, map(row, PLANTED_RULES))


def lengths(seed):
    """Fit c in `error = c * bits / labels` on some planted targets, and try it on others and on the game."""

    def curves_of(runs):
        targets = (target(size, seed, run) for size in PLANTED_RULES for run in runs)
        return np.array([measured(said(each, CODES), seed) for each in targets])

    def bits_a_label(curves):
        return 100 * curves[:, :1] / FEW_SIZES

    fitted, fresh = curves_of(range(4)), curves_of(range(4, 10))
    c = fitted[:, 1:].sum() / bits_a_label(fitted).sum()
    errors, forecasts = fresh[:, 1:], c * bits_a_label(fresh)
    ratios = errors / forecasts
    rows = {
        "rank correlation of bits and error": [f"{spearmanr(fresh[:, 0], each)[0]:.2f}" for each in errors.T],
        "mean error %, measured": [f"{each:.2f}" for each in errors.mean(axis=0)],
        f"mean error %, forecast with c = {c:.3f}": [f"{each:.2f}" for each in forecasts.mean(axis=0)],
        "targets within 3 times of the forecast": ((ratios >= 1 / 3) & (ratios <= 3)).sum(axis=0),
        "targets over 3 times the forecast": (ratios > 3).sum(axis=0),
        "targets over the Occam line, c = ln 2": (errors > np.log(2) * bits_a_label(fresh)).sum(axis=0),
    }
    sizes = [f"{n:,} labels" for n in FEW_SIZES]
    print_table([f"{len(fresh)} other planted targets", *sizes], ([name, *row] for name, row in rows.items()))

    def game(name):
        bits, *errors = measured(LEGAL, seed, language=LANGUAGES[name])
        pairs = zip(errors, FEW_SIZES, strict=True)
        return (
            name,
            f"{bits:,.0f}",
            *(f"{error:.2f} ({100 * min(c * bits / n, 1):.2f})" for error, n in pairs),
        )

    print_table(["The game: error % (forecast)", "Bits", *sizes], map(game, LANGUAGES))


def by_orbits(*seed):
    """A quarter of the orbits under turns and reflections, and the rest."""
    orbit = np.min([3 ** np.arange(9) @ CODES[turn] for turn in stabiliser.TURNS], axis=0)
    names = np.random.default_rng(seed).permutation(np.unique(orbit))
    is_taught = np.isin(orbit, names[: len(names) // 4])
    return EVERY[is_taught], EVERY[~is_taught]


def orbits(seed):
    def by_peer(fit, X, train, test):
        return predicted(fit, X, LEGAL, train, test)

    learners = {"aether": lambda train, test: said(learn(seen(train)), CODES)[test]}
    learners |= {name: partial(by_peer, fit, X) for name, fit, X in rivals(Board, CODES)}
    splits = [by_orbits(seed, run) for run in range(5)]
    alike = [draw(len(train), seed, run) for run, (train, _) in enumerate(splits)]
    classes = ("X won", "O won", "draw")

    def outcome(learner, splits):
        truth = np.concatenate([LEGAL[test] for _, test in splits])
        return truth, np.concatenate([learner(train, test) for train, test in splits]) == truth

    def row(name):
        truth, right = outcome(learners[name], splits)
        recalls = (f"{right[truth == label].mean():.0%}" for label in classes)
        return name, f"{right.mean():.2%}", *recalls, f"{outcome(learners[name], alike)[1].mean():.2%}"

    print_table(["Accuracy", "Split by orbits", *classes, "A random split of that size"], map(row, learners))


def noise(seed):
    right, names = [], np.unique(LEGAL)
    for run in range(10):
        (train, test), random = draw(4000, seed, run), np.random.default_rng([seed, run])
        shifts = random.integers(1, 4, len(LEGAL)) * (random.random(len(LEGAL)) < 0.2)
        certificate = learn(seen(train, names[(names.searchsorted(LEGAL) + shifts) % 4], tally))
        right.append(np.mean(said(certificate, CODES)[test] == LEGAL[test]))
    print_table(["Mean accuracy", "Worst of 10"], [[f"{np.mean(right):.2%}", f"{min(right):.2%}"]])


def stabiliser_pricing(seed):
    results = [[stabiliser.compare(seen(draw(n, seed, run)[0])) for run in range(20)] for n in SIZES[:3]]
    errors = np.array(
        [[[np.mean(said(each, CODES) != LEGAL) for each in pair] for pair in runs] for runs in results]
    )
    rows = zip(("today's prices", "stabiliser prices"), 100 * errors.mean(axis=1).T, strict=True)
    print_table(["Error %", *SIZES[:3]], ([name, *(f"{e:.2f}" for e in row)] for name, row in rows))


def speed(seed):
    train, _ = draw(4000, seed)
    _, fit, X = next(rivals(Board, CODES))
    network = fit(X.iloc[train], LEGAL[train])[2]

    def row(name):
        seconds = np.median(
            [timed(lambda: learn(seen(train), language=LANGUAGES[name]))[1] for _ in range(5)]
        )
        return name, duration(seconds), duration(network), speed_up(network, seconds)

    print_table(["A fit on 4,000 boards", "aether", "MLP", "Speed-up"], map(row, ("everything", "no lines")))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (curves, ablations, planted, lengths, orbits, noise, speed)}
    run_part(parts | {"stabiliser": stabiliser_pricing}, __doc__)
