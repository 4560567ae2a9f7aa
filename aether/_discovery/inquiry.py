"""The loop of a discovery: ask, revise the rules when an answer surprises them, and end with a check.

It knows the function only as `ask`, which gives the label of a point, and it keeps no file.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Generic

import attrs
import numpy as np

from aether._discovery.chooser import Chooser, Purpose, Query
from aether._discovery.evidence import Evidence
from aether._discovery.result import Call, Discovery, Stop, checks_needed, error_bound
from aether._discovery.space import unseen
from aether._learning.observations import Contradiction, ObservationSet, _checked
from aether._limits import MAX_LABELS
from aether._rules.certificate import Certificate, Y
from aether._search.rule_lists import Plan, condition_count
from aether.domains._base import X
from aether.domains._batch import Batch

_REST = 12  # answers without a surprise, after which the rules are worth a full search
_CHECK_SHARE = 0.2
_FEWEST_CHECKS = 10
_PATIENCE = 40  # with a tolerance: the fewest answers without a surprise before a check
_MANY_LABELS, _NEW_LABEL_SHARE = 40, 0.9


@attrs.define(eq=False)
class Inquiry(Generic[X, Y]):
    """The state of one discovery. `observations` is whole at every moment, whatever is raised."""

    ask: Callable[[Batch], Y]
    record: Callable[[Batch, Y], None]
    chooser: Chooser
    observations: ObservationSet[X, Y]
    budget: int
    tolerance: float | None
    independent: bool | None
    watch: Callable[[Discovery[X, Y]], object] | None
    calls: list[Call[X, Y]] = attrs.Factory(list)
    _rules: Certificate[X, Y] | None = None
    _polished: bool = False
    _refuted: bool = False
    _streak: int = 0  # answers since the last surprise
    _attempts: int = 0
    _checks: int = 0
    _halted: bool = False

    @property
    def _left(self) -> int:
        return 0 if self._halted else self.budget - len(self.calls)

    def _evidence(self) -> Evidence:
        return Evidence.of(self.observations, self.chooser.language)

    def _call(self, point: Batch, purpose: Purpose) -> Contradiction[X, Y] | None:
        label = _checked(self.ask(point))
        joined = self.observations._with([(point.exact_keys()[0], label)])
        if isinstance(joined, Contradiction):
            return joined
        is_new, self.observations = len(joined) > len(self.observations), joined
        if is_new:
            self.record(point, label)
        self.calls.append(Call(self.chooser.space.value(point), label, purpose))
        rules = self._rules or self._update(self._evidence(), polish=False)
        place = rules._decide(point)[0]
        right = bool(label == (rules.default if place < 0 else rules.rules[place].label))
        self._streak, self._refuted = (self._streak + 1) * right, self._refuted or not right
        self.chooser.surprised = not right
        if self.watch is not None:
            self._halted = self.watch(Discovery(rules, joined, tuple(self.calls), "running")) is False
        return None

    def _follow(self, queries: Iterable[Query], least: int, until: Callable[[], object] = bool) -> None:
        """Ask until the rules are refuted, but `least` times, since revising them has a cost too."""
        for asked, query in enumerate(queries, 1):
            self._call(*query)
            if not self._left or (self._refuted and asked >= least) or until():
                return

    def recheck(self, n: int) -> Contradiction[X, Y] | None:
        """Ask again about some known points."""
        if not n:
            return None
        known = self.chooser.space.admitted(self.observations._entries()[0])
        for point in known.take(self.chooser.random.permutation(known.size)[:n]).points():
            if self._left and (conflict := self._call(point, "recheck")):
                return conflict
        return None

    def _update(self, evidence: Evidence, polish: bool) -> Certificate[X, Y]:
        if self._refuted or self._rules is None:
            self._rules, self._refuted, self._polished = evidence.revised(self._rules), False, False
        if polish and not self._polished:
            self._rules, self._polished = evidence.polished(self._rules, self.independent), True
        return self._rules

    def _check_due(self) -> int:
        """The size of the random check to make now, if any. Rules that still change are not worth one."""
        if self._refuted or self._rules is None:
            return 0
        if self.tolerance is not None and self._streak >= max(_PATIENCE, len(self.calls) // 3):
            return min(checks_needed(self.tolerance, self._attempts + 1), self._left)
        is_due = _FEWEST_CHECKS <= self._left <= min(self._streak, self.budget * _CHECK_SHARE)
        return self._left * is_due

    def _check(self, size: int) -> None:
        """Fix the rules, then try them on random inputs. Only a check that runs to its end gives a bound."""
        self._update(self._evidence(), polish=True)
        self._attempts, before = self._attempts + 1, len(self.calls)
        self._follow(self.chooser.samples(size, "check"), 1)
        self._checks = size if len(self.calls) - before == size and not self._refuted else 0
        self._streak = 0

    def _unasked(self) -> Batch | None:
        """The inputs that are left, if the budget reaches for them all."""
        listed = self.chooser.space.listed
        if listed is None or listed.size > len(self.observations) + self._left:
            return None
        rest = unseen(listed, self.chooser.seen)
        return rest if rest.size <= self._left else None

    def _ask_all(self, rest: Batch) -> None:
        """Nothing needs choosing, and the rules are revised only now and then, for the watcher."""
        labels = set(self.observations._labels.values())
        for point in rest.take(self.chooser.random.permutation(rest.size)).points():
            if not self._left or len(labels) >= MAX_LABELS:
                return
            self.chooser.take(point)
            self._call(point, "sample")
            labels.add(self.calls[-1].label)
            if self.watch and len(self.calls).bit_count() == 1:
                self._update(self._evidence(), polish=False)

    def _round(self) -> Stop | None:
        plan: Plan = []
        evidence, before = None, len(self.calls)
        if len(self.observations):
            evidence = self._evidence()
            most = np.clip(len(self.observations) * _NEW_LABEL_SHARE, _MANY_LABELS, MAX_LABELS // 2)
            if len(evidence.task.labels) >= most:
                return "too many labels"
            plan = evidence.plan(self._update(evidence, polish=self._streak >= _REST))
        # Revising takes longer with more of each of these, so it is done less often.
        slots, rows = len(self.observations.domain.slots), len(self.observations)
        least = 1 + condition_count(plan) // 8 + min(slots // 20, 6) + rows // 400
        self._follow(self.chooser.round(evidence, plan), least, self._check_due)
        return None if len(self.calls) > before else "no inputs"

    def _inquire(self) -> Stop:
        if self.tolerance is None and (rest := self._unasked()) is not None:
            self._ask_all(rest)
        while self._left:
            if size := self._check_due():
                self._check(size)
                if self._checks:
                    return "tolerance" if self._bound() <= (self.tolerance or 0) else "budget"
            elif stop := self._round():
                return stop
        return "watch" if self._halted else "budget"

    def _bound(self) -> float:
        return error_bound(self._checks, self._attempts)

    def _revive_labels(self) -> None:
        """A label read from a file may only equal the function's own, as an Enum member's stand-in does."""
        own = {call.label: call.label for call in self.calls}
        entries = [(key, own.get(label, label)) for key, label in self.observations._labels.items()]
        revived = ObservationSet[X, Y](self.observations.domain)._with(entries)
        assert isinstance(revived, ObservationSet)
        self.observations = revived

    def run(self) -> Discovery[X, Y] | None:
        """The result; None if there was nothing to observe."""
        stop = self._inquire()
        if not len(self.observations):
            return None
        self._revive_labels()
        evidence = self._evidence()
        rules = self._update(evidence, polish=True)
        rules = evidence.counted(evidence.plan(rules), rules.independent)
        rest, calls = self._unasked(), tuple(self.calls)
        if rest is not None and not rest.size:
            return Discovery(rules, self.observations, calls, "exact", error_bound=0.0)
        bound = self._bound() if self._checks else None
        return Discovery(rules, self.observations, calls, stop, self._checks, bound)
