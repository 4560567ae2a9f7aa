"""What `resolve` chose, and which of its choices deserve a second look."""

import functools
import math
from typing import Any, final

import attrs
import numpy as np

from aether._arrays import Doubles, Mask
from aether._auditing import wording
from aether._auditing.resolving.candidates import Candidates
from aether._auditing.resolving.graph import NO_RECORD, Assignment, Graph, Records
from aether._orbits.arrays import SAME_CONTENT, Positions, positions, read_only
from aether._orbits.columns import KeyColumn
from aether._words import counted

_CAUTION = (
    "Not proved: that any kept pair is right. The scores alone chose them. An audit of the kept pairs has "
    "the floor 0 however many are wrong, because they were chosen not to collide."
)


@attrs.frozen
class Change:
    """A record on the left that did not get its best candidate."""

    left: Any
    best: Any  # the best candidate that it did not get
    best_score: float
    kept: Any  # what it got instead, or None
    kept_score: float | None
    by: Any = None


@final
@attrs.frozen(repr=False)
class Resolution:
    """What `resolve` chose. `str` of it is a report in plain words."""

    n: int  # the candidate pairs that were given
    _kept: Positions = attrs.field(eq=SAME_CONTENT, hash=False)
    _candidates: Candidates = attrs.field(eq=False)
    _by: KeyColumn | None = attrs.field(eq=False)
    _left: Records = attrs.field(eq=False)
    _graph: Graph = attrs.field(eq=False)
    _assignment: Assignment = attrs.field(eq=False)
    _left_out: str = attrs.field(eq=False)  # words for the pairs that could not be chosen

    @property
    def kept(self) -> Positions:
        """The positions of the chosen pairs, in rising order. A table's cells are counted row after row."""
        return read_only(self._kept)

    @property
    def pairs(self) -> list[tuple[Any, Any]]:
        """The left and the right record of each kept pair."""
        left, right = self._candidates.left, self._candidates.right
        return list(zip(left.take(self._kept), right.take(self._kept), strict=True))

    @property
    def scores(self) -> Doubles:
        """The score of each kept pair."""
        return self._candidates.scores[self._kept]

    @property
    def total(self) -> float:
        """The sum of the kept scores."""
        return math.fsum(self.scores.tolist())

    @property
    def unmatched(self) -> list[Any]:
        """The records on the left that are in no kept pair."""
        return self._candidates.left.take(self._unmatched_pairs())

    @property
    def changed(self) -> tuple[Change, ...]:
        """The records on the left that lost their best candidate to others, the greatest loss first."""
        return self._changes(None)

    @property
    def substitutes(self) -> Positions:
        """The positions of the kept pairs that stand in for a better candidate of their left record."""
        kept = self._displaced[1]
        return np.sort(kept[kept >= 0])

    @property
    def margins(self) -> Doubles:
        """For each kept pair, how much worse the best total would be without it. 0 is a tie.

        They are found when first asked for. See `margin_is_exact`.
        """
        return read_only(self._margins[0])

    @property
    def margin_is_exact(self) -> Mask:
        """False where the search through a large tangle of pairs was cut short, leaving a lower bound."""
        return read_only(self._margins[1])

    @functools.cached_property
    def _margins(self) -> tuple[Doubles, Mask]:
        from aether._auditing.resolving.assignment import margins

        graph, kept = self._graph, self._assignment.kept
        (weights, is_exact), records = margins(graph, self._assignment), graph.left[kept]
        if graph.bonus is not None:
            weights[weights > graph.bonus[records] / 2] = np.inf  # there would be one pair fewer
        order, units = np.argsort(graph.pairs[kept]), graph.units[records]
        # Dividing by a whole power of ten gives the float nearest to the decimal.
        return np.where(units < 1, weights / np.rint(1 / units), weights * units)[order], is_exact[order]

    def _unmatched_pairs(self) -> Positions:
        """The first pair of each record on the left that is in no kept one."""
        records = self._left.of_pair
        lone = np.flatnonzero(~np.isin(records, records[self._kept]) & (records != NO_RECORD))
        return np.sort(lone[np.unique(records[lone], return_index=True)[1]])

    @functools.cached_property
    def _displaced(self) -> tuple[Positions, Positions]:
        """For each change, the best pair that its record lost, and the worst that it kept or else -1."""
        graph, kept = self._graph, self._assignment.kept
        n = len(graph.left_capacity)

        def best_edges(among: Mask, weights: Doubles) -> Positions:
            edges, tops = positions(len(kept))[among], np.full(n, -np.inf)
            np.maximum.at(tops, graph.left[edges], weights[edges])
            edges = edges[weights[edges] == tops[graph.left[edges]]]
            best = np.full(n, -1)
            np.maximum.at(best, graph.left[edges], edges)
            return best

        lost, worst = best_edges(~kept, graph.weights), best_edges(kept, -graph.weights)
        worst[np.bincount(graph.left[kept], minlength=n) < graph.left_capacity] = -1
        lost, worst = lost[lost >= 0], worst[lost >= 0]
        loss = graph.weights[lost] - np.where(worst < 0, 0, graph.weights[worst])
        loss *= graph.units[graph.left[lost]]
        order = np.argsort(-loss, kind="stable")[: np.count_nonzero(loss > 0)]
        return graph.pairs[lost[order]], np.where(worst < 0, -1, graph.pairs[worst])[order]

    def _changes(self, limit: int | None) -> tuple[Change, ...]:
        lost, kept = (pairs[:limit] for pairs in self._displaced)
        left, right, scores = self._candidates.left, self._candidates.right, self._candidates.scores
        others = np.maximum(kept, 0)
        instead, gained = (
            [value if pair >= 0 else None for pair, value in zip(kept.tolist(), values, strict=True)]
            for values in (right.take(others), scores[others].tolist())
        )
        best, groups = (right.take(lost), scores[lost].tolist()), self._groups(lost)
        return tuple(map(Change, left.take(lost), *best, instead, gained, groups))

    def _groups(self, pairs: Positions) -> list[object]:
        return [None] * len(pairs) if self._by is None else self._by.take(self._candidates.left.rows[pairs])

    def report(self, *, top: int | None = 10) -> str:
        """The result in plain words, with the `top` greatest changes and closest choices."""
        records, changed = len(self._left.capacity), len(self._displaced[0])
        matched = len(np.unique(self._left.of_pair[self._kept]))
        return wording.paragraphs(
            wording.wrap(
                f"Kept {len(self._kept):,} of {counted(self.n, 'candidate pair')},",
                f"with a total of {_number(self.total)}. No other choice has a better one.",
                self._left_out,
            )
            + f"\nRecords on the left: {matched:,} matched, {records - matched:,} unmatched."
            + f"\nRecords that did not get their best candidate: {changed:,}.",
            self._changes_table(top, changed),
            self._closest_table(top),
            wording.wrap(_CAUTION),
        )

    def _changes_table(self, top: int | None, total: int) -> str:
        changes = self._changes(top)
        columns = {
            "left": [wording.name(each.left) for each in changes],
            "group": ["" if each.by is None else wording.name(each.by) for each in changes],
            "best candidate": [f"{wording.name(e.best)} ({_number(e.best_score)})" for e in changes],
            "kept instead": [
                "none" if e.kept_score is None else f"{wording.name(e.kept)} ({_number(e.kept_score)})"
                for e in changes
            ],
        }
        return wording.table("Changed, greatest loss first", columns, total)

    def _closest_table(self, top: int | None) -> str:
        margins, is_exact = self._margins
        by_ids = np.searchsorted(self._kept, self._graph.pairs[self._assignment.kept])
        closest = by_ids[np.argsort(margins[by_ids], kind="stable")[:top]]
        pairs = self._kept[closest]
        columns = {
            "margin": [_margin(margins[at], is_exact[at]) for at in closest],
            "left": list(map(wording.name, self._candidates.left.take(pairs))),
            "right": list(map(wording.name, self._candidates.right.take(pairs))),
            "group": ["" if by is None else wording.name(by) for by in self._groups(pairs)],
            "score": list(map(_number, self._candidates.scores[pairs])),
        }
        title = "Closest choices (the margin is what the total would lose without that pair)"
        return wording.table(title, columns, len(margins), right={"margin", "score"})

    def __str__(self) -> str:
        return self.report()

    def __repr__(self) -> str:
        return f"Resolution(n={self.n}, kept={len(self._kept)}, total={self.total:.6g})"


def _number(value: float) -> str:
    return f"{value:,.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:,.6g}"


def _margin(margin: float, is_exact: bool) -> str:
    if not is_exact:
        return f"≥ {_number(margin)}"
    return {0.0: "tie", math.inf: "a pair"}.get(margin) or _number(margin)
