"""A rule is only as good as its words: each condition must test what its text says."""

import random
from functools import cache
from typing import Annotated

import numpy as np
import pytest

from aether import Certificate, discover, learn, observe
from aether import domains as d
from aether._language.evaluator import Evaluator
from aether._language.features import Flag, is_whole, span_of
from aether.domains._base import encode
from tests.rules.reader import Reader, constants_of, plain
from tests.worlds import DIE, WORLDS, conditions_on


@cache
def conditions(world):
    return conditions_on(WORLDS[world], WORLDS[world].sample(200))


@pytest.mark.parametrize("world", WORLDS)
def test_each_condition_tests_what_it_says(world):
    domain, draw = WORLDS[world], random.Random(0)
    values, constants = domain.sample(300, seed=1), constants_of(domain)
    readers = [Reader(plain(domain, value), constants) for value in values]
    evaluate, checked = Evaluator(encode(domain, values)), 0
    for _, tests in conditions(world):
        for condition in draw.sample(tests, min(len(tests), 3)):
            holds = condition._holds(evaluate)
            # Both outcomes are tried, however rare one of them is.
            for row in [*np.flatnonzero(holds)[:4], *np.flatnonzero(~holds)[:4]]:
                checked += 1
                assert readers[row].holds(condition.text) == holds[row], (condition.text, values[row])
    assert checked > 40


@pytest.mark.parametrize("world", WORLDS)
def test_one_text_has_one_meaning(world):
    evaluate, meanings = Evaluator(encode(WORLDS[world], WORLDS[world].sample(300, seed=1))), {}
    for _, tests in conditions(world):
        for condition in tests:
            mask = condition._holds(evaluate).tobytes()
            assert meanings.setdefault(condition.text, mask) == mask, condition.text


@pytest.mark.parametrize("world", WORLDS)
def test_features_stay_on_their_scales(world):
    # "<= the least value" is printed and tested as "= the least value", which needs the true ends.
    evaluate = Evaluator(encode(WORLDS[world], WORLDS[world].sample(5000)))
    for feature, _ in conditions(world):
        values, (lo, hi) = evaluate(feature.expression), span_of(feature.scale)
        values = values[~np.isnan(values)]
        assert (values >= lo).all(), feature.name
        assert isinstance(feature.scale, Flag) or (values <= hi).all(), feature.name
        assert not is_whole(feature.scale) or (values % 1 == 0).all(), feature.name


@pytest.mark.parametrize(
    ("check", "words"), [(lambda n: n % 4 != 0, "x mod 4 != 0"), (lambda n: n > 60, "x = 61")]
)
def test_a_cut_at_the_end_of_a_scale_reads_as_an_equality(check, words):
    domain = d.Integers(1, 61)
    rules = learn(observe(domain, [(n, check(n)) for n in domain]), independent=True, default=False)
    assert str(rules.rules[0]) == f"True if {words}"


def test_rules_call_a_lone_parameter_by_its_name():
    def is_long(rolls: Annotated[list[int], d.ListOf(DIE, max_size=3)]):
        return sum(rolls) > 9

    def is_leap(year: Annotated[int, range(1901, 2000)]):
        return year % 4 == 0

    for function, words in ((is_long, "sum(rolls)"), (is_leap, "year mod 4")):
        rules = discover(function, budget=120).certificate
        loaded = Certificate.from_json(rules.to_json())
        assert words in str(rules)
        assert str(loaded) == str(rules)
        assert Certificate.from_text(str(rules), loaded.domain, labels=rules.labels).predict(
            list(rules.domain)
        ) == list(map(function, rules.domain))
