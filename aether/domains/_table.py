"""Rows of a table as a domain, and the encoding of whole tables."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache, cached_property, partial
from typing import Any, cast

import attrs
import numpy as np

from aether._errors import DomainError
from aether.domains._alias import Alias
from aether.domains._base import Domain, Slot, X, check_parts, checked_flag, encode, saved
from aether.domains._batch import Batch, Cells
from aether.domains._collections import Collection as Members
from aether.domains._frames import Frame, as_frame, require_frame
from aether.domains._functions import Functions, with_computed
from aether.domains._open_columns import read_open
from aether.domains._paths import Aspect, Outside, refusing
from aether.domains._records import Maybe, Record
from aether.domains._scalars import Categories, Column, Unseen

Slots = Sequence[Cells]

_NUMBERED = re.compile(r"x?\d+")
AS_LEARNED = "keeps to the categories and ranges that the rules were learned on"


def _names(columns: Iterable[str]) -> tuple[str, ...]:
    if isinstance(columns, str):
        raise DomainError(f"columns is the one text {columns!r}; give a list of names")
    return tuple(columns)


@saved
@attrs.frozen
class Table(Alias[Mapping[str, object]]):
    """Rows whose `columns` hold the scalars of `inner`, in order: a grid row by row, a hand card by card.

    An `open` table, as `learn_table` infers it, also takes missing values, new categories and numbers
    beyond the range in any column. Its `computed` columns are features that are written in Python.
    """

    inner: Domain[object]
    columns: tuple[str, ...] = attrs.field(converter=_names)
    open: bool = attrs.field(default=False, kw_only=True, converter=checked_flag)
    computed: tuple[str, ...] = attrs.field(default=(), kw_only=True, converter=_names, repr=False)
    _functions: Functions = attrs.field(factory=dict, kw_only=True, eq=False, repr=False)

    def __attrs_post_init__(self) -> None:
        check_parts([self.inner])
        slots = self.inner.slots
        if any(slot.path and isinstance(slot.path[-1], Aspect) for slot in slots):
            raise DomainError("columns can hold only collections of a fixed size, and Maybe only of a scalar")
        if not all(isinstance(name, str) for name in self.columns):
            raise DomainError("columns are named by text")
        if not len(set(self.columns)) == len(self.columns) == len(slots):
            raise DomainError(
                f"the domain has {len(slots)} scalars, but {len(set(self.columns))} different columns are "
                "given; name one column for each"
            )

    def _computing(self, functions: Functions) -> Table:
        """With the code of its computed columns."""
        own = {name: function for name, function in functions.items() if name in self.computed}
        return attrs.evolve(self, functions=own)

    def _needing(self, columns: Collection[str]) -> Functions:
        return {name: function for name, function in self._functions.items() if name in columns}

    @cached_property
    def slots(self) -> tuple[Slot, ...]:
        named = zip(self.columns, self.inner.slots, strict=True)
        return tuple(attrs.evolve(slot, path=(name,)) for name, slot in named)

    @property
    def assumptions(self) -> tuple[str, ...]:
        """An open table lists only what was seen of its columns."""
        return (*super().assumptions, f"x {AS_LEARNED}") if self.open else super().assumptions

    @property
    def _nested(self) -> Domain[Any]:
        return self.inner

    @cached_property
    def _flat(self) -> Record:
        return Record(
            {slot.name: Maybe(slot.scalar) if slot.optional else slot.scalar for slot in self.slots}
        )

    def _encode(self, values: Sequence[object]) -> Batch:
        points = self._flat._encode(values)
        # Rows that list one set in different orders are one value, so they need the same cells.
        has_sets = any(isinstance(part, Members) and not part.ordered for _, part in self._walk())
        return self.inner._encode(self.inner._decode(points)) if has_sets else points

    def _decode(self, points: Batch) -> list[Mapping[str, object]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self._flat._decode(points)]


def is_inferred(domain: Domain[object]) -> bool:
    """Whether it is an open table, whose rows may hold more than its columns list."""
    return isinstance(domain, Table) and domain.open


def closed(domain: Domain[X]) -> Domain[X]:
    """An open table with only the values that it lists. Any other domain is closed already."""
    return cast(Domain[X], attrs.evolve(domain, open=False)) if isinstance(domain, Table) else domain


def encode_frame(domain: Domain[object], frame: Frame, needed: Collection[int]) -> Slots:
    """The needed slots, read from the columns of their names. The others are left missing."""
    is_open = is_inferred(domain)
    slots: list[Cells] = [np.broadcast_to(np.nan, frame.rows)] * len(domain.slots)
    unseen: Unseen = {}

    def read(place: int, column: Column) -> Cells:
        scalar, optional = domain.slots[place].scalar, domain.slots[place].optional
        return read_open(scalar, column, unseen) if is_open else scalar._encode(column, optional)[0]

    with refusing(frame.rows, "row"):
        for place in sorted(needed):
            name = domain.slots[place].name
            try:
                slots[place] = frame.coded(name).read(partial(read, place))
            except Outside as error:
                raise error.within(error.index, name) from None
    return slots


def _names_by_position(domain: Domain[object], width: int) -> Sequence[str]:
    """The names of the columns of an array, or of a row, that has none."""
    names = [slot.name for slot in domain.slots]
    if not is_inferred(domain):
        return names
    if width == len(names) and (width == 1 or all(map(_NUMBERED.fullmatch, names))):
        return names
    numbered = [f"x{place}" for place in range(width)]
    if set(names) <= set(numbered):  # learned from an array, some columns of which were of no use
        return numbered
    if all(map(_NUMBERED.fullmatch, names)):
        raise DomainError(f"the rows have {width} columns where {len(names)} are needed")
    # An inferred domain sorts its columns by name, so their order in the training table is not known.
    raise DomainError("these rules match columns by name; give a frame or mappings, not an array or tuples")


def _rows_as_frame(domain: Table, rows: list[Any], needed: Collection[int]) -> Frame | None:
    """Rows that are mappings need to have only the needed columns."""
    names = [domain.columns[place] for place in sorted(needed)]
    columns: dict[str, list[object]] = {name: [] for name in names}
    by_position = cache(partial(_names_by_position, domain))
    with refusing(len(rows), "row"):
        for index, row in enumerate(rows):
            if hasattr(row, "_asdict") and set(names) <= set(row._fields):
                row = row._asdict()
            elif domain.open and isinstance(row, tuple | list | np.ndarray):
                row = dict(zip(by_position(len(row)), row, strict=True))
            elif not hasattr(row, "keys"):
                row = dict(zip(domain.columns, domain._flat._fields_of(index, row), strict=True))
            if absent := [name for name in names if name not in row]:
                raise Outside(index, row, f"which lacks the column {absent[0]!r}")
            for name in names:
                columns[name].append(row[name])
    return Frame.of(columns, len(rows))


def encode_any(domain: Domain[object], data: Any, needed: Collection[int]) -> Slots:
    """The slots of a table's rows, or of an iterable of values."""
    if type(data).__name__ == "DuckDBPyRelation" or hasattr(type(data), "sparkSession"):
        raise DomainError("this table lies in an engine; call aether.predict_table(certificate, table)")
    if isinstance(data, np.ndarray) and not isinstance(domain, Table) and not data.dtype.names:
        is_flat = isinstance(domain, Record) and all(len(slot.path) == 1 for slot in domain.slots)
        data = data if is_flat else list(data) if data.dtype.kind == "M" else data.tolist()
    is_matrix = isinstance(data, np.ndarray) and data.ndim == 2
    frame = as_frame(data, _names_by_position(domain, data.shape[1]) if is_matrix else None)
    if isinstance(domain, Table) and (functions := domain._needing([domain.columns[at] for at in needed])):
        frame = with_computed(frame or require_frame(list(data)), functions)
    if frame is None and isinstance(domain, Table):
        frame = _rows_as_frame(domain, list(data), needed)
    return encode(domain, data) if frame is None else encode_frame(domain, frame, needed)


def count_unseen(domain: Domain[object], slots: Slots) -> dict[str, int]:
    """How many values of each column are categories that the domain does not list."""
    counts = {
        slot.name: int((codes < 0).sum())
        for slot, codes in zip(domain.slots, slots, strict=True)
        if isinstance(slot.scalar, Categories)
    }
    return {name: count for name, count in counts.items() if count}
