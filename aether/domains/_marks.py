"""What the marks in `Annotated[type, ...]` ask for. Each is honoured or refused, never passed over."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import attrs

from aether._errors import DomainError
from aether.domains._paths import brief

# As `annotated_types` and pydantic name them.
_LIMITS = ("ge", "gt", "le", "lt", "multiple_of", "min_length", "max_length", "decimal_places")
# Marks that say nothing about which values there are.
_REMARKS = {"Doc", "DocInfo", "Unit", "Strict", "deprecated"}


def _limits_in(mark: object, where: str) -> Iterator[tuple[str, object]]:
    if isinstance(mark, range):
        if not mark:
            raise DomainError(f"{where} is marked with {mark}, which is empty")
        yield from (("ge", min(mark[0], mark[-1])), ("le", max(mark[0], mark[-1])))
        if abs(mark.step) > 1:
            yield "within", mark
    elif isinstance(mark, tuple) and len(mark) == 2:
        yield from ((name, end) for name, end in zip(("ge", "le"), mark, strict=True) if end is not None)
    elif isinstance(inner := getattr(mark, "metadata", None), list | tuple):
        yield from (limit for each in inner for limit in _limits_in(each, where))
    elif getattr(mark, "__is_annotated_types_grouped_metadata__", False) and isinstance(mark, Iterable):
        yield from (limit for each in mark for limit in _limits_in(each, where))
    elif named := [name for name in _LIMITS if hasattr(mark, name)]:
        yield from ((name, getattr(mark, name)) for name in named if getattr(mark, name) is not None)
    elif not isinstance(mark, str) and type(mark).__name__ not in _REMARKS:
        raise DomainError(
            f"{where} is marked with {brief(mark)}, which aether cannot honour; "
            "add a domain as a mark, which takes the place of the others"
        )


@attrs.define
class Marks:
    """The limits that no reader has yet taken."""

    where: str
    _limits: list[tuple[str, Any]]

    @classmethod
    def of(cls, marks: Iterable[object], where: str) -> Marks:
        return cls(where, [limit for mark in marks for limit in _limits_in(mark, where)])

    def take(self, name: str) -> list[Any]:
        taken = [value for each, value in self._limits if each == name]
        self._limits = [limit for limit in self._limits if limit[0] != name]
        return taken

    def ends(self, beyond: Callable[[Any, int], Any]) -> tuple[Any, Any]:
        """The tightest ends, both included. `beyond` gives the next value above (1) or below (-1)."""
        try:
            lows = [*self.take("ge"), *(beyond(end, 1) for end in self.take("gt"))]
            highs = [*self.take("le"), *(beyond(end, -1) for end in self.take("lt"))]
            return max(lows, default=None), min(highs, default=None)
        except (TypeError, ArithmeticError) as error:
            raise DomainError(f"{self.where} has ends that do not suit its type: {error}") from None

    def sizes(self) -> tuple[int, int | None]:
        """The fewest and the most members. A range or a pair of ends counts members too."""
        lo, hi = self.ends(next_whole)
        longest = [*self.take("max_length"), *([] if hi is None else [hi])]
        return max([lo or 0, *self.take("min_length")]), min(longest, default=None)

    def refuse_the_rest(self, annotation: object) -> None:
        for name, value in self._limits:
            kind = getattr(annotation, "__name__", annotation)
            raise DomainError(
                f"{self.where} is marked with {name}={brief(value)}, which cannot be honoured on {kind}"
            )


def next_whole(end: float, direction: int) -> int:
    return math.floor(end) + 1 if direction > 0 else math.ceil(end) - 1
