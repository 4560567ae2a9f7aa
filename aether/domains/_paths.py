"""Places inside a value: the path to a part, a test of some slots, and the error that names a faulty part."""

from __future__ import annotations

import reprlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import Enum

import attrs

from aether._errors import DomainError
from aether.domains._batch import Cell


class Aspect(Enum):
    """A step to something that a container has besides a named or numbered part."""

    LENGTH = "length"
    PRESENT = "present"
    TYPE = "type"
    EACH = "*"


Step = str | int | Aspect
Path = tuple[Step, ...]


def path_text(path: Sequence[Step]) -> str:
    """A path as Python would spell it: `user.roles[2]`."""
    text = "" if path and isinstance(path[0], str) else "x"
    for step in path:
        name = step.value if isinstance(step, Aspect) else step
        text += f"[{name}]" if isinstance(step, int) or step is Aspect.EACH else f"{'.' * bool(text)}{name}"
    return text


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
