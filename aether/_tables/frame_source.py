"""A labelled table in memory."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import attrs
import numpy as np

from aether._arrays import Doubles
from aether._errors import InputError
from aether._orbits.keys import is_missing
from aether._search.examples import InMemory, settled
from aether._search.rows import canonical_rows
from aether._tables.source import LabelTotals, Summary, label_codes
from aether.domains._coded import Coded
from aether.domains._frames import Frame, as_coded
from aether.domains._paths import Outside
from aether.domains._scalars import Reals
from aether.domains._table import Table, encode_frame


class FrameSource:
    """`target` and `weights` are a column's name, or one value a row."""

    def __init__(
        self,
        frame: Frame,
        names: Sequence[str],
        target: str | Iterable[object],
        weights: str | Iterable[float] | None,
    ) -> None:
        given = _column(frame, target, "target").rows(slice(None))
        labels, codes = label_codes(given.values)
        codes, weight = given.spread(codes), _weights(frame, weights)
        kept = (codes >= 0) & (weight > 0)
        self._frame, self._names = frame, names
        self._kept = slice(None) if kept.all() else np.flatnonzero(kept)
        rows = np.bincount(codes[self._kept], minlength=len(labels))
        self._codes, self._weights = ((rows > 0).cumsum() - 1)[codes[self._kept]], weight[self._kept]
        self.target = LabelTotals(
            labels=tuple(label for label, count in zip(labels, rows, strict=True) if count),
            totals=np.bincount(self._codes, self._weights).astype(float),
            rows=rows[rows > 0],
            unlabelled=int((codes < 0).sum()),
        )

    @cached_property
    def _columns(self) -> dict[str, Coded]:
        return {name: self._frame.coded(name).rows(self._kept) for name in self._names}

    def summaries(self) -> Mapping[str, Summary]:
        return {name: _summary(name, column) for name, column in self._columns.items()}

    def examples(self, domain: Table, unit: float) -> InMemory:
        names = set(self._names)
        needed = [place for place, name in enumerate(domain.columns) if name in names]
        if domain.open:  # its types say nothing of the rows that were left out
            slots = encode_frame(domain, Frame.of(self._columns, len(self._codes)), needed)
        else:
            slots = [slot[self._kept] for slot in encode_frame(domain, self._frame, needed)]
        rows = canonical_rows(slots, self._codes, self._weights / unit)
        return InMemory(attrs.evolve(rows, weights=settled(rows.weights)), len(self.target.labels))


def _column(frame: Frame, given: str | Iterable[object], role: str) -> Coded:
    column = frame.coded(given, exact=True) if isinstance(given, str) else as_coded(given, exact=True)
    if len(column) != frame.rows:
        raise InputError(f"the {role} has {len(column):,} values for {frame.rows:,} rows; give one a row")
    return column


def _weights(frame: Frame, given: str | Iterable[float] | None) -> Doubles:
    if given is None:
        return np.ones(frame.rows)
    try:
        return _column(frame, given, "weight").read(lambda values: Reals(0, 1e300)._encode(values)[0])
    except Outside as error:
        raise InputError(f"the weight of row {error.index + 1:,} is not a finite number, 0 or more") from None


def _summary(name: str, column: Coded) -> Summary:
    values = column.values
    try:
        stand_ins = np.fromiter(set(values.tolist()), object) if values.dtype.kind == "O" else values
    except TypeError:
        raise InputError(f"column {name!r} holds lists or mappings; each cell must be one value") from None

    def count_present() -> int:
        return len(column) - int(column.spread(np.fromiter(map(is_missing, values.tolist()), bool)).sum())

    def count_distinct() -> int:
        return sum(not is_missing(value) for value in set(stand_ins.tolist()))

    return Summary(stand_ins, count_present, count_distinct, column.order)
