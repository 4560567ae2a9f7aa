"""What an audit in an engine returns: the same floors, with counts in place of row positions."""

from typing import final

import attrs

from aether._auditing import wording
from aether._auditing.floors import Floors
from aether._auditing.groups import GroupCount


@final
@attrs.frozen(repr=False)
class TableAudit(Floors):
    """What `audit_table` proved. `str` of it is a report in plain words."""

    groups: tuple[GroupCount, ...]
    """The largest colliding groups, largest first."""
    group_count: int
    """The number of all colliding groups."""
    notes: tuple[str, ...]
    """What was skipped or assumed in reading a file."""
    _premise: str = attrs.field(eq=False)

    @property
    def flagged_count(self) -> int:
        """The rows whose answer is given too often, or is outside the gold set."""
        return self._totals.flagged

    @property
    def outside_count(self) -> int:
        """The rows whose answer is outside the gold set. Each of them is wrong."""
        return self._totals.outside

    def __str__(self) -> str:
        return wording.paragraphs(
            wording.findings(self, "answers", "are wrong"),
            wording.groups(self.groups, self.group_count, value="answer, as compared"),
            wording.assumed(self._premise, self._totals),
        )
