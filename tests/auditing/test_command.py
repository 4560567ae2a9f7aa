import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from aether._cli.main import main

CITIES = """country,truth,model,other,score,region
France,Paris, Paris.,paris,0.9,west
Spain,Madrid,Paris,madrid,0.2,west
Italy,Rome,=Milan,madrid,0.5,south
Norway,Oslo,,oslo,,north
Peru,Lima,Lima,paris,0.7,south
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text(CITIES)


def run(arguments, text=None):
    if text is not None:
        Path("in.csv").write_text(text)
    return CliRunner().invoke(main, ["audit", "in.csv", *arguments.split()], catch_exceptions=False)


def result(arguments, text=None):
    done = run(arguments + " --json", text)
    assert done.exit_code == 0, done.stderr
    return json.loads(done.stdout)


def test_the_report_names_the_colliding_rows():
    text = run("--answers model --gold truth --entity country").stdout
    assert "Proved: at least 2 of 4 answers are wrong" in text
    assert "France, Spain" in text and "'=Milan'" in text and "Not proved" in text


def test_json_keys_are_the_attribute_names():
    assert result("--answers model --gold truth") == {
        "n": 5,
        "answered": 4,
        "abstained": 1,
        "error_floor": 2,
        "precision_floor": 2 / 3,
        "recall_floor": 2 / 3,
        "flagged": [0, 1, 2],
        "outside": [2],
        "abstentions": [3],
        "groups": [{"value": "Paris.", "rows": [0, 1], "capacity": 1, "by": None}],
    }


@pytest.mark.parametrize(
    ("options", "floor"),
    [
        ("", 2),
        ("--capacity 2", 0),
        ("--capacity paris=2", 1),
        ("--duplicates 1", 1),
        ("--no-match Madrid", 1),
        ("--by region", 0),
        ("--by region --by score", 0),
        ("--by region --gold truth", 2),
        ("--gold truth --exact", 5),
        ("--normalize builtins:len", 2),
        ("--answers model --candidates", 0),
        ("--links region", 2),
        ("--links region --capacity 2", 2),
        ("--links region --capacity 2 --left-capacity 2", 0),
    ],
)
def test_options(options, floor):
    assert result(f"--answers other {options}")["error_floor"] == floor


def test_several_columns():
    found = result("--answers model --answers other --gold truth")
    assert (found["joint_floor"], found["audits"]["other"]["error_floor"]) == (4, 2)
    assert "does not prove a better model" in run("--answers model --answers other").stdout


@pytest.mark.parametrize(
    ("name", "text", "more"),
    [
        ("gold.txt", "Paris\nWashington, D.C.\nLima\nRome\n", ""),
        ("gold.csv", "Paris\nOslo\nLima\nRome\n", ""),
        ("gold.csv", "city\nParis\nOslo\nLima\nRome\n", ""),
        ("gold.csv", "id,city\n1,Paris\n2,Oslo\n3,Lima\n4,Rome\n", "--gold-column city"),
    ],
)
def test_a_gold_file_never_loses_its_first_value(name, text, more):
    Path(name).write_text(text)
    assert result(f"--answers model --gold {name} {more}")["outside"] == [2]


def test_ids_in_a_file_stay_text():
    ids = "id,x\n007,1\n7,2\n7.0,3\n9007199254740992,4\n9007199254740993,5\n,6\n"
    assert result("--answers id", ids)["flagged"] == []


def test_words_for_missing_abstain_unless_they_are_answers():
    text = "code,truth\nNA,NA\nNA,NO\nNaN,FR\nNaN,PE\n"
    assert "'NA', 'NaN' in column 'code' as no answer" in run("--answers code", text).stderr
    assert [
        result(f"--answers code {more}")["error_floor"] for more in ("", "--gold truth", "--missing=")
    ] == [0, 1, 2]


def test_namibia_is_an_answer_among_country_codes():
    assert result("--answers code", "code,n\nNA,1\nNO,2\nNA,3\n")["error_floor"] == 1
    assert result("--answers code --missing NA")["error_floor"] == 0


def test_numbers_against_words_are_refused():
    assert "holds numbers such as '1'" in run("--answers a --gold g", "a,g\n1,x\n2,y\n").stderr
    assert result("--answers a --gold g --exact")["error_floor"] == 2


def test_out_writes_the_rows_with_their_flags():
    text = run("--answers model --gold truth --score score --witness --out out.csv").stdout
    assert "Suggested, not proved: keep 1 of the 3" in text
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    assert columns["model"] == [" Paris.", "Paris", "'=Milan", "", "Lima"]
    assert columns["audit_flagged"] == ["True"] * 3 + ["False"] * 2
    assert columns["audit_group"] == ["1", "1", "", "", ""]
    assert columns["audit_reason"] == ["collides", "collides", "not allowed", "no answer", ""]
    assert columns["audit_suggestion_unproved"] == ["keep", "drop", "drop", "", ""]
    assert columns["audit_witness"] == ["Paris", "Madrid", "Rome", "", "Lima"]


@pytest.mark.parametrize(
    "options", ["--answers model", "--answers model --candidates --witness", "--links region --witness"]
)
def test_every_kind_of_audit_writes_its_rows(options):
    assert run(f"--answers other {options} --out out.csv").exit_code == 0
    header, *rows = Path("out.csv").read_text().splitlines()
    assert "audit_flagged" in header and len(rows) == 5


@pytest.mark.parametrize(("limit", "status"), [("2", 0), ("1", 1), ("0", 1), ("40%", 0), ("39.9%", 1)])
def test_max_errors_is_a_gate(limit, status):
    done = run(f"--answers other --max-errors {limit}")
    assert (done.exit_code, "Proved" in done.stdout, "Failed" in done.stderr) == (status, True, bool(status))


def test_clusters_from_labels_and_from_edges():
    records = "id,system,cluster\nc1,crm,1\nc2,crm,1\nw1,web,1\nw2,web,1\nc3,crm,2\n"
    Path("edges.csv").write_text("a,b\nc1,w1\nc2,w1\nw1,w2\n")
    for given in ("--answers cluster", "--edges edges.csv --entity id"):
        found = result(f"{given} --source system --unique crm", records)
        assert (found["error_floor"], found["link_floor"], found["flagged"]) == (1, 1, [0, 1])
    Path("edges.csv").write_text("a,b\nc1,w9\n")
    assert "'w9'" in run("--edges edges.csv --entity id --source system --unique crm").stderr


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("", "--answers"),
        ("--answers modle", "'model'"),
        ("--answers model --gold truht", "'truth'"),
        ("--answers model --gold nowhere.txt", "neither a column nor a file"),
        ("--answers model --gold in.csv", "--gold-column"),
        ("--answers model --entity region", "'west' is in more than one row"),
        ("--answers model --answers model", "twice"),
        ("--answers model --answers other --duplicates 1", "--duplicates does not apply"),
        ("--answers model --links country --gold truth", "--gold does not apply"),
        ("--answers model --source region", "--unique"),
        ("--answers model --capacity many", "cannot be read"),
        ("--answers model --max-errors few", "cannot be read"),
        ("--answers model --witness", "--out"),
        ("--answers model --score region", "'region'"),
        ("--answers model --normalize nowhere:f", "cannot be loaded"),
        ("--answers model --normalize builtins:int", "failed on 'Paris.'"),
        ("--answers model --out in.csv", "overwrite"),
    ],
)
def test_an_error_is_one_line(options, words):
    done = run(options)
    assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert words in done.stderr


def test_a_terminal_is_sent_no_control_characters():
    done = run("--answers a --entity e", 'e,a\n"p\x1b[2J\nq","\x1b]0;x\x07"\nr,"\x1b]0;x\x07"\n')
    assert "at least 1 of 2" in done.stdout and "\x1b" not in done.stdout


def test_explain_finds_where_the_flags_concentrate():
    rows = [
        f"{i},{'same' if i % 4 == 0 else f'v{i}'},{'scan' if i % 4 == 0 else 'form'},{i % 3}"
        for i in range(200)
    ]
    text = run("--answers a --entity id --explain", "\n".join(["id,a,origin,shift", *rows])).stdout
    explanation = text.partition("a pattern, not a proof")[2]
    assert "origin" in explanation and "shift" not in explanation


def test_explain_says_when_there_is_nothing_to_explain():
    assert "No answer is flagged" in run("--answers truth --explain").stdout
    assert "no other column" in run("--answers a --explain", "a\nx\nx\ny\n").stdout


def test_a_small_file_loads_no_compiler():
    script = """
import sys
from aether._cli.main import main
main("audit in.csv --answers model --gold truth".split(), standalone_mode=False)
assert not {"numba", "scipy"} & set(sys.modules)
"""
    assert (
        b"at least 2"
        in subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    )


@pytest.mark.parametrize("engine", ["memory", "duckdb"])
@pytest.mark.parametrize("sides", ["short --gold long", "long --gold short", "short --gold gold.txt"])
def test_a_32_bit_float_meets_the_longer_number_that_rounds_to_it(sides, engine):
    import duckdb

    Path("gold.txt").write_text("".join(f"{k / 7}\n" for k in range(1, 7)) + "0.26\n")
    sevenths = "SELECT (k / 7)::FLOAT AS short, k / 7 AS long FROM range(1, 7) t(k)"
    duckdb.sql(f"COPY ({sevenths} UNION ALL SELECT 0.25, 0.26) TO 'in.parquet'")
    arguments = f"audit in.parquet --answers {sides} --engine {engine} --json"
    assert json.loads(CliRunner().invoke(main, arguments.split()).stdout)["error_floor"] == 1


@pytest.mark.parametrize("engine", ["memory", "duckdb"])
@pytest.mark.parametrize(
    "written", ["1234,56789012", "1.234,56789012", "1,234.56789012", "1 234,56789012", "(1234.56789012)"]
)
def test_a_32_bit_float_meets_a_longer_number_however_that_is_written(written, engine):
    import duckdb

    Path("gold.csv").write_text(f"id;amount\n1;{written}\n2;0,5\n3;0,26\n4;room 7\n")
    duckdb.sql("COPY (SELECT UNNEST([1234.56789012, 0.5, 0.25])::FLOAT AS short) TO 'in.parquet'")
    arguments = f"audit in.parquet --answers short --gold gold.csv --gold-column amount --engine {engine}"
    assert json.loads(CliRunner().invoke(main, [*arguments.split(), "--json"]).stdout)["error_floor"] == 1
