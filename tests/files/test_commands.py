"""The reader's judgements reach the rules, in memory and in DuckDB alike."""

from pathlib import Path

import pytest
from click.testing import CliRunner

from aether._cli.main import main


@pytest.fixture(params=["memory", "duckdb"])
def run(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(main, [*line.split(), "--engine", request.param]).output


def test_versions_stay_apart_and_na_stays_a_label(run):
    Path("in.csv").write_text("lib,region\n" + "2.1,EU\n2.10,NA\n2.2,EU\n" * 20)
    assert "--type lib=text" in run("learn in.csv")
    assert "if lib = 2.10 then NA" in run("learn in.csv --type lib=text")


def test_rules_about_thousands_do_not_take_a_point_for_a_fraction(run):
    rows = [f'"{n}.000,50",{"high" if n > 3 else "low"}\n' for n in range(1, 9)]
    Path("in.csv").write_text("amount,size\n" + "".join(rows) * 8)
    Path("new.csv").write_text("amount\n5.000\n")
    run("learn in.csv --out rules.json")
    assert "decimals or thousands" in run("predict rules.json new.csv")
    assert "5.000,high" in run("predict rules.json new.csv --decimal ,")


def test_comments_around_a_short_table_do_not_hide_its_columns(run):
    Path("in.tsv").write_text("#map:\n#  A: b\n" * 4 + "left\tright\na\tx\nb\tx\nc\ty\n#end\n")
    assert "at least 1 of 3" in run("audit in.tsv --answers right")
