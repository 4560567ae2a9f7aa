"""Where two parsers that we did not write disagree, in rules.

    python benchmarks/parsers.py json dates

`json` writes and reads a value with the standard library and with orjson. `dates` reads texts of a loose
grammar of ISO 8601 with `datetime.fromisoformat` and with dateutil's `isoparse`.
"""

import argparse
import json
import time
from collections import Counter
from datetime import datetime

import numpy as np

from aether import discover
from aether import domains as d

JUDGED = 10_000


def two_digits(*ranges):
    return [f"{number:02}" for each in ranges for number in each]


MOMENTS = {
    "<start>": ["<date>", "<date><separator><time>", "<date><separator><time><zone>"],
    "<date>": ["<year>-<month>-<day>", "<year><month><day>", "<year>-<month>", "<year>-W<week>-<weekday>"],
    "<year>": ["1999", "2000", "2023", "2024"],
    "<month>": two_digits(range(1, 13)),
    "<day>": two_digits(range(1, 29)),
    "<week>": two_digits(range(1, 53)),
    "<weekday>": list("1234567"),
    "<separator>": ["T", " ", "t"],
    "<time>": ["<hour>", "<hour>:<minute>", "<hour>:<minute>:<second>", "<hour>:<minute>:<second><fraction>"],
    "<hour>": two_digits(range(25)),
    "<minute>": ["00", "30", "59"],
    "<second>": ["00", "30", "59", "60"],
    "<fraction>": [".<digits>", ",<digits>"],
    "<digits>": ["<digit>", "<digit><digits>"],
    "<digit>": list("0123456789"),
    "<zone>": ["Z", "z", "+01", "+0130", "-01:30", "+01:30:15"],
}


def outcome(parse, value):
    try:
        return parse(value)
    except (ValueError, TypeError, OverflowError):
        return None


def verdict(ours, theirs, standard, other):
    if (ours is None) != (theirs is None):
        return f"only {other if ours is None else standard} takes it"
    return "same" if ours == theirs else "they differ"


def dates(text):
    from dateutil.parser import isoparse

    return verdict(
        outcome(datetime.fromisoformat, text), outcome(isoparse, text), "fromisoformat", "dateutil"
    )


def round_trips(value):
    import orjson

    ours = outcome(lambda x: repr(json.loads(json.dumps(x))), value)
    return verdict(ours, outcome(lambda x: repr(orjson.loads(orjson.dumps(x))), value), "json", "orjson")


TASKS = {"json": (round_trips, d.Json()), "dates": (dates, d.Grammar(MOMENTS))}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="+", choices=TASKS)
    parser.add_argument("--budget", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for name in options.tasks:
        function, domain = TASKS[name]
        start = time.process_time()
        found = discover(function, domain, options.budget, seed=options.seed)
        print(f"{found}\n{time.process_time() - start:.0f} s")
        points = domain._draw(JUDGED, np.random.default_rng(10**6))  # with their trees, to spare parsing
        truth = list(map(function, domain._decode(points)))
        said = found.certificate._labels_of(found.certificate._decide(points))
        wrong = Counter(label for label, guess in zip(truth, said, strict=True) if label != guess)
        for label, count in Counter(truth).most_common():
            print(f"{label}: wrong on {wrong[label]:,} of {count:,} random inputs", flush=True)
