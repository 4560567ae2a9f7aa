"""Each kind of audit honours the options that it shares with `audit`."""

import pytest

from aether import audit, audit_candidates, audit_columns, audit_links
from aether._errors import InputError

FLOORS = {
    "answers": lambda xs, **options: audit(xs, **options).error_floor,
    "candidates": lambda xs, **options: audit_candidates([[x] for x in xs], **options).error_floor,
    "columns": lambda xs, **options: audit_columns({"only": xs}, **options).joint_floor,
    "left of links": lambda xs, **options: audit_links(xs, ["p", "q"], **options).error_floor,
    "right of links": lambda xs, **options: audit_links(["p", "q"], xs, **options).error_floor,
}


@pytest.mark.parametrize("floor", FLOORS.values(), ids=FLOORS)
class TestEveryAudit:
    @pytest.mark.parametrize(
        ("answers", "options", "without", "given"),
        [
            (["a", " a"], {"exact": True}, 1, 0),
            (["a", "A"], {"normalize": str.lower}, 0, 1),
            (["none", "none"], {"no_match": "none"}, 1, 0),
            (["a", "a"], {"by": [1, 2]}, 1, 0),
        ],
    )
    def test_an_option_changes_the_floor(self, floor, answers, options, without, given):
        assert (floor(answers), floor(answers, **options)) == (without, given)

    def test_by_needs_a_label_for_each_row(self, floor):
        with pytest.raises(InputError, match=r"^by has 3 values for 2 rows"):
            floor(["a", "b"], by=[1, 2, 3])


def test_links_need_both_ends():
    with pytest.raises(InputError, match=r"^right has 1 values? for 2 rows"):
        audit_links(["a", "b"], ["p"])


@pytest.mark.parametrize("capacity", [{"left_capacity": {"a": 0}}, {"right_capacity": {"p": 0}}])
def test_a_link_to_a_record_without_capacity_is_false(capacity):
    assert audit_links(["a"], ["p"], **capacity).error_floor == 1
