"""What exports look like, what the Python one accepts, and what is refused."""

import collections
import dataclasses
import datetime
import enum
import sqlite3
import subprocess
import sys
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import pytest

from aether import Certificate, InputError, Rule
from aether import domains as d
from aether._language.expressions import node
from tests.worlds import condition

PEOPLE = d.Table(d.Record(age=d.Integers(0, 120), job=d.Nominal(["clerk", "cook", "pilot"])), ["age", "job"])


def rule(label, *tests):
    return Rule(tuple(condition(node("slot", k=slot), op, *codes) for slot, op, *codes in tests), label)


RULES = Certificate(
    PEOPLE, ("no", "yes"), "no", (rule("yes", (0, ">=", 18), (1, "in", 0, 1)), rule("no", (0, ">", 90)))
)


def loaded(certificate):
    namespace = {}
    exec(certificate.to_python(), namespace)
    return namespace["predict"]


def named(*names, values=("a", "b")):
    domain = d.Table(d.Vector(d.Nominal(values), len(names)), names)
    return Certificate(domain, (0, 1), 0, (rule(1, (0, "=", 0)),))


def test_plain_conditions_read_plainly():
    assert RULES.to_sql().splitlines() == [
        "CASE",
        "  WHEN \"age\" > 90 THEN 'no'",
        "  WHEN \"age\" >= 18 AND \"job\" IN ('clerk', 'cook') THEN 'yes'",
        "  ELSE 'no'",
        "END",
    ]
    assert "    if age >= 18 and job in ('clerk', 'cook'):\n        return 'yes'\n" in RULES.to_python()


def test_python_runs_with_the_standard_library_alone():
    script = RULES.to_python() + "print(predict({'age': 30, 'job': 'cook'}))"
    run = subprocess.run(
        [sys.executable, "-I", "-S", "-c", script], capture_output=True, text=True, check=True
    )
    assert run.stdout == "yes\n"


@pytest.mark.parametrize(
    "row",
    [
        {"job": "cook", "age": np.int8(30), "other": None},
        (30, "cook"),
        np.array([30, "cook"], object),
        collections.namedtuple("Row", "job age")("cook", 30),
        dataclasses.make_dataclass("Row", ["job", "age"])("cook", Decimal(30)),
        pd.Series({"job": "cook", "age": 30.0}),
    ],
    ids=lambda row: type(row).__name__,
)
def test_python_takes_the_rows_that_the_certificate_takes(row):
    assert loaded(RULES)(row) == RULES(row) == "yes"


def test_python_takes_any_iterable_and_any_library_s_gaps_and_dates():
    bag = d.BagOf(d.Integers(0, 9), size=2)
    tens = condition(node("total", node("slot", k=0), node("slot", k=1)), "=", 10)
    assert loaded(Certificate(bag, (0, 1), 0, (Rule((tens,), 1),)))(iter([3, 7])) == 1
    late = Certificate(d.Maybe(d.Dates()), (0, 1), 0, (rule(1, (0, "!=", 0)),))
    days = [
        pd.NaT,
        pd.NA,
        np.datetime64("NaT", "s"),
        np.datetime64(-1, "ns"),
        pd.Timestamp(1, tz="Asia/Tokyo"),
    ]
    assert list(map(loaded(late), days)) == late.predict(days) == [0, 0, 0, 1, 0]


def test_labels_of_every_kind():
    class Sly(str):
        def __repr__(self):
            return "1 / 0"

    mood, level = enum.Enum("Mood", "GLAD"), enum.IntEnum("Level", {"HIGH": 7})
    own = [
        None,
        2.5,
        float("inf"),
        b"\0",
        Decimal("1.10"),
        datetime.date(2020, 1, 2),
        ("a", 1),
        frozenset("a"),
    ]
    labels = (*own, Sly("sly"), level.HIGH, mood.GLAD)
    rules = tuple(rule(label, (0, "=", at)) for at, label in enumerate(labels))
    certificate = Certificate(d.Integers(0, 10), labels, None, rules)
    assert list(map(loaded(certificate), range(11))) == [*own, "sly", 7, "GLAD"]
    found = duckdb.sql(f"SELECT {certificate.to_sql()} FROM range(11) t(x)").fetchall()
    assert [label for (label,) in found] == [None, *map(str, own[1:]), "sly", "7", "GLAD"]


@pytest.mark.parametrize("label", [b"a\0", Decimal("1.10"), datetime.date(2020, 1, 2), float("-inf"), 2**63])
def test_a_label_keeps_its_type_in_sql(label):
    assert duckdb.sql(f"SELECT {Certificate(PEOPLE, (label,), label).to_sql()}").fetchall() == [(label,)]


def test_sqlite_does_not_take_an_absent_column_for_text():
    connection = sqlite3.connect(":memory:")
    with pytest.raises(sqlite3.OperationalError, match="no such column: age"):
        connection.execute(f"SELECT {RULES.to_sql('sqlite')} FROM (SELECT 'cook' AS job)")
    connection.close()


@pytest.mark.parametrize(
    ("certificate", "dialect", "message"),
    [
        (RULES, "oracle", "choose from duckdb, sqlite, postgres, spark"),
        (named("size", "Size"), "duckdb", "ignores case"),
        (named("${env:HOME}"), "spark", "cannot name a column"),
        (named(""), "postgres", "cannot name a column"),
        (named("x", values=["a\0"]), "postgres", "zero character"),
        (named("x", values=[1, "1"]), "sqlite", "the same in SQL"),
    ],
)
def test_what_sql_cannot_say_is_refused(certificate, dialect, message):
    with pytest.raises(InputError, match=message):
        certificate.to_sql(dialect)


def test_what_python_cannot_say_is_refused():
    with pytest.raises(InputError, match="cannot be exported"):
        Certificate(PEOPLE, (len,), len).to_python()


def test_text_that_doubles_with_each_level_is_refused():
    expression = node("slot")
    for _ in range(60):
        expression = node("modulo", expression, k=7)
    certificate = Certificate(PEOPLE, (0, 1), 0, (Rule((condition(expression, "=", 1),), 1),))
    assert loaded(certificate)({"age": 8}) == 1
    with pytest.raises(InputError, match="simplify"):
        certificate.to_sql()
