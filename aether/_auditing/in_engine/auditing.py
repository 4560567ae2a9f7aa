"""An audit in an engine: the premise is checked, and the counts go to the proved bounds."""

import reprlib
from collections.abc import Sequence

import attrs

from aether._auditing.buckets import premise_of
from aether._auditing.file_cells import gap_note, gap_words, require_same_notation
from aether._auditing.floors import require_filled, require_room
from aether._auditing.in_engine.columns import Comparer, SqlGold
from aether._auditing.in_engine.counting import AuditedSide, Keyed, Sums, count
from aether._auditing.in_engine.result import TableAudit
from aether._auditing.rounding import refusal
from aether._errors import InputError, PremiseError

_SAMPLE = 1_000


def audit_in(
    comparer: Comparer,
    answers: str,
    gold: SqlGold | None,
    capacity: int,
    *,
    duplicates: int,
    by: Sequence[str],
    entities: str | None,
    top: int,
    notes: Sequence[str] = (),
) -> TableAudit:
    engine, equivalence = comparer.engine, comparer.equivalence
    given, listed = comparer.sides(answers, gold, by)
    if entities is not None:
        _require_distinct(comparer, AuditedSide(given.source, comparer.entities(entities), given.labels))
    sums = count(engine, given, listed, capacity, duplicates, top)
    if sums.gaps and comparer.words:
        # Some of these words may be answers after all. That is looked into only now, as it is rare.
        seen = comparer.telling_cells(given)
        words = gap_words(seen, comparer.telling_cells(listed) if listed else ())
        if words != comparer.words.gaps.intersection(seen):
            narrower = attrs.evolve(comparer, words=attrs.evolve(comparer.words, gaps=words))
            given = attrs.evolve(given, values=narrower.keyed(comparer.column(answers), is_answer=True))
            sums = count(engine, given, listed, capacity, duplicates, top)
        if words:
            notes = [*notes, gap_note(answers, words, sums.gaps)]
    if sums.totals.flagged and sums.may_be_rounded and not equivalence.exact:
        _require_digits(comparer, given, listed)
    if listed:
        _require_gold(sums, capacity, duplicates)
        if comparer.words and sums.totals.all_outside and not equivalence.exact:
            require_same_notation(answers, _sample(comparer, given), _sample(comparer, listed))
    premise = premise_of(equivalence, capacity, duplicates, grouped=bool(by))
    return TableAudit(sums.totals, sums.largest, sums.groups, tuple(notes), premise)


def _require_distinct(comparer: Comparer, entities: AuditedSide) -> None:
    for group in count(comparer.engine, entities, None, capacity=1, duplicates=0, top=1).largest:
        raise PremiseError(
            f"The entity {reprlib.repr(group.value)} is in {group.size:,} rows, which may rightly share "
            "an answer. Keep one row for each entity."
        )


def _require_digits(comparer: Comparer, answers: AuditedSide, gold: AuditedSide | None) -> None:
    """The rule of `rounding`, in SQL."""

    def refuse(name: str, source: str, column: Keyed, times: int) -> None:
        if column.rounded is not None:
            values = f"SELECT {column.sql} AS raw FROM {source} WHERE {column.rounded}"
            often = f"GROUP BY {column.key('raw')} HAVING count(*) >= {times}"
            for (value,) in comparer.engine.rows(f"SELECT min(raw) FROM ({values}) {often} LIMIT 1"):
                raise refusal(value, name)

    refuse("the answers", answers.source, answers.values, times=1 if gold else 2)
    if gold:
        refuse("the gold set", gold.source, gold.values, times=1)
    for label in answers.labels:
        refuse("the group labels", answers.source, label, times=2)


def _require_gold(sums: Sums, capacity: int, duplicates: int) -> None:
    if sums.unlabelled:
        raise InputError(f"{sums.unlabelled:,} rows of the gold set are in no group; fill in their labels.")
    require_filled(sums.room // capacity, sums.blanks, sums.totals.n)
    answered, room, label = sums.tightest
    require_room(answered, room, duplicates, "" if label is None else f" in the group {reprlib.repr(label)}")


def _sample(comparer: Comparer, side: AuditedSide) -> list[str]:
    cells = f"SELECT CAST({side.values.sql} AS STRING) AS v FROM {side.source}"
    return [cell for (cell,) in comparer.engine.rows(f"FROM ({cells}) WHERE v <> '' LIMIT {_SAMPLE}")]
