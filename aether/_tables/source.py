"""What preparation needs from a labelled table, whether that lies in memory, in DuckDB or in Spark.

A source only reads and counts. What a column is, and what a weight means, is decided above it, once.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Protocol

import attrs
import numpy as np

from aether._arrays import Doubles, Indices
from aether._errors import InputError
from aether._orbits.keys import is_missing
from aether._search.examples import Examples
from aether._search.rows import code_labels
from aether.domains._scalars import Column
from aether.domains._table import Table

MOST_CATEGORIES = 100_000


@attrs.frozen(eq=False)
class LabelTotals:
    """The labels of the rows that have a label and a weight above zero."""

    labels: tuple[Hashable, ...]
    totals: Doubles
    """The weight of each label."""
    rows: Indices
    """The number of rows of each label."""
    unlabelled: int


@attrs.frozen(eq=False)
class Summary:
    """A column of those rows."""

    values: Column
    """Enough to tell its type: every category, or the extremes and a fraction; and a gap if it has one."""
    count_present: Callable[[], int]
    count_distinct: Callable[[], int]
    """Each of these two may take a pass, so they are counted only when asked for."""
    order: Sequence[Hashable] = ()
    """Its categories, if the table marks them as ordered."""
    is_crowded: bool = False
    """Whether it has too many categories to fetch, so that `values` lists only some."""


class Source(Protocol):
    @property
    def target(self) -> LabelTotals: ...

    def summaries(self) -> Mapping[str, Summary]: ...

    def examples(self, domain: Table, unit: float) -> Examples:
        """The rows as points of the domain, with their weights in that unit. Other columns are missing."""


def label_codes(column: Column) -> tuple[tuple[Hashable, ...], Indices]:
    """The labels, and each row's position among them; -1 where it has none."""
    if column.dtype.kind in "biuf":
        distinct, inverse = np.unique(column, return_inverse=True)
        labels, codes = label_codes(distinct.astype(object))
        return labels, codes[inverse]
    is_moment = column.dtype.kind == "M" and column.dtype != "datetime64[D]"
    given = (column.astype("datetime64[us]") if is_moment else column).tolist()
    try:
        blank = any(map(is_missing, set(given)))
    except TypeError:
        raise InputError("the target holds lists or mappings; each row needs one label") from None
    if not blank:
        return code_labels(given)
    known, codes = [row for row, label in enumerate(given) if not is_missing(label)], np.full(len(given), -1)
    labels, codes[known] = code_labels([given[row] for row in known])
    return labels, codes
