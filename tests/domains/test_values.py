"""Every domain validates, counts, samples and enumerates its values."""

import datetime
import math
import pickle
from collections import Counter
from decimal import Decimal
from itertools import combinations, combinations_with_replacement, islice, product

import numpy as np
import pandas as pd
import pytest

from aether import Contradiction, DomainError, observe
from aether import domains as d
from tests.worlds import BIT, DIE, WORLDS

ABC = d.Nominal("abc")
PAIR = d.Record(letter=ABC, on=d.Maybe(BIT))
PAIRS = list(product("abc", [None, False, True]))
NEW_YEAR = datetime.date(2024, 1, 1)


def up_to(longest, ways):
    return [value for length in range(longest + 1) for value in ways(length)]


FINITE = [
    (ABC, "abc"),
    (d.Ordinal([3, 1, 2]), [3, 1, 2]),
    (d.Cyclic("nesw"), "nesw"),
    (d.Integers(-2, 2), range(-2, 3)),
    (d.Integers(7, 7), [7]),
    (d.Dates(NEW_YEAR, datetime.date(2024, 1, 2)), [NEW_YEAR, datetime.date(2024, 1, 2)]),
    (d.Dates(0, 1, "s"), [datetime.datetime(1970, 1, 1, second=second) for second in (0, 1)]),
    (d.Maybe(ABC), [None, *"abc"]),
    (d.Maybe(d.Maybe(ABC)), [None, *"abc"]),
    (PAIR, PAIRS),
    (d.Maybe(PAIR), [None, *PAIRS]),
    (d.Vector(ABC, 3), product("abc", repeat=3)),
    (d.Grid(BIT, 2, 3), product(product([False, True], repeat=3), repeat=2)),
    (d.ListOf(ABC, max_size=3), up_to(3, lambda n: product("abc", repeat=n))),
    (d.ListOf(d.Nominal("a"), max_size=2), [(), ("a",), ("a", "a")]),
    (d.ListOf(d.Maybe(BIT), max_size=2), up_to(2, lambda n: product([None, False, True], repeat=n))),
    (d.BagOf(DIE, size=3), combinations_with_replacement(range(1, 7), 3)),
    (d.BagOf(PAIR, max_size=2), up_to(2, lambda n: combinations_with_replacement(PAIRS, n))),
    (d.SetOf(PAIR, size=3), map(frozenset, combinations(PAIRS, 3))),
    (d.SetOf(ABC), map(frozenset, up_to(3, lambda n: combinations("abc", n)))),
    (d.SetOf(DIE, max_size=2), map(frozenset, up_to(2, lambda n: combinations(range(1, 7), n)))),
    (d.SetOf(BIT, max_size=9), map(frozenset, [(), [False], [True], [False, True]])),
    (
        d.SetOf(d.SetOf(BIT), size=3),
        map(frozenset, combinations(map(frozenset, [(), [False], [True], [False, True]]), 3)),
    ),
    (d.Table(d.BagOf(BIT, 2), ["p", "q"]), [{"p": p, "q": q} for p, q in [(0, 0), (0, 1), (1, 1)]]),
]
FINITE = [(domain, list(values)) for domain, values in FINITE]
ENDLESS = [
    *(kind(*ends) for kind in (d.Integers, d.Reals, d.Dates) for ends in [(), (5, None), (None, -5)]),
    d.Integers(2**53 - 9),
    d.Reals(-1.6e308, 1.6e308),
    d.Reals(0.1, 0.1),
    d.Dates(unit="s"),
    d.SetOf(d.Integers(0), size=200),
    d.BagOf(d.Maybe(d.Reals()), max_size=3),
]


@pytest.mark.parametrize(("domain", "expected"), FINITE)
def test_a_finite_domain_lists_counts_and_samples_its_values(domain, expected):
    assert list(domain) == expected
    assert domain.count == len(expected)
    assert [domain.validate(value) for value in expected] == expected
    sampled = domain.sample(4000)
    assert all(value in expected for value in sampled)
    assert all(value in sampled for value in expected)


@pytest.mark.parametrize("domain", [*ENDLESS, *WORLDS.values()])
def test_samples_are_seeded_and_in_the_domain(domain):
    sampled = domain.sample(60, seed=3)
    assert [domain.validate(value) for value in sampled] == sampled == domain.sample(60, seed=3)
    assert pickle.loads(pickle.dumps((domain, sampled))) == (domain, sampled)
    assert domain == d.Reals(0.1, 0.1) or sampled != domain.sample(60, seed=4)
    assert domain.sample(0) == []


@pytest.mark.parametrize("domain", ENDLESS)
def test_an_endless_domain_has_no_count_and_no_list(domain):
    assert domain.count is None
    with pytest.raises(DomainError, match="use sample"):
        iter(domain)


@pytest.mark.parametrize(
    "domain", [d.SetOf(DIE, size=3), d.SetOf(d.Integers(1, 9), size=2), d.Vector(ABC, 3)]
)
def test_sets_and_vectors_are_sampled_evenly(domain):
    counts, each = Counter(domain.sample(1000 * domain.count)), 1000
    assert len(counts) == domain.count
    assert all(abs(count - each) < 5 * math.sqrt(each) for count in counts.values())


def test_a_set_that_cannot_be_drawn_says_so():
    with pytest.raises(DomainError, match="2 different members"):
        d.SetOf(d.Reals(1, 1), size=2).sample(1)


def test_large_domains_are_counted_exactly_and_listed_lazily():
    assert d.SetOf(d.Integers(1, 50_000)).count == 2**50_000
    assert d.ListOf(BIT, max_size=50_000).count == 2**50_001 - 1
    assert d.BagOf(BIT, max_size=50_000).count == math.comb(50_002, 2)
    assert list(islice(d.Vector(DIE, 20), 2)) == [(1,) * 20, (1,) * 19 + (2,)]
    assert list(d.Integers(0, 70_000)) == list(range(70_001))


@pytest.mark.parametrize(
    ("domain", "given", "standard"),
    [
        (DIE, np.int8(3), 3),
        (DIE, 3.0, 3),
        (d.Reals(), Decimal("0.5"), 0.5),
        (d.Reals(), -math.inf, -math.inf),
        (ABC, np.str_("a"), "a"),
        *((d.Maybe(DIE), missing, None) for missing in (None, math.nan, pd.NA, pd.NaT)),
        (d.Dates(), datetime.datetime(2024, 1, 1, 23, 59), NEW_YEAR),
        (d.Dates(), pd.Timestamp("2023-12-31 23:00-05:00"), NEW_YEAR),
        (d.Dates(), np.datetime64("2024-01-01", "ns"), NEW_YEAR),
        (d.Vector(ABC, 2), "ba", ("b", "a")),
        (d.Vector(DIE, 2), iter([2, 1]), (2, 1)),
        (d.Grid(DIE, 1, 2), np.array([[2, 1]]), ((2, 1),)),
        (d.BagOf(DIE, size=3), [5, 1, 5], (1, 5, 5)),
        (d.BagOf(d.Maybe(d.Reals()), size=2), [-math.inf, None], (None, -math.inf)),
        (d.SetOf(DIE), range(1, 3), frozenset({1, 2})),
    ],
)
def test_input_is_put_in_standard_form(domain, given, standard):
    value = domain.validate(given)
    assert (value, type(value)) == (standard, type(standard))


def test_a_record_is_read_by_name_where_there_are_names():
    swapped = d.Record(on=d.Maybe(BIT), letter=ABC).validate((True, "b"))
    for given in (("b", True), ["b", True], {"on": True, "letter": "b", "extra": 1}, swapped):
        assert PAIR.validate(given)._asdict() == {"letter": "b", "on": True}
    awkward = d.Record({"first name": ABC, "class": DIE, "count": DIE})
    assert awkward.validate({"count": 2, "class": 1, "first name": "a"}) == ("a", 1, 2)


def test_a_set_of_categories_gets_one_order():
    assert d.Nominal({"b", "c", "a"}) == ABC != d.Ordinal("abc")


def test_rows_that_hold_one_bag_are_one_value():
    throws = d.Table(d.BagOf(DIE, size=2), ["first", "second"])
    assert isinstance(observe(throws, [((1, 2), "won"), ((2, 1), "lost")]), Contradiction)


NESTED = d.Record(team=d.ListOf(d.Maybe(d.Record(dice=d.Vector(DIE, 2))), max_size=3))


@pytest.mark.parametrize(
    ("domain", "value", "message"),
    [
        (ABC, "z", "x is 'z', not one of ['a', 'b', 'c']"),
        (ABC, ["a"], "x is ['a'], not one of"),
        (ABC, None, "x is None, not one of"),
        (DIE, 7, "x is 7, not a whole number from 1 to 6"),
        (DIE, 1.5, "x is 1.5, not a whole number"),
        (DIE, "3", "x is '3', not a number"),
        (d.Integers(), 2.0**53, "give an int"),
        (d.Reals(), 10**400, "too large for a double"),
        (d.Reals(), math.nan, "x is nan, not a number"),
        (d.Reals(0, 1), 1.0000001, "not a number from 0 to 1"),
        (d.Dates(), "2024-01-01", "not a date"),
        (d.Dates(NEW_YEAR), datetime.date(2023, 1, 1), "not a date in the domain's range"),
        (PAIR, {"letter": "a"}, "lacks the field 'on'"),
        (PAIR, ("a",), "does not have the fields letter, on"),
        (PAIR, np.array(3), "lacks the field 'letter'"),
        (PAIR, ("a", 2), "on is 2, not one of"),
        (d.Grid(DIE, 2, 2), [[1, 1], [9, 1]], "x[1][0] is 9"),
        (d.Grid(DIE, 2, 2), [[1, 1], [1]], "x[1] is [1], which should have 2 members"),
        (d.Vector(DIE, 2), {1, 2}, "has no order"),
        (d.Vector(DIE, 2), np.array(3), "not a sequence"),
        (d.Vector(DIE, 2), {1: 1, 2: 2}, "not a sequence"),
        (d.ListOf(DIE, max_size=2), iter(lambda: 1, 0), "at most 2 members"),
        (d.SetOf(DIE, size=2), [1, 1], "repeats a member"),
        (d.SetOf(d.Maybe(DIE)), [None, 1, None], "repeats a member"),
        (NESTED, {"team": [None, {"dice": (1, 2)}, {"dice": (1, 0)}]}, "team[2].dice[1] is 0"),
        (d.Table(PAIR, ["p", "q"]), {"p": "z", "q": None}, "p is 'z'"),
    ],
)
def test_a_value_outside_is_refused_with_its_path(domain, value, message):
    assert value not in domain
    with pytest.raises(DomainError) as refusal:
        domain.validate(value)
    assert message in str(refusal.value)


def test_a_refusal_in_a_batch_says_which_value():
    teams = [[], [None], [{"dice": (1, 1)}, None, {"dice": (7, 1)}], []]
    with pytest.raises(DomainError, match=r"value 3 of 4: team\[2].dice\[0] is 7"):
        observe(NESTED, [({"team": team}, 0) for team in teams])


def nested(depth):
    return d.Vector(nested(depth - 1), 1) if depth else DIE


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: d.Nominal([]), "at least one value"),
        (lambda: d.Nominal("aa"), "each value once"),
        (lambda: d.Nominal([1, None]), "d.Maybe"),
        (lambda: d.Nominal([[1]]), "hashable"),
        (lambda: d.Nominal(range(10**12)), "use d.Integers"),
        (lambda: d.Ordinal("ab", top_also_low="no"), "neither true nor false"),
        (lambda: d.Integers(2, 1), "above hi"),
        (lambda: d.Integers(0.5), "cannot be an end"),
        (lambda: d.Integers(False), "cannot be an end"),
        (lambda: d.Integers(0, 10**301), "cannot be an end"),
        (lambda: d.Reals(math.nan), "cannot be an end"),
        (lambda: d.Dates(unit="h"), "unit is 'h'"),
        (lambda: d.Record(), "at least one field"),
        (lambda: d.Record(DIE), "as keywords"),
        (lambda: d.Record(age=int), "not a domain"),
        (lambda: d.Vector(DIE, 0), "n is 0"),
        (lambda: d.Grid(DIE, 2, 2.0), "columns is 2.0"),
        (lambda: d.BagOf(DIE), "give size or max_size"),
        (lambda: d.SetOf(d.Reals()), "give size or max_size"),
        (lambda: d.SetOf(DIE, size=2, max_size=3), "not both"),
        (lambda: d.SetOf(DIE, max_size="3"), "max_size is '3'"),
        (lambda: d.SetOf(DIE, size=7), "no set holds 7 of 6"),
        (lambda: d.Table(PAIR, ["p"]), "name one column for each"),
        (lambda: d.Table(PAIR, "pq"), "give a list of names"),
        (lambda: d.Table(d.SetOf(BIT), ["n", "p", "q"]), "fixed size"),
        (lambda: DIE.sample(-1), "n is -1"),
        (lambda: nested(17), "16 deep"),
        (lambda: d.Grid(nested(15), 1, 1), "16 deep"),
        (lambda: d.Grid(DIE, 10**6, 10**6), "the limit is 100,000"),
        (lambda: d.Vector(d.Vector(DIE, 1000), 101), "the limit is 100,000"),
        (lambda: d.SetOf(d.Integers(0, 10**15)), "the limit is 100,000"),
    ],
)
def test_a_domain_that_cannot_be_built_is_refused(build, message):
    with pytest.raises(DomainError, match=message):
        build()


def test_the_limits_themselves_are_allowed():
    assert nested(16).count == 6
    assert len(d.Vector(DIE, 100_000).sample(1)[0]) == 100_000


def test_many_records_decode_like_few():
    card = d.Record(rank=d.Ordinal("123"), suit=d.Nominal("ch"))
    codes = card._draw(200, np.random.default_rng(0))
    assert card._decode(codes) == [card._decode(codes.point(at))[0] for at in range(200)]
