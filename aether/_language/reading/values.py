"""Values read back from the way that rules spell them. Text is matched, and never run."""

from __future__ import annotations

import ast
import difflib
import math
import re
import reprlib
import warnings
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from aether._errors import InputError
from aether._language.features import CODED, Scale, spell
from aether.domains._scalars import Categories, Dates

T = TypeVar("T")

QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_QUOTED = re.compile(f"b?(?:{QUOTED})")
_WHOLE = re.compile(r"[-+]?[0-9]{1,400}")
_REAL = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_MOMENT = re.compile(r"-?[0-9]{1,5}-[0-9]{2}-[0-9]{2}([ T][0-9]{2}:[0-9]{2}(:[0-9]{2})?)?")
_WORDS = {"True": True, "False": False, "None": None}
_MOST_JOINED = 64
_quoting = reprlib.Repr()
_quoting.maxstring = 80


def quoted(text: str) -> str:
    """Some of the user's text for a message."""
    return _quoting.repr(text)


def nearest(text: str, known: Iterable[str]) -> str:
    """Words that suggest what was meant."""
    listed = list(known)[:5_000]
    near = difflib.get_close_matches(text[:200], listed) or listed[:6]
    return f"the nearest are {', '.join(map(quoted, near))}"


def unquoted(text: str) -> str | bytes:
    """What is between the quotes, or else the text itself."""
    if _QUOTED.fullmatch(text):
        with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text)  # type: ignore[no-any-return]
    return text


def read_text(text: str) -> str:
    """A text's cell. That of bytes is their Latin-1."""
    inner = unquoted(text)
    if inner == text and ("'" in text or '"' in text):
        raise InputError(f"{quoted(text)} has a quote in it; put it between quotes")
    return inner if isinstance(inner, str) else inner.decode("latin-1")


def read_number(text: str) -> int | float | None:
    if _WHOLE.fullmatch(text):
        return int(text)
    return float(text) if _REAL.fullmatch(text) and math.isfinite(float(text)) else None


def read_literal(text: str) -> Any:
    """A number, a truth value, None, or else text."""
    if text in _WORDS:
        return _WORDS[text]
    number = read_number(text)
    return unquoted(text) if number is None else number


class Choices:
    """Listed values by their spelling. One that is text may also be given in quotes."""

    def __init__(self, values: Sequence[object], noun: str) -> None:
        self._noun = noun
        self._places: dict[object, list[int]] = {}
        for place, value in enumerate(values):
            self._places.setdefault(spell(value), []).append(place)
        self._texts: dict[object, int] = {v: place for place, v in enumerate(values) if isinstance(v, str)}

    def place_of(self, text: str) -> int:
        inner = unquoted(text)
        if inner != text and inner in self._texts:
            return self._texts[inner]
        if len(places := self._places.get(text, [])) == 1:
            return places[0]
        if places:
            raise InputError(f"{quoted(text)} could be more than one {self._noun}")
        if text in self._texts:
            return self._texts[text]
        raise InputError(f"{quoted(text)} is no known {self._noun}; {nearest(text, map(str, self._places))}")


@lru_cache(maxsize=64)
def _categories(scale: Categories[Hashable], _first: str) -> Choices:
    """The spelling of a value is part of the key, since (0, 1) equals (False, True)."""
    return Choices(scale.values, "value")


def read_code(scale: Scale, text: str) -> float | str:
    """The cell that `spell_code` spells this way."""
    if isinstance(scale, Categories):
        return float(_categories(scale, repr(scale.values[0])).place_of(text))
    if isinstance(scale, Dates):
        with suppress(ValueError):
            if _MOMENT.fullmatch(text):
                moment = np.datetime64(text.replace(" ", "T"), "s")
                if (coarse := moment.astype(f"datetime64[{scale.unit}]")) == moment:
                    return float(coarse.astype(np.int64))
        example = "2024-01-31" if scale.unit == "D" else "2024-01-31 09:30:00"
        raise InputError(f"{quoted(text)} is not a date such as {example}")
    if not isinstance(scale, CODED):
        return read_text(text)
    if (number := read_number(text)) is None:
        raise InputError(f"{quoted(text)} is not a number such as 1250 or 0.5")
    return number


def read_list(text: str, separator: str, read: Callable[[str], T]) -> list[T]:
    """The items between separators. A name may hold one too, so an item is the shortest run that reads."""
    parts, items, start = text.split(separator), [], 0
    while start < len(parts):
        errors = []
        for end in range(start + 1, min(start + _MOST_JOINED, len(parts)) + 1):
            try:
                items.append(read(separator.join(parts[start:end]).strip()))
            except InputError as error:
                errors.append(error)
            else:
                start = end
                break
        else:
            raise errors[0]
    return items
