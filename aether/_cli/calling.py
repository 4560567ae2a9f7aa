"""What `aether discover` and `aether compare` share: their options, and how a run is made and shown."""

import ast
import json
import os
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import click

from aether._cli.loading import exception_named, load, named_domain
from aether._cli.models import model_json
from aether._cli.output import aside, json_option, note, print_json, progress, say
from aether._discovery.explanations import ExplainedRule
from aether._discovery.journal import save_observations
from aether._discovery.oracle import domain_of
from aether._discovery.result import Discovery
from aether._discovery.wording import rules_in_words, sentence
from aether._errors import InputError
from aether._isolation import packed
from aether._learning.observations import Contradiction, ObservationSet
from aether._programs.command import DEFAULT_TIMEOUT, Command
from aether._rules.model import Y
from aether._words import counted
from aether.domains._base import Domain, X
from aether.domains._data import value_to_data

CONTRADICTED = 1
FOR_COMMANDS = ("env", "stdin", "file", "pattern", "dry_run")

_TEXTS = "text|FILE.json|MODULE:NAME"
_COUNT = click.IntRange(0)
_OPTIONS = [
    click.option("--budget", type=_COUNT, default=500, metavar="N", help="At most N calls: 500."),
    click.option("--explain", metavar="LABEL", help="The label to explain, if it is not a failure."),
    click.option("--example", "examples", multiple=True, metavar="INPUT", help="An input to start from."),
    click.option("--example-file", multiple=True, metavar="PATH", help="A file that holds such an input."),
    click.option("--jobs", "-j", type=click.IntRange(1), metavar="N", help="Make N calls at a time."),
    click.option(
        "--timeout",
        type=click.FloatRange(0),
        metavar="S",
        help="A call hangs after S seconds: 60; 0 for never.",
    ),
    click.option(
        "--tolerance",
        type=click.FloatRange(0, 1, min_open=True, max_open=True),
        metavar="RATE",
        help="Stop once a random check bounds the error rate by this.",
    ),
    click.option(
        "--domain", metavar="MODULE:NAME|FILE.json", help="The inputs, if no annotations give them."
    ),
    click.option("--where", metavar="MODULE:FUNCTION", help="Call only with inputs that this accepts."),
    click.option("--catch", multiple=True, metavar="EXCEPTION", help="Count this exception as a label."),
    click.option("--prove", is_flag=True, help="Go on until a solver proves the rules equal to the code."),
    click.option("--by-place", is_flag=True, help="Tell exceptions apart by the line that raised them."),
    click.option("--in-process", is_flag=True, help="Call the function in this process, with no time limit."),
    click.option(
        "--env", multiple=True, metavar="NAME=VALUE", help="A command's variable; the value may vary."
    ),
    click.option("--stdin", metavar=_TEXTS, help="Generate a command's standard input."),
    click.option("--file", metavar=_TEXTS, help="Generate the file that {file} stands for."),
    click.option("--pattern", metavar="REGEX", help="Label a run by the text that matches in its output."),
    click.option("--dry-run", is_flag=True, help="Show some of the command lines, and run none."),
    click.option("--save", metavar="CALLS.jsonl", help="Write each call to this file as it returns."),
    click.option("--known", metavar="CALLS.jsonl", help="Start from the calls in this file."),
    click.option("--recheck", type=_COUNT, default=0, metavar="N", help="Repeat N known calls first."),
    click.option(
        "--independent/--shortest", default=None, help="Rules that each stand alone, or the fewest bits."
    ),
    click.option("--seed", type=_COUNT, default=0, metavar="N", help="Another seed makes other calls."),
    click.option("--out", metavar="CERT.json", help="Save the rules, for `predict` and `show`."),
    json_option,
]


def calling_options(function: Callable[..., None]) -> Callable[..., None]:
    """Those that `run` does not take out go to `discover` as they are."""
    for option in reversed(_OPTIONS):
        function = option(function)
    return function


def command_of(words: Sequence[str], options: dict[str, Any]) -> Command:
    if malformed := [each for each in options["env"] if "=" not in each]:
        raise InputError(f"--env {malformed[0]!r} is not NAME=VALUE, such as 'LC_ALL={{C,C.UTF-8}}'")
    texts = {name: named_domain(options[name], f"--{name}") for name in ("stdin", "file") if options[name]}
    timeout = DEFAULT_TIMEOUT if options["timeout"] is None else options["timeout"] or None
    env = [each.split("=", 1) for each in options["env"]]
    return Command(words, env=env, pattern=options["pattern"], timeout=timeout, **texts)


def _announce(commands: Sequence[Command], options: dict[str, Any]) -> None:
    """A command runs hundreds of times, so the user first sees what it will be."""
    count = commands[0].domain.count
    among = f", on some of {count:,} command lines" if count and options["budget"] < count < 10**15 else ""
    runs, jobs = counted(options["budget"], "time"), options["jobs"] or 1
    note(f"running up to {runs}, {jobs} at a time{among}. Such as:")
    values = commands[0].domain.sample(30, seed=options["seed"])
    lines = dict.fromkeys(command.line(value) for value in values for command in commands)
    for line in list(lines)[: len(commands) * (10 if options["dry_run"] else 3)]:
        click.echo(f"  {line}", err=not options["dry_run"])


def _example(text: str, domain: object) -> object:
    """An input of a function, as JSON or as Python writes it, unless the function takes the text itself."""
    for read in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError):
            value = read(text)
            return text if isinstance(domain, Domain) and text in domain and value not in domain else value
    return text


def _examples(texts: list[str], target: object, domain: object) -> Sequence[object]:
    if isinstance(target, Command) or not callable(target) or not texts:
        return texts
    with suppress(InputError):
        domain = domain_of(target) if domain is None else domain
    return [_example(text, domain) for text in texts]


def _isolation(targets: Sequence[object], options: dict[str, Any]) -> dict[str, object]:
    """Worker processes unless they are declined, or the function cannot be sent to one."""
    jobs, timeout, in_process = (options.pop(name) for name in ("jobs", "timeout", "in_process"))
    is_asked_for = jobs is not None or bool(timeout)
    if in_process and is_asked_for:
        raise InputError("--jobs and --timeout need worker processes; leave out --in-process")
    if not in_process and not is_asked_for:
        try:
            packed(targets, "the function")
        except InputError:
            note("the function cannot be sent to a worker process, so a crash or a hang will end the run")
            in_process = True
    if in_process:
        return {}
    return {"jobs": jobs or 1, "timeout": DEFAULT_TIMEOUT if timeout is None else timeout or None}


def _keywords(targets: Sequence[object], options: dict[str, Any]) -> dict[str, object]:
    """The keywords of `discover`."""
    own = {name: options.pop(name) for name in FOR_COMMANDS}
    is_command = isinstance(targets[0], Command)
    if not is_command and (given := [name for name, value in own.items() if value]):
        raise InputError(f"--{given[0].replace('_', '-')} is for a command; give one after --")
    files = [Path(path).read_text("utf-8-sig", errors="replace") for path in options.pop("example_file")]
    domain = options["domain"] and named_domain(options["domain"], "--domain")
    options |= _isolation(targets, options)
    options |= {
        "examples": _examples([*options["examples"], *files], targets[0], domain),
        "domain": domain,
        "where": options["where"] and load(options["where"], "--where"),
        "catch": tuple(map(exception_named, options["catch"])),
    }
    return {name: value for name, value in options.items() if value not in (None, (), "")}


def run(
    work: Callable[..., Discovery[X, Y] | Contradiction[X, Y]],
    targets: Sequence[object],
    title: str,
    options: dict[str, Any],
) -> None:
    """Call `discover` or `compare` on its targets, then save and print the result."""
    out, as_json = options.pop("out"), options.pop("as_json")
    if commands := [target for target in targets if isinstance(target, Command)]:
        _announce(commands, options)
        if options["dry_run"]:
            return
    with progress("Choosing calls") as report, aside(), _rescuing(options["save"]):

        def watch(state: Discovery[X, Y]) -> None:
            labels = counted(len(state.certificate.labels), "label")
            rules = counted(len(state.certificate.rules), "rule")
            report(f"{counted(state.queries, 'call')}, {labels}, {rules}", state.queries / options["budget"])

        found = work(*targets, watch=watch, **_keywords(targets, dict(options)))
    if isinstance(found, Contradiction):
        _show_contradiction(found, as_json)
        click.get_current_context().exit(CONTRADICTED)
    if found.stopped == "too many labels":
        raise InputError(
            f"{len(found.observations):,} inputs gave {len(found.certificate.labels):,} different answers, "
            "and rules explain classes; group the answers into a few"
        )
    if out:
        found.certificate.save(out)
    if as_json:
        print_json(model_json(found.certificate) | _ending(found))
    else:
        say(f"{title}:\n{rules_in_words(found)}\n\n{found.verdict}")
    if out:
        note(f"saved the rules to {out}")


def _show_contradiction(found: Contradiction[X, Y], as_json: bool) -> None:
    if as_json:
        labels = list(map(value_to_data, found.labels))
        print_json({"stopped": "contradiction", "point": repr(found.point), "labels": labels})
    else:
        say(f"Found a {found}.\nThe function has changed, or is not deterministic.")


def _explained(found: Discovery[X, Y], each: ExplainedRule[X, Y]) -> dict[str, object]:
    shown = found._setting.voice.input
    return {
        "rule": sentence(found, each.rule),
        "smallest": shown(each.smallest),
        "nearest": each.nearest
        and {"input": shown(each.nearest[0]), "label": value_to_data(each.nearest[1])},
        **{name: getattr(each, name) for name in ("message", "share", "trials", "hits")},
    }


def _ending(found: Discovery[X, Y]) -> dict[str, object]:
    names = ("queries", "stopped", "exact", "checks", "error_bound", "flaky", "assumptions", "verdict")
    return {name: getattr(found, name) for name in names} | {
        "proof": None if found.proof is None else str(found.proof),
        "purposes": Counter(call.purpose for call in found.calls),
        "explanations": [_explained(found, each) for each in found.explanations],
    }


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
        places = [text for text in error.__notes__ if " was called on " in text.partition("\n")[0]][-1:]
        advice = "; --catch makes an exception a label, and --where excludes inputs" * bool(places)
        raise InputError(": ".join([*places, f"{type(error).__name__}: {error}"]) + advice) from error


def _spare_file(observations: ObservationSet[X, Y]) -> str:
    descriptor, path = tempfile.mkstemp(prefix="aether-calls-", suffix=".jsonl")
    os.close(descriptor)
    save_observations(observations, path)
    return path
