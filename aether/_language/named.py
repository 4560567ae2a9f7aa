"""Users' own features: formulas, which are parsed and never run, and functions written in Python."""

from __future__ import annotations

import ast
import math
import reprlib
from collections.abc import Hashable, Iterable, Sequence

import attrs

from aether._errors import InputError
from aether._language.conditions import Condition
from aether._language.describing import applied, constant
from aether._language.expressions import Expression, node
from aether._language.features import Feature, is_whole, numbers, spell
from aether._language.offers import Sample
from aether._language.operations.functions import Bound, Results
from aether._limits import MAX_INTEGER
from aether._words import require_name
from aether.domains._base import Domain, Slot
from aether.domains._functions import Function, Functions, result_of, results_of
from aether.domains._scalars import BOOLEAN, Interval, Ordinal, is_number

_OPERATORS = {ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.Div: "divide"}
_HIGHEST_POWER = 8
_LONGEST_FORMULA = 2_000
_DEEPEST_FORMULA = 90
_TRIALS = 64


def _slot(name: str, slots: Sequence[Slot]) -> Expression:
    names = [slot.name for slot in slots]
    require_name(name, names, "field")
    place = names.index(name)
    if isinstance(slots[place].scalar, Interval):
        return node("slot", k=place)
    if isinstance(slots[place].scalar, Ordinal) or slots[place].scalar == BOOLEAN:
        return node("position", node("slot", k=place))
    raise InputError(f"{name} is a category with no order, so there is no arithmetic on it")


def _translate(tree: ast.expr, slots: Sequence[Slot]) -> Expression:
    match tree:
        case ast.Constant(value=int() | float() as value) if abs(value) < 1e308:
            return node("constant", k=float(value) if abs(value) < MAX_INTEGER else value)
        case ast.Constant(value=str() as name):
            return _slot(name, slots)
        case ast.Name() | ast.Attribute() | ast.Subscript():
            return _slot(ast.unparse(tree), slots)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return node("subtract", node("constant"), _translate(operand, slots))
        case ast.BinOp(left, ast.Mod(), ast.Constant(value=int() as modulus)) if 0 < modulus < 2**53:
            return node("modulo", _translate(left, slots), k=modulus)
        case ast.BinOp(left, ast.Pow(), ast.Constant(value=int() as power)) if 0 < power <= _HIGHEST_POWER:
            product = base = _translate(left, slots)
            for _ in range(power - 1):
                product = node("multiply", product, base)
            return product
        case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
            return node(_OPERATORS[type(operator)], _translate(left, slots), _translate(right, slots))
        case ast.Call(ast.Name(id="abs"), [operand], []):
            return node("abs", _translate(operand, slots))
        case ast.Call(ast.Name(id="min" | "max" as op), [_, _, *_] as args, []):
            return node(op, *(_translate(arg, slots) for arg in args))
    raise InputError(
        f"cannot read {ast.unparse(tree)!r}; use fields, 'quoted columns', numbers, + - * /, "
        "% and ** by a whole number, abs, min and max"
    )


def _check_size(expression: Expression) -> None:
    """Powers of powers grow without bound, and a formula must stay within what a certificate can hold."""
    level, parts = [expression], 0
    for _ in range(_DEEPEST_FORMULA):
        parts += len(level)
        if parts > _LONGEST_FORMULA:
            raise InputError(f"with its powers written out it has more than {_LONGEST_FORMULA} parts")
        level = [arg for part in level for arg in part.args]
    if level:
        raise InputError(f"it has more than {_DEEPEST_FORMULA} operations inside one another")


def _typed(expression: Expression, slots: Sequence[Slot]) -> Feature:
    """With its scale, and with exact arithmetic where the integers are wide."""
    if expression.op == "slot":
        return Feature("", expression, slots[int(expression.k)].scalar)
    if expression.op == "constant":
        return constant(expression.k)
    return applied(expression.op, *(_typed(arg, slots) for arg in expression.args), k=expression.k)


def named_feature(name: str, formula: str, slots: Sequence[Slot]) -> Feature:
    try:
        if not isinstance(formula, str) or len(formula) > _LONGEST_FORMULA:
            raise InputError(
                f"give a formula as text, such as 'a / b', of up to {_LONGEST_FORMULA} characters"
            )
        expression = _translate(ast.parse(formula.strip(), mode="eval").body, slots)
        _check_size(expression)
        typed = _typed(expression, slots)
    except (ValueError, SyntaxError, RecursionError) as error:
        raise InputError(f"the feature {name!r}: {error}") from None
    # Its true ends would make a short scale, on which a table's new rows need not lie.
    scale = typed.scale if expression.op == "modulo" else numbers(-math.inf, math.inf, is_whole(typed.scale))
    return Feature(spell(name), typed.expression, scale)


def _kind(name: str, results: list[object]) -> Results:
    known = [result for result in results if result is not None]
    if all(map(is_number, known)):
        kinds = set(map(type, known))
        return "flag" if kinds == {bool} else "whole" if known and kinds <= {int, bool} else "real"
    if odd := [result for result in known if not isinstance(result, Hashable)]:
        raise InputError(f"the feature {name!r} gives {reprlib.repr(odd[0])}; give a number or a category")
    return tuple(sorted(set(known), key=lambda result: (type(result).__name__, repr(result))))


def python_feature(name: str, function: Function, domain: Domain[object], sample: Sample | None) -> Feature:
    """Its type is that of its results on the sample, and on some random values."""
    drawn = domain.sample(_TRIALS)
    if sample is None:
        results = [result_of(function, value) for value in drawn]
    else:
        results = results_of(name, function, [*domain._decode(sample.points), *drawn])
    slots = (Feature("", node("slot", k=at), slot.scalar) for at, slot in enumerate(domain.slots))
    feature = applied("python_feature", *slots, k=Bound.of(name, _kind(name, results), function, domain))
    return attrs.evolve(feature, optional=any(result is None for result in results))


def names_called(conditions: Iterable[Condition]) -> set[str]:
    parts = (part for condition in conditions for part in condition.expression.parts())
    return {part.k[0] for part in parts if part.op == "python_feature"}


def bound(condition: Condition, functions: Functions, domain: Domain[object]) -> Condition:
    """A loaded condition, with the code of the features that it names."""

    def joined(part: Expression) -> Expression:
        k = part.k
        if part.op == "python_feature":
            k = Bound.of(k[0], k[1], functions[k[0]], domain)
        return Expression(part.op, tuple(map(joined, part.args)), k)

    return condition._reading(joined(condition.feature.expression))
