"""An audit in an engine: the premise is checked, and the counts go to the proved bounds."""

import reprlib
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import attrs

from aether._auditing import wording
from aether._auditing.buckets import count_of
from aether._auditing.floors import require_filled, require_room
from aether._auditing.in_engine.columns import Cells, Comparer
from aether._auditing.in_engine.counting import Side, Sums, count
from aether._auditing.in_engine.result import TableAudit
from aether._errors import InputError, PremiseError
from aether._files.column import MISSING
from aether._files.options import ReadOptions


def file_cells(options: ReadOptions) -> Cells:
    return Cells(
        gaps=MISSING if options.missing is None else frozenset(), missing=frozenset(options.missing or ())
    )


def audit_in(
    comparer: Comparer,
    answers: str,
    gold: Any,
    *,
    capacity: int,
    duplicates: int,
    by: Sequence[str],
    entities: str | None,
    top: int,
    notes: Sequence[str] = (),
) -> TableAudit:
    engine = comparer.engine
    limits = count_of(capacity, "capacity", 1), count_of(duplicates, "duplicates", 0), count_of(top, "top", 0)
    given, listed = comparer.sides(answers, gold, by)
    if entities is not None:
        repeats = count(engine, Side(given.source, comparer.entities(entities), given.labels), None, 1, 0, 1)
        if repeats.largest:
            [group] = repeats.largest
            raise PremiseError(
                f"The entity {reprlib.repr(group.value)} is in {group.size:,} rows, which may rightly share "
                "an answer. Keep one row for each entity."
            )
    counts = count(engine, given, listed, *limits)
    if counts.gaps and comparer.cells and (meant := comparer.gaps_meant(given, listed)):
        # These words are answers after all. That is looked into only now, as it is rare.
        cells = attrs.evolve(comparer.cells, gaps=comparer.cells.gaps - meant)
        kept = attrs.evolve(comparer, cells=cells).keyed(comparer.column(answers), True, True)
        counts = count(engine, attrs.evolve(given, values=kept), listed, *limits)
    if counts.gaps:
        words = f"read {counts.gaps:,} cells such as 'NA' or '?' in column {answers!r} as no answer"
        notes = [*notes, f"{words}; give --missing '' to keep such words"]
    if listed:
        _require_gold(counts, *limits[:2])
    shape: Any = SimpleNamespace(gold=listed, by=by or None)  # all that the words depend on
    premise = wording.Premise.of(shape, comparer.equivalence, *limits[:2])
    return TableAudit(counts.totals, counts.largest, counts.groups, tuple(notes), premise)


def _require_gold(counts: Sums, capacity: int, duplicates: int) -> None:
    if counts.unlabelled:
        raise InputError(f"{counts.unlabelled:,} rows of the gold set are in no group; fill in their labels.")
    require_filled(counts.room // capacity, counts.blanks, counts.totals.n)
    answered, room, label = counts.tightest
    require_room(answered, room, duplicates, "" if label is None else f" in the group {reprlib.repr(label)}")
