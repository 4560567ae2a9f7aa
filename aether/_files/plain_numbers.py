"""Long columns of plainly written numbers, which DuckDB converts without making a Python string of each."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aether._files.database import Database, SqlField, is_among
from aether._files.numbers import Mark, is_number, narrowed
from aether._missing import GAPS, MISSING

_OPENING = 1_000
# Longer whole numbers, like those with a leading zero, may be codes.
_LARGEST = 1e15
_WHOLE = r"-?(0|[1-9]\d{0,14})"
PLAIN_NUMBER = rf"{_WHOLE}(\.\d+)?([eE][+-]?\d\d?)?"


def read_plain_numbers(
    database: Database, field: SqlField, marks: Collection[Mark], missing: Collection[str] | None
) -> NDArray[Any] | None:
    """What `read_column` would give; `None` if any cell calls for its judgement."""
    if field.is_double_or_integer and not missing:
        sql = f"coalesce({field.sql}::DOUBLE + 0, 'nan')"  # adding zero turns -0.0 into 0.0
    else:
        gaps = {"", *(MISSING | GAPS if missing is None else missing)}
        text = f"coalesce({field.text}, '')"
        opening = {cell for (cell,) in database.rows(f"SELECT {text} FROM cells LIMIT {_OPENING}")} - gaps
        if not all(is_number(cell, ".") for cell in opening):
            return None
        # In 1.234 the point may group thousands, unless another cell rules that out.
        decimal = "." in marks and ("," not in marks or not all(is_number(cell, ",") for cell in opening))
        plain = f"regexp_full_match({text}, '{PLAIN_NUMBER if decimal else _WHOLE}')"
        cases = [
            f"WHEN {plain} THEN {text}::DOUBLE",
            f"WHEN {is_among(text, gaps)} THEN 'nan'::DOUBLE",
        ]
        # Only a word that the user gave can be both a gap and a number, so the commoner test may come first.
        sql = f"CASE {' '.join(reversed(cases) if missing else cases)} ELSE 'inf'::DOUBLE END"
    [numbers] = database.arrays(f"SELECT {sql} FROM cells")
    if not np.fmax.reduce(abs(numbers), initial=np.nan) < _LARGEST:
        return None
    gap = np.isnan(numbers)
    if not gap.any():
        return narrowed(numbers)
    numbers[~gap] = narrowed(numbers[~gap])
    return numbers
