"""An open range is tried where programs often go wrong."""

import math
import sys
from typing import Annotated

import pytest

from aether import discover
from aether import domains as d


def asked(domain, budget=120):
    return [call.point for call in discover(lambda x: True, domain, budget).calls]


def test_whole_numbers_are_tried_at_the_ends_of_their_types():
    assert set(asked(d.Integers())) >= {0, 1, -1, 2**31 - 1, 2**31, -(2**31), 2**63, -(2**63), -(2**63) - 1}


def test_floats_are_tried_tiny_huge_and_infinite():
    assert set(asked(d.Reals())) >= {0, 1, -1, 5e-324, sys.float_info.max, math.inf, -math.inf}


def test_no_edge_lies_outside_the_domain():
    found = asked(d.Record(n=d.Integers(5), size=d.Maybe(d.Reals(None, 0)), few=d.Integers(0, 9)), 200)
    assert all(n >= 5 and (size or 0) <= 0 and 0 <= few <= 9 for n, size, few in found)
    assert any(n == 2**63 for n, _, _ in found)
    assert any(size == -math.inf for _, size, _ in found)


@pytest.mark.parametrize("limit", [2**31, 5 * 10**12, 2**63])
def test_an_overflow_is_located_exactly(limit):
    rules = discover(lambda n: n >= limit, d.Integers(), 200).certificate
    assert rules.predict([0, limit - 1, limit, 2 * limit]) == [False, False, True, True]


def test_a_square_that_overflows_is_explained():
    rules = discover(lambda x: x**2 > 0, d.Reals(1), 200, catch=OverflowError).certificate
    assert rules.predict([1e154, 1.4e154, 1e300]) == [True, "raises OverflowError", "raises OverflowError"]


def test_a_float_says_that_it_leaves_nan_out():
    assert d.of(float).assumptions == ("x is not NaN",)
    assert d.of(Annotated[float, (0, None)]).assumptions == ()
