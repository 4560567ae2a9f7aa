import json
import re
import sys
import tempfile

import pytest
from click.testing import CliRunner

from aether import Certificate, load_observations
from aether._cli.main import main

SOURCE = """
from __future__ import annotations
import functools, os, sys, threading
from dataclasses import dataclass
from typing import Annotated

@dataclass
class Build:
    jobs: Annotated[int, range(1, 9)]
    lto: bool

def passes(build: Build) -> bool:
    print("building")
    return not (build.lto and build.jobs > 5)

def fixed(build: Build) -> bool:
    return True

def serial(build):
    return build.jobs == 1

def ratio(a: Annotated[int, range(4)], b: Annotated[int, range(4)]):
    return a / b >= 0

def fragile(n: Annotated[int, range(20)]):
    if n == 7:
        os.kill(os.getpid(), 11)
    if n == 13:
        sys.exit(4)
    os.write(1, b"chatter")

def tax(income: Annotated[float, (0, 1e5)]):
    return round(max(0, income - 40_000) * 0.2, 2)

def greeting(n: int):
    return f"hello {n}"

def locked(on: bool, lock=threading.Lock()):
    return on

unsendable = functools.partial(locked, lock=threading.Lock())

def stopped(n: int, calls=[]):
    calls.append(n)
    if len(calls) > 3:
        raise KeyboardInterrupt
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    (tmp_path / "subject.py").write_text(SOURCE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    yield lambda line: CliRunner().invoke(main, ["discover", *line.split()])
    sys.modules.pop("subject", None)


@pytest.mark.parametrize("module", ["subject", "subject.py"])
def test_rules_are_printed_and_saved(run, module):
    result = run(f"{module}:passes --out rules.json")
    assert result.exit_code == 0
    assert "if jobs >= 6 and lto" in result.stdout
    assert "The rules are exact." in result.stdout
    assert "building" not in result.stdout
    assert Certificate.load("rules.json").predict([(6, True), (5, True)]) == [False, True]


def test_a_file_with_the_name_of_a_library(run, tmp_path):
    (tmp_path / "json.py").write_text(SOURCE)
    assert run("json.py:passes").exit_code == 0
    assert sys.modules["json"] is json


def test_json_with_a_constraint_and_a_caught_exception(run):
    report = json.loads(run("subject:passes --where subject:serial --json").stdout)
    assert (report["queries"], report["stopped"], report["rules"]) == (2 + 8, "exact", [])
    report = json.loads(run("subject:ratio --catch ZeroDivisionError --json").stdout)
    assert "raises ZeroDivisionError" in (report["default"]["label"], report["rules"][0]["label"])


def test_a_domain_from_a_module_or_a_schema(run, tmp_path):
    (tmp_path / "die.json").write_text('{"type": "Integers", "lo": 0, "hi": 5}')
    assert json.loads(run("builtins:bool --domain die.json --json").stdout)["queries"] == 6 + 8
    assert run("aether.examples:legal --domain aether.examples:Board --budget 5").exit_code == 0


def test_resuming_and_a_changed_function(run):
    run("subject:passes --budget 6 --save calls.jsonl")
    assert "Stopped after 18 calls" in run("subject:passes --known calls.jsonl --save calls.jsonl").stdout
    result = run("subject:fixed --known calls.jsonl --recheck 16")
    assert result.exit_code == 1
    assert "lto=True) is labelled both False and True" in result.stdout


def test_an_interrupt_keeps_the_calls_unasked(run):
    result = run("subject:stopped")
    assert result.exit_code == 130
    assert len(load_observations(re.search(r"--known (\S+)", result.stderr)[1])) == 3


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("subject:ratio", "b=0): ZeroDivisionError"),
        ("subject:absent", "cannot be loaded"),
        ("absent.py:f", "cannot be loaded"),
        ("subject", "cannot be called"),
        ("subject:serial", "no annotation"),
        ("subject:passes --catch len", "catch is"),
        ("subject:passes --known absent.jsonl", "absent.jsonl"),
        ("subject:passes --out absent/rules.json", "folder"),
        ("subject:passes --out a --save a", "two files"),
        ("subject:tax --out rules.json", "looks like a quantity"),
        ("subject:greeting", "different answers"),
        ("subject:passes --pattern x --in-process --jobs 2", "--pattern is for a command"),
        ("subject:passes --in-process --jobs 2", "leave out --in-process"),
        ("subject:passes --example [9,true]", "jobs is 9"),
        ("--env A -- true [-x]", "NAME=VALUE"),
        ("--example=-y -- true [-x]", "'-y', for which there is no place"),
        ("-- true -x", "nothing varies"),
    ],
)
def test_failures_are_one_line(run, line, message):
    result = run(line)
    assert result.exit_code == 2
    assert message in result.stderr.splitlines()[-1]
    assert "building" not in result.stderr


def test_a_crash_is_a_label_and_its_input_is_in_the_journal(run, capfd):
    result = run("subject:fragile --catch SystemExit --save calls.jsonl")
    assert "crashes (SIGSEGV) if n = 7\n    smallest: 7\n" in result.stdout
    assert "raises SystemExit(4) if n = 13\n" in result.stdout
    assert dict(load_observations("calls.jsonl"))[7] == "crashes (SIGSEGV)"
    assert "chatter" not in capfd.readouterr().out


def test_a_function_that_cannot_travel_is_called_here(run):
    result = run("subject:unsendable")
    assert result.exit_code == 0 and "cannot be sent to a worker" in result.stderr


def test_a_command_is_announced_and_explained_in_its_own_spelling(run, tmp_path):
    (tmp_path / "tool").write_text(
        '#!/bin/sh\ncase "$MODE $*" in fast*-O[23]*-g*) exit 0;; fast*-O[23]*) exit 3;; esac'
    )
    (tmp_path / "tool").chmod(0o755)
    line = "--env MODE={safe,fast} --json -- ./tool -O{0..3} [-g] [-v]"
    result = run(line)
    assert result.stderr.startswith("Note: running up to 500 times") and "./tool -O" in result.stderr
    [explanation] = json.loads(result.stdout)["explanations"]
    assert explanation["rule"] == "exit 3 if -O{2..3} and no -g and MODE=fast"
    assert (explanation["smallest"], explanation["share"]) == ("MODE=fast ./tool -O2", 1 / 8)


def test_standard_input_comes_from_a_grammar(run, tmp_path):
    (tmp_path / "g.json").write_text('{"<start>": ["<op> <n>"], "<op>": ["add", "drop"], "<n>": ["1", "2"]}')
    result = run("--stdin g.json --budget 30 -- grep -q add")
    assert "smallest: printf 'drop " in result.stdout and "' | grep -q add" in result.stdout


def test_a_dry_run_runs_nothing(run, tmp_path):
    result = run("--dry-run -- touch made{1..3}")
    assert "touch made" in result.stdout and not list(tmp_path.glob("made*"))
