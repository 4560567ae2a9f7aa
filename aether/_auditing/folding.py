"""When two pieces of text are the same answer. Every engine has to agree with these two functions."""

import unicodedata

_ASCII_OUTER = "".join(
    c for c in map(chr, range(128)) if c.isspace() or unicodedata.category(c).startswith("P")
)


def trim(text: str) -> str:
    """The form compared without a gold set: NFC, with no white space at either end.

    Nothing more is safe, because two right answers might differ only in case or in an accent.

    >>> trim(" Kabul.\\n")
    'Kabul.'
    """
    return unicodedata.normalize("NFC", text).strip()


def fold(text: str) -> str:
    """The form compared with a gold set: no case, no accents, and no punctuation or space at either end.

    Gold values that fold together add their capacities, so folding can only lower a floor. Text made of
    nothing but what is dropped stays as it is.

    >>> fold(" Bogotá."), fold("St. John's"), fold("?")
    ('bogota', "st. john's", '?')
    """
    if text.isascii():
        return text.strip(_ASCII_OUTER).lower() or text.strip()
    letters = unicodedata.normalize("NFD", unicodedata.normalize("NFD", text).casefold())
    bare = "".join(c for c in letters if unicodedata.category(c) != "Mn")
    outer = "".join(c for c in set(bare) if c.isspace() or unicodedata.category(c).startswith("P"))
    return trim(bare.strip(outer)) or trim(text)
