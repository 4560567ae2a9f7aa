"""A scorecard for some examples: search on a sample if they are many, then weigh and count on all."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from aether._arrays import Doubles, Indices
from aether._language.conditions import CUTS, Condition
from aether._models.scorecard import Scorecard
from aether._rules.point_sum import ScoreRule
from aether._scoring.head_starts import by_costs, for_goal
from aether._scoring.outcomes import Outcomes
from aether._scoring.points import WholePoints, whole_points
from aether._scoring.selection import Selection, Sum, fit_with_signs
from aether._scoring.stages import Stages, stake_of
from aether._scoring.stock import Stock, Term
from aether._scoring.tuning import TUNING
from aether._search.examples import Draw, Examples, rate_for
from aether._search.logistic import Targets
from aether._search.rows import Rows
from aether._search.rule_lists import Points
from aether._search.task import Task
from aether._search.thresholds import on_calendar

MOST_ROWS_SEARCHED = 1 << 15  # twenty rules are well chosen from so many, and then weighed on all
_MOST_WEIGHT = 1e7  # of all rows; more changes no rule, and would drown the ridge in rounding
_NEARLY_ALL = 0.95


def _is_large(examples: Examples) -> bool:
    return examples.distinct > MOST_ROWS_SEARCHED or bool(examples.totals.sum() > _MOST_WEIGHT)


def _bounded(weights: Doubles) -> Doubles:
    return weights * min(_MOST_WEIGHT / float(weights.sum()), 1)


def _sample(examples: Examples) -> Rows:
    """Rare labels keep most of their rows, and a row counts once: only the constant comes out wrong."""
    if examples.distinct <= MOST_ROWS_SEARCHED:
        return attrs.evolve(rows := examples.whole(), weights=_bounded(rows.weights))
    totals = examples.totals
    commonest, room = int(totals.argmax()), MOST_ROWS_SEARCHED / 2
    right, wrong = rate_for(room, totals.max()), rate_for(room, max(totals.sum() - totals.max(), 1))
    rows = examples.draw([Draw([(commonest, [])], wrong, right)])
    return rows.take(slice(None), np.where(rows.labels == commonest, right, wrong).clip(max=1))


def _targets(labels: Indices, weights: Doubles, label_count: int, event: int) -> Targets:
    scored = (labels == event).astype(np.int64) if label_count == 2 else labels
    return Targets.of(scored, weights, label_count)


def _turned(selection: Selection, found: Sum) -> Sum:
    """Each single cut turned where it can be: to positive points, or to a rare case."""
    if len(found.fitted.weights) > 1:
        return found
    terms, weights = list(found.terms), found.fitted.weights.copy()
    shares = selection.stock.design(terms) @ selection.targets.weights / selection.targets.weights.sum()
    is_awkward = np.where(weights[0] > 0, shares > _NEARLY_ALL, shares > 1 - _NEARLY_ALL)
    for place, term in enumerate(terms):
        if len(term) != 1 or not is_awkward[place] or not selection.allows(other := (term[0] ^ 1,)):
            continue
        if selection.stock.condition(other[0]).operator in (*CUTS, "="):
            terms[place] = other
            weights[0, 0] += weights[0, place]
            weights[0, place] *= -1
    return selection.refitted(terms, weights, found.ridge)


def _reading_order(rules: Sequence[ScoreRule]) -> list[int]:
    """The rules that have points. Those on the same columns stand together, the weightiest first."""
    columns = [sorted({slot for c in rule.conditions for slot in c.expression.slots()}) for rule in rules]
    sizes = [max(map(abs, rule.points)) for rule in rules]

    def place(at: int) -> tuple[float, list[int], list[float], float, str]:
        stakes = sum(size for size, used in zip(sizes, columns, strict=True) if used == columns[at])
        cuts = [c.constants[0] if c.operator in CUTS else math.inf for c in rules[at].conditions]
        return -stakes, columns[at], cuts, -max(rules[at].points), rules[at].when

    return sorted((at for at, size in enumerate(sizes) if size), key=place)


def _conditions(stock: Stock, term: Term) -> tuple[Condition, ...]:
    conditions = on_calendar(map(stock.condition, term), stock.vocabulary.features, Points(stock.rows.points))
    return tuple(sorted(conditions, key=lambda c: (min(c.expression.slots(), default=0), "<" in c.operator)))


def _searched(
    task: Task, examples: Examples, directions: Mapping[int, int], event: int
) -> tuple[list[tuple[Condition, ...]], WholePoints, Outcomes]:
    """The rules, their points, and where they hold."""
    label_count, stock = len(task.labels), Stock.of(task, _sample(examples))
    labels, weights = stock.labels, stock.weights
    selection, found = Stages(task, stock, _targets(labels, weights, label_count, event), directions).run()
    found = _turned(selection, found)
    rules = [_conditions(selection.stock, term) for term in found.terms[1:]]
    signs = selection.signs_of(found.terms)
    if not _is_large(examples):
        design, targets, fitted = selection.stock.design(found.terms), selection.targets, found.fitted
        real = slice(len(stock.rows))  # the others only fill the last word
        outcomes = Outcomes(design[1:, real] > 0, labels[real], weights[real])
    else:  # so many labels need no teacher
        outcomes = Outcomes.of(examples, rules)
        design = np.vstack([np.ones(len(outcomes.labels)), outcomes.holds])
        targets = _targets(outcomes.labels, _bounded(outcomes.weights), label_count, event)
        fitted = fit_with_signs(design, targets, found.fitted.weights, found.ridge, signs)
    stake = stake_of(targets.constant_loss(), fitted.loss)
    allowance = TUNING.rounding_loss + TUNING.rounding_share * stake
    return rules, whole_points(fitted, design, targets, signs, allowance), outcomes


def fit_scorecard(
    task: Task, examples: Examples, directions: Mapping[int, int], event: int
) -> tuple[Scorecard[Any, Any], Doubles]:
    """The scorecard, and the weight of the rows by the label that it says and by their own.

    `event` is the position of the label that gets the points, if there are two.
    """
    label_count, stopped = len(task.labels), False

    def watch(done: float) -> bool:
        nonlocal stopped
        stopped = stopped or not (task.watch is None or task.watch(done))
        return not stopped

    if label_count > 1:
        watched = attrs.evolve(task, watch=watch)
        conjunctions, points, outcomes = _searched(watched, examples, directions, event)
    else:
        conjunctions, points = [], WholePoints(np.zeros((1, 0), np.int64), np.zeros(1), 1.0)
        outcomes = Outcomes.of(examples, [])
    counts = [outcomes.by_label(holds, label_count) for holds in outcomes.holds]
    rules = list(map(ScoreRule, conjunctions, map(tuple, points.points.T.tolist()), counts))
    order = _reading_order(rules)
    outcomes = attrs.evolve(outcomes, holds=outcomes.holds[order])
    card = Scorecard(
        task.domain,
        task.labels,
        scored=(task.labels[event],) if label_count == 2 else task.labels,
        rules=tuple(rules[at] for at in order),
        unit=float(points.unit),
        offsets=tuple(points.offsets.tolist()),
        head_starts=(0,) * len(points.offsets),
        counts=outcomes.by_label(True, label_count),
        capped="time" if stopped else "conditions" if 0 in (task.max_conditions, task.max_rules) else None,
    )
    card, totals = by_costs(card, task.costs), card._totals(outcomes.holds)
    if task.goal and label_count > 1:
        card = for_goal(card, outcomes, task.goal)
    said = outcomes.tabulated(card._codes_of(totals), label_count, label_count)
    return attrs.evolve(card, usual_totals=(int(totals.min()), int(totals.max()))), said
