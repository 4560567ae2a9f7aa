"""What a list of rules and a scorecard share: they read the same inputs, and predict the same way.

A model sums up each input by which of its rules hold: as the deciding rule, or as a total of points. The
label and the probabilities follow from that summary alone.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Generic, Literal, Protocol, TypeVar

import attrs
import numpy as np
from numpy.typing import NDArray

from aether._arrays import Doubles, Indices
from aether._errors import InputError
from aether._language.conditions import Condition
from aether._orbits.keys import is_missing
from aether._rules.profile import Profile
from aether._rules.program import RuleTester
from aether.domains._base import CHUNK, Domain, X
from aether.domains._batch import Codes, objects
from aether.domains._frames import as_column
from aether.domains._table import Slots, encode_any

Y = TypeVar("Y", bound=Hashable)
S = TypeVar("S", bound=np.generic)
Cap = Literal["rules", "conditions", "time"]
Dialect = Literal["duckdb", "sqlite", "postgres", "spark"]
Summaries = NDArray[np.int32]
"""An entry, or a row of entries, for each input."""


class Columnar(Protocol):
    """A pandas, polars or Arrow table."""

    @property
    def columns(self) -> object: ...


Inputs = Iterable[object] | Columnar


@attrs.frozen(repr=False)
class Model(ABC, Generic[X, Y]):
    """Rules for a function from `domain` to `labels`."""

    domain: Domain[X]
    labels: tuple[Y, ...]
    profiles: tuple[Profile, ...] = attrs.field(default=(), kw_only=True, eq=False)
    """How the columns that the rules read looked in training, if they were learned from a table."""

    @property
    @abstractmethod
    def _conjunctions(self) -> list[tuple[Condition, ...]]:
        """The conditions of each rule."""

    @abstractmethod
    def _decide(self, slots: Slots | Codes) -> Summaries: ...

    @abstractmethod
    def _codes_of(self, summaries: Summaries) -> Indices:
        """The position in `labels` of each prediction."""

    @abstractmethod
    def _chances_of(self, summaries: Summaries) -> Doubles: ...

    @cached_property
    def _tester(self) -> RuleTester:
        return RuleTester(self._conjunctions)

    @property
    def condition_count(self) -> int:
        return sum(map(len, self._conjunctions))

    @cached_property
    def _needed(self) -> frozenset[int]:
        expressions = {condition.expression for rule in self._conjunctions for condition in rule}
        return frozenset(slot for expression in expressions for slot in expression.slots())

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns, or paths into a value, that the rules read."""
        return tuple(self.domain.slots[slot].name for slot in sorted(self._needed))

    def _summaries(self, inputs: Inputs) -> Summaries:
        return self._decide(encode_any(self.domain, inputs, self._needed))

    def _named(self, summaries: Summaries, names: NDArray[S]) -> NDArray[S]:
        """The predictions, given what to call each of `labels`."""
        return names.take(self._codes_of(summaries))

    def _labels_of(self, summaries: Summaries) -> list[Y]:
        labels = objects(self.labels)
        predicted: list[Y] = []
        for start in range(0, len(summaries), CHUNK):  # a chunk's objects are still in the cache when listed
            predicted += self._named(summaries[start : start + CHUNK], labels).tolist()
        return predicted

    def _said(self, points: Slots) -> list[Y]:
        return self._labels_of(self._decide(points))

    def predict(self, inputs: Inputs) -> list[Y]:
        """The label of each value, or of each row of a table, whose columns are matched by name."""
        return self._said(encode_any(self.domain, inputs, self._needed))

    def __call__(self, x: X) -> Y:
        return self.predict([x])[0]

    def probabilities(self, inputs: Inputs) -> NDArray[np.float64]:
        """A row for each input, with a column for each of `labels`."""
        return self._chances_of(self._summaries(inputs))

    def exceptions(self, inputs: Inputs, labels: Iterable[Y]) -> list[int]:
        """The positions of the labels that the rules contradict, the most suspect first."""
        given, summaries = as_column(labels, exact=True).tolist(), self._summaries(inputs)
        if len(given) != len(summaries):
            raise InputError(f"there are {len(given):,} labels for {len(summaries):,} inputs; give one each")
        pairs = enumerate(zip(given, self._labels_of(summaries), strict=True))
        wrong = [row for row, (label, said) in pairs if not self._is_gap(label) and label != said]
        confidence = self._chances_of(summaries[wrong]).max(axis=1)
        return [wrong[at] for at in np.argsort(-confidence, kind="stable").tolist()]

    def _is_gap(self, label: object) -> bool:
        return is_missing(label) and not (label is None and None in self.labels)
