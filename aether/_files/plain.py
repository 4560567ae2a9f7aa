"""The cells of a long column that DuckDB may convert by itself, so that no Python string is made of them.

A column is judged as a whole: one `007` makes it text, and one `0.5` says that its point is a decimal mark.
So cells are plain only beside a witness, an early cell that tells the judgement all that they could tell it.
"""

import re
from collections.abc import Collection, Iterator

import attrs

from aether._files.database import SqlColumn, is_among, trimmed
from aether._files.dates import looks_like_date
from aether._files.numbers import Mark, is_number
from aether._files.options import CellType
from aether._missing import GAPS, MISSING

_ISO_DATE = r"[12]\d{3}-\d\d-\d\d([T ]([01]\d|2[0-3]):\d\d:\d\d(\.\d{1,6})?Z?)?"
_SHORT_WHOLE = re.compile(r"[1-9][0-9]{0,14}")
_LONG_WHOLE = re.compile(r"-?[1-9][0-9]{16,18}")


@attrs.frozen
class PlainCells:
    kind: CellType
    field: SqlColumn
    """The value of a plain cell, and NULL for any other."""
    witness: str


def plain_cells(
    text: str, opening: Collection[str], marks: Collection[Mark], missing: Collection[str] | None
) -> PlainCells | None:
    """Which cells of the SQL `text` are plain, going by the values that the column opens with."""
    gaps = {"", *(MISSING | GAPS if missing is None else missing)}
    plain = next(_forms(text, [value for value in opening if value.strip() not in gaps], marks), None)
    if plain is None or not missing:
        return plain
    present = f"CASE WHEN NOT {is_among(trimmed(text), missing)} THEN {plain.field.sql} END"
    return attrs.evolve(plain, field=SqlColumn.of(present, plain.field.type))


def _forms(text: str, values: list[str], marks: Collection[Mark]) -> Iterator[PlainCells]:
    for mark in marks:
        for value in values if all(is_number(value.strip(), mark) for value in values) else ():
            if mark in value and not any(is_number(value.strip(), other) for other in set(marks) - {mark}):
                yield PlainCells("number", _decimals(text, mark), value)
    if all(any(is_number(value.strip(), mark) for mark in marks) for value in values):
        for value in filter(_LONG_WHOLE.fullmatch, values):
            yield PlainCells("number", _wholes(text, 20), value)
        for value in filter(_SHORT_WHOLE.fullmatch, values):
            yield PlainCells("number", _wholes(text, 15), value)
    if all(looks_like_date(value.strip()) for value in values):
        moment = f"CASE WHEN regexp_full_match({text}, '{_ISO_DATE}') THEN TRY_CAST({text} AS TIMESTAMP) END"
        for value in filter(re.compile(_ISO_DATE).fullmatch, values):
            yield PlainCells("date", SqlColumn.of(moment, "TIMESTAMP"), value)


def _decimals(text: str, mark: Mark) -> SqlColumn:
    """The cast would also take `+-1`, `1_0` and `nan`. A regular expression takes twice as long."""
    found = [f"contains({text}, '{character}')" for character in ("_nN" if mark == "." else "_nN.")]
    pointed = text if mark == "." else f"replace({text}, ',', '.')"
    return SqlColumn.of(
        f"TRY_CAST(if({text} < '-' OR {' OR '.join(found)}, NULL, {pointed}) AS DOUBLE)", "DOUBLE"
    )


def _wholes(text: str, longest: int) -> SqlColumn:
    """Those that are written as DuckDB would write them, so with no leading zero."""
    whole = f"TRY_CAST({text} AS BIGINT)"
    is_plain = f"strlen({text}) <= {longest} AND {whole}::VARCHAR = {text}"
    return SqlColumn.of(f"CASE WHEN {is_plain} THEN {whole} END", "BIGINT")
