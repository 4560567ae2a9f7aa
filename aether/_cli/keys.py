"""What `aether audit` and `aether resolve` share: columns read as keys, and rows written back."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from aether._atomic import open_atomically
from aether._auditing.buckets import Capacity
from aether._auditing.encoding import Normalizer
from aether._auditing.file_cells import gap_note, gap_words
from aether._cli.loading import load
from aether._cli.output import note
from aether._errors import InputError
from aether._files import FileTable, ReadOptions, write_csv
from aether._files.loading import load_file
from aether._files.paths import with_paths
from aether._orbits.arrays import Positions

TextCells: TypeAlias = list[str | None]
Added: TypeAlias = Sequence[object] | NDArray[np.generic]  # a column to write


def read_with_paths(path: str, options: ReadOptions, names: Iterable[str | None]) -> FileTable:
    """The file, in which any of `names` may be the path of a nested value."""
    return FileTable(with_paths(load_file(path, options), names), options)


def write_rows(
    path: str, table: FileTable, added: Mapping[str, Added], rows: Positions | None = None
) -> None:
    """The file's rows with more columns. Those of an earlier run would contradict them, and are left out."""
    chosen = slice(None) if rows is None else rows
    columns: dict[str, Added] = {n: table.text(n, trim=False)[chosen] for n in table.names if n not in added}
    with open_atomically(path) as file:
        write_csv(file, [*columns, *added], [*columns.values(), *added.values()])


def texts(table: FileTable, name: str, *, exact: bool) -> TextCells:
    return list(table.text(name, trim=not exact))


def answers(table: FileTable, name: str, gold: Collection[str | None] = (), *, exact: bool) -> TextCells:
    """A column's cells, with None for the words that stand for no answer."""
    cells = texts(table, name, exact=exact)
    if table.options.missing is not None:
        return cells
    distinct = set(cells)
    words = gap_words(distinct, gold)
    if "NA" in distinct and "NA" not in words and "NA" not in gold:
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
