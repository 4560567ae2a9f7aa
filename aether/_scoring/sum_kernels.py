"""Compiled sums of a number over the rows of many masks at once.

Each word of 64 rows is rounded to 16 levels between its least and greatest number, and each bit of the level
becomes a mask. A sum is then five population counts a word. The sums only choose candidates: every weight
and every loss is computed from the numbers themselves.
"""

from __future__ import annotations

import numpy as np

from aether._arrays import Doubles
from aether._jit import lean_kernel
from aether._jit.instructions import popcount
from aether._search.layout import Words

_TOP_LEVEL = 15
# Rows that share a number must not all be rounded the same way, so each adds a different fraction first.
_DITHER = np.arange(128) * 0.6180339887498949 % 1


@lean_kernel
def slice_levels(values: Doubles, planes: Words, scales: Doubles) -> None:
    """Set `planes[s, word]` to the four bits of the levels, and `scales[s, word]` to their start and step."""
    for score in range(len(values)):
        for word in range(planes.shape[1]):
            block, dither = values[score, word << 6 :], _DITHER[word & 63 :]
            lo = hi = block[0]
            for row in range(64):
                lo, hi = min(lo, block[row]), max(hi, block[row])
            step = (hi - lo) / _TOP_LEVEL + 1e-300
            ones = twos = fours = eights = 0
            for row in range(64):
                level = min(int((block[row] - lo) / step + dither[row]), _TOP_LEVEL)
                ones |= (level & 1) << row
                twos |= (level >> 1 & 1) << row
                fours |= (level >> 2 & 1) << row
                eights |= (level >> 3) << row
            plane, scale = planes[score, word], scales[score, word]
            plane[0], plane[1], plane[2], plane[3] = ones, twos, fours, eights
            scale[0], scale[1] = lo, step


@lean_kernel
def add_up(by_word: Words, within: Words, planes: Words, scales: Doubles, sums: Doubles) -> None:
    """Add to `sums[s, w, m]` the numbers of score s on the rows that `within[w]` shares with mask m."""
    for word in range(len(by_word)):
        masks = by_word[word]
        for place in range(len(within)):
            rows = within[place, word]
            if rows == 0:
                continue
            for score in range(len(planes)):
                plane, out = planes[score, word], sums[score, place]
                ones, twos, fours, eights = plane[0], plane[1], plane[2], plane[3]
                lo, step = scales[score, word, 0], scales[score, word, 1]
                for mask in range(len(out)):
                    both = masks[mask] & rows
                    low = popcount(both & ones) + 2 * popcount(both & twos)
                    high = popcount(both & fours) + 2 * popcount(both & eights)
                    out[mask] += lo * popcount(both) + step * (low + 4 * high)
