"""`aether audit` proves the same with either engine."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from aether._cli import audit_running
from aether._cli.main import main

ANSWERS = """id,answer,truth,part,number
1, Paris.,Paris,x,007
2,paris,Rome, x,008
3,NA,NA,x,009
4,NA,Oslo,y,010
5,?,Lima,y,011
6,?,Bogotá,y,012
7,BOGOTA,Quito,y,013
8,none,Bern,z,014
9,none,Riga,z,015
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text(ANSWERS, "utf-8")
    (tmp_path / "gold.txt").write_text("\n".join(["Paris", "Bogota", *"abcdefgh"]))
    (tmp_path / "lands.csv").write_text("code,name,answer\nNA,NA,x\nNA,NA,x\nNO,Oslo,x\n?,?,y\n?,Oslo,y\n")
    numbers = {"answer": [5, -5, 7, 7, None], "truth": [5, 6, 7, 8, 9], "float": [5.0, 6.0, 7.0, 8.5, 9.0]}
    pq.write_table(pa.table(numbers), tmp_path / "a.parquet")
    return lambda line: CliRunner().invoke(main, ["audit", *line.split()])


@pytest.mark.parametrize(
    "line",
    [
        "a.csv --answers answer",
        "a.csv --answers answer --missing none",
        "a.csv --answers answer --no-match NONE --entity id",
        "a.csv --answers answer --gold truth",
        "a.csv --answers ANSWER --gold TRUTH --exact",
        "a.csv --answers answer --gold truth --by part --duplicates 1",
        "a.csv --answers answer --by part --by id",
        "a.csv --answers answer --gold gold.txt --by part --capacity 2",
        "a.csv --answers answer --gold a.csv --gold-column truth",
        "lands.csv --answers answer --by code",
        "lands.csv --answers answer --by name",
        "a.parquet --answers answer",
        "a.parquet --answers answer --no-match 7",
        "a.parquet --answers answer --gold truth",
        "a.parquet --answers answer --gold float",
    ],
)
def test_both_engines_agree(run, line):
    rows, counts = (json.loads(run(f"{line} --json --engine {e}").stdout) for e in ("memory", "duckdb"))
    floors = ["n", "answered", "error_floor", "precision_floor", "recall_floor"]
    assert [counts[key] for key in floors] == [rows[key] for key in floors]
    assert (counts["flagged_count"], counts["outside_count"]) == (len(rows["flagged"]), len(rows["outside"]))
    assert [group["size"] for group in counts["groups"]] == [len(group["rows"]) for group in rows["groups"]]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("a.csv --answers number --gold truth", "nothing matches"),
        ("a.csv --answers answer --entity part", "The entity"),
        ("a.parquet --answers truth --gold answer", "blank in 1 of 5"),
    ],
)
@pytest.mark.parametrize("engine", ["memory", "duckdb"])
def test_both_engines_refuse(run, line, words, engine):
    result = run(f"{line} --engine {engine}")
    assert (result.exit_code, words in result.stderr) == (2, True)


def test_a_large_file_is_counted_unless_its_rows_are_wanted(run, monkeypatch):
    monkeypatch.setattr(audit_running, "MOST_ROWS_IN_MEMORY", 5)
    result = run("a.csv --answers answer --max-errors 0")
    assert (result.exit_code, "DuckDB counted" in result.stderr) == (1, True)
    assert "at least 1 of 5 answers" in result.stdout
    assert "in memory, because of --out" in run("a.csv --answers answer --out flags.csv").stderr
    assert "cannot do --out" in run("a.csv --answers answer --out flags.csv --engine duckdb").stderr
