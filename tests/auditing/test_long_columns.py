"""Kernels make the keys of long columns, and have to agree with Python on each."""

import itertools

import numpy as np
import polars as pl
import pyarrow as pa
import pytest

from aether import audit
from aether._auditing.encoding import Equivalence, encode
from aether._orbits.columns import key_column
from aether._orbits.grouping import COMPILE_FROM

TEXTS = ["".join(parts) for n in range(5) for parts in itertools.product("01eKk .-+,é\x1c", repeat=n)]
TEXTS += ["2024-03-01T00:00Z", "2024-03-01", "2024-03-01 00:00z", "\u212a", "1_000", "1e3", "1000", "0x1"]
MODES = [Equivalence(), Equivalence(folds=True), Equivalence(exact=True)]


def with_text_under_a_null(texts):
    array = pa.array([text or "k" for text in texts])
    valid = pa.array([bool(text) for text in texts]).buffers()[1]
    return pa.Array.from_buffers(pa.string(), len(texts), [valid, *array.buffers()[1:]])


def blocks(keys, nothing):
    firsts = {nothing: None}
    return [firsts.setdefault(key, row) for row, key in enumerate(keys)]


@pytest.mark.parametrize("equivalence", MODES)
@pytest.mark.parametrize("forms", [(list, np.array), (with_text_under_a_null, pl.Series)])
def test_codes_are_equal_exactly_when_keys_are(equivalence, forms):
    assert len(TEXTS) > COMPILE_FROM
    halves = TEXTS[:1000] + TEXTS[::2], TEXTS[1::2]
    columns = [key_column(form(half), "") for form, half in zip(forms, halves, strict=True)]
    codes = np.concatenate([each.codes for each in encode(equivalence, columns)])
    assert blocks(codes.tolist(), 0) == blocks(map(equivalence.key, itertools.chain(*halves)), None)


@pytest.mark.parametrize("exact", [False, True])
def test_text_of_another_class_meets_its_gold_value(exact):
    gold = [f"k{i}" for i in range(COMPILE_FROM)] + ["é", 7]
    result = audit([np.str_("k1"), pa.scalar("k2"), "é", 7.0, None, b"k3"], gold, exact=exact)
    assert (result.flagged.tolist(), result.abstained) == ([5], 1)


def test_a_no_match_word_is_folded_among_many_answers():
    answers = [f"k{i}" for i in range(COMPILE_FROM)] + ["K1", "None.", "NONE", "NONE"]
    result = audit(answers, no_match="none")
    assert (result.error_floor, result.abstained) == (0, 3)
