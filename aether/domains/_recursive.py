"""Annotations in which a class contains itself, read as a `Tree`."""

from __future__ import annotations

import typing
from collections.abc import Callable, Iterator
from typing import Any

import attrs

from aether._errors import DomainError
from aether.domains._base import Domain
from aether.domains._hints import (
    MAPPINGS,
    SEQUENCES,
    constructor,
    has_fields,
    hints_of,
    marked,
    options_of,
    unwrapped,
)
from aether.domains._marks import Marks
from aether.domains._records import Maybe, OneOf
from aether.domains._scalars import Scalar
from aether.domains._trees import Branching, Field, Tree

Reader = Callable[[Any, str], Domain[object]]


def _classes_in(annotation: object, where: str, seen: list[object]) -> Iterator[type]:
    """The classes with fields that an annotation itself names."""
    annotation, marks = unwrapped(annotation, where)
    if any(isinstance(mark, Domain) for mark in marks) or any(annotation is each for each in seen):
        return
    if (options := options_of(annotation)) is None and has_fields(annotation):
        yield annotation
    elif typing.get_origin(annotation) is not typing.Literal:
        for part in options or typing.get_args(annotation):
            yield from _classes_in(part, where, [*seen, annotation])


def is_recursive(annotation: object, where: str) -> bool:
    """Whether it names a class that can contain itself."""
    named = list(_classes_in(annotation, where, []))
    for cls in named:
        reached = [cls]
        for each in reached:
            for hint in hints_of(each, [*named, *reached]).values():
                inner = list(_classes_in(hint, where, []))
                if cls in inner:
                    return True
                reached += [other for other in dict.fromkeys(inner) if other not in reached]
    return False


@attrs.define
class _ClassReader:
    """The classes met so far. `read` reads the annotation of a leaf."""

    read: Reader
    classes: dict[str, type] = attrs.Factory(dict)

    def field(self, annotation: object, where: str) -> Field:
        bare, marks = unwrapped(annotation, where)
        origin, arguments = typing.get_origin(bare), typing.get_args(bare)
        if any(isinstance(mark, Domain) for mark in marks):
            return self._leaf(annotation, where)
        if options := options_of(bare):
            return _merged([self.field(marked(option, marks), where) for option in options], where)
        if bare is type(None):
            return Field((None,))
        if has_fields(bare) and not typing.is_typeddict(bare):
            Marks.of(marks, where).refuse_the_rest(bare)
            if self.classes.setdefault(bare.__name__, bare) is not bare:
                raise DomainError(f"{where} leads to two classes named {bare.__name__}; rename one")
            return Field((bare.__name__,))
        if origin not in (*SEQUENCES, *MAPPINGS) or not arguments:
            return self._leaf(annotation, where)
        limits = Marks.of(marks, where)
        fewest, most = limits.sizes()
        limits.refuse_the_rest(bare)
        if origin in MAPPINGS:
            keys = self._leaf(arguments[0], where)
            if len(keys.options) > 1:
                raise DomainError(f"the keys of {where} are of several types; a recursive class takes one")
            return Field((), "dict", self.field(arguments[1], where), keys.scalars[0], fewest, most)
        if origin is tuple and ... not in arguments:
            if len(set(arguments)) > 1:
                raise _unfit(where)
            fewest = most = len(arguments)
        shape = "tuple" if origin is tuple else "list"
        return Field((), shape, self.field(arguments[0], where), None, fewest, most)  # type: ignore[arg-type]

    def _leaf(self, annotation: object, where: str) -> Field:
        if any(_classes_in(annotation, where, [])):
            raise _unfit(where)
        domain = self.read(annotation, where)
        inner = domain.inner if type(domain) is Maybe else domain
        options = inner.options if isinstance(inner, OneOf) else (inner,)
        scalars = [
            option for option in options if isinstance(option, Scalar) and not isinstance(option, Branching)
        ]
        if len(scalars) < len(options):
            raise _unfit(where)
        return Field((*scalars, None) if inner is not domain else tuple(scalars))


def _unfit(where: str) -> DomainError:
    return DomainError(
        f"{where} cannot be part of a recursive class, which may hold scalars, dataclasses, attrs classes, "
        "named tuples, and lists, tuples of one type and dicts of those; for nested dicts use d.Json()"
    )


def _merged(fields: list[Field], where: str) -> Field:
    options = tuple(dict.fromkeys(option for field in fields for option in field.options))
    shaped = [field for field in fields if field.shape]
    if len(shaped) > 1 or (shaped and set(options) - {None}):
        raise DomainError(
            f"{where} is a union with a list or a dict; in a recursive class only None may join one"
        )
    return attrs.evolve(shaped[0] if shaped else Field(), options=options)


def read_tree(annotation: object, where: str, read: Reader) -> Domain[object]:
    reading, classes = _ClassReader(read), {}
    root = reading.field(annotation, where)
    while pending := [cls for name, cls in reading.classes.items() if name not in classes]:
        for cls in pending:
            hints = hints_of(cls, reading.classes.values()).items()
            classes[cls.__name__] = tuple(
                (name, reading.field(hint, f"{cls.__name__}.{name}")) for name, hint in hints
            )
    present = attrs.evolve(root, options=tuple(option for option in root.options if option is not None))
    tree = Tree(
        tuple(classes.items()), present, {name: constructor(cls) for name, cls in reading.classes.items()}
    )
    return Maybe(tree) if None in root.options else tree
