"""A file's columns, read as a domain says they are rather than by guessing."""

from collections.abc import Iterable
from typing import Any

import attrs
import numpy as np

from aether._files import Table
from aether.domains._base import Domain, Slot
from aether.domains._scalars import Categories, Column, Dates, is_number


def _read(table: Table, slot: Slot) -> Column:
    scalar = slot.scalar
    if not isinstance(scalar, Categories):
        return table.typed(slot.name, "date" if isinstance(scalar, Dates) else "number")
    if all(isinstance(value, bool) for value in scalar.values):
        return table.typed(slot.name, "boolean")
    if all(map(is_number, scalar.values)):
        return table.typed(slot.name, "number")
    # A listed category is itself, even if it is spelt like a word for "missing".
    listed = {str(getattr(value, "name", value)): value for value in scalar.values}
    column = table.column(slot.name)
    once = attrs.evolve(column, codes=np.arange(len(column.values)))
    cells = zip(table.written(once).tolist(), table.read(once, "text").tolist(), strict=True)
    return np.fromiter((listed.get(written, read) for written, read in cells), object)[column.codes]


def columns_of(table: Table, domain: Domain[Any], names: Iterable[str]) -> dict[str, Column]:
    wanted = set(names)
    return {slot.name: _read(table, slot) for slot in domain.slots if slot.name in wanted}
