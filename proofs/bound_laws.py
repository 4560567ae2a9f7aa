"""The tie between proofs and code: where the invariant holds, the real functions give true bounds."""

from aether import Ratio
from aether._orbits import bounds
from proofs.blocks import Counts, Loads


def _reaches(part: int, whole: int, floor: Ratio | None) -> bool:
    return floor is not None and Ratio(part, whole) >= floor


def error_floor(c: Counts) -> bool:
    """
    pre: all(c.invariant()) and c.n >= 1
    post: _
    """
    plain, sharp = bounds.orbit_error_bound(c.n, c.m), bounds.admissible_error_bound(c.n, c.m_star)
    return plain <= sharp <= c.wrong and _reaches(c.wrong, c.n, bounds.certified_error_floor(c.n, c.m))


def pooling(c: Counts) -> bool:
    """
    pre: all(c.invariant()) and c.m == 1
    post: _
    """
    return Ratio(c.recovered, c.n) <= bounds.pooling_recovery_bound(c.n)


def join_recovery(c: Counts) -> bool:
    """
    pre: all(c.invariant()) and c.n >= 1
    post: _
    """
    return Ratio(c.recovered, c.n) <= bounds.join_recovery_bound(c.n, c.m)


def precision(c: Counts) -> bool:
    """
    pre: all(c.invariant()) and c.s >= 1
    post: _
    """
    plain = bounds.certified_precision_bound(c.n, c.m, c.s)
    sharp = bounds.admissible_precision_bound(c.s, c.b_adm)
    return Ratio(1, 2) <= plain <= sharp <= Ratio(c.wrong_in_s, c.s)


def recall(c: Counts) -> bool:
    """
    pre: all(c.invariant()) and c.wrong >= 1
    post: _
    """
    return _reaches(c.wrong_in_s_star, c.wrong, bounds.recall_floor(c.n, c.m_star))


def exact_precision(c: Counts) -> bool:
    """
    pre: all(c.invariant()) and c.s_star >= 1
    post: _
    """
    errors = bounds.admissible_error_bound(c.n, c.m_star)
    return _reaches(c.wrong_in_s_star, c.s_star, bounds.flagged_precision_bound(errors, c.s_star))


def exact_recall(c: Counts) -> bool:
    """
    pre: all(c.invariant()) and c.wrong >= 1
    post: _
    """
    with_gold = bounds.flagged_recall_bound(bounds.admissible_error_bound(c.n, c.m_star), c.s_star, c.n)
    without = bounds.flagged_recall_bound(bounds.orbit_error_bound(c.n, c.m), c.s, c.n)
    return (
        _reaches(c.wrong_in_s_star, c.wrong, with_gold)
        and _reaches(c.wrong_in_s, c.wrong, without)
        and with_gold >= bounds.recall_floor(c.n, c.m_star)
    )


def abstention(c: Counts, outside: int) -> bool:
    """
    pre: all(c.invariant()) and 0 <= outside <= c.n - c.m_star and (c.m_star > 0 or outside == c.n)
    post: _
    """
    return c.n - c.m_star == bounds.capacity_error_bound(c.n, c.m_star, outside) <= c.wrong


def capacity(c: Loads, d: int) -> bool:
    """
    pre: all(c.invariant()) and c.duplicates <= d
    post: _
    """
    return bounds.capacity_error_bound(c.answered, c.within, c.outside, d) <= c.wrong_flagged <= c.wrong


def capacity_precision(c: Loads, d: int) -> bool:
    """
    pre: all(c.invariant()) and c.duplicates <= d and c.flagged >= 1
    post: _
    """
    errors = bounds.capacity_error_bound(c.answered, c.within, c.outside, d)
    return _reaches(c.wrong_flagged, c.flagged, bounds.flagged_precision_bound(errors, c.flagged))


def capacity_recall(c: Loads, d: int) -> bool:
    """
    pre: all(c.invariant()) and c.duplicates <= d and c.wrong >= 1
    post: _
    """
    errors = bounds.capacity_error_bound(c.answered, c.within, c.outside, d)
    floor = bounds.flagged_recall_bound(errors, c.flagged, c.answered)
    if errors == 0 and c.flagged == c.answered:
        return floor is None
    return _reaches(c.wrong_flagged, c.wrong, floor)


def ratio_order(a: int, b: int, p: int, q: int) -> bool:
    """
    pre: b >= 1 and q >= 1
    post: _
    """
    x, y, gap = Ratio(a, b), Ratio(p, q), a * q - p * b
    return (x < y, x <= y, x == y, x >= y, x > y) == (gap < 0, gap <= 0, gap == 0, gap >= 0, gap > 0)
