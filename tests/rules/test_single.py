"""One value gets the label, or the refusal, that it gets in a batch."""

import dataclasses
import datetime
import enum
import math
import random

import numpy as np
import pytest

from aether import Certificate, InputError, Rule, learn, learn_table, observe
from aether import domains as d
from tests.worlds import WORLDS, conditions_on

ODD = [None, math.nan, math.inf, -1, 7, 2.5, 3.0, True, 10**30, "admin", "ADMIN", "", b"a", [], [1, 1], {}]
ODD += [datetime.date(1999, 1, 1), datetime.datetime(2024, 1, 5, 1), np.int8(2), np.float32(0.1)]


def outcome(predict, x):
    try:
        return predict(x)
    except InputError as error:
        return str(error)


def spoilt(value, draw):
    """The value with one part replaced, dropped or repeated, or in another container."""
    if isinstance(value, dict):
        return dict(zip(value, spoilt(tuple(value.values()), draw) or (), strict=False))
    if not isinstance(value, tuple | frozenset) or not value:
        return draw.choice(ODD)
    parts, at = list(value), draw.randrange(len(value))
    parts[at : at + 1] = draw.choice([[spoilt(parts[at], draw)]] * 4 + [[], [parts[at]] * 2, [parts[0]]])
    if hasattr(value, "_fields") and draw.random() < 0.3:
        return dict(zip(value._fields, parts, strict=False))
    return draw.choice([tuple, list])(parts)


def assert_alike(rules, values):
    draw = random.Random(0)
    for x in [*values, *(spoilt(x, draw) for x in values * 2)]:
        assert outcome(rules, x) == outcome(lambda x: rules.predict([x])[0], x), x


@pytest.mark.parametrize("world", WORLDS)
def test_values_inside_and_outside_a_declared_domain(world):
    domain, draw = WORLDS[world], random.Random(0)
    values = domain.sample(30)
    tests = [draw.choice(tests) for _, tests in conditions_on(domain, values) if tests]
    rules = tuple(Rule(tuple(draw.choices(tests, k=2)), label) for label in range(1, 9))
    assert_alike(Certificate(domain, tuple(range(9)), 0, rules), values)


def test_rows_of_an_inferred_table():
    rows = [{"n": n % 9, "role": ["admin", "guest"][n % 2], "id": f"r{n}"} for n in range(90)]
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    assert_alike(learn_table(columns, [row["n"] > 3 and row["role"] != "admin" for row in rows]), rows)


def test_a_plain_value_does_not_go_through_numpy(monkeypatch):
    colour, mood = enum.Enum("Colour", "RED BLUE"), enum.Enum("Mood", "GLAD SAD")
    item = dataclasses.make_dataclass("Item", [("colour", colour), ("on", bool)], frozen=True)
    pairs = [(x, mood.GLAD if x.on and x.colour is colour.RED else mood.SAD) for x in d.of(item)]
    rules = learn(observe(d.of(item), pairs))
    monkeypatch.setattr(Certificate, "predict", None)
    assert all(rules(x) is label for x, label in pairs)
    assert all(Certificate.from_json(rules.to_json())(x) == label for x, label in pairs)


def test_categories_that_cannot_be_exported_are_still_predicted():
    domain = d.Nominal([len, abs])
    assert list(map(learn(observe(domain, [(len, 0), (abs, 1)])), domain)) == [0, 1]
