import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from aether import InputError, Language, evaluate, learn_scorecard
from aether._scoring.stock import Summable, by_word
from aether.sklearn import ScorecardClassifier


def logistic(scores):
    return 1 / (1 + np.exp(-scores))


def patients(rows, seed=0):
    """A table, its labels and their true chances. `ward` and `noise` do not matter."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": random.integers(20, 90, rows),
            "smokes": random.random(rows) < 0.3,
            "dose": random.random(rows).round(2),
            "ward": random.choice(list("pqs"), rows),
            "noise": random.normal(size=rows).round(2),
        }
    )
    chances = logistic(-4.5 + frame.age / 25 + 1.2 * frame.smokes + 2 * (frame.smokes & (frame.dose > 0.6)))
    return frame, np.where(random.random(rows) < chances, "yes", "no"), chances.to_numpy()


FRAME, LABELS, _ = patients(3000)


@pytest.fixture(scope="module")
def card():
    return learn_scorecard(FRAME, LABELS)


def test_chances_come_close_to_the_true_ones(card):
    fresh, _, chances = patients(5000, seed=1)
    assert np.abs(card.probabilities(fresh)[:, 1] - chances).mean() < 0.035
    assert any(rule.when.startswith("dose >") and rule.when.endswith("and smokes") for rule in card.rules)
    assert card.probabilities(FRAME)[:, 1].mean() == pytest.approx((LABELS == "yes").mean(), abs=0.002)


def test_a_risk_that_stays_below_a_half_is_one_rule():
    random = np.random.default_rng(0)
    x, noise = random.integers(0, 2, (2, 4000))
    card = learn_scorecard({"x": x, "noise": noise}, random.random(4000) < np.where(x, 0.45, 0.01))
    assert card.columns == ("x",)
    assert card.probabilities({"x": [0, 1]})[:, 1] == pytest.approx([0.01, 0.45], abs=0.02)
    assert "give costs or a wanted recall" in card.notes[-1]


def test_crisp_labels_get_their_own_thresholds_and_no_more():
    a, b, noise = np.random.default_rng(0).random((3, 3000)).round(3)
    table, labels = {"a": a, "b": b, "noise": noise}, (a > 0.37) & (b < 0.62)
    card = learn_scorecard(table, labels)
    assert [str(rule) for rule in card.rules] == ["+1 if a > 0.37 and b < 0.62"]
    assert card.predict(table) == labels.tolist()


@pytest.mark.parametrize(("start", "weight"), [(0, 1e4), (0, 1e290), (1_700_000_000_000_000_000, 1)])
def test_one_threshold_is_one_rule_whatever_the_size_of_numbers_and_weights(start, weight):
    steps = np.arange(500) % 100
    card = learn_scorecard({"x": start + steps}, steps > 40, weights=np.full(500, weight))
    assert [rule.when for rule in card.rules] == [f"x > {start + 40}"]
    assert sum(card.counts) == pytest.approx(500 * weight)


def test_a_set_of_many_categories_is_found():
    random = np.random.default_rng(0)
    codes, is_bad = random.integers(0, 300, 9000), random.random(300) < 0.3
    table = {"shop": np.char.add("s", codes.astype(str))}
    assert learn_scorecard(table, is_bad[codes]).predict(table) == is_bad[codes].tolist()


@pytest.mark.parametrize("labels", [LABELS[:600], np.arange(600) % 8, np.arange(600) < 15])
def test_shuffled_labels_give_no_rule(labels):
    random = np.random.default_rng(0)
    cards = [learn_scorecard(FRAME[:600], random.permutation(labels)) for _ in range(20)]
    assert sum(bool(card.rules) for card in cards) <= 1
    assert "No rule pays for itself" in next(card for card in cards if not card.rules).notes[0]


def test_many_faint_columns_are_heard_together():
    random = np.random.default_rng(1)
    columns = random.normal(size=(2300, 16))
    labels = random.random(2300) < logistic(columns.sum(axis=1) / 4)
    card = learn_scorecard(columns[:300], labels[:300])
    assert evaluate(card, columns[300:], labels[300:]).auc > 0.62


def test_among_thousands_of_columns_only_the_true_ones_are_used():
    columns = np.random.default_rng(0).normal(size=(400, 1500))
    card = learn_scorecard(columns, (columns[:, 17] > 0) & (columns[:, 900] < 0.5))
    assert card.columns == ("x17", "x900")


def test_being_missing_can_be_the_risk():
    random = np.random.default_rng(0)
    income = np.where(random.random(2000) < 0.2, np.nan, random.normal(size=2000))
    labels = random.random(2000) < np.where(np.isnan(income), 0.6, 0.1)
    card, rates = (
        learn_scorecard({"income": income}, labels),
        pd.Series(labels).groupby(income == income).mean(),
    )
    assert card.probabilities({"income": [None, 0.0]})[:, 1] == pytest.approx(rates.tolist(), abs=0.01)


def test_having_a_value_is_not_spelt_as_lacking_a_rare_one():
    random = np.random.default_rng(0)
    cabins = np.where(
        random.random(1200) < 0.3, np.char.add("c", random.integers(0, 90, 1200).astype(str)), None
    )
    age = random.integers(0, 80, 1200)
    labels = random.random(1200) < logistic(1.5 * cabins.astype(bool) - age / 30)
    card = learn_scorecard({"cabin": cabins, "age": age}, labels)
    assert "missing" in str(card) and "cabin !=" not in str(card)


def test_several_labels_each_get_points():
    random = np.random.default_rng(0)
    a, b = random.integers(0, 10, (2, 1500))
    truth = np.select([a > 6, b < 3], ["high", "low"], "usual")
    labels = np.where(random.random(1500) < 0.1, random.permutation(truth), truth)
    card = learn_scorecard({"a": a, "b": b}, labels)
    assert card.scored == card.labels == ("high", "low", "usual")
    assert card.predict({"a": a, "b": b}) == truth.tolist()
    assert card.points({"a": a, "b": b}).shape == (1500, 3)


@pytest.mark.parametrize("labels", [["only"] * 3000, np.arange(3000) == 0])
def test_one_label_or_nearly_gives_a_card_without_rules(labels):
    card = learn_scorecard(FRAME, labels)
    assert not card.rules
    assert card.predict(FRAME[:2]) == [labels[1]] * 2
    assert card.probabilities(FRAME[:2]).max() > 0.999


def test_every_kind_of_table_gives_the_same_card(card, tmp_path):
    table = pa.Table.from_pandas(FRAME.assign(y=LABELS))
    FRAME.assign(y=LABELS).to_parquet(tmp_path / "t.parquet")
    for data in (pl.from_arrow(table), duckdb.from_arrow(table), tmp_path / "t.parquet"):
        assert learn_scorecard(data, "y") == card


def test_a_long_table_is_searched_on_a_sample_and_counted_whole(monkeypatch):
    monkeypatch.setattr("aether._scoring.fitting.MOST_ROWS_SEARCHED", 2048)
    frame, labels, chances = patients(30_000)
    card = learn_scorecard(frame, labels, monotone={"age": 1})
    assert card.counts == ((labels == "no").sum(), (labels == "yes").sum())
    assert card.probabilities(frame)[:, 1].mean() == pytest.approx((labels == "yes").mean(), abs=1e-3)
    assert np.abs(card.probabilities(frame)[:, 1] - chances).mean() < 0.035


def test_monotone_holds_where_the_labels_say_otherwise_and_under_either_event():
    random = np.random.default_rng(0)
    x, z = random.integers(0, 100, (2, 2000))
    labels, grid = random.random(2000) < logistic(abs(x - 40) / 12 - 3 + (z > x)), np.mgrid[-5:105, -5:105]
    rows = {"x": grid[0].ravel(), "z": grid[1].ravel()}

    def steps(**options):
        chances = learn_scorecard({"x": x, "z": z}, labels, **options).probabilities(rows)[:, 1]
        return np.diff(chances.reshape(110, 110), axis=0)

    assert steps().min() < -0.05
    for rising in (steps(monotone={"x": "increasing"}), steps(monotone={"x": -1}, event=False)):
        assert rising.min() >= 0 and rising.max() > 0.05


@pytest.mark.parametrize(
    ("rare", "common", "event"),
    [
        ("late", "repaid", "late"),
        ("stop", "go", "stop"),
        ("No", "Yes", "Yes"),
        (0, 1, 1),
        (False, True, True),
    ],
)
def test_the_event_is_the_rarer_label_unless_the_labels_say_otherwise(rare, common, event):
    assert learn_scorecard({"x": list(range(80))}, [rare] * 20 + [common] * 60).scored == (event,)


def test_costs_move_the_threshold_and_no_chance(card):
    costly = learn_scorecard(FRAME, LABELS, costs={"yes": 4})
    assert (costly.rules, costly.offsets) == (card.rules, card.offsets)
    assert costly.predict(FRAME) == np.where(card.probabilities(FRAME)[:, 1] > 0.2, "yes", "no").tolist()
    assert set(learn_scorecard(FRAME, LABELS, costs={"no": 0}).predict(FRAME)) == {"yes"}


@pytest.mark.parametrize("measure", ["precision", "recall"])
@pytest.mark.parametrize("labels", [LABELS, np.where(FRAME.age < 30, "other", LABELS)])
@pytest.mark.parametrize("label", ["yes", "no"])
def test_a_wanted_precision_or_recall_is_just_reached(measure, labels, label):
    card = learn_scorecard(FRAME, labels, max_conditions=12, **{measure: {label: 0.8}})
    assert 0.8 <= getattr(evaluate(card, FRAME, labels), measure)[label] < 0.9
    assert f"{label} has a precision of" in card.notes[-1]


def test_a_search_that_is_stopped_says_so():
    assert learn_scorecard(FRAME, LABELS, max_seconds=0).capped == "time"
    seen = []
    assert learn_scorecard(FRAME, LABELS, watch=lambda done: not seen.append(done)).capped is None
    assert seen[0] == 0 and 0.5 <= max(seen) <= 1


def test_forbidden_columns_and_named_features():
    assert "age" not in learn_scorecard(FRAME, LABELS, forbid=["age"]).columns
    weight, height = np.random.default_rng(0).uniform([50, 1.5], [120, 2], (800, 2)).T
    language = Language(named={"bmi": "weight / height**2"})
    card = learn_scorecard({"weight": weight, "height": height}, weight / height**2 > 30, language=language)
    assert [rule.when for rule in card.rules] == ["bmi > 30"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"monotone": {"agee": 1}}, "agee"),
        ({"monotone": {"ward": 1}}, "no order"),
        ({"monotone": {"age": "up"}}, "give 1 or 'increasing'"),
        ({"monotone": ["age"]}, "a direction by column"),
        ({"event": "maybe"}, "one of two labels"),
        ({"max_conditions": -1}, "max_conditions is -1"),
        ({"costs": {"yes": 2}, "recall": {"yes": 0.5}}, "give one of them"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        learn_scorecard(FRAME, LABELS, **options)


def test_monotone_is_refused_for_several_labels():
    with pytest.raises(InputError, match="two labels"):
        learn_scorecard(FRAME, "ward", monotone={"age": 1})


def test_sums_over_masks_are_close_to_the_true_sums():
    random = np.random.default_rng(0)
    values = np.stack([random.normal(size=6400), np.resize([0.02, 0.021, 0.3], 6400)])
    bits = random.random((12, 6400)) < 0.5
    masks = np.packbits(bits, axis=1, bitorder="little").view(np.int64)
    errors = Summable.of(values).over(masks, by_word(masks)) - (values[:, None] * bits) @ bits.T
    assert np.abs(errors[0]).max() < 30 and np.abs(errors[1]).max() < 2


def test_in_scikit_learn_monotone_is_about_the_second_class():
    rows = np.arange(80).reshape(-1, 1)
    model = ScorecardClassifier(monotone={"x0": 1}).fit(rows, ["late"] * 20 + ["repaid"] * 60)
    assert model.predict([[0], [79]]).tolist() == ["late", "repaid"]
