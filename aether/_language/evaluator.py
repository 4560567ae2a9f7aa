"""The values of expressions on a batch.

A column holds doubles, with NaN for missing, wherever that is exact. Otherwise it holds the values
themselves, with None for missing: integers that no double holds, text and trees.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aether._arrays import Doubles
from aether._language.expressions import QUANTIFIERS, Expression
from aether._language.operations import OPERATIONS
from aether._language.operations.arithmetic import double
from aether._language.operations.record import Operation, is_number, unless
from aether._limits import MAX_INTEGER
from aether.domains._batch import Cells, as_objects

_NUMBERS = {int, float, bool, type(None)}


def _cells(column: Cells) -> list[Any]:
    """The values as the Python meaning of an operation takes them."""
    cells: list[Any] = column.tolist()
    return [math.nan if cell is None else cell for cell in cells] if column.dtype == object else cells


def _column(cells: Sequence[object]) -> Cells:
    kinds = set(map(type, cells))
    if kinds <= {float, bool} or (
        kinds <= _NUMBERS and all(abs(cell) < MAX_INTEGER for cell in cells if type(cell) is int)
    ):
        return np.array(cells, float)
    return np.fromiter((None if cell != cell else cell for cell in cells), object, len(cells))


class _Shared(NamedTuple):
    """The different objects of a column, and the place of each cell among them."""

    cells: list[object]
    places: NDArray[np.intp]

    @classmethod
    def of(cls, column: Cells) -> _Shared:
        """By identity, since trees with one text may differ. Edits of a tree share most of its nodes."""
        identities = np.fromiter(map(id, column), np.intp, len(column))
        _, firsts, places = np.unique(identities, return_index=True, return_inverse=True)
        return cls(_cells(column[firsts]), places)

    def measured(self, operation: Operation, k: object) -> Cells:
        python, cells = operation.python, self.cells
        results = [python(cell, k=k) for cell in cells] if operation.parameter else list(map(python, cells))
        return _column(results)[self.places]


def _in_python(operation: Operation, columns: Iterable[Cells], k: object) -> list[object]:
    meaning = partial(operation.python, k=k) if operation.parameter else operation.python
    return list(map(meaning, *map(_cells, columns)))


class Spread(NamedTuple):
    """The members of all values in turn: the value that each belongs to, and an evaluator on their slots."""

    owners: NDArray[np.intp]
    evaluate: Evaluator
    sizes: Doubles  # for each value; missing where its members are


class Evaluator:
    """The values of expressions on one batch, each computed once."""

    def __init__(self, slots: Sequence[Cells] | Cells) -> None:
        self.slots = slots
        self._values: dict[Expression, Cells] = {}
        self._rounded: dict[Expression, Doubles] = {}
        self._members: dict[tuple[Expression, ...], Spread] = {}
        self._distinct: dict[Expression, _Shared] = {}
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

    def exact(self, expression: Expression) -> Cells:
        values = self._values.get(expression)
        if values is None:
            values = self._values[expression] = self._compute(expression)
        return values

    def members(self, source: Expression, *outside: Expression) -> Spread:
        """The members that `source` gives. Each has its own cells, and then its value's from `outside`.

        All quantifiers over the same ones share their measures.
        """
        if (key := (source, *outside)) not in self._members:
            self._members[key] = self._spread(source, outside)
        return self._members[key]

    def _spread(self, source: Expression, outside: Sequence[Expression]) -> Spread:
        if source.op == "listed":  # the cells are in columns already
            (size, *cells), width = source.args, len(source.k) - 1
            sizes = np.ceil(self(size)).clip(0, len(cells) // width)
            owners, places = np.nonzero(np.arange(len(cells) // width) < sizes[:, None])
            blocks = (np.stack(list(map(self.exact, cells[at::width]))) for at in range(width))
            columns = [block[places, owners] for block in blocks]
        else:
            lists = _cells(self.exact(source))
            sizes = np.array([len(members) if members == members else math.nan for members in lists], float)
            owners = np.arange(len(lists)).repeat(np.nan_to_num(sizes).astype(int))
            rows = chain.from_iterable(members for members in lists if members == members)
            columns = list(map(_column, zip(*rows, strict=True)))
        columns += [self.exact(field)[owners] for field in outside]
        return Spread(owners, Evaluator(columns), sizes)

    def _quantify(self, expression: Expression) -> Doubles:
        owners, inner, sizes = self.members(*expression.args)
        if len(owners):
            owners = owners[np.logical_and.reduce([test._holds(inner) for test in expression.k])]
        passing = np.bincount(owners, minlength=len(sizes))
        return unless(np.isnan(sizes), passing) if expression.op == "passing" else sizes - passing

    def forget(self, expression: Expression) -> None:
        if expression.op != "slot":
            self._values.pop(expression, None)
            self._rounded.pop(expression, None)

    def _compute(self, expression: Expression) -> Cells:
        if expression.op == "slot":  # a column of a matrix is several times slower to compare than its copy
            return np.ascontiguousarray(self.slots[int(expression.k)])
        if expression.op == "constant":
            return _column([expression.k]).repeat(len(self.slots[0]))
        if expression.op in QUANTIFIERS:
            return self._quantify(expression)
        operation, columns = OPERATIONS[expression.op], list(map(self.exact, expression.args))
        held = [column for column in columns if column.dtype == object]
        if operation.numpy is None and len(held) == len(columns) == 1:
            if (subject := expression.args[0]) not in self._distinct:
                self._distinct[subject] = _Shared.of(held[0])
            return self._distinct[subject].measured(operation, expression.k)
        on_numbers = is_number(expression.k) and all(set(map(type, column)) <= _NUMBERS for column in held)
        if operation.numpy is None or not on_numbers:
            return _column(_in_python(operation, columns, expression.k))
        doubles = list(map(self, expression.args)) if held else columns
        with np.errstate(all="ignore"):
            result = operation.numpy(self._arguments(operation, expression, doubles), expression.k)
        if not (held or operation.exact):
            return result
        # Few rows hold a number that doubles may have rounded, so only those go the slow way.
        large = np.flatnonzero((np.abs([*doubles, result]) >= MAX_INTEGER / len(doubles)).any(axis=0))
        mended = _column(_in_python(operation, (column[large] for column in columns), expression.k))
        cells: Cells = as_objects(result) if mended.dtype == object else result.copy()
        cells[large] = mended
        return cells

    def _arguments(
        self, operation: Operation, expression: Expression, doubles: Sequence[Doubles]
    ) -> Sequence[Doubles]:
        if operation.prepare is None:
            return doubles
        key = (operation.prepare, expression.args)
        if key not in self._prepared:
            self._prepared[key] = operation.prepare(doubles)
        return self._prepared[key]
