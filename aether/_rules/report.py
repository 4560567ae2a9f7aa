"""A certificate for people to read from the top: as text, and as an HTML table.

The first line that holds decides, so the last of `rules` is printed first. Lines keep their rules' numbers.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import attrs
import numpy as np

from aether._language.conditions import conjunction
from aether._language.features import spell
from aether._rules.decision_list import DecisionList, Rule
from aether._rules.layouts import Sheet, notebook_html, percent, weight
from aether._rules.model import Y
from aether._words import counted, one_line
from aether.domains._base import MAX_ENUMERATED, X
from aether.domains._table import Table

FEW_ROWS_MARK = "*"
_MOST_VALUES_COUNTED = 1 << 15
_NORMAL_95 = 1.959964
_EVENTS = ("true", "yes", "1")
# A rule rests on few rows if it decides no more than so many, or than so many that are a tiny share.
_FEW_ROWS, _FEW_AMONG_MANY, _TINY_SHARE = 2, 9, 1 / 200


def size_of(rules: DecisionList[X, Y]) -> str:
    sizes = counted(len(rules.rules), "rule"), counted(rules.condition_count, "condition")
    return f"{', '.join(sizes)}, {rules.bits:.1f} bits"


def rate_interval(events: float, rows: float) -> tuple[float, float]:
    """Wilson's 95 % interval for a rate."""
    square = _NORMAL_95**2
    centre, spread = events + square / 2, math.sqrt(square * (events * (rows - events) / rows + square / 4))
    return max((centre - spread) / (rows + square), 0.0), min((centre + spread) / (rows + square), 1.0)


@attrs.frozen
class _PrintedLine:
    number: int  # from 1, as in `Certificate.rules`; 0 for the default
    conditions: str
    label: object
    counts: tuple[float, ...]
    right: float

    @property
    def rows(self) -> float:
        return sum(self.counts)


def _lines(rules: DecisionList[X, Y]) -> list[_PrintedLine]:
    def printed(number: int, rule: Rule[Y]) -> _PrintedLine:
        right = rule.counts[rules.labels.index(rule.label)] if rule.counts else 0
        return _PrintedLine(number, conjunction(rule.conditions), rule.label, rule.counts, right)

    return [printed(number, rule) for number, rule in enumerate(rules._lines)][::-1]


def _is_noisy(lines: Sequence[_PrintedLine]) -> bool:
    return any(line.right < line.rows for line in lines)


def _stand_alone(rules: DecisionList[X, Y], lines: Sequence[_PrintedLine]) -> bool:
    """Whether a line can be read without those above it. Where labels are noisy, its rate depends on them."""
    have_one_label = len({rule.label for rule in rules.rules}) == 1
    if _is_noisy(lines):
        return rules.independent and have_one_label
    return rules.independent or have_one_label


def _sentences(rules: DecisionList[X, Y], lines: Sequence[_PrintedLine]) -> list[str]:
    *tests, default = lines
    later = "if" if _stand_alone(rules, lines) else "else if"
    return [
        *(f"{later if at else 'if'} {t.conditions} then {spell(t.label)}" for at, t in enumerate(tests)),
        f"{'otherwise' if tests else 'always'} {spell(default.label)}",
    ]


def _domain_shares(rules: DecisionList[X, Y], lines: Sequence[_PrintedLine]) -> list[str] | None:
    """For a finite type, whose observations were often chosen and so say little of how common a case is."""
    count = rules.domain.count
    if isinstance(rules.domain, Table) or count is None or count > MAX_ENUMERATED:
        return None
    is_counted = count <= _MOST_VALUES_COUNTED
    ranks = (
        np.arange(count) if is_counted else np.random.default_rng(0).integers(0, count, _MOST_VALUES_COUNTED)
    )
    sizes = np.bincount(rules._decide(rules.domain._unrank(ranks)) + 1, minlength=len(lines))
    shares = sizes[[line.number for line in lines]] / len(ranks)
    if is_counted or not rules.rules:
        return list(map(percent, shares))
    estimates = map(percent, shares.clip(1e-9, 1 - 1e-9))  # a sample shows neither none nor all
    return [text if text[0] in "<>" else f"~{text}" for text in estimates]


def rated_label(rules: DecisionList[X, Y]) -> int:
    """Of two labels, the position of that which says yes, or else of the rarer one."""
    first, second = rules._counts.sum(axis=0)
    return int(str(rules.labels[1]).lower() in _EVENTS or second <= first)


def _rates(rules: DecisionList[X, Y], lines: Sequence[_PrintedLine]) -> tuple[str, list[str]]:
    """Of two labels, one has its rate on every line. Of more, each line's own."""

    def rate(events: float, rows: float) -> str:
        if not rows:
            return ""
        low, high = rate_interval(events, rows)
        return f"{percent(events / rows)} {f'({math.floor(100 * low)}-{math.ceil(100 * high)})':>8}"

    if len(rules.labels) > 2:
        return "right", [rate(line.right, line.rows) for line in lines]
    event = rated_label(rules)
    rates = [rate(line.counts[event], line.rows) if line.counts else "" for line in lines]
    return f"rate of {spell(rules.labels[event])}", rates


def _rest_on_few_rows(rules: DecisionList[X, Y], lines: Sequence[_PrintedLine]) -> list[bool]:
    total = sum(line.rows for line in lines)
    if not total or (total == rules.domain.count and not _is_noisy(lines)):  # every value was seen
        return [False] * len(lines)
    few = max(_FEW_ROWS, min(_FEW_AMONG_MANY, total * _TINY_SHARE))
    return [line.number > 0 and line.rows <= few for line in lines]


@attrs.frozen
class Printout:
    """`figures` maps a heading to one cell for each of the `sentences`."""

    summary: str
    figures: dict[str, list[str]]
    sentences: list[str]
    remarks: list[str]

    @property
    def sheet(self) -> Sheet:
        lines = zip(*self.figures.values(), self.sentences, strict=True)
        return Sheet([(*self.figures, ""), *lines], ">" * len(self.figures) + "<")


def _margin(
    rules: DecisionList[X, Y], lines: Sequence[_PrintedLine], marked: Sequence[bool]
) -> dict[str, list[str]]:
    """Numbers are for rules that have an order, and for tables, whose predictions can name their rule."""
    marks = [FEW_ROWS_MARK * is_marked for is_marked in marked]
    if isinstance(rules.domain, Table) or not _stand_alone(rules, lines):
        return {"rule": [f"{mark}{line.number or ''}" for mark, line in zip(marks, lines, strict=True)]}
    return {"": marks} if any(marked) else {}


def report_of(rules: DecisionList[X, Y]) -> Printout:
    lines = _lines(rules)
    total, marked = sum(line.rows for line in lines), _rest_on_few_rows(rules, lines)
    figures = _margin(rules, lines, marked)
    if total:
        figures["rows"] = [weight(line.rows) for line in lines]
    if shares := _domain_shares(rules, lines):
        figures["of domain"] = shares
    elif total:
        figures["share"] = [percent(line.rows / total) for line in lines]
    summary = size_of(rules) + (", proven shortest." if rules.proven_shortest else ".")
    if len(rules.rules) > 1 and _stand_alone(rules, lines):
        summary += " Each rule stands alone."
    if _is_noisy(lines):
        heading, rates = _rates(rules, lines)
        figures |= {"wrong": [weight(line.rows - line.right) for line in lines], heading: rates}
        summary += " Rates come with 95% intervals."
    remarks = [f"{FEW_ROWS_MARK} Few rows need this rule, so it may be an accident."] if any(marked) else []
    if rules.capped:
        remarks.append(f"The cap on {rules.capped} cut the search short; these are the best rules it found.")
    remarks += map(one_line, rules.notes)
    return Printout(summary, figures, _sentences(rules, lines), remarks)


def as_text(rules: DecisionList[X, Y]) -> str:
    report = report_of(rules)
    return "\n".join([report.summary, str(report.sheet).lstrip("\n"), *report.remarks])


def as_html(rules: DecisionList[X, Y]) -> str:
    report = report_of(rules)
    return notebook_html([report.sheet.as_html(report.summary)], report.remarks)
