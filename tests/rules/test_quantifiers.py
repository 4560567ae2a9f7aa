"""`some`, `every` and counts over members: learned as one condition, with one meaning in every form."""

import itertools
import pickle
import random

import pytest

from aether import (
    Certificate,
    FormatError,
    InputError,
    Language,
    ceiling,
    discover,
    learn,
    observe,
    prove,
    verify,
)
from aether import domains as d
from aether._rules.saved import seal, unseal
from tests.worlds import BIT, DIE

COLOUR, PRICE = d.Nominal(["red", "green", "blue"]), d.Integers(1, 1000)
Item = d.Record(colour=COLOUR, fragile=BIT, price=PRICE)
Basket = d.ListOf(Item, max_size=6)
Order = d.Record(items=Basket, budget=PRICE, liked=COLOUR, express=BIT)
Level = d.Ordinal(["low", "mid", "top"])
Job = d.Record(level=d.Maybe(Level), rolls=d.ListOf(DIE, max_size=2), id=d.Integers())


def dear(item):
    return item.colour == "red" and item.fragile and item.price > 300


CHECKS = {
    "some item has colour = red and fragile and price > 300": (Basket, lambda x: any(map(dear, x))),
    "count(item with fragile and price <= 500) >= 2": (
        d.BagOf(Item, size=4),
        lambda x: sum(i.fragile and i.price <= 500 for i in x) >= 2,
    ),
    "every item has colour != blue and price > 200": (
        d.Vector(Item, 2),
        lambda x: all(i.colour != "blue" and i.price > 200 for i in x),
    ),
    "some item of items has fragile and price > budget": (
        Order,
        lambda x: any(i.fragile and i.price > x.budget for i in x.items),
    ),
    "some item of items has colour = liked and fragile": (
        Order,
        lambda x: any(i.fragile and i.colour == x.liked for i in x.items),
    ),
    "(some item of items has colour = blue and fragile) and express": (
        Order,
        lambda x: x.express and any(i.fragile and i.colour == "blue" for i in x.items),
    ),
    "some item has value > 400 and value <= 600": (
        d.ListOf(PRICE, max_size=5),
        lambda x: any(400 < n <= 600 for n in x),
    ),
    "some one of {home, work} has colour = red and fragile": (
        d.Record(home=Item, work=Item),
        lambda x: any(i.fragile and i.colour == "red" for i in x),
    ),
    "some item has level >= mid and sum(rolls) >= 6": (
        d.Maybe(d.Vector(Job, 3)),
        lambda x: any(j.level in ("mid", "top") and sum(j.rolls) >= 6 for j in x or ()),
    ),
}


def shape(words):
    """Samples seldom tell a strict threshold from a loose one, or which label should be the default."""
    for text, same in ((">=", ">"), ("<=", "<"), ("not every", "every"), ("no item", "some item")):
        words = words.replace(text, same)
    return words


@pytest.fixture(scope="module", params=CHECKS)
def learned(request):
    domain, check = CHECKS[request.param]
    seen = observe(domain, [(x, bool(check(x))) for x in domain.sample(500)])
    return request.param, learn(seen, effort=0.2), seen


def test_a_check_is_learned_in_its_own_words(learned):
    words, rules, _ = learned
    (rule,) = rules.rules
    assert shape(str(rule).partition(" if ")[2]) == shape(words)


def test_every_form_gives_the_same_labels(learned):
    words, rules, seen = learned
    domain, check = CHECKS[words]
    fresh, exported = domain.sample(300, seed=1), {}
    said = rules.predict(fresh)
    assert sum(label != bool(check(x)) for x, label in zip(fresh, said, strict=True)) <= 2
    assert verify(rules, seen)
    assert verify(rules, observe(domain, zip(fresh, said, strict=True)))
    exec(rules.to_python(), exported)
    assert list(map(exported["predict"], fresh)) == list(map(rules, fresh)) == said
    for copy in (Certificate.from_json(rules.to_json()), pickle.loads(pickle.dumps(rules))):
        assert (copy, str(copy), copy.predict(fresh)) == (rules, str(rules), said)


def test_sql_refuses_the_condition_by_name(learned):
    _, rules, _ = learned
    with pytest.raises(InputError, match=r"SQL cannot say .*(has|with) .*Python export"):
        rules.to_sql()


@pytest.fixture(scope="module")
def basket_rules():
    return learn(observe(Basket, [(x, any(map(dear, x))) for x in Basket.sample(200)]))


def test_only_the_fields_that_are_tested_are_read():
    rules = learn(
        observe(Basket, [(x, any(i.fragile and i.price > 500 for i in x)) for x in Basket.sample(200)])
    )
    assert "x[0].price" in rules.columns
    assert "x[0].colour" not in rules.columns


def test_the_words_follow_an_edited_test(basket_rules):
    body = unseal("certificate", basket_rules.to_json())
    body["expressions"][-1][1]["conditions"][-1]["constants"] = [900]
    edited = Certificate.from_json(seal("certificate", body))
    assert "price > 900" in str(edited)
    assert edited.predict([[("red", True, 800)], [("red", True, 901)]]) == [False, True]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda node: node[1]["expressions"][0].__setitem__(1, 3), "not a slot"),
        (lambda node: node[1]["conditions"].clear(), "not a parameter"),
        (lambda node: node.__setitem__(2, 0), "has no members"),
    ],
)
def test_a_damaged_quantifier_is_refused(basket_rules, change, message):
    body = unseal("certificate", basket_rules.to_json())
    change(body["expressions"][-1])
    with pytest.raises(FormatError, match=message):
        Certificate.from_json(seal("certificate", body))


def test_the_solver_tells_when_two_quantified_rules_are_equal(basket_rules):
    def rules(text):
        return Certificate.from_text(f"if {text} then True\notherwise False", Basket, labels=[False, True])

    assert prove(basket_rules, rules("count(item with price >= 301 and fragile and colour = red) >= 1"))
    assert prove(rules("not every item has price <= 5"), rules("some item has price > 5"))
    differing = prove(basket_rules, rules("some item has colour = red and fragile and price >= 300"))
    assert ("red", True, 300) in differing.point


def test_a_field_of_the_members_can_be_forbidden():
    seen = observe(
        Order, [(x, any(i.fragile and i.colour == "red" for i in x.items)) for x in Order.sample(60)]
    )
    rules = learn(seen, language=Language(forbid=["items.colour"]), effort=0)
    assert all("colour" not in c.text or "x is" in c.text for rule in rules.rules for c in rule.conditions)


def test_nothing_is_proved_from_features_that_cannot_be_listed():
    domain = d.BagOf(d.Record(a=d.Integers(0, 9), b=d.Integers(0, 9)), size=2)
    seen = observe(domain, [([(0, 0), (1, 1)], "same"), ([(0, 1), (1, 0)], "crossed")])
    assert ceiling(seen, language=Language(without="members")).errors == 1
    assert ceiling(seen).errors == 0
    assert not learn(seen).proven_shortest


@pytest.mark.parametrize("hand", [lambda card: d.SetOf(card, size=3), lambda card: d.Vector(card, 3)])
@pytest.mark.parametrize(
    "card",
    [d.Record({name: d.Nominal(name) for name in ("123", "dos", "rgp", "xyz")}), d.Vector(COLOUR, 4)],
)
def test_the_game_of_set_is_one_condition(card, hand):
    def is_set(cards):
        return all(len(set(values)) != 2 for values in zip(*cards, strict=True))

    draw, cards = random.Random(0), list(card)
    hands = [draw.sample(cards, 3) for _ in range(4000)]
    classes = [[each for each in hands if is_set(each) == label][:40] for label in (False, True)]
    rules = learn(observe(hand(card), [(each, is_set(each)) for each in itertools.chain(*classes)]))
    assert rules.condition_count == 1
    assert "distinct(field)" in str(rules) or "commonest field" in str(rules)
    assert rules.predict(hands) == list(map(is_set, hands))


def test_discover_finds_a_condition_on_members():
    found = discover(lambda x: any(map(dear, x)), Basket, budget=200)
    rules = found.certificate
    assert rules.condition_count == 1
    fresh = Basket.sample(2000, seed=1)
    assert sum(said != any(map(dear, x)) for x, said in zip(fresh, rules.predict(fresh), strict=True)) <= 2
