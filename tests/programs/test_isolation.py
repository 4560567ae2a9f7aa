"""A worker's crash or hang is an outcome, and no process outlives the run."""

import os
import re
import signal
import subprocess
import sys
import threading
import time

import psutil
import pytest

from aether import InputError
from aether._isolation import Died, Returned, Workers


def isolated(function):
    with Workers(lambda _: function()) as workers:
        [(_, outcome)] = workers.outcomes([None])
    return outcome


def has_ended(pid):
    for _ in range(200):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.05)
    return False


def test_each_way_to_end_is_an_outcome_and_the_work_goes_on():
    offset = 40

    def act(how):
        if how == "crash":
            os.kill(os.getpid(), signal.SIGSEGV)
        if how == "exit":
            os._exit(3)
        if how == "spin":
            re.match("(a*)*b", "a" * 99)
        return offset + int(how)

    with Workers(act, jobs=2, timeout=1) as workers:
        found = dict(workers.outcomes(["crash", "1", "exit", "spin", "x", "2"]))
    error = found.pop(4).error
    assert found == {
        0: Died("crashes (SIGSEGV)"),
        1: Returned(41),
        2: Died("exit 3"),
        3: Died("hangs"),
        5: Returned(42),
    }
    assert isinstance(error, ValueError) and "in act" in error.__notes__[0]


def test_what_the_function_started_ends_with_the_workers():
    outcome = isolated(lambda: (os.getpid(), subprocess.Popen(["sleep", "600"]).pid))
    assert all(map(has_ended, outcome.value))


def test_workers_end_when_their_parent_is_killed():
    script = """
import os, re, subprocess
from aether._isolation import Workers
def spin(_):
    print(os.getpid(), subprocess.Popen(["sleep", "600"]).pid, flush=True)
    re.match("(a*)*b", "a" * 99)
with Workers(spin) as workers:
    list(workers.outcomes([None]))
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        pids = list(map(int, parent.stdout.readline().split()))
        parent.kill()
    assert len(pids) == 2 and all(map(has_ended, pids))


def test_what_cannot_travel_is_named():
    lock = threading.Lock()
    with pytest.raises(InputError, match="the function cannot be sent"):
        isolated(lambda: lock.locked())
    assert "result cannot be sent" in str(isolated(threading.Lock).error)


def test_an_exception_that_cannot_be_rebuilt_keeps_its_words():
    class Odd(Exception):
        def __init__(self, a, b):
            super().__init__(f"{a} and {b}")

    def fail():
        raise Odd(1, 2)

    assert str(isolated(fail).error) == "Odd: 1 and 2"
