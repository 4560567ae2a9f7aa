"""An evaluation in words, in tables and as JSON data."""

from __future__ import annotations

import datetime
from collections.abc import Hashable

import attrs

from aether._evaluating.findings import Findings
from aether._evaluating.lines import Coverage, Line
from aether._language.features import spell
from aether._rules.layouts import Sheet, percent, weight
from aether._words import one_line
from aether.domains._data import value_to_data

MOVED_MARK = "!"
MOVED = f"{MOVED_MARK} This differs from training by more than chance would explain."
_MOST_LABELS_SHOWN = 30
_MOST_LABELS_CROSSED = 8


def headlines(found: Findings) -> list[str]:
    accuracy, always = percent(found.accuracy), f"Always answering {spell(found.majority)}"
    opening = f"Held-out accuracy: {accuracy} ({found.method})"
    opening = opening if found.method else f"Accuracy: {accuracy} of {weight(found.total)} rows"
    auc = "" if found.auc is None else f"AUC: {found.auc:.3f}. "
    loss = f"Log loss: {found.log_loss:.3f}, against {found.baseline_log_loss:.3f} with no rule."
    return [f"{opening}. {always}: {percent(found.baseline)}.", auc + loss]


def _shown(found: Findings) -> list[Hashable]:
    rows, said = found.rows, found.precision
    occurring = [label for label in found.labels if label in rows or label in said]
    common = set(sorted(occurring, key=lambda label: -rows.get(label, 0))[:_MOST_LABELS_SHOWN])
    return [label for label in occurring if label in common]


def confusion_sheet(found: Findings) -> Sheet:
    """A line for each of the commonest labels; if they are few, also a column."""
    shown, rows, shares = _shown(found), found.rows, (found.recall, found.precision)
    crossed = [label for label in shown if label in shares[1]] if len(shown) <= _MOST_LABELS_CROSSED else []

    def line(label: Hashable) -> tuple[str, ...]:
        said = dict(zip(found.labels, found.confusion[found.labels.index(label)], strict=True))
        figures = (percent(each[label]) if label in each else "" for each in shares)
        return spell(label), weight(rows.get(label, 0)), *figures, *(weight(said[other]) for other in crossed)

    header = "label", "rows", "recall", "precision", *(f"said {spell(label)}" for label in crossed)
    return Sheet([header, *map(line, shown)], "<" + ">" * (len(header) - 1))


def left_out(found: Findings) -> list[str]:
    more = len({*found.rows, *found.precision}) - len(_shown(found))
    return [f"and {more:,} more labels, which the JSON form lists"] if more else []


def rate_heading(found: Findings) -> str:
    labels = {line.label for line in found.lines}
    return f"rate of {spell(labels.pop())}" if len(labels) == 1 else "rate of its label"


def figures(line: Line) -> tuple[str, str, str, str]:
    """A line's share of the rows, now and in training; and then its rate. One that moved is marked."""

    def share_and_rate(coverage: Coverage | None) -> tuple[str, str]:
        if coverage is None:
            return "", ""
        return percent(coverage.share), "" if coverage.rate is None else percent(coverage.rate)

    (share, rate), (old_share, old_rate) = share_and_rate(line.tested), share_and_rate(line.trained)
    return MOVED_MARK * line.coverage_moved + share, old_share, MOVED_MARK * line.rate_moved + rate, old_rate


def _lines_sheet(found: Findings) -> Sheet:
    header = "rule", "share", "in training", rate_heading(found), "in training", ""
    lines = [(str(line.number or ""), *figures(line), line.text) for line in found.lines]
    return Sheet([header, *lines], ">>>>><")


def any_moved(found: Findings) -> bool:
    return any(line.coverage_moved or line.rate_moved for line in found.lines)


def drift_remarks(found: Findings) -> list[str]:
    if found.method:
        return []
    return [one_line(str(drift)) for drift in found.drift] or ["No column that the model reads has drifted."]


def as_text(found: Findings) -> str:
    parts = [[*headlines(found), str(confusion_sheet(found)), *left_out(found)]]
    if not found.method:
        parts += [[str(_lines_sheet(found)), *([MOVED] if any_moved(found) else [])], drift_remarks(found)]
    parts[-1] += map(one_line, found.notes)
    return "\n\n".join(map("\n".join, parts))


def _whole(number: float) -> float:
    return int(number) if float(number).is_integer() else number


def _line_data(line: Line) -> dict[str, object]:
    def data(coverage: Coverage | None) -> dict[str, object] | None:
        if coverage is None:
            return None
        return {"rows": _whole(coverage.rows), "share": coverage.share, "rate": coverage.rate}

    return {
        "rule": line.number,
        "conditions": list(map(str, line.conditions)),
        "label": value_to_data(line.label),
        "tested": data(line.tested),
        "trained": data(line.trained),
        "coverage_moved": line.coverage_moved,
        "rate_moved": line.rate_moved,
    }


def as_data(found: Findings) -> dict[str, object]:
    recall, precision = found.recall, found.precision
    classes = [
        {
            "label": label.isoformat() if isinstance(label, datetime.date) else value_to_data(label),
            "rows": _whole(rows),
            "accuracy": recall[label],
            "precision": precision.get(label),
        }
        for label, rows in found.rows.items()
    ]
    measures = ("method", "accuracy", "baseline", "auc", "log_loss", "baseline_log_loss")
    data = {name: getattr(found, name) for name in measures} | {
        "rows": _whole(found.total),
        "classes": classes,
        "labels": list(map(value_to_data, found.labels)),
        "confusion": [list(map(_whole, row)) for row in found.confusion],
    }
    if found.method:
        return data
    drift = list(map(attrs.asdict, found.drift))
    return data | {"rules": list(map(_line_data, found.lines)), "drift": drift, "notes": list(found.notes)}
