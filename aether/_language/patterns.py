"""What a text is searched for, with its words and its price.

A pattern is a sequence of *items*: characters, names of classes of characters, and at most one `GAP`. One of
characters alone is a `str`, and any other a tuple. Classes do not follow Unicode, so all engines agree.
"""

from __future__ import annotations

import ast
import math
import re
import string
import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import groupby

from aether._limits import MAX_PATTERN

Pattern = str | tuple[str, ...]

GAP = "..."
TEXT_CLASSES = (
    ("digit", "[0-9]"),
    ("letter", "[A-Za-z]"),
    ("whitespace", "[\t-\r ]"),
    ("punctuation", r"[!-/:-@\[-`{-~]"),
    ("control", "[\x00-\x08\x0e-\x1f\x7f]"),
    ("non-ASCII", "[^\x00-\x7f]"),
    ("capital", "[A-Z]"),
    ("lowercase", "[a-z]"),
    ("non-digit", "[^0-9]"),
    ("surrogate", "[\ud800-\udfff]"),
)
_LISTED = "".join(map(chr, (*range(128), *range(0xD800, 0xE000))))
CLASSES = {
    name: ("".join(re.findall(members.replace("[^", "["), _LISTED)), members.startswith("[^"))
    for name, members in TEXT_CLASSES
}
"""Each with its characters, and whether it is all characters but those."""
KINDS = tuple(CLASSES)[:6]
"""The classes that divide all characters among them."""

_NOUNS = {name: name for name in CLASSES} | {
    "whitespace": "whitespace character",
    "punctuation": "punctuation mark",
    "control": "control character",
    "non-ASCII": "non-ASCII character",
    "capital": "capital letter",
    "lowercase": "lowercase letter",
}
_BY_NOUN = {noun: name for name, noun in _NOUNS.items()}


def as_pattern(items: Iterable[str]) -> Pattern:
    listed = tuple(items)
    return "".join(listed) if all(len(item) == 1 for item in listed) else listed


def is_pattern(k: object) -> bool:
    """Without a gap. It may be empty."""
    if isinstance(k, tuple):
        is_spelt = all(isinstance(item, str) and (len(item) == 1 or item in CLASSES) for item in k)
        return is_spelt and len(k) <= MAX_PATTERN and as_pattern(k) == k
    return isinstance(k, str) and len(k) <= MAX_PATTERN


def sides(pattern: Pattern) -> list[Pattern]:
    """What stands before the gap and after it, or else the whole."""
    if isinstance(pattern, str) or GAP not in pattern:
        return [pattern]
    at = pattern.index(GAP)
    return [as_pattern(pattern[:at]), as_pattern(pattern[at + 1 :])]


def belongs(character: str, item: str) -> bool:
    characters, is_rest = CLASSES.get(item, (item, False))
    return (character in characters) != is_rest


@lru_cache(maxsize=4096)
def kind_of(character: str) -> str:
    return next(kind for kind in KINDS if belongs(character, kind))


# Words


def in_quotes(text: str, only_ascii: bool = False) -> str:
    """As Python would read it, in double quotes."""
    escape = ascii if only_ascii else repr
    return '"' + "".join('\\"' if each == '"' else escape(each)[1:-1] for each in text) + '"'


def _runs(pattern: Pattern) -> list[tuple[str, list[str]]]:
    """Each run of one class with its name, and each run of characters with none."""
    return [(name, list(run)) for name, run in groupby(pattern, lambda item: item * (len(item) > 1))]


def spell_pattern(pattern: Pattern, only_ascii: bool = False) -> str:
    """
    >>> print(spell_pattern(("0", "digit", "digit", GAP, "a", "b")))
    "0" followed by 2 digits in a row before "ab"
    """

    def words(name: str, run: list[str]) -> str:
        if not name:
            return in_quotes("".join(run), only_ascii)
        return f"a {_NOUNS[name]}" if len(run) == 1 else f"{len(run)} {_NOUNS[name]}s in a row"

    spelt = (" followed by ".join(words(*run) for run in _runs(side)) for side in sides(pattern))
    return " before ".join(spelt) or '""'


def spell_plural(pattern: Pattern, only_ascii: bool = False) -> str:
    """Of characters, or of one class."""
    return in_quotes(pattern, only_ascii) if isinstance(pattern, str) else f"{_NOUNS[pattern[0]]}s"


def spell_set(items: Pattern, only_ascii: bool = False) -> str:
    names = [spell_plural(as_pattern([item]), only_ascii) for item in items]
    return names[0] if len(names) == 1 else f"{{{', '.join(names)}}}"


_PIECE = re.compile(
    r"""(?P<quoted>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|(?P<gap>before)|"""
    rf"(?:a |(?P<times>[0-9]{{1,3}}) )?(?P<noun>{'|'.join(_BY_NOUN)})s?(?: in a row)?"
)
_JOINT = re.compile(r" followed by |, ?| |$")


def read_pattern(text: str) -> Pattern | None:
    """The inverse of each way to spell items. Text is matched, and never run."""
    text = text[1:-1].strip() if text.startswith("{") and text.endswith("}") else text
    items, at = list[str](), 0
    with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
        while (piece := _PIECE.match(text, at)) and (joint := _JOINT.match(text, piece.end())):
            if piece["quoted"]:
                items += ast.literal_eval(piece["quoted"])
            else:
                items += [GAP] if piece["gap"] else [_BY_NOUN[piece["noun"]]] * int(piece["times"] or 1)
            if (at := joint.end()) == len(text):
                return as_pattern(items)
    return None


# Prices. After each character or run of a class, a flag says whether the pattern ends.

_ENDS = 0.45
_CLASS_SHARE, _GAP_SHARE = 0.14, 0.05
_CHARACTER_SHARE = 1 - _CLASS_SHARE - _GAP_SHARE
_UNICODE = 0x110000
# Groups of characters, each with its share at large and after a letter, where words go on.
_GROUPS = (
    (string.ascii_lowercase, 0.36, 0.66),
    (string.ascii_uppercase, 0.12, 0.08),
    (string.digits, 0.14, 0.04),
    (" .,-_/", 0.11, 0.1),
    (string.punctuation + "\n\t", 0.24, 0.1),
    (bytes(range(256)).decode("latin-1"), 0.02, 0.01),
)
_REST_SHARE = 0.01


@lru_cache(maxsize=4096)
def item_bits(item: str, alphabet: str | None, after_letter: bool = False) -> float:
    """With the flag that another follows. A class is still to say how long its run is."""
    if len(item) > 1:
        share = _GAP_SHARE if item == GAP else _CLASS_SHARE / len(CLASSES)
    else:
        share = sum(shares[after_letter] / len(group) for group, *shares in _GROUPS if item in group)
        share += _REST_SHARE / _UNICODE
        if alphabet:
            share = 0.1 * share + 0.9 * (item in alphabet) / len(alphabet)
        share *= _CHARACTER_SHARE
    return -math.log2(share * (1 - _ENDS))


def pattern_bits(pattern: Pattern, alphabet: str | None = None) -> float:
    """The length of a pattern's word in a prefix code over all that are not empty."""
    bits, after_letter = math.log2((1 - _ENDS) / _ENDS), False
    for name, run in _runs(pattern):
        if name:
            bits += item_bits(name, alphabet) + (name != GAP) * math.log2(len(run) * (len(run) + 1))
            after_letter = False
        for character in () if name else run:
            bits += item_bits(character, alphabet, after_letter)
            after_letter = belongs(character, "letter")
    return bits


def set_bits(items: Sequence[str], alphabet: str | None = None) -> float:
    """A set has the shares of all its orders."""
    in_order = math.log2((1 - _ENDS) / _ENDS) + math.fsum(item_bits(item, alphabet) for item in items)
    return in_order - math.log2(math.factorial(len(items)))
