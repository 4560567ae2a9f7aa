"""CrossHair as a gate. On its own it exits with 0 when it has proved nothing.

It is unsound through NumPy and compiled kernels, so a function given to `confirm` must call neither.
"""

import inspect
import re
import subprocess
import sys
from pathlib import Path

from proofs.theorem import Evidence

ROOT = Path(__file__).parent.parent
CONFIRMED = "info: Confirmed over all paths."


class NotConfirmedError(AssertionError):
    """A contract that is false, undecided, vacuous or absent."""


def _postconditions(function):
    """The places, as CrossHair prints them, of a function's `post:` lines."""
    lines, first = inspect.getsourcelines(function)
    path = inspect.getsourcefile(function)
    return {f"{path}:{number}" for number, line in enumerate(lines, first) if re.match(r'[\s"]*post:', line)}


def confirm(*functions, seconds=120):
    """Evidence that every postcondition of every function holds on all paths, for all arguments."""
    if not functions:
        raise NotConfirmedError("no function was listed")
    expected = set()
    for function in functions:
        if not (places := _postconditions(function)):
            raise NotConfirmedError(f"{function.__qualname__} has no `post:` line")
        expected |= {f"{place}: {CONFIRMED}" for place in places}
    options = ["--report_all", "--analysis_kind=PEP316", f"--per_condition_timeout={seconds}"]
    targets = [f"{function.__module__}.{function.__qualname__}" for function in functions]
    command = [sys.executable, "-m", "crosshair", "check", *options, *targets]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if run.returncode != 0 or set(run.stdout.splitlines()) != expected:
        raise NotConfirmedError(f"expected {len(expected)} confirmations, got:\n{run.stdout}{run.stderr}")
    return Evidence("confirmed over all paths")
