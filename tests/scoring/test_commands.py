import csv
import io
import json
from pathlib import Path

import duckdb
import pandas as pd
import pytest

from aether import Scorecard, evaluate, learn_scorecard


@pytest.fixture
def files(aether, loans):
    old, new = pd.DataFrame(loans(800)), pd.DataFrame(loans(400, seed=1))
    old.to_csv("old.csv", index=False)
    new.to_csv("new.csv", index=False)
    learn_scorecard("old.csv", "late").save("card.json")
    return new


def test_learn_saves_a_scorecard_and_reports_on_held_out_rows(aether, files):
    text = aether("learn old.csv --scorecard --out again.json --report held.html").stdout
    assert Scorecard.load("again.json") == Scorecard.load("card.json")
    assert aether("show card.json").stdout in text
    assert 0.7 < float(text.split("AUC: ")[1][:5]) < 0.85
    assert "held out (5-fold cross-validation)" in Path("held.html").read_text("utf-8")


def test_learn_takes_directions_and_an_event(aether, files):
    found = json.loads(aether("learn old.csv --scorecard --event no --falls INCOME --json").stdout)
    assert found["scored"] == ["no"] and 0.5 < found["held_out"]["auc"] < 0.75
    assert not any("income < 60" in rule["conditions"] for rule in found["rules"])
    assert "go with --scorecard" in aether("learn old.csv --rises debt", 2).stderr
    assert "both name 'debt'" in aether("learn old.csv --scorecard --rises debt --falls debt", 2).stderr


def test_predict_explains_rows_by_their_points(aether, files):
    card = Scorecard.load("card.json")
    rows = list(csv.DictReader(io.StringIO(aether("predict card.json new.csv --explain").stdout)))
    assert [row["prediction"] for row in rows] == card.predict(files)
    assert [float(row["probability"]) for row in rows] == pytest.approx(
        card.probabilities(files)[:, 1], abs=1e-4
    )
    for row in rows:
        assert int(row["points"]) == sum(card.rules[int(n) - 1].points[0] for n in row["rules"].split())


def test_show_gives_sql_for_the_points(aether, files):
    sql = aether("show card.json --as sql --output points").stdout
    totals = duckdb.sql(f"SELECT {sql} FROM 'new.csv'").fetchall()
    assert [total for (total,) in totals] == Scorecard.load("card.json").points(files).tolist()
    assert "--as sql" in aether("show card.json --output points", 2).stderr


def test_evaluate_gives_the_librarys_figures(aether, files):
    found = evaluate(Scorecard.load("card.json"), files, "late")
    assert aether("evaluate card.json new.csv --target late").stdout == f"{found}\n"
    data = json.loads(aether("evaluate card.json new.csv --json --engine duckdb").stdout)
    assert (data["auc"], data["rows"], data["drift"]) == (found.auc, 400, [])


@pytest.mark.parametrize(
    ("option", "passing", "failing"),
    [("min-accuracy", 0.6, 0.95), ("min-auc", 0.7, 0.95), ("max-log-loss", 0.7, 0.2)],
)
def test_a_gate_fails_with_status_1_and_still_writes_the_report(aether, files, option, passing, failing):
    aether(f"evaluate card.json new.csv --{option} {passing} --fail-on-drift")
    assert option in aether(f"evaluate card.json new.csv --{option} {failing} --report r.html", 1).stderr
    assert Path("r.html").exists()


def test_drift_and_a_missing_auc_fail_their_gates(aether, files):
    files.assign(income=files.income * 1000).to_csv("cents.csv", index=False)
    aether("evaluate card.json cents.csv")
    assert "drift in income" in aether("evaluate card.json cents.csv --fail-on-drift", 1).stderr
    files.assign(late="no").to_csv("calm.csv", index=False)
    assert "no AUC" in aether("evaluate card.json calm.csv --min-auc 0", 1).stderr


@pytest.mark.parametrize("engine", ["memory", "duckdb"])
def test_evaluate_knows_an_input_whose_name_differs_in_case(aether, files, engine):
    files[["late", "income", "debt"]].rename(columns=str.upper).to_parquet("upper.parquet")
    card = learn_scorecard(files[["late", "income", "debt"]], "late")
    card.save("small.json")
    found = json.loads(aether(f"evaluate small.json upper.parquet --engine {engine} --json").stdout)
    assert card.columns and found["target"] == "LATE"
    assert found["accuracy"] == evaluate(card, files, "late").accuracy
