"""The arithmetic that every audit shares, given counts alone."""

import numpy as np
import pytest

from aether import audit
from aether._auditing.floors import Floors, Totals, require_room
from aether._errors import InputError, PremiseError


def test_totals_of_blocks():
    sizes = np.array([4, 2, 3, 1])
    assert Totals.of_blocks(12, sizes, np.array([2, 2, 0, 5])) == Totals(
        n=12, answered=10, within=5, outside=3, flagged=7, duplicates=0
    )
    assert Totals.of_blocks(10, sizes, 2, 1) == Totals(
        n=10, answered=10, within=7, outside=0, flagged=7, duplicates=1
    )


def test_totals_past_32_bits():
    totals = Totals.of_blocks(2**32, np.array([2**31, 2**31]), np.array([2**31, 0]))
    assert totals == Totals(n=2**32, answered=2**32, within=2**31, outside=2**31, flagged=2**31)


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


def test_narrow_counts_of_very_many_rows_do_not_overflow():
    sizes = np.full(3, 2**31 - 1, np.int32)
    assert Totals.of_blocks(2**33, sizes, np.zeros(3, np.int32)).outside == 3 * (2**31 - 1)


def test_answers_are_all_outside_only_if_there_are_some():
    blocks = [([], []), ([1], [0]), ([1, 1], [0, 1])]
    found = [Totals.of_blocks(2, np.array(k, int), np.array(c, int)).all_outside for k, c in blocks]
    assert found == [False, True, False]
