"""The arithmetic that every audit shares, given counts alone."""

import numpy as np
import pytest

from aether import audit
from aether._auditing.floors import Floors, Totals, require_room
from aether._errors import InputError, PremiseError
from aether._orbits.grouping import COMPILE_FROM, fit_rows


@pytest.mark.parametrize("copies", [1, COMPILE_FROM // 4])
@pytest.mark.parametrize("dtype", [np.int8, np.int32])
def test_rows_fit_the_capacity_of_their_code(copies, dtype):
    codes = (np.repeat([0, 1, 2, 3], [4, 2, 3, 1]) + 5 * np.arange(copies)[:, None]).ravel().astype(np.int32)
    within, is_crowded = fit_rows(codes, np.tile(np.array([2, 2, 0, 127, 0], dtype), copies))
    assert (within, is_crowded.tolist()) == (5 * copies, [True, False, True, False, False] * copies)


def test_a_narrow_capacity_does_not_wrap_around():
    within, is_crowded = fit_rows(np.zeros(COMPILE_FROM, np.int32), np.array([127], np.int8))
    assert (within, is_crowded.tolist()) == (127, [True])


def test_totals_of_an_audit():
    result = audit([*"aaaabbcccd", None, ""], capacity={"a": 2, "b": 2, "c": 0, "d": 5}, duplicates=1)
    assert result._totals == Totals(n=12, answered=10, within=5, outside=3, flagged=7, duplicates=1)


def test_an_answer_outside_gold_lends_no_tolerance_to_another_group():
    assert audit(list("zaaa"), gold=list("abc"), by=[1, 2, 2, 2], duplicates=1).error_floor == 2


def test_floors_of_totals():
    floors = Floors(Totals(n=12, answered=10, within=5, outside=3, flagged=7, duplicates=1))
    assert (floors.n, floors.answered, floors.abstained, floors.error_floor) == (12, 10, 2, 4)
    assert (str(floors.precision_floor), str(floors.recall_floor)) == ("4/7", "4/7")
    assert repr(floors) == "Floors(n=12, error_floor=4)"


def test_impossible_totals_are_refused():
    with pytest.raises(InputError, match="No answers have the counts"):
        _ = Totals(n=2, answered=2, within=3, outside=0, flagged=0).error_floor


def test_gold_needs_room_for_every_answered_row():
    require_room(3, 3)
    require_room(3, 2, 1)
    require_room(0, 0)
    for counts in [(3, 2), (3, 1, 1), (1, 0, 5)]:
        with pytest.raises(PremiseError, match=f"{counts[0]} rows are answered, "):
            require_room(*counts)


def test_answers_are_all_outside_only_if_there_are_some():
    totals = (
        Totals(n=2, answered=k, within=k - o, outside=o, flagged=o) for k, o in [(0, 0), (1, 1), (2, 1)]
    )
    assert [each.all_outside for each in totals] == [False, True, False]
