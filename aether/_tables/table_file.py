"""A file as a table to learn from or to predict on: read into memory, or left in DuckDB if it is large."""

from __future__ import annotations

import math
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Literal

import attrs
import numpy as np

from aether._limits import MOST_ROWS_IN_MEMORY
from aether._tables.column_types import kind_for, scalars_of, without_row_numbers
from aether._tables.frame_source import FrameSource
from aether._tables.source import Source
from aether.domains._base import Domain
from aether.domains._batch import objects
from aether.domains._coded import Coded
from aether.domains._frames import Frame
from aether.domains._scalars import Categories, Integers, Reals, Scalar
from aether.domains._table import Slots, Table, encode_frame

if TYPE_CHECKING:
    from aether._files import FileTable, ReadOptions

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
            return FrameSource(self.frame(wanted, target), names, target, weights)

        from aether._tables.sql_source import source_in
        from aether._tables.typed_files import typed_copy

        return source_in(
            typed_copy(self.file, wanted | {target: None}, target), names, target, weights, domain
        )

    def points(self, domain: Domain[object], needed: Collection[int]) -> Iterator[Slots]:
        """The rows in their order, in batches that fit in memory. Only the needed slots are read."""
        wanted = {domain.slots[at].name: domain.slots[at].scalar for at in sorted(needed)}
        self._expect(wanted)
        if self.in_memory or not wanted:
            yield encode_frame(domain, self.frame(wanted), needed)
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

    def frame(self, wanted: Mapping[str, Scalar[object] | None], target: str | None = None) -> Frame:
        """These columns in memory, each read as its scalar if it has one; and the labels."""
        kinds = {name: None if scalar is None else kind_for(scalar) for name, scalar in wanted.items()}
        listed = {
            name: self._listed(name, scalar)
            for name, scalar in wanted.items()
            if isinstance(scalar, Categories) and kinds[name] in ("text", "date")
        }
        cells = self.file.cells({name: kind for name, kind in kinds.items() if name not in listed})
        columns = listed | {name: Coded(each.values, each.codes) for name, each in cells.items()}
        return Frame.of(
            columns if target is None else columns | {target: self._labels(target)}, len(self.file)
        )

    def _listed(self, name: str, scalar: Categories[object]) -> Coded:
        """A listed category is itself, even if it is spelt like a word for "missing"."""
        listed = {str(getattr(value, "name", value)): value for value in scalar.values}
        for word in ("", *(self.file.options.missing or ())):
            listed.pop(word, None)
        column = self.file.column(name)
        read = self.file.read(attrs.evolve(column, codes=np.arange(len(column.values))), "text").array()
        return Coded(objects(list(map(listed.get, column.trimmed().values, read))), column.codes)

    def _labels(self, target: str) -> Coded:
        """Whole numbers stay whole beside a blank, which would otherwise turn 1 into 1.0."""
        column = self.frame({target: None}).coded(target)
        if column.values.dtype.kind != "f":
            return column
        values, places = np.unique(column.spread(column.values), return_inverse=True)
        if not all(math.isnan(value) or value.is_integer() for value in values.tolist()):
            return column
        return Coded(
            objects([None if math.isnan(value) else int(value) for value in values.tolist()]), places
        )

    def _expect(self, wanted: Mapping[str, Scalar[object] | None]) -> None:
        """A known type is evidence of whether 5.000 is five."""
        for name, scalar in wanted.items():
            ends = (scalar.lo, scalar.hi) if isinstance(scalar, Reals) else ()
            if isinstance(scalar, Integers) or any(abs(end or 0) >= 1_000 for end in ends):
                self.file.expect_thousands(name)
