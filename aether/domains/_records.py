"""Domains with named parts, and values that may be absent."""

from __future__ import annotations

import math
from collections import namedtuple
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property
from operator import attrgetter, itemgetter
from typing import Any

import attrs
import numpy as np

from aether._errors import DomainError
from aether._orbits.keys import is_missing
from aether.domains._base import Aspect, Codes, Domain, Indices, Outside, Slot, X, check_parts, unrank_product
from aether.domains._scalars import BOOLEAN, Categories, Scalar

_LEAST_MISSING_SHARE = 0.1
_POSITIONAL = (tuple, list, str, np.ndarray)


@cache
def _row_class(names: tuple[str, ...]) -> Any:
    def reduce(row: Iterable[object]) -> object:  # pickle cannot find the class by name
        return _make_row, (names, tuple(row))

    base = namedtuple("Record", names, rename=True)  # type: ignore[misc]
    return type("Record", (base,), {"__slots__": (), "__reduce__": reduce})


def _make_row(names: tuple[str, ...], parts: Iterable[object]) -> object:
    return _row_class(names)._make(parts)


@attrs.frozen(init=False)
class Record(Domain[Any]):
    """Named fields. Values are named tuples; a mapping, an object or a tuple in field order is accepted.

    >>> Record(size=Maybe(BOOLEAN)).validate({"size": None})
    Record(size=None)

    Names that are not identifiers go in a mapping: `Record({"first name": ...})`.
    """

    names: tuple[str, ...]
    parts: tuple[Domain[Any], ...]
    _build: Callable[..., object] | None = attrs.field(eq=False, repr=False)

    def __init__(self, fields: Mapping[str, Domain[Any]] | None = None, /, **named: Domain[Any]) -> None:
        if not isinstance(fields, Mapping | None):
            raise DomainError("a Record takes its fields as keywords, or as one mapping of names to domains")
        every = {**(fields or {}), **named}
        if not every or not all(isinstance(name, str) for name in every):
            raise DomainError("a Record needs at least one field, each named by text")
        check_parts(every.values())
        object.__setattr__(self, "names", tuple(every))
        object.__setattr__(self, "parts", tuple(every.values()))
        object.__setattr__(self, "_build", None)

    @classmethod
    def _of_class(cls, build: Callable[..., object], fields: Mapping[str, Domain[Any]]) -> Record:
        """A Record whose values are made by calling `build` with the fields as keywords."""
        record = cls(fields)
        object.__setattr__(record, "_build", build)
        return record

    @cached_property
    def slots(self) -> tuple[Slot, ...]:
        fields = zip(self.names, self.parts, strict=True)
        return tuple(slot.under(name) for name, part in fields for slot in part.slots)

    @cached_property
    def count(self) -> int | None:
        counts = [part.count for part in self.parts]
        return None if None in counts else math.prod(filter(None, counts))

    @cached_property
    def _depth(self) -> int:
        return 1 + max(part._depth for part in self.parts)

    def _fields_of(self, index: int, value: Any) -> Sequence[Any]:
        if isinstance(value, Mapping):
            absent, getter = [name for name in self.names if name not in value], itemgetter
        elif isinstance(value, _POSITIONAL) and np.iterable(value) and not self._named_by(value):
            if len(value) != len(self.names):
                raise Outside(index, value, f"which does not have the fields {', '.join(self.names)}")
            return list(value)
        else:
            absent, getter = [name for name in self.names if not hasattr(value, name)], attrgetter  # type: ignore[assignment]
        if absent:
            raise Outside(index, value, f"which lacks the field {absent[0]!r}")
        return [getter(name)(value) for name in self.names]

    def _named_by(self, value: object) -> bool:
        return set(self.names) <= set(getattr(value, "_fields", ()))

    def _encode(self, values: Sequence[Any]) -> Codes:
        in_order = set(map(type, values)) <= {tuple, _row_class(self.names)}
        if not (in_order and set(map(len, values)) <= {len(self.names)}):
            values = [self._fields_of(index, value) for index, value in enumerate(values)]
        blocks = []
        for position, (name, part) in enumerate(zip(self.names, self.parts, strict=True)):
            try:
                blocks.append(part._encode(list(map(itemgetter(position), values))))
            except Outside as error:
                raise error.within(error.index, name) from None
        return np.concatenate(blocks)

    def _decode(self, codes: Codes) -> list[Any]:
        counts = [part.count for part in self.parts if isinstance(part, Categories)]
        # Named tuples cannot change, so equal ones may be one object: 52 cards serve any number of hands.
        is_shared = self._build is None and len(counts) == len(self.parts)
        if is_shared and (count := math.prod(counts)) < codes.shape[1] // 2 and (codes >= 0).all():
            every = np.fromiter(self._made(self._unrank(np.arange(count))), object)
            return list(every.take(np.ravel_multi_index(tuple(codes.astype(np.intp)), counts)).tolist())
        return self._made(codes)

    def _made(self, codes: Codes) -> list[Any]:
        columns, start = [], 0
        for part in self.parts:
            columns.append(part._decode(codes[start : start + len(part.slots)]))
            start += len(part.slots)
        rows = zip(*columns, strict=True)
        if self._build is None:
            return list(map(_row_class(self.names)._make, rows))
        return [self._build(**dict(zip(self.names, row, strict=True))) for row in rows]

    def _draw(self, n: int, random: np.random.Generator) -> Codes:
        return np.concatenate([part._draw(n, random) for part in self.parts])

    def _unrank(self, ranks: Indices) -> Codes:
        return unrank_product(self.parts, ranks)


@attrs.frozen
class Maybe(Domain[X | None]):
    """A value of `inner`, or None. Every comparison with a missing value is false."""

    inner: Domain[X]

    def __attrs_post_init__(self) -> None:
        check_parts([self.inner])
        if isinstance(self.inner, Maybe):
            object.__setattr__(self, "inner", self.inner.inner)

    @property
    def slots(self) -> tuple[Slot, ...]:
        flag = () if isinstance(self.inner, Scalar) else (Slot((Aspect.PRESENT,), BOOLEAN),)
        return (*flag, *self.inner.slots)

    @property
    def count(self) -> int | None:
        return None if self.inner.count is None else self.inner.count + 1

    @property
    def _depth(self) -> int:
        return 1 + self.inner._depth

    def _spread(self, present: Indices, inner: Codes, n: int) -> Codes:
        codes = np.full((len(self.slots), n), np.nan)
        codes[0, present] = 1.0  # the flag, unless a scalar takes its place below
        codes[len(codes) - len(inner) :, present] = inner
        return codes

    def _encode(self, values: Sequence[Any]) -> Codes:
        if isinstance(self.inner, Scalar):
            return self.inner._encode(values, optional=True)
        present = [index for index, value in enumerate(values) if not is_missing(value)]
        try:
            inner = self.inner._encode([values[index] for index in present])
        except Outside as error:
            raise error.within(present[error.index]) from None
        return self._spread(np.array(present, dtype=np.int64), inner, len(values))

    def _decode(self, codes: Codes) -> list[X | None]:
        present = ~np.isnan(codes[0])
        inner = iter(self.inner._decode(codes[len(codes) - len(self.inner.slots) :, present]))
        return [next(inner) if there else None for there in present.tolist()]

    def _draw(self, n: int, random: np.random.Generator) -> Codes:
        share = max(_LEAST_MISSING_SHARE, 1 / self.count if self.count else 0)
        present = np.flatnonzero(random.random(n) >= share)
        return self._spread(present, self.inner._draw(len(present), random), n)

    def _unrank(self, ranks: Indices) -> Codes:
        present = np.flatnonzero(ranks)
        return self._spread(present, self.inner._unrank(ranks[present] - 1), len(ranks))
