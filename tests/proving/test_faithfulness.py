"""Where CrossHair's model of Python is wrong, rules that are wrong at one input are still not proved."""

import datetime
import enum
import re

import pytest

from aether import Counterexample, Proved, learn, observe, prove
from aether import domains as d

ALWAYS = learn(observe(d.Integers(-(10**9), 10**9), [(1, True)]))
NEEDLE = 777_777


class Access(enum.IntFlag):
    READ = 4


def is_sequence(value):
    match value:
        case [*_]:
            return True
    return False


def message(call):
    try:
        call()
    except Exception as error:
        return str(error)


def rest_after_appending(n):
    items = [1, 2, 3]
    rest = items[n % 2 :]
    items[-1] = 0
    return rest[-1]


QUIRKS = {
    "a sign makes a boolean an integer": lambda n: type(+(n > 5)) is int,
    "a flag's own operator": lambda n: type(n % 8 | Access.READ) is Access,
    "the order of a set": lambda n: next(iter(set([3, 2, 1]))) == 1,  # noqa: C405
    "the order of a set comprehension": lambda n: next(iter({k for k in (3, 2, n % 2)})) == 1,  # noqa: C416
    "the order of a repeated key": lambda n: next(iter(dict.fromkeys((1, n % 2 + 1, 1), 0))) == 1,
    "a slice is a copy": lambda n: rest_after_appending(n) == 3,
    "text is no sequence to match": lambda n: not is_sequence(str(n)),
    "a byte has a range": lambda n: message(lambda: bytes([n % 2 + 255])) is not None,
    "the message of an error": lambda n: message(lambda: 1 // (n - n)) != "",
    "a final sigma": lambda n: ("A" + chr(n % 2 + 930)).lower() == "aς",
    "the end of a line": lambda n: re.match(r"\d+$", str(n % 100) + "\n") is not None,
    "the class of a duration": lambda n: datetime.timedelta(n % 9).__class__ is datetime.timedelta,
}


@pytest.mark.parametrize("name", QUIRKS)
def test_a_quirk_hides_no_needle(name):
    quirk = QUIRKS[name]
    assert quirk(NEEDLE)
    assert not prove(ALWAYS, lambda n: not (quirk(n) & (n == NEEDLE)))
    assert not prove(ALWAYS, lambda n: quirk(n) * n != NEEDLE)


@pytest.mark.parametrize("name", ["the message of an error", "the class of a duration"])
def test_a_jump_that_only_a_real_call_takes_or_skips_is_noticed(name):
    quirk = QUIRKS[name]
    assert "another branch" in prove(ALWAYS, lambda n: not (quirk(n) and n == NEEDLE)).reason
    assert "another branch" in prove(ALWAYS, lambda n: n != NEEDLE if quirk(n) else True).reason
    assert "another branch" in prove(ALWAYS, lambda n: (quirk(n) is False) or n != NEEDLE).reason


@pytest.mark.parametrize(
    "name", ["a sign makes a boolean an integer", "the order of a set", "a slice is a copy"]
)
def test_a_corrected_model_finds_a_needle_in_arithmetic(name):
    quirk = QUIRKS[name]
    assert prove(ALWAYS, lambda n: quirk(n) * n != NEEDLE) == Counterexample(NEEDLE, True, False)


@pytest.mark.parametrize("key", [lambda n: n, lambda n: (n, 1)])
def test_a_key_error_holds_its_key(key):
    def is_other(n):
        try:
            return {key(1): True}[key(n)]
        except KeyError as error:
            return error.args != (key(NEEDLE),)

    assert prove(ALWAYS, is_other) == Counterexample(NEEDLE, True, False)


def test_a_postponed_message_can_be_read():
    assert isinstance(prove(ALWAYS, lambda n: len("%d left" % (n % 3)) == 6), Proved)  # noqa: UP031


def test_a_table_with_enum_keys_is_proved():
    class Colour(enum.Enum):
        RED, GREEN = 1, 2

    rules = learn(observe(d.Record(colour=d.of(Colour), n=d.Integers(0, 10**9)), [((Colour.RED, 1), True)]))

    def is_priced(colour, n):
        try:
            return {Colour.RED: 4}[colour] + n > 0
        except KeyError:
            return True

    assert isinstance(prove(rules, is_priced), Proved)


def test_comparisons_without_a_branch_are_still_proved():
    assert isinstance(prove(ALWAYS, lambda n: (n > 5) + (n == NEEDLE) + (n < 9) >= 1), Proved)
