"""Keeps a command's work safe from a signal, and from a reader of its output that goes away."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import TextIO

_STOPS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def stops_as_interrupts() -> Iterator[None]:
    """SIGTERM and SIGHUP act as Ctrl-C, unless they were set aside, as by `nohup`."""
    if threading.current_thread() is threading.main_thread():
        for stop in _STOPS:
            if signal.getsignal(stop) == signal.SIG_DFL:
                signal.signal(stop, _interrupt)
    try:
        yield
    finally:
        _restore_stops()


def _interrupt(number: int, frame: FrameType | None) -> None:
    # `timeout` and a closing terminal signal twice, and the second must not cut the tidying short.
    for stop in _STOPS:
        signal.signal(stop, lambda number, frame: None)
    on_ctrl_c = signal.getsignal(signal.SIGINT)
    (on_ctrl_c if callable(on_ctrl_c) else signal.default_int_handler)(signal.SIGINT, frame)


def _restore_stops() -> None:
    for stop in _STOPS:
        if signal.getsignal(stop) is _interrupt:
            signal.signal(stop, signal.SIG_DFL)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_restore_stops)  # a worker that is told to end must simply end


class PatientStream:
    """A stream that keeps its first failure in `error` and drops the rest, so that the work goes on."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.error: OSError | None = None

    def __getattr__(self, name: str) -> object:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._attempt(lambda: self._stream.write(text))
        return len(text)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def _attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except OSError as error:
            self.error = self.error or error
            discard(self._stream)


def discard(stream: TextIO) -> None:
    """Python flushes a standard stream once more on exit, and would complain if that failed again."""
    if stream in (sys.__stdout__, sys.__stderr__):
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
