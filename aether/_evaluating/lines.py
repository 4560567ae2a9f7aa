"""Each line of a model, with its coverage and rate in training and on other rows."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence

import attrs
import numpy as np

from aether._language.conditions import Condition
from aether._models.scorecard import AnyModel, Scorecard
from aether._rules import scorecard_report
from aether._rules.report import rated_label, report_of

# A share has moved if chance would hardly move it so far, and the move is also large enough to matter.
_STANDARD_ERRORS = 4
_LARGE_MOVE, _SMALL_MOVE, _LARGE_RATIO = 0.05, 0.01, 2
_FEWEST_EXPECTED = 5


def has_moved(part: float, whole: float, new_part: float, new_whole: float) -> bool:
    if not (whole and new_whole):
        return False
    before, after, both = part / whole, new_part / new_whole, (part + new_part) / (whole + new_whole)
    move = abs(after - before)
    # A few rows where less than one was expected are many standard errors, and yet no surprise.
    error = math.sqrt(both * (1 - both) * (1 / whole + 1 / new_whole))
    is_sure = move > _STANDARD_ERRORS * error and move * min(whole, new_whole) >= _FEWEST_EXPECTED
    is_multiplied = max(before, after) > _LARGE_RATIO * min(before, after)
    return is_sure and (move >= _LARGE_MOVE or (move >= _SMALL_MOVE and is_multiplied))


@attrs.frozen
class Coverage:
    """Of `total` rows, a line has `rows`, and `events` of those have its label."""

    rows: float
    events: float
    total: float

    @property
    def share(self) -> float:
        return self.rows / self.total

    @property
    def rate(self) -> float | None:
        return self.events / self.rows if self.rows else None


@attrs.frozen
class Line:
    """A rule; or, with `number` 0, the default or the start. Rates are those of `label`.

    A rule of a list has the rows that it decides, and a rule of a scorecard all those on which it holds.
    """

    number: int
    text: str
    conditions: tuple[Condition, ...]
    label: Hashable
    trained: Coverage | None
    tested: Coverage | None

    @property
    def coverage_moved(self) -> bool:
        before, after = self.trained, self.tested
        return bool(before and after and has_moved(before.rows, before.total, after.rows, after.total))

    @property
    def rate_moved(self) -> bool:
        before, after = self.trained, self.tested
        return bool(before and after and has_moved(before.events, before.rows, after.events, after.rows))


def training_counts(model: AnyModel) -> tuple[list[tuple[float, ...]], float]:
    """By label, for the default or start and then each rule; and the weight of all rows."""
    if isinstance(model, Scorecard):
        return [model.counts, *(rule.counts for rule in model.rules)], sum(model.counts)
    every = [model.default_counts, *(rule.counts for rule in model.rules)]
    return every, sum(map(sum, every))


def event_of(model: AnyModel) -> int | None:
    """Of two labels, the position of the one that a printed model gives the rate of."""
    if len(model.labels) != 2:
        return None
    return model.labels.index(model.scored[0]) if isinstance(model, Scorecard) else rated_label(model)


def _printed(model: AnyModel) -> list[tuple[int, str, int]]:
    """In the order of printing: each line's number, its words, and the label that it speaks for."""
    if isinstance(model, Scorecard):
        favoured = [int(np.argmax(each)) for each in (model.head_starts, *(r.points for r in model.rules))]
        return list(zip(range(len(favoured)), scorecard_report.sentences(model), favoured, strict=True))
    numbers, codes = range(len(model.rules), -1, -1), model._label_codes().tolist()
    return [(n, text, codes[n - 1]) for n, text in zip(numbers, report_of(model).sentences, strict=True)]


def lines_of(model: AnyModel, tested: Sequence[Sequence[float]] = (), total: float = 0) -> tuple[Line, ...]:
    """`tested` has weights by label as `training_counts` has, of `total` other rows."""
    (trained, trained_total), event = training_counts(model), event_of(model)

    def line(number: int, text: str, own: int) -> Line:
        label = own if event is None else event
        before = (
            Coverage(sum(counts), counts[label], trained_total)
            if (counts := trained[number]) and trained_total
            else None
        )
        after = Coverage(sum(tested[number]), tested[number][label], total) if total else None
        conditions = model.rules[number - 1].conditions if number else ()
        return Line(number, text, conditions, model.labels[label], before, after)

    return tuple(line(*printed) for printed in _printed(model))
