"""Every container, short and long, has to keep keys exactly."""

from datetime import date, datetime
from decimal import Decimal
from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from aether import InputError, Partition, audit
from aether._orbits.grouping import COMPILE_FROM
from aether._orbits.native import cpython, hashing, lists, texts

LONG = COMPILE_FROM + 17


def chunked(array):
    cuts = [0, 1, 1, len(array) // 3, len(array) // 3 + 1, len(array)]
    return pa.chunked_array([array[a:b] for a, b in pairwise(cuts)])


ANY = {
    "list": list,
    "tuple": tuple,
    "objects": lambda v: np.array(v, object),
    "arrow": pa.array,
    "arrow slice": lambda v: pa.array(v[:3] + v)[3:],
    "arrow chunks": lambda v: chunked(pa.array(v)),
    "arrow dictionary": lambda v: pa.array(v).dictionary_encode(),
    "pandas objects": lambda v: pd.Series(v, dtype=object, index=range(len(v), 0, -1)),
    "pandas nullable": lambda v: pd.Series(pd.array(v)),
    "pandas arrow": lambda v: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(v))),
    "polars": pl.Series,
    "polars chunks": lambda v: pl.concat([pl.Series(v)[:2], pl.Series(v)[2:]], rechunk=False),
}
TEXT = {
    "arrow large": lambda v: pa.array(v, pa.large_string()),
    "arrow views": lambda v: pa.array(v, pa.string_view()),
    "numpy StringDType": lambda v: np.array(v, np.dtypes.StringDType(na_object=None)),
    "polars categories": lambda v: pl.Series(v, dtype=pl.Categorical),
    "pandas python": lambda v: pd.Series(v, dtype="string[python]"),
}
# Each length that the kernels treat apart, with a change at each place in it.
WORDS = [f"{'x' * at}y{'x' * (size - at - 1)}" for size in range(1, 36) for at in range(size)]
WORDS += ["", "a", "a\0", "\0", "é", "e\u0301", "ψψ", "😀", "007", "7", None]


def expected(values):
    firsts = {}
    return [row if v is None else firsts.setdefault(v, row) for row, v in enumerate(values)]


def repeated(pool, n):
    return pool + [pool[i] for i in np.random.default_rng(0).integers(0, len(pool), n)]


def firsts(values):
    return Partition.from_map(values).representatives.tolist()


@pytest.mark.parametrize("n", [40, LONG])
@pytest.mark.parametrize("form", ANY | TEXT)
def test_text(form, n):
    values = repeated(WORDS, n)
    assert firsts((ANY | TEXT)[form](values)) == expected(values)


@pytest.mark.parametrize("n", [40, LONG])
@pytest.mark.parametrize("form", ANY)
@pytest.mark.parametrize(
    "pool", [[2**53, 2**53 + 1, 0, -1, -2, None], [b"a", b"a\0", b"", None], [True, False, None]]
)
def test_other_keys_beside_a_missing_value(pool, form, n):
    values = repeated(pool, n)
    assert firsts(ANY[form](values)) == expected(values)


@pytest.mark.parametrize("n", [40, LONG])
@pytest.mark.parametrize(
    "dtype", ["i1", "u2", ">i4", "u8", "f2", "f4", "f8", "c16", "?", "M8[ns]", "m8[s]", "U3", "S3"]
)
def test_numpy_types_and_strides(dtype, n):
    array = np.random.default_rng(1).integers(0, 100, 2 * n).astype(dtype)[::-2]
    assert firsts(array) == expected(array.tolist())


@pytest.mark.parametrize("n", [40, LONG])
@pytest.mark.parametrize("form", [list, np.array, pa.array, pd.Series, pl.Series])
def test_nan_equals_nothing_and_zeros_are_one_key(form, n):
    values = repeated([0.0, -0.0, float("nan"), 1e-320, float("inf")], n)
    assert firsts(form(values)) == expected([None if v != v else v for v in values])


@pytest.mark.parametrize(
    "form", [np.asarray, pa.array, pd.Series, pl.Series, list, lambda v: list(pd.Series(v))]
)
def test_times_keep_their_nanoseconds(form):
    assert firsts(form(np.array([1, 2, 1, "NaT", "NaT"], "M8[ns]"))) == [0, 1, 0, 3, 4]


def test_masks_and_categories_do_not_pass_through_floats():
    assert firsts(np.ma.array([2**53, 2**53 + 1, 5, 5, 5], mask=[0, 0, 1, 0, 0])) == [0, 1, 2, 3, 3]
    categories = pd.Categorical.from_codes([0, 1, -1, -1, 0], [2**53, 2**53 + 1])
    assert firsts(pd.Series(categories)) == firsts(categories) == [0, 1, 2, 3, 0]


@pytest.mark.parametrize("padding", [0, LONG])
@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        (1, True, False),
        (0.0, False, False),
        (np.True_, 1, False),
        ((1, "a"), (True, "a"), False),
        (frozenset([0]), frozenset([False]), False),
        (2**53 + 1, float(2**53), False),
        (np.int64(2**53), np.uint64(2**53 + 1), False),
        (-1, np.uint64(2**64 - 1), False),
        (0, 2**61 - 1, False),  # one Python hash
        ("1", 1, False),
        ("a", b"a", False),
        ("\ud800", "\ud801", False),
        (np.timedelta64(1, "ns"), 1, False),
        (pd.NA, pd.NA, False),
        (Decimal("NaN"),) * 2 + (False,),
        (1, 1.0, True),
        (np.True_, True, True),
        (np.int8(3), np.uint64(3), True),
        (np.str_("a"), "a", True),
        ((1, None), (1.0, None), True),
        (np.datetime64("2020-01-02"), date(2020, 1, 2), True),
        (np.datetime64("2020-01-02", "ns"), datetime(2020, 1, 2), True),
    ],
)
def test_mixed_python_values(a, b, same, padding):
    assert Partition.from_map([a, b] + ["pad"] * padding).representative(1) == (0 if same else 1)


@pytest.mark.parametrize(
    "form", [np.array, lambda v: v.astype(str), lambda v: pa.array(v).cast("str"), np.ndarray.tolist]
)
def test_keys_that_lose_their_place_several_times(form):
    keys = np.random.default_rng(2).integers(0, 60_000, 100_000) << 32
    keys[:40_000] = 7
    p = Partition.from_map(form(keys))
    assert p.representatives.tolist() == expected(keys.tolist())
    assert p.block_sizes.tolist() == np.bincount(p.representatives)[p.representatives].tolist()


@pytest.mark.parametrize("last", [7, 2**40])
def test_keys_that_are_sorted_up_to_the_last(last):
    keys = [*sorted(np.random.default_rng(3).integers(0, LONG, LONG).tolist()), last]
    assert firsts(np.array(keys)) == expected(keys)


@pytest.mark.parametrize(
    ("form", "pool"),
    [
        (list, [*WORDS, 1, 2.5]),
        (pa.array, WORDS),
        (pl.Series, WORDS),
        (np.array, WORDS[:-11]),
        (np.array, [1, 2, 3]),
    ],
)
def test_keys_are_compared_even_when_every_hash_is_equal(form, pool, monkeypatch):
    claim = hashing.words.claim_places

    def in_one_place(words, rows, is_all, seed, table, *rest):
        return claim(
            words if pool == [1, 2, 3] else words & np.uint64(0), rows, is_all, seed, table[:1], *rest
        )

    monkeypatch.setattr(hashing.words, "claim_places", in_one_place)
    monkeypatch.setattr(hashing.words, "first_of_few_words", lambda *_: False)
    monkeypatch.setattr(texts, "first_of_few_texts", lambda *_: False)
    values = repeated(pool, LONG)
    assert firsts(form(values)) == expected(values)


def test_a_change_at_any_byte_refutes_a_candidate():
    for size in range(1, 50):
        words = ["x" * size] + [f"{'x' * at}y{'x' * (size - at - 1)}" for at in range(size)]
        candidates, rows = np.zeros((2, size + 1), np.int32)
        text = hashing._TextRows(hashing.ArrowText(pa.chunked_array([words])))
        assert texts.refute_text(text.layout, candidates, rows) == size
        assert lists.refute_objects(np.uint64(id(words)), np.uint64(id(str)), candidates, rows) == size


def test_lists_are_grouped_on_an_interpreter_with_another_layout(monkeypatch):
    assert not cpython.holds(cpython.LAYOUT._replace(characters=cpython.LAYOUT.characters - 1))
    monkeypatch.setattr(cpython, "HOLDS", False)
    values = repeated(WORDS, LONG)
    assert firsts(values) == expected(values)


@pytest.mark.parametrize("form", [list, np.array, pa.array, pl.Series])
@pytest.mark.parametrize(
    ("a", "b"),
    [
        (" q", "q"),
        ("q\n", "q"),
        ("long enough to be read by words\x1f", "long enough to be read by words"),
        ("e\u0301", "é"),
        ("a longer cafe\u0301 by the river", "a longer café by the river"),
        ("\u2003q", "q"),
    ],
)
def test_a_long_audit_finds_the_one_value_to_trim(form, a, b):
    tidy = [f"k{i}" for i in range(LONG)]
    result = audit(form([*tidy, a, "", "", b]))
    assert (result.flagged.tolist(), result.abstained) == ([LONG, LONG + 3], 2)


@pytest.mark.parametrize("values", [[[1], [2]], np.ones((2, 2)), pd.DataFrame({"a": [1]}), {"a": 1}, 3, None])
def test_what_is_not_a_column_of_keys_is_an_error(values):
    with pytest.raises(InputError):
        Partition.from_map(values)


def test_null_arrow_scalars_in_a_list_do_not_collide():
    import pyarrow

    from aether import audit

    assert audit(list(pyarrow.array(["a", None, None, "a"]))).error_floor == 1
