"""Dates as people write them, parsed by DuckDB. A time with an offset becomes UTC."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from aether._files.database import Database
from aether._files.options import DateOrder

# A short year that falls here may as well be a birth in the century before.
DOUBTFUL_YEARS = range(2035, 2069)
SHORT_YEAR_DOUBT = "whose century is unclear; give --first-year, as in --first-year 1930 for 1930 to 2029"

_TIME = r"(?:(?:T|,? +)\d\d?:\d\d.*)?"
_YEAR_FIRST = r"\d{4}[-/.]\d\d?[-/.]\d\d?"
# With dots, a short year needs full days and months: 1.2.10 is a version.
_YEAR_LAST = r"\d\d?[-/]\d\d?[-/]\d\d(?:\d\d)?|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d"
_NAMED = r"\d\d?\.?[ -][A-Za-z]{3,9}[ -]\d\d(?:\d\d)?|[A-Za-z]{3,9} \d\d?,? \d{4}"
_SHAPE = re.compile(rf"(?:{_YEAR_FIRST}|{_YEAR_LAST}|{_NAMED}){_TIME}", re.ASCII)

_SHORT_YEAR_LAST = re.compile(r"^(?:\d\d?|[A-Za-z]+)[-/. ]+\w+[-/. ](?P<year>\d\d)(?!\d)", re.M | re.A)
_SHORT_YEAR_FIRST = re.compile(r"^(?P<year>\d\d)(?=[-/.]\d\d?[-/.]\d\d(?!\d))", re.M | re.A)

# A spreadsheet stores a date as a count of days, which shows once the cell has lost its format.
DAY_ZERO = np.datetime64("1899-12-30")
RECENT_SERIALS = range(30_000, 55_000)  # from 1982 to 2050; days counted from 1960 or 1970 are fewer
_SERIAL = re.compile(r"[1-9][0-9]{4}([.,][0-9]+)?")

_CLOCKS = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S%z"]
_WITH_NAMES = [day for month in ("%b", "%B") for day in (f"%d {month}", f"{month} %d")]


def looks_like_date(value: str) -> bool:
    return _SHAPE.fullmatch(value) is not None


def looks_like_serial(value: str) -> bool:
    return _SERIAL.fullmatch(value) is not None


def from_serial(value: str, day_zero: np.datetime64) -> str:
    """The date that a serial number stands for. Any other value stays as it is.

    >>> from_serial("45321.5", DAY_ZERO), from_serial("2024", DAY_ZERO)
    ('2024-01-30T12:00:00', '2024')
    """
    if not looks_like_serial(value):
        return value
    return str(day_zero + np.timedelta64(round(float(value.replace(",", ".")) * 86_400), "s"))


def coarsened(moments: NDArray[np.datetime64]) -> NDArray[np.datetime64]:
    """Days, if no moment has a time of day."""
    days = moments.astype("datetime64[D]")
    return days if np.array_equal(days, moments, equal_nan=True) else moments


def full_year(short: int, first_year: int | None) -> int:
    first_year = first_year or DOUBTFUL_YEARS.stop - 100
    return first_year + (short - first_year) % 100


def has_doubtful_year(value: str, order: DateOrder) -> bool:
    short = _short_year(order).match(value)
    return short is not None and full_year(int(short["year"]), None) in DOUBTFUL_YEARS


def _short_year(order: DateOrder) -> re.Pattern[str]:
    return _SHORT_YEAR_FIRST if order == "ymd" else _SHORT_YEAR_LAST


def read_dates(
    values: Sequence[str], order: DateOrder, first_year: int | None, database: Database
) -> NDArray[np.datetime64]:
    """Microseconds, with NaT for each value that is not a date in this order."""
    days = [*{"dmy": ["%d %m"], "mdy": ["%m %d"], "ymd": []}[order], *_WITH_NAMES]
    formats = [f"{day} %Y{clock}" for clock in _CLOCKS for day in days]
    joined = "\n".join(value if looks_like_date(value) else "" for value in values)
    joined = _short_year(order).sub(lambda m: f"{m[0][:-2]}{full_year(int(m['year']), first_year)}", joined)
    # One spelling of the marks between day, month and year keeps the list of formats short.
    spaced = r"regexp_replace(v, '^(\w+)\W+(\w+)\W+(\d+)[T, ]*', '\1 \2 \3 ').rtrim()"
    [dates] = database.arrays(
        rf"""SELECT CASE
                WHEN regexp_full_match(v, '\d{{4}}-\d\d-\d\d([T ][\d:.]+)?') THEN TRY_CAST(v AS TIMESTAMP)
                WHEN regexp_matches(v, '^\d{{4}}[-/]') AND v NOT ILIKE '%m'
                    THEN TRY_CAST(v AS TIMESTAMPTZ)::TIMESTAMP
                WHEN regexp_matches(v, '^\d{{4}}')
                    THEN try_strptime({spaced}, {[f"%Y %m %d{clock}" for clock in _CLOCKS]})::TIMESTAMP
                ELSE try_strptime({spaced}, {formats})::TIMESTAMP
            END FROM (SELECT unnest(string_split($1, chr(10))) AS v)""",
        joined,
    )
    filled: NDArray[np.datetime64] = np.ma.filled(dates.astype("datetime64[us]"), np.datetime64("NaT", "D"))
    return filled[: len(values)]
