import datetime
import enum
import json

import attrs
import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from aether import InputError, evaluate, learn, learn_scorecard, learn_table, observe
from aether import domains as d


@pytest.fixture(scope="module", params=[learn_table, learn_scorecard])
def learner(request):
    return request.param


@pytest.fixture(scope="module")
def model(learner, loans):
    return learner(loans(3000), "late")


@pytest.fixture
def new(loans):
    return pd.DataFrame(loans(1000, seed=1))


@pytest.mark.parametrize("target", ["late", "job"])
def test_the_measures_are_those_of_scikit_learn(learner, loans, new, target):
    model, weights = learner(loans(2000), target), np.arange(1000) % 4
    found, truth = evaluate(model, new, target, weights=weights), new[target]
    said, chances, by = model.predict(new), model.probabilities(new), {"sample_weight": weights}
    assert found.accuracy == pytest.approx(metrics.accuracy_score(truth, said, **by))
    assert found.log_loss == pytest.approx(metrics.log_loss(truth, chances, **by))
    assert np.array(found.confusion) == pytest.approx(metrics.confusion_matrix(truth, said, **by))
    areas = [metrics.roc_auc_score(truth == y, chances[:, at], **by) for at, y in enumerate(model.labels)]
    assert found.auc == pytest.approx(np.mean(areas))
    for curve in found.curves:
        assert metrics.auc(*zip(*curve.roc, strict=True)) == pytest.approx(curve.auc, abs=1e-3)
        assert sum(rows for _, _, rows in curve.calibration) == weights.sum()


def test_on_the_training_rows_every_line_is_as_in_training(model, loans):
    found = evaluate(model, loans(3000), "late")
    assert len(found.lines) == len(model.rules) + 1
    assert all(line.tested == line.trained for line in found.lines)


def test_an_engine_and_a_file_give_the_same_evaluation(model, new, tmp_path):
    new.to_csv(tmp_path / "new.csv", index=False)
    found = evaluate(model, new, "late")
    assert (
        evaluate(model, duckdb.from_df(new), "late") == found == evaluate(model, tmp_path / "new.csv", "late")
    )


@pytest.mark.parametrize("rows", [1, 8, 40, 2000])
def test_fresh_rows_of_the_same_kind_show_no_drift(model, loans, rows):
    assert [each for seed in range(1, 9) for each in evaluate(model, loans(rows, seed), "late").drift] == []


@pytest.mark.parametrize(
    ("column", "kind", "change"),
    [
        ("income", "missing", lambda values: values.where(values.index % 4 > 0)),
        ("debt", "missing", lambda values: values * np.nan),
        ("debt", "missing", lambda values: values.where(values.index % 2 > 0)),
        ("job", "new categories", lambda values: values.replace("fixed", "permanent")),
        ("income", "scale", lambda values: values * 12),
        ("debt", "scale", lambda values: values / 100),
        ("job", "shift", lambda values: values.replace("fixed", "casual")),
        ("income", "shift", lambda values: values.where(values.index % 2 > 0, 20)),
    ],
)
def test_drift_names_the_column_and_the_kind(model, new, column, kind, change):
    found = evaluate(model, new.assign(**{column: change(new[column])}), "late")
    assert [(each.column, each.kind) for each in found.drift] == [(column, kind)]
    assert str(found.drift[0]) in str(found)


def test_drift_is_found_after_saving_and_in_part_without_a_profile(model, new):
    changed = new.assign(income=new.income * 12, debt=new.debt / 100)
    found = evaluate(model, changed, "late").drift
    assert evaluate(type(model).from_json(model.to_json()), changed, "late").drift == found
    bare = evaluate(attrs.evolve(model, profiles=()), changed, "late").drift
    assert [[each.column for each in drift] for drift in (found, bare)] == [["debt", "income"], ["income"]]


def test_labels_that_change_move_rates_but_no_column(model, new):
    found = evaluate(model, new, new.late.to_numpy()[::-1])
    assert not found.drift and any(line.rate_moved for line in found.lines)
    assert "more than chance would explain" in str(found)


def test_labels_are_matched_by_spelling_and_unknown_ones_are_wrong(model, new):
    usual = evaluate(model, new, "late")
    assert evaluate(model, new, new.late.str.upper()).confusion == usual.confusion
    found = evaluate(model, new, new.late.where(new.index >= 100, "unsure"))
    assert found.labels == ("no", "yes", "unsure") and found.recall["unsure"] == 0
    assert "never saw 'unsure'" in found.notes[0]
    with pytest.raises(InputError, match="knows only 'no', 'yes'"):
        evaluate(model, new, new.late == "yes")


def test_rows_of_one_label_have_no_auc(model, new):
    found = evaluate(model, new[new.late == "no"], "late")
    assert found.auc is None and "AUC" not in str(found) + found.to_html()


def test_what_is_absent_is_named(model, new):
    with pytest.raises(InputError, match="income"):
        evaluate(model, new.drop(columns="income"), "late")
    with pytest.raises(InputError, match="no row"):
        evaluate(model, new[:0], "late")
    with pytest.raises(InputError, match="give a Certificate or a Scorecard"):
        evaluate(new, model, "late")


def test_a_model_without_rules_reads_no_column(learner, new):
    found = evaluate(learner(new, "late", max_conditions=0), new[["late"]], "late")
    assert (found.auc, found.accuracy) == (0.5, found.baseline)


def test_rules_for_a_declared_type_are_evaluated_on_a_table():
    domain = d.Record(a=d.Integers(0, 9), b=d.of(bool))
    rules = learn(observe(domain, [((a, b), a > 6 and b) for a, b in domain]))
    assert evaluate(rules, {"b": [True, True, False], "a": [9, 0, 9]}, [True, True, False]).accuracy == 2 / 3


def test_only_the_commonest_labels_are_printed():
    x = np.append(np.arange(100), 99)
    text = str(evaluate(learn_table({"x": x}, x, max_rules=0), {"x": x}, x))
    assert "\n99 " in text and "and 70 more labels" in text


def test_an_evaluation_gives_the_rate_of_the_label_that_the_printed_rules_do():
    ages = list(range(100)) * 3
    answers = ["yes" if (age >= 30) != (at % 13 == 0) else "no" for at, age in enumerate(ages)]
    rules = learn_table({"age": ages}, answers)
    assert "rate of yes" in str(rules)
    assert "rate of yes" in str(evaluate(rules, {"age": ages}, answers))


@pytest.mark.parametrize(
    ("labels", "first"),
    [
        ([datetime.date(2024, 1, 1), datetime.date(2024, 1, 2)], "2024-01-01"),
        (list(enum.Enum("Side", "LEFT RIGHT")), {"enum": ["Side", "LEFT"]}),
    ],
)
def test_the_figures_are_plain_data_whatever_the_labels(labels, first):
    table, target = {"x": range(40)}, [labels[x >= 20] for x in range(40)]
    data = json.loads(json.dumps(evaluate(learn_table(table, target), table, target).as_json()))
    assert data["classes"][0]["label"] == first
