"""What an audit in an engine returns: the same floors, with counts in place of row positions."""

import reprlib
from typing import final

import attrs

from aether._auditing import wording
from aether._auditing.floors import Floors
from aether._auditing.in_engine.counting import GroupCount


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
    _premise: wording.Premise = attrs.field(eq=False)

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
            wording.verdict(self, "answers", "are wrong"),
            wording.flagged(self, self.flagged_count, self.outside_count),
            self._groups(),
            wording.caveats(self._premise, nothing_matches=0 < self.answered == self.outside_count),
        )

    def _groups(self) -> str:
        if not self.groups:
            return ""
        width = max(len(f"{self.groups[0].size:,}"), len("rows"))
        lines = ["Colliding groups, largest first:", f"  {'rows':>{width}}  allowed  answer, as compared"]
        for group in self.groups:
            label = "" if group.by is None else f" in {reprlib.repr(group.by)}"
            lines.append(
                f"  {group.size:>{width},}  {group.capacity:>7,}  {reprlib.repr(group.value)}{label}"
            )
        if rest := self.group_count - len(self.groups):
            lines.append(f"  … and {rest:,} more")
        return "\n".join(lines)
