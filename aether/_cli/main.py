"""The `aether` command: finds a subcommand, runs it, and turns a failure into one line."""

import copy
import importlib
import io
import os
import sys
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from typing import TextIO, cast

import click

from aether._cli.destinations import check_destinations
from aether._cli.endings import PatientStream, discard, stops_as_interrupts
from aether._cli.output import safe
from aether._errors import InputError

# Each is the attribute `command` of the module of its name. The summaries are here so that `--help`
# imports none of them.
COMMANDS = {
    "demo": "See the main jobs on built-in examples.",
    "audit": "Prove a minimum of wrong answers, without an answer key.",
    "resolve": "Choose the best one-to-one pairs from scored candidates.",
    "learn": "Find the shortest list of rules, or a scorecard, for a column.",
    "predict": "Apply saved rules to the rows of a file.",
    "evaluate": "Test saved rules on new labelled rows, and look for drift.",
    "show": "Print saved rules as text, SQL or Python.",
    "edit": "Read printed rules back after you have changed them.",
    "discover": "Learn when a command fails, or the rules of a Python function.",
    "compare": "Find where two functions, commands or saved rule sets differ.",
    "prove": "Prove saved rules equal to a function, or find where they differ.",
}

EXAMPLES = """\b
Examples:
  aether demo
  aether audit answers.csv --answers model --gold truth
  aether learn mushrooms.csv --target class --out rules.json
  aether predict rules.json new.csv > predictions.csv
  aether show rules.json --as sql
  aether discover -- gcc t.c '[-static]' '[-fsanitize=address]' '-O{0..3}'

Run `aether COMMAND --help` for the options of a command.
"""

# Status 1 is left to a command's own verdict, so that a script can tell a failed check from a failed run.
FAILED = 2
INTERRUPTED = 130
PIPE_CLOSED = 141


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = copy.copy(importlib.import_module(f"aether._cli.{cmd_name}").command)
        if command.callback:
            command.callback = partial(_guarded, command.callback)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> None:
        # Python has None for a stream that was closed from the start.
        sys.stdout, sys.stderr = sys.stdout or _nowhere(), sys.stderr or _nowhere()
        with stops_as_interrupts(), redirect_stderr(cast(TextIO, PatientStream(sys.stderr))):
            self._run(ctx)

    def _run(self, ctx: click.Context) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # Redirected output is UTF-8 everywhere; a terminal shows what it can.
            encoding = None if sys.stdout.isatty() else "utf-8"
            sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
        try:
            try:
                super().invoke(ctx)
            finally:
                sys.stdout.flush()  # a full disk is reported here, not while Python shuts down
        except BrokenPipeError:
            discard(sys.stdout)
            ctx.exit(PIPE_CLOSED)
        except KeyboardInterrupt:
            _fail(ctx, "interrupted", INTERRUPTED)
        except InputError as error:
            _fail(ctx, str(error))
        except MemoryError:
            _fail(ctx, "out of memory; use fewer rows or columns")
        except OSError as error:
            cause = error.strerror or str(error)
            discard(sys.stdout)
            _fail(ctx, f"{error.filename}: {cause}" if error.filename else cause)


def _fail(ctx: click.Context, message: str, status: int = FAILED) -> None:
    click.echo(f"Error: {safe(message)}", err=True)
    ctx.exit(status)


def _nowhere() -> TextIO:
    return open(os.devnull, "w", encoding="utf-8")


def _guarded(work: Callable[..., object], /, **arguments: object) -> None:
    """A command that writes files runs to its end whatever becomes of standard output."""
    if not check_destinations(click.get_current_context()):
        work(**arguments)
        return
    output = PatientStream(sys.stdout)
    with redirect_stdout(cast(TextIO, output)):
        work(**arguments)
    if output.error:
        raise output.error


@click.group(cls=_Commands, epilog=EXAMPLES, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="aether", prog_name="aether", message="%(prog)s %(version)s")
def main() -> None:
    """Checkable statements about a function that can only be observed."""
