"""`trim` and `fold` for many ASCII texts at once.

Text that may be a number or a time in another spelling is left to Python, like every other value.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from aether._arrays import Mask
from aether._auditing.folding import ASCII_OUTER
from aether._jit import lean_kernel
from aether._orbits.arrays import Bytes, Positions, Words
from aether._orbits.columns import KeyColumn
from aether._orbits.keys import plain
from aether._orbits.native.hashing import PackedText, first_texts, packed_ascii

_ASCII = "".join(map(chr, range(128)))
_SPACE, _DIGIT, _LETTER, _IN_NO_NUMBER = 1, 2, 4, 8
_CLASSES = np.array(
    [
        _SPACE * c.isspace()
        + _DIGIT * c.isdigit()
        + _LETTER * c.isalpha()
        + _IN_NO_NUMBER * (c.isalpha() and c not in "eEtTzZ")
        for c in _ASCII
    ],
    np.uint8,
)
_LOWER = np.frombuffer(_ASCII.lower().encode(), np.uint8)


@lean_kernel
def _rewrite(characters: Bytes, offsets: Words, is_outer: Mask, folds: bool) -> None:
    """Put each text's key in its place, or nothing where that takes Python."""
    one, end, written = np.uint64(1), np.uint64(0), np.uint64(0)
    for row in range(1, len(offsets)):
        start, end = end, offsets[row]
        first, stop = start, end
        while first < stop and is_outer[characters[first]]:
            first += one
        while first < stop and is_outer[characters[stop - one]]:
            stop -= one
        if first == stop or _CLASSES[characters[first]] & _SPACE:
            stop = first
        elif folds and not _CLASSES[characters[first]] & _LETTER:
            some, every = 0, _DIGIT
            for at in range(start, end):
                some |= _CLASSES[characters[at]]
                every &= _CLASSES[characters[at]]
            while every and first + one < stop and characters[first] == ord("0"):
                first += one
            if not (every or some & _IN_NO_NUMBER):
                stop = first
        for at in range(first, stop):
            characters[written] = _LOWER[characters[at]] if folds else characters[at]
            written += one
        offsets[row] = written


class AsciiKeys:
    """The keys of some rows of each column, but for the `rows_left`."""

    def __init__(
        self, columns: Sequence[KeyColumn], rows: Sequence[Positions], *, trims: bool, folds: bool
    ) -> None:
        is_outer = np.array([c in ASCII_OUTER if folds else trims and c.isspace() for c in _ASCII])
        self._parts = list(map(packed_ascii, columns, rows))
        for part in self._parts:
            _rewrite(*part, is_outer, folds)
        self.rows_left = [own[part.missing] for own, part in zip(rows, self._parts, strict=True)]

    def merged(self, keys: list[object], codes: Positions) -> Positions:
        """Codes for all the rows, given the `keys` of those left and their `codes`, of which 0 stays 0."""
        is_left = np.concatenate([part.missing for part in self._parts])
        if is_left.all():
            return codes
        texts = [key if isinstance(key, str) and key.isascii() else "" for key in map(plain, keys)]
        theirs = PackedText(
            np.frombuffer("".join(texts).encode(), np.uint8),
            np.array([0, *itertools.accumulate(map(len, texts))], np.uint64),
        )
        merged = first_texts(PackedText.joined([*self._parts, theirs])) + 1
        ours, others = np.split(merged, [len(is_left)])
        ours[is_left] = np.where(codes, others[codes - 1], 0)
        return ours
