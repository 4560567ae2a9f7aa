"""`ceiling`, `diagnose` and `occam_bound`."""

import math
import random

import pytest

from aether import InputError, Language, ceiling, diagnose, learn, learn_table, observe, occam_bound, tally
from aether import domains as d
from aether._language.language import WEIGHTS
from tests.worlds import DIE

THROWS = d.Vector(DIE, 6)


def seen(function, n, domain=THROWS):
    return observe(domain, [(x, function(x)) for x in domain.sample(n)])


def test_the_ceiling_counts_conflicts_and_blocks():
    limit = ceiling(tally(DIE, [(1, "a"), (1, "b"), (2, "a")], weights=[3, 1, 4]))
    assert (limit.n, limit.blocks, limit.errors, limit.accuracy) == (8, 2, 1, 7 / 8)


def test_features_that_cannot_see_the_answer_prove_the_type_wrong():
    observations, counts = seen(lambda x: x[0] > 3, 300), Language(without=WEIGHTS.keys() - {"counts"})
    diagnosis = diagnose(observations, language=counts)
    assert diagnosis.verdict == "wrong type"
    assert diagnosis.ceiling == ceiling(observations, language=counts)
    assert diagnosis.ceiling.errors > 0 == ceiling(observations).errors


@pytest.mark.parametrize(
    ("function", "n", "verdict"),
    [
        (lambda x: sum(x) > 21, 12, "too few labels"),
        (lambda x: sum(x) > 21, 400, "enough"),
        (lambda x: random.Random(str(x)).random() < 0.5, 150, "wrong type"),
    ],
)
def test_a_diagnosis(function, n, verdict):
    diagnosis = diagnose(seen(function, n))
    assert diagnosis.verdict == verdict
    assert str(diagnosis).startswith(f"{verdict}: ")


@pytest.mark.parametrize("function", [ceiling, diagnose])
def test_a_contradiction_is_refused(function):
    with pytest.raises(InputError, match="a Contradiction is not observations"):
        function(observe(DIE, [(1, "a"), (1, "b")]))


def test_with_no_error_the_occam_bound_is_the_classical_one():
    observations = seen(lambda x: x[0] > x[1], 400)
    certificate = learn(observations, effort=0)
    for confidence in (0.5, 0.99):
        chance = (1 - occam_bound(certificate, confidence=confidence)) ** len(observations)
        assert chance == pytest.approx(2**-certificate.bits * (1 - confidence))


def test_with_errors_the_occam_bound_holds_the_binomial_tail_down():
    draw = random.Random(0)
    pairs = [(x, (x[0] > 3) != (draw.random() < 0.1)) for x in THROWS.sample(500)]
    certificate = learn(tally(THROWS, pairs), effort=0)
    bound, errors = occam_bound(certificate), len(certificate.exceptions(*zip(*pairs, strict=True)))
    tail = sum(math.comb(500, k) * bound**k * (1 - bound) ** (500 - k) for k in range(errors + 1))
    assert 0.1 < bound < 0.25
    assert tail <= 0.05 * 2**-certificate.bits


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: occam_bound(learn_table({"a": [1, 2]}, ["x", "y"])), "inferred from the same rows"),
        (lambda: occam_bound(learn(tally(DIE, [(1, "a")], weights=[0.5]))), "not weights"),
        (lambda: occam_bound(learn(tally(DIE, [(1, "a")])), confidence=1), "confidence is 1"),
    ],
)
def test_no_bound_is_given_where_none_holds(call, message):
    with pytest.raises(InputError, match=message):
        call()
