"""The laws of observations at one point, for any integer labels and weights.

Only the point passes through NumPy, and it is a constant, so CrossHair follows everything that varies.
"""

from crosshair.enforce import NoEnforce

from aether import domains as d
from aether._learning.observations import Contradiction, observe, tally

ONE_POINT = d.Integers(0, 0)


def _seen(label: int | None):
    return observe(ONE_POINT, [] if label is None else [(0, label)])


def _join(x, y):
    """Its own contracts put labels in sets, which would fix them to one value each."""
    return NoEnforce(x.join)(y)


def semilattice(a: int | None, b: int | None, c: int | None) -> bool:
    """post: _"""
    x, y, z = _seen(a), _seen(b), _seen(c)
    return _join(x, x) == x and _join(x, y) == _join(y, x) and _join(_join(x, y), z) == _join(x, _join(y, z))


def contradiction(a: int, b: int, c: int | None) -> bool:
    """post: _"""
    both, z = _join(_seen(a), _seen(b)), _seen(c)
    if a == b:
        return both == _seen(a)
    return all(isinstance(result, Contradiction) for result in (both, _join(both, z), _join(z, both)))


def monoid(a: int, b: int, c: int) -> bool:
    """
    pre: a >= 0 and b >= 0 and c >= 0
    post: _
    """
    x, y, z, total = (tally(ONE_POINT, [(0, "yes")], weights=[w]) for w in (a, b, c, a + b + c))
    return x + tally(ONE_POINT) == x and x + y == y + x and (x + y) + z == x + (y + z) == total
