"""What every domain is.

A domain flattens its values into a fixed number of *slots*, each a double: a number as itself, a category
as its position, anything absent as NaN. `Codes` hold one slot a row and one value a column. Equal values
have equal codes, and enumeration runs in the lexicographic order of the codes, with NaN first.
"""

from __future__ import annotations

import reprlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import Enum
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import attrs
import numpy as np
from numpy.typing import NDArray

from aether._errors import DomainError
from aether._limits import MAX_NESTING, MAX_SLOTS

if TYPE_CHECKING:
    from aether.domains._scalars import Scalar

X = TypeVar("X")
Codes = NDArray[np.float64]
Indices = NDArray[np.int64]

CHUNK = 1 << 15
MAX_ENUMERATED = 2**62


class Aspect(Enum):
    """A slot that describes a container rather than holding one of its members."""

    LENGTH = "length"
    PRESENT = "present"


Step = str | int | Aspect


def path_text(path: Sequence[Step], root: str = "x") -> str:
    """A path as Python would spell it: `user.roles[2]`."""
    text = "" if path and isinstance(path[0], str) else root
    for step in path:
        if isinstance(step, int):
            text += f"[{step}]"
        else:
            text += ("." if text else "") + (step.value if isinstance(step, Aspect) else step)
    return text


@attrs.frozen
class Slot:
    """One scalar of a flattened value."""

    path: tuple[Step, ...]
    scalar: Scalar[Any]

    @property
    def name(self) -> str:
        """The column that holds this slot in a table."""
        return path_text(self.path)

    def under(self, *steps: Step) -> Slot:
        return Slot((*steps, *self.path), self.scalar)


class Outside(Exception):
    """The value at `index` of a batch is not in the domain. Containers add their step on the way out."""

    def __init__(self, index: int, value: object, reason: str) -> None:
        self.index = index
        self.path: tuple[Step, ...] = ()
        self.complaint = f"is {reprlib.repr(value)}, {reason}"

    def within(self, index: int, *steps: Step) -> Outside:
        self.index, self.path = index, (*steps, *self.path)
        return self


@contextmanager
def refusing(count: int, item: str = "value") -> Iterator[None]:
    """Turn `Outside` into the error that users see."""
    try:
        yield
    except Outside as error:
        where = f"{item} {error.index + 1:,} of {count:,}: " if count > 1 else ""
        raise DomainError(f"{where}{path_text(error.path)} {error.complaint}") from None


class Domain(ABC, Generic[X]):
    """A type whose values can be validated, counted, sampled and, when finite, enumerated."""

    __slots__ = ()

    @property
    @abstractmethod
    def slots(self) -> tuple[Slot, ...]:
        """The scalars of a flattened value."""

    @property
    @abstractmethod
    def count(self) -> int | None:
        """How many values there are; None if infinitely many."""

    @abstractmethod
    def _encode(self, values: Sequence[Any]) -> Codes: ...

    @abstractmethod
    def _decode(self, codes: Codes) -> list[X]: ...

    @abstractmethod
    def _draw(self, n: int, random: np.random.Generator) -> Codes: ...

    @abstractmethod
    def _unrank(self, ranks: Indices) -> Codes: ...

    @property
    def _depth(self) -> int:
        return 0

    def validate(self, value: object) -> X:
        """The value in its standard form. A value outside the domain raises `DomainError` with its path."""
        return self._decode(encode(self, [value]))[0]

    def sample(self, n: int, *, seed: int = 0) -> list[X]:
        """`n` independent random values."""
        check_count("n", n)
        return self._decode(self._draw(n, np.random.default_rng(seed)))

    def __iter__(self) -> Iterator[X]:
        chunks = enumerate_codes(self)
        return (value for codes in chunks for value in self._decode(codes))

    def __contains__(self, value: object) -> bool:
        try:
            self._encode([value])
        except Outside:
            return False
        return True


def encode(domain: Domain[Any], values: Iterable[object]) -> Codes:
    """The codes of some values, or a `DomainError`."""
    batch = values if isinstance(values, list) else list(values)
    with refusing(len(batch)):
        return domain._encode(batch)


def enumerate_codes(domain: Domain[Any]) -> Iterator[Codes]:
    """The codes of every value, a chunk at a time."""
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


def unrank_product(parts: Sequence[Domain[Any]], ranks: Indices) -> Codes:
    """Mixed-radix digits, the first part the most significant."""
    blocks = [np.empty((0, len(ranks)))]
    for part in reversed(parts):
        ranks, digits = np.divmod(ranks, part.count or 1)
        blocks.append(part._unrank(digits))
    return np.concatenate(blocks[::-1])
