"""Counts and users' text, as messages and reports put them."""

import difflib
from collections.abc import Collection

from aether._errors import InputError


def counted(count: int, noun: str) -> str:
    """
    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def clipped(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def excerpt(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")


def one_line(remark: str) -> str:
    return remark if remark.isprintable() else repr(remark)


def require_name(name: str, names: Collection[str], noun: str = "column") -> None:
    if name not in names:
        near = difflib.get_close_matches(name, list(names)) or list(names)[:8]
        raise InputError(f"there is no {noun} {name!r}; the nearest are {', '.join(map(repr, near))}")


def first_line(text: str, longest: int = 160) -> str:
    line = text.strip().partition("\n")[0].rstrip()
    return line if len(line) <= longest else f"{line[: longest - 3]}..."
