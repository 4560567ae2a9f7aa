"""The results in JUnit XML reports, with what tells their cases apart as parameters."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import attrs

from aether._errors import InputError
from aether._suites.results import Result

PARAMETER = "parameter:"
"""What `pytest --aether` puts before a parameter's name, in the properties of a case."""

# A test's name and its parameters as pytest, JUnit 5 and Go write them, and what parts the parameters.
_NAMES = [
    (re.compile(r"(?P<test>[^\[]+)\[(?P<case>.*)\]", re.DOTALL), re.compile(r"(?<=[^-=])(?<!\de)-")),
    (re.compile(r"(?P<test>[^\[]*)\[\d+\] (?P<case>.*)", re.DOTALL), re.compile(r", ")),
    (re.compile(r"(?P<test>Test\w*)/(?P<case>.*)", re.DOTALL), re.compile(r"/")),
]
_PATH_PARTS = re.compile(r"[-_/]")


def reports_at(path: Path) -> list[Path]:
    """The file if it is named as XML, or the XML files in a folder."""
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    return [file for file in files if file.suffix.lower() == ".xml"]


def _named(rows: Sequence[list[str]], noun: str) -> list[dict[str, str]]:
    """Parts by their `key=` or their place; or, where places do not line up, by whether each is there."""
    keyed = [dict(part.split("=", 1) for part in row if re.match(r"\w+=", part)) for row in rows]
    bare = [[part for part in row if not re.match(r"\w+=", part)] for row in rows]
    if len(set(map(len, bare))) > 1:
        every = sorted({part for row in bare for part in row})
        named = [{f"{noun} has {part}": str(part in row) for part in every} for row in bare]
    else:
        named = [
            {f"{noun} {at}" if len(row) > 1 else noun: part for at, part in enumerate(row, 1)} for row in bare
        ]
    return [by_place | by_key for by_place, by_key in zip(named, keyed, strict=True)]


def _split(name: str) -> tuple[str, list[str]]:
    for form, separator in _NAMES:
        if match := form.fullmatch(name):
            return match["test"].strip(), separator.split(match["case"])
    return name, []


def _properties(element: Any) -> dict[str, str]:
    from junitparser import Properties

    return {each.name: each.value or "" for each in element.child(Properties) or () if each.name}


def _cases(suite: Any, inherited: dict[str, str]) -> Iterator[tuple[Result, list[str]]]:
    """Each case that ran, with the parts of its name that are not among its properties."""
    from junitparser import TestCase

    shared = inherited | _properties(suite)
    for case in suite.iterchildren(TestCase):
        if case.is_skipped:
            continue
        own, (name, parts) = _properties(case), _split(case.name or "")
        declared = {key.removeprefix(PARAMETER): v for key, v in own.items() if key.startswith(PARAMETER)}
        test = "::".join(filter(None, (case.classname, name)))
        yield Result(test, shared | declared, not case.is_passed), [] if declared else parts
    for inner in suite.testsuites():
        yield from _cases(inner, shared)


def _suites(file: Path) -> list[Any]:
    from junitparser import JUnitXml, JUnitXmlError

    try:
        return list(JUnitXml.fromstring(file.read_bytes()))
    except JUnitXmlError:
        return []
    except (SyntaxError, ValueError, LookupError) as error:
        raise InputError(f"{str(file)!r} is not well-formed XML ({error})") from None


def read_results(path: Path) -> list[Result]:
    """The results in a report, or in a folder of them. The parts of each file's name are parameters too."""
    reports = {file: suites for file in reports_at(path) if (suites := _suites(file))}
    if not reports:
        raise InputError(f"{str(path)!r} holds no <testsuite>, so it is not a JUnit report")
    stems = [_PATH_PARTS.split(file.relative_to(path.parent).with_suffix("").as_posix()) for file in reports]
    common = set.intersection(*map(set, stems))
    jobs = _named([[part for part in stem if part not in common] for stem in stems], "report")
    by_test: dict[str, list[tuple[Result, list[str]]]] = defaultdict(list)
    for suites, job in zip(reports.values(), jobs, strict=True):
        for suite in suites:
            for result, parts in _cases(suite, job):
                by_test[result.test].append((result, parts))
    return [
        attrs.evolve(result, parameters={**result.parameters, **named})
        for cases in by_test.values()
        for (result, _), named in zip(cases, _named([parts for _, parts in cases], "parameter"), strict=True)
    ]
