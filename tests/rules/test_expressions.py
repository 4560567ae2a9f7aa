"""The NumPy meaning of every operation, against worked examples and the plain definitions in `verify`."""

import math
from itertools import product

import numpy as np
import pytest

from aether._language.conditions import NEGATION, Condition
from aether._language.expressions import ARITY, Evaluator, node
from aether._learning.verify import holds, measure

_ = math.nan
WORKED = [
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


def test_every_operation_has_a_worked_example():
    assert {op for op, *_ in WORKED} == ARITY.keys() - {"slot"}


@pytest.mark.parametrize(("op", "k", "args", "expected"), WORKED)
def test_worked_example(op, k, args, expected):
    expression, slots = on_slots(op, k, len(args)), [*map(float, args), 0.0]
    results = [measure(expression, slots), *Evaluator(np.array(slots)[:, None])(expression)]
    np.testing.assert_array_equal(results, [expected] * 2)


@pytest.mark.parametrize("op", sorted(ARITY.keys() - {"slot", "constant"}))
def test_an_operation_equals_its_definition(op):
    awkward = [_, -math.inf, -1.0, -0.0, 0.0, 0.5, 1.0, 2.0, 3.0, 1e308, math.inf]
    lengths = [ARITY[op]] if ARITY[op] else range(1 + (op == "among"), 6)
    for n, k in product(lengths, (1, 2, 3) if op in ("modulo", "count", "groups", "run_top") else (0,)):
        # Runs are taken only over whole numbers.
        numbers = awkward if n < 4 and "run" not in op else [_, -1.0, 0.0, 1.0, 3.0]
        cases, expression = list(product(numbers, repeat=n)), on_slots(op, k, n)
        expected = [measure(expression, case) for case in cases]
        np.testing.assert_array_equal(Evaluator(np.array(cases).T)(expression), expected)


@pytest.mark.parametrize("n", [255, 256, 600])
def test_counts_do_not_overflow(n):
    assert Evaluator(np.ones((n, 2)))(on_slots("count", 1, n)).tolist() == [n, n]


@pytest.mark.parametrize("operator", NEGATION)
def test_a_test_and_its_negation_split_the_values_that_are_present(operator):
    values, constants = np.array([_, -math.inf, 0, 1, 2, 3]), (1.0, 3.0) if "in" in operator else (1.0,)
    test, negation = (Condition(node("slot"), op, constants, "", 0) for op in (operator, NEGATION[operator]))
    evaluate = Evaluator(values[None])
    assert test._holds(evaluate).tolist() == [holds(test, [value]) for value in values]
    assert (1 * test._holds(evaluate) + negation._holds(evaluate)).tolist() == [0, 1, 1, 1, 1, 1]
