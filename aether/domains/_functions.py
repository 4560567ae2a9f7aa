"""Features that users write in Python. A model names them, and is given their code by whoever loads it."""

from __future__ import annotations

import reprlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

from aether._errors import InputError
from aether._orbits.keys import is_missing
from aether.domains._data import plain
from aether.domains._frames import Frame, as_column
from aether.domains._scalars import Column

Function = Callable[[Any], object]
Functions = Mapping[str, Function]


def checked_functions(given: Functions | Iterable[tuple[str, Function]] | None) -> dict[str, Function]:
    """By name, in order."""
    pairs = given.items() if isinstance(given, Mapping) else () if given is None else given
    is_listed = isinstance(given, Mapping | tuple | None) and all(isinstance(pair, tuple) for pair in pairs)
    if not is_listed or not all(isinstance(name, str) and name and callable(code) for name, code in pairs):
        raise InputError(f"features is {reprlib.repr(given)}; give functions by name, as in {{'size': len}}")
    return dict(sorted(pairs, key=lambda pair: pair[0]))


def require_functions(names: Collection[str], given: Functions) -> None:
    if absent := sorted(set(names) - set(given)):
        wanted = ", ".join(f"{name!r}: ..." for name in absent)
        raise InputError(
            f"these rules use the feature {absent[0]!r}, which is written in Python and was not saved; "
            f"load them in Python with features={{{wanted}}}"
        )


def result_of(function: Function, value: object) -> object:
    """None where the feature is missing, which it also is where the function raises an exception."""
    try:
        result = function(value)
    except Exception:
        return None
    return None if is_missing(result) else plain(result)


def results_of(name: str, function: Function, values: Sequence[object]) -> list[object]:
    """For values to learn from. A function that raises on all of them is at fault."""
    results = [result_of(function, value) for value in values]
    if values and all(result is None for result in results):
        try:
            function(values[0])
        except Exception as error:
            raise InputError(
                f"the feature {name!r} never has a value; on {reprlib.repr(values[0])} it raises {error!r}"
            ) from error
    return results


def _rows_of(frame: Frame, names: Sequence[str]) -> list[dict[str, object]]:
    """As dicts of Python values, with None for what is missing."""

    def cells(column: Column) -> list[object]:
        is_fine = column.dtype.kind in "mM" and column.dtype != "datetime64[D]"
        listed = (column.astype(f"{column.dtype.kind}8[us]") if is_fine else column).tolist()
        return [None if is_missing(cell) else cell for cell in listed]

    columns = [cells(as_column(frame.coded(name, exact=True))) for name in names]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def with_computed(frame: Frame, functions: Functions, roles: Collection[str] | None = None) -> Frame:
    """With a column for each function. In learning, no row shows its `roles`: the target and the weight."""
    rows = _rows_of(frame, [name for name in frame if name not in (roles or ())])
    columns: dict[str, object] = {name: frame.coded(name, exact=name in (roles or ())) for name in frame}
    for name, code in functions.items():
        columns[name] = (
            [result_of(code, row) for row in rows] if roles is None else results_of(name, code, rows)
        )
    return Frame.of(columns, frame.rows)
