"""What is one machine instruction inside a kernel. The bodies here say what that instruction does."""

import struct

import numpy as np
from numpy.typing import NDArray

LANES = 8
Lanes = NDArray[np.int64]
"""So many words, which a kernel keeps in one register. They have `+`, `&`, `|`, `^`, `<<` and `>>`."""


def popcount(word: int) -> int:
    return (word % 2**64).bit_count()


def bits_of(number: float) -> int:
    return int(struct.unpack("q", struct.pack("d", number))[0])


def double_of(bits: int) -> float:
    return float(struct.unpack("d", struct.pack("q", bits))[0])


def between(values: NDArray[np.float64], start: int, lo: float, hi: float) -> int:
    """A bit for each of 64 values from `start` on, which is set where the value lies from `lo` to `hi`."""
    some = values[start : start + 64]
    return int(np.packbits((lo <= some) & (some <= hi), bitorder="little").view("<i8")[0])


def lanes_of(word: int) -> Lanes:
    return np.full(LANES, word)


def load(table: NDArray[np.int64], row: int) -> Lanes:
    """A row of a contiguous table with `LANES` columns. It is not counted from the end."""
    return np.array(table[row])


def store(table: NDArray[np.int64], row: int, lanes: Lanes) -> None:
    table[row] = lanes
