"""The one query of an audit: it groups rows into buckets, and returns sums over them and the largest few.

A bucket is one key within one group of rows. In SQL it has the key `v`, the group's labels `g0`, `g1`, ...,
`k` answers and `c` entries of the gold set. A NULL key is an abstention. A row with a NULL label may be alone
in its group, so it collides with nothing.
"""

from collections.abc import Callable, Sequence
from typing import Any

import attrs

from aether._auditing.floors import Totals
from aether._auditing.groups import GroupCount
from aether._auditing.in_engine.keys import GAP, is_ascii
from aether._engines.engine import Engine

_SAMPLE = 100_000
_SLICES = 8
_SUMS = 14  # the whole numbers that each row of the result starts with


@attrs.frozen
class Keyed:
    """SQL for a column, and how to get SQL for the key of one of its values."""

    sql: str
    key: Callable[[str], str]
    is_text: bool
    rounded: str | None = None  # SQL for whether the value may have lost digits, if its type allows that
    hint: Callable[[str], str] = lambda key: "false"  # a test of the key that every such value passes


@attrs.frozen
class AuditedSide:
    """The answers, or the gold set."""

    source: str
    values: Keyed
    labels: Sequence[Keyed] = ()


@attrs.frozen(kw_only=True)
class Sums:
    totals: Totals
    largest: tuple[GroupCount, ...]
    groups: int
    may_be_rounded: bool  # if not, no value needs a second look for lost digits
    gaps: int  # answers that are a word for a missing value
    room: int  # for right answers, in the whole gold set
    blanks: int  # in the gold set
    unlabelled: int  # entries of a gold set that is given group by group
    tightest: tuple[int, int, object]  # the answers, room and label of the group that has least room to spare


def count(
    engine: Engine, answers: AuditedSide, gold: AuditedSide | None, capacity: int, duplicates: int, top: int
) -> Sums:
    """`gold` has either the labels of `answers`, or none, and then every group has all of it."""
    labels = [f"g{at}" for at in range(len(answers.labels))]
    named = "".join(f", {label}" for label in labels)
    known = " AND ".join([f"{label} IS NOT NULL" for label in labels] or ["true"])
    gap = f"v = {GAP}" if answers.values.is_text else "false"
    shared = gold is not None and len(gold.labels) < len(labels)
    early = _group_first(engine, [answers, *filter(None, [gold])])
    total = "coalesce(sum({}), 0)" if early else "count({})"

    given = _entries(answers, early)
    listed = _entries(gold, early) if gold else ""

    def buckets(given: str, listed: str) -> str:
        if gold is None:
            return f"SELECT v{named}, {total.format('k')} AS k, 1 AS c FROM ({given}) GROUP BY v{named}"
        if shared:
            return f"""SELECT v{named}, k, coalesce(c, 0) AS c
                FROM (SELECT v{named}, {total.format("k")} AS k FROM ({given}) GROUP BY v{named}) a
                LEFT JOIN (SELECT v, {total.format("k")} AS c FROM ({listed}) GROUP BY v) b USING (v)"""
        return f"""SELECT v{named}, {total.format("k")} AS k, {total.format("c")} AS c
            FROM (SELECT v{named}, k, NULL AS c FROM ({given})
                UNION ALL SELECT v{named}, NULL AS k, k AS c FROM ({listed})) GROUP BY v{named}"""

    room, blanks = f"sum(if(live, c, 0)) * {capacity}", "sum(if(live, 0, c))"
    if shared:
        room = f"(SELECT coalesce(sum(k), 0) FROM ({listed}) WHERE v IS NOT NULL) * {capacity}"
        blanks = "0"

    keys = zip(["v", *labels], [answers.values, *answers.labels], strict=True)
    hints = [keyed.hint(key) for key, keyed in keys] + ([gold.values.hint("v")] if gold else [])

    def summary(buckets: str) -> str:
        return f"""WITH buckets AS (
            SELECT *, coalesce(NOT ({gap}) AND v IS NOT NULL, false) AS live,
                if({known} OR c = 0, CAST(c AS BIGINT) * {capacity}, k) AS allowed FROM ({buckets})
        ), sums AS (
            SELECT sum(k) AS n, sum(if(live, k, 0)) AS answered,
                sum(if(live, least(k, allowed), 0)) AS fitting,
                sum(if(live AND c = 0, k, 0)) AS outside,
                sum(if(live AND k > allowed, k, 0)) AS flagged,
                count_if(live AND k > allowed AND k > 1 AND {known}) AS colliding,
                sum(if({gap}, k, 0)) AS gaps, {room} AS room, {blanks} AS blanks,
                sum(if({known}, 0, c)) AS unlabelled, count_if({" OR ".join(hints)}) AS hints{named}
            FROM buckets {f"GROUP BY {named[2:]}" if labels else ""}
        )
        SELECT * FROM (
            SELECT sum(n), sum(answered), sum(fitting), sum(outside), sum(flagged),
                sum(least(answered - fitting - outside, {duplicates})), sum(colliding), sum(gaps),
                {"max" if shared else "sum"}(room),
                {f"(SELECT sum(k) FROM ({listed}) WHERE v IS NULL)" if shared else "sum(blanks)"},
                {"sum(unlabelled)" if gold and not shared else "0"}, sum(hints) + {int(shared)}
            FROM sums
        ) whole LEFT JOIN (
            SELECT needs, room{named}
            FROM (SELECT *, if({known}, answered, least(answered, 1)) AS needs FROM sums)
            ORDER BY needs - room - if(room > 0, {duplicates}, 0) DESC{named} LIMIT 1
        ) tightest ON true LEFT JOIN (
            SELECT v, k, allowed{named} FROM buckets WHERE live AND k > allowed AND k > 1 AND {known}
            ORDER BY k DESC, v{named} LIMIT {top}
        ) largest ON true"""

    try:
        rows = engine.rows(summary(buckets(given, listed)))
    except MemoryError:
        if engine.dialect != "duckdb":
            raise
        rows = engine.rows(summary(_in_slices(engine, buckets, given, listed)))
    return _counts(rows, len(labels), duplicates)


def _in_slices(engine: Engine, buckets: Callable[[str, str], str], given: str, listed: str) -> str:
    """The same buckets from several passes. DuckDB can run out of memory on many keys, although it spills."""
    engine.rows(f"CREATE OR REPLACE TABLE sliced AS FROM ({buckets(given, listed)}) LIMIT 0")
    for at in range(_SLICES):
        # The hash's middle bits, since DuckDB places keys in its own tables by the outer ones. It would not
        # move a filter below the grouping by itself.
        parts = (f"FROM ({side}) WHERE (hash(v) >> 32) % {_SLICES} = {at}" for side in (given, listed))
        engine.rows(f"INSERT INTO sliced {buckets(*parts)}")
    return "FROM sliced"


def _counts(rows: list[tuple[Any, ...]], labels: int, duplicates: int) -> Sums:
    def label(parts: Sequence[object]) -> object:
        return tuple(parts) if labels > 1 else next(iter(parts), None)

    sums = [int(value or 0) for value in rows[0][:_SUMS]]
    n, answered, within, outside, flagged, excused, groups, gaps, room, blanks, unlabelled, *rest = sums
    hints, *tightest = rest
    tails = [row[_SUMS + labels :] for row in rows]
    largest = [GroupCount(v, int(k), int(c), label(by)) for v, k, c, *by in tails if k is not None]
    return Sums(
        totals=Totals(
            n=n,
            answered=answered,
            within=within,
            outside=outside,
            flagged=flagged,
            duplicates=excused if labels else duplicates,
        ),
        largest=tuple(sorted(largest, key=lambda group: (-group.size, group.value, group.by))),
        groups=groups,
        may_be_rounded=hints > 0,
        gaps=gaps,
        room=room,
        blanks=blanks,
        unlabelled=unlabelled,
        tightest=(tightest[0], tightest[1], label(rows[0][_SUMS : _SUMS + labels])),
    )


def _entries(side: AuditedSide, early: bool) -> str:
    """SQL for keys and labels, each with the number `k` of rows that it stands for."""
    columns = {"v": side.values} | {f"g{at}": label for at, label in enumerate(side.labels)}
    raw = ", ".join(f"{column.sql} AS raw_{name}" for name, column in columns.items())
    keys = ", ".join(f"{column.key(f'raw_{name}')} AS {name}" for name, column in columns.items())
    rows = f"SELECT {raw}, 1 AS k FROM {side.source}"
    if early:
        names = ", ".join(f"raw_{name}" for name in columns)
        rows = f"SELECT {names}, count(*) AS k FROM ({rows}) GROUP BY {names}"
    return f"SELECT {keys}, k FROM ({rows})"


def _group_first(engine: Engine, sides: Sequence[AuditedSide]) -> bool:
    """Whether to find keys for distinct values, not for rows. This changes the time, never the result.

    It means grouping twice, which pays if values are few, or if many would otherwise go through Python.
    """
    texts = [side for side in sides if side.values.is_text]
    if not texts or engine.dialect == "spark":
        return bool(texts)
    samples = [_sample(engine, side) for side in texts]
    # Neighbours may repeat a value among billions. Values that recur far apart show that there are few.
    few = all(10 * distinct < n or 100 * recurring > n for n, distinct, recurring, _ in samples)
    return few or any(50 * beyond_ascii > n for n, _, _, beyond_ascii in samples)


def _sample(engine: Engine, side: AuditedSide) -> list[int]:
    """Of the first rows: their number, the distinct values, those in both halves, and those beyond ASCII."""
    [row] = engine.rows(
        f"""SELECT sum(k), count(*), count_if(in_both), sum(if({is_ascii("v")}, 0, k)) FROM (
            SELECT v, count(*) AS k, min(late) <> max(late) AS in_both FROM (
                SELECT v, row_number() OVER () > {_SAMPLE // 2} AS late
                FROM (SELECT {side.values.sql} AS v FROM {side.source} LIMIT {_SAMPLE})
            ) WHERE v IS NOT NULL GROUP BY v)"""
    )
    return [int(value or 0) for value in row]
