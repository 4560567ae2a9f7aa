"""What shows a reader that a rule is right: a smallest input, the nearest other one, and fresh trials.

The rules propose the inputs, which costs no call. Only what the function has answered is ever shown.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Generic

import attrs
import numpy as np

from aether._arrays import Doubles, Mask
from aether._discovery.answers import Answers
from aether._discovery.chooser import Chooser, Query
from aether._discovery.neighbours import edit_distance
from aether._discovery.space import some, unseen
from aether._language.points import names_a_point
from aether._learning.observations import points_of
from aether._models.certificate import Certificate
from aether._rules.decision_list import Rule
from aether._rules.model import Y
from aether._search.rule_lists import Points
from aether.domains._base import X
from aether.domains._batch import Batch, Key

_SAMPLE, _SAMPLE_CELLS, _SAMPLE_OF_OPAQUE = 1 << 15, 1 << 21, 1 << 12
_MOST_SHRINKS = 200
_EDITS, _GENERATIONS = 256, 3
_TRIAL_SHARE, _FEWEST_TRIALS, _MOST_TRIALS = 1 / 8, 2, 10


@attrs.frozen
class ExplainedRule(Generic[X, Y]):
    """One rule for an explained label, with the calls that bear it out."""

    rule: Rule[Y]
    smallest: X
    """The simplest input in the rule that was seen to give its label."""
    nearest: tuple[X, Y] | None
    """The input most like `smallest` that is outside the rule and gave another label, with that label."""
    share: float
    """Of random inputs, those in the rule. It is 0 if a sample of some thousands held none."""
    trials: int
    """How many fresh random inputs in the rule were asked after it was found."""
    hits: int
    """How many of those gave the rule's label."""
    message: str | None = None
    """What the call on `smallest` said beyond its label: an error message, or two outputs that differ."""

    @property
    def precision(self) -> float | None:
        return self.hits / self.trials if self.trials else None


def _magnitudes(points: Batch) -> Doubles:
    """For each cell, about the digits that it takes to write."""
    sizes = np.nan_to_num(np.log2(1 + np.abs(points.codes)) + 1e-3, posinf=0)
    for slot, held in points.held.items():
        sizes[slot] += [0 if cell is None else len(repr(cell)) for cell in held]
    return np.asarray(sizes)


def _smallest(points: Batch) -> Batch:
    return points.point(int(_magnitudes(points).sum(axis=0).argmin()))


def _nearest(points: Batch, to: Batch) -> Batch:
    """The point that differs in the fewest cells, and in those by the least."""
    both = Batch.join([to, points])
    ranks, sizes = np.nan_to_num(both.ranks(), nan=-np.inf), _magnitudes(both)
    with np.errstate(invalid="ignore", over="ignore"):
        steps = np.log2(1 + np.abs(both.codes - both.codes[:, :1]))
    gaps = np.where(np.isfinite(steps), steps, np.abs(sizes - sizes[:, :1]))
    for slot, held in both.held.items():
        if isinstance(text := held[0], str):
            gaps[slot] = [edit_distance(text, cell if isinstance(cell, str) else "") for cell in held]
    distances = ((ranks != ranks[:, :1]) * (1 + gaps / (1 + gaps))).sum(axis=0)
    return points.point(int(distances[1:].argmin()))


@attrs.frozen(eq=False)
class _Reach(Generic[X, Y]):
    """Where a rule holds and no later rule gives another label."""

    rules: Certificate[X, Y]
    place: int

    @property
    def rule(self) -> Rule[Y]:
        return self.rules.rules[self.place]

    @property
    def key(self) -> object:
        return self.rule.label, frozenset(self.rule.conditions)

    def holds(self, points: Points) -> Mask:
        inside = points.cover(self.rule.conditions)
        for later in self.rules.rules[self.place + 1 :]:
            if later.label != self.rule.label:
                inside &= ~points.cover(later.conditions)
        return inside

    def within(self, points: Batch) -> Batch:
        return points.take(self.holds(Points(points)))

    def alone(self, points: Batch) -> Batch:
        """The points that only this rule gives its label. Any other would show two faults at once."""
        tested = Points(points)
        inside = self.holds(tested)
        for other in self.rules.rules:
            if other is not self.rule and other.label == self.rule.label:
                inside &= ~tested.cover(other.conditions)
        return points.take(inside)

    def clearest(self, points: Batch) -> Batch:
        """The smallest of some points in the region, if possible of those that are in it alone."""
        alone = self.alone(points)
        return _smallest(alone if alone.size else points)


def _clear_of(rules: Certificate[X, Y], points: Batch, explained: Collection[object]) -> Batch:
    """The points to which the rules give a label that is not explained."""
    return points.take(np.array([label not in explained for label in rules._said(points)], bool))


def _regions(rules: Certificate[X, Y], explained: Collection[object]) -> list[_Reach[X, Y]]:
    return [_Reach(rules, place) for place, rule in enumerate(rules.rules) if rule.label in explained]


@attrs.define(eq=False)
class Exhibits:
    """The queries that each rule has had for the reader's sake. A rule that a revision keeps, keeps them."""

    chooser: Chooser
    budget: int
    _trials: dict[object, list[Key]] = attrs.Factory(dict)

    @cached_property
    def _sample(self) -> Points:
        space = self.chooser.space
        if space.listed is not None:
            return Points(space.listed)
        is_slow = space.where is not None or (space.variation is not None and space.variation.opaque.any())
        size = min(_SAMPLE_OF_OPAQUE if is_slow else _SAMPLE, _SAMPLE_CELLS // len(space.domain.slots))
        return Points(space.draw(size, self.chooser.random))

    def _pending(
        self, rules: Certificate[X, Y], explained: Collection[object]
    ) -> tuple[list[_Reach[X, Y]], int]:
        """The rules without queries, and how many trials each is to get."""
        regions = [
            region
            for region in _regions(rules, explained)
            if not names_a_point(rules.domain, region.rule.conditions)
        ]
        trials = np.clip(self.budget * _TRIAL_SHARE // max(len(regions), 1), _FEWEST_TRIALS, _MOST_TRIALS)
        return [region for region in regions if region.key not in self._trials], int(trials)

    def cost(self, rules: Certificate[X, Y], explained: Collection[object]) -> int:
        """The most calls that `queries` would take."""
        regions, trials = self._pending(rules, explained)
        return len(regions) * (2 + trials)

    def queries(
        self, rules: Certificate[X, Y], explained: Collection[object], answers: Answers[X, Y]
    ) -> Iterator[Query]:
        regions, trials = self._pending(rules, explained)
        observed = _Observed.of(answers)
        for region in sorted(regions, key=lambda region: -sum(region.rule.counts)):
            support, tried = observed.support(region), self._trials.setdefault(region.key, [])
            if not support.size:
                continue
            smallest = self._shrunk(region, support)
            for point in (smallest, *self._beside(region, smallest, explained)):
                if self.chooser.take(point):
                    yield point, "show"
            for point in self._fresh(region, support).take(slice(trials)).points():
                if self.chooser.take(point):
                    tried.append(point.key())
                    yield point, "trial"

    def _shrunk(self, region: _Reach[X, Y], support: Batch) -> Batch:
        space = self.chooser.space
        if space.variation is None:
            return region.clearest(Batch.join([support, region.within(self.chooser.survey.pool.batch)]))
        point = region.clearest(support)
        keep = region.alone if region.alone(point).size else region.within
        for _ in range(_MOST_SHRINKS):
            simpler = keep(space.variation.shrunk(point))
            if not (simpler := simpler.take(space.allows(simpler))).size:
                break
            point = _smallest(simpler)
        return point

    def _beside(self, region: _Reach[X, Y], smallest: Batch, explained: Collection[object]) -> list[Batch]:
        space, random = self.chooser.space, self.chooser.random
        candidates = smallest if space.variation else self.chooser.survey.pool.batch
        for _ in range(_GENERATIONS):
            if space.variation:
                edits = space.variation.tweaked(some(candidates, _EDITS, random), random)
                candidates = Batch.join([space.variation.shrunk(smallest), edits])
            if (clear := space.admitted(_clear_of(region.rules, candidates, explained))).size:
                return [_nearest(clear, smallest)]
        return []

    def _fresh(self, region: _Reach[X, Y], support: Batch) -> Batch:
        """Random inputs in the rule; where those are rare, far edits of the ones that were seen."""
        space, random = self.chooser.space, self.chooser.random
        inside = random.permutation(np.flatnonzero(region.holds(self._sample)))
        points = self._sample.batch.take(inside[: len(self.chooser.seen) + _MOST_TRIALS])
        if space.listed is None and space.variation and points.size < _MOST_TRIALS:
            shares = np.linspace(0.9, 0.2, _EDITS)
            edits = space.variation.redrawn(some(support, _EDITS, random), shares, random)
            points = Batch.join([points, space.admitted(region.within(edits))])
        return unseen(points.distinct(), self.chooser.seen)

    def explanations(
        self,
        rules: Certificate[X, Y],
        explained: Collection[object],
        answers: Answers[X, Y],
        checked: list[Key],
        said: Mapping[Key, str],
    ) -> Iterator[ExplainedRule[X, Y]]:
        """`checked` are the inputs of the final random check, which serve as trials too."""
        observed, value = _Observed.of(answers), self.chooser.space.value
        clear = _clear_of(rules, observed.without(explained), explained)
        for region in _regions(rules, explained):
            if not (support := observed.support(region)).size:
                continue
            smallest, nearest = region.clearest(support), None
            if (others := clear if clear.size else observed.without([region.rule.label])).size:
                point = _nearest(others, smallest)
                nearest = value(point), answers.given[point.key()][0]
            checks = region.within(points_of(rules.domain, checked))
            tried = [*self._trials.get(region.key, ()), *checks.exact_keys()]
            hits = [answers.given[key][0] == region.rule.label for key in tried if key in answers.given]
            share = float(region.holds(self._sample).sum() / max(self._sample.batch.size, 1))
            message = said.get(smallest.key())
            yield ExplainedRule(region.rule, value(smallest), nearest, share, len(hits), sum(hits), message)


@attrs.frozen(eq=False)
class _Observed:
    points: Points
    labels: Sequence[Sequence[Hashable]]

    @classmethod
    def of(cls, answers: Answers[X, Y]) -> _Observed:
        return cls(Points(answers.points), list(answers.given.values()))

    def support(self, region: _Reach[X, Y]) -> Batch:
        gave_it = np.array([region.rule.label in labels for labels in self.labels], bool)
        return self.points.batch.take(region.holds(self.points) & gave_it)

    def without(self, labels: Collection[object]) -> Batch:
        is_clear = [all(label not in labels for label in given) for given in self.labels]
        return self.points.batch.take(np.array(is_clear, bool))
