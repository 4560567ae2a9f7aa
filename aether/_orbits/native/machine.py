"""Machine operations that numba does not spell. They exist only inside kernels, on unsigned addresses.

All arithmetic there is on uint64, since numba turns a mix of signed and unsigned words into floats.
"""

from collections.abc import Callable
from functools import cached_property
from typing import TypeAlias

import numpy as np
from llvmlite import ir

Word: TypeAlias = np.uint64

AHEAD = 48  # rows; a pass that knows its addresses in advance waits for many cache misses at once

_BYTE, _INT, _WORD, _WIDE = (ir.IntType(bits) for bits in (8, 32, 64, 128))


class _MachineOperation:
    """From `arity` words to a word. Integers of other types are converted on the way in."""

    def __init__(self, arity: int, emit: Callable[..., ir.Value]) -> None:
        self._arity, self.__wrapped__ = arity, emit

    def __call__(self, *words: object) -> Word:
        raise TypeError("A machine operation runs only inside a kernel.")

    @cached_property
    def _numba_type_(self) -> object:
        """How numba sees this in a kernel. Code that is cached never asks, and loads without numba."""
        from numba import types
        from numba.core.typing.templates import ConcreteTemplate
        from numba.extending import lower_builtin

        signature = types.uint64(*[types.uint64] * self._arity)
        lower_builtin(self, *signature.args)(lambda _, builder, __, words: self.__wrapped__(builder, *words))
        return types.Function(type("Operation", (ConcreteTemplate,), {"key": self, "cases": [signature]}))


def _load(bits: int) -> _MachineOperation:
    def emit(builder: ir.IRBuilder, address: ir.Value) -> ir.Value:
        pointer = builder.inttoptr(address, ir.IntType(bits).as_pointer())
        return builder.zext(builder.load(pointer, align=1), _WORD)

    return _MachineOperation(1, emit)


def _call(builder: ir.IRBuilder, name: str, result: ir.Type, arguments: list[ir.Value]) -> ir.Value:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    function = builder.module.globals.get(name) or ir.Function(builder.module, signature, name)
    return builder.call(function, arguments)


def _prefetch(builder: ir.IRBuilder, address: ir.Value) -> ir.Value:
    pointer = builder.inttoptr(address, _BYTE.as_pointer())
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), [pointer, _INT(0), _INT(3), _INT(1)])
    return address


def _folded_product(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    product = builder.mul(builder.zext(a, _WIDE), builder.zext(b, _WIDE))
    return builder.trunc(builder.xor(product, builder.lshr(product, _WIDE(64))), _WORD)


def _equal(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    py_eq = _INT(2)
    result = _call(builder, "PyObject_RichCompareBool", _INT, [a, b, py_eq])
    return builder.zext(builder.icmp_signed("==", result, _INT(1)), _WORD)


def _is_nan(builder: ir.IRBuilder, number: ir.Value) -> ir.Value:
    value = _call(builder, "PyFloat_AsDouble", ir.DoubleType(), [number])
    return builder.zext(builder.fcmp_unordered("uno", value, value), _WORD)


def _lock(builder: ir.IRBuilder) -> ir.Value:
    return builder.zext(_call(builder, "PyGILState_Ensure", _INT, []), _WORD)


def _unlock(builder: ir.IRBuilder, state: ir.Value) -> ir.Value:
    _call(builder, "PyGILState_Release", ir.VoidType(), [builder.trunc(state, _INT)])
    return state


load8, load32, load64 = _load(8), _load(32), _load(64)
prefetch = _MachineOperation(1, _prefetch)
folded_product = _MachineOperation(2, _folded_product)  # the two halves of the 128-bit product, XORed

# CPython's stable interface. An object is its `id`, and every call lies between `lock` and `unlock`.
lock, unlock = _MachineOperation(0, _lock), _MachineOperation(1, _unlock)
object_hash = _MachineOperation(1, lambda builder, item: _call(builder, "PyObject_Hash", _WORD, [item]))
objects_equal = _MachineOperation(2, _equal)
float_is_nan = _MachineOperation(1, _is_nan)
