"""Rivals of one rule: other conjunctions that could take its place and fit the observations as well."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

import attrs
import numpy as np
from numpy.random import Generator

from aether._arrays import Doubles, Indices, Mask
from aether._language.conditions import Condition
from aether._language.evaluator import Evaluator
from aether._search.fitting import Fit
from aether._search.layout import Words
from aether._search.rule_lists import Plan
from aether.domains._batch import Batch, Cells

Conjunction = tuple[Condition, ...]

_MOST_ADDED = 96
_MOST_REPLACING = 24
_MOST_PER_FEATURE = 2
_REBUILDS = 6
_LONGEST_REBUILD = 5
_MOST_MERGES = 3


@attrs.define(eq=False)
class Points:
    """Some points, and where conditions hold on them."""

    batch: Batch
    evaluate: Evaluator = attrs.field(init=False)
    _masks: dict[object, Mask] = attrs.field(init=False, factory=dict)

    def __attrs_post_init__(self) -> None:
        self.evaluate = Evaluator(self.batch)

    def values(self, condition: Condition) -> Cells:
        return self.evaluate.exact(condition.expression)

    def holds(self, condition: Condition) -> Mask:
        key = condition.expression, condition.operator, condition.constants
        if (mask := self._masks.get(key)) is None:
            mask = self._masks[key] = condition._holds(self.evaluate)
        return mask

    def cover(self, conditions: Sequence[Condition]) -> Mask:
        covered = np.ones(self.batch.size, bool)
        for condition in conditions:
            covered &= self.holds(condition)
        return covered

    def deciders(self, plan: Plan) -> Indices:
        """For each point, the place in the plan of the last rule that holds."""
        last = np.zeros(self.batch.size, np.int64)
        for place, (_, conditions) in enumerate(plan):
            last[self.cover(conditions)] = place
        return last

    def stake(self, plan: Plan, place: int) -> Mask:
        """The points whose label depends on whether the rule at `place` covers them."""
        others = self.deciders([*plan[:place], *plan[place + 1 :]])
        labels = np.array([label for label, _ in plan])
        return np.asarray((others < place) & (labels[others] != labels[place]))


@attrs.frozen(eq=False)
class Spellings:
    """Every atom and negation of a fit. Those that agree on the observations stay, since they are rivals."""

    fit: Fit
    _spelt: dict[int, Condition] = attrs.field(init=False, factory=dict)

    @cached_property
    def _varying(self) -> Indices:
        return np.flatnonzero(self.fit.vocabulary.literals >= 0)

    @cached_property
    def masks(self) -> Words:
        literals = self.fit.vocabulary.literals[self._varying]
        flips = -(literals & 1)[:, None] & self.fit.layout.valid
        return np.asarray(self.fit.vocabulary.masks[literals >> 1] ^ flips)

    @cached_property
    def prices(self) -> Doubles:
        atoms = self.fit.vocabulary.atoms
        return np.asarray(np.stack([atoms["price"], atoms["negated"]], axis=1).ravel()[self._varying])

    @cached_property
    def families(self) -> Indices:
        """Spellings share a family if they differ only in their constant."""
        return np.asarray(2 * self.fit.vocabulary.atoms["feature"][self._varying >> 1] + (self._varying & 1))

    def condition(self, index: int) -> Condition:
        if index not in self._spelt:
            self._spelt[index] = self.fit.vocabulary.spelt(int(self._varying[index]))
        return self._spelt[index]


@attrs.frozen(eq=False)
class _Slot:
    """A place for a rule: the spellings that hold on all it must cover, and the rows that it must avoid."""

    spellings: Spellings
    observed: Points
    usable: Indices
    masks: Words
    avoid: Mask

    @classmethod
    def of(cls, spellings: Spellings, observed: Points, cover: Mask, avoid: Mask) -> _Slot:
        usable = np.flatnonzero(~(spellings.fit.layout.pack(cover) & ~spellings.masks).any(axis=1))
        return cls(spellings, observed, usable, spellings.masks[usable], avoid)

    def _left(self, base: Conjunction) -> tuple[int, Indices]:
        """How many rows to avoid the base still covers, and how many it would with each spelling added."""
        left = self.avoid & self.observed.cover(base)
        words = self.spellings.fit.layout.pack(left)
        used = np.flatnonzero(words)
        passed = (self.masks[:, used] & words[used]).view(np.uint64)
        return int(left.sum()), np.bitwise_count(passed).sum(axis=1, dtype=np.int64)

    def completions(self, base: Conjunction, most: int, random: Generator) -> Iterator[Conjunction]:
        """The base if it fits, and a mostly cheap sample of those that fit with one more condition."""
        left, passed = self._left(base)
        if not left:
            yield base
        fitting = self.usable[passed == 0]
        ranked = fitting[(self.spellings.prices[fitting] - 2 * random.gumbel(size=len(fitting))).argsort()]
        families = self.spellings.families[ranked]
        order = families.argsort(kind="stable")
        rank = np.arange(len(order)) - families[order].searchsorted(families[order])
        for index in ranked[np.sort(order[rank < _MOST_PER_FEATURE])[:most]].tolist():
            yield (*base, self.spellings.condition(index))

    def rebuilt(self, base: Conjunction, random: Generator) -> Iterator[Conjunction]:
        """Conjunctions grown from the base by random steps that favour cheap and selective conditions."""
        for _ in range(_LONGEST_REBUILD):
            left, passed = self._left(base)
            if not left or not (passed < left).any():
                return
            gains = 3 * np.log2((left + 0.5) / (passed + 0.5)) - self.spellings.prices[self.usable]
            choice = np.where(passed < left, gains + 1.5 * random.gumbel(size=len(gains)), -np.inf).argmax()
            if not passed[choice]:
                yield from self.completions(base, _MOST_REPLACING // 4, random)
                return
            base = (*base, self.spellings.condition(int(self.usable[choice])))


def without_each(conditions: Sequence[Condition]) -> list[Conjunction]:
    return [(*conditions[:at], *conditions[at + 1 :]) for at in range(len(conditions))]


def rivals_of(
    plan: Plan, place: int, spellings: Spellings, observed: Points, random: Generator
) -> Iterator[tuple[Conjunction, int | None]]:
    """Each rival by adding, dropping, replacing or merging, and the other rule that a merge removes."""
    label, rule = plan[place][0], tuple(plan[place][1])
    stake, mine = observed.stake(plan, place), spellings.fit.rows.labels == label
    slot = _Slot.of(spellings, observed, stake & mine, stake & ~mine)
    found = list(slot.completions(rule, _MOST_ADDED, random))
    for base in without_each(rule):
        found += slot.completions(base, _MOST_REPLACING, random)
    for _ in range(_REBUILDS):
        kept = random.permutation(len(rule))[: random.integers(len(rule))]
        found += slot.rebuilt(tuple(rule[at] for at in kept), random)
    yield from ((rival, None) for rival in found)
    for other in [at for at in range(1, place) if plan[at][0] == label][-_MOST_MERGES:]:
        stake = observed.stake([*plan[:other], *plan[other + 1 :]], place - 1)
        slot = _Slot.of(spellings, observed, stake & mine, stake & ~mine)
        shared = tuple(c for c in (*rule, *plan[other][1]) if observed.holds(c)[stake & mine].all())
        shared = tuple(dict.fromkeys(shared))
        for rival in (*slot.completions(shared, _MOST_REPLACING, random), *slot.rebuilt(shared, random)):
            yield rival, other
