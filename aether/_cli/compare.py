"""`aether compare`."""

import shlex

import click

from aether._cli.calling import FOR_COMMANDS, calling_options, command_of, run
from aether._cli.loading import load
from aether._cli.models import read_model
from aether._cli.output import aside
from aether._discovery.comparing import compare
from aether._errors import InputError

EXAMPLES = """\b
Examples:
  aether compare policy:allowed_v1 policy:allowed_v2
  aether compare old/prices.py:quote new/prices.py:quote --example '[3, "EU"]'
  aether compare march.json april.json
  aether compare sort 'busybox sort' -- '[-n]' '[-r]' '[-u]' '[-k {1..3}]' data.txt

OLD and NEW are functions, saved rules, or programs that both get the arguments after --.
"""


def _program(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise InputError(f"{text!r} is not a program with arguments ({error})") from None


@click.command("compare", epilog=EXAMPLES)
@click.argument("old")
@click.argument("new")
@click.argument("arguments", nargs=-1, metavar="[-- ARGUMENT...]")
@calling_options
def command(old: str, new: str, arguments: tuple[str, ...], **options: object) -> None:
    """Find the inputs on which OLD and NEW differ, as rules."""

    def side(name: str) -> object:
        if arguments or any(options[option] for option in FOR_COMMANDS):
            return command_of([*_program(name), *arguments], options)
        return read_model(name) if name.lower().endswith(".json") else load(name, "the function")

    with aside():
        sides = [side(old), side(new)]
    run(compare, sides, f"From {old} to {new}", options)
