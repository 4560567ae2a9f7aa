"""Compilation of kernels. Importing this loads numba, so kernel modules are imported on first use."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile on first call, and keep the machine code on disk where there is a place for it."""
    try:
        return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
    except RuntimeError:  # neither the install folder nor HOME is writable
        return cast(F, numba.njit(nogil=True, error_model="numpy")(function))
