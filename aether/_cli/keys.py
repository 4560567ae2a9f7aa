"""What `aether audit` and `aether resolve` share: a file's columns and some options, read as keys."""

from collections.abc import Collection, Sequence
from typing import TypeAlias

from aether._auditing.buckets import Capacity
from aether._auditing.encoding import Normalizer
from aether._auditing.file_cells import gap_note, gap_words
from aether._cli.loading import load
from aether._cli.output import note
from aether._errors import InputError
from aether._files import FileTable

TextCells: TypeAlias = list[str | None]


def texts(table: FileTable, name: str, *, exact: bool) -> TextCells:
    cells: TextCells = table.text(name, trim=not exact).tolist()
    return cells


def answers(table: FileTable, name: str, gold: Collection[str | None] = (), *, exact: bool) -> TextCells:
    """A column's cells, with None for the words that stand for no answer."""
    cells = texts(table, name, exact=exact)
    if table.options.missing is not None:
        return cells
    words = gap_words(cells, gold)
    if "NA" not in words and "NA" in cells and "NA" not in gold:
        note(f"'NA' is an answer among the codes of column {name!r}; if it is a gap, give --missing NA")
    if not words:
        return cells
    note(gap_note(name, words, sum(cell in words for cell in cells)))
    return [None if cell in words else cell for cell in cells]


def labels(table: FileTable, names: Sequence[str], *, exact: bool) -> Sequence[object] | None:
    """The group of each row, or None without `names`."""
    columns = [answers(table, name, exact=exact) for name in names]
    if len(columns) < 2:
        return columns[0] if columns else None
    return [None if None in row else row for row in zip(*columns, strict=True)]


def capacity(given: Sequence[str], option: str) -> Capacity:
    parts = [text.rpartition("=") for text in given]
    for text, (_, named, number) in zip(given, parts, strict=True):
        if not number.isdecimal() or (not named and len(given) > 1):
            raise InputError(f"{option} {text!r} cannot be read; give one number, or VALUE=N for each value.")
    if len(parts) == 1 and not parts[0][1]:
        return int(parts[0][2])
    return {value: int(number) for value, _, number in parts} or 1


def normalizer(name: str | None) -> Normalizer | None:
    if name is None:
        return None
    function = load(name, "--normalize")

    def normalize(value: object) -> object:
        try:
            return function(value)
        except Exception as error:
            raise InputError(f"--normalize {name} failed on {value!r}: {error!r}") from error

    return normalize
