"""Where the table lies in delimited text, judged from its first lines. Pure: no file is touched."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice, pairwise
from statistics import median_high
from typing import Literal

import attrs

from aether._errors import InputError
from aether._files.options import ReadOptions
from aether._missing import GAPS, MISSING
from aether._words import counted, excerpt

MAX_COLUMNS = 20_000

# In order of preference: a comma is likelier to be inside a cell than a tab or a semicolon is.
_SEPARATORS = "\t;,|"
# For a single column, so that `Washington, D.C.` stays one cell.
_NO_SEPARATOR = "\x1f"
_SAMPLE_ROWS = 200
_MOST_DESCRIPTIONS = 3
_GAPS = {"", *MISSING, *GAPS}
_QUOTED_WORDS = re.compile(r'"[^"\n]*"( "[^"\n]*")+\n')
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

    @property
    def is_commented(self) -> bool:
        return self.cells[0].startswith("#")

    def __str__(self) -> str:
        return f"line {self.line + 1} ({excerpt(', '.join(filter(None, self.cells)))})"


@attrs.frozen
class TextLayout:
    separator: str
    header: tuple[str, ...] | None
    width: int
    start: int
    """How many lines precede the first row of data."""
    notes: tuple[str, ...]


def find_layout(head: str, options: ReadOptions) -> TextLayout:
    """Raises `InputError` if the text is empty or too wide, or its first row may be data."""
    skip = options.skip or 0
    separator = options.separator
    if declared := re.match(r'"?sep=(.)"?\n', head):  # a line that Excel obeys
        separator, skip = separator or declared[1], max(skip, 1)
    separator = separator or _find_separator(head, skip + _count_commented(head, skip), options.quote)
    notes = []
    if options.skip is None and (comments := _count_comments(head, skip, separator, options)):
        notes.append(f"skipped {counted(comments, 'line')} of comments above the table")
        skip += comments
    rows = _rows(head, skip, separator, options.quote)
    if not rows:
        raise InputError("it has no rows")
    titles = 0 if options.skip is not None else _count_titles(rows, options.header is not False)
    if titles:
        notes.append(
            f"skipped {counted(titles, 'row')} above the table, from {rows[0]}; "
            "--skip says how many lines to skip"
        )
    first, *body = rows[titles:]
    body = [row for row in body if not row.is_commented or len(row.cells) >= len(first.cells)]
    header, cells = first.cells, [row.cells for row in body if not row.is_commented]
    if options.header is not False and _has_row_names(header, cells):
        header = ("", *header)
        notes.append("each row has one cell more than the header, so its first was read as the row's name")
    # Separators at the end of a row add no column unless every row has them.
    named = max(i + 1 for i, cell in enumerate(header) if cell)
    width = max(named, min(map(len, [header, *cells])))
    check_width(width)
    if options.header is False:
        return TextLayout(separator, None, width, first.line, tuple(notes))
    cells = [row.cells for row in body]
    described = 0 if options.all_rows or options.skip is not None else _count_descriptions(cells)
    if options.header is None and _looks_like_data(header, cells[described:]):
        raise InputError(
            f"{first} looks like data, not like column names; "
            "give --no-header to name the columns c1, c2, ..., or --header if these are names"
        )
    if described:
        notes.append(
            f"skipped {counted(described, 'row')} of units or descriptions, from {body[0]}; "
            "--all-rows keeps such rows"
        )
    return TextLayout(separator, header[:width], width, [first, *body][described].end, tuple(notes))


def check_width(width: int) -> None:
    if width > MAX_COLUMNS:
        raise InputError(f"it has {width:,} columns, and the limit is {MAX_COLUMNS:,}; leave some out")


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
        rows = _rows(head, skip, separator, quote)
        widths = [len(row.cells) for row in [row for row in rows if not row.is_commented] or rows]
        split = Counter(width for width in widths if width > 1)
        if 2 * split.total() > len(widths):
            width, count = split.most_common(1)[0]
            scores[separator] = (count / len(widths), -widths.index(width))
    # Spaces are too common within cells to count, except between quoted names.
    return max(scores, key=scores.__getitem__, default=" " if _QUOTED_WORDS.match(head) else _NO_SEPARATOR)


def _count_commented(head: str, skip: int) -> int:
    """How many lines start with # or are empty, before the first that is neither."""
    lines = islice(io.StringIO(head), skip, None)
    return next((i for i, line in enumerate(lines) if line.strip() and not line.startswith("#")), 0)


def _count_comments(head: str, skip: int, separator: str, options: ReadOptions) -> int:
    """Of the leading lines that start with #, the last may belong to the table, as `#id,name` does."""
    count = _count_commented(head, skip)
    lines = list(islice(io.StringIO(head), skip, skip + count))
    first, *body = [row.cells for row in _rows(head, skip + count, separator, options.quote)] or [()]
    if not any(map(str.strip, lines)):
        return 0
    if options.header is not False and _count_descriptions([first, *body]):  # the names are below them
        return count
    needs_names = options.header is not False and _looks_like_data(first, body)
    while count and (row := _rows(lines[count - 1], 0, separator, options.quote)):
        if len(row[0].cells) != len(first) or (lines[count - 1].startswith("# ") and not needs_names):
            break
        count, needs_names = count - 1, False
    return count


def _has_row_names(header: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    """Whether each row starts with a name of its own, for which the header has no cell."""
    return (
        len(body) > 1
        and all(len(row) == len(header) + 1 for row in body)
        and any(row[-1] for row in body)
        and len({row[0] for row in body}) == len(body)
    )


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


def _count_descriptions(body: Sequence[Sequence[str]]) -> int:
    """How many leading rows describe the columns, with units, types or questions, and are not data."""
    for count in range(min(_MOST_DESCRIPTIONS, len(body) - 3), 0, -1):
        below = [Counter(cells) for cells in zip(*body[count:], strict=False)]
        fits = [
            [_fit(*pair) for pair in zip(row, below, strict=False) if pair[0] not in _GAPS]
            for row in body[:count]
        ]
        if len(below) < 2 or not all(row and "usual" not in row and set(row) != {"any"} for row in fits):
            continue
        # One odd cell beside free text may be a slip in a row of data, and a rare category is no evidence.
        numbers, categories = fits[0].count("not a number"), fits[0].count("not a category")
        if numbers == len(fits[0]) or (numbers and numbers + categories > 1) or categories > 2:
            return count
    return 0


def _fit(cell: str, column: Counter[str]) -> Literal["usual", "any", "not a number", "not a category"]:
    """How a cell compares with those below it."""
    values = column.keys() - _GAPS
    if cell in values or re.match(r"\W*\d", cell):
        return "usual"
    if values and all(re.match(r"\W*\d", value) for value in values):
        return "not a number"
    return "not a category" if 0 < 4 * len(values) <= column.total() else "any"


def _are_counted(names: Sequence[str]) -> bool:
    """Whether these are years in a row, or the 0, 1, 2, ... of a frame whose columns had no names."""
    if not names or not re.fullmatch(r"0|(19|20)\d\d", names[0]):
        return False
    return len(names) > 2 and all(name == str(i) for i, name in enumerate(names, int(names[0])))
