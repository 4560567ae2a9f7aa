"""Operations on any number of members, which skip those that are missing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from math import nan
from typing import TypeVar

import numpy as np

from aether._arrays import Doubles
from aether._language.expressions import Expression
from aether._language.features import Feature, Scale, is_whole, numbers, span_of, spell_code
from aether._language.operations.arithmetic import double, exact_add, exact_subtract
from aether._language.operations.record import LONGEST_CHAIN, Operation, SqlWriter, is_number, sql_chain

T = TypeVar("T")


# In Python


def present(values: Iterable[T]) -> list[T]:
    return [value for value in values if value == value]


def count(*values: object, k: object) -> float:
    return float(values.count(k))


def least(*values: float) -> float:
    return min((value for value in values if value == value), default=nan)


def greatest(*values: float) -> float:
    return max((value for value in values if value == value), default=nan)


def total(*values: float) -> float:
    result = 0.0
    for value in present(values):  # the built-in sum rounds otherwise
        result += double(value)
    return result


def exact_total(*values: float) -> float:
    return reduce(exact_add, present(values), 0.0)


def is_sorted(*values: float) -> float:
    return float(present(values) == sorted(present(values)))


def distinct(*values: object) -> float:
    return float(len(tallied(values)))


def tallied(values: Iterable[object]) -> list[int]:
    """How often each value occurs. On a few values, this is several times quicker than `Counter`."""
    times: dict[object, int] = {}
    for value in values:
        if value == value:
            times[value] = times.get(value, 0) + 1
    return list(times.values())


def commonest(*values: object) -> float:
    return float(max(tallied(values) or [0]))


def groups(*values: object, k: int) -> float:
    """How many values occur exactly k times."""
    return float(tallied(values).count(k))


def runs(values: Iterable[float]) -> dict[float, int]:
    """For each value, how many consecutive ones end at it."""
    found: dict[float, int] = {}
    last, length = nan, 0
    for value in sorted({value for value in values if value == value}):
        step = value - last if type(value) is type(last) else exact_subtract(value, last)
        found[value] = length = length + 1 if step == 1 else 1
        last = value
    return found


def longest_run(*values: float) -> float:
    return float(max(runs(values).values() or [0]))


def top_of_run(*values: float, k: int) -> float:
    return max((value for value, run in runs(values).items() if run >= k), default=nan)


# In NumPy


def _count(args: Sequence[Doubles], k: float) -> Doubles:
    found = np.zeros(len(args[0]), np.min_scalar_type(len(args)))
    for arg in args:
        found += (arg == double(k)).view(np.uint8)
    return found.astype(float)


def _is_sorted(args: Sequence[Doubles], _: object) -> Doubles:
    highest, falls = args[0], np.zeros(len(args[0]), bool)
    for arg in args[1:]:
        falls |= arg < highest
        highest = np.fmax(highest, arg)
    return 1.0 - falls


def _ranked(args: Sequence[Doubles]) -> Doubles:
    return np.ascontiguousarray(np.sort(np.stack(args, axis=1)).T)


def _group_sizes(args: Sequence[Doubles]) -> Sequence[Doubles]:
    """The size of each group of equal members, at its last one in sorted order, and 0 elsewhere."""
    ranked = _ranked(args)
    sizes = 1.0 - np.isnan(ranked)
    for place in range(1, len(ranked)):
        carried = sizes[place - 1] * (ranked[place] == ranked[place - 1])
        sizes[place] += carried
        sizes[place - 1] -= carried
    return (sizes,)


def _run_lengths(args: Sequence[Doubles]) -> Sequence[Doubles]:
    """How many consecutive values end at each member, and the members, in sorted order."""
    ranked = _ranked(args)
    lengths = 1.0 - np.isnan(ranked)
    for place in range(1, len(ranked)):
        step = ranked[place] - ranked[place - 1]
        lengths[place] = np.where((step == 0) | (step == 1), lengths[place - 1] + step, lengths[place])
    return lengths, ranked


# In SQL: templates over the {members} as a list, or as {rows} of VALUES, or as {numbered} rows

_VALUES = "(VALUES {rows}) AS m"
_PRESENT = f"{_VALUES} WHERE column1 IS NOT NULL"
_SIZES = f"(SELECT COUNT(*) AS n FROM {_PRESENT} GROUP BY column1) AS g"
_STEP = "column1 - LAG(column1) OVER (ORDER BY column1)"
_STARTS = (
    f"SELECT column1 AS v, CASE WHEN {_STEP} = 1 THEN 0 ELSE 1 END AS s FROM {_PRESENT} GROUP BY column1"
)
_RUNS = f"(SELECT v, SUM(s) OVER (ORDER BY v) AS run FROM ({_STARTS}) AS s) AS r GROUP BY run"
_PAIRS = f"SELECT column1 AS v, LAG(column1) OVER (ORDER BY column2) AS p FROM {_PRESENT}"

_DUCKDB_PRESENT = "LIST_FILTER([{members}], LAMBDA v: v IS NOT NULL)"
_DUCKDB_SIZES = "MAP_VALUES(LIST_HISTOGRAM([{members}]))"
_SPARK_PRESENT = "ARRAY_COMPACT(ARRAY({members}))"
_SPARK_SIZES_IN_A = "TRANSFORM(ARRAY_DISTINCT(a), v -> SIZE(FILTER(a, w -> w = v)))"
_SPARK_SIZES = f"TRANSFORM(ARRAY({_SPARK_PRESENT}), a -> {_SPARK_SIZES_IN_A})[0]"

# A step over sorted members keeps the last one, the length of the run that it ends, and the answer so far.
_LENGTH = "CASE WHEN {v} - {last} IN (0, 1) THEN {length} + ({v} - {last}) ELSE 1 END"
_RUN = f"{{v}}, {_LENGTH}, GREATEST({{answer}}, {_LENGTH})"
_RUN_TOP = f"{{v}}, {_LENGTH}, CASE WHEN {_LENGTH} >= {{{{k}}}} THEN {{v}} ELSE {{answer}} END"


def _duckdb_fold(step: str) -> str:
    step = step.format(v="m[1]", last="s[1]", length="s[2]", answer="s[3]")
    members = f"LIST_TRANSFORM(LIST_SORT({_DUCKDB_PRESENT}), LAMBDA v: [v])"
    return f"LIST_REDUCE({members}, LAMBDA s, m: [{step}], CAST([NULL, 0, NULL] AS DOUBLE[]))[3]"


def _spark_fold(step: str) -> str:
    step = step.format(v="v", last="s[0]", length="s[1]", answer="s[2]")
    start = "CAST(ARRAY(NULL, 0, NULL) AS ARRAY<DOUBLE>)"
    return f"AGGREGATE(ARRAY_SORT({_SPARK_PRESENT}), {start}, (s, v) -> ARRAY({step}))[2]"


def _filled(template: str, sql: SqlWriter, expression: Expression, members: Sequence[str]) -> str:
    rows = ["NULL", *members]  # were a column first, SQLite would name the values after it
    return template.format(
        members=", ".join(members),
        rows=", ".join(f"({member})" for member in rows),
        numbered=", ".join(f"({member}, {place})" for place, member in enumerate(rows)),
        k=sql.literal(expression.k),
    )


def _by_dialect(
    subquery: str, *, by_equality: bool = False, **on_lists: str
) -> Callable[[SqlWriter, Expression], str]:
    def write(sql: SqlWriter, expression: Expression) -> str:
        members = sql.comparable(expression.args) if by_equality else list(map(sql.member, expression.args))
        return _filled(on_lists.get(sql.dialect, subquery), sql, expression, members)

    return write


def _extreme_sql(sql: SqlWriter, expression: Expression) -> str:
    members = list(map(sql.number, expression.args))
    template = "LEAST({members})" if expression.op == "min" else "GREATEST({members})"
    if sql.dialect == "sqlite":  # whose own do not skip NULL
        template = f"(SELECT {expression.op.upper()}(column1) FROM {_VALUES})"
    return members[0] if len(members) == 1 else _filled(template, sql, expression, members)


def _count_sql(sql: SqlWriter, expression: Expression) -> str:
    ones = [f"CASE WHEN {sql.equals(arg, expression.k)} THEN 1 ELSE 0 END" for arg in expression.args]
    return f"({sql_chain('+', ones)})"


def _total_sql(sql: SqlWriter, expression: Expression) -> str:
    """Never regrouped, which would change how it is rounded."""
    terms = [f"COALESCE({sql.member(arg)}, {sql.as_double('0')})" for arg in expression.args]
    if len(terms) <= LONGEST_CHAIN:
        return f"({' + '.join(terms)})"
    on_lists = {
        "duckdb": "LIST_REDUCE([{members}], LAMBDA s, v: s + v)",
        "spark": "AGGREGATE(ARRAY({members}), 0D, (s, v) -> s + v)",
    }
    return _filled(on_lists.get(sql.dialect, f"(SELECT SUM(column1) FROM {_VALUES})"), sql, expression, terms)


# Their scales and words


def _how_many(args: Sequence[Feature], _: object) -> Scale:
    return numbers(0, len(args))


def _one_of_them(args: Sequence[Feature], _: object) -> Scale:
    scales = {arg.scale for arg in args}
    if len(scales) == 1:
        return args[0].scale
    ends = [end for scale in scales for end in span_of(scale)]
    return numbers(min(ends), max(ends), all(map(is_whole, scales)))


def _sums(args: Sequence[Feature], _: object) -> Scale:
    spans = [tuple(map(double, span_of(arg.scale))) for arg in args]
    lo, hi = sum(min(lo, 0) for lo, _ in spans), sum(max(hi, 0) for _, hi in spans)
    return numbers(lo, hi, all(is_whole(arg.scale) for arg in args))


def _groups_words(names: Sequence[str], k: str) -> str:
    times = {"1": "once", "2": "twice"}.get(k, f"{k} times")
    return f"count of values seen {times}" if names[0] == "x" else f"count of {names[0]} values seen {times}"


_of_members = partial(Operation, arity=None)
_extreme = partial(_of_members, gives=_one_of_them, follows_slots=True, sql=_extreme_sql)
_of_groups = partial(_of_members, takes=(object,), gives=_how_many, by_equality=True, prepare=_group_sizes)

_TOTAL = _of_members(
    name="total",
    gives=_sums,
    follows_slots=True,
    words="sum({0})",
    python=total,
    numpy=lambda a, _: reduce(np.add, (np.where(np.isnan(arg), 0.0, arg) for arg in a)),
    sql=_total_sql,
    in_doubles=True,
)
OPERATIONS = (
    _of_members(
        name="count",
        takes=(object,),
        parameter=lambda k: is_number(k) or not isinstance(k, float | bool | None),
        spell=lambda a, k: spell_code(a[0].scale, k),
        gives=_how_many,
        words=lambda names, k: f"count({k})" if names[0] == "x" else f"count({names[0]} = {k})",
        python=count,
        numpy=_count,
        sql=_count_sql,
    ),
    _extreme(name="min", words="min({0})", python=least, numpy=lambda a, _: reduce(np.fmin, a)),
    _extreme(name="max", words="max({0})", python=greatest, numpy=lambda a, _: reduce(np.fmax, a)),
    _TOTAL,
    _TOTAL.exactly(
        exact_total,
        lambda sql, e: f"({sql_chain('+', [f'COALESCE({sql.exact(arg)}, 0)' for arg in e.args])})",
    ),
    _of_members(
        name="sorted",
        words="{0} is sorted",
        denial="{0} is not sorted",
        python=is_sorted,
        numpy=_is_sorted,
        sql=_by_dialect(
            "(SELECT CASE WHEN MAX(CASE WHEN v < p THEN 1 END) = 1 THEN 0 ELSE 1 END "
            f"FROM ({_PAIRS.format(rows='{numbered}')}) AS s)",
            duckdb=f"CAST({_DUCKDB_PRESENT} = LIST_SORT({_DUCKDB_PRESENT}) AS INT)",
            spark=f"CAST({_SPARK_PRESENT} = ARRAY_SORT({_SPARK_PRESENT}) AS INT)",
        ),
    ),
    _of_groups(
        name="distinct",
        words="distinct({0})",
        python=distinct,
        numpy=lambda sizes, _: (sizes[0] > 0).sum(axis=0, dtype=float),
        sql=_by_dialect(
            f"(SELECT COUNT(DISTINCT column1) FROM {_VALUES})",
            by_equality=True,
            duckdb="LIST_UNIQUE([{members}])",
            spark=f"SIZE(ARRAY_DISTINCT({_SPARK_PRESENT}))",
        ),
    ),
    _of_groups(
        name="commonest",
        words=lambda names, _: f"count of the commonest {'value' if names[0] == 'x' else names[0]}",
        python=commonest,
        numpy=lambda sizes, _: sizes[0].max(axis=0),
        sql=_by_dialect(
            f"(SELECT COALESCE(MAX(n), 0) FROM {_SIZES})",
            by_equality=True,
            duckdb=f"COALESCE(LIST_MAX({_DUCKDB_SIZES}), 0)",
            spark=f"COALESCE(ARRAY_MAX({_SPARK_SIZES}), 0)",
        ),
    ),
    _of_groups(
        name="groups",
        parameter=is_number,
        words=_groups_words,
        python=groups,
        numpy=lambda sizes, k: (sizes[0] == k).sum(axis=0, dtype=float),
        sql=_by_dialect(
            f"(SELECT COUNT(*) FROM {_SIZES} WHERE n = {{k}})",
            by_equality=True,
            duckdb=f"COALESCE(LEN(LIST_FILTER({_DUCKDB_SIZES}, LAMBDA n: n = {{k}})), 0)",
            spark=f"SIZE(FILTER({_SPARK_SIZES}, n -> n = {{k}}))",
        ),
    ),
    _of_members(
        name="run",
        gives=_how_many,
        words="longest run of {0}",
        python=longest_run,
        prepare=_run_lengths,
        numpy=lambda found, _: found[0].max(axis=0),
        sql=_by_dialect(
            f"COALESCE((SELECT COUNT(*) FROM {_RUNS} ORDER BY 1 DESC LIMIT 1), 0)",
            duckdb=f"COALESCE({_duckdb_fold(_RUN)}, 0)",
            spark=f"COALESCE({_spark_fold(_RUN)}, 0)",
        ),
    ),
    _of_members(
        name="run_top",
        parameter=is_number,
        gives=_one_of_them,
        words="top of a run of {k} in {0}",
        python=top_of_run,
        prepare=_run_lengths,
        numpy=lambda found, k: np.fmax.reduce(np.where(found[0] >= k, found[1], np.nan)),
        sql=_by_dialect(
            f"(SELECT MAX(v) FROM {_RUNS} HAVING COUNT(*) >= {{k}} ORDER BY 1 DESC LIMIT 1)",
            duckdb=_duckdb_fold(_RUN_TOP),
            spark=_spark_fold(_RUN_TOP),
        ),
    ),
)
