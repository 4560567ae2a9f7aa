"""From grouped counts to floors. This step sees no answers, so any engine can supply the counts."""

import attrs

from aether._errors import InputError, PremiseError
from aether._orbits.bounds import capacity_error_bound, flagged_precision_bound, flagged_recall_bound
from aether._orbits.ratio import Ratio


@attrs.frozen(kw_only=True)
class Totals:
    """Sums over the answers v, where k_v rows give v and it may be right for c_v rows."""

    n: int  # all rows, abstentions included
    answered: int  # Σ k_v
    within: int  # Σ min(k_v, c_v)
    outside: int  # Σ k_v where c_v = 0
    flagged: int  # Σ k_v where k_v > c_v
    duplicates: int = 0  # rows that may be right beyond their answer's capacity

    @property
    def all_outside(self) -> bool:
        return 0 < self.answered == self.outside

    @property
    def error_floor(self) -> int:
        floor = capacity_error_bound(self.answered, self.within, self.outside, self.duplicates)
        if floor is None:
            raise InputError(f"No answers have the counts {self}; check the query that made them.")
        return floor


@attrs.frozen(repr=False)
class Floors:
    """What every audit proves."""

    _totals: Totals

    @property
    def n(self) -> int:
        """The number of rows."""
        return self._totals.n

    @property
    def answered(self) -> int:
        """The rows that give an answer. The floors speak of these alone."""
        return self._totals.answered

    @property
    def abstained(self) -> int:
        """The rows that are missing, blank or a no-match word. They are neither right nor wrong."""
        return self.n - self.answered

    @property
    def error_floor(self) -> int:
        """At least this many answers are wrong, all of them in flagged rows."""
        return self._totals.error_floor

    @property
    def precision_floor(self) -> Ratio | None:
        """At least this share of the flagged rows is wrong. None if no row is flagged."""
        return flagged_precision_bound(self.error_floor, self._totals.flagged)

    @property
    def recall_floor(self) -> Ratio | None:
        """At least this share of the wrong answers is flagged. None if there may be no wrong answer."""
        errors = self.error_floor
        return flagged_recall_bound(errors, self._totals.flagged, self.answered) if errors else None

    def __repr__(self) -> str:
        return f"{type(self).__name__}(n={self.n}, error_floor={self.error_floor})"


def require_filled(entries: int, blanks: int, n: int) -> None:
    """Refuse a gold set in which a blank may stand for the right answer of one of the `n` rows."""
    if blanks and entries < n:
        raise PremiseError(
            f"The gold set is blank in {blanks:,} of {entries + blanks:,} places, so an answer outside it "
            "may still be right. Fill them in, with a no-match word where there is no right answer, or "
            "audit without gold."
        )


def require_room(answered: int, room: int, duplicates: int = 0, where: str = "") -> None:
    """Refuse a gold set whose capacities, `room` in all, cannot give each answered row a right answer."""
    if answered > (room + duplicates if room else 0):
        raise PremiseError(
            f"The gold set has right answers for {room:,} rows, but {answered:,} rows are answered{where}, "
            "so it is incomplete or its values are shared. Add the missing values, or raise the capacity."
        )
