"""How compiled code reads the Python objects that it is given. It borrows them, and counts no references."""

from __future__ import annotations

from collections.abc import Hashable

import numba
import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing import templates

from aether._jit.signatures import ALIGNED, CONTIGUOUS, WRITABLE

_WORD = np.dtype(np.intp).itemsize
_CONTENT = object.__basicsize__  # where a float has its value, and an array the fields below
_DATA, _SHAPE, _STRIDES = (_CONTENT + _WORD * place for place in (0, 2, 3))


class Fields(types.Type):  # type: ignore[misc]
    """The address of a named tuple. Copying all its arrays into each call would be slow to compile."""

    def __init__(self, members: dict[str, types.Type]) -> None:
        self.members = members
        super().__init__(f"Fields({members})")


def numba_type(kind: Hashable) -> types.Type:
    match kind:
        case (np.dtype() as dtype, int(dimensions), int(flags)) if dtype.kind in "biuf" and dtype.isnative:
            layout, fixed = "C" if flags & CONTIGUOUS else "A", not flags & WRITABLE
            return types.Array(
                numba.from_dtype(dtype), dimensions, layout, fixed, aligned=bool(flags & ALIGNED)
            )
        case (type() as container, *kinds):
            members = list(map(numba_type, kinds))
            if names := getattr(container, "_fields", None):
                return Fields(dict(zip(names, members, strict=True)))
            return types.BaseTuple.from_types(members)
        case type() if issubclass(kind, int | float | np.number | np.bool_):
            return numba.from_dtype(np.dtype(kind))
    raise TypeError(f"a kernel cannot take {kind}")


def _read(builder: ir.IRBuilder, address: ir.Value, offset: int, kind: ir.Type) -> ir.Value:
    """Of memory that does not change during the call, so that LLVM may move the read out of loops."""
    value = builder.load(builder.bitcast(builder.gep(address, [cgutils.intp_t(offset)]), kind.as_pointer()))
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


def _array(context: BaseContext, builder: ir.IRBuilder, kind: types.Array, address: ir.Value) -> ir.Value:
    def sizes(offset: int) -> list[ir.Value]:
        start = _read(builder, address, offset, cgutils.voidptr_t)
        return [_read(builder, start, _WORD * axis, cgutils.intp_t) for axis in range(kind.ndim)]

    array, item, shape = (
        context.make_array(kind)(context, builder),
        context.get_data_type(kind.dtype),
        sizes(_SHAPE),
    )
    data, item_size = _read(builder, address, _DATA, item.as_pointer()), context.get_abi_sizeof(item)
    strides = sizes(_STRIDES)
    context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=item_size, meminfo=None)
    return array._getvalue()


def _borrowed(context: BaseContext, builder: ir.IRBuilder, kind: types.Type, address: ir.Value) -> ir.Value:
    """An array, a float or a named tuple, none of which needs the interpreter."""
    if isinstance(kind, types.Array):
        return _array(context, builder, kind, address)
    if kind == types.float64:
        return _read(builder, address, _CONTENT, ir.DoubleType())
    if isinstance(kind, Fields):
        return address
    raise TypeError(f"a kernel cannot read a {kind} from a named tuple")


def _item(builder: ir.IRBuilder, address: ir.Value, place: int) -> ir.Value:
    return _read(builder, address, tuple.__basicsize__ + _WORD * place, cgutils.voidptr_t)


def unboxed(context: BaseContext, builder: ir.IRBuilder, kind: types.Type, address: ir.Value) -> ir.Value:
    """The value of an argument. The interpreter must be locked."""
    if isinstance(kind, types.BaseTuple):
        items = [unboxed(context, builder, each, _item(builder, address, at)) for at, each in enumerate(kind)]
        return context.make_tuple(builder, kind, items)
    if isinstance(kind, types.Number | types.Boolean):
        return context.get_python_api(builder).to_native_value(kind, address).value
    return _borrowed(context, builder, kind, address)


extending.register_model(Fields)(extending.models.OpaqueModel)


@extending.infer_getattr
class _FieldTypes(templates.AttributeTemplate):  # type: ignore[misc]
    key = Fields

    def generic_resolve(self, fields: Fields, name: str) -> types.Type | None:
        return fields.members.get(name)


@extending.lower_getattr_generic(Fields)  # type: ignore[untyped-decorator]
def _field(
    context: BaseContext, builder: ir.IRBuilder, fields: Fields, address: ir.Value, name: str
) -> ir.Value:
    item = _item(builder, address, list(fields.members).index(name))
    return _borrowed(context, builder, fields.members[name], item)
