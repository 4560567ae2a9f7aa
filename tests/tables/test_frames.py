"""One table in any library gives one certificate."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from aether import Certificate, InputError, learn_table
from aether import domains as d

N = 240
DAY = datetime.date(2024, 1, 1)
MOMENT = datetime.datetime(2024, 1, 1, 3)
COLUMNS = {
    "whole": [n * 7 % 50 for n in range(N)],
    "real": [n * 11 % 47 / 4 for n in range(N)],
    "text": [("red", "green", "blue")[n * 7 % 11 % 3] for n in range(N)],
    "flag": [n % 4 == 1 for n in range(N)],
    "day": [DAY + datetime.timedelta(n * 13 % 90) for n in range(N)],
    "moment": [MOMENT + datetime.timedelta(hours=n * 5 % 70) for n in range(N)],
    "zoned": [MOMENT.replace(tzinfo=datetime.UTC) + datetime.timedelta(hours=n * 5 % 70) for n in range(N)],
    "money": [Decimal(n * 3 % 40) / 4 for n in range(N)],
}


def encoded(columns):
    return pa.table({name: pa.array(values).dictionary_encode() for name, values in columns.items()})


FORMS = {
    "objects": lambda columns: {name: np.array(values, object) for name, values in columns.items()},
    "pandas": pd.DataFrame,
    "pandas nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "pandas arrow": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "pandas dictionary": lambda columns: encoded(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "pandas category": lambda columns: pd.DataFrame(columns).astype("category"),
    "polars": pl.DataFrame,
    "polars category": lambda columns: pl.DataFrame(columns).cast({pl.String: pl.Categorical}),
    "arrow": pa.table,
    "arrow chunks": lambda columns: pa.concat_tables([pa.table(columns)[:9], pa.table(columns)[9:]]),
    "arrow dictionary": encoded,
}


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("name", COLUMNS)
def test_every_kind_of_column_in_every_library(name, gaps):
    values = [None if gaps and n % 9 == 2 else value for n, value in enumerate(COLUMNS[name])]
    middle = sorted(set(COLUMNS[name]))[len(set(COLUMNS[name])) // 2]
    labels = ["gap" if value is None else "high" if value >= middle else "low" for value in values]
    columns = {name: values, "y": labels}
    expected = learn_table(columns, "y", effort=0)
    assert expected.predict(columns) == labels
    for form, build in FORMS.items():
        assert learn_table(build(columns), "y", effort=0).to_json() == expected.to_json(), form
        assert expected.predict(build(columns)) == labels, form


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize(
    "labels", [(1, 2), (2**53, 2**53 + 1), (False, True), ("a", "b"), (DAY, DAY.replace(2025))]
)
def test_labels_keep_their_type_in_every_library(labels, gaps):
    target = [None if gaps and n % 9 == 2 else labels[flag] for n, flag in enumerate(COLUMNS["flag"])]
    columns = {"flag": COLUMNS["flag"], "y": target}
    for form, build in FORMS.items():
        # pandas itself stores whole numbers with gaps as floats, unless it is given Arrow's.
        if not (gaps and type(labels[0]) is int and form in ("pandas", "pandas nullable", "pandas category")):
            assert repr(learn_table(build(columns), "y", effort=0).labels) == repr(labels), form


def test_arrays_give_the_same_certificate_as_frames():
    columns = {"x0": COLUMNS["whole"], "x1": COLUMNS["real"]}
    labels = [whole > 20 and real < 6 for whole, real in zip(*columns.values(), strict=True)]
    expected, array = (
        learn_table(pl.DataFrame(columns), pl.Series(labels)),
        np.array(list(columns.values())).T,
    )
    records = pd.DataFrame(columns).to_records(index=False)
    for data in (array, array.astype(np.float32), array.astype(object), np.ma.array(array), records):
        assert learn_table(data, np.array(labels)) == expected
        assert expected.predict(data) == labels
    assert learn_table(array, pa.array(labels)) == expected


def test_ordered_categories_keep_their_order():
    order = ["red", "unused", "green", "blue"]
    frames = [
        pd.DataFrame({"c": pd.Categorical(COLUMNS["text"], order, ordered=True)}),
        pl.DataFrame({"c": pl.Series(COLUMNS["text"], dtype=pl.Enum(order))}),
    ]
    for frame in (*frames, pa.Table.from_pandas(frames[0])):
        assert learn_table(frame, COLUMNS["flag"], effort=0).domain.inner == d.Record(c=d.Ordinal(order))


def test_an_array_predicts_when_a_column_was_left_out():
    array = np.array([np.full(N, np.nan), COLUMNS["whole"], COLUMNS["real"]]).T
    labels = [whole > 20 for whole in COLUMNS["whole"]]
    certificate = learn_table(array, labels)
    assert certificate.predict(array) == certificate.predict(array.tolist()) == labels
    with pytest.raises(InputError, match="1 columns where 2 are needed"):
        certificate.predict(array[:, :1])


def test_rules_on_named_columns_refuse_rows_without_names():
    frame = pd.DataFrame({"whole": COLUMNS["whole"], "real": COLUMNS["real"]})
    certificate = learn_table(frame, frame.whole > 5)
    assert certificate.predict(frame.itertuples()) == list(frame.whole > 5)
    for rows in (frame.to_numpy(), frame.to_numpy().tolist()):
        with pytest.raises(InputError, match="match columns by name"):
            certificate.predict(rows)


@pytest.mark.parametrize("form", FORMS)
def test_long_text_columns_read_like_lists(form):
    words = ["red", None, "green", "", "blue", "only unlabelled"] * 150
    labels = [None if word == "only unlabelled" else "warm" if word == "red" else "cold" for word in words]
    columns = {"text": words, "y": labels}
    expected, table = learn_table(columns, "y", effort=0), FORMS[form](columns)
    assert learn_table(table, "y", effort=0).to_json() == expected.to_json()
    assert expected.predict(table) == expected.predict(columns)
    declared = d.Record(text=d.Maybe(d.Nominal(["red", "green", "blue", ""])))
    with pytest.raises(InputError, match="row 6 of 900: text is 'only unlabelled'"):
        learn_table(table, "y", domain=declared)


def test_a_category_that_no_row_holds_is_not_read():
    text = pd.Categorical(["red", "blue"] * 300, ["blue", "red", "unused"])
    table = pd.DataFrame({"text": text, "y": text})
    rules = learn_table(table, "y", domain=d.Record(text=d.Nominal(["red", "blue"])), effort=0)
    assert rules.predict(table) == list(text)
    assert learn_table(table, "y", effort=0).domain.slots[0].scalar == d.Nominal(["blue", "red"])


STEPS = np.arange(N) % 60
BIG = [1_700_000_000_000_000_000 + int(step) for step in STEPS]
UNUSUAL = {
    "intervals": lambda: pd.DataFrame({"x": pd.cut(STEPS, [-1, 10, 40, 50, 60])}),
    "unordered intervals": lambda: pd.DataFrame({"x": pd.cut(STEPS, [-1, 40, 60]).as_unordered()}),
    "periods": lambda: pd.DataFrame(
        {"x": pd.PeriodIndex(np.where(STEPS > 40, "2024Q1", "2024Q2"), freq="Q")}
    ),
    "times of day": lambda: {"x": [datetime.time(9 + (step > 40)) for step in STEPS.tolist()]},
    "pandas durations": lambda: pd.DataFrame({"x": pd.to_timedelta(STEPS, "min")}),
    "polars durations": lambda: pl.DataFrame({"x": STEPS.astype("timedelta64[ms]")}),
    "python durations": lambda: {"x": [datetime.timedelta(step) for step in STEPS.tolist()]},
    "int64": lambda: {"x": np.array(BIG)},
    "uint64": lambda: pa.table({"x": np.array(BIG, np.uint64) + np.uint64(2**63)}),
    "nullable int64": lambda: pd.DataFrame({"x": pd.array([None, *BIG[1:]], "Int64")}),
    "int128": lambda: pl.DataFrame({"x": pl.Series([big + 2**100 for big in BIG], dtype=pl.Int128)}),
    "small int128": lambda: pl.DataFrame({"x": pl.Series(STEPS).cast(pl.Int128)}),
}


@pytest.mark.parametrize("kind", UNUSUAL)
def test_unusual_columns_are_learned_saved_and_predicted(kind):
    table, labels = UNUSUAL[kind](), (STEPS > 40).tolist()
    rules = Certificate.from_json(learn_table(table, labels).to_json())
    assert (rules.condition_count, rules.predict(table)) == (1, labels)


@pytest.mark.parametrize("respell", [str.upper, str.title, " {} ".format])
@pytest.mark.parametrize("form", ["objects", "pandas category", "polars"])
def test_a_category_in_another_case_is_that_category(form, respell):
    labels = [text == "red" for text in COLUMNS["text"]] * 3
    rules = learn_table({"text": COLUMNS["text"] * 3}, labels)
    assert rules.predict(FORMS[form]({"text": list(map(respell, COLUMNS["text"] * 3))})) == labels


def test_categories_that_differ_only_by_case_stay_apart():
    texts = ["mW", "MW", "kW"] * 30
    rules = learn_table({"unit": texts}, [{"mW": 0, "MW": 2, "kW": 1}[text] for text in texts])
    assert rules.predict({"unit": ["mW", "MW", "KW"]}) == [0, 2, 1]
    assert rules.decide({"unit": ["mw"]}) == rules.decide({"unit": ["never seen"]})
