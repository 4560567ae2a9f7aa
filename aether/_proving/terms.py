"""What expressions and rules mean to the solver.

Whole numbers are the solver's integers, and others its IEEE doubles. An operation with no exact meaning
here, such as one that may round, stands for an arbitrary value. That can cost a proof but never fake one.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Hashable, Iterable, Sequence, Sized
from fractions import Fraction
from functools import partial, reduce
from itertools import combinations
from typing import Any, cast

import attrs
import z3

from aether._language.conditions import CUTS, Condition
from aether._language.expressions import Expression
from aether._limits import MAX_INTEGER
from aether._rules.decision_list import DecisionList
from aether._rules.model import Y
from aether.domains._base import X

DOUBLE = z3.Float64()
TRUE, FALSE = z3.BoolVal(True), z3.BoolVal(False)


@attrs.frozen(eq=False)
class Z3Term:
    """A value that means something only where it is `present`. No integer is larger in size than `size`."""

    value: z3.ExprRef
    present: z3.BoolRef = TRUE
    size: float = math.inf


class _Inexact(Exception):
    """An operation has no exact meaning on these arguments."""


def any_of(formulas: Iterable[z3.BoolRef]) -> z3.BoolRef:
    return z3.Or(FALSE, *formulas)


def all_of(formulas: Iterable[z3.BoolRef]) -> z3.BoolRef:
    return z3.And(TRUE, *formulas)


def related(relation: Callable[[z3.ExprRef, z3.ExprRef], object], a: z3.ExprRef, b: z3.ExprRef) -> z3.BoolRef:
    """Two values compared as Python compares numbers. The solver's own equality tells 0.0 from -0.0."""
    if z3.is_fp(a) or z3.is_fp(b):
        a, b = _as_double(a), _as_double(b)
        return z3.fpEQ(a, b) if relation is operator.eq else relation(a, b)
    return relation(a, b)


def _as_double(value: z3.ExprRef) -> z3.ExprRef:
    if z3.is_fp(value):
        return value
    if z3.is_rational_value(value) or z3.is_int_value(value):
        number = value.as_fraction() if z3.is_rational_value(value) else value.as_long()
        if abs(number) < 1e308 and float(number) == number:
            return z3.FPVal(float(number), DOUBLE)
    raise _Inexact


def number(constant: object) -> Z3Term:
    if not isinstance(constant, int | float) or (isinstance(constant, float) and not math.isfinite(constant)):
        raise _Inexact
    if constant % 1 == 0:
        return Z3Term(z3.IntVal(int(constant)), size=abs(constant))
    return Z3Term(z3.Q(*constant.as_integer_ratio()))


def same(a: Z3Term, b: Z3Term) -> z3.BoolRef:
    return z3.And(a.present, b.present, related(operator.eq, a.value, b.value))


def below(a: Z3Term, b: Z3Term) -> z3.BoolRef:
    return z3.And(a.present, b.present, related(operator.lt, a.value, b.value))


def _count(formulas: Sequence[z3.BoolRef], present: z3.BoolRef = TRUE) -> Z3Term:
    return Z3Term(z3.Sum([z3.If(formula, 1, 0) for formula in formulas]), present, len(formulas))


def _both(a: Z3Term, b: Z3Term) -> z3.BoolRef:
    return z3.And(a.present, b.present)


def _arithmetic(
    combine: Callable[[z3.ExprRef, z3.ExprRef], object], a: Z3Term, b: Z3Term, exact: bool = False
) -> Z3Term:
    if z3.is_fp(a.value) or z3.is_fp(b.value):
        result = combine(_as_double(a.value), _as_double(b.value))
        return Z3Term(result, z3.And(_both(a, b), z3.Not(z3.fpIsNaN(result))))
    size = a.size * b.size if combine is operator.mul else a.size + b.size
    if not (z3.is_int(a.value) and z3.is_int(b.value) and (exact or max(size, a.size, b.size) < MAX_INTEGER)):
        raise _Inexact
    return Z3Term(combine(a.value, b.value), _both(a, b), size)


def _divide(a: Z3Term, b: Z3Term) -> Z3Term:
    divisor = Z3Term(_as_double(b.value), z3.And(b.present, z3.Not(same(b, number(0)))))
    return _arithmetic(operator.truediv, a, divisor)


def _quotient_passes(a: Z3Term, b: Z3Term, cut: Condition) -> z3.BoolRef:
    """A quotient of whole numbers rounds past a cut where it lies past halfway to the next double.

    It is never exactly halfway, which would take more digits than its operands have.
    """
    (constant,), relation = cut.constants, CUTS[cut.operator]
    if not (isinstance(constant, float) and abs(constant) < 1e300):
        raise _Inexact
    neighbour = math.nextafter(constant, math.inf if cut.operator in ("<=", ">") else -math.inf)
    halfway = (Fraction(constant) + Fraction(neighbour)) / 2
    left, right = a.value * halfway.denominator, b.value * halfway.numerator
    return z3.And(_both(a, b), b.value != 0, z3.If(b.value > 0, relation(left, right), relation(right, left)))


def _abs(a: Z3Term) -> Z3Term:
    return attrs.evolve(a, value=z3.fpAbs(a.value) if z3.is_fp(a.value) else z3.Abs(a.value))


def _modulo(a: Z3Term, k: float) -> Z3Term:
    if not z3.is_int(a.value) or k % 1:
        raise _Inexact
    return Z3Term(a.value % int(k), a.present, k)


def _total(members: Sequence[Z3Term], exact: bool = False) -> Z3Term:
    if not all(z3.is_int(each.value) for each in members):
        raise _Inexact
    parts = (Z3Term(z3.If(each.present, each.value, 0), size=each.size) for each in members)
    return reduce(partial(_arithmetic, operator.add, exact=exact), parts)


def _extreme(members: Sequence[Z3Term], greatest: bool) -> Z3Term:
    def better(a: Z3Term, b: Z3Term) -> Z3Term:
        if a.value.sort() != b.value.sort():
            raise _Inexact
        takes_b = z3.Or(z3.Not(a.present), below(a, b) if greatest else below(b, a))
        return Z3Term(z3.If(takes_b, b.value, a.value), z3.Or(a.present, b.present), max(a.size, b.size))

    return reduce(better, members)


def _group_sizes(members: Sequence[Z3Term]) -> list[Z3Term]:
    """How many members equal each one; 0 for one that is missing or that repeats an earlier one."""
    sizes = []
    for at, member in enumerate(members):
        is_repeat = any_of(same(member, earlier) for earlier in members[:at])
        size = _count([same(member, later) for later in members[at:]])
        sizes.append(attrs.evolve(size, value=z3.If(is_repeat, 0, size.value)))
    return sizes


def _ends_a_run(top: Z3Term, members: Sequence[Z3Term]) -> list[z3.BoolRef]:
    """For each length from 1 on, whether so many consecutive values end at `top`."""
    if not z3.is_int(top.value):
        raise _Inexact
    reached = [top.present]
    for step in range(1, len(members)):
        wanted = attrs.evolve(top, value=top.value - step)
        reached.append(z3.And(reached[-1], any_of(same(wanted, member) for member in members)))
    return reached


def _run_top(members: Sequence[Z3Term], k: int) -> Z3Term:
    tops = [attrs.evolve(top, present=_ends_a_run(top, members)[int(k) - 1]) for top in members]
    return _extreme(tops, greatest=True)


_MEANINGS: dict[str, Callable[[Sequence[Z3Term], Any], Z3Term]] = {
    "constant": lambda _, k: number(k),
    "position": lambda a, _: attrs.evolve(a[0], present=below(number(-1), a[0])),
    "missing": lambda a, _: _count([z3.Not(a[0].present)]),
    "given": lambda a, _: attrs.evolve(a[1], present=z3.And(below(number(0), a[0]), a[1].present)),
    "equal": lambda a, _: _count([same(*a)], _both(*a)),
    "compare": lambda a, _: Z3Term(z3.If(below(*a), -1, z3.If(same(*a), 0, 1)), _both(*a), 1),
    "among": lambda a, _: _count([any_of(same(a[0], other) for other in a[1:])], a[0].present),
    "add": lambda a, _: _arithmetic(operator.add, a[0], a[1]),
    "subtract": lambda a, _: _arithmetic(operator.sub, a[0], a[1]),
    "multiply": lambda a, _: _arithmetic(operator.mul, a[0], a[1]),
    "exact_add": lambda a, _: _arithmetic(operator.add, a[0], a[1], exact=True),
    "exact_subtract": lambda a, _: _arithmetic(operator.sub, a[0], a[1], exact=True),
    "exact_multiply": lambda a, _: _arithmetic(operator.mul, a[0], a[1], exact=True),
    "divide": lambda a, _: _divide(*a),
    "abs": lambda a, _: _abs(*a),
    "modulo": lambda a, k: _modulo(a[0], k),
    "count": lambda a, k: _count([same(member, number(k)) for member in a]),
    "total": lambda a, _: _total(a),
    "exact_total": lambda a, _: _total(a, exact=True),
    "min": lambda a, _: _extreme(a, greatest=False),
    "max": lambda a, _: _extreme(a, greatest=True),
    "sorted": lambda a, _: _count([z3.Not(any_of(below(b, first) for first, b in combinations(a, 2)))]),
    "distinct": lambda a, _: _count([size.value > 0 for size in _group_sizes(a)]),
    "commonest": lambda a, _: _extreme(_group_sizes(a), greatest=True),
    "groups": lambda a, k: _count([size.value == int(k) for size in _group_sizes(a)]),
    "run": lambda a, _: _extreme([_count(_ends_a_run(top, a)) for top in a], greatest=True),
    "run_top": _run_top,
}
# These take time that grows with the square or the cube of their number of arguments.
_MOST_ARGUMENTS = {"sorted": 64, "distinct": 64, "commonest": 64, "groups": 64, "run": 16, "run_top": 16}


@attrs.define(eq=False)
class Z3Translator:
    """Expressions over some slots."""

    slots: Sequence[Z3Term]
    _terms: dict[Expression, Z3Term] = attrs.Factory(dict)
    _formulas: dict[Condition, z3.BoolRef] = attrs.Factory(dict)
    _arbitrary: set[Expression | Condition] = attrs.Factory(set)

    def term(self, expression: Expression) -> Z3Term:
        if expression.op == "slot":
            return self.slots[int(expression.k)]
        if expression not in self._terms:
            try:
                self._terms[expression] = self._meaning(expression)
            except _Inexact:
                self._arbitrary.add(expression)
                self._terms[expression] = Z3Term(z3.FreshReal(), z3.FreshBool())
        return self._terms[expression]

    def _meaning(self, expression: Expression) -> Z3Term:
        op, args = expression.op, expression.args
        if op in ("passing", "failing") and args[0].op == "listed":
            return self._quantified(expression)
        if op not in _MEANINGS or len(args) > _MOST_ARGUMENTS.get(op, math.inf):
            raise _Inexact
        return _MEANINGS[op](list(map(self.term, args)), expression.k)

    def _quantified(self, expression: Expression) -> Z3Term:
        (members, *outside), tests = expression.args, cast(Sequence[Condition], expression.k)
        (size, *cells), width = list(map(self.term, members.args)), len(cast(Sized, members.k)) - 1
        counted = []
        for place, start in enumerate(range(0, len(cells), width)):
            member = Z3Translator([*cells[start : start + width], *map(self.term, outside)])
            passes = member.all_hold(tests)
            counted.append(z3.And(below(number(place), size), passes == (expression.op == "passing")))
            if not all(map(member.is_exact, tests)):
                raise _Inexact
        return _count(counted, size.present)

    def holds(self, condition: Condition) -> z3.BoolRef:
        if condition not in self._formulas:
            try:
                self._formulas[condition] = self._test(condition)
            except _Inexact:
                self._arbitrary.add(condition)
                self._formulas[condition] = z3.FreshBool()
        return self._formulas[condition]

    def is_exact(self, part: Condition | Expression) -> bool:
        """Whether nothing in what has been translated was left arbitrary."""
        inside = [part.expression] if isinstance(part, Condition) else part.args
        return part not in self._arbitrary and all(map(self.is_exact, inside))

    def _test(self, condition: Condition) -> z3.BoolRef:
        if condition.expression.op == "divide" and condition.operator in CUTS:
            a, b = map(self.term, condition.expression.args)
            if max(a.size, b.size) < MAX_INTEGER:
                return _quotient_passes(a, b, condition)
        term, constants = self.term(condition.expression), list(map(number, condition.constants))
        if condition.operator in CUTS:
            return z3.And(term.present, related(CUTS[condition.operator], term.value, constants[0].value))
        listed = any_of(same(term, constant) for constant in constants)
        return listed if condition.operator in ("=", "in") else z3.And(term.present, z3.Not(listed))

    def all_hold(self, conditions: Iterable[Condition]) -> z3.BoolRef:
        return all_of(map(self.holds, conditions))

    def says(self, rules: DecisionList[X, Y], is_wanted: Callable[[Hashable], bool]) -> z3.BoolRef:
        """Where the rules give a wanted label."""
        formula = z3.BoolVal(is_wanted(rules.default))
        for rule in rules.rules:
            formula = z3.If(self.all_hold(rule.conditions), z3.BoolVal(is_wanted(rule.label)), formula)
        return formula
