"""Compilation of kernels. Importing this loads numba, so kernel modules are imported on first use."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])


class _Announcer(event.Listener):  # type: ignore[misc]
    """Explains the pause, once, to a person at a terminal."""

    pending = True

    def on_start(self, started: Any) -> None:
        if self.pending and started.data["dispatcher"].py_func.__module__.startswith("aether."):
            self.pending = False
            if sys.stderr is not None and sys.stderr.isatty():
                print("aether: compiling for this machine, which takes a few seconds, once.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


def kernel(function: F) -> F:
    """Compile on first call, and keep the machine code on disk where there is a place for it."""
    try:
        return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
    except RuntimeError:  # neither the install folder nor HOME is writable
        return cast(F, numba.njit(nogil=True, error_model="numpy")(function))
