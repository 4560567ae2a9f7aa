"""One table gives one result, whether it lies in memory, in a file, in DuckDB or in Spark."""

import datetime
from decimal import Decimal
from functools import partial

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from aether import InputError, evaluate, learn_scorecard, learn_table
from aether import domains as d
from aether._evaluating.entry import held_out
from aether._search import examples
from aether._tables.learning import rules_for
from aether._tables.preparing import prepare
from aether._tables.table_file import TableFile

SPARK = pytest.param("spark", marks=pytest.mark.spark)


@pytest.fixture(params=["file in memory", "file in duckdb", "duckdb", SPARK])
def place(request, tmp_path):
    """Puts an Arrow table somewhere else than in a frame."""
    if request.param == "spark":
        return request.getfixturevalue("spark").createDataFrame
    if request.param == "duckdb":
        return duckdb.connect().from_arrow

    def in_file(table):
        pq.write_table(table, tmp_path / "table.parquet")
        return TableFile.open(tmp_path / "table.parquet", engine=request.param.split()[-1])

    return in_file


@pytest.fixture
def samples_of_512(monkeypatch):
    """So that an engine keeps a table of over 1,024 rows, and samples one of as many different rows."""
    monkeypatch.setattr(examples, "SAMPLE_ROWS", 512)


def loans(n=400):
    random = np.random.default_rng(0)
    age, debt, job = random.integers(18, 80, n), random.random(n).round(3), random.choice(["a b", "it's"], n)
    opened = np.datetime64("2020-01-01") + random.integers(0, 400, n)
    label = np.where((debt > 0.7) & (job == "it's"), "refuse", np.where(age < 30, "review", "grant"))
    label = np.where(random.random(n) < 0.05, "grant", label)
    return pa.table(
        {
            "age": pa.array(age, mask=random.random(n) < 0.03),
            "de bt": np.where(random.random(n) < 0.03, np.nan, debt),
            "job.`x`": job,
            "owner": random.random(n) < 0.5,
            "opened": opened,
            "w": np.arange(n) % 3,
            "share": np.full(n, 1 / n / 4),
            "y": pa.array(label, mask=np.arange(n) == 0),
        }
    )


COLUMNS = ["age", "de bt", "job.`x`", "owner", "opened"]
OPTIONS = {
    "plain": {},
    "counts as weights": {"weights": "w", "max_rules": 2},
    "shares as weights": {"weights": "share"},
    "class weights": {"class_weights": "balanced"},
    "independent": {"independent": True},
}


@pytest.mark.parametrize("copies", [1, 4], ids=["fetched", "merged in the engine"])
@pytest.mark.parametrize("options", OPTIONS.values(), ids=OPTIONS)
def test_few_different_rows_give_the_same_certificate(place, samples_of_512, options, copies):
    table = pa.concat_tables([loans()] * copies)
    expected = learn_table(table, "y", columns=COLUMNS, effort=0, **options)
    assert expected.rules
    assert learn_table(place(table), "y", columns=COLUMNS, effort=0, **options) == expected


@pytest.mark.parametrize("copies", [1, 4], ids=["fetched", "merged in the engine"])
def test_a_scorecard_and_its_evaluation_are_the_same(place, samples_of_512, copies):
    table = pa.concat_tables([loans()] * copies)
    card = learn_scorecard(table, "y", columns=COLUMNS, max_conditions=3)
    assert card.rules
    assert learn_scorecard(place(table), "y", columns=COLUMNS, max_conditions=3) == card
    assert evaluate(card, place(table), "y") == evaluate(card, table, "y")


DAY = datetime.date(2020, 1, 1)
KINDS = {
    "whole": lambda k: k,
    "64 bits": lambda k: 1_700_000_000_000_000_000 + k,
    "20 digits": lambda k: Decimal(10**19 + k),
    "real": lambda k: k / 8,
    "text": lambda k: f"v{k}",
    "day": lambda k: DAY + datetime.timedelta(k),
    "moment": lambda k: datetime.datetime(2020, 1, 1) + datetime.timedelta(seconds=k),
}


@pytest.mark.parametrize("copies", [2, 20], ids=["fetched", "merged in the engine"])
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_column_is_read_exactly(place, samples_of_512, kind, copies):
    steps = [*range(60), None] * copies
    labels = [k is not None and k > 40 for k in steps]
    table = pa.table({"x": [None if k is None else KINDS[kind](k) for k in steps], "y": labels})
    found = learn_table(place(table), "y")
    assert found == learn_table(table, "y")
    assert kind == "text" or (found.condition_count, found.predict(table)) == (1, labels)


@pytest.mark.parametrize("copies", [1, 20], ids=["fetched", "merged in the engine"])
@pytest.mark.parametrize("labels", [(False, True), (3, -1), (0.1, 2.5), (DAY, None), (2**60, 2**60 + 1)])
def test_labels_keep_their_type(place, samples_of_512, labels, copies):
    table = pa.table({"x": list(range(60)) * copies, "y": [labels[x >= 20] for x in range(60)] * copies})
    assert repr(learn_table(place(table), "y").labels) == repr(learn_table(table, "y").labels)


@pytest.mark.parametrize("copies", [1, 4], ids=["fetched", "merged in the engine"])
def test_a_declared_domain_is_learned_and_enforced(place, samples_of_512, copies):
    domain = d.Table(d.BagOf(d.Integers(1, 6), size=3), ["a", "b", "c"])
    dice = np.random.default_rng(0).integers(1, 7, (3, 300 * copies))
    pair = [len(set(throw)) < 3 for throw in dice.T.tolist()]
    table = pa.table([*dice, pair], names=["a", "b", "c", "pair"])
    assert learn_table(place(table), "pair", domain=domain) == learn_table(table, "pair", domain=domain)
    with pytest.raises(InputError, match="b is 7, not a whole number from 1 to 6"):
        learn_table(place(table.set_column(1, "b", [dice[1] + 1])), "pair", domain=domain)


def test_a_set_of_many_categories_is_one_condition_on_samples(place, monkeypatch):
    monkeypatch.setattr(examples, "SAMPLE_ROWS", 2048)
    random = np.random.default_rng(0)
    shops = random.integers(0, 200, 6_000)
    columns = {"shop": [f"s{shop}" for shop in shops], "size": random.random(6_000), "y": shops % 20 == 3}
    found, expected = (learn_table(table, "y") for table in (place(pa.table(columns)), columns))
    assert (found.condition_count, found.predict(columns)) == (1, columns["y"].tolist())
    assert list(map(str, found.rules)) == list(map(str, expected.rules))


def test_counts_and_outcomes_are_those_of_the_whole_table(place, samples_of_512):
    table = loans(3_000)
    rules = learn_table(table[:500], "y", columns=COLUMNS, effort=0)
    conditions = [condition for rule in rules.rules for condition in rule.conditions] * 20
    asked = {"domain": rules.domain, "weights": "w"}
    with prepare(table, "y", COLUMNS, **asked) as own, prepare(place(table), "y", COLUMNS, **asked) as other:
        assert other.examples.totals.tolist() == own.examples.totals.tolist()
        ours, theirs = (each.examples.outcomes(conditions) for each in (own, other))
        sample = other.examples.sample(512)
    assert len(ours.codes) > 52
    assert (theirs.codes.tolist(), theirs.weights.tolist()) == (ours.codes.tolist(), ours.weights.tolist())
    assert len(sample) < 600
    assert sample.weights.sum() == pytest.approx(3_000, rel=0.2)


@pytest.mark.parametrize("shared", [0, 1])
def test_the_parts_of_a_split_add_up_and_share_points_only_if_asked(place, samples_of_512, shared):
    table = pa.table({"x": np.arange(3_000) // 2 / 7, "w": [5] * 3_000, "y": np.arange(3_000) % 3 == 0})
    with prepare(place(table), "y", weights="w") as prepared:
        splits = list(prepared.examples.splits(5, shared))
        assert sum(part.totals for _, part in splits).tolist() == prepared.examples.totals.tolist()
        rest, part = (each.whole() for each in splits[0])
    assert rest.weights.sum() + part.weights.sum() == 15_000
    assert len(np.intersect1d(rest.codes, part.codes)) == 1_500 * shared


def test_held_out_accuracy_is_the_same_and_goes_by_weight(place):
    x = np.arange(300) / 3
    table = pa.table({"x": x, "w": np.where(x % 1 == 0, 0.1, 2.0), "y": (x >= 50) != (x % 1 == 0)})
    found = []
    for data in (table, place(table)):
        with prepare(data, "y", weights="w") as prepared:
            learner = partial(rules_for, options={"effort": 0})
            found.append(held_out(prepared, learner, learner(prepared)))
    assert found[0] == found[1]
    assert found[0].accuracy == pytest.approx(4 / 4.1, abs=0.02)
