"""What observations accept, refuse and give back. Their laws are in proofs/."""

import math

import numpy as np
import pytest

from aether import domains as d
from aether._errors import InputError
from aether._learning.observations import observe, tally

DIGIT = d.Integers(0, 9)


@pytest.mark.parametrize("collect", [observe, tally])
class TestBoth:
    def test_zero_and_a_missing_value_each_have_one_spelling(self, collect):
        spellings = [0.0, -0.0, None, math.nan, -math.nan]
        assert len(collect(d.Maybe(d.Reals()), [(x, "a") for x in spellings])) == 2

    def test_a_mapping_is_its_pairs(self, collect):
        assert collect(DIGIT, {1: "a", 2: "b"}) == collect(DIGIT, [(1, "a"), (2, "b")])

    def test_labels_come_back_as_python_values(self, collect):
        labels = {entry[0]: entry[1] for entry in collect(DIGIT, [(1, np.int64(7)), (2, None)])}
        assert labels == {1: 7, 2: None}
        assert type(labels[1]) is int

    @pytest.mark.parametrize("label", [math.nan, ["a"]])
    def test_a_label_must_be_hashable_and_equal_itself(self, collect, label):
        with pytest.raises(InputError, match="cannot be a label"):
            collect(DIGIT, [(1, label)])

    @pytest.mark.parametrize("pair", [1, (1, "a", 2)])
    def test_only_pairs_are_accepted(self, collect, pair):
        with pytest.raises(InputError, match="not a pair"):
            collect(DIGIT, [pair])

    def test_the_order_of_iteration_does_not_depend_on_arrival(self, collect):
        pairs = [(x, x % 3) for x in range(10)]
        assert list(collect(DIGIT, pairs)) == list(collect(DIGIT, pairs[::-1]))


def test_a_tally_lists_the_labels_of_a_point_in_one_order():
    labels = "qwertyuiop"
    assert [label for _, label, _ in tally(DIGIT, [(1, y) for y in labels])] == sorted(labels)
    assert {label for _, label, _ in tally(DIGIT, [(1, "a"), (1, 2), (1, None)])} == {"a", 2, None}


def test_a_contradiction_shows_both_labels():
    assert "'odd' and 'even'" in str(observe(DIGIT, [(3, "odd"), (3, "even")]))


def test_a_join_names_the_same_conflict_whatever_the_arrival():
    points = set()
    for shift in range(10):
        xs = [(x + shift) % 10 for x in range(10)]
        points.add(observe(DIGIT, dict.fromkeys(xs, "a")).join(observe(DIGIT, dict.fromkeys(xs, "b"))).point)
    assert points == {next(iter(observe(DIGIT, dict.fromkeys(range(10), "a"))))[0]}


def test_each_observation_of_a_set_has_weight_one():
    assert observe(DIGIT, [(1, "a"), (1, "a"), (2, "b")])._entries()[2] == [1, 1]


def test_domains_must_match():
    other = d.Integers(0, 8)
    with pytest.raises(InputError, match="different domains"):
        observe(DIGIT).join(observe(other))
    with pytest.raises(InputError, match="different domains"):
        tally(DIGIT) + tally(other)


@pytest.mark.parametrize("weight", [-1, math.inf, math.nan, "2", None])
def test_a_weight_must_be_a_finite_number_from_zero(weight):
    with pytest.raises(InputError, match="a weight is"):
        tally(DIGIT, [(1, "a")], weights=[weight])


def test_there_must_be_one_weight_for_each_pair():
    with pytest.raises(InputError, match="2 weights for 1 pairs"):
        tally(DIGIT, [(1, "a")], weights=[1, 1])
