"""Failures are explained first, with inputs that show them, whatever way the function fails."""

import os
import sys
import time
import zlib

import pytest
from hypothesis import strategies as st

from aether import InputError, discover
from aether import domains as d

Flag = d.of(bool)
Job = d.Record(fast=Flag, safe=Flag, size=d.Integers(0, 999), retries=d.Integers(0, 99))


def rules(found):
    return sorted(map(str, found.certificate.rules))


def test_a_failure_gets_the_rules_even_where_it_is_common():
    found = discover(lambda x: 1 // (not x.fast and not x.safe), Job, 120, catch=ZeroDivisionError)
    assert rules(found) == ["raises ZeroDivisionError if fast", "raises ZeroDivisionError if safe"]


def test_each_rule_comes_with_inputs_that_were_asked():
    found = discover(lambda x: "slow" if x.safe and x.size >= 700 else "ok", Job, 150, explain="slow")
    [shown] = found.explanations
    assert shown.smallest == (False, True, 700, 0)
    assert sum(a != b for a, b in zip(shown.smallest, shown.nearest[0], strict=True)) == 1
    assert {(shown.smallest, "slow"), shown.nearest} <= set(found.observations)
    assert shown.share == pytest.approx(0.15, abs=0.01)
    assert shown.trials >= 10 and shown.precision == 1


def test_trials_show_that_a_rule_is_rough():
    found = discover(lambda x: zlib.crc32(repr(x).encode()) % 2, Job, 80, explain=1)
    assert sum(each.hits for each in found.explanations) < sum(each.trials for each in found.explanations)
    assert all(found.certificate(x) == y for x, y in found.observations)


def test_one_example_leads_to_a_rare_fault_and_its_twin():
    Kind = d.Nominal("abcdefgh")
    domain = d.Record(p=Kind, q=Kind, r=Kind, s=Kind, n=d.Integers(0, 999))

    def fails(x):
        return (x.p, x.q) in (("a", "b"), ("e", "g")) and x.r == "c" and x.s == "d"

    found = discover(fails, domain, 500, examples=[("a", "b", "c", "d", 5)], explain=True)
    assert found.calls[0].purpose == "example" and len(found.explanations) == 2
    assert found.certificate.predict([(*"egcd", 0), (*"abcd", 0), (*"agcd", 0)]) == [True, True, False]


def test_what_was_not_seen_is_said():
    assert (
        "Only one label was seen: every input gave ok.\nInputs tried"
        in discover(lambda x: "ok", Job, 20).verdict
    )
    assert "No input gave fials" in discover(lambda x: x.fast, Job, 20, explain="fials").verdict


def test_exceptions_are_told_apart_by_place_and_exits_by_status():
    def parse(n):
        if n < 3:
            raise ValueError
        if n > 7:
            raise ValueError
        sys.exit(n == 5)

    labels = discover(
        parse, d.Integers(0, 9), catch=(ValueError, SystemExit), by_place=True
    ).certificate.labels
    assert sorted(label.partition(" at test_failures.py:")[0] for label in labels) == [
        *("raises SystemExit(0)", "raises SystemExit(1)"),
        *["raises ValueError"] * 2,
    ]


def test_a_hang_and_a_crash_are_labels():
    def fragile(n):
        return time.sleep(600) if n == 2 else os.abort() if n == 4 else "ok"

    found = discover(fragile, d.Integers(0, 5), budget=6, timeout=1, jobs=2)
    assert found.certificate.predict([2, 3, 4]) == ["hangs", "ok", "crashes (SIGABRT)"]
    assert "over 1 s" in found.verdict


def test_the_calls_do_not_depend_on_which_finishes_first():
    def run(salt):
        def function(x):
            time.sleep(zlib.crc32(repr((salt, x)).encode()) % 10 / 1000)
            return x.fast and x.size > 300

        return discover(function, Job, 45, jobs=3).calls

    assert run(0) == run(1)


def test_an_exception_in_a_worker_names_its_input_and_keeps_the_other_calls():
    with pytest.raises(ZeroDivisionError) as caught:
        discover(lambda n: 1 // n, d.Integers(0, 2), jobs=3)
    assert "<lambda> was called on 0" in caught.value.__notes__
    assert dict(caught.value.observations) == {1: 1, 2: 0}


def test_inputs_come_only_from_a_strategy():
    made = set()
    inputs = st.tuples(st.integers(0, 3000).map(lambda n: 2 * n), st.booleans())
    asked = []

    def function(size, fast):
        asked.append((size, fast))
        return fast and size > 4216

    found = discover(function, inputs.map(lambda x: made.add(x) or x), 150, explain=True)
    assert set(asked) <= made and not found.exact
    assert found.certificate.predict([(4216, True), (4218, True), (4218, False)]) == [False, True, False]


def test_a_strategy_of_lists_gets_its_values_unchanged():
    def drain(xs):
        length = len(xs)
        xs.clear()
        return length > 3

    found = discover(drain, st.lists(st.none() | st.booleans(), max_size=6), 60)
    assert not found.flaky and found.certificate.predict([[None] * 3, [True] * 4]) == [False, True]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"examples": "abc"}, "give a list"),
        ({"examples": [(True, True, 5, 100)]}, "retries is 100"),
        ({"examples": [(True, True, 5, 5)], "where": lambda x: not x.fast}, "excluded by `where`"),
        ({"jobs": 0}, "jobs is 0"),
        ({"timeout": -1}, "timeout is -1"),
        ({"catch": KeyboardInterrupt}, "catch is"),
        ({"domain": st.nothing()}, "strategy"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        discover(**{"function": bool, "domain": Job, **options})


def test_the_smallest_input_of_a_rule_shows_no_other_fault():
    found = discover(lambda x: x.size < 50 or (x.fast and x.safe), Job, 150, explain=True)
    assert [each.smallest for each in found.explanations] == [(True, True, 50, 0), (False, False, 0, 0)]
