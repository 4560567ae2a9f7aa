"""Schema files: what is written is read back, and nothing else gets past the loader."""

import datetime
import enum
import json
import math
import random
from decimal import Decimal

import pytest

from aether import FormatError, InputError
from aether import domains as d
from aether.domains._schema import domain_to_data
from tests.damage import damaged
from tests.worlds import DIE, WORLDS

Colour = enum.Enum("Colour", "RED BLUE")
ODD_VALUES = d.Nominal(
    [
        *("é\n", 2, 0.5, True, math.inf, 10**30, b"\0", Decimal("0.10"), Colour.RED, (1, ("a", None))),
        *(frozenset("ab"), datetime.date(2024, 1, 1), datetime.datetime(2024, 1, 1, tzinfo=datetime.UTC)),
    ]
)
DOMAINS = [
    *WORLDS.values(),
    ODD_VALUES,
    d.Dates(0, unit="s"),
    d.Table(d.BagOf(DIE, 2), ["p", "q"], open=True),
]


@pytest.mark.parametrize("domain", DOMAINS)
def test_a_domain_is_read_back(domain):
    text = json.dumps(domain_to_data(domain), allow_nan=False)
    assert (
        d.from_json(text) == domain == d.from_json(text.encode("utf-8-sig")) == d.from_json("\ufeff" + text)
    )
    assert hash(d.from_json(text)) == hash(domain)


def test_a_saved_enum_takes_the_real_members():
    loaded = d.from_json(json.dumps(domain_to_data(d.of(Colour))))
    assert Colour.BLUE in loaded
    assert enum.Enum("Mood", "BLUE").BLUE not in loaded


def test_a_value_with_no_saved_form_is_named():
    with pytest.raises(InputError, match="1j cannot be saved"):
        domain_to_data(d.Nominal([1j]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not JSON"),
        ('{"type": "Integers", "lo": 1', "cut short"),
        (b"\xff\x00\xff", "cannot be read"),
        ("[]", "not a domain"),
        ('{"type": "Words"}', "must be one of BagOf"),
        ('{"type": "Integers", "low": 1}', "Integers has no 'low'; it takes lo, hi"),
        ('{"type": "Nominal"}', "values"),
        ('{"type": "Nominal", "values": "red"}', "give a list"),
        ('{"type": "Nominal", "values": [["a"]]}', "not a value"),
        ('{"type": "Ordinal", "values": [1], "top_also_low": "false"}', "neither true nor false"),
        ('{"type": "Record", "fields": []}', "an object of domains"),
        ('{"type": "Vector", "element": {"type": "Reals"}, "n": 1000000000000}', "the limit is 100,000"),
        ('{"type": "Maybe", "inner": ' * 30 + "{}" + "}" * 30, "16 deep"),
        ("[" * 100_000, "cannot be read"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_a_bad_schema_is_refused_with_its_cause(text, message):
    with pytest.raises(FormatError, match=message):
        d.from_json(text)


def test_a_damaged_schema_is_refused_or_is_a_working_domain(rounds=2500):
    draw, saved, loaded = random.Random(0), list(map(domain_to_data, DOMAINS)), 0
    for _ in range(rounds):
        try:
            domain = d.from_json(json.dumps(damaged(draw.choice(saved), draw)))
        except FormatError:
            continue
        loaded += 1
        assert d.from_json(json.dumps(domain_to_data(domain), allow_nan=False)) == domain
        assert all(value in domain for value in domain.sample(3)), domain
    assert rounds / 50 < loaded < rounds / 2
