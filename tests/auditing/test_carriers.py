"""A floor never exceeds the truth, whichever container, file format or engine carries the answers."""

import csv
import gzip
import json
import random
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from aether import InputError, audit, audit_candidates, audit_clusters, audit_links, audit_table
from aether._auditing.rounding import is_rounded, rounded_rows
from aether._cli.main import main
from aether._orbits.columns import key_column
from aether._orbits.grouping import COMPILE_FROM

CLOCKS_GO_BACK = datetime(2023, 11, 5, 3, tzinfo=UTC)
# The i-th of many different right answers.
KINDS = {
    "integers": lambda i: 12 + i,
    "long IDs": lambda i: 1_234_567_890_123_456_700 + i,
    "IDs from 2**53": lambda i: 2**53 + i,
    "fractions": lambda i: (i + 1) / 10,
    "decimals": lambda i: Decimal(i + 1) / 10,
    "codes": lambda i: f"{i + 7:03}",
    "words": lambda i: ["Co", "CO", "é", "e", "a b", "-5", "5", "1.1", "1.10", "x"][i],
    "instants": lambda i: (CLOCKS_GO_BACK + timedelta(minutes=30 * i)).astimezone(
        ZoneInfo("America/New_York")
    ),
    "times": lambda i: datetime(2024, 3, 1) + timedelta(hours=12 * i),
}


def narrow(values):
    floats = all(isinstance(value, float | None) for value in values)
    return np.array(values, np.float32) if floats else values


def as_floats(values):
    return [float(value) if isinstance(value, Decimal | int) else value for value in values]


CONTAINERS = [list, pd.Series, pl.Series, pa.array, narrow, as_floats, lambda values: list(pa.array(values))]


def to_csv(columns, name):
    with open(f"{name}.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    return f"{name}.csv"


def through_pandas(columns, name):
    pd.DataFrame(columns).to_csv(f"{name}.csv.gz", index=False)
    return f"{name}.csv.gz"


def to_json_lines(columns, name):
    rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    Path(f"{name}.jsonl").write_text("".join(json.dumps(row, default=str) + "\n" for row in rows))
    return f"{name}.jsonl"


def to_parquet(columns, name):
    pq.write_table(pa.table(columns), f"{name}.parquet")
    return f"{name}.parquet"


def to_parquet_through_pandas(columns, name):
    pd.DataFrame(columns).to_parquet(f"{name}.parquet")
    return f"{name}.parquet"


def to_workbook(columns, name):
    book = openpyxl.Workbook()
    for row in [list(columns), *zip(*columns.values(), strict=True)]:
        book.active.append([cell.isoformat() if getattr(cell, "tzinfo", None) else cell for cell in row])
    book.save(f"{name}.xlsx")
    return f"{name}.xlsx"


FORMATS = [to_csv, through_pandas, to_json_lines, to_parquet, to_parquet_through_pandas, to_workbook]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(line):
    return CliRunner().invoke(main, ["audit", *line.split(), "--json"], catch_exceptions=False)


def floor_of(line):
    done = command(line)
    if done.exit_code:
        raise InputError(done.stderr)
    return json.loads(done.stdout)["error_floor"]


def scene(kind, rng):
    """Answers with a blank and a few errors, their gold set in another order, and the number of errors."""
    given = list(range(10))
    for row in rng.sample(range(10), rng.choice([0, 0, 2])):
        given[row] = rng.randrange(10)
    blank = rng.randrange(1, 10)
    answers = [None if row == blank else KINDS[kind](i) for row, i in enumerate(given)]
    errors = sum(i != row and row != blank for row, i in enumerate(given))
    return answers, [KINDS[kind](i) for i in rng.sample(range(10), 10)], errors


def within(errors, kind, find, *arguments):
    """Only IDs that lost their digits on the way may be refused."""
    try:
        assert find(*arguments) <= errors
    except InputError as error:
        assert "ID" in kind and "digit" in str(error)


@pytest.mark.parametrize("kind", KINDS)
def test_in_any_container(kind):
    rng = random.Random(kind)
    for ours in CONTAINERS:
        for theirs in [*CONTAINERS, lambda values: None]:
            answers, gold, errors = scene(kind, rng)
            within(errors, kind, lambda a, g: audit(a, g).error_floor, ours(answers), theirs(gold))
        within(errors, kind, lambda a: audit_links(range(10), a).error_floor, ours(answers))
        within(errors, kind, lambda a: audit_candidates({1: a, 2: a}).error_floor, ours(answers))


@pytest.mark.parametrize("kind", KINDS)
def test_in_any_file_and_engine(kind):
    rng = random.Random(kind)
    for write in FORMATS:
        answers, gold, errors = scene(kind, rng)
        ours = write({"row": [f"r{i}" for i in range(10)], "a": answers}, "answers")
        theirs = rng.choice(FORMATS[:-1])({"g": gold}, "gold")
        engines = rng.sample(["memory", "duckdb"], 2)
        within(errors, kind, floor_of, f"{ours} --answers a --engine {engines[0]}")
        with_gold = f"{ours} --answers a --gold {theirs} --gold-column g --engine {engines[1]}"
        within(errors, kind, floor_of, with_gold)


@pytest.mark.parametrize("kind", KINDS)
def test_in_any_frame(kind):
    answers, gold, errors = scene(kind, random.Random(kind))
    for table in (pa.table({"a": answers, "g": gold}), pa.table(pd.DataFrame({"a": answers}))):
        relation, column = duckdb.connect().from_arrow(table), "g" if table.num_columns == 2 else None
        within(errors, kind, lambda r, g: audit_table(r, "a", g).error_floor, relation, column)


@pytest.mark.parametrize("engine", ["memory", "duckdb"])
@pytest.mark.parametrize(
    ("answers", "gold"),
    [
        (["12.0", "13", "14.0"], ["12", "13", "14"]),
        (["7", "12", "123"], ["007", "012", "123"]),
        (
            ["1,000", "+5", ".5", "1e3", "−2", "2,50", "1.234,5"],
            ["1000", "5", "0.50", "1000.0", "-2", "2.5", "1234.5"],
        ),
        (["2024-03-01 00:00:00", "2024-03-01T13:00+01:00"], ["2024-03-01", "2024-03-01 12:00:00+00"]),
    ],
)
def test_spellings_meet_their_gold_values(answers, gold, engine):
    for write in (to_csv, to_json_lines):
        path = write({"a": answers, "g": gold}, "both")
        assert floor_of(f"{path} --answers a --gold g --header --engine {engine}") == 0


def test_folding_keeps_different_numbers_apart():
    assert audit(["12", "120", "1.2", str(2**64 + 1)], ["12", "1200", "0.12", str(2**64)]).error_floor == 3


@pytest.mark.parametrize("name", ["gold.txt.gz", "GOLD.CSV", "gold.list", "gold", "gold.TSV.gz"])
def test_a_gold_list_loses_no_value_under_any_name(name):
    text = b"A7\n101\n102\n103\n104\nTotal\n"
    Path(name).write_bytes(gzip.compress(text) if name.endswith("gz") else text)
    answers = to_csv({"a": ["101", "A7", "Total"], "row": list("pqr")}, "in")
    assert floor_of(f"{answers} --answers a --gold {name}") == 0


@pytest.mark.parametrize("engine", ["memory", "duckdb"])
def test_a_gold_row_is_not_taken_for_units(engine):
    Path("in.csv").write_text("truth,model\nA7,\n101,A7\n102,102\n103,103\n104,104\n105,105\n")
    Path("gold.csv").write_text("code,note\nA7,\n101,a\n102,b\n103,c\n104,d\n105,e\n")
    for gold in ("truth", "gold.csv --gold-column code"):
        assert floor_of(f"in.csv --answers model --gold {gold} --engine {engine}") == 0
    assert audit_table("in.csv", "model", "truth").error_floor == 0


@pytest.mark.parametrize(
    "form", [list, pa.array, pl.Series, pd.Series, lambda times: [(t, 1) for t in times]]
)
def test_the_hour_that_comes_twice_is_two_hours(form):
    hours = [
        (CLOCKS_GO_BACK + timedelta(hours=i)).astimezone(ZoneInfo("America/New_York")) for i in range(48)
    ]
    assert audit(form(hours)).error_floor == 0
    assert audit(form([*hours, hours[3]])).error_floor == 1
    assert audit([hour.replace(tzinfo=None) for hour in hours]).error_floor == 0  # `fold` tells them apart


IDS = [1_234_567_890_123_456_700 + i for i in range(3)]


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: audit(pd.Series([*IDS, None])),
        lambda: audit(IDS, gold=as_floats(IDS)),
        lambda: audit(np.array([2**24, 2**24 + 1], np.float32)),
        lambda: audit(["1.23457E+18"] * 2),
        lambda: audit(["a", "a", "b"], by=as_floats(IDS)),
        lambda: audit_clusters(as_floats(IDS), ["crm"] * 3, unique=["crm"]),
        lambda: audit(duckdb.sql("SELECT (1e18 + i)::DOUBLE FROM range(3) t(i)")),
        lambda: audit_table(
            duckdb.sql("SELECT 1 AS a, (1e18 + i)::DOUBLE AS b FROM range(3) t(i)"), "a", by="b"
        ),
    ],
)
def test_ids_that_were_rounded_prove_nothing(attempt):
    with pytest.raises(InputError, match="too large to hold every digit"):
        attempt()


def test_large_floats_are_audited_where_rounding_cannot_matter():
    assert audit([1e300, 2.0, 2.0, 2**53 + 1, 2.0**53]).error_floor == 1
    assert audit(as_floats(IDS), gold=as_floats(IDS)).error_floor == 0
    assert audit([1e300, 1e300], exact=True).error_floor == 1


@pytest.mark.parametrize("form", [list, np.array, pa.array, pl.Series])
def test_a_long_column_hides_no_rounded_number(form):
    odd = ["1.7e+18", " -1.23457E+18\n", "\xa01e+18", "9007199254740992.0", "1.5", "x1.7e+18", "1e18", ""]
    cells = [f"id-{i}" for i in range(COMPILE_FROM)]
    cells[::2500] = odd
    assert rounded_rows(key_column(form(cells), "")).tolist() == [0, 2500, 5000, 7500]
    assert sum(map(is_rounded, cells)) == 4


@pytest.mark.parametrize("form", [list, np.array, pa.array, pl.Series])
@pytest.mark.parametrize(("cell", "floor", "abstained"), [("id-7\n", 1, 0), ("\xa0id-7", 1, 0), (" ", 0, 1)])
def test_a_long_column_hides_no_text_to_trim(form, cell, floor, abstained):
    result = audit(form([*(f"id-{i}" for i in range(COMPILE_FROM)), cell]))
    assert (result.error_floor, result.abstained) == (floor, abstained)


def test_a_file_of_32_bit_answers_meets_its_64_bit_gold_column(tmp_path):
    rows = duckdb.sql("SELECT (i / 3)::FLOAT AS answer, (i / 3)::DOUBLE AS truth FROM range(50) t(i)")
    rows.write_parquet(path := str(tmp_path / "thirds.parquet"))
    assert audit_table(path, "answer", "truth").error_floor == 0
    with pytest.raises(InputError, match="Cast both"):
        audit_table(path, "answer", rows.select("truth"))
