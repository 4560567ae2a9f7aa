"""Rules from few labels: the list that their rivals vote for, and what that vote leaves open."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from itertools import islice
from typing import Any

import attrs
import numpy as np

from aether._arrays import Mask
from aether._language.features import spell
from aether._language.points import names_a_point, spell_value
from aether._learning.solving import as_certificate
from aether._models.certificate import Certificate
from aether._rules.decision_list import Doubt, Question, Rule
from aether._rules.layouts import percent
from aether._rules.model import Y
from aether._search.fitting import Fit
from aether._search.rule_lists import Plan, in_reading_order
from aether._search.sets import with_sets
from aether._search.task import Task
from aether._search.tuning import TUNING
from aether._search.voting import Election, Voter, elect
from aether.domains._base import REFUSED, X

_MOST_QUESTIONS = 3
_MOST_COMPARED = 64  # equally telling inputs, of which the shortest to write is asked about


def is_worth_a_vote(fit: Fit, plan: Plan) -> bool:
    """Whether the labels are exact and few, and the rules short and more than a list of them."""
    task = fit.task
    return (
        task.exact
        and task.style.closed
        and task.effort >= 1
        and not (task.independent or fit.out_of_time)
        and len(fit.rows) <= TUNING.few_labels
        and len(fit.rows) != task.domain.count
        and 1 <= len(plan) - 1 <= TUNING.most_rules_in_a_vote
        and not all(names_a_point(task.domain, conditions) for _, conditions in plan[1:])
    )


def _disputed(election: Election) -> Mask:
    """Where enough of the vote is against the winner, if that is a fair part of the points of some label."""
    vote, said = election.vote(), np.array([voter.said for voter in election.voters])
    is_open = vote.against() >= TUNING.least_dissent
    disputed = np.zeros_like(is_open)
    for label in np.unique(said[:, is_open]):
        support = vote.weights @ (said == label) / vote.weights.sum()
        claimed = support >= TUNING.least_dissent
        unsure = is_open & claimed & (support <= 1 - TUNING.least_dissent)
        # A rival can always hand a rare label a few more points. That matters only if they are common.
        if unsure[election.poll.is_far].mean() < TUNING.least_share_disputed:
            unsure &= election.winner.said == label
        if unsure.sum() >= TUNING.least_dispute * claimed.sum():
            disputed |= unsure
    return disputed


def _differing_rule(task: Task, election: Election, rival: Voter, at: int) -> str:
    """The rival's own rule that decides a point, or else its stand-in for the winner's rule that does."""
    own, points = election.winner, election.poll.points
    known = [(label, set(conditions)) for label, conditions in own.plan]
    deciding = rival.plan[points.deciders(rival.plan)[at]]
    new = [line for line in (deciding, *rival.plan) if (line[0], set(line[1])) not in known]
    in_dispute = (line for line in new if line[0] in (rival.said[at], own.said[at]))
    label, conditions = next(in_dispute, new[0] if new else deciding)
    if not conditions:
        return f"otherwise {spell(task.labels[label])}"
    return str(Rule(in_reading_order(conditions), task.labels[label]))


def _questions(task: Task, election: Election, disputed: Mask) -> Iterator[Question[object, Hashable]]:
    """Each is where the vote is closest among the lists that the answers before would leave standing."""
    vote, voters = election.vote(), election.voters
    against, standing = vote.against(), vote.weights
    while (doubts := vote.doubts() * disputed).max() >= TUNING.least_dissent / 2:
        closest = np.flatnonzero(doubts >= doubts.max() - 1e-9)[:_MOST_COMPARED]
        values = dict(zip(closest.tolist(), task.domain._built(vote.candidates.take(closest)), strict=True))
        sizes = {at: len(spell_value(value)) for at, value in values.items() if value is not REFUSED}
        if not sizes:
            vote.dissent[:, closest] = False
            continue
        at = min(sizes, key=sizes.__getitem__)
        rival = voters[int((standing * vote.dissent[:, at]).argmax())]
        labels = task.labels[election.winner.said[at]], task.labels[rival.said[at]]
        yield Question(values[at], *labels, _differing_rule(task, election, rival, at), float(against[at]))
        vote.decide(at, surprised=False)
        standing = standing * ~vote.dissent[:, at]


def _remarks(doubt: Doubt[X, Y]) -> Iterator[str]:
    share = f"about {percent(doubt.share)}" if doubt.share >= 0.001 else "a small part"
    yield f"Other rules fit these labels nearly as well, and differ on {share} of the domain."
    for each in doubt.questions:
        yield f"Label next: {spell_value(each.value)}"
        yield f"    It is {spell(each.label)} here, but {spell(each.rival_label)} with `{each.rival_rule}`."


def voted(shortest: Certificate[X, Y], plan: Plan, fit: Fit) -> Certificate[X, Y]:
    """The rules that the vote favours, with its doubt. Rules that are proven shortest stay as they are."""
    task, election = fit.task, elect(fit, plan, keep=shortest.proven_shortest)
    rules = shortest
    if election.winner.plan is not plan:
        rules = as_certificate(task, with_sets(election.winner.plan, fit.vocabulary.features), fit.rows)
    disputed = _disputed(election)
    questions = tuple(islice(_questions(task, election, disputed), _MOST_QUESTIONS))
    if not questions:
        return rules
    doubt: Doubt[Any, Any] = Doubt(questions, float(disputed[election.poll.is_far].mean()))
    return attrs.evolve(rules, doubt=doubt, notes=(*rules.notes, *_remarks(doubt)))
