"""Domains as JSON data, for certificates and schema files. Reading runs no code."""

from __future__ import annotations

import json
import reprlib
from collections.abc import Iterator
from contextlib import contextmanager

from aether._errors import FormatError, InputError
from aether._limits import MAX_CERTIFICATE_CHARACTERS, MAX_NESTING
from aether.domains._base import SAVED_KINDS, Domain
from aether.domains._data import Data
from aether.domains._paths import path_text


def domain_to_data(domain: Domain[object]) -> dict[str, Data]:
    """The name of the domain's class, and the arguments that build it."""
    kind = type(domain)
    if SAVED_KINDS.get(kind.__name__) is not kind:
        raise InputError(f"a {kind.__name__} cannot be saved; use the domains of aether.domains")
    called: dict[str, Data] = {"called": path_text(domain._own_path)} if domain._own_path else {}
    return {"type": kind.__name__, **domain._arguments(domain_to_data), **called}


def domain_from_data(data: Data, depth: int = 0) -> Domain[object]:
    if depth > MAX_NESTING + 1:
        raise FormatError(f"domains may be nested {MAX_NESTING} deep at most")
    if not isinstance(data, dict) or not isinstance(data.get("type"), str) or data["type"] not in SAVED_KINDS:
        kinds = ", ".join(sorted(SAVED_KINDS))
        raise FormatError(f'{reprlib.repr(data)} is not a domain; its "type" must be one of {kinds}')
    arguments = {key: value for key, value in data.items() if key not in ("type", "called")}
    domain = SAVED_KINDS[data["type"]]._from_arguments(
        arguments, lambda part: domain_from_data(part, depth + 1)
    )
    return domain._called(str(data["called"])) if "called" in data else domain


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


def parse(text: str | bytes) -> Data:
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
