"""Dates as people write them, parsed by DuckDB. A time with an offset becomes UTC."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from aether._files.database import Database

Order = Literal["dmy", "mdy"]

_TIME = r"(?:(?:T|,? +)\d\d?:\d\d.*)?"
_YEAR_FIRST = r"\d{4}[-/.]\d\d?[-/.]\d\d?"
# With dots, a short year needs full days and months: 1.2.10 is a version.
_YEAR_LAST = r"\d\d?[-/]\d\d?[-/]\d\d(?:\d\d)?|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d"
_NAMED = r"\d\d?\.?[ -][A-Za-z]{3,9}[ -]\d\d(?:\d\d)?|[A-Za-z]{3,9} \d\d?,? \d{4}"
_SHAPE = re.compile(rf"(?:{_YEAR_FIRST}|{_YEAR_LAST}|{_NAMED}){_TIME}", re.ASCII)

_CLOCKS = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S%z"]
_WITH_NAMES = [day for month in ("%b", "%B") for day in (f"%d {month}", f"{month} %d")]


def looks_like_date(value: str) -> bool:
    return _SHAPE.fullmatch(value) is not None


def read_dates(values: Sequence[str], order: Order, database: Database) -> NDArray[np.datetime64]:
    """Microseconds, with NaT for each value that is not a date in this order."""
    days = ["%d %m" if order == "dmy" else "%m %d", *_WITH_NAMES]
    formats = [f"{day} {year}{clock}" for clock in _CLOCKS for day in days for year in ("%y", "%Y")]
    joined = "\n".join(values)
    if joined.count("\n") >= len(values):
        joined = "\n".join(value.replace("\n", "?") for value in values)
    # One spelling of the marks between day, month and year keeps the list of formats short.
    spaced = r"regexp_replace(v, '^(\w+)\W+(\w+)\W+(\d+)[T, ]*', '\1 \2 \3 ').rtrim()"
    [dates] = database.arrays(
        rf"""SELECT CASE
                WHEN regexp_full_match(v, '\d{{4}}-\d\d-\d\d([T ][\d:.]+)?') THEN TRY_CAST(v AS TIMESTAMP)
                WHEN NOT regexp_full_match(v, $1) THEN NULL
                WHEN regexp_matches(v, '^\d{{4}}[-/]') AND v NOT ILIKE '%m'
                    THEN TRY_CAST(v AS TIMESTAMPTZ)::TIMESTAMP
                WHEN regexp_matches(v, '^\d{{4}}')
                    THEN try_strptime({spaced}, {[f"%Y %m %d{clock}" for clock in _CLOCKS]})::TIMESTAMP
                ELSE try_strptime({spaced}, {formats})::TIMESTAMP
            END FROM (SELECT unnest(string_split($2, chr(10))) AS v)""",
        _SHAPE.pattern,
        joined,
    )
    filled: NDArray[np.datetime64] = np.ma.filled(dates.astype("datetime64[us]"), np.datetime64("NaT", "D"))
    return filled[: len(values)]
