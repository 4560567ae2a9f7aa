"""Unions, dicts, decimals, durations and trees work wherever a domain does."""

import pickle
import zlib
from datetime import timedelta
from decimal import Decimal
from typing import Literal

import attrs
import numpy as np
import pytest

from aether import Certificate, InputError, Rule, learn, load_observations, observe, save_observations, verify
from aether import domains as d
from aether.domains._variation import Variation
from tests.nested import Circle, Query, Square, Term, Topic
from tests.worlds import conditions_on

KINDS = {
    "grammar": Query,
    "odd grammar": d.Grammar({"<start>": ["<start><start>", "<a>", ""], "<a>": ["<a>", 'x\n"', "]", "\\/"]}),
    "json": d.Json(),
    "class": d.of(Term),
    "classes in a list": d.of(list[Term] | None),
    "class with text": d.of(Topic),
    "shapes": d.of(Circle | Square | None),
    "scalars": d.of(int | float | Literal["auto"] | bool),
    "ranges": d.OneOf(d.Integers(0, 3), d.Integers(7, 9), point=d.Record(x=d.Integers(0, 1))),
    "dict": d.of(dict[Literal["a", "b"], bool]),
    "dict of json": d.DictOf(d.Integers(), d.Json(max_depth=2), 2),
    "amounts": d.Record(price=d.Decimals(0, 50, places=2), rate=d.of(Decimal | None), wait=d.of(timedelta)),
}
each_kind = pytest.mark.parametrize("domain", KINDS.values(), ids=KINDS)


def keys(domain, values):
    return domain._encode(values).exact_keys()


def exported(rules):
    scope = {}
    exec(rules.to_python(), scope)
    return scope["predict"]


@each_kind
def test_edits_stay_in_the_domain_and_shrinking_ends(domain):
    variation, random = Variation.of(domain), np.random.default_rng(0)
    points = domain._draw(30, random)
    for edited in (
        points,
        variation.tweaked(points, random),
        variation.redrawn(points, random.random(30), random),
    ):
        assert keys(domain, domain._decode(edited)) == edited.exact_keys()
    point, steps = points.point(1), 0
    while (simpler := variation.shrunk(point)).size:
        point, steps = simpler.point(min(1, simpler.size - 1)), steps + 1
        assert keys(domain, domain._decode(point)) == point.exact_keys()
        assert steps < 500


@each_kind
def test_any_labels_are_fitted_saved_and_exported(domain, tmp_path):
    values = domain.sample(16)
    labels = [zlib.crc32(repr(value).encode()) % 3 for value in values]
    seen = observe(domain, zip(values, labels, strict=True))
    save_observations(seen, tmp_path / "calls.jsonl")
    loaded = load_observations(tmp_path / "calls.jsonl")
    assert loaded == seen == observe(domain, loaded) == pickle.loads(pickle.dumps(seen))
    rules = learn(seen, effort=0)
    again = Certificate.from_json(rules.to_json())
    assert verify(rules, seen)
    assert str(again) == str(rules)
    assert again.predict(values) == list(map(exported(again), values)) == list(map(rules, values)) == labels


@each_kind
def test_each_feature_means_the_same_in_every_form(domain):
    values, shapes = domain.sample(25, seed=1), {}
    for feature, conditions in conditions_on(domain, values):
        shape = feature.expression.op, *(arg.op for arg in feature.expression.args[:2])
        if conditions and len(shapes.setdefault(shape, [])) < 2:
            shapes[shape].append(conditions[len(conditions) // 2])
    assert shapes
    for condition in (condition for conditions in shapes.values() for condition in conditions):
        rules = Certificate(domain, (False, True), False, (Rule((condition,), True),))
        said = rules.predict(values)
        assert list(map(exported(Certificate.from_json(rules.to_json())), values)) == said, condition
        assert verify(rules, observe(domain, zip(values, said, strict=True))), condition


@pytest.mark.parametrize("name", ["shapes", "ranges", "dict"])
def test_a_finite_one_lists_each_value_once(name):
    values = list(KINDS[name])
    assert len(set(keys(KINDS[name], values))) == len(values) == KINDS[name].count
    assert set(keys(KINDS[name], KINDS[name].sample(400))) == set(keys(KINDS[name], values))


def test_values_that_a_function_can_tell_apart_are_different_points():
    alike = [
        1,
        1.0,
        True,
        "1",
        [1],
        {"1": 1},
        0.0,
        -0.0,
        2**64,
        2**64 + 1,
        {"a": 0, "b": 0},
        {"b": 0, "a": 0},
    ]
    assert (
        len(set(keys(d.Json(), [*alike, "\ud83d\ude00", "\U0001f600", None, float("nan")]))) == len(alike) + 4
    )
    assert len(set(keys(KINDS["scalars"], [1, 1.0, True]))) == 3
    assert (
        len(
            set(
                keys(
                    d.Decimals(),
                    [Decimal("1.0"), Decimal("1.00"), Decimal(1) / 3, Decimal("0.3333333333333333")],
                )
            )
        )
        == 4
    )
    assert len(set(keys(d.Durations(), [timedelta(40_000, 0, n) for n in range(9)]))) == 9


def test_a_union_tells_its_options_by_class_even_when_loaded():
    Twin = attrs.make_class("Twin", {"radius": attrs.field(type=Literal[0, 1])})
    Twin.__annotations__ = {"radius": Literal[0, 1]}
    domain = d.of(Circle | Twin)
    rules = Certificate.from_json(
        learn(observe(domain, [(x, isinstance(x, Twin)) for x in domain])).to_json()
    )
    assert (rules(Twin(1)), rules(Circle(1)), rules.condition_count) == (True, False, 1)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: d.OneOf(d.Integers(0, 5), d.Integers(5, 9)), "cannot be told apart"),
        (lambda: d.OneOf(d.Nominal([3]), d.Integers()), "cannot be told apart"),
        (lambda: d.OneOf(d.Integers(), d.Json()), "take None"),
        (lambda: d.OneOf(d.Integers()), "at least two"),
        (lambda: d.Maybe(d.Json()), "None is a value"),
        (lambda: d.DictOf(d.Integers(), d.Integers()), "give max_size"),
        (lambda: d.SetOf(d.Json(), max_size=3).validate([[1]]), "unhashable type"),
        (lambda: d.Decimals(2, 1), "above hi"),
        (lambda: d.Decimals("x"), "cannot be an end"),
        (lambda: d.Durations(timedelta.max), "136 years"),
        (lambda: KINDS["dict"].validate([("a", True)]), "not a dict"),
        (lambda: KINDS["shapes"].validate(3), "not one of the options Circle, Square"),
        (lambda: KINDS["shapes"].validate(Circle(7)), "radius is 7"),
        (lambda: d.Decimals().validate(0.1), "not a finite Decimal"),
        (lambda: d.Durations().validate(5), "not a timedelta"),
        (lambda: d.Json().validate({1: 2}), "key 1 is not text"),
        (lambda: d.Json().validate([{3}]), "JSON does not"),
        (lambda: d.Json(allow_nan=False).validate([float("inf")]), "holds inf"),
        (lambda: d.Json(max_depth=1).validate([[0]]), "at most 1 levels"),
    ],
)
def test_bad_input_is_refused_with_its_cause(build, message):
    with pytest.raises(InputError, match=message):
        build()
