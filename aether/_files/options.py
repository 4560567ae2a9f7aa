"""What a user can say about a file when the file itself leaves it open."""

import codecs
import io
import shlex
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Literal, get_args

import attrs

from aether._errors import InputError

Format = Literal["csv", "parquet", "json", "xlsx", "arff"]
CellType = Literal["number", "date", "boolean", "text"]
DateOrder = Literal["dmy", "mdy", "ymd"]

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}


def type_option(column: str, kind: CellType) -> str:
    """What a user types to give a column its type."""
    return f"--type {shlex.quote(f'{column}={kind}')}"


def _separator(given: str | None) -> str | None:
    if given is None:
        return None
    separator = _SEPARATOR_NAMES.get(given.lower(), given)
    if len(separator) != 1 or separator in '"\r\n':
        raise InputError(f"{given!r} cannot separate cells; give one character, or 'tab' or 'space'")
    return separator


def _encoding(given: str | None) -> str | None:
    if given is None:
        return None
    with suppress(LookupError):
        if "escape" not in codecs.lookup(given).name:  # those decode Python's literals, not files
            return io.TextIOWrapper(io.BytesIO(), given).encoding
    raise InputError(f"{given!r} is not an encoding; try one such as cp1250 or shift_jis")


def _types(given: Mapping[str, str] | Iterable[tuple[str, str]]) -> tuple[tuple[str, CellType], ...]:
    known: dict[str, CellType] = {name: name for name in get_args(CellType)}
    for column, name in (pairs := dict(given).items()):
        if name not in known:
            raise InputError(f"the type {name!r} of column {column!r} is not one of {', '.join(known)}")
    return tuple((column, known[name]) for column, name in pairs)


@attrs.frozen(kw_only=True)
class ReadOptions:
    """How to read a table. `None` leaves a choice to the file, and is refused where that is ambiguous."""

    header: bool | None = None
    separator: str | None = attrs.field(default=None, converter=_separator)
    quote: Literal['"', "'", "none"] = '"'
    skip: int | None = None
    all_rows: bool = False
    encoding: str | None = attrs.field(default=None, converter=_encoding)
    decimal: Literal[".", ","] | None = None
    date_order: DateOrder | None = None
    first_year: int | None = None
    types: tuple[tuple[str, CellType], ...] = attrs.field(default=(), converter=_types)
    missing: tuple[str, ...] | None = None
    sheet: str | None = None
    format: Format | None = None
