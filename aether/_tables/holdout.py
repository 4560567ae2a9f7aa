"""Accuracy on rows that the learner did not see."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Mapping

import attrs
import numpy as np

from aether._language.features import spell
from aether._search.rows import content_hashes
from aether._tables.learn_table import TableCertificate, label_codes
from aether.domains._scalars import Column
from aether.domains._table import encode_any

FOLDS = 5
_MOST_LABELS_SHOWN = 30
_MOST_ROWS_FOR_EVERY_FOLD = 20_000

Columns = Mapping[str, Column]


def _percent(share: float) -> str:
    """100% is kept for no mistake at all."""
    return f"{share if share == 1 else min(share, 0.999):.1%}"


@attrs.frozen
class HeldOut:
    """By label: how many held-out `rows` had it, and how many of those were predicted `right`."""

    method: str
    rows: Mapping[Hashable, int]
    right: Mapping[Hashable, int]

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
                    f"  {spell(label):<{width}}  {_percent(self.right[label] / rows):>6} of {rows:,}"
                    for label, rows in shown.items()
                ),
                *[f"  and {more:,} more, which --json lists"] * (more > 0),
            ]
        )


def held_out(
    certificate: TableCertificate,
    columns: Columns,
    target: str,
    learner: Callable[[Columns], TableCertificate],
) -> HeldOut | None:
    """Run `learner` again on stratified folds, which the order of the rows does not change."""
    labels, codes = label_codes(columns[target])
    slots = encode_any(certificate.domain, columns, range(len(certificate.domain.slots)))
    order = np.lexsort((content_hashes(slots, codes), codes))
    order = order[codes[order] >= 0]
    if len(order) < 2 * FOLDS:
        return None
    folds = FOLDS if len(order) <= _MOST_ROWS_FOR_EVERY_FOLD else 1
    rows, right = Counter[Hashable](), Counter[Hashable]()
    for fold in range(folds):
        test, train = order[fold::FOLDS], np.delete(order, slice(fold, None, FOLDS))
        rules = learner({name: column[train] for name, column in columns.items()})
        said = rules.predict({name: column[test] for name, column in columns.items()})
        truth = [labels[code] for code in codes[test].tolist()]
        rows.update(truth)
        right.update(label for label, answer in zip(truth, said, strict=True) if label == answer)
    method = f"{FOLDS}-fold cross-validation" if folds > 1 else f"one row in {FOLDS} held out"
    return HeldOut(method, {label: rows[label] for label in labels if rows[label]}, right)
