import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from aether import InputError, PremiseError, Ratio, audit
from aether._auditing.floors import Totals
from aether._auditing.folding import fold, trim


@pytest.mark.parametrize(
    "answers",
    [[0, False, 1, True], ["a", "a\0"], [b"a", b"a\0"], [2**53, 2**53 + 1, None], ["007", "7"], ["Us", "US"]],
)
def test_different_answers_never_collide(answers):
    result = audit(answers)
    assert (result.error_floor, result.groups, result.precision_floor, result.recall_floor) == (
        0,
        (),
        None,
        None,
    )


def test_signed_answers_meet_unsigned_gold_exactly():
    result = audit(np.array([2**53, 2**53 + 1, -1]), np.array([2**53 + 1, 5, 2**64 - 1], np.uint64))
    assert result.outside.tolist() == [0, 2]


@pytest.mark.parametrize("form", [list, np.array, pd.Series, pl.Series, pa.array])
@pytest.mark.parametrize("gold", [list, np.array, set, iter])
def test_numbers_in_any_container(form, gold):
    result = audit(form([1.0, 1.0, 9.0, np.nan, np.nan]), gold([1.0, 2, 3, 4, 5]))
    assert (result.error_floor, result.abstained, result.outside.tolist()) == (2, 2, [2])


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("nothing", [None, float("nan"), pd.NA, pd.NaT, "", " \t", b"", "no match"])
def test_abstentions_are_counted_apart(nothing, exact):
    result = audit(["a", nothing, nothing, "a"], no_match="no match", exact=exact)
    assert (result.n, result.answered, result.abstained, result.error_floor) == (4, 2, 2, 1)
    assert (result.flagged.tolist(), result.abstentions.tolist()) == ([0, 3], [1, 2])
    assert result.collision.tolist() == [1 / 3, 0, 0, 1 / 3]


def test_no_match_words_are_folded_and_keep_their_type():
    assert audit(["Unknown.", "Unknown.", -1, -1, True], no_match=["unknown", -1, 1]).abstained == 4
    assert audit(["a", "b", "none"], ["a", "none", "none"], no_match="none").error_floor == 1


@pytest.mark.parametrize("answers", [[], [None, ""]])
def test_nothing_to_audit(answers):
    for result in (audit(answers), audit(answers, gold=["a"]), audit(answers, by=answers)):
        assert (result.error_floor, result.groups, result.witness()) == (0, (), (None,) * len(answers))
        assert "No error is proved" in str(result)


def test_floors_and_groups():
    result = audit(["b", "a", "a", "b", "a", "z", "c"], gold=["a", "b", "c", "d", "e", "f", "g"])
    assert (result.error_floor, result.precision_floor, result.recall_floor) == (4, Ratio(4, 6), Ratio(4, 5))
    assert [(g.value, g.rows, g.capacity) for g in result.groups] == [("a", (1, 2, 4), 1), ("b", (0, 3), 1)]


def test_text_is_folded_only_with_gold():
    answers, gold = [" Bogota.", "BOGOTÁ", "«Kabul»"], ["Bogotá", "Kabul", "Oslo"]
    assert [audit(answers).error_floor, audit(answers, gold).error_floor] == [0, 1]
    assert audit(answers, gold, exact=True).error_floor == 3
    assert [audit(["é ", "e\u0301"], exact=exact).error_floor for exact in (False, True)] == [1, 0]


def test_gold_values_that_fold_together_add_their_capacities():
    assert audit(["Co", "CO"], ["Co", "CO"]).error_floor == 0
    assert audit(["-5", "5", "?"], ["5", "-5", "?"]).error_floor == 0
    assert audit(["Co"] * 6, ["Co", "CO", "H"], {"Co": 3, "CO": 2}).error_floor == 1


def test_folding_never_separates_what_trimming_joins():
    for point in [*range(0x3000), *range(0xF900, 0xFB50), 0x1F600]:
        for text in (chr(point), f" A{chr(point)}.\n", f"{chr(point)}\u0345\u0301"):
            assert fold(text) == fold(trim(text))
            assert bool(fold(text)) == bool(trim(text))


def test_a_normaliser_sees_answers_and_gold():
    assert audit([1, "1", "2"], ["1", "2", 3], normalize=str).error_floor == 1
    assert audit(["x", "y", None], normalize=lambda text: None).abstained == 3


def test_capacities_and_duplicates():
    answers = ["a"] * 4 + ["b"] * 2
    assert [audit(answers, capacity=c).error_floor for c in (2, {"a": 3}, {"b": 0}, 10**30)] == [2, 2, 5, 0]
    assert [audit(answers, duplicates=d).error_floor for d in (1, 9)] == [3, 0]
    assert audit(answers, list("aacdef"), duplicates=9).error_floor == 2
    assert audit(answers, list("ab"), capacity=3).error_floor == 1


def test_groups_are_audited_on_their_own():
    answers, by = [1, 1, 1, 1, 1, 1], ["x", "x", "y", "X", None, None]
    assert [(g.by, g.rows) for g in audit(answers, by=by).groups] == [("x", (0, 1))]
    assert audit([1, 1, 1, 2], by=list("xxxy"), duplicates=1).error_floor == 1
    assert audit([1, 2, 1], [1, 2], by=list("xxy")).error_floor == 0
    assert audit([1, 2, 1], {"x": [1, 2], "y": [2]}, by=list("xxy")).outside.tolist() == [2]


def test_suggestions_follow_scores_within_capacity():
    result = audit(list("aaabbzzc"), list("aabcdefg"))
    assert result.suggest([1, 3, 2, None, -5, 9, 9, 9]).tolist() == [1, 2, 4]
    assert result.suggest([0] * 8).tolist() == [0, 1, 3]
    with pytest.raises(InputError, match="not a number"):
        result.suggest(list("12345678"))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"gold": ["a", "b"]}, "right answers for 2 rows, but 3"),
        ({"gold": []}, "for 0 rows"),
        ({"gold": ["a", "b", None]}, "blank in 1 of 3"),
        ({"gold": ["a", "c", None], "capacity": 2}, "blank"),
        ({"gold": {"x": ["a", "b"]}, "by": list("xxy")}, "in the group 'y'"),
        ({"entities": ["p", "q", " p"]}, "' p' is in more than one row"),
    ],
)
def test_a_premise_that_is_visibly_false_is_refused(arguments, words):
    with pytest.raises(PremiseError, match=words):
        audit(["a", "a", "b"], **arguments)


def test_an_entity_may_return_in_another_group():
    assert audit(["a", "a"], entities=["p", "p"], by=[1, 2]).error_floor == 0


@pytest.mark.parametrize(
    ("answers", "arguments", "words"),
    [
        ([1, 2], {"gold": ["a", "b"]}, "1 is a number, but 'a' in gold is text"),
        (np.array(["1", "2"]), {"gold": np.array([1, 2])}, "'1' is text, but 1 in gold is a number"),
        (["x", 2], {"gold": ["x", "2"]}, "2 is a number, but '2' in gold is text"),
        ([b"a"], {"gold": ["a"]}, "bytes"),
        ([True], {"gold": [1]}, "boolean"),
        ([1, 1], {"capacity": {"1": 2}}, "in capacity is text"),
        (["a"], {"gold": ["a"], "capacity": {"b": 2}}, "'b', which is not in gold"),
        ("model", {}, "not a column's name"),
        (["a"], {"gold": "truth"}, "not a column's name"),
        (["a"], {"gold": {"row": "a"}}, "pass its values"),
        (["a"], {"by": [1, 2]}, "2 values for 1 rows"),
        (["a"], {"capacity": 0}, "at least 1"),
        (["a"], {"capacity": {"a": 1.5}}, "capacity of 'a'"),
        (["a"], {"duplicates": -1}, "at least 0"),
        (["a"], {"normalize": str, "exact": True}, "one of them"),
    ],
)
def test_bad_input_names_its_cause(answers, arguments, words):
    with pytest.raises(InputError, match=words):
        audit(answers, **arguments)


def test_the_report_says_what_is_and_is_not_proved():
    text = str(audit(["\x1b[2Jx", "\x1b[2Jx", "b", "b", "b", "z", None], list("abcdefg")))
    assert "at least 5 of 6 answers are wrong (83.3%)" in text
    assert text.index("'b'") < text.index(r"'\x1b[2Jx'") < text.index("once each: 'z'")
    assert "Assumed:" in text and "Not proved:" in text and "\x1b" not in text
    assert "(66.6%)" in str(audit([1, 1, 1]))  # never rounded up
    assert "No answer at all is in the gold set" in str(audit(["x"], ["a"]))
    assert "1 more group" in audit([1, 1, 2, 2]).report(top=1)


@pytest.mark.parametrize("form", [list, np.array, pd.Series, pl.Series])
def test_an_audit_is_a_value_that_its_input_cannot_change(form):
    answers = form([5, 5, 6])
    result = audit(answers)
    answers[0] = 7
    restored = pickle.loads(pickle.dumps(result))
    assert len({result, restored, audit([5, 5, 6]), audit([5, 6, 6])}) == 2
    assert result.groups[0].value == restored.groups[0].value == 5
    assert not restored.flagged.flags.writeable


def test_totals_need_no_answers():
    huge = Totals(n=2**40, answered=2**40, within=2, outside=0, flagged=2**40)
    assert (huge.error_floor, huge.flagged) == (2**40 - 2, 2**40)
    with pytest.raises(InputError, match="No answers have the counts"):
        _ = Totals(n=3, answered=3, within=4, outside=0, flagged=0).error_floor


def test_a_short_audit_loads_no_compiler():
    script = """
import sys, aether
answers = [f"city {i // 2}" for i in range(200)]
result = aether.audit(answers, [f"City {i}" for i in range(200)])
print(result.error_floor, len(result.witness()), bool(str(result)))
print(aether.Partition.from_map(answers).largest)
print(*{"numba", "llvmlite", "scipy", "pandas"} & set(sys.modules))
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout.split() == ["100", "200", "True", "2"]


def test_blanks_in_gold_are_harmless_once_it_has_an_entry_for_every_row():
    assert audit(["a", "a"], gold=["a", "b", None]).error_floor == 1
    with pytest.raises(ValueError, match="blank in 1 of 2"):
        audit(["a", None], gold=["a", None])
