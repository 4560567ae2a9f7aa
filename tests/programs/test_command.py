"""A command's templates give a domain, its runs give labels, and its lines can be pasted."""

import subprocess

import pytest

from aether import Command, InputError
from aether import domains as d


def lines(*arguments, **options):
    command = Command(arguments, **options)
    return [command.line(x) for x in command.domain]


def test_fields_are_named_as_the_options_are_spelt():
    command = Command(
        [
            "cc",
            "[-Wall]",
            "-std={c89,c99}",
            "-O{0..3}",
            "-j",
            "{1..8}",
            "[-x {c,c++}]",
            "{-m32,-m64}",
            "[-Wall]",
        ],
        env={"LANG": "{C,POSIX}", "DEBUG": "[1]"},
    )
    names = ("-Wall", "-std", "-O", "-j", "-x", "{-m32,-m64}", "-Wall #2", "LANG", "DEBUG=1")
    assert command.domain.names == names
    line = command.line((True, "c99", 2, 8, "c++", "-m32", False, "C", True))
    assert line == "LANG=C DEBUG=1 cc -Wall -std=c99 -O2 -j 8 -x c++ -m32"


@pytest.mark.parametrize(
    ("argument", "filled"),
    [
        ("[-t ,]", ["", " -t ,"]),
        ("[-t ' ']", ["", " -t ' '"]),
        ("[-O{1..2}]", ["", " -O1", " -O2"]),
        ("{,-g}", ["", " -g"]),
        ("{09..10}", [" 09", " 10"]),
        ("{1..2}x{a,b}", [" 1xa", " 1xb", " 2xa", " 2xb"]),
        (r"\[a-z]{1..1}", [" '[a-z]1'"]),
        (r"\{a,b}{1..1}", [" '{a,b}1'"]),
        ('{print $1, $2}{"a":1,"b":2}{1..1}', [""" '{print $1, $2}{"a":1,"b":2}1'"""]),
    ],
)
def test_forms_of_an_argument(argument, filled):
    assert lines("p", argument) == ["p" + each for each in filled]


def test_every_ending_has_a_label():
    script = "case $0 in 0|2) exit $0;; 1) kill -SEGV $$;; 3) sleep 600;; 4) echo 'oh: error E7' >&2;; esac"
    command = Command(["sh", "-c", script, "{0..4}"], timeout=1, pattern=r"error \w+")
    labels = ["passes", "crashes (SIGSEGV)", "exit 2", "hangs", "prints error E7"]
    assert list(map(command, command.domain)) == labels


def test_no_shell_reads_an_argument(tmp_path):
    assert Command(["echo", f"$(touch {tmp_path}/a); touch {tmp_path}/b", "[-n]"])((True,)) == "passes"
    assert not list(tmp_path.iterdir())


def test_an_absent_variable_is_not_inherited(monkeypatch):
    monkeypatch.setenv("MODE", "inherited")
    command = Command(["printenv", "MODE"], env={"MODE": "[fast]"})
    assert [command((False,)), command((True,))] == ["exit 1", "passes"]
    assert command.line((False,)) == "env -u MODE printenv MODE"


@pytest.mark.parametrize("text", ["", "-n", "it's 100%\n", "a\\nb\0\x1b[1m1é", "$(exit 1)"])
def test_a_pasted_line_gives_the_program_the_same_bytes(text, tmp_path):
    (tmp_path / "expected").write_bytes(text.encode())
    texts, expected = d.Nominal([text, "other"]), str(tmp_path / "expected")
    for command in (
        Command(["cmp", expected], stdin=texts),
        Command(["cmp", expected, "{file}.c"], file=texts),
    ):
        assert [command((text,)), command(("other",))] == ["passes", "exit 1"]
        assert command.line((text,)).isprintable()
        assert subprocess.run(["sh", "-c", command.line((text,))], cwd=tmp_path).returncode == 0


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ("gcc [-Wall]", {}, "give a list"),
        ([], {}, "give a list"),
        (["gcc", "-Wall"], {}, "nothing varies"),
        (["p", "[{a,b}{c,d}]"], {}, "several choices"),
        (["p", "[-t ']"], {}, "open quote"),
        (["p", "[-x]", "{file}"], {}, "file's content"),
        (["p", "[-x]"], {"file": "text"}, "file's content"),
        (["p", "[-x]"], {"stdin": 3}, "stdin is 3"),
        (["p", "[-x]"], {"env": {"A B": "1"}}, "env holds"),
        (["p", "[-x]"], {"pattern": "("}, "regular expression"),
        (["p", "[-x]"], {"timeout": 0}, "timeout is 0"),
        (["no-such-program", "[-x]"], {}, "cannot be run"),
    ],
)
def test_bad_commands_are_named(arguments, options, message):
    with pytest.raises(InputError, match=message):
        Command(arguments, **options)((True,))


def test_an_example_may_be_some_options_in_any_order():
    command = Command(["cc", "t.c", "[-g]", "[-x {c,c++}]", "-O{0..3}", "[-j{1..8}]"], env={"A_B": "[a]"})
    assert command.line(command.value("-O2 -x c++")) == "cc t.c -x c++ -O2"
    assert all(command.value(command.line(x)) == x for x in command.domain)
