"""Kernels: functions that run as machine code, which numba compiles on first use.

A kernel takes arrays, numbers and tuples of them, and returns nothing, a number or a tuple of numbers. It may
call other kernels. A named tuple is passed by reference, and holds only arrays, floats and named tuples.
"""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Callable, Hashable
from typing import TypeVar, cast

from aether._jit.signatures import kind_of

F = TypeVar("F", bound=Callable[..., object])

_ENTRY = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object, ctypes.py_object)
_LOADING = threading.RLock()


class _Kernel:
    def __init__(self, function: Callable[..., object], allocates: bool) -> None:
        self.__wrapped__, self._allocates = function, allocates
        self._entries: dict[Hashable, Callable[..., object]] = {}

    def __call__(self, *arguments: object) -> object:
        kinds = tuple(map(kind_of, arguments))
        if (entry := self._entries.get(kinds)) is None:
            with _LOADING:
                entry = self._entries[kinds] = self._entries.get(kinds) or _ENTRY(self._address(kinds))
        return entry(arguments, RuntimeError)

    def _address(self, kinds: tuple[Hashable, ...]) -> int:
        from aether._jit.machine_code import MachineCode, cache_name

        function = self.__wrapped__
        name = cache_name(function, kinds)
        if (code := MachineCode.read(function, name)) is None:
            from aether._jit.compiling import compiled

            code = compiled(function, self._allocates, kinds, name)
            code.write(function)
        return code.load()

    @property
    def _numba_type_(self) -> object:
        """How numba sees this kernel in another."""
        from aether._jit.compiling import dispatcher_of

        return dispatcher_of(self.__wrapped__, self._allocates)._numba_type_


def kernel(function: F) -> F:
    """Compile on first call, and keep the machine code on disk where there is a place for it."""
    return cast(F, _Kernel(function, allocates=True))


def lean_kernel(function: F) -> F:
    """A kernel that makes no arrays or lists. It compiles faster, and its cached code loads without numba."""
    return cast(F, _Kernel(function, allocates=False))
