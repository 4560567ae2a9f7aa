"""What a reader of learned rules should also know, in words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from aether._arrays import Doubles
from aether._language.conditions import Condition
from aether._language.features import spell
from aether._learning.diagnosis import ceiling_of
from aether._models.certificate import Certificate
from aether._models.scorecard import AnyModel, Scorecard
from aether._rules.model import Y
from aether._search.examples import Examples
from aether._search.fitting import Fit
from aether._search.operating_point import Goal
from aether._search.task import Task
from aether._tables.warning_signs import warning_signs
from aether.domains._base import X

_MOST_EQUIVALENTS = 5
_FEW_RARE_ROWS = 30
_HOW_TO_FLAG = "give costs or a wanted recall (--cost, --recall)."


def _equivalents(certificate: Certificate[X, Y], fit: Fit) -> Iterator[str]:
    """Conditions on one column that another column could stand in for."""
    vocabulary = fit.vocabulary
    plain = np.flatnonzero(
        vocabulary.features.plain[vocabulary.atoms["feature"]].repeat(2) & (vocabulary.literals >= 0)
    )
    literals, features = vocabulary.literals[plain], vocabulary.atoms["feature"][plain >> 1]
    leaders = vocabulary.spellings[literals & 1, literals >> 1]
    twins = features != vocabulary.atoms["feature"][leaders >> 1]
    used = {condition.bits: None for rule in certificate.rules for condition in rule.conditions}
    twins &= np.isin(vocabulary.prices[literals & 1, literals >> 1], list(used))
    conditions: set[Condition] = {condition for rule in certificate.rules for condition in rule.conditions}
    for leader, twin in zip(leaders[twins].tolist(), plain[twins].tolist(), strict=True):
        first, second = vocabulary.spelt(leader), vocabulary.spelt(twin)
        if first in conditions and set(first.expression.slots()).isdisjoint(second.expression.slots()):
            conditions.remove(first)
            yield f"On these rows, {first} is the same as {second}."


def _why_no_rule(examples: Examples) -> str:
    total = float(examples.totals.sum())
    rare = total - float(examples.totals.max())
    if rare < _FEW_RARE_ROWS:
        return f"Data is lacking: only {rare:,g} rows are not of the commonest label."
    rows = examples.whole() if examples.is_small else None
    if rows is not None and (unavoidable := ceiling_of(rows.points.ranks(), rows).errors) > rare / 2:
        return (
            "Columns are lacking: none of them moves the rates, and rows that agree in all of them differ "
            f"in label, which forces {unavoidable:,g} errors on any rules."
        )
    return (
        f"{total:,g} rows would show a strong pattern, so the language is likely lacking: "
        "add columns, declare a domain or name a feature. A faint one needs more data."
    )


def _goal_reached(goal: Goal, labels: Sequence[object], chosen: Doubles, totals: Doubles, part: str) -> str:
    """`chosen` weighs, by label, the rows that are given the goal's."""
    name, caught = spell(labels[goal.label]), chosen[goal.label]
    if not caught:
        return f"No {part} gives {name} with a {goal.measure} of {100 * goal.level:g}%."
    precision, recall = caught / chosen.sum(), caught / totals[goal.label]
    return f"On these rows, {name} has a precision of {precision:.1%} and a recall of {recall:.1%}."


def _operating_point(certificate: Certificate[X, Y], task: Task) -> Iterator[str]:
    """What a wanted precision or recall came to; or that the rules tell risks apart but give one label."""
    counts, said = certificate._counts, np.roll(certificate._label_codes(), 1)
    if goal := task.goal:
        yield _goal_reached(
            goal, task.labels, counts[said == goal.label].sum(axis=0), counts.sum(axis=0), "line"
        )
    elif certificate.rules and len(set(said)) == 1 and task.costs is None:
        others = counts.sum(axis=0) * (np.arange(len(task.labels)) != said[0])
        rates = (counts[:, others.argmax()] / np.maximum(counts.sum(axis=1), 1e-300))[counts.any(axis=1)]
        yield (
            f"The label {spell(task.labels[others.argmax()])} is too rare to be the likeliest anywhere, but "
            f"the rules move its rate from {rates.min():.1%} to {rates.max():.1%}. To flag it, {_HOW_TO_FLAG}"
        )


def _on_any(model: AnyModel, examples: Examples) -> list[str]:
    if len(model.labels) == 1:
        return ["Every row has the same label, so no rule is needed."]
    notes = list(warning_signs(model, examples))
    if not model.rules and not model.capped:
        notes.append(f"No rule pays for itself. {_why_no_rule(examples)}")
    return notes


def scorecard_notes(card: Scorecard[X, Y], said: Doubles, examples: Examples, task: Task) -> list[str]:
    """`said` weighs the rows by the label that they are given and by their own."""
    notes = _on_any(card, examples)
    if goal := task.goal:
        notes.append(_goal_reached(goal, task.labels, said[goal.label], said.sum(axis=0), "total"))
    elif card.rules and said.any(axis=1).sum() == 1 and task.costs is None:
        always = spell(task.labels[said.sum(axis=1).argmax()])
        notes.append(f"At every total seen, {always} is likeliest. To flag rows, {_HOW_TO_FLAG}")
    return notes


def notes_on(certificate: Certificate[X, Y], examples: Examples, fit: Fit) -> list[str]:
    notes = _on_any(certificate, examples)
    notes += _operating_point(certificate, fit.task)
    if certificate.rules and examples.is_small:  # otherwise they would hold for a sample alone
        notes += sorted(_equivalents(certificate, fit))[:_MOST_EQUIVALENTS]
    return notes
