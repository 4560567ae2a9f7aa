"""Rows of cells, laid out for a terminal or as an HTML table, and the numbers that stand in them."""

from __future__ import annotations

import html
from collections.abc import Sequence

import attrs


@attrs.frozen
class Sheet:
    """The first of `lines` is the header. `sides` has a `<` or `>` for each column, as in `format`."""

    lines: Sequence[Sequence[str]]
    sides: str

    def __str__(self) -> str:
        widths = [max(map(len, column)) for column in zip(*self.lines, strict=True)]
        forms = [f"{side}{width}" for side, width in zip(self.sides, widths, strict=True)]
        return "\n".join("  ".join(map(format, line, forms)).rstrip() for line in self.lines)

    def as_html(self, caption: str = "") -> str:
        def row(tag: str, cells: Sequence[str]) -> str:
            sides = ["left" if side == "<" else "right" for side in self.sides]
            pairs = zip(sides, map(html.escape, cells), strict=True)
            tags = "".join(f'<{tag} style="text-align:{side}">{cell}</{tag}>' for side, cell in pairs)
            return f"<tr>{tags}</tr>"

        title = f"<caption>{html.escape(caption)}</caption>" if caption else ""
        body = "".join(row("td", line) for line in self.lines[1:])
        return f"<table>{title}<thead>{row('th', self.lines[0])}</thead><tbody>{body}</tbody></table>"


def notebook_html(tables: Sequence[str], remarks: Sequence[str]) -> str:
    """Tables in HTML, and remarks in plain text, where a notebook will not take dollars for mathematics."""
    words = "".join(f"<p>{html.escape(remark)}</p>" for remark in remarks)
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(tables)}{words}</div>'


def percent(share: float) -> str:
    """0% and 100% are kept for none and all."""
    if share in (0, 1):
        return f"{share:.0%}"
    return "<0.1%" if share < 0.0005 else ">99.9%" if share >= 0.9995 else f"{share:.1%}"


def weight(rows: float) -> str:
    return f"{rows:,.1f}".removesuffix(".0")
