"""The laws of observations at one point, for any integer labels and weights.

Only the point passes through NumPy, and it is a constant, so CrossHair follows everything that varies.
"""

from aether import domains as d
from aether._learning.observations import Contradiction, observe, tally

ONE_POINT = d.Integers(0, 0)


def _seen(label: int | None):
    return observe(ONE_POINT, [] if label is None else [(0, label)])


def semilattice(a: int | None, b: int | None, c: int | None) -> bool:
    """post: _"""
    x, y, z = _seen(a), _seen(b), _seen(c)
    return x.join(x) == x and x.join(y) == y.join(x) and x.join(y).join(z) == x.join(y.join(z))


def contradiction(a: int, b: int, c: int | None) -> bool:
    """post: _"""
    both, z = _seen(a).join(_seen(b)), _seen(c)
    if a == b:
        return both == _seen(a)
    return all(isinstance(result, Contradiction) for result in (both, both.join(z), z.join(both)))


def monoid(a: int, b: int, c: int) -> bool:
    """
    pre: a >= 0 and b >= 0 and c >= 0
    post: _
    """
    x, y, z, total = (tally(ONE_POINT, [(0, "yes")], weights=[w]) for w in (a, b, c, a + b + c))
    return x + tally(ONE_POINT) == x and x + y == y + x and (x + y) + z == x + (y + z) == total
