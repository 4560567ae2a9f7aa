"""A feature that is written in Python is named in the rules, and its code is never saved."""

from pathlib import Path

import pandas as pd
import pytest

from aether import (
    Certificate,
    InputError,
    Scorecard,
    discover,
    evaluate,
    learn,
    learn_scorecard,
    learn_table,
    observe,
    verify,
)
from aether import domains as d

NUMBERS = d.Integers(0, 9999)
FEATURES = {"ones": int.bit_count, "last": lambda n: "xyz"[n // 10 % 3], "odd": lambda n: 1 / (n % 9)}


def rule(n):
    return n.bit_count() > 5 and n // 10 % 3 == 1


@pytest.fixture(scope="module")
def seen():
    return observe(NUMBERS, [(n, rule(n)) for n in NUMBERS.sample(300)])


@pytest.fixture(scope="module")
def rules(seen):
    return learn(seen, features=FEATURES)


def test_rules_speak_of_the_features(rules, seen):
    assert sorted(map(str, rules.rules[0].conditions)) == ["last = y", "ones > 5"]
    assert rules.predict(range(2000)) == list(map(rule, range(2000)))
    assert rules(1003) is True
    assert verify(rules, seen)


def test_discover_takes_features():
    found = discover(rule, NUMBERS, 150, features=FEATURES)
    assert found.certificate.predict(range(2000)) == list(map(rule, range(2000)))


def test_loading_asks_for_the_code(rules):
    text = rules.to_json()
    with pytest.raises(InputError, match=r"features=\{'last': \.\.\.\}"):
        Certificate.from_json(text, features={"ones": int.bit_count})
    loaded = Certificate.from_json(text, features=FEATURES)
    assert (loaded, loaded.predict(range(2000))) == (rules, rules.predict(range(2000)))


def test_rules_saved_in_version_2_load():
    loaded = Certificate.load(
        Path(__file__).parent.parent / "fixtures/python-features.json", features=FEATURES
    )
    assert loaded.predict(range(2000)) == list(map(rule, range(2000)))


def test_exports_refuse_by_name(rules):
    for export in (rules.to_sql, rules.to_python):
        with pytest.raises(InputError, match=r"last|ones"):
            export()


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ({"a": 3}, "features is"),
        ([len], "features is"),
        ({"a": len}, "TypeError"),
        ({"a": lambda n: [n]}, "category"),
    ],
)
def test_a_faulty_feature_is_named(seen, features, message):
    with pytest.raises(InputError, match=message):
        learn(seen, features=features)


ORDERS = pd.DataFrame({"order_id": [f"A{n * 7919 % 10007}" for n in range(400)], "size": [1, 2] * 200})
ORDERS["late"] = [sum(map(int, text[1:])) > 20 for text in ORDERS.order_id]
DIGITS = {"digit sum": lambda row: sum(map(int, row["order_id"][1:])), "leak": lambda row: row.get("late", 0)}


@pytest.mark.parametrize(("learner", "kind"), [(learn_table, Certificate), (learn_scorecard, Scorecard)])
def test_a_feature_of_a_row_sees_every_column_but_the_target(learner, kind):
    model = learner(ORDERS, target="late", features=DIGITS)
    assert model.columns == ("digit sum",)
    loaded, new = kind.from_json(model.to_json(), features=DIGITS), ORDERS.drop(columns="late")
    assert loaded.predict(new) == loaded.predict(new.to_dict("records")) == ORDERS.late.tolist()
    assert loaded({"order_id": "A999"}) is True
    assert evaluate(loaded, ORDERS, target="late").accuracy == 1
    assert '"digit sum"' in model.to_sql()
    with pytest.raises(InputError, match="digit sum"):
        kind.from_json(model.to_json())


def test_a_file_gets_features_too(tmp_path):
    ORDERS.to_csv(tmp_path / "orders.csv", index=False)
    found = learn_table(tmp_path / "orders.csv", target="late", features=DIGITS)
    assert found.predict(ORDERS) == ORDERS.late.tolist()
