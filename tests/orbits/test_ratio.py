import copy
import operator
import pickle
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from aether import Ratio
from aether._errors import InputError

COMPARISONS = [operator.lt, operator.le, operator.eq, operator.ne, operator.ge, operator.gt]
PAIRS = list(product(range(-2, 5), range(1, 5)))


@pytest.mark.parametrize("compare", COMPARISONS)
def test_compares_as_a_fraction_does(compare):
    for a, b in product(PAIRS, PAIRS):
        assert compare(Ratio(*a), Ratio(*b)) is compare(Fraction(*a), Fraction(*b))
    others = [0, 1, True, np.int64(2), Fraction(2, 3), 0.5, 1 / 3, float("inf"), float("nan")]
    for a, other in product(PAIRS, others):
        assert compare(Ratio(*a), other) == compare(Fraction(*a), other)
        assert compare(other, Ratio(*a)) == compare(other, Fraction(*a))


def test_converts_and_hashes_as_a_fraction_does():
    for pair, convert in product(PAIRS, [hash, bool, float]):
        assert convert(Ratio(*pair)) == convert(Fraction(*pair))


def test_is_exact_where_floats_and_int64_are_not():
    big = 2**62
    assert Ratio(big - 1, big) < 1.0
    assert Ratio(np.int64(big - 1), np.int64(big)) > Ratio(np.int64(big - 2), np.int64(big - 1))
    assert Ratio(big, 3) < np.int64(big)
    assert float(Ratio(10**400, 4 * 10**400)) == 0.25


def test_keeps_its_counts():
    rate = Ratio(2, 8)
    assert (str(rate), f"{rate}", f"{rate:.1%}") == ("2/8", "2/8", "25.0%")
    for twin in (rate, copy.deepcopy(rate), pickle.loads(pickle.dumps(rate))):
        assert (twin.numerator, twin.denominator) == (2, 8)


def test_is_not_comparable_with_other_things():
    assert Ratio(1, 2) != "1/2"
    with pytest.raises(TypeError):
        operator.lt(Ratio(1, 2), None)


@pytest.mark.parametrize("denominator", [0, -3])
def test_refuses_a_denominator_below_one(denominator):
    with pytest.raises(InputError, match=f"denominator {denominator} is not positive"):
        Ratio(1, denominator)


def test_refuses_a_float_count():
    with pytest.raises(TypeError):
        Ratio(0.5, 1)
