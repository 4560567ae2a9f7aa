"""Loads delimited text. Every row is either loaded, counted in a note, or the cause of an error."""

import re
from itertools import chain
from typing import TextIO

from aether._errors import InputError
from aether._files.database import Database, literal, path_literal
from aether._files.layout import TextLayout, find_layout
from aether._files.options import ReadOptions
from aether._words import counted, excerpt

_BLOCK = 1 << 20
_MAX_LINE = 16 << 20
_MAX_REJECTS = 100_000
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?", re.IGNORECASE)
# Quoted text, to keep; then spaces at either end of a line, and runs of them.
_PADDING = re.compile(r'("[^"\n]*")|^[ \t]+|[ \t]+$|([ \t])[ \t]*', re.MULTILINE)


def load_delimited(file: TextIO, database: Database, options: ReadOptions, notes: list[str]) -> TextLayout:
    """Fill the table `cells` with text columns c0, c1, ..., in the order of the file."""
    blocks = iter(lambda: _block(file), "")
    if options.separator == " ":
        blocks = (_PADDING.sub(lambda m: m[1] or (" " if m[2] else ""), block) for block in blocks)
    head = next(blocks, "")
    if "\0" in head[:4] or head.count("\0") > len(head) // 20 + 1:
        raise InputError("it is not text; if it is, name its encoding, as in --encoding utf-16le")
    layout = find_layout(head, options)
    notes += layout.notes

    body = database.folder / "body.csv"
    with body.open("w", encoding="utf-8", newline="") as copy:
        copy.writelines(chain(head.split("\n", layout.start)[layout.start :], blocks))
    quote = literal("" if options.quote == "none" else options.quote)
    columns = ", ".join(f"c{i}: 'VARCHAR'" for i in range(layout.width))
    database.rows(
        f"""CREATE TABLE cells AS FROM read_csv({path_literal(body)}, columns = {{{columns}}},
            auto_detect = false, header = false, hive_partitioning = false, new_line = '\\n',
            delim = {literal(layout.separator)}, quote = {quote}, escape = {quote},
            max_line_size = {_MAX_LINE}, buffer_size = {2 * _MAX_LINE},
            store_rejects = true, rejects_limit = {_MAX_REJECTS})"""
    )
    body.unlink()
    has_comments = not options.all_rows and _has_comments(database)
    if count := _refuse_broken_rows(database, layout, has_comments):
        notes.append(f"skipped {counted(count, 'line')} of comments that start with #")
    _drop_furniture(database, layout, has_comments, notes)
    if layout.header and not options.all_rows:
        _drop_totals(database, layout.width, notes)
    return layout


def _block(file: TextIO) -> str:
    """The next whole lines."""
    block, rest = file.read(_BLOCK), file.readline(_MAX_LINE)
    if len(rest) == _MAX_LINE:
        raise InputError(f"it has a line of over {_MAX_LINE >> 20} MB, so it is not a table")
    return block + rest


def _has_comments(database: Database) -> bool:
    """Whether a line that starts with # is a comment, as it is unless full rows start so too."""
    return not database.rows("SELECT 1 FROM cells WHERE starts_with(c0, '#') AND COLUMNS(*) <> '' LIMIT 1")


def _refuse_broken_rows(database: Database, layout: TextLayout, has_comments: bool) -> int:
    """Returns how many of the lines that do not fit were comments."""
    rejects = database.rows("SELECT line, error_type::VARCHAR, csv_line FROM reject_errors ORDER BY line")
    comments = set()
    for line, kind, text in rejects:
        if len(rejects) < _MAX_REJECTS and has_comments and re.fullmatch("#.*", text.strip()):
            comments.add(line)
        elif text.replace(layout.separator, "").strip() or len(rejects) >= _MAX_REJECTS:
            cause = {
                "MISSING COLUMNS": f"has fewer than the table's {layout.width} cells; complete or remove it",
                "TOO MANY COLUMNS": f"has more than the table's {layout.width} cells; "
                f"put quotes around a cell that holds {layout.separator!r}, or give --separator or --skip",
                "UNQUOTED VALUE": "has a quote that does not enclose a whole cell; "
                "mend it, or give --quote none if quotes are ordinary text",
            }.get(kind, f"is longer than {_MAX_LINE >> 20} MB, or lacks a closing quote")
            raise InputError(f"line {layout.start + line:,} ({excerpt(text.strip())}) {cause}")
    return len(comments)


def _drop_furniture(database: Database, layout: TextLayout, has_comments: bool, notes: list[str]) -> None:
    """Blank rows, padded comments, and copies of the header, which would pass for colliding answers."""
    whole = f"concat_ws('', {', '.join(f'c{i}' for i in range(layout.width))})"
    # Each kind has a hint from one cell, which spares nearly every row the test of all its cells.
    kinds = {
        "with nothing in any cell": (
            "c0 IS NULL OR c0 < '!' OR starts_with(c0, chr(160))",
            f"trim({whole}, ' ' || chr(9) || chr(160)) = ''",
        )
    }
    if has_comments and layout.width > 1:
        kinds["of comments that start with #"] = ("starts_with(c0, '#')", f"{whole} = c0 AND c0 LIKE '# %'")
    if layout.header and layout.width > 1:
        i, name = max(enumerate(layout.header), key=lambda cell: len(cell[1]))
        joined = literal("".join(layout.header).replace(" ", ""))
        kinds["repeating the column names"] = (
            f"contains(c{i}, {literal(name)}) AND trim(c{i}, ' ' || chr(65279)) = {literal(name)}",
            f"replace(replace({whole}, ' ', ''), chr(65279), '') = {joined}",
        )
    for words, (hint, test) in kinds.items():
        if database.rows(f"SELECT 1 FROM cells WHERE {hint} LIMIT 1"):
            matches = f"CASE WHEN {hint} THEN {test} ELSE false END"
            if count := database.rows(f"DELETE FROM cells WHERE {matches}")[0][0]:
                notes.append(f"skipped {counted(count, 'row')} {words}")


def _drop_totals(database: Database, width: int, notes: list[str]) -> None:
    """A last row is left out only if it calls itself a total and one of its numbers is one."""
    [(count, end)] = database.rows("SELECT count(*), max(rowid) FROM cells")
    if count < 3 or width < 2:
        return
    [opening] = database.rows(f"SELECT c0, c1, c{min(2, width - 1)} FROM cells WHERE rowid = {end}")
    if not any(_TOTAL.fullmatch(cell.strip()) for cell in opening if cell):
        return
    [last] = database.rows(f"FROM cells WHERE rowid = {end}")
    (_, label), *rest = [(i, cell.strip()) for i, cell in enumerate(last) if cell and cell.strip()]
    if not _TOTAL.fullmatch(label) or any(c.isalpha() for _, cell in rest for c in cell):
        return
    for i, cell in rest[:50]:
        adds_up = f"abs(sum(TRY_CAST(c{i} AS DOUBLE)) / nullif(TRY_CAST(? AS DOUBLE), 0) - 2) < 1e-9"
        if database.rows(f"SELECT {adds_up} FROM cells", cell) == [(True,)]:
            database.rows(f"DELETE FROM cells WHERE rowid = {end}")
            notes.append(f"skipped the last row, {label!r}, which adds up the others")
            return
    notes.append(f"the last row, {label!r}, was read as data; remove it if it sums up the others")
