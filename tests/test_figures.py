"""The command that regenerates the figures, and the pages that it fills."""

import importlib.util
import re

import pytest

from benchmarks import __main__ as figures

PAGE = "Before.\n<!-- figures -->\n```sh\npython -m benchmarks.{}\n```\n{}<!-- /figures -->\nAfter.\n"


@pytest.fixture
def page(tmp_path, monkeypatch):
    package = tmp_path / "benchmarks"
    package.mkdir()
    (package / "__init__.py").touch()
    (package / "echo.py").write_text("import sys; print('|', *sys.argv[1:]); sys.exit('fail' in sys.argv)")
    monkeypatch.setattr(figures, "ROOT", tmp_path)
    monkeypatch.setenv("FOLDER", "two words")
    return tmp_path / "page.md"


def test_a_block_gets_the_output_of_its_command(page):
    page.write_text(PAGE.format("echo $FOLDER/x", "old\n") + PAGE.format("echo other", "old\n"))
    assert figures.regenerate([page], ["FOLDER"]) == []
    assert page.read_text() == PAGE.format("echo $FOLDER/x", "\n| two words/x\n\n") + PAGE.format(
        "echo other", "old\n"
    )


@pytest.mark.parametrize("command", ["echo fail", "echo $NEVER_SET"])
def test_a_command_that_cannot_run_is_named_and_keeps_its_figures(page, command):
    page.write_text(PAGE.format(command, "old\n"))
    assert figures.regenerate([page], []) == [f"python -m benchmarks.{command}"]
    assert page.read_text() == PAGE.format(command, "old\n")


@pytest.mark.parametrize(
    "path", sorted((figures.ROOT / "docs/benchmarks").glob("*.md")), ids=lambda p: p.name
)
def test_each_block_of_the_manual_is_filled_by_a_benchmark_that_exists(path):
    text = path.read_text("utf-8")
    blocks = figures.FIGURES.findall(text)
    assert len(dict(blocks)) == text.count("<!-- figures -->") == text.count("<!-- /figures -->")
    for command, output in blocks:
        assert importlib.util.find_spec(command.split()[2]), command
        assert re.search(r"\w", output), command
