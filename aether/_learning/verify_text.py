"""The operations on text once more, for `verify`: a character at a time, with no regular expression."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import groupby

_CLASSES: dict[str, Callable[[str], bool]] = {
    "digit": lambda c: "0" <= c <= "9",
    "non-digit": lambda c: not "0" <= c <= "9",
    "letter": lambda c: c.isascii() and c.isalpha(),
    "capital": lambda c: "A" <= c <= "Z",
    "lowercase": lambda c: "a" <= c <= "z",
    "whitespace": lambda c: c == " " or "\t" <= c <= "\r",
    "punctuation": lambda c: "!" <= c <= "~" and not c.isalnum(),
    "control": lambda c: c == "\x7f" or (c < " " and not "\t" <= c <= "\r"),
    "non-ASCII": lambda c: c > "\x7f",
    "surrogate": lambda c: 0xD800 <= ord(c) < 0xE000,
}


def _is(character: str, item: str) -> bool:
    return _CLASSES[item](character) if item in _CLASSES else character == item


def _places(items: Sequence[str], text: str) -> list[int]:
    starts = range(len(text) - len(items) + 1)
    return [at for at in starts if all(map(_is, text[at : at + len(items)], items))]


def _contains(k: Sequence[str], text: str) -> bool:
    if "..." not in list(k):
        return bool(_places(k, text))
    gap = k.index("...")
    first, second = _places(k[:gap], text), _places(k[gap + 1 :], text)
    return bool(first and second) and first[0] + gap <= second[-1]


def _times(k: Sequence[str], text: str) -> int:
    times = free = 0
    for at in _places(k, text):
        if at >= free:
            times, free = times + 1, at + len(k)
    return times


def _largest_number(_: object, text: str) -> float:
    runs = ("".join(run) for is_digit, run in groupby(text, _CLASSES["digit"]) if is_digit)
    return max((min(int(run.lstrip("0")[:16] or 0), 10**15) for run in runs), default=float("nan"))


ON_TEXT: dict[str, Callable[..., float]] = {
    "contains": _contains,
    "starts_with": lambda k, a: 0 in _places(k, a),
    "ends_with": lambda k, a: len(a) - len(k) in _places(k, a),
    "is_text": lambda k, a: list(a) == list(k),
    "has_only": lambda k, a: all(any(_is(character, item) for item in k) for character in a),
    "times_in": _times,
    "text_length": lambda k, a: len(a),
    "largest_number": _largest_number,
}
