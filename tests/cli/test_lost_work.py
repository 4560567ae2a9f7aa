"""What every command gets without code of its own: inputs are spared, and finished work is kept."""

import os
import signal
import subprocess
import sys
import types
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from aether._cli.main import main


@pytest.fixture
def run(monkeypatch, tmp_path):
    """Run a new command that checks nothing itself, among some files. Gives its error, if it is refused."""
    monkeypatch.chdir(tmp_path)
    for name in ("data.csv", "mine.py", "helper.py", "domain.json", "parts/a=1/0.parquet", "far/1.parquet"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("precious")
    Path("link.csv").symlink_to("data.csv")
    Path("twin.csv").hardlink_to("data.csv")
    Path("parts/a=2").symlink_to(tmp_path / "far")

    @click.command()
    @click.argument("file")
    @click.argument("words", nargs=-1)
    @click.option("--target", metavar="COLUMN")
    @click.option("--domain")
    @click.option("--known")
    @click.option("--out")
    @click.option("--report")
    @click.option("--save")
    def work(**given):
        click.echo("worked")

    monkeypatch.setitem(sys.modules, "aether._cli.demo", types.SimpleNamespace(command=work))

    def run(line):
        result = CliRunner().invoke(main, ["demo", *line.split()])
        assert (result.exit_code, result.stdout) in [(0, "worked\n"), (2, "")]
        return result.stderr

    return run


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("data.csv --out ./data.csv", "overwrite the input"),
        ("data.csv --report link.csv", "overwrite the input"),
        ("data.csv --save twin.csv", "overwrite the input"),
        ("mine.py:f --out mine.py", "overwrite the input"),
        ("mine:f --out helper.py", "Python source"),
        ("mine:f --domain domain.json --out domain.json", "overwrite the input"),
        ("mine:f --known data.csv --out data.csv", "overwrite the input"),
        ("--out domain.json -- tool [--config=domain.json]", "overwrite the input"),
        ("parts --out parts/a=1/0.parquet", "inside the input"),
        ("parts --out parts/new.csv", "inside the input"),
        ("parts --out far/1.parquet", "inside the input"),
        ("data.csv --out new --report ./new", "give two files"),
        ("data.csv --out absent/new", "does not exist"),
        ("data.csv --out far", "is a folder"),
    ],
)
def test_an_output_that_would_harm_an_input_is_refused_before_any_work(run, line, words):
    assert words in run(line)


@pytest.mark.parametrize(
    "line",
    [
        "data.csv --out domain.json",
        "mine:f --known data.csv --save data.csv",
        "data.csv --target far --out far/rules.json",
        "--out rules.json -- pytest .",
        f"data.csv --out {os.devnull} --report {os.devnull}",
    ],
)
def test_a_harmless_output_is_allowed(run, line):
    assert run(line) == ""


def process(body, out, *arguments, **streams):
    source = f"""
import sys, time, types, click
from aether._cli.main import main
from aether._cli.output import note, say
@click.command()
@click.argument("file", required=False)
@click.option("--out")
def work(file, out):
{body}
sys.modules["aether._cli.demo"] = types.SimpleNamespace(command=work)
main()
"""
    return subprocess.Popen([sys.executable, "-c", source, "demo", "--out", out, *arguments], **streams)


def test_a_file_on_standard_input_is_an_input(tmp_path):
    (path := tmp_path / "data.csv").write_text("precious")
    with path.open() as file:
        assert process("    open(out, 'w')", path, "-", stdin=file).wait() == 2
    assert path.read_text() == "precious"


@pytest.mark.parametrize("closed", ["early", "from the start"])
def test_a_closed_standard_output_loses_nothing(tmp_path, closed):
    body = "    say('row\\n' * 9999); note('more'); print('row'); open(out, 'w').write('kept')"
    reader, writer = os.pipe()
    os.close(reader)
    how = {"stdout": writer} if closed == "early" else {"preexec_fn": lambda: os.close(1)}
    status = process(body, tmp_path / "out", stderr=writer, **how).wait()
    os.close(writer)
    assert ((tmp_path / "out").read_text(), status) == ("kept", 141 if closed == "early" else 0)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_to_stop_acts_as_ctrl_c_and_leaves_no_copy_of_the_data(tmp_path, stop):
    body = """
    from aether._files import read_table
    table = read_table(file)
    try:
        say("ready"); time.sleep(60)
    except KeyboardInterrupt:
        say("tidying"); sys.stdin.readline(); open(out, "w").write("kept")
        raise"""
    (tmp_path / "data.csv").write_text("a\n1\n")
    (scratch := tmp_path / "scratch").mkdir()
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    environment = os.environ | {"TMPDIR": str(scratch)}
    as_usual = {"env": environment, "preexec_fn": lambda: signal.signal(stop, signal.SIG_DFL)}
    with process(body, tmp_path / "out", tmp_path / "data.csv", **as_usual, **pipes) as running:
        for line in (b"ready\n", b"tidying\n"):
            assert running.stdout.readline() == line
            assert list(scratch.iterdir())
            running.send_signal(stop)
        assert (running.communicate(b"\n")[1], running.returncode) == (b"Error: interrupted\n", 130)
    assert ((tmp_path / "out").read_text(), list(scratch.iterdir())) == ("kept", [])
