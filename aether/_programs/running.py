"""One run of a program, with no shell, a limit on its time, and bounded memory for its output."""

from __future__ import annotations

import hashlib
import os
import re
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from typing import IO

import attrs

from aether._errors import InputError
from aether._isolation import HANGS, kill_tree, status_label
from aether._words import first_line

PASSES = "passes"
PRINTS = "prints "

_LONGEST_LINE = 1 << 16
_LONGEST_LABEL = 80
_DRAIN_SECONDS = 1.0  # a process left in the background may hold the pipe for ever
_MESSAGE_SECONDS = 0.1
# Context or a traceback often comes before the error itself. Indented lines quote source.
_ERROR_LINE = r"^(?!\s).*((?i:\b(error|fatal|panic|assertion)\b)|(Error|Exception)\b)"


@attrs.frozen
class Run:
    """How a program ended, a digest of its standard output if that was asked for, and why it failed."""

    label: str
    output: str | None = None
    message: str = attrs.field(default="", eq=False)


class _Reader(threading.Thread):
    """Reads output as it comes, and keeps only a digest, the first line and the first match of a pattern."""

    def __init__(self, pipe: IO[bytes], pattern: str | None) -> None:
        super().__init__(daemon=True)
        self._pipe, self._pattern = pipe, pattern
        self.digest = hashlib.sha256()
        self.first = ""
        self.found: re.Match[str] | None = None
        self.start()

    def run(self) -> None:
        with self._pipe as pipe:
            while line := pipe.readline(_LONGEST_LINE):
                self.digest.update(line)
                if self._pattern is not None and self.found is None:
                    text = line.decode(errors="replace").rstrip("\r\n")
                    self.first, self.found = self.first or text, re.search(self._pattern, text)


def run(
    arguments: Sequence[str],
    environment: Mapping[str, str | None],
    stdin: bytes,
    timeout: float | None,
    pattern: str | None,
    digest: bool = False,
) -> Run:
    """A variable set to None is removed from the environment."""
    variables = {name: value for name, value in {**os.environ, **environment}.items() if value is not None}
    with tempfile.TemporaryFile() as source:  # unlike a pipe, it cannot fill up
        source.write(stdin)
        source.seek(0)
        try:
            process = subprocess.Popen(
                arguments,
                stdin=source,
                stdout=subprocess.PIPE if pattern or digest else subprocess.DEVNULL,
                stderr=subprocess.STDOUT if pattern else subprocess.PIPE,
                env=variables,
            )
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(
                f"{arguments[0]!r} cannot be run ({cause}); give the program and each argument separately"
            ) from None
    reader = process.stdout and _Reader(process.stdout, pattern)
    errors = process.stderr and _Reader(process.stderr, _ERROR_LINE)
    status = _wait(process, timeout)
    label = HANGS if status is None else status_label(status) if status else PASSES
    message = ""
    if errors and status:
        errors.join(_MESSAGE_SECONDS)
        message = first_line(errors.found.string if errors.found else errors.first)
    if not reader:
        return Run(label, message=message)
    reader.join(_DRAIN_SECONDS)
    if reader.found is not None:
        return Run(PRINTS + reader.found[0][:_LONGEST_LABEL], message=first_line(reader.found.string))
    is_whole = digest and status is not None and not pattern
    return Run(label, reader.digest.hexdigest() if is_whole else None, message)


def _wait(process: subprocess.Popen[bytes], timeout: float | None) -> int | None:
    """The exit status, or None if time ran out. Waiting in a thread wakes at once, where `wait` polls."""
    waiter = threading.Thread(target=process.wait, daemon=True)
    try:
        waiter.start()
        waiter.join(timeout)
        return process.returncode
    finally:
        if process.returncode is None:
            kill_tree(process.pid)
            process.wait()
