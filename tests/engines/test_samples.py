"""Tables that stay in an engine: learning from samples, prediction, and what is refused."""

import math

import duckdb
import numpy as np
import pyarrow as pa
import pytest

import aether
from aether import InputError, learn_table, predict_table, refit
from aether import domains as d
from aether._search import examples


def loans(n, seed=0, noise=0.0):
    """Planted rules over numbers, text, a truth value and a date, with gaps of both kinds."""
    random = np.random.default_rng(seed)
    age, debt = random.integers(18, 80, n), random.random(n).round(3)
    job, owner = random.choice(["clerk", "it's", "${x}", "none\\"], n), random.random(n) < 0.5
    opened = np.datetime64("2020-01-01") + random.integers(0, 400, n)
    debt[random.random(n) < 0.03] = math.nan
    label = np.where((debt > 0.7) & ~owner, "refuse", "grant")
    label = np.where((job == "it's") & (age < 30), "review", label)
    label = np.where(opened >= np.datetime64("2021-01-01"), "wait", label)
    label = np.where(random.random(n) < noise, random.choice(["grant", "refuse"], n), label)
    job = pa.array(job, mask=(job == "clerk") & (random.random(n) < 0.1))
    columns = {"age": age, "de bt": debt, "job.`x`": job, "owner": owner, "opened": opened, "label": label}
    return {name: pa.array(column) for name, column in columns.items()}


def predictions(table):
    rows = table.collect() if hasattr(table, "collect") else table.fetchall()
    return [row[-1] for row in rows]


@pytest.fixture
def small_samples(monkeypatch):
    """So that a table of 30,000 rows is too large to be fetched whole."""
    monkeypatch.setattr(examples, "SAMPLE_ROWS", 1 << 12)


@pytest.fixture(scope="module")
def rules():
    return learn_table(pa.table(loans(2_000)), "label")


def test_planted_rules_are_found_from_samples_and_counted_on_the_whole_table(frame, small_samples):
    columns, fresh = loans(30_000, noise=0.05), pa.table(loans(5_000, seed=1))
    found = learn_table(frame(**columns), "label")
    assert np.mean(np.array(found.predict(fresh)) == fresh["label"].to_numpy()) > 0.999
    assert found.condition_count <= 7
    decided, labels = found.decide(pa.table(columns)), columns["label"].to_numpy(zero_copy_only=False)
    for number, counts in enumerate([found.default_counts, *(rule.counts for rule in found.rules)], -1):
        assert counts == tuple((labels[decided == number] == label).sum() for label in found.labels)
    order = np.random.default_rng(0).permutation(30_000)
    shuffled = {name: columns[name].take(order) for name in reversed(columns)}
    assert learn_table(frame(**shuffled), "label").to_json() == found.to_json()


def test_mistakes_too_rare_for_a_sample_are_found_beside_a_row_with_many_copies(frame, small_samples):
    x, z = np.random.default_rng(0).random((2, 60_000)).round(6)
    x[:25_000] = z[:25_000] = 0.0
    label = np.where(z > 0.999, "rare", np.where((x > 0.4321) | (x == 0), "high", "low"))
    found = learn_table(frame(x=x, z=z, label=label), "label")
    assert np.sum(found.predict({"x": x, "z": z}) != label) <= 1
    assert sum(found.default_counts) + sum(sum(rule.counts) for rule in found.rules) == 60_000


@pytest.mark.parametrize(
    ("options", "holds"),
    [
        ({"max_rules": 1}, lambda c: len(c.rules) == 1 and c.capped == "rules"),
        ({"max_seconds": 0}, lambda c: c.capped == "time"),
        (
            {"independent": True, "default": "grant"},
            lambda c: c.independent and c.default == "grant" and c.rules,
        ),
        (
            {"class_weights": "balanced"},
            lambda c: np.sum([c.default_counts, *(r.counts for r in c.rules)]) == 12_000,
        ),
        ({"columns": ["age"], "class_weights": {"review": 0}}, lambda c: "No rule pays" in str(c)),
    ],
)
def test_options_hold_on_samples(small_samples, options, holds):
    columns = loans(12_000) | {"age": np.random.default_rng(0).random(12_000)}
    assert holds(learn_table(duckdb.from_arrow(pa.table(columns)), "label", **options))


def test_one_label_needs_no_rule_on_samples(small_samples):
    found = learn_table(duckdb.sql("SELECT i / 7 AS x, 'a' AS y FROM range(20000) t(i)"), "y")
    assert (found.rules, found.default, found.default_counts) == ((), "a", (20_000,))


def test_predictions_agree(frame, rules):
    columns = loans(500, seed=2)
    columns["job.`x`"] = ["new", None, *columns["job.`x`"].to_pylist()[2:]]
    columns["age"] = [None, 200, *columns["age"].to_pylist()[2:]]
    columns = dict(reversed(columns.items()))
    predicted = predict_table(rules, frame(**columns), name="the label")
    assert predicted.columns == [*columns, "the label"]
    assert predictions(predicted) == rules.predict(pa.table(columns))
    assert len(set(predictions(predicted))) == 4


def test_a_declared_domain_is_learned_predicted_and_enforced(frame):
    domain = d.Table(d.BagOf(d.Integers(1, 6), size=3), ["a", "b", "c"])
    dice = dict(zip("abc", np.random.default_rng(0).integers(1, 7, (3, 300)), strict=True))
    pair = [len(set(throw)) < 3 for throw in zip(*dice.values(), strict=True)]
    found = learn_table(frame(**dice, pair=pair), "pair", domain=domain)
    assert found.to_json() == learn_table(dice, pair, domain=domain).to_json()
    assert predictions(predict_table(found, frame(**dice))) == pair
    for cell in (7, 2.5, None):
        outside = frame(a=[1, 2, 6], b=[1, cell, 6], c=[1, 2, 6], pair=[True] * 3)
        with pytest.raises(InputError, match=r"^b is (7|2.5|None), not a whole number from 1 to 6"):
            predict_table(found, outside)
        with pytest.raises(InputError, match="b is"):
            learn_table(outside, "pair", domain=domain)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t, rules: learn_table(t, "lable"), "no column 'lable'; the nearest are 'label'"),
        (lambda t, rules: learn_table(t, [0, 1]), "names of its columns"),
        (lambda t, rules: learn_table(t, "label", weights="de bt"), "not a finite number"),
        (lambda t, rules: learn_table(t, "label", weights="job.`x`"), "not a finite number"),
        (lambda t, rules: learn_table(t, "label", columns=["label"]), "is the target"),
        (lambda t, rules: learn_table(t.limit(0), "label"), "no row has a label"),
        (lambda t, rules: learn_table(t.select("label"), "label"), "no column is left"),
        (lambda t, rules: predict_table(rules, t.select("label")), "there is no column"),
        (lambda t, rules: predict_table(rules, t, name="Label"), "already has a column"),
        (lambda t, rules: predict_table(rules, {"age": [1]}), "certificate.predict"),
        (lambda t, rules: rules.predict(t), "predict_table"),
    ],
)
def test_bad_input_is_named(frame, rules, call, message):
    with pytest.raises(InputError, match=message):
        call(frame(**loans(200)), rules)


def test_a_column_of_the_wrong_type_is_named(frame, rules):
    with pytest.raises(InputError, match=r"'age' has the type .* where the rules need numbers"):
        predict_table(rules, frame(**loans(2) | {"age": ["1", "2"]}))


def test_too_many_labels_or_categories(frame, monkeypatch):
    monkeypatch.setattr("aether._tables.sql_columns.MOST_CATEGORIES", 100)
    monkeypatch.setattr(examples, "SAMPLE_ROWS", 500)
    table = frame(x=range(1_200), some=[f"{x % 150}" for x in range(1_200)], y=[x < 9 for x in range(1_200)])
    with pytest.raises(InputError, match="more different labels"):
        learn_table(table, "x")
    found = learn_table(table, "y")
    assert found.domain.columns == ("x",)
    assert found.notes[0].startswith("some has more than")


def test_a_path_is_a_table(tmp_path, rules):
    duckdb.from_arrow(pa.table(loans(2_000))).write_parquet(str(tmp_path / "loans.parquet"))
    assert aether.learn_table(tmp_path / "loans.parquet", target="label").to_json() == rules.to_json()


def test_whole_numbers_beyond_doubles_are_cut_exactly_on_samples(frame, monkeypatch):
    monkeypatch.setattr(examples, "SAMPLE_ROWS", 512)
    steps = np.arange(3_000)
    table = frame(x=steps + 1_700_000_000_000_000_000, y=steps > 1_234)
    found = learn_table(table, "y")
    assert (found.condition_count, predictions(predict_table(found, table))) == (1, (steps > 1_234).tolist())


def test_durations_are_seconds_in_an_engine_too(frame):
    columns = {"wait": pa.array(np.arange(90).astype("timedelta64[s]") * 60), "y": np.arange(90) >= 30}
    found = learn_table(frame(**columns), "y")
    assert found == learn_table(pa.table(columns), "y")
    assert predictions(predict_table(found, frame(**columns))) == columns["y"].tolist()


def test_a_category_in_another_case_is_that_category_in_an_engine_too(frame):
    towns = ["Oslo", "Rome", "Malmö"] * 30
    found = learn_table({"town": towns}, towns)
    assert predictions(predict_table(found, frame(town=["OSLO", " rome", "MALMÖ"]))) == towns[:3]


def test_rules_are_counted_again_in_an_engine_as_they_predict(frame, monkeypatch):
    monkeypatch.setattr(examples, "SAMPLE_ROWS", 512)
    x, towns = np.arange(3_000) / 7, np.array(["Oslo", "Rome"] * 1_500)
    labels = (towns == "Rome") & (x > 100)
    found = learn_table({"x": x, "town": towns}, labels)
    assert refit(found, frame(x=x, town=np.char.upper(towns), y=labels), "y").rules == found.rules
