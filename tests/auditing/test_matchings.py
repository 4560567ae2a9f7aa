import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.optimize import linear_sum_assignment

from aether import (
    InputError,
    Partition,
    PremiseError,
    Ratio,
    audit_candidates,
    audit_clusters,
    audit_columns,
    audit_links,
)

RANKS = {"first": ["a", "b", "a", "a", None], "second": ["b", "a", None, "c", None]}
LISTS = [["a", "b"], ["b", "a"], ["a"], ["a", "c"], []]


@pytest.mark.parametrize(
    "candidates",
    [
        LISTS,
        RANKS,
        pd.DataFrame(RANKS),
        pl.DataFrame(RANKS),
        pa.table(RANKS),
        pl.Series(LISTS),
        np.array(list(RANKS.values())).T,
    ],
)
def test_candidates_in_any_form(candidates):
    result = audit_candidates(candidates)
    assert (result.error_floor, result.miss_floor, result.flagged.tolist()) == (1, 2, [0, 1, 2])
    assert "at least 1 of 4 candidate lists misses" in str(result)


def test_candidates_take_the_options_of_an_audit():
    assert audit_candidates(LISTS, capacity={"a": 2}).error_floor == 0
    assert audit_candidates(LISTS, by=[1, 2, 1, 1, 1]).error_floor == 0
    assert audit_candidates(LISTS, list("Axyzw")).error_floor == 3
    assert audit_candidates(LISTS, no_match="a").abstained == 2
    with pytest.raises(InputError, match="'ab' is not a list"):
        audit_candidates(["ab", "cd"])
    with pytest.raises(PremiseError):
        audit_candidates(LISTS, ["a", "b"])


def test_links_are_not_counted_once_for_each_side():
    result = audit_links(["a1", "a2", "a1", "a3"], ["b1", "b1", "b2", "b3"])
    assert (result.error_floor, result.flagged.tolist(), result.witness().tolist()) == (
        1,
        [0, 1, 2],
        [1, 2, 3],
    )
    assert "at least 1 of 4 links is false" in str(result)


def test_a_link_listed_twice_or_with_one_end_is_not_false():
    result = audit_links(["a", "a", "a", None], ["x", "x", "", "x"])
    assert (result.error_floor, result.answered, result.repeated, result.abstained) == (0, 1, 1, 2)


def test_each_side_of_the_links_has_its_capacity():
    left, right = [1, 1, 2], [1, 2, 2]
    assert audit_links(left, right, left_capacity=2).error_floor == 1
    assert audit_links(left, right, left_capacity=2, right_capacity={2: 2}).error_floor == 0
    assert audit_links(left, right, by=list("xyx")).error_floor == 0


def test_nothing_to_match():
    assert audit_links([], []).error_floor == audit_candidates([]).error_floor == 0
    assert audit_columns({"a": [], "b": []}).recovery_ceiling is None
    assert audit_candidates([[], None]).witness() == (None, None)


def test_uniqueness_is_declared_for_each_source():
    clusters, sources = Partition.from_edges(6, [(0, 1), (1, 2), (2, 3)]), list("aabbab")
    one, both = (audit_clusters(clusters, sources, unique=unique) for unique in ("a", ["a", "b"]))
    assert (one.error_floor, one.link_floor, one.flagged.tolist()) == (1, 1, [0, 1])
    assert (both.error_floor, both.link_floor, [group.by for group in both.groups]) == (2, 1, ["a", "b"])
    assert audit_clusters(list("xxxxyz"), sources, unique="a").flagged.tolist() == [0, 1]
    assert "at least 2 of 6 checked records" in str(both)


@pytest.mark.parametrize(("clusters", "unique"), [([1, 1], ["c"]), ([1, 1], []), (None, ["a"]), ([1], ["a"])])
def test_clusters_that_cannot_be_audited(clusters, unique):
    with pytest.raises(InputError):
        audit_clusters(clusters, ["a", "b"], unique=unique)


def test_columns_are_ranked_with_a_warning():
    result = audit_columns({"poor": list("aaaa"), "good": list("abcd"), "shy": ["a", "b", None, None]})
    assert (result.ranking, result.joint_floor, result.recovery_ceiling) == (("good", "shy", "poor"), 3, 1)
    assert result.audits["poor"].groups[0].rows == (0, 1, 2, 3)
    assert "A lower floor does not prove a better model" in str(result)
    assert audit_columns({"p": list("aabb"), "q": list("xxxy")}).recovery_ceiling == Ratio(3, 4)
    with pytest.raises(InputError, match="'q' has 1 values for 2 rows"):
        audit_columns({"p": [1, 2], "q": [1]})


@pytest.mark.parametrize("seed", range(30))
def test_the_joint_floor_agrees_with_an_assignment_solver(seed):
    rng = np.random.default_rng(seed)
    n, values, columns, capacity = 40, rng.integers(5, 40), rng.integers(2, 8), int(rng.integers(1, 4))
    answers = np.where(
        rng.random((columns, n)) < 0.5, rng.integers(0, values, n), rng.integers(0, values, (columns, n))
    )
    votes = np.repeat((answers[..., None] == np.arange(values)).sum(axis=0), capacity, axis=1)
    best = votes[linear_sum_assignment(votes, maximize=True)].sum()
    assert audit_columns(dict(enumerate(answers)), capacity=capacity).joint_floor == answers.size - best
