"""The edges of what `Partition` accepts, and the types that it gives back."""

import numpy as np
import pytest

from aether import Partition, admissible_distinct
from aether._errors import InputError
from aether._orbits.arrays import MAX_ROWS
from aether._orbits.grouping import COMPILE_FROM
from aether._orbits.partition import edge_array, first_pairs


def test_an_error_names_the_argument():
    with pytest.raises(InputError, match=r"^values is 7"):
        Partition.from_map(7)
    with pytest.raises(InputError, match=r"^values is 7"):
        admissible_distinct(7, [1])
    with pytest.raises(InputError, match=r"^gold is 7"):
        admissible_distinct([1], 7)


def test_the_limit_on_vertices_is_inclusive():
    # The edges are read first, so the largest n is accepted without its memory being taken.
    with pytest.raises(InputError, match=r"^edges must be pairs"):
        Partition.from_edges(MAX_ROWS, [(0, 1, 2)])
    with pytest.raises(InputError, match=r"^n is"):
        Partition.from_edges(MAX_ROWS + 1, [(0, 1, 2)])


@pytest.mark.parametrize("shape", [(1,), (2,), (0, 3), (2, 3), (2, 2, 2)])
def test_an_array_of_edges_has_two_columns(shape):
    with pytest.raises(InputError, match="of shape"):
        Partition.from_edges(3, np.zeros(shape, int))


@pytest.mark.parametrize(
    ("edges", "k"),
    [([], 0), (np.array([]), 0), (np.zeros((0, 2)), 0), ([(0, 1), (1, 2)], 2), ([(0, 2**64)], 1)],
)
def test_edges_become_integer_pairs(edges, k):
    pairs = edge_array(edges)
    assert (pairs.shape, pairs.dtype.kind) == ((k, 2), "i")


@pytest.mark.parametrize("n", [4, COMPILE_FROM + 2])
def test_block_sizes_are_integers_with_and_without_the_kernel(n):
    sizes = Partition.from_map(np.arange(n) % (n - 1)).block_sizes
    assert (sizes.dtype.kind, sizes.tolist()) == ("i", [2, *[1] * (n - 2), 2])


def test_a_partition_equals_no_other_kind_of_value():
    assert Partition.from_map("aa") != [0, 0]


def test_pairs_are_compared_as_integers_even_where_their_bits_spell_nan():
    high = np.array([MAX_ROWS, MAX_ROWS], np.int32)
    assert first_pairs(high, high).tolist() == [0, 0]
