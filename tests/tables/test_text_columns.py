"""A column of free text gets words, prefixes and suffixes where they pay, and an ID gets nothing."""

import random

import duckdb
import pandas as pd
import pytest

from aether import Certificate, learn_scorecard, learn_table, predict_table
from aether import domains as d
from aether._search import examples
from aether._tables import sql_columns

WORDS = ["order", "late", "thanks", "parcel", "blue", "again", "when", "box", "fund", "please"]


def tickets(n=600):
    draw = random.Random(0)
    notes = [" ".join(draw.sample([*WORDS, "refund"], 4)) + f" {row}" for row in range(n)]
    mails = [f"user{row}@{draw.choice(['mail.org', 'shop.com', 'home.net'])}" for row in range(n)]
    urgent = ["refund" in note and mail.endswith(".org") for note, mail in zip(notes, mails, strict=True)]
    return pd.DataFrame({"note": notes, "mail": mails, "urgent": urgent})


def words_of(model):
    return sorted(str(condition) for rule in model.rules for condition in rule.conditions)


@pytest.fixture(scope="module")
def rules():
    return learn_table(tickets(), target="urgent")


def test_whole_words_are_found(rules):
    assert words_of(rules) == ['mail contains "org"', 'note contains "refund"']
    assert Certificate.from_json(rules.to_json()) == rules == rules.edited(str(rules))


def test_a_scorecard_gets_words_too():
    assert 'note contains "refund"' in words_of(learn_scorecard(tickets(), target="urgent"))


@pytest.mark.parametrize("is_large", [False, True])
def test_an_engine_finds_the_same_rules(rules, monkeypatch, is_large):
    if is_large:
        monkeypatch.setattr(examples, "SAMPLE_ROWS", 256)
        monkeypatch.setattr(sql_columns, "MOST_CATEGORIES", 100)
    found = learn_table(duckdb.from_df(tickets(1500 if is_large else 600)), target="urgent")
    assert words_of(found) == words_of(rules)


def test_a_file_gives_the_same_rules(rules, tmp_path):
    tickets().to_csv(tmp_path / "tickets.csv", index=False)
    assert words_of(learn_table(tmp_path / "tickets.csv", target="urgent")) == words_of(rules)


def test_an_empty_text_is_missing_in_every_form(rules):
    rules = rules.edited(str(rules).replace('contains "org"', 'does not contain "com"'))
    new = pd.DataFrame({"note": ["a refund"] * 3, "mail": ["x@y.org", "", None]})
    namespace = {}
    exec(rules.to_python(), namespace)
    rows = new.to_dict("records")
    assert rules.predict(new) == list(map(namespace["predict"], rows)) == list(map(rules, rows))
    assert rules.predict(new) == [True, False, False]
    assert [row[-1] for row in predict_table(rules, duckdb.from_df(new)).fetchall()] == [True, False, False]


@pytest.mark.parametrize(
    ("name", "spell"),
    [("code", "{0:04}-A".format), ("code", "row {0}".format), ("user_id", "{1}-{0}".format)],
)
def test_an_id_gets_nothing_though_the_table_is_sorted(name, spell):
    labels = ["old"] * 1000 + ["new"] * 1000
    found = learn_table({name: list(map(spell, range(2000), labels)), "n": [0, 1] * 1000}, labels)
    assert found.domain.columns == ("n",)


def test_words_that_tell_nothing_leave_the_column_out():
    frame = tickets().assign(n=[0, 1] * 300, urgent=random.Random(1).choices([True, False], k=600))
    found = learn_table(frame, target="urgent")
    assert not any(isinstance(slot.scalar, d.Text) for slot in found.domain.slots)


def test_a_comment_that_matters_only_by_being_there_is_kept():
    comments = [None if k % 5 else f"{('see', 'ask')[k % 2]} ticket {k}" for k in range(600)]
    rules = learn_table(
        {"comment": comments, "size": [k % 7 for k in range(600)]}, [bool(c) for c in comments]
    )
    assert rules.predict({"comment": [None, "thanks"], "size": [1, 1]}) == [False, True]
