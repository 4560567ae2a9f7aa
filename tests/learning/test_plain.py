"""Rules come out as a person would write them."""

import numpy as np
import pytest

from aether import Certificate, learn, learn_table, observe, verify
from aether import domains as d

RANDOM = np.random.default_rng(0)
TABLE = {name: RANDOM.integers(0, 2, 600) for name in ("member", "overdue", "local", "student")}
TABLE |= {"month": RANDOM.integers(1, 13, 600), "hour": RANDOM.integers(0, 24, 600)}


def said(rules):
    return {frozenset(map(str, rule.conditions)) for rule in rules.rules}


def test_columns_of_0_and_1_are_flags():
    rules = learn_table(TABLE, (TABLE["member"] > TABLE["overdue"]) | (TABLE["local"] * TABLE["student"] > 0))
    assert said(rules) == {frozenset({"member", "not overdue"}), frozenset({"local", "student"})}
    assert rules.edited(str(rules)).rules == rules.rules


def test_two_flags_may_still_differ():
    assert said(learn_table(TABLE, TABLE["local"] != TABLE["student"])) <= {
        frozenset({"local = student"}),
        frozenset({"local != student"}),
    }


def test_scattered_whole_numbers_are_a_set_and_a_range_stays_a_range():
    rules = learn_table(TABLE, np.isin(TABLE["month"], [4, 6, 9, 11]))
    assert [str(c).replace("not ", "") for rule in rules.rules for c in rule.conditions] == [
        "month in {4, 6, 9, 11}"
    ]
    assert Certificate.from_json(rules.to_json()).predict(TABLE) == rules.predict(TABLE)
    assert rules.edited(str(rules)).bits == pytest.approx(rules.bits)
    assert said(learn_table(TABLE, (TABLE["hour"] > 8) & (TABLE["hour"] < 12))) == {
        frozenset({"hour >= 9", "hour <= 11"})
    }


@pytest.mark.parametrize("seed", range(8))
def test_writing_sets_changes_no_label(seed):
    random = np.random.default_rng(seed)
    domain = d.Record(m=d.Maybe(d.Integers(-2, 12)), on=d.of(bool))
    chosen = random.choice(np.array([None, *range(-2, 13)]), 5).tolist()
    observations = observe(domain, [(x, x.m in chosen and (x.on or seed % 2 == 0)) for x in domain])
    assert verify(learn(observations), observations)


@pytest.mark.parametrize(
    ("first", "last", "words"),
    [(97, 102, {"x >= 97", "x <= 102"}), (20, 39, {"x >= 20", "x < 40"}), (11, 11, {"x = 11"})],
)
def test_a_range_of_whole_numbers_names_its_ends(first, last, words):
    numbers = np.arange(256).repeat(8)
    assert said(learn_table({"x": numbers}, (first <= numbers) & (numbers <= last))) == {frozenset(words)}
