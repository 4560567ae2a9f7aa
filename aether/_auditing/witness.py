"""A truth that meets an audit's premise and has no more errors than the floor."""

from collections import defaultdict

import attrs
import numpy as np

from aether._arrays import Mask
from aether._auditing.buckets import Buckets, GoldEntries
from aether._orbits.arrays import Positions
from aether._orbits.columns import values_of


@attrs.frozen
class Other:
    """In a witness without a gold set: a right answer that no row gave, different for each row."""

    row: int

    def __str__(self) -> str:
        return f"<other {self.row}>"


def truth(
    buckets: Buckets, answered: Mask, rows: Positions, cells: Positions, values: list[object]
) -> tuple[object, ...]:
    """A value for each answered row, under which `rows` are right in `cells`, which hold `values`.

    No more cells may fit, so whatever gold is left over is wrong for every other row.
    """
    result: list[object] = [None] * buckets.n
    wrong = np.setdiff1d(np.flatnonzero(answered), rows)
    if buckets.gold is None:
        for row, value in zip(rows.tolist(), values, strict=True):
            result[row] = value
        for row in wrong.tolist():
            result[row] = Other(row)
        return tuple(result)
    stock = _GoldStock(buckets.gold)
    for row, group, code in zip(
        rows, buckets.group_of(rows).tolist(), buckets.codes[cells].tolist(), strict=True
    ):
        result[row] = stock.draw(group, code)
    for row, group in zip(wrong, buckets.group_of(wrong).tolist(), strict=True):
        result[row] = stock.draw(group, None)
    return tuple(result)


class _GoldStock:
    """Hands out gold entries within their weights. Past that it repeats one, as `duplicates` allows."""

    def __init__(self, gold: GoldEntries) -> None:
        self.values, self.weights, self.shared = values_of(gold.values), gold.weights, gold.groups is None
        self.shelves: dict[tuple[int, int | None], list[int]] = defaultdict(list)
        for entry in np.flatnonzero(gold.weights).tolist():
            group = 0 if gold.groups is None else int(gold.groups[entry])
            self.shelves[group, int(gold.codes[entry])].append(entry)
            self.shelves[group, None].append(entry)
        self.used: dict[tuple[int, int], int] = defaultdict(int)
        self.emptied: dict[tuple[int, int | None], int] = defaultdict(int)  # entries at a shelf's start

    def draw(self, group: int, code: int | None) -> object:
        shelf = self.shelves[0 if self.shared else group, code]
        while (at := self.emptied[group, code]) < len(shelf):
            if self.used[group, shelf[at]] < self.weights[shelf[at]]:
                self.used[group, shelf[at]] += 1
                return self.values[shelf[at]]
            self.emptied[group, code] += 1
        return self.values[shelf[0]]
