"""A collision, as an audit in memory gives it and as an engine does."""

from typing import Any

import attrs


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
