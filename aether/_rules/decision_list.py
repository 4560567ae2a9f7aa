"""A default label and rules, of which a later one overwrites an earlier one, and what they predict."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Hashable
from typing import Generic, TypeVar

import attrs
import numpy as np
from numpy.typing import NDArray

from aether._arrays import Doubles, Indices
from aether._errors import InputError
from aether._language.conditions import Condition, conjunction, rule_bits
from aether._language.features import spell
from aether._rules.model import Cap, Inputs, Model, S, Summaries, Y
from aether.domains._base import X
from aether.domains._batch import Codes
from aether.domains._table import Slots

Y_co = TypeVar("Y_co", bound=Hashable, covariant=True)


@attrs.frozen
class Rule(Generic[Y_co]):
    """`label` wherever all `conditions` hold. `counts` weighs, by label, the training rows it decides."""

    conditions: tuple[Condition, ...]
    label: Y_co
    counts: tuple[float, ...] = ()

    def __str__(self) -> str:
        return f"{spell(self.label)} if {conjunction(self.conditions)}"


@attrs.frozen
class Question(Generic[X, Y]):
    """An input worth labelling. The rules give it `label`, and a rival that fits as well `rival_label`."""

    value: X
    label: Y
    rival_label: Y
    rival_rule: str
    """The rule that makes the difference, as the rival has it."""
    against: float
    """The share of the vote that goes against `label`."""


@attrs.frozen
class Doubt(Generic[X, Y]):
    """Other rules fit the same labels nearly as well. The `questions` tell the likeliest of them apart."""

    questions: tuple[Question[X, Y], ...]
    share: float
    """About how much of the domain is in dispute. It is 0 if that is too little for a sample to show."""


@attrs.frozen(repr=False)
class DecisionList(Model[X, Y]):
    """What a `Certificate` holds. Its reports, exports and saved form need no more than this."""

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
    doubt: Doubt[X, Y] | None = attrs.field(default=None, eq=False)
    """What few labels left open when these rules were learned. Only its words, in `notes`, are saved."""

    def __attrs_post_init__(self) -> None:
        labels = set(self.labels)
        if len(labels) < len(self.labels):
            raise InputError(f"the labels {reprlib.repr(self.labels)} list one twice")
        for line in self._lines:
            if line.label not in labels:
                raise InputError(f"{line.label!r} is not one of the labels {reprlib.repr(self.labels)}")
            if len(line.counts) not in (0, len(labels)) or min(line.counts, default=0) < 0:
                raise InputError(f"the counts {reprlib.repr(line.counts)} are not one weight a label")

    @property
    def _lines(self) -> tuple[Rule[Y], ...]:
        """The default, as a rule with no condition, and then the rules."""
        return Rule((), self.default, self.default_counts), *self.rules

    @property
    def bits(self) -> float:
        """The length of the certificate in the prefix code of its language."""
        labels = len(self.labels)
        rules = (rule_bits([condition.bits for condition in rule.conditions], labels) for rule in self.rules)
        return math.log2(labels) + 1 + math.fsum(rules)

    @property
    def _conjunctions(self) -> list[tuple[Condition, ...]]:
        return [rule.conditions for rule in self.rules]

    @property
    def _counts(self) -> NDArray[np.float64]:
        """The training rows of the default and then of each rule, by label. Uncounted lines have none."""
        return np.array([line.counts or (0.0,) * len(self.labels) for line in self._lines], float)

    def _decide(self, slots: Slots | Codes) -> Summaries:
        return self._tester.deciders(slots)

    def _codes_of(self, summaries: Summaries) -> Indices:
        return self._label_codes().take(summaries)

    def _named(self, summaries: Summaries, names: NDArray[S]) -> NDArray[S]:
        return names[self._label_codes()][summaries]  # one pass over the inputs, not two

    def _chances_of(self, summaries: Summaries) -> Doubles:
        return self._chances().take(summaries, axis=0)

    def _label_codes(self) -> NDArray[np.int64]:
        """The position in `labels` of each rule's label, then of the default, so that -1 indexes it."""
        labels = (*(rule.label for rule in self.rules), self.default)
        return np.array(list(map(self.labels.index, labels)))

    def decide(self, inputs: Inputs) -> NDArray[np.int32]:
        """For each input, the index in `rules` of the rule that decides it; -1 for the default.

        post: len(_) == len(inputs)
        post: all(-1 <= at < len(self.rules) for at in _)
        post: [self.rules[at].label if at >= 0 else self.default for at in _] == self.predict(inputs)
        """
        return self._summaries(inputs)

    def _chances(self) -> NDArray[np.float64]:
        """Under each rule, then under the default: its training counts, plus one row shared evenly."""
        counts = np.roll(self._counts, -1, axis=0) + 1 / len(self.labels)
        # On a tie the rule's own label stays the likeliest.
        counts[np.arange(len(counts)), self._label_codes()] *= 1 + 1e-9
        return np.asarray(counts / counts.sum(axis=1, keepdims=True))
