"""The meanings of every operation, against worked examples and the plain definitions in `verify`."""

import math
from itertools import product

import numpy as np
import pytest

from aether import domains as d
from aether._language.conditions import NEGATION
from aether._language.describing import applied
from aether._language.evaluator import Evaluator
from aether._language.expressions import node
from aether._language.features import Feature
from aether._language.operations import OPERATIONS
from aether._learning.verify import holds, measure
from aether.domains._batch import as_batch
from tests.worlds import condition

_ = math.nan
NUMERIC = [name for name, operation in OPERATIONS.items() if operation.numpy]
WORKED = [
    ("day_of_month", 0, [-1], 31),
    ("month_count", 0, [59], 1970 * 12 + 2),
    ("year_of", 0, [-719_162], 1),
    ("year_of", 0, [-719_163], _),
    ("month_length", 0, [2000 * 12 + 1], 29),
    ("month_length", 0, [1900 * 12 + 1], 28),
    ("constant", 3, [], 3),
    ("position", 0, [2], 2),
    ("position", 0, [-1], _),
    ("missing", 0, [_], 1),
    ("missing", 0, [0], 0),
    ("given", 0, [1, 7], 7),
    ("given", 0, [0, 7], _),
    ("equal", 0, [2, 2], 1),
    ("equal", 0, [_, _], _),
    ("compare", 0, [1, 5], -1),
    ("add", 0, [1, 5], 6),
    ("subtract", 0, [1, 5], -4),
    ("multiply", 0, [2, 5], 10),
    ("exact_add", 0, [1, 5], 6),
    ("exact_subtract", 0, [1, 5], -4),
    ("exact_multiply", 0, [2, 5], 10),
    ("exact_total", 0, [4, _, 3], 7),
    ("divide", 0, [1, 4], 0.25),
    ("divide", 0, [1, 0], _),
    ("abs", 0, [-3], 3),
    ("modulo", 7, [-1], 6),
    ("among", 0, [2, _, 2], 1),
    ("among", 0, [2, _, 3], 0),
    ("among", 0, [_, _, 3], _),
    ("count", 2, [2, _, 2, 3], 2),
    ("min", 0, [4, _, 3], 3),
    ("max", 0, [_, _], _),
    ("total", 0, [4, _, 3], 7),
    ("sorted", 0, [1, _, 1, 2], 1),
    ("sorted", 0, [2, _, 1], 0),
    ("distinct", 0, [5, 1, _, 5], 2),
    ("commonest", 0, [5, 1, _, _, _, 5], 2),
    ("groups", 2, [5, 1, 5, 1, 3, 3, 3], 2),
    ("run", 0, [4, 2, 3, 3, 9, _], 3),
    ("run_top", 2, [4, 2, 3, 9], 4),
    ("run_top", 4, [4, 2, 3, 9], _),
]


def on_slots(op, k, n):
    return node(op, *(node("slot", k=place) for place in range(n)), k=k)


def assert_agreement(expression, cases, slots):
    """The evaluator, and the Python that exports copy, give what `verify` gives."""
    operation = OPERATIONS[expression.op]
    k = {"k": expression.k} if operation.parameter else {}
    for case, found in zip(cases, Evaluator(slots).exact(expression).tolist(), strict=True):
        results = [measure(expression, case), found, operation.python(*case, **k)]
        assert len({result if result == result else None for result in results}) == 1, (case, results)


def test_every_operation_has_a_worked_example():
    assert {op for op, *_ in WORKED} >= {"constant", *NUMERIC}


@pytest.mark.parametrize(("op", "k", "args", "expected"), WORKED)
def test_worked_example(op, k, args, expected):
    expression, slots = on_slots(op, k, len(args)), [*map(float, args), 0.0]
    results = [measure(expression, slots), *Evaluator(np.array(slots)[:, None])(expression)]
    np.testing.assert_array_equal(results, [expected] * 2)


@pytest.mark.parametrize("op", NUMERIC)
def test_an_operation_equals_its_definition(op):
    awkward = [_, -math.inf, -1.0, -0.0, 0.0, 0.5, 1.0, 2.0, 3.0, 1e308, math.inf]
    lengths = [n for n in range(6) if OPERATIONS[op].fits(n)]
    for n, k in product(lengths, (1, 2, 3) if op in ("modulo", "count", "groups", "run_top") else (0,)):
        # Runs are taken only over whole numbers.
        numbers = awkward if n < 4 and "run" not in op else [_, -1.0, 0.0, 1.0, 3.0]
        cases, expression = list(product(numbers, repeat=n)), on_slots(op, k, n)
        assert_agreement(expression, cases, np.array(cases).T)


@pytest.mark.parametrize("op", NUMERIC)
def test_an_operation_on_integers_of_any_size_equals_its_definition(op):
    numbers = [_, -(2**63), 1 - 2**53, 0, 3, 2**53 - 1, 2**53, 2**53 + 1, 2**53 + 2, 10**400]
    for n, k in product(filter(OPERATIONS[op].fits, range(4)), (3, 2**53 + 1 if op == "count" else 7)):
        cases = list(product(numbers, repeat=n))
        assert_agreement(on_slots(op, k, n), cases, as_batch(np.array(cases, object).T))


def test_large_integers_are_neither_rounded_nor_merged():
    a, b = (Feature(name, node("slot", k=at), d.Integers()) for at, name in enumerate("ab"))
    evaluate = Evaluator(as_batch(np.array([[2**70 + 1, 2**52], [2**70, 3]], object)))
    assert evaluate.exact(applied("subtract", a, b).expression).tolist() == [1, 2**52 - 3]
    assert evaluate.exact(applied("multiply", a, b).expression).tolist() == [2**140 + 2**70, 3 * 2**52]
    assert evaluate.exact(applied("modulo", a, k=2).expression).tolist() == [1, 0]
    assert condition(a.expression, ">", 2**70)._holds(evaluate).tolist() == [True, False]


@pytest.mark.parametrize("n", [255, 256, 600])
def test_counts_do_not_overflow(n):
    assert Evaluator(np.ones((n, 2)))(on_slots("count", 1, n)).tolist() == [n, n]


@pytest.mark.parametrize("operator", NEGATION)
def test_a_test_and_its_negation_split_the_values_that_are_present(operator):
    values, constants = np.array([_, -math.inf, 0, 1, 2, 3]), (1.0, 3.0) if "in" in operator else (1.0,)
    test, negation = (condition(node("slot"), op, *constants) for op in (operator, NEGATION[operator]))
    evaluate = Evaluator(values[None])
    assert test._holds(evaluate).tolist() == [holds(test, [value]) for value in values]
    assert (1 * test._holds(evaluate) + negation._holds(evaluate)).tolist() == [0, 1, 1, 1, 1, 1]
