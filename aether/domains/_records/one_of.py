"""A value of one of several domains. The first slot says which, and the slots of the others are missing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from functools import cached_property, partial
from itertools import combinations
from typing import Any, Self

import attrs
import numpy as np
from numpy.random import Generator

from aether._arrays import Indices
from aether._errors import DomainError, FormatError
from aether.domains._base import Domain, Slot, check_parts, saved
from aether.domains._batch import Batch, Cell
from aether.domains._data import Data
from aether.domains._paths import Aspect, Is, Match, Outside, Path, all_of
from aether.domains._records.maybe import Maybe
from aether.domains._records.record import Record, laid_out, named_row
from aether.domains._scalars import Categories, Integers, Nominal, Reals
from aether.domains._trees import Tree

# How to tell the values of an option: its name, then their classes, marks, fields, and least and greatest.
Sign = tuple[str, tuple[str, ...], tuple[str, ...], tuple[str, ...], tuple[float, ...]]

_SEQUENCES = ("list", "tuple")
_STAND_INS = {
    "float": ("int",),
    "list": _SEQUENCES,
    "tuple": _SEQUENCES,
    "frozenset": ("set",),
    "set": ("frozenset",),
}


def mark_of(value: object) -> str:
    """A listed value as text, which tells 1 from True and an Enum member from its name."""
    if isinstance(value, Enum):
        return ascii(value.value) if isinstance(value, (int, str)) else f"{type(value).__name__}.{value.name}"
    return ascii(value)


def option_of(value: Any, signs: Sequence[Sign]) -> str | None:
    """The option that lists a value, else that of its class, else the first that can stand for its class."""
    value = value.item() if hasattr(value, "dtype") and not value.shape else value
    own, bases = type(value).__name__, {base.__name__ for base in type(value).__mro__}
    ranked: list[tuple[float, str]] = []
    for name, classes, marks, fields, ends in signs:
        if marks:
            ranked += [(0, name)] if mark_of(value) in marks else []
        elif not bases.isdisjoint(classes) and (not ends or ends[0] <= value <= ends[1]):
            ranked.append((1 if own == classes[0] else 2, name))
        elif fields and all(
            key in value if isinstance(value, Mapping) else hasattr(value, key) for key in fields
        ):
            ranked.append((3 + 1 / len(fields), name))
    return min(ranked, key=lambda pair: pair[0])[1] if ranked else None


def _class_of(option: Domain[object]) -> str:
    """The name of the class of its values."""
    if isinstance(option, Record):
        build = getattr(option._build, "args", [option._build])[0]  # a class, a title, or what builds a tuple
        if isinstance(build, type | str):
            return build if isinstance(build, str) else build.__name__
        return "tuple" if build else "Record"
    if isinstance(option, Categories) and len(set(map(type, option.values))) > 1:
        return "listed"
    return type(option.sample(1)[0]).__name__


def _sign(name: str, option: Domain[object]) -> Sign:
    if isinstance(option, Categories):
        return name, (), tuple(map(mark_of, option.values)), (), ()
    if isinstance(option, Record):
        return name, (name,), (), option.names, ()
    own = _class_of(option)
    roots = option.root.classes if isinstance(option, Tree) else ()
    ends = option.span if isinstance(option, Integers | Reals) and own in ("int", "float") else ()
    return name, tuple(dict.fromkeys((own, *_STAND_INS.get(own, ()), *roots, name))), (), (), ends


def _overlap(first: Domain[object], second: Domain[object]) -> bool:
    if isinstance(first, Categories) or isinstance(second, Categories):
        listed, other = (first, second) if isinstance(first, Categories) else (second, first)
        return any(option_of(value, [_sign("", other)]) == "" and is_own(value, other) for value in listed)
    if isinstance(first, Integers | Reals) and type(second) is type(first) and _sign("", first)[4]:
        return max(first.span[0], second.span[0]) <= min(first.span[1], second.span[1])
    if isinstance(first, Record) or isinstance(second, Record):
        return False
    a, b = _class_of(first), _class_of(second)
    return a == b or (a in _STAND_INS.get(b, ()) and b in _STAND_INS.get(a, ()))


def is_own(value: object, option: Domain[object]) -> bool:
    return value in option and (isinstance(option, Categories) or type(value).__name__ == _class_of(option))


@saved
@attrs.frozen(init=False)
class OneOf(Domain[Any]):
    """A value of any one of the options, which are named by keywords or else by the classes of their values.

    >>> list(OneOf(Nominal(["auto"]), Integers(1, 2)))
    ['auto', 1, 2]

    No value may belong to two options, and its class, or else its range or its fields, must say to which.
    """

    names: tuple[str, ...]
    options: tuple[Domain[object], ...]

    def __init__(self, *options: Domain[object], **named: Domain[object]) -> None:
        every = [*options, *named.values()]
        check_parts(every)
        if len(every) < 2:
            raise DomainError("a OneOf needs at least two options")
        if any(isinstance(option, OneOf | Maybe) or None in option for option in every):
            raise DomainError(
                "an option cannot be a OneOf or take None; list all options, and wrap them in d.Maybe"
            )
        seen, names = Counter[str](), []
        for name in (*map(_class_of, options), *named):
            seen[name] += 1
            names.append(name if seen[name] == 1 else f"{name}{seen[name]}")
        for (a, first), (b, second) in combinations(zip(names, every, strict=True), 2):
            if _overlap(first, second):
                raise DomainError(f"the options {a} and {b} cannot be told apart by their values; merge them")
        self.__attrs_init__(tuple(names), tuple(map(_in_own_class, names, every)))

    @cached_property
    def _signs(self) -> tuple[Sign, ...]:
        return tuple(map(_sign, self.names, self.options))

    @cached_property
    def slots(self) -> tuple[Slot, ...]:
        inner = (slot.under(*path, optional=True) for path, option in self._children for slot in option.slots)
        return (Slot((Aspect.TYPE,), Nominal(self.names)), *inner)

    @property
    def count(self) -> int | None:
        counts = [option.count for option in self.options]
        return None if None in counts else sum(filter(None, counts))

    @property
    def _children(self) -> Sequence[tuple[Path, Domain[object]]]:
        return [((name,), option) for name, option in zip(self.names, self.options, strict=True)]

    @cached_property
    def _places(self) -> list[tuple[Domain[object], slice]]:
        return laid_out(self.options, 1)

    def _joined(self, tags: Indices, part: Callable[[int, Indices], Batch]) -> Batch:
        """Points of these options. `part` gives those of one option, from where they stand."""
        rows = [np.flatnonzero(tags == tag) for tag in range(len(self.options))]
        parts = [part(tag, at).spread(at, len(tags)) for tag, at in enumerate(rows)]
        return Batch.stack([Batch(tags[None].astype(float)), *parts])

    def _encode(self, values: Sequence[object]) -> Batch:
        names = [option_of(value, self._signs) for value in values]
        if None in names:
            index = names.index(None)
            raise Outside(index, values[index], f"not one of the options {', '.join(self.names)}")

        def part(tag: int, rows: Indices) -> Batch:
            try:
                return self.options[tag]._encode([values[row] for row in rows])
            except Outside as error:
                raise error.within(int(rows[error.index])) from None

        return self._joined(np.array(list(map(self.names.index, names)), np.int64), part)

    def _decode(self, points: Batch) -> list[object]:
        tags = points.codes[0].astype(np.int64)
        parts = enumerate(self._places)
        each = [iter(option._decode(points[place].take(tags == tag))) for tag, (option, place) in parts]
        return [next(each[tag]) for tag in tags.tolist()]

    def _draw(self, n: int, random: Generator) -> Batch:
        tags = random.integers(len(self.options), size=n)
        return self._joined(tags, lambda tag, rows: self.options[tag]._draw(len(rows), random))

    def _unrank(self, ranks: Indices) -> Batch:
        starts = np.cumsum([0, *(option.count or 0 for option in self.options)])
        tags = starts.searchsorted(ranks, "right") - 1
        return self._joined(tags, lambda tag, rows: self.options[tag]._unrank(ranks[rows] - starts[tag]))

    def _settle(self, points: Batch, random: Generator) -> Batch:
        tags = self.slots[0].scalar._settle(points[:1], random).codes[0].astype(np.int64)
        return self._joined(
            tags, lambda tag, rows: self.options[tag]._settle(points[self._places[tag][1]].take(rows), random)
        )

    def _shrink(self, point: Batch) -> Batch:
        """A value of each earlier option, then the simpler ones of its own."""
        own, random = int(point.codes[0, 0]), np.random.default_rng(0)
        earlier = self._joined(np.arange(own), lambda tag, rows: self.options[tag]._draw(len(rows), random))
        option, place = self._places[own]
        return Batch.join([earlier, point.around(place, option._shrink(point[place]))])

    def _match(self, cells: Sequence[Cell], start: int) -> Match:
        option, place = self._places[int(cells[0])]
        return all_of([Is(start, cells[0]), option._match(cells[place], start + place.start)])

    def _arguments(self, save: Callable[[Domain[object]], Data]) -> dict[str, Data]:
        return {"options": dict(zip(self.names, map(save, self.options), strict=True))}

    @classmethod
    def _from_arguments(cls, arguments: dict[str, Data], load: Callable[[Data], Domain[object]]) -> Self:
        if arguments.keys() != {"options"} or not isinstance(arguments["options"], dict):
            raise FormatError('a OneOf has "options", an object of domains by name, and nothing else')
        return cls(**{name: load(option) for name, option in arguments["options"].items()})


def _in_own_class(name: str, option: Domain[object]) -> Domain[object]:
    """The values of a record say by their class which option they belong to."""
    if not isinstance(option, Record) or _class_of(option) == name:
        return option
    if option._build is not None and getattr(option._build, "func", None) is not named_row:
        raise DomainError(f"the option {name} must be a class with fields, under its own name")
    return option._altered(build=partial(named_row, name))
