"""The audit of several columns of answers to the same rows: prompts, paraphrases or models."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, final

import attrs
import numpy as np

from aether._auditing import wording
from aether._auditing.answers import Audit, audit_buckets
from aether._auditing.buckets import Capacity, Gold, assign_buckets
from aether._auditing.encoding import ABSTAINS, Equivalence, Normalizer
from aether._auditing.floors import Floors, Totals
from aether._auditing.frames import NamedColumns, columns_of
from aether._auditing.matching import maximum_weight
from aether._orbits.arrays import positions
from aether._orbits.bounds import join_recovery_bound
from aether._orbits.columns import Values
from aether._orbits.partition import first_pairs
from aether._orbits.ratio import Ratio


@final
@attrs.frozen(repr=False)
class ColumnsAudit:
    """What `audit_columns` proved. `str` of it is a report in plain words."""

    n: int
    joint_floor: int  # the fewest wrong answers in all columns together, under one truth
    recovery_ceiling: Ratio | None  # the largest share of rows that all their answers can tell apart
    _audits: tuple[tuple[object, Audit], ...]
    _premise: str = attrs.field(eq=False)

    @property
    def audits(self) -> Mapping[Any, Audit]:
        """The audit of each column on its own."""
        return MappingProxyType(dict(self._audits))

    @property
    def ranking(self) -> tuple[Any, ...]:
        """The columns from the lowest floor to the highest. A lower floor does not prove a better column."""
        ranked = sorted(self._audits, key=lambda pair: (pair[1].error_floor, pair[1].abstained, str(pair[0])))
        return tuple(name for name, _ in ranked)

    def __repr__(self) -> str:
        return f"ColumnsAudit(n={self.n}, joint_floor={self.joint_floor})"

    def __str__(self) -> str:
        audits = self.audits
        ranked: dict[object, Floors] = {name: audits[name] for name in self.ranking}
        return wording.paragraphs(
            *wording.comparison(ranked, self.joint_floor, self.recovery_ceiling),
            wording.assumed(self._premise),
        )


def audit_columns(
    columns: NamedColumns,
    gold: Gold | None = None,
    capacity: Capacity = 1,
    *,
    no_match: object = (),
    by: Values | None = None,
    entities: Values | None = None,
    normalize: Normalizer | None = None,
    exact: bool = False,
) -> ColumnsAudit:
    """Audit each column of a frame or mapping, and all of them together. The rest is as in `audit`.

    One truth has to serve every column, so their disagreements prove errors that none shows alone:

    >>> result = audit_columns({"terse": ["a", "b"], "polite": ["b", "a"]})
    >>> result.audits["terse"].error_floor, result.audits["polite"].error_floor, result.joint_floor
    (0, 0, 2)
    """
    named = columns_of(columns)
    parts = list(named.values())
    n = len(parts[0].data)
    owners = np.tile(positions(n), len(parts))
    equivalence = Equivalence(folds=gold is not None, exact=exact, normalize=normalize, no_match=no_match)
    buckets = assign_buckets(parts, equivalence, gold, capacity, by=by, entities=entities, owners=(owners, n))
    cells, codes = buckets.cells.reshape(len(parts), n), buckets.codes.reshape(len(parts), n)
    buckets.require_room((cells != ABSTAINS).any(axis=0))
    audits = [
        audit_buckets(part, attrs.evolve(buckets, cells=cells[at], codes=codes[at]))
        for at, part in enumerate(parts)
    ]

    votes = np.bincount(first_pairs(owners, buckets.cells), buckets.capacity[buckets.cells] > 0).astype(
        np.int64
    )
    edges = np.flatnonzero(votes)
    within = maximum_weight(owners[edges], buckets.cells[edges], votes[edges], n, buckets.capacity)
    answered = sum(each.answered for each in audits)
    joint = Totals(
        n=len(owners), answered=answered, within=within, outside=answered - int(votes.sum()), flagged=0
    )

    # A decoder sees the row's group, and sees that a column abstained.
    blocks = buckets.group_of(positions(n))
    for column in codes:
        blocks = first_pairs(blocks, column)
    ceiling = join_recovery_bound(n, int(np.count_nonzero(blocks == positions(n))))
    return ColumnsAudit(
        n, joint.error_floor, ceiling, tuple(zip(named, audits, strict=True)), buckets.premise
    )
