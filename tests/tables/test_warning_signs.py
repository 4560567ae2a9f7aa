"""Tables that are not what they seem get a remark, or a refusal where the result would be wrong."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from aether import DomainError, InputError, learn_table

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame({"size": RANDOM.uniform(1, 2000, 200).round(2), "floor": RANDOM.integers(1, 9, 200)})
LABELS = np.where(FRAME["size"] > 900, "big", "small")


def notes(*arguments):
    return " ".join(learn_table(*arguments).notes)


def test_a_rule_on_row_numbers_is_doubted():
    assert "place numbers the rows" in notes(FRAME.assign(place=range(200)), np.sort(LABELS))
    assert notes(FRAME.assign(place=range(200)), LABELS) == ""
    assert "place numbers the rows" in notes(FRAME.assign(place=np.arange(200) * 4 // 3), np.sort(LABELS))


def test_a_threshold_on_an_id_is_doubted():
    assert "shop_id is named like an ID" in notes(FRAME.assign(shop_id=np.arange(200) // 4), np.sort(LABELS))


@pytest.mark.parametrize("name", ["c1", "seq", "rownames", "#", "__index_level_0__"])
def test_row_numbers_under_a_usual_name_are_left_out(name):
    table = FRAME.assign(y=LABELS).sort_values("y").assign(**{name: range(200)})
    assert learn_table(table.sample(frac=0.8, random_state=0), "y").columns == ("size",)


def test_a_nameless_column_of_measurements_is_kept():
    assert learn_table({"c1": (FRAME["size"] * 100).round()}, LABELS).columns == ("c1",)


def test_numbers_and_dates_in_text_are_named():
    days = (pd.Timestamp("2024-01-01") + pd.to_timedelta(FRAME["size"] // 50, "D")).astype(str)
    codes = (FRAME["size"] // 50).map("0{:.0f}".format)
    said = notes(FRAME.assign(size=FRAME["size"].map("${:,.2f}".format), day=days, code=codes), LABELS)
    assert "size holds numbers as text" in said
    assert "day holds dates as text" in said
    assert "code holds" not in said


def test_records_lazy_frames_and_numbered_columns_are_tables():
    table = FRAME.assign(y=LABELS)
    rules = learn_table(table, "y")
    assert learn_table(table.to_dict("records"), "y") == rules
    assert learn_table(pl.LazyFrame(table.to_dict("list")), "y") == rules
    assert learn_table(table.set_axis(range(3), axis=1), 2).columns == ("0",)
    assert repr(rules).startswith("<Certificate: 1 rule, 1 condition, ")


def test_a_quantity_as_the_target_is_named():
    with pytest.raises(InputError, match="looks like a quantity, with 200 different numbers"):
        learn_table(FRAME[["floor"]], FRAME["size"])


def test_labels_that_differ_by_a_slip_are_named():
    assert "'Big.' and 'big' count as different" in notes(FRAME, ["Big.", *LABELS[1:]])
    assert notes(FRAME, np.where(LABELS == "big", "A", "a")) == ""


@pytest.mark.parametrize("copies", [1, 5])
@pytest.mark.parametrize(
    ("trained", "given"),
    [
        (FRAME.floor.astype(str), FRAME.floor),
        (FRAME.floor.astype(str), FRAME.floor.astype(float)),
        (FRAME.floor > 4, (FRAME.floor > 4).astype(str)),
    ],
)
def test_a_category_of_the_wrong_type_is_refused(trained, given, copies):
    rules = learn_table({"floor": trained}, FRAME.floor > 4)
    with pytest.raises(DomainError, match=r"floor.*where the category is"):
        rules.predict(pd.concat([given.to_frame()] * copies))
    assert rules({"floor": "attic"}) in (False, True)


@pytest.mark.parametrize("values", [100, 600])
def test_random_whole_numbers_do_not_number_the_rows(values):
    x = np.random.default_rng(0).integers(0, values, 600)
    x[:2] = 0, values - 1
    assert notes({"x": x}, x > 50) == ""


QUANTITIES = {
    "round amounts": lambda random: (random.lognormal(6.8, 0.5, 2_000) / 10).round() * 10,
    "mostly zero": lambda random: random.lognormal(3, 1, 1_000).round(2) * (random.random(1_000) < 0.2),
    "ages": lambda random: random.integers(18, 60, 2_000),
}


@pytest.mark.parametrize("quantity", QUANTITIES)
def test_a_quantity_is_refused_even_where_it_yields_rules(quantity):
    random = np.random.default_rng(0)
    target = QUANTITIES[quantity](random)
    with pytest.raises(InputError, match=r"looks like a quantity.*cut it into a few"):
        learn_table({"x": target * random.normal(1, 0.1, len(target))}, target, effort=0)


@pytest.mark.parametrize("codes", [np.arange(30), np.arange(30) * 7 + 200])
def test_many_classes_with_numbers_for_names_are_learned(codes):
    x = np.arange(900) % 30
    assert learn_table({"x": x}, codes[x]).predict({"x": x}) == codes[x].tolist()


def test_a_misspelt_option_is_refused():
    with pytest.raises(TypeError, match="unexpected keyword argument 'max_rule'"):
        learn_table(FRAME, LABELS, max_rule=1)
