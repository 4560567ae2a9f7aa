"""`forbid=` keeps a column, a quantity or a category out of the rules, and leaves the rest in."""

import numpy as np
import pytest

from aether import InputError, Language, learn, learn_table, observe
from aether import domains as d

RANDOM = np.random.default_rng(0)
LOANS = {
    "debt": RANDOM.uniform(0, 90, 1_500).round(1),
    "income": RANDOM.uniform(10, 90, 1_500).round(1),
    "town": RANDOM.choice(["Oslo", "Rome", "Lima", "Pune", "Kyiv", "Bern", "Doha"], 1_500),
    "shop": [f"s{shop}" for shop in RANDOM.integers(0, 80, 1_500)],
    "id": np.arange(1_500),
}
IS_LATE = (LOANS["debt"] > LOANS["income"]) | np.isin(LOANS["town"], ["Rome", "Oslo"])


def conditions(labels, **options):
    return [c for rule in learn_table(LOANS, labels, **options).rules for c in rule.conditions]


def test_a_forbidden_column_is_not_read():
    rules = learn_table(LOANS, IS_LATE, forbid=["income", "id", "shop"])
    assert rules.columns == rules.domain.columns == ("debt", "town")
    assert learn_table(LOANS, IS_LATE, language=Language(forbid=["income", "shop"])).columns == rules.columns


@pytest.mark.parametrize("words", ["debt > income", "income <= debt", "debt / income"])
def test_a_forbidden_comparison_keeps_out_every_condition_on_its_two_columns(words):
    assert any(len(set(c.expression.slots())) == 2 for c in conditions(IS_LATE))
    found = conditions(IS_LATE, forbid=[words])
    assert all(len(set(c.expression.slots())) == 1 for c in found)
    assert {"debt", "income"} <= {c.feature.name for c in found}


@pytest.mark.parametrize(
    ("column", "kept", "gone"), [("town", ["Oslo"], "Rome"), ("shop", ["s11", "s22", "s33"], "s44")]
)
def test_a_forbidden_category_is_not_named_and_the_others_are(column, kept, gone):
    labels = np.isin(LOANS[column], [*kept, gone])
    assert gone in str(conditions(labels))
    found = str(conditions(labels, forbid=[f"{column} = {gone}"]))
    assert gone not in found
    assert column in found


def test_a_declared_domain_keeps_a_forbidden_field_with_its_parts_unread():
    domain = d.Record(user=d.Record(age=d.Integers(0, 9), staff=d.of(bool)), twin=d.Integers(0, 9))
    seen = observe(domain, [(((n, n >= 5), n), n >= 5) for n in range(10)])
    assert learn(seen).columns == ("user.staff",)
    assert learn(seen, language=Language(forbid=["user"])).columns == ("twin",)


@pytest.mark.parametrize(
    ("forbid", "message"),
    [
        (["incme"], "forbid has 'incme': nothing is called 'incme'; the nearest are 'income'"),
        (["debt > 5 and town = Rome"], "several conditions"),
        ([3], "give names of columns"),
    ],
)
def test_a_mistake_in_forbid_is_named(forbid, message):
    with pytest.raises(InputError, match=message):
        learn_table(LOANS, IS_LATE, forbid=forbid)


def test_with_every_quantity_forbidden_there_is_no_rule():
    assert learn_table({"debt": LOANS["debt"]}, IS_LATE, forbid=["debt > 5"]).rules == ()
