"""What differs between SQL engines: the spelling of names and values, of dates, and of work on lists.

Text of the user's becomes SQL only here. Templates are filled with SQL, and never hold any of that text.
"""

from __future__ import annotations

import datetime
import math
import reprlib
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import SupportsFloat

import attrs
import numpy as np
from sqlglot import exp

from aether._errors import InputError
from aether._language.predicates import portable
from aether._limits import MAX_INTEGER
from aether.domains._scalars import is_number


@attrs.frozen(kw_only=True)
class Spelling:
    """One dialect. Most defaults are DuckDB's."""

    name: str
    # DuckDB would answer a plain ISNAN, too, from statistics that leave NaN out.
    is_nan: str | None = "ISNAN(NEXTAFTER({0}, 0))"
    """None where there is no NaN."""
    without_nan: str = "NULLIF({0}, 'NaN')"
    hides_nan: bool = False
    """Whether it may answer a comparison from statistics that leave NaN out, as Arrow's Parquet files do."""
    as_text: str = "{0}"
    readings: Mapping[str, str] = attrs.Factory(dict)
    """How to read a column of each kind, where a table may hold any of them as text."""
    floor: str = "FLOOR({0})"
    widened: str = "({0} + CAST(0 AS HUGEINT))"
    """An integer in the widest type that there is. A double stays one."""
    seconds: str = "EPOCH({0})"
    """Since 1970, of a date, or of a time with or without a zone."""
    duration: str = "EPOCH({0})"
    """The seconds of an interval."""
    moment: str = "EPOCH({0})"
    """A date or time in the form that is compared with an `instant`."""
    instant: str = "EPOCH(TIMESTAMP '{0}')"

    def as_double(self, sql: str) -> str:
        return f"CAST({sql} AS {exp.DataType.build('double').sql(self.name)})"

    def column(self, name: str) -> str:
        # Spark replaces ${...} before it parses, even inside quotes.
        if not name or "\0" in name or (self.name == "spark" and "${" in name):
            raise InputError(f"{self.name} cannot name a column {name!r}; rename it and learn again")
        # In double quotes, SQLite would take the name of an absent column for text.
        return exp.to_identifier(name, quoted=True).sql("spark" if self.name == "sqlite" else self.name)

    def text(self, text: str) -> str:
        if self.name == "spark" and ("${" in text or not text.isprintable()):
            return f"CAST(X'{text.encode().hex()}' AS STRING)"
        if "\0" not in text:
            return exp.Literal.string(text).sql(self.name)
        if self.name == "postgres":
            raise InputError(f"postgres cannot hold the zero character in {reprlib.repr(text)}; remove it")
        zero = " || CHAR(0) || " if self.name == "sqlite" else " || CHR(0) || "
        return f"({zero.join(map(self.text, text.split(chr(0))))})"

    def number(self, number: float) -> str:
        """A literal that is compared as this very double, whatever the type of the column."""
        if math.isinf(number):
            sign = "-" * (number < 0)
            return f"{sign}9e999" if self.name == "sqlite" else self.as_double(f"'{sign}Infinity'")
        text = repr(number := float(number) + 0.0).removesuffix(".0")
        if self.name == "sqlite":
            # SQLite rounds twice, which can misplace digits that lie almost midway between two doubles.
            off = abs(Fraction(text) - Fraction(number)) / Fraction(math.ulp(number))
            return f"{number:.18g}" if off > 0.49 else text
        # Without an exponent it is a decimal, which would be rounded to fit a column of single floats.
        exact = abs(number) < MAX_INTEGER and Fraction(text) == number == float(np.float32(number))
        return text if exact or "e" in text or self.name == "postgres" else f"{text}e0"

    def values(self, values: Sequence[object]) -> dict[object, str]:
        """Literals of one type: the values' own if they share one, or else text."""
        known = {value: portable(value) for value in values if value is not None}
        is_mixed = len(set(map(kind_of, known.values()))) > 1
        literals = {value: self.literal(str(own) if is_mixed else own) for value, own in known.items()}
        if len(set(literals.values())) < len(literals):
            raise InputError(f"two of {reprlib.repr(list(known))} are the same in SQL; rename one")
        return literals | {None: "NULL"}

    def literal(self, value: object) -> str:
        match value:
            case bool():
                return str(value).upper()
            case int():
                return str(value)
            case Decimal() if value.is_finite():
                return str(value)
            case SupportsFloat() if is_number(value):
                return self.number(float(value))
            case datetime.date() if self.name != "sqlite":
                zoned = getattr(value, "tzinfo", None) and self.name != "spark"
                word = "TIMESTAMP" + "TZ" * bool(zoned) if isinstance(value, datetime.datetime) else "DATE"
                return f"{word} {self.text(str(value))}"
            case bytes():
                templates = {"duckdb": "UNHEX('{0}')", "postgres": "DECODE('{0}', 'hex')"}
                return templates.get(self.name, "X'{0}'").format(value.hex())
        return self.text(str(value))


def kind_of(value: object) -> str:
    """The type of column that holds a value."""
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, datetime.date):
        return "date"
    return "number" if is_number(value) else "bytes" if isinstance(value, bytes) else "text"


_SPARK_MICROSECONDS = (
    "IF(TYPEOF({0}) = 'timestamp', UNIX_MICROS(CAST({0} AS TIMESTAMP)), "
    "TIMESTAMPDIFF(MICROSECOND, TIMESTAMP_NTZ '1970-01-01', CAST({0} AS TIMESTAMP_NTZ)))"
)
# SQLite reads only offsets like +02:00, and would round a fraction of a second up. So both are cut out.
_SQLITE_ZONE = "LTRIM(SUBSTR({0}, 12), '0123456789:. ')"
_SQLITE_CLOCK = f"SUBSTR({{0}}, 1, MIN(19, LENGTH({{0}}) - LENGTH({_SQLITE_ZONE})))"
_SQLITE_HHMM = f"CAST(SUBSTR(REPLACE({_SQLITE_ZONE}, ':', '') || '00', 1, 5) AS INT)"
_SQLITE_UTC = f"{_SQLITE_CLOCK}, REPLACE(PRINTF('%+06.2f', {_SQLITE_HHMM} / -100.0), '.', ':')"
_SQLITE_READINGS = {
    # The comparison takes text for a number only if all of it is one. The cast alone would make a gap 0.
    "number": "CASE WHEN {0} = CAST({0} AS NUMERIC) THEN CAST({0} AS NUMERIC) END",
    "boolean": "CASE WHEN LOWER(TRIM({0})) IN ('true', 't', 'yes', 'y', '1', '1.0') THEN TRUE "
    "WHEN LOWER(TRIM({0})) IN ('false', 'f', 'no', 'n', '0', '0.0') THEN FALSE END",
}
_SPELLINGS = [
    Spelling(name="duckdb", hides_nan=True),
    Spelling(
        name="sqlite",
        is_nan=None,
        without_nan="{0}",
        widened="{0}",
        readings=_SQLITE_READINGS,
        seconds=f"STRFTIME('%s', {_SQLITE_UTC})",
        duration="{0}",
        moment=f"DATETIME({_SQLITE_UTC})",
        instant="'{0}'",
    ),
    Spelling(
        name="postgres",
        as_text="CAST({0} AS TEXT)",  # the column may be an enum
        widened="({0} + CAST(0 AS NUMERIC))",
        is_nan="{0} = CAST('NaN' AS DOUBLE PRECISION)",
        seconds="EXTRACT(EPOCH FROM {0})",
        duration="EXTRACT(EPOCH FROM {0})",
        moment="EXTRACT(EPOCH FROM {0})",
        instant="EXTRACT(EPOCH FROM TIMESTAMP '{0}')",
    ),
    Spelling(
        name="spark",
        is_nan="ISNAN({0})",
        widened="({0} + CAST(0 AS DECIMAL(20, 0)))",
        without_nan="NANVL({0}, NULL)",
        floor="IF(ABS({0}) < 1e18, FLOOR({0}), {0})",  # Spark's own gives a 64-bit integer
        seconds=f"{_SPARK_MICROSECONDS} / 1e6",
        duration="CAST(CAST({0} AS INTERVAL SECOND) AS DECIMAL(24, 6))",
        moment=_SPARK_MICROSECONDS,
        instant="UNIX_MICROS(TIMESTAMP '{0}Z')",
    ),
]


def spelling_of(dialect: str) -> Spelling:
    for spelling in _SPELLINGS:
        if spelling.name == dialect:
            return spelling
    raise InputError(f"dialect is {dialect!r}; choose from {', '.join(each.name for each in _SPELLINGS)}")
