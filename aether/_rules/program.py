"""Where each of some rules holds, by a program that is written once and then run on chunk after chunk.

The program does arithmetic, counting and comparisons itself, and each distinct test once. Whatever else the
rules need is one of its `sources`, which the evaluator supplies.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise

import attrs
import numpy as np
from numpy.typing import NDArray

from aether._arrays import Doubles, Indices, Mask
from aether._language.conditions import CUTS, Condition
from aether._language.evaluator import Evaluator
from aether._language.expressions import Expression
from aether._language.operations.record import is_number
from aether._limits import MAX_INTEGER
from aether._rules import steps as kinds
from aether.domains._batch import Cells, Codes
from aether.domains._table import Slots

_CHUNK = 1 << 13
_WORTH_COMPILING = 1 << 22  # steps times inputs; NumPy takes a few milliseconds for so many
_MOST_CONSTANTS = 8  # each is a step, so a larger set is quicker to look up
_WORD = 48  # rules; whole bytes, and few enough bits for a double to hold
_BITS = np.arange(256, dtype=np.int32)[:, None] >> np.arange(8, dtype=np.int32) & 1  # of each byte
_ARITHMETIC = {
    "add": kinds.ADD,
    "subtract": kinds.SUBTRACT,
    "multiply": kinds.MULTIPLY,
    "divide": kinds.DIVIDE,
    "abs": kinds.ABS,
}
# These take in one member at a time: the kind of step, and the result before the first.
_FOLDS = {"count": (kinds.COUNT, 0), "min": (kinds.LEAST, math.nan), "max": (kinds.GREATEST, math.nan)}

Source = Expression | Condition  # a condition gives 1 where it holds, and else 0
Operands = tuple[Source, ...]
Test = tuple[int, float, float]  # the kind of step, and its bounds


def _above(number: float) -> float:
    return math.nextafter(number, math.inf)


def _below(number: float) -> float:
    return math.nextafter(number, -math.inf)


def _tests_of(condition: Condition, in_doubles: bool) -> list[tuple[Operands, Test]]:
    expression, operator, constants = condition.expression, condition.operator, condition.constants
    are_doubles = all(isinstance(k, float) and math.isfinite(k) for k in constants)
    if not (in_doubles and are_doubles and len(constants) <= _MOST_CONSTANTS):
        return [((condition,), (kinds.WITHIN, 1, math.inf))]
    if (relation := condition._relation) in CUTS:
        operands = expression.args if relation in ("<", "<=") else expression.args[::-1]
        return [(operands, (kinds.BELOW if relation in ("<", ">") else kinds.AT_MOST, 0, 0))]
    least, most = min(constants), max(constants)
    match operator:
        case "<" | "<=":
            tests = [(kinds.WITHIN, -math.inf, _below(most) if operator == "<" else most)]
        case ">" | ">=":
            tests = [(kinds.WITHIN, _above(least) if operator == ">" else least, math.inf)]
        case "!=" | "not in":
            tests = [(kinds.OUTSIDE, k, k) for k in constants]
        case "=" | "in":
            gaps = ((kinds.OUTSIDE, _above(a), _below(b)) for a, b in pairwise(sorted(constants)))
            tests = [(kinds.WITHIN, least, most), *gaps]
    return [((expression,), test) for test in tests]


def _joined(tests: Iterable[tuple[Operands, Test]]) -> Iterator[tuple[Operands, Test]]:
    """The tests of one rule, with all bounds on one number as one. An open end needs no comparison."""
    ranges: dict[Operands, tuple[float, float]] = {}
    for operands, (kind, lo, hi) in tests:
        if kind == kinds.WITHIN:
            least, most = ranges.get(operands, (lo, hi))
            ranges[operands] = max(lo, least), min(hi, most)
        else:
            yield operands, (kind, lo, hi)
    for operands, (lo, hi) in ranges.items():
        kind = kinds.UP_TO if lo == -math.inf else kinds.FROM if hi == math.inf else kinds.WITHIN
        yield operands, (kind, lo, hi)


def _has_steps(expression: Expression) -> bool:
    is_known = expression.op in _ARITHMETIC or expression.op in _FOLDS
    return is_known and is_number(expression.k) and abs(expression.k) < MAX_INTEGER


class _Program:
    """With `in_doubles` false, every condition is a source, so that it is exact for cells of any kind."""

    def __init__(self, rules: Sequence[Sequence[Condition]], in_doubles: bool) -> None:
        users: dict[Operands, dict[tuple[int, Test], int]] = defaultdict(lambda: defaultdict(int))
        for place, rule in enumerate(rules):
            for operands, test in _joined(test for each in rule for test in _tests_of(each, in_doubles)):
                users[operands][place // _WORD, test] |= 1 << place % _WORD
        sizes = [min(len(rules) - first, _WORD) for first in range(0, len(rules), _WORD)]
        self._all_alive = (1 << np.array(sizes, np.int64)[:, None]) - 1
        self._sources: dict[Source, int] = {}
        self._scratch = 0  # rows for results on the way, which are counted from the end
        self._lines: list[tuple[float, ...]] = []  # each a row of `steps`, and then its bounds
        for operands, tests in users.items():
            rows = [self._row(operand, depth) for depth, operand in enumerate(operands, 1)]
            for (word, (kind, lo, hi)), bits in tests.items():
                self._lines.append((kind, word, rows[0], rows[-1], ~bits, lo, hi))
        self.steps = np.array([line[:5] for line in self._lines], np.int64).reshape(-1, 5)
        self._bounds = np.array([line[5:] for line in self._lines], float).reshape(-1, 2)

    def _row(self, operand: Source, depth: int) -> int:
        """Adds the steps that compute a number. They leave the scratch rows before `depth` as they are."""
        if isinstance(operand, Condition) or not _has_steps(operand):
            return self._sources.setdefault(operand, len(self._sources))
        self._scratch = max(self._scratch, depth)
        if operand.op in _FOLDS:
            kind, start = _FOLDS[operand.op]
            self._lines.append((kinds.FILL, -depth, 0, 0, 0, start, 0))
            for arg in operand.args:
                self._lines.append((kind, -depth, self._row(arg, depth + 1), 0, 0, operand.k, 0))
        else:
            # A result in the row of an argument would keep the compiled loop to one column at a time.
            rows = [self._row(arg, deeper) for deeper, arg in enumerate(operand.args, depth + 1)]
            self._lines.append((_ARITHMETIC[operand.op], -depth, rows[0], rows[-1], 0, 0, 0))
        return -depth

    def columns(self, slots: Slots | Codes) -> list[Cells]:
        evaluate = Evaluator(slots)

        def column(source: Source) -> Cells:
            if isinstance(source, Condition):
                return source._holds(evaluate)
            return slots[int(source.k)] if source.op == "slot" else evaluate.exact(source)  # with no copy

        return list(map(column, self._sources))

    def run(self, columns: Sequence[Cells], count: int, *, compiled: bool) -> Indices:
        words = len(self._all_alive)
        memory = _aligned(words + len(columns) + self._scratch, count)
        alive, values = memory[:words].view(np.int64), memory[words:]
        alive[:] = self._all_alive
        for row, column in enumerate(columns):
            values[row, :count] = column
        if compiled:
            from aether._rules.kernels import run_in_blocks

            run_in_blocks(self.steps, self._bounds, values, alive, count)
        else:
            lanes = slice(count) if count > 1 else 0  # NumPy is quicker on a number than on an array of one
            with np.errstate(all="ignore"):
                kinds.run_steps(self.steps, self._bounds, values, alive, [lanes])
        return alive[:, :count]


def _aligned(rows: int, columns: int) -> Doubles:
    """Each row starts a line of the cache, where the widest loads and stores take half as long."""
    columns += -columns % 8
    memory = np.empty(rows * columns + 8)
    start = -memory.ctypes.data // 8 % 8
    return memory[start : start + rows * columns].reshape(rows, columns)


@attrs.frozen(eq=False)
class RuleTester:
    """Tests some rules, each of which holds where all its conditions do."""

    rules: Sequence[Sequence[Condition]]

    @cached_property
    def _in_doubles(self) -> _Program:
        return _Program(self.rules, in_doubles=True)

    @cached_property
    def _on_any_cells(self) -> _Program:
        return _Program(self.rules, in_doubles=False)

    def _words(self, slots: Slots | Codes) -> Iterator[tuple[slice, Indices]]:
        """Each chunk, with a bit for each rule that is set where it holds."""
        size = len(slots[0])
        for chunk in (slice(start, start + _CHUNK) for start in range(0, size, _CHUNK)):
            part = slots if size <= _CHUNK else [slot[chunk] for slot in slots]
            program, columns = self._in_doubles, self._in_doubles.columns(part)
            if any(column.dtype == object for column in columns):
                program, columns = self._on_any_cells, self._on_any_cells.columns(part)
            is_large = size * len(program.steps) >= _WORTH_COMPILING
            yield chunk, program.run(columns, len(part[0]), compiled=is_large)

    def holdings(self, slots: Slots | Codes) -> Mask:
        """A row for each rule, which says where it holds."""
        found = np.empty((len(self.rules), len(slots[0])), bool)
        for chunk, words in self._words(slots):
            for at, holds in enumerate(found):
                holds[chunk] = words[at // _WORD] >> at % _WORD & 1
        return found

    def deciders(self, slots: Slots | Codes) -> NDArray[np.int32]:
        """For each value, the index of the last rule that holds, or -1."""
        found = np.empty(len(slots[0]), np.int32)
        for chunk, words in self._words(slots):
            first, *later = np.frexp(words.astype(float))[1] if len(words) else [0]  # their lengths in bits
            for word, length in enumerate(later, 1):
                first = np.maximum(first, (length > 0) * np.int32(word * _WORD) + length)
            found[chunk] = first - 1
        return found

    def totals(self, slots: Slots | Codes, points: NDArray[np.int32]) -> NDArray[np.int32]:
        """For each value, the sum of the rows of `points` whose rules hold. Eight rules take one look-up."""
        octets = {at: points[at : at + 8] for at in range(0, len(points), 8)}
        tables = {at: _BITS[:, : len(rows)] @ rows for at, rows in octets.items()}
        found = np.zeros((len(slots[0]), points.shape[1]), np.int32)
        for chunk, words in self._words(slots):
            for at, table in tables.items():
                found[chunk] += table.take(words[at // _WORD] >> at % _WORD & 255, axis=0)
        return found
