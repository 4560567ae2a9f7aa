"""A Python function as something to ask: its domain, and how a value becomes its arguments."""

from __future__ import annotations

import inspect
import os
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import attrs

from aether._errors import DomainError, InputError
from aether._words import first_line
from aether.domains._annotations import fields_of
from aether.domains._base import Domain
from aether.domains._collections import Grid
from aether.domains._records import Record

R = TypeVar("R")
Catch = type[Exception | SystemExit] | tuple[type[Exception | SystemExit], ...]
Where = Callable[..., object] | None


def name_of(function: object) -> str:
    return str(getattr(getattr(function, "func", function), "__name__", type(function).__name__))


def check_callable(name: str, function: object) -> None:
    if not callable(function):
        raise InputError(f"{name} is {function!r}, which cannot be called; give a function")
    if inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function):
        raise InputError(
            f"{name_of(function)} is a coroutine or a generator; wrap it in a function that returns a label"
        )


def _open_parameters(function: Callable[..., object], evaluate: bool = False) -> list[inspect.Parameter]:
    """The named parameters that `functools.partial` has not bound."""
    try:
        parameters = inspect.signature(function, eval_str=evaluate).parameters.values()
    except (ValueError, TypeError):  # some built-in functions have no signature
        return []
    bound = getattr(function, "keywords", ())
    return [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD) and p.name not in bound]


def domain_of(function: Callable[..., object]) -> Domain[object]:
    """The domain of the one parameter, or a record of several. An unannotated default is left alone."""
    name = name_of(function)
    try:
        parameters = _open_parameters(function, evaluate=True)
    except (NameError, AttributeError, SyntaxError) as error:
        raise DomainError(f"the annotations of {name} cannot be read ({error}); give a domain") from None
    for parameter in parameters:
        if parameter.annotation is parameter.empty and parameter.default is parameter.empty:
            raise DomainError(
                f"{name}'s parameter {parameter.name} has no annotation; add one, or give a domain"
            )
    fields = fields_of({p.name: p.annotation for p in parameters if p.annotation is not p.empty}, name)
    if not fields:
        raise DomainError(f"{name} has no annotated parameter to vary; add one, or give a domain")
    first = parameters[0].name
    if len(fields) > 1 or first not in fields:
        return Record(fields)
    # "some line of board is all X" would say no more than "some line is all X".
    return fields[first] if isinstance(fields[first], Grid) else fields[first]._called(first)


def on_values(
    function: Callable[..., R], domain: Domain[object], spread: bool = False
) -> Callable[[object], R]:
    """The function on values of the domain. It gets a record's fields if it cannot take the record whole."""
    parameters = _open_parameters(function)
    names = [p.name for p in parameters]
    needed = needed_parameters(function)
    if isinstance(domain, Record) and set(needed) <= set(domain.names):
        by_name = set(domain.names) <= set(names)
        if len(needed) > 1 or (by_name and (spread or len(domain.names) > 1)):
            return _by_fields(function, domain, parameters)
    if len(needed) > 1:
        raise InputError(
            f"{name_of(function)} needs the arguments {', '.join(needed)}; "
            "give a Record with fields of those names, or a function of one argument"
        )
    if parameters and parameters[0].kind is inspect.Parameter.KEYWORD_ONLY:
        return lambda value: function(**{names[0]: value})
    return function


def _by_fields(
    function: Callable[..., R], domain: Record, parameters: list[inspect.Parameter]
) -> Callable[[object], R]:
    def call(value: object) -> R:
        fields = dict(zip(domain.names, domain._fields_of(0, value), strict=True))
        positional = [fields.get(p.name, p.default) for p in parameters if p.kind is p.POSITIONAL_ONLY]
        named = {
            p.name: fields[p.name] for p in parameters if p.kind is not p.POSITIONAL_ONLY and p.name in fields
        }
        return function(*positional, **named)

    return call


def constraint(where: Where, domain: Domain[object]) -> Callable[[object], object] | None:
    if where is None:
        return None
    check_callable("where", where)
    return on_values(where, domain)


def needed_parameters(function: Callable[..., object]) -> list[str]:
    return [p.name for p in _open_parameters(function) if p.default is p.empty]


def unvaried(function: Callable[..., object]) -> list[str]:
    """The parameters that keep their defaults because they have no annotation."""
    return [p.name for p in _open_parameters(function) if p.annotation is p.empty]


@attrs.frozen
class Ended:
    """In place of an output, how a call ended. Each worker imports it, so its module is a light one."""

    label: str
    message: str = attrs.field(default="", eq=False)


def message_of(error: BaseException) -> str:
    with suppress(Exception):  # its __str__ is the user's code
        return first_line(str(error))
    return ""


@attrs.frozen
class Catching:
    """The exceptions that count as labels, and whether the line that raised one is part of its label."""

    kinds: tuple[type[BaseException], ...] = ()
    by_place: bool = False

    @classmethod
    def of(cls, catch: Catch, by_place: bool) -> Catching:
        kinds = catch if isinstance(catch, tuple) else (catch,)
        if not all(isinstance(kind, type) and issubclass(kind, Exception | SystemExit) for kind in kinds):
            raise InputError(
                f"catch is {catch!r}; give a subclass of Exception, SystemExit, or a tuple of them"
            )
        return cls(kinds, by_place)

    def label(self, error: BaseException) -> str:
        label = f"raises {type(error).__name__}"
        if isinstance(error, SystemExit):  # with the status that the process would have had
            label += f"({int(error.code if isinstance(error.code, int) else error.code is not None)})"
        if not self.by_place:
            return label
        *_, (frame, line) = traceback.walk_tb(error.__traceback__)
        return f"{label} at {os.path.basename(frame.f_code.co_filename)}:{line}"
