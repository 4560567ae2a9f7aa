"""How numba types and emits the `instructions`. Importing this registers them."""

from __future__ import annotations

import operator
from collections.abc import Callable

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing import Signature, templates

from aether._jit.instructions import LANES, between, bits_of, double_of, lanes_of, load, popcount, store

_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, LANES)
_TABLE = types.Array(types.int64, 2, "C")


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType("Lanes")


@extending.register_model(_LanesType)
class _LanesModel(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: object, kind: _LanesType) -> None:
        super().__init__(manager, kind, _VECTOR)


def _define(function: Callable[..., object], signature: Signature, emit: Callable[..., ir.Value]) -> None:
    """`emit` gets a builder and the operands, with an address in place of an array and its index."""
    template = templates.make_concrete_template(function.__name__, function, [signature])
    templates.infer_global(function)(template)

    def lower(
        context: BaseContext, builder: ir.IRBuilder, _: Signature, operands: list[ir.Value]
    ) -> ir.Value:
        if isinstance(kind := signature.args[0], types.Array):
            data = context.make_array(kind)(context, builder, operands[0]).data
            start = builder.bitcast(data, _VECTOR.as_pointer()) if kind == _TABLE else data
            operands = [builder.gep(start, [operands[1]]), *operands[2:]]
        return emit(builder, *operands)

    extending.lower_builtin(function, *signature.args)(lower)


def _repeated(builder: ir.IRBuilder, value: ir.Value, times: int = LANES) -> ir.Value:
    first = builder.insert_element(ir.VectorType(value.type, times)(None), value, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, times)(None))


def _between(builder: ir.IRBuilder, start: ir.Value, lo: ir.Value, hi: ir.Value) -> ir.Value:
    lows, highs = _repeated(builder, lo, 64), _repeated(builder, hi, 64)
    values = builder.load(builder.bitcast(start, lows.type.as_pointer()), align=8)
    inside = builder.and_(builder.fcmp_ordered("<=", lows, values), builder.fcmp_ordered("<=", values, highs))
    return builder.bitcast(inside, _WORD)


def _store(builder: ir.IRBuilder, row: ir.Value, lanes: ir.Value) -> ir.Value:
    builder.store(lanes, row, align=8)
    return cgutils.voidptr_t(None)


_define(popcount, types.int64(types.int64), ir.IRBuilder.ctpop)
_define(bits_of, types.int64(types.float64), lambda builder, number: builder.bitcast(number, _WORD))
_define(double_of, types.float64(types.int64), lambda builder, bits: builder.bitcast(bits, ir.DoubleType()))
_define(between, types.int64(types.float64[::1], types.int64, types.float64, types.float64), _between)
_define(lanes_of, _LANES(types.int64), _repeated)
_define(load, _LANES(_TABLE, types.int64), lambda builder, row: builder.load(row, align=8))
_define(store, types.none(_TABLE, types.int64, _LANES), _store)
for _operator, _emit in {
    operator.add: ir.IRBuilder.add,
    operator.and_: ir.IRBuilder.and_,
    operator.or_: ir.IRBuilder.or_,
    operator.xor: ir.IRBuilder.xor,
    operator.lshift: ir.IRBuilder.shl,
    operator.rshift: ir.IRBuilder.ashr,
}.items():
    _define(_operator, _LANES(_LANES, _LANES), _emit)
