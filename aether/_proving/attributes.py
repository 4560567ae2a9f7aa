"""A symbolic number has the attributes of a real one, and none of those with which CrossHair runs it."""

from __future__ import annotations

from contextlib import ExitStack

from crosshair.libimpl.builtinslib import PreciseIeeeSymbolicFloat, SymbolicBool, SymbolicInt
from crosshair.tracers import COMPOSITE_TRACER, NoTracing

_REAL_EXAMPLES: dict[type, object] = {SymbolicInt: 0, SymbolicBool: False, PreciseIeeeSymbolicFloat: 0.0}


def _hasattr(thing: object, name: str) -> bool:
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


def hide_attributes(stack: ExitStack) -> None:
    patches = {hasattr: _hasattr, getattr: _getattr}
    COMPOSITE_TRACER.patching_module.add(patches)
    stack.callback(COMPOSITE_TRACER.patching_module.pop, patches)
