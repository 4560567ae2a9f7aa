"""The ROC and calibration plots, as SVG. Only numbers of our own go into them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from aether._evaluating.findings import Curve
from aether._rules.report import rate_interval

_SIDE, _LEFT, _TOP, _BOTTOM = 300, 56, 10, 46  # in pixels
_TICKS = 5
_ROUND_TOPS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.75, 1)


def round_top(greatest: float) -> float:
    """Where an axis of shares ends, with some room above the `greatest`."""
    return next((top for top in _ROUND_TOPS if top >= 1.15 * greatest), 1)


def _place(x: float, y: float, top: float) -> tuple[str, str]:
    return f"{_LEFT + _SIDE * min(x / top, 1):.1f}", f"{_TOP + _SIDE * (1 - min(y / top, 1)):.1f}"


def _path(points: Iterable[tuple[float, float]], top: float, style: str) -> str:
    places = " ".join(",".join(_place(x, y, top)) for x, y in points)
    return f'<polyline class="{style}" points="{places}"/>'


def _axes(top: float, across: str, upward: str) -> list[str]:
    parts, upright = [], f"translate(12 {_TOP + _SIDE / 2}) rotate(-90)"
    for share in (top * tick / _TICKS for tick in range(_TICKS + 1)):
        (x, y), words = _place(share, share, top), f"{100 * share:.3g}%"
        parts += [
            _path([(share, 0), (share, top)], top, "grid"),
            _path([(0, share), (top, share)], top, "grid"),
            f'<text x="{x}" y="{_TOP + _SIDE + 16}" text-anchor="middle">{words}</text>',
            f'<text x="{_LEFT - 6}" y="{y}" dy="4" text-anchor="end">{words}</text>',
        ]
    return [
        *parts,
        _path([(0, 0), (top, top)], top, "diagonal"),
        f'<text x="{_LEFT + _SIDE / 2}" y="{_TOP + _SIDE + 38}" text-anchor="middle">{across}</text>',
        f'<text transform="{upright}" text-anchor="middle">{upward}</text>',
    ]


def _svg(name: str, parts: Iterable[str]) -> str:
    box = f"0 0 {_LEFT + _SIDE + 20} {_TOP + _SIDE + _BOTTOM}"
    return f'<svg viewBox="{box}" role="img" aria-label="{name}">{"".join(parts)}</svg>'


def roc_plot(curves: Sequence[Curve]) -> str:
    lines = (_path(curve.roc, 1, f"curve c{at}") for at, curve in enumerate(curves))
    return _svg("ROC curve", [*_axes(1, "other rows flagged", "rows of the label caught"), *lines])


def calibration_plot(curves: Sequence[Curve]) -> str:
    """The axes end where the chances do, so that a rare label does not sit in a corner."""
    greatest = max(max(chance, rate) for curve in curves for chance, rate, _ in curve.calibration)
    top = round_top(greatest)
    parts = _axes(top, "predicted chance", "observed rate")
    for at, curve in enumerate(curves):
        for chance, rate, rows in curve.calibration:
            x, y = _place(chance, rate, top)
            ends = [(chance, end) for end in rate_interval(rate * rows, rows)]
            parts += [
                _path(ends, top, f"whisker c{at}"),
                f'<circle class="c{at}" cx="{x}" cy="{y}" r="3.5"/>',
            ]
    return _svg("Calibration plot", parts)
