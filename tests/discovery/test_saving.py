"""No call is lost."""

import enum
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Annotated

import pytest

import aether
from aether import InputError, discover, load_observations, observe, save_observations
from aether import domains as d

Number = d.Integers(0, 10**6)


class Size(enum.Enum):
    SMALL = 1
    LARGE = 2


def failing(error, after):
    def function(n):
        if len(function.points) == after:
            raise error
        function.points.append(n)
        return n > 1234

    function.points = []
    return function


@pytest.mark.parametrize("error", [OSError("no disk"), KeyboardInterrupt(), SystemExit(1)])
def test_an_exception_leaves_the_calls_reachable_and_saved(error, tmp_path):
    path, first = tmp_path / "calls.jsonl", failing(error, after=9)
    with pytest.raises(type(error)) as caught:
        discover(first, Number, save=path)
    assert caught.value.observations == load_observations(path)
    assert dict(caught.value.observations) == {n: n > 1234 for n in first.points}

    found = discover(second := failing(error, after=-1), Number, budget=60, known=path, save=path)
    assert not set(first.points) & set(second.points)
    assert load_observations(path) == found.observations
    assert found.certificate.predict([1234, 1235]) == [False, True]


def test_each_call_is_in_the_file_before_the_next(tmp_path):
    path, sizes = tmp_path / "calls.jsonl", []
    discover(lambda n: sizes.append(len(load_observations(path))), Number, budget=5, save=path)
    assert sizes == [0, 1, 2, 3, 4]


def test_chosen_exceptions_are_labels():
    found = discover(lambda a, b: a // b * 0, d.Record(a=Number, b=Number), budget=60, catch=ArithmeticError)
    assert found.certificate.predict([(5, 0), (5, 1), (0, 7)]) == ["raises ZeroDivisionError", 0, 0]


def test_earlier_calls_and_other_files_are_not_overwritten(tmp_path):
    calls, other = tmp_path / "calls.jsonl", tmp_path / "notes.txt"
    discover(bool, Number, budget=5, save=calls)
    other.write_text("notes")
    for path, message in ((calls, "would be lost"), (other, "notes.txt")):
        before = path.read_bytes()
        with pytest.raises(InputError, match=message):
            discover(failing(AssertionError(), after=0), Number, save=path)
        assert path.read_bytes() == before


def test_a_resumed_run_may_widen_the_domain_and_returns_real_enum_members(tmp_path):
    def narrow(n: Annotated[int, range(5)], size: Size):
        return size if n else Size.SMALL

    def wide(n: Annotated[int, range(8)], size: Size):
        return narrow(n, size)

    discover(narrow, save=(path := tmp_path / "calls.jsonl"))
    found = discover(wide, known=path, save=path)
    assert (found.exact, found.queries) == (True, 6 + 8)
    assert all(isinstance(label, Size) for label in found.certificate.labels)


def test_values_of_every_kind_come_back(tmp_path):
    domain = d.Record(
        real=d.Reals(),
        day=d.Maybe(d.Dates()),
        tags=d.SetOf(d.Nominal("abc")),
        rows=d.ListOf(d.Maybe(d.Record(n=d.Integers(), bag=d.BagOf(d.Reals(0, 1), size=2))), max_size=3),
    )
    seen = observe(domain, zip(domain.sample(40), [None, "a\n", 2.5, (1, "b")] * 10, strict=True))
    save_observations(seen, path := tmp_path / "calls.jsonl")
    assert load_observations(path) == seen


def test_a_line_cut_short_by_a_crash_is_dropped_and_other_damage_is_refused(tmp_path):
    save_observations(observe(d.Nominal("ab"), [("a", 10)]), path := tmp_path / "calls.jsonl")
    whole = path.read_text()
    for cut in range(len("[[1],20]")):
        path.write_text(whole + "[[1],20]"[:cut])
        assert dict(load_observations(path)) == {"a": 10}
    for line in (
        "[[1],2\n",
        "[[2],20]\n",
        "[[0.5],20]\n",
        "[[null],20]\n",
        "[[0,1],20]\n",
        '[[1],{"eval":"1"}]\n',
    ):
        path.write_text(whole + line)
        with pytest.raises(InputError, match=r"calls\.jsonl"):
            load_observations(path)


@pytest.mark.parametrize("name", ["calls.jsonl", "./sub/../calls.jsonl", "link.jsonl"])
def test_a_second_run_on_one_journal_is_refused(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sub").mkdir()
    (tmp_path / "link.jsonl").symlink_to("calls.jsonl")

    def function(n):
        with pytest.raises(InputError, match="another run is saving"):
            discover(bool, Number, budget=2, known=name, save=name)

    discover(function, Number, budget=3, save="calls.jsonl")
    assert len(load_observations("calls.jsonl")) == 3
    assert sorted(path.name for path in tmp_path.iterdir()) == ["calls.jsonl", "link.jsonl", "sub"]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_loses_no_finished_call_and_leaves_no_lock(stop, tmp_path):
    script = "echo $0 >> log; [ $(wc -l < log) -lt 6 ] || { touch stuck; sleep 600; }"
    line = [
        sys.executable,
        "-m",
        "aether",
        "discover",
        "--save=calls.jsonl",
        "--",
        "sh",
        "-c",
        script,
        "{0..9999}",
    ]
    environment = os.environ | {"PYTHONPATH": str(Path(aether.__file__).parents[1])}
    as_usual = {"env": environment, "preexec_fn": lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)}
    with subprocess.Popen(line, cwd=tmp_path, stderr=subprocess.DEVNULL, **as_usual) as process:
        while not (tmp_path / "stuck").exists():
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(stop)
    path = tmp_path / "calls.jsonl"
    saved = load_observations(path)
    assert {x[0] for x, _ in saved} == set(map(int, (tmp_path / "log").read_text().split()[:5]))
    assert discover(lambda x: "passes", saved.domain, 1, known=path, save=path).queries == 1
