"""Several columns of answers to the same rows."""

from collections.abc import Mapping
from typing import Any, Protocol

from aether._auditing.buckets import column_of
from aether._errors import InputError
from aether._orbits.columns import KeyColumn


class NamedColumns(Protocol):
    """Columns by name: a mapping, or a pandas, polars or Arrow table."""

    def __getitem__(self, name: Any, /) -> Any: ...


def column_names(table: object) -> list[object] | None:
    """The names in a mapping of columns, or in a pandas, polars or Arrow table; None for anything else."""
    if isinstance(table, Mapping):
        return list(table)
    names = getattr(table, "column_names", None) or getattr(table, "columns", None)
    return None if names is None else list(names)


def columns_of(table: NamedColumns) -> dict[object, KeyColumn]:
    if not (names := column_names(table)):
        raise InputError("No columns of answers were given; pass a frame, or a mapping of names to columns.")
    n = len((first := column_of(table[names[0]], f"The column {names[0]!r}")).data)
    return {names[0]: first} | {name: column_of(table[name], f"The column {name!r}", n) for name in names[1:]}
