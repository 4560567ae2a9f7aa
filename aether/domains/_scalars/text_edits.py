"""Random characters, and the edits that make one text from another. None of them knows a format."""

from __future__ import annotations

import re
import string
from collections.abc import Callable, Iterator
from random import Random

Letter = Callable[[Random], str]

# Text that programs often get wrong: other scripts' digits and spaces, letters whose other case is longer,
# marks that combine or do not show, and characters beyond the first plane.
_UNUSUAL = "éÉßİñЖλ中٣²\uff11\xa0\u2003\u2028\u0301\u200b\ufeff€😀"
_KINDS = (string.ascii_lowercase, string.digits, string.punctuation, string.ascii_uppercase, " ")
_RARE_KINDS = ("\t\n\r", "\x00\x0b\x0c\x1b\x1f\x7f", _UNUSUAL)
_WEIGHTS = (28, 18, 28, 8, 8, 4, 2, 4)
_TOKEN = re.compile(r"[^\W\d_]+|\d+|.", re.DOTALL)
_NUMBER = re.compile(r"[0-9]{1,30}")
_WIDTHS = (7, 8, 16, 31, 32, 63, 64)
_MOST_SHRUNK = 64


def any_character(random: Random) -> str:
    return random.choice(random.choices(_KINDS + _RARE_KINDS, _WEIGHTS)[0])


def _place(text: str, random: Random) -> int:
    """The ends of a text matter more often than any one place inside it."""
    return random.choice((0, len(text))) if random.random() < 0.25 else random.randint(0, len(text))


def _span(text: str, random: Random) -> tuple[int, int]:
    """A word, a number or a sign; or else a few characters."""
    if not text:
        return 0, 0
    start = min(_place(text, random), len(text) - 1)
    if random.random() < 0.4:
        nearby = _TOKEN.finditer(text, max(start - 32, 0))
        return next(token.span() for token in nearby if token.end() > start)
    return start, min(start + 1 + int(random.expovariate(0.7)), len(text))


def _piece(text: str, random: Random) -> str:
    return text[slice(*_span(text, random))]


def with_piece(text: str, piece: str, random: Random) -> str:
    """The text with the piece put in somewhere, or put over a part of it."""
    start, end = _span(text, random) if random.random() < 0.3 else (_place(text, random),) * 2
    return text[:start] + piece + text[end:]


def reworded(text: str, word: str, random: Random) -> str:
    """The text with a word put in, or with one of its occurrences taken out, broken or moved."""
    starts = [found.start() for found in re.finditer(re.escape(word), text)]
    if not starts or random.random() < 0.25:
        return with_piece(text, word, random)
    start, roll = random.choice(starts), random.random()
    if roll < 0.4:
        at = start + random.randrange(len(word))
        return text[:at] + text[at + 1 :]
    without = text[:start] + text[start + len(word) :]
    return with_piece(without, word, random) if roll < 0.8 else without


def resized(text: str, size: int, random: Random) -> str:
    """The text, with one piece of it cut out or repeated."""
    if size <= len(text):
        at = random.randint(0, size)
        return text[:at] + text[at + len(text) - size :]
    at = random.randint(1, len(text)) if text else 0
    return text[:at] + (text[at - 1 : at] or "a") * (size - len(text)) + text[at:]


def with_number(text: str, old: float, new: int) -> str:
    """The text with `new` for each run of digits that is `old` or more."""
    return _NUMBER.sub(lambda found: str(new) if int(found[0]) >= old else found[0], text)


def zeroed(text: str) -> Iterator[str]:
    """The text with each of its numbers in turn set to 0."""
    return (f"{text[: found.start()]}0{text[found.end() :]}" for found in _NUMBER.finditer(text))


def _renumbered(text: str, random: Random) -> str:
    numbers = list(_NUMBER.finditer(text))
    if not numbers:
        return with_piece(text, str(random.randint(0, 99)), random)
    found = random.choice(numbers)
    old, edge = int(found[0]), (1 << random.choice(_WIDTHS)) - random.randint(0, 1)
    other = random.randrange(10 ** random.randint(1, len(found[0]) + 1))
    new = random.choice((0, old + 1, max(old - 1, 0), edge, other, other, f"0{found[0]}"))
    return f"{text[: found.start()]}{new}{text[found.end() :]}"


def edited(text: str, other: str, letter: Letter, random: Random) -> str:
    """One edit, which may take a part of `other`."""
    (start, end), roll = _span(text, random), random.random()
    before, piece, after = text[:start], text[start:end], text[end:]
    if roll < 0.22:
        return before + after
    if roll < 0.47:
        return with_piece(text, letter(random), random)
    if roll < 0.69:
        return with_piece(text, _piece(random.choice((text, other, other)), random), random)
    if roll < 0.79:
        return text[: _place(text, random)] + other[_place(other, random) :]
    if roll < 0.85:
        return before + piece * (2 + int(random.expovariate(0.4))) + after
    if roll < 0.89:
        return with_piece(before + after, piece, random)
    if roll < 0.92:
        return before + piece.swapcase() + after
    if roll < 0.95:
        return random.choice((before + piece, piece + after))
    return _renumbered(text, random)


def shortened(text: str) -> Iterator[str]:
    """The text without its whole, a half, a quarter and so on, down to single characters if it is short."""
    size = len(text)
    while size and len(text) <= size * _MOST_SHRUNK:
        yield from (text[:at] + text[at + size :] for at in range(0, len(text), size))
        size //= 2
