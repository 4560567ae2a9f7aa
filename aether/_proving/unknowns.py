"""An arbitrary value of a domain, as variables of the solver, and the search for one that meets a formula.

The variables admit every value. Of a kind that is not known here they admit more, so that a point which the
solver finds must be checked, while a proof that there is none stands.
"""

from __future__ import annotations

import math
import operator
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import attrs
import numpy as np
import z3

from aether._limits import MAX_INTEGER
from aether._proving.results import OUT_OF_TIME, Undecided
from aether._proving.terms import DOUBLE, TRUE, Z3Term, Z3Translator, all_of, below, related, same
from aether._rules.decision_list import DecisionList
from aether._rules.model import Y
from aether.domains._alias import Alias
from aether.domains._base import Domain, X
from aether.domains._batch import Batch, Cell, one_point
from aether.domains._collections import Collection, SetOf
from aether.domains._records import Maybe, Record
from aether.domains._scalars import Categories, Dates, Integers, Reals, Scalar
from aether.domains._table import is_inferred


def _whole(name: str, lo: float, hi: float, there: z3.BoolRef, facts: list[z3.BoolRef]) -> Z3Term:
    value = z3.Int(name)
    bounds = ((operator.ge, lo), (operator.le, hi))
    facts += [relation(value, int(end)) for relation, end in bounds if abs(end) != math.inf]
    return Z3Term(value, there, max(abs(lo), abs(hi)))


def _precedes(a: Sequence[Z3Term], b: Sequence[Z3Term], or_equals: bool) -> z3.BoolRef:
    """The order of the members of a set or a bag: by their cells, with missing ones first."""
    formula = z3.BoolVal(or_equals)
    for left, right in reversed(list(zip(a, b, strict=True))):
        is_less = z3.Or(below(left, right), z3.And(z3.Not(left.present), right.present))
        is_equal = z3.Or(same(left, right), z3.Not(z3.Or(left.present, right.present)))
        formula = z3.Or(is_less, z3.And(is_equal, formula))
    return formula


def _is_modelled(domain: Domain[object]) -> bool:
    known = (Categories, Integers, Dates, Reals, Maybe, Record, Collection, Alias)
    return all(isinstance(part, known) for _, part in domain._walk())


def _declare(domain: Domain[object], start: int, there: z3.BoolRef, facts: list[z3.BoolRef]) -> list[Z3Term]:
    """The terms of a part that is present where `there` holds. What they must satisfy goes into `facts`."""
    name = f"slot{start}"
    match domain:
        case Categories():
            return [_whole(name, 0, domain.count - 1, there, facts)]
        case Integers() | Dates():
            return [_whole(name, *domain._limits, there, facts)]
        case Reals():
            value, (lo, hi) = z3.FP(name, DOUBLE), (z3.FPVal(float(end), DOUBLE) for end in domain.span)
            facts += [related(operator.le, lo, value), related(operator.le, value, hi)]
            return [Z3Term(value, there)]
        case Maybe():
            there = z3.And(there, z3.Bool(f"has{start}"))
            flags = [Z3Term(z3.IntVal(1), there, 1)] * domain._flags
            return flags + _declare(domain.inner, start + domain._flags, there, facts)
        case Record():
            parts = (_declare(part, start + place.start, there, facts) for part, place in domain._places)
            return [term for part in parts for term in part]
        case Collection():
            return _declare_members(domain, start, there, facts)
        case Alias():
            return _declare(domain._nested, start, there, facts)
    return [_anything(slot) for slot in range(start, start + len(domain.slots))]


def _anything(slot: int) -> Z3Term:
    return Z3Term(z3.Real(f"slot{slot}"), z3.Bool(f"any{slot}"))


def _declare_members(
    domain: Collection[object], start: int, there: z3.BoolRef, facts: list[z3.BoolRef]
) -> list[Z3Term]:
    length = _whole(f"length{start}", domain.lengths[0], domain.lengths[-1], there, facts)
    starts = domain._starts(start)
    presence = [z3.And(there, length.value > place) for place in range(len(starts))]
    members = [_declare(domain.element, *pair, facts) for pair in zip(starts, presence, strict=True)]
    if not domain.ordered and _is_modelled(domain.element):
        for (a, b), has_both in zip(pairwise(members), presence[1:], strict=True):
            facts.append(z3.Implies(has_both, _precedes(a, b, or_equals=not isinstance(domain, SetOf))))
    return [*([length] if domain.varies else []), *(term for member in members for term in member)]


def _in_an_open_table(slot: int, scalar: Scalar[object], facts: list[z3.BoolRef]) -> Z3Term:
    """Any column may be missing, a number may be any, and a new category has a negative code."""
    if isinstance(scalar, Categories):
        return _whole(f"slot{slot}", -math.inf, scalar.count - 1, z3.Bool(f"any{slot}"), facts)
    if isinstance(scalar, Dates):
        return _whole(f"slot{slot}", *scalar._extremes, z3.Bool(f"any{slot}"), facts)
    return _anything(slot)


def _cell(model: z3.ModelRef, term: Z3Term) -> Cell:
    if not z3.is_true(model.eval(term.present, model_completion=True)):
        return math.nan
    value = model.eval(term.value, model_completion=True)
    if z3.is_fp(value):
        return float(np.uint64(z3.simplify(z3.fpToIEEEBV(value)).as_long()).view(np.float64))
    if z3.is_int_value(value) and abs(value.as_long()) >= MAX_INTEGER:
        return int(value.as_long())
    return float(value.as_long() if z3.is_int_value(value) else value.as_fraction())


@attrs.frozen(eq=False)
class Unknown:
    """One value of `domain`: a term for each slot, and the facts that make them a value."""

    domain: Domain[object]
    slots: tuple[Z3Term, ...]
    facts: z3.BoolRef
    translator: Z3Translator

    @classmethod
    def of(cls, domain: Domain[object]) -> Unknown:
        facts: list[z3.BoolRef] = []
        if is_inferred(domain):
            slots = [_in_an_open_table(at, slot.scalar, facts) for at, slot in enumerate(domain.slots)]
        else:
            slots = _declare(domain, 0, TRUE, facts)
        return cls(domain, tuple(slots), all_of(facts), Z3Translator(slots))

    def cells(self, model: z3.ModelRef) -> list[Cell]:
        return [_cell(model, term) for term in self.slots]

    def point(self, cells: Sequence[Cell]) -> Batch:
        """The value with these cells or, where the variables admit too much, one near them."""
        point = one_point(cells)
        if is_inferred(self.domain):
            return point
        opaque = np.array([[z3.is_real(term.value)] for term in self.slots])
        drawn = self.domain._draw(1, random := np.random.default_rng(0))
        return self.domain._settle(point.mixed(opaque, drawn), random)

    def points(self, formulas: Iterable[z3.BoolRef], deadline: float) -> Iterator[Batch]:
        """A point for each formula that has one. If the solver cannot tell, this raises `Undecided`."""
        for formula in formulas:
            if (model := _solve(z3.And(self.facts, formula), deadline)) is not None:
                yield self.point(self.cells(model))

    def unconfirmed(self, *rules: DecisionList[X, Y]) -> str:
        """Why a point that the solver found for these rules was none."""
        conditions = (condition for each in rules for rule in each.rules for condition in rule.conditions)
        inexact = next((each for each in conditions if not self.translator.is_exact(each)), None)
        if inexact is None:
            return "the solver found a counterexample that does not hold when it is tried"
        return f"the solver has no exact meaning for `{inexact}`"


def _solve(formula: z3.BoolRef, deadline: float) -> z3.ModelRef | None:
    solver = z3.Solver()
    solver.set(timeout=max(int(1000 * min(deadline - time.monotonic(), 1e6)), 1))
    solver.add(formula)
    verdict = solver.check()
    if verdict == z3.unknown:
        if "interrupted" in solver.reason_unknown():
            raise KeyboardInterrupt
        raise Undecided(OUT_OF_TIME if time.monotonic() >= deadline else "the solver gave up")
    return solver.model() if verdict == z3.sat else None
