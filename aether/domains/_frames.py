"""Columns by name, from a frame of any library, a mapping of columns or a two-dimensional array."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from aether._errors import InputError
from aether._limits import MAX_INTEGER
from aether._orbits.columns import ArrayColumn, ArrowText, KeyColumn, ObjectColumn, PolarsText, key_column
from aether._words import require_name
from aether.domains._batch import objects
from aether.domains._coded import Coded
from aether.domains._scalars import Column

# Below this, asking a library to number the values takes longer than looking each row up.
_FEWEST_ROWS_TO_CODE = 500


def as_column(values: object, *, exact: bool = False) -> Column:
    """A one-dimensional array; mixed lists stay objects. `exact` keeps whole numbers whole beside gaps."""
    coded = as_coded(values, exact=exact)
    return coded.spread(coded.values)


def as_coded(values: Any, *, exact: bool = False) -> Coded:
    """`as_column`, without a Python object for each row where that can be avoided."""
    if isinstance(values, Coded):
        return values
    if isinstance(values, str | bytes) or not hasattr(values, "__iter__"):
        raise InputError(f"{values!r} is one value where a column of values is needed")
    if len(shape := getattr(values, "shape", (0,))) != 1:
        raise InputError(f"a column must have one dimension; this one has the shape {shape}")
    if type(values) is np.ndarray:
        return Coded(values.astype(object) if values.dtype.kind in "UST" else values)
    series = values.to_native() if hasattr(type(values), "to_native") else values
    kind = series.dtype if hasattr(type(series), "dtype") else getattr(series, "type", None)
    if isinstance(kind, np.dtype) and not isinstance(series, np.ndarray):
        numbers = series.to_numpy() if hasattr(series, "to_numpy") else series  # quicker than `asarray` alone
        return as_coded(np.asarray(numbers))
    coded = _from_series(series, kind, exact)
    return attrs.evolve(coded, order=order) if (order := _order(series, kind)) else coded


def _from_series(series: Any, kind: Any, exact: bool) -> Coded:
    if hasattr(kind, "categories") and hasattr(kind, "ordered"):  # pandas has numbered its values already
        return _with_gap(kind.categories.tolist(), getattr(series, "array", series).codes)
    is_zoned = getattr(kind, "tz", None) or getattr(kind, "time_zone", None)
    is_arrow_date = not hasattr(type(series), "dtype") and str(kind).startswith("date")
    if not exact and (is_zoned or is_arrow_date):  # Python's objects for these are slow
        return Coded(np.asarray(series, "M8[us]"))  # in UTC, which is all that rules read
    return _from_keys(key_column(series, "a column"), exact)


def _order(series: Any, kind: Any) -> list[object]:
    """The categories of a column, if its library marks them as ordered."""
    if not (getattr(kind, "ordered", False) or type(kind).__name__ == "Enum"):
        return []
    if hasattr(kind, "categories"):
        return list(kind.categories)
    array = series.combine_chunks() if hasattr(series, "chunks") else series
    return list(array.dictionary.to_pylist())


def _with_gap(values: list[object], places: object) -> Coded:
    """Place -1 is a missing value."""
    return Coded(objects([*values, None]), np.asarray(places))


def _from_keys(column: KeyColumn, exact: bool) -> Coded:
    match column:
        case ArrayColumn(data, missing):
            if missing is None or (data.dtype.kind in "fmM" and np.isnan(data[missing]).all()):
                return as_coded(data)
            if exact or data.dtype.kind not in "iuf" or np.abs(data, dtype=float).max() >= MAX_INTEGER:
                return Coded(objects(column.take(np.arange(len(data)))))
            return Coded(np.where(missing, np.nan, data))
        case ObjectColumn(data):
            return Coded(objects(data))
        case _ if len(column.data) < _FEWEST_ROWS_TO_CODE:
            return Coded(objects(column.take(np.arange(len(column.data)))))
        case ArrowText(data):
            numbered = data.dictionary_encode().combine_chunks()
            return _with_gap(numbered.dictionary.to_pylist(), numbered.indices.fill_null(-1))
        case PolarsText(data):
            import polars as pl

            texts = data.unique().drop_nulls()
            return _with_gap(texts.to_list(), data.cast(pl.Enum(texts)).to_physical().cast(int).fill_null(-1))


@attrs.frozen(eq=False)
class Frame(Mapping[str, Column]):
    """Columns that are converted only when asked for."""

    _source: Any
    _keys: dict[str, object]
    rows: int

    @classmethod
    def of(cls, columns: Mapping[str, object], rows: int) -> Frame:
        return cls(columns, {name: name for name in columns}, rows)

    @property
    def is_named(self) -> bool:
        """Whether its columns came with names, and not with numbers or nothing."""
        return all(isinstance(key, str) for key in self._keys.values())

    def _given(self, name: str) -> object:
        require_name(name, self._keys)
        return self._source[self._keys[name]]

    def coded(self, name: str, *, exact: bool = False) -> Coded:
        return as_coded(self._given(name), exact=exact)

    def __getitem__(self, name: str) -> Column:
        return as_column(self._given(name))

    def renamed(self, names: Sequence[str]) -> Frame:
        return Frame(self._source, dict(zip(names, self._keys.values(), strict=True)), self.rows)

    def __contains__(self, name: object) -> bool:
        return name in self._keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


def _keys(columns: Sequence[object]) -> dict[str, object]:
    keys = {str(column): column for column in columns}
    if len(keys) < len(columns):
        repeated = Counter(map(str, columns)).most_common(1)[0][0]
        raise InputError(f"two columns are named {repeated!r}; rename one")
    return keys


def as_frame(data: object, names: Sequence[str] | None = None) -> Frame | None:
    """The data as named columns, or None if it is not a table. An array's columns are given `names`."""
    if isinstance(data, Frame):
        return data
    if isinstance(data, np.ndarray):
        if data.dtype.names:
            return Frame(data, _keys(data.dtype.names), len(data))
        if data.ndim != 2:
            return None
        names = [f"x{place}" for place in range(data.shape[1])] if names is None else names
        if len(names) != data.shape[1]:
            raise InputError(f"the array has {data.shape[1]} columns where {len(names)} are needed")
        return Frame(data.T, {name: place for place, name in enumerate(names)}, len(data))
    if isinstance(data, Mapping):
        columns = {name: as_column(values, exact=True) for name, values in data.items()}
        lengths = {len(column) for column in columns.values()}
        if len(lengths) > 1:
            raise InputError(f"the columns differ in length, from {min(lengths)} to {max(lengths)} rows")
        return Frame(columns, _keys(list(columns)), max(lengths, default=0))
    if isinstance(data, list | tuple) or not {"pandas", "polars", "pyarrow"} & sys.modules.keys():
        return None
    return _from_library(data)


def require_frame(data: Any) -> Frame:
    """`as_frame`, which also takes a lazy polars frame, and rows as mappings that may lack some keys."""
    if isinstance(data, list | tuple) and data and all(isinstance(row, Mapping) for row in data):
        names = dict.fromkeys(name for row in data for name in row)
        data = {name: [row.get(name) for row in data] for name in names}
    frame = as_frame(data.collect() if type(data).__name__ == "LazyFrame" else data)
    if frame is None:
        raise InputError(
            f"a {type(data).__name__} is not a table; give a frame, a 2-D array or a dict of columns"
        )
    return frame


def _from_library(data: object) -> Frame | None:
    import narwhals

    if narwhals.dependencies.is_pandas_dataframe(data):
        return Frame(data, _keys(list(data.columns)), len(data))
    frame = narwhals.from_native(data, eager_only=True, pass_through=True)
    if not isinstance(frame, narwhals.DataFrame):
        return None
    return Frame(frame, _keys(frame.columns), len(frame))
