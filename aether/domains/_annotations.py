"""Domains read from Python's type annotations."""

from __future__ import annotations

import dataclasses
import datetime
import enum
import inspect
import types
import typing
from collections import abc
from functools import partial
from typing import Annotated, Any, Literal, Union, overload

import attrs

from aether._errors import DomainError
from aether._limits import MAX_NESTING
from aether.domains._base import Domain, X
from aether.domains._collections import ListOf, SetOf, Vector
from aether.domains._records import Maybe, Record
from aether.domains._scalars import BOOLEAN, Dates, Integers, Nominal, Ordinal, Reals

DEFAULT_MAX_SIZE = 16


@overload
def of(annotation: type[X]) -> Domain[X]: ...
@overload
def of(annotation: object) -> Domain[object]: ...
def of(annotation: object) -> Domain[Any]:
    """The domain that an annotation describes.

    >>> of(Annotated[int, range(1, 7)])
    Integers(lo=1, hi=6)
    """
    return _read(annotation, "the annotation", 0)


def fields_of(hints: abc.Mapping[str, object], owner: str, depth: int = 0) -> dict[str, Domain[Any]]:
    """The domains of a class's fields or a function's parameters."""
    return {name: _read(hint, f"{owner}.{name}", depth + 1) for name, hint in hints.items()}


def hints_of(owner: Any) -> dict[str, Any]:
    try:
        return typing.get_type_hints(owner, include_extras=True)
    except NameError as error:
        raise DomainError(f"the annotations of {owner.__name__} cannot be read: {error}") from None


def _limits(marks: abc.Sequence[object], step: int) -> dict[str, Any]:
    """Bounds from a range, a pair, or marks with the attributes that `annotated_types` and pydantic use."""
    limits: dict[str, Any] = {}
    for mark in marks:
        if isinstance(mark, range) and mark.step == 1:
            limits |= {"lo": mark.start, "hi": mark.stop - 1}
        elif isinstance(mark, tuple) and len(mark) == 2:
            limits |= {"lo": mark[0], "hi": mark[1]}
        limits |= _limits(getattr(mark, "metadata", ()), step)
        for name, end, shift in (("ge", "lo", 0), ("gt", "lo", 1), ("le", "hi", 0), ("lt", "hi", -1)):
            if (value := getattr(mark, name, None)) is not None:
                limits[end] = value + shift * (step or max(abs(value), 1e-290) * 2**-52)
        if (longest := getattr(mark, "max_length", None)) is not None:
            limits["hi"] = longest
    return limits


def _as_tuple(**fields: object) -> tuple[object, ...]:
    return tuple(fields.values())


def _by_aliases(cls: Any, /, **fields: object) -> object:
    """An attrs class takes the field `_x` as the argument `x`."""
    return cls(**{field.alias: fields[field.name] for field in attrs.fields(cls) if field.init})


def _read(annotation: Any, where: str, depth: int) -> Domain[Any]:
    if depth > MAX_NESTING:
        raise DomainError(f"{where} is recursive or nested more than {MAX_NESTING} deep")
    marks: list[object] = []
    if typing.get_origin(annotation) is Annotated:
        annotation, *marks = typing.get_args(annotation)
    for candidate in (*marks, annotation):
        if isinstance(candidate, Domain):
            return candidate
    if (aliased := getattr(annotation, "__value__", getattr(annotation, "__supertype__", None))) is not None:
        return _read(Annotated[aliased, *marks] if marks else aliased, where, depth + 1)
    if annotation is int and (
        steps := [mark for mark in marks if isinstance(mark, range) and mark.step != 1]
    ):
        return Ordinal(sorted(steps[0]))
    if typing.get_origin(annotation) is not None:
        return _read_generic(annotation, marks, where, depth)
    return _read_class(annotation, marks, where, depth)


def _read_generic(annotation: Any, marks: list[object], where: str, depth: int) -> Domain[Any]:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Literal:
        listed = Nominal([value for value in arguments if value is not None])
        return Maybe(listed) if None in arguments else listed
    if origin in (Union, types.UnionType):
        kinds = [Annotated[kind, *marks] if marks else kind for kind in arguments if kind is not type(None)]
        options = [_read(kind, where, depth + 1) for kind in kinds]
        if len(options) > 1:
            if not all(isinstance(option, Nominal) for option in options):
                raise DomainError(f"{where} is {annotation}; only unions of Literal, Enum and None are read")
            options = [Nominal(dict.fromkeys(value for option in options for value in option))]
        return Maybe(options[0]) if type(None) in arguments else options[0]
    parts = [_read(part, where, depth + 1) for part in arguments if part is not ...]
    longest = _limits(marks, 1).get("hi")
    if origin is tuple and parts and ... not in arguments:
        if len(set(parts)) == 1:
            return Vector(parts[0], len(parts))
        return Record._of_class(_as_tuple, {f"item{place}": part for place, part in enumerate(parts)})
    if origin in (tuple, list, abc.Sequence, abc.Iterable, abc.Collection) and parts:
        return ListOf(parts[0], longest or DEFAULT_MAX_SIZE, as_list=origin is list)
    if origin in (set, frozenset, abc.Set) and parts:
        listable = isinstance(parts[0], Nominal | Ordinal) or (parts[0].count or 65) <= 64
        return SetOf(parts[0], max_size=longest or (None if listable else DEFAULT_MAX_SIZE))
    return _read_class(annotation, marks, where, depth)


def _read_class(annotation: Any, marks: list[object], where: str, depth: int) -> Domain[Any]:
    if annotation is bool:
        return BOOLEAN
    if annotation is int:
        return Integers(**_limits(marks, 1))
    if annotation is float:
        return Reals(**_limits(marks, 0))
    if annotation in (datetime.date, datetime.datetime):
        return Dates(unit="D" if annotation is datetime.date else "s")
    if inspect.isclass(annotation):
        if issubclass(annotation, enum.Enum):
            return Ordinal(sorted(annotation)) if issubclass(annotation, int) else Nominal(annotation)
        if names := _field_names(annotation):
            hints = hints_of(annotation)
            typed = {name: hints.get(name, Any) for name in names}
            build = partial(_by_aliases, annotation) if attrs.has(annotation) else annotation
            return Record._of_class(build, fields_of(typed, annotation.__name__, depth))
    raise DomainError(
        f"{where} is {annotation!r}, whose values cannot be listed; "
        "use Literal[...], an Enum, or Annotated[type, a domain]"
    )


def _field_names(cls: Any) -> list[str]:
    if dataclasses.is_dataclass(cls):
        return [field.name for field in dataclasses.fields(cls) if field.init]
    if attrs.has(cls):
        return [field.name for field in attrs.fields(cls) if field.init]
    if typing.is_typeddict(cls):
        return list(cls.__annotations__)
    return list(getattr(cls, "_fields", ()))
