"""A whole value of a domain, read back from the words in which a rule names it."""

from __future__ import annotations

import datetime
import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from functools import partial
from typing import TypeVar

from aether._errors import InputError
from aether._language.points import spell_value
from aether._language.reading.values import quoted, read_code, read_list, read_number, read_text, unquoted
from aether.domains._alias import Alias
from aether.domains._base import Domain
from aether.domains._batch import one_slot
from aether.domains._collections import Collection, DictOf
from aether.domains._records import Maybe, OneOf, Record
from aether.domains._scalars import Categories, Dates, Decimals, Durations, Integers, Reals
from aether.domains._scalars.text import Characters
from aether.domains._table import Table
from aether.domains._trees import Grammar

K = TypeVar("K")
T = TypeVar("T")

_BRACKETED = re.compile(r"\w*\((.*)\)|\{(.*)\}")
_DURATION = re.compile(r"(?:(-?[0-9]{1,8}) days?, )?([0-9]{1,2}):([0-9]{2}):([0-9]{2}(?:\.[0-9]{6})?)")


def _inside(text: str) -> str:
    if not (found := _BRACKETED.fullmatch(text)):
        raise InputError(f"{quoted(text)} is not in brackets")
    return found[1] or found[2] or ""


def _read_record(domain: Record, text: str) -> dict[str, object]:
    fields: dict[str, object] = {}

    def read(field: str) -> None:
        place = len(fields)
        if place == len(domain.names) or "=" not in field:
            raise InputError(f"{quoted(text)} does not have the fields {', '.join(domain.names)}")
        name, value = field.split("=", 1)
        if unquoted(name) not in (domain.names[place], f"_{place}"):  # as a named tuple renames a field
            raise InputError(f"{quoted(text)} has {quoted(name)} in place of {domain.names[place]!r}")
        fields[domain.names[place]] = read_value(domain.parts[place], value)

    read_list(_inside(text), ",", read)
    return fields


def _read_entry(domain: DictOf[K, T], text: str) -> tuple[object, object]:
    assert isinstance(domain.element, Record)
    key, value = domain.element.parts
    for sign in re.finditer("=", text):
        with suppress(InputError):
            return read_value(key, text[: sign.start()]), read_value(value, text[sign.end() :])
    raise InputError(f"{quoted(text)} is not KEY=VALUE")


def _read_option(domain: OneOf, text: str) -> object:
    readings = []
    for option in domain.options:
        with suppress(InputError):
            readings.append(option.validate(read_value(option, text)))
    if len(readings) != 1:
        raise InputError(f"{quoted(text)} is not a value of exactly one of {', '.join(domain.names)}")
    return readings[0]


def _read_duration(text: str) -> datetime.timedelta:
    if not (found := _DURATION.fullmatch(text)):
        raise InputError(f"{quoted(text)} is not a duration such as 1:30:00")
    days, hours, minutes, seconds = (float(part or 0) for part in found.groups())
    return datetime.timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds)


def _members(text: str, read: Callable[[str], T]) -> list[T]:
    return read_list(inside, ",", read) if (inside := _inside(text)) else []


def read_value(domain: Domain[object], text: str) -> object:
    """What `domain` can encode, if `text` spells a value of it."""
    match domain:
        case Table():
            return _read_record(domain._flat, text)
        case Alias():
            return read_value(domain._nested, text)
        case Maybe():
            return None if text == "None" else read_value(domain.inner, text)
        case Record():
            return _read_record(domain, text)
        case OneOf():
            return _read_option(domain, text)
        case DictOf():
            return dict(_members(text, partial(_read_entry, domain)))
        case Collection():
            return _members(text, partial(read_value, domain.element))
        case Categories() if text.startswith(("(", "{")):  # the parts of a compound value have no quotes here
            spelt = [value for value in domain.values if spell_value(value) == text]
            if len(spelt) == 1:
                return spelt[0]
            return domain.values[int(read_code(domain, text))]
        case Durations():
            return _read_duration(text)
        case Reals() if text in ("inf", "-inf"):
            return float(text)
        case Decimals() if read_number(text) is not None:
            return Decimal(text)
        case Integers() | Reals():
            return read_code(domain, text)
        case Categories() | Dates() | Characters():
            return domain._decode(one_slot([read_code(domain, text)]))[0]
        case Grammar():
            return read_text(text)
    # The words for a tree could stand for several.
    raise InputError(f"{quoted(text)} cannot be read as one value of this type; test its parts instead")
