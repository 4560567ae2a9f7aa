"""What is printed can be read back, with a person's changes, and nothing in it is ever run."""

import contextlib
import random

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, assume, given, settings
from hypothesis import strategies as st

from aether import Certificate, InputError, Language, Rule, learn_table, refit, strategies
from aether import domains as d
from aether._language.constructions.quantifiers import Quantified
from aether._language.evaluator import Evaluator
from aether._language.language import DEFAULT_LANGUAGE, families
from aether._language.points import names_a_point, point_condition
from aether._language.reading.conditions import ConditionParser
from aether._search.fitting import Fit
from aether._search.rows import canonical_rows
from aether._search.task import Task
from aether.domains._base import encode
from aether.domains._trees.branching import Branching
from tests.nested import Circle, Query, Square, Term
from tests.worlds import WORLDS, conditions_on


@pytest.mark.parametrize("world", WORLDS)
def test_every_kind_of_condition_is_read_from_its_words_alone(world):
    domain, draw = WORLDS[world], random.Random(0)
    points, parser = encode(domain, domain.sample(200, seed=1)), ConditionParser(domain, DEFAULT_LANGUAGE, "")
    found = [tests for _, tests in conditions_on(domain, domain.sample(200)) if tests]
    chosen = [draw.choice(tests) for tests in draw.sample(found, min(len(found), 150))]
    evaluate = Evaluator(points)
    # What only a sample proposes is built from its operations, and priced by the length of its words.
    is_listed = all(
        isinstance(f, Quantified) or not f.proposed for _, f in families(domain, DEFAULT_LANGUAGE)
    )
    for condition in [*chosen, *(point_condition(domain, points.point(at)) for at in range(5))]:
        [read] = parser.conjunction(condition.text)
        assert read.text == condition.text
        assert (read._holds(evaluate) == condition._holds(evaluate)).all(), condition.text
        assert not is_listed or read.bits == pytest.approx(condition.bits), condition.text


PROPOSING = {
    "class": d.of(Term),
    "grammar": Query,
    "json": d.Json(),
    "union": d.of(Circle | Square),
    "dict": d.DictOf(d.Text(), d.Integers(0, 9), max_size=2),
    "amounts": d.Record(price=d.Decimals(), wait=d.Durations()),
    "texts": d.Record(name=d.Text(), raw=d.Bytes(), size=d.Integers(0, 9)),
    "pairs": d.Vector(d.Nominal([(1, "g"), (2, "h, i"), "(j"]), 2),
    "words": d.ListOf(d.Text(), max_size=3),
}


@pytest.mark.parametrize("world", PROPOSING)
def test_conditions_that_observations_suggest_are_read_without_them(world):
    domain = PROPOSING[world]
    values = domain.sample(40)
    points = encode(domain, values)
    rows = canonical_rows(points, np.array([len(repr(value)) % 2 for value in values]), np.ones(40))
    vocabulary = Fit.of(Task(domain=domain, labels=(0, 1), exact=True), rows).vocabulary
    chosen = list(map(vocabulary.spelt, random.Random(0).choices(range(2 * len(vocabulary.atoms)), k=60)))
    if world not in ("class", "json"):
        chosen += [point_condition(domain, points.point(at)) for at in range(5)]
    parser, evaluate = (
        ConditionParser(domain, DEFAULT_LANGUAGE, " ".join(map(str, chosen))),
        Evaluator(points),
    )
    for condition in chosen:
        [read] = parser.conjunction(condition.text)
        assert read.text == condition.text
        assert (read._holds(evaluate) == condition._holds(evaluate)).all(), condition.text


def test_a_named_tree_is_kept_by_its_own_rules_and_never_guessed():
    domain = d.Json()
    rules = Certificate(domain, (0, 1), 0, (Rule((point_condition(domain, encode(domain, [{"b": 2}])),), 1),))
    assert rules.edited(str(rules)) == rules
    with pytest.raises(InputError, match="test its parts instead"):
        Certificate.from_text(str(rules), domain)


@settings(
    max_examples=60,
    deadline=None,
    derandomize=True,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(st.data())
def test_printing_then_reading_gives_the_same_rules(data):
    domain = data.draw(strategies.domains())
    rules = data.draw(strategies.certificates(domain, ["yes", "a, b", "if x then y", 7, None]))
    assert rules.edited(str(rules)) == rules
    named = any(names_a_point(domain, [condition]) for rule in rules.rules for condition in rule.conditions)
    # A named tree is refused without its rules, as the test above shows.
    assume(not (named and any(isinstance(slot.scalar, Branching) for slot in domain.slots)))
    read = Certificate.from_text(str(rules), domain, labels=rules.labels)
    assert list(map(str, read.rules)) == list(map(str, rules.rules))
    assert read.predict(values := domain.sample(50)) == rules.predict(values)


RANDOM = np.random.default_rng(0)
LOANS = {
    "age": RANDOM.integers(18, 80, 500),
    "debt": RANDOM.uniform(0, 90, 500).round(2),
    "net income": RANDOM.uniform(10, 90, 500).round(2),
    "home town": RANDOM.choice(["Oslo", "Rome", "Salt and Pepper", "a, b"], 500),
    "owner": RANDOM.random(500) < 0.5,
    "opened": np.datetime64("2024-01-01") + RANDOM.integers(0, 300, 500),
}
AGE, DEBT, INCOME, TOWN, OWNER, OPENED = LOANS.values()
LATE = np.where((DEBT > 47.3) & ~OWNER, "late", "repaid")


@pytest.fixture(scope="module")
def rules():
    return learn_table(LOANS, LATE)


WRITTEN = {
    "debt > 50": DEBT > 50,
    "age>=30 and not owner": (AGE >= 30) & ~OWNER,
    "age > 49.5 and (owner)": (AGE > 49.5) & OWNER,
    "owner == False": ~OWNER,
    "home town = 'Salt and Pepper' and age != 40": (TOWN == "Salt and Pepper") & (AGE != 40),
    "'home town' not in {Oslo,'a, b'}": ~np.isin(TOWN, ["Oslo", "a, b"]),
    "age in {20, 30, 40}": np.isin(AGE, [20, 30, 40]),
    "net income < debt": INCOME < DEBT,
    "debt / net income >= 1.5": DEBT / INCOME >= 1.5,
    "debt - age + net income > 60": DEBT - AGE + INCOME > 60,
    "debt - (age + net income) > -20": DEBT - (AGE + INCOME) > -20,
    "debt > 2*net income - age": DEBT > 2 * INCOME - AGE,
    "age mod 10 = 0": AGE % 10 == 0,
    "|debt - age| < 5": abs(DEBT - AGE) < 5,
    "max({debt, net income}) < 40": np.maximum(DEBT, INCOME) < 40,
    "opened >= 2024-06-01": np.datetime64("2024-06-01") <= OPENED,
    "weekday(opened) in {Sat, Sun}": ~np.is_busday(OPENED),
    "age is not missing and debt < 1e1": DEBT < 10,
}


@pytest.mark.parametrize("written", WRITTEN)
def test_a_condition_means_what_its_writer_meant(rules, written):
    edited = rules.edited(f"if {written} then late\notherwise repaid")
    expected = np.where(WRITTEN[written], "late", "repaid").tolist()
    assert edited.predict(LOANS) == Certificate.from_json(edited.to_json()).predict(LOANS) == expected
    assert Certificate.from_text(str(edited), rules.domain).predict(LOANS) == expected


def test_a_rounded_threshold_is_cheaper_and_is_counted_again(rules):
    [cut] = [condition for condition in rules.rules[0].conditions if "debt" in condition.text]
    edited = rules.edited(str(rules).replace(cut.text, "debt > 50"))
    assert (edited.bits < rules.bits, edited.default_counts) == (True, ())
    counted, holds = refit(edited, LOANS, LATE), (DEBT > 50) & ~OWNER
    assert counted.rules[0].counts == (holds.sum(), 0)
    assert counted.default_counts == ((LATE == "late").sum() - holds.sum(), (LATE == "repaid").sum())


def test_the_first_line_that_holds_decides(rules):
    text = (
        "\ufeff# mine\r\n\r\nif owner then repaid\r\nelse if age < 40 then late\r\notherwise repaid\nA note"
    )
    assert rules.edited(text).predict(LOANS) == np.where(~OWNER & (AGE < 40), "late", "repaid").tolist()


def test_a_named_feature_keeps_its_name_and_takes_another_constant():
    named = learn_table(
        LOANS, DEBT / INCOME**2 > 0.03, language=Language(named={"load": "debt / 'net income'**2"})
    )
    edited = named.edited("if load > 0.1 then True\notherwise False")
    assert edited.predict(LOANS) == (DEBT / INCOME**2 > 0.1).tolist()


def test_refit_adds_new_labels_and_refuses_only_strange_ones(rules):
    counted = refit(rules, LOANS, np.where(AGE > 75, "gone", LATE), weights=np.full(500, 2))
    assert counted.labels == ("late", "repaid", "gone")
    assert counted.default_counts[2] + counted.rules[0].counts[2] == 2 * (AGE > 75).sum()
    with pytest.raises(
        InputError, match="the target has False, True, but the labels of the rules are 'late'"
    ):
        refit(rules, LOANS, OWNER)


ITEM = d.Record(colour=d.Nominal(["red", "blue"]), fragile=d.of(bool), price=d.Integers(0, 999))
ORDER = d.Record(items=d.ListOf(ITEM, max_size=4), budget=d.Integers(0, 999), fragile=d.of(bool))


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (
            "some {} has colour = red and fragile",
            lambda x: any(i.colour == "red" and i.fragile for i in x.items),
        ),
        ("(no {} has price > 300) and fragile", lambda x: x.fragile and all(i.price <= 300 for i in x.items)),
        ("every {} has price <= budget", lambda x: all(i.price <= x.budget for i in x.items)),
        (
            "count({} with fragile and price > 99) >= 2 and budget > 5",
            lambda x: sum(i.fragile and i.price > 99 for i in x.items) >= 2 and x.budget > 5,
        ),
    ],
)
def test_tests_on_members_are_read(written, meant):
    [noun] = {f.scope.source.name for _, f in families(ORDER, DEFAULT_LANGUAGE) if isinstance(f, Quantified)}
    read = Certificate.from_text(f"if {written.format(noun)} then True\notherwise False", ORDER)
    values = ORDER.sample(300)
    assert read.predict(values) == list(map(meant, values))
    assert Certificate.from_text(str(read), ORDER).rules == read.rules
    assert Certificate.from_json(read.to_json()).predict(values) == read.predict(values)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("if agee > 30 then late", "nothing is called 'agee'; the nearest are 'age'"),
        ("if age > thirty then late", "'thirty' is not a number"),
        ("if age > 1,000 then late", "'1,000' is not a number"),
        ("if home town = Olso then late", "'Olso' is no known value; the nearest are 'Oslo'"),
        ("if home town > Oslo then late", "home town has no order"),
        ("if home town + 1 > 2 then late", "nothing is called 'home town \\+ 1'"),
        ("if opened > 31/01/2024 then late", "not a date such as 2024-01-31"),
        ("if age > 30 then lat", "'lat' is no known label; the nearest are 'late'"),
        ("if age > 30", "`then` and a label are missing"),
        ("if age then late", "compare it with a value"),
        ("if age > 70 or owner then late", "one rule for each side"),
        ("late when age > 30", "is neither `if CONDITIONS then LABEL` nor"),
        ("if __import__('os').remove('x') then late", "nothing is called"),
        (f"if {'age + ' * 3000}age > 1 then late", "too intricate"),
        (f"if {'(' * 3000}owner{')' * 3000} then late", "too intricate"),
    ],
    ids=lambda text: text[:30],
)
def test_an_error_names_its_line_and_cause(rules, line, message):
    with pytest.raises(InputError, match=f"^line 2: .*{message}"):
        rules.edited(f"if owner then repaid\n{line}\notherwise repaid")


def test_the_default_comes_once_and_last(rules):
    with pytest.raises(InputError, match="line 2: the rules must end with `otherwise"):
        rules.edited("if owner then repaid")
    with pytest.raises(InputError, match="line 2: no row would reach it"):
        rules.edited("otherwise late\nif owner then repaid")


WORDS = [
    *"(){},'\"|\\.-+*/<>=\0é",
    " and ",
    " then ",
    " in ",
    "not ",
    " is missing",
    " mod ",
    "1e999",
    "9" * 500,
]


def damaged(text, draw):
    for _ in range(draw.randint(1, 4)):
        start, other = draw.randrange(len(text) + 1), draw.randrange(len(text) + 1)
        inserted = draw.choice([*WORDS, "", "0", text[other : other + draw.randrange(30)]])
        text = text[:start] + inserted + text[start + draw.choice([0, 0, 1, 5]) :]
    return text


def check_damaged(parser, domain, text):
    """It is refused, or it is a rule that predicts, prints and is saved."""
    with contextlib.suppress(InputError):
        conditions = parser.conjunction(text)
        text = None
    if text is None:
        read = Certificate(domain, (0, 1), 0, (Rule(tuple(conditions), 1),))
        values = domain.sample(5)
        assert Certificate.from_json(read.to_json()).predict(values) == read.predict(values)
        assert read.edited(str(read)) == read


@pytest.mark.parametrize("world", ["trip", "permission", "staff", "measures"])
def test_damaged_text_is_read_or_refused(world):
    domain, draw = WORLDS[world], random.Random(0)
    texts = [test.text for _, tests in conditions_on(domain, domain.sample(50)) for test in tests[:3]]
    parser = ConditionParser(domain, DEFAULT_LANGUAGE, "")
    for _ in range(300):
        check_damaged(parser, domain, damaged(" and ".join(draw.sample(texts, draw.randint(1, 2))), draw))
