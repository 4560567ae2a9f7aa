"""The examples in the manual and in docstrings run, and print what they show."""

import doctest
import importlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SESSION = re.compile(r"^ *```pycon(\n.*?)^ *```$", re.MULTILINE | re.DOTALL)


def with_examples(paths):
    return sorted(path.relative_to(ROOT).as_posix() for path in paths if ">>> " in path.read_text("utf-8"))


def sessions_of(page):
    """The page's pycon blocks as one doctest, with the other lines blank so that line numbers hold."""
    parts = enumerate(SESSION.split(page))
    return "".join(part if i % 2 else "\n" * part.count("\n") for i, part in parts)


def run(tests):
    runner, report = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS, verbose=False), []
    for test in tests:
        runner.run(test, out=report.append)
    assert runner.tries > 0, "no example was found"
    assert runner.failures == 0, "".join(report)


def run_page(text, name):
    assert not re.search(r"^ *>>> ", SESSION.sub("", text), re.MULTILINE), "an example is outside ```pycon"
    run([doctest.DocTestParser().get_doctest(sessions_of(text), {"__name__": "__main__"}, name, name, 0)])


@pytest.fixture(autouse=True)
def in_a_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", with_examples([ROOT / "README.md", *ROOT.glob("docs/*.md")]))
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


def test_the_api_page_lists_every_public_name():
    page = (ROOT / "docs/api.md").read_text("utf-8")
    public = set(importlib.import_module("aether").__all__) - {"domains"}
    assert public - set(re.findall(r"`(\w+)`", page)) == set()
