"""Small inputs beside a telling one, for texts and trees.

A long text has hundreds of properties, and any of them can be blamed for its label. So an input that
surprises the rules is shrunk before they are revised, and each rule is tried on slightly larger ones that it
just misses. Both see an input only as its written form, and edit it only through its domain.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

import attrs
import numpy as np
from numpy.random import Generator

from aether._arrays import Doubles, Mask
from aether._discovery.answers import Answers
from aether._discovery.chooser import Query
from aether._discovery.probes import words_in
from aether._discovery.space import Space, sizes_of, some, unseen, written
from aether._language.conditions import Condition
from aether._models.certificate import Certificate
from aether._rules.decision_list import Rule
from aether._rules.model import Y
from aether._search.rivals import without_each
from aether._search.rule_lists import Points
from aether.domains._base import X
from aether.domains._batch import Batch, Key

_MOST_CALLS = 10  # to shrink one input
_CULPRITS = 1.5  # the characters that a label is expected to depend on
_LEAST_GAIN = 0.6  # the characters that a call must be expected to remove
_MOST_SUSPICION = 0.95
_ENCLOSINGS, _EDITS = 128, 96
_VIOLATIONS = 2
_RANDOM_INPUTS = 128
_NEAR_MISSES = 2  # of one input


def _shared_start(a: str, b: str) -> int:
    return bisect_left(range(len(a)), True, key=lambda at: not b.startswith(a[: at + 1]))


def _lost(text: str, edited: str) -> Mask:
    """The characters that an edit in one place removed. It may have kept one stretch of them."""
    start = _shared_start(text, edited)
    end = _shared_start(text[start:][::-1], edited[start:][::-1])
    lost, middle = np.zeros(len(text), bool), edited[start : len(edited) - end]
    lost[start : len(text) - end] = True
    if (kept := text.find(middle, start, len(text) - end)) >= 0:
        lost[kept : kept + len(middle)] = False
    return lost


def edit_distance(text: str, edited: str) -> int:
    """About the characters that were removed and added."""
    lost = int(_lost(text, edited).sum())
    return 2 * lost + len(edited) - len(text)


def _suspicions(text: str, innocent: Counter[str]) -> Doubles:
    """The chance that the label needs each character: less for one that inputs of other labels have."""
    weights = np.array([1 / (1 + innocent[character]) for character in text])
    return np.asarray(np.minimum(_CULPRITS * weights / weights.sum(), 1 / 2))


def is_exclusion(condition: Condition, random_inputs: Points) -> bool:
    """Whether most inputs meet it. Some such condition can always be found to dodge a few false alarms."""
    return bool(2 * random_inputs.holds(condition).sum() > random_inputs.batch.size)


def _said(rules: Certificate[X, Y], points: Points, label: Y) -> Mask:
    """Where the rules give a label."""
    said = np.full(points.batch.size, rules.default == label)
    for rule in rules.rules:
        said[points.cover(rule.conditions)] = rule.label == label
    return said


@attrs.define(eq=False)
class Neighbours:
    """An input is shrunk once. Its near misses are tried once, and again for each rule that lasts."""

    space: Space[object]
    random: Generator
    _shrunk: set[Key] = attrs.Factory(set)
    _tried: set[object] = attrs.Factory(set)
    _standing: set[Condition] = attrs.Factory(set)  # those of the last rules that were challenged
    _asked: dict[Condition, tuple[object, list[Key]]] = attrs.Factory(dict)  # its rule's label, and its tests

    @cached_property
    def random_inputs(self) -> Points:
        return Points(self.space.draw(_RANDOM_INPUTS, self.random))

    def shrinkings(self, point: Batch, rules: Certificate[X, Y], answers: Answers[X, Y]) -> Iterator[Query]:
        """Smaller inputs that may have the point's label, though the rules do not give it to them.

        Each removes as much as it can be expected to get away with, as in probabilistic delta debugging. It
        reads the `answers` as they come, and takes one that has not come for another label.
        """
        key = point.key()
        space, label, calls = self.space, answers.given[key][0], 0
        others = (written(each) for each, labels in answers.given.items() if labels[0] != label)
        innocent = Counter(character for other in others for character in set(other))
        chances = np.empty(0)
        while space.variation and key not in self._shrunk and (text := written(key)):
            self._shrunk.add(key)
            fresh = _suspicions(text, innocent)
            chances = np.maximum(fresh, chances) if len(chances) == len(text) else fresh
            simpler = space.admitted(space.variation.shrunk(point))
            simpler = simpler.take(~_said(rules, Points(simpler), label))
            keys, removed = simpler.exact_keys(), len(text) - sizes_of(simpler)
            lost = np.array([_lost(text, written(each)) for each in keys], bool).reshape(-1, len(text))
            while True:
                survivals = np.exp(lost @ np.log1p(-chances))
                gains = removed * survivals
                if calls == _MOST_CALLS or gains.max(initial=0) < _LEAST_GAIN:
                    return
                best = int(gains.argmax())
                if keys[best] not in answers.given:
                    calls += 1
                    yield simpler.point(best), "shrink"
                if label in answers.given.get(keys[best], ()):
                    break
                removed[best] = 0
                raised = chances[lost[best]] / max(1 - survivals[best], 1e-9)
                chances[lost[best]] = raised.clip(max=_MOST_SUSPICION)
            key, point, chances = keys[best], simpler.point(best), chances[~lost[best]]

    def _near_misses(
        self, centre: Batch, rule: Rule[Y], rules: Certificate[X, Y], answers: Answers[X, Y]
    ) -> Iterator[Query]:
        """Slightly larger inputs that the rules give another label. For `1 / 0`, one is `1 / (0)`."""
        key = centre.key()
        occasion = (key, rule.conditions) if self._standing.issuperset(rule.conditions) else key
        if self.space.variation and occasion not in self._tried:
            self._tried.add(occasion)
            larger = self.space.variation.enclosed(centre, _ENCLOSINGS, self.random)
            larger = unseen(self.space.admitted(larger.distinct()), answers.given)
            larger = larger.take(~_said(rules, Points(larger), rule.label))
            for at in sizes_of(larger).argsort(kind="stable")[:_NEAR_MISSES].tolist():
                yield larger.point(at), "discriminate"

    def _violations(
        self, centre: Batch, rule: Rule[Y], rules: Certificate[X, Y], answers: Answers[X, Y]
    ) -> Iterator[Query]:
        """For each exclusion that has outlived a round, the nearest inputs that fail only that condition."""
        due = [each for each in rule.conditions if each in self._standing and each not in self._asked]
        due = [each for each in due if is_exclusion(each, self.random_inputs)]
        if not due or (variation := self.space.variation) is None:
            return
        edits = variation.tweaked(some(centre, _EDITS, self.random), self.random)
        edits = Batch.join([edits, variation.tweaked(edits, self.random), variation.shrunk(centre)])
        if variation.texts and (words := words_in(due)):
            edits = Batch.join(
                [edits, variation.worded(some(centre, _EDITS, self.random), words, self.random)]
            )
        edits = unseen(self.space.admitted(edits.distinct()), answers.given)
        keys, points, text = edits.exact_keys(), Points(edits), written(centre.key())
        is_outside = ~_said(rules, points, rule.label)
        distances = [edit_distance(text, written(key)) for key in keys]
        for condition, rest in zip(rule.conditions, without_each(rule.conditions), strict=True):
            near = np.flatnonzero(is_outside & points.cover(rest)).tolist()
            if condition in due and (near := sorted(near, key=distances.__getitem__)[:_VIOLATIONS]):
                self._asked[condition] = rule.label, [keys[at] for at in near]
                yield from ((edits.point(at), "discriminate") for at in near)

    def confirmed(self, answers: Answers[X, Y]) -> set[Condition]:
        """The conditions without which the nearest inputs did lose their rule's label."""
        return {
            condition
            for condition, (label, keys) in self._asked.items()
            if all(label not in answers.given.get(key, [label]) for key in keys)
        }

    def challenges(self, rules: Certificate[X, Y], answers: Answers[X, Y], usual: Y) -> Iterator[Query]:
        """The smallest input that needs each rule is shrunk, or else the rule is tried beside it."""
        seen, keys = Points(answers.points), list(answers.given)
        sizes = sizes_of(seen.batch)
        for rule in rules.rules:
            others = attrs.evolve(rules, rules=tuple(other for other in rules.rules if other is not rule))
            is_needed = _said(rules, seen, rule.label) & ~_said(others, seen, rule.label)
            support = [at for at in np.flatnonzero(is_needed) if answers.given[keys[at]][0] == rule.label]
            if rule.label != usual and support:
                at = int(min(support, key=sizes.__getitem__))
                if keys[at] in self._shrunk:
                    yield from self._near_misses(seen.batch.point(at), rule, rules, answers)
                    yield from self._violations(seen.batch.point(at), rule, rules, answers)
                else:
                    yield from self.shrinkings(seen.batch.point(at), others, answers)
        self._standing = {condition for rule in rules.rules for condition in rule.conditions}
