"""Nested values as columns, named by their paths: `doc.id`, `resps[0][0]` or `resps.0.0`."""

import json
import re
from collections.abc import Iterable

import attrs

from aether._errors import InputError
from aether._files.database import SqlColumn, json_pointer
from aether._files.loading import LoadedFile

_STEP = re.compile(r"\.([^.\[\]]+)|\[([0-9]+)\]")


def with_paths(file: LoadedFile, names: Iterable[str | None]) -> LoadedFile:
    """The file with a column of text for each name that leads into one. A column's own name comes first."""
    columns = dict(file.columns)
    for name in names:
        if name is None or name in columns:
            continue
        inside = [c for c in file.columns if name.startswith(c) and _is_path(name.removeprefix(c))]
        if (column := max(inside, key=len, default=None)) is not None and leaf_path(file, column):
            columns[name] = _value_at(file, column, name)
    return attrs.evolve(file, columns=columns)


def leaf_path(file: LoadedFile, name: str) -> str | None:
    """The path to the first plain value inside a column, or None if the column is not nested."""
    nested = _as_json(file.columns[name])
    opening = f"SELECT {nested} AS v FROM cells LIMIT 1000"
    found = file.database.rows(f"FROM ({opening}) WHERE v LIKE '[%' OR v LIKE '{{%' LIMIT 1")
    if not found:
        return None
    try:
        value = json.loads(found[0][0])
    except (ValueError, RecursionError):
        return None
    while isinstance(value, dict | list) and value:
        step = next(iter(value)) if isinstance(value, dict) else 0
        name, value = name + (f".{step}" if isinstance(value, dict) else "[0]"), value[step]
    return name


def _is_path(steps: str) -> bool:
    return not _STEP.sub("", steps)


def _as_json(field: SqlColumn) -> str:
    if field.type == "VARCHAR":
        return f"if(json_valid({field.sql}), {field.sql}, NULL)"
    return f"to_json({field.sql})::VARCHAR"


def _value_at(file: LoadedFile, column: str, name: str) -> SqlColumn:
    steps = (key or index for key, index in _STEP.findall(name.removeprefix(column)))
    arguments = f"{_as_json(file.columns[column])}, {json_pointer(steps)}"
    if not file.database.rows(f"SELECT 1 FROM cells WHERE json_exists({arguments}) LIMIT 1"):
        example = leaf_path(file, column)
        raise InputError(f"No row of {file.database.subject} has {name!r}; one path there is {example!r}.")
    return SqlColumn.of(f"json_extract_string({arguments})", "VARCHAR")
