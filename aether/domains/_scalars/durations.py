"""Lengths of time. A cell is a number of seconds."""

from __future__ import annotations

import math
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import attrs
import numpy as np
from numpy.random import Generator

from aether._arrays import Mask
from aether._errors import DomainError
from aether._orbits.keys import is_missing
from aether.domains._base import Column, Unseen, saved
from aether.domains._batch import Batch, Cells, Codes
from aether.domains._paths import Outside, brief
from aether.domains._scalars.numbers import Reals

_LONGEST = 2**32  # seconds, or 136 years; up to here a double tells every microsecond from the next


def _seconds(end: timedelta | float | None) -> float | None:
    seconds = end.total_seconds() if isinstance(end, timedelta) else end
    if isinstance(seconds, int | float) and not (abs(seconds) <= _LONGEST and round(seconds, 6) == seconds):
        raise DomainError(
            f"{brief(end)} cannot be an end of Durations: give whole microseconds, within 136 years"
        )
    return seconds


@saved
@attrs.frozen(init=False)
class Durations(Reals):
    """Values of `timedelta` from `lo` to `hi`, within 136 years. Rules, and the ends, count in seconds."""

    _kin = "duration"

    def __init__(self, lo: timedelta | float | None = None, hi: timedelta | float | None = None) -> None:
        self.__attrs_init__(_seconds(lo), _seconds(hi))

    @classmethod
    def _around(cls, lo: float, hi: float) -> Durations:
        """With the nearest ends that take in these numbers of seconds."""
        return cls(
            math.floor(lo) if abs(lo) < _LONGEST else None, math.ceil(hi) if abs(hi) < _LONGEST else None
        )

    @property
    def _expected(self) -> str:
        return f"a timedelta{(self._within and f'{self._within} seconds') or ' within 136 years'}"

    @property
    def _reach(self) -> tuple[float, float]:
        """The least and the greatest number of seconds."""
        return max(self.span[0], -_LONGEST), min(self.span[1], _LONGEST)

    def _read(self, values: Sequence[object] | Column, unseen: Unseen) -> Codes:
        if not (isinstance(values, np.ndarray) and values.dtype.kind == "m"):
            for index, value in enumerate(values):
                if not (isinstance(value, timedelta | np.timedelta64) or is_missing(value)):
                    raise Outside(index, value, "not a timedelta")
            values = np.array([None if is_missing(value) else value for value in values], "timedelta64[us]")
        return np.asarray(values / np.timedelta64(1, "s"))

    def _holds(self, column: Cells) -> Mask:
        return Reals._holds(self, column) & (np.abs(column) <= _LONGEST)

    def _decode(self, points: Batch) -> list[Any]:
        return [timedelta(microseconds=round(seconds * 1e6)) for seconds in points.codes[0].tolist()]

    def _draw(self, n: int, random: Generator) -> Batch:
        return Batch(Reals._draw(self, n, random).codes.clip(-_LONGEST, _LONGEST).round(6))

    def _settle(self, points: Batch, random: Generator) -> Batch:
        return Reals._settle(self, Batch(points.codes.clip(-2 * _LONGEST, 2 * _LONGEST).round(6)), random)
