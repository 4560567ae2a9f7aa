"""What to ask next: tests of the current rules while they are in doubt, and otherwise exploration."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Any, Literal

import attrs
from numpy.random import Generator

from aether._discovery.committees import Test, convene
from aether._discovery.evidence import Evidence
from aether._discovery.exploration import Survey
from aether._discovery.probes import at_edges
from aether._discovery.relatives import relatives
from aether._discovery.space import Space, some
from aether._language.language import Language
from aether._learning.observations import points_of
from aether._search.rule_lists import Plan, Points
from aether.domains._batch import Batch, Key

Purpose = (
    Test
    | Literal["example", "counterexample", "shrink", "explore", "sample", "show", "trial", "check"]
    | Literal["repeat", "recheck"]
)
Query = tuple[Batch, Purpose]

_EXPLORATIONS = 12  # in one round
_EXPLORE_EVERY = 10  # rounds, so that a boundary which the language cannot express does not take every call
_LEAST_DOUBT = 0.5  # times the chance that exploring surprises, taken as one over the calls so far
_URGENT_DOUBT = 0.08
_MOST_CAMPS = 2  # each query of a batch parts the rivals further, so later ones have smaller doubts
_FIRM_DEFAULT = 8
_RELATIVES = 8  # in one round
_EDGES = 4  # in one round
_HINTS = 3  # in one round
_SAMPLED = 64
_SCATTERED_SHARE = 0.4


@attrs.define(eq=False)
class Chooser:
    """Gives each input at most once. `seen` holds the keys of those observed or given, in order."""

    space: Space[Any]
    language: Language
    random: Generator
    seen: dict[Key, None]
    jobs: int = 1  # how many queries are asked at a time
    surprised: bool | None = None  # whether the last query's answer refuted the rules; None until it comes
    hints: Iterator[Batch] = attrs.Factory(lambda: iter(()))  # points that the function's code suggests
    _rounds: int = 0
    _edges: Iterator[Batch] | None = None

    @cached_property
    def survey(self) -> Survey:
        return Survey.of(self.space, self.language, self._seen_points(), self.random)

    def _seen_points(self) -> Batch:
        return points_of(self.space.domain, self.seen)

    def take(self, point: Batch) -> bool:
        """Mark a point as given, unless it was before or is no input."""
        key = point.key()
        if key in self.seen or (self.space.variation and not self.space.allows(point)[0]):
            return False
        self.seen[key] = None
        return True

    def give_back(self, point: Batch) -> None:
        """A point that was taken but not asked may be given again."""
        del self.seen[point.key()]

    def round(self, evidence: Evidence | None, plan: Plan, fewest: int = 0) -> Iterator[Query]:
        """Some queries for one state of the rules, about `fewest` at least; none if no input is left."""
        given = len(self.seen)
        explorations = islice(self._explorations(plan), _EXPLORATIONS + given // 32)
        self._rounds += 1
        explores_first = self._rounds % _EXPLORE_EVERY == 0
        urgent, bar = False, _URGENT_DOUBT / min(self.jobs, _MOST_CAMPS)
        for query, doubt in () if evidence is None or explores_first else self._tests(evidence, plan):
            if urgent and doubt < bar and len(self.seen) - given > fewest:
                self.give_back(query[0])
                return  # the answers have opened new questions, which only new committees can see
            urgent = doubt >= bar
            yield query
            if not urgent and len(self.seen) - given > fewest:
                # Many small doubts must not use up the budget while a whole class is unseen.
                if not (turn := list(islice(explorations, 1))):
                    return
                yield from turn
                yield from islice(explorations, int(doubt < bar / 2))
        if not urgent:
            yield from explorations
        if len(self.seen) == given or len(self.seen) - given < fewest:
            yield from self.samples(max(_EXPLORATIONS, fewest + given - len(self.seen)), "sample")

    def batch(self, evidence: Evidence | None, plan: Plan) -> Iterator[Query]:
        """Queries for as long as inputs are left, with no answer between them."""
        while True:
            given = len(self.seen)
            yield from self.round(evidence, plan)
            if len(self.seen) == given:
                return
            evidence = None  # its rivals have had their turn

    def samples(self, n: int, purpose: Purpose) -> Iterator[Query]:
        """Up to `n` random inputs among those not yet given."""
        points = self.space.fresh(n, self.seen, self.random).points()
        return ((point, purpose) for point in points if self.take(point))

    def _tests(self, evidence: Evidence, plan: Plan) -> Iterator[tuple[Query, float]]:
        committees = convene(self.space, evidence, plan, self.survey.pool, self.random)
        doubts = [committee.doubts() for committee in committees]
        while committees:
            at = max(range(len(doubts)), key=lambda at: doubts[at].max())
            committee, best = committees[at], int(doubts[at].argmax())
            if doubts[at][best] < _LEAST_DOUBT / (len(self.seen) + 50):
                return
            if self.take(committee.candidates.point(best)):
                yield (committee.candidates.point(best), committee.test(best)), doubts[at][best]
                committee.decide(best, self.surprised)
                doubts[at] = committee.doubts()
            else:
                committee.skip(best)
                doubts[at][best] = 0

    def _explorations(self, plan: Plan) -> Iterator[Query]:
        """Points of unvisited blocks, in turns with random ones: those find what no cheap feature shows."""
        seen = self._seen_points()
        novel = filter(self.take, self.survey.novel(plan, seen))
        self._edges = self._edges or at_edges(self.space, self.random)
        for points, most in (
            (self._beside_the_rare(plan, seen).points(), None),
            (self.hints, _HINTS),
            (self._edges, _EDGES),
            (relatives(self.space, plan, seen, self.random), _RELATIVES),
        ):
            yield from ((point, "explore") for point in islice(filter(self.take, points), most))
        for point in self._scattered(plan).points():
            if self.random.random() < _SCATTERED_SHARE and self.take(point):
                yield point, "sample"
            elif (found := next(novel, None)) is not None:
                yield found, "explore"
        yield from ((point, "explore") for point in novel)

    def _beside_the_rare(self, plan: Plan, seen: Batch) -> Batch:
        """Edits of the few points left to the default, which has no rivals but may be an accident too."""
        left = seen.take(Points(seen).deciders(plan) == 0)
        if len(plan) < 2 or self.space.variation is None or left.size >= _FIRM_DEFAULT:
            return seen.take([])
        return self.space.variation.tweaked(some(left, 3, self.random), self.random)

    def _scattered(self, plan: Plan) -> Batch:
        """Random points, mostly where no rule applies, and many with numbers at the ends of their ranges."""
        space, random = self.space, self.random
        points = space.draw(_SAMPLED, random)
        if space.variation is not None:
            shares = random.choice((0, 0, 0.5, 1), points.size)
            points = space.variation.at_landmarks(points, shares, random)
        return points.take((Points(points).deciders(plan) == 0) | (random.random(points.size) < 0.25))
