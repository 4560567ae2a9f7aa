"""Labels and categories as JSON data. Reading runs no code."""

from __future__ import annotations

import datetime
import math
import reprlib
from collections.abc import Callable
from decimal import Decimal
from enum import Enum
from typing import Any

import numpy as np

from aether._errors import FormatError, InputError

Data = object  # what `json.loads` gives, which each reader checks

LONGEST_DECIMAL_BITS = 2000  # Python may refuse to read or write an integer of more than 640 digits


def plain(value: object) -> Any:
    """A NumPy scalar as the Python value it stands for."""
    return value.item() if isinstance(value, np.generic) else value


class Member:
    """A saved Enum member. Its class is not imported, but it equals the member that it was saved from."""

    __slots__ = __match_args__ = ("owner", "name")

    def __init__(self, owner: str, name: str) -> None:
        self.owner, self.name = owner, name

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Enum):
            return (self.owner, self.name) == (type(other).__name__, other.name)
        return isinstance(other, Member) and (self.owner, self.name) == (other.owner, other.name)

    def __hash__(self) -> int:
        return hash(self.name)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"{self.owner}.{self.name}"


def value_to_data(value: object) -> Data:
    """A label or a category. What JSON has no type for becomes an object whose one key names the type."""
    match value:
        case Enum(value=str() | int() as inner) if isinstance(value, str | int):
            return inner
        case Enum(name=name):
            return {"enum": [type(value).__name__, name]}
        case Member(owner, name):
            return {"enum": [owner, name]}
        case float() if math.isinf(value):
            return {"float": repr(value)}
        case int() if value.bit_length() > LONGEST_DECIMAL_BITS:
            return {"hex": hex(value)}
        case None | int() | float() | str() if value == value:
            return value
        case tuple():
            return {"tuple": list(map(value_to_data, value))}
        case frozenset():
            return {"set": sorted(map(value_to_data, value), key=repr)}
        case bytes():
            return {"bytes": value.hex()}
        case Decimal() if not value.is_nan():
            return {"decimal": str(value)}
        case datetime.timedelta():
            return {"timedelta": value // datetime.timedelta(microseconds=1)}
        case datetime.date():
            return {"datetime" if isinstance(value, datetime.datetime) else "date": value.isoformat()}
    if type(value).__module__.startswith("pandas") and type(value).__name__ in ("Interval", "Period"):
        return str(value)
    raise InputError(
        f"{reprlib.repr(value)} cannot be saved; use text, numbers, dates, Enums or tuples of them"
    )


_VALUE_READERS: dict[str, Callable[[Any], object]] = {
    "enum": lambda pair: Member(*map(str, pair)),
    "float": float,
    "hex": lambda digits: int(digits, 16),
    "tuple": lambda parts: tuple(map(value_from_data, parts)),
    "set": lambda parts: frozenset(map(value_from_data, parts)),
    "bytes": bytes.fromhex,
    "decimal": Decimal,
    "timedelta": lambda microseconds: datetime.timedelta(microseconds=microseconds),
    "date": datetime.date.fromisoformat,
    "datetime": datetime.datetime.fromisoformat,
}


def value_from_data(data: Data) -> Any:
    value = data
    if isinstance(data, dict) and len(data) == 1 and next(iter(data)) in _VALUE_READERS:
        ((kind, content),) = data.items()
        value = _VALUE_READERS[kind](content)
    if isinstance(value, dict | list) or value != value:
        raise FormatError(f"{reprlib.repr(data)} is not a value")
    return value
