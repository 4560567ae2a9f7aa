"""`aether edit`."""

from pathlib import Path

import click

from aether._cli.models import model_json, read_rules
from aether._cli.output import json_option, note, print_json, progress, say
from aether._cli.reading import read_options
from aether._cli.tables import engine_option, target_in
from aether._errors import InputError
from aether._files import ReadOptions
from aether._files.streams import open_text
from aether._tables.refit import refit
from aether._tables.table_file import EngineChoice, TableFile

EXAMPLES = """\b
Examples:
  aether show rules.json > rules.txt    # then change rules.txt
  aether edit rules.json rules.txt --table loans.csv --target default --out edited.json
"""


@click.command("edit", epilog=EXAMPLES)
@click.argument("path", metavar="CERT.json")
@click.argument("text", metavar="RULES.txt")
@click.option("--table", metavar="FILE", help="Labelled rows on which to count the rules again.")
@click.option("--target", metavar="COLUMN", help="Their labels. Without it, the last that is no input.")
@click.option("--weights", metavar="COLUMN", help="How many times each row counts.")
@click.option("--out", metavar="NEW.json", help="Save the changed rules.")
@engine_option
@json_option
@read_options
def command(
    path: str,
    text: str,
    table: str | None,
    target: str | None,
    weights: str | None,
    out: str | None,
    engine: EngineChoice | None,
    as_json: bool,
    options: ReadOptions,
) -> None:
    """Read RULES.txt, the printed form of CERT.json with your changes, as rules over the same columns."""
    if table is None and (target or weights):
        raise InputError("--target and --weights name columns of a --table; give one")
    original = read_rules(path)
    try:
        with open_text(Path(text), None, []) as written:
            rules = original.edited(written.read())
    except (InputError, UnicodeError) as error:
        raise InputError(f"{text}, {error}") from None
    if table is not None:
        with progress("Counting"):
            file = TableFile.open(table, options, engine)
            rules = refit(rules, file, target_in(file, target, rules), weights=weights)
        note(*file.file.notes)
    if out:
        rules.save(out)
    if as_json:
        print_json(model_json(rules))
    else:
        say(rules)
    if not rules.default_counts:
        note("the changed rules have no counts, and so no probabilities; give --table to count them")
    if out:
        note(f"saved the rules to {out}")
