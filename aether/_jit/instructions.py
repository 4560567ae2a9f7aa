"""Functions that are one machine instruction inside a kernel. Their bodies say what that instruction does."""

import struct


def popcount(word: int) -> int:
    return (word % 2**64).bit_count()


def bits_of(number: float) -> int:
    return int(struct.unpack("q", struct.pack("d", number))[0])


def double_of(bits: int) -> float:
    return float(struct.unpack("d", struct.pack("q", bits))[0])
