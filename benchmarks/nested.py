"""Planted faults in a recursive grammar and in a recursive class, found by `discover` from no examples.

    python -m benchmarks.nested grammar class --seeds 10 --first-seed 9000

Each seed plants another fault. The oracles read the input with code of their own.
"""

import argparse
import random
import re
import sys
from functools import partial
from statistics import median

from aether import discover
from aether import domains as d
from benchmarks.judging import class_errors, said_and_true, successes
from benchmarks.reporting import duration, print_table, timed
from tests.nested import QUERIES, Binary, Call, Num, Query, Term, Var, terms_in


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


TASKS = {
    "grammar": ("a recursive grammar of queries", Query, query_fault),
    "class": ("four recursive classes of terms", d.of(Term), term_fault),
}


def row(name, seeds, budget):
    title, domain, plant = TASKS[name]
    errors, shares, times = [], [], []
    for seed in seeds:
        words, fails = plant(random.Random(seed), seed)
        found, seconds = timed(partial(discover, fails, domain, budget, seed=seed))
        said, truth = said_and_true(found.certificate, fails, seed)
        errors.append(class_errors(said, truth))
        shares.append(truth.mean())
        times.append(seconds)
        print(
            f"{seed}: {words}; worse class {max(errors[-1]):.2%}", *found.certificate.rules, file=sys.stderr
        )
    return title, f"{min(shares):.1%} to {max(shares):.1%}", successes(errors), duration(median(times))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="+", choices=TASKS)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--budget", type=int, default=400)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    header = ["Input", "Share that fails", "Seeds that succeed", "Median time"]
    print_table(header, (row(task, seeds, options.budget) for task in options.tasks))
