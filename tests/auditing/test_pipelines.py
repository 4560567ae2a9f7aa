"""`aether audit` as a step of a pipeline: gates, baselines, and files as other tools write them."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from aether import audit_links, audit_table
from aether._cli.main import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(options, rows=None, name="in.csv"):
    if rows is not None:
        Path(name).write_text("\n".join(rows.split()) + "\n")
    return CliRunner().invoke(main, ["audit", name, *options.split()], catch_exceptions=False)


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        ("id,a p, q, r,", "--max-errors 1%"),
        ("id,a p, q, r,", "--max-errors 5 --engine duckdb"),
        ("id,a p,NULL q,unsure", "--max-errors 0 --no-match unsure"),
        ("id,a", "--max-errors 0"),
        ("id,a p, q,", "--answers id --max-errors 0"),
        ("id,a p, q,", "--links id --max-errors 0"),
    ],
)
def test_no_gate_passes_when_nothing_was_answered(rows, options):
    done = run(f"--answers a {options}", rows)
    assert done.exit_code == 1 and "nothing was answered" in done.stderr


@pytest.mark.parametrize(("limit", "status"), [("1", 0), ("0", 1), ("25%", 0), ("24.9%", 1), ("few", 2)])
def test_max_abstained_is_a_gate(limit, status):
    assert run(f"--answers a --max-abstained {limit}", "id,a p,x q, r,y s,z").exit_code == status


def since(options, before, after):
    Path("old.json").write_text(run(f"{options} --json", before).stdout)
    done = run(f"{options} --baseline old.json --max-new 0 --json", after)
    new, gone = (
        [each["value"] for each in found] for found in json.loads(done.stdout)["since_baseline"].values()
    )
    assert done.exit_code == bool(new)
    return new, gone


@pytest.mark.parametrize(
    ("options", "after", "expected"),
    [
        ("", "id,a u,z t,y s,y r,x q,x p,x", ([], [])),
        ("", "id,a p,x q,x r,w s,y t,z u,z", (["z"], ["y"])),
        ("", "id,a p,x q,x r,x s,y t,y u,y", (["y"], [])),
        ("", "id,a p,x q,x r,x s,y t,z u,y", ([], [])),
        ("--entity id", "id,a p,x q,x r,x s,y t,z u,y", (["y"], [])),
        ("--gold gold.txt", "id,a p,X. q,x r,x s,Y t,y u,z", ([], [])),
        ("--links id", "id,a p,x q,x s,y t,y t,z", (["t"], [])),
    ],
)
def test_a_baseline_tells_new_collisions_from_old(options, after, expected):
    Path("gold.txt").write_text("\n".join("uvwxyz"))
    assert since(f"--answers a {options}", "id,a p,x q,x r,x s,y t,y u,z", after) == expected


def test_clusters_are_known_by_their_records_and_not_by_their_labels():
    options, before = "--answers c --source s --unique crm --entity id", "id,s,c p,crm,1 q,crm,1 r,crm,2"
    assert since(options, before, "id,s,c r,crm,1 p,crm,9 q,crm,9") == ([], [])
    assert since(options, before, "id,s,c p,crm,1 q,crm,1 r,crm,1") == (["1"], [])
    text = run(f"{options} --baseline old.json").stdout
    assert "1 new, 0 gone" in text and "p, q, r" in text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Proved: at least", "must be what"),
        ('{"groups": [{"value": 1}]}', "another form"),
        ('{"groups": [], "group_count": 3}', "--top 0"),
        ('{"left_groups": []}', "an audit of links"),
    ],
)
def test_a_baseline_of_another_kind_is_refused(text, words):
    Path("old.json").write_text(text)
    done = run("--answers a --baseline old.json", "id,a p,x")
    assert done.exit_code == 2 and words in done.stderr


LOG = [
    {"doc": {"id": 10**19 + i, "gold": gold}, "resps": [[answer, "other"]]}
    for i, (answer, gold) in enumerate(
        [(" Paris\n", "Paris"), ("paris", "Rome"), ("Bogotá", "Bogota"), (None, "Oslo")]
    )
]


@pytest.mark.parametrize("engine", ["memory", "duckdb"])
@pytest.mark.parametrize("path", ["resps[0][0]", "resps.0.0"])
def test_a_nested_value_is_named_by_its_path(path, engine):
    Path("log.jsonl").write_text("\n".join(map(json.dumps, LOG)))
    done = run(f"--answers {path} --gold doc.gold --entity doc.id --engine {engine}", name="log.jsonl")
    assert "at least 1 of 3" in done.stdout
    assert "such as 'resps[0][0]'" in run("--answers resps --gold doc.gold", name="log.jsonl").stderr
    assert "one path there is 'doc.id'" in run("--answers doc.nothing", name="log.jsonl").stderr


def test_paths_reach_into_parquet():
    pq.write_table(pa.table({"m": [{"top": ["x"]}, {"top": ["x"]}, {"top": []}]}), "in.parquet")
    result = audit_table("in.parquet", "m.top[0]")
    assert (result.error_floor, result.abstained) == (1, 1)


@pytest.mark.parametrize(
    ("edges", "options"),
    [
        ("weight,system_l,system_r,id_l,id_r 9,crm,web,1,1 8,crm,web,2,1", ""),
        ("weight,a,b,sa,sb 9,1,1,crm,web 8,1,2,web,crm", "--edge-ids a b --edge-sources sa sb"),
        ("ours,theirs 1,1 2,1", "--edge-sources crm web"),
    ],
)
def test_edges_between_ids_that_are_unique_only_within_a_source(edges, options):
    Path("edges.csv").write_text("\n".join(edges.split()))
    given = f"--edges edges.csv --entity id --source system --unique crm --unique web {options}"
    found = json.loads(run(f"{given} --json", "id,system 1,crm 2,crm 1,web 2,web").stdout)
    assert (found["error_floor"], [group["names"] for group in found["groups"]]) == (1, [["1", "2"]])


def test_ids_in_two_sources_need_the_sources_of_the_edges():
    Path("edges.csv").write_text("a,b\n1,2\n")
    done = run("--edges edges.csv --entity id --source system --unique crm", "id,system 1,crm 2,crm 1,web")
    assert "--edge-sources" in done.stderr


def test_a_report_of_links_shows_their_records():
    result = audit_links(["a1", "a2", "a1", "a1"], ["b1", "b1", "b2", "b2"])
    assert [(group.value, group.rows) for group in result.left_groups] == [("a1", (0, 2))]
    for text in (str(result), run("--links l --answers r", "l,r a1,b1 a2,b1 a1,b2").stdout):
        assert "'a1'    b1, b2" in text and "'b1'    a1, a2" in text
