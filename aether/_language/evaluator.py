"""The values of expressions on a batch.

A column holds doubles, with NaN for missing, wherever that is exact. Otherwise it holds the values
themselves, with None for missing: integers that no double holds, text and trees.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aether._language.expressions import Expression
from aether._language.operations import OPERATIONS
from aether._language.operations.arithmetic import double
from aether._language.operations.record import Doubles, Operation
from aether._limits import MAX_INTEGER

_NUMBERS = {int, float, bool, type(None)}


def _cells(column: NDArray[Any]) -> list[Any]:
    """The values as the Python meaning of an operation takes them."""
    cells: list[Any] = column.tolist()
    return [math.nan if cell is None else cell for cell in cells] if column.dtype == object else cells


def _column(cells: Sequence[Any]) -> NDArray[Any]:
    kinds = set(map(type, cells))
    if kinds <= {float, bool} or (
        kinds <= _NUMBERS and all(abs(cell) < MAX_INTEGER for cell in cells if type(cell) is int)
    ):
        return np.array(cells, float)
    return np.fromiter((None if cell != cell else cell for cell in cells), object, len(cells))


def _in_python(operation: Operation, columns: Iterable[NDArray[Any]], k: object) -> list[Any]:
    meaning = partial(operation.python, k=k) if operation.parameter else operation.python
    return list(map(meaning, *map(_cells, columns)))


class Evaluator:
    """The values of expressions on one batch, each computed once."""

    def __init__(self, slots: Sequence[NDArray[Any]] | NDArray[Any]) -> None:
        self._slots = slots
        self._values: dict[Expression, NDArray[Any]] = {}
        self._rounded: dict[Expression, Doubles] = {}
        self._prepared: dict[object, Sequence[Doubles]] = {}

    def __call__(self, expression: Expression) -> Doubles:
        """The nearest doubles, which serve to search and never to decide. What is no number is infinite."""
        if (values := self.exact(expression)).dtype != object:
            return values
        if expression not in self._rounded:
            cells = _cells(values)
            numbers = [double(cell) if type(cell) in _NUMBERS else math.inf for cell in cells]
            self._rounded[expression] = np.array(numbers, float)
        return self._rounded[expression]

    def exact(self, expression: Expression) -> NDArray[Any]:
        values = self._values.get(expression)
        if values is None:
            values = self._values[expression] = self._compute(expression)
        return values

    def forget(self, expression: Expression) -> None:
        if expression.op != "slot":
            self._values.pop(expression, None)
            self._rounded.pop(expression, None)

    def _compute(self, expression: Expression) -> NDArray[Any]:
        if expression.op == "slot":  # a column of a matrix is several times slower to compare than its copy
            return np.ascontiguousarray(self._slots[int(expression.k)])
        if expression.op == "constant":
            return _column([expression.k]).repeat(len(self._slots[0]))
        operation, columns = OPERATIONS[expression.op], list(map(self.exact, expression.args))
        held = [column for column in columns if column.dtype == object]
        if operation.numpy is None or not all(set(map(type, column)) <= _NUMBERS for column in held):
            return _column(_in_python(operation, columns, expression.k))
        doubles = list(map(self, expression.args)) if held else columns
        with np.errstate(all="ignore"):
            result = operation.numpy(self._arguments(operation, expression, doubles), expression.k)
        if not (held or operation.exact):
            return result
        # Few rows hold a number that doubles may have rounded, so only those go the slow way.
        large = np.flatnonzero((np.abs([*doubles, result]) >= MAX_INTEGER / len(doubles)).any(axis=0))
        mended = _column(_in_python(operation, (column[large] for column in columns), expression.k))
        result = (
            np.where(np.isnan(result), np.array(None), result) if mended.dtype == object else result.copy()
        )
        result[large] = mended
        return result

    def _arguments(
        self, operation: Operation, expression: Expression, doubles: Sequence[Doubles]
    ) -> Sequence[Doubles]:
        if operation.prepare is None:
            return doubles
        key = (operation.prepare, expression.args)
        if key not in self._prepared:
            self._prepared[key] = operation.prepare(doubles)
        return self._prepared[key]
