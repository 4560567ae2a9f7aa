"""The program that tests rules agrees with their conditions, as NumPy runs it and as machine code."""

import math
import random
import subprocess
import sys

import numpy as np
import pytest

from aether import domains as d
from aether._language.conditions import NEGATION, Condition
from aether._language.describing import described
from aether._language.evaluator import Evaluator
from aether._language.expressions import node
from aether._rules import program
from aether._rules.program import RuleTester

DOMAIN = d.Vector(d.Reals(), 3)
NUMBERS = [-2.0, -1.0, -0.0, 0.0, 5e-324, 0.1, 1.0, 2.0, 3.0, 2.0**53, 1e308, math.inf, -math.inf]
ARITIES = {"add": 2, "subtract": 2, "multiply": 2, "divide": 2, "abs": 1, "compare": 2, "groups": 3}
ARITIES |= {"count": 3, "min": 2, "max": 3}


def expression(draw, depth):
    if not depth or draw.random() < 0.3:
        return node("slot", k=draw.randrange(3)) if draw.random() < 0.9 else node("constant", k=2.0)
    op = draw.choice(list(ARITIES))
    return node(
        op, *(expression(draw, depth - 1) for _ in range(ARITIES[op])), k=2 * (op in ("count", "groups"))
    )


def condition(draw):
    operator = draw.choice(list(NEGATION))
    constants = draw.sample(NUMBERS, draw.choice((1, 2, 3, 10)) if operator.endswith("in") else 1)
    return Condition(described(expression(draw, 3), DOMAIN), operator, constants, 1.0)


def check(rules, slots):
    evaluate, everywhere = Evaluator(slots), np.ones(len(slots[0]), bool)
    holds = np.array([np.all([everywhere, *(c._holds(evaluate) for c in rule)], axis=0) for rule in rules])
    tester = RuleTester(rules)
    assert np.array_equal(tester.holdings(slots), holds)
    points = np.random.default_rng(0).integers(-99, 99, (len(rules), 2), np.int32)
    assert np.array_equal(tester.totals(slots, points), holds.T @ points)
    last = (holds * np.arange(1, len(rules) + 1)[:, None]).max(axis=0) - 1
    assert np.array_equal(tester.deciders(slots), last)
    return last


@pytest.mark.parametrize("worth_compiling", [0, math.inf])
@pytest.mark.parametrize(("count", "size"), [(1, 1), (5, 0), (47, 700), (48, 9), (200, 1), (130, 9000)])
def test_the_program_agrees_with_each_condition(monkeypatch, worth_compiling, count, size):
    monkeypatch.setattr(program, "_WORTH_COMPILING", worth_compiling)
    draw = random.Random(count)
    rules = [[condition(draw) for _ in range(draw.randint(1, 4))] for _ in range(count)]
    check(rules, np.random.default_rng(size).choice([*NUMBERS, math.nan], (3, size)))


def test_every_rule_of_a_long_list_can_decide():
    first = described(node("slot", k=0), DOMAIN)
    rules = [[Condition(first, ">=", [k], 1.0)] for k in range(256)]
    assert check(rules, np.tile(np.arange(-1.0, 256), (3, 1))).tolist() == list(range(-1, 256))


def test_integers_that_no_double_holds_stay_apart():
    wide = d.Vector(d.Integers(), 2)
    a, b = node("slot", k=0), node("slot", k=1)
    rules = [
        [Condition(described(node("compare", a, b), wide), ">", [0], 1.0)],
        [Condition(described(a, wide), "=", [2**60 + 2], 1.0)],
    ]
    slots = [np.array([2**60, 2**60 + 1, 2**60 + 2], object), np.array([2**60] * 3, object)]
    assert check(rules, slots).tolist() == [-1, 0, 1]


def test_a_small_prediction_loads_no_compiler():
    script = """
import sys
from aether import Certificate, domains as d
rules = Certificate.from_text("if x > 5 then high\\notherwise low", d.Reals())
print(rules.predict(range(10_000)).count("low"), {"numba", "llvmlite"} & sys.modules.keys())
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout == "6 set()\n"
