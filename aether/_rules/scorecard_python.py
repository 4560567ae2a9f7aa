"""A scorecard as the source of three functions that need only the standard library."""

from __future__ import annotations

from typing import Any

from aether._rules.point_sum import PointSum
from aether._rules.python import function_source
from aether._rules.python_inputs import literal
from aether._rules.python_source import standalone

_OF_TWO = """def probabilities(x):
    logit = {unit!r} * (points(x) + {offset!r})
    risk = math.exp(min(logit, 0)) / (1 + math.exp(-abs(logit)))
    return {{{other}: 1 - risk, {event}: risk}}


def predict(x):
    return {event} if points(x) >= {threshold} else {other}"""

_OF_SEVERAL = """def probabilities(x):
    tally = points(x)
    logits = [{unit!r} * (tally[label] + offset) for label, offset in zip(tally, {offsets!r})]
    odds = [math.exp(logit - max(logits)) for logit in logits]
    return {{label: share / sum(odds) for label, share in zip(tally, odds)}}


def predict(x):
    tally = points(x)
    scores = [tally[label] + start for label, start in zip(tally, {head_starts!r})]
    return list(tally)[scores.index(max(scores))]"""


def _adding(variable: str, points: int) -> str:
    return f"{variable} {'-' if points < 0 else '+'}= {abs(points)}"


def to_python(card: PointSum[Any, Any]) -> str:
    unit, offsets = float(card.unit), tuple(map(float, card.offsets))
    if card.is_binary:
        variables, opening = ["tally"], "tally = 0"
        event, other = card.scored[0], next(label for label in card.labels if label not in card.scored)
        rest = _OF_TWO.format(
            unit=unit, offset=offsets[0], event=literal(event), other=literal(other), threshold=card.threshold
        )
    else:
        variables = [f"tally[{literal(label)}]" for label in card.labels]
        opening = f"tally = {{{', '.join(f'{literal(label)}: 0' for label in card.labels)}}}"
        rest = _OF_SEVERAL.format(unit=unit, offsets=offsets, head_starts=card.head_starts)
    branches = [
        (rule.conditions, [_adding(*pair) for pair in zip(variables, rule.points, strict=True) if pair[1]])
        for rule in card.rules
        if any(rule.points)
    ]
    return standalone(f"{function_source(card, 'points', [opening], branches, 'tally')}\n\n\n{rest}")
