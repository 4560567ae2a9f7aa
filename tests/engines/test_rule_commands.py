"""`aether learn` and `aether predict` give the same output whether DuckDB or memory holds the file."""

import datetime
import json

import duckdb
import numpy as np
import pytest
from click.testing import CliRunner

from aether import Certificate, learn_table
from aether._cli import learn, predict
from aether._errors import InputError
from aether._files import read_table, writing
from aether._files import table as table_module
from aether._tables import table_file, typed_files

# How a file may spell a number, a date and a truth value, and the options that it then needs.
STYLES = {
    "plain": (",", str, str, str, []),
    "european": (";", lambda x: f"{x:,.3f}".translate({44: 46, 46: 44}), "{:%d.%m.%Y}".format, str, []),
    "thousands": (";", lambda x: f"{round(x):,}".replace(",", "."), str, str, ["--decimal", ","]),
    "mixed": (
        ",",
        lambda x: f" {x} " if x < 900 else f"${x}",
        "{:%d %b %Y}".format,
        lambda b: str(b).upper(),
        [],
    ),
    "own gaps": (
        ",",
        lambda x: "-999" if x < 200 else str(x),
        str,
        str,
        ["--missing", "-999", "--missing", "NA"],
    ),
}


def run(command, *args):
    result = CliRunner().invoke(command.command, list(map(str, args)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def write(path, style, seed=0, towns=("Oslo", " Oslo", "Malmö", "Malmo\u0308", "=x", "NA", "")):
    separator, number, date, truth, options = STYLES[style]
    random, lines = np.random.default_rng(seed), [["amount", "day", "paid", "town", "zip", "label"]]
    for _ in range(400):
        amount, paid, town = round(random.random() * 3000, 3), random.random() < 0.5, random.choice(towns)
        day = datetime.date(2024, 1, 1) + datetime.timedelta(int(random.integers(300)))
        label = 3 if "Malm" in town else 2 if day.month > 8 else int(amount > 1500 and paid)
        cells = [number(amount), date(day), truth(paid), town, random.choice(["007", "7", "12"]), str(label)]
        lines.append(["NA" if random.random() < 0.02 else cell for cell in cells])
    path.write_text("".join(separator.join(line) + "\n" for line in lines), "utf-8")
    return options


@pytest.mark.parametrize("style", STYLES)
def test_both_engines_read_a_file_alike(tmp_path, monkeypatch, style):
    monkeypatch.setattr(typed_files, "_BATCH", 150)
    monkeypatch.setattr(table_module, "_SHORT", 0)
    monkeypatch.setattr(table_module, "_OPENING", 20)
    file, new, saved = tmp_path / "a.csv", tmp_path / "b.csv", tmp_path / "rules.json"
    options = write(file, style)
    write(new, style, 1, ("Oslo", "Malmo\u0308", "Bergen", "?", "=1+1", "-x", "-1.5", " @a", 'a"b', "a\tb"))
    found = []
    for engine in ("memory", "duckdb"):
        run(learn, file, "--out", saved, "--effort", 0, "--engine", engine, *options)
        predicted = run(predict, saved, new, "--explain", "--engine", engine, *options)
        found.append((saved.read_text(), predicted.stdout, predicted.stderr))
    assert found[0] == found[1]
    monkeypatch.setattr(writing, "_CELLS_A_BATCH", 700)
    assert run(predict, saved, new, "--explain", "--engine", "memory", *options).stdout == found[0][1]
    assert {"amount", "day", "paid", "town"} <= set(Certificate.load(saved).columns)
    assert "not seen in training" in found[1][2]


def test_a_large_file_goes_to_duckdb_unasked(tmp_path, monkeypatch):
    monkeypatch.setattr(table_file, "MOST_ROWS_IN_MEMORY", 100)
    monkeypatch.setattr(table_file, "_CELLS_A_BATCH", 700)
    file, saved = tmp_path / "a.parquet", tmp_path / "rules.json"
    query = "SELECT (i % 10 / 10)::FLOAT AS x, i % 7 AS z, (x > 0.35)::DOUBLE AS y FROM range(1000) t(i)"
    duckdb.sql(query).write_parquet(str(file))
    report = json.loads(run(learn, file, "--out", saved, "--json").stdout)
    assert (report["held_out"]["method"], report["held_out"]["accuracy"]) == ("5-fold cross-validation", 1)
    assert sum(each["rows"] for each in report["held_out"]["classes"]) == 1000
    assert repr(sorted(each["label"] for each in report["held_out"]["classes"])) == "[0, 1]"
    for form in ([], ["--json"]):
        assert (
            run(predict, saved, file, *form).stdout
            == run(predict, saved, file, *form, "--engine", "memory").stdout
        )
    assert "because of --suspects" in run(learn, file, "--suspects", 1).stderr
    with pytest.raises(InputError, match="cannot do --suspects"):
        run(learn, file, "--suspects", 1, "--engine", "duckdb")


def test_a_late_word_among_numbers_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(table_module, "_SHORT", 0)
    monkeypatch.setattr(table_module, "_OPENING", 5)
    good, bad, saved = tmp_path / "good.csv", tmp_path / "bad.csv", tmp_path / "rules.json"
    good.write_text("x,z,y\n" + "".join(f"{x % 30},{x % 2},{x % 30 > 9}\n" for x in range(90)))
    bad.write_text(good.read_text() + "many,1,True\n")
    run(learn, good, "--out", saved, "--engine", "duckdb")
    with pytest.raises(InputError, match=r"^column 'x' has 'many', which is not a number"):
        run(predict, saved, bad, "--engine", "duckdb")
    assert "column 'x' has 'many'" in run(learn, bad, "--engine", "duckdb").stderr


@pytest.mark.parametrize(
    "cells", ["007|12|0.5", "1|2|007", "1|2|2024-01-02", "0.5|NA|1,234.5", "|-|true", "1|2|9007199254740993"]
)
def test_late_cells_decide_a_type_in_duckdb_as_in_memory(tmp_path, monkeypatch, cells):
    (file := tmp_path / "a.csv").write_text("x,y\n" + "".join(f'"{cell}",a\n' for cell in cells.split("|")))
    expected = [None if cell != cell else cell for cell in read_table(file).typed("x").tolist()]
    monkeypatch.setattr(table_module, "_SHORT", 0)
    monkeypatch.setattr(table_module, "_OPENING", 2)
    engine = typed_files.typed_view(read_table(file), {"x": None})
    assert [cell for (cell,) in engine.database.rows(f"FROM {engine.source.name}")] == expected


@pytest.mark.parametrize("engine", ["memory", "duckdb"])
@pytest.mark.parametrize("cell", ["{}", " {} ", "NA"], ids=["plain", "padded", "with a gap"])
def test_nineteen_digits_in_a_file_stay_distinct(tmp_path, engine, cell):
    first, file, saved = 1_700_000_000_000_000_000, tmp_path / "a.csv", tmp_path / "rules.json"
    lines = [f"{first + k % 60},{k % 60 > 40}" for k in range(1, 240)]
    file.write_text("\n".join(["x,y", f"{cell.format(first)},False", *lines]))
    run(learn, file, "--out", saved, "--engine", engine)
    assert Certificate.load(saved).condition_count == 1
    said = json.loads(run(predict, saved, file, "--json", "--engine", engine).stdout)["prediction"]
    assert said == [k % 60 > 40 for k in range(240)]


@pytest.mark.parametrize("size", ["i % 90", "if(i % 7 = 0, '$', '') || i % 90"], ids=["plain", "looked up"])
def test_predictions_stay_beside_their_rows_when_threads_share_a_file(tmp_path, size):
    file, saved = tmp_path / "a.parquet", tmp_path / "rules.json"
    rows = (
        "SELECT {} AS size, 't' || hash(i) % 3 AS town, town = 't1' AND i % 90 > 9 AS y FROM range({}) t(i)"
    )
    learn_table(duckdb.sql(rows.format("i % 90", 2_000)), "y").save(saved)
    duckdb.execute(f"COPY ({rows.format(size, 260_000)}) TO '{file}' (ROW_GROUP_SIZE 4096)")
    missing = [word for gap in "abcdefg" for word in ("--missing", gap)]
    lines = run(predict, saved, file, "--engine", "duckdb", *missing).stdout.lower().splitlines()[1:]
    assert len(lines) == 260_000
    assert sum(not line.endswith(("true,true", "false,false")) for line in lines) == 0
