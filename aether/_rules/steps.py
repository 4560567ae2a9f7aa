"""The steps of a program that tests rules, and the one function that runs them.

`values` has a row for each number that is read or computed, and a column for each input. `alive` has a bit
for each rule, in rows of words, and a test clears the bits of its rules wherever it fails, as it does on NaN.
"""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from aether._arrays import Doubles, Indices

FROM, UP_TO, WITHIN, OUTSIDE, BELOW, AT_MOST = range(6)
ADD, SUBTRACT, MULTIPLY, DIVIDE, ABS, FILL, COUNT, LEAST, GREATEST = range(6, 15)


def run_steps(
    steps: Indices, bounds: Doubles, values: Doubles, alive: Indices, lanes: Iterable[int | slice]
) -> None:
    """Compiled, this takes a range of columns as `lanes`. As it stands, NumPy runs it on a slice of them."""
    for at in range(len(steps)):
        kind, to, others = steps[at, 0], steps[at, 1], steps[at, 4]  # `others` are the bits to leave
        a, b, lo, hi = values[steps[at, 2]], values[steps[at, 3]], bounds[at, 0], bounds[at, 1]
        if kind == FROM:
            for i in lanes:
                alive[to, i] &= others | -1 * (a[i] >= lo)
        elif kind == UP_TO:
            for i in lanes:
                alive[to, i] &= others | -1 * (a[i] <= hi)
        elif kind == WITHIN:
            for i in lanes:
                alive[to, i] &= others | -1 * ((a[i] >= lo) & (a[i] <= hi))
        elif kind == OUTSIDE:
            for i in lanes:
                alive[to, i] &= others | -1 * ((a[i] < lo) | (a[i] > hi))
        elif kind == BELOW:
            for i in lanes:
                alive[to, i] &= others | -1 * (a[i] < b[i])
        elif kind == AT_MOST:
            for i in lanes:
                alive[to, i] &= others | -1 * (a[i] <= b[i])
        elif kind == ADD:
            for i in lanes:
                values[to, i] = a[i] + b[i]
        elif kind == SUBTRACT:
            for i in lanes:
                values[to, i] = a[i] - b[i]
        elif kind == MULTIPLY:
            for i in lanes:
                values[to, i] = a[i] * b[i]
        elif kind == DIVIDE:
            for i in lanes:
                values[to, i] = a[i] / b[i] + 0 / b[i]  # the second term is NaN just where the divisor is 0
        elif kind == ABS:
            for i in lanes:
                values[to, i] = abs(a[i])
        elif kind == FILL:
            for i in lanes:
                values[to, i] = lo
        elif kind == COUNT:
            for i in lanes:
                values[to, i] += a[i] == lo
        elif kind == LEAST:
            for i in lanes:
                values[to, i] = np.fmin(values[to, i], a[i])
        else:
            for i in lanes:
                values[to, i] = np.fmax(values[to, i], a[i])
