"""Every small map against every truth, counted straight from the definitions and without the library."""

from fractions import Fraction
from functools import cache
from itertools import permutations, product

import attrs
import numpy as np


@attrs.frozen(eq=False)
class Scene:
    """A map, the capacity of each of its answers, and which rows are wrong under each truth."""

    labels: np.ndarray
    capacities: np.ndarray  # by label; 0 is outside gold
    wrong: np.ndarray  # truths by rows

    @property
    def sizes(self):
        return np.bincount(self.labels)

    @property
    def n(self):
        return len(self.labels)

    @property
    def m(self):
        return len(self.capacities)

    @property
    def within(self):
        """Σ min(k_v, c_v), which is m* under a one-to-one truth."""
        return int(np.minimum(self.sizes, self.capacities).sum())

    @property
    def outside(self):
        return int(self.sizes[self.capacities == 0].sum())

    @property
    def b_adm(self):
        return int(((self.sizes > 1) & (self.capacities > 0)).sum())

    @property
    def shared(self):
        """S, as a mask."""
        return (self.sizes > 1)[self.labels]

    @property
    def overfull(self):
        """The rows with k_v > c_v, as a mask. Under a one-to-one truth this is S*."""
        return (self.sizes > self.capacities)[self.labels]

    def fewest_errors(self):
        return int(self.wrong.sum(axis=1).min())

    def lowest_precision(self, rows):
        return Fraction(int(self.wrong[:, rows].sum(axis=1).min()), size(rows)) if rows.any() else None

    def lowest_recall(self, rows):
        pairs = set(
            zip(self.wrong[:, rows].sum(axis=1).tolist(), self.wrong.sum(axis=1).tolist(), strict=True)
        )
        return min((Fraction(caught, errors) for caught, errors in pairs if errors), default=None)


def size(mask):
    return int(mask.sum())


@cache
def _bijections(n):
    return np.array(list(permutations(range(n))))


def one_to_one(labels):
    """A scene for each choice of which answers are in gold, with all n! truths onto the gold set 0..n−1.

    Up to the names of values, these are all maps with these blocks, against all one-to-one truths.
    """
    labels, n = np.array(labels), len(labels)
    for choice in product((0, 1), repeat=labels.max() + 1):
        capacities = np.array(choice)
        answers = np.where(capacities[labels] == 1, labels, n + labels)
        yield Scene(labels, capacities, _bijections(n) != answers)


def with_capacities(labels, *, most):
    """Pairs (d, scene) for all capacities and duplicates d up to `most`, with every truth that keeps to them.

    A truth gives each row one of the m answers, or else m, which stands for any value that no row answered.
    """
    labels, m = np.array(labels), max(labels) + 1
    truths = np.array(list(product(range(m + 1), repeat=len(labels))))
    uses = (truths[:, :, None] == np.arange(m)).sum(axis=1)
    wrong = truths != labels
    for choice in product(range(most + 1), repeat=m):
        capacities = np.array(choice)
        in_gold = ~uses[:, capacities == 0].any(axis=1)
        duplicates = np.maximum(0, uses - capacities).sum(axis=1)
        for d in range(most + 1):
            yield d, Scene(labels, capacities, wrong[in_gold & (duplicates <= d)])
