"""How many calls `discover` needs, beside random sampling and a random forest's uncertainty sampling.

    python -m benchmarks.discover tic-tac-toe poker faults --seeds 10
    python -m benchmarks.discover tic-tac-toe poker faults --seeds 3 --peers

Every run starts from no labels. The games are judged on every input. A planted fault is judged on one input
from each cell that its conditions and the learned ones cut, which is exact; learned rules that are not on
plain fields count as wrong. Times are process CPU time, after the kernels have loaded.
"""

import argparse
import itertools
import statistics
from functools import cache, partial

import numpy as np

from aether import discover, learn, observe
from aether import domains as d
from aether.domains._base import encode, every_point
from aether.domains._batch import as_batch
from aether.examples import Board, Hand, legal, poker
from benchmarks.reporting import duration, print_table, timed

FLAGS, NUMBERS, TOP = 40, 4, 1000
Settings = d.Record(
    {f"flag{i}": d.of(bool) for i in range(FLAGS)} | {f"size{i}": d.Integers(0, TOP) for i in range(NUMBERS)}
)
JUDGED = 50_000


def said(certificate, codes):
    labels = [*(rule.label for rule in certificate.rules), certificate.default]
    return np.array(labels)[certificate._decide(codes)]


class Game:
    def __init__(self, domain, function, budget):
        self.domain, self.function, self.budget = domain, function, budget
        self.chunks = [points.codes.astype(np.int8) for points in every_point(domain)]
        self.names = {}
        self.truth = [
            np.array([self.code(function(x)) for x in self.values(c)], np.int8) for c in self.chunks
        ]

    def code(self, label):
        return self.names.setdefault(label, len(self.names))

    def values(self, codes):
        return self.domain._decode(as_batch(codes))

    def is_exact(self, certificate):
        labels = np.array(
            [self.code(rule.label) for rule in certificate.rules] + [self.code(certificate.default)]
        )
        pairs = zip(self.chunks, self.truth, strict=True)
        return all(
            (labels[certificate._decide(codes.astype(float))] == truth).all() for codes, truth in pairs
        )


class Fault:
    """1 to 3 rules, each of 2 to 4 conditions and firing on 1 % of inputs or more. A condition is a range."""

    domain, budget = Settings, 600

    def __init__(self, seed):
        random = np.random.default_rng([seed, 1])
        self.rules = [self.plant(random) for _ in range(random.integers(1, 4))]

    @staticmethod
    def plant(random):
        # Numbers get a third of the conditions, far more than their share of the fields: they are harder.
        chances = np.array([2 / 3 / FLAGS] * FLAGS + [1 / 3 / NUMBERS] * NUMBERS)
        while True:
            rule, share = [], 1.0
            for slot in random.choice(len(chances), random.integers(2, 5), replace=False, p=chances).tolist():
                top = 1 if slot < FLAGS else TOP
                cut = int(random.integers(top))
                lo, hi = (0, cut) if random.random() < 0.5 else (cut + 1, top)
                rule.append((slot, lo, hi))
                share *= (hi - lo + 1) / (top + 1)
            if share >= 0.01:
                return rule

    def function(self, x):
        return any(all(lo <= x[slot] <= hi for slot, lo, hi in rule) for rule in self.rules)

    def is_exact(self, certificate):
        starts = {}
        for slot, lo, hi in itertools.chain(*self.rules):
            starts.setdefault(slot, {0}).update((lo, hi + 1))
        for condition in (condition for rule in certificate.rules for condition in rule.conditions):
            if condition.expression.op != "slot":
                return False
            constant = int(condition.constants[0])
            starts.setdefault(int(condition.expression.k), {0}).update((constant, constant + 1))
        axes = [[at for at in ats if at <= (1 if slot < FLAGS else TOP)] for slot, ats in starts.items()]
        if np.prod([float(len(axis)) for axis in axes]) > 1e6:
            return False
        cells = np.array(np.meshgrid(*axes)).reshape(len(axes), -1)
        codes = np.zeros((FLAGS + NUMBERS, cells.shape[1]))
        codes[list(starts)] = cells
        fires = [
            np.all([(lo <= codes[s]) & (codes[s] <= hi) for s, lo, hi in rule], 0) for rule in self.rules
        ]
        return bool((said(certificate, codes) == np.any(fires, 0)).all())


@cache
def game(name):
    return Game(Board, legal, 390) if name == "tic-tac-toe" else Game(Hand, poker, 200)


def problem(name, seed):
    return Fault(seed) if name == "faults" else game(name)


def run(task, seed):
    """The result, the rules in force after each call, and the time taken."""
    history = {}

    def watch(state):
        history[state.queries - 1] = state.certificate

    found, seconds = timed(partial(discover, task.function, task.domain, task.budget, seed=seed, watch=watch))
    return found, history | {found.queries: found.certificate}, seconds


def settled_after(history, is_good):
    """The fewest calls from which on the rules were always good; None if the last are not."""
    calls, judged = None, None
    for count, certificate in sorted(history.items(), reverse=True):
        if certificate is not judged and not is_good(certificate):
            break
        calls, judged = count, certificate
    return calls


def recovery(name, seeds):
    needed, times = [], []
    for seed in seeds:
        task = problem(name, seed)
        found, history, seconds = run(task, seed)
        needed.append(settled_after(history, task.is_exact))
        times.append(seconds / found.queries)
    exact = sorted(calls for calls in needed if calls is not None)
    calls = f"{statistics.median(exact):.0f} ({exact[0]} to {exact[-1]})" if exact else ""
    return name, task.budget, f"{len(exact)} of {len(needed)}", calls, duration(statistics.mean(times))


def sizes(limit):
    size = 20
    while size < limit:
        yield size
        size = int(size * 1.2)
    yield limit


def random_curve(task, seed, codes, limit):
    pairs = [(x, task.function(x)) for x in dict.fromkeys(task.domain.sample(2 * limit, seed=seed))]
    for size in sizes(limit):
        yield size, said(learn(observe(task.domain, pairs[:size])), codes)


def forest_curve(task, seed, codes, limit):
    """The smallest margins among 20,000 random inputs, in batches of 5 or a sixteenth of the labels."""
    from sklearn.ensemble import RandomForestClassifier

    pool = list(dict.fromkeys(task.domain.sample(20_000, seed=seed)))
    columns, labels = encode(task.domain, pool).codes.T, np.array([task.function(x) for x in pool])
    random, asked = np.random.default_rng(seed), np.arange(len(pool)) < 20
    forest = RandomForestClassifier(50, random_state=seed).fit(columns[asked], labels[asked])
    for size in sizes(limit):
        while (missing := size - asked.sum()) > 0:
            chances = np.sort(np.pad(forest.predict_proba(columns), ((0, 0), (1, 0))), axis=1)
            margins = chances[:, -1] - chances[:, -2] + asked * 2 + random.random(len(pool)) * 1e-6
            asked[margins.argsort()[: min(missing, max(5, size // 16))]] = True
            forest.fit(columns[asked], labels[asked])
        yield size, forest.predict(codes.T)


def comparison(name, seeds, limit, levels=(0.01, 0.001, 0)):
    """Medians over the seeds. A peer is credited with the first size at which it touches a level."""
    needed = {method: [] for method in ("discover", "random sampling", "random forest")}
    for seed in seeds:
        task = problem(name, seed)
        inputs = task.domain.sample(JUDGED, seed=10**6 + seed)
        codes, truth = encode(task.domain, inputs).codes, np.array([task.function(x) for x in inputs])
        history = run(task, seed)[1]
        error = cache(lambda certificate, c=codes, t=truth: (said(certificate, c) != t).mean())
        calls = [settled_after(history, lambda c, at=level, error=error: error(c) <= at) for level in levels]
        needed["discover"].append([np.inf if count is None else count for count in calls])
        for method, curve in (("random sampling", random_curve), ("random forest", forest_curve)):
            errors = [(size, (labels != truth).mean()) for size, labels in curve(task, seed, codes, limit)]
            needed[method].append([next((n for n, e in errors if e <= at), np.inf) for at in levels])
    for method, counts in needed.items():
        medians = (f"{n:,.0f}" if n < np.inf else f"over {limit:,}" for n in np.median(counts, axis=0))
        yield name, method, *medians


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tasks", nargs="+", choices=["tic-tac-toe", "poker", "faults"])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--peers", action="store_true", help="compare the calls needed to reach an error")
    parser.add_argument("--limit", type=int, default=2000, help="the most calls that a peer gets")
    options = parser.parse_args()
    discover(legal, Board, budget=100)
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    if options.peers:
        rows = (row for name in options.tasks for row in comparison(name, seeds, options.limit))
        print_table(["Task", "Method", "1%", "0.1%", "No error"], rows)
    else:
        header = [
            "Task",
            "Budget",
            "Exact runs",
            "Calls until exact: median (range)",
            "Time to choose a call",
        ]
        print_table(header, (recovery(name, seeds) for name in options.tasks))
