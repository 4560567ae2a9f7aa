"""Which type of column holds a scalar, for files and engines, whose columns are read as the domain says."""

from __future__ import annotations

import datetime
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from aether._errors import InputError
from aether._language.predicates import portable
from aether.domains._base import Domain
from aether.domains._scalars import Categories, Dates, Scalar, Text, is_number

if TYPE_CHECKING:
    from aether._files import CellType


def kind_for(scalar: Scalar[object]) -> CellType:
    if isinstance(scalar, Text):
        return "text"
    if not isinstance(scalar, Categories):
        return "date" if isinstance(scalar, Dates) else "number"
    values = list(map(portable, scalar.values))
    if all(isinstance(value, bool) for value in values):
        return "boolean"
    if all(isinstance(value, datetime.date) for value in values):
        return "date"
    return "number" if all(is_number(value) and not isinstance(value, bool) for value in values) else "text"


def scalars_of(domain: Domain[object] | None) -> dict[str, Scalar[object]]:
    return {} if domain is None else {slot.name: slot.scalar for slot in domain.slots}


@contextmanager
def without_row_numbers() -> Iterator[None]:
    """For errors about some of a table's values, whose places say nothing of its rows."""
    try:
        yield
    except InputError as error:
        raise type(error)(re.sub(r"^row [\d,]+ of (?:[\d,]+: )?", "", str(error))) from None
