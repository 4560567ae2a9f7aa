"""The buffers of a polars string column, through Arrow's C stream interface, with no copy and no PyArrow."""

import ctypes
import weakref
from typing import Protocol

_POINTER = ctypes.c_void_p
_RELEASE = ctypes.PYFUNCTYPE(None, _POINTER)
_FILL = ctypes.PYFUNCTYPE(ctypes.c_int, _POINTER, _POINTER)
_open_capsule = ctypes.PYFUNCTYPE(_POINTER, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Exporter(Protocol):
    def __arrow_c_stream__(self) -> object: ...


class _Stream(ctypes.Structure):
    _fields_ = (("get_schema", _FILL), ("get_next", _FILL))


class _Schema(ctypes.Structure):
    _fields_ = (
        ("format", ctypes.c_char_p),
        ("unused", ctypes.c_int64 * 6),
        ("release", _RELEASE),
        ("private_data", _POINTER),
    )


class _Array(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_int64) for name in ("length", "null_count", "offset", "n_buffers", "n_children")),
        *((name, _POINTER) for name in ("buffers", "children", "dictionary")),
        ("release", _RELEASE),
        ("private_data", _POINTER),
    )


def view_chunks(series: _Exporter, owner: object) -> list[tuple[int, int, int]] | None:
    """For each chunk: its rows, the address of its first view, and that of its table of data buffers.

    They stay valid as long as `owner` lives. None if the column does not arrive as string views.
    """
    capsule = series.__arrow_c_stream__()  # releases the stream when it is collected
    address = _open_capsule(capsule, b"arrow_array_stream")
    stream, schema = _Stream.from_address(address), _Schema()
    if stream.get_schema(address, ctypes.byref(schema)):
        return None
    format = schema.format
    schema.release(ctypes.byref(schema))
    chunks: list[tuple[int, int, int]] = []
    while format == b"vu" and not stream.get_next(address, ctypes.byref(array := _Array())):
        if not array.release:
            return chunks
        weakref.finalize(owner, array.release, ctypes.byref(array))
        if array.length:
            views = ctypes.c_uint64.from_address(array.buffers + 8).value
            chunks.append((array.length, views + 16 * array.offset, array.buffers + 16))
    return None
