"""A discovery in words: its rules with what bears them out, and its verdict."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from aether._discovery.discovered import CONFIDENCE, Discovered
from aether._discovery.explanations import ExplainedRule
from aether._isolation import HANGS
from aether._language.features import spell
from aether._language.points import names_a_point
from aether._rules.decision_list import Rule
from aether._rules.model import Y
from aether._words import counted
from aether.domains._base import X

_WHY = {
    "exact": "every input has been checked",
    "proved": "no input is left on which the rules could be wrong",
    "bounded": "every input within the bounds below has been checked",
    "tolerance": "the error bound is within the tolerance",
    "budget": "the budget is spent",
    "no inputs": "no further input that is allowed was found",
    "too many labels": "there are too many different answers; rules explain classes, so group them",
    "watch": "the watcher asked to stop",
}
_TRIED = {
    "example": "given as examples",
    "explore": "at rare combinations of values",
    "sample": "at random or at the ends of ranges",
    "check": "in the random check",
}
_MOST_LISTED = 5


def _percent(share: float, upward: bool = False) -> str:
    """Two digits. A bound is rounded up, and only the whole is 100%."""
    if not share:
        return "0%"
    unit = 10.0 ** (math.floor(math.log10(100 * share)) - 1)
    digits = math.ceil(100 * share / unit) if upward else round(100 * share / unit)
    return f"{digits * unit if upward or share == 1 else min(digits * unit, 99):g}%"


def _label(label: object) -> str:
    """A label begins its line, so it needs no quotes to set it apart."""
    return label if isinstance(label, str) and label.isprintable() and label.strip() else spell(label)


def sentence(found: Discovered[X, Y], rule: Rule[Y]) -> str:
    return f"{_label(rule.label)} if {found._setting.voice.conditions(rule.conditions)}"


def _details(found: Discovered[X, Y], each: ExplainedRule[X, Y]) -> Iterator[str]:
    voice = found._setting.voice
    yield f"smallest: {voice.input(each.smallest)}"
    if each.message and each.message != each.rule.label:
        yield f"says:     {each.message if each.message.isprintable() else ascii(each.message)}"
    if each.nearest is not None:
        yield f"nearest:  {voice.input(each.nearest[0])}  # {_label(each.nearest[1])}"
    share = f"{_percent(each.share)} of inputs" if each.share else "very few inputs"
    if each.trials:
        yield f"covers {share}; right on {each.hits:,} of {counted(each.trials, 'fresh input')} inside it"
    elif found.exact or found.stopped == "bounded":
        yield f"covers {share}; right on every one"
    else:
        yield f"covers {share}; no fresh input inside it was tried"


def _explained(found: Discovered[X, Y]) -> Iterator[str]:
    """The rules from last to first, but among those of one label the widest or the shortest first."""
    rules = found.certificate
    details = {each.rule: each for each in found.explanations}
    general = [rule for rule in reversed(rules.rules) if not names_a_point(rules.domain, rule.conditions)]

    def place(rule: Rule[Y]) -> tuple[float, int, str]:
        return -details[rule].share if rule in details else 0, len(rule.conditions), str(rule)

    if len({rule.label for rule in general}) > 1 and not rules.independent:
        yield "The first rule that holds decides."
    for _, run in groupby(general, key=lambda rule: rule.label):
        for rule in sorted(run, key=place):
            yield sentence(found, rule)
            if rule in details:
                yield from (f"    {line}" for line in _details(found, details[rule]))
    yield f"{_label(rules.default)} {'otherwise' if rules.rules else 'on every input that was tried'}"
    if exceptions := [rule for rule in rules.rules if names_a_point(rules.domain, rule.conditions)]:
        yield f"No rule was found for {counted(len(exceptions), 'input')}:"
        deciders = rules._decide(found.observations._entries()[0])
        seen = zip(found.observations, deciders, strict=True)
        named = {rules.rules[at]: value for (value, _), at in seen if at >= 0}
        named |= {rule: each.smallest for rule, each in details.items()}
        for rule in exceptions[:_MOST_LISTED]:
            shown = found._setting.voice.input(named[rule]) if rule in named else rule.conditions[0]
            yield f"    {shown}  # {_label(rule.label)}"


def rules_in_words(found: Discovered[X, Y]) -> str:
    if found.stopped == "too many labels":
        return f"No rules explain {counted(len(found.certificate.labels), 'different answer')}."
    return "\n".join(_explained(found))


def _absences(found: Discovered[X, Y]) -> Iterator[str]:
    labels, focus = found.certificate.labels, found._setting.focus
    if len(labels) == 1:
        purposes = Counter[str](call.purpose for call in found.calls)
        tried = [f"{purposes[purpose]:,} {words}" for purpose, words in _TRIED.items() if purposes[purpose]]
        yield f"Only one label was seen: every input gave {spell(labels[0])}."
        if tried and not found.exact and found.stopped != "bounded":
            yield f"Inputs tried: {', '.join(tried)}. If you know another case, give it as an example."
    elif focus.wanted is not ... and not focus.explained(labels):
        seen = ", ".join(map(spell, labels[:_MOST_LISTED])) + ", ..." * (len(labels) > _MOST_LISTED)
        yield f"No input gave {spell(focus.wanted)}. The labels seen are {seen}."


def _flakiness(found: Discovered[X, Y]) -> Iterator[str]:
    rules = found.certificate
    yield "The results are flaky: one input gave different answers, so the rules only follow the counts."
    lines = [(f"Under `{sentence(found, rule)}`", rule.counts) for rule in reversed(rules.rules)]
    for where, counts in [*lines, ("Elsewhere" if lines else "In all", rules.default_counts)]:
        total = round(sum(counts))
        ranked = sorted(zip(counts, rules.labels, strict=True), key=lambda pair: -pair[0])
        shares = [f"{_label(label)} {_percent(count / total)}" for count, label in ranked if count]
        yield f"{where}: {', '.join(shares[:_MOST_LISTED])} of {counted(total, 'call')}."


def _claim(found: Discovered[X, Y]) -> Iterator[str]:
    fitted, rules = counted(len(found.observations), "observation"), found.certificate
    is_open = not (found.exact or found.flaky or found.stopped in ("bounded", "too many labels"))
    if named := is_open * sum(names_a_point(rules.domain, rule.conditions) for rule in rules.rules):
        yield f"The rules are approximate: of {fitted}, they fit {named:,} only by naming the input."
    if found.flaky:
        yield from _flakiness(found)
    elif found.exact:
        yield "The rules are exact." + f" {found.proof}" * (found.stopped == "proved")
    elif found.stopped == "bounded":
        yield f"The rules fit all {fitted}."
    elif found._setting.lacks_repeats:
        yield f"The rules fit all {fitted}, but no calls were left to see that the answers repeat."
    elif found.error_bound is not None:
        bound = _percent(found.error_bound, upward=True)
        yield (
            f"Once fixed, the rules were right on {counted(found.checks, 'fresh random input')}: with "
            f"{CONFIDENCE:.0%} confidence they are wrong on at most {bound} of random inputs."
        )
    elif found.stopped != "too many labels":
        fit = "" if named else f"The rules fit {fitted}. "
        yield f"{fit}They passed no random check, so their error is unknown."


def _limits(found: Discovered[X, Y]) -> Iterator[str]:
    setting = found._setting
    if found.proof is not None and not found.exact:
        yield str(found.proof)
    if found.assumptions:
        yield f"Nothing is known beyond these bounds, which aether chose: {'; '.join(found.assumptions)}."
    yield from setting.remarks
    if setting.timeout and any(HANGS in str(label).split() for label in found.certificate.labels):
        yield f"A call that hangs is one that ran for over {setting.timeout:g} s."


def verdict(found: Discovered[X, Y]) -> str:
    calls = counted(found.queries, "call")
    why = f"Stopped after {calls}: {_WHY[found.stopped]}." if found.stopped in _WHY else f"{calls} so far."
    return "\n".join([why, *_claim(found), *_absences(found), *_limits(found)])
