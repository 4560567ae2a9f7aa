"""Rules that tell risks apart, and the labels that costs or a wanted precision or recall give their lines."""

import attrs
import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from click.testing import CliRunner
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

from aether import Certificate, InputError, learn_table
from aether._cli.learn import command
from aether._search import examples
from aether._search.fitting import Fit
from aether._search.log_loss import LogLoss
from aether._search.risk_kernels import log2
from aether._search.rule_lists import line_counts
from aether._search.task import Task
from aether._tables.preparing import prepare


def steps(n=6000, seed=0):
    """Four rates, all below one half, and two columns of noise."""
    random = np.random.default_rng(seed)
    table = {"band": random.integers(0, 4, n), "u": random.random(n), "v": random.normal(size=n)}
    return table, random.random(n) < np.array([0.01, 0.1, 0.25, 0.45])[table["band"]]


def diffuse(n, seed):
    random = np.random.default_rng(seed)
    table = random.normal(size=(n, 8))
    risks = 1 / (1 + np.exp(2 - table @ [1, 0.7, 0.5, 0.3, 0, 0, 0, 0]))
    return table, random.random(n) < risks


def test_a_rule_is_kept_that_changes_no_label():
    table, labels = steps()
    rules = learn_table(table, labels)
    assert (rules.columns, rules.condition_count) == (("band",), 3)
    rates = [labels[table["band"] == band].mean() for band in range(4)]
    np.testing.assert_allclose(rules.probabilities({"band": range(4)})[:, 1], rates, atol=1e-3)
    assert not any(rules.predict(table))
    assert "True is too rare" in rules.notes[0]


@pytest.mark.parametrize("in_engine", [False, True])
def test_risks_are_seen_in_a_table_that_is_sampled(monkeypatch, in_engine):
    monkeypatch.setattr(examples.Examples, "sample_size", 4096)
    table, labels = steps(20_000)
    frame = pa.table(table | {"y": labels})
    rules = learn_table(duckdb.from_arrow(frame) if in_engine else frame, "y")
    assert (rules.columns, rules.condition_count) == (("band",), 3)
    assert np.sum([rules.default_counts, *(rule.counts for rule in rules.rules)]) == 20_000


def test_risk_that_is_spread_over_columns_is_ranked_by_a_short_plain_list():
    (table, labels), (fresh, truth) = diffuse(3000, 0), diffuse(20_000, 1)
    rules = learn_table(table, labels)
    tree = DecisionTreeClassifier(max_leaf_nodes=16, min_samples_leaf=20, random_state=0).fit(table, labels)
    ours, theirs = rules.probabilities(fresh)[:, 1], tree.predict_proba(fresh)[:, 1]
    assert roc_auc_score(truth, ours) > roc_auc_score(truth, theirs)
    assert rules.condition_count <= 20
    assert set(rules.columns) <= {"x0", "x1", "x2", "x3"}
    assert learn_table(table, labels, max_conditions=5).condition_count <= 5
    assert len(learn_table(table, labels, max_rules=3).rules) <= 3


def test_rates_of_several_labels_are_told_apart():
    random = np.random.default_rng(0)
    x = random.random(4000)
    labels = np.where(
        random.random(4000) < 0.7, "usual", np.where((x > 0.6) ^ (random.random(4000) < 0.1), "a", "b")
    )
    (rule,) = learn_table({"x": x, "z": random.random(4000)}, labels).rules
    assert rule.conditions[0].constants[0] == pytest.approx(0.6, abs=0.01)


@pytest.mark.parametrize(
    "options", [{"class_weights": "balanced"}, {"costs": {True: 50}, "independent": True}]
)
def test_noise_hardly_ever_gives_a_rule_whatever_the_costs(options):
    found = 0
    for seed in range(20):
        random = np.random.default_rng(seed)
        labels = random.random(1500) < (0.02, 0.3)[seed % 2]
        found += bool(learn_table(random.normal(size=(1500, 6)), labels, **options).rules)
    assert found <= 1


@pytest.mark.parametrize("independent", [False, True])
@pytest.mark.parametrize(
    ("options", "least_band"),
    [
        ({"costs": {True: 2}}, 3),
        ({"costs": {True: 20}}, 1),
        ({"class_weights": "balanced"}, 2),
        ({"recall": {True: 0.8}}, 2),
        ({"recall": {True: 1}}, 0),
        ({"precision": {True: 0.4}}, 3),
        ({"precision": {True: 0.24}}, 1),
        ({"precision": {True: 0.9}}, 4),
    ],
)
def test_the_operating_point_chooses_labels_and_leaves_the_counts(options, least_band, independent):
    table, labels = steps()
    rules = learn_table(table, labels, independent=independent, **options)
    assert rules.predict(table) == (table["band"] >= least_band).tolist()
    totals = np.sum([rules.default_counts, *(rule.counts for rule in rules.rules)], axis=0)
    assert totals.tolist() == np.bincount(labels).tolist()


def test_a_wanted_level_is_reported_as_reached_or_not():
    table, labels = steps()
    flagged = labels[table["band"] >= 2]
    said = f"a precision of {flagged.mean():.1%} and a recall of {flagged.sum() / labels.sum():.1%}"
    assert said in str(learn_table(table, labels, recall={True: 0.8}))
    assert "No line gives True with a precision of 90%" in str(
        learn_table(table, labels, precision={True: 0.9})
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"recall": 0.9}, "give one label a share"),
        ({"precision": {True: 90}}, "give one label a share"),
        ({"recall": {"late": 0.9}}, "names 'late'"),
        ({"costs": {True: -1}}, "costs is"),
        ({"costs": {True: 2}, "recall": {True: 0.9}}, "give one of them"),
    ],
)
def test_a_bad_operating_point_is_refused(options, words):
    with pytest.raises(InputError, match=words):
        learn_table(*steps(100), **options)


def test_the_kernels_logarithm_is_accurate():
    numbers = np.geomspace(1e-12, 1e15, 500)
    np.testing.assert_allclose(list(map(log2, numbers)), np.log2(numbers), rtol=0, atol=2e-9)


@pytest.mark.parametrize("seed", range(3))
def test_the_first_rule_by_log_loss_is_the_best_single_condition(seed):
    random = np.random.default_rng(seed)
    table = {"a": random.integers(0, 6, 400), "b": random.choice(list("pqr"), 400)}
    labels = (table["a"] + random.integers(0, 5, 400)) // 4
    with prepare(table, labels, weights=random.integers(1, 9, 400) / 4) as prepared:
        rows = prepared.examples.whole()
    task = Task(domain=prepared.domain, labels=prepared.labels, exact=False)
    fit, objective = Fit.of(attrs.evolve(task, max_conditions=1), rows), LogLoss(3, 1.0)

    def cost(plan):
        return objective.cost(plan, line_counts(plan, rows, 3))

    spelt = np.flatnonzero(np.isfinite(fit.vocabulary.prices.T.ravel())).tolist()
    best = min(cost([(0, []), (0, [fit.vocabulary.condition(literal)])]) for literal in spelt)
    assert cost(fit.search(None, 0, objective)) == pytest.approx(best)


def test_the_command_line_takes_an_operating_point(tmp_path):
    table, labels = steps(3000)
    path, out = tmp_path / "accounts.csv", tmp_path / "rules.json"
    pd.DataFrame(table | {"y": np.where(labels, "leaves", "stays")}).to_csv(path, index=False)
    for option, flagged in [("--cost=leaves=2", 1), ("--recall=leaves=0.8", 2)]:
        assert CliRunner().invoke(command, [str(path), option, "--plain", "--out", str(out)]).exit_code == 0
        assert Certificate.load(out).predict({"band": range(4)}).count("leaves") == flagged
    refused = CliRunner().invoke(command, [str(path), "--cost=goes=2"])
    assert "the labels are leaves, stays" in str(refused.exception)
