"""A discovery keeps to its budget and its constraint, and claims no more than it has shown."""

import dataclasses
import functools
import zlib
from typing import Annotated

import pytest

from aether import Contradiction, InputError, discover
from aether import domains as d
from aether._discovery.discovered import checks_needed, error_bound

Pair = d.Record(a=d.Integers(0, 999), b=d.Integers(0, 999))


def above(x):
    return x.a > x.b


def noise(x):
    return zlib.crc32(repr(x).encode()) % 2


def logged(function):
    def call(x):
        call.points.append(x)
        return function(x)

    call.points = []
    return call


@pytest.mark.parametrize("budget", [1, 2, 13, 70])
def test_every_call_is_counted_and_only_repeats_are_repeated(budget):
    known = [(x, above(x)) for x in Pair.sample(5)]
    found = discover(function := logged(above), Pair, budget, known)
    assert function.points == [call.point for call in found.calls]
    repeats = sum(call.purpose == "repeat" for call in found.calls)
    assert len({*function.points, *dict(known)}) == len(found.observations) == budget + 5 - repeats
    assert repeats <= 4
    assert (found.queries, found.stopped) == (budget, "budget")


def test_a_seed_fixes_the_calls():
    first, again, other = (discover(above, Pair, budget=30, seed=seed).calls for seed in (3, 3, 4))
    assert first == again != other


def test_exact_takes_every_input():
    domain = d.Integers(0, 39)
    whole, short = (discover(lambda n: n > 20, domain, budget=budget) for budget in (500, 39))
    assert (whole.stopped, whole.queries, whole.error_bound) == ("exact", 40 + 8, 0)
    assert not short.exact
    assert "exact" in whole.verdict and "exact" not in short.verdict


def test_a_bound_comes_from_the_last_calls_with_the_rules_fixed():
    rules = {}
    found = discover(above, Pair, budget=150, watch=lambda s: rules.update({s.queries: s.certificate.rules}))
    assert [call.purpose for call in found.calls[-found.checks :]] == ["check"] * found.checks
    assert [rule.conditions for rule in rules[151 - found.checks]] == [
        rule.conditions for rule in found.certificate.rules
    ]
    assert found.checks >= 10
    assert (1 - found.error_bound) ** found.checks <= 0.05


def test_repeated_checks_share_the_risk():
    assert sum((1 - error_bound(50, attempt)) ** 50 for attempt in range(1, 1000)) < 0.05
    needed = checks_needed(0.01, 2)
    assert error_bound(needed, 2) <= 0.01 < error_bound(needed - 1, 2)


def test_a_function_without_rules_gets_no_bound():
    found = discover(noise, Pair, budget=80)
    assert found.error_bound is None
    assert "unknown" in str(found)
    assert all(found.certificate(x) == y for x, y in found.observations)


def test_a_tolerance_ends_the_work_early():
    found = discover(above, Pair, budget=5000, tolerance=0.05)
    assert found.stopped == "tolerance"
    assert found.error_bound <= 0.05
    assert found.queries < 300


def test_a_watcher_can_stop_the_work():
    found = discover(above, Pair, watch=lambda state: state.queries < 7)
    assert (found.stopped, found.queries, found.error_bound) == ("watch", 7, None)


def test_one_label_gives_a_default_alone():
    certificate = discover(lambda x: None, Pair, budget=30).certificate
    assert (certificate.default, certificate.rules) == (None, ())


def test_answers_that_are_all_new_end_the_work():
    found = discover(lambda x: f"row {x.a}, seat {x.b}", Pair, budget=5000)
    assert found.stopped == "too many labels"
    assert found.queries < 100
    assert " if " not in str(found)


@pytest.mark.parametrize("top", [9, 999])
def test_where_excludes_inputs(top):
    domain = d.Record(a=d.Integers(0, top), b=d.Integers(0, top))
    found = discover(function := logged(lambda x: x.a > 4), domain, budget=80, where=lambda a, b: a <= b)
    assert all(a <= b for a, b in function.points)
    assert (found.exact, found.queries) == ((True, 55 + 8) if top == 9 else (False, 80))
    assert found.certificate.predict([(4, 9), (5, 9)]) == [False, True]


def test_a_constraint_that_nothing_meets():
    with pytest.raises(InputError, match="no input was found"):
        discover(above, Pair, where=lambda x: False)


def test_a_value_that_its_class_refuses_is_no_input():
    @dataclasses.dataclass
    class Span:
        lo: Annotated[int, range(1000)]
        hi: Annotated[int, range(1000)]

        def __post_init__(self):
            if self.lo > self.hi:
                raise ValueError("empty")

    def is_point(span: Span):
        return span.lo == span.hi

    assert discover(is_point, budget=30).certificate.predict([Span(5, 5), Span(5, 6)]) == [True, False]


def test_known_answers_that_conflict_cost_no_call():
    found = discover(function := logged(above), Pair, known=[((1, 2), True), ((1, 2), False)])
    assert isinstance(found, Contradiction)
    assert (found.point, function.points) == ((1, 2), [])


def test_a_recheck_finds_a_changed_answer():
    found = discover(above, Pair, known=[((1, 2), True), ((2, 1), True)], recheck=2)
    assert (found.point, found.labels) == ((1, 2), (True, False))
    kept = discover(above, Pair, budget=3, known=[((2, 1), True)], recheck=5)
    assert (kept.calls[0].purpose, kept.queries, len(kept.observations)) == ("recheck", 3, 3)


def test_parameters_of_every_kind():
    def function(fixed: str, a: bool, /, b: bool, *, c: bool, d: bool = False, log=None, **more):
        return fixed == "x" and a and not b and c and d and log is None

    found = discover(functools.partial(function, "x", d=True))
    assert (found.exact, found.queries) == (True, 8 + 8)
    assert str(found.certificate.rules[0]) == "True if a and not b and c"


def test_a_function_that_changes_its_argument_does_not_change_the_record():
    def drain(xs: list[bool]):
        length = len(xs)
        xs.clear()
        return length > 3

    found = discover(drain, budget=20)
    assert all(call.label == (len(call.point) > 3) for call in found.calls)


async def waiting(x: bool):
    return x


def texts(name: complex):
    return name


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"function": 3}, "cannot be called"),
        ({"function": waiting}, "coroutine"),
        ({"domain": None}, "parameter x has no annotation"),
        ({"function": texts, "domain": None}, "texts.name"),
        ({"function": lambda p, q: p}, "needs the arguments p, q"),
        ({"function": list}, "cannot be a label"),
        ({"domain": range(3)}, "not a domain"),
        ({"budget": -1}, "budget is -1"),
        ({"budget": 0}, "nothing is known"),
        ({"tolerance": 5}, "tolerance is 5"),
        ({"catch": "ValueError"}, "catch is"),
        ({"known": [((1, 1000), True)]}, "b is 1000"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        discover(**{"function": above, "domain": Pair, **arguments})
