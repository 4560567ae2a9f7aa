"""Attempts to prove rules equal to what a discovery studies."""

from __future__ import annotations

import importlib.util
from typing import TYPE_CHECKING

import attrs

from aether._discovery.oracle import Where, constraint
from aether._discovery.subject import Subject
from aether._errors import InputError
from aether._models.certificate import Certificate
from aether._proving.results import Attempt
from aether._proving.targets import Target
from aether._rules.model import Y
from aether.domains._base import X

if TYPE_CHECKING:
    from aether._proving.functions import Prover

SECONDS = 30.0


def require_crosshair() -> None:
    if importlib.util.find_spec("crosshair") is None:
        raise InputError("proving a function needs CrossHair: in aether's folder, run pip install '.[prove]'")


@attrs.define(eq=False)
class Referee:
    """It follows the subject's code once, and again only if the labels come to mean something else."""

    subject: Subject
    where: Where
    seconds: float = SECONDS
    _prover: Prover | None = None

    def __attrs_post_init__(self) -> None:
        require_crosshair()
        if any(side.code is None for side in self.subject.sides):
            raise InputError("only a Python function can be proved, and a command is none")

    def attempt(self, rules: Certificate[X, Y]) -> Attempt:
        from aether._proving.functions import Prover  # z3 is slow to import

        domain, sides, label = self.subject.domain, self.subject.sides, self.subject.judge.fixed()
        if self._prover is None or self._prover.target.label != label:
            calls = [side.for_proof or (domain, side.call) for side in sides]
            code = [self.where, *(side.code for side in sides)]
            target = Target(domain, calls, label, constraint(self.where, domain), code)
            self._prover = Prover(target, self._prover.seconds if self._prover else self.seconds)
        return self._prover.attempt(rules)
