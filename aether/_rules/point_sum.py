"""Rules that are each worth whole points, and what their totals predict."""

from __future__ import annotations

from functools import cached_property
from typing import Generic, Literal

import attrs
import numpy as np
from numpy.typing import NDArray

from aether._arrays import Doubles, Indices, Mask
from aether._errors import InputError
from aether._language.conditions import Condition, conjunction
from aether._language.features import spell
from aether._rules.layouts import Sheet
from aether._rules.model import Cap, Inputs, Model, Summaries, Y
from aether.domains._base import X
from aether.domains._batch import Codes
from aether.domains._table import Slots, encode_any

Output = Literal["label", "points", "probability"]
MOST_POINTS = 1 << 24
"""Of all rules together: every engine adds up to here exactly, even in single precision."""


@attrs.frozen
class ScoreRule:
    """`points` wherever all `conditions` hold: a number for each of the scorecard's `scored` labels.

    `counts` weighs, by label, the training rows on which it holds.
    """

    conditions: tuple[Condition, ...]
    points: tuple[int, ...]
    counts: tuple[float, ...] = ()

    @property
    def when(self) -> str:
        return conjunction(self.conditions)

    def __str__(self) -> str:
        return f"{', '.join(f'{points:+}' for points in self.points)} if {self.when}"


def awarded(points: tuple[int, ...], scored: tuple[object, ...]) -> str:
    """Points in words, with their labels if there are several."""
    if len(scored) == 1:
        return f"{points[0]:+}"
    given = sorted(zip(points, map(spell, scored), strict=True), key=lambda pair: -pair[0])
    return ", ".join(f"{number:+} {label}" for number, label in given if number) or "0"


@attrs.frozen
class Explanation(Generic[Y]):
    """Why a scorecard says `label` of one row: the `rules` that hold, and their `totals` by scored label."""

    label: Y
    rules: tuple[ScoreRule, ...]
    totals: dict[Y, int] = attrs.field(hash=False)
    probabilities: dict[Y, float] = attrs.field(hash=False)

    def __str__(self) -> str:
        scored, totals = tuple(self.totals), tuple(self.totals.values())
        subject = scored[0] if len(scored) == 1 else self.label
        verdict = f"the chance of {spell(subject)} is {self.probabilities[subject]:.1%}"
        lines = [
            *((awarded(rule.points, scored), rule.when) for rule in self.rules),
            (awarded(totals, scored), f"in all: {verdict}, and the prediction is {spell(self.label)}"),
        ]
        return str(Sheet(lines, "><"))


@attrs.frozen(repr=False, kw_only=True)
class PointSum(Model[X, Y]):
    """What a `Scorecard` holds. Its reports, exports and saved form need no more than this."""

    scored: tuple[Y, ...]
    """The labels that get points: of two labels only the event, and otherwise all."""
    rules: tuple[ScoreRule, ...]
    unit: float
    """The log odds that one point is worth."""
    offsets: tuple[float, ...]
    """A scored label's log odds are `unit * (total + offset)`; those of a label without points are 0."""
    head_starts: tuple[int, ...]
    """The prediction is the first label with the greatest `total + head start`; the event needs over 0."""
    counts: tuple[float, ...] = ()
    """The weight of each label in training."""
    usual_totals: tuple[int, int] = (0, 0)
    """The least and the greatest total in training."""
    capped: Cap | None = None
    notes: tuple[str, ...] = ()

    def __attrs_post_init__(self) -> None:
        is_one_of_two = len(self.labels) == 2 and self.scored in (self.labels[:1], self.labels[1:])
        if not (is_one_of_two or (len(self.labels) not in (0, 2) and self.scored == self.labels)):
            raise InputError(f"scored is {self.scored!r}; give one of two labels, or else all the labels")
        points = [self.head_starts, *(rule.points for rule in self.rules)]
        if any(len(each) != len(self.scored) for each in (self.offsets, *points)):
            raise InputError("points, offsets and head starts need one number for each scored label")
        if not {len(self.counts), *(len(rule.counts) for rule in self.rules)} <= {0, len(self.labels)}:
            raise InputError("counts need one number for each label, or none")
        if not all(type(number) is int for each in points for number in each):
            raise InputError("points and head starts must be whole numbers, of type int")
        if sum(max(map(abs, each)) for each in points) > MOST_POINTS:
            raise InputError(f"the points add up to more than the limit of {MOST_POINTS:,}")
        if not (0 < self.unit <= MOST_POINTS and all(abs(each) <= MOST_POINTS for each in self.offsets)):
            raise InputError(f"unit must be above 0, and neither it nor an offset beyond {MOST_POINTS:,}")

    @property
    def is_binary(self) -> bool:
        """Whether there are two labels, so that a row has one total."""
        return len(self.labels) == 2

    @property
    def threshold(self) -> int | None:
        """With two labels, the least total that predicts the event."""
        return 1 - self.head_starts[0] if self.is_binary else None

    @property
    def _conjunctions(self) -> list[tuple[Condition, ...]]:
        return [rule.conditions for rule in self.rules]

    @cached_property
    def _points(self) -> NDArray[np.int32]:
        return np.array([rule.points for rule in self.rules], np.int32).reshape(-1, len(self.scored))

    def _totals(self, holds: Mask) -> Summaries:
        return (holds.T.astype(np.float32) @ self._points.astype(np.float32)).astype(np.int32)

    def _decide(self, slots: Slots | Codes) -> Summaries:
        return self._tester.totals(slots, self._points)

    def _codes_of(self, summaries: Summaries) -> Indices:
        if self.threshold is None:
            return np.asarray((summaries + np.array(self.head_starts)).argmax(axis=1))
        return np.asarray((summaries[:, 0] >= self.threshold) == (self.scored[0] == self.labels[1]), np.int64)

    def _chances_of(self, summaries: Summaries) -> Doubles:
        logits = np.zeros((len(self.labels), len(summaries)))
        logits[list(map(self.labels.index, self.scored))] = self.unit * (summaries + self.offsets).T
        odds = np.exp(logits - logits.max(axis=0))
        return np.ascontiguousarray((odds / odds.sum(axis=0)).T)

    def points(self, inputs: Inputs) -> NDArray[np.int32]:
        """Each input's total. With more than two labels it is a row, with a column for each."""
        totals = self._summaries(inputs)
        return totals[:, 0] if self.is_binary else totals

    def risk_table(self) -> dict[int, float]:
        """With two labels, the chance of the event at each total within the range of training."""
        if not self.is_binary:
            raise InputError(f"with {len(self.labels)} labels a row has several totals; use probabilities()")
        totals = np.arange(self.usual_totals[0], self.usual_totals[1] + 1, dtype=np.int32)
        risks = self._chances_of(totals[:, None])[:, self.labels.index(self.scored[0])]
        return dict(zip(totals.tolist(), risks.tolist(), strict=True))

    def explain(self, x: X) -> Explanation[Y]:
        """The points of one value, or of one row given as a mapping."""
        holds = self._tester.holdings(encode_any(self.domain, [x], self._needed))
        totals = self._totals(holds)
        return Explanation(
            self._labels_of(totals)[0],
            tuple(rule for rule, held in zip(self.rules, holds[:, 0], strict=True) if held),
            dict(zip(self.scored, totals[0].tolist(), strict=True)),
            dict(zip(self.labels, self._chances_of(totals)[0].tolist(), strict=True)),
        )
