"""Domains and their values as JSON data, for certificates and schema files. Reading runs no code."""

from __future__ import annotations

import datetime
import json
import math
import reprlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from enum import Enum
from typing import Any

import attrs

from aether._errors import FormatError, InputError
from aether._limits import MAX_CERTIFICATE_CHARACTERS, MAX_NESTING
from aether.domains._base import Domain
from aether.domains._collections import BagOf, Grid, ListOf, SetOf, Vector
from aether.domains._records import Maybe, Record
from aether.domains._scalars import Cyclic, Dates, Integers, Nominal, Ordinal, Reals
from aether.domains._table import Table

_TYPES: dict[str, Any] = {
    kind.__name__: kind
    for kind in (
        Nominal,
        Ordinal,
        Cyclic,
        Integers,
        Reals,
        Dates,
        Maybe,
        Record,
        Vector,
        Grid,
        ListOf,
        SetOf,
        BagOf,
        Table,
    )
}


@attrs.frozen(eq=False, repr=False)
class Member:
    """A saved Enum member. Its class is not imported, but it equals the member that it was saved from."""

    owner: str
    name: str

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


def value_to_data(value: object) -> Any:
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
        case datetime.date():
            return {"datetime" if isinstance(value, datetime.datetime) else "date": value.isoformat()}
    raise InputError(
        f"{reprlib.repr(value)} cannot be saved; use text, numbers, dates, Enums or tuples of them"
    )


_VALUE_READERS: dict[str, Callable[[Any], object]] = {
    "enum": lambda pair: Member(*map(str, pair)),
    "float": float,
    "tuple": lambda parts: tuple(map(value_from_data, parts)),
    "set": lambda parts: frozenset(map(value_from_data, parts)),
    "bytes": bytes.fromhex,
    "decimal": Decimal,
    "date": datetime.date.fromisoformat,
    "datetime": datetime.datetime.fromisoformat,
}


def value_from_data(data: Any) -> Any:
    value = data
    if isinstance(data, dict) and len(data) == 1 and next(iter(data)) in _VALUE_READERS:
        ((kind, content),) = data.items()
        value = _VALUE_READERS[kind](content)
    if isinstance(value, dict | list) or value != value:
        raise FormatError(f"{reprlib.repr(data)} is not a value")
    return value


def domain_to_data(domain: Domain[Any]) -> dict[str, Any]:
    """The name of the domain's class, and the arguments that build it."""
    kind = type(domain)
    if _TYPES.get(kind.__name__) is not kind:
        raise InputError(f"a {kind.__name__} cannot be saved; use the domains of aether.domains")
    data: dict[str, Any] = {"type": kind.__name__}
    if isinstance(domain, Record):
        return data | {"fields": dict(zip(domain.names, map(domain_to_data, domain.parts), strict=True))}
    for field in attrs.fields(kind):
        value = getattr(domain, field.name)
        if isinstance(value, Domain):
            data[field.name] = domain_to_data(value)
        elif isinstance(value, tuple):
            data[field.name] = list(map(value_to_data, value))
        elif field.eq and value is not None and value is not False:
            data[field.name] = value.item() if hasattr(value, "item") else value
    return data


def domain_from_data(data: Any, depth: int = 0) -> Domain[Any]:
    if depth > MAX_NESTING + 1:
        raise FormatError(f"domains may be nested {MAX_NESTING} deep at most")
    if not isinstance(data, dict) or not isinstance(data.get("type"), str) or data["type"] not in _TYPES:
        raise FormatError(
            f'{reprlib.repr(data)} is not a domain; its "type" must be one of {", ".join(_TYPES)}'
        )
    kind, arguments = _TYPES[data["type"]], {key: value for key, value in data.items() if key != "type"}
    if kind is Record:
        if arguments.keys() != {"fields"} or not isinstance(arguments["fields"], dict):
            raise FormatError('a Record has "fields", an object of domains by name, and nothing else')
        return Record({name: domain_from_data(part, depth + 1) for name, part in arguments["fields"].items()})
    known = [field.name for field in attrs.fields(kind) if field.eq]
    for key, value in arguments.items():
        if key not in known:
            raise FormatError(f"{kind.__name__} has no {reprlib.repr(key)}; it takes {', '.join(known)}")
        if key in ("inner", "element", "cell"):
            arguments[key] = domain_from_data(value, depth + 1)
        elif key == "values" or (kind, key) == (Table, "columns"):
            if not isinstance(value, list):
                raise FormatError(f'"{key}" is {reprlib.repr(value)}; give a list')
            arguments[key] = list(map(value_from_data, value))
    domain: Domain[Any] = kind(**arguments)
    return domain


@contextmanager
def reading(what: str) -> Iterator[None]:
    """Whatever is wrong with saved data comes out as one `FormatError`."""
    try:
        yield
    except json.JSONDecodeError as error:
        raise FormatError(f"the {what} is cut short or is not JSON: {error}") from None
    except KeyError as error:
        raise FormatError(f"the {what} lacks {error}") from None
    except (ValueError, TypeError, IndexError, AttributeError, ArithmeticError, RecursionError) as error:
        raise FormatError(f"the {what} cannot be read: {error}") from None


def parse(text: str | bytes) -> Any:
    if len(text) > MAX_CERTIFICATE_CHARACTERS:
        raise FormatError(f"it is longer than the limit of {MAX_CERTIFICATE_CHARACTERS:,} characters")
    return json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)


def from_json(text: str | bytes) -> Domain[object]:
    """The domain in a schema file.

    >>> from_json('{"type": "Integers", "lo": 1, "hi": 6}')
    Integers(lo=1, hi=6)
    """
    with reading("schema"):
        return domain_from_data(parse(text))
