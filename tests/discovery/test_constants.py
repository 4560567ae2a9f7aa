"""The numbers that a function names are tried, and nothing else of its code is used."""

from functools import cache, partial

import pytest

from aether import compare, discover
from aether import domains as d
from aether._discovery.constants import numbers_in

LIMIT = 731_000
BANDS = [(2_000, "letter"), (30_000.5, "parcel")]


class Lazy:
    @property
    def __class__(self):
        raise RuntimeError("not configured")


SETTINGS = Lazy()


def is_heavy(grams):
    return grams > LIMIT


@cache
def band(grams, spare=None):
    return spare and SETTINGS, is_heavy(grams), [name for top, name in BANDS if grams in (top, -77)]


def test_numbers_come_from_code_globals_tables_and_helpers():
    assert set(numbers_in([partial(band, spare=None), None, len])) == {731_000, 2_000, 30_000.5, -77}


@pytest.mark.parametrize("seed", range(3))
def test_a_comparison_finds_a_boundary_that_moved_by_one(seed):
    def old(grams: int, member: bool, express: bool):
        return member and not express and grams <= 41_387

    def new(grams: int, member: bool, express: bool):
        return member and not express and grams < 41_387

    rules = compare(old, new, budget=120, seed=seed).certificate
    inputs = [(41_386, True, False), (41_387, True, False), (41_387, False, False), (41_388, True, False)]
    assert rules.predict(inputs) == ["same", "True -> False", "same", "same"]


def test_a_number_outside_the_domain_or_excluded_is_not_asked():
    found = discover(lambda n: n in (500, 777, 5_000), d.Integers(0, 4_999), 100, where=lambda n: n != 500)
    asked = {call.point for call in found.calls}
    assert 777 in asked and not asked & {500, 5_000}
