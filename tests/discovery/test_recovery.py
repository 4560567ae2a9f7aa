"""Functions of many kinds are recovered exactly, from no labels."""

import datetime
import itertools
from collections import Counter
from typing import Annotated, Literal

import pytest

from aether import discover, examples
from aether import domains as d

Flag = d.of(bool)


def conditions(found):
    return {frozenset(map(str, rule.conditions)) for rule in found.certificate.rules}


def assert_agrees(found, function, inputs):
    inputs = list(inputs)
    assert found.certificate.predict(inputs) == list(map(function, inputs))


def test_tic_tac_toe_with_its_sixteen_draws():
    found = discover(examples.legal, examples.Board, budget=390, seed=1)
    assert_agrees(found, examples.legal, examples.Board)
    assert len(found.observations) + Counter(c.purpose for c in found.calls)["repeat"] == found.queries == 390
    assert {"falsify", "discriminate", "explore"} <= {call.purpose for call in found.calls}
    assert not found.exact


def test_poker_with_its_four_royal_flushes():
    found = discover(examples.poker, examples.Hand, budget=200, seed=1)
    rare = [hand for hand, _ in examples.poker_examples(300)]
    assert_agrees(found, examples.poker, rare + examples.Hand.sample(5000))


def test_a_rare_fault_among_sixty_flags_a_number_and_a_set():
    fields = {f"f{i}": Flag for i in range(60)} | {
        "n": d.Integers(0, 10**6),
        "tags": d.SetOf(d.Nominal("abcd")),
    }
    found = discover(lambda x: x.f3 and not x.f44 and "c" in x.tags and x.n > 777_777, d.Record(fields), 250)
    spellings = [{frozenset({"f3", "not f44", "c in tags", cut})} for cut in ("n > 777777", "n >= 777778")]
    assert conditions(found) in spellings
    assert Counter(call.purpose for call in found.calls)["bisect"] <= 40


def test_a_check_that_fails_when_two_numbers_differ():
    def check(a: int, b: int):
        return "fails" if a != b else "passes"

    found = discover(check, budget=60)
    assert conditions(found) in ({frozenset({"a != b"})}, {frozenset({"a = b"})})


def test_a_check_that_fails_when_a_list_is_short():
    def check(xs: list[int], n: Annotated[int, range(20)]):
        return len(xs) < n

    found = discover(check, budget=100)
    assert conditions(found) in ({frozenset({"len(xs) < n"})}, {frozenset({"len(xs) >= n"})})


def test_a_threshold_on_a_difference_is_narrowed_to_one():
    def late(start: Annotated[int, range(10_000)], end: Annotated[int, range(10_000)]):
        return end - start > 1337

    found = discover(late, budget=100)
    assert_agrees(found, lambda x: late(*x), [(s, s + gap) for s in (0, 4000) for gap in range(1330, 1345)])


@pytest.mark.parametrize("function", [lambda t: t > 37.5, lambda t: t >= 37.5])
def test_a_real_threshold_gets_the_right_strictness(function):
    assert_agrees(discover(function, d.Reals(0, 100), budget=80), function, [37.4999, 37.5, 37.5001])


def test_a_date_and_a_missing_value():
    def applies(day: datetime.date, code: Literal["a", "b"] | None):
        return code is None and day >= datetime.date(2019, 3, 17)

    days = [datetime.date(2019, 3, day) for day in range(10, 25)]
    assert_agrees(discover(applies, budget=120), lambda x: applies(*x), itertools.product(days, ["a", None]))


def test_a_class_that_first_appears_midway():
    def kind(x):
        return "zero" if x.b == 0 and x.on else "low" if x.a < 500 else "high"

    domain = d.Record(a=d.Integers(0, 999), b=d.Integers(-(10**6), 10**6), on=Flag)
    known = [(x, kind(x)) for x in domain.sample(30)]
    assert {label for _, label in known} == {"low", "high"}
    found = discover(kind, domain, budget=150, known=known)
    edges = itertools.product((0, 499, 500, 999), (-1, 0, 1), (False, True))
    assert_agrees(found, kind, map(domain.validate, edges))


def test_two_labels_give_rules_that_stand_alone():
    domain = d.Record(dict.fromkeys("abcdefghijklmnopqrst", Flag))
    found = discover(lambda x: "fails" if (x.a and x.b) or x.c else "passes", domain, budget=120)
    assert found.certificate.independent
    assert found.certificate.default == "passes"
    assert conditions(found) == {frozenset("ab"), frozenset("c")}


def test_independent_rules_can_be_demanded_or_declined():
    def allowed(x):
        return (x.a or x.b or x.c) and not (x.d or x.e or x.f)

    domain = d.Record(dict.fromkeys("abcdefg", Flag))
    alone, shortest = (discover(allowed, domain, independent=wish).certificate for wish in (True, False))
    assert len({rule.label for rule in alone.rules}) == 1
    assert shortest.bits <= alone.bits
    assert alone.predict(domain) == shortest.predict(domain) == list(map(allowed, domain))
