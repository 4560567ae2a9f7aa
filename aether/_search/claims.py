"""How much a list claims: how many other points it gives the label of each observation.

Examples are often picked by label. Of two lists that fit them, the one that gives their labels to fewer
points was then likelier to have these very examples picked.
"""

from __future__ import annotations

from collections.abc import Sequence

import attrs
import numpy as np
from numpy.random import Generator

from aether._arrays import Indices
from aether._search.rows import Rows
from aether._search.rule_lists import Plan, Points
from aether._search.tuning import TUNING
from aether.domains._base import Domain
from aether.domains._batch import Batch
from aether.domains._variation import donors


@attrs.frozen(eq=False)
class Surroundings:
    """`near` holds the neighbours of one observation after another. Those observations have the `labels`."""

    near: Batch
    labels: Indices

    @classmethod
    def of(cls, domain: Domain[object], rows: Rows, random: Generator) -> Surroundings:
        """Each neighbour has one slot drawn afresh, and is not yet settled into a value."""
        centres = np.bincount(rows.labels)[rows.labels].argsort(kind="stable")[: TUNING.centres]
        near = rows.points.take(centres.repeat(TUNING.neighbours))
        changed = np.arange(len(near))[:, None] == random.integers(len(near), size=near.size)
        return cls(near.mixed(changed, donors(domain, near.size, random)), rows.labels[centres])

    def claims(self, said: Indices) -> Indices:
        """For each observation, the points that a list gives its label: of its neighbours, and of any others.

        `said` holds the list's labels for `near`, and then for those others.
        """
        near, far = said[: self.near.size], said[self.near.size :]
        beside = (near.reshape(-1, TUNING.neighbours) == self.labels[:, None]).sum(axis=1)
        return np.asarray(1 + beside + np.bincount(far, minlength=self.labels.max() + 1)[self.labels])


def most_modest(plans: Sequence[Plan], domain: Domain[object], rows: Rows) -> Plan:
    """Of lists that are equally short and fit equally well, the one that claims least nearby."""
    if len(plans) == 1:
        return plans[0]
    surroundings = Surroundings.of(domain, rows, np.random.default_rng(0))
    points = Points(surroundings.near)
    return min(plans, key=lambda plan: np.log(surroundings.claims(points.labels(plan))).sum())
