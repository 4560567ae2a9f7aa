"""`aether evaluate`."""

from collections.abc import Iterator

import click

from aether._cli.models import read_model
from aether._cli.output import fail_checks, json_option, note, print_json, progress, say
from aether._cli.reading import read_options
from aether._cli.tables import engine_option, target_in
from aether._evaluating.entry import evaluate
from aether._evaluating.evaluation import Evaluation
from aether._files import ReadOptions
from aether._language.features import spell
from aether._tables.table_file import EngineChoice, TableFile

EXAMPLES = """\b
Examples:
  aether evaluate rules.json june.csv --target default
  aether evaluate card.json june.parquet --target default --report june.html
  aether evaluate card.json june.csv --target default --min-auc 0.8 --fail-on-drift

The exit status is 1 if a check that you asked for fails, and 2 if the evaluation could not run.
"""

_SHARE = click.FloatRange(0, 1)


@click.command("evaluate", epilog=EXAMPLES)
@click.argument("path", metavar="MODEL.json")
@click.argument("file")
@click.option("--target", metavar="COLUMN", help="The true labels. Without it, the last that is no input.")
@click.option("--weights", metavar="COLUMN", help="How many times each row counts.")
@click.option("--report", metavar="FILE.html", help="Write a page with the rules, their rates and plots.")
@click.option("--min-accuracy", type=_SHARE, metavar="X", help="Exit with status 1 if the accuracy is lower.")
@click.option("--min-auc", type=_SHARE, metavar="X", help="Exit with status 1 if the AUC is lower.")
@click.option(
    "--max-log-loss", type=click.FloatRange(0), metavar="X", help="Exit with status 1 if it is higher."
)
@click.option("--fail-on-drift", is_flag=True, help="Exit with status 1 if a column has drifted.")
@engine_option
@json_option
@read_options
def command(
    path: str,
    file: str,
    target: str | None,
    weights: str | None,
    report: str | None,
    min_accuracy: float | None,
    min_auc: float | None,
    max_log_loss: float | None,
    fail_on_drift: bool,
    engine: EngineChoice | None,
    as_json: bool,
    options: ReadOptions,
) -> None:
    """Test saved rules or a scorecard on the labelled rows of FILE, and look for drift in its columns."""
    model = read_model(path)
    with progress("Evaluating"):
        table = TableFile.open(file, options, engine)
        target = target_in(table, target, model)
        found = evaluate(model, table, target, weights=weights)
    failures = list(_failures(found, min_accuracy, min_auc, max_log_loss, fail_on_drift))
    if report:
        found.save_report(report, f"Model of {spell(target)}")
    note(*table.file.notes)
    if as_json:
        print_json(found.as_json() | {"target": target, "failures": failures})
    else:
        say(found)
    if report:
        note(f"saved the report to {report}")
    fail_checks(failures)


def _failures(
    found: Evaluation, accuracy: float | None, auc: float | None, log_loss: float | None, drift: bool
) -> Iterator[str]:
    """Why each check that fails does so. Comparisons are written so that a limit of NaN fails."""
    if accuracy is not None and not found.accuracy >= accuracy:
        yield f"the accuracy is {found.accuracy:.6g}, below --min-accuracy {accuracy:g}"
    if auc is not None and found.auc is None:
        yield "the rows do not have two labels to tell apart, so there is no AUC to check"
    elif auc is not None and found.auc is not None and not found.auc >= auc:
        yield f"the AUC is {found.auc:.6g}, below --min-auc {auc:g}"
    if log_loss is not None and not found.log_loss <= log_loss:
        yield f"the log loss is {found.log_loss:.6g}, above --max-log-loss {log_loss:g}"
    if drift and found.drift:
        yield f"drift in {', '.join(dict.fromkeys(spell(each.column) for each in found.drift))}"
