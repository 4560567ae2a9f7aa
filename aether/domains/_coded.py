"""Columns as their distinct values, so that text is looked up once a value and not once a row."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from aether.domains._base import Codes, Outside
from aether.domains._scalars import Column

Places = NDArray[np.integer[Any]]


@attrs.frozen(eq=False)
class Coded:
    """The column `values[places]`. A value may be listed twice, or stand in no row."""

    values: Column
    places: Places | None = None
    """None if there is a value for each row."""

    def __len__(self) -> int:
        return len(self.values if self.places is None else self.places)

    def spread(self, each: NDArray[Any]) -> NDArray[Any]:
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
            return Coded(self.values[chosen])
        places = self.places[chosen]
        used = np.zeros(len(self.values), bool)
        used[places] = True
        return Coded(self.values[used], (used.cumsum() - 1).take(places))


def coded_text(series: Any) -> Coded | None:
    """A pandas, polars or Arrow column of text, numbered by its own library; None for any other column."""
    series = series.to_native() if hasattr(series, "to_native") else series
    reader = _READERS.get(type(series).__module__.partition(".")[0])
    return reader(series) if reader else None


def _with_gap(texts: list[Any], places: Any) -> Coded:
    """Place -1 is a missing value."""
    return Coded(np.fromiter([*texts, None], object), np.asarray(places))


def _from_arrow(array: Any) -> Coded | None:
    import pyarrow as pa

    is_coded = pa.types.is_dictionary(array.type)
    if (array.type.value_type if is_coded else array.type) not in (pa.string(), pa.large_string()):
        return None
    if is_coded and any(chunk.dictionary.null_count for chunk in getattr(array, "chunks", [array])):
        return None  # Arrow cannot merge such dictionaries
    array = array if is_coded else array.dictionary_encode()
    array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    places = array.indices.cast(pa.int64()).fill_null(-1) if array.indices.null_count else array.indices
    return _with_gap(array.dictionary.to_pylist(), places)


def _from_pandas(series: Any) -> Coded | None:
    kind = series.dtype
    if getattr(kind, "storage", None) == "pyarrow":
        return _from_arrow(getattr(series, "array", series).__arrow_array__())
    if kind.name == "category" and kind.categories.inferred_type == "string":
        return _with_gap(kind.categories.tolist(), getattr(series, "array", series).codes)
    return None


def _from_polars(series: Any) -> Coded | None:
    import polars as pl

    if series.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return None
    texts = series.unique().drop_nulls().cast(pl.String)
    return _with_gap(texts.to_list(), series.cast(pl.Enum(texts)).to_physical().cast(pl.Int64).fill_null(-1))


_READERS = {"pyarrow": _from_arrow, "pandas": _from_pandas, "polars": _from_polars}
