"""`aether show`."""

import sys
from typing import Any, get_args

import click

from aether._cli.output import json_option, print_json, say
from aether._errors import InputError
from aether._rules.certificate import Certificate
from aether._rules.model import Dialect
from aether._rules.point_sum import Output
from aether._rules.scorecard import Scorecard, load_model
from aether.domains._data import value_to_data

EXAMPLES = """\b
Examples:
  aether show rules.json
  aether show rules.json --as sql --dialect postgres
  aether show card.json --as sql --output probability
  aether show rules.json --as python > rules.py
"""


def _scorecard_json(card: Scorecard[Any, Any]) -> dict[str, Any]:
    rules = [
        {"points": rule.points, "rows": sum(rule.counts), "conditions": list(map(str, rule.conditions))}
        for rule in card.rules
    ]
    marks = ("unit", "offsets", "head_starts", "threshold", "condition_count", "capped", "notes")
    risks = (
        [{"total": total, "chance": risk} for total, risk in card.risk_table().items()]
        if card.is_binary
        else []
    )
    return {
        "scored": list(map(value_to_data, card.scored)),
        "rules": rules,
        "risks": risks,
        **{name: getattr(card, name) for name in marks},
    }


def as_json(model: Certificate[Any, Any] | Scorecard[Any, Any]) -> dict[str, Any]:
    """The rules for other programs to read. Unlike the saved form, this cannot be loaded."""
    return _scorecard_json(model) if isinstance(model, Scorecard) else _certificate_json(model)


def _certificate_json(certificate: Certificate[Any, Any]) -> dict[str, Any]:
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
@click.option(
    "--output",
    type=click.Choice(get_args(Output)),
    default="label",
    help="What the SQL of a scorecard gives.",
)
@json_option
def command(path: str, form: str, dialect: Dialect, output: Output, **flags: bool) -> None:
    """Print saved rules or a scorecard as text, as one SQL expression or as Python."""
    model = load_model(path)
    if output != "label" and not (form == "sql" and isinstance(model, Scorecard) and model.is_binary):
        raise InputError(f"--output {output} goes with --as sql, for a scorecard of two labels")

    def sql() -> str:
        return model.to_sql(dialect, output=output) if isinstance(model, Scorecard) else model.to_sql(dialect)

    code = {"sql": sql, "python": model.to_python}.get(form)
    if flags["as_json"]:
        print_json({form: code()} if code else as_json(model))
    elif code and not sys.stdout.isatty():
        click.echo(code().rstrip("\n"), color=True)  # escaping for a terminal would change its meaning
    else:
        say(code() if code else model)
