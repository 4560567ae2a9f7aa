"""Dicts, as sets of pairs in which no key stands twice."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self, TypeVar

import attrs
import numpy as np
from numpy.random import Generator

from aether._arrays import Indices
from aether._errors import DomainError
from aether.domains._base import Domain, check_parts, saved, unrank_product
from aether.domains._batch import Batch
from aether.domains._collections.unordered import Distinct
from aether.domains._data import Data
from aether.domains._paths import Outside
from aether.domains._records import Record

K = TypeVar("K")
V = TypeVar("V")


@saved
@attrs.frozen(init=False, repr=False)
class DictOf(Distinct[dict[K, V]]):
    """From `min_size` to `max_size` different keys, each with a value. Their order is no part of a value.

    >>> from aether import domains as d
    >>> list(DictOf(d.Nominal("a"), d.Integers(0, 1)))
    [{}, {'a': 0}, {'a': 1}]
    """

    _usual = dict

    def __init__(
        self, key: Domain[K], value: Domain[V], max_size: int | None = None, *, min_size: int = 0
    ) -> None:
        check_parts([key, value])
        if max_size is None and key.count is None:
            raise DomainError("this DictOf could grow without end; give max_size")
        self.__attrs_init__(Record(key=key, value=value), max_size=max_size, min_size=min_size)

    def __repr__(self) -> str:
        sizes = f"max_size={self.max_size}, min_size={self.min_size}"
        return f"DictOf({self._identity!r}, {self._values!r}, {sizes})"

    @property
    def _identity(self) -> Domain[object]:
        return self.element._children[0][1]

    @property
    def _values(self) -> Domain[object]:
        return self.element._children[1][1]

    def _ways(self, universe: int, length: int) -> int:
        return int(math.comb(self._identity.count or 0, length) * (self._values.count or 0) ** length)

    def _ways_up_to(self, universe: int, longest: int) -> int:
        return sum(self._ways(universe, length) for length in range(longest + 1))

    def _unrank_members(self, length: int, ranks: Indices) -> Batch:
        key_ranks, value_ranks = np.divmod(ranks, (self._values.count or 0) ** length)
        keys = Distinct._unrank_members(self, length, key_ranks)
        values = unrank_product([self._values] * length, value_ranks)
        a, b = len(self._identity.slots), len(self._values.slots)
        pairs = (
            half for at in range(length) for half in (keys[at * a : at * a + a], values[at * b : at * b + b])
        )
        return Batch.stack([keys[:0], *pairs])

    def _draw_members(self, lengths: Indices, random: Generator) -> Batch:
        keys = Distinct._draw_members(self, lengths, random)
        return Batch.stack([keys, self._values._draw(keys.size, random)])

    def _encode(self, values: Sequence[object]) -> Batch:
        pairs = []
        for index, value in enumerate(values):
            if not isinstance(value, Mapping):
                raise Outside(index, value, "not a dict")
            pairs.append(list(value.items()))
        return Distinct._encode(self, pairs)

    def _arguments(self, save: Callable[[Domain[object]], Data]) -> dict[str, Data]:
        sizes = {name: size for name in ("max_size", "min_size") if (size := getattr(self, name))}
        return {"key": save(self._identity), "value": save(self._values), **sizes}

    @classmethod
    def _from_arguments(cls, arguments: dict[str, Any], load: Callable[[Data], Domain[Any]]) -> Self:
        sizes = {name: size for name, size in arguments.items() if name not in ("key", "value")}
        return cls(load(arguments["key"]), load(arguments["value"]), **sizes)
