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
from typing import Any

import attrs
import numpy as np
from sqlglot import exp

from aether._errors import InputError
from aether._language.predicates import portable
from aether._limits import MAX_INTEGER
from aether.domains._scalars import is_number

# Over sorted members: the last one, the length of the run that it ends, and the answer so far.
_LENGTH = "CASE WHEN {v} - {last} IN (0, 1) THEN {length} + ({v} - {last}) ELSE 1 END"
_RUN = f"{{v}}, {_LENGTH}, GREATEST({{answer}}, {_LENGTH})"
_RUN_TOP = f"{{v}}, {_LENGTH}, CASE WHEN {_LENGTH} >= {{{{k}}}} THEN {{v}} ELSE {{answer}} END"


def _on_duckdb_lists() -> dict[str, str]:
    present = "LIST_FILTER([{members}], LAMBDA v: v IS NOT NULL)"
    sizes = "MAP_VALUES(LIST_HISTOGRAM([{members}]))"

    def fold(step: str) -> str:
        step = step.format(v="m[1]", last="s[1]", length="s[2]", answer="s[3]")
        members = f"LIST_TRANSFORM(LIST_SORT({present}), LAMBDA v: [v])"
        return f"LIST_REDUCE({members}, LAMBDA s, m: [{step}], CAST([NULL, 0, NULL] AS DOUBLE[]))[3]"

    return {
        "distinct": "LIST_UNIQUE([{members}])",
        "commonest": f"COALESCE(LIST_MAX({sizes}), 0)",
        "groups": f"COALESCE(LEN(LIST_FILTER({sizes}, LAMBDA n: n = {{k}})), 0)",
        "run": f"COALESCE({fold(_RUN)}, 0)",
        "run_top": fold(_RUN_TOP),
        "sorted": f"CAST({present} = LIST_SORT({present}) AS INT)",
        "total": "LIST_REDUCE([{members}], LAMBDA s, v: s + v)",
    }


def _on_spark_arrays() -> dict[str, str]:
    present = "ARRAY_COMPACT(ARRAY({members}))"
    sizes = (
        f"TRANSFORM(ARRAY({present}), a -> TRANSFORM(ARRAY_DISTINCT(a), v -> SIZE(FILTER(a, w -> w = v))))[0]"
    )

    def fold(step: str) -> str:
        step = step.format(v="v", last="s[0]", length="s[1]", answer="s[2]")
        start = "CAST(ARRAY(NULL, 0, NULL) AS ARRAY<DOUBLE>)"
        return f"AGGREGATE(ARRAY_SORT({present}), {start}, (s, v) -> ARRAY({step}))[2]"

    return {
        "distinct": f"SIZE(ARRAY_DISTINCT({present}))",
        "commonest": f"COALESCE(ARRAY_MAX({sizes}), 0)",
        "groups": f"SIZE(FILTER({sizes}, n -> n = {{k}}))",
        "run": f"COALESCE({fold(_RUN)}, 0)",
        "run_top": fold(_RUN_TOP),
        "sorted": f"CAST({present} = ARRAY_SORT({present}) AS INT)",
        "total": "AGGREGATE(ARRAY({members}), 0D, (s, v) -> s + v)",
    }


def _in_subqueries() -> dict[str, str]:
    present = "(VALUES {rows}) AS m WHERE column1 IS NOT NULL"
    sizes = f"(SELECT COUNT(*) AS n FROM {present} GROUP BY column1) AS g"
    step = "column1 - LAG(column1) OVER (ORDER BY column1)"
    starts = (
        f"SELECT column1 AS v, CASE WHEN {step} = 1 THEN 0 ELSE 1 END AS s FROM {present} GROUP BY column1"
    )
    runs = f"(SELECT v, SUM(s) OVER (ORDER BY v) AS run FROM ({starts}) AS s) AS r GROUP BY run"
    earlier = "LAG(column1) OVER (ORDER BY column2)"
    return {
        "distinct": "(SELECT COUNT(DISTINCT column1) FROM (VALUES {rows}) AS m)",
        "commonest": f"(SELECT COALESCE(MAX(n), 0) FROM {sizes})",
        "groups": f"(SELECT COUNT(*) FROM {sizes} WHERE n = {{k}})",
        "run": f"COALESCE((SELECT COUNT(*) FROM {runs} ORDER BY 1 DESC LIMIT 1), 0)",
        "run_top": f"(SELECT MAX(v) FROM {runs} HAVING COUNT(*) >= {{k}} ORDER BY 1 DESC LIMIT 1)",
        "sorted": "(SELECT CASE WHEN MAX(CASE WHEN v < p THEN 1 END) = 1 THEN 0 ELSE 1 END FROM "
        f"(SELECT column1 AS v, {earlier} AS p FROM {present.format(rows='{numbered}')}) AS s)",
        "total": "(SELECT SUM(column1) FROM (VALUES {rows}) AS m)",
    }


_EXTREMES = {"min": "LEAST({members})", "max": "GREATEST({members})"}


@attrs.frozen(kw_only=True)
class Spelling:
    """One dialect. The defaults are DuckDB's."""

    name: str
    over_members: Mapping[str, str]
    is_nan: str | None = "ISNAN({0})"
    """None where there is no NaN."""
    without_nan: str = "NULLIF({0}, 'NaN')"
    floor: str = "FLOOR({0})"
    seconds: str = "EPOCH({0})"
    """Since 1970, of a date, or of a time with or without a zone."""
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

    def values(self, values: Sequence[Any]) -> dict[Any, str]:
        """Literals of one type: the values' own if they share one, or else text."""
        known = {value: portable(value) for value in values if value is not None}
        is_mixed = len(set(map(kind_of, known.values()))) > 1
        literals = {value: self._value(str(own) if is_mixed else own) for value, own in known.items()}
        if len(set(literals.values())) < len(literals):
            raise InputError(f"two of {reprlib.repr(list(known))} are the same in SQL; rename one")
        return literals | {None: "NULL"}

    def _value(self, value: Any) -> str:
        match kind_of(value):
            case "boolean":
                return str(value).upper()
            case "number":
                is_exact = isinstance(value, int | Decimal) and math.isfinite(value)
                return str(value) if is_exact else self.number(float(value))
            case "date" if self.name != "sqlite":
                zoned = getattr(value, "tzinfo", None) and self.name != "spark"
                word = "TIMESTAMP" + "TZ" * bool(zoned) if isinstance(value, datetime.datetime) else "DATE"
                return f"{word} {self.text(str(value))}"
            case "bytes":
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
_SPELLINGS = [
    Spelling(name="duckdb", over_members=_on_duckdb_lists() | _EXTREMES),
    Spelling(
        name="sqlite",
        over_members=_in_subqueries()
        | {op: f"(SELECT {op.upper()}(column1) FROM (VALUES {{rows}}) AS m)" for op in _EXTREMES},
        is_nan=None,
        without_nan="{0}",
        # The fraction is cut out first, because SQLite would round it up.
        seconds="STRFTIME('%s', SUBSTR({0}, 1, 19) || LTRIM(SUBSTR({0}, 20), '.0123456789'))",
        moment="DATETIME(SUBSTR({0}, 1, 19) || LTRIM(SUBSTR({0}, 20), '.0123456789'))",
        instant="'{0}'",
    ),
    Spelling(
        name="postgres",
        over_members=_in_subqueries() | _EXTREMES,
        is_nan="{0} = CAST('NaN' AS DOUBLE PRECISION)",
        seconds="EXTRACT(EPOCH FROM {0})",
        moment="EXTRACT(EPOCH FROM {0})",
        instant="EXTRACT(EPOCH FROM TIMESTAMP '{0}')",
    ),
    Spelling(
        name="spark",
        over_members=_on_spark_arrays() | _EXTREMES,
        without_nan="NANVL({0}, NULL)",
        floor="IF(ABS({0}) < 1e18, FLOOR({0}), {0})",  # Spark's own gives a 64-bit integer
        seconds=f"{_SPARK_MICROSECONDS} / 1e6",
        moment=_SPARK_MICROSECONDS,
        instant="UNIX_MICROS(TIMESTAMP '{0}Z')",
    ),
]


def spelling_of(dialect: str) -> Spelling:
    for spelling in _SPELLINGS:
        if spelling.name == dialect:
            return spelling
    raise InputError(f"dialect is {dialect!r}; choose from {', '.join(each.name for each in _SPELLINGS)}")
