"""The operation that calls a user's function on the whole value. Its arguments are all the slots."""

from __future__ import annotations

import reprlib
from collections.abc import Callable, Hashable, Sequence
from math import nan
from typing import Self

from aether._errors import InputError
from aether._language.features import Scale, spell
from aether._language.operations.record import Operation
from aether.domains._base import REFUSED, Domain
from aether.domains._batch import one_point
from aether.domains._functions import Function, result_of
from aether.domains._scalars import BOOLEAN, Integers, Nominal, Reals, is_number

Results = str | tuple[Hashable, ...]  # a kind of number, or some categories

NUMBER_KINDS: dict[Results, Scale] = {"flag": BOOLEAN, "whole": Integers(), "real": Reals()}
_UNSEEN = -1.0


class Bound(tuple[str, Results]):
    """A feature's name and what it gives, which is all that is compared or saved, and also its code."""

    function: Function
    domain: Domain[object]

    @classmethod
    def of(cls, name: str, results: Results, function: Function, domain: Domain[object]) -> Self:
        bound = cls((name, results))
        bound.function, bound.domain = function, domain
        return bound

    def __call__(self, cells: Sequence[object]) -> float:
        name, results = self
        [value] = self.domain._built(one_point(cells))
        if value is REFUSED or (result := result_of(self.function, value)) is None:
            return nan
        if isinstance(results, tuple):
            return float(results.index(result)) if result in results else _UNSEEN
        if not is_number(result):
            raise InputError(f"the feature {name!r} gives numbers, and also {reprlib.repr(result)}")
        return result if type(result) is int and results == "whole" else float(result)  # type: ignore[arg-type]


def python_feature(*cells: object, k: Callable[[Sequence[object]], float]) -> float:
    return k(cells)


def _is_named(k: object) -> bool:
    match k:
        case (str(), tuple() as categories) if isinstance(k, tuple):
            return bool(categories)
        case (str(), str() as kind):
            return kind in NUMBER_KINDS
    return False


OPERATIONS = (
    Operation(
        name="python_feature",
        arity=None,
        takes=(object,),
        parameter=_is_named,
        gives=lambda _, k: Nominal(k[1]) if isinstance(k[1], tuple) else NUMBER_KINDS[k[1]],
        follows_slots=True,
        spell=lambda _, k: spell(k[0]),
        words="{k}",
        python=python_feature,
    ),
)
