"""A value that a function takes for a real one, while CrossHair records what it asks about it.

Categories, and sets of them, are chosen only when the function needs them, and a test for one member does not
choose the others. So the paths are those of the function, not one for each combination of its inputs.
"""

from __future__ import annotations

import datetime
import enum
from collections.abc import Callable, Hashable, Sequence
from types import CodeType, FrameType
from typing import Any

import attrs
import z3
from crosshair.libimpl.builtinslib import PreciseIeeeSymbolicFloat, SymbolicBool, SymbolicInt
from crosshair.objectproxy import ObjectProxy
from crosshair.opcode_intercept import IS_OP
from crosshair.statespace import context_statespace
from crosshair.tracers import NoTracing, ResumedTracing, TracingModule, frame_stack_read, frame_stack_write
from crosshair.util import CrosshairUnsupported, CrossHairValue

from aether._proving.results import Undecided
from aether._proving.terms import Z3Term, any_of
from aether.domains._base import Domain
from aether.domains._collections import Collection, Grid, SetOf
from aether.domains._records import Maybe, Record
from aether.domains._scalars import Categories, Dates, Integers, Reals
from aether.domains._table import Table

_SIMPLE = (str, int, enum.Enum, type(None))


def _fork(formula: z3.BoolRef) -> bool:
    return bool(context_statespace().smt_fork(formula))


def _chosen(value: z3.ExprRef, options: range) -> int:
    while len(options) > 1:
        lower, upper = options[: len(options) // 2], options[len(options) // 2 :]
        options = lower if _fork(value < upper[0]) else upper
    return options[0]


@attrs.frozen
class _SymbolicChoice:
    """A category of `values`, or a set of them. `has` gives the formula that it is, or holds, one."""

    values: Sequence[Hashable]
    has: Callable[[int], z3.BoolRef]
    make: Callable[[], object]

    def matches(self, other: object) -> z3.BoolRef | None:
        """The formula that it is, or holds, `other`; None if that takes a real comparison."""
        if type(other) is _Category:
            theirs = _choice_of(other)
            pairs = ((theirs.has(code), self.matches(value)) for code, value in enumerate(theirs.values))
            return any_of(z3.And(*pair) for pair in pairs)
        if issubclass(type(other), _SIMPLE):
            return any_of(self.has(code) for code, value in enumerate(self.values) if value == other)
        return None


def _choice_of(deferred: object) -> _SymbolicChoice:
    choice: _SymbolicChoice = object.__getattribute__(deferred, "_choice")
    return choice


class _Deferred(CrossHairValue, ObjectProxy):  # type: ignore[misc]
    """Any use that is not foreseen chooses the real value, and is passed on to it."""

    def __init__(self, choice: _SymbolicChoice) -> None:
        object.__setattr__(self, "_choice", choice)
        object.__setattr__(self, "_real", [])

    def _realize(self) -> object:
        self._real.append(_choice_of(self).make())
        return self._real[0]

    def __ch_realize__(self) -> object:
        return self._wrapped()

    def __ch_pytype__(self) -> type:
        return type(self._wrapped())

    def __repr__(self) -> str:
        return repr(self._wrapped())

    def __format__(self, spec: str) -> str:
        return format(self._wrapped(), spec)

    def _test(self, other: object, otherwise: Callable[[Any], object]) -> object:
        with NoTracing():
            if not self._real and (formula := _choice_of(self).matches(other)) is not None:
                return _fork(formula)
        return otherwise(self._wrapped())


class _Category(_Deferred):
    __hash__ = ObjectProxy.__hash__

    def __eq__(self, other: object) -> Any:
        return self._test(other, lambda real: real == other)

    def __ne__(self, other: object) -> bool:
        return not self == other


class _Set(_Deferred):
    def __contains__(self, member: object) -> object:
        return self._test(member, lambda real: member in real)


class Identity(TracingModule):  # type: ignore[misc]
    """Lets `is` see the real category. Which equal numbers are one object, no model can say."""

    opcodes_wanted = frozenset([IS_OP])

    def trace_op(self, frame: FrameType, code: CodeType, opcode: int) -> None:
        if str(frame.f_globals.get("__name__")).startswith(("crosshair.", "aether._")):
            return
        operands = [frame_stack_read(frame, place) for place in (-1, -2)]
        for place, operand in zip((-1, -2), operands, strict=True):
            if type(operand) in (_Category, _Set):
                frame_stack_write(frame, place, operand._wrapped())
        kinds = set(map(type, operands))
        symbolic = {kind for kind in kinds if issubclass(kind, SymbolicInt | PreciseIeeeSymbolicFloat)}
        if symbolic and kinds <= {*symbolic, int, float}:
            raise CrosshairUnsupported("it compares numbers with `is`")


def _is_simple(domain: Domain[object]) -> bool:
    return isinstance(domain, Categories) and all(isinstance(value, _SIMPLE) for value in domain.values)


def _category(domain: Categories[Hashable], code: z3.ExprRef) -> object:
    values = domain.values
    if all(type(value) is bool for value in values) and True in values:
        return SymbolicBool(code == values.index(True))
    choice = _SymbolicChoice(values, lambda at: code == at, lambda: values[_chosen(code, range(len(values)))])
    return _Category(choice) if _is_simple(domain) else choice.make()


def _members(domain: Collection[object], slots: Sequence[Z3Term], start: int) -> object:
    build, starts, element = domain._build or type(domain)._usual, domain._starts(start), domain.element
    if isinstance(domain, SetOf) and isinstance(element, Categories):

        def has(code: int) -> z3.BoolRef:
            return any_of(z3.And(slots[at].present, slots[at].value == code) for at in starts)

        def make() -> object:
            return build([value for code, value in enumerate(element.values) if _fork(has(code))])

        is_plain = build in (set, frozenset) and _is_simple(element)
        return _Set(_SymbolicChoice(element.values, has, make)) if is_plain else make()
    length = _chosen(slots[start].value, domain.lengths) if domain.varies else len(starts)
    members = [stand_in(element, slots, at) for at in starts[:length]]
    with ResumedTracing():
        return build(members)


def stand_in(domain: Domain[object], slots: Sequence[Z3Term], start: int = 0) -> object:
    """The value whose cells are these terms, in the user's own classes. Call it while not tracing."""
    term = slots[start]
    match domain:
        case Categories():
            return _category(domain, term.value)
        case Integers():
            return SymbolicInt(term.value)
        case Reals():
            return PreciseIeeeSymbolicFloat(term.value)
        case Dates():
            units = SymbolicInt(term.value)
            with ResumedTracing():
                if domain.unit == "D":
                    return datetime.date(1970, 1, 1) + datetime.timedelta(days=units)
                return datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=units)
        case Maybe():
            is_there = _fork(term.present)
            return stand_in(domain.inner, slots, start + domain._flags) if is_there else domain._absent
        case Record():
            fields = [stand_in(part, slots, start + place.start) for part, place in domain._places]
            make = domain._maker
            with ResumedTracing():
                return make(fields)
        case Table():
            cells = (stand_in(part, slots, start + place.start) for part, place in domain._flat._places)
            return dict(zip(domain.columns, cells, strict=True))
        case Grid():
            return stand_in(domain._nested, slots, start)
        case Collection():
            return _members(domain, slots, start)
    raise Undecided(f"the solver has no model of {type(domain).__name__}")
