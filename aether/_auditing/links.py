"""The audit of a list of links between two sets of records."""

from typing import Any, final

import attrs
import numpy as np

from aether._auditing import wording
from aether._auditing.answers import Audit, audit_buckets
from aether._auditing.buckets import Capacity, assign_buckets, at_most, column_of
from aether._auditing.encoding import ABSTAINS, Equivalence, Normalizer
from aether._auditing.floors import Totals
from aether._auditing.groups import Group, RowFloors
from aether._auditing.matching import maximum_matching
from aether._orbits.arrays import SAME_CONTENT, Positions, positions, read_only
from aether._orbits.columns import Values, values_of
from aether._orbits.partition import first_pairs


@final
@attrs.frozen(repr=False)
class LinkAudit(RowFloors):
    """What `audit_links` proved. A link that is listed again counts once, at its first row.

    A link is flagged if one of its ends has too many links.
    """

    repeated: int  # the rows that list an earlier link again
    _chosen: Positions = attrs.field(eq=SAME_CONTENT, hash=False)
    _sides: tuple[Audit, Audit] = attrs.field(eq=False)  # each end of the links, as answers
    _assumption: str = attrs.field(eq=False)

    @property
    def abstained(self) -> int:
        """The rows that lack an end."""
        return self.n - self.answered - self.repeated

    @property
    def left_groups(self) -> tuple[Group, ...]:
        """The records on the left that have too many links, most first. `rows` are their links."""
        return self._sides[0].groups

    @property
    def right_groups(self) -> tuple[Group, ...]:
        """The same for the records on the right."""
        return self._sides[1].groups

    @property
    def ends(self) -> tuple[list[Any], list[Any]]:
        """The left and the right record of every row."""
        left, right = self._sides
        return values_of(left._answers), values_of(right._answers)

    def witness(self) -> Positions:
        """The positions of links that can all be true together, leaving exactly `error_floor` false."""
        return read_only(self._chosen)

    def report(self, *, top: int | None = 10, names: Values | None = None) -> str:
        """The result in plain words, with the `top` records of each side that have the most links.

        A link is shown by the record at its other end, or by its entry in `names`.
        """
        labels = wording.labels(names, self.n)
        repeats = f"Links listed again, and counted once: {self.repeated:,}." if self.repeated else ""
        crowded = []
        for side, each, others in zip(("left", "right"), self._sides, reversed(self.ends), strict=True):
            crowded += [
                wording.groups(
                    *each._groups(top),
                    labels or others,
                    title=f"Records on the {side} with too many links",
                    size="links",
                    value="record",
                    members="which links" if labels else "linked to",
                ),
                wording.strays(*each._strays(top), f"Records on the {side} that may have no link"),
            ]
        return wording.paragraphs(
            wording.findings(
                self, "links", "are false", repeats, outside="To a record that may have no link"
            ),
            *crowded,
            wording.assumed(self._assumption),
        )


def audit_links(
    left: Values,
    right: Values,
    *,
    left_capacity: Capacity = 1,
    right_capacity: Capacity = 1,
    no_match: object = (),
    by: Values | None = None,
    normalize: Normalizer | None = None,
    exact: bool = False,
) -> LinkAudit:
    """Prove a minimum of false links, if each record has at most its capacity of true ones.

    Row i links `left[i]` to `right[i]`. The two sides are different sets, even where they use the same
    names. The rest is as in `audit`.

    >>> audit_links(["a1", "a2", "a1"], ["b1", "b1", "b2"]).error_floor
    1
    """
    equivalence = Equivalence(exact=exact, normalize=normalize, no_match=no_match)
    n = len((first := column_of(left, "left")).data)
    columns = first, column_of(right, "right", n)
    labels = None if by is None else column_of(by, "by", n)
    a = assign_buckets(columns[:1], equivalence, capacity=left_capacity, by=labels)
    b = assign_buckets(columns[1:], equivalence, capacity=right_capacity, by=labels)
    complete = (a.cells != ABSTAINS) & (b.cells != ABSTAINS)
    is_link = complete & (first_pairs(a.cells, b.cells) == positions(n))
    links = np.flatnonzero(is_link)
    chosen = links[maximum_matching(a.cells[links], b.cells[links], a.capacity, b.capacity).chosen]
    on_left, on_right = (
        audit_buckets(column, attrs.evolve(side, cells=np.where(is_link, side.cells, ABSTAINS)))
        for column, side in zip(columns, (a, b), strict=True)
    )
    flagged = np.union1d(on_left.flagged, on_right.flagged)
    outside = len(np.union1d(on_left.outside, on_right.outside))
    totals = Totals(n=n, answered=len(links), within=len(chosen), outside=outside, flagged=len(flagged))
    assumption = (
        f"{'' if by is None else 'within each group, '}a record on the left has "
        f"{at_most(left_capacity, 'true link')}, and one on the right "
        f"{at_most(right_capacity, 'true link')}. {equivalence.words}"
    )
    repeated = int(np.count_nonzero(complete)) - len(links)
    return LinkAudit(totals, flagged, repeated, chosen, (on_left, on_right), assumption)
