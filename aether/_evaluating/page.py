"""An evaluation as one HTML file that needs nothing else, runs no script and loads nothing."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape

from aether._evaluating import wording
from aether._evaluating.findings import Curve, Findings
from aether._evaluating.lines import Coverage, Line
from aether._evaluating.plots import calibration_plot, roc_plot, round_top
from aether._language.features import spell
from aether._models.scorecard import Scorecard
from aether._rules import scorecard_report
from aether._rules.layouts import percent, weight
from aether._rules.report import rate_interval, report_of

# Okabe and Ito's colours, which stay apart for most kinds of colour blindness.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; background: #fff; max-width: 62rem;
  margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; print-color-adjust: exact }
h1 { font-size: 1.6rem; margin-bottom: 0 }
h2 { font-size: 1.15rem; margin: 2rem 0 .4rem }
p { margin: .4rem 0 }
small, figcaption, th, dt { color: #556070; font-size: .85rem; font-weight: normal }
dl { display: flex; flex-wrap: wrap; gap: 1rem; margin: 1.2rem 0 }
dl div { flex: 1 1 10rem; background: #f2f5f9; border-radius: 6px; padding: .7rem 1rem }
dd { margin: 0 }
dd b { display: block; font-size: 1.6rem }
section { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin: .6rem 0 }
th, td { padding: .25rem .6rem; border-bottom: 1px solid #e1e6ed; white-space: nowrap; text-align: right }
.rules { width: 100% }
.words { text-align: left; white-space: normal; min-width: 14rem }
.track { position: relative; width: 11rem; height: 9px; margin: 2px 0; background: #f2f5f9 }
.track * { position: absolute }
.bar { height: 100%; background: #0072b2 }
.earlier .bar { background: #aeb8c6 }
.interval { top: 4px; height: 1px; background: #1c2430 }
.moved, .drift { color: #a33a00; font-weight: 600 }
.plots { display: flex; flex-wrap: wrap; gap: 2rem }
figure { margin: 0; flex: 1 1 18rem; max-width: 27rem; break-inside: avoid }
svg text { font-size: 12px; fill: #556070 }
polyline { fill: none; stroke: currentColor }
circle { fill: currentColor }
.grid { color: #e1e6ed }
.diagonal { color: #8893a2; stroke-dasharray: 4 4 }
.curve { stroke-width: 2 }
""" + "".join(f".c{at} {{ color: {colour} }}\n" for at, colour in enumerate(_COLOURS))


def _tag(name: str, text: str, style: str = "") -> str:
    """An element that holds plain text. All text that is not ours goes through here or through a `Sheet`."""
    opening = f'{name} class="{style}"' if style else name
    return f"<{opening}>{escape(text)}</{name}>"


def _paragraphs(texts: Iterable[str], style: str = "") -> str:
    return "".join(_tag("p", text, style) for text in texts)


def _section(heading: str, body: str) -> str:
    return f"<section>{_tag('h2', heading)}{body}</section>\n" if body else ""


def _figures(found: Findings) -> str:
    always = f"always {spell(found.majority)}: {percent(found.baseline)}"
    figures = [
        ("Accuracy", percent(found.accuracy), always),
        *([] if found.auc is None else [("AUC", f"{found.auc:.3f}", "guessing: 0.5; perfect: 1")]),
        (
            "Log loss",
            f"{found.log_loss:.3f}",
            f"with no rule: {found.baseline_log_loss:.3f}; lower is better",
        ),
    ]
    cards = (
        f"<div>{_tag('dt', name)}<dd>{_tag('b', value)}{_tag('small', aside)}</dd></div>"
        for name, value, aside in figures
    )
    return f"<dl>{''.join(cards)}</dl>"


def _bar(coverage: Coverage | None, top: float, style: str) -> str:
    if coverage is None or coverage.rate is None:
        return '<div class="track"></div>'
    low, high = (min(end / top, 1) for end in rate_interval(coverage.events, coverage.rows))
    return (
        f'<div class="track {style}"><div class="bar" style="width:{coverage.rate / top:.1%}"></div>'
        f'<div class="interval" style="left:{low:.1%};width:{high - low:.1%}"></div></div>'
    )


def _rules(found: Findings) -> str:
    is_new = not found.method
    rates = [each.rate or 0 for line in found.lines for each in (line.trained, line.tested) if each]
    top = round_top(max(rates, default=0))

    def row(line: Line) -> str:
        share, old_share, rate, old_rate = wording.figures(line)
        if is_new:
            texts = [share, old_share, rate, old_rate]
            bars = _bar(line.tested, top, "") + _bar(line.trained, top, "earlier")
        else:
            texts, bars = [old_share, old_rate], _bar(line.trained, top, "")
        cells = (_tag("td", text, "moved" * text.startswith(wording.MOVED_MARK)) for text in texts)
        start = _tag("td", str(line.number or "")) + _tag("td", line.text, "words")
        return f"<tr>{start}{''.join(cells)}<td>{bars}</td></tr>\n"

    rate = wording.rate_heading(found)
    headings = ["share of rows", "in training", rate, "in training"] if is_new else ["share of rows", rate]
    header = "".join(_tag("th", text) for text in ("rule", "", *headings, f"bars end at {100 * top:g}%"))
    key = (
        "Blue bars show the rate in these rows, grey bars in training"
        if is_new
        else "Bars show the rate in training"
    )
    remarks = [
        f"{key}, and thin lines its 95% interval.",
        *([wording.MOVED] if wording.any_moved(found) else []),
    ]
    body = f"<thead><tr>{header}</tr></thead><tbody>{''.join(map(row, found.lines))}</tbody>"
    return f"""<table class="rules">{body}</table><p>{_tag("small", " ".join(remarks))}</p>"""


def _model(found: Findings) -> str:
    model = found.model
    if not isinstance(model, Scorecard):
        report = report_of(model)
        opening = f"{report.summary.partition('. ')[0].rstrip('.')}. The first line that holds decides."
        return _section("The rules", _tag("p", opening) + _rules(found) + _paragraphs(model.notes))
    risks = scorecard_report.risk_sheet(model).as_html() if model.is_binary else ""
    rules = _section("The scorecard", _tag("p", scorecard_report.summary(model)) + _rules(found))
    return rules + _section(
        "From points to a prediction", risks + _paragraphs(scorecard_report.remarks(model))
    )


def _plots(found: Findings) -> str:
    rows = found.rows
    curves: list[Curve] = sorted(found.curves, key=lambda curve: -rows[curve.label])[: len(_COLOURS)]
    if not curves:
        return ""
    names = (_tag("span", f"● {spell(c.label)} (AUC {c.auc:.3f})", f"c{at}") for at, c in enumerate(curves))
    captions = (
        "ROC curve: flag the rows from the highest chance down. The nearer the top left corner, the better.",
        "Calibration: each dot is a group of rows, with its 95% interval. True chances lie on the diagonal.",
    )
    plots = zip((roc_plot(curves), calibration_plot(curves)), captions, strict=True)
    figures = "".join(f"<figure>{plot}{_tag('figcaption', caption)}</figure>" for plot, caption in plots)
    return f'<p>{" &ensp; ".join(names)}</p><div class="plots">{figures}</div>'


def as_page(found: Findings, title: str) -> str:
    rows = f"{weight(found.total)} rows"
    tested = (
        f"Tested on {rows} that were held out ({found.method})." if found.method else f"Tested on {rows}."
    )
    drift = _paragraphs(wording.drift_remarks(found), "drift" if found.drift else "")
    confusion = wording.confusion_sheet(found).as_html() + _paragraphs(wording.left_out(found))
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"{_tag('title', title)}<style>{_STYLE}</style></head>\n<body>"
        f"{_tag('h1', title)}{_paragraphs([tested, *found.notes])}{_figures(found)}\n"
        f"{_section('Drift', drift)}{_model(found)}"
        f"{_section('Ranking and calibration', _plots(found))}{_section('Predictions by label', confusion)}"
        "</body></html>\n"
    )
