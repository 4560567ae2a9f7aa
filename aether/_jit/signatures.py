"""What machine code assumes of its arguments. A kernel is compiled once for each such kind."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np

CONTIGUOUS, ALIGNED, WRITABLE = 0x1, 0x100, 0x400  # NumPy's flags
_ASSUMED = CONTIGUOUS | ALIGNED | WRITABLE


def kind_of(value: object) -> Hashable:
    """An array's dtype, dimensions and flags; a tuple's class and the kinds in it; or else the class."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.num & _ASSUMED
    if isinstance(value, tuple):
        return type(value), *map(kind_of, value)
    kind: type = type(value)
    return float if isinstance(value, float) else np.int64 if kind is int else kind
