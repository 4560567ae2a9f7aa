"""Printed rules, read back as a person may have changed them.

Only the sentences count. The summary, the heading, the figures before a sentence and the remarks after the
last one are skipped, and so are blank lines and those that start with `#`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from aether._errors import InputError
from aether._language.conditions import Condition
from aether._language.language import Language
from aether._language.reading.conditions import ConditionParser
from aether._language.reading.values import Choices, quoted, read_literal
from aether._limits import MAX_LABELS, MAX_RULES
from aether._rules.decision_list import Rule
from aether._rules.model import Y
from aether.domains._base import Domain

LONGEST_LINE = 100_000
_MOST_THENS = 8  # in the names and values of one line
_PREAMBLE = re.compile(r"(Rules for .*: )?[\d,]+ rules?, .*|(rule|rows|of domain)( .*)?")
_SENTENCE = re.compile(r"[-\s\d.,%()*<>~]*+(?P<word>else +if|elif|if|otherwise|else|always)\s+(?P<rest>.*)")
_DEFAULT_WORDS = ("otherwise", "else", "always")


@contextmanager
def _naming(number: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"line {number:,}: {error}") from None


def _sentences(text: str) -> Iterator[tuple[int, bool, str]]:
    """Each with the number of its line, whether it is the default, and what follows its first word."""
    has_ended, number = False, 0
    for number, written in enumerate(text.removeprefix("\ufeff").splitlines(), 1):
        line = written.strip().replace("\t", " ")
        with _naming(number):
            if len(line) > LONGEST_LINE:
                raise InputError(f"it is longer than the limit of {LONGEST_LINE:,} characters")
            if not line or line.startswith("#") or _PREAMBLE.fullmatch(line):
                continue
            found = _SENTENCE.fullmatch(line)
            is_default = found is not None and found["word"] in _DEFAULT_WORDS
            if has_ended and found and (" then " in line or found["word"] == "otherwise"):
                raise InputError("no row would reach it; move it above the line with `otherwise`")
            if has_ended:
                continue
            if found is None or not line.isprintable():
                raise InputError(
                    f"{quoted(line)} is neither `if CONDITIONS then LABEL` nor `otherwise LABEL`"
                )
        has_ended = is_default
        yield number, is_default, found["rest"]
    if not has_ended:
        raise InputError(f"line {number + 1:,}: the rules must end with `otherwise LABEL`")


def _rule(text: str, parser: ConditionParser, label_of: Callable[[str], Y]) -> Rule[Y]:
    parts, errors = text.split(" then "), []
    for at in reversed(range(max(len(parts) - _MOST_THENS, 1), len(parts))):
        try:
            conditions = parser.conjunction(" then ".join(parts[:at]).strip())
            return Rule(tuple(conditions), label_of(" then ".join(parts[at:]).strip()))
        except InputError as error:
            errors.append(error)
    raise errors[0] if errors else InputError("`then` and a label are missing")


def rules_from_text(
    text: str,
    domain: Domain[object],
    labels: Sequence[Y] | None,
    language: Language,
    known: Iterable[Condition] = (),
) -> tuple[tuple[Y, ...], Y, tuple[Rule[Y], ...]]:
    """The labels, the default, and the rules, of which the last is the first line.

    Without `labels`, they are whatever the text names: numbers, True, False, None, or else text.
    """
    if not isinstance(text, str):
        raise InputError(f"the rules are a {type(text).__name__}; give their text")
    choices, parser = Choices(labels or (), "label"), ConditionParser(domain, language, text, known)

    def label_of(words: str) -> Y:
        return read_literal(words) if labels is None else labels[choices.place_of(words)]

    rules: list[Rule[Y]] = []
    for number, is_default, rest in _sentences(text):
        with _naming(number):
            if len(rules) > MAX_RULES:
                raise InputError(f"there are more rules than the limit of {MAX_RULES:,}")
            rules.append(Rule((), label_of(rest)) if is_default else _rule(rest, parser, label_of))
    default, *others = reversed(rules)
    named = tuple(dict.fromkeys(rule.label for rule in reversed(rules)) if labels is None else labels)
    if len(named) > MAX_LABELS:
        raise InputError(f"there are {len(named):,} different labels and the limit is {MAX_LABELS:,}")
    return named, default.label, tuple(others)
