"""Dates and times. A cell counts days or seconds since 1970."""

from __future__ import annotations

import datetime
import reprlib
from collections.abc import Sequence
from typing import Any, Literal

import attrs
import numpy as np
from numpy.typing import NDArray

from aether._errors import DomainError
from aether._orbits.keys import is_missing
from aether.domains._base import Column, Unseen, saved
from aether.domains._batch import Batch, Codes
from aether.domains._data import plain
from aether.domains._paths import Outside
from aether.domains._scalars.numbers import Interval


@saved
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
        self.__attrs_init__(self._as_code(lo), self._as_code(hi), unit)

    def _as_code(self, end: object) -> Any:
        is_date = isinstance(end, datetime.date | np.datetime64) and not is_missing(end)
        return int(self._read([end], {})[0]) if is_date else end

    @property
    def _extremes(self) -> tuple[float, float]:
        return self._as_code(datetime.datetime.min), self._as_code(datetime.datetime.max)

    @property
    def _expected(self) -> str:
        return "a date in the domain's range"

    def _read(self, values: Sequence[object] | Column, unseen: Unseen) -> Codes:
        moments = read_moments(values).astype(f"datetime64[{self.unit}]")
        return np.where(np.isnat(moments), np.nan, moments.astype(np.int64))

    def _decode(self, points: Batch) -> list[datetime.date]:
        return list(points.codes[0].astype(np.int64).astype(f"datetime64[{self.unit}]").tolist())


def read_moments(values: Sequence[object] | Column) -> NDArray[np.datetime64]:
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
