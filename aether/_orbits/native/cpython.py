"""Where CPython keeps the items of a list and the characters of an ASCII string.

Reading them in place is several times faster than calling its interface. They are not promised to stay put,
so they are tried on import, and on an interpreter where they have moved, lists are grouped by a dictionary.
"""

import ctypes
import sys
from typing import NamedTuple


class Offsets(NamedTuple):
    type: int
    length: int  # of a list or a string
    items: int
    state: int
    characters: int
    ascii: int  # the bits of the state that say "ASCII, stored in the object itself"


def holds(offsets: Offsets) -> bool:
    """Whether these offsets describe this interpreter. The pointer is followed last."""

    def word(value: object, offset: int) -> int:
        return int.from_bytes(ctypes.string_at(id(value) + offset, 8), sys.byteorder)

    def is_ascii(text: str) -> bool:
        return word(text, offsets.state) & offsets.ascii == offsets.ascii

    if sys.implementation.name != "cpython" or sys.maxsize < 2**32 or sys.byteorder != "little":
        return False
    if "t" in getattr(sys, "abiflags", ""):  # no global lock keeps a list still
        return False
    texts = ["plain text", "é" * 3, "ψ" * 4, "😀" * 5]
    return (
        all(
            word(x, offsets.type) == id(type(x)) and word(x, offsets.length) == len(x)
            for x in (texts, *texts)
        )
        and list(map(is_ascii, texts)) == [True, False, False, False]
        and ctypes.string_at(id(texts[0]) + offsets.characters, 10) == b"plain text"
        and ctypes.c_uint64.from_address(word(texts, offsets.items)).value == id(texts[0])
    )


_HEAD = object.__basicsize__
LAYOUT = Offsets(_HEAD - 8, _HEAD, _HEAD + 8, _HEAD + 16, "".__sizeof__() - 1, 0x60)
HOLDS = holds(LAYOUT)
