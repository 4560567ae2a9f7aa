"""Where the table lies in delimited text, judged from its first lines. Pure: no file is touched."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice, pairwise
from statistics import median_high

import attrs

from aether._errors import InputError
from aether._files.options import ReadOptions

MAX_COLUMNS = 20_000

# In order of preference: a comma is likelier to be inside a cell than a tab or a semicolon is.
_SEPARATORS = "\t;,|"
# For a single column, so that `Washington, D.C.` stays one cell.
_NO_SEPARATOR = "\x1f"
_SAMPLE_ROWS = 200
_GAPS = {"", "?", "NA", "-"}
_NUMBER = re.compile(r"[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)?")


@attrs.frozen
class Row:
    line: int
    """How many lines precede this row."""
    end: int
    cells: tuple[str, ...]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    def __str__(self) -> str:
        return f"line {self.line + 1} ({excerpt(', '.join(filter(None, self.cells)))})"


@attrs.frozen
class TextLayout:
    separator: str
    titles: tuple[Row, ...]
    """What stands above the table."""
    header: tuple[str, ...] | None
    units: Row | None
    """A row of units under the header."""
    width: int
    start: int
    """How many lines precede the first row of data."""


def find_layout(head: str, options: ReadOptions) -> TextLayout:
    """Raises `InputError` if the text is empty or too wide, or its first row may be data."""
    skip = options.skip or 0
    separator = options.separator
    if declared := re.match(r'"?sep=(.)"?\n', head):  # a line that Excel obeys
        separator, skip = separator or declared[1], max(skip, 1)
    separator = separator or _find_separator(head, skip, options.quote)
    rows = _rows(head, skip, separator, options.quote)
    if not rows:
        raise InputError("it has no rows")
    titles = 0 if options.skip is not None else _count_titles(rows, options.header is not False)
    first, *body = rows[titles:]
    # Separators at the end of a row add no column unless every row has them.
    named = max(i + 1 for i, cell in enumerate(first.cells) if cell)
    width = max(named, min(len(row.cells) for row in [first, *body]))
    check_width(width)
    if options.header is False:
        return TextLayout(separator, tuple(rows[:titles]), None, None, width, first.line)
    if options.header is None and _looks_like_data(first.cells, [row.cells for row in body]):
        raise InputError(
            f"{first} looks like data, not like column names; "
            "give --no-header to name the columns c1, c2, ..., or --header if these are names"
        )
    units = body[0] if options.skip is None and _are_units([row.cells for row in body]) else None
    return TextLayout(
        separator, tuple(rows[:titles]), first.cells[:width], units, width, (units or first).end
    )


def check_width(width: int) -> None:
    if width > MAX_COLUMNS:
        raise InputError(f"it has {width:,} columns, and the limit is {MAX_COLUMNS:,}; leave some out")


def excerpt(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")


def _rows(head: str, skip: int, separator: str, quote: str) -> list[Row]:
    """The first rows that are not blank, with their cells trimmed."""
    reader = csv.reader(
        islice(io.StringIO(head), skip, None),
        delimiter=separator,
        quotechar=None if quote == "none" else quote,
        quoting=csv.QUOTE_NONE if quote == "none" else csv.QUOTE_MINIMAL,
        skipinitialspace=separator != " ",
    )
    rows: list[Row] = []
    line = skip
    with suppress(csv.Error):  # a very long cell only ends the sample
        for cells in reader:
            row = Row(line, skip + reader.line_num, tuple(map(str.strip, cells)))
            line = row.end
            if row.filled:
                rows.append(row)
            if len(rows) == _SAMPLE_ROWS:
                break
    return rows


def _find_separator(head: str, skip: int, quote: str) -> str:
    """The one that splits the most rows into equally many cells, and does so soonest."""
    scores: dict[str, tuple[float, int]] = {}
    for separator in filter(head.__contains__, _SEPARATORS):
        widths = [len(row.cells) for row in _rows(head, skip, separator, quote)]
        split = Counter(width for width in widths if width > 1)
        if 2 * split.total() > len(widths):
            width, count = split.most_common(1)[0]
            scores[separator] = (count / len(widths), -widths.index(width))
    return max(scores, key=scores.__getitem__, default=_NO_SEPARATOR)


def _count_titles(rows: Sequence[Row], has_header: bool) -> int:
    """Leading rows are titles if they are half empty, or not full and set off by a blank line."""
    usual = median_high(row.filled for row in rows[len(rows) // 2 :])
    count = 0
    for i, (row, below) in enumerate(pairwise(rows)):
        over_index = not row.cells[0] and all(row.cells[1:])  # as pandas writes a header
        if row.filled >= usual or over_index:
            break
        # Without a header, a row of the full length may be data with missing values.
        sparse = 2 * row.filled <= usual and (has_header or len(row.cells) < usual)
        if below.line > row.end or (sparse and count == i):
            count = i + 1
    return count


def _looks_like_data(first: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    """Names are rarely numbers above numbers, and rarely come again in their own columns."""
    rest = [row for row in body if (len(row) >= len(first) > 1 and row != first) or len(first) == 1]
    columns = [(name, set(cells) - _GAPS) for name, *cells in zip(first, *rest, strict=False) if name]
    if 2 * sum(name in cells for name, cells in columns) > len(columns):
        return True
    over_numbers = [name for name, cells in columns if cells and all(map(_NUMBER.fullmatch, cells))]
    if _are_counted(over_numbers):
        return False
    return bool(over_numbers) and all(_NUMBER.fullmatch(name) or name in _GAPS for name in over_numbers)


def _are_units(body: Sequence[Sequence[str]]) -> bool:
    """Whether the first row has words over numbers, as `kg` over 12, and nothing over any other column."""
    columns = [(top, set(cells) - _GAPS) for top, *cells in zip(*body, strict=False) if top not in _GAPS]
    return (
        len(body) > 3
        and len(body[0]) > 1
        and bool(columns)
        and all(cells and all(map(_NUMBER.fullmatch, cells)) for _, cells in columns)
        and not any(re.match(r"\W*\d", top) for top, _ in columns)
    )


def _are_counted(names: Sequence[str]) -> bool:
    """Whether these are years in a row, or the 0, 1, 2, ... of a frame whose columns had no names."""
    if not names or not re.fullmatch(r"0|(19|20)\d\d", names[0]):
        return False
    return len(names) > 2 and all(name == str(i) for i, name in enumerate(names, int(names[0])))
