"""`aether learn`."""

from collections.abc import Hashable, Sequence
from functools import partial
from pathlib import Path

import attrs
import click

from aether._cli.models import model_json
from aether._cli.output import json_option, note, print_json, progress, say
from aether._cli.reading import read_options
from aether._cli.reports import explain_reports, holds_reports
from aether._cli.tables import engine_option
from aether._errors import InputError
from aether._evaluating.entry import held_out
from aether._files import ReadOptions
from aether._language.features import spell
from aether._language.language import WEIGHTS, Language
from aether._models.scorecard import AnyModel
from aether._scoring.monotone import Direction
from aether._tables.column_types import scalars_of
from aether._tables.learning import event_code, rules_for, scorecard_for
from aether._tables.preparing import Prepared, TableOptions, as_table, prepare
from aether._tables.table_file import EngineChoice, TableFile
from aether.domains import from_json

EXAMPLES = """\b
Examples:
  aether learn mushrooms.csv --target class --out rules.json
  aether learn loans.xlsx --target default --ignore customer --max-conditions 8
  aether learn loans.csv --target default --scorecard --falls income --report loans.html
  aether learn builds.csv --target status --independent --suspects 10
  aether learn people.csv --target risk --feature 'bmi=weight/height**2'
  aether learn games.csv --target winner --schema board.json
  aether learn junit-reports/
"""
_MOST_READABLE = 60  # conditions


@click.command("learn", epilog=EXAMPLES)
@click.argument("file")
@click.option("--target", metavar="COLUMN", help="The labels to explain. Without it, the last column.")
@click.option("--out", metavar="CERT.json", help="Save the rules, for `predict`, `evaluate` and `show`.")
@click.option("--scorecard", is_flag=True, help="Learn a sum of points for the risk, not a list of rules.")
@click.option("--event", metavar="LABEL", help="Of two labels, the one that a scorecard gives points to.")
@click.option("--rises", multiple=True, metavar="COLUMN", help="A scorecard's risk never falls as it grows.")
@click.option("--falls", multiple=True, metavar="COLUMN", help="A scorecard's risk never rises as it grows.")
@click.option("--report", metavar="FILE.html", help="Write a page with the rules, their rates and plots.")
@click.option("--ignore", multiple=True, metavar="COLUMN", help="A column that no rule may use.")
@click.option("--forbid", multiple=True, metavar="CONDITION", help="Keep it out, as in 'debt > income'.")
@click.option("--schema", metavar="FILE.json", help="Declare a domain over the columns, such as a grid.")
@click.option("--feature", multiple=True, metavar="NAME=FORMULA", help="Add a feature of your own.")
@click.option(
    "--without",
    multiple=True,
    type=click.Choice(list(WEIGHTS)),
    metavar="FAMILY",
    help=f"Switch off one of: {', '.join(WEIGHTS)}.",
)
@click.option("--plain", is_flag=True, help="No condition that compares or combines columns.")
@click.option("--weights", metavar="COLUMN", help="How many times each row counts.")
@click.option("--trust-copies", is_flag=True, help="Rows that repeat were each observed, not copied.")
@click.option("--balanced", is_flag=True, help="Choose labels as if all were equally common.")
@click.option(
    "--cost", "costs", multiple=True, metavar="LABEL=X", help="Missing a row of LABEL costs X, not 1."
)
@click.option(
    "--precision", multiple=True, metavar="LABEL=P", help="Give LABEL only while a share P is right."
)
@click.option(
    "--recall", multiple=True, metavar="LABEL=P", help="Give LABEL until a share P of it is caught."
)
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
    scorecard: bool,
    event: str | None,
    rises: tuple[str, ...],
    falls: tuple[str, ...],
    report: str | None,
    ignore: tuple[str, ...],
    forbid: tuple[str, ...],
    schema: str | None,
    feature: tuple[str, ...],
    without: tuple[str, ...],
    plain: bool,
    weights: str | None,
    trust_copies: bool,
    balanced: bool,
    suspects: int,
    engine: EngineChoice | None,
    as_json: bool,
    options: ReadOptions,
    independent: bool,
    costs: tuple[str, ...],
    precision: tuple[str, ...],
    recall: tuple[str, ...],
    max_rules: int | None,
    max_conditions: int | None,
    max_seconds: float | None,
    effort: float,
) -> None:
    """Find the shortest list of rules, or a scorecard, for a column of FILE, and test it on held-out rows."""
    if holds_reports(file):
        explain_reports(file, out, as_json)
        return
    language = Language(without=without, named=dict(map(_named, feature)), plain=plain)
    if not scorecard and (event is not None or rises or falls):
        raise InputError("--event, --rises and --falls go with --scorecard")
    if scorecard and independent:
        raise InputError("the rules of a scorecard always stand alone; leave out --independent")
    with progress("Reading") as tell:
        table = TableFile.open(file, options, engine)
        if suspects and not table.in_memory:
            table = _held_in_memory(table)
        target, weights = table.find(target or table.columns[-1]), weights and table.find(weights)
        unused = {target, weights, *map(table.find, ignore)}
        names = [name for name in table.columns if name not in unused]
        domain = as_table(from_json(Path(schema).read_bytes()), None, names) if schema else None
        monotone = _directions(list(map(table.find, rises)), list(map(table.find, falls)))

        settings = TableOptions(
            domain=domain,
            columns=names,
            weights=weights,
            trust_copies=trust_copies,
            forbid=forbid,
            language=language,
            class_weights="balanced" if balanced else None,
            max_rules=max_rules,
            max_conditions=max_conditions,
            max_seconds=max_seconds,
            effort=effort,
        )
        with prepare(table, target, **settings) as prepared:
            settings["costs"] = _by_label(costs, prepared.labels)
            settings["precision"] = _by_label(precision, prepared.labels)
            settings["recall"] = _by_label(recall, prepared.labels)
            # Chosen once, since a fold could find the other label rarer.
            scored = event_code(
                prepared, ... if event is None else _written(prepared.labels).get(event, event)
            )

            def learn(stage: str, rows: Prepared) -> AnyModel:
                def watch(done: float) -> bool:
                    tell(stage, done or None)
                    return True

                tell(stage)
                if scorecard:
                    return scorecard_for(rows, settings | {"watch": watch}, monotone, scored)
                return rules_for(rows, settings | {"watch": watch}, independent)

            model = learn("Learning", prepared)
            if out:
                model.save(out)
            tested = held_out(prepared, partial(learn, "Testing on held-out rows"), model)
    if report and tested:
        tested.save_report(report, f"Model of {spell(target)}")
    note(*table.file.notes)
    suspected = _suspects(model, table, target, suspects) if suspects else []
    if as_json:
        extras = {"target": target, "held_out": tested and tested.as_json(), "suspects": suspected}
        print_json(model_json(model) | extras)
    else:
        say(f"{'Scorecard' if scorecard else 'Rules'} for {spell(target)}: {model}\n")
        say(tested or "There are too few rows to hold any out, so nothing is known of the accuracy.")
        for row in suspected:
            say(
                f"Row {row['row']:,} is labelled {spell(row['label'])}; "
                f"the rules say {spell(row['prediction'])}."
            )
    if model.condition_count > _MOST_READABLE and not scorecard and max_conditions is None:
        note("for a shorter model, give --max-conditions N or --scorecard")
    if out:
        note(f"saved the rules to {out}")
    if report and not tested:
        raise InputError(f"there are too few rows to hold any out, so {report} was not written")
    if report:
        note(f"saved the report to {report}")


def _directions(rises: list[str], falls: list[str]) -> dict[str, Direction]:
    if both := set(rises) & set(falls):
        raise InputError(f"--rises and --falls both name {min(both)!r}; to leave it out, use --ignore")
    return {name: 1 if name in rises else -1 for name in rises + falls}


def _held_in_memory(table: TableFile) -> TableFile:
    if table.engine:
        raise InputError("--engine duckdb cannot do --suspects; leave one of them out")
    note(f"holding all {len(table.file):,} rows in memory, because of --suspects")
    return attrs.evolve(table, engine="memory")


def _named(feature: str) -> tuple[str, str]:
    name, _, formula = feature.partition("=")
    if not (name and formula):
        raise InputError(f"--feature {feature!r} is not NAME=FORMULA, such as 'area=width*height'")
    return name.strip(), formula


def _written(labels: Sequence[Hashable]) -> dict[str, Hashable]:
    return {text: label for label in labels for text in (str(label), spell(label))}


def _by_label(given: tuple[str, ...], labels: Sequence[Hashable]) -> dict[Hashable, float] | None:
    """Each LABEL=NUMBER as an entry, under the label that is written so."""
    written = _written(labels)
    pairs = [each.rpartition("=") for each in given]
    try:
        return {written[text]: float(number) for text, _, number in pairs} or None
    except (KeyError, ValueError):
        known = ", ".join(map(spell, labels[:10]))
        raise InputError(f"{' '.join(given)!r} is not LABEL=NUMBER, where the labels are {known}") from None


def _suspects(model: AnyModel, table: TableFile, target: str, most: int) -> list[dict[str, object]]:
    scalars = scalars_of(model.domain)
    frame = table.frame({name: scalars[name] for name in model.columns}, target)
    labels = frame[target]
    rows, said = model.exceptions(frame, labels)[:most], model.predict(frame)
    found = zip(rows, labels[rows].tolist(), strict=True)
    return [{"row": row + 1, "label": label, "prediction": said[row]} for row, label in found]
