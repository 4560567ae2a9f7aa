"""The functions with which exported Python reads its input. An export carries only those that it uses.

In them, as in the operations, NaN is missing, so that comparisons with it are false.
"""

from __future__ import annotations

import datetime
import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from enum import Enum
from math import nan
from typing import Any, SupportsFloat

from aether.domains._records.one_of import Sign, option_of
from aether.domains._trees.nodes import parsed, tree_of


def absent() -> complex:
    """A part that is not there. Unlike None and NaN, this is no value of JSON."""
    return complex(nan)


def fields(value: Any, names: Sequence[str]) -> object:
    """A mapping, a tuple in field order or an object, as a mapping."""
    if type(value) is tuple or getattr(value, "_fields", None) == names:
        return dict(zip(names, value, strict=True))
    if missing(value):
        return dict.fromkeys(names, absent())
    if hasattr(value, "keys"):
        return value
    in_order = isinstance(value, (tuple, list, str)) or hasattr(value, "ndim")
    if in_order and not set(names) <= set(getattr(value, "_fields", ())):
        return dict(zip(names, value, strict=True))
    return {name: getattr(value, name) for name in names}


def members(value: Any, key: Callable[[Any], Any] | None = None) -> list[object] | None:
    if missing(value):
        return None
    value = value.items() if hasattr(value, "keys") else value
    return list(value) if key is None else sorted(value, key=key)


def member(values: list[object] | None, place: int) -> object:
    return values[place] if values is not None and place < len(values) else absent()


def options(value: object, signs: Sequence[Sign]) -> dict[str | None, object]:
    """The name of the value's option under None, and the value under that name."""
    name = None if missing(value) else option_of(value, signs)
    return {None: name} | {sign[0]: value if sign[0] == name else absent() for sign in signs}


def json_tree(value: object) -> object:
    return nan if isinstance(value, complex) else tree_of(value)


def class_tree(value: object) -> object:
    return nan if missing(value) else tree_of(value)


def grammar_tree(text: str, productions: Any, start: str) -> object:
    return nan if missing(text) else parsed(text, productions, start)


def decimal_text(value: Decimal | int) -> object:
    return nan if missing(value) else str(Decimal(value))


def text_of(value: object) -> object:
    """Bytes have a character each."""
    if missing(value):
        return nan
    return value.decode("latin-1") if isinstance(value, (bytes, bytearray)) else str.__str__(value)


def length(values: list[object] | None) -> float:
    return nan if values is None else float(len(values))


def missing_first(*codes: float) -> list[float]:
    return [code if code == code else -math.inf for code in codes]


def missing(value: object) -> bool:
    """None, NaN, NaT and pandas' NA."""
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas' NA has no truth value
        return True
    except ValueError:  # nor has an array
        return False


def number(value: SupportsFloat | datetime.timedelta) -> float:
    """A duration counts in seconds."""
    if missing(value):
        return nan
    return value.total_seconds() if isinstance(value, datetime.timedelta) else float(value)


def integer(value: Any) -> float:
    """A float, or an int where that would round."""
    value = value.item() if hasattr(value, "item") else value
    value = value if isinstance(value, (int, Decimal)) else number(value)
    return int(value) if value == value and 2**53 <= abs(value) < math.inf else float(value)


def category(value: object) -> object:
    return value if type(value) is str or not missing(value) else nan


def folded(value: object, exact: Sequence[str] = ()) -> object:
    """Text without its letter case and outer spaces, unless those tell categories apart."""
    if missing(value):
        return nan
    fold = str(value).strip(" ").lower()
    return value if fold in exact else fold


def by_name(value: object) -> object:
    """The value, with each Enum member that is neither text nor a number replaced by its name."""
    if isinstance(value, (tuple, frozenset)):
        return (tuple if isinstance(value, tuple) else frozenset)(map(by_name, value))
    return value.name if isinstance(value, Enum) and not isinstance(value, (str, int)) else value


def seconds(value: Any) -> float:
    """Whole seconds since 1970, in UTC, of a date or a time."""
    if missing(value):
        return nan
    if hasattr(value, "astype"):
        return float(value.astype("datetime64[s]").astype("int64"))
    if not isinstance(value, datetime.datetime):
        value = datetime.datetime(value.year, value.month, value.day)
    start = datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc if value.tzinfo else None)  # noqa: UP017
    return float((value - start) // datetime.timedelta(seconds=1))


def days(value: object) -> float:
    return seconds(value) // 86400


def position(value: object, values: Sequence[object], unseen: float = nan) -> float:
    """Of a category that has been read, and so is NaN if missing."""
    try:
        return float(values.index(value))
    except ValueError:
        return unseen if value == value else nan


def differ(a: object, b: object) -> bool:
    return a == a and b == b and a != b
