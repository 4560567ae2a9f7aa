"""Integers that doubles cannot tell apart stay distinct, and compare exactly."""

import random

import numpy as np
import pandas as pd
import polars as pl
import pytest

from aether import (
    Certificate,
    ceiling,
    discover,
    learn,
    learn_table,
    load_observations,
    observe,
    save_observations,
    tally,
    verify,
)
from aether import domains as d

NANOSECONDS = 1_700_000_000_000_000_000


def exported(rules):
    scope = {}
    exec(rules.to_python(), scope)
    return scope["predict"]


@pytest.mark.parametrize(
    "frame",
    [
        lambda numbers: {"t": numbers},
        lambda numbers: {"t": np.array(numbers)},
        lambda numbers: pl.DataFrame({"t": numbers}),
        lambda numbers: pd.DataFrame({"t": pd.array([*numbers[:-1], None], "Int64")}),
        lambda numbers: pl.DataFrame({"t": [*numbers[:-1], None]}),
    ],
)
def test_a_table_gets_its_one_threshold(frame):
    steps = [*range(100)] * 6 + [0]
    table, labels = frame([NANOSECONDS + k for k in steps]), [k > 40 for k in steps]
    rules = learn_table(table, labels)
    assert (rules.condition_count, rules.notes, rules.predict(table)) == (1, (), labels)
    assert str(NANOSECONDS + 40) in str(rules) or str(NANOSECONDS + 41) in str(rules)
    edge = [{"t": NANOSECONDS + 40}, {"t": NANOSECONDS + 41}]
    assert (
        Certificate.from_json(rules.to_json()).predict(edge)
        == list(map(exported(rules), edge))
        == [False, True]
    )


@pytest.mark.parametrize("centre", [2**53, -(2**63), 2**64 + 12345, 7**200, -(7**900)], ids=int.bit_length)
def test_neighbours_are_parted_however_far_apart_the_others_lie(centre):
    draw = random.Random(0)
    numbers = {centre + sign * draw.getrandbits(bits) for bits in range(0, 90, 2) for sign in (-1, 1)} | {
        centre + 1
    }
    seen = observe(d.Integers(), [(n, n > centre) for n in numbers])
    assert (len(seen), ceiling(seen).errors) == (len(numbers), 0)
    rules = learn(seen)
    assert verify(rules, seen)
    assert rules.condition_count == 1 or abs(centre) > 10**300


def test_a_short_range_of_large_integers_is_listed_and_learned_exactly():
    domain = d.Integers(10**20, 10**20 + 9)
    assert list(domain) == [10**20 + k for k in range(10)]
    found = discover(lambda n: n == 10**20 + 3, domain)
    assert found.exact
    assert found.certificate.predict(list(domain)) == [k == 3 for k in range(10)]
    assert str(10**20 + 3) in str(found.certificate)


def test_two_large_fields_are_compared_exactly():
    domain = d.Record(a=d.Integers(2**62, 2**62 + 50), b=d.Integers(2**62, 2**62 + 50))
    rules = learn(observe(domain, [(x, x.a - x.b > 10) for x in domain.sample(400)]))
    assert rules.predict(list(domain)) == [x.a - x.b > 10 for x in domain]


def test_bisection_reaches_the_last_digit():
    limit = 2**63 + 12_345
    found = discover(lambda n: n > limit, d.Integers(0, 2**64), budget=250)
    assert found.certificate.predict([limit, limit + 1]) == [False, True]


def test_the_end_of_an_integer_type_is_tried_first():
    found = discover(lambda n: n >= 2**64, d.Integers(0, 2**66), budget=40)
    assert found.certificate.predict([2**64 - 1, 2**64]) == [False, True]


def test_they_stay_apart_in_sets_tallies_and_files(tmp_path):
    domain = d.Record(ids=d.SetOf(d.Integers(), max_size=2), size=d.Maybe(d.Integers(0)))
    values = [({2**60, 2**60 + 1}, None), ({2**60, 2**60 + 2}, None), ({3}, 10**5000), ({3}, 10**5000 + 1)]
    seen = observe(domain, zip(values, "abcd", strict=True))
    assert len(seen) == len(tally(domain, [(x, "a") for x in values * 2])) == 4
    save_observations(seen, tmp_path / "calls.jsonl")
    assert load_observations(tmp_path / "calls.jsonl") == seen
    assert sorted(seen, key=lambda pair: pair[1]) == list(zip(values, "abcd", strict=True))
    rules = Certificate.from_json(learn(seen).to_json())
    assert rules.predict(values) == list("abcd")
