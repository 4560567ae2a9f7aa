"""A file's columns as NumPy arrays, each brought into memory only when it is asked for."""

import os
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aether._files.column import CellType, Conventions, TextColumn, read_column
from aether._files.loading import LoadedFile, load_file
from aether._files.names import find_name
from aether._files.numbers import Mark, marks_shown
from aether._files.options import ReadOptions
from aether._files.plain_numbers import read_plain_numbers

# Below this many rows a query costs more than its cells do, so neighbouring columns are fetched together.
_SHORT = 20_000
_CELLS_PER_FETCH = 500_000
# Past this many distinct values, numbering them costs more than it saves.
_FEW = 50_000


class FileTable:
    """A table with at least one column. Rows keep the order of the file; messages count them from 1."""

    def __init__(self, source: LoadedFile, options: ReadOptions) -> None:
        self.source = source
        self.options = options
        self.names = tuple(source.columns)
        self._notes = dict.fromkeys(source.notes)
        self._fetched: dict[str, TextColumn] = {}

    def __len__(self) -> int:
        return self._length

    @property
    def notes(self) -> tuple[str, ...]:
        """What was skipped or assumed, in opening the file and in the columns read so far."""
        return tuple(self._notes)

    def find(self, name: str) -> str:
        """The name as the file spells it. Raises `InputError` with the nearest names."""
        if name in self.source.columns:
            return name
        return find_name(name, self.names, self.source.database.subject)

    def text(self, name: str, *, trim: bool = True) -> NDArray[np.object_]:
        """Cells as written: `007` is not `7`. Only empty cells and words given as missing are `None`."""
        return self.written(self.column(name), trim=trim)

    def written(self, column: TextColumn, *, trim: bool = True) -> NDArray[np.object_]:
        """`text` for some cells of a column."""
        return (column.trimmed() if trim else column).without(self.options.missing or ()).text()

    def typed(self, name: str, kind: CellType | None = None) -> NDArray[Any]:
        """int64; float64 with NaN; datetime64 with NaT; bool; or objects, str or bool, with `None`.

        Raises `InputError`, naming the row, for a cell that is ambiguous or does not fit `kind`.
        """
        name = self.find(name)
        if len(self) > _SHORT and kind in (None, "number"):
            field, marks = self.source.columns[name], self._marks(name)
            numbers = read_plain_numbers(self.source.database, field, marks, self.options.missing)
            if numbers is not None:
                return numbers
        return self.read(self.column(name), kind)

    def read(
        self, column: TextColumn, kind: CellType | None = None, reword: Callable[[str], str] = str
    ) -> NDArray[Any]:
        """`typed` for some cells of a column. Notes on them pass through `reword`."""
        conventions = Conventions(
            self.options.missing,
            self._marks(column.name),
            self._usual_mark,
            self.options.date_order,
            self.source.database,
            lambda text: self._note(reword(text)),
        )
        return read_column(column, kind, conventions)

    def _marks(self, name: str) -> tuple[Mark, ...]:
        if self.source.columns[name].type.startswith(("FLOAT", "DOUBLE", "DECIMAL")):
            return (".",)
        if self.options.decimal and self.source.format == "csv":  # other formats mix text and true numbers
            return (self.options.decimal,)
        return (".", ",")

    def _note(self, text: str) -> None:
        self._notes[text] = None

    def _usual_mark(self, value: str) -> Mark | None:
        if self.options.decimal:
            return self.options.decimal
        shown, separator = self._marks_shown, self.source.separator
        if "." in value and separator != ";":  # semicolons are the habit where a point groups thousands
            return None if shown == {","} else "."
        return next(iter(shown)) if len(shown) == 1 else None

    @cached_property
    def _marks_shown(self) -> set[Mark]:
        texts = [field.text for field in self.source.columns.values()][:500]
        rows = self.source.database.rows(f"SELECT {', '.join(texts)} FROM cells LIMIT {50_000 // len(texts)}")
        return marks_shown(list({cell.strip() for row in rows for cell in row if cell}))

    @cached_property
    def _length(self) -> int:
        return int(self.source.database.rows("SELECT count(*) FROM cells")[0][0])

    def column(self, name: str) -> TextColumn:
        """The cells as they stand. Every row has a value, if only empty text."""
        name = self.find(name)
        if len(self) > _SHORT:
            return self._long_column(name)
        if name not in self._fetched:
            step = _CELLS_PER_FETCH // max(len(self), 1)
            start = self.names.index(name) // step * step
            names = self.names[start : start + step]
            texts = ", ".join(
                f"coalesce({self.source.columns[n].text}, '') AS t{i}" for i, n in enumerate(names)
            )
            for other, cells in zip(
                names, self.source.database.arrays(f"SELECT {texts} FROM cells"), strict=True
            ):
                code = {value: i for i, value in enumerate(dict.fromkeys(cells))}
                codes = np.fromiter(map(code.__getitem__, cells), np.intp, len(cells))
                self._fetched[other] = TextColumn(other, list(code), codes)
        return self._fetched[name]

    def _long_column(self, name: str) -> TextColumn:
        database, text = self.source.database, f"coalesce({self.source.columns[name].text}, '')"
        opening = f"SELECT approx_count_distinct({text}) FROM (FROM cells LIMIT {4 * _FEW})"
        if database.rows(opening)[0][0] > _FEW:
            [cells] = database.arrays(f"SELECT {text} FROM cells")
            return TextColumn(name, cells.tolist(), np.arange(len(cells)))
        database.rows(f"CREATE OR REPLACE TYPE seen AS ENUM (SELECT DISTINCT {text} FROM cells ORDER BY 1)")
        [values] = database.arrays("SELECT unnest(enum_range(NULL::seen))::VARCHAR")
        [codes] = database.arrays(f"SELECT enum_code({text}::seen) FROM cells")
        return TextColumn(name, values.tolist(), codes.astype(np.intp))


def read_table(source: str | os.PathLike[str], options: ReadOptions | None = None) -> FileTable:
    """Open CSV, TSV, Parquet, JSON Lines, a workbook or ARFF, compressed or not. `-` is standard input."""
    options = options or ReadOptions()
    return FileTable(load_file(source, options), options)
