"""`run_steps` as machine code. Only a large input is worth loading this."""

import numpy as np

from aether._arrays import Doubles, Indices
from aether._jit import lean_kernel
from aether._rules.steps import run_steps

_BLOCK = 512  # columns; a dozen rows of them stay in the nearest cache from one step to the next
_run_steps = lean_kernel(run_steps)


@lean_kernel
def run_in_blocks(steps: Indices, bounds: Doubles, values: Doubles, alive: Indices, count: int) -> None:
    for start in range(0, count, _BLOCK):
        # An unsigned index is never counted from the end, so the loops can work on several columns at once.
        _run_steps(
            steps, bounds, values, alive, range(np.uint64(start), np.uint64(min(start + _BLOCK, count)))
        )
