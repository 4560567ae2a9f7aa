"""Beside its smallest input, a rule shows what the call said."""

import sys

import pytest

from aether import Command, compare, discover
from aether import domains as d


def message(found):
    (explanation,) = found.explanations
    return explanation.message


@pytest.mark.parametrize("jobs", [None, 1])
def test_an_exception_gives_the_first_line_of_its_text(jobs):
    def check(n):
        if n > 6:
            raise ValueError(f"{n} is \x1b[31mtoo many\nsecond line")

    found = discover(check, d.Integers(0, 9), catch=ValueError, jobs=jobs)
    assert message(found) == "7 is \x1b[31mtoo many"
    assert "says:     '7 is \\x1b[31mtoo many'" in str(found)


def test_an_exception_that_cannot_be_printed_is_still_a_label():
    class Mute(Exception):
        def __str__(self):
            raise RuntimeError

    def check(n):
        if n > 6:
            raise Mute

    assert message(discover(check, d.Integers(0, 9), catch=Mute)) is None


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("echo usage >&2; echo try again >&2", "usage"),
        ("echo In main: >&2; echo t.c: error: no x >&2; echo 1 error >&2", "t.c: error: no x"),
        (f"{sys.executable} -S -c 'raise KeyError(7)'", "KeyError: 7"),
        ('echo cannot read "$2" >&2', "cannot read aether-input.txt"),
        ("echo only on standard output", None),
    ],
)
def test_a_command_gives_its_line_of_error(script, said):
    program = ["sh", "-c", f'test "$1" = a && exit; {script}; exit 1', "sh", "{a,b}", "{file}.txt"]
    assert message(discover(Command(program, file="text"), budget=3)) == said


def test_a_comparison_gives_the_two_outputs():
    found = compare(lambda n: n / 2, lambda n: min(n, 6) / 2, d.Integers(0, 9))
    assert message(found) == "3.5 -> 3.0"
