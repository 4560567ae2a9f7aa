"""The three ends of an attempt at proof. Only `Proved` is true."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, Generic, Literal, TypeVar

import attrs

from aether._errors import InputError
from aether._language.features import spell

X = TypeVar("X")
Method = Literal["every input", "all paths", "solver"]

OUT_OF_TIME = "the time limit was reached"

_HOW: dict[Method, str] = {
    "every input": "by trying every input",
    "all paths": "over all paths through the code",
    "solver": "by a solver, for every input",
}


@attrs.frozen
class Proved:
    """The claim holds on every input, provided that what is `trusted` holds."""

    how: Method
    trusted: tuple[str, ...] = ()

    def __bool__(self) -> Literal[True]:
        return True

    def __str__(self) -> str:
        trust = f" This trusts {'; '.join(self.trusted)}." if self.trusted else ""
        return f"Proved {_HOW[self.how]}.{trust}"


@attrs.frozen
class Counterexample(Generic[X]):
    """At `point` the rules give `said`, and a real call gave `actual`, or else a property does not hold."""

    point: X
    said: Hashable
    actual: Hashable
    of_property: bool = False

    def __bool__(self) -> Literal[False]:
        return False

    def __str__(self) -> str:
        flaw = "which breaks the property" if self.of_property else f"not {spell(self.actual)}"
        return f"Counterexample: for {self.point!r} the rules say {spell(self.said)}, {flaw}."


@attrs.frozen
class Unproved:
    """Neither a proof nor a counterexample was found."""

    reason: str

    def __bool__(self) -> Literal[False]:
        return False

    def __str__(self) -> str:
        return f"Not proved: {self.reason}."


Attempt = Proved | list[Counterexample[Any]] | Unproved


class Undecided(Exception):
    """Ends an attempt. Its message becomes the reason of an `Unproved`."""


def check_seconds(seconds: object) -> None:
    if not (isinstance(seconds, int | float) and 0 < seconds < 1e6):
        raise InputError(f"seconds is {seconds!r}; give a number above 0 and below a million")
