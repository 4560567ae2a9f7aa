"""What a certificate means, and that `verify` says exactly whether it fits."""

import inspect
import operator
import sys
import types
from collections import Counter
from itertools import product

import pytest
from hypothesis import strategies as st

from aether import Certificate, InputError, Rule, observe, tally
from aether import domains as d
from aether._language.expressions import node
from aether._learning import verify as verifying
from aether._rules.decision_list import DecisionList
from proofs.contracts import checked, keeps_invariants
from proofs.spaces import exhaust
from proofs.theorem import exhaustive, theorem
from tests.worlds import condition

VERIFY = "Verify: the failures are exactly the observations that the rules contradict"
CONTRACTS = "The contracts of Certificate hold"

POINT, TRIPLE = d.Maybe(d.Integers(0, 2)), d.Vector(d.Maybe(d.Integers(-1, 2)), 3)
A, B, C = (node("slot", k=place) for place in range(3))
TESTS = {
    condition(A, ">=", 1): lambda x: x in (1, 2),
    condition(A, "!=", 1): lambda x: x in (0, 2),
    condition(node("missing", A), ">", 0): lambda x: x is None,
}
CONJUNCTIONS = [(test,) for test in TESTS] + [tuple(TESTS)[:2]]
RULES = [Rule(tests, label) for tests in CONJUNCTIONS for label in "ab"]
# Every partial labelling of the points, and a tally that has both labels at each.
LABELLINGS = [
    [(x, label) for x, label in zip(POINT, labels, strict=True) if label]
    for labels in product((None, "a", "b"), repeat=POINT.count)
]
BOTH = list(product(POINT, "ab"))
OBSERVED = [*((pairs, observe(POINT, pairs)) for pairs in LABELLINGS), (BOTH, tally(POINT, BOTH))]


def strictly(meaning):
    return lambda x: None if None in x[:2] else meaning(*x[:2])


def of_present(meaning):
    return lambda x: meaning([member for member in x if member is not None])


def run_lengths(members):
    return {top: next(n for n in range(5) if top - n not in members) for top in members}


ABOVE_ZERO = (condition(A, ">", 0), condition(node("compare", A, B), "!=", 0))
PAIR = node("listed", node("constant", k=2), A, B, k=("item", "value"))
# Each operation as it would be written on the values themselves, with None for missing.
MEANINGS = {
    node("abs", node("position", A)): lambda x: None if x[0] in (None, -1) else x[0],
    node("missing", A): lambda x: x[0] is None,
    node("given", A, B): strictly(lambda a, b: b if a > 0 else None),
    node("equal", A, B): strictly(operator.eq),
    node("compare", A, B): strictly(lambda a, b: max(-1, min(1, a - b))),
    **{node(op, A, B): strictly(operator.add) for op in ("add", "exact_add")},
    **{node(op, A, B): strictly(operator.sub) for op in ("subtract", "exact_subtract")},
    **{node(op, A, B): strictly(operator.mul) for op in ("multiply", "exact_multiply")},
    node("divide", A, B): strictly(lambda a, b: a / b if b else None),
    node("abs", A): lambda x: x[0] and abs(x[0]),
    node("modulo", A, k=2): lambda x: x[0] and x[0] % 2,
    node("among", A, B, C): lambda x: None if x[0] is None else x[0] in x[1:],
    node("count", A, B, C, k=1): lambda x: x.count(1),
    node("min", A, B, C): of_present(lambda members: min(members, default=None)),
    node("max", A, B, C): of_present(lambda members: max(members, default=None)),
    **{node(op, A, B, C): of_present(sum) for op in ("total", "exact_total")},
    node("sorted", A, B, C): of_present(lambda members: all(map(operator.le, members, members[1:]))),
    node("distinct", A, B, C): of_present(lambda members: len(Counter(members))),
    node("commonest", A, B, C): of_present(lambda members: max(map(members.count, members), default=0)),
    node("groups", A, B, C, k=2): of_present(lambda members: sum(members.count(m) == 2 for m in members) / 2),
    node("run", A, B, C): of_present(lambda members: max(run_lengths(members).values(), default=0)),
    node("run_top", A, B, C, k=2): of_present(
        lambda members: max((top for top in members if top - 1 in members), default=None)
    ),
    node("passing", PAIR, C, k=ABOVE_ZERO): lambda x: sum(
        m in (1, 2) and x[2] not in (m, None) for m in x[:2]
    ),
    node("failing", PAIR, k=ABOVE_ZERO[:1]): lambda x: sum(m not in (1, 2) for m in x[:2]),
}
OPERATORS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt}
OPERATORS |= {">=": operator.ge, "in": operator.eq, "not in": operator.ne}


def label_of(rules, default, x):
    holding = [rule.label for rule in rules if all(TESTS[test](x) for test in rule.conditions)]
    return holding[-1] if holding else default


def lists_of_rules():
    return st.lists(st.sampled_from(RULES), max_size=2).map(tuple)


def judge_lists(verify, rules):
    for default, (pairs, seen) in product("ab", OBSERVED):
        found = verify(Certificate(POINT, ("a", "b"), default, rules), seen)
        wrong = [(x, y, said) for x, y in pairs if (said := label_of(rules, default, x)) != y]
        assert (Counter(found.failures), found.checked, bool(found)) == (
            Counter(wrong),
            len(pairs),
            not wrong,
        )


def judge_operations(verify):
    everywhere = observe(TRIPLE, [(x, False) for x in TRIPLE])
    cases = list(product(MEANINGS, OPERATORS, (0, 1)))
    for expression, sign, constant in cases:
        rules = Certificate(
            TRIPLE, (False, True), False, (Rule((condition(expression, sign, constant),), True),)
        )
        values = {x: MEANINGS[expression](x) for x in TRIPLE}
        holding = {x for x, value in values.items() if value is not None and OPERATORS[sign](value, constant)}
        assert {x for x, _, _ in verify(rules, everywhere).failures} == holding, (expression, sign, constant)
    return len(cases)


@theorem(VERIFY)
def test_lists():
    lists = exhaust(lists_of_rules(), lambda rules: judge_lists(verifying.verify, rules), cases=1 + 8 + 64)
    return exhaustive("up to 2 rules, on each partial labelling of 4 points", lists * 2 * len(OBSERVED))


@theorem(VERIFY)
def test_operations():
    return exhaustive(
        "each numeric operation and operator, on 125 values", judge_operations(verifying.verify)
    )


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("if all(holds(condition", "if any(holds(condition"),
        ("in certificate.rules:", "in certificate.rules[::-1]:"),
        ("in certificate.rules:", "in certificate.rules[:1]:"),
        ("return not self.failures", "return len(self.failures) < 2"),
        ("if said != label:", "if said != label and not failures:"),
        ("return not _is_missing(value) and ", "return "),
        ("value <= constants[0]", "value < constants[0]"),
        ("b if a > 0 else", "b if a >= 0 else"),
        ('outcomes.count(op == "passing")', "outcomes.count(True)"),
    ],
)
def test_a_broken_verify_fails_the_theorem(right, wrong, monkeypatch):
    source, broken = inspect.getsource(verifying), types.ModuleType("broken")
    assert source.count(right) == 1
    monkeypatch.setitem(sys.modules, "broken", broken)
    exec(source.replace(right, wrong), vars(broken))

    def judge():
        for rules in [(RULES[6],), (RULES[0], RULES[3])]:
            judge_lists(broken.verify, rules)
        judge_operations(broken.verify)

    with pytest.raises(AssertionError):
        judge()


@theorem(CONTRACTS)
def test_contracts_on_every_short_list():
    def check(rules):
        for default in "ab":
            certificate = Certificate(POINT, ("a", "b"), default, rules)
            keeps_invariants(certificate)
            checked(DecisionList.decide, certificate, list(POINT))
            checked(Certificate.to_json, certificate)
            said = [checked(Certificate.__call__, certificate, x) for x in POINT]
            assert said == [label_of(rules, default, x) for x in POINT]

    return exhaustive("up to 2 rules on 4 points", 2 * exhaust(lists_of_rules(), check, cases=73))


@theorem(CONTRACTS)
def test_a_certificate_is_refused_exactly_when_it_is_ill_formed():
    cases = list(product([(), "a", "ab", "aa"], "ab", "ab", [(), (1,), (1, 2), (-1, 2)], [(), (1, 2)]))
    for labels, default, label, counts, default_counts in cases:
        fits = len(set(labels)) == len(labels) and {default, label} <= set(labels) and -1 not in counts
        fits &= {len(counts), len(default_counts)} <= {0, len(labels)}
        try:
            Certificate(
                POINT, tuple(labels), default, (Rule(CONJUNCTIONS[0], label, counts),), default_counts
            )
        except InputError:
            assert not fits
        else:
            assert fits
    return exhaustive("up to 2 labels", len(cases))
