"""What every domain is.

A domain flattens its values into a fixed number of *slots*, and many values into a `Batch`. Equal values
have equal cells, and enumeration runs in the lexicographic order of the cells, with missing ones first.
Whatever depends on the kind of a value is a method here, so that a new kind is one new file.
"""

from __future__ import annotations

import copy
import reprlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from enum import Enum
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

import attrs
import numpy as np
from numpy.random import Generator

from aether._arrays import Indices
from aether._errors import DomainError, FormatError
from aether._limits import MAX_NESTING, MAX_SLOTS
from aether.domains._batch import Batch, Cell, objects
from aether.domains._data import Data, plain, value_from_data, value_to_data

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

    from aether.domains._scalars import Scalar

X = TypeVar("X")
D = TypeVar("D", bound="type[Domain[Any]]")

CHUNK = 1 << 15
MAX_ENUMERATED = 2**62
_MOST_REFUSED = 10_000

REFUSED = object()
"""In place of a value that the user's own class refuses to build."""

SAVED_KINDS: dict[str, type[Domain[Any]]] = {}


def saved(kind: D) -> D:
    """Let a schema name this kind of domain."""
    SAVED_KINDS[kind.__name__] = kind
    return kind


class Aspect(Enum):
    """A step to something that a container has besides a named or numbered part."""

    LENGTH = "length"
    PRESENT = "present"
    TYPE = "type"
    EACH = "*"


Step = str | int | Aspect
Path = tuple[Step, ...]


def path_text(path: Sequence[Step], root: str = "x") -> str:
    """A path as Python would spell it: `user.roles[2]`."""
    text = "" if path and isinstance(path[0], str) else root
    for step in path:
        name = step.value if isinstance(step, Aspect) else step
        text += f"[{name}]" if isinstance(step, int) or step is Aspect.EACH else f"{'.' * bool(text)}{name}"
    return text


@attrs.frozen
class Slot:
    """One scalar of a flattened value. It is `optional` if it, or a container around it, can be absent."""

    path: Path
    scalar: Scalar[Any]
    optional: bool = False

    @property
    def name(self) -> str:
        """The column that holds this slot in a table."""
        return path_text(self.path)

    def under(self, *steps: Step, optional: bool = False) -> Slot:
        return Slot((*steps, *self.path), self.scalar, self.optional or optional)


@attrs.frozen
class Is:
    """The test that a slot has this cell."""

    slot: int
    cell: Cell


@attrs.frozen
class Exactly:
    """The test that `count` of some tests hold."""

    count: int
    tests: tuple[Is | Exactly, ...]


Match = Is | Exactly


def all_of(tests: Sequence[Match]) -> Match:
    return Exactly(len(tests), tuple(tests))


class Outside(Exception):
    """The value at `index` of a batch is not in the domain. Containers add their step on the way out."""

    def __init__(self, index: int, value: object, reason: str) -> None:
        self.index = index
        self.path: Path = ()
        self.complaint = f"is {brief(value)}, {reason}"

    def within(self, index: int, *steps: Step) -> Outside:
        self.index, self.path = index, (*steps, *self.path)
        return self


def brief(value: object) -> str:
    """A value in a message. Python refuses to print an integer of thousands of digits."""
    try:
        return reprlib.repr(value)
    except ValueError:
        return f"a very large {type(value).__name__}"


@contextmanager
def refusing(count: int, item: str = "value") -> Iterator[None]:
    """Turn `Outside` into the error that users see."""
    try:
        yield
    except Outside as error:
        where = f"{item} {error.index + 1:,} of {count:,}: " if count > 1 else ""
        raise DomainError(f"{where}{path_text(error.path)} {error.complaint}") from None


@attrs.frozen
class Domain(ABC, Generic[X]):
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

    def validate(self, value: object) -> X:
        """The value in its standard form. A value outside the domain raises `DomainError` with its path."""
        return self._decode(encode(self, [value]))[0]

    def sample(self, n: int, *, seed: int = 0) -> list[X]:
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

    def __iter__(self) -> Iterator[X]:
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
    def _decode(self, points: Batch) -> list[X]: ...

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
    def _match(self, cells: Sequence[Cell], start: int = 0) -> Match:
        """The test that the value from slot `start` on has these cells, up to the order of a set."""

    @abstractmethod
    def _strategy(self) -> SearchStrategy[Any]:
        """What `validate` accepts, for Hypothesis."""

    @property
    def _children(self) -> Sequence[tuple[Path, Domain[Any]]]:
        """The domains of the parts, each with the steps that lead to it."""
        return ()

    def _walk(self, path: Path = ()) -> Iterator[tuple[Path, Domain[Any]]]:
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

    def _accepted(self, points: Batch) -> list[X]:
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

    def _arguments(self, save: Callable[[Domain[Any]], Data]) -> dict[str, Data]:
        """What builds this domain, as JSON data. `save` gives that of a part."""

        def data(value: object) -> Data:
            if isinstance(value, Domain):
                return save(value)
            return (
                list(map(value_to_data, value)) if isinstance(value, tuple) else value_to_data(plain(value))
            )

        given = ((field, getattr(self, field.name)) for field in attrs.fields(type(self)) if field.eq)
        return {field.name: data(value) for field, value in given if value != field.default}

    @classmethod
    def _from_arguments(cls, arguments: dict[str, Data], load: Callable[[Data], Domain[Any]]) -> Self:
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


def encode(domain: Domain[Any], values: Iterable[object]) -> Batch:
    """The points of some values, or a `DomainError`."""
    listed = values if isinstance(values, list) else list(values)
    with refusing(len(listed)):
        return domain._encode(listed)


def standard(domain: Domain[Any], points: Batch) -> Batch:
    """Points that were drawn or edited, as `encode` would give them."""
    held = {
        slot: objects(None if cell is None else domain.slots[slot].scalar._standard(cell) for cell in cells)
        for slot, cells in points.held.items()
    }
    return Batch(points.codes, held)


def every_point(domain: Domain[Any]) -> Iterator[Batch]:
    """Every value, a chunk at a time."""
    count = domain.count
    if count is None or count > MAX_ENUMERATED:
        raise DomainError("this domain has too many values to enumerate; use sample(n)")
    return (domain._unrank(np.arange(at, min(at + CHUNK, count))) for at in range(0, count, CHUNK))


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


def unrank_product(parts: Sequence[Domain[Any]], ranks: Indices) -> Batch:
    """Mixed-radix digits, the first part the most significant."""
    blocks = [Batch(np.empty((0, len(ranks))))]
    for part in reversed(parts):
        ranks, digits = np.divmod(ranks, part.count or 1)
        blocks.append(part._unrank(digits))
    return Batch.stack(blocks[::-1])
