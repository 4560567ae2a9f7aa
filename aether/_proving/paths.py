"""Every path through a function, found by CrossHair: where it is taken, and what it answers there.

This module changes how the interpreter runs, so it is imported only in a process that is thrown away.
"""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dis import opmap
from types import CodeType, FrameType
from typing import Any

import crosshair.core_and_libs  # registers its models
import z3
from crosshair.core import Patched, deep_realize
from crosshair.libimpl.builtinslib import ModelingDirector, PreciseIeeeSymbolicFloat
from crosshair.statespace import ModelValueNode, RootNode, StateSpace, StateSpaceContext, VerificationStatus
from crosshair.tracers import COMPOSITE_TRACER, NoTracing, ResumedTracing, TracingModule, frame_stack_read
from crosshair.util import ControlFlowException, NotDeterministic, UnexploredPath

from aether._proving.attributes import hide_attributes
from aether._proving.messages import postpone_messages
from aether._proving.results import Undecided
from aether._proving.stand_ins import Identity, stand_in
from aether._proving.targets import CodePath, Target, portable
from aether._proving.unknowns import Unknown
from aether.domains._base import REFUSED, Domain

_MOST_SINGLE_VALUES = 300  # that one path may pass by; each path after that is slower than the last
# What a stand-in, or a fault in CrossHair, raises where a real value would not.
_ARTEFACTS = (
    TypeError,
    AttributeError,
    SystemError,
    RecursionError,
    NotImplementedError,
    ControlFlowException,
)
_SOLVER_FOLDERS = tuple(os.path.dirname(str(module.__file__)) + os.sep for module in (crosshair, z3))
_MONITOR = 3  # one of the tool numbers that Python leaves free


def _trace(module: TracingModule, stack: ExitStack) -> None:
    COMPOSITE_TRACER.push_module(module)
    stack.callback(COMPOSITE_TRACER.pop_config, module)


class _Handlers(TracingModule):  # type: ignore[misc]
    """Native code refuses a stand-in with a TypeError. A handler would make a false path of that."""

    opcodes_wanted = frozenset([opmap["PUSH_EXC_INFO"]])
    doubt: str | None = None

    def trace_op(self, frame: FrameType, code: CodeType, opcode: int) -> None:
        self.handled(frame.f_code, 0, frame_stack_read(frame, -1))

    def handled(self, code: CodeType, offset: int, error: BaseException) -> None:
        if issubclass(type(error), _ARTEFACTS) and not code.co_filename.startswith(_SOLVER_FOLDERS):
            self.doubt = f"{code.co_name} handles a {type(error).__name__}, which the solver may have caused"

    def watch(self, stack: ExitStack) -> None:
        if sys.version_info >= (3, 12):
            sys.monitoring.use_tool_id(_MONITOR, "aether")
            sys.monitoring.register_callback(_MONITOR, sys.monitoring.events.EXCEPTION_HANDLED, self.handled)
            sys.monitoring.set_events(_MONITOR, sys.monitoring.events.EXCEPTION_HANDLED)
        else:
            _trace(self, stack)


def _answer(target: Target, unknown: Unknown) -> object:
    def make(domain: Domain[Any]) -> object:
        with NoTracing():
            try:
                return stand_in(domain, unknown.slots)
            except ValueError:  # the user's class refuses it
                return REFUSED

    with ResumedTracing():
        return deep_realize(target.ask(make))


def _follow(target: Target, unknown: Unknown, space: StateSpace, handlers: _Handlers) -> CodePath:
    """One path. Where its answer cannot be trusted, it has a doubt instead."""
    # CrossHair would otherwise read floats as real numbers, which do not round.
    space.extra(ModelingDirector).global_representations[float] = PreciseIeeeSymbolicFloat
    space.add(unknown.facts)
    answer, doubt, handlers.doubt = None, None, None
    try:
        answer = portable(_answer(target, unknown))
    except NotDeterministic:
        raise Undecided("it keeps state, as its paths change from call to call") from None
    except UnexploredPath as error:
        doubt = str(error) or "the solver gave up on a path"
    except Undecided:
        raise
    except Exception as error:
        doubt = f"following it raised {type(error).__name__}"
    if sum(isinstance(choice, ModelValueNode) for choice in space.choices_made) > _MOST_SINGLE_VALUES:
        raise Undecided("it uses a number in a way that the solver can follow only one value at a time")
    doubt = doubt or handlers.doubt or ("the solver had to approximate" if space.is_approximate else None)
    try:
        model = space.witness()
    except UnexploredPath:
        model = None
    condition = z3.Solver()
    condition.add([fact for fact in space.solver.assertions() if not fact.eq(unknown.facts)])
    if model is None:
        return CodePath(condition.sexpr(), None, None, doubt or "the solver gave up on a path")
    return CodePath(condition.sexpr(), unknown.cells(model), answer, doubt)


def paths(target: Target, deadline: float) -> Iterator[CodePath]:
    """If this comes to its end, every input takes one of the paths."""
    unknown, root, handlers, exhausted = Unknown.of(target.domain), RootNode(), _Handlers(), False
    with Patched(), ExitStack() as stack:
        handlers.watch(stack)
        _trace(Identity(), stack)
        postpone_messages(stack)
        hide_attributes(stack)
        while not exhausted:
            patience = (deadline - time.monotonic()) / 3
            space = StateSpace(time.process_time() + patience, patience, root)
            with COMPOSITE_TRACER, NoTracing(), StateSpaceContext(space):
                path = _follow(target, unknown, space, handlers)
                _, exhausted = space.bubble_status(VerificationStatus.CONFIRMED)
            yield path
