"""Planted faults in a recursive grammar and in a recursive class, found by `discover` from no examples.

    python -m benchmarks.nested grammar class --seeds 10 --first-seed 9000

Each seed plants another fault. The oracles read the input with code of their own.
"""

import argparse
import random
import re
import time

import numpy as np

from aether import discover
from aether import domains as d
from tests.nested import QUERIES, Binary, Call, Num, Query, Term, Var, terms_in

JUDGED, TOLERATED = 20_000, 0.005


def tests_in(query):
    return [(column, op, int(number)) for column, op, number in re.findall(r"(\w+) ([<>=]) (\d+)", query)]


def query_fault(draw, shape):
    column, op = draw.choice(QUERIES["<column>"]), draw.choice(QUERIES["<op>"])
    limit, times = draw.randint(5, 90), draw.randint(1, 2)
    return [
        (
            f"some test has column {column} and number > {limit}",
            lambda x: any(c == column and n > limit for c, _, n in tests_in(x)),
        ),
        (
            f"some test has column {column}, op {op} and number < {limit}",
            lambda x: any(c == column and o == op and n < limit for c, o, n in tests_in(x)),
        ),
        (
            f"selects {column} and has {times} or more 'not'",
            lambda x: x.startswith(f"select {column} ") and x.count("not ") >= times,
        ),
        (
            f"has 'or', and some test has column {column} and op {op}",
            lambda x: ") or " in x and any(c == column and o == op for c, o, _ in tests_in(x)),
        ),
        (
            f"some test has op {op} and number > {limit}, or there are more than {2 + times} tests",
            lambda x: any(o == op and n > limit for _, o, n in tests_in(x)) or len(tests_in(x)) > 2 + times,
        ),
    ][shape % 5]


def term_fault(draw, shape):
    op, name, number, size = draw.choice("+-*/"), draw.choice("abc"), draw.randint(0, 12), draw.randint(2, 3)

    def some(kind, test):
        return lambda x: any(isinstance(term, kind) and test(term) for term in terms_in(x))

    return [
        (
            f"some {op} has {number} on its right",
            some(Binary, lambda t: t.op == op and t.right == Num(number)),
        ),
        (
            f"some {op} has a variable on its left and a number above {number} on its right",
            some(
                Binary,
                lambda t: t.op == op and isinstance(t.left, Var) and getattr(t.right, "value", -1) > number,
            ),
        ),
        (
            f"some impure call has {size} or more arguments",
            some(Call, lambda t: not t.pure and len(t.args) >= size),
        ),
        (
            f"some pure call has {name} among its arguments",
            some(Call, lambda t: t.pure and Var(name) in t.args),
        ),
        (
            f"the root is {op}, and there are more than {size} variables",
            lambda x: getattr(x, "op", "") == op and sum(isinstance(t, Var) for t in terms_in(x)) > size,
        ),
    ][shape % 5]


TASKS = {"grammar": (Query, query_fault), "class": (d.of(Term), term_fault)}


def run(name, seed, budget, show):
    domain, plant = TASKS[name]
    words, fails = plant(random.Random(seed), seed)
    start = time.process_time()
    found = discover(fails, domain, budget, seed=seed)
    seconds = time.process_time() - start
    points = domain._draw(JUDGED, np.random.default_rng(10**6 + seed))  # with their trees, to spare parsing
    truth = np.array(list(map(fails, domain._decode(points))))
    said = np.array(found.certificate._labels_of(found.certificate._decide(points)))
    missed, false = (said != truth)[truth].mean(), (said != truth)[~truth].mean()
    errors = f"missed {missed:.2%}, false {false:.2%}"
    print(f"{name} {seed}: {words} ({truth.mean():.1%}); {errors}, {seconds:.1f} s", flush=True)
    if show:
        print("\n".join(f"    {rule}" for rule in found.certificate.rules), flush=True)
    return max(missed, false) < TOLERATED


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="+", choices=TASKS)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--budget", type=int, default=400)
    parser.add_argument("--show", action="store_true", help="print the rules")
    options = parser.parse_args()
    for task in options.tasks:
        seeds = range(options.first_seed, options.first_seed + options.seeds)
        good = sum(run(task, seed, options.budget, options.show) for seed in seeds)
        print(f"{task}: under {TOLERATED:.1%} error on each class on {good} of {options.seeds} seeds")
