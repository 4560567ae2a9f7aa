"""Queries that test the rules: each rule's rivals vote on points near it, and the closest vote is asked.

A rival with one more condition differs only inside the rule, so asking there tries to falsify it. Rivals
that differ only in a threshold are spread evenly over its open gap, so their closest vote is a bisection.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

import attrs
import numpy as np
from numpy.random import Generator

from aether._arrays import Doubles, Mask
from aether._discovery.evidence import Evidence
from aether._discovery.gaps import OpenGap, gaps_of
from aether._discovery.probes import words_in
from aether._discovery.space import Space, sizes_of, some
from aether._language.conditions import Condition, rule_bits
from aether._search.rivals import Conjunction, Spellings, Vote, rivals_of, without_each
from aether._search.rule_lists import Plan, Points
from aether.domains._batch import Batch

Test = Literal["falsify", "discriminate", "bisect"]

_TEMPER = 0.85  # prices only roughly say which rules people write, so dear rivals get more than their share
_MOST_RULES = 12
_MUTANTS = 96
_FROM_POOL = 32
_OPAQUE_SHARE = 1 / 3  # of those numbers, for texts and trees
_GROWTH, _SPARE_CHARACTERS = 2, 24
_LEADING_RIVALS = 8
_FIRM_SUPPORT = 4
_BISECTION_URGENCY = 0.25  # a threshold is narrowed once its rule's other doubts are smaller than this
_REAL_PRECISION, _NARROW_GAP = 1e-6, 1e-2  # as shares of the threshold


@attrs.define(eq=False)
class Committee(Vote):
    """The vote on one rule, or on one of its thresholds. `inside` marks the candidates that it covers."""

    inside: Mask
    bisects: bool = False

    def doubts(self) -> Doubles:
        return super().doubts() * (_BISECTION_URGENCY if self.bisects else 1)

    def test(self, candidate: int) -> Test:
        return "bisect" if self.bisects else "falsify" if self.inside[candidate] else "discriminate"


@attrs.frozen(eq=False)
class _Ballot:
    """A committee before its vote."""

    place: int
    rivals: list[Conjunction]
    weights: Doubles
    candidates: Batch
    bisects: bool = False


@attrs.frozen(eq=False)
class _Session:
    """What the committees of one round share."""

    space: Space[object]
    plan: Plan
    spellings: Spellings
    observed: Points
    pool: Points
    random: Generator

    def _few(self, n: int) -> int:
        return round(n * _OPAQUE_SHARE) if self.space.is_opaque else n

    def _parents(self, points: Batch, n: int) -> Batch:
        """Of texts and trees mostly the small ones, whose edits have few accidents."""
        if not self.space.is_opaque:
            return some(points, n, self.random)
        weights = 1 / (1 + sizes_of(points))
        return points.take(self.random.choice(points.size, self._few(n), p=weights / weights.sum()))

    def _pooled(self, place: int, regions: list[Mask]) -> list[Batch]:
        stake = self.pool.stake(self.plan, place)
        members = (np.flatnonzero(stake & region) for region in regions)
        size = self._few(_FROM_POOL) * (1 if self.space.variation else 4)
        return [
            self.pool.batch.take(self.random.choice(m, min(size, len(m)), replace=False)) for m in members
        ]

    def _mutants(self, support: Batch, gaps: list[OpenGap]) -> list[Batch]:
        if (variation := self.space.variation) is None:
            return []
        random, parents = self.random, self._parents(support, _MUTANTS)
        # A rule with little support is probably an accident, and only nearby points share its label.
        shares = random.uniform(
            0.05, min(1, (1 + support.size) / (1 + 2 * _FIRM_SUPPORT) + 0.1), parents.size
        )
        far = variation.redrawn(parents, shares, random)
        edited = variation.tweaked(Batch.join([parents, far]), random)
        # A rival with a like threshold on another feature differs only at the very edge of the rule.
        ends = [0, 1] * self._few(_MUTANTS // 4)
        edges = Batch.join([support.take([]), *(gap.ends.take(ends) for gap in gaps)])
        along = variation.redrawn(edges, random.uniform(0.1, 0.6, size=(edges.size,)), random)
        return [self.space.admitted(Batch.join([far, edited, along]))]

    def _reworded(self, support: Batch, rivals: list[Conjunction]) -> list[Batch]:
        """Inputs that have gained or lost a substring which the rule or a rival looks for."""
        words, variation = words_in(each for rival in rivals for each in rival), self.space.variation
        if not words or variation is None or not variation.texts:
            return []
        parents = [self._parents(points, _MUTANTS // 2) for points in (support, self.observed.batch)]
        return [self.space.admitted(variation.worded(Batch.join(parents), words, self.random))]

    def rule_ballot(self, place: int, support: Batch, gaps: list[OpenGap]) -> _Ballot:
        rule, labels = tuple(self.plan[place][1]), len(self.spellings.fit.task.labels)

        def bits(conditions: Conjunction | list[Condition]) -> float:
            return rule_bits([condition.bits for condition in conditions], labels)

        priced: dict[frozenset[str], tuple[float, Conjunction]] = {}
        for rival, merged in rivals_of(self.plan, place, self.spellings, self.observed, self.random):
            saved = 0 if merged is None else bits(self.plan[merged][1])
            priced[frozenset(condition.text for condition in rival)] = bits(rival) - saved, rival
        priced.pop(frozenset(condition.text for condition in rule), None)
        ranked = sorted(priced.values(), key=lambda pair: pair[0])
        rivals = [rule, *(rival for _, rival in ranked)]
        costs = np.array([bits(rule), *(cost for cost, _ in ranked)])
        if support.size == 1 and ranked:  # one point is no evidence for the cheapest way to name it
            costs[0] = max(costs[0], min((c for c, r in ranked if not set(rule) <= set(r)), default=0))
        inside = self.pool.cover(rule)
        regions = [self.pool.cover(rival) ^ inside for rival in rivals[1 : 1 + _LEADING_RIVALS]]
        regions += [inside, *(self.pool.cover(base) & ~inside for base in without_each(rule))]
        is_wide = self.space.listed is None and support.size < _FIRM_SUPPORT
        candidates = Batch.join(
            [
                support.take([]),
                *self._mutants(support, gaps),
                *self._reworded(support, rivals[: 1 + _LEADING_RIVALS]),
                *([] if is_wide else self._pooled(place, regions)),
            ]
        )
        if self.space.is_opaque:  # a long input would refute the rule without saying why
            longest = _GROWTH * sizes_of(support).min() + _SPARE_CHARACTERS
            candidates = candidates.take(sizes_of(candidates) <= longest)
        return _Ballot(place, rivals, 2 ** (_TEMPER * (costs.min() - costs)), candidates)

    def _inside(self, gap: OpenGap) -> Mask:
        """The points of the pool whose fate depends on where in its gap the threshold lies."""
        if gap.within:
            return self.pool.cover(gap.rival(gap.lo)) ^ self.pool.cover(gap.rival(gap.constants()[-1]))
        above = attrs.evolve(gap.cut, operator=">", constants=(gap.lo,))
        below = attrs.evolve(gap.cut, operator="<", constants=(gap.hi,))
        return self.pool.cover((*gap.rest, above, below))

    def threshold_ballot(self, place: int, gap: OpenGap) -> _Ballot | None:
        (cut, rest, ends, lo, hi, within), whole = gap, gap.whole
        slots, constant = np.unique(list(cut.expression.slots())), cut.constants[0]
        size, on_constant = max(abs(lo), abs(hi), _REAL_PRECISION), ends.take([])
        is_slot = cut.expression.op == "slot" and within is None
        if is_slot and not whole and lo < constant < hi < lo + size * _NARROW_GAP:
            # Only the constant itself tells < from <=.
            rivals = [(*rest, attrs.evolve(cut, operator=operator)) for operator in ("<", "<=")]
            on_constant = ends.point(0).around(
                slice(slots[0], slots[0] + 1), Batch(np.array([[constant]], float))
            )
        elif hi - lo <= (1 if whole else size * _REAL_PRECISION):
            return None
        else:
            rivals = list(map(gap.rival, gap.constants()))
        candidates = self._pooled(place, [self._inside(gap)])
        if variation := self.space.variation:
            starts, targets = (ends.take([end] * self._few(_MUTANTS // 2)) for end in (0, 1))
            # A tree's number has no slot, and a member's is in one that is not known.
            if within or variation.opaque[slots].any() or (is_slot and (gap.type_ends() or gap.is_vast)):
                numbers = gap.type_ends() or gap.constants()
                blends = Batch.join(
                    [variation.renumbered(ends.point(at), (lo, hi)[at], numbers) for at in (0, 1)]
                )
            else:
                blends = variation.between(starts, targets, slots, self.random)
            edited = variation.tweaked(Batch.join([blends, starts]), self.random)
            candidates = [self.space.admitted(Batch.join([on_constant, blends, edited])), *candidates]
        return _Ballot(place, rivals, np.ones(len(rivals)), Batch.join(candidates), bisects=True)

    def ballots(self) -> Iterator[_Ballot]:
        decided = self.observed.deciders(self.plan)
        for place in np.sort(1 + self.random.permutation(len(self.plan) - 1)[:_MOST_RULES]).tolist():
            stake = self.observed.stake(self.plan, place)
            if (support := stake & (decided == place)).any():
                rule = self.plan[place][1]
                pairs = zip(rule, without_each(rule), strict=True)
                gaps = [gap for each, rest in pairs for gap in gaps_of(each, rest, self.observed, stake)]
                yield self.rule_ballot(place, self.observed.batch.take(support), gaps)
                yield from filter(None, (self.threshold_ballot(place, gap) for gap in gaps))


def convene(
    space: Space[object], evidence: Evidence, plan: Plan, pool: Points, random: Generator
) -> list[Committee]:
    """A committee for each rule, and one for each threshold that the observations leave open."""
    if len(plan) < 2:
        return []
    session = _Session(space, plan, Spellings(evidence.fit), Points(evidence.rows.points), pool, random)
    ballots = [ballot for ballot in session.ballots() if ballot.candidates.size]
    # A feature of numbers costs about as much on a few points as on many, so those share one batch.
    groups = [[ballot] for ballot in ballots] if space.is_opaque or not ballots else [ballots]
    return [committee for group in groups for committee in _voted(group, plan)]


def _voted(ballots: list[_Ballot], plan: Plan) -> Iterator[Committee]:
    points, start = Points(Batch.join([ballot.candidates for ballot in ballots])), 0
    for ballot in ballots:
        own = slice(start, start := start + ballot.candidates.size)
        inside, stake = points.cover(plan[ballot.place][1])[own], points.stake(plan, ballot.place)[own]
        covers = np.array([points.cover(rival)[own] for rival in ballot.rivals])
        yield Committee(ballot.candidates, (covers ^ inside) & stake, ballot.weights, inside, ballot.bisects)
