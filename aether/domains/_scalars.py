"""Domains of one slot: categories, numbers and dates."""

from __future__ import annotations

import datetime
import math
import numbers
import reprlib
from abc import abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal, TypeVar

import attrs
import numpy as np
from numpy.typing import NDArray

from aether._errors import DomainError
from aether._limits import MAX_INTEGER, MAX_SLOTS
from aether._orbits.keys import is_missing
from aether.domains._base import Codes, Domain, Indices, Outside, Slot, X, checked_flag

H = TypeVar("H", bound=Hashable)
Column = NDArray[Any]
Unseen = dict[object, float]

_UNBOUNDED_REACH = 2.0**20
_NUMBERS = (int, float, numbers.Real, Decimal)  # asking the abstract class is slow


def plain(value: Any) -> Any:
    """A NumPy scalar as the Python value it stands for."""
    return value.item() if isinstance(value, np.generic) else value


def is_number(value: object) -> bool:
    return isinstance(value, _NUMBERS)


class Scalar(Domain[X]):
    """A domain of one slot."""

    __slots__ = ()

    @property
    def slots(self) -> tuple[Slot, ...]:
        return (Slot((), self),)

    @abstractmethod
    def _read(self, values: Sequence[Any] | Column, unseen: Unseen) -> Codes:
        """One code a value, with NaN for missing ones. Values beyond the declared ones pass."""

    @abstractmethod
    def _holds(self, codes: Codes) -> NDArray[np.bool_]: ...

    @property
    @abstractmethod
    def _expected(self) -> str: ...

    def _encode(self, values: Sequence[Any] | Column, optional: bool = False) -> Codes:
        codes = self._read(values, {})
        inside = self._holds(codes) | np.isnan(codes) if optional else self._holds(codes)
        if not inside.all():
            index = int(inside.argmin())
            raise Outside(index, plain(values[index]), f"not {self._expected}")
        return codes[None]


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
        object.__setattr__(self, "values", _distinct(values))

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

    def _read(self, values: Sequence[Any] | Column, unseen: Unseen) -> Codes:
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

    def _holds(self, codes: Codes) -> NDArray[np.bool_]:
        return codes >= 0

    def _decode(self, codes: Codes) -> list[H]:
        return list(map(self.values.__getitem__, codes[0].astype(np.int64).tolist()))

    def _draw(self, n: int, random: np.random.Generator) -> Codes:
        return self._unrank(random.integers(self.count, size=n))

    def _unrank(self, ranks: Indices) -> Codes:
        return ranks[None].astype(float)


@attrs.frozen(init=False)
class Nominal(Categories[H]):
    """Values with no order.

    >>> list(Nominal("XO."))
    ['X', 'O', '.']
    """


@attrs.frozen(init=False)
class Ordinal(Categories[H]):  # type: ignore[override]
    """Values in rising order. With `top_also_low`, the last one may also start a run, below the first."""

    top_also_low: bool

    def __init__(self, values: Iterable[H], *, top_also_low: bool = False) -> None:
        Categories.__init__(self, values)
        object.__setattr__(self, "top_also_low", checked_flag(top_also_low))


@attrs.frozen(init=False)
class Cyclic(Categories[H]):
    """Values on a circle, such as weekdays: the first follows the last."""


BOOLEAN = Nominal((False, True))


def _read_numbers(values: Sequence[Any] | Column) -> Codes:
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        return values.astype(float, copy=False)
    listed = values.tolist() if isinstance(values, np.ndarray) else values
    if not set(map(type, listed)) <= {int, float, bool, type(None)}:
        for index, value in enumerate(listed):
            if not (is_number(value) or is_missing(value)):
                raise Outside(index, value, "not a number")
        listed = [None if is_missing(value) else value for value in listed]
    try:
        return np.array(listed, dtype=float)
    except OverflowError:
        index = max(range(len(listed)), key=lambda i: abs(listed[i] or 0))
        raise Outside(index, listed[index], "too large for a double") from None


@attrs.frozen
class Interval(Scalar[X]):
    """Numbers from `lo` to `hi`, both included. None leaves an end open."""

    lo: float | None = None
    hi: float | None = None

    def __attrs_post_init__(self) -> None:
        for name in ("lo", "hi"):
            end = plain(getattr(self, name))
            if end is not None and (isinstance(end, bool) or not self._is_end(end)):
                raise DomainError(f"{reprlib.repr(end)} cannot be an end of {type(self).__name__}")
            object.__setattr__(self, name, end)
        if self.lo is not None and self.hi is not None and self.lo > self.hi:
            raise DomainError(f"lo is {self.lo}, above hi, {self.hi}")

    def _is_end(self, end: object) -> bool:
        return isinstance(end, int) and abs(end) < MAX_INTEGER

    @property
    def _extremes(self) -> tuple[float, float]:
        """The codes at which an open end stops."""
        return 1 - MAX_INTEGER, MAX_INTEGER - 1

    @property
    def span(self) -> tuple[float, float]:
        """The least and the greatest code."""
        return -math.inf if self.lo is None else self.lo, math.inf if self.hi is None else self.hi

    @property
    def count(self) -> int | None:
        return None if self.lo is None or self.hi is None else int(self.hi - self.lo + 1)

    @property
    def _within(self) -> str:
        lo, hi = self.span
        return "" if self.lo is None and self.hi is None else f" from {lo} to {hi}"

    def _read(self, values: Sequence[Any] | Column, unseen: Unseen) -> Codes:
        return _read_numbers(values)

    def _holds(self, codes: Codes) -> NDArray[np.bool_]:
        (lo, hi), (least, most) = self.span, self._extremes
        whole: NDArray[np.bool_] = codes == np.floor(codes)
        return whole & (codes >= max(lo, least)) & (codes <= min(hi, most))

    def _draw(self, n: int, random: np.random.Generator) -> Codes:
        if self.count is not None:
            return self._unrank(random.integers(self.count, size=n))
        return np.asarray(np.trunc(self._draw_open(n, random)).clip(*self._extremes) + 0.0)

    def _draw_open(self, n: int, random: np.random.Generator) -> Codes:
        """With no uniform law to follow, every order of magnitude up to a million is as likely."""
        reach = _UNBOUNDED_REACH ** random.random((1, n)) - 1
        if self.lo is not None:
            return np.asarray(self.lo + reach)
        return np.asarray(reach * random.choice((-1, 1), n) if self.hi is None else self.hi - reach)

    def _unrank(self, ranks: Indices) -> Codes:
        return (ranks[None] + int(self.span[0])).astype(float)


@attrs.frozen
class Integers(Interval[int]):
    """Whole numbers from `lo` to `hi`, both included. None leaves an end open.

    >>> Integers(1, 6).count
    6
    """

    lo: int | None = None
    hi: int | None = None

    @property
    def _expected(self) -> str:
        return f"a whole number{self._within or ' below 2**53 in size'}"

    def _decode(self, codes: Codes) -> list[int]:
        return list(codes[0].astype(np.int64).tolist())


@attrs.frozen
class Reals(Interval[float]):
    """Doubles from `lo` to `hi`, both included. None leaves an end open."""

    def _is_end(self, end: object) -> bool:
        return isinstance(end, int | float) and abs(end) < 1.7e308

    @property
    def count(self) -> None:
        return None

    @property
    def _expected(self) -> str:
        return f"a number{self._within}"

    def _holds(self, codes: Codes) -> NDArray[np.bool_]:
        lo, hi = self.span
        return (codes >= lo) & (codes <= hi)

    def _decode(self, codes: Codes) -> list[float]:
        return list(codes[0].tolist())

    def _draw(self, n: int, random: np.random.Generator) -> Codes:
        if self.lo is None or self.hi is None:
            return self._draw_open(n, random)
        share = random.random((1, n))  # hi - lo may overflow
        return (self.lo * (1 - share) + self.hi * share).clip(self.lo, self.hi)


@attrs.frozen(init=False)
class Dates(Interval[datetime.date]):
    """Days ("D") or seconds ("s") from `lo` to `hi`. Finer parts are dropped, and zones become UTC.

    The ends are kept, and may be given, as units since 1970.
    """

    unit: Literal["D", "s"] = "D"

    def __init__(
        self,
        lo: datetime.date | int | None = None,
        hi: datetime.date | int | None = None,
        unit: Literal["D", "s"] = "D",
    ) -> None:
        if unit not in ("D", "s"):
            raise DomainError(f"unit is {reprlib.repr(unit)}; give 'D' for days or 's' for seconds")
        object.__setattr__(self, "unit", unit)
        Interval.__init__(self, self._as_code(lo), self._as_code(hi))

    def _as_code(self, end: Any) -> Any:
        is_date = isinstance(end, datetime.date | np.datetime64) and not is_missing(end)
        return int(self._read([end], {})[0]) if is_date else end

    @property
    def _extremes(self) -> tuple[float, float]:
        return self._as_code(datetime.datetime.min), self._as_code(datetime.datetime.max)

    @property
    def _expected(self) -> str:
        return "a date in the domain's range"

    def _read(self, values: Sequence[Any] | Column, unseen: Unseen) -> Codes:
        moments = read_moments(values).astype(f"datetime64[{self.unit}]")
        return np.where(np.isnat(moments), np.nan, moments.astype(np.int64))

    def _decode(self, codes: Codes) -> list[datetime.date]:
        return list(codes[0].astype(np.int64).astype(f"datetime64[{self.unit}]").tolist())


def read_moments(values: Sequence[Any] | Column) -> NDArray[np.datetime64]:
    """Dates and times as one NumPy array, in UTC."""
    if isinstance(values, np.ndarray) and values.dtype.kind == "M":
        return values
    moments = []
    for index, value in enumerate(values):
        if is_missing(value):
            value = None
        elif not isinstance(value, datetime.date | np.datetime64):
            raise Outside(index, plain(value), "not a date")
        elif isinstance(value, datetime.datetime) and value.tzinfo is not None:
            value = value.astimezone(datetime.UTC).replace(tzinfo=None)
        moments.append(value)
    return np.array(moments, dtype="datetime64[us]")
