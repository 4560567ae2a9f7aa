"""What a discovery found, why it stopped, and what may be claimed."""

from __future__ import annotations

import math
from typing import Generic, Literal

import attrs

from aether._discovery.chooser import Purpose
from aether._discovery.explanations import ExplainedRule
from aether._discovery.focus import Focus
from aether._learning.observations import ObservationSet, Tally
from aether._models.certificate import Certificate
from aether._programs.voice import Voice
from aether._proving.results import Proved, Unproved
from aether._rules.model import Y
from aether.domains._base import X

CONFIDENCE = 0.95

Stop = Literal[
    "exact", "proved", "bounded", "tolerance", "budget", "no inputs", "too many labels", "watch", "running"
]


def _risk(attempt: int) -> float:
    """Rules that fail a check are revised and checked again, so the attempts share the risk."""
    return (1 - CONFIDENCE) / (attempt * (attempt + 1))


def error_bound(passed: int, attempt: int) -> float:
    """The error rate above which `passed` random inputs would hardly all have been right."""
    return -math.expm1(math.log(_risk(attempt)) / passed)


def checks_needed(bound: float, attempt: int) -> int:
    return math.ceil(math.log(_risk(attempt)) / math.log1p(-bound))


@attrs.frozen
class Call(Generic[X, Y]):
    """One call of the function, and why it was made."""

    point: X
    label: Y
    purpose: Purpose


@attrs.frozen
class Setting:
    """What the words need to know of how the function was asked."""

    voice: Voice = attrs.Factory(Voice)
    focus: Focus = attrs.Factory(Focus)
    timeout: float | None = None
    remarks: tuple[str, ...] = ()
    lacks_repeats: bool = False


@attrs.frozen(repr=False)
class Discovered(Generic[X, Y]):
    """A `Discovery` without its words."""

    certificate: Certificate[X, Y]
    observations: ObservationSet[X, Y]
    """Those that were known, and those that were made."""
    calls: tuple[Call[X, Y], ...]
    stopped: Stop
    checks: int = 0
    """How many fresh random calls were made after the rules were fixed. The rules were right on all."""
    error_bound: float | None = None
    """With 95 % confidence, at most this share of random inputs is labelled wrongly. None if unchecked."""
    explanations: tuple[ExplainedRule[X, Y], ...] = ()
    """One for each rule of an explained label, those that cover most inputs first."""
    counts: Tally[X, Y] | None = None
    """Every answer, if repeats disagreed. The rules then follow these, and need not fit each observation."""
    assumptions: tuple[str, ...] = ()
    """Bounds on the inputs that aether chose. Nothing is known of the inputs beyond them."""
    proof: Proved | Unproved | None = None
    """How the attempt ended, if `prove` asked for one."""
    _setting: Setting = attrs.field(factory=Setting, eq=False)

    @property
    def queries(self) -> int:
        """How many times the function was called."""
        return len(self.calls)

    @property
    def exact(self) -> bool:
        """Whether the rules were checked on every input and repeated calls agreed, or else were proved."""
        return self.stopped in ("exact", "proved")

    @property
    def flaky(self) -> bool:
        """Whether one input gave two different answers."""
        return self.counts is not None
