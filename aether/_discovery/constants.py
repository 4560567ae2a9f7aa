"""Queries at the numbers that a Python function names, where a `<` for a `<=` hides from random inputs.

The numbers are only places to ask. No rule or claim rests on them.
"""

from __future__ import annotations

import inspect
import math
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from types import CodeType, FunctionType, MethodType

from numpy.random import Generator

from aether._discovery.probes import with_cell
from aether._discovery.space import Space
from aether.domains._base import X
from aether.domains._batch import Batch
from aether.domains._scalars import Integers, Reals

_MOST_FUNCTIONS, _MOST_NUMBERS = 32, 64
_SHORT_RANGE = 16  # exploration visits each value of so few anyway
_STEPS = (0, 0, 1, -1) * 4  # from a number, in each turn; the other fields are drawn anew


def _named_by(code: CodeType, function: FunctionType) -> Iterator[object]:
    yield from (function.__globals__.get(name) for name in code.co_names)
    for constant in code.co_consts:
        yield from _named_by(constant, function) if isinstance(constant, CodeType) else [constant]


def _members(value: object) -> Iterable[object]:
    # `isinstance` alone would wake a lazy proxy, such as a web framework's settings.
    is_table = type(value) in (tuple, list, frozenset, dict)
    return islice(value, _MOST_NUMBERS) if is_table and isinstance(value, Iterable) else [value]


def _numbers(value: object) -> Iterator[float]:
    """A number, or those of a small table such as `BANDS = [(2000, "letter"), (30000, "parcel")]`."""
    for row in _members(value):
        for cell in _members(row):
            if type(cell) is int or (type(cell) is float and math.isfinite(cell)):
                yield cell


def _function_of(value: object) -> FunctionType | None:
    """The code behind a partial, a method or a decorator. None of the user's code runs to find it."""
    for _ in range(_MOST_FUNCTIONS):
        if type(value) is partial:
            value = value.func
        elif type(value) is MethodType:
            value = value.__func__
        elif (inner := inspect.getattr_static(value, "__wrapped__", None)) is not None:
            value = inner
    return value if type(value) is FunctionType else None


def numbers_in(callables: Iterable[object]) -> list[float]:
    """Those in the code and its globals, and in the functions of the same module that it names."""
    functions = [function for function in map(_function_of, callables) if function]
    found: dict[float, None] = {}
    for function in islice(functions, _MOST_FUNCTIONS):  # the list grows meanwhile
        for value in _named_by(function.__code__, function):
            found |= dict.fromkeys(sorted(_numbers(value)))
            helper = _function_of(value) if callable(value) else None
            if helper and helper.__module__ == function.__module__ and helper not in functions:
                functions.append(helper)
    return list(found)[:_MOST_NUMBERS]


def at_numbers(space: Space[X], numbers: list[float], random: Generator) -> Iterator[Batch]:
    """Random points, each with one field at one of the numbers or a step beside it."""
    scalars = [slot.scalar for slot in space.domain.slots]
    places = [
        (place, number)
        for place, scalar in enumerate(scalars)
        if isinstance(scalar, Integers | Reals) and (scalar.count or math.inf) > _SHORT_RANGE
        for number in numbers
        if number in scalar
    ]
    for step in _STEPS if space.variation else ():
        for at in random.permutation(len(places)).tolist():
            place, number = places[at]
            yield from with_cell(space, place, number + step, random)
