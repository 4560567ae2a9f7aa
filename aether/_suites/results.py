"""Rules for when a test fails, from the results of its cases. No test is run."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import attrs

from aether._language.language import WEIGHTS, Language
from aether._learning.learn import learn
from aether._learning.observations import ObservationSet, observe
from aether._models.certificate import Certificate
from aether._programs.running import PASSES
from aether._rules.decision_list import Rule
from aether._words import counted
from aether.domains._base import Domain
from aether.domains._records import Maybe, Record
from aether.domains._scalars import BOOLEAN, Nominal, Ordinal

FAILS, FLAKY = "fails", "is flaky"

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*(e[-+]?\d+)?|inf)")
_VERSION = re.compile(r"\d+(\.\d+)+")
_ONLY_A_VERSION = re.compile(r"\d+\.\d+0|.*\..*\..*")  # no number is written 3.10
_MOST_NAMED = 3
_NO_RULE = "no rule on the parameters is much shorter than the list of failures"


@attrs.frozen
class Result:
    """One run of one case of a test. Its parameters are texts, as they stand in a report."""

    test: str
    parameters: Mapping[str, str]
    failed: bool


@attrs.frozen
class Finding:
    """When a test with mixed results fails. There are no rules if listing its failures is as short."""

    test: str
    failures: int
    runs: int
    rules: Certificate[object, str] | None


def _scale(texts: set[str]) -> tuple[Domain[object], dict[str, object]]:
    """A domain for one parameter, and the value of each text. Numbers keep their spelling."""
    if texts == {"True", "False"}:
        return BOOLEAN, {"True": True, "False": False}
    values: dict[str, object] = {text: text for text in texts}
    given = sorted(texts - {"None"})
    if all(map(_VERSION.fullmatch, given)) and any(map(_ONLY_A_VERSION.fullmatch, given)):
        given.sort(key=lambda text: [int(part) for part in text.split(".")])
    elif len(given) > 1 and all(map(_NUMBER.fullmatch, given)):
        given.sort(key=float)
    else:
        return Nominal(sorted(texts)), values
    return (Maybe(Ordinal(given)), values | {"None": None}) if "None" in texts else (Ordinal(given), values)


def _observations(results: Sequence[Result]) -> ObservationSet[object, str] | None:
    """None if no parameter varies."""
    names = dict.fromkeys(name for result in results for name in result.parameters)
    columns = {name: [result.parameters.get(name, "None") for result in results] for name in names}
    scales = {name: _scale(set(texts)) for name, texts in columns.items() if len(set(texts)) > 1}
    if not scales:
        return None
    labels: dict[tuple[object, ...], str] = {}
    for at, result in enumerate(results):
        point = tuple(values[columns[name][at]] for name, (_, values) in scales.items())
        label = FAILS if result.failed else PASSES
        labels[point] = label if labels.get(point, label) == label else FLAKY
    observations = observe(Record({name: domain for name, (domain, _) in scales.items()}), labels.items())
    assert isinstance(observations, ObservationSet)
    return observations


def _language(record: Record) -> Language:
    """Parameters are compared only if they take the same values, as two types of a cast do."""
    alike = Counter(part for part in record.parts if part != BOOLEAN)
    kept = {"values", "comparisons"} if max(alike.values(), default=0) > 1 else {"values"}
    return Language(without=WEIGHTS.keys() - kept)


def _rules(results: Sequence[Result]) -> Certificate[object, str] | None:
    observations = _observations(results)
    labels = Counter(label for _, label in observations or ())
    if observations is None or PASSES not in labels:
        return None
    record = observations.domain
    assert isinstance(record, Record)
    rules = learn(observations, language=_language(record), independent=True, default=PASSES)
    # Where one parameter names each case, rules fit any results, so they must be much shorter than a list.
    is_a_list = any(part.count == len(observations) for part in record.parts)
    constants = sum(len(condition.constants) for rule in rules.rules for condition in rule.conditions)
    fewer = min(labels[PASSES], labels.total() - labels[PASSES])
    return None if is_a_list and constants > max(_MOST_NAMED, fewer // 2) else rules


def findings(results: Iterable[Result]) -> list[Finding]:
    """One for each test that both passed and failed, by name."""
    by_test: dict[str, list[Result]] = defaultdict(list)
    for result in results:
        by_test[result.test].append(result)
    found = []
    for test, cases in sorted(by_test.items()):
        if 0 < (failures := sum(case.failed for case in cases)) < len(cases):
            found.append(Finding(test, failures, len(cases), _rules(cases)))
    return found


def _sentence(rule: Rule[str]) -> str:
    conditions = (re.sub(r"( is| is not) missing$", r"\1 None", str(each)) for each in rule.conditions)
    return f"{rule.label} if {' and '.join(conditions)}"


def report(found: Sequence[Finding]) -> Iterator[str]:
    """Lines to print. Tests that fail under the same rules stand together, the largest group first."""
    groups: dict[tuple[str, ...], list[Finding]] = defaultdict(list)
    for finding in found:
        sentences = sorted(map(_sentence, finding.rules.rules)) if finding.rules else [_NO_RULE]
        groups[tuple(sentences)].append(finding)
    for lines, group in sorted(groups.items(), key=lambda item: (not item[1][0].rules, -len(item[1]))):
        for finding in group[:_MOST_NAMED]:
            yield f"{finding.test}: {finding.failures:,} of {finding.runs:,} failed"
        if len(group) > _MOST_NAMED:
            yield f"and {counted(len(group) - _MOST_NAMED, 'more test')}"
        yield from (f"    {line}" for line in lines)
