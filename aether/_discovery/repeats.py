"""Which inputs to ask again: a few before any claim, and each surprising one once the function is flaky."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import cycle, islice

import attrs
import numpy as np

from aether._discovery.answers import Answers
from aether._discovery.chooser import Chooser, Query
from aether._discovery.space import some
from aether._language.conditions import CUTS
from aether._learning.observations import points_of
from aether._models.certificate import Certificate
from aether._rules.model import Y
from aether._search.rivals import without_each
from aether._search.rule_lists import Points
from aether.domains._base import X
from aether.domains._batch import Batch, Key, as_batch

FEWEST, BEFORE_A_BOUND, BEFORE_EXACT = 2, 4, 8  # a coin passes 8 repeats once in 256 runs

_FIRST_ROUTINE, _ROUTINE = 24, 2  # after 24 calls, and whenever they have doubled, 2 inputs are asked again
_SURPRISING = 0.25  # an answer that the rules give a smaller chance
_MOST_ASKINGS, _EDGE_ASKINGS = 3, 2
_LEAD_BITS = 5.5  # answers this unlikely by chance suggest a region that the rules lack
_NEIGHBOURS = 6


@attrs.define(eq=False)
class Repeats:
    """`trusted` are the inputs that were known. They are repeated only if there is no other."""

    chooser: Chooser
    trusted: frozenset[Key]
    made: int = 0
    _next_routine: int = _FIRST_ROUTINE
    _followed: set[Key] = attrs.Factory(set)

    def some(self, n: int, rules: Certificate[X, Y], answers: Answers[X, Y]) -> Iterator[Query]:
        """Chance leaves rules with little support, so the inputs of the weakest rules come first."""
        own = [key for key in answers.given if key not in self.trusted]
        points = self.chooser.space.admitted(points_of(answers.domain, own or answers.given))
        decided = rules._decide(points) + 1
        asked = np.array([len(answers.given[key]) for key in points.exact_keys()])
        order = np.lexsort((self.chooser.random.random(points.size), np.bincount(decided)[decided], asked))
        for at in islice(cycle(order.tolist()), max(n, 0)):
            self.made += 1
            yield points.point(at), "repeat" if own else "recheck"

    def due(self, calls: int, rules: Certificate[X, Y], answers: Answers[X, Y]) -> Iterator[Query]:
        """What to ask before the next round."""
        if answers.flaky:
            yield from self._confirmations(rules, answers)
            yield from self._edges(rules, answers)
        elif calls >= self._next_routine:
            self._next_routine = 2 * calls
            # Rules that are longer than a list of the answers are what chance would give.
            looks_random = rules.bits > len(answers) * math.log2(max(len(rules.labels), 2))
            yield from self.some(_ROUTINE * (1 + looks_random), rules, answers)

    def _confirmations(self, rules: Certificate[X, Y], answers: Answers[X, Y]) -> Iterator[Query]:
        """An answer that is chance seldom comes again, and one that does is a lead to follow."""
        points = answers.points
        lines = rules._chances()[rules._decide(points)].tolist()
        for at, (key, labels) in enumerate(list(answers.given.items())):
            chances = dict(zip(rules.labels, lines[at], strict=True))
            if key in self._followed or chances.get(labels[0], 0) >= _SURPRISING:
                continue
            self._followed.add(key)
            for _ in range(_MOST_ASKINGS - len(labels)):
                if labels[-1] == labels[0]:  # the list grows as the answers come
                    yield points.point(at), "repeat"
            odd = [chances.get(label, 0) for label in labels if label == labels[0]]
            if math.prod(odd) * math.comb(len(labels) - 1, len(odd) - 1) < 2**-_LEAD_BITS:
                yield from self._around(points.point(at))

    def _edges(self, rules: Certificate[X, Y], answers: Answers[X, Y]) -> Iterator[Query]:
        """One chance answer beside a threshold would hold it in the wrong place, and surprise nobody."""
        points, given = Points(answers.points), list(answers.given.values())
        for rule in rules.rules:
            for cut, rest in zip(rule.conditions, without_each(rule.conditions), strict=True):
                if cut.operator not in CUTS:
                    continue
                ranks = as_batch(points.values(cut)[None]).ranks()[0] * (1 if ">" in cut.operator else -1)
                near, inside = points.cover(rest) & ~np.isnan(ranks), points.holds(cut)
                for side, depths in ((near & inside, ranks), (near & ~inside, -ranks)):
                    edge = np.flatnonzero(side & (depths == depths[side].min(initial=np.inf))).tolist()
                    if 0 < sum(len(given[at]) for at in edge) < _EDGE_ASKINGS:
                        yield points.batch.point(edge[0]), "repeat"

    def _around(self, point: Batch) -> Iterator[Query]:
        variation, random = self.chooser.space.variation, self.chooser.random
        if variation is not None:
            shares = np.linspace(0.1, 0.4, _NEIGHBOURS)
            edits = variation.tweaked(
                variation.redrawn(some(point, _NEIGHBOURS, random), shares, random), random
            )
            yield from ((edit, "explore") for edit in edits.points() if self.chooser.take(edit))

    def anywhere(self, n: int, answers: Answers[X, Y]) -> Iterator[Query]:
        """When no input is new, a flaky function's counts still grow."""
        points = self.chooser.space.admitted(answers.points)
        return ((point, "repeat") for point in some(points, n, self.chooser.random).points())
