"""What `pytest --aether` does. It reads reports and never changes one's outcome.

What it learns of a test travels as an attribute of the test's report, which xdist carries to the controller.
"""

from __future__ import annotations

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Generator, Iterator, Mapping
from enum import Enum

import attrs
import pytest

from aether._suites.junit import PARAMETER
from aether._suites.results import Result, findings, report

_LONGEST_VALUE = 60
_MOST_CASES = 2  # of one parametrised @given test, since each takes hundreds of calls


def _parts(name: str, value: object) -> Iterator[tuple[str, object]]:
    """A mapping or a dataclass of settings is a parameter for each setting."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        yield from ((f"{name}.{key}", part) for key, part in value.items())
    else:
        yield name, value


def _text(value: object, nameless: dict[int, int]) -> str:
    """A short text that is the same in every worker. An object that has none gets a number."""
    try:
        name = value.name if isinstance(value, Enum) else getattr(value, "__name__", None)
        text = name if isinstance(name, str) else str(value)
    except Exception:
        text = "<unprintable>"
    if text.startswith("<") and text.endswith(">") and not isinstance(value, str):
        return f"{type(value).__name__} #{nameless.setdefault(id(value), len(nameless) + 1)}"
    if len(text) <= _LONGEST_VALUE and text.isprintable():
        return text
    return f"{ascii(text)[: _LONGEST_VALUE // 2]}... #{nameless.setdefault(hash(text), len(nameless) + 1)}"


def _test_of(nodeid: str) -> str:
    path, separator, name = nodeid.partition("::")
    return path + separator + name.partition("[")[0]


@attrs.define(eq=False)
class Explainer:
    """Gathers results while the tests run, and prints rules after them."""

    _parameters: dict[str, dict[str, str]] = attrs.Factory(dict)
    _explained: Counter[str] = attrs.Factory(Counter)
    _properties: dict[str, list[str]] = attrs.Factory(dict)
    _results: dict[object, Result] = attrs.Factory(dict)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        nameless: dict[tuple[str, str], dict[int, int]] = defaultdict(dict)
        for item in session.items:
            given = item.callspec.params.items() if hasattr(item, "callspec") else ()
            parameters = self._parameters[item.nodeid] = {
                name: _text(value, nameless[_test_of(item.nodeid), name])
                for parameter in given
                for name, value in _parts(*parameter)
            }
            # So a JUnit report of this run has the names, which a test's ID lacks.
            item.user_properties += [(PARAMETER + name, text) for name, text in parameters.items()]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        made = yield
        if made.when == "call" and made.failed and hasattr(getattr(item, "obj", None), "hypothesis"):
            vars(made)["aether_lines"] = self._explain_property(item)
        vars(made)["aether_parameters"] = self._parameters.get(item.nodeid, {})
        return made

    def _explain_property(self, item: pytest.Item) -> list[str]:
        """Its fixtures are still there, and its outcome is already settled."""
        from aether._suites.properties import explained

        self._explained[_test_of(item.nodeid)] += 1
        if self._explained[_test_of(item.nodeid)] > _MOST_CASES:
            return []
        try:
            return explained(item, item.config.getoption("aether_budget"))
        except Exception as error:
            return [f"could not be explained: {error}"]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if lines := getattr(report, "aether_lines", None):
            self._properties[report.nodeid] = lines
        if not (report.failed or (report.passed and report.when == "call")):
            return
        parameters = getattr(report, "aether_parameters", {})
        if parameters and not (report.nodeid in self._results and report.passed):
            self._results[report.nodeid] = Result(_test_of(report.nodeid), parameters, report.failed)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        try:
            lines = list(report(findings(self._results.values())))
        except Exception as error:  # the exit status is the tests' alone
            lines = [f"The failures could not be explained: {error!r}"]
        for test, found in sorted(self._properties.items()):
            lines += [test, *(f"    {line}" for line in found)]
        if lines:
            terminalreporter.section("aether: when the tests fail")
            for line in lines:
                terminalreporter.line(line if line.isprintable() else ascii(line))
