"""Which of CrossHair's models stand in for Python, and corrections to them.

Whatever has no model here runs for real. A symbolic value that meets it is tried one value at a time, or
raises a `TypeError`, so leaving a model out can cost a proof but never fake one.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import crosshair.core_and_libs  # noqa: F401 - registers its models
import z3
from crosshair import core, opcode_intercept
from crosshair.libimpl import builtinslib
from crosshair.libimpl.builtinslib import PreciseIeeeSymbolicFloat, SymbolicBool, SymbolicInt
from crosshair.tracers import COMPOSITE_TRACER, NoTracing

from aether._proving.divergence import is_users, trace
from aether._proving.messages import POSTPONING, postpone_repr
from aether._proving.purity import OPERATORS
from aether._proving.stand_ins import Identity

_LIBRARIES = ("builtins", "math", "datetime", "itertools", "functools", "heapq", "ipaddress")
_MODEL_FILES = ("core.py", *(f"{name}lib.py" for name in _LIBRARIES))
# Their models keep members in another order, accept any number as a byte, or map cases letter by letter.
_UNFAITHFUL = (set, frozenset, dict, bytes, bytearray, memoryview, chr)
_COMPREHENSIONS = (opcode_intercept.SetAddInterceptor, opcode_intercept.MapAddInterceptor)
_REAL_EXAMPLES: dict[type, object] = {SymbolicInt: 0, SymbolicBool: False, PreciseIeeeSymbolicFloat: 0.0}


def _hasattr(thing: object, name: str) -> bool:
    """A symbolic number has the attributes of a real one, and none of those with which CrossHair runs it."""
    with NoTracing():
        real = _REAL_EXAMPLES.get(type(thing), thing)
    return hasattr(real, name)


def _getattr(thing: object, name: str, *default: object) -> object:
    with NoTracing():
        real = _REAL_EXAMPLES.get(type(thing), thing)
        is_number = real is not thing
    if is_number and hasattr(real, name):
        return getattr(thing, name)  # with no default, which would hide a gap in the model
    return getattr(real, name, *default)


def _has_own_operators(operand: object) -> bool:
    """Whether this is a number of a class such as `IntFlag`, which Python would ask before a plain one."""
    if type(operand) in (bool, int, float) or not issubclass(type(operand), int | float):
        return False
    base = int if isinstance(operand, int) else float
    return any(getattr(type(operand), name, None) is not getattr(base, name, None) for name in OPERATORS)


def _naming_the_key(look_up: Callable[[object, object], object]) -> Callable[[object, object], object]:
    def named(mapping: object, key: object) -> object:
        try:
            return look_up(mapping, key)
        except KeyError:
            raise KeyError(key) from None

    return named


class Models:
    """Corrects CrossHair for good, so it is made once, in a process that is thrown away."""

    def __init__(self) -> None:
        self._comparisons: dict[int, z3.BoolRef] = {}
        registered = core._PATCH_REGISTRATIONS
        for real, model in list(registered.items()):
            if real in _UNFAITHFUL or not model.__code__.co_filename.endswith(_MODEL_FILES):
                del registered[real]
        core._OPCODE_PATCHES[:] = [m for m in core._OPCODE_PATCHES if not isinstance(m, _COMPREHENSIONS)]
        view, self._operate = opcode_intercept.SliceView, builtinslib.numeric_binop
        opcode_intercept.SliceView = lambda items, *ends: view(list(items), *ends)  # a slice is a copy
        builtinslib.numeric_binop = self._operated
        for mapping in (opcode_intercept.MultiSubscriptableContainer, opcode_intercept.SimpleDict):
            mapping.__getitem__ = _naming_the_key(mapping.__getitem__)
        SymbolicBool.__pos__ = SymbolicBool.__int__
        postpone_repr()

    def _operated(self, operation: Callable[[object, object], object], a: object, b: object) -> object:
        with NoTracing():
            is_plain = not (_has_own_operators(a) or _has_own_operators(b))
        if not is_plain:
            return operation(core.realize(a), core.realize(b))
        result = self._operate(operation, a, b)
        with NoTracing():
            if type(result) is SymbolicBool and is_users(sys._getframe(2).f_code):
                self._comparisons[key := result.var.get_id()] = result.var
                result._ch_decision_triggers.append(lambda _: self._comparisons.pop(key, None))
        return result

    @property
    def undecided(self) -> list[z3.BoolRef]:
        """The comparisons whose results the function has used without branching on them."""
        return list(self._comparisons.values())

    @contextmanager
    def in_use(self) -> Iterator[None]:
        self._comparisons.clear()
        patches = {hasattr: _hasattr, getattr: _getattr, **POSTPONING}
        with core.Patched(), ExitStack() as stack:
            trace(Identity(), stack)
            COMPOSITE_TRACER.patching_module.add(patches)
            stack.callback(COMPOSITE_TRACER.patching_module.pop, patches)
            yield
