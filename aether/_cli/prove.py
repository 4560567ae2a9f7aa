"""`aether prove`."""

import attrs
import click

from aether._cli.loading import exception_named, load, named_domain
from aether._cli.models import read_rules
from aether._cli.output import aside, json_option, print_json, progress, say
from aether._discovery.proving import prove
from aether._discovery.referee import SECONDS
from aether._proving.results import Counterexample, Proved, Unproved
from aether.domains._data import value_to_data

EXAMPLES = """\b
Examples:
  aether prove rules.json shop.pricing:shipping_class
  aether prove rules.json other.json
  aether prove rules.json --always policy.py:guests_never_delete

The exit status is 0 for a proof, 1 for a counterexample, 2 if the run failed, and 3 if neither was found.
"""

_STATUS = {Proved: 0, Counterexample: 1, Unproved: 3}


def _as_json(end: Proved | Counterexample[object] | Unproved) -> dict[str, object]:
    fields = attrs.asdict(end, recurse=False)
    if isinstance(end, Counterexample):
        fields |= {
            "point": repr(end.point),
            "said": value_to_data(end.said),
            "actual": value_to_data(end.actual),
        }
    return {"result": type(end).__name__.lower(), **fields}


@click.command("prove", epilog=EXAMPLES)
@click.argument("path", metavar="CERT.json")
@click.argument("other", required=False, metavar="[MODULE:FUNCTION | OTHER.json]")
@click.option("--always", metavar="MODULE:FUNCTION", help="Prove this property of an input and its label.")
@click.option(
    "--domain", metavar="MODULE:NAME", help="The inputs in your classes, if no annotations give them."
)
@click.option("--where", metavar="MODULE:FUNCTION", help="Only for the inputs that this accepts.")
@click.option("--catch", multiple=True, metavar="EXCEPTION", help="Count this exception as a label.")
@click.option(
    "--seconds", type=float, default=SECONDS, metavar="S", help=f"Give up after S seconds: {SECONDS:g}."
)
@json_option
def command(
    path: str,
    other: str | None,
    domain: str | None,
    catch: tuple[str, ...],
    seconds: float,
    as_json: bool,
    **names: str | None,
) -> None:
    """Prove that saved rules equal a Python function or other rules on every input, or find one where not."""
    rules = read_rules(path)
    with progress("Proving"), aside():
        function = other and (read_rules(other) if other.endswith(".json") else load(other, "the function"))
        end = prove(
            rules,
            function or None,
            domain=named_domain(domain, "--domain") if domain else None,
            catch=tuple(map(exception_named, catch)),
            seconds=seconds,
            **{option: load(name, f"--{option}") for option, name in names.items() if name},
        )
    if as_json:
        print_json(_as_json(end))
    else:
        say(end)
    click.get_current_context().exit(_STATUS[type(end)])
