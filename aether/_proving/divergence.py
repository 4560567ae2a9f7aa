"""Signs that code ran differently on a stand-in than it does on a real value.

Equal answers do not rule that out: a branch that the stand-in skipped may hide the one input that matters.
"""

from __future__ import annotations

import dis
import os
import sys
from collections import defaultdict
from contextlib import ExitStack
from types import CodeType, FrameType

import crosshair
import z3
from crosshair.tracers import COMPOSITE_TRACER, TracingModule, frame_stack_read, is_tracing
from crosshair.util import ControlFlowException

Steps = dict[tuple[CodeType, int], set[int | None]]
"""For each instruction, where it jumped to or the whole numbers that it gave; None for any other value."""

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
_OWN_FOLDER = os.path.join(os.path.dirname(os.path.dirname(__file__)), "")
_HANDLER = dis.opmap["PUSH_EXC_INFO"]
_JUMPS = {code for name, code in dis.opmap.items() if "_IF_" in name}
_GIVING = {
    code
    for name, code in dis.opmap.items()
    if name in ("CALL", "CALL_KW", "COMPARE_OP", "IS_OP", "CONTAINS_OP", "BINARY_OP", "BINARY_SUBSCR")
}
_MONITOR, _MONITORS = 3, 6  # one of the tool numbers that Python leaves free, and how many there are


def is_users(code: CodeType) -> bool:
    return not code.co_filename.startswith((*_SOLVER_FOLDERS, _OWN_FOLDER))


def trace(module: TracingModule, stack: ExitStack) -> None:
    COMPOSITE_TRACER.push_module(module)
    stack.callback(COMPOSITE_TRACER.pop_config, module)


def _dismiss_other_monitors() -> None:
    """In the forked copy. Hypothesis keeps our number, and a coverage tool can hide instructions from us."""
    if sys.version_info >= (3, 12):
        monitoring = sys.monitoring
        for tool in range(_MONITORS):
            if monitoring.get_tool(tool) not in (None, "CrossHair"):
                monitoring.set_events(tool, 0)
                for event in filter(None, vars(monitoring.events).values()):
                    monitoring.register_callback(tool, event, None)
                monitoring.free_tool_id(tool)
        monitoring.restart_events()


class Recorder(TracingModule):  # type: ignore[misc]
    """What one run did. `doubt` says that it handled an exception which a stand-in may have caused."""

    # What an instruction did shows only at the next. CrossHair's own callbacks miss a jump that is taken.
    opcodes_wanted = frozenset(dis.opmap.values())

    def __init__(self, stack: ExitStack) -> None:
        self.restart()
        if sys.version_info >= (3, 12):  # where CrossHair no longer sees every instruction
            monitoring, events = sys.monitoring, sys.monitoring.events

            def started(code: CodeType, offset: int) -> object:
                if is_users(code):
                    monitoring.set_local_events(_MONITOR, code, events.INSTRUCTION)
                return monitoring.DISABLE

            def reached(code: CodeType, offset: int) -> None:
                if is_tracing():
                    self._step(sys._getframe(1), code.co_code[offset])

            _dismiss_other_monitors()
            monitoring.use_tool_id(_MONITOR, "aether")
            monitoring.register_callback(_MONITOR, events.EXCEPTION_HANDLED, self._handled)
            monitoring.register_callback(_MONITOR, events.PY_START, started)
            monitoring.register_callback(_MONITOR, events.INSTRUCTION, reached)
            monitoring.set_events(_MONITOR, events.EXCEPTION_HANDLED | events.PY_START)
        else:
            trace(self, stack)

    def restart(self) -> None:
        self.doubt: str | None = None
        self.steps: Steps = defaultdict(set)
        self._last: dict[FrameType, tuple[int, int]] = {}

    def trace_op(self, frame: FrameType, code: CodeType, opcode: int) -> None:
        if opcode == _HANDLER:
            self._handled(frame.f_code, frame.f_lasti, frame_stack_read(frame, -1))
        if is_users(frame.f_code):
            self._step(frame, opcode)

    def _step(self, frame: FrameType, opcode: int) -> None:
        if frame in self._last:
            place, last = self._last.pop(frame)
            outcome = frame.f_lasti if last in _JUMPS else frame_stack_read(frame, -1)
            self.steps[frame.f_code, place].add(outcome if type(outcome) in (bool, int) else None)
        # A model of a dictionary hashes other keys than a real one does.
        if opcode in _JUMPS or (opcode in _GIVING and frame.f_code.co_name != "__hash__"):
            self._last[frame] = frame.f_lasti, opcode

    def _handled(self, code: CodeType, offset: int, error: BaseException) -> None:
        if issubclass(type(error), _ARTEFACTS) and not code.co_filename.startswith(_SOLVER_FOLDERS):
            event = f"{code.co_name} handles" if is_users(code) else "it raises"
            self.doubt = f"{event} {type(error).__name__}, which the solver may have caused"


def strayed(symbolic: Steps, real: Steps) -> str | None:
    """Where a real value took a turn, or gave a number, that its stand-in did not.

    CrossHair's models may run other code, so only the instructions that both runs reached are compared.
    """
    unlike = [
        (code.co_code[place] in _JUMPS, code.co_name)
        for (code, place), outcomes in real.items()
        if (seen := symbolic.get((code, place))) and None not in seen and outcomes - seen
    ]
    if not unlike:
        return None
    is_jump, name = max(unlike)
    event = "takes another branch" if is_jump else "gets another result"
    return f"{name} {event} on a real value than on the solver's"
