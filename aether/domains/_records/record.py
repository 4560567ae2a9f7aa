"""Named fields. Their slots follow each other."""

from __future__ import annotations

import math
from collections import namedtuple
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import accumulate, pairwise, starmap
from operator import itemgetter
from typing import Any, Self

import attrs
import numpy as np
from numpy.random import Generator

from aether._arrays import Indices
from aether._errors import DomainError, FormatError
from aether.domains._base import REFUSED, Domain, Slot, check_parts, saved, unrank_product
from aether.domains._batch import Batch, Cell, objects
from aether.domains._data import Data
from aether.domains._paths import Match, Outside, Path, all_of
from aether.domains._scalars import Categories

_POSITIONAL = (tuple, list, str, np.ndarray)


@cache
def _row_class(names: tuple[str, ...], title: str) -> Any:
    def reduce(row: Iterable[object]) -> object:  # pickle cannot find the class by name
        return _make_row, (names, tuple(row), title)

    base = namedtuple("Record", names, rename=True)  # type: ignore[misc]
    return type(title, (base,), {"__slots__": (), "__reduce__": reduce})


def _make_row(names: tuple[str, ...], parts: Iterable[object], title: str) -> object:
    return _row_class(names, title)._make(parts)


def laid_out(parts: Sequence[Domain[object]], start: int) -> list[tuple[Domain[object], slice]]:
    """Each part with its slots, where they follow each other from `start`."""
    ends = accumulate((len(part.slots) for part in parts), initial=start)
    return list(zip(parts, starmap(slice, pairwise(ends)), strict=True))


def named_row(title: str, /, **fields: object) -> object:
    """A named tuple whose class has this name."""
    return _make_row(tuple(fields), fields.values(), title)


@saved
@attrs.frozen(init=False)
class Record(Domain[Any]):
    """Named fields. Values are named tuples; a mapping, an object or a tuple in field order is accepted.

    >>> from aether import domains as d
    >>> Record(size=d.of(bool | None)).validate({"size": None})
    Record(size=None)

    Names that are not identifiers go in a mapping: `Record({"first name": ...})`.
    """

    names: tuple[str, ...]
    parts: tuple[Domain[object], ...]
    _build: Callable[..., object] | None = attrs.field(default=None, eq=False, repr=False)
    """Makes a value from the fields as keywords, if it is no named tuple."""

    def __init__(
        self, fields: Mapping[str, Domain[object]] | None = None, /, **named: Domain[object]
    ) -> None:
        if not isinstance(fields, Mapping | None):
            raise DomainError("a Record takes its fields as keywords, or as one mapping of names to domains")
        every = {**(fields or {}), **named}
        if not every or not all(isinstance(name, str) for name in every):
            raise DomainError("a Record needs at least one field, each named by text")
        check_parts(every.values())
        self.__attrs_init__(tuple(every), tuple(every.values()))

    @cached_property
    def slots(self) -> tuple[Slot, ...]:
        return tuple(slot.under(*path) for path, part in self._children for slot in part.slots)

    @cached_property
    def count(self) -> int | None:
        counts = [part.count for part in self.parts]
        return None if None in counts else math.prod(filter(None, counts))

    @property
    def _children(self) -> Sequence[tuple[Path, Domain[object]]]:
        return [((name,), part) for name, part in zip(self.names, self.parts, strict=True)]

    @cached_property
    def _places(self) -> list[tuple[Domain[object], slice]]:
        return laid_out(self.parts, 0)

    def _fields_of(self, index: int, value: object) -> Sequence[object]:
        if isinstance(value, _POSITIONAL) and np.iterable(value) and not self._named_by(value):
            if len(value) != len(self.names):
                raise Outside(index, value, f"which does not have the fields {', '.join(self.names)}")
            return list(value)
        mapping = value if isinstance(value, Mapping) else None
        for name in self.names:
            if not (hasattr(value, name) if mapping is None else name in mapping):
                raise Outside(index, value, f"which lacks the field {name!r}")
        return [getattr(value, name) if mapping is None else mapping[name] for name in self.names]

    def _named_by(self, value: object) -> bool:
        return set(self.names) <= set(getattr(value, "_fields", ()))

    def _encode(self, values: Sequence[Any]) -> Batch:
        in_order = set(map(type, values)) <= {tuple, _row_class(self.names, "Record")}
        if not (in_order and set(map(len, values)) <= {len(self.names)}):
            values = [self._fields_of(index, value) for index, value in enumerate(values)]
        blocks = []
        for position, (name, part) in enumerate(zip(self.names, self.parts, strict=True)):
            try:
                blocks.append(part._encode(list(map(itemgetter(position), values))))
            except Outside as error:
                raise error.within(error.index, name) from None
        return Batch.stack(blocks)

    def _decode(self, points: Batch) -> list[Any]:
        counts = [part.count for part in self.parts if isinstance(part, Categories)]
        # Named tuples cannot change, so equal ones may be one object: 52 cards serve any number of hands.
        is_shared = self._build is None and len(counts) == len(self.parts)
        if is_shared and (count := math.prod(counts)) < points.size // 2 and (points.codes >= 0).all():
            every = objects(self._decode(self._unrank(np.arange(count))))
            ranks = np.ravel_multi_index(tuple(points.codes.astype(np.intp)), counts)
            return list(every.take(ranks).tolist())
        columns = [part._decode(points[place]) for part, place in self._places]
        return list(map(self._maker, zip(*columns, strict=True)))

    @property
    def _maker(self) -> Callable[[Sequence[object]], object]:
        """Makes a value from its fields in order."""
        if (build := self._build) is None:
            return _row_class(self.names, "Record")._make  # type: ignore[no-any-return]
        return lambda row: build(**dict(zip(self.names, row, strict=True)))

    def _built(self, points: Batch) -> list[object]:
        with suppress(ValueError):
            return self._decode(points)
        values, make = [REFUSED] * points.size, self._maker
        columns = [part._built(points[place]) for part, place in self._places]
        for at, row in enumerate(zip(*columns, strict=True)):
            if not any(field is REFUSED for field in row):
                with suppress(ValueError):
                    values[at] = make(row)
        return values

    def _draw(self, n: int, random: Generator) -> Batch:
        return Batch.stack([part._draw(n, random) for part in self.parts])

    def _unrank(self, ranks: Indices) -> Batch:
        return unrank_product(self.parts, ranks)

    def _settle(self, points: Batch, random: Generator) -> Batch:
        return Batch.stack([part._settle(points[place], random) for part, place in self._places])

    def _shrink(self, point: Batch) -> Batch:
        return Batch.join([point.around(place, part._shrink(point[place])) for part, place in self._places])

    def _match(self, cells: Sequence[Cell], start: int) -> Match:
        return all_of([part._match(cells[place], start + place.start) for part, place in self._places])

    def _arguments(self, save: Callable[[Domain[object]], Data]) -> dict[str, Data]:
        return {"fields": dict(zip(self.names, map(save, self.parts), strict=True))}

    @classmethod
    def _from_arguments(cls, arguments: dict[str, Data], load: Callable[[Data], Domain[object]]) -> Self:
        if arguments.keys() != {"fields"} or not isinstance(arguments["fields"], dict):
            raise FormatError('a Record has "fields", an object of domains by name, and nothing else')
        return cls({name: load(part) for name, part in arguments["fields"].items()})
