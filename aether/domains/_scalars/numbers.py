"""Numbers between two ends. A whole number from 2^53 on is held as it is, and so stays exact."""

from __future__ import annotations

import math
import numbers
import sys
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import takewhile
from random import Random
from typing import Any, ClassVar

import attrs
import numpy as np
from numpy.random import Generator

from aether._arrays import Indices, Mask
from aether._errors import DomainError
from aether._limits import MAX_END, MAX_INTEGER
from aether._orbits.keys import is_missing
from aether.domains._base import Column, Motion, Scalar, Unseen, X_co, is_whole_cell, saved, towards
from aether.domains._batch import Batch, Cells, Codes, as_batch, is_held, objects, one_slot
from aether.domains._data import plain
from aether.domains._paths import Outside, brief
from aether.domains._scalars.opaque import one_at_a_time

_UNBOUNDED_REACH = 2.0**20  # of a draw from an open range
_OPEN_STEP = 1e3  # the longest step in one
_FINEST_STEP = 1e-4
_WHOLE_EDGES = (0, 1, -1, *(end + step for end in (2**31, -(2**31), 2**63, -(2**63)) for step in (0, -1)))
_REAL_EDGES = (
    0.0,
    *(
        sign * size
        for size in (1.0, 2.0**31, 2.0**63, 5e-324, 1e-200, 1e200, 1e300, sys.float_info.max, math.inf)
        for sign in (1, -1)
    ),
)
_NUMBERS = (int, float, numbers.Real, Decimal)  # asking the abstract class is slow


def is_number(value: object) -> bool:
    return isinstance(value, _NUMBERS)


def _exact(number: Any) -> float | None:
    """A double that is given stays one, since it may have lost digits on its way here."""
    if number is None or isinstance(number, float | np.floating):
        return None if number is None or math.isnan(number) else float(number)
    return int(number) if abs(number) != math.inf and number == int(number) else float(number)


def read_numbers(values: Sequence[object] | Column) -> Cells:
    """Doubles, or objects if some whole number is too large to be one exactly."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        is_large = (
            values.dtype.kind in "iu"
            and max(int(values.max(initial=0)), -int(values.min(initial=0))) >= MAX_INTEGER
        )
        return values.astype(object if is_large else float, copy=False)
    listed = values.tolist() if isinstance(values, np.ndarray) else values
    kinds = set(map(type, listed))
    if not kinds <= {int, float, bool, type(None)}:
        for index, value in enumerate(listed):
            if not (is_number(value) or is_missing(value)):
                raise Outside(index, value, "not a number")
        listed = [None if is_missing(value) else value for value in listed]
    try:
        doubles = np.array(listed, dtype=float)
        if kinds <= {float, type(None)} or not is_held(doubles).any():
            return doubles
    except OverflowError:
        pass
    return objects(listed if kinds <= {int, type(None)} else map(_exact, listed))


@attrs.frozen
class Interval(Scalar[X_co]):
    """Whole numbers of some unit from `lo` to `hi`, both included. None leaves an end open."""

    lo: float | None = None
    hi: float | None = None
    _kin: ClassVar[str | None] = None  # a name that it shares with other ranges, whose cells it may copy

    def __attrs_post_init__(self) -> None:
        for name in ("lo", "hi"):
            end = plain(getattr(self, name))
            if end is not None and (isinstance(end, bool) or not self._is_end(end)):
                raise DomainError(f"{brief(end)} cannot be an end of {type(self).__name__}")
            object.__setattr__(self, name, end)
        if self.lo is not None and self.hi is not None and self.lo > self.hi:
            raise DomainError(f"lo is {self.lo}, above hi, {self.hi}")

    def _is_end(self, end: object) -> bool:
        least, most = self._extremes
        return isinstance(end, int) and abs(end) <= MAX_END and least <= end <= most

    @property
    def _extremes(self) -> tuple[float, float]:
        """The cells at which an open end stops."""
        return -math.inf, math.inf

    @property
    def span(self) -> tuple[float, float]:
        """The least and the greatest cell."""
        return -math.inf if self.lo is None else self.lo, math.inf if self.hi is None else self.hi

    @property
    def _limits(self) -> tuple[float, float]:
        (lo, hi), (least, most) = self.span, self._extremes
        return max(lo, least), min(hi, most)

    @property
    def _origin(self) -> float:
        """The cell that is nearest to zero."""
        return min(max(0, self.span[0]), self.span[1])

    @property
    def count(self) -> int | None:
        return None if self.lo is None or self.hi is None else int(self.hi - self.lo + 1)

    @property
    def _within(self) -> str:
        lo, hi = self.span
        return "" if self.lo is None and self.hi is None else f" from {lo} to {hi}"

    def _read(self, values: Sequence[object] | Column, unseen: Unseen) -> Cells:
        return read_numbers(values)

    def _holds(self, column: Cells) -> Mask:
        lo, hi = self._limits
        if column.dtype == object:
            return np.array([is_whole_cell(cell) and lo <= cell <= hi for cell in column.tolist()], bool)
        whole: Mask = column == np.floor(column)
        return (
            whole & (column >= float(max(lo, 1 - MAX_INTEGER))) & (column <= float(min(hi, MAX_INTEGER - 1)))
        )

    def _draw(self, n: int, random: Generator) -> Batch:
        if self.count is None:
            end, (least, most) = int(self._open_start), self._extremes
            steps = np.trunc(self._open_steps(n, random)).clip(least - end, most - end)
            return _shifted(steps.astype(np.int64), end)
        if self.count < 2**63:
            return self._unrank(random.integers(self.count, size=n))
        single = one_at_a_time(random)
        return one_slot(self._random(single) for _ in range(n))

    @property
    def _open_start(self) -> float:
        return self.lo if self.lo is not None else self.hi or 0

    def _open_steps(self, n: int, random: Generator) -> Codes:
        """With no uniform law to follow, every order of magnitude up to a million is as likely."""
        reach = _UNBOUNDED_REACH ** random.random(n) - 1
        if self.lo is not None:
            return np.asarray(reach)
        return np.asarray(reach * random.choice((-1, 1), n) if self.hi is None else -reach)

    def _unrank(self, ranks: Indices) -> Batch:
        return _shifted(ranks, int(self.span[0]))

    @property
    def _motion(self) -> Motion:
        lo, hi = self.span
        reach = hi / 4 - lo / 4
        low, high, zero = map(self._landmark, (lo, hi, self._origin))
        return Motion(
            kin=self._kin or self,
            reach=_OPEN_STEP if math.isinf(reach) else reach,
            whole=not isinstance(self, Reals),
            ordered=True,
            landmarks=(low, high, zero),
        )

    def _open_at(self, edges: Sequence[float]) -> list[float]:
        """Those of the edges that the range has, if an end of it is open."""
        lo, hi = self.span
        return [edge for edge in edges if lo <= edge <= hi] if None in (self.lo, self.hi) else []

    def _landmark(self, number: float) -> float:
        if math.isinf(number):
            return math.nan
        return number if abs(number) >= MAX_INTEGER and not isinstance(self, Reals) else float(number)

    def _random(self, random: Random) -> float:
        if self.count is not None:
            return int(self.span[0]) + random.randrange(self.count)
        least, most = self._extremes
        return min(max(int(self._open_start) + int(self._open_step(random)), least), most)

    def _open_step(self, random: Random) -> float:
        is_up = self.lo is not None or (self.hi is None and random.random() < 0.5)
        return float(_UNBOUNDED_REACH ** random.random() - 1) * (1 if is_up else -1)

    def _edit(self, cell: float, other: float, random: Random) -> float:
        """A step of any order of magnitude up to the size of the range, or of the number."""
        bits = (self.count or int(cell) or 1).bit_length()
        sign = random.choice((-1, 1))
        return int(cell) + sign * (1 + random.getrandbits(max(random.randrange(-bits // 2, bits), 0)))

    def _simpler(self, cell: float) -> Iterable[float]:
        return towards(int(self._origin), int(cell))


def _shifted(steps: Indices, start: int) -> Batch:
    if abs(start) + int(np.abs(steps).max(initial=0)) < MAX_INTEGER:
        return Batch((steps[None] + start).astype(float))
    return as_batch([steps.astype(object) + start])


@saved
@attrs.frozen
class Integers(Interval[int]):
    """Whole numbers of any size from `lo` to `hi`, both included. None leaves an end open.

    >>> Integers(1, 6).count
    6
    """

    lo: int | None = None
    hi: int | None = None
    _kin = "number"

    @property
    def _expected(self) -> str:
        return f"a whole number{self._within or ' (from 2**53 on, give an int)'}"

    @property
    def _edges(self) -> Sequence[float]:
        return self._open_at(_WHOLE_EDGES)

    def _value(self, cell: float) -> int:
        return int(cell)

    def _decode(self, points: Batch) -> list[int]:
        column = points[0]
        return list((column if column.dtype == object else column.astype(np.int64)).tolist())


@saved
@attrs.frozen
class Reals(Interval[float]):
    """Doubles from `lo` to `hi`, both included. None leaves an end open."""

    _beside_nan: bool = attrs.field(default=False, init=False, eq=False, repr=False)
    """Whether a missing one is NaN to the user."""

    _kin = "number"

    def _is_end(self, end: object) -> bool:
        return isinstance(end, int | float) and abs(end) < 1.7e308

    @property
    def count(self) -> None:
        return None

    @property
    def _expected(self) -> str:
        return f"a number{self._within}"

    @property
    def _edges(self) -> Sequence[float]:
        return self._open_at(_REAL_EDGES)

    def _read(self, values: Sequence[object] | Column, unseen: Unseen) -> Codes:
        column = read_numbers(values)
        try:
            return column.astype(float, copy=False)
        except OverflowError:
            index = next(
                at for at, number in enumerate(column) if math.inf > abs(number or 0) > sys.float_info.max
            )
            raise Outside(index, column[index], "too large for a double") from None

    def _holds(self, column: Cells) -> Mask:
        lo, hi = self.span
        return (column >= float(lo)) & (column <= float(hi))

    def _decode(self, points: Batch) -> list[float]:
        return list(points.codes[0].tolist())

    def _draw(self, n: int, random: Generator) -> Batch:
        if self.lo is None or self.hi is None:
            return Batch(float(self._open_start) + self._open_steps(n, random)[None])
        lo, hi, share = float(self.lo), float(self.hi), random.random((1, n))  # hi - lo may overflow
        return Batch((lo * (1 - share) + hi * share).clip(lo, hi))

    def _settle(self, points: Batch, random: Generator) -> Batch:
        return Scalar._settle(self, Batch(points.codes), random)

    def _random(self, random: Random) -> float:
        if self.lo is None or self.hi is None:
            return self._open_start + self._open_step(random)
        share = random.random()
        return float(min(max(self.lo * (1 - share) + self.hi * share, self.lo), self.hi))

    def _edit(self, cell: float, other: float, random: Random) -> float:
        size = abs(cell) or 1 if self.lo is None or self.hi is None else self._motion.reach
        return cell + random.choice((-1, 1)) * size * math.pow(_FINEST_STEP, random.random())

    def _simpler(self, cell: float) -> Iterable[float]:
        """The origin, then fewer digits."""
        if cell == self._origin:
            return []
        rounded = (float(f"{cell:.{digits}g}") for digits in range(1, 17))
        return [float(self._origin), *takewhile(lambda number: number != cell, rounded)]
