"""A domain that holds some values, for inputs that come with no type."""

from __future__ import annotations

import dataclasses
import datetime
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from enum import Enum
from itertools import chain
from typing import Any

import attrs

from aether import domains as d
from aether._errors import DomainError
from aether._orbits.keys import is_missing
from aether.domains._base import Domain
from aether.domains._scalars import BOOLEAN, plain

_FEW = 32  # values that are listed, if they keep coming back
_SEEN_AT_AN_END = 3  # times, for the least or the greatest number to be a bound
_LONGEST = 64
_DEEPEST = 4

Specimens = Sequence[Any]


def _listed(values: Specimens) -> Domain[object] | None:
    with suppress(TypeError, DomainError):
        distinct = dict.fromkeys(values)
        if len(distinct) <= _FEW and (len(distinct) <= len(values) / 2 or len(values) <= _FEW):
            return d.Nominal(sorted(distinct, key=repr))
    return None


def _integers(values: Specimens) -> Domain[object]:
    """A bound that is not declared shows itself by being drawn again and again."""
    ends = (min(values), max(values))
    is_whole_range = len(set(values)) == ends[1] - ends[0] + 1
    return d.Integers(
        *(end if is_whole_range or values.count(end) >= _SEEN_AT_AN_END else None for end in ends)
    )


def _fields(value: Any) -> Mapping[Any, Any]:
    if isinstance(value, Mapping):
        return value
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
    elif attrs.has(type(value)):
        names = [field.name for field in attrs.fields(type(value))]
    else:
        names = getattr(value, "_fields", None) or [n for n in getattr(value, "__dict__", ()) if n[0] != "_"]
    return {name: getattr(value, name) for name in names}


def _record(values: Specimens, depth: int) -> Domain[object] | None:
    """A field that no domain can hold is left out, and the rules say nothing of it."""
    rows = list(map(_fields, values))
    if not all(row.keys() == rows[0].keys() for row in rows) or not all(isinstance(n, str) for n in rows[0]):
        return None
    parts = {name: inferred([row[name] for row in rows], depth + 1) for name in rows[0]}
    return d.Record({name: part for name, part in parts.items() if part is not None})


def _tuples(values: Specimens, depth: int, names: Sequence[str]) -> Domain[object] | None:
    columns = list(zip(*values, strict=True))
    parts = [part for column in columns if (part := inferred(column, depth + 1)) is not None]
    names = names if len(names) == len(columns) else [f"item{at}" for at in range(len(columns))]
    return d.Record(dict(zip(names, parts, strict=True))) if len(parts) == len(columns) else None


def _collections(values: Specimens, depth: int) -> Domain[object] | None:
    longest = min(_LONGEST, max(map(len, values)))
    members = inferred(list(chain.from_iterable(values)), depth + 1)
    if members is None:
        return None
    if isinstance(values[0], Mapping):
        held = inferred([each for value in values for each in value.values()], depth + 1)
        return held and d.DictOf(members, held, longest)
    if isinstance(values[0], set | frozenset):
        return d.SetOf(members, max_size=longest)
    return d.ListOf(members, longest)


def _readings(
    values: Specimens, depth: int, names: Sequence[str]
) -> list[Callable[[], Domain[object] | None]]:
    """Ways to type values of one class, the best first."""
    first, kind = values[0], type(values[0])
    if isinstance(first, bool):
        return [lambda: BOOLEAN]
    if isinstance(first, Enum | type) or callable(first):
        return [lambda: _listed(values), lambda: d.of(kind)]
    if isinstance(first, int):
        return [lambda: _integers(values)]
    if isinstance(first, str | bytes):
        return [lambda: _listed(values), lambda: d.of(kind)]
    if isinstance(first, float | datetime.date):
        return [lambda: d.of(kind)]
    if kind is tuple and len(set(map(len, values))) == 1:
        return [lambda: _tuples(values, depth, names)]
    if kind in (tuple, list, set, frozenset):
        return [lambda: _collections(values, depth)]
    if isinstance(first, Mapping):
        return [lambda: _record(values, depth), lambda: _collections(values, depth)]
    return [lambda: _record(values, depth), lambda: d.of(kind), lambda: _listed(values)]


def _first_found(readings: Sequence[Callable[[], Domain[object] | None]]) -> Domain[object] | None:
    for reading in readings:
        with suppress(DomainError):
            if (domain := reading()) is not None:
                return domain
    return None


def inferred(values: Specimens, depth: int = 0, names: Sequence[str] = ()) -> Domain[object] | None:
    """None if no domain holds such values. `names` are for the members of a tuple."""
    by_class: dict[type, list[Any]] = defaultdict(list)
    for value in map(plain, values):
        if not is_missing(value):
            by_class[type(value)].append(value)
    if not by_class or depth > _DEEPEST:
        return None
    present = list(chain.from_iterable(by_class.values()))

    def of_each_class() -> Domain[object] | None:
        options = [_first_found(_readings(each, depth, names)) for each in by_class.values()]
        found = [option for option in options if option is not None]
        return None if len(found) < len(options) else found[0] if len(found) == 1 else d.OneOf(*found)

    domain = _first_found([of_each_class, lambda: _listed(present)])
    if domain is None:
        return d.Json() if not depth and all(value in d.Json() for value in values[:_LONGEST]) else None
    if len(present) == len(values):
        return domain
    has_only_nan = isinstance(domain, d.Reals) and all(isinstance(plain(each), float) for each in values)
    return d.Floats() if has_only_nan else d.Maybe(domain)
