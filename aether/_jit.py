"""Compilation of kernels. Importing this loads numba, so kernel modules are imported on first use.

Machine code holds a copy of every kernel and constant that it uses, but numba's own cache watches one file.
Ours is keyed by the content of them all, and a cache that cannot be used only costs a compilation.
"""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, config, event
from numba.core.runtime import rtsys
from numba.extending import _Intrinsic, is_jitted

F = TypeVar("F", bound=Callable[..., Any])


class _Announcer(event.Listener):  # type: ignore[misc]
    """Explains the pause, once, to a person at a terminal."""

    pending = True

    def on_start(self, started: Any) -> None:
        if self.pending and started.data["dispatcher"].py_func.__module__.startswith("aether."):
            self.pending = False
            if sys.stderr is not None and sys.stderr.isatty():
                print("aether: compiling for this machine, which takes a few seconds, once.", file=sys.stderr)

    def on_end(self, ended: object) -> None:
        pass


event.register("numba:compile", _Announcer())


def _trace(value: object, user: str) -> str:
    """What a global of the module `user` may leave in machine code."""
    if is_jitted(value) or isinstance(value, _Intrinsic):
        return "" if value.__module__ == user else _fingerprint(value.__module__)
    if isinstance(value, ModuleType):
        return _fingerprint(value.__name__) if value.__name__.startswith("aether.") else ""
    if isinstance(value, np.ndarray):
        return value.tobytes().hex()
    if isinstance(value, int | float | str | bytes | tuple | np.generic):
        return repr(value)
    return repr(getattr(value, "_fields", "")) if isinstance(value, type) else ""


@cache
def _fingerprint(name: str) -> str:
    """A hash of a module's text, and of the compiled code, constants and named tuples that it imports."""
    module = sys.modules[name]
    digest = hashlib.sha256(cast(Any, module.__spec__).loader.get_data(module.__file__))
    for key, value in vars(module).items():
        if not key.startswith("__"):
            digest.update(_trace(value, name).encode())
    return digest.hexdigest()


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., object]) -> None:
        super().__init__(function)
        stamp = _fingerprint(function.__module__)[:16] + _fingerprint(__name__)[:4]
        folder = Path(self.cache_path)
        if config.CACHE_DIR and folder.parent == Path(config.CACHE_DIR):  # installs of the same code share it
            folder = folder.with_name("aether")
            folder.mkdir(exist_ok=True)
        self._cache_file = caching.IndexDataCacheFile(
            str(folder), f"{self._impl.filename_base}.{stamp}", stamp
        )

    def load_overload(self, signature: object, context: object) -> object:
        try:
            # numba would first import all that it can compile, SciPy too, which loaded code does not need.
            rtsys.initialize(context)
            return self._load_overload(signature, context)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: object, compiled: object) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


def kernel(function: F) -> F:
    """Compile on first call, and keep the machine code on disk where there is a place for it."""
    compiled: Any = numba.njit(nogil=True, no_cfunc_wrapper=True, error_model="numpy")(function)
    with suppress(RuntimeError, OSError):  # neither the install folder nor HOME is writable
        compiled._cache = _Cache(function)
    return cast(F, compiled)


def part(function: F) -> F:
    """A kernel that only other kernels call. It has no entry from Python, which is slow to compile."""
    entries = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(F, numba.njit(error_model="numpy", **entries)(function))
