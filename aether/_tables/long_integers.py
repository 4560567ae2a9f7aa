"""A file's whole numbers that a double would round, such as nanoseconds since 1970."""

from __future__ import annotations

from aether._files import FileTable
from aether._files.database import SqlField, is_among
from aether._missing import GAPS

_TYPE = "DECIMAL(38, 0)"  # the widest integers that Parquet keeps


def long_integers(file: FileTable, name: str) -> SqlField | None:
    """The column as exact integers, if it has a long one, and nothing but integers and gaps."""
    field, database = file.source.columns[name], file.source.database
    text = f"trim({field.text})"
    is_long = f"length({field.text}) > 15 AND regexp_full_match({text}, '-?[1-9][0-9]{{15,}}')"
    if not database.rows(f"SELECT 1 FROM cells WHERE {is_long} LIMIT 1"):
        return None
    gaps = {"", *file.missing(name), *(GAPS if file.options.missing is None else ())}
    is_present = f"NOT {is_among(text, gaps)}"
    is_whole = f"regexp_full_match({text}, '-?(0|[1-9][0-9]{{0,37}})')"
    if database.rows(f"SELECT 1 FROM cells WHERE {is_present} AND NOT {is_whole} LIMIT 1"):
        return None
    return SqlField(f"CAST(if({is_present}, {text}, NULL) AS {_TYPE})", _TYPE)
