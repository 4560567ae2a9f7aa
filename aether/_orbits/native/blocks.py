"""Compiled passes that count the rows of each block, and merge blocks along edges."""

from numpy import uint64 as u64

from aether._arrays import Mask
from aether._jit import lean_kernel
from aether._orbits.arrays import Counts, Positions
from aether._orbits.native.machine import AHEAD, prefetch


@lean_kernel
def count_codes(codes: Positions, sizes: Counts) -> None:
    """Fill `sizes`, given as zeros, with how often each code comes."""
    base, last = u64(sizes.ctypes.data), len(codes) - 1
    for row in range(len(codes)):
        prefetch(base + u64(4) * u64(codes[u64(min(row + 2 * AHEAD, last))]))
        sizes[u64(codes[row])] += 1


@lean_kernel
def take_room(codes: Positions, room: Counts) -> int:
    """Count the rows that find room under their code. It ends at -1 where any found none."""
    fitted = 0
    for code in codes:
        left = room[u64(code)]
        fitted += left > 0
        room[u64(code)] = left - (left >= 0)
    return fitted


@lean_kernel
def spread_counts(representatives: Positions, sizes: Counts) -> None:
    """Give each row the count at its representative."""
    base, last = u64(sizes.ctypes.data), len(sizes) - 1
    for row in range(len(sizes)):
        prefetch(base + u64(4) * u64(representatives[u64(min(row + 2 * AHEAD, last))]))
        sizes[row] = sizes[u64(representatives[row])]


@lean_kernel
def list_marked(codes: Positions, marks: Mask, rows: Positions) -> int:
    """List in `rows` those whose code is marked, and count them."""
    count = u64(0)
    for row in range(len(codes)):
        rows[count] = row
        count += u64(marks[u64(codes[row])])
    return int(count)


@lean_kernel
def link(ends: Positions, parents: Positions) -> None:
    """Merge the trees at the ends of each edge, by Rem's algorithm. A parent is never above its child."""
    base, last = u64(parents.ctypes.data), len(ends) - 2
    for i in range(0, len(ends), 2):
        far, near = u64(min(i + 2 * AHEAD, last)), u64(min(i + AHEAD, last))
        for side in (u64(0), u64(1)):
            prefetch(base + u64(4) * u64(ends[far + side]))
            prefetch(base + u64(4) * u64(parents[u64(ends[near + side])]))
        a, b = u64(ends[i]), u64(ends[i + 1])
        above_a, above_b = u64(parents[a]), u64(parents[b])
        while above_a != above_b:
            a, b = (a, b) if above_a > above_b else (b, a)
            above_a, above_b = max(above_a, above_b), min(above_a, above_b)
            parents[a] = above_b
            # At a root this reads the link just made, which ends the loop.
            a, above_a = above_a, u64(parents[above_a])


@lean_kernel
def flatten(parents: Positions) -> None:
    for vertex in range(len(parents)):
        parents[vertex] = parents[u64(parents[vertex])]
