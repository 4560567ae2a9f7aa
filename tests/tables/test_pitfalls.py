"""Tables on which other rule learners have hurt their users."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

from aether import Certificate, InputError, learn_table
from aether import domains as d
from aether._search.examples import InMemory


def table(n=400, noise=0.0, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": random.integers(18, 80, n),
            "income": random.normal(50, 15, n).round(1),
            "town": random.choice(["Oslo", "Rome", "Lima", "Pune"], n),
            "member": random.random(n) < 0.5,
        }
    )
    labels = np.where(
        frame.member & (frame.age >= 50), "gold", np.where(frame.town == "Rome", "local", "plain")
    )
    return frame.assign(y=np.where(random.random(n) < noise, "plain", labels))


FRAME, NOISY = table(), table(noise=0.05)


@pytest.fixture(scope="module")
def rules():
    return learn_table(FRAME, "y")


def test_planted_rules_are_found(rules):
    assert rules.columns == ("age", "member", "town")
    assert [learn_table(table(seed=seed), "y").condition_count for seed in range(6)] == [3] * 6
    assert rules.predict(fresh := table(seed=1)) == list(fresh.y)


def test_labels_that_conflict_with_their_duplicates_are_listed():
    columns, labels = {"on": [False, True] * 200}, ["no", "yes"] * 195 + ["yes", "no"] * 5
    certificate = learn_table(columns, labels)
    assert str(certificate.rules[0]) in ("yes if on", "no if not on")
    assert certificate.predict(columns) == ["no", "yes"] * 200
    assert certificate.exceptions(columns, labels) == list(range(390, 400))
    np.testing.assert_allclose(certificate.probabilities({"on": [True]}), [[5.5 / 201, 195.5 / 201]])


@pytest.mark.parametrize("scale", [1e-5, 1e-200, 1.0, 1e17])
def test_text_json_and_predict_agree_on_and_beyond_a_threshold(scale):
    values = np.linspace(1.01, 9.03, 200) * scale
    certificate = learn_table({"v": values}, values > 4.44 * scale)
    (rule,) = certificate.rules
    _, operator, number = rule.conditions[0].text.split()
    cut = float(number)
    probes = [*values, cut, np.nextafter(cut, 0), np.nextafter(cut, np.inf), -1e3 * scale, np.inf]
    read = [
        {"<": v < cut, "<=": v <= cut, ">": v > cut, ">=": v >= cut}[operator] == rule.label for v in probes
    ]
    assert certificate.predict({"v": probes}) == read
    assert Certificate.from_json(certificate.to_json()).predict({"v": probes}) == read
    assert read[:200] == list(values > 4.44 * scale)


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
def test_a_comparison_with_a_missing_value_is_false(rules, missing):
    rows = {name: [missing] * 2 for name in rules.columns}
    assert rules.decide(rows).tolist() == [-1, -1]
    assert rules(dict.fromkeys(rules.columns, missing)) == rules.default


@pytest.mark.parametrize("column", ["age", "town", "member"])
def test_being_missing_is_a_condition(column):
    gaps = FRAME.income > 60
    certificate = learn_table(FRAME[[column]].astype(object).mask(gaps), gaps)
    assert [c.text.replace("not ", "") for c in certificate.rules[0].conditions] == [f"{column} is missing"]


@pytest.mark.parametrize(
    "labels", [("no", "yes"), (False, True), (7, 2**60 + 1), (0.5, 2.0), ("1", 1), ((1,), (1, 2))]
)
def test_labels_come_back_as_given(labels):
    given = [labels[old] for old in (FRAME.age > 40).tolist()]
    certificate = learn_table(FRAME[["age"]], given)
    for each in (certificate, Certificate.from_json(certificate.to_json())):
        assert list(map(repr, each.predict(FRAME))) == list(map(repr, given))


def test_one_class_gives_a_default_alone():
    certificate = learn_table(FRAME, ["same"] * len(FRAME))
    assert (certificate.rules, certificate.predict(FRAME[:2]), certificate({})) == ((), ["same"] * 2, "same")
    assert "same label" in str(certificate)


def test_300_classes():
    columns = {"a": np.arange(9000) % 20, "b": [f"b{n % 300 // 20}" for n in range(9000)]}
    labels = [f"class {n % 300}" for n in range(9000)]
    assert learn_table(columns, labels, effort=0).predict(columns) == labels


def test_an_odd_index_is_ignored(rules):
    odd = FRAME.set_axis(pd.MultiIndex.from_arrays([["k"] * 400, np.arange(400)[::-1] // 2]))
    assert learn_table(odd, "y") == learn_table(odd.drop(columns="y"), FRAME.y) == rules
    assert rules.predict(odd) == list(FRAME.y)


def test_columns_are_matched_by_name(rules):
    assert rules.predict(FRAME[["town", "member", "age"]].assign(extra=[[]] * 400)) == list(FRAME.y)
    with pytest.raises(InputError, match="no column 'age'; the nearest are 'Age'"):
        rules.predict(FRAME.rename(columns={"age": "Age"}))
    with pytest.raises(InputError, match="lacks the column 'age'"):
        rules({"town": "Rome", "member": True})
    with pytest.raises(InputError, match="row 2 of 2: age is 'old', not a number"):
        rules.predict({"age": [1, "old"], "town": ["Rome"] * 2, "member": [True] * 2})


@pytest.mark.parametrize(
    "name", ["first name", 'say "hi"', "it's", "a = b", "select", "x and y", "", "two\nlines"]
)
def test_a_column_name_is_data(name):
    frame = FRAME[["age"]].rename(columns={"age": name})
    certificate = Certificate.from_json(learn_table(frame, FRAME.age > 40).to_json())
    assert certificate.predict(frame) == list(FRAME.age > 40)
    assert certificate.columns == (name,)
    assert str(certificate.rules[0].conditions[0]).startswith(
        name if name in ("first name", "select") else repr(name)
    )


def test_a_new_category_equals_no_known_one(rules):
    assert rules({"age": 20, "member": False, "town": "Bern"}) == "plain"
    pairs = pd.DataFrame({"a": FRAME.town, "b": FRAME.town[::-1].to_numpy()})
    same = learn_table(pairs, pairs.a == pairs.b)
    assert same.predict({"a": ["Bern", "Bern", "Bern"], "b": ["Bern", "Kyiv", "Oslo"]}) == [
        True,
        False,
        False,
    ]


def test_shuffled_rows_and_columns_give_the_same_certificate():
    frame = NOISY.assign(twin=NOISY.age, w=np.arange(400) % 7 / 3)
    shuffled = frame.sample(frac=1, random_state=0).iloc[:, ::-1]
    assert learn_table(shuffled, "y", weights="w").to_json() == learn_table(frame, "y", weights="w").to_json()


def test_an_equivalent_condition_is_named():
    frame = pd.DataFrame({"town": FRAME.town, "italian": FRAME.town == "Rome"})
    (note,) = learn_table(frame, FRAME.town == "Rome").notes
    assert all(words in note for words in ("the same as", "italian", "= Rome"))


def test_a_weight_of_0_drops_a_row_and_a_weight_of_2_repeats_it():
    weights = np.arange(400) % 3
    assert learn_table(NOISY, "y", weights=weights) == learn_table(
        NOISY.loc[NOISY.index.repeat(weights)], "y"
    )


@pytest.mark.parametrize("class_weights", ["balanced", {"gold": 5}])
def test_under_class_weights_the_counts_are_those_of_real_rows(class_weights):
    weighted = learn_table(NOISY, "y", class_weights=class_weights)
    totals = np.sum([weighted.default_counts, *(rule.counts for rule in weighted.rules)], axis=0)
    assert totals.tolist() == NOISY.y.value_counts().sort_index().tolist()


@pytest.mark.parametrize("ids", [{"customer_id": np.arange(400)}, {"key": [f"u{n}" for n in range(400)]}])
def test_no_rule_uses_an_id(ids):
    certificate = learn_table(FRAME.sort_values("y").assign(**ids), "y")
    (name,) = ids
    assert name not in certificate.columns
    assert f"{name} looks like an ID" in str(certificate)


def test_500_rows_by_10_000_columns():
    wide = np.random.default_rng(0).random((500, 10_000))
    tracemalloc.start()
    certificate = learn_table(wide, wide[:, 9876] > 0.5, effort=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert certificate.columns == ("x9876",)
    assert peak < 12 * wide.nbytes


@pytest.mark.parametrize("independent", [False, True])
@pytest.mark.parametrize("cap", [0, 1, 2, 5])
def test_a_cap_holds_and_is_marked(cap, independent):
    labels = FRAME.town + FRAME.member.astype(str)
    few = learn_table(FRAME[["town", "member"]], labels, max_rules=cap, independent=independent)
    short = learn_table(FRAME[["town", "member"]], labels, max_conditions=cap, independent=independent)
    assert (len(few.rules), few.capped, short.capped) == (cap, "rules", "conditions")
    assert cap - 1 <= short.condition_count <= cap
    assert "The cap on rules" in str(few)


def test_a_cap_that_is_not_reached_is_not_marked(rules):
    assert learn_table(FRAME, "y", max_rules=9, max_conditions=9, max_seconds=600) == rules


def test_out_of_time_the_best_so_far_is_returned_and_marked():
    certificate = learn_table(FRAME, "y", max_seconds=0)
    assert (certificate.capped, certificate.default) == ("time", "plain")


@pytest.mark.parametrize(
    ("columns", "n", "lacking"),
    [
        (["income"], 20, "Data is lacking"),
        (["member"], 400, "Columns are lacking"),
        (["fine"], 400, "language"),
    ],
)
def test_when_no_rule_pays_it_says_what_is_lacking(columns, n, lacking):
    random = np.random.default_rng(5)
    certificate = learn_table(FRAME.assign(fine=random.random(400))[columns][:n], random.random(n) < 0.5)
    assert certificate.rules == ()
    assert certificate.notes[0].startswith("No rule pays for itself.")
    assert lacking in certificate.notes[0]


def test_rows_without_a_label_are_counted_and_left_out():
    certificate = learn_table(FRAME.assign(y=FRAME.y.mask(FRAME.index < 3)), "y")
    assert certificate.rules == learn_table(FRAME[3:], "y").rules
    assert "no label: 3." in certificate.notes[0]


def test_a_declared_domain_over_columns():
    dice = d.BagOf(d.Integers(1, 6), size=4)
    throws = np.random.default_rng(0).integers(1, 7, (500, 4))
    labels = [len(set(throw)) == 4 for throw in throws.tolist()]
    certificate = learn_table(throws, labels, domain=dice)
    assert (certificate.condition_count, certificate.predict(throws)) == (1, labels)
    with pytest.raises(InputError, match="x2 is 9, not a whole number from 1 to 6"):
        certificate.predict([(1, 1, 9, 1)])


@pytest.mark.parametrize("options", [{}, {"max_rules": 1}, {"domain": d.Vector(d.Reals(), 3)}])
def test_a_large_table_is_searched_on_samples_and_judged_on_every_row(options, monkeypatch):
    n, random = 140_000, np.random.default_rng(0)
    columns = random.random((n, 3))
    truth = np.where(columns[:, 0] > 0.995, "rare", np.where(columns[:, 1] < 0.3, "low", "plain"))
    labels = np.where(random.random(n) < 0.02, "plain", truth)
    samples, draw = [], InMemory.draw
    monkeypatch.setattr(InMemory, "draw", lambda *args: samples.append(draw(*args)) or samples[-1])
    certificate = learn_table(columns, labels, effort=0.1, **options)
    assert samples
    assert all(len(sample) < n for sample in samples)
    assert sum(map(sum, [certificate.default_counts, *(rule.counts for rule in certificate.rules)])) == n
    if "max_rules" in options:
        assert (len(certificate.rules), certificate.capped) == (1, "rules")
    else:
        assert (np.array(certificate.predict(columns)) != truth).mean() < 1e-4
        assert certificate.condition_count <= 3


@pytest.mark.parametrize(
    ("data", "target", "options", "message"),
    [
        (FRAME, "Y", {}, "no column 'Y'"),
        (FRAME, ["a"], {}, "1 values for 400 rows"),
        (FRAME[:0], "y", {}, "no row has a label"),
        (FRAME[["y"]], "y", {}, "no column is left"),
        ([[1, 2]], [0], {}, "a list is not a table"),
        ({"a": [1, 2], "y": [1]}, "y", {}, "differ in length"),
        (FRAME[["age", "age", "y"]], "y", {}, "two columns are named 'age'"),
        ({"a": [[1], [2]]}, [0, 1], {}, "'a' holds lists"),
        ({"a": [1, 2]}, [[0], [1]], {}, "the target holds lists"),
        ({"a": np.array([1j, 2j])}, [0, 1], {}, "'a' has the type complex"),
        ({"a": [0.5, 10**400]}, [0, 1], {}, "too large for a double"),
        (FRAME, "y", {"weights": -FRAME.age}, "the weight of row 1"),
        (FRAME, "y", {"class_weights": {"silver": 2}}, "names 'silver'"),
        (FRAME, "y", {"columns": ["age", "y"]}, "'y' is the target"),
        (FRAME, "y", {"columns": "age"}, "give a list"),
        (FRAME, "y", {"columns": []}, "no column is left"),
        (FRAME, "y", {"max_seconds": -1}, "max_seconds is -1"),
        (FRAME, "y", {"domain": d.Record(age=d.Integers(0, 9))}, "row 1 of 400: age is"),
        (
            FRAME,
            "y",
            {"domain": d.Record(y=d.Nominal(["gold", "local", "plain"]), age=d.Integers())},
            "'y' is the target",
        ),
    ],
)
def test_bad_input_is_refused(data, target, options, message):
    with pytest.raises(InputError, match=message):
        learn_table(data, target, **options)
