"""`resolve`: which pairs may be chosen, and what each is worth."""

import math
import re
import reprlib
from numbers import Real

import numpy as np

from aether._arrays import Mask
from aether._auditing import wording
from aether._auditing.buckets import Capacity, column_of
from aether._auditing.encoding import Equivalence, Normalizer
from aether._auditing.frames import NamedColumns
from aether._auditing.resolving.candidates import Candidates, End, read_candidates
from aether._auditing.resolving.graph import NO_RECORD, build_graph, number_records
from aether._auditing.resolving.resolution import Resolution
from aether._errors import InputError
from aether._orbits.arrays import Positions
from aether._orbits.columns import Values

_LARGEST = 1e290  # so that no sum overflows
_DISTANCE = re.compile(r"(?<![a-z])(dist(?![a-z])|cost(?![a-z]))|distance")
_FOR_DISTANCES = (
    "give max_distance (--max-distance), which may be inf; otherwise give min_score (--min-score)"
)


def resolve(
    left: Values,
    right: Values | NamedColumns,
    scores: Values | NamedColumns,
    *,
    left_capacity: Capacity = 1,
    right_capacity: Capacity = 1,
    by: Values | None = None,
    min_score: float | None = None,
    max_distance: float | None = None,
    skip_unscored: bool = False,
    no_match: object = (),
    normalize: Normalizer | None = None,
    exact: bool = False,
) -> Resolution:
    """Choose the candidate pairs of greatest total score, with each record in one pair at most.

    >>> fixed = resolve(["a", "a", "b"], ["x", "y", "x"], [0.9, 0.8, 0.7])
    >>> fixed.kept.tolist(), fixed.pairs, fixed.total
    ([1, 2], [('a', 'y'), ('b', 'x')], 1.5)

    Args:
        left, right, scores: One entry for each pair. Or `right` and `scores` have a row of candidates for
            each entry of `left`. Or `scores` is a matrix, and `left` and `right` name its rows and columns.
            The two sides are different sets, even where they use the same names.
        left_capacity, right_capacity: How many pairs a record may be in. A mapping gives it for each
            record, and 1 for those it leaves out.
        by: A label for each entry of `left`. Each group is resolved on its own.
        min_score: No pair that scores less is kept. Without it, a pair must score above 0. If it is
            negative, scores count from it; `-math.inf` keeps as many pairs as there can be.
        max_distance: Says that lower scores are better. A pair is worth what it falls short of this by;
            `math.inf` keeps as many pairs as there can be, at the least total distance.
        skip_unscored: Leave out the pairs whose score is missing, which are otherwise refused.
        no_match, normalize, exact: How IDs are compared, as in `audit`.

    Raises:
        InputError: An argument is malformed, a score is missing, or the scores look like distances.
    """
    candidates = read_candidates(left, right, scores)
    equivalence = Equivalence(exact=exact, normalize=normalize, no_match=no_match)
    labels = None if by is None else column_of(by, "by", len(candidates.left.ids.data))
    groups = None if labels is None else _groups(End(labels, candidates.left.rows))
    a = number_records(candidates.left, groups, equivalence, left_capacity)
    b = number_records(candidates.right, groups, equivalence, right_capacity)
    complete = (a.of_pair != NO_RECORD) & (b.of_pair != NO_RECORD)

    if min_score is None and max_distance is None:
        refuse_distances(getattr(scores, "name", None))
        _require_similarities(candidates, complete)
    least, zero, cut_off = _cut_off(min_score, max_distance)
    gains = candidates.scores if max_distance is None else -candidates.scores
    unscored = complete & np.isnan(gains)
    if not skip_unscored:
        _refuse(candidates, unscored, "no score", "give skip_unscored=True (--skip-unscored) to leave it out")
    eligible = complete & (gains >= least) & (gains > -np.inf)
    _refuse(candidates, eligible & (np.abs(gains) > _LARGEST), "an infinite or huge score", "give it less")

    from aether._auditing.resolving.assignment import assign

    graph = build_graph(a, b, np.flatnonzero(eligible).astype(np.int32), gains, zero)
    assignment = assign(graph)
    reasons = {cut_off: complete & ~eligible & ~unscored, "without a score": unscored}
    counts = [f"{np.count_nonzero(marks):,} {words}" for words, marks in reasons.items() if marks.any()]
    left_out = f"Left out: {' and '.join(counts)}." if counts else ""
    kept = np.sort(graph.pairs[assignment.kept])
    return Resolution(len(gains), kept, candidates, labels, a, graph, assignment, left_out)


def refuse_distances(name: object) -> None:
    """For scores that came without a cut-off: their name may show that lower is better."""
    if isinstance(name, str) and _DISTANCE.search(name.lower()):
        raise InputError(f"{name!r} sounds like a distance. If lower is better, {_FOR_DISTANCES}.")


def _require_similarities(candidates: Candidates, complete: Mask) -> None:
    scores = candidates.scores[complete]
    if candidates.worsen_upwards:
        raise InputError(f"In every row the scores rise with the rank. If lower is better, {_FOR_DISTANCES}.")
    if (np.isfinite(scores) & (scores < 0)).any() and not (scores > 0).any():
        raise InputError(
            "No score is above 0, so no pair would add to the total. For scores such as log-probabilities, "
            "give the least that you accept as min_score (--min-score), which may be -inf."
        )


def _cut_off(min_score: float | None, max_distance: float | None) -> tuple[float, float, str]:
    """The least gain that is kept, the gain that is worth nothing, and words for what falls short."""
    if min_score is not None and max_distance is not None:
        raise InputError("min_score is for similarities, and max_distance for distances; give one of them.")
    if max_distance is not None:
        most = _limit(max_distance, "max_distance", math.inf)
        return -most, -most, f"further apart than {most:g}"
    if min_score is not None:
        least = _limit(min_score, "min_score", -math.inf)
        return least, min(least, 0.0), f"scoring below {least:g}"
    return math.ulp(0.0), 0.0, "scoring 0 or less"


def _limit(value: object, name: str, endless: float) -> float:
    if isinstance(value, Real) and (value == endless or (value < _LARGEST and not value <= -_LARGEST)):
        return float(value)
    raise InputError(f"{name} is {reprlib.repr(value)}; give a number, or {endless} for no limit.")


def _groups(labels: End) -> Positions:
    groups = number_records(labels, None, Equivalence(exact=True), 1).of_pair
    if (groups == NO_RECORD).any():
        row = labels.rows[np.argmax(groups == NO_RECORD)]
        raise InputError(f"Row {row + 1:,}, counted from 1, is in no group; fill in its label.")
    return groups


def _refuse(candidates: Candidates, pairs: Mask, fault: str, remedy: str) -> None:
    if len(found := np.flatnonzero(pairs)):
        left, right = (wording.shown(end.take(found[:1])[0]) for end in (candidates.left, candidates.right))
        more = f", like {len(found) - 1:,} more" if len(found) > 1 else ""
        raise InputError(f"The pair of {left} and {right} has {fault}{more}; {remedy}.")
