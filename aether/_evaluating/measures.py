"""Measures of predictions. They see only weights by label and predicted chances, so any engine can serve."""

from __future__ import annotations

from collections.abc import Sequence

import attrs
import numpy as np

from aether._arrays import Doubles, Indices

_LEAST_CHANCE = 1e-15  # a label that the model does not know has none, and its loss would be infinite
_MOST_CORNERS = 200
_GROUPS = 10


@attrs.frozen(eq=False)
class Cases:
    """Groups of rows that a model treats alike. `chances` and `counts` have a column for each label."""

    said: Indices
    chances: Doubles
    counts: Doubles

    @classmethod
    def joined(cls, parts: Sequence[Cases]) -> Cases:
        columns = zip(*(attrs.astuple(part, recurse=False) for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    def confusion(self) -> Doubles:
        """The weight by true label and by predicted label."""
        labels = self.counts.shape[1]
        return np.array([np.bincount(self.said, column, labels) for column in self.counts.T], float)

    def log_loss(self) -> float:
        """In nats a row."""
        return float(-np.vdot(self.counts, np.log(self.chances.clip(_LEAST_CHANCE))) / self.counts.sum())

    def ranking(self, label: int) -> Ranking:
        chances, places = np.unique(-self.chances[:, label], return_inverse=True)
        others = np.delete(self.counts, label, axis=1).sum(axis=1)
        events, rest = (np.bincount(places, each).astype(float) for each in (self.counts[:, label], others))
        seen = events + rest > 0
        return Ranking(-chances[seen], events[seen], rest[seen])


@attrs.frozen(eq=False)
class Ranking:
    """By falling chance of one label: the weight of the rows that have it, and of the others."""

    chances: Doubles
    events: Doubles
    others: Doubles

    @property
    def pairs(self) -> float:
        return float(self.events.sum() * self.others.sum())

    @property
    def right_pairs(self) -> float:
        """Those in which the event has the greater chance. A tie counts half."""
        return float(self.others @ (self.events.cumsum() - self.events / 2))

    def roc(self) -> tuple[tuple[float, float], ...]:
        """The shares of the other rows and of the events that are flagged, as the bar falls."""
        false, true = (np.append(0, each.cumsum() / each.sum()) for each in (self.others, self.events))
        kept = np.unique(np.ceil((false + true) * _MOST_CORNERS / 2), return_index=True)[1]
        kept = np.union1d(kept, [len(false) - 1])
        return tuple(zip(false[kept].tolist(), true[kept].tolist(), strict=True))

    def calibration(self) -> tuple[tuple[float, float, float], ...]:
        """For about ten equal groups by rising chance: the mean chance, the observed rate and the weight."""
        sizes = self.events + self.others
        groups = ((sizes.cumsum() - sizes / 2) * _GROUPS / sizes.sum()).astype(np.int64)
        expected, events, rows = (
            np.bincount(groups, each) for each in (self.chances * sizes, self.events, sizes)
        )
        found = zip(expected.tolist(), events.tolist(), rows.tolist(), strict=True)
        return tuple((mean / size, hits / size, size) for mean, hits, size in found if size)[::-1]


def area_under_roc(folds: Sequence[Cases], label: int) -> float | None:
    """Only rows of one fold are compared, since each fold has its own model. None if there is no pair."""
    rankings = [cases.ranking(label) for cases in folds]
    pairs = sum(ranking.pairs for ranking in rankings)
    return sum(ranking.right_pairs for ranking in rankings) / pairs if pairs else None
