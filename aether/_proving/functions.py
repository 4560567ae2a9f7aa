"""Rules against a function.

The function is followed once, into formulas for its paths. Any rules can then be held against those, which
is what lets `discover` learn from counterexamples. Only a real call refutes rules.
"""

from __future__ import annotations

import operator
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import islice
from typing import Any

import attrs
import numpy as np
import z3

from aether._proving.forking import in_a_copy
from aether._proving.results import Attempt, Counterexample, Method, Proved, Undecided, Unproved
from aether._proving.targets import EXCLUDED, Calls, CodePath, Target
from aether._proving.terms import all_of, any_of
from aether._proving.unknowns import Unknown
from aether._rules.decision_list import DecisionList
from aether._rules.model import Y
from aether.domains._base import X, all_points
from aether.domains._batch import Batch
from aether.domains._variation import Variation

_Method = Callable[[DecisionList[X, Y]], Attempt]

_FEW_INPUTS = 1 << 10  # trying them all is as quick as the solver, and trusts less
_MOST_INPUTS = 1 << 16  # where the solver has given up
_FRESH_CALLS = 100
_FOLLOWING_SHARE = 0.7  # of the time; the rest is for comparing
_MOST_PATHS_APART = 64
_MOST_COUNTEREXAMPLES = 8
_C_EDGES = (2**31, -(2**31) - 1, 2**64, -(2**64))

_TRUSTED: dict[Method, tuple[str, ...]] = {
    "every input": ("that the function is deterministic, as it was when each input was tried twice",),
    "all paths": ("z3, and CrossHair's models of Python and its library", "that globals keep their values"),
}


def _is_far_out(cells: Iterable[object]) -> bool:
    return any(isinstance(cell, int | float) and abs(cell) >= _C_EDGES[0] - 1 for cell in cells)


def _followed(target: Target, trial: Batch, deadline: float) -> Iterator[CodePath]:
    from aether._proving.paths import paths

    watch = target.watch()
    target.calls(trial, watch)
    yield from paths(target, watch, deadline)


@attrs.frozen(eq=False)
class _FollowedPaths:
    """The paths that can be trusted, and real calls on all. With no `doubt`, each input takes such a path."""

    paths: list[tuple[z3.BoolRef, Hashable]]
    calls: Calls
    doubt: str | None


@attrs.define(eq=False)
class Prover:
    """All its attempts together take about `seconds` at most. `accepts` tells if a label suits an answer."""

    target: Target
    seconds: float
    accepts: Callable[[Any, Hashable], bool] = operator.eq
    _deadline: float = 0.0
    _first_reason: str | None = None

    def _methods(self) -> list[_Method[X, Y]]:
        count = self.target.domain.count or np.inf
        if count <= _FEW_INPUTS:
            return [self.by_every_input]
        return [self.by_paths, self.by_every_input] if count <= _MOST_INPUTS else [self.by_paths]

    def attempt(self, rules: DecisionList[X, Y], methods: Sequence[_Method[X, Y]] = ()) -> Attempt:
        if self.seconds <= 0 and self._first_reason:
            return Unproved(self._first_reason)
        self._deadline = time.monotonic() + self.seconds
        reasons = []
        try:
            for method in methods or self._methods():
                try:
                    return method(rules)
                except Undecided as reason:
                    reasons.append(str(reason))
            self._first_reason = self._first_reason or reasons[0]
            return Unproved(reasons[0])
        finally:
            self.seconds = self._deadline - time.monotonic()

    def _call(self, points: Batch) -> Calls:
        (calls,) = in_a_copy(lambda: [self.target.calls(points, self.target.watch())], self._deadline)
        return calls

    def _refuting(self, rules: DecisionList[X, Y], calls: Calls) -> list[Counterexample[object]]:
        said = rules._said(calls.points)
        wrong = [
            at
            for at, (label, answer) in enumerate(zip(said, calls.answers, strict=True))
            if answer is not EXCLUDED and not self.accepts(answer, label)
        ]
        # A huge number would suggest an overflow, whatever the cause.
        wrong.sort(key=lambda at: _is_far_out(calls.points.cells(at)))
        return [
            Counterexample(self.target.domain._decode(calls.points.point(at))[0], said[at], calls.answers[at])
            for at in wrong[:_MOST_COUNTEREXAMPLES]
        ]

    def _proved(self, how: Method, *calls: Calls) -> Proved:
        if all(answer is EXCLUDED for each in calls for answer in each.answers):
            raise Undecided("`where`, or the class of the inputs, allows none of them")
        if assumptions := self.target.domain.assumptions:
            bounds = " and ".join(assumptions)
            raise Undecided(f"it holds wherever {bounds}, but the annotations allow more; state that bound")
        return Proved(how, _TRUSTED[how])

    @cached_property
    def _every_input(self) -> Calls:
        points = all_points(self.target.domain)
        order = np.random.default_rng(0).permutation(points.size)
        calls = self._call(Batch.join([points, points.take(order)]))
        first, second = calls.answers[: points.size], calls.answers[points.size :]
        differs = any(first[at] != answer for at, answer in zip(order.tolist(), second, strict=True))
        return attrs.evolve(calls, unsteady=calls.unsteady or ("its answers change" if differs else None))

    def by_every_input(self, rules: DecisionList[X, Y]) -> Attempt:
        if wrong := self._refuting(rules, self._every_input):
            return wrong
        if self._every_input.unsteady:
            raise Undecided(self._every_input.unsteady)
        return self._proved("every input", self._every_input)

    @cached_property
    def _unknown(self) -> Unknown:
        return Unknown.of(self.target.domain)

    @cached_property
    def _fresh(self) -> Calls:
        domain, random = self.target.domain, np.random.default_rng(0)
        drawn = domain._draw(_FRESH_CALLS, random)
        at_ends = Variation.of(domain).at_landmarks(drawn, random.random(drawn.size), random)
        return self._call(Batch.join([drawn, at_ends]).distinct())

    @cached_property
    def _summary(self) -> _FollowedPaths:
        deadline = time.monotonic() + _FOLLOWING_SHARE * (self._deadline - time.monotonic())
        found: list[CodePath] = []
        try:
            for path in in_a_copy(partial(_followed, self.target, self._fresh.points, deadline), deadline):
                found.append(path)
            doubt = next((path.doubt for path in found if path.doubt), None)
        except Undecided as reason:
            doubt = str(reason)
        witnesses, conditions = [], []
        for place, path in enumerate(found):
            conditions.append(all_of(z3.parse_smt2_string(path.condition)))
            points = [] if path.witness is None else [self._unknown.point(path.witness)]
            if not path.doubt:
                corners = (z3.And(conditions[-1], corner) for corner in self._corners(path))
                points += self._unknown.points(corners, self._deadline)
            witnesses += [(place, point) for point in points]
        calls = self._call(Batch.join([self._fresh.points.take([]), *(point for _, point in witnesses)]))
        pairs = zip(witnesses, calls.answers, strict=True)
        unlike = {place for (place, _), answer in pairs if answer != found[place].answer}
        faithful = [
            (conditions[place], path.answer)
            for place, path in enumerate(found)
            if not path.doubt and place not in unlike
        ]
        if unlike:
            doubt = doubt or "CrossHair's model of it differs from a real call"
        return _FollowedPaths(faithful, calls, calls.doubt or doubt)

    def _corners(self, path: CodePath) -> Iterator[z3.BoolRef]:
        """The parts of a path where a faulty model might hide from its one witness."""
        for comparison in path.undecided:
            yield (holds := all_of(z3.parse_smt2_string(comparison)))
            yield z3.Not(holds)
        # Past the sizes of C's integers, native code overflows and its models do not.
        for term in self._unknown.slots:
            for edge in _C_EDGES if z3.is_int(term.value) else ():
                if term.size >= abs(edge):
                    yield z3.And(term.present, term.value >= edge if edge > 0 else term.value <= edge)

    def _differences(self, rules: DecisionList[X, Y]) -> Iterator[z3.BoolRef]:
        """Where the rules are wrong; path by path if those are few, which gives more to learn from."""
        by_answer: dict[Hashable, list[z3.BoolRef]] = defaultdict(list)
        for condition, answer in self._summary.paths:
            if answer is not EXCLUDED:
                by_answer[answer].append(condition)
        for answer, conditions in by_answer.items():
            wrong = z3.Not(self._unknown.translator.says(rules, partial(self.accepts, answer)))
            parts = conditions if len(self._summary.paths) <= _MOST_PATHS_APART else [any_of(conditions)]
            yield from (z3.And(part, wrong) for part in parts)

    def by_paths(self, rules: DecisionList[X, Y]) -> Attempt:
        if wrong := self._refuting(rules, self._fresh):
            return wrong
        if doubt := self._fresh.doubt:
            raise Undecided(doubt)
        # The solver's own points are plainer than the corners of paths, so these come last.
        cornered = self._refuting(rules, self._summary.calls)
        found = self._unknown.points(self._differences(rules), self._deadline)
        try:
            suspects = list(islice(found, _MOST_COUNTEREXAMPLES))
            wrong = self._refuting(rules, self._call(Batch.join(suspects))) if suspects else []
        except Undecided:
            if not cornered:
                raise
        if wrong or cornered:
            return (wrong + cornered)[:_MOST_COUNTEREXAMPLES]
        if self._summary.doubt:
            raise Undecided(self._summary.doubt)
        if suspects:
            raise Undecided(self._unknown.unconfirmed(rules))
        return self._proved("all paths", self._fresh, self._summary.calls)
