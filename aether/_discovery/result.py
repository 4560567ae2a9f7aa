"""What a discovery found, why it stopped, and what may be claimed."""

from __future__ import annotations

import math
from typing import Generic, Literal

import attrs

from aether._discovery.chooser import Purpose
from aether._learning.observations import ObservationSet
from aether._rules.certificate import Certificate, Y
from aether._rules.report import counted
from aether.domains._base import X

Stop = Literal["exact", "tolerance", "budget", "no inputs", "too many labels", "watch", "running"]

CONFIDENCE = 0.95

_WHY: dict[Stop, str] = {
    "exact": "every input has been checked",
    "tolerance": "the error bound is within the tolerance",
    "budget": "the budget is spent",
    "no inputs": "no further input that is allowed was found",
    "too many labels": "there are too many different answers; rules explain classes, so group them",
    "watch": "the watcher asked to stop",
}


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


@attrs.frozen(repr=False)
class Discovery(Generic[X, Y]):
    """Rules that fit every observation. Made by `discover`."""

    certificate: Certificate[X, Y]
    observations: ObservationSet[X, Y]
    """Those that were known, and those that were made."""
    calls: tuple[Call[X, Y], ...]
    stopped: Stop
    checks: int = 0
    """How many fresh random calls were made after the rules were fixed. The rules were right on all."""
    error_bound: float | None = None
    """With 95 % confidence, at most this share of random inputs is labelled wrongly. None if unchecked."""

    @property
    def queries(self) -> int:
        """How many times the function was called."""
        return len(self.calls)

    @property
    def exact(self) -> bool:
        """Whether the rules were checked on every input."""
        return self.stopped == "exact"

    @property
    def verdict(self) -> str:
        """Why the work stopped and what is known of the error, in words."""
        calls = counted(self.queries, "call")
        why = f"Stopped after {calls}: {_WHY[self.stopped]}." if self.stopped in _WHY else f"{calls} so far."
        if self.exact:
            return f"{why}\nThe rules are exact."
        if self.error_bound is None:
            fitted = counted(len(self.observations), "observation")
            return f"{why}\nThe rules fit {fitted}. They passed no random check, so their error is unknown."
        return (
            f"{why}\nOnce fixed, the rules were right on {counted(self.checks, 'fresh random input')}: "
            f"with {CONFIDENCE:.0%} confidence they are wrong on at most {_percent(self.error_bound)} "
            "of random inputs."
        )

    def __str__(self) -> str:
        return f"{self.certificate}\n{self.verdict}"

    def __repr__(self) -> str:
        rules = counted(len(self.certificate.rules), "rule")
        return f"<Discovery: {rules} from {counted(self.queries, 'call')}, {self.stopped}>"


def _percent(share: float) -> str:
    """Two digits, rounded up."""
    unit = 10.0 ** (math.floor(math.log10(100 * share)) - 1)
    return f"{math.ceil(100 * share / unit) * unit:g}%"
