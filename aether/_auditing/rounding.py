"""Numbers that may have lost digits before they reached us, so that different IDs look the same.

A float holds every whole number only up to a limit, and programs print a larger one with an exponent. An
audit that flags any row is refused if such a value is given twice, or if a gold set is in use at all.
"""

import re
import reprlib

import numpy as np

from aether._errors import InputError
from aether._orbits.arrays import Positions, positions
from aether._orbits.columns import ArrayColumn, KeyColumn, ObjectColumn
from aether._orbits.grouping import COMPILE_FROM

# Python, RE2 and Java read this alike.
ROUNDED_TEXT = "-?(?:{})".format(
    "|".join(
        [
            r"[1-9]\.[0-9]{5,}[eE]\+?[0-9]{2,3}",  # all the digits that the writer had: 1.23457E+18
            r"[1-9](?:\.[0-9]+[eE]\+?|[eE]\+)(?:1[1-9]|20)",  # the size of an ID, less its zeros: 1.7e+18
            r"(?:9[0-9]{15}|[1-9][0-9]{16,})\.0+",  # a double written out: 9007199254740992.0
        ]
    )
)
_ROUNDED = re.compile(rf"\s*{ROUNDED_TEXT}\s*")


def whole_limit(precision: type[float] | type[np.floating]) -> float:
    """The least float of this type that stands for more than one whole number."""
    return float(2 ** (np.finfo(precision).nmant + 1))


def is_rounded(value: object) -> bool:
    """
    >>> is_rounded(2.0**53), is_rounded(2**53), is_rounded("1.23457E+18"), is_rounded("1e5")
    (True, False, True, False)
    """
    if isinstance(value, str):
        return _ROUNDED.fullmatch(value) is not None
    if isinstance(value, float | np.floating):
        limit = whole_limit(type(value) if isinstance(value, np.floating) else float)
        return limit <= abs(float(value)) < np.inf
    return isinstance(value, tuple) and any(map(is_rounded, value))


def rounded_rows(column: KeyColumn, leaders: Positions | None = None) -> Positions:
    """The rows for which `is_rounded` holds. Of equal values, it may list only the `leaders`."""
    if isinstance(column, ArrayColumn) and column.data.dtype.kind != "U":
        if not issubclass(precision := column.data.dtype.type, np.floating):
            return positions(0)
        sizes = np.abs(column.data)
        marks = (sizes >= whole_limit(precision)) & (sizes < np.inf)
        return np.flatnonzero(marks if column.missing is None else marks & ~column.missing)
    # In a list, a float may follow an integer that equals it.
    rows = positions(len(column.data)) if leaders is None or isinstance(column, ObjectColumn) else leaders
    if len(column.data) >= COMPILE_FROM:
        from aether._orbits.native.hashing import float_like_rows

        rows = float_like_rows(column, rows)
    return rows.compress([is_rounded(value) for value in column.take(rows)])


def refusal(value: object, name: str, remedy: str = "give exact=True or --exact") -> InputError:
    return InputError(
        f"{reprlib.repr(value)} in {name} is a float too large to hold every digit, so different IDs may "
        "have become equal, and nothing is proved. Read and save IDs as text or as integers (in pandas, "
        f"with dtype=str or 'Int64'). If no digit was lost, {remedy}."
    )
