"""The examples in the manual and in docstrings run, and print what they show."""

import doctest
import importlib
import re
from pathlib import Path

import click
import pytest

from aether._cli.main import main
from tests.manual import as_doctest, spelt_commands

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md")]


def with_examples(paths):
    prompt = re.compile(r"^ *(>>>|\$) ", re.MULTILINE)
    return sorted(
        path.relative_to(ROOT).as_posix() for path in paths if prompt.search(path.read_text("utf-8"))
    )


def run(tests):
    runner, report = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS, verbose=False), []
    for test in tests:
        runner.run(test, out=report.append)
    assert runner.tries > 0, "no example was found"
    assert runner.failures == 0, "".join(report)


def run_page(text, name):
    run([as_doctest(text, name)])


@pytest.fixture(autouse=True)
def in_a_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", with_examples(PAGES))
def test_page(page):
    run_page((ROOT / page).read_text("utf-8"), page)


@pytest.mark.parametrize("source", with_examples(ROOT.glob("aether/**/*.py")))
def test_docstrings(source):
    name = source.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    run(doctest.DocTestFinder().find(importlib.import_module(name)))


def test_blocks_share_their_names_and_a_wrong_output_is_placed():
    page = "# Title\n```pycon\n>>> x = 2\n```\nText.\n```pycon\n>>> x + x\n{}\n```\n"
    run_page(page.format(4), "page.md")
    with pytest.raises(AssertionError, match=r'"page.md", line 7,'):
        run_page(page.format(5), "page.md")


def test_an_example_in_another_kind_of_block_is_not_skipped():
    with pytest.raises(AssertionError, match="outside"):
        run_page("```python\n>>> 1\n2\n```\n", "page.md")


def test_a_shell_session_shares_its_folder_with_python_and_its_output_is_checked():
    page = "```console\n$ cat a.txt\nb\n\na\n$ sort a.txt > b.txt\n$ wc -l < b.txt\n{}\n```\n"
    run_page(page.format(3) + "```pycon\n>>> import os; os.path.getsize('b.txt')\n5\n```\n", "page.md")
    with pytest.raises(AssertionError, match=r'"page.md", line 7,'):
        run_page(page.format(4), "page.md")


def parse(arguments):
    name, *rest = arguments
    context = click.Context(main.get_command(click.Context(main), name))
    context.command.make_parser(context).parse_args(rest)


def test_commands_that_are_shown_but_not_run_use_options_that_exist():
    shown = [arguments for page in PAGES for arguments in spelt_commands(page.read_text("utf-8"))]
    assert shown
    for arguments in shown:
        parse(arguments)
    with pytest.raises(click.NoSuchOption):
        parse(["learn", "loans.csv", "--no-such-option"])


def test_the_api_page_lists_every_public_name():
    page = (ROOT / "docs/api.md").read_text("utf-8")
    public = set(importlib.import_module("aether").__all__) - {"domains"}
    assert public - set(re.findall(r"`(\w+)`", page)) == set()
