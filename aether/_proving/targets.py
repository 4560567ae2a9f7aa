"""A function that a proof is about, and real calls of it."""

from __future__ import annotations

import enum
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

import attrs

from aether._errors import InputError
from aether._proving.purity import Watch
from aether._proving.results import Undecided
from aether.domains._base import REFUSED, Domain
from aether.domains._batch import Batch, Cell
from aether.domains._data import value_from_data, value_to_data


class _Excluded(enum.Enum):
    EXCLUDED = enum.auto()


EXCLUDED = _Excluded.EXCLUDED
"""The answer for a value that `where`, or its own class, refuses."""


@attrs.frozen
class CodePath:
    """Where `condition` holds, which is in SMT-LIB, the answer is `answer`, unless there is a `doubt`."""

    condition: str
    witness: list[Cell] | None
    answer: Hashable
    doubt: str | None
    undecided: tuple[str, ...] = ()
    """The comparisons that it made without a branch."""


@attrs.frozen(eq=False)
class Calls:
    """Real calls, and what a `Watch` saw of them."""

    points: Batch
    answers: Sequence[Hashable]
    unsteady: str | None
    doubt: str | None


def portable(answer: object) -> Hashable:
    """An equal answer that can go to another process, whatever its class."""
    try:
        return answer if answer is EXCLUDED else value_from_data(value_to_data(answer))
    except InputError as error:
        raise Undecided(f"an answer cannot leave its process, as {error}") from None


@attrs.frozen(eq=False)
class Target:
    """`label` makes one answer of the outputs of the `sides`. `code` lists the user's own callables."""

    domain: Domain[object]
    sides: Sequence[tuple[Domain[object], Callable[[Any], object]]]
    """Each with its own domain, which has the points of `domain` but maybe other classes."""
    label: Callable[[Sequence[object]], object]
    where: Callable[[Any], object] | None
    code: Sequence[object]

    def ask(self, make: Callable[[Domain[object]], object]) -> object:
        """The answer for the value that `make` gives. Each callable gets its own, which it may change."""
        if (value := make(self.domain)) is REFUSED or (self.where is not None and not self.where(value)):
            return EXCLUDED
        values = [make(domain) for domain, _ in self.sides]
        if any(value is REFUSED for value in values):
            raise Undecided("the classes of the two sides refuse different inputs")
        try:
            return self.label([call(value) for (_, call), value in zip(self.sides, values, strict=True)])
        except Exception as error:
            return f"raises {type(error).__name__}"

    def watch(self) -> Watch:
        watch = Watch()
        builders = (getattr(part, "_build", None) for domain, _ in self.sides for _, part in domain._walk())
        classes = (each.args[0] if isinstance(each, partial) else each for each in builders)
        for root in (*self.code, *(each for each in classes if isinstance(each, type))):
            watch.reach(root, getattr(root, "__name__", "the function"))
        return watch

    def calls(self, points: Batch, watch: Watch) -> Calls:
        """Real calls, as the watch sees them."""
        answers = []
        for point in points.points():
            try:
                answers.append(portable(watch.call(partial(self._ask_at, point))))
            except Undecided:
                raise
            except Exception as error:
                raise Undecided(f"`where` or a class of the inputs raised {error!r}") from None
        return Calls(points, answers, watch.unsteady, watch.doubt)

    def _ask_at(self, point: Batch) -> object:
        return self.ask(lambda domain: domain._built(point)[0])
