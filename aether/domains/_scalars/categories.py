"""Listed values: with no order, rising, or on a circle. A cell is a position in the list."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from random import Random
from typing import TypeVar

import attrs
import numpy as np
from numpy.random import Generator

from aether._arrays import Indices, Mask
from aether._errors import DomainError
from aether._limits import MAX_SLOTS
from aether._orbits.keys import is_missing
from aether.domains._base import Column, Motion, Scalar, Unseen, checked_flag, saved, towards
from aether.domains._batch import Batch, Cells, Codes
from aether.domains._data import plain
from aether.domains._paths import Outside

H = TypeVar("H", bound=Hashable, covariant=True)


def _as_text(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _distinct(values: Iterable[H]) -> tuple[H, ...]:
    if isinstance(values, range) and len(values) > MAX_SLOTS * 100:
        raise DomainError(f"{values} is too long a list of categories; use d.Integers")
    try:
        listed = tuple(map(plain, values))
        distinct = set(listed)
    except TypeError:
        raise DomainError(f"{reprlib.repr(values)} is not an iterable of hashable values") from None
    if not listed or len(distinct) < len(listed):
        raise DomainError(f"{reprlib.repr(listed)} must list at least one value, and each value once")
    if any(map(is_missing, listed)):
        raise DomainError(f"{reprlib.repr(listed)} lists a missing value; wrap the domain in d.Maybe")
    # A set has no order of its own, and codes must not change from one process to the next.
    return tuple(sorted(listed, key=repr)) if isinstance(values, set | frozenset) else listed


@attrs.frozen(init=False)
class Categories(Scalar[H]):
    """Listed values. One that is not listed gets a negative code of its own, so it equals no other."""

    values: tuple[H, ...]

    def __init__(self, values: Iterable[H]) -> None:
        self.__attrs_init__(_distinct(values))

    @property
    def count(self) -> int:
        return len(self.values)

    @cached_property
    def _codes(self) -> dict[object, float]:
        return {value: float(code) for code, value in enumerate(self.values)}

    @property
    def _expected(self) -> str:
        return f"one of {reprlib.repr(list(self.values))}"

    @cached_property
    def _by_text(self) -> dict[str, H]:
        return {_as_text(value): value for value in self.values if isinstance(value, str | int | float)}

    def _twin(self, stranger: object) -> H | None:
        """The category that differs only as 7 does from '7', and would silently fail to match."""
        stranger = plain(stranger)
        is_spelt = isinstance(stranger, str | int | float) and not is_missing(stranger)
        return self._by_text.get(_as_text(stranger)) if is_spelt else None

    def _read(self, values: Sequence[object] | Column, unseen: Unseen) -> Codes:
        listed = values.tolist() if isinstance(values, np.ndarray) else values
        try:
            return np.fromiter(map(self._codes.__getitem__, listed), float, len(listed))
        except (KeyError, TypeError):
            codes = dict(self._codes)
        try:
            strangers = set(listed) - codes.keys()
        except TypeError:
            index = next((i for i, value in enumerate(listed) if not isinstance(value, Hashable)), 0)
            raise Outside(index, listed[index], f"not {self._expected}") from None
        for value in strangers:
            if (twin := self._twin(value)) is not None:
                raise Outside(list(listed).index(value), value, f"where the category is {twin!r}; convert it")
            codes[value] = math.nan if is_missing(value) else unseen.setdefault(value, -1.0 - len(unseen))
        return np.fromiter(map(codes.__getitem__, listed), float, len(listed))

    def _holds(self, column: Cells) -> Mask:
        return column >= 0

    def _decode(self, points: Batch) -> list[H]:
        return list(map(self.values.__getitem__, points.codes[0].astype(np.int64).tolist()))

    def _draw(self, n: int, random: Generator) -> Batch:
        return self._unrank(random.integers(self.count, size=n))

    def _unrank(self, ranks: Indices) -> Batch:
        return Batch(ranks[None].astype(float))

    def _settle(self, points: Batch, random: Generator) -> Batch:
        codes = points.codes
        is_listed = (codes < self.count) & (codes == np.floor(codes))
        return Scalar._settle(self, Batch(np.where(is_listed, codes, np.nan)), random)

    @property
    def _motion(self) -> Motion:
        return Motion(
            kin=self, reach=(self.count - 1) / 4, period=self.count, ordered=isinstance(self, Ordinal)
        )

    def _random(self, random: Random) -> float:
        return float(random.randrange(self.count))

    def _value(self, cell: float) -> H:
        return self.values[int(cell)]

    def _simpler(self, cell: float) -> Iterable[float]:
        return towards(0, int(cell))


@saved
@attrs.frozen(init=False)
class Nominal(Categories[H]):
    """Values with no order.

    >>> list(Nominal("XO."))
    ['X', 'O', '.']
    """


@saved
@attrs.frozen(init=False)
class Ordinal(Categories[H]):
    """Values in rising order. With `top_also_low`, the last one may also start a run, below the first."""

    top_also_low: bool = False

    def __init__(self, values: Iterable[H], *, top_also_low: bool = False) -> None:
        self.__attrs_init__(_distinct(values), checked_flag(top_also_low))


@saved
@attrs.frozen(init=False)
class Cyclic(Categories[H]):
    """Values on a circle, such as weekdays: the first follows the last."""


BOOLEAN = Nominal((False, True))
