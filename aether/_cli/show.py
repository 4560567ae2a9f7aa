"""`aether show`."""

import sys
from typing import Any, get_args

import click

from aether._cli.output import json_option, print_json, say
from aether._rules.certificate import Certificate, Dialect
from aether.domains._schema import value_to_data

EXAMPLES = """\b
Examples:
  aether show rules.json
  aether show rules.json --as sql --dialect postgres
  aether show rules.json --as python > rules.py
"""


def as_json(certificate: Certificate[Any, Any]) -> dict[str, Any]:
    """The rules for other programs to read. Unlike the saved form, this cannot be loaded."""

    def outcome(label: object, counts: tuple[float, ...]) -> dict[str, Any]:
        right = counts[certificate.labels.index(label)] if counts else 0
        return {"label": value_to_data(label), "rows": sum(counts), "wrong": sum(counts) - right}

    rules = [
        outcome(rule.label, rule.counts) | {"conditions": list(map(str, rule.conditions))}
        for rule in certificate.rules
    ]
    marks = ("bits", "condition_count", "proven_shortest", "capped", "notes")
    default = outcome(certificate.default, certificate.default_counts)
    return {"default": default, "rules": rules, **{name: getattr(certificate, name) for name in marks}}


@click.command("show", epilog=EXAMPLES)
@click.argument("path", metavar="CERT.json")
@click.option(
    "--as", "form", type=click.Choice(["text", "sql", "python"]), default="text", help="The form to print."
)
@click.option("--dialect", type=click.Choice(get_args(Dialect)), default="duckdb", help="For --as sql.")
@json_option
def command(path: str, form: str, dialect: Dialect, **flags: bool) -> None:
    """Print saved rules as text, as one SQL expression or as a Python function."""
    certificate = Certificate.load(path)
    code = {"sql": lambda: certificate.to_sql(dialect), "python": certificate.to_python}.get(form)
    if flags["as_json"]:
        print_json({form: code()} if code else as_json(certificate))
    elif code and not sys.stdout.isatty():
        click.echo(code().rstrip("\n"), color=True)  # escaping for a terminal would change its meaning
    else:
        say(code() if code else certificate)
