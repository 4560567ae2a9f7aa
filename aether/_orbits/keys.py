"""When two Python values are one key. Every compiled path has to agree with this module.

Keys are equal as in Python, so 1 is 1.0 and 2**53 + 1 is not float(2**53), with exceptions that would
otherwise be false collisions: a boolean is not a number, a missing value equals nothing, and the hour that
comes twice when the clocks go back is two hours.
"""

import reprlib
from collections.abc import Hashable, Iterable
from datetime import date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any, cast

import numpy as np

from aether._errors import InputError
from aether._orbits.arrays import Positions

_OWN_KEYS = frozenset({str, int, bytes})


class _Boolean(Enum):
    FALSE = False
    TRUE = True


def is_missing(value: object) -> bool:
    """Whether this is None, a NaN, a NaT, or the missing value of pandas, Arrow or a masked array."""
    if isinstance(value, float | complex | np.inexact | np.datetime64 | np.timedelta64):
        return bool(value != value)
    if isinstance(value, Decimal):
        return value.is_nan()
    if type(value).__module__ == "pyarrow.lib":
        return not getattr(value, "is_valid", True)
    return value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant")


def plain(value: Any) -> Any:
    """The Python value of a NumPy, pandas or Arrow scalar, wherever that loses nothing."""
    if type(value).__module__ == "pyarrow.lib" and hasattr(value, "as_py"):
        value = value.as_py()
    if isinstance(value, timedelta) and getattr(value, "nanoseconds", None):
        return cast(Any, value).to_timedelta64()
    if getattr(value, "nanosecond", 0) and value.tzinfo is None:
        return value.to_datetime64()
    if isinstance(value, np.datetime64 | np.timedelta64):
        # Units finer than a microsecond would come out as bare integers.
        coarse = value.astype(f"{value.dtype.kind}8[us]")
        item = value.item() if not isinstance(value.item(), int) or coarse != value else coarse.item()
        return item if isinstance(item, date | datetime | timedelta) else value
    return value.item() if isinstance(value, np.number | np.bool_) else value


def exact_key(value: Any) -> Hashable:
    """A dictionary key that is equal for two values exactly when they collide."""
    if type(value) in _OWN_KEYS:
        return value  # type: ignore[no-any-return]
    if is_missing(value):
        return object()
    value = plain(value)
    if isinstance(value, bool):
        return _Boolean.TRUE if value else _Boolean.FALSE
    if isinstance(value, datetime):
        return _moment(value)
    if isinstance(value, np.timedelta64):  # NumPy equates it with its bare count
        return np.timedelta64, value
    if isinstance(value, tuple | frozenset):
        parts = (None if part is None else exact_key(part) for part in value)
        return tuple(parts) if isinstance(value, tuple) else frozenset(parts)
    try:
        hash(value)
    except TypeError:
        raise InputError(
            f"{reprlib.repr(value)} is a {type(value).__name__}, which cannot be compared as a key; "
            "convert it to text, a number or a tuple."
        ) from None
    return value  # type: ignore[no-any-return]


def _moment(time: datetime) -> Hashable:
    """Python compares two times of one zone by the clock on the wall, whatever their offsets."""
    offset = time.utcoffset()
    if offset is None:
        return (datetime, time) if time.fold else time
    on_the_wall = datetime.combine(time.date(), time.time()) - datetime.min
    return datetime, on_the_wall - offset, getattr(time, "nanosecond", 0)


def first_equal(values: Iterable[object]) -> Positions:
    """For each value, the position of the first that is the same key."""
    firsts: dict[Hashable, int] = {}
    return np.fromiter((firsts.setdefault(exact_key(v), row) for row, v in enumerate(values)), np.int32)
