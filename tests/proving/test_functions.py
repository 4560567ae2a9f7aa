import datetime
import enum
import functools
import itertools
import operator
import os
import random
import sys
import time
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import pytest

from aether import (
    Certificate,
    Command,
    Counterexample,
    InputError,
    Proved,
    Unproved,
    compare,
    discover,
    learn,
    learn_table,
    observe,
    prove,
)
from aether import domains as d

ADULT = learn(observe(d.Integers(0, 10**9), [(n, n >= 70) for n in range(100)]))
LIMIT, SCALE = 70, np.int64(1)


def test_a_needle_is_found_and_its_absence_is_proved():
    assert prove(ADULT, lambda n: n >= 70 and n != 987_654_321) == Counterexample(987_654_321, True, False)
    assert prove(ADULT, lambda n: n // 10 > 6).how == "all paths"


def test_the_function_is_proved_as_it_stands_in_this_process(monkeypatch):
    monkeypatch.setattr(sys.modules[__name__], "LIMIT", 71)
    assert prove(ADULT, lambda n: n >= LIMIT) == Counterexample(70, True, False)


def test_where_limits_the_claim_but_may_not_empty_it():
    assert prove(ADULT, lambda n: n > 70, where=lambda n: n != 70)
    assert "allows none" in prove(ADULT, lambda n: False, where=lambda n: n < 0).reason


def test_an_exception_is_a_counterexample():
    assert prove(ADULT, lambda n: n >= 70 + 0 // (n - 999)).actual == "raises ZeroDivisionError"


def test_a_number_in_a_message_is_written_out_only_if_it_is_read():
    def checked(n):
        if n < 70:
            raise ValueError(str(n) + " is too few: " + "%d are missing" % (70 - n))  # noqa: UP031
        return True

    wide = learn(observe(d.Integers(), [(n, n >= 70 or "raises ValueError") for n in range(100)]))
    assert prove(wide, checked)
    assert prove(ADULT, lambda n: n >= 70 and str(n) + "!" != "4321!").point == 4321


@pytest.mark.parametrize(
    "is_array", [lambda n: hasattr(n, "var"), lambda n: getattr(n, "var", None) is not None]
)
def test_a_number_has_only_its_real_attributes(is_array):
    assert prove(ADULT, lambda n: n >= 70 and (is_array(n) or n != 777_777)).point == 777_777


def test_native_code_that_overflows_where_its_model_does_not():
    def hour(n):
        return bool(datetime.time(n))

    seen = [(n, 0 <= n < 24 or "raises ValueError") for n in range(-30, 60)]
    assert prove(learn(observe(d.Integers(-(10**6), 10**6), seen)), hour)
    wide = learn(observe(d.Integers(), seen))
    assert prove(wide, hour, where=lambda n: n % 1000 == 7).actual == "raises OverflowError"


def test_floats_round():
    rules = learn(observe(d.Reals(0, 1e20), [(1.0, True)]))
    found = prove(rules, lambda x: x + 1 > x)
    assert found.point + 1 == found.point


def remembering():
    seen = set()

    def function(n):
        if n == 555_555:
            seen.add(1)
        return n >= 70 or bool(seen)

    return function


def storing():
    last = [False]

    def function(n):
        armed, last[0] = last[0], n == 555_555
        return (n >= 70) | armed

    return function


def storing_rarely():
    class Rare:
        last = False

    def remember(n):
        armed, Rare.last = Rare.last, n == 555_777
        return armed

    return lambda n: not remember(n) if 555_000 < n < 556_000 else n >= 70


class Counting:
    calls = 0

    def __call__(self, n):
        Counting.calls += 1
        return n >= 70 or Counting.calls > 10**6


def handling(n):
    try:
        return n >= 70 or n + None
    except TypeError:
        return False


def importing(n):
    import numpy

    return bool(numpy.int32(n) * 1 >= 70)


TICKS = itertools.count()


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda n: bool(np.int64(n) >= 70), "numpy"),
        (lambda n: bool(SCALE * n >= 70), "numpy"),
        (importing, "numpy"),
        (functools.cache(lambda n: n >= 70), "cache"),
        (lambda n: n >= 70 or random.random() < 1e-12, "more than its arguments"),
        (lambda n: n >= 70 or time.time() < 0, "more than its arguments"),
        (lambda n: n >= 70 or datetime.date.today().year < 0, "more than its arguments"),
        (lambda n: n >= 70 or "NO_SUCH_NAME" in os.environ, "environment"),
        (lambda n: n >= 70 or next(TICKS) > 10**9, "state"),
        (remembering(), "state"),
        (storing(), "state"),
        (Counting(), "state"),
        (handling, "TypeError"),
        (lambda n: n >= 70 and (operator.call(type, n) is not int or n != 777_777), "branch"),
        (storing_rarely(), "state"),
        (lambda n: n >= 70 or n is LIMIT, "`is`"),
        (lambda n: n >= 70 and not operator.is_(n == 777_777, True), "is_"),
        (lambda n: n >= 70 and (n.__eq__(0.5) is not NotImplemented or n != 777_777), "__eq__"),
    ],
)
def test_what_the_solver_cannot_see_is_never_proved(function, reason):
    assert reason in prove(ADULT, function).reason


def test_a_hang_or_a_crash_ends_only_the_attempt():
    def hanging(n):
        while n == 4242:
            pass
        return n >= 70

    assert "time limit" in prove(ADULT, hanging, seconds=1).reason
    assert "ended its process" in prove(ADULT, lambda n: os._exit(3)).reason


def test_a_small_domain_is_tried_whole_unless_the_function_is_unsteady():
    rules = learn(observe(d.Integers(0, 99), [(n, n >= 70) for n in range(100)]))
    assert prove(rules, lambda n: bool(np.int64(n) >= 70)).how == "every input"
    assert isinstance(prove(rules, Counting()), Unproved)


def test_a_bound_that_aether_chose_is_not_proved_away():
    def has_two(flags: list[bool]):
        return 2 <= len(flags) <= 20

    found = discover(has_two, budget=100, prove=True)
    assert not found.exact
    assert "at most 16 members" in found.proof.reason


class Role(enum.Enum):
    ADMIN = 1
    GUEST = 2


@dataclass(frozen=True)
class Request:
    role: Role
    action: Literal["read", "delete"]
    size: Annotated[int, range(10**6)]

    def __post_init__(self):
        if self.size == 13:
            raise ValueError("unlucky")


def allowed(request: Request):
    return (
        request.role is Role.ADMIN or request.size == 13 or (request.action == "read" and request.size < 500)
    )


@pytest.fixture(scope="module")
def policy():
    return discover(allowed, prove=True)


def test_discover_says_how_it_became_exact(policy):
    assert (policy.exact, policy.stopped, policy.error_bound) == (True, "proved", 0)
    assert "over all paths" in policy.verdict and "trusts" in policy.verdict
    assert policy.queries < 300


def test_saved_rules_get_their_classes_back_or_are_refused(policy):
    loaded = Certificate.from_json(policy.certificate.to_json())
    assert isinstance(prove(loaded, allowed), Proved)
    with pytest.raises(InputError, match="Enum"):
        prove(loaded, lambda request: allowed(request))
    assert prove(loaded, lambda request: allowed(request), domain=d.of(Request))


def test_a_property(policy):
    rules = policy.certificate
    assert prove(rules, always=lambda x, yes: not (yes and x.role is Role.GUEST and x.action == "delete"))
    broken = prove(rules, always=lambda x, yes: not (yes and x.role is Role.GUEST))
    assert broken.of_property and allowed(broken.point) and broken.point.role is Role.GUEST


def test_a_property_of_a_table_says_that_it_keeps_to_what_was_seen():
    rules = learn_table({"age": list(range(2000)), "y": [n < 18 for n in range(2000)]}, "y")
    assert "range" in str(prove(rules, always=lambda row, minor: not minor or row["age"] < 30))


def needle(n):
    return n - 23_456_789 == 100_000_000  # the code does not name it, so only the solver finds it


def test_discover_learns_a_needle_from_the_solver():
    found = discover(needle, d.Integers(0, 10**9), prove=True)
    assert found.exact and found.certificate.predict([123_456_788, 123_456_789]) == [False, True]
    assert "counterexample" in {call.purpose for call in found.calls}


def test_when_the_solver_gives_up_the_random_check_gives_its_bound():
    found = discover(lambda n: bool(np.int64(n) > 500), d.Integers(0, 10**6), budget=150, prove=True)
    assert not found.exact and 0 < found.error_bound < 1
    assert "Not proved: it uses int64" in found.verdict


def test_rules_that_the_budget_leaves_wrong_are_not_exact():
    found = discover(needle, d.Integers(0, 10**9), budget=5, prove=True)
    assert not found.exact and "123456789" in found.proof.reason


def test_each_side_of_a_comparison_gets_its_own_value():
    Pair = Annotated[list[Annotated[int, range(1000)]], d.Vector(d.Integers(0, 999), 2)]

    def old(pair: Pair):
        pair.sort()
        return pair[0]

    def new(pair: Pair):
        return pair[0]

    assert compare(old, old, prove=True).certificate.labels == ("same",)
    found = compare(old, new, prove=True)
    assert found.exact and found.certificate.predict([[2, 1], [1, 2]]) == ["differs", "same"]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: prove(ADULT), "give a function"),
        (lambda: prove(abs, abs), "give a Certificate"),
        (lambda: prove(ADULT, abs, seconds=0), "seconds"),
        (lambda: prove(ADULT, abs, domain=d.Integers()), "not that of the rules"),
        (lambda: discover(Command(["true", "[-x]"]), prove=True), "only a Python function"),
    ],
)
def test_bad_arguments_are_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


def test_without_crosshair_the_remedy_is_one_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "crosshair", None)
    with pytest.raises(InputError, match=r"^[^\n]*pip install '\.\[prove\]'$"):
        prove(ADULT, abs)
    assert prove(ADULT, ADULT)


@pytest.mark.skipif(sys.version_info < (3, 12), reason="sys.monitoring came with Python 3.12")
def test_other_tools_that_monitor_the_code_are_left_alone_and_do_not_stop_a_proof():
    monitoring, line = sys.monitoring, sys.monitoring.events.LINE
    taken = [tool for tool in (1, 3) if monitoring.get_tool(tool) is None]  # coverage's and Hypothesis's
    try:
        for tool in taken:
            monitoring.use_tool_id(tool, "other")
            monitoring.register_callback(tool, line, lambda *_: monitoring.DISABLE)
            monitoring.set_events(tool, line)
        assert prove(ADULT, lambda n: n // 10 > 6)
        assert prove(ADULT, lambda n: n >= 70 and n != 777_777).point == 777_777
        assert all(monitoring.get_events(tool) == line for tool in taken)
    finally:
        for tool in taken:
            monitoring.set_events(tool, 0)
            monitoring.free_tool_id(tool)
