"""A value or None. A scalar is missing in its own slot; anything else has a flag before its slots."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Self

import attrs
import numpy as np
from numpy.random import Generator

from aether._arrays import Indices
from aether._errors import DomainError
from aether._orbits.keys import is_missing
from aether.domains._base import Domain, Slot, X_co, check_parts, saved
from aether.domains._batch import Batch, Cell
from aether.domains._data import Data
from aether.domains._paths import Aspect, Is, Match, Outside, Path, all_of
from aether.domains._scalars import BOOLEAN, Opaque, Reals, Scalar

_LEAST_MISSING_SHARE = 0.1


@saved
@attrs.frozen
class Maybe(Domain[X_co | None]):
    """A value of `inner`, or None. Every comparison with a missing value is false."""

    inner: Domain[X_co]

    def __attrs_post_init__(self) -> None:
        check_parts([self.inner])
        if isinstance(self.inner, Floats):
            raise DomainError("None cannot be told from NaN; use d.Maybe(d.Reals()) or d.Floats()")
        if isinstance(self.inner, Maybe):
            object.__setattr__(self, "inner", self.inner.inner)
        if isinstance(self.inner, Opaque) and not self.inner._is_absent(None):
            raise DomainError(f"None is a value of {self.inner} already; leave out d.Maybe")

    @property
    def _absent(self) -> X_co | None:
        """The value that is missing."""
        return None

    @property
    def _flags(self) -> int:
        """How many slots come before those of `inner`."""
        return 0 if isinstance(self.inner, Scalar) else 1

    @property
    def slots(self) -> tuple[Slot, ...]:
        flag = [Slot((Aspect.PRESENT,), BOOLEAN)] if self._flags else []
        return tuple(slot.under(optional=True) for slot in (*flag, *self.inner.slots))

    @property
    def count(self) -> int | None:
        return None if self.inner.count is None else self.inner.count + 1

    @property
    def _children(self) -> Sequence[tuple[Path, Domain[object]]]:
        return [((), self.inner)]

    def _spread(self, present: Indices, inner: Batch, n: int) -> Batch:
        return Batch.stack([Batch(np.ones((self._flags, inner.size))), inner]).spread(present, n)

    def _present(self, points: Batch) -> tuple[Indices, Batch]:
        """Which points have a value, and those values."""
        present = np.flatnonzero(~np.isnan(points.codes[0]))
        return present, points[self._flags :].take(present)

    def _encode(self, values: Sequence[object]) -> Batch:
        if isinstance(self.inner, Scalar):
            return self.inner._encode(values, optional=True)
        present = [index for index, value in enumerate(values) if not is_missing(value)]
        try:
            inner = self.inner._encode([values[index] for index in present])
        except Outside as error:
            raise error.within(present[error.index]) from None
        return self._spread(np.array(present, dtype=np.int64), inner, len(values))

    def _decode(self, points: Batch) -> list[X_co | None]:
        inner = iter(self.inner._decode(self._present(points)[1]))
        return [self._absent if absent else next(inner) for absent in np.isnan(points.codes[0]).tolist()]

    def _draw(self, n: int, random: Generator) -> Batch:
        share = max(_LEAST_MISSING_SHARE, 1 / self.count if self.count else 0)
        present = np.flatnonzero(random.random(n) >= share)
        return self._spread(present, self.inner._draw(len(present), random), n)

    def _unrank(self, ranks: Indices) -> Batch:
        present = np.flatnonzero(ranks)
        return self._spread(present, self.inner._unrank(ranks[present] - 1), len(ranks))

    def _settle(self, points: Batch, random: Generator) -> Batch:
        present, inner = self._present(points)
        return self._spread(present, self.inner._settle(inner, random), points.size)

    def _shrink(self, point: Batch) -> Batch:
        _, inner = self._present(point)
        if not inner.size:
            return point.take([])
        simpler = self.inner._shrink(inner)
        return self._spread(1 + np.arange(simpler.size), simpler, 1 + simpler.size)

    def _match(self, cells: Sequence[Cell], start: int) -> Match:
        first = Is(start, cells[0])
        if not self._flags or cells[0] != 1:
            return first
        return all_of([first, self.inner._match(cells[1:], start + 1)])


@saved
@attrs.frozen(init=False, repr=False)
class Floats(Maybe[float], Domain[float]):
    """The values of `Reals(lo, hi)`, and NaN. Every comparison with NaN is false, even `!=`.

    >>> float("nan") in Floats(), float("nan") in Reals()
    (True, False)
    """

    inner: Reals

    def __init__(self, lo: float | None = None, hi: float | None = None) -> None:
        self.__attrs_init__(Reals(lo, hi)._altered(beside_nan=True))

    def __repr__(self) -> str:
        return f"Floats(lo={self.inner.lo}, hi={self.inner.hi})"

    @property
    def _absent(self) -> float:
        return math.nan

    def _arguments(self, save: Callable[[Domain[object]], Data]) -> dict[str, Data]:
        return self.inner._arguments(save)

    @classmethod
    def _from_arguments(cls, arguments: dict[str, Data], load: Callable[[Data], Domain[object]]) -> Self:
        reals = Reals._from_arguments(arguments, load)
        return cls(reals.lo, reals.hi)
