import csv
import io
import json
import random

import pytest
from click.testing import CliRunner

from aether import Certificate
from aether._cli.main import main


def aether(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.fixture
def loans(tmp_path, monkeypatch):
    """The lines of loans.csv. Row 8 is mislabelled."""
    monkeypatch.chdir(tmp_path)
    draw, lines = random.Random(0), ["customer,age,branch,repaid"]
    for row in range(1, 301):
        age, branch = draw.randint(18, 70), draw.choice(["007", "7", "north"])
        lines.append(
            f"c{row},{age},{branch},{'no' if (age < 40 and branch == '007') != (row == 8) else 'yes'}"
        )
    (tmp_path / "loans.csv").write_text("\n".join(lines))
    return lines


def test_learn_shows_rules_held_out_accuracy_and_suspects(loans):
    text = aether("learn", "loans.csv", "--target", "REPAID", "--suspects", 3).stdout
    assert "if age < 40 and branch = 007" in text
    assert "customer looks like an ID" in text
    assert "Held-out accuracy: 99." in text
    assert "Always answering yes" in text
    assert text.count("the rules say") == 1
    assert "Row 8 is labelled" in text


def test_the_order_of_rows_changes_neither_rules_nor_accuracy(loans, tmp_path):
    (tmp_path / "other.csv").write_text("\n".join([loans[0], *reversed(loans[1:])]))
    reports = [json.loads(aether("learn", name, "--json").stdout) for name in ("loans.csv", "other.csv")]
    assert reports[0] == reports[1]
    assert sum(each["rows"] for each in reports[0]["held_out"]["classes"]) == 300


def test_held_out_accuracy_is_not_training_accuracy(tmp_path):
    draw = random.Random(1)
    weights = [1, 1, 1000] * 100  # the few heavy rows are worth learning by heart
    lines = ["a,b,w,y", *(f"{draw.random()},{draw.random()},{w},{draw.randrange(2)}" for w in weights)]
    (tmp_path / "noise.csv").write_text("\n".join(lines))
    report = json.loads(aether("learn", tmp_path / "noise.csv", "--weights", "w", "--json").stdout)
    assert sum(rule["wrong"] for rule in [report["default"], *report["rules"]]) < 5_000
    assert report["held_out"]["accuracy"] < 0.7
    trusting = aether(
        "learn", tmp_path / "noise.csv", "--weights", "w", "--trust-copies", "--effort", 0, "--json"
    )
    assert json.loads(trusting.stdout)["held_out"]["accuracy"] > 0.7


def test_predict_reads_by_the_domain_and_counts_new_categories(loans, tmp_path):
    aether("learn", "loans.csv", "--out", "rules.json")
    (tmp_path / "new.csv").write_text(
        "note,Branch,age,prediction\n=1+1,007,20,old\nb,7,20,\nc,8,20,\nd,007,?,\n"
    )
    result = aether("predict", "rules.json", "new.csv", "--explain")
    rows = rows_of(result.stdout)
    assert list(rows[0])[-1] == "prediction"
    assert [row["prediction"] for row in rows] == ["no", "yes", "yes", "yes"]
    assert [row["rule"] for row in rows] == ["1", "0", "0", "0"]
    assert (rows[0]["note"], rows[0]["Branch"]) == ("'=1+1", "007")
    assert "old" in rows[0].values()
    assert json.loads(aether("predict", "rules.json", "new.csv", "--json").stdout)["unseen"] == {"branch": 1}
    assert "not seen in training" in result.stderr


def test_show_prints_every_form(loans):
    aether("learn", "loans.csv", "--out", "rules.json")
    certificate = Certificate.load("rules.json")
    assert aether("show", "rules.json").stdout == f"{certificate}\n"
    assert aether("show", "rules.json", "--as", "sql").stdout.strip() == certificate.to_sql().strip()
    scope = {}
    exec(aether("show", "rules.json", "--as", "python").stdout, scope)
    assert scope["predict"]({"age": 20, "branch": "007"}) == "no"


def test_a_schema_file_declares_a_grid(tmp_path):
    draw, names = random.Random(0), list("rstuvwxyz")
    boards = [[draw.choice("XO") for _ in names] for _ in range(200)]
    lines = [[*board, str(any(board[at : at + 3] == ["X"] * 3 for at in (0, 3, 6)))] for board in boards]
    (tmp_path / "games.csv").write_text("\n".join(map(",".join, [[*names, "won"], *lines])))
    grid = {"type": "Grid", "cell": {"type": "Nominal", "values": ["X", "O"]}, "rows": 3, "columns": 3}
    (tmp_path / "board.json").write_text(json.dumps(grid))
    assert (
        "row is all X" in aether("learn", tmp_path / "games.csv", "--schema", tmp_path / "board.json").stdout
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["learn", "loans.csv", "--target", "repayed"], "did you mean 'repaid'"),
        (["learn", "loans.csv", "--out", "loans.csv"], "would overwrite"),
        (["learn", "loans.csv", "--feature", "age"], "NAME=FORMULA"),
        (["learn", "loans.csv", "--feature", "old=aeg*2"], "no field 'aeg'"),
        (["show", "loans.csv"], "not JSON"),
        (["predict", "absent.json", "loans.csv"], "absent.json"),
    ],
)
def test_a_mistake_is_one_line_that_names_its_cause(loans, arguments, cause):
    [line] = aether(*arguments, status=2).stderr.splitlines()
    assert cause in line


def test_the_demo_audits_and_learns_poker():
    report = json.loads(aether("demo", "--json").stdout)
    assert "grams = 2000" in json.dumps(report["compare"]) and "exit 2" in json.dumps(report["command"])
    assert report["audit"]["error_floor"] == 3
    assert (report["learn"]["examples"], report["learn"]["hands"]) == (49, 2_598_960)
    assert report["learn"]["wrong"] == 0


def test_the_demo_counts_real_mistakes():
    from aether._cli.demo import wrong_hands
    from aether.examples import Hand

    wrong = wrong_hands(Certificate(Hand, ("high card",), "high card"))
    assert (wrong["high card"], wrong["pair"], wrong["royal flush"]) == (0, 1_098_240, 4)


def test_printed_rules_are_changed_read_back_and_counted(loans, tmp_path):
    printed = aether("learn", "loans.csv", "--out", "rules.json").stdout
    (tmp_path / "rules.txt").write_text(printed, "utf-16")
    assert aether("edit", "rules.json", "rules.txt").stdout == aether("show", "rules.json").stdout
    (tmp_path / "rules.txt").write_text(printed.replace("age < 40", "age < 30"))
    assert "no counts" in aether("edit", "rules.json", "rules.txt").stderr
    aether("edit", "rules.json", "rules.txt", "--table", "loans.csv", "--out", "new.json")
    [rule] = Certificate.load("new.json").rules
    young = [row for row in rows_of("\n".join(loans)) if int(row["age"]) < 30 and row["branch"] == "007"]
    assert (str(rule), sum(rule.counts)) == ("no if age < 30 and branch = 007", len(young))
    (tmp_path / "rules.txt").write_text(printed.replace("age < 40", "aeg < 30"))
    assert (
        "rules.txt, line 3: nothing is called 'aeg'"
        in aether("edit", "rules.json", "rules.txt", status=2).stderr
    )


def test_evaluate_finds_the_labels_wherever_they_stand(tmp_path):
    table, saved = tmp_path / "a.csv", tmp_path / "rules.json"
    table.write_text("y,x\n" + "".join(f"{x % 30 > 9},{x % 30}\n" for x in range(90)))
    aether("learn", table, "--target", "y", "--out", saved)
    assert json.loads(aether("evaluate", saved, table, "--json").stdout)["target"] == "y"
