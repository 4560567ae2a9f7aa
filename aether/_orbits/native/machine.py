"""Machine operations that numba does not spell. They exist only inside kernels, on unsigned addresses."""

from collections.abc import Callable
from typing import TypeAlias, cast

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

from aether._jit import F

Word: TypeAlias = np.uint64

_BYTE, _INT, _WORD, _WIDE = (ir.IntType(bits) for bits in (8, 32, 64, 128))


def _operation(arity: int, emit: Callable[..., ir.Value]) -> Callable[..., Word]:
    """An operation from `arity` words to a word. Integers of other types are converted on the way in."""
    signature = types.uint64(*[types.uint64] * arity)

    def generate(
        context: object, builder: ir.IRBuilder, signature: object, values: list[ir.Value]
    ) -> ir.Value:
        return emit(builder, *values)

    # numba reads the number of arguments from the typing function.
    typers = (
        lambda _: (signature, generate),
        lambda _, a: (signature, generate),
        lambda _, a, b: (signature, generate),
    )
    operation: Callable[..., Word] = intrinsic(typers[arity])
    return operation


def _load(bits: int) -> Callable[[Word], Word]:
    def emit(builder: ir.IRBuilder, address: ir.Value) -> ir.Value:
        pointer = builder.inttoptr(address, ir.IntType(bits).as_pointer())
        return builder.zext(builder.load(pointer, align=1), _WORD)

    return _operation(1, emit)


def _call(builder: ir.IRBuilder, name: str, result: ir.Type, arguments: list[ir.Value]) -> ir.Value:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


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


def inlined(function: F) -> F:
    """A part of kernels that is too small to be worth a call."""
    return cast(F, njit(forceinline=True, error_model="numpy")(function))


load8, load32, load64 = _load(8), _load(32), _load(64)
prefetch = _operation(1, _prefetch)
folded_product = _operation(2, _folded_product)  # the two halves of the 128-bit product, XORed

# CPython's stable interface. An object is its `id`, and every call lies between `lock` and `unlock`.
lock, unlock = _operation(0, _lock), _operation(1, _unlock)
object_hash = _operation(1, lambda builder, item: _call(builder, "PyObject_Hash", _WORD, [item]))
objects_equal = _operation(2, _equal)
float_is_nan = _operation(1, _is_nan)
