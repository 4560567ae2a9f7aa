"""Features as data: trees of operations over the slots of a value. `operations` says what each means."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import attrs

QUANTIFIERS = ("passing", "failing")  # the operations whose parameter is a tuple of conditions


@attrs.frozen(cache_hash=True)
class Expression:
    """An operation on some arguments. `k` is its parameter, of the type that the operation states."""

    op: str
    args: tuple[Expression, ...] = ()
    k: Any = 0

    def slots(self) -> Iterator[int]:
        """The slots that this reads."""
        if self.op == "slot":
            yield int(self.k)
        for arg in self.args:
            yield from arg.slots()

    def parts(self) -> Iterator[Expression]:
        """This expression, and then all within its arguments."""
        yield self
        for arg in self.args:
            yield from arg.parts()

    def moved(self, place: Callable[[int], int]) -> Expression:
        """The same expression on other slots."""
        if self.op == "slot":
            return Expression("slot", (), place(int(self.k)))
        return Expression(self.op, tuple(arg.moved(place) for arg in self.args), self.k)

    def shifted(self, by: int) -> Expression:
        """The same expression on a part of the value that lies `by` slots further on."""
        return self.moved(lambda slot: slot + by)

    @property
    def identity(self) -> Expression:
        """What to test for equality: a new category has no position, yet differs from every known one."""
        return self.args[0] if self.op == "position" else self


def node(op: str, *args: Expression, k: object = 0) -> Expression:
    return Expression(op, args, k)
