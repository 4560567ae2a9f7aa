"""A proof about code or about rules never contradicts enumeration."""

import pytest
import z3

from aether import Language, learn, observe
from aether import domains as d
from aether._language.conditions import CUTS, Condition
from aether._language.describing import described
from aether._language.evaluator import Evaluator
from aether._language.expressions import node
from aether._language.language import families
from aether._proving.terms import _MEANINGS, number, same
from aether._proving.unknowns import Unknown
from aether.domains._base import every_point
from aether.domains._batch import Batch
from proofs.generated_functions import is_at, trial
from proofs.theorem import Evidence, exhaustive, theorem

SMALL = [
    d.Record(a=d.Integers(-2, 2), b=d.Maybe(d.Integers(0, 2))),
    d.Record(a=d.Integers(2**60, 2**60 + 1), b=d.Integers(-(2**60), 1 - 2**60)),
    d.BagOf(d.Integers(2**60, 2**60 + 1), size=2),
    d.Record(leave=d.Cyclic("abc"), back=d.Cyclic("abc")),
    d.Record(one=d.Nominal("abc"), many=d.SetOf(d.Nominal("abc"))),
    d.ListOf(d.Integers(0, 2), 2),
    d.BagOf(d.Ordinal("abcd", top_also_low=True), size=3),
    d.SetOf(d.Maybe(d.Record(p=d.of(bool), q=d.of(bool))), max_size=2),
]


@theorem("The solver's variables admit exactly the values of a domain")
@pytest.mark.parametrize("domain", SMALL, ids=range(len(SMALL)))
def test_the_variables_admit_the_values(domain):
    unknown, solver, found = Unknown.of(domain), z3.Solver(), []
    solver.add(unknown.facts)
    while solver.check() == z3.sat:
        found.append(domain._decode(unknown.point(unknown.cells(solver.model())))[0])
        assert len(found) <= domain.count
        solver.add(z3.Not(is_at(unknown, found[-1])))
    assert set(found) == set(domain)
    return exhaustive("small domains", len(found))


@theorem("Each operation means to the solver what it means in prediction")
def test_operations_mean_the_same():
    cases, operations = 0, set()
    for domain in SMALL:
        unknown, points = Unknown.of(domain), Batch.join(list(every_point(domain)))
        every = (
            feature.expression
            for _, family in families(domain, Language())
            for _, feature in family.members()
        )
        terms = {expression: unknown.translator.term(expression) for expression in every}
        exact = [expression for expression in terms if unknown.translator.is_exact(expression)]
        evaluate, solver = Evaluator(points), z3.Solver()
        solver.add(unknown.facts)
        for at, value in enumerate(domain):
            cells = ((terms[each], evaluate.exact(each).tolist()[at]) for each in exact)
            agree = [
                z3.Not(t.present) if cell is None or cell != cell else same(t, number(cell))
                for t, cell in cells
            ]
            assert solver.check(is_at(unknown, value), z3.Not(z3.And(agree))) == z3.unsat, value
            cases += len(exact)
        operations |= {part.op for part in unknown.translator._terms if unknown.translator.is_exact(part)}
    assert set(_MEANINGS) - operations == {"divide"}
    return exhaustive("small domains", cases)


@theorem("Each operation means to the solver what it means in prediction")
def test_cuts_of_a_quotient_round_as_doubles_do():
    domain = d.Record(a=d.Integers(-3, 3), b=d.Integers(-3, 10))
    unknown, solver, cases = Unknown.of(domain), z3.Solver(), 0
    quotient = described(node("divide", node("slot", k=0), node("slot", k=1)), domain)
    cuts = [Condition(quotient, operator, [at], 1) for operator in CUTS for at in (0, 0.1, 0.3, -1 / 3, 1.5)]
    solver.add(unknown.facts)
    for value in domain:
        evaluate = Evaluator(domain._encode([value]))
        agree = [unknown.translator.holds(cut) == bool(cut._holds(evaluate)[0]) for cut in cuts]
        assert solver.check(is_at(unknown, value), z3.Not(z3.And(agree))) == z3.unsat, value
        cases += len(cuts)
    return exhaustive("small domains", cases)


@theorem("Each operation means to the solver what it means in prediction")
def test_some_and_every_mean_the_same():
    domain = d.ListOf(d.Record(size=d.Integers(0, 2), red=d.of(bool), old=d.of(bool)), 2)
    rules = learn(observe(domain, [(x, any(m.size and m.red and not m.old for m in x)) for x in domain]))
    (condition,) = rules.rules[0].conditions
    unknown, solver = Unknown.of(domain), z3.Solver()
    assert condition.expression.op in ("passing", "failing")
    solver.add(unknown.facts)
    for value, place in zip(domain, rules.decide(domain), strict=True):
        assert (
            solver.check(is_at(unknown, value), unknown.translator.holds(condition) != bool(place == 0))
            == z3.unsat
        )
    return exhaustive("small domains", domain.count)


@theorem("A proof about a function never contradicts enumeration")
def test_generated_functions():
    ends = [trial(seed) for seed in range(40)]
    assert 15 <= ends.count("proved") < len(ends)
    return Evidence(f"on {len(ends)} generated functions")
