"""A default label and rules, of which a later one overwrites an earlier one, and what they predict."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any, Generic, Literal, Protocol, TypeVar

import attrs
import numpy as np
from numpy.typing import NDArray

from aether._errors import InputError
from aether._language.conditions import Condition, rule_bits
from aether._language.evaluator import Evaluator
from aether._language.expressions import Expression
from aether._language.features import spell
from aether._orbits.keys import is_missing
from aether.domains._base import CHUNK, Codes, Domain, X
from aether.domains._frames import as_column
from aether.domains._table import Slots, encode_any

Y = TypeVar("Y", bound=Hashable)
Cap = Literal["rules", "conditions", "time"]


class Columnar(Protocol):
    """A pandas, polars or Arrow table."""

    @property
    def columns(self) -> object: ...


Inputs = Iterable[object] | Columnar


@attrs.frozen
class Rule(Generic[Y]):
    """`label` wherever all `conditions` hold. `counts` weighs, by label, the training rows it decides."""

    conditions: tuple[Condition, ...]
    label: Y
    counts: tuple[float, ...] = ()

    def __str__(self) -> str:
        return f"{spell(self.label)} if {' and '.join(map(str, self.conditions))}"


def deciders(rules: Sequence[Sequence[Condition]], slots: Slots | Codes) -> NDArray[np.int32]:
    """For each value, the index of the last rule that holds, or -1."""
    users: dict[Expression, dict[Condition, list[int]]] = {}
    for place, conditions in enumerate(rules):
        for condition in conditions:
            users.setdefault(condition.expression, {}).setdefault(condition, []).append(place)
    n = len(slots[0])
    found = np.empty(n, np.int32)
    numbers = np.arange(1, len(rules) + 1, dtype=np.min_scalar_type(len(rules)))[:, None]
    for start in range(0, n, CHUNK):
        evaluate = Evaluator(slots if n <= CHUNK else [slot[start : start + CHUNK] for slot in slots])
        holds = np.ones((len(rules), min(CHUNK, n - start)), bool)
        # All tests of an expression run while its values are in the cache, and then their memory is reused.
        for expression, tests in users.items():
            for condition, places in tests.items():
                mask = condition._holds(evaluate)
                for place in places:
                    np.logical_and(row := holds[place], mask, out=row)
            evaluate.forget(expression)
        found[start : start + CHUNK] = (holds.view(np.uint8) * numbers).max(axis=0, initial=0)
    found -= 1
    return found


@attrs.frozen(repr=False)
class DecisionList(Generic[X, Y]):
    """What a `Certificate` holds. Its reports, exports and saved form need no more than this."""

    domain: Domain[X]
    labels: tuple[Y, ...]
    default: Y
    rules: tuple[Rule[Y], ...] = ()
    default_counts: tuple[float, ...] = ()
    independent: bool = False
    """Whether each rule was learned to stand alone over the default."""
    proven_shortest: bool = False
    """Whether an exact search showed that no certificate in the language has fewer bits."""
    capped: Cap | None = None
    """The cap that cut the search short, if one did."""
    notes: tuple[str, ...] = ()

    @property
    def bits(self) -> float:
        """The length of the certificate in the prefix code of its language."""
        labels = len(self.labels)
        rules = (rule_bits([condition.bits for condition in rule.conditions], labels) for rule in self.rules)
        return math.log2(labels) + 1 + math.fsum(rules)

    @property
    def condition_count(self) -> int:
        return sum(len(rule.conditions) for rule in self.rules)

    @cached_property
    def _needed(self) -> frozenset[int]:
        expressions = {condition.expression for rule in self.rules for condition in rule.conditions}
        return frozenset(slot for expression in expressions for slot in expression.slots())

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns, or paths into a value, that the rules read."""
        return tuple(self.domain.slots[slot].name for slot in sorted(self._needed))

    def _decide(self, slots: Slots | Codes) -> NDArray[np.int32]:
        return deciders([rule.conditions for rule in self.rules], slots)

    def _label_codes(self) -> NDArray[np.int64]:
        """The position in `labels` of each rule's label, then of the default, so that -1 indexes it."""
        return np.array(
            [self.labels.index(label) for label in (*(rule.label for rule in self.rules), self.default)]
        )

    def decide(self, inputs: Inputs) -> NDArray[np.int32]:
        """For each input, the index in `rules` of the rule that decides it; -1 for the default."""
        return self._decide(encode_any(self.domain, inputs, self._needed))

    def predict(self, inputs: Inputs) -> list[Y]:
        """The label of each value, or of each row of a table, whose columns are matched by name."""
        return self._labels_of(self.decide(inputs))

    def _labels_of(self, decided: NDArray[np.int32]) -> list[Y]:
        labels = np.fromiter((*(rule.label for rule in self.rules), self.default), object)
        predicted: list[Y] = []
        for start in range(0, len(decided), CHUNK):  # a chunk's objects are still in the cache when listed
            predicted += labels.take(decided[start : start + CHUNK]).tolist()
        return predicted

    def __call__(self, x: X) -> Y:
        return self.predict([x])[0]

    def probabilities(self, inputs: Inputs) -> NDArray[np.float64]:
        """A column for each of `labels`: the deciding rule's training counts, plus one shared evenly."""
        return self._chances().take(self.decide(inputs), axis=0)

    def _chances(self) -> NDArray[np.float64]:
        """The probabilities under each rule, then under the default."""
        every = (*(rule.counts for rule in self.rules), self.default_counts)
        counts = np.array([counts or (0.0,) * len(self.labels) for counts in every]) + 1 / len(self.labels)
        # On a tie the rule's own label stays the likeliest.
        counts[np.arange(len(counts)), self._label_codes()] *= 1 + 1e-9
        return np.asarray(counts / counts.sum(axis=1, keepdims=True))

    def exceptions(self, inputs: Inputs, labels: Iterable[Y]) -> list[int]:
        """The positions of the labels that the rules contradict, the most suspect first."""
        given, decided = as_column(labels, exact=True).tolist(), self.decide(inputs)
        if len(given) != len(decided):
            raise InputError(f"there are {len(given):,} labels for {len(decided):,} inputs; give one each")
        pairs = enumerate(zip(given, self._labels_of(decided), strict=True))
        wrong = [row for row, (label, said) in pairs if not _unlabelled(self, label) and label != said]
        confidence = self._chances().max(axis=1)[decided[wrong]]
        return [wrong[at] for at in np.argsort(-confidence, kind="stable").tolist()]


def _unlabelled(rules: DecisionList[Any, Any], label: object) -> bool:
    return is_missing(label) and not (label is None and None in rules.labels)
