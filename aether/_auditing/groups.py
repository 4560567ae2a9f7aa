"""What the results of audits share: the flagged rows, and the collisions among them."""

from typing import Any

import attrs

from aether._auditing.floors import Floors
from aether._orbits.arrays import SAME_CONTENT, Positions, read_only
from aether._orbits.columns import Values


@attrs.frozen
class Group:
    """Rows that give one answer, more of them than it may be right for."""

    value: Any  # as the first of them spells it
    rows: tuple[int, ...]
    capacity: int  # 0 if the answer is outside the gold set
    by: Any = None  # the rows' label, in an audit by group

    @property
    def size(self) -> int:
        return len(self.rows)


@attrs.frozen
class GroupCount:
    """An answer that more rows give than it may be right for."""

    value: Any  # as it is compared
    size: int
    capacity: int  # 0 if the answer is outside the gold set
    by: Any = None


@attrs.frozen(repr=False)
class RowFloors(Floors):
    """The floors of an audit in memory, which knows the rows. `str` of it is a report in plain words."""

    _flagged: Positions = attrs.field(eq=SAME_CONTENT, hash=False)

    @property
    def flagged(self) -> Positions:
        """The positions of the rows that the proved errors lie among."""
        return read_only(self._flagged)

    def report(self, *, top: int | None = 10, names: Values | None = None) -> str:
        raise NotImplementedError

    def __str__(self) -> str:
        return self.report()
