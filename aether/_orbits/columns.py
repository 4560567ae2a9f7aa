"""One view of a list, a NumPy or Arrow array, or a pandas or polars column, without changing any key.

No frame library is imported here: each is recognised by the module of the value's type.
"""

from __future__ import annotations

import functools
import reprlib
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from aether._arrays import Mask
from aether._errors import InputError
from aether._orbits.arrays import MAX_ROWS, Positions, positions

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    import pyarrow as pa

Values: TypeAlias = Iterable[object]


@attrs.frozen(eq=False)
class ObjectColumn:
    data: list[object]

    def take(self, rows: Positions) -> list[object]:
        return list(map(self.data.__getitem__, rows.tolist()))


@attrs.frozen(eq=False)
class ArrayColumn:
    """Numbers, times or fixed-width text. What lies under a missing row means nothing."""

    data: NDArray[np.generic]
    missing: Mask | None = None

    def take(self, rows: Positions) -> list[object]:
        taken = self.data[rows]
        # `tolist` would turn nanoseconds into bare integers.
        values: list[object] = list(taken) if taken.dtype.kind in "mM" else taken.tolist()
        if self.missing is not None:
            for at in np.flatnonzero(self.missing[rows]):
                values[at] = None
        return values


@attrs.frozen(eq=False)
class ArrowText:
    """A chunked array of strings or bytes, with 32-bit or 64-bit offsets."""

    data: pa.ChunkedArray

    def take(self, rows: Positions) -> list[object]:
        return self.data.take(rows).to_pylist()  # type: ignore[no-any-return]


@attrs.frozen(eq=False)
class PolarsText:
    data: pl.Series

    def take(self, rows: Positions) -> list[object]:
        return self.data.gather(rows).to_list()


KeyColumn: TypeAlias = ObjectColumn | ArrayColumn | ArrowText | PolarsText


def key_column(values: Values | KeyColumn, name: str) -> KeyColumn:
    """View `values`, sharing their memory where possible. `name` is the argument that errors blame."""
    if isinstance(values, KeyColumn):
        return values
    if isinstance(values, Mapping):
        raise InputError(f"{name} is a mapping; pass its keys or its values, whichever is meant.")
    if len(shape := getattr(values, "shape", (0,))) != 1:
        raise InputError(f"{name} has shape {shape}, but one column is needed; select one.")
    if not isinstance(values, Iterable):
        raise InputError(
            f"{name} is {reprlib.repr(values)}, but a column is needed; pass a list or an array."
        )
    if isinstance(values, np.ndarray):
        column = _from_numpy(values)
    else:
        libraries = (kind.__module__.partition(".")[0] for kind in type(values).__mro__)
        column = next((_READERS[library] for library in libraries if library in _READERS), _from_iterable)(
            values
        )
    if len(column.data) > MAX_ROWS:
        raise InputError(f"{name} has {len(column.data):,} rows, above the limit of {MAX_ROWS:,}; split it.")
    return column


def snapshot(column: KeyColumn) -> KeyColumn:
    """A column that later changes to the caller's container do not reach."""
    if isinstance(column, PolarsText):
        return PolarsText(column.data.clone())
    if isinstance(column, ArrayColumn):
        return ArrayColumn(column.data.copy(), None if column.missing is None else column.missing.copy())
    return ObjectColumn(column.data.copy()) if isinstance(column, ObjectColumn) else column


def values_of(column: KeyColumn) -> list[object]:
    return column.take(positions(len(column.data)))


def holds_text(column: KeyColumn) -> bool:
    """Whether every value that is not missing is a str."""
    if isinstance(column, ObjectColumn):
        return set(map(type, column.data)) <= {str, type(None)}
    if isinstance(column, ArrayColumn):
        return column.data.dtype.kind == "U"
    return isinstance(column, PolarsText) or "string" in str(column.data.type)


def _from_iterable(values: Values) -> KeyColumn:
    return ObjectColumn(values if type(values) is list else list(values))


def _from_numpy(array: NDArray[np.generic], missing: Mask | None = None) -> KeyColumn:
    if type(array).__name__ == "MaskedArray":  # touching np.ma would import it
        array, missing = np.asarray(array), np.ma.getmaskarray(array)
    kind = array.dtype.kind
    if not (kind in "biumMSU" or (kind == "f" and array.itemsize <= 8)):
        values = array.tolist()
        return ObjectColumn(
            values if missing is None else [None if m else v for m, v in zip(missing, values, strict=True)]
        )
    masks = [] if missing is None else [missing]
    if kind in "fmM":
        masks.append(np.isnan(array))
    missing = functools.reduce(np.logical_or, masks) if masks else None
    native = np.ascontiguousarray(array, array.dtype.newbyteorder("="))
    return ArrayColumn(native, missing if missing is not None and missing.any() else None)


def _from_arrow(array: pa.Array | pa.ChunkedArray) -> KeyColumn:
    import pyarrow as pa

    kind, types = array.type, pa.types
    if types.is_dictionary(kind):  # a dictionary may list a value twice, so its indices are not keys
        return _from_arrow(array.cast(kind.value_type))
    if types.is_string_view(kind) or types.is_binary_view(kind):
        return _from_arrow(array.cast(pa.large_string() if types.is_string_view(kind) else pa.large_binary()))
    if kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary()):
        return ArrowText(array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array]))
    if types.is_time64(kind) and kind.unit == "ns":  # Python's times stop at microseconds
        return _from_arrow(array.cast(pa.int64()).cast(pa.duration("ns")))
    if types.is_integer(kind) or types.is_boolean(kind):
        if array.null_count:  # NumPy would get floats
            filled = array.fill_null(False if types.is_boolean(kind) else 0)
            return _from_numpy(np.asarray(filled), np.asarray(array.is_null()))
        return _from_numpy(np.asarray(array))
    if types.is_floating(kind) or types.is_duration(kind) or (types.is_timestamp(kind) and kind.tz is None):
        return _from_numpy(np.asarray(array))
    return ObjectColumn(array.to_pylist())


def _from_pandas(series: pd.Series) -> KeyColumn:
    dtype, array = series.dtype, getattr(series, "array", series)
    if isinstance(dtype, np.dtype):
        return _from_numpy(series.to_numpy())
    if getattr(dtype, "storage", None) == "pyarrow":
        return _from_arrow(array.__arrow_array__())
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):
        filled = array.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
        return _from_numpy(filled, np.asarray(array.isna()))
    if dtype.name == "category":  # converting it whole would pass integers through floats
        categories = [*array.categories, None]
        return ObjectColumn([categories[code] for code in array.codes.tolist()])
    return ObjectColumn(list(array))


def _from_polars(series: pl.Series) -> KeyColumn:
    import polars as pl

    kind = series.dtype
    if kind in (pl.String, pl.Categorical, pl.Enum):
        return PolarsText(series.cast(pl.String))
    if kind == pl.Time:  # Python's times stop at microseconds, as do its datetimes
        return _from_polars(series.to_physical().cast(pl.Duration("ns")))
    if kind == pl.Boolean or (kind.is_integer() and "128" not in str(kind)):
        if series.has_nulls():  # NumPy would get floats
            return _from_numpy(series.fill_null(strategy="zero").to_numpy(), series.is_null().to_numpy())
        return _from_numpy(series.to_numpy())
    zoned = False
    if isinstance(kind, pl.Datetime) and kind.time_zone is not None:
        # Only NumPy's times hold nanoseconds, in UTC.
        zoned = kind.time_unit != "ns" or not (series.dt.nanosecond() % 1000).any()
    if kind.is_float() or (kind.is_temporal() and not zoned):
        return _from_numpy(series.to_numpy())
    return ObjectColumn(series.to_list())


_READERS: dict[str, Callable[..., KeyColumn]] = {
    "pyarrow": _from_arrow,
    "pandas": _from_pandas,
    "polars": _from_polars,
}
