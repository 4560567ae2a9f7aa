"""The audit of one answer for each row."""

import functools
from numbers import Number
from typing import Any, cast, final

import attrs
import numpy as np
from numpy.typing import NDArray

from aether._auditing import wording
from aether._auditing.buckets import Buckets, column_of
from aether._auditing.encoding import ABSTAINS, is_blank
from aether._auditing.floors import Totals
from aether._auditing.groups import Group, RowFloors
from aether._auditing.witness import truth
from aether._errors import InputError
from aether._orbits.arrays import Positions, positions, rank_within, read_only
from aether._orbits.columns import KeyColumn, Values
from aether._orbits.grouping import fit_rows, marked_rows


def _same_sizes(a: Buckets, b: Buckets) -> bool:
    return np.array_equal(a.sizes[a.cells], b.sizes[b.cells])


@final
@attrs.frozen(repr=False)
class Audit(RowFloors):
    """What `audit` proved. A row is flagged if its answer is given too often, or is outside the gold set."""

    _buckets: Buckets = attrs.field(eq=attrs.cmp_using(_same_sizes), hash=False)
    _answers: KeyColumn = attrs.field(eq=False)

    @property
    def outside(self) -> Positions:
        """The positions of the rows whose answer is outside the gold set. Each of them is wrong."""
        return read_only(_outside(self._buckets, self._flagged))

    @property
    def abstentions(self) -> Positions:
        """The positions of the rows that give no answer."""
        return read_only(np.flatnonzero(self._buckets.cells == ABSTAINS))

    @property
    def collision(self) -> NDArray[np.float64]:
        """For each row, the share of the other rows that give its answer: a score, not a bound."""
        others = np.maximum(self._buckets.sizes[self._buckets.cells] - 1, 0)
        return read_only(others / max(self.n - 1, 1))

    @functools.cached_property
    def groups(self) -> tuple[Group, ...]:
        """The flagged rows that share an answer: largest group first, then by first row."""
        return self._groups(None)[0]

    def _groups(self, limit: int | None) -> tuple[tuple[Group, ...], int]:
        """The first `limit` groups, and the number of all."""
        cells, by = self._buckets.cells, self._buckets.by
        rows = self._flagged[self._buckets.sizes[cells[self._flagged]] > 1]
        rows = rows[np.argsort(cells[rows], kind="stable")]
        starts = np.flatnonzero(np.diff(cells[rows], prepend=-1))
        sizes = self._buckets.sizes[cells[rows[starts]]]
        order = np.lexsort((rows[starts], -sizes))[:limit]
        firsts = rows[starts[order]]
        members = (
            tuple(rows[at : at + k].tolist()) for at, k in zip(starts[order], sizes[order], strict=True)
        )
        capacities = self._buckets.capacity[cells[firsts]].tolist()
        labels = [None] * len(firsts) if by is None else by.take(firsts)
        return tuple(map(Group, self._answers.take(firsts), members, capacities, labels)), len(starts)

    def _strays(self, limit: int | None) -> tuple[list[object], int]:
        """The first `limit` answers that are never right and are given once, and the number of all."""
        alone = self._flagged[self._buckets.sizes[self._buckets.cells[self._flagged]] == 1]
        return self._answers.take(alone[:limit]), len(alone)

    def suggest(self, scores: Values) -> Positions:
        """The rows to keep of each colliding group: as many as its capacity, highest score first.

        This is a guess and proves nothing. A row without a score is never suggested; ties go to the first.
        """
        given = column_of(scores, "scores", self.n).take(self._flagged)
        scored = {row: s for row, s in zip(self._flagged.tolist(), given, strict=True) if not is_blank(s)}
        for score in scored.values():
            if not isinstance(score, Number):
                raise InputError(f"The score {score!r} is not a number; convert the scores first.")
        rows = np.array(sorted(scored, key=lambda row: cast(float, scored[row]), reverse=True), np.int64)
        cells = self._buckets.cells[rows]
        return read_only(np.sort(rows[rank_within(cells) < self._buckets.capacity[cells]]))

    def witness(self) -> tuple[Any, ...]:
        """A truth that meets the premise and makes exactly `error_floor` answers wrong.

        It shows that no higher floor can be proved, and is no guess at the real truth. An abstention gets
        None. Without gold, a wrong row gets a placeholder that equals no other value.

        >>> from aether import audit
        >>> audit(["a", "a", "z"], gold=["a", "b", "c"]).witness()
        ('a', 'b', 'c')
        """
        cells = self._buckets.cells
        capacity = self._buckets.capacity[cells]
        right = rank_within(cells) < capacity
        excess = np.flatnonzero(~right & (capacity > 0))
        right[excess] = rank_within(self._buckets.group_of(excess)) < self._buckets.duplicates
        rows = np.flatnonzero(right)
        return truth(self._buckets, cells != ABSTAINS, rows, rows, self._answers.take(rows))

    def report(self, *, top: int | None = 10, names: Values | None = None) -> str:
        """The result in plain words, with the `top` largest groups. `names` stand in for row positions."""
        labels = wording.labels(names, self.n)
        return wording.paragraphs(
            wording.findings(self, "answers", "are wrong"),
            wording.groups(*self._groups(top), labels),
            wording.strays(*self._strays(top)),
            wording.assumed(self._buckets.premise, self._totals if self._buckets.gold else None),
        )


def audit_buckets(answers: KeyColumn, buckets: Buckets) -> Audit:
    within, is_crowded = fit_rows(buckets.cells, buckets.capacity)
    is_crowded[ABSTAINS] = False
    flagged = marked_rows(buckets.cells, is_crowded)
    totals = Totals(
        n=buckets.n,
        answered=int(np.count_nonzero(buckets.cells)),
        within=within,
        outside=0 if buckets.capacity[1:].all() else len(_outside(buckets, flagged)),
        flagged=len(flagged),
        duplicates=_excused(buckets),
    )
    return Audit(totals, flagged, buckets, answers)


def _outside(buckets: Buckets, flagged: Positions) -> Positions:
    return flagged.compress(buckets.capacity[buckets.cells[flagged]] == 0)


def _excused(buckets: Buckets) -> int:
    """A tolerance that one group does not need is of no use to another."""
    if buckets.groups is None or not buckets.duplicates:
        return buckets.duplicates
    group_of_bucket = np.zeros(len(buckets.capacity), np.int32)
    group_of_bucket[buckets.cells] = buckets.group_of(positions(buckets.n))
    excess = np.maximum(buckets.sizes - buckets.capacity, 0) * (buckets.capacity > 0)
    return int(np.minimum(np.bincount(group_of_bucket, excess), buckets.duplicates).sum())
