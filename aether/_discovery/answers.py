"""Every answer that a function has given, repeats included."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Generic

import attrs

from aether._learning.observations import ObservationSet, Tally, points_of
from aether._rules.model import Y
from aether.domains._base import Domain, X
from aether.domains._batch import Batch, Key


@attrs.define(eq=False)
class Answers(Generic[X, Y]):
    """`labels` counts the inputs by their first answer. The function is `flaky` once two answers differ."""

    domain: Domain[X]
    given: dict[Key, list[Y]] = attrs.field(init=False, factory=dict)
    labels: Counter[Y] = attrs.field(init=False, factory=Counter)
    flaky: bool = attrs.field(init=False, default=False)
    _firsts: ObservationSet[X, Y] = attrs.field(init=False)

    def __attrs_post_init__(self) -> None:
        self._firsts = ObservationSet(self.domain)

    def add(self, key: Key, label: Y) -> None:
        earlier = self.given.setdefault(key, [])
        earlier.append(label)
        self.flaky |= bool(label != earlier[0])
        if len(earlier) == 1:
            self.labels[label] += 1
            self._firsts = ObservationSet(self.domain, self._firsts._labels.insert(key, label))

    def entries(self) -> Iterator[tuple[Key, Y]]:
        return ((key, label) for key, labels in self.given.items() for label in labels)

    def relabelled(self, renaming: Mapping[Y, Y]) -> Answers[X, Y]:
        answers = Answers[X, Y](self.domain)
        for key, label in self.entries():
            answers.add(key, renaming.get(label, label))
        return answers

    @property
    def points(self) -> Batch:
        """In the order of `given`."""
        return points_of(self.domain, self.given)

    @property
    def observations(self) -> ObservationSet[X, Y]:
        """Each input with its commonest answer."""
        if not self.flaky:
            return self._firsts
        commonest = {key: max(labels, key=labels.count) for key, labels in self.given.items()}
        return ObservationSet(self.domain, self._firsts._labels.update(commonest))

    @property
    def tally(self) -> Tally[X, Y]:
        return Tally[X, Y](self.domain)._with((entry, 1) for entry in self.entries())

    def __len__(self) -> int:
        return len(self.given)
