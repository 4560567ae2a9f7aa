"""A file's columns as NumPy arrays, each brought into memory only when it is asked for."""

import os
import re
import shlex
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aether._errors import InputError
from aether._files.column import Conventions, TextColumn, read_column
from aether._files.loading import LoadedFile, load_file
from aether._files.names import find_name
from aether._files.numbers import Mark, marks_shown, may_be_versions, rival_versions
from aether._files.options import CellType, ReadOptions
from aether._files.plain_numbers import read_plain_numbers
from aether._missing import CODE, GAPS, MISSING, missing_words

# Below this many rows a query costs more than its cells do, so neighbouring columns are fetched together.
_SHORT = 20_000
_CELLS_PER_FETCH = 500_000
# If most of this many cells differ, numbering the distinct ones costs more than it saves.
_FEW = 50_000
_OPENING = 1_000


class FileTable:
    """A table with at least one column. Rows keep the order of the file; messages count them from 1."""

    def __init__(self, source: LoadedFile, options: ReadOptions) -> None:
        self.source = source
        self.options = options
        self.names = tuple(source.columns)
        self._notes = dict.fromkeys(source.notes)
        self._fetched: dict[str, TextColumn] = {}
        self._types: dict[str, CellType | None] = {self.find(name): kind for name, kind in options.types}
        self._thousands: set[str] = set()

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
        kind = kind or self.declared(name)
        if len(self) > _SHORT and kind in (None, "number") and (marks := self._marks(name, kind)):
            field = self.source.columns[name]
            numbers = read_plain_numbers(self.source.database, field, marks, self.options.missing)
            if numbers is not None:
                return numbers
        return self.read(self.column(name), kind)

    def read(
        self, column: TextColumn, kind: CellType | None = None, reword: Callable[[str], str] = str
    ) -> NDArray[Any]:
        """`typed` for some cells of a column. Notes on them pass through `reword`."""
        kind = kind or self.declared(column.name)
        conventions = Conventions(
            self.options,
            self._marks(column.name, kind),
            partial(self._usual_mark, column.name),
            self.source.database,
            lambda text: self.note(reword(text)),
        )
        return read_column(column, kind, conventions)

    def declared(self, name: str) -> CellType | None:
        """The type that the user or the format gives a column, or `None` if its cells are to decide.

        Raises `InputError` if they cannot, since they may be numbers or versions.
        """
        if name not in self._types:
            stored = self.source.types.get(name)
            # Dates and truth values are often stored as text, so that type only rules out numbers.
            self._types[name] = None if stored == "text" else stored or self._as_versions(name)
        return self._types[name]

    def missing(self, name: str) -> frozenset[str]:
        """The words that mean "missing" in a column of text, found without fetching the column."""
        text = f"trim({self.source.columns[name].text})"
        codes = f"SELECT {text} = 'NA', min({text}) FROM cells WHERE regexp_full_match({text}, ?) GROUP BY 1"
        found = [code for _, code in self.source.database.rows(codes, CODE)]
        return missing_words(found, self.options.missing)

    def expect_thousands(self, name: str) -> None:
        """Say that a column is known to be whole or to reach 1,000, so that 5.000 is not assumed to be 5."""
        self._thousands.add(self.find(name))

    def note(self, text: str) -> None:
        self._notes[text] = None

    def _as_versions(self, name: str) -> CellType | None:
        if self.source.format == "parquet" or (self.source.format == "csv" and self.options.decimal):
            return None
        gaps = {"", *MISSING, *GAPS, *(self.options.missing or ())}
        if len(self) <= _SHORT:
            values = set(self.column(name).trimmed().values) - gaps
        else:
            rows, text = self.source.database.rows, self.source.columns[name].text
            distinct = f"SELECT DISTINCT coalesce(trim({text}), '') FROM"
            padded = f"CASE WHEN contains({text}, '.') THEN trim({text}) LIKE '%._%0' END"
            values = {value for (value,) in rows(f"{distinct} (FROM cells LIMIT {_OPENING})")} - gaps
            if may_be_versions(values) and rows(f"FROM cells WHERE {padded} LIMIT 1"):
                values = {value for (value,) in rows(f"{distinct} cells")} - gaps
        if not (may_be_versions(values) and (rivals := rival_versions(values))):
            return None
        if self.source.format != "csv":  # elsewhere, only text ends in a spare zero
            return "text"
        raise InputError(
            f"column {name!r} has {rivals[0]!r} and {rivals[1]!r}, which may be versions or numbers; "
            f"give --type {shlex.quote(name + '=text')} or --type {shlex.quote(name + '=number')}"
        )

    def _marks(self, name: str, kind: CellType | None) -> tuple[Mark, ...]:
        if self.source.types.get(name) == "text" and kind != "number":
            return ()
        if self.source.columns[name].type.startswith(("FLOAT", "DOUBLE", "DECIMAL")):
            return (".",)
        if self.options.decimal and self.source.format == "csv":  # other formats mix text and true numbers
            return (self.options.decimal,)
        return (".", ",")

    def _usual_mark(self, name: str, values: list[str]) -> Mark | None:
        if self.options.decimal:
            return self.options.decimal
        shown, joined = self._marks_shown, "\n".join(values)
        # Semicolons are the habit where a point groups thousands, and no program writes both 950 and 1.200.
        is_mixed = re.search(r"(?m)^[1-9]\d*$", joined) and re.search(r"\.\d\d0", joined)
        is_typed_in = self.source.format == "csv"
        groups = self.source.separator == ";" or (is_typed_in and (is_mixed or name in self._thousands))
        if "." in joined and not groups:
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
        opening = f"SELECT approx_count_distinct({text}) FROM (FROM cells LIMIT {_FEW})"
        if database.rows(opening)[0][0] > _FEW // 2:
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
