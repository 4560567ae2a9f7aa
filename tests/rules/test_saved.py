"""Saved certificates: old ones open, good ones round-trip, and damaged ones get one clear error."""

import json
import math
import pickle
import random
from pathlib import Path

import attrs
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from aether import Certificate, FormatError, InputError, Rule, learn, observe, strategies
from aether import domains as d
from aether._language.conditions import NEGATION
from aether._language.operations import OPERATIONS
from aether._rules.saved import VERSION, seal, unseal
from aether.domains import _data, _schema
from aether.domains._base import SAVED_KINDS
from aether.domains._batch import as_batch, objects
from aether.domains._data import value_from_data
from aether.domains._table import encode_any
from tests.damage import damaged, places

FIXTURES = Path(__file__).parent.parent / "fixtures"
SAVED = sorted(FIXTURES.glob("version-*/*.json"))
CURRENT = {path.stem: path.read_text() for path in SAVED if path.parent.name == f"version-{VERSION}"}
TEXT = CURRENT["table"]


def resealed(text=TEXT, **changes):
    return seal("certificate", unseal("certificate", text) | changes)


def points_of(domain, expected):
    if "inputs" in expected:
        inputs = [each.get("row") or value_from_data(each) for each in expected["inputs"]]
        return encode_any(domain, inputs, range(len(domain.slots)))
    columns = zip(domain.slots, expected["cells"], strict=True)
    return as_batch(
        [objects(None if c is None else slot.scalar._load(c) for c in cells) for slot, cells in columns]
    )


@pytest.mark.parametrize("path", SAVED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_certificate_of_any_release_opens_and_predicts_the_same(path):
    certificate, expected = Certificate.load(path), json.loads(path.with_suffix(".expected").read_text())
    points = points_of(certificate.domain, expected)
    assert certificate._labels_of(certificate._decide(points)) == list(
        map(value_from_data, expected["predictions"])
    )
    for rule, (text, holds) in zip(certificate.rules, expected["rules"], strict=True):
        assert str(rule) == text
        assert (attrs.evolve(certificate, rules=(rule,))._decide(points) + 1).tolist() == list(
            map(int, holds)
        )


def test_the_fixtures_cover_the_whole_format():
    """If this fails for a new type or operation, see tests/fixtures/write.py."""
    bodies = [json.loads(text) for text in CURRENT.values()]
    entries = [(key, holder[key]) for holder, key in places(bodies) if isinstance(holder, dict)]
    assert {value for key, value in entries if key == "type"} == SAVED_KINDS.keys()
    assert {value for key, value in entries if key == "operator"} == NEGATION.keys()
    assert {key for key, _ in entries} >= _data._VALUE_READERS.keys()
    used = {op for key, nodes in entries if key == "expressions" for op, *_ in nodes}
    # A feature in Python loads only beside its code, so its fixture has a test of its own.
    assert used | {"python_feature"} == {"slot", "constant", *OPERATIONS}
    assert all(Certificate.from_json(text).to_json() == text for text in CURRENT.values())


@settings(
    max_examples=25, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)
@given(st.data())
def test_json_and_pickle_keep_the_rules_and_the_predictions(data):
    domain = data.draw(strategies.domains())
    certificate, inputs = (
        data.draw(strategies.certificates(domain, ["a", 1, None, (2.5,)])),
        domain.sample(20),
    )
    text = certificate.to_json()
    assert json.loads(text, parse_constant=pytest.fail)["version"] == VERSION
    for copy in (Certificate.from_json(text), pickle.loads(pickle.dumps(certificate))):
        assert (copy, hash(copy), str(copy)) == (certificate, hash(certificate), str(certificate))
        assert copy.predict(inputs) == certificate.predict(inputs)


def test_a_condition_with_a_new_constant_reads_and_is_saved_as_it_runs():
    rules = learn(observe(d.Integers(0, 99), [(n, n < 15) for n in range(100)]))
    (rule,) = rules.rules
    moved = attrs.evolve(rule.conditions[0], operator="<", constants=(3,))
    edited = attrs.evolve(rules, default=False, rules=(Rule((moved,), True),))
    for copy in (edited, Certificate.from_json(edited.to_json())):
        assert (str(copy.rules[0]), copy.predict([2, 3])) == ("True if x < 3", [True, False])


@pytest.mark.parametrize(
    ("name", "text", "constant", "words"),
    [
        ("table", "a b > 80", 3, "a b > 3"),
        ("dice", "sum(x) > 10", 0, "sum({x[0], x[1], x[2], x[3], x[4]}) > 0"),
        ("measures", "mass + size <= -500000", 2, "mass + size <= 2"),
    ],
)
def test_words_of_version_1_that_contradict_their_condition_give_way(name, text, constant, words):
    body = unseal("certificate", (FIXTURES / "version-1" / f"{name}.json").read_text())
    (saved,) = (c for rule in body["rules"] for c in rule["conditions"] if c["text"] == text)
    saved["constants"] = [constant]
    texts = {
        c.text for rule in Certificate.from_json(seal("certificate", body)).rules for c in rule.conditions
    }
    assert words in texts
    assert text not in texts


def test_a_named_infinite_point_is_saved():
    inputs = [(math.inf,), (1.7e308,), (-math.inf,), (-1.7e308,)]
    certificate = learn(observe(d.Vector(d.Reals(), 1), zip(inputs, "abcd", strict=True)))
    assert Certificate.from_json(certificate.to_json()).predict(inputs) == list("abcd")


def test_a_label_that_cannot_be_saved_leaves_the_old_file(tmp_path):
    path = tmp_path / "rules.json"
    Certificate.from_json(TEXT).save(path)
    with pytest.raises(InputError, match="cannot be saved"):
        learn(observe(d.Integers(0, 1), [(0, 1j)])).save(path)
    assert (path.read_text(), list(tmp_path.iterdir())) == (TEXT, [path])


def test_other_spacing_and_line_ends_are_not_edits():
    for text in (json.dumps(json.loads(TEXT)), TEXT.replace("\n", "\r\n").encode("utf-16")):
        assert Certificate.from_json(text) == Certificate.from_json(TEXT)


def test_every_truncation_is_refused():
    for end in range(len(TEXT.rstrip())):
        with pytest.raises(FormatError, match="cut short"):
            Certificate.from_json(TEXT[:end])


def test_a_changed_character_is_refused():
    draw = random.Random(0)
    for at, old in enumerate(TEXT):
        changed = TEXT[:at] + draw.choice("123abc".replace(old, "")) + TEXT[at + 1 :]
        is_last_digit = TEXT[at - 14 : at + 1].isdigit()  # where another may spell the same double
        if old.isalnum() and not is_last_digit:
            with pytest.raises(FormatError):
                Certificate.from_json(changed)


def chain(op, arity, length):
    """Expressions that each apply `op` to the one before, and a rule on the last."""
    condition = {"expression": length, "operator": "=", "constants": [0], "bits": 1}
    return {
        "expressions": [["slot", 0], *([op, 0, *[at] * arity] for at in range(length))],
        "rules": [{"label": 0, "conditions": [condition], "counts": []}],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT.replace('"old"', '"Old"'), "edited or damaged"),
        (TEXT.replace(f'"version": {VERSION}', '"version": 99'), "version 99 .* upgrade aether"),
        ('{"type": "Reals"}', 'is not "aether certificate"'),
        (TEXT.replace('"sha256"', '"sha"'), "lacks 'sha256'"),
        (resealed(labels=list(range(1001))), "up to 1,000 different labels"),
        (resealed(rules=[0] * 100_001), "up to 100,000 rules"),
        (resealed(**chain("exec", 1, 1)), "'exec' is not an operation"),
        (resealed(**chain("add", 1, 1)), "the arguments of add"),
        (resealed(**chain("abs", 1, 100)), "deeper than the limit of 100"),
        (resealed(**chain("add", 2, 60)), "more parts than the limit"),
        (resealed(expressions=[["abs", 0, 0]]), "an earlier expression"),
        (resealed(expressions=[["slot", 9]]), "a slot of the domain"),
    ],
    ids=lambda value: value if len(value) < 50 else "",
)
def test_a_bad_certificate_is_refused_with_its_cause(text, message):
    with pytest.raises(FormatError, match=message):
        Certificate.from_json(text)


def test_text_past_the_limit_is_refused_unread(monkeypatch):
    monkeypatch.setattr(_schema, "MAX_CERTIFICATE_CHARACTERS", len(TEXT) - 1)
    with pytest.raises(FormatError, match="longer than the limit"):
        Certificate.from_json(TEXT)


@pytest.mark.filterwarnings("error")
def test_damage_under_a_fresh_checksum_is_refused_or_leaves_working_rules(rounds=600):
    draw, bodies, loaded = random.Random(0), [unseal("certificate", text) for text in CURRENT.values()], 0
    for _ in range(rounds):
        try:
            certificate = Certificate.from_json(seal("certificate", damaged(draw.choice(bodies), draw)))
        except FormatError:
            continue
        loaded += 1
        inputs = certificate.domain.sample(3)
        assert set(certificate.predict(inputs)) <= set(certificate.labels)
        assert certificate.probabilities(inputs).sum(axis=1) == pytest.approx(1)
        assert math.isfinite(certificate.bits)
        assert str(certificate).encode()
        assert certificate._repr_html_().encode()
        assert Certificate.from_json(certificate.to_json()) == certificate
    assert rounds / 50 < loaded < rounds / 2


def test_integers_of_thousands_of_digits_are_printed_saved_and_exported():
    values, exported = [10**5000 + step for step in (0, 2, 4)], {}
    rules = learn(observe(d.Integers(), zip(values, "aba", strict=True)))
    exec(rules.to_python(), exported)
    loaded = Certificate.from_json(rules.to_json())
    assert str(loaded) == str(rules)
    assert loaded.predict(values) == list(map(exported["predict"], values)) == list("aba")
