"""A file's columns as NumPy arrays, each brought into memory only when it is asked for."""

import os
import re
from collections.abc import Iterable, Mapping
from functools import cached_property, partial

import attrs
import numpy as np
from numpy.typing import NDArray

from aether._arrays import Mask
from aether._errors import InputError
from aether._files.column import Cells, Conventions, TextColumn, read_column
from aether._files.database import Array
from aether._files.dates import DAY_ZERO, coarsened
from aether._files.loading import LoadedFile, load_file, suffix_of
from aether._files.names import find_name
from aether._files.numbers import Mark, marks_shown, may_be_versions, narrowed, rival_versions
from aether._files.options import CellType, ReadOptions, type_option
from aether._files.paths import with_paths
from aether._files.plain import PlainCells, plain_cells
from aether._missing import CODE, GAPS, MISSING, missing_words

# Below this many rows a query costs more than its cells do, so a column's opening is the whole of it.
_SHORT = 20_000
_OPENING = 1_000
_CELLS_PER_FETCH = 500_000
# If most of this many cells differ, numbering the distinct ones costs more than it saves.
_FEW = 50_000
_NUMBER_TYPES = ("DOUBLE", "BIGINT", "INTEGER", "SMALLINT", "TINYINT")  # fetched with no detour through text


class FileTable:
    """A table with at least one column. Rows keep the order of the file; messages count them from 1."""

    def __init__(self, source: LoadedFile, options: ReadOptions) -> None:
        self.source = source
        self.options = options
        self.names = tuple(source.columns)
        self._notes = dict.fromkeys(source.notes)
        self._openings: dict[str, TextColumn] = {}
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
        try:
            return find_name(name, self.names, self.source.database.subject)
        except InputError as error:
            if (sheet := self.source.sheet) and sheet.note:
                raise InputError(f"{error} ({sheet.note})") from None
            raise

    def text(self, name: str, *, trim: bool = True) -> NDArray[np.object_]:
        """Cells as written: `007` is not `7`. Only empty cells and words given as missing are `None`."""
        column = self.column(name)
        return (column.trimmed() if trim else column).without(self.options.missing or ()).text()

    def typed(self, name: str, kind: CellType | None = None) -> Array:
        """int64; float64 with NaN; datetime64 with NaT; bool; or objects, str, bool or int, with `None`.

        Raises `InputError`, naming the row, for a cell that is ambiguous or does not fit `kind`.
        """
        return self.cells({name: kind})[name].array()

    def cells(self, kinds: Mapping[str, CellType | None]) -> dict[str, Cells]:
        """`typed` for several columns. Those that the file stores as numbers have no spelling to judge."""
        kinds = {name: kind or self.declared(self.find(name)) for name, kind in kinds.items()}
        fields = {name: self.source.columns[self.find(name)] for name in kinds}
        stored = {
            name: field.sql
            for name, field in fields.items()
            if field.type in _NUMBER_TYPES and kinds[name] in (None, "number") and not self.options.missing
        }
        arrays = (
            self.source.database.arrays(f"SELECT {', '.join(stored.values())} FROM cells") if stored else ()
        )
        found = {
            name: Cells("number", _as_if_written(each)) for name, each in zip(stored, arrays, strict=True)
        }
        return {name: found.get(name) or self._spelt(self.find(name), kind) for name, kind in kinds.items()}

    def _spelt(self, name: str, kind: CellType | None) -> Cells:
        opening = self.opening(name)
        if len(opening.codes) < len(self) and (plain := self.plain(name, kind)):
            [values] = self.source.database.arrays(f"SELECT {plain.field.sql} FROM cells")
            is_plain = ~np.ma.getmaskarray(values)
            judged = self.read(self._with_stand_ins(name, plain, is_plain), kind)
            if judged.kind == plain.kind:
                return Cells(plain.kind, _joined(judged, np.ma.getdata(values), is_plain))
        return self.read(self.column(name), kind)

    def _with_stand_ins(self, name: str, plain: PlainCells, is_plain: Mask) -> TextColumn:
        """The column with the witness in place of each plain cell below its opening, if it has any other."""
        opening = self.opening(name)
        if is_plain.all():
            return opening
        query = f"SELECT {self._text(name)} FROM cells WHERE {plain.field.sql} IS NULL"
        others = TextColumn.of(name, self.source.database.arrays(query)[0].tolist())
        codes = np.full(len(self), opening.values.index(plain.witness))
        codes[~is_plain] = others.codes + len(opening.values)
        codes[: len(opening.codes)] = opening.codes
        return TextColumn(name, opening.values + others.values, codes)

    def plain(self, name: str, kind: CellType | None) -> PlainCells | None:
        """The cells of a column that SQL can read, if it has any."""
        text, marks = self.source.columns[name].text, self._marks(name, kind)
        plain = plain_cells(text, self.opening(name).values, marks, self.options.missing)
        return plain if plain and kind in (None, plain.kind) else None

    def read(self, column: TextColumn, kind: CellType | None) -> Cells:
        """Judge some cells of a column."""
        marks, usual_mark = self._marks(column.name, kind), partial(self._usual_mark, column.name)
        day_zero = self.source.sheet.day_zero if self.source.sheet else None
        if day_zero is None and self._types.get(column.name) == "date":
            day_zero = DAY_ZERO
        given = Conventions(self.options, marks, usual_mark, day_zero, self.source.database, self.note)
        return read_column(column, kind, given)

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
        rows, text, opening = self.source.database.rows, self._text(name), self.opening(name)
        values = set(opening.trimmed().values) - gaps
        if len(opening.codes) < len(self) and may_be_versions(values):
            padded = f"CASE WHEN contains({text}, '.') THEN trim({text}) LIKE '%._%0' END"
            if rows(f"FROM cells WHERE {padded} LIMIT 1"):
                values = {value for (value,) in rows(f"SELECT DISTINCT trim({text}) FROM cells")} - gaps
        if not (may_be_versions(values) and (rivals := rival_versions(values))):
            return None
        if self.source.format != "csv":  # elsewhere, only text ends in a spare zero
            return "text"
        raise InputError(
            f"column {name!r} has {rivals[0]!r} and {rivals[1]!r}, which may be versions or numbers; "
            f"give {type_option(name, 'text')} or {type_option(name, 'number')}"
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

    def _text(self, name: str) -> str:
        return f"coalesce({self.source.columns[name].text}, '')"

    def opening(self, name: str) -> TextColumn:
        """The first cells of a column, which are fetched with those of its neighbours."""
        if name not in self._openings:
            count = len(self) if len(self) <= _SHORT else _OPENING
            step = _CELLS_PER_FETCH // max(count, 1)
            start = self.names.index(name) // step * step
            names = self.names[start : start + step]
            texts = ", ".join(f"{self._text(other)} AS t{i}" for i, other in enumerate(names))
            arrays = self.source.database.arrays(f"SELECT {texts} FROM (FROM cells LIMIT {count})")
            for other, cells in zip(names, arrays, strict=True):
                self._openings[other] = TextColumn.of(other, cells.tolist())
        return self._openings[name]

    def column(self, name: str) -> TextColumn:
        """The cells as they stand. Every row has a value, if only empty text."""
        name = self.find(name)
        if len(self) <= _SHORT:
            return self.opening(name)
        database, text = self.source.database, self._text(name)
        [(distinct,)] = database.rows(f"SELECT approx_count_distinct({text}) FROM (FROM cells LIMIT {_FEW})")
        if distinct > _FEW // 2:
            [cells] = database.arrays(f"SELECT {text} FROM cells")
            return TextColumn(name, cells.tolist(), np.arange(len(cells)))
        database.rows(f"CREATE OR REPLACE TYPE seen AS ENUM (SELECT DISTINCT {text} FROM cells ORDER BY 1)")
        [values] = database.arrays("SELECT unnest(enum_range(NULL::seen))::VARCHAR")
        [codes] = database.arrays(f"SELECT enum_code({text}::seen) FROM cells")
        return TextColumn(name, values.tolist(), codes.astype(np.intp))


def _as_if_written(numbers: Array) -> Array:
    """What the digits of some numbers would be read as. Gaps are masked, or NaN."""
    values, gaps = np.ma.getdata(numbers), np.ma.getmaskarray(numbers)
    if values.dtype.kind == "f":
        gaps = gaps | np.isnan(values)
    if not gaps.any():
        return narrowed(values) if values.dtype.kind == "f" else values.astype(np.int64, copy=False)
    if values.dtype.kind != "f" and (np.abs(values[~gaps], dtype=float) >= 2**53).any():
        return np.where(gaps, np.array(None), values.astype(object))
    return np.where(gaps, np.nan, values + 0)


def _joined(judged: Cells, values: Array, is_plain: Mask) -> Array:
    """The `values` of the plain cells, and the judgement of the others."""
    joined = values.astype(np.result_type(values, judged.values), copy=False)
    if not is_plain.all():
        joined[~is_plain] = judged.array()[~is_plain]
    if joined.dtype.kind == "M":
        return coarsened(joined)
    return narrowed(joined) if values.dtype.kind == "f" else joined


def read_table(
    source: str | os.PathLike[str], options: ReadOptions | None = None, paths: Iterable[str | None] = ()
) -> FileTable:
    """Open CSV, TSV, Parquet, JSON Lines, a workbook or ARFF, compressed or not. `-` is standard input.

    Each of the `paths` that leads to a nested value becomes a column.
    """
    options = options or ReadOptions()
    return FileTable(with_paths(load_file(source, options), paths), options)


def read_list(
    path: str | os.PathLike[str], options: ReadOptions, column: str | None = None
) -> tuple[FileTable, str]:
    """A file that lists values, such as a gold set, and the name of their column. None is lost to a guess.

    With `column`, every row below the header is a value. Without it, every line of text and every row of a
    workbook is one, since a header taken for a value does less harm than a value taken for a header.
    Of `options`, only those about words apply.
    """
    options = ReadOptions(encoding=options.encoding, missing=options.missing, all_rows=True)
    if column:
        table = read_table(path, attrs.evolve(options, header=True))
        return table, table.find(column)
    options = attrs.evolve(options, header=False, skip=0)
    if suffix_of(os.fspath(path)) not in (".csv", ".tsv", ""):
        options = attrs.evolve(options, separator="\t", quote="none")
    table = read_table(path, options)
    if len(table.names) > 1:
        raise InputError(f"{path} has {len(table.names)} columns; choose one with --gold-column.")
    if table.source.format in ("csv", "xlsx"):
        table.note(f"every line of {path} is taken as a value; if one is a header, give it as --gold-column")
    return table, table.names[0]
