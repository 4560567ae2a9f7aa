"""Accuracy on rows that the learner did not see."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from itertools import islice
from typing import Any

import attrs
import numpy as np

from aether._language.features import spell
from aether._learning.learn import plan_of
from aether._rules.certificate import Certificate
from aether._search.examples import settled
from aether._tables.copies import natural_share
from aether._tables.preparing import Prepared
from aether.domains._base import Codes

FOLDS = 5
_MOST_LABELS_SHOWN = 30
_MOST_ROWS_FOR_EVERY_FOLD = 20_000


def _percent(share: float) -> str:
    """100% is kept for no mistake at all."""
    return f"{share if share == 1 else min(share, 0.999):.1%}"


@attrs.frozen
class HeldOut:
    """By label: how many held-out `rows` had it, and how many of those were predicted `right`."""

    method: str
    rows: Mapping[Hashable, float]
    right: Mapping[Hashable, float]

    @property
    def accuracy(self) -> float:
        return sum(self.right.values()) / sum(self.rows.values())

    @property
    def majority(self) -> Hashable:
        return max(self.rows, key=self.rows.__getitem__)

    @property
    def baseline(self) -> float:
        return self.rows[self.majority] / sum(self.rows.values())

    def as_json(self) -> dict[str, object]:
        classes = [
            {"label": label, "rows": rows, "accuracy": self.right[label] / rows}
            for label, rows in self.rows.items()
        ]
        return {
            "method": self.method,
            "accuracy": self.accuracy,
            "baseline": self.baseline,
            "classes": classes,
        }

    def __str__(self) -> str:
        common = set(sorted(self.rows, key=self.rows.__getitem__, reverse=True)[:_MOST_LABELS_SHOWN])
        shown = {label: rows for label, rows in self.rows.items() if label in common}
        width, more = max(len(spell(label)) for label in shown), len(self.rows) - len(shown)
        return "\n".join(
            [
                f"Held-out accuracy: {_percent(self.accuracy)} ({self.method}). "
                f"Always answering {spell(self.majority)}: {_percent(self.baseline)}.",
                *(
                    f"  {spell(label):<{width}}  {_percent(self.right[label] / rows):>6} of {round(rows):,}"
                    for label, rows in shown.items()
                ),
                *[f"  and {more:,} more, which --json lists"] * (more > 0),
            ]
        )


def folds(table: Prepared) -> tuple[str, list[tuple[Prepared, Prepared]]]:
    """How rows are held out, in words; and pairs of rows to learn from and to test on, if there are enough.

    The order of the rows changes nothing.
    """
    examples = table.examples
    if examples.totals.sum() < 2 * FOLDS:
        return "too few rows", []
    count = FOLDS if examples.distinct <= _MOST_ROWS_FOR_EVERY_FOLD else 1
    pairs = [
        (attrs.evolve(table, examples=rest), attrs.evolve(table, examples=part))
        for rest, part in islice(examples.splits(FOLDS, natural_share(examples)), count)
        if rest.distinct and part.distinct
    ]
    return f"{FOLDS}-fold cross-validation" if count > 1 else f"one row in {FOLDS} held out", pairs


def held_out(table: Prepared, learner: Callable[[Prepared], Certificate[Any, Any]]) -> HeldOut | None:
    """Run `learner` on each fold, and count by weight what it gets right in the rows that it did not see."""
    method, pairs = folds(table)
    rows, right = np.zeros((2, len(table.labels)))
    for train, test in pairs:
        plan = plan_of(learner(train), table.labels)
        for (label, _), counts in zip(plan, test.examples.counts(plan), strict=True):
            rows += counts
            right[label] += counts[label]

    def by_label(weights: Codes) -> dict[Hashable, float]:
        found = zip(table.labels, rows, settled(weights).tolist(), strict=True)
        return {label: int(w) if w.is_integer() else w for label, size, w in found if size}

    return HeldOut(method, by_label(rows), by_label(right)) if pairs else None
