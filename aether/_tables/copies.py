"""Whether the rows of a table repeat by nature, or were copied.

A fresh row of a small truth table is one that has been seen, so its copies may stand on both sides of a
held-out test, and each is evidence. A fresh row of a duplicated or oversampled table is new, so there they
may not, and are none. The two are told apart by how much of the space that the columns span is filled by the
table's points.
"""

from __future__ import annotations

import attrs
import numpy as np

from aether._arrays import Doubles, Indices
from aether._search.rows import content_hashes
from aether._tables.preparing import Prepared

_ROWS_LOOKED_AT = 1 << 13
_FEW_POINTS = 20  # nobody takes so few for a sample of something larger
_MOST_FREE_COLUMNS = 24  # more span a space that no table fills
_FULL = 0.8  # columns are seldom quite independent, so a space that is this full counts as full
_FEWEST_COPIES = 1.5


def discounted(table: Prepared) -> Prepared:
    """The table with its weights divided by the copies that a row usually has, unless those are natural.

    One factor serves all rows, so that every rate stays as it is.
    """
    examples = table.examples
    if not examples.is_small:  # a sample does not show how often a row stands
        return table
    rows, totals = examples.whole(), examples.totals
    if rows.weights.max() < _FEWEST_COPIES:
        return table
    # Often only a rare label is oversampled. A median, since a few rows may be common by nature.
    present = np.flatnonzero(totals)
    medians = [np.median(rows.weights[rows.labels == label]) for label in present]
    copies = float(np.average(medians, weights=totals[present] / totals.sum()))
    if copies < _FEWEST_COPIES or (factor := copies ** (1 - natural_share(table))) < _FEWEST_COPIES:
        return table
    note = (
        f"Rows seem to be copied or weighted, so {factor:,.1f} of them were taken as the evidence of one. "
        "Counts are still those of the table. If each was observed, give trust_copies=True (--trust-copies)."
    )
    return attrs.evolve(table, examples=examples.scaled(1 / factor), notes=(*table.notes, note))


def natural_share(table: Prepared) -> float:
    """About the chance that a fresh row is one of the table's points."""
    if table.trust_copies:
        return 1.0
    examples = table.examples
    rows = examples.sample(_ROWS_LOOKED_AT)
    hashes = content_hashes(rows.points, np.zeros(len(rows), np.int64))
    _, firsts, points = np.unique(hashes, return_index=True, return_inverse=True)
    has_rival_labels = np.bincount(points) > 1  # copies would agree
    if len(firsts) <= _FEW_POINTS or has_rival_labels.mean() > 0.5:
        return 1.0
    columns = _free_columns(rows.points.ranks()[:, firsts])
    if len(columns) > _MOST_FREE_COLUMNS:
        return 0.0
    shares = np.bincount(points, rows.weights) / rows.weights.sum()
    chances = np.prod([np.bincount(column, shares)[column] for column in columns], axis=0)
    return min(float(chances.sum()) * examples.distinct / len(rows) / _FULL, 1.0)


def _free_columns(columns: Doubles) -> list[Indices]:
    """The columns as numbers from 0. Tied ones, as a town and its country or one-hot flags, are joined."""
    free: list[Indices] = []
    for values in columns:
        column = np.unique(values, return_inverse=True)[1]
        for at, other in enumerate(free):
            pairs, joint = np.unique(other * len(column) + column, return_inverse=True)
            # A column with a value for nearly every point would seem to decide all others.
            if len(pairs) <= min(other.max() + column.max() + 1, len(column) / 2):
                free[at] = joint
                break
        else:
            free.append(column)
        if len(free) > _MOST_FREE_COLUMNS:
            break
    return free
