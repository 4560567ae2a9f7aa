"""What a discovery does besides where inputs hold texts or trees.

Such inputs have so many properties that some rule fits any few answers, and they are slow to measure. So
failures are shrunk, features are kept from fit to fit, and rules that never settle are cut short.
"""

from __future__ import annotations

import gc
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Generic

import attrs

from aether._discovery.answers import Answers
from aether._discovery.approximating import approximated
from aether._discovery.chooser import Query
from aether._discovery.evidence import Evidence
from aether._discovery.neighbours import Neighbours
from aether._discovery.space import sizes_of
from aether._discovery.vocabularies import KeptFeatures, Renewal
from aether._models.certificate import Certificate
from aether._rules.model import Y
from aether._search.fitting import Fit
from aether.domains._base import X
from aether.domains._batch import Batch

FIRST_SAMPLES = 8

_SETTLED = 50  # calls without a surprise, after which exact rules are taken at their word
_FULL_COLLECTIONS = 200  # Python's third threshold, which is 10 by default


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """Trees are many small objects, and full collections of garbage would take a fifth of the time."""
    usual = gc.get_threshold()
    gc.set_threshold(*usual[:2], max(usual[2], _FULL_COLLECTIONS))
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@attrs.define(eq=False)
class Scrutiny(Generic[X, Y]):
    neighbours: Neighbours
    _features: KeptFeatures = attrs.Factory(KeptFeatures)
    _votes: defaultdict[Y, float] = attrs.Factory(lambda: defaultdict(float))
    _surprises: list[tuple[Batch, Y]] = attrs.Factory(list)  # those that are still to be shrunk
    _calm: int = _SETTLED  # the calls since the last surprise
    _pruned: Certificate[X, Y] | None = None

    def hear(self, query: Query, label: Y, is_right: bool) -> None:
        point, purpose = query
        if purpose in ("example", "sample", "check"):
            self._votes[label] += 1 / (1 + int(sizes_of(point)[0]))
        self._calm += 1
        if not is_right and purpose not in ("shrink", "bisect"):
            self._surprises.append((point, label))
            self._calm = 0

    def usual(self, answers: Answers[X, Y], explained: Collection[Y]) -> Y:
        """The label that needs no explaining: that of most random inputs, of which small ones count most."""
        labels = [label for label in answers.labels if label not in explained] or list(answers.labels)
        return max(labels, key=lambda label: (self._votes[label], answers.labels[label]))

    def shrinkings(self, rules: Certificate[X, Y], answers: Answers[X, Y], usual: Y) -> Iterator[Query]:
        """Those of the last failure that the rules missed."""
        failures, self._surprises = [point for point, label in self._surprises if label != usual], []
        return self.neighbours.shrinkings(failures[-1], rules, answers) if failures else iter(())

    def fitted(self, evidence: Evidence, rules: Certificate[X, Y] | None, renewal: Renewal) -> Evidence:
        """The evidence, with fits that propose only so many of their features anew."""
        fitter = partial(self._features.fit, renewal=renewal, plan=evidence.plan(rules) if rules else [])
        part_fitter = Fit.of if renewal == "all" else partial(fitter, renewal="none")
        return attrs.evolve(evidence, fitter=fitter, part_fitter=part_fitter)

    def would_prune(self, rules: Certificate[X, Y]) -> bool:
        return self._calm < _SETTLED and rules is not self._pruned

    def pruned(
        self, rules: Certificate[X, Y], evidence: Evidence, answers: Answers[X, Y]
    ) -> Certificate[X, Y]:
        """The rules without their likely accidents."""
        plan, near = evidence.plan(rules), self.neighbours
        shorter = approximated(evidence, plan, near.confirmed(answers), near.random_inputs)
        self._pruned = rules if shorter is plan else evidence.counted(shorter)
        return self._pruned
