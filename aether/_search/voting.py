"""The vote among lists that fit a few labels in nearly the fewest bits.

From few labels an accident is often shorter than the truth. So a list's weight also counts whether it tests
the same features again, as rules that people write do, and, if the examples were picked by label, how much
it claims. Weights only choose among lists: they are no prices, and nothing called proven rests on them.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from functools import cached_property

import attrs
import numpy as np
from numpy.random import Generator

from aether._arrays import Doubles, Indices, Mask
from aether._search.claims import Surroundings
from aether._search.fitting import Fit
from aether._search.rivals import Spellings, Vote, rewritings
from aether._search.rule_lists import Plan, Points, plan_bits
from aether._search.tuning import TUNING
from aether.domains._base import Domain, all_points
from aether.domains._batch import Batch
from aether.domains._scalars.opaque import has_opaque


@attrs.frozen(eq=False)
class Voter:
    """A list, its labels for the points of the poll, and its cost: the less, the more its vote weighs."""

    plan: Plan
    said: Indices
    cost: float


@attrs.frozen(eq=False)
class Poll:
    """The points that are voted on: the neighbours of the observations, then some from the whole domain."""

    surroundings: Surroundings
    points: Points
    voices: Doubles
    """How much the claim around each observation counts."""

    @classmethod
    def of(cls, fit: Fit, shortest: Plan, random: Generator) -> Poll:
        domain = fit.task.domain
        counts = np.bincount(fit.rows.labels)
        each = max(TUNING.centres // len(counts), 1)
        centres = [np.flatnonzero(fit.rows.labels == label)[:each] for label in range(len(counts))]
        surroundings = Surroundings.of(domain, fit.rows.take(np.concatenate(centres)), random)
        points = Points(Batch.join([domain._settle(surroundings.near, random), _spread(domain, random)]))
        expected = np.bincount(points.labels(shortest)[surroundings.near.size :], minlength=len(counts))
        # Real examples cluster, so very many of one label tell no more than a dozen.
        voices = (counts.clip(max=TUNING.telling_examples) / counts.clip(max=each))[surroundings.labels]
        return cls(surroundings, points, voices * _were_picked(counts, expected))

    @cached_property
    def is_far(self) -> Mask:
        return np.arange(self.points.batch.size) >= self.surroundings.near.size

    def voter(self, plan: Plan, bits: float) -> Voter:
        said = self.points.labels(plan)
        claim = float(self.voices @ np.log2(self.surroundings.claims(said)))
        return Voter(plan, said, bits + claim - TUNING.reuse_bits * _repeats(plan))


def _were_picked(counts: Indices, expected: Indices) -> bool:
    """Whether the labels are too far from their shares of the domain for random draws, by Schwarz's test."""
    shares = (expected + 0.5) / (expected + 0.5).sum()
    surprise = counts @ np.log(counts / counts.sum() / shares)
    return bool(surprise > (len(counts) - 1) / 2 * np.log(counts.sum()))


def _spread(domain: Domain[object], random: Generator) -> Batch:
    """Every value if they are few, and else a sample, which is smaller where values are slow to measure."""
    is_opaque = has_opaque(domain)
    size = TUNING.polled_texts if is_opaque else min(TUNING.polled, TUNING.polled_cells // len(domain.slots))
    if domain.count is not None and domain.count <= size:
        return all_points(domain)
    return domain._draw(max(size, 1), random)


def _repeats(plan: Plan) -> int:
    """How often the list tests a feature again. A whole condition that comes again counts twice."""
    conditions = [condition for _, each in plan for condition in each]
    features = {condition.expression for condition in conditions}
    return 2 * len(conditions) - len(features) - len(set(conditions))


def _key(plan: Plan) -> Hashable:
    return tuple((label, frozenset(conditions)) for label, conditions in plan)


def _voters(fit: Fit, poll: Poll, shortest: Plan, random: Generator) -> list[Voter]:
    """The lists that are met on a climb from the shortest, one rule at a time."""
    labels, observed, spellings = len(fit.task.labels), fit.points, Spellings(fit)
    most_bits, met = plan_bits(shortest, labels) + TUNING.rival_bits, dict[Hashable, Voter]()

    def best_of(plans: Iterable[Plan]) -> Voter:
        for plan in plans:
            if (bits := plan_bits(plan, labels)) <= most_bits and (key := _key(plan)) not in met:
                met[key] = poll.voter(plan, bits)
        return min(met.values(), key=lambda voter: voter.cost)

    tied = [plan for plan in fit.tied if (observed.labels(plan) == fit.rows.labels).all()]
    best = best_of([shortest, *tied])
    for _ in range(TUNING.climbs):
        before = best
        # An accident is likelier among dear conditions, and other rules would adapt to it if it stayed.
        for rule in sorted(before.plan[1:], key=lambda rule: -max(condition.bits for condition in rule[1])):
            if rule in best.plan:
                best = best_of(rewritings(best.plan, best.plan.index(rule), spellings, observed, random))
        if best is before:
            break
    return list(met.values())


@attrs.frozen(eq=False)
class Election:
    """The weightiest lists, the first of which is the `winner`."""

    poll: Poll
    voters: list[Voter]

    @property
    def winner(self) -> Voter:
        return self.voters[0]

    def vote(self) -> Vote:
        costs, said = np.array([v.cost for v in self.voters]), np.array([v.said for v in self.voters])
        weights = 2 ** (TUNING.temper * (costs.min() - costs))
        return Vote(self.poll.points.batch, said != self.winner.said, weights)


def _weightiest(voters: list[Voter]) -> list[Voter]:
    """One list for each function, or a function would win by its many spellings."""
    functions: dict[bytes, Voter] = {}
    for voter in sorted(voters, key=lambda voter: round(voter.cost, 6)):
        functions.setdefault(voter.said.astype(np.int16).tobytes(), voter)
    return list(functions.values())[: TUNING.voters]


def elect(fit: Fit, shortest: Plan, *, keep: bool) -> Election:
    """The list that agrees best with the vote wins, unless the `shortest` is to be kept."""
    random = np.random.default_rng(0)
    poll = Poll.of(fit, shortest, random)
    met = _voters(fit, poll, shortest, random)
    voters = _weightiest(met)
    if keep:
        return Election(poll, [met[0], *(voter for voter in voters if (voter.said != met[0].said).any())])
    vote = Election(poll, voters).vote()
    said = np.array([voter.said for voter in voters])[:, vote.dissent.any(axis=0)]
    # A dear list can lie between all the others, and yet be nobody's idea of the truth.
    standing = said[: sum(voter.cost <= voters[0].cost + TUNING.standing_bits for voter in voters)]
    agreement = [vote.weights @ (said == own).sum(axis=1) for own in standing]
    gains = (np.array(agreement) - agreement[0]) / vote.weights.sum() / poll.points.batch.size
    winner = voters.pop(int(gains.argmax()) if gains.max() > TUNING.least_lead else 0)
    return Election(poll, [winner, *voters])
