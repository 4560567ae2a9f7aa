"""A scorecard for people to read: as text, and as HTML tables."""

from __future__ import annotations

import math

from aether._language.features import spell
from aether._rules.layouts import Sheet, notebook_html, percent, weight
from aether._rules.model import Y
from aether._rules.point_sum import PointSum, awarded
from aether._words import counted, one_line
from aether.domains._base import X

_MOST_TOTALS_SHOWN = 12
_WIDEST_POINTS = 70  # characters; with wider columns, each rule lists only the labels that it changes


def size_of(card: PointSum[X, Y]) -> str:
    return f"{counted(len(card.rules), 'rule')}, {counted(card.condition_count, 'condition')}"


def summary(card: PointSum[X, Y]) -> str:
    return f"{size_of(card)}. Add up the points of every rule that holds."


def verdict(card: PointSum[X, Y]) -> str:
    """How totals become a prediction."""
    if card.is_binary:
        return f"A total of {card.threshold} or more predicts {spell(card.scored[0])}."
    doubling = math.log(2) / card.unit
    return f"The label with the most points is predicted. A lead of {doubling:.2g} doubles its odds."


def _point_columns(card: PointSum[X, Y]) -> list[list[str]]:
    """Under each heading, the points that a row starts with and those of each rule. None if too wide."""
    if card.is_binary:
        return [["points", "0", *(f"{rule.points[0]:+}" for rule in card.rules)]]
    names, every = list(map(spell, card.labels)), [card.head_starts, *(rule.points for rule in card.rules)]
    if sum(max(len(name), 3) + 2 for name in names) > _WIDEST_POINTS:
        return []
    return [[name, *(f"{each[at]:+}" if each[at] else "" for each in every)] for at, name in enumerate(names)]


def sentences(card: PointSum[X, Y]) -> list[str]:
    """The start and then each rule, with their points."""
    start = "every row starts with " + ("0" if card.is_binary else awarded(card.head_starts, card.scored))
    return [start, *(f"{awarded(rule.points, card.scored)} if {rule.when}" for rule in card.rules)]


def rules_sheet(card: PointSum[X, Y]) -> Sheet:
    every, points = [card.counts, *(rule.counts for rule in card.rules)], _point_columns(card)
    columns = [["rule", "", *map(str, range(1, len(every)))]]
    if all(map(sum, every)):
        columns.append(["rows", *(weight(sum(counts)) for counts in every)])
    if all(map(sum, every)) and card.is_binary:
        event = card.labels.index(card.scored[0])
        rates = (percent(counts[event] / sum(counts)) for counts in every)
        columns.append([f"rate of {spell(card.scored[0])}", *rates])
    words = ["to start", *(f"if {rule.when}" for rule in card.rules)] if points else sentences(card)
    return Sheet(list(zip(*columns, *points, ["", *words], strict=True)), ">" * len(columns + points) + "<")


def risk_sheet(card: PointSum[X, Y]) -> Sheet:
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


def remarks(card: PointSum[X, Y]) -> list[str]:
    capped = [f"The cap on {card.capped} cut the search short; this is the best scorecard that it found."]
    return [verdict(card), *(capped if card.capped else ()), *map(one_line, card.notes)]


def as_text(card: PointSum[X, Y]) -> str:
    risks = ["", str(risk_sheet(card))] if card.is_binary else []
    return "\n".join([summary(card), str(rules_sheet(card)), *risks, *remarks(card)])


def as_html(card: PointSum[X, Y]) -> str:
    risks = [risk_sheet(card).as_html()] if card.is_binary else []
    return notebook_html([rules_sheet(card).as_html(summary(card)), *risks], remarks(card))
