"""The SQL exports on tables as engines load them: all text in SQLite, and Arrow's Parquet in DuckDB."""

import contextlib
import datetime
import itertools
import math
import sqlite3

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from aether import Certificate, Rule
from aether import domains as d
from aether._language.expressions import node
from tests.worlds import condition

A, B = node("slot", k=0), node("slot", k=1)
NOON = datetime.datetime(2024, 3, 1, 12)
GAPS = {"": None, "NA": None, "NULL": None}
NUMBERS = {"9": 9, "10": 10, "100": 100, "-3": -3, "9.5": 9.5, "1e1": 10, " 7 ": 7, "007": 7, "0": 0}


def after(minutes):
    return NOON + datetime.timedelta(minutes=minutes)


def rules_on(scalar, tests):
    domain = d.Table(d.Record(a=scalar, b=scalar), ["a", "b"], open=True)
    tests = [
        *tests,
        (node("missing", A), ">", 0),
        (node("missing", A), "<=", 0),
        (node("equal", A, B), "<=", 0),
    ]
    return [Certificate(domain, (0, 1), 0, (Rule((condition(*test),), 1),)) for test in tests]


def cuts(*constants):
    operators = ("<", "<=", "=", "!=", ">=", ">")
    tests = [(A, operator, constant) for operator in operators for constant in constants]
    derived = [node("compare", A, B), node("subtract", A, B), node("total", A, B), node("min", A, B)]
    return tests + [(expression, operator, 0) for expression in derived for operator in operators]


EQUALITIES = [(A, operator, code) for operator in ("=", "!=") for code in (0, 1)]
COLUMNS = {
    "whole numbers": (d.Integers(0, 100), NUMBERS, cuts(0, 9.5, 10)),
    "reals": (d.Reals(), NUMBERS, cuts(0, 9.5, 10)),
    "long numbers": (d.Integers(), {str(2**60 + k): 2**60 + k for k in range(3)}, cuts(2**60 + 1)),
    "numbered categories": (d.Nominal([7, 10]), NUMBERS, EQUALITIES),
    "words": (d.Nominal(["red", "Blue"]), {word: word for word in ("red", "RED", "Blue", "tan")}, EQUALITIES),
    "truth values": (
        d.Nominal([False, True]),
        {"True": True, "TRUE": True, "1": True, "false": False, "0": False},
        EQUALITIES,
    ),
    "days": (d.Dates(), {f"2024-03-0{day}": datetime.date(2024, 3, day) for day in (1, 2, 3)}, cuts(19784)),
    "times": (
        d.Dates(unit="s"),
        {
            "2024-03-01 12:00:00": NOON,
            "2024-03-01T12:00:00.999Z": NOON,
            "2024-03-01 14:00:00+02": NOON,
            "2024-03-01 14:00+02": NOON,
            "2024-03-01 12:00:00 UTC": NOON,
            "2024-03-01 12:00:00.5+0530": after(-330),
            "2024-03-01 08:30:00 -03:30": NOON,
            "2024-03-01T12:00:00-00:45": after(45),
            "2024-03-01": after(-720),
        },
        cuts(1_709_294_400, 1_709_294_400 - 330 * 60, 1_709_294_400 + 45 * 60),
    ),
}


@pytest.mark.parametrize("kind", COLUMNS)
def test_sqlite_on_a_table_of_text(kind):
    scalar, cells, tests = COLUMNS[kind]
    cells = cells | GAPS
    texts = list(itertools.product(cells, repeat=2))
    rows = [{"a": cells[a], "b": cells[b]} for a, b in texts]
    with contextlib.closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE t (a TEXT, b TEXT)")  # as .import makes it
        connection.executemany("INSERT INTO t VALUES (?, ?)", texts)
        for rules in rules_on(scalar, tests):
            said = [label for (label,) in connection.execute(f"SELECT {rules.to_sql('sqlite')} FROM t")]
            assert said == rules.predict(rows), rules.rules[0].conditions[0].expression


@pytest.mark.parametrize("scalar", [d.Reals(), d.Integers(0, 9)], ids=repr)
@pytest.mark.parametrize("numbers", [[1.0, 2.0, 5.0], [5.0]], ids=["several", "constant"])
@pytest.mark.parametrize("width", ["float32", "float64"])
def test_duckdb_on_parquet_whose_statistics_leave_out_nan(tmp_path, scalar, numbers, width):
    a, b = zip(*itertools.product([*numbers, math.nan], [*numbers, math.nan, None]), strict=True)
    table, path = pa.table({"a": pa.array(a, width), "b": pa.array(b, width)}), str(tmp_path / "t.parquet")
    pq.write_table(table, path)
    every = rules_on(
        scalar, [*cuts(0, 5, 7), (node("multiply", A, B), "<", 100), (node("add", A, B), ">", 0)]
    )
    with duckdb.connect(config={"threads": 1}) as connection:
        query = f"SELECT {', '.join(rules.to_sql() for rules in every)} FROM read_parquet(?)"
        found = zip(*connection.execute(query, [path]).fetchall(), strict=True)
        for rules, said in zip(every, found, strict=True):
            assert list(said) == rules.predict(table), rules.to_sql()
        for rules in every[:18:5]:
            query = f"SELECT COUNT(*) FROM read_parquet(?) WHERE {rules.to_sql()} = 1"
            assert connection.execute(query, [path]).fetchall() == [(sum(rules.predict(table)),)]
