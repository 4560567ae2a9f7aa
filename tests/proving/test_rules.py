import attrs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aether import Counterexample, InputError, discover, learn, learn_table, observe, prove, strategies
from aether import domains as d
from aether._rules.program import RuleTester
from aether.domains._base import encode

Wide = d.Record(a=d.Integers(), b=d.Integers())
NEAR = [(a, b) for a in range(-4, 5) for b in range(-4, 5)]


def rules_for(function, domain=Wide, values=NEAR):
    return learn(observe(domain, [(x, function(*x)) for x in values]))


def with_constant(rules, constant):
    (rule,) = rules.rules
    moved = attrs.evolve(rule.conditions[0], constants=[constant])
    return attrs.evolve(rules, rules=(attrs.evolve(rule, conditions=(moved,)),))


def test_rules_are_compared_on_an_endless_domain():
    rules = rules_for(lambda a, b: a > b)
    assert prove(rules, rules.restated(default=rules.rules[0].label)).how == "solver"
    found = prove(rules, rules_for(lambda a, b: a >= b))
    assert (found.point.a, found.said, found.actual) == (found.point.b, False, True)


def test_integers_beyond_doubles_are_told_apart():
    rules = rules_for(lambda a, b: a > 1)
    found = prove(with_constant(rules, 2**70), with_constant(rules, 2**70 + 1))
    assert isinstance(found, Counterexample) and abs(found.point.a - 2**70) <= 1


def test_a_table_is_compared_on_gaps_too():
    rules = learn_table({"age": list(range(40)), "y": [n < 10 for n in range(40)]}, "y")
    (rule,) = rules.rules
    denial = attrs.evolve(rule.conditions[0], operator={"<": ">=", "<=": ">"}[rule.conditions[0].operator])
    turned = attrs.evolve(rules, default=True, rules=(attrs.evolve(rule, conditions=(denial,), label=False),))
    assert prove(rules, turned) == Counterexample({"age": None}, False, True)
    assert "age is missing" in str(rules.restated(default=True))


def test_rules_over_other_domains_are_refused():
    with pytest.raises(InputError, match="different domains"):
        prove(rules_for(max), learn(observe(d.Integers(), [(1, 1)])))


SMALL = [
    d.Record(a=d.Integers(0, 5), b=d.Maybe(d.Integers(0, 3)), c=d.Nominal("xyz")),
    d.BagOf(d.Integers(1, 4), size=3),
    d.ListOf(d.of(bool), 3),
]


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(st.sampled_from(SMALL).flatmap(lambda domain: strategies.certificates(domain, "pqr", max_size=8)))
def test_each_restated_rule_is_true_by_itself(rules):
    restated, values = rules.restated(), list(rules.domain)
    truth = rules.predict(values)
    assert restated.predict(values) == truth
    if restated.notes != rules.notes:
        assert restated.rules == rules.rules
        return
    assert truth.count(restated.default) * 1.1 >= max(map(truth.count, rules.labels))
    for rule in restated.rules:
        holds = RuleTester([rule.conditions]).holdings(encode(rules.domain, values))[0]
        assert {label for label, inside in zip(truth, holds, strict=True) if inside} == {rule.label}


def test_rules_that_would_grow_too_long_are_left_alone_and_say_so():
    flags = d.Record(dict.fromkeys("abcdefghijkl", d.of(bool)))
    rules = learn(observe(flags, [(x, any(x[at] and x[at + 1] for at in range(0, 12, 2))) for x in flags]))
    assert rules.default is False
    same = rules.restated(default=True)
    assert same.rules == rules.rules and "not restated" in same.notes[-1]


def test_discover_names_flags_rather_than_compare_them():
    flags = d.Record(dict.fromkeys("abcdefghijkl", d.of(bool)))
    found = discover(lambda x: x.a != x.b and x.c and x.d, flags, budget=200)
    restated = found.certificate.restated()
    assert sorted(map(str, restated.rules)) == [
        "True if a and not b and c and d",
        "True if not a and b and c and d",
    ]
