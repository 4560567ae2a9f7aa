"""Operations of the calendar. Each is missing if its argument is, or lies outside the years 1 to 9999."""

from __future__ import annotations

import datetime
from collections.abc import Callable, Sequence
from math import floor, nan

import numpy as np
from numpy.typing import NDArray

from aether._arrays import Doubles, Indices, Mask
from aether._language.expressions import Expression
from aether._language.features import numbers
from aether._language.operations.record import Operation, SqlWriter, unless

FIRST_DAY, DAY_AFTER_LAST = -719_162, 2_932_897  # since 1970
_FIRST_MONTH, _MONTH_AFTER_LAST = 12, 120_000  # since January of the year 0
_MONTHS_TO_1970 = 1970 * 12
_DATES = {
    "duckdb": "DATE '1970-01-01' + {0}",
    "postgres": "DATE '1970-01-01' + {0}",
    "spark": "DATE_ADD(DATE '1970-01-01', {0})",
    "sqlite": "{0} + 2440587.5",  # a Julian day
}
# Of the month that lies so many after January 2000. The calendar repeats after 4,800 months.
_MONTH_LENGTHS = {
    "duckdb": "DAY(LAST_DAY(DATE '2000-01-01' + TO_MONTHS({0})))",
    "postgres": "EXTRACT(DAY FROM DATE '2000-01-01' + MAKE_INTERVAL(0, {0} + 1, 0, -1))",
    "spark": "DAY(LAST_DAY(ADD_MONTHS(DATE '2000-01-01', {0})))",
    "sqlite": "STRFTIME('%d', '2000-01-01', ({0} + 1) || ' months', '-1 day')",
}


def date_on(days: float) -> datetime.date | None:
    is_known = FIRST_DAY <= days < DAY_AFTER_LAST
    return datetime.date.fromordinal(floor(days) - FIRST_DAY + 1) if is_known else None


def day_of_month(days: float) -> float:
    return float(date.day) if (date := date_on(days)) else nan


def month_count(days: float) -> float:
    """Since January of the year 0."""
    return 12 * date.year + date.month - 1.0 if (date := date_on(days)) else nan


def year_of(days: float) -> float:
    return float(date.year) if (date := date_on(days)) else nan


def month_length(months: float) -> float:
    """Of the month that lies so many after January of the year 0."""
    if not 12 <= months < 120_000:
        return nan
    year, month = divmod(floor(months), 12)
    is_leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    return float((31, 28 + is_leap, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)[month])


def _within(values: Doubles, least: int, beyond: int) -> tuple[Mask, Indices]:
    """Where the values are out of range, and the others as whole numbers."""
    is_known = (least <= values) & (values < beyond)
    return ~is_known, np.floor(np.where(is_known, values, least)).astype(np.int64)


def _month_lengths(args: Sequence[Doubles], _: object) -> Doubles:
    unknown, months = _within(args[0], _FIRST_MONTH, _MONTH_AFTER_LAST)
    starts = (months - _MONTHS_TO_1970).astype("M8[M]")
    ends = starts + np.timedelta64(1, "M")
    return unless(unknown, (ends.astype("M8[D]") - starts.astype("M8[D]")).astype(float))


def _whole_sql(sql: SqlWriter, expression: Expression, least: int, beyond: int) -> str:
    """NULL out of range."""
    number = sql.number(expression.args[0])
    if sql.dialect == "sqlite":  # its parser bears long text, but not deep nesting
        return f"CASE WHEN {number} >= {least} AND {number} < {beyond} THEN CAST(FLOOR({number}) AS INT) END"
    # The number is written once, because these operations nest and a moment takes many words.
    clamped = f"LEAST(GREATEST({number}, {least - 1}), {beyond})"
    return f"NULLIF(NULLIF(CAST(FLOOR({clamped}) AS INT), {least - 1}), {beyond})"


def _month_length_sql(sql: SqlWriter, expression: Expression) -> str:
    months = _whole_sql(sql, expression, _FIRST_MONTH, _MONTH_AFTER_LAST)
    return f"CAST({_MONTH_LENGTHS[sql.dialect].format(f'{months} % 4800')} AS INT)"


def _part(
    python: Callable[[float], float],
    sql_form: str,
    ends: tuple[int, int],
    of_dates: Callable[[NDArray[np.datetime64]], Indices],
) -> Operation:
    def in_numpy(args: Sequence[Doubles], _: object) -> Doubles:
        unknown, days = _within(args[0], FIRST_DAY, DAY_AFTER_LAST)
        return unless(unknown, of_dates(days.astype("M8[D]")))

    def in_sql(sql: SqlWriter, expression: Expression) -> str:
        date = _DATES[sql.dialect].format(_whole_sql(sql, expression, FIRST_DAY, DAY_AFTER_LAST))
        form = "STRFTIME('{1}', {2})" if sql.dialect == "sqlite" else "EXTRACT({0} FROM {2})"
        codes = {"DAY": "%d", "MONTH": "%m", "YEAR": "%Y"}
        parts = {field: form.format(field, code, date) for field, code in codes.items()}
        return f"CAST({sql_form.format(**parts)} AS INT)"

    return Operation(
        name=python.__name__,
        words=f"{python.__name__}({{0}})",
        gives=lambda *_: numbers(*ends),
        python=python,
        numpy=in_numpy,
        sql=in_sql,
    )


OPERATIONS = (
    _part(day_of_month, "{DAY}", (1, 31), lambda dates: (dates - dates.astype("M8[M]")).astype(int) + 1),
    _part(
        month_count,
        "12 * {YEAR} + {MONTH} - 1",
        (_FIRST_MONTH, _MONTH_AFTER_LAST - 1),
        lambda dates: dates.astype("M8[M]").astype(int) + _MONTHS_TO_1970,
    ),
    _part(year_of, "{YEAR}", (1, 9999), lambda dates: dates.astype("M8[Y]").astype(int) + 1970),
    Operation(
        name="month_length",
        words="month_length({0})",
        gives=lambda *_: numbers(28, 31),
        python=month_length,
        numpy=_month_lengths,
        sql=_month_length_sql,
    ),
)
