"""A scorecard for people to read: as text, and as HTML tables."""

from __future__ import annotations

import math
from typing import Any

from aether._language.features import spell
from aether._rules.layouts import Sheet, notebook_html, one_line, percent, weight
from aether._rules.point_sum import PointSum, awarded
from aether._rules.report import counted

_MOST_TOTALS_SHOWN = 12
_WIDEST_POINTS = 70  # characters; with wider columns, each rule lists only the labels that it changes


def size_of(card: PointSum[Any, Any]) -> str:
    return f"{counted(len(card.rules), 'rule')}, {counted(card.condition_count, 'condition')}"


def summary(card: PointSum[Any, Any]) -> str:
    return f"{size_of(card)}. Add up the points of every rule that holds."


def verdict(card: PointSum[Any, Any]) -> str:
    """How totals become a prediction."""
    if card.is_binary:
        return f"A total of {card.threshold} or more predicts {spell(card.scored[0])}."
    doubling = math.log(2) / card.unit
    return f"The label with the most points is predicted. A lead of {doubling:.2g} doubles its odds."


def _point_columns(card: PointSum[Any, Any]) -> dict[str, list[str]]:
    """The points of each rule, then those that a row starts with."""
    if card.is_binary:
        return {"points": [*(f"{rule.points[0]:+}" for rule in card.rules), "0"]}
    names, every = list(map(spell, card.labels)), [*(rule.points for rule in card.rules), card.head_starts]
    if sum(max(len(name), 3) + 2 for name in names) > _WIDEST_POINTS or len(set(names)) < len(names):
        return {}
    return {name: [f"{each[at]:+}" if each[at] else "" for each in every] for at, name in enumerate(names)}


def sentences(card: PointSum[Any, Any]) -> Sheet:
    """Each rule, then the start, with the points but without the counts."""
    columns, words = _point_columns(card), [*(f"if {rule.when}" for rule in card.rules), "to start"]
    if not columns:
        every = [*(rule.points for rule in card.rules), card.head_starts]
        words = [f"{text}: {awarded(points, card.scored)}" for text, points in zip(words, every, strict=True)]
    return Sheet([(*columns, ""), *zip(*columns.values(), words, strict=True)], ">" * len(columns) + "<")


def rules_sheet(card: PointSum[Any, Any]) -> Sheet:
    every = [*(rule.counts for rule in card.rules), card.counts]
    columns = [["rule", *map(str, range(1, len(every))), ""]]
    if all(map(sum, every)):
        columns.append(["rows", *(weight(sum(counts)) for counts in every)])
    if all(map(sum, every)) and card.is_binary:
        event = card.labels.index(card.scored[0])
        rates = (percent(counts[event] / sum(counts)) for counts in every)
        columns.append([f"rate of {spell(card.scored[0])}", *rates])
    said = sentences(card)
    header, *lines, start = [(*cells, *line) for *cells, line in zip(*columns, said.lines, strict=True)]
    return Sheet([header, start, *lines], ">" * len(columns) + said.sides)


def risk_sheet(card: PointSum[Any, Any]) -> Sheet:
    """Round totals over the range of training, with the chance of the event at each."""
    risks = card.risk_table()
    steps = (step * 10**power for power in range(9) for step in (1, 2, 5))
    step = next(step for step in steps if len(risks) <= step * _MOST_TOTALS_SHOWN)
    shown = [total for total in risks if total % step == 0]
    lines = [
        ("total", *map(str, shown)),
        (f"chance of {spell(card.scored[0])}", *(percent(risks[t]) for t in shown)),
    ]
    return Sheet(lines, "<" + ">" * len(shown))


def remarks(card: PointSum[Any, Any]) -> list[str]:
    capped = [f"The cap on {card.capped} cut the search short; this is the best scorecard that it found."]
    return [verdict(card), *(capped if card.capped else ()), *map(one_line, card.notes)]


def as_text(card: PointSum[Any, Any]) -> str:
    risks = ["", str(risk_sheet(card))] if card.is_binary else []
    return "\n".join([summary(card), str(rules_sheet(card)), *risks, *remarks(card)])


def as_html(card: PointSum[Any, Any]) -> str:
    risks = [risk_sheet(card).as_html()] if card.is_binary else []
    return notebook_html([rules_sheet(card).as_html(summary(card)), *risks], remarks(card))
