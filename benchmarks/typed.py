"""`learn` on declared types: the shortest rules, poker, repairs and digits.

    python -m benchmarks.typed tiny|poker|deals|repairs|digits [--seed 0]

The MLP and the pruned tree see either the raw slots or every feature that aether derives.
"""

import argparse
import itertools
from functools import cache, partial

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits

from aether import Language, learn, observe, repair, tally
from aether import domains as d
from aether._learning.learn import rows_of
from aether._learning.solving import fit_certificate
from aether._search.atoms import choose_features
from aether._search.task import Task
from aether._search.tuning import Breadth
from aether.domains._base import encode, every_point
from aether.domains._batch import as_batch
from aether.examples import Hand, poker, poker_examples
from benchmarks import peers
from benchmarks.reporting import duration, print_table, timed
from proofs.brute_force import fewest_bits

PEERS = {"MLP": peers.mlp, "pruned tree": peers.pruned_tree}


def said(certificate, codes):
    return np.array(certificate.labels)[certificate._label_codes()[certificate._decide(codes)]]


def rivals(domain, codes, raw_as=str):
    """Each peer's name and fit, with the inputs as it is to see them."""
    features = choose_features(domain, Language(), Breadth(64, 0, 0))
    derived = np.nan_to_num(features.values(as_batch(codes)), nan=-1)
    views = {"raw": pd.DataFrame(codes.T).astype(raw_as), "derived features": pd.DataFrame(derived.T)}
    for (name, fit), (view, X) in itertools.product(PEERS.items(), views.items()):
        yield f"{name}, {view}", fit, X


def predicted(fit, X, y, train, test):
    return fit(X.iloc[train], y[train])[0](X.iloc[test])


def tiny(seed):
    domain = d.Vector(d.Nominal((0, 1)), 3)
    values, optimal = list(domain), 0
    for table, bits in fewest_bits(domain, values, 2).items():
        certificate = learn(observe(domain, zip(values, table, strict=True)))
        optimal += certificate.bits <= bits + 1e-6 and tuple(certificate.predict(values)) == table
    print_table(["Functions of 3 bits", "With the shortest rules"], [[256, optimal]])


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
    def row(per_class, fit):
        draws = [observe(Hand, poker_examples(per_class, seed=1000 * seed + run)) for run in range(100)]
        learned, seconds = zip(*(timed(partial(fit, seen)) for seen in draws), strict=True)
        right = np.array(list(map(poker_accuracy, learned)))
        good, doubted = right >= 0.9995, np.array([rules.doubt is not None for rules in learned])
        doubts = [f"{doubted[part].sum()} of {part.sum()}" if fit is learn else "" for part in (~good, good)]
        title = f"{len(draws[0])}{'' if fit is learn else ', the shortest list alone'}"
        return (
            title,
            good.sum(),
            (right == 1).sum(),
            f"{right.min():.1%}",
            *doubts,
            duration(np.median(seconds)),
        )

    header = ["Labelled hands", "Draws at 99.95% or more", "At 100%", "Worst draw"]
    print_table(
        [*header, "Doubt shown below 99.95%", "Doubt shown otherwise", "Median fit"],
        itertools.starmap(row, ((3, shortest), (3, learn), (5, learn), (20, learn))),
    )


def deals(seed):
    dealt = [(hand, poker(hand)) for hand in Hand.sample(45_000, seed=seed)]
    columns, test = [], np.arange(20_000)
    for examples in (poker_examples(seed=seed), dealt[20_000:]):
        values, labels = zip(*dealt[:20_000], *examples, strict=True)
        y, train = np.array(labels), np.arange(20_000, len(labels))
        said_by = {"aether": np.array(learn(observe(Hand, examples)).predict(values[:20_000]))}
        for name, fit, X in rivals(Hand, encode(Hand, values).codes):
            said_by[name] = predicted(fit, X, y, train, test)
        columns.append([f"{np.mean(each == y[test]):.1%}" for each in said_by.values()])
    header = ["Accuracy on 20,000 deals", "From 49 hands", "From 25,000 deals"]
    print_table(header, zip(said_by, *columns, strict=True))


def repair_seconds(domain, seed):
    """The median time to patch rules for 200 observations after one that they get wrong."""
    times = []
    for run in range(15):
        values = list(dict.fromkeys(domain.sample(400, seed=100 * seed + run)))[:201]
        labels = [value[0] > value[1] and 2 * value[2] > domain.element.hi for value in values]
        observations = observe(domain, zip(values[1:], labels[1:], strict=True))
        certificate = learn(observations)
        grown = observations.observe(values[0], not certificate(values[0]))
        times.append(timed(lambda c=certificate, grown=grown: repair(c, grown))[1])
    return np.median(times)


def repairs(seed):
    shapes = ((9, 4), (31_622_776, 4), (9, 30))
    domains = [d.Vector(d.Integers(0, top), fields) for top, fields in shapes]
    print_table(
        ["Values", "Fields", "One repair"],
        ([f"{each.count:.0e}", each.n, duration(repair_seconds(each, seed))] for each in domains),
    )


def digits(seed):
    data, domain = load_digits(), d.Grid(d.Integers(0, 16), 8, 8)
    test, train = np.split(np.random.default_rng(seed).permutation(len(data.target)), [450])
    images, y = data.images.astype(int).tolist(), data.target
    rules = learn(tally(domain, [(images[at], y[at]) for at in train]))
    said_by = {f"aether, in {rules.condition_count} conditions": np.array(rules.predict(images))[test]}
    for name, fit, X in rivals(domain, encode(domain, images).codes, float):
        said_by[name] = predicted(fit, X, y, train, test)
    print_table(
        ["Learner", "Accuracy"], ([name, f"{np.mean(each == y[test]):.1%}"] for name, each in said_by.items())
    )


def run_part(parts, description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    learn(observe(Hand, poker_examples()))  # loads the kernels
    parts[arguments.part](arguments.seed)


if __name__ == "__main__":
    run_part({"tiny": tiny, "poker": hands, "deals": deals, "repairs": repairs, "digits": digits}, __doc__)
