"""The two counts that the sharpened bounds read from a gold set."""

import numpy as np

from aether._orbits.arrays import Counts, positions
from aether._orbits.columns import Values, key_column, values_of
from aether._orbits.keys import first_equal, is_missing


def _admissible_block_sizes(values: Values, gold: Values) -> Counts | None:
    answers = values_of(key_column(values, "values"))
    entries = [entry for entry in values_of(key_column(gold, "gold")) if not is_missing(entry)]
    firsts = first_equal(entries + answers)
    if np.count_nonzero(firsts[: len(entries)] == positions(len(entries))) < len(answers):
        return None
    matched = firsts[len(entries) :]
    return np.bincount(matched[matched < len(entries)])


def admissible_distinct(values: Values, gold: Values) -> int | None:
    """m*: how many distinct values are in `gold`, compared exactly.

    None if `gold` has fewer distinct values than there are rows, so that no truth is one-to-one.

    >>> admissible_distinct(["a", "a", "z"], ["a", "b", "c"]), admissible_distinct(["a", "a"], ["a", "a"])
    (1, None)
    """
    sizes = _admissible_block_sizes(values, gold)
    return None if sizes is None else int(np.count_nonzero(sizes))


def admissible_collapsed_blocks(values: Values, gold: Values) -> int | None:
    """b_adm: how many repeated values are in `gold`. None when `admissible_distinct` is.

    >>> admissible_collapsed_blocks(["a", "a", "z", "z"], ["a", "b", "c", "d"])
    1
    """
    sizes = _admissible_block_sizes(values, gold)
    return None if sizes is None else int(np.count_nonzero(sizes > 1))
