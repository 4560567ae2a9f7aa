"""What every domain is, and every domain of one slot. Each of the two is defined by the other.

A domain flattens its values into a fixed number of *slots*, and many values into a `Batch`. Equal values
have equal cells, and enumeration runs in the lexicographic order of the cells, with missing ones first.
Whatever depends on the kind of a value is a method here, so that a new kind is one new file.
"""

from __future__ import annotations

import copy
import math
import reprlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from random import Random
from typing import Any, Generic, Self, TypeVar

import attrs
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from aether._arrays import Indices, Mask
from aether._errors import DomainError, FormatError
from aether._limits import MAX_INTEGER, MAX_NESTING, MAX_SLOTS
from aether.domains._batch import Batch, Cell, Cells, as_batch, objects, one_slot
from aether.domains._data import Data, plain, value_from_data, value_to_data
from aether.domains._paths import Is, Match, Outside, Path, Step, brief, path_text, refusing

X = TypeVar("X")
X_co = TypeVar("X_co", covariant=True)
"""A domain takes any object and only gives out values, so each is also a `Domain[object]`."""
D = TypeVar("D", bound="type[Domain[object]]")

Column = NDArray[Any]  # values as they are given
Unseen = dict[object, float]  # the codes of categories that are not listed

CHUNK = 1 << 15
MAX_ENUMERATED = 2**62
_MOST_REFUSED = 10_000
_LANDMARK_SHARE = 0.2

REFUSED = object()
"""In place of a value that the user's own class refuses to build."""

SAVED_KINDS: dict[str, type[Domain[object]]] = {}


def saved(kind: D) -> D:
    """Let a schema name this kind of domain."""
    SAVED_KINDS[kind.__name__] = kind
    return kind


@attrs.frozen
class Slot:
    """One scalar of a flattened value. It is `optional` if it, or a container around it, can be absent."""

    path: Path
    scalar: Scalar[object]
    optional: bool = False

    @property
    def name(self) -> str:
        """The column that holds this slot in a table."""
        return path_text(self.path)

    def under(self, *steps: Step, optional: bool = False) -> Slot:
        return Slot((*steps, *self.path), self.scalar, self.optional or optional)


@attrs.frozen
class Domain(ABC, Generic[X_co]):
    """A type whose values can be validated, counted, sampled and, when finite, enumerated."""

    _assumed: tuple[str, ...] = attrs.field(default=(), kw_only=True, eq=False, repr=False)
    _own_path: Path = attrs.field(default=(), kw_only=True, eq=False, repr=False)
    """The name by which rules speak of a whole value, where that is not `x`."""

    @property
    @abstractmethod
    def slots(self) -> tuple[Slot, ...]:
        """The scalars of a flattened value."""

    @property
    @abstractmethod
    def count(self) -> int | None:
        """How many values there are; None if infinitely many."""

    @property
    def assumptions(self) -> tuple[str, ...]:
        """What `d.of` took for granted, so that the domain has fewer values than the annotation allows.

        >>> from aether import domains as d
        >>> d.of(list[bool]).assumptions
        ('x has at most 16 members',)
        """
        parts = self._walk(self._own_path)
        return tuple(f"{path_text(path)} {words}" for path, part in parts for words in part._assumed)

    def validate(self, value: object) -> X_co:
        """The value in its standard form. A value outside the domain raises `DomainError` with its path."""
        return self._decode(encode(self, [value]))[0]

    def sample(self, n: int, *, seed: int = 0) -> list[X_co]:
        """`n` independent random values."""
        check_count("n", n)
        random = np.random.default_rng(seed)
        values, drawn = self._accepted(self._draw(n, random)), n
        while len(values) < n:
            if not values and drawn >= _MOST_REFUSED:
                raise DomainError(f"the class refused all of {drawn:,} random values; narrow its annotations")
            values += self._accepted(self._draw(n, random))
            drawn += n
        return values[:n]

    def __iter__(self) -> Iterator[X_co]:
        chunks = every_point(self)
        return (value for points in chunks for value in self._accepted(points))

    def __contains__(self, value: object) -> bool:
        try:
            self._encode([value])
        except Outside:
            return False
        return True

    @abstractmethod
    def _encode(self, values: Sequence[object]) -> Batch:
        """The points of some values. One that is not in the domain raises `Outside`."""

    @abstractmethod
    def _decode(self, points: Batch) -> list[X_co]: ...

    @abstractmethod
    def _draw(self, n: int, random: Generator) -> Batch: ...

    @abstractmethod
    def _unrank(self, ranks: Indices) -> Batch:
        """The points at these places in the enumeration of a finite domain."""

    @abstractmethod
    def _settle(self, points: Batch, random: Generator) -> Batch:
        """Values near some freely edited points. What is invalid or absent is drawn afresh."""

    @abstractmethod
    def _shrink(self, point: Batch) -> Batch:
        """Values that are each a step simpler than one value. Repeated shrinking comes to an end."""

    @abstractmethod
    def _match(self, cells: Sequence[Cell], start: int) -> Match:
        """The test that the value from slot `start` on has these cells, up to the order of a set."""

    @property
    def _children(self) -> Sequence[tuple[Path, Domain[object]]]:
        """The domains of the parts, each with the steps that lead to it."""
        return ()

    def _walk(self, path: Path = ()) -> Iterator[tuple[Path, Domain[object]]]:
        yield path, self
        for steps, child in self._children:
            yield from child._walk((*path, *steps))

    @property
    def _depth(self) -> int:
        return max((1 + child._depth for _, child in self._children), default=0)

    def _built(self, points: Batch) -> list[Any]:
        """The values, with `REFUSED` for each whose class raises `ValueError` when it is built."""
        with suppress(ValueError):
            return self._decode(points)
        return [REFUSED] if points.size == 1 else [self._built(point)[0] for point in points.points()]

    def _accepted(self, points: Batch) -> list[X_co]:
        return [value for value in self._built(points) if value is not REFUSED]

    def _altered(self, **fields: object) -> Self:
        """A copy with other values in private fields, which are neither compared nor saved."""
        altered = copy.copy(self)
        for name, value in fields.items():
            object.__setattr__(altered, f"_{name}", value)
        return altered

    def _called(self, name: str) -> Self:
        """Fields name themselves, so a record is left as it is."""
        has_fields = any(slot.path and isinstance(slot.path[0], str) for slot in self.slots)
        return self if has_fields or name == "x" else self._altered(own_path=(name,))

    def _assuming(self, *words: str) -> Self:
        return self._altered(assumed=(*self._assumed, *words))

    def _arguments(self, save: Callable[[Domain[object]], Data]) -> dict[str, Data]:
        """What builds this domain, as JSON data. `save` gives that of a part."""

        def data(value: object) -> Data:
            if isinstance(value, Domain):
                return save(value)
            if isinstance(value, tuple):
                return list(map(value_to_data, value))
            return value_to_data(plain(value))

        given = ((field, getattr(self, field.name)) for field in attrs.fields(type(self)) if field.eq)
        return {field.name: data(value) for field, value in given if value != field.default}

    @classmethod
    def _from_arguments(cls, arguments: dict[str, Data], load: Callable[[Data], Domain[object]]) -> Self:
        """The inverse of `_arguments`."""
        kinds = {field.name: str(field.type) for field in attrs.fields(cls) if field.eq}

        def argument(key: str, data: Data) -> Any:
            if key not in kinds:
                raise FormatError(f"{cls.__name__} has no {reprlib.repr(key)}; it takes {', '.join(kinds)}")
            if not kinds[key].startswith("tuple"):
                return (load if kinds[key].startswith("Domain") else value_from_data)(data)
            if not isinstance(data, list):
                raise FormatError(f'"{key}" is {reprlib.repr(data)}; give a list')
            return list(map(value_from_data, data))

        return cls(**{key: argument(key, data) for key, data in arguments.items()})


@attrs.frozen(kw_only=True)
class Motion:
    """How the cells of a scalar are edited."""

    kin: Hashable
    """Slots of the same kin copy each other's cells, and step together."""
    reach: float = 0
    """The longest step."""
    whole: bool = True
    ordered: bool = False
    period: int = 0
    """After how many steps a category comes round again."""
    landmarks: tuple[Cell, Cell, Cell] = (math.nan,) * 3
    """The low end, the high end and zero, where there are such."""
    opaque: bool = False


class Scalar(Domain[X_co]):
    """A domain of one slot. Each kind is given only its own cells, and states their type."""

    __slots__ = ()

    @property
    def slots(self) -> tuple[Slot, ...]:
        return (Slot((), self),)

    @abstractmethod
    def _read(self, values: Sequence[object] | Column, unseen: Unseen) -> Cells:
        """One cell a value. Missing values pass, and so do those beyond the declared ones."""

    @abstractmethod
    def _holds(self, column: Cells) -> Mask:
        """Which cells are those of declared values."""

    @property
    @abstractmethod
    def _expected(self) -> str:
        """The declared values, in words that follow "not"."""

    @property
    @abstractmethod
    def _motion(self) -> Motion: ...

    @abstractmethod
    def _simpler(self, cell: Any) -> Iterable[Cell]:
        """Cells that are a step simpler, the simplest first. Those outside the domain are dropped."""

    @abstractmethod
    def _random(self, random: Random) -> Cell:
        """One random cell, for a leaf of a tree."""

    def _edit(self, cell: Any, other: Any, random: Random) -> Cell:
        """A cell near one cell. It may take a part of `other`, and may leave the domain."""
        return self._random(random)

    def _neighbour(self, cell: Cell, random: Random) -> Cell:
        """An edit, a landmark or a random cell, within the domain."""
        fresh, is_landmark = self._random(random), random.random() < _LANDMARK_SHARE
        near = random.choice(self._motion.landmarks) if is_landmark else self._edit(cell, fresh, random)
        return near if near == near and self._holds(one_slot([near])[0])[0] else fresh

    @property
    def _edges(self) -> Sequence[Cell]:
        """The cells at which programs often go wrong and which a draw all but never gives."""
        return ()

    def _renumbered(self, cell: Any, old: float, numbers: Sequence[float]) -> Iterable[Cell]:
        """The cell with each of `numbers` in place of `old`, if it has that number in it."""
        return numbers if self._motion.ordered and cell == old else ()

    def _value(self, cell: Any) -> X_co:
        return self._decode(one_slot([cell]))[0]

    def _standard(self, cell: Cell) -> Cell:
        """A cell that was drawn or edited, as `_read` would give it."""
        return cell

    def _save(self, cell: Any) -> Data:
        return value_to_data(int(cell) if is_whole_cell(cell) else cell)

    def _load(self, data: Data) -> Cell:
        """The inverse of `_save`. What it gives is checked by `_settle`."""
        cell = value_from_data(data)
        if type(cell) not in (int, float):
            raise FormatError(f"{brief(data)} is not a number")
        return float(cell) if abs(cell) < MAX_INTEGER else cell

    def _encode(self, values: Sequence[object] | Column, optional: bool = False) -> Batch:
        column = self._read(values, {})
        points = as_batch(column[None])
        inside = self._holds(column) | np.isnan(points.codes[0]) if optional else self._holds(column)
        if not inside.all():
            index = int(inside.argmin())
            raise Outside(index, plain(values[index]), f"not {self._expected}")
        return points

    def _settle(self, points: Batch, random: Generator) -> Batch:
        invalid = np.flatnonzero(~self._holds(points[0]))
        return points.replaced(invalid, self._draw(len(invalid), random)) if len(invalid) else points

    def _shrink(self, point: Batch) -> Batch:
        simpler = one_slot(self._simpler(point.cells(0)[0]))
        return simpler.take(self._holds(simpler[0])).distinct()

    def _match(self, cells: Sequence[Cell], start: int) -> Match:
        return Is(start, cells[0])


def is_whole_cell(cell: object) -> bool:
    """A double from 2^53 on is not, since it may have lost digits."""
    return isinstance(cell, int) or (
        isinstance(cell, float) and abs(cell) < MAX_INTEGER and cell.is_integer()
    )


def towards(goal: int, start: int) -> Iterable[int]:
    """The goal, then whole numbers that halve what is left of the way back to the start."""
    way, sign = abs(start - goal), 1 if start > goal else -1
    return (start - sign * (way >> shift) for shift in range(way.bit_length()))


def encode(domain: Domain[object], values: Iterable[object]) -> Batch:
    """The points of some values, or a `DomainError`."""
    listed = values if isinstance(values, list) else list(values)
    with refusing(len(listed)):
        return domain._encode(listed)


def standard(domain: Domain[object], points: Batch) -> Batch:
    """Points that were drawn or edited, as `encode` would give them."""
    held = {
        slot: objects(None if cell is None else domain.slots[slot].scalar._standard(cell) for cell in cells)
        for slot, cells in points.held.items()
    }
    return Batch(points.codes, held)


def every_point(domain: Domain[object]) -> Iterator[Batch]:
    """Every value, a chunk at a time."""
    count = domain.count
    if count is None or count > MAX_ENUMERATED:
        raise DomainError("this domain has too many values to enumerate; use sample(n)")
    return (domain._unrank(np.arange(at, min(at + CHUNK, count))) for at in range(0, count, CHUNK))


def all_points(domain: Domain[object]) -> Batch:
    return Batch.join(list(every_point(domain)))


def check_parts(parts: Iterable[object], copies: int = 1) -> None:
    """Refuse a container whose parts are not domains, or that is past a limit."""
    width = 0
    for part in parts:
        if not isinstance(part, Domain):
            raise DomainError(f"{reprlib.repr(part)} is not a domain; use d.Nominal(values) or d.of(type)")
        if part._depth >= MAX_NESTING:
            raise DomainError(f"domains may be nested {MAX_NESTING} deep at most")
        width += len(part.slots) * copies
    if width > MAX_SLOTS:
        raise DomainError(f"a value would hold {width:,} scalars; the limit is {MAX_SLOTS:,}")


def check_count(name: str, value: object, least: int = 0) -> None:
    if not isinstance(value, int | np.integer) or isinstance(value, bool) or value < least:
        raise DomainError(f"{name} is {reprlib.repr(value)}; give a whole number, {least} or more")


def checked_flag(value: bool) -> bool:
    """Truthiness would read the text "false" in a schema file as true."""
    if not isinstance(value, bool | np.bool_):
        raise DomainError(f"{reprlib.repr(value)} is neither true nor false")
    return bool(value)


def unrank_product(parts: Sequence[Domain[object]], ranks: Indices) -> Batch:
    """Mixed-radix digits, the first part the most significant."""
    blocks = [Batch(np.empty((0, len(ranks))))]
    for part in reversed(parts):
        ranks, digits = np.divmod(ranks, part.count or 1)
        blocks.append(part._unrank(digits))
    return Batch.stack(blocks[::-1])
