"""A function called in worker processes, so that its crash or its hang is an outcome and not our end.

loky starts each worker as a fresh interpreter, and cloudpickle carries lambdas and closures to it. A worker
leads a process group, which holds whatever the function starts and is killed as one. That also happens
when this process is killed outright, so nothing outlives it.
"""

from __future__ import annotations

import math
import os
import pickle
import signal
import sys
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Generic, Self, TypeVar

import attrs

from aether._errors import InputError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

A = TypeVar("A")
R = TypeVar("R")

HANGS = "hangs"

_HAS_GROUPS = hasattr(os, "killpg")
_GRACE_SECONDS = 1.0  # for a worker to clean up after itself
_POLL_SECONDS = 0.25  # a dead worker's pipe stays open if the function forked


def status_label(status: int) -> str:
    """The words for a process's exit status, where a negative one is a signal.

    >>> status_label(2), status_label(-11)
    ('exit 2', 'crashes (SIGSEGV)')
    """
    if status >= 0:
        return f"exit {status}"
    names = {member.value: member.name for member in signal.Signals}
    return f"crashes ({names.get(-status, f'signal {-status}')})"


def check_timeout(timeout: object) -> None:
    is_number = isinstance(timeout, int | float) and not isinstance(timeout, bool)
    if timeout is not None and not (is_number and 0 < timeout < math.inf):  # type: ignore[operator]
        raise InputError(f"timeout is {timeout!r}; give a number of seconds above 0")


def kill_tree(pid: int) -> None:
    """Kill a process and all that descend from it."""
    import psutil

    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for member in [root, *root.children(recursive=True)]:
            with suppress(psutil.Error):
                member.kill()


@attrs.frozen
class Returned(Generic[R]):
    value: R


@attrs.frozen
class Raised:
    """The function's exception, with the worker's traceback as a note."""

    error: BaseException


@attrs.frozen
class Died:
    """The worker ran out of time, or ended without an answer."""

    label: str
    """`hangs`, `crashes (SIGSEGV)` or `exit 3`."""


Outcome = Returned[R] | Raised | Died


def packed(value: object, what: str) -> bytes:
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(value))
    except Exception as error:
        raise InputError(
            f"{what} cannot be sent between processes ({error}); "
            "make such objects inside the function, or do without jobs and timeout"
        ) from None


def _packed_error(error: BaseException) -> bytes:
    trace = "In a worker process:\n" + "".join(traceback.format_exception(error)).rstrip()
    try:
        pickle.loads(packed(error, "the exception"))
    except Exception:  # such as a class whose constructor needs more than its `args`
        error = RuntimeError(f"{type(error).__name__}: {error}")
    error.add_note(trace)
    return packed(Raised(error), "the exception")


def _end_with_parent(lifeline: Connection) -> None:
    """Leave a process that kills the group once the parent is gone. A thread would wait for the GIL."""
    os.setsid()
    if os.fork():
        return
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(lifeline.fileno(), 0)
    os.closerange(1, 1 << 16)
    os.read(0, 1)
    os.killpg(0, signal.SIGKILL)


def _serve(connection: Connection, lifeline: Connection) -> None:
    """The worker: receive the function, say that it is ready, then answer each argument."""
    if _HAS_GROUPS:
        _end_with_parent(lifeline)
    with suppress(EOFError, OSError, KeyboardInterrupt):
        message, function = connection.recv_bytes(), None
        while True:
            try:
                if function is None:
                    function, value = pickle.loads(message), None
                else:
                    value = function(pickle.loads(message))
                answer = packed(Returned(value), "the function's result")
            except BaseException as error:
                answer = _packed_error(error)
            for stream in (sys.stdout, sys.stderr):
                with suppress(OSError, ValueError):
                    stream.flush()
            connection.send_bytes(answer)
            message = connection.recv_bytes()


class _Worker(Generic[R]):
    """One process. `task` is the place of the argument that it has, and None while it starts or idles."""

    def __init__(self) -> None:
        from loky.backend import get_context

        context = get_context("loky")
        self.connection, far_end = context.Pipe()
        watched, self._lifeline = context.Pipe(duplex=False)
        self.process = context.Process(target=_serve, args=(far_end, watched))
        self.process.start()
        far_end.close()
        watched.close()
        self.is_ready = False
        self.task: int | None = None
        self.deadline = math.inf

    def send(self, message: bytes) -> None:
        with suppress(OSError):  # its death is noticed where the answer is awaited
            self.connection.send_bytes(message)

    def outcome(self) -> Outcome[R] | None:
        """What has become of the last message; None while the worker is still at it."""
        is_alive = self.process.is_alive()
        try:
            if self.connection.poll():
                answer: Outcome[R] = pickle.loads(self.connection.recv_bytes())
                return answer
        except (EOFError, OSError):
            self.process.join(_GRACE_SECONDS)
            is_alive = False
        if is_alive and time.monotonic() < self.deadline:
            return None
        self.kill()
        return Died(HANGS if is_alive else status_label(self.process.exitcode))

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, number)

    def dismiss(self) -> None:
        self.connection.close()
        if self.task is not None and _HAS_GROUPS:
            self._signal(signal.SIGINT)

    def kill(self) -> None:
        if self.process.is_alive():  # the tree also holds those that left the group
            kill_tree(self.process.pid)
            self.process.join()
        if _HAS_GROUPS:
            self._signal(signal.SIGKILL)
        self.connection.close()
        self._lifeline.close()


class Workers(Generic[A, R]):
    """Up to `jobs` processes that call `function`, for at most `timeout` seconds a call. Use it in `with`.

    Starting a worker and importing the function's modules do not count against the timeout.

    >>> with Workers(time.sleep, timeout=1) as workers:
    ...     list(workers.outcomes([0, 60]))
    [(0, Returned(value=None)), (1, Died(label='hangs'))]
    """

    def __init__(self, function: Callable[[A], R], jobs: int = 1, timeout: float | None = None) -> None:
        self._function = packed(function, "the function")
        self._jobs, self._timeout = jobs, timeout or math.inf
        self._workers: list[_Worker[R]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        workers, self._workers = self._workers, []
        try:
            for worker in workers:
                worker.dismiss()
            deadline = time.monotonic() + _GRACE_SECONDS
            for worker in workers:
                worker.process.join(max(0, deadline - time.monotonic()))
        finally:
            for worker in workers:
                worker.kill()

    def _hire(self, wanted: int) -> None:
        first = len(self._workers)
        for _ in range(first, min(self._jobs, wanted)):
            self._workers.append(_Worker())
        for worker in self._workers[first:]:
            worker.send(self._function)

    def outcomes(self, arguments: Iterable[A]) -> Iterator[tuple[int, Outcome[R]]]:
        """The place and the outcome of each argument, in the order in which they finish. Read them all."""
        from multiprocessing.connection import wait

        waiting = deque(enumerate(arguments))
        unanswered = len(waiting)
        while unanswered:
            self._hire(unanswered)
            for worker in self._workers:
                if waiting and worker.is_ready and worker.task is None:
                    worker.task, argument = waiting.popleft()
                    worker.send(packed(argument, "an input"))
                    worker.deadline = time.monotonic() + self._timeout
            busy = [worker for worker in self._workers if worker.task is not None or not worker.is_ready]
            soonest = min(worker.deadline for worker in busy) - time.monotonic()
            wait([worker.connection for worker in busy], max(0, min(soonest, _POLL_SECONDS)))
            for worker in busy:
                if (outcome := worker.outcome()) is None:
                    continue
                task, worker.task, worker.deadline, worker.is_ready = worker.task, None, math.inf, True
                if isinstance(outcome, Died):
                    self._workers.remove(worker)
                if task is None:
                    _require_started(outcome)
                else:
                    unanswered -= 1
                    yield task, outcome


def _require_started(outcome: Outcome[R]) -> None:
    if isinstance(outcome, Returned):
        return
    cause = outcome.label if isinstance(outcome, Died) else repr(outcome.error)
    raise InputError(f"a worker process could not load the function ({cause}); do without jobs and timeout")
