"""Rivals of one rule: other conjunctions that could take its place and fit the observations as well.

`discover` asks where their vote is closest. `learn`, which cannot ask, follows it and says where it is close.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

import attrs
import numpy as np
from numpy.random import Generator

from aether._arrays import Doubles, Indices, Mask
from aether._language.conditions import Condition
from aether._search.fitting import Fit
from aether._search.layout import Words, sizes_of_masks
from aether._search.rule_lists import Plan, Points, conditions_of
from aether._search.vocabulary import spelling_prices
from aether.domains._batch import Batch

Conjunction = tuple[Condition, ...]

_MOST_ADDED = 96
_MOST_REPLACING = 24
_MOST_REWRITING = 12
_MOST_PER_FEATURE = 2
_REBUILDS = 6
_LONGEST_REBUILD = 5
_MOST_MERGES = 3


@attrs.define(eq=False)
class Vote:
    """Weighted rivals, and the candidates on which each dissents from the current rules."""

    candidates: Batch
    dissent: Mask  # (rivals, candidates)
    weights: Doubles
    _camps: list[Doubles] = attrs.field(init=False)  # the weights, parted by the answers that are awaited

    def __attrs_post_init__(self) -> None:
        self._camps = [self.weights]

    def against(self) -> Doubles:
        """For each candidate, the share of all the weight that dissents."""
        return np.asarray(self.weights @ self.dissent / self.weights.sum())

    def doubts(self) -> Doubles:
        """For each candidate, the weight of the losing side of the vote."""
        camps = np.array(self._camps)
        against = camps @ self.dissent
        losing = np.minimum(against, camps.sum(axis=1, keepdims=True) - against).sum(axis=0)
        return np.asarray(losing / max(camps.sum(), 1e-300))

    def decide(self, candidate: int, surprised: bool | None) -> None:
        """Keep the rivals that were right about a candidate; with no answer yet, keep both sides apart."""
        sides = (False, True) if surprised is None else (surprised,)
        parts = [camp * (self.dissent[:, candidate] == side) for camp in self._camps for side in sides]
        self._camps = [part for part in parts if part.any()] or parts[:1]

    def skip(self, candidate: int) -> None:
        self.dissent[:, candidate] = False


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
        return spelling_prices(self.fit.vocabulary.atoms)[self._varying]

    @cached_property
    def families(self) -> Indices:
        """Spellings share a family if they differ only in their constant."""
        return np.asarray(2 * self.fit.vocabulary.atoms["feature"][self._varying >> 1] + (self._varying & 1))

    def condition(self, index: int) -> Condition:
        if index not in self._spelt:
            self._spelt[index] = self.fit.vocabulary.spelt(int(self._varying[index]))
        return self._spelt[index]


@attrs.frozen(eq=False)
class _Vacancy:
    """A place for a rule: the spellings that hold on all it must cover, and the rows that it must avoid."""

    spellings: Spellings
    observed: Points
    usable: Indices
    masks: Words
    avoid: Mask

    @classmethod
    def of(cls, spellings: Spellings, observed: Points, cover: Mask, avoid: Mask) -> _Vacancy:
        usable = np.flatnonzero(~(spellings.fit.layout.pack(cover) & ~spellings.masks).any(axis=1))
        return cls(spellings, observed, usable, spellings.masks[usable], avoid)

    def _left(self, base: Conjunction) -> tuple[int, Indices]:
        """How many rows to avoid the base still covers, and how many it would with each spelling added."""
        left = self.avoid & self.observed.cover(base)
        words = self.spellings.fit.layout.pack(left)
        used = np.flatnonzero(words)
        return int(left.sum()), sizes_of_masks(self.masks[:, used] & words[used])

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
    slot = _Vacancy.of(spellings, observed, stake & mine, stake & ~mine)
    found = list(slot.completions(rule, _MOST_ADDED, random))
    for base in without_each(rule):
        found += slot.completions(base, _MOST_REPLACING, random)
    for _ in range(_REBUILDS):
        kept = random.permutation(len(rule))[: random.integers(len(rule))]
        found += slot.rebuilt(tuple(rule[at] for at in kept), random)
    yield from ((rival, None) for rival in found)
    for other in [at for at in range(1, place) if plan[at][0] == label][-_MOST_MERGES:]:
        stake = observed.stake([*plan[:other], *plan[other + 1 :]], place - 1)
        slot = _Vacancy.of(spellings, observed, stake & mine, stake & ~mine)
        shared = tuple(c for c in (*rule, *plan[other][1]) if observed.holds(c)[stake & mine].all())
        shared = tuple(dict.fromkeys(shared))
        for rival in (*slot.completions(shared, _MOST_REPLACING, random), *slot.rebuilt(shared, random)):
            yield rival, other


def _places(plan: Plan, place: int, observed: Points, labels: Indices) -> list[int]:
    """A rule's own place, and the lowest that it could have, where it has the fewest rows to avoid."""
    others = [*plan[:place], *plan[place + 1 :]]
    needing = observed.labels(others) != labels
    return list(dict.fromkeys([place, 1 + int(observed.deciders(others)[needing].max(initial=0))]))


def rewritings(
    plan: Plan, place: int, spellings: Spellings, observed: Points, random: Generator
) -> Iterator[Plan]:
    """Lists that fit as well with one rule written anew, such that it needs each of its conditions.

    The new rule starts from nothing, from most of the old one, or from a condition of another rule.
    """
    (label, rule), labels = plan[place], spellings.fit.rows.labels
    for at in _places(plan, place, observed, labels):
        others = [*plan[:place], *plan[place + 1 :]]
        below, above = others[:at], others[at:]
        stake = observed.stake([*below, plan[place], *above], at)
        cover, avoid = stake & (labels == label), stake & (observed.labels(others) == labels)
        if not cover.any():
            continue
        slot = _Vacancy.of(spellings, observed, cover, avoid)
        borrowed = [
            (condition,) for condition in conditions_of(plan) if observed.holds(condition)[cover].all()
        ]
        for base in dict.fromkeys([(), *without_each(rule), *borrowed]):
            for rival in slot.completions(base, _MOST_REWRITING, random):
                if rival and all((observed.cover(rest) & avoid).any() for rest in without_each(rival)):
                    yield [*below, (label, list(rival)), *above]
