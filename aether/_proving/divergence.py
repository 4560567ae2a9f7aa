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
from crosshair.tracers import COMPOSITE_TRACER, TracingModule, frame_stack_read
from crosshair.util import ControlFlowException

Branches = dict[CodeType, set[tuple[int, int]]]
"""For each piece of code, the places that its conditional jumps went from and to."""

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
_MONITOR = 3  # one of the tool numbers that Python leaves free
if sys.version_info >= (3, 12):
    _NOT_AGAIN = sys.monitoring.DISABLE
else:
    _NOT_AGAIN = None


def is_users(code: CodeType) -> bool:
    return not code.co_filename.startswith((*_SOLVER_FOLDERS, _OWN_FOLDER))


def trace(module: TracingModule, stack: ExitStack) -> None:
    COMPOSITE_TRACER.push_module(module)
    stack.callback(COMPOSITE_TRACER.pop_config, module)


class Recorder(TracingModule):  # type: ignore[misc]
    """What one run did. `doubt` says that it handled an exception which a stand-in may have caused."""

    # Where a jump went shows only at the next instruction. CrossHair's callbacks miss a jump that is taken.
    opcodes_wanted = frozenset(dis.opmap.values())

    def __init__(self, stack: ExitStack) -> None:
        self.restart()
        if sys.version_info >= (3, 12):  # where CrossHair no longer sees these instructions
            monitoring, events = sys.monitoring, sys.monitoring.events
            monitoring.use_tool_id(_MONITOR, "aether")
            monitoring.register_callback(_MONITOR, events.EXCEPTION_HANDLED, self._handled)
            monitoring.register_callback(_MONITOR, events.BRANCH, self._branched)
            monitoring.set_events(_MONITOR, events.EXCEPTION_HANDLED | events.BRANCH)
        else:
            trace(self, stack)

    def restart(self) -> None:
        self.doubt: str | None = None
        self.branches: Branches = defaultdict(set)
        self._jumping: dict[FrameType, int] = {}

    def trace_op(self, frame: FrameType, code: CodeType, opcode: int) -> None:
        if frame in self._jumping:
            self._branched(frame.f_code, self._jumping.pop(frame), frame.f_lasti)
        if opcode in _JUMPS:
            self._jumping[frame] = frame.f_lasti
        elif opcode == _HANDLER:
            self._handled(frame.f_code, frame.f_lasti, frame_stack_read(frame, -1))

    def _handled(self, code: CodeType, offset: int, error: BaseException) -> None:
        if issubclass(type(error), _ARTEFACTS) and not code.co_filename.startswith(_SOLVER_FOLDERS):
            event = f"{code.co_name} handles" if is_users(code) else "it raises"
            self.doubt = f"{event} {type(error).__name__}, which the solver may have caused"

    def _branched(self, code: CodeType, start: int, end: int) -> object:
        if not is_users(code):
            return _NOT_AGAIN
        self.branches[code].add((start, end))
        return None


def strayed(symbolic: Branches, real: Branches) -> str | None:
    """Where a real value took a turn that its stand-in did not. CrossHair's models may run other code."""
    code = next((code for code in real if code in symbolic and real[code] - symbolic[code]), None)
    return code and f"{code.co_name} takes another branch on a real value than on the solver's"
