"""What commands print: results on standard output, notes and progress on standard error."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Protocol

import click

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def safe(value: object) -> str:
    r"""A user's text on one line, unable to move the cursor or hide a character.

    >>> print(safe("red\x1b[31m\n"))
    red\x1b[31m\n
    """
    text = str(value)
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def say(text: object = "") -> None:
    """Print lines of a result. Control characters other than line breaks are shown, not obeyed."""
    click.echo("\n".join(map(safe, str(text).split("\n"))))


def note(*texts: str) -> None:
    """Tell the user something beside the result, without disturbing a pipe."""
    for text in texts:
        click.echo(f"Note: {safe(text)}", err=True)


def fail_checks(failures: Sequence[str]) -> None:
    """End with status 1 if a check that the user asked for has failed."""
    if failures:
        click.echo(f"Failed: {safe('; '.join(failures))}.", err=True)
        click.get_current_context().exit(1)


def print_json(value: object) -> None:
    """Print strict JSON. NumPy values, exact ratios and dates become their nearest JSON form."""
    click.echo(json.dumps(value, indent=2, allow_nan=False, default=_plain))


def _plain(value: object) -> object:
    for method in ("tolist", "isoformat", "__float__"):
        if hasattr(value, method):
            return getattr(value, method)()
    raise TypeError(f"{type(value).__name__} has no JSON form")


class Report(Protocol):
    """Updates a progress line: its words and, when the end is known, the fraction that is done."""

    def __call__(self, text: str | None = None, fraction: float | None = None) -> None: ...


@contextmanager
def progress(description: str) -> Iterator[Report]:
    """Show that work is going on, on a terminal only. The line disappears when the block ends."""
    if not sys.stderr.isatty():
        yield lambda text=None, fraction=None: None
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(safe(description), total=None)

        def report(text: str | None = None, fraction: float | None = None) -> None:
            total = None if fraction is None else 1
            bar.update(task, description=text and safe(text), completed=fraction, total=total)

        yield report


@contextmanager
def aside() -> Iterator[None]:
    """What the user's code prints is no part of the result, here or in a worker process."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)
