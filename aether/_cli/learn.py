"""`aether learn`."""

import math
from collections.abc import Hashable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import click

from aether._cli.large_rules import engine_option, uses_duckdb
from aether._cli.output import json_option, note, print_json, progress, say
from aether._cli.reading import read_options, refuse_overwrite
from aether._cli.show import as_json as certificate_json
from aether._cli.typed import columns_of
from aether._engines.rules_entry import examples_of, learn_examples
from aether._errors import InputError
from aether._files import ReadOptions, Table, read_table
from aether._language.features import spell
from aether._language.language import WEIGHTS, Language
from aether._tables.holdout import Columns, held_out
from aether._tables.learn_table import TableCertificate, as_table, learn_table
from aether.domains import from_json
from aether.domains._frames import as_column

EXAMPLES = """\b
Examples:
  aether learn mushrooms.csv --target class --out rules.json
  aether learn loans.xlsx --target default --ignore customer --max-conditions 8
  aether learn builds.csv --target status --independent --suspects 10
  aether learn people.csv --target risk --feature 'bmi=weight/height**2'
  aether learn games.csv --target winner --schema board.json
"""


@click.command("learn", epilog=EXAMPLES)
@click.argument("file")
@click.option("--target", metavar="COLUMN", help="The labels to explain. Without it, the last column.")
@click.option("--out", metavar="CERT.json", help="Save the rules, for `predict` and `show`.")
@click.option("--ignore", multiple=True, metavar="COLUMN", help="A column that no rule may use.")
@click.option("--schema", metavar="FILE.json", help="Declare a domain over the columns, such as a grid.")
@click.option("--feature", multiple=True, metavar="NAME=FORMULA", help="Add a feature of your own.")
@click.option(
    "--without",
    multiple=True,
    type=click.Choice(list(WEIGHTS)),
    metavar="FAMILY",
    help=f"Switch off one of: {', '.join(WEIGHTS)}.",
)
@click.option("--weights", metavar="COLUMN", help="How many times each row counts.")
@click.option("--balanced", is_flag=True, help="Give every label the same total weight.")
@click.option("--independent", is_flag=True, help="Rules that each stand alone over one default.")
@click.option("--max-rules", type=click.IntRange(0), metavar="N", help="At most N rules.")
@click.option("--max-conditions", type=click.IntRange(0), metavar="N", help="At most N conditions in all.")
@click.option(
    "--max-seconds", type=click.FloatRange(0), metavar="S", help="Stop each search after S seconds."
)
@click.option("--effort", type=click.FloatRange(0), default=1.0, metavar="X", help="Search X times as long.")
@click.option(
    "--suspects", type=click.IntRange(0), default=0, metavar="N", help="List the N most suspect labels."
)
@engine_option
@json_option
@read_options
def command(
    file: str,
    target: str | None,
    out: str | None,
    ignore: tuple[str, ...],
    schema: str | None,
    feature: tuple[str, ...],
    without: tuple[str, ...],
    weights: str | None,
    balanced: bool,
    suspects: int,
    engine: str | None,
    as_json: bool,
    options: ReadOptions,
    **settings: Any,
) -> None:
    """Find the shortest list of rules that explains a column of FILE, and test it on held-out rows."""
    refuse_overwrite(out, file, schema)
    with progress("Reading") as report, ExitStack() as stack:
        table = read_table(file, options)
        target, weights = table.find(target or table.names[-1]), weights and table.find(weights)
        unused = {target, weights, *map(table.find, ignore)}
        names = [name for name in table.names if name not in unused]
        domain = as_table(from_json(Path(schema).read_bytes()), None, names) if schema else None
        if domain and target in domain.columns:
            raise InputError(f"the schema lists the target, {target!r}, among its columns; take it out")
        language = Language(without=without, named=dict(map(_named, feature)))
        shape: dict[str, Any] = {
            "domain": domain,
            "weights": weights,
            "class_weights": "balanced" if balanced else None,
        }

        def search(stage: str = "Testing on held-out rows") -> dict[str, Any]:
            def watch(done: float) -> bool:
                report(stage, done or None)
                return True

            report(stage)
            return {"language": language, "watch": watch, **settings}

        if uses_duckdb(table, engine, "--suspects" if suspects else None):
            from aether._engines.learning import held_out_in

            examples, notes = examples_of(stack, table, target, columns=None if domain else names, **shape)
            certificate = learn_examples(examples, notes, **search("Learning"))
            test = partial(held_out_in, examples, lambda rows: learn_examples(rows, [], **search()))
        else:
            columns = (
                columns_of(table, domain, domain.columns)
                if domain
                else {name: table.typed(name) for name in names}
            )
            columns[target] = _labels(table, target)
            if weights:
                columns[weights] = table.typed(weights, "number")
            certificate = learn_table(columns, target, **shape, **search("Learning"))
            test = partial(
                held_out,
                certificate,
                columns,
                target,
                lambda rows: learn_table(rows, target, **shape, **search()),
            )
        if out:
            certificate.save(out)
        tested = test()
    for text in table.notes:
        note(text)
    doubts = _suspects(certificate, columns, target, suspects) if suspects else []
    if as_json:
        extras = {"target": target, "held_out": tested and tested.as_json(), "suspects": doubts}
        print_json(certificate_json(certificate) | extras)
    else:
        say(f"Rules for {spell(target)}: {certificate}\n")
        say(tested or "There are too few rows to hold any out, so nothing is known of the accuracy.")
        for doubt in doubts:
            say(
                f"Row {doubt['row']:,} is labelled {spell(doubt['label'])}; "
                f"the rules say {spell(doubt['prediction'])}."
            )
    if out:
        note(f"saved the rules to {out}")


def _labels(table: Table, target: str) -> Any:
    """Whole numbers stay whole beside a blank, which would otherwise turn 1 into 1.0."""
    column = table.typed(target)
    if column.dtype.kind != "f" or not all(math.isnan(v) or v.is_integer() for v in set(column.tolist())):
        return column
    return as_column([None if math.isnan(value) else int(value) for value in column.tolist()])


def _named(feature: str) -> tuple[str, str]:
    name, _, formula = feature.partition("=")
    if not (name and formula):
        raise InputError(f"--feature {feature!r} is not NAME=FORMULA, such as 'area=width*height'")
    return name.strip(), formula


def _suspects(
    certificate: TableCertificate, columns: Columns, target: str, most: int
) -> list[dict[str, Any]]:
    rows = certificate.exceptions(columns, columns[target])[:most]
    chosen = {name: column[rows] for name, column in columns.items()}
    labels: list[Hashable] = chosen[target].tolist()
    found = zip(rows, labels, certificate.predict(chosen), strict=True)
    return [{"row": row + 1, "label": label, "prediction": said} for row, label, said in found]
