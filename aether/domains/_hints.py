"""Python's annotations, with what only wraps or renames a type taken off."""

from __future__ import annotations

import inspect
import types
import typing
from collections import abc
from functools import partial
from typing import Annotated, Any, NotRequired, Required, TypeGuard, Union

import attrs

from aether._errors import DomainError
from aether._limits import MAX_NESTING
from aether.domains._trees.nodes import field_names, is_record

SEQUENCES = (tuple, list, abc.Sequence, abc.MutableSequence, abc.Iterable, abc.Collection)
SETS = (set, frozenset, abc.Set, abc.MutableSet)
MAPPINGS = (dict, abc.Mapping, abc.MutableMapping)


def hints_of(owner: type, known: abc.Iterable[type] = ()) -> dict[str, object]:
    """The annotation of each field. A class made inside a function may name itself and the `known` ones."""
    try:
        try:
            hints = typing.get_type_hints(owner, include_extras=True)
        except NameError:
            local = {cls.__name__: cls for cls in (*known, *owner.__mro__)}
            hints = typing.get_type_hints(owner, localns=local, include_extras=True)
    except NameError as error:
        raise DomainError(f"the annotations of {owner.__name__} cannot be read: {error}") from None
    names = list(hints) if typing.is_typeddict(owner) else field_names(owner)
    return {name: hints.get(name, Any) for name in names}


def has_fields(annotation: object) -> TypeGuard[type]:
    return inspect.isclass(annotation) and (is_record(annotation) or typing.is_typeddict(annotation))


def unwrapped(annotation: object, where: str) -> tuple[object, list[object]]:
    """The type behind `Annotated`, aliases, `NewType` and the qualifiers of keys, and all its marks."""
    marks: list[object] = []
    for _ in range(MAX_NESTING):
        origin = typing.get_origin(annotation)
        if origin in (Annotated, Required, NotRequired):
            annotation, *inner = typing.get_args(annotation)
            marks = inner + marks
        elif (
            meant := getattr(annotation, "__value__", getattr(annotation, "__supertype__", None))
        ) is not None:
            annotation = meant
        else:
            return annotation, marks
    raise DomainError(f"{where} is an alias of itself")


def options_of(annotation: object) -> list[object] | None:
    """The members of a union, or the classes with fields under a base class that has none; else None."""
    if typing.get_origin(annotation) in (Union, types.UnionType):
        return list(typing.get_args(annotation))
    if not inspect.isclass(annotation) or annotation.__module__ == "builtins" or annotation is Any:
        return None
    if has_fields(annotation) and (typing.is_typeddict(annotation) or field_names(annotation)):
        return None
    heirs = type.__subclasses__(annotation)
    for heir in heirs:
        heirs += type.__subclasses__(heir)
    # A class that gets slots is made twice, and the first may linger.
    last = {heir.__qualname__: heir for heir in heirs if is_record(heir) and not inspect.isabstract(heir)}
    return [heir for heir in last.values() if field_names(heir) or not heir.__subclasses__()] or None


def marked(annotation: object, marks: list[object]) -> object:
    return Annotated[annotation, *marks] if marks and annotation is not type(None) else annotation


def _by_aliases(cls: type, /, **fields: object) -> object:
    """An attrs class takes the field `_x` as the argument `x`."""
    return cls(**{field.alias: fields[field.name] for field in attrs.fields(cls) if field.init})


def constructor(cls: type) -> abc.Callable[..., object]:
    return partial(_by_aliases, cls) if attrs.has(cls) else cls
