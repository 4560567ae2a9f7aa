"""What an evaluation found. Weights are those of the rows, so without weights they are counts."""

from __future__ import annotations

from collections.abc import Hashable

import attrs
import numpy as np

from aether._evaluating.drift import Drift
from aether._evaluating.lines import Line
from aether._models.scorecard import AnyModel


@attrs.frozen
class Curve:
    """How well the chance of one label parts its rows from the others."""

    label: Hashable
    auc: float
    roc: tuple[tuple[float, float], ...]
    """The share of the other rows that is flagged, and the share of the label's, as the bar falls."""
    calibration: tuple[tuple[float, float, float], ...]
    """For groups of rows by rising chance: the mean chance, the observed rate, and the rows."""


@attrs.frozen(kw_only=True, repr=False)
class Findings:
    """What an `Evaluation` holds. Its reports need no more than this."""

    labels: tuple[Hashable, ...]
    """The model's, then any that only the new rows have."""
    confusion: tuple[tuple[float, ...], ...]
    """The rows by true label and then by predicted label."""
    log_loss: float
    """In nats a row."""
    curves: tuple[Curve, ...] = ()
    """Of two labels the event's, and otherwise one for each label that occurs."""
    method: str | None = None
    """How rows were held out of training. None for new rows."""
    model: AnyModel
    lines: tuple[Line, ...] = ()
    drift: tuple[Drift, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def rows(self) -> dict[Hashable, float]:
        """The rows of each label that occurs."""
        return {label: sum(row) for label, row in zip(self.labels, self.confusion, strict=True) if sum(row)}

    @property
    def total(self) -> float:
        return sum(self.rows.values())

    @property
    def accuracy(self) -> float:
        return sum(row[at] for at, row in enumerate(self.confusion)) / self.total

    @property
    def auc(self) -> float | None:
        """The area under the ROC curve; with several labels, the mean of each against the rest.

        None if all rows have one label.
        """
        return sum(curve.auc for curve in self.curves) / len(self.curves) if self.curves else None

    @property
    def recall(self) -> dict[Hashable, float]:
        """For each label that occurs, the share of its rows that are given it."""
        every = enumerate(zip(self.labels, self.confusion, strict=True))
        return {label: row[at] / sum(row) for at, (label, row) in every if sum(row)}

    @property
    def precision(self) -> dict[Hashable, float]:
        """For each label that is predicted, the share of those rows that have it."""
        every = enumerate(zip(self.labels, zip(*self.confusion, strict=True), strict=True))
        return {label: column[at] / sum(column) for at, (label, column) in every if sum(column)}

    @property
    def majority(self) -> Hashable:
        return max(rows := self.rows, key=rows.__getitem__)

    @property
    def baseline(self) -> float:
        """The accuracy of always answering the `majority`."""
        return self.rows[self.majority] / self.total

    @property
    def baseline_log_loss(self) -> float:
        """The log loss of giving every row the shares of the labels among these rows."""
        shares = np.array(list(self.rows.values())) / self.total
        return abs(float(shares @ np.log(shares)))
