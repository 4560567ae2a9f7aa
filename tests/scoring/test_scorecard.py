import contextlib
import json
import pickle
import random

import attrs
import duckdb
import numpy as np
import pandas as pd
import pytest

from aether import (
    Certificate,
    FormatError,
    InputError,
    Scorecard,
    learn_scorecard,
    learn_table,
    predict_table,
)
from aether._rules.saved import seal
from tests.damage import damaged


@pytest.fixture(scope="module")
def frame(loans):
    return pd.DataFrame(loans(1500))


@pytest.fixture(scope="module", params=["late", "job"])
def card(request, frame):
    return learn_scorecard(frame, request.param)


def test_a_card_survives_saving_and_pickling(card, frame, tmp_path):
    card.save(tmp_path / "card.json")
    for again in (Scorecard.load(tmp_path / "card.json"), pickle.loads(pickle.dumps(card))):
        assert (again, hash(again), str(again)) == (card, hash(card), str(card))
        assert (again.probabilities(frame) == card.probabilities(frame)).all()


def test_an_edited_file_or_one_of_the_other_kind_is_refused(card, frame):
    with pytest.raises(FormatError, match="checksum"):
        Scorecard.from_json(card.to_json().replace('"points": [', '"points": [1, ', 1))
    with pytest.raises(FormatError, match="aether certificate"):
        Certificate.from_json(card.to_json())
    with pytest.raises(FormatError, match="aether scorecard"):
        Scorecard.from_json(learn_table(frame[:50], "late").to_json())


def test_a_damaged_file_with_a_right_checksum_is_refused_or_works(card, frame):
    body, draw, loaded = json.loads(card.to_json()), random.Random(0), 0
    del body["sha256"]
    for _ in range(300):
        try:
            other = Scorecard.from_json(seal("scorecard", damaged(body, draw)))
        except FormatError:
            continue
        loaded += 1
        with contextlib.suppress(InputError):
            assert str(other) and other.to_python() and other.to_sql()
            assert other.probabilities(frame[:5]).sum(axis=1) == pytest.approx(1)
    assert 0 < loaded < 150


@pytest.mark.parametrize(
    "change", [{"unit": 0}, {"offsets": ()}, {"scored": ()}, {"unit": float("nan")}, {"counts": (1.0,)}]
)
def test_a_card_whose_parts_do_not_fit_is_refused(card, change):
    with pytest.raises(InputError):
        attrs.evolve(card, **change)


def test_no_rows_give_no_predictions(card, frame):
    assert card.predict(frame[:0]) == []
    assert card.probabilities(frame[:0]).shape == (0, len(card.labels))


def test_the_printed_card_gives_what_it_predicts(frame):
    card = learn_scorecard(frame, "late", max_conditions=3)
    lines = str(card).splitlines()
    points = {line.split("  if ")[1]: int(line.split()[3]) for line in lines[3:6]}
    totals = sum(
        number * frame.eval(when.replace(" = casual", " == 'casual'")) for when, number in points.items()
    )
    assert card.points(frame).tolist() == totals.tolist()
    assert lines[-1] == f"A total of {card.threshold} or more predicts yes."
    assert card.predict(frame) == np.where(totals >= card.threshold, "yes", "no").tolist()
    table = dict(zip(map(int, lines[-3].split()[1:]), lines[-2].split()[3:], strict=True))
    assert table[0] == f"{card.probabilities(frame[totals == 0])[0, 1]:.1%}"


def test_a_row_is_explained_by_its_points(frame):
    card = learn_scorecard(frame, "late", max_conditions=3)
    why = card.explain({"income": 20, "job": "casual", "debt": None})
    assert [rule.when for rule in why.rules] == ["income < 60", "job = casual"]
    assert why.totals == {"yes": sum(rule.points[0] for rule in why.rules)}
    assert str(why).endswith(
        f"the chance of yes is {why.probabilities['yes']:.1%}, and the prediction is yes"
    )


def test_many_labels_are_listed_beside_each_rule():
    x = np.arange(600) % 12
    card = learn_scorecard({"x": x}, np.char.add("a long name ", x.astype(str)))
    assert "every row starts with" in str(card)
    assert card.predict({"x": [3, 11]}) == ["a long name 3", "a long name 11"]
    with pytest.raises(InputError, match="several totals"):
        card.risk_table()


def test_a_notebook_gets_the_users_text_as_text():
    card = learn_scorecard({"<b>": ["<i>", "x"] * 30}, ["<u>", "no"] * 30, event="<u>")
    assert not any(tag in card._repr_html_() for tag in ("<b>", "<i>", "<u>"))
    assert "&lt;u&gt;" in card._repr_html_()


def test_a_card_runs_in_an_engine(card, frame):
    relation = duckdb.from_df(frame)
    assert [row[-1] for row in predict_table(card, relation).fetchall()] == card.predict(frame)
    if card.is_binary:
        chances = [row[-1] for row in predict_table(card, relation, output="probability").fetchall()]
        assert chances == pytest.approx(card.probabilities(frame)[:, 1])
    else:
        with pytest.raises(InputError, match="two labels"):
            predict_table(card, relation, output="points")
        with pytest.raises(InputError, match="label="):
            card.to_sql(output="points")
