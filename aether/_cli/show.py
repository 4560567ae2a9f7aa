"""`aether show`."""

import sys
from typing import get_args

import click

from aether._cli.models import model_json, read_model
from aether._cli.output import json_option, print_json, say
from aether._errors import InputError
from aether._models.scorecard import Scorecard
from aether._rules.model import Dialect
from aether._rules.point_sum import Output

EXAMPLES = """\b
Examples:
  aether show rules.json
  aether show rules.json --as sql --dialect postgres
  aether show card.json --as sql --output probability
  aether show rules.json --as python > rules.py
"""


@click.command("show", epilog=EXAMPLES)
@click.argument("path", metavar="CERT.json")
@click.option(
    "--as", "form", type=click.Choice(["text", "sql", "python"]), default="text", help="The form to print."
)
@click.option("--dialect", type=click.Choice(get_args(Dialect)), default="duckdb", help="For --as sql.")
@click.option(
    "--output",
    type=click.Choice(get_args(Output)),
    default="label",
    help="What the SQL of a scorecard gives.",
)
@json_option
def command(path: str, form: str, dialect: Dialect, output: Output, as_json: bool) -> None:
    """Print saved rules or a scorecard as text, as one SQL expression or as Python."""
    model = read_model(path)
    if output != "label" and not (form == "sql" and isinstance(model, Scorecard) and model.is_binary):
        raise InputError(f"--output {output} goes with --as sql, for a scorecard of two labels")

    def sql() -> str:
        return model.to_sql(dialect, output=output) if isinstance(model, Scorecard) else model.to_sql(dialect)

    code = {"sql": sql, "python": model.to_python}.get(form)
    if as_json:
        print_json({form: code()} if code else model_json(model))
    elif code and not sys.stdout.isatty():
        click.echo(code().rstrip("\n"), color=True)  # escaping for a terminal would change its meaning
    else:
        say(code() if code else model)
