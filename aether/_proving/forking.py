"""Work in a copy of this process, under a deadline.

A worker that imported the user's module afresh could see other globals than the caller does, and a proof
would then be about another function. So this forks, where discovery's workers need not.
"""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import redirect_stderr, redirect_stdout
from multiprocessing.connection import Connection
from typing import TypeVar

from aether._proving.results import OUT_OF_TIME, Undecided

T = TypeVar("T")


def in_a_copy(work: Callable[[], Iterable[T]], deadline: float) -> Iterator[T]:
    """What `work` yields, as it comes. A failure, a crash or the deadline raises `Undecided`."""
    if not hasattr(os, "fork"):
        raise Undecided(f"proving a function needs fork, which {sys.platform} lacks")
    receiver, sender = multiprocessing.Pipe(duplex=False)
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child = os.fork()  # a deadlock, of which Python warns where there are threads, ends at the deadline
    if not child:
        try:
            receiver.close()
            _serve(work, sender, deadline)
        finally:
            os._exit(0)
    sender.close()
    try:
        while receiver.poll(max(deadline - time.monotonic(), 0)):
            kind, item = receiver.recv()
            if kind == "end":
                return
            if kind == "failure":
                raise Undecided(item)
            yield item
        raise Undecided(OUT_OF_TIME)
    except EOFError:
        raise Undecided("the function ended its process") from None
    finally:
        receiver.close()
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)


def _serve(work: Callable[[], Iterable[object]], sender: Connection, deadline: float) -> None:
    # The copy ends itself too, in case its parent is killed.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(int(max(deadline - time.monotonic(), 0)) + 2)
    with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere), redirect_stderr(nowhere):
        try:
            for item in work():
                sender.send(("item", item))
        except Undecided as reason:
            sender.send(("failure", str(reason)))
        except BaseException as error:
            sender.send(("failure", f"{type(error).__name__} was raised: {error}"))
        else:
            sender.send(("end", None))
