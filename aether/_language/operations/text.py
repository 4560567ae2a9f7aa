"""Operations on a text. Each is missing if its text is. `patterns` says what `k` may be."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cache
from math import nan
from typing import Any, TypeGuard

from aether._language import patterns
from aether._language.features import Feature
from aether._language.operations import text_sql
from aether._language.operations.record import Operation
from aether._language.patterns import GAP, KINDS, TEXT_CLASSES, Pattern, is_pattern
from aether.domains._scalars import Bytes, Characters, Integers, Reals
from aether.domains._trees import Grammar


@cache
def expression_of(items: Pattern, joint: str = "") -> re.Pattern[str]:
    """Of characters and classes: one after the other, or any one of them if `joint` is "|"."""
    classes = dict(TEXT_CLASSES)
    return re.compile(joint.join(classes.get(item) or re.escape(item) for item in items))


def contains(text: Any, *, k: Pattern) -> float:
    if text != text:
        return nan
    if isinstance(k, str):
        return float(k in text)
    if GAP not in k:
        return float(expression_of(k).search(text) is not None)
    at = k.index(GAP)
    first = expression_of(k[:at]).search(text)
    return float(bool(first and expression_of(k[at + 1 :]).search(text, first.end())))


def starts_with(text: Any, *, k: Pattern) -> float:
    if text != text:
        return nan
    return float(text.startswith(k) if isinstance(k, str) else bool(expression_of(k).match(text)))


def ends_with(text: Any, *, k: Pattern) -> float:
    return starts_with(text[-len(k) :], k=k) if text == text else nan


def is_text(text: Any, *, k: str) -> float:
    return float(str.__eq__(text, k)) if text == text else nan


def has_only(text: Any, *, k: Pattern) -> float:
    return float(not expression_of(k, "|").sub("", text)) if text == text else nan


def times_in(text: Any, *, k: Pattern) -> float:
    """From the left, without overlaps."""
    if text != text:
        return nan
    return float(text.count(k) if isinstance(k, str) else len(expression_of(k).findall(text)))


def text_length(text: Any) -> float:
    return float(len(text)) if text == text else nan


def largest_number(text: Any) -> float:
    """Of the runs of digits, and at most 10^15, up to which doubles are exact. Missing if there is none."""
    runs = re.findall("[0-9]+", text) if text == text else []
    return min(max(map(float, runs)), 1e15) if runs else nan


def _is_sought(k: object) -> TypeGuard[Pattern]:
    return bool(k) and is_pattern(k)


def _may_have_a_gap(k: object) -> bool:
    if isinstance(k, tuple) and all(isinstance(item, str) for item in k):
        return all(map(_is_sought, patterns.sides(k)))
    return _is_sought(k)


def _is_set(k: object) -> bool:
    return _is_sought(k) and len(set(k)) == len(k) and all(len(item) == 1 or item in KINDS for item in k)


def _is_counted(k: object) -> bool:
    return _is_sought(k) and (isinstance(k, str) or len(k) == 1)


def _on_text(python: Callable[..., float], words: str, **record: Any) -> Operation:
    name = python.__name__
    sql = getattr(text_sql, name)
    return Operation(name=name, takes=(Characters, Grammar), python=python, words=words, sql=sql, **record)


def _seeking(
    python: Callable[..., float],
    words: str,
    parameter: Callable[[object], bool],
    spell: Callable[[Pattern, bool], str] = patterns.spell_pattern,
    **record: object,
) -> Operation:
    def spelt(args: Sequence[Feature], k: Pattern) -> str:
        return spell(k, isinstance(args[0].scale, Bytes))

    is_test = "denial" in record
    return _on_text(
        python, words, parameter=parameter, spell=spelt, read=patterns.read_pattern, is_test=is_test, **record
    )


OPERATIONS = (
    _seeking(contains, "{0} contains {k}", _may_have_a_gap, denial="{0} does not contain {k}"),
    _seeking(starts_with, "{0} starts with {k}", _is_sought, denial="{0} does not start with {k}"),
    _seeking(ends_with, "{0} ends with {k}", _is_sought, denial="{0} does not end with {k}"),
    _seeking(is_text, "{0} = {k}", lambda k: isinstance(k, str) and is_pattern(k), denial="{0} != {k}"),
    _seeking(
        has_only, "{0} has only {k}", _is_set, patterns.spell_set, denial="{0} has characters other than {k}"
    ),
    _seeking(times_in, "count({k} in {0})", _is_counted, patterns.spell_plural, gives=lambda *_: Integers(0)),
    _on_text(text_length, "len({0})", gives=lambda *_: Integers(0)),
    _on_text(largest_number, "largest number in {0}", gives=lambda *_: Reals(0)),
)
