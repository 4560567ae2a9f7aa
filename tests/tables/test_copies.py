"""Held-out accuracy is that of fresh rows, whether the rows of a table were copied or repeat by nature."""

from functools import partial

import numpy as np
import pytest

from aether import learn_scorecard, learn_table
from aether._evaluating.entry import held_out
from aether._tables.learning import rules_for
from aether._tables.preparing import prepare


def held_out_of(columns, labels):
    with prepare(columns, labels) as table:
        learner = partial(rules_for, options={"effort": 0})
        return held_out(table, learner, learner(table))


POINTS = {
    "measurements": lambda random: random.random((200, 4)),
    "few measurements": lambda random: random.random((60, 3)),
    "flags": lambda random: random.integers(0, 2, (200, 14)),
    "small counts": lambda random: random.integers(0, 10, (200, 5)),
}


@pytest.mark.parametrize("resampled", [False, True])
@pytest.mark.parametrize("points", POINTS)
def test_copied_coin_flips_are_not_predicted(points, resampled):
    random = np.random.default_rng(0)
    columns = POINTS[points](random)
    labels = random.random(len(columns)) < 0.5
    chosen = (random.integers(0, 2_000, 2_000) if resampled else np.arange(2_000)) % len(columns)
    assert held_out_of(columns[chosen], labels[chosen]).accuracy < 0.66


def test_an_oversampled_class_is_not_recalled_from_noise():
    random = np.random.default_rng(0)
    columns, labels = random.normal(size=(1_000, 4)), np.arange(1_000) < 40
    chosen = np.concatenate([np.arange(1_000), random.integers(0, 40, 900)])
    tested = held_out_of(columns[chosen], labels[chosen])
    assert tested.recall[True] < 0.3
    assert not tested.model.rules


@pytest.mark.parametrize("learn", [learn_table, learn_scorecard])
def test_copies_are_no_evidence_for_a_rule_but_are_counted(learn):
    random = np.random.default_rng(0)
    columns, flips = random.random((200, 4)), random.random(200) < 0.5
    copied = np.arange(2_000) % 200
    assert not learn(columns[copied], flips[copied]).rules
    assert not learn(columns, flips, weights=np.full(200, 500)).rules
    assert learn(columns[copied], flips[copied], trust_copies=True, max_conditions=4).rules
    planted = columns[:, 0] > 0.5
    model = learn(columns[copied], planted[copied])
    assert model.columns == ("x0",)
    assert sum(model.rules[0].counts) in (10 * planted.sum(), 10 * (~planted).sum())
    assert "10.0 of them were taken as the evidence of one" in model.notes[0]


def truth_table(random):
    point = random.integers(0, 32, 1_000)
    return {f"b{bit}": point >> bit & 1 == 1 for bit in range(5)}, point


def lookup(random):
    town = random.integers(0, 40, 1_500)
    return {"town": [f"t{each}" for each in town]}, town


def tied_columns(random):
    town, shift = random.integers(0, 12, 2_000), random.integers(0, 4, 2_000)
    one_hot = {f"shift {k}": shift == k for k in range(4)}
    return {"town": [f"t{each}" for each in town], "land": town // 3, **one_hot}, town * 4 + shift


def catalogue(random):
    item = random.integers(0, 12, 600)
    return {"price": random.random(12)[item], "weight": random.random(12)[item]}, item


@pytest.mark.parametrize("make", [truth_table, lookup, tied_columns, catalogue])
def test_a_crisp_table_whose_rows_repeat_by_nature_is_predicted(make):
    random = np.random.default_rng(0)
    columns, point = make(random)
    assert held_out_of(columns, (random.random(64) < 0.5)[point]).accuracy > 0.98
