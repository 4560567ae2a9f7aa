"""A file as a table to learn from or to predict on: read into memory, or left in DuckDB if it is large."""

from __future__ import annotations

import math
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import attrs
import numpy as np

from aether._limits import MAX_INTEGER, MOST_ROWS_IN_MEMORY
from aether._tables.column_types import kind_for, scalars_of, without_row_numbers
from aether._tables.frame_source import FrameSource
from aether._tables.source import Source
from aether.domains._base import Domain
from aether.domains._frames import Frame, as_column
from aether.domains._scalars import Categories, Column, Integers, Reals, Scalar
from aether.domains._table import Slots, Table, encode_frame

if TYPE_CHECKING:
    from aether._files import CellType, FileTable, ReadOptions

MOST_CELLS_IN_MEMORY = 50_000_000
_CELLS_A_BATCH = 2_000_000

EngineChoice = Literal["memory", "duckdb"]


@attrs.frozen
class TableFile:
    """Without an `engine`, the size of the file chooses one."""

    file: FileTable
    engine: EngineChoice | None = None

    @classmethod
    def open(
        cls,
        path: str | os.PathLike[str],
        options: ReadOptions | None = None,
        engine: EngineChoice | None = None,
    ) -> TableFile:
        from aether._files import read_table

        return cls(read_table(path, options), engine)

    @property
    def columns(self) -> tuple[str, ...]:
        return self.file.names

    @property
    def in_memory(self) -> bool:
        rows = len(self.file)
        fits = rows <= MOST_ROWS_IN_MEMORY and rows * len(self.columns) <= MOST_CELLS_IN_MEMORY
        return fits if self.engine is None else self.engine == "memory"

    def find(self, name: str) -> str:
        return self.file.find(name)

    def source(self, names: Sequence[str], target: str, weights: str | None, domain: Table | None) -> Source:
        scalars = scalars_of(domain)
        wanted = {name: scalars.get(name) for name in names}
        self._expect(wanted)
        if weights is not None:
            wanted[weights] = Reals()
        if self.in_memory:
            columns = self.read(wanted) | {target: self.labels(target)}
            return FrameSource(Frame.of(columns, len(self.file)), names, target, weights)

        from aether._tables.sql_source import source_in
        from aether._tables.typed_files import typed_copy

        return source_in(
            typed_copy(self.file, wanted | {target: None}, target), names, target, weights, domain
        )

    def points(self, domain: Domain[Any], needed: Collection[int]) -> Iterator[Slots]:
        """The rows in their order, in batches that fit in memory. Only the needed slots are read."""
        wanted = {domain.slots[at].name: domain.slots[at].scalar for at in sorted(needed)}
        self._expect(wanted)
        if self.in_memory or not wanted:
            yield encode_frame(domain, Frame.of(self.read(wanted), len(self.file)), needed)
            return

        from aether._tables.sql_columns import fetched_frame, typed_columns
        from aether._tables.typed_files import typed_view

        engine = typed_view(self.file, wanted)
        columns = typed_columns(engine.source.columns, wanted, engine.dialect, domain)
        chosen = ", ".join(f"{each.fetched} AS v{at}" for at, each in enumerate(columns.values()))
        # Only a whole result comes as arrays, so the columns are paged from a table, which can spill.
        database = engine.database  # unlike the engine, it keeps the order of the rows
        database.rows(f"CREATE OR REPLACE TEMP TABLE points AS SELECT {chosen} FROM {engine.source.name}")
        size = _CELLS_A_BATCH // len(columns) + 1
        with without_row_numbers():
            for start in range(0, len(self.file) or 1, size):
                cells = database.arrays(f"FROM points WHERE rowid >= {start} AND rowid < {start + size}")
                yield encode_frame(domain, fetched_frame(columns, cells, domain), needed)

    def read(self, wanted: Mapping[str, Scalar[Any] | None]) -> dict[str, Column]:
        """These columns in memory, each read as its scalar if it has one."""
        stored = self._stored_numbers([n for n, s in wanted.items() if s is None or kind_for(s) == "number"])
        return {n: stored[n] if n in stored else self._column(n, scalar) for n, scalar in wanted.items()}

    def _stored_numbers(self, names: Sequence[str]) -> dict[str, Column]:
        """The columns that a binary format holds as numbers, in one query and with no detour through text."""
        file = self.file
        if file.source.format != "parquet" or file.options.missing:
            return {}
        fields = {name: file.source.columns[file.find(name)] for name in names}
        chosen = {
            name: field.sql
            for name, field in fields.items()
            if field.is_double_or_integer and file.declared(file.find(name)) in (None, "number")
        }
        query = f"SELECT {', '.join(chosen.values())} FROM cells"
        return dict(zip(chosen, file.source.database.arrays(query) if chosen else (), strict=True))

    def labels(self, target: str) -> Column:
        """Whole numbers stay whole beside a blank, which would otherwise turn 1 into 1.0."""
        column = self._typed(target, None)
        if column.dtype.kind != "f" or not all(math.isnan(v) or v.is_integer() for v in set(column.tolist())):
            return column
        return as_column([None if math.isnan(value) else int(value) for value in column.tolist()])

    def _expect(self, wanted: Mapping[str, Scalar[Any] | None]) -> None:
        """A known type is evidence of whether 5.000 is five."""
        for name, scalar in wanted.items():
            ends = (scalar.lo, scalar.hi) if isinstance(scalar, Reals) else ()
            if isinstance(scalar, Integers) or any(abs(end or 0) >= 1_000 for end in ends):
                self.file.expect_thousands(name)

    def _typed(self, name: str, kind: CellType | None) -> Column:
        """The reader rounds long whole numbers beside a gap, or takes them for text."""
        from aether._tables.long_integers import long_integers

        file, column = self.file, self.file.typed(name, kind)
        name = file.find(name)
        if column.dtype.kind == "O":
            is_suspect = str(next(filter(None, column), "")).removeprefix("-").isdigit()
        else:
            is_suspect = column.dtype.kind == "f" and bool((abs(column) >= MAX_INTEGER).any())
        may_be_numbers = (kind or file.declared(name)) in (None, "number")
        if not (is_suspect and may_be_numbers and (exact := long_integers(file, name))):
            return column
        cells = file.source.database.rows(f"SELECT {exact.sql} FROM cells")
        return as_column([None if cell is None else int(cell) for (cell,) in cells])

    def _column(self, name: str, scalar: Scalar[Any] | None) -> Column:
        file, kind = self.file, None if scalar is None else kind_for(scalar)
        if not isinstance(scalar, Categories) or kind in ("boolean", "number"):
            return self._typed(name, kind)
        # A listed category is itself, even if it is spelt like a word for "missing".
        listed = {str(getattr(value, "name", value)): value for value in scalar.values}
        column = file.column(name)
        once = attrs.evolve(column, codes=np.arange(len(column.values)))
        cells = zip(file.written(once).tolist(), file.read(once, "text").tolist(), strict=True)
        return np.fromiter((listed.get(written, read) for written, read in cells), object)[column.codes]
