"""`aether discover`."""

import builtins
import os
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import click

from aether._cli.loading import load
from aether._cli.output import json_option, note, print_json, progress, say
from aether._cli.reading import refuse_overwrite
from aether._cli.show import as_json as certificate_json
from aether._discovery.entry import discover
from aether._discovery.journal import save_observations
from aether._discovery.result import Discovery
from aether._errors import InputError
from aether._learning.observations import Contradiction, ObservationSet
from aether._rules.report import counted
from aether.domains import from_json
from aether.domains._schema import value_to_data

EXAMPLES = """\b
Examples:
  aether discover shop.pricing:shipping_class
  aether discover build.py:passes --budget 300 --save calls.jsonl --out rules.json
  aether discover build.py:passes --known calls.jsonl --save calls.jsonl
  aether discover parser:accepts --catch ValueError --where parser:is_valid
  aether discover aether.examples:poker --domain aether.examples:Hand --budget 200

The exit status is 1 if two answers contradict each other, and 2 if the run failed.
"""

CONTRADICTED = 1


@click.command("discover", epilog=EXAMPLES)
@click.argument("name", metavar="MODULE:FUNCTION")
@click.option("--budget", type=click.IntRange(0), default=500, metavar="N", help="At most N calls: 500.")
@click.option(
    "--tolerance",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    metavar="RATE",
    help="Stop once a random check bounds the error rate by this.",
)
@click.option("--domain", metavar="MODULE:NAME|FILE.json", help="The inputs, if no annotations give them.")
@click.option("--where", metavar="MODULE:FUNCTION", help="Call only with inputs that this accepts.")
@click.option("--catch", multiple=True, metavar="EXCEPTION", help="Count this exception as a label.")
@click.option("--save", metavar="CALLS.jsonl", help="Write each call to this file as it returns.")
@click.option("--known", metavar="CALLS.jsonl", help="Start from the calls in this file.")
@click.option("--recheck", type=click.IntRange(0), default=0, metavar="N", help="Repeat N known calls first.")
@click.option(
    "--independent/--shortest", default=None, help="Rules that each stand alone, or the fewest bits."
)
@click.option(
    "--seed", type=click.IntRange(0), default=0, metavar="N", help="Another seed makes other calls."
)
@click.option("--out", metavar="CERT.json", help="Save the rules, for `predict` and `show`.")
@json_option
@click.pass_context
def command(
    context: click.Context,
    /,
    name: str,
    domain: str | None,
    where: str | None,
    catch: tuple[str, ...],
    save: str | None,
    known: str | None,
    out: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Learn the rules of a Python function by calling it. Its annotations say what its inputs are."""
    _check_out(out, save, known)
    # What the function prints is no part of the result.
    with progress("Choosing calls") as report, redirect_stdout(sys.stderr):

        def watch(state: Discovery[Any, Any]) -> None:
            labels = counted(len(state.certificate.labels), "label")
            rules = counted(len(state.certificate.rules), "rule")
            report(f"{counted(state.queries, 'call')}, {labels}, {rules}", state.queries / settings["budget"])

        function = load(name, "the function")
        inputs = _domain(domain) if domain else None
        settings |= {"where": where and load(where, "--where"), "catch": tuple(map(_exception, catch))}
        with _rescuing(save):
            found = discover(function, inputs, known=known or (), save=save, watch=watch, **settings)
    if isinstance(found, Contradiction):
        if as_json:
            labels = list(map(value_to_data, found.labels))
            print_json({"stopped": "contradiction", "point": repr(found.point), "labels": labels})
        else:
            say(f"Found a {found}.\nThe function has changed, or is not deterministic.")
        context.exit(CONTRADICTED)
    if as_json:
        print_json(certificate_json(found.certificate) | _ending(found))
    else:
        say(f"Rules for {name}: {found.certificate}\n\n{found.verdict}")
    if out:
        found.certificate.save(out)
        note(f"saved the rules to {out}")


def _check_out(out: str | None, save: str | None, known: str | None) -> None:
    """Before the first call, since calls may be dear."""
    refuse_overwrite(out, save, known)
    if out and save and Path(out).resolve() == Path(save).resolve():
        raise InputError(f"--out and --save are both {out!r}; give two files")
    if out and not Path(out).resolve().parent.is_dir():
        raise InputError(f"--out {out!r} is in a folder that does not exist")


def _domain(name: str) -> Any:
    return from_json(Path(name).read_bytes()) if name.endswith(".json") else load(name, "--domain")


def _exception(name: str) -> Any:
    return getattr(builtins, name, None) or load(name, "--catch")


def _ending(found: Discovery[Any, Any]) -> dict[str, Any]:
    names = ("queries", "stopped", "exact", "checks", "error_bound")
    purposes = Counter(call.purpose for call in found.calls)
    return {name: getattr(found, name) for name in names} | {"purposes": purposes}


@contextmanager
def _rescuing(save: str | None) -> Iterator[None]:
    """Say where the calls of a broken run are, and make the function's own failure one line."""
    try:
        yield
    except BaseException as error:
        observations = getattr(error, "observations", None)
        if not isinstance(observations, ObservationSet):
            raise
        if len(observations):
            save = save or _spare_file(observations)
            note(f"{counted(len(observations), 'call')} kept; resume with --known {save} --save {save}")
        if isinstance(error, KeyboardInterrupt | InputError):
            raise
        places = error.__notes__[-2:-1]
        advice = "; --catch makes an exception a label, and --where excludes inputs" * bool(places)
        raise InputError(": ".join([*places, f"{type(error).__name__}: {error}"]) + advice) from error


def _spare_file(observations: ObservationSet[Any, Any]) -> str:
    descriptor, path = tempfile.mkstemp(prefix="aether-calls-", suffix=".jsonl")
    os.close(descriptor)
    save_observations(observations, path)
    return path
