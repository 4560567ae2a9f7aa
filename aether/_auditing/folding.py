"""When two pieces of text are the same answer. Every engine has to agree with `trim` and `fold`.

Spark sends this module to its workers, so it imports nothing from aether.
"""

import re
import unicodedata
from datetime import UTC, datetime
from decimal import Decimal

ASCII_OUTER = "".join(
    c for c in map(chr, range(128)) if c.isspace() or unicodedata.category(c).startswith("P")
)
_NUMBER = re.compile(
    r"""[+−]? (?P<whole> [1-9]\d{0,2} (?P<between>[,' _\xa0\u202f]) \d{3} (?:(?P=between)\d{3})*
                       | [1-9]\d{0,2} (?:\.\d{3})+ (?=,)
                       | \d+ )
        (?: [.,] (?P<fraction>\d*) )? (?P<power> e[+-]?\d{1,3} )?""",
    re.VERBOSE,
)
_OPENING_POINT = re.compile(r"(?<![\w.])\.(?=\d)")
_TIME = re.compile(r"\d{4}-\d\d-\d\d[t ]\d\d:\d\d[\d:.+z-]*")


def trim(text: str) -> str:
    """The form compared without a gold set: NFC, with no white space at either end.

    Nothing more is safe, because two right answers might differ only in case or in an accent.

    >>> trim(" Kabul.\\n")
    'Kabul.'
    """
    return unicodedata.normalize("NFC", text).strip()


def fold(text: str) -> str:
    """The form compared with a gold set: no case, no accents, and no punctuation or space at either end.

    A number or a time gets one spelling. Gold values that fold together add their capacities, so folding
    can only lower a floor. Text made of nothing but what is dropped stays as it is.

    >>> fold(" Bogotá."), fold("St. John's"), fold("?")
    ('bogota', "st. john's", '?')
    >>> fold("007"), fold("1,200.50"), fold(".5"), fold("1e3"), fold("2024-03-01T01:00+01:00")
    ('7', '1200.5', '0.5', '1000', '2024-03-01')
    """
    if text.isdigit() and text.isascii():
        return text.lstrip("0") or "0"
    bare = _bare(text)
    if not (bare[:1].isdigit() or bare[:1] in "+−"):
        return bare
    return _number(_bare(_OPENING_POINT.sub("0.", text))) or _time(bare) or bare


def _bare(text: str) -> str:
    if text.isascii():
        return text.strip(ASCII_OUTER).lower() or text.strip()
    letters = unicodedata.normalize("NFD", unicodedata.normalize("NFD", text).casefold())
    bare = "".join(c for c in letters if unicodedata.category(c) != "Mn")
    outer = "".join(c for c in set(bare) if c.isspace() or unicodedata.category(c).startswith("P"))
    return trim(bare.strip(outer)) or trim(text)


def _number(text: str) -> str | None:
    """Every digit is kept. The sign is not, since a minus is outer punctuation."""
    if not (parts := _NUMBER.fullmatch(text)):
        return None
    whole = re.sub(r"\D", "", parts["whole"])
    digits = format(Decimal(f"{whole}.{parts['fraction'] or 0}{parts['power'] or ''}"), "f")
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def _time(text: str) -> str | None:
    """ISO 8601 in UTC, with midnight as the date alone."""
    if not _TIME.fullmatch(text):
        return None
    try:
        time = datetime.fromisoformat(text.upper())
        time = time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time
    except (ValueError, OverflowError):
        return None
    return time.isoformat(" ").removesuffix(" 00:00:00")
