"""The Occam bound.

A certificate of b bits is given the share 2^-b of the risk. Kraft's inequality adds the shares up to 1 at
most, so the bound holds for whichever certificate the observations lead to.
"""

import math
from itertools import product

import numpy as np
import pytest

from aether import Certificate, Rule, learn, observe, occam_bound
from aether import domains as d
from aether._language.conditions import Condition
from aether._language.points import point_condition
from aether.domains._base import encode
from proofs.theorem import Evidence, exhaustive, theorem

OCCAM = "Occam: the true error rate exceeds the bound with a chance of at most 1 − confidence"

DIGIT = d.Integers(0, 9)
SIZES, PRICES, CONFIDENCES = (*range(1, 13), 40), (0.5, 6.0), (0.5, 0.95)


def certificate(n, errors, price):
    """One rule of that price. Half of the observations, and of the errors, fall to the default."""
    test = point_condition(DIGIT, encode(DIGIT, [3]))
    right, wrong = (n - errors) // 2, errors // 2
    rule = Rule((Condition(test.feature, test.operator, test.constants, price),), "b", (wrong, right))
    return Certificate(DIGIT, ("a", "b"), "a", (rule,), (n - errors - right, errors - wrong))


def worst_chance(bound, n, price, confidence):
    """The greatest chance, over all true rates, that the bound is too low; as a multiple of its share.

    It is greatest just above one of the n + 1 values that the bound can take.
    """
    bounds = [bound(certificate(n, errors, price), confidence=confidence) for errors in range(n + 1)]
    chances = [
        sum(math.comb(n, k) * rate**k * (1 - rate) ** (n - k) for k in range(n + 1) if bounds[k] <= rate)
        for rate in bounds
        if rate < 1
    ]
    return max(chances, default=0) / ((1 - confidence) * 2 ** -certificate(n, 0, price).bits)


@theorem(OCCAM)
def test_each_certificate_fails_within_its_share():
    cases = list(product(SIZES, PRICES, CONFIDENCES))
    for case in cases:  # with no error the share is used up, so the bound is no looser than it must be
        assert worst_chance(occam_bound, *case) == pytest.approx(1, abs=1e-6), case
    assert len(cases) == 52
    return exhaustive("every count of errors and every true rate, n ≤ 12 and n = 40", len(cases))


@theorem(OCCAM)
def test_rules_that_memorise_coin_flips_are_not_believed():
    domain = d.Vector(d.of(bool), 24)
    for seed in range(10):
        flips = np.random.default_rng(seed).integers(0, 2, 30).tolist()
        rules = learn(observe(domain, zip(domain.sample(30, seed=seed), flips, strict=True)), effort=0.1)
        assert occam_bound(rules) >= 0.5
    return Evidence("checked on exact fits of coin flips")


def without_bits(rules, confidence):
    return occam_bound(rules, confidence=1 - min((1 - confidence) * 2**rules.bits, 0.999))


@pytest.mark.parametrize(
    "broken",
    [
        without_bits,
        lambda rules, confidence: occam_bound(rules, confidence=0.5),
        lambda rules, confidence: 0.99 * occam_bound(rules, confidence=confidence),
        lambda rules, confidence: occam_bound(certificate(40, 0, 6.0), confidence=confidence),
    ],
)
def test_a_broken_bound_is_noticed(broken):
    assert worst_chance(broken, 40, 6.0, 0.95) > 1.01
