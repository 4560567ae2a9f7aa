"""Planted faults on text, real parsers and a fault of real date arithmetic, found by `discover`.

    python -m benchmarks.text planted months --seeds 10 --first-seed 9000

Each seed plants another fault. The rules are judged on inputs that this file edits with code of its own.
"""

from __future__ import annotations

import argparse
import datetime
import ipaddress
import random
import string
import sys
from collections.abc import Callable
from functools import partial

import numpy as np
from packaging.version import Version

from aether import discover
from aether import domains as d
from benchmarks.judging import JUDGED, class_errors, successes
from benchmarks.reporting import duration, print_table, timed

FORMATS = [
    ["https://example.org/a?x=1", "ftp://user@host:21/pub/", "/docs/index.html#top"],
    ["<b>bold</b> text", '<a href="x">y</a>', "1 &lt; 2 <br/>"],
    ["name = 'Ada'; age = 36", "[main] debug=true", "# note: path=/tmp/x"],
    ["select * from t where a<3", "drop table x; -- old", "insert (1, 'it''s')"],
    ["2024-01-31T09:30:00Z", "31/01/24 9:30 pm", "1.4.0-rc.2+build7"],
    ["f(a, b[0]) + 2**n", "not (x and y)", "-3.5e10 / z"],
]
Test = tuple[str, Callable[[str], bool]]


def _condition(example: str, others: list[str], draw: random.Random) -> Test:
    """A condition that the example passes."""

    def piece(text: str, longest: int = 3) -> str:
        size = draw.randint(1, longest)
        start = draw.randrange(len(text) - size + 1)
        return text[start : start + size]

    while True:
        a, b, absent = piece(example), piece(example, 2), piece(draw.choice(others), 2)
        head, tail, n = example[: draw.randint(1, 3)], example[-draw.randint(1, 3) :], draw.randint(2, 8)
        longest, shortest = len(example) + n, len(example) - n
        options: list[Test] = [
            *[(f"contains {a!r}", lambda s, a=a: a in s)] * 3,
            *[(f"lacks {absent!r}", lambda s, k=absent: k not in s)] * 3,
            (f"starts with {head!r}", lambda s, k=head: s.startswith(k)),
            (f"ends with {tail!r}", lambda s, k=tail: s.endswith(k)),
            (f"has {a[0]!r} twice", lambda s, k=a[0]: s.count(k) >= 2),
            (f"length <= {longest}", lambda s, k=longest: len(s) <= k),
            (f"length >= {shortest}", lambda s, k=shortest: len(s) >= k),
            ("has a digit", lambda s: any(c in string.digits for c in s)),
            ("has no capital", lambda s: not any(c in string.ascii_uppercase for c in s)),
            (f"{a[0]!r} before {b!r}", lambda s, a=a[0], b=b: b in s.partition(a)[2]),
        ]
        if (test := draw.choice(options))[1](example):
            return test


def _edited(examples: list[str], draw: random.Random) -> str:
    """One to four deletions, insertions, replacements and splices."""
    text = draw.choice(examples)
    for _ in range(draw.randint(1, 4)):
        at, other = draw.randint(0, len(text)), draw.choice(examples)
        start, new = draw.randrange(len(other)), draw.choice(string.printable[:95])
        text = draw.choice(
            [
                text[:at] + text[at + draw.randint(1, 3) :],
                text[:at] + new + text[at:],
                text[:at] + new + text[at + 1 :],
                text[:at] + other[start : start + draw.randint(1, 5)] + text[at:],
                text[:at] + other[start:],
            ]
        )
    return text


def planted(seed: int) -> tuple[str, Callable[[str], bool], dict[str, object], list[str]]:
    """Two to four conditions, of which each decides some inputs. The first example fails."""
    draw = random.Random(seed)
    examples = draw.sample(draw.choice(FORMATS), 3)
    judged = [_edited(examples, draw) for _ in range(JUDGED)]
    while True:
        tests = [_condition(examples[0], examples[1:], draw) for _ in range(2 + seed % 3)]
        passed = np.array([list(map(test, judged[:2000])) for _, test in tests])
        alone = ~passed & (passed.sum(axis=0) == len(tests) - 1)
        if passed.all(axis=0).mean() > 0.02 and alone.mean(axis=1).min() > 0.002:
            break

    def fails(text: str) -> bool:
        return all(test(text) for _, test in tests)

    options = {"domain": d.Text(), "budget": 300, "examples": examples}
    return " and ".join(words for words, _ in tests), fails, options, judged


def months(seed: int) -> tuple[str, Callable[..., bool], dict[str, object], list[tuple]]:
    from dateutil.relativedelta import relativedelta

    def moves(value: tuple[datetime.date, int]) -> bool:
        date, step = value[0], relativedelta(months=value[1])
        return date + step - step != date

    draw, first = random.Random(seed), datetime.date(2000, 1, 1)
    judged = [
        (first + datetime.timedelta(draw.randrange(11_323)), draw.randint(1, 24)) for _ in range(10 * JUDGED)
    ]
    domain = d.Record(date=d.Dates(first, datetime.date(2030, 12, 31)), months=d.Integers(1, 24))
    return "date + months - months != date", moves, {"domain": domain, "budget": 400}, judged


def _accepts(parse: Callable[[str], object], examples: list[str]) -> Callable[[int], tuple]:
    def is_valid(text: str) -> bool:
        try:
            parse(text)
        except ValueError:
            return False
        return True

    def task(seed: int) -> tuple:
        draw = random.Random(seed)
        judged = [_edited(examples, draw) for _ in range(JUDGED)]
        return (
            f"{parse.__name__} accepts",
            is_valid,
            {"domain": d.Text(), "budget": 500, "examples": examples},
            judged,
        )

    return task


TASKS = {
    "planted": planted,
    "months": months,
    "int": _accepts(int, ["42", "-1_000", " 7 "]),
    "float": _accepts(float, ["1.5", "-2e10", "inf"]),
    "address": _accepts(ipaddress.IPv4Address, ["192.168.0.1", "10.0.0.255", "8.8.8.8"]),
    "version": _accepts(Version, ["1.0.0", "2.1rc1", "1!3.0.post2+abc"]),
}


def tree(function: Callable, arguments: dict, judged: list, seed: int) -> np.ndarray:
    """The peer: a decision tree on as many calls, drawn as the judged inputs are."""
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.tree import DecisionTreeClassifier

    asked, draw = judged[: arguments["budget"]], random.Random(~seed)
    if "examples" in arguments:
        asked = [_edited(arguments["examples"], draw) for _ in asked]
        grams = CountVectorizer(
            analyzer=lambda text: [
                f"\0{text}\0"[at : at + n] for n in (1, 2, 3, 4) for at in range(len(text) + 2)
            ]
        )
        known, unknown = grams.fit_transform(asked), grams.transform(judged)
    else:
        known, unknown = ([[x.year, x.month, x.day, n] for x, n in each] for each in (asked, judged))
    return DecisionTreeClassifier(random_state=0).fit(known, list(map(function, asked))).predict(unknown)


def row(task: str, seeds: range) -> list[str]:
    ours, theirs, times = [], [], []
    for seed in seeds:
        words, function, arguments, judged = TASKS[task](seed)
        found, seconds = timed(partial(discover, function, seed=seed, **arguments))
        truth = list(map(function, judged))
        ours.append(class_errors(found.certificate.predict(judged), truth))
        theirs.append(class_errors(tree(function, arguments, judged, seed), truth))
        times.append(seconds)
        print(f"{seed}: {words}; worse class {max(ours[-1]):.2%}\n{found}", file=sys.stderr)
    cells = [
        f"{successes(errors)}; {np.mean(errors, axis=0)[0]:.1%}; {np.mean(errors, axis=0)[1]:.1%}"
        for errors in (ours, theirs)
    ]
    return [task, arguments["budget"], *cells, duration(np.median(times))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="+", choices=list(TASKS))
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    header = ["Task", "Calls", "aether", "Decision tree", "aether's median time"]
    print_table(header, (row(task, seeds) for task in options.tasks))
