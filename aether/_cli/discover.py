"""`aether discover`."""

import shutil

import click

from aether._cli.calling import FOR_COMMANDS, calling_options, command_of, run
from aether._cli.loading import load
from aether._cli.output import aside
from aether._discovery.entry import discover

EXAMPLES = """\b
Examples:
  aether discover -- gcc t.c '[-Wall]' '-std={c89,c99}' '-O{0..3}'
  aether discover --stdin text --example '{"a": 1}' --jobs 4 -- jq .
  aether discover shop.pricing:shipping_class
  aether discover build.py:passes --budget 300 --save calls.jsonl --out rules.json
  aether discover build.py:passes --known calls.jsonl --save calls.jsonl
  aether discover parser:accepts --catch ValueError --where parser:is_valid

In a command, [-x] may be left out, {a,b} is one of its choices, and {0..9} one of its numbers. Quote them, so
that your shell leaves them alone. The exit status is 1 if an answer contradicts a known one, and 2 if the
run failed.
"""


@click.command("discover", epilog=EXAMPLES)
@click.argument("words", nargs=-1, required=True, metavar="MODULE:FUNCTION | -- COMMAND ARGUMENT...")
@calling_options
def command(words: tuple[str, ...], **options: object) -> None:
    """Learn when a command fails, or the rules of a Python function, by running it."""
    is_program = shutil.which(words[0]) or any(options[name] for name in FOR_COMMANDS)
    is_function = len(words) == 1 and (":" in words[0] or not is_program)
    with aside():
        target = load(words[0], "the function") if is_function else command_of(words, options)
    run(discover, [target], f"Rules for {words[0]}", options)
