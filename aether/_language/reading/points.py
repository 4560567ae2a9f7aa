"""A whole value of a domain, read back from the words in which a rule names it."""

from __future__ import annotations

import re
from typing import Any

from aether._errors import InputError
from aether._language.reading.values import quoted, read_code, read_list, read_literal, unquoted
from aether.domains._alias import Alias
from aether.domains._base import Domain
from aether.domains._batch import as_batch, objects
from aether.domains._collections import Collection
from aether.domains._records import Maybe, Record
from aether.domains._scalars import Categories, Dates, Scalar
from aether.domains._table import Table

_BRACKETED = re.compile(r"\w*\((.*)\)|\{(.*)\}")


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


def read_value(domain: Domain[Any], text: str) -> Any:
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
        case Collection():
            inside = _inside(text)
            return read_list(inside, ",", lambda part: read_value(domain.element, part)) if inside else []
        case Categories() | Dates():
            return domain._decode(as_batch([objects([read_code(domain, text)])]))[0]
        case Scalar():
            literal = read_literal(text)
            return next((v for v in (literal, unquoted(text), _as_real(text)) if v in domain), literal)
    raise InputError(f"a value of {domain} cannot be written down")


def _as_real(text: str) -> float | None:
    return float(text) if text in ("inf", "-inf") else None
