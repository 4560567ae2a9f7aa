"""Where two parsers that we did not write disagree, in rules.

    python -m benchmarks.parsers json dates toml

`json` writes and reads a value with the standard library and with orjson. `dates` reads texts of a loose
grammar of ISO 8601 with `datetime.fromisoformat` and with dateutil's `isoparse`. `toml` reads one line of a
loose grammar of TOML with `tomllib` and with tomlkit.
"""

import argparse
import json
import operator
import tomllib
from contextlib import suppress
from datetime import datetime
from functools import partial

from aether import discover
from aether import domains as d
from benchmarks.judging import said_and_true
from benchmarks.reporting import duration, print_table, timed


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
SETTINGS = {
    "<start>": ["<key> = <value>"],
    "<key>": ["a", "1", '"a b"', "a.b", '""'],
    "<value>": ["<number>", "<string>", "<moment>", "true"],
    "<number>": [
        "<sign><digits>",
        "<sign><digits>.<digits>",
        "<sign><digits>e<digits>",
        "<sign>0x<digits>",
        "<sign>inf",
    ],
    "<sign>": ["", "+", "-"],
    "<digits>": ["<digit>", "<digit><digits>"],
    "<digit>": ["0", "1", "7", "9", "_", "٣"],
    "<string>": ['"<letters>"', "'<letters>'"],
    "<letters>": ["", "<letter><letters>"],
    "<letter>": ["a", " ", "é", "\t", r"\n", r"\e", r"\x41", r"\u00e9", r"\ud800", "\x7f"],
    "<moment>": ["1979-05-27", "<time>", "1979-05-27T<time>", "1979-05-27T<time><zone>"],
    "<time>": ["07:32", "07:32:00", "07:32:60", "07:32:00.5"],
    "<zone>": ["Z", "z", "+01:00", "+24:00"],
}


def verdict(value, **parsers):
    results = {}
    for name, parse in parsers.items():
        with suppress(ValueError, TypeError, OverflowError):
            results[name] = parse(value)
    if len(results) == 1:
        return f"only {next(iter(results))} takes it"
    return "they differ" if results and operator.ne(*results.values()) else "same"


def round_trips(value):
    import orjson

    return verdict(
        value,
        json=lambda x: repr(json.loads(json.dumps(x))),
        orjson=lambda x: repr(orjson.loads(orjson.dumps(x))),
    )


def dates(text):
    from dateutil.parser import isoparse

    return verdict(text, fromisoformat=datetime.fromisoformat, dateutil=isoparse)


def settings(text):
    import tomlkit

    return verdict(text, tomllib=tomllib.loads, tomlkit=lambda x: tomlkit.loads(x).unwrap())


TASKS = {
    "json": (round_trips, d.Json(), 300),
    "dates": (dates, d.Grammar(MOMENTS), 600),
    "toml": (settings, d.Grammar(SETTINGS), 500),
}


def report(name, seeds):
    """The rules of the first seed, and the errors of each."""
    function, domain, budget = TASKS[name]
    runs = [timed(partial(discover, function, domain, budget, seed=seed)) for seed in seeds]
    print(f"```text\n{runs[0][0]}\n```\n")
    rows = []
    for seed, (found, seconds) in zip(seeds, runs, strict=True):
        said, truth = said_and_true(found.certificate, function, seed)
        is_same = truth == "same"
        errors = [f"{(said != truth)[part].mean():.1%}" for part in (~is_same, is_same)]
        rows.append([seed, found.certificate.condition_count, *errors, duration(seconds)])
    print_table(["Seed", "Conditions", "Differences missed", "False alarms", "Time"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="+", choices=TASKS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    for task in options.tasks:
        report(task, range(options.first_seed, options.first_seed + options.seeds))
