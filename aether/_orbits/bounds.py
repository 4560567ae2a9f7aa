"""What the counts of a partition prove about a map, whatever the truth is.

Of n rows, those with the same answer form a block: m blocks, m* of them with an answer in the gold set.
A function returns None exactly when no input has the given counts, or when its rate would be 0 out of 0.

The `post:` lines are contracts on the result `_`, which CrossHair confirms over unbounded integers. It is
unsound through NumPy and compiled code, so nothing here may call either. The bounds are from T. Sharma,
*Caustic*, doi:10.5281/zenodo.21997746.
"""

from aether._orbits.ratio import Ratio


def orbit_error_bound(n: int, m: int) -> int | None:
    """The fewest wrong answers among n rows with m distinct answers, if the truth is one-to-one.

    >>> orbit_error_bound(10, 7), orbit_error_bound(10, 11)
    (3, None)

    post: (_ is None) == (not 1 <= m <= n)
    post: _ is None or _ + m == n
    """
    return admissible_error_bound(n, m) if m >= 1 else None


def admissible_error_bound(n: int, m_star: int) -> int | None:
    """The fewest wrong answers among n rows, when m_star of the distinct answers are in the gold set.

    >>> admissible_error_bound(10, 0), admissible_error_bound(0, 0)
    (10, None)

    post: (_ is None) == (n < 1 or not 0 <= m_star <= n)
    post: _ is None or _ + m_star == n
    """
    return n - m_star if n >= 1 and 0 <= m_star <= n else None


def certified_error_floor(n: int, m: int) -> Ratio | None:
    """The lowest error rate of n rows with m distinct answers.

    >>> print(certified_error_floor(10, 7), certified_error_floor(10, 0))
    3/10 None

    post: (_ is None) == (not 1 <= m <= n)
    post: _ is None or (_.numerator, _.denominator) == (n - m, n)
    """
    errors = orbit_error_bound(n, m)
    return None if errors is None else Ratio(errors, n)


def pooling_recovery_bound(k: int) -> Ratio | None:
    """The largest share of one block of k rows that any decoder can tell from their common answer.

    For a whole map the ceiling is `join_recovery_bound(n, m)`, and not this bound on its largest block.

    >>> print(pooling_recovery_bound(4), pooling_recovery_bound(0))
    1/4 None

    post: (_ is None) == (k < 1)
    post: _ is None or (_.numerator, _.denominator) == (1, k)
    """
    return join_recovery_bound(k, 1)


def join_recovery_bound(n: int, m_join: int) -> Ratio | None:
    """The largest share of n rows that any decoder can tell from maps whose join has m_join blocks.

    >>> print(join_recovery_bound(10, 8), join_recovery_bound(10, 11))
    8/10 None

    post: (_ is None) == (not 1 <= m_join <= n)
    post: _ is None or (_.numerator, _.denominator) == (m_join, n)
    """
    return Ratio(m_join, n) if 1 <= m_join <= n else None


def certified_precision_bound(n: int, m: int, flagged: int) -> Ratio | None:
    """The lowest share of wrong answers among the `flagged` rows, those that share their answer.

    Nine answers for ten rows flag exactly two, so any other count is refused:

    >>> print(certified_precision_bound(10, 9, 2), certified_precision_bound(10, 9, 1))
    1/2 None

    post: (_ is None) == (not n - m < flagged <= min(n, 2 * (n - m)))
    post: _ is None or (_.numerator, _.denominator) == (n - m, flagged)
    """
    collapsed_blocks = flagged - (n - m)
    if collapsed_blocks < 1 or flagged > n:
        return None
    return admissible_precision_bound(flagged, collapsed_blocks)


def admissible_precision_bound(flagged: int, b_adm: int) -> Ratio | None:
    """The lowest share of wrong answers among the `flagged` rows, when b_adm of their blocks are in gold.

    >>> print(admissible_precision_bound(7, 2), admissible_precision_bound(1, 0))
    5/7 None

    post: (_ is None) == (flagged < 2 or not 0 <= 2 * b_adm <= flagged)
    post: _ is None or (_.numerator, _.denominator) == (flagged - b_adm, flagged)
    """
    return Ratio(flagged - b_adm, flagged) if flagged >= 2 and 0 <= 2 * b_adm <= flagged else None


def recall_floor(n: int, m_star: int) -> Ratio | None:
    """A floor on the share of all wrong answers that are repeated or outside gold, if any is wrong.

    `flagged_recall_bound` is sharper when a repeated answer is in gold.

    >>> print(recall_floor(10, 6), recall_floor(10, 11))
    4/10 None

    post: (_ is None) == (n < 1 or not 0 <= m_star <= n)
    post: _ is None or (_.numerator, _.denominator) == (n - m_star, n)
    """
    errors = admissible_error_bound(n, m_star)
    return None if errors is None else Ratio(errors, n)


def _can_fill(inside: int, within: int) -> bool:
    """Whether just `within` of `inside` rows can fit their answers' positive capacities.

    post: _ == (0 <= min(1, inside) <= within <= inside)
    """
    return inside == within == 0 or 1 <= within <= inside


def capacity_error_bound(answered: int, within: int, outside: int = 0, duplicates: int = 0) -> int | None:
    """The fewest wrong answers when k_v rows answer v, and v may be right for c_v rows.

    `answered` is Σ k_v, so abstentions are left out. `within` is Σ min(k_v, c_v), which is m or m* when no
    capacity exceeds one. `outside` counts the rows whose answer has capacity 0. The truth may exceed the
    positive capacities by `duplicates` rows in all, which excuses no row outside.

    >>> capacity_error_bound(10, 6), capacity_error_bound(10, 6, outside=3, duplicates=2)
    (4, 3)
    >>> print(capacity_error_bound(10, 0, outside=9))  # the tenth row would be within its capacity
    None

    post: (_ is None) == (not _can_fill(answered - outside, within) or outside < 0 or duplicates < 0)
    post: _ is None or _ == max(outside, answered - within - duplicates)
    """
    inside = answered - outside
    if outside < 0 or duplicates < 0 or not _can_fill(inside, within):
        return None
    return outside + max(0, inside - within - duplicates)


def _can_flag(errors: int, flagged: int) -> bool:
    """Whether `flagged` rows can have this error floor. A row flagged alone is outside gold, and so is wrong.

    post: _ == (errors == 1 if flagged == 1 else 0 <= errors <= flagged)
    """
    return 0 <= errors <= flagged and (errors, flagged) != (0, 1)


def flagged_precision_bound(errors: int, flagged: int) -> Ratio | None:
    """The lowest share of wrong answers among the `flagged` rows, those with k_v > c_v.

    `errors` is their `capacity_error_bound`. With gold and no capacity above one this is L / (L + b_adm),
    where L = n − m*.

    >>> print(flagged_precision_bound(4, 6), flagged_precision_bound(0, 0))
    4/6 None

    post: (_ is None) == (not 0 <= errors <= flagged or (errors == 0 and flagged < 2))
    post: _ is None or (_.numerator, _.denominator) == (errors, flagged)
    """
    return Ratio(errors, flagged) if flagged > 0 and _can_flag(errors, flagged) else None


def flagged_recall_bound(errors: int, flagged: int, answered: int) -> Ratio | None:
    """A floor on the share of all wrong answers that lie in the `flagged` rows, if any is wrong.

    The worst truth has just `errors` wrong among the flagged rows, and every other answered row wrong.
    With no capacity above one this is L / (n − b_adm), or (n − m) / (n − b) without gold. Some truth attains
    it, unless capacities, duplicates or a lone row leave the gold set too few ways to be wrong.

    >>> print(flagged_recall_bound(4, 6, 10), flagged_recall_bound(4, 6, 5))
    4/8 None

    post: (_ is None) == (not 0 <= errors <= flagged <= answered or errors == 0 and flagged in (1, answered))
    post: _ is None or _.numerator == errors
    post: _ is None or _.denominator == errors + answered - flagged
    """
    most_wrong = errors + answered - flagged
    if flagged > answered or most_wrong == 0 or not _can_flag(errors, flagged):
        return None
    return Ratio(errors, most_wrong)
