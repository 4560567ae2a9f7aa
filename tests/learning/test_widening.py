"""No budget of thresholds, categories or columns keeps a table without noise from being fitted."""

import re

import numpy as np
import pytest

from aether import learn_scorecard, learn_table


def accuracy(rules, table, labels):
    return np.mean(np.array(rules.predict(table)) == labels)


@pytest.mark.parametrize("form", ["alternating", "many labels", "in one group"])
def test_every_band_of_a_number_gets_its_threshold(form):
    random = np.random.default_rng(0)
    table = {"x": random.random(9000) * 90, "member": random.random(9000) < 0.5}
    bands = table["x"].astype(int)
    labels = {
        "alternating": bands % 2,
        "many labels": random.integers(0, 6, 90)[bands],
        "in one group": bands % 2 * table["member"],
    }[form]
    assert accuracy(learn_table(table, labels), table, labels) >= 0.995


@pytest.mark.parametrize(("label_count", "threshold", "conditions"), [(2, -1, 1), (5, -1, 4), (2, 0.3, 2)])
def test_any_set_of_many_categories_is_one_condition(label_count, threshold, conditions):
    random = np.random.default_rng(0)
    codes = np.repeat(np.arange(1200), 20)
    table = {"shop": np.char.add("s", codes.astype(str)), "z": random.random(len(codes))}
    labels = random.integers(0, label_count, 1200)[codes] * (table["z"] > threshold)
    rules = learn_table(table, labels)
    assert (accuracy(rules, table, labels), rules.condition_count) == (1, conditions)


@pytest.mark.parametrize("rows_each", [2, 10])
def test_many_categories_do_not_explain_noise(rows_each):
    shops = np.char.add("s", np.repeat(np.arange(600), rows_each).astype(str))
    assert not learn_table({"shop": shops}, np.random.default_rng(0).random(len(shops)) < 0.5).rules


def test_a_date_is_cut_on_its_day():
    days = np.datetime64("2020-01-01") + np.arange(300)
    for last in range(20, 280, 13):
        rules = learn_table({"sent": days}, days > days[last])
        assert (accuracy(rules, {"sent": days}, days > days[last]), rules.condition_count) == (1, 1)


@pytest.mark.parametrize(
    ("hours", "first", "shown"), [(1, 41, "2020-01-02 1[67]:00:00"), (170, 9, "2020-03-01 00:00:00")]
)
def test_a_time_is_cut_at_the_start_of_an_hour_or_a_month(hours, first, shown):
    times = np.datetime64("2020-01-01T00") + hours * np.arange(60)
    (rule,) = learn_table({"at": times}, np.arange(60) >= first).rules
    assert re.fullmatch(f"at [<>]=? {shown}", " and ".join(map(str, rule.conditions)))


@pytest.mark.parametrize("joined", [np.logical_and, np.logical_or])
def test_the_columns_that_matter_are_found_among_thousands(joined):
    table = np.random.default_rng(0).normal(size=(300, 6000))
    labels = joined(table[:, 17] > 0, table[:, 5000] < 0.5)
    rules = learn_table(table, labels)
    assert (rules.columns, rules.condition_count) == (("x17", "x5000"), 2)
    assert accuracy(rules, table, labels) == 1


@pytest.mark.parametrize("learn", [learn_table, learn_scorecard])
def test_a_time_is_cut_where_the_clock_shows_a_round_one(learn):
    random = np.random.default_rng(0)
    hours = random.integers(0, 24 * 300, 4000)
    table = {"at": np.datetime64("2013-01-01T00:00:00") + hours * 3600, "x": random.normal(size=4000)}
    rules = learn(table, random.random(4000) < hours / hours.max()).rules
    cuts = [c.constants[0] for rule in rules for c in rule.conditions if c.feature.name == "at"]
    assert len(cuts) >= 2
    assert all(cut % 3600 == 0 for cut in cuts)


def test_a_rule_too_rare_for_a_sample_is_found_among_all_the_rows():
    random = np.random.default_rng(0)
    a, b, c = random.integers(0, 40, (3, 60_000))
    table, labels = {"a": a, "b": b, "c": c}, (a > 25) | ((b == 7) & (c == 9))
    rules = learn_table(table, labels)
    assert accuracy(rules, table, labels) == 1
    assert rules.condition_count == 3


def test_labels_that_are_all_rare_leave_no_smaller_sample_to_start_from():
    table = {"x": np.arange(30 * 520)}
    assert len(learn_table(table, [f"kind {x // 30}" for x in table["x"]], max_rules=3, effort=0).rules) == 3
