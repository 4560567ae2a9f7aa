import errno
import json
import os
import subprocess
import sys
import types
from fractions import Fraction

import click
import numpy as np
import pytest
from click.testing import CliRunner

from aether._atomic import open_atomically, write_atomically
from aether._cli.main import COMMANDS, main
from aether._cli.output import print_json, progress, safe, say
from aether._cli.reading import read_options
from aether._errors import InputError
from aether._files import ReadOptions
from aether._words import clipped


@pytest.fixture
def run(monkeypatch):
    """Run a function as a subcommand."""

    def run(function, *args):
        module = types.SimpleNamespace(command=click.command()(function))
        monkeypatch.setitem(sys.modules, "aether._cli.demo", module)
        return CliRunner().invoke(main, ["demo", *args])

    return run


def script(body):
    """The arguments of a process that runs one line as a subcommand."""
    source = f"""
import sys, types, click
from aether._cli.main import main
from aether._cli.output import *
def work():
    {body}
sys.modules["aether._cli.demo"] = types.SimpleNamespace(command=click.command()(work))
main(["demo"])
"""
    return [sys.executable, "-c", source]


def test_help_lists_every_command_with_examples_and_loads_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "aether", "--help"], capture_output=True, text=True
    )
    assert all(name in done.stdout for name in [*COMMANDS, "Examples:", "Usage: aether"])
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert not loaded & {"duckdb", "numba", "rich", "scipy"}


def test_version():
    assert CliRunner().invoke(main, ["--version"]).stdout.startswith("aether 0.")


@pytest.mark.parametrize(
    ("error", "line", "status"),
    [
        (InputError("no column 'a\x1b[2J\nb'"), "Error: no column 'a\\x1b[2J\\nb'\n", 2),
        (FileNotFoundError(errno.ENOENT, "No such file", "x.csv"), "Error: x.csv: No such file\n", 2),
        (KeyboardInterrupt(), "Error: interrupted\n", 130),
    ],
)
def test_a_failure_is_one_line(run, error, line, status):
    def work():
        raise error

    result = run(work)
    assert (result.stderr, result.stdout, result.exit_code) == (line, "", status)


def test_a_closed_pipe_ends_quietly():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(script("while True: say('row')"), **pipes) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_under_standard_output_is_one_line():
    with open("/dev/full", "w") as full:
        done = subprocess.run(script("print('row')"), stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.stderr, done.returncode) == ("Error: No space left on device\n", 2)


def test_reading_options_arrive_as_one_value(run):
    seen = []

    @read_options
    @click.option("--target")
    def work(target, options):
        seen.append((target, options))

    run(work, "--no-header", "--separator", "tab", "--missing", "-", "--target", "y")
    assert seen == [("y", ReadOptions(header=False, separator="\t", missing=("-",)))]


def test_text_cannot_control_the_terminal(run):
    assert safe("Zürich\u202e\x9b") == "Zürich\\u202e\\x9b"
    assert clipped("abcdef", 4) == "abc…"
    assert run(lambda: say("a\r\nb\x07")).stdout == "a\\r\nb\\x07\n"


def test_json_takes_arrays_and_ratios(run):
    result = run(lambda: print_json({"rows": np.arange(2), "n": np.int64(3), "rate": Fraction(1, 4)}))
    assert json.loads(result.stdout) == {"rows": [0, 1], "n": 3, "rate": 0.25}


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_on_a_terminal_only(capsys, monkeypatch, terminal):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    with progress("Learning") as report:
        report("[bold]3 rules", 0.5)
    out, err = capsys.readouterr()
    assert out == ""
    assert "[bold]3 rules" in err if terminal else err == ""


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_an_unfinished_write_keeps_the_old_file(tmp_path, error):
    path = tmp_path / "rules.json"
    write_atomically(path, "good")
    with pytest.raises(type(error)), open_atomically(path) as file:
        file.write("half")
        raise error
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("rules.json", "good")]


def test_a_write_keeps_links_and_permissions(tmp_path):
    path, link = tmp_path / "rules.json", tmp_path / "link"
    path.touch(mode=0o600)
    link.symlink_to(path)
    write_atomically(link, "é\r\n")
    assert link.is_symlink()
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == ("é\r\n".encode(), 0o600)


def test_a_failed_write_names_the_file_that_was_asked_for(tmp_path):
    path = tmp_path / "absent" / "rules.json"
    with pytest.raises(FileNotFoundError) as caught:
        write_atomically(path, "x")
    assert caught.value.filename == str(path)
