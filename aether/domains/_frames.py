"""Columns by name, from a frame of any library, a mapping of columns or a two-dimensional array."""

from __future__ import annotations

import difflib
import sys
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from aether._errors import InputError
from aether.domains._coded import Coded, coded_text
from aether.domains._scalars import Column

# Below this, asking a library to number the values takes longer than looking each row up.
_FEWEST_ROWS_TO_CODE = 500


def _from_series(values: Any, exact: bool) -> Any:
    """Arrow dictionaries, also those inside pandas, are decoded first."""
    series = values.to_native() if hasattr(values, "to_native") else values
    if hasattr(getattr(getattr(series, "dtype", None), "pyarrow_dtype", None), "index_type"):
        series = getattr(series, "array", series).__arrow_array__()
    if hasattr(getattr(series, "type", None), "index_type"):  # NumPy would give a null some other row's value
        series = series.cast(series.type.value_type)
    array = np.asarray(series)
    if exact and array.dtype.kind == "f" and array.ndim == 1 and np.isnan(array).any():
        return series.to_pylist() if hasattr(series, "to_pylist") else list(series)
    return array


def as_column(values: Any, *, exact: bool = False) -> Column:
    """A one-dimensional array; mixed lists stay objects. `exact` keeps whole numbers whole beside gaps."""
    if isinstance(values, np.ma.MaskedArray):
        values = values.tolist()
    elif hasattr(values, "__array__") and not isinstance(values, np.ndarray):
        values = _from_series(values, exact)
    if not isinstance(values, np.ndarray):
        if isinstance(values, str | bytes) or not hasattr(values, "__iter__"):
            raise InputError(f"{values!r} is one value where a column of values is needed")
        values = np.fromiter(values, dtype=object)
    if values.ndim != 1:
        raise InputError(f"a column must have one dimension; this one has the shape {values.shape}")
    column: Column = np.asarray(values)
    return column.astype(object) if column.dtype.kind in "UST" else column


def as_coded(values: Any, *, exact: bool = False) -> Coded:
    """`as_column`, without a Python object for each row where that can be avoided."""
    if isinstance(values, Coded):
        return values
    is_arrow = hasattr(type(values), "dictionary_encode")
    shape: Sequence[int] = (len(values),) if is_arrow else getattr(values, "shape", ())
    is_long = len(shape) == 1 and shape[0] >= _FEWEST_ROWS_TO_CODE
    coded = coded_text(values) if is_long else None
    return Coded(as_column(values, exact=exact)) if coded is None else coded


def require_column(name: str, names: Collection[str]) -> None:
    if name not in names:
        near = difflib.get_close_matches(name, list(names)) or list(names)[:8]
        raise InputError(f"there is no column {name!r}; the nearest are {', '.join(map(repr, near))}")


@attrs.frozen(eq=False)
class Frame(Mapping[str, Column]):
    """Columns that are converted only when asked for."""

    _source: Any
    _keys: dict[str, Any]
    rows: int

    @classmethod
    def of(cls, columns: Mapping[str, object], rows: int) -> Frame:
        return cls(columns, {name: name for name in columns}, rows)

    def orders(self) -> dict[str, list[Any]]:
        """The categories of the columns that their library marks as ordered."""
        if isinstance(self._source, Mapping | np.ndarray):
            return {}
        import narwhals

        data = narwhals.to_native(self._source, pass_through=True)
        if narwhals.dependencies.is_pandas_dataframe(data):  # asking narwhals would inspect every text column
            kinds = data.dtypes.items()
            return {str(name): k.categories.tolist() for name, k in kinds if getattr(k, "ordered", False)}
        kinds = self._source.schema.items()
        orders = {name: list(kind.categories) for name, kind in kinds if isinstance(kind, narwhals.Enum)}
        for name in self if narwhals.dependencies.is_pyarrow_table(data) else ():
            if getattr(data[name].type, "ordered", False):
                orders[name] = data[name].combine_chunks().dictionary.to_pylist()
        return orders

    def _given(self, name: str) -> Any:
        require_column(name, self._keys)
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


def _keys(columns: Sequence[Any]) -> dict[str, Any]:
    keys = {str(column): column for column in columns}
    if len(keys) < len(columns):
        repeated = Counter(map(str, columns)).most_common(1)[0][0]
        raise InputError(f"two columns are named {repeated!r}; rename one")
    return keys


def as_frame(data: Any, names: Sequence[str] | None = None) -> Frame | None:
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


def _from_library(data: Any) -> Frame | None:
    import narwhals

    if narwhals.dependencies.is_pandas_dataframe(data):
        return Frame(data, _keys(list(data.columns)), len(data))
    frame = narwhals.from_native(data, eager_only=True, pass_through=True)
    if not isinstance(frame, narwhals.DataFrame):
        return None
    return Frame(frame, _keys(frame.columns), len(frame))
