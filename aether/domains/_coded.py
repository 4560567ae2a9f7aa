"""Columns as their distinct values, so that text is looked up once a value and not once a row."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import attrs
import numpy as np
from numpy.typing import NDArray

from aether.domains._batch import Codes
from aether.domains._paths import Outside
from aether.domains._scalars import Column

S = TypeVar("S", bound=np.generic)
Places = NDArray[np.integer[Any]]


@attrs.frozen(eq=False)
class Coded:
    """The column `values[places]`. A value may be listed twice, or stand in no row."""

    values: Column
    places: Places | None = None
    """None if there is a value for each row."""
    order: Sequence[object] = ()
    """Its categories, if it is marked as ordered."""

    def __len__(self) -> int:
        return len(self.values if self.places is None else self.places)

    def spread(self, each: NDArray[S]) -> NDArray[S]:
        """One result for each value, as one for each row."""
        return each if self.places is None else each.take(self.places)

    def read(self, reader: Callable[[Column], Codes]) -> Codes:
        """What `reader` gives for the whole column, or raises for it."""
        if self.places is None:
            return reader(self.values)
        with suppress(Outside):
            return self.spread(reader(self.values))
        used = self.rows(slice(None))
        with suppress(Outside):
            return used.spread(reader(used.values))
        return reader(self.spread(self.values))  # to name the first row at fault

    def rows(self, chosen: Places | slice) -> Coded:
        """These rows, with only the values that they hold."""
        if self.places is None:
            return Coded(self.values[chosen], None, self.order)
        places = self.places[chosen]
        used = np.zeros(len(self.values), bool)
        used[places] = True
        return Coded(self.values[used], (used.cumsum() - 1).take(places), self.order)
