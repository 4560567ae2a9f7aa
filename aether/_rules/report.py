"""A certificate for people to read: as text, and as an HTML table."""

from __future__ import annotations

import html
from typing import Any

from aether._language.features import spell
from aether._rules.decision_list import DecisionList

_HEADER = ("", "rows", "wrong", "label", "when")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _weight(weight: float) -> str:
    return f"{weight:,.1f}".removesuffix(".0")


def size_of(certificate: DecisionList[Any, Any]) -> str:
    rules, conditions = len(certificate.rules), certificate.condition_count
    return f"{counted(rules, 'rule')}, {counted(conditions, 'condition')}, {certificate.bits:.1f} bits"


def _summary(certificate: DecisionList[Any, Any]) -> str:
    rules, text = len(certificate.rules), size_of(certificate)
    text += ", proven shortest." if certificate.proven_shortest else "."
    if certificate.independent and len(certificate.labels) == 2:
        return text + " Each rule stands alone." * (rules > 1)
    return text + " A later rule overwrites an earlier one." * (rules > 1)


def _lines(certificate: DecisionList[Any, Any]) -> list[tuple[str, ...]]:
    def line(number: str, label: object, counts: tuple[float, ...], when: str) -> tuple[str, ...]:
        wrong = sum(counts) - counts[certificate.labels.index(label)] if counts else 0
        return number, _weight(sum(counts)), _weight(wrong), spell(label), when

    return [
        line("", certificate.default, certificate.default_counts, "by default"),
        *(
            line(str(number), rule.label, rule.counts, "if " + " and ".join(map(str, rule.conditions)))
            for number, rule in enumerate(certificate.rules, 1)
        ),
    ]


def _remarks(certificate: DecisionList[Any, Any]) -> list[str]:
    capped = [f"The cap on {certificate.capped} cut the search short; these are the best rules it found."]
    remarks = [*(capped if certificate.capped else ()), *certificate.notes]
    return [remark if remark.isprintable() else repr(remark) for remark in remarks]


def as_text(certificate: DecisionList[Any, Any]) -> str:
    lines = [_HEADER, *_lines(certificate)]
    widths = [max(len(line[column]) for line in lines) for column in range(4)]
    table = [
        f"{number:>{widths[0]}}  {rows:>{widths[1]}}  {wrong:>{widths[2]}}  {label:<{widths[3]}}  {when}"
        for number, rows, wrong, label, when in lines
    ]
    return "\n".join([_summary(certificate), *table, *_remarks(certificate)])


def as_html(certificate: DecisionList[Any, Any]) -> str:
    def row(tag: str, cells: tuple[str, ...]) -> str:
        sides = ("right",) * 3 + ("left",) * 2
        pairs = zip(sides, map(html.escape, cells), strict=True)
        return (
            "<tr>"
            + "".join(f'<{tag} style="text-align:{side}">{cell}</{tag}>' for side, cell in pairs)
            + "</tr>"
        )

    body = "".join(row("td", line) for line in _lines(certificate))
    remarks = "".join(f"<p>{html.escape(remark)}</p>" for remark in _remarks(certificate))
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><table><caption>{_summary(certificate)}</caption>'
        f"<thead>{row('th', _HEADER)}</thead><tbody>{body}</tbody></table>{remarks}</div>"
    )
