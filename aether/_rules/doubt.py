"""What the labels leave open about some rules, and the words for it."""

from __future__ import annotations

from typing import Generic

import attrs

from aether._rules.model import Y
from aether.domains._base import X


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
