"""The audit of a list of candidates for each row."""

import reprlib
from collections.abc import Iterable
from typing import Any, cast, final

import attrs
import numpy as np

from aether._auditing import wording
from aether._auditing.buckets import Buckets, Capacity, Gold, assign_buckets, column_of
from aether._auditing.encoding import ABSTAINS, Equivalence, Normalizer, is_blank
from aether._auditing.floors import Totals
from aether._auditing.frames import NamedColumns, column_names, columns_of
from aether._auditing.groups import RowFloors
from aether._auditing.matching import maximum_matching
from aether._auditing.witness import truth
from aether._errors import InputError
from aether._orbits.arrays import SAME_CONTENT, Positions, positions
from aether._orbits.columns import KeyColumn, ObjectColumn, Values, values_of
from aether._orbits.partition import first_pairs


@final
@attrs.frozen(repr=False)
class CandidateAudit(RowFloors):
    """What `audit_candidates` proved. A row is wrong when its right answer is not among its candidates.

    The flagged rows compete for too few candidates.
    """

    _chosen: Positions = attrs.field(eq=SAME_CONTENT, hash=False)  # the cells of a maximum matching
    _owners: Positions = attrs.field(eq=SAME_CONTENT, hash=False)  # the row of each cell
    _buckets: Buckets = attrs.field(eq=False)
    _columns: tuple[KeyColumn, ...] = attrs.field(eq=False)

    @property
    def miss_floor(self) -> int:
        """`error_floor`, with each row that has no candidate counted as a miss too."""
        return self.error_floor + self.abstained

    def witness(self) -> tuple[Any, ...]:
        """A truth under which exactly `error_floor` lists miss, in the form of `Audit.witness`."""
        values = [value for column in self._columns for value in values_of(column)]
        answered = np.bincount(self._owners[self._buckets.cells != ABSTAINS], minlength=self.n) > 0
        chosen = self._chosen
        return truth(self._buckets, answered, self._owners[chosen], chosen, [values[cell] for cell in chosen])

    def report(self, *, top: int | None = 10, names: Values | None = None) -> str:
        """The result in plain words, with the first `top` flagged rows. `names` stand in for positions."""
        labels = wording.labels(names, self.n)
        empty = f"With the empty lists, at least {self.miss_floor:,} of {self.n:,} miss."
        return wording.paragraphs(
            wording.findings(
                self, "candidate lists", "miss the right answer", empty if self.abstained else ""
            ),
            wording.rows("Rows that compete for too few candidates", self._flagged, top, labels),
            wording.assumed(self._buckets.premise, self._totals if self._buckets.gold else None),
        )


def audit_candidates(
    candidates: Values | NamedColumns,
    gold: Gold | None = None,
    capacity: Capacity = 1,
    *,
    no_match: object = (),
    by: Values | None = None,
    entities: Values | None = None,
    normalize: Normalizer | None = None,
    exact: bool = False,
) -> CandidateAudit:
    """Prove a minimum of rows whose right answer is not among their candidates.

    `candidates` is a list for each row, or a table with a column for each rank. The rest is as in `audit`.

    >>> result = audit_candidates([["a", "b"], ["b", "a"], ["a"], ["a", "c"]])
    >>> result.error_floor, result.flagged.tolist()
    (1, [0, 1, 2])
    """
    columns, owners, n = cells_of(candidates)
    equivalence = Equivalence(folds=gold is not None, exact=exact, normalize=normalize, no_match=no_match)
    buckets = assign_buckets(
        columns, equivalence, gold, capacity, by=by, entities=entities, owners=(owners, n)
    )
    answered = np.bincount(owners[buckets.cells != ABSTAINS], minlength=n) > 0
    buckets.require_room(answered)
    is_first = first_pairs(owners, buckets.cells) == positions(len(owners))
    edges = np.flatnonzero(is_first & (buckets.capacity[buckets.cells] > 0))
    matching = maximum_matching(
        owners[edges], buckets.cells[edges], answered.astype(np.int32), buckets.capacity
    )
    flagged, chosen = np.flatnonzero(matching.crowded_left), edges[matching.chosen]
    count = int(np.count_nonzero(answered))
    outside = count - len(np.unique(owners[edges]))
    totals = Totals(n=n, answered=count, within=len(chosen), outside=outside, flagged=len(flagged))
    return CandidateAudit(totals, flagged, chosen, owners, buckets, tuple(columns))


def cells_of(candidates: Values | NamedColumns) -> tuple[list[KeyColumn], Positions, int]:
    """Columns that hold every candidate, the row of each, and the number of rows."""
    if isinstance(candidates, np.ndarray) and candidates.ndim == 2:
        n, k = candidates.shape
        return [column_of(candidates.ravel(), "candidates")], np.repeat(positions(n), k), n
    if column_names(candidates) is not None:
        columns = list(columns_of(cast(NamedColumns, candidates)).values())
        n = len(columns[0].data)
        return columns, np.tile(positions(n), len(columns)), n
    lists = [_listed(row) for row in values_of(column_of(cast(Values, candidates), "candidates"))]
    owners = np.repeat(positions(len(lists)), list(map(len, lists)))
    return [ObjectColumn([value for row in lists for value in row])], owners, len(lists)


def _listed(row: object) -> list[object]:
    if is_blank(row):
        return []
    if isinstance(row, str | bytes) or not isinstance(row, Iterable):
        raise InputError(f"{reprlib.repr(row)} is not a list of candidates; for single answers, use audit.")
    return row if type(row) is list else values_of(column_of(row, "A row's candidates"))
