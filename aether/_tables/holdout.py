"""Which rows are held out of learning, to test on."""

from __future__ import annotations

from itertools import islice

import attrs

from aether._tables.copies import natural_share
from aether._tables.preparing import Prepared

FOLDS = 5
_MOST_ROWS_FOR_EVERY_FOLD = 20_000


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
