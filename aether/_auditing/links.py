"""The audit of a list of links between two sets of records."""

from collections.abc import Callable
from typing import Any, final

import attrs
import numpy as np

from aether._auditing import wording
from aether._auditing.buckets import Capacity, assign_buckets, column_of
from aether._auditing.encoding import ABSTAINS, Equivalence
from aether._auditing.floors import Floors, Totals
from aether._auditing.matching import maximum_matching
from aether._orbits.arrays import SAME_CONTENT, Positions, positions, read_only
from aether._orbits.columns import Values
from aether._orbits.partition import first_pairs


@final
@attrs.frozen(repr=False)
class LinkAudit(Floors):
    """What `audit_links` proved. A link that is listed again counts once, at its first row."""

    repeated: int  # the rows that list an earlier link again
    _flagged: Positions = attrs.field(eq=SAME_CONTENT, hash=False)
    _chosen: Positions = attrs.field(eq=SAME_CONTENT, hash=False)
    _assumption: str = attrs.field(eq=False)

    @property
    def abstained(self) -> int:
        """The rows that lack an end."""
        return self.n - self.answered - self.repeated

    @property
    def flagged(self) -> Positions:
        """The positions of the links that have an end with too many links."""
        return read_only(self._flagged)

    def witness(self) -> Positions:
        """The positions of links that can all be true together, leaving exactly `error_floor` false."""
        return read_only(self._chosen)

    def report(self, *, top: int | None = 10, names: Values | None = None) -> str:
        """The result in plain words, with the first `top` flagged rows. `names` stand in for positions."""
        labels = wording.labels(names, self.n)
        repeats = f"Links listed again, and counted once: {self.repeated:,}." * bool(self.repeated)
        return wording.paragraphs(
            wording.verdict(self, "links", "are false", repeats),
            wording.flagged(self, len(self._flagged)),
            wording.rows("Links with an end that has too many", self._flagged, top, labels),
            wording.assumed(self._assumption),
        )

    def __str__(self) -> str:
        return self.report()


def audit_links(
    left: Values,
    right: Values,
    *,
    left_capacity: Capacity = 1,
    right_capacity: Capacity = 1,
    no_match: Any = (),
    by: Values | None = None,
    normalize: Callable[[Any], Any] | None = None,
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
    labels = None if by is None else column_of(by, "by", n)
    a = assign_buckets([first], n, equivalence, capacity=left_capacity, by=labels)
    b = assign_buckets([column_of(right, "right", n)], n, equivalence, capacity=right_capacity, by=labels)
    complete = (a.cells != ABSTAINS) & (b.cells != ABSTAINS)
    links = np.flatnonzero(complete & (first_pairs(a.cells, b.cells) == positions(n)))
    ends = [(side.cells[links], side.capacity) for side in (a, b)]
    chosen = links[maximum_matching(ends[0][0], ends[1][0], a.capacity, b.capacity).chosen]
    crowded = [np.bincount(cells)[cells] > capacity[cells] for cells, capacity in ends]
    barred = [capacity[cells] == 0 for cells, capacity in ends]
    flagged, outside = links[crowded[0] | crowded[1]], int(np.count_nonzero(barred[0] | barred[1]))
    totals = Totals(n=n, answered=len(links), within=len(chosen), outside=outside, flagged=len(flagged))
    assumption = (
        f"{'within each group, ' * (by is not None)}a record on the left has "
        f"{wording.at_most(left_capacity, 'true link')}, and one on the right "
        f"{wording.at_most(right_capacity, 'true link')}. {wording.compared(equivalence)}"
    )
    return LinkAudit(totals, int(np.count_nonzero(complete)) - len(links), flagged, chosen, assumption)
