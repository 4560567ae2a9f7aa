"""`aether audit`."""

import re
from fractions import Fraction
from typing import Any

import click

from aether._atomic import open_atomically
from aether._auditing.answers import Audit
from aether._auditing.candidates import CandidateAudit
from aether._auditing.clusters import ClusterAudit
from aether._auditing.comparison import ColumnsAudit
from aether._auditing.in_engine.result import TableAudit
from aether._auditing.links import LinkAudit
from aether._cli import audit_results
from aether._cli.audit_engine import audit_large, counts_as_json, engine_option
from aether._cli.audit_request import Request, Result, run
from aether._cli.output import json_option, note, print_json, progress, say
from aether._cli.reading import read_options, refuse_overwrite
from aether._errors import InputError
from aether._files import FileTable, ReadOptions, read_table, write_csv

EXAMPLES = """\b
Examples:
  aether audit answers.csv --answers model --gold truth
  aether audit matches.csv --answers target --score similarity --out flags.csv
  aether audit answers.csv --answers prompt1 --answers prompt2
  aether audit matches.csv --answers top1 --answers top2 --candidates
  aether audit links.csv --links left_id --answers right_id --max-errors 0
  aether audit records.csv --answers cluster --source system --unique crm

The exit status is 1 if more errors are proved than --max-errors allows, and 2 if the audit could not run.
"""

OVER_LIMIT = 1


@click.command("audit", epilog=EXAMPLES)
@click.argument("file")
@click.option("--answers", multiple=True, metavar="COLUMN", help="The answers. Repeat it to compare columns.")
@click.option("--gold", metavar="COLUMN_OR_FILE", help="All the right answers, in any order.")
@click.option("--gold-column", metavar="COLUMN", help="Which column of the gold file holds them.")
@click.option(
    "--capacity", multiple=True, metavar="N|VALUE=N", help="How many rows an answer may be right for."
)
@click.option(
    "--duplicates", type=click.IntRange(0), default=0, metavar="D", help="Tolerate D true duplicates."
)
@click.option("--no-match", multiple=True, metavar="WORD", help="An answer that means 'no answer'.")
@click.option("--by", multiple=True, metavar="COLUMN", help="Audit each group of rows on its own.")
@click.option("--entity", metavar="COLUMN", help="Names the rows. An entity in two rows is refused.")
@click.option("--normalize", metavar="MODULE:FUNCTION", help="Compare what this makes of each value.")
@click.option("--exact", is_flag=True, help="Compare text exactly as written.")
@click.option("--candidates", is_flag=True, help="The --answers columns are each row's top candidates.")
@click.option("--links", metavar="COLUMN", help="Each row links this column's record to its answer.")
@click.option(
    "--left-capacity", multiple=True, metavar="N|VALUE=N", help="--capacity for the --links column."
)
@click.option("--source", metavar="COLUMN", help="The answers are clusters of records from these sources.")
@click.option("--unique", multiple=True, metavar="SOURCE", help="A source that holds no entity twice.")
@click.option("--edges", metavar="FILE", help="Make the clusters from pairs of --entity names.")
@click.option("--score", metavar="COLUMN", help="Suggest keeping each group's highest score. Not proved.")
@click.option("--witness", is_flag=True, help="Add a truth that attains the floor to --out or --json.")
@click.option("--explain", is_flag=True, help="Learn where flagged rows concentrate, from the other columns.")
@click.option("--out", metavar="FILE.csv", help="Write the rows with their flags.")
@click.option("--max-errors", metavar="N|P%", help="Exit with status 1 if more errors are proved.")
@click.option(
    "--top", type=click.IntRange(0), default=10, metavar="N", help="Groups to show: 10, or 0 for all."
)
@engine_option
@json_option
@read_options
@click.pass_context
def command(
    context: click.Context,
    /,
    file: str,
    out: str | None,
    max_errors: str | None,
    top: int,
    engine: str | None,
    as_json: bool,
    options: ReadOptions,
    **asked: Any,
) -> None:
    """Prove a minimum of wrong answers in FILE, without an answer key.

    If no two rows have the same right answer, then of the rows that give one answer, all but one are wrong.
    """
    request = Request(**asked)
    if request.witness and not (out or as_json):
        raise InputError("--witness is a column for --out or a key for --json; give one of them.")
    if max_errors is not None and not re.fullmatch(r"[0-9]+|[0-9]+(\.[0-9]+)?%", max_errors):
        raise InputError(f"--max-errors {max_errors!r} cannot be read; give a count, or a share such as 5%.")
    refuse_overwrite(out, file, request.gold, request.edges)

    with progress("Auditing"):
        table = read_table(file, options)
        result = audit_large(request, table, engine, out, top) or run(request, table)
        if not isinstance(result, TableAudit):
            paragraphs, keys, columns = _extras(result, request, table)
            if out:
                _write(out, table, audit_results.flag_columns(result) | columns)
    for text in table.notes:
        note(text)
    if isinstance(result, TableAudit):
        print_json(counts_as_json(result)) if as_json else say(result)
    elif as_json:
        print_json(audit_results.as_json(result) | keys)
    else:
        say("\n\n".join([_report(result, request, table, top), *paragraphs]))
    if out:
        note(f"wrote {len(table):,} rows with their flags to {out}")
    if max_errors is not None and (errors := _errors_over(result, max_errors)):
        click.echo(f"Failed: the error floor is {errors:,}, above --max-errors {max_errors}.", err=True)
        context.exit(OVER_LIMIT)


def _extras(
    result: Result, request: Request, table: FileTable
) -> tuple[list[str], dict[str, Any], dict[str, Any]]:
    """What the options add: paragraphs of the report, keys of the JSON, and columns of the rows."""
    paragraphs: list[str] = []
    keys: dict[str, Any] = {}
    columns: dict[str, Any] = {}
    if request.score and isinstance(result, Audit | ClusterAudit):
        keep = keys["suggested_unproved"] = result.suggest(table.typed(request.score, "number"))
        columns["audit_suggestion_unproved"] = audit_results.suggestion_column(result, keep)
        paragraphs.append(
            f"Suggested, not proved: keep {len(keep):,} of the {len(result.flagged):,} flagged rows, those "
            f"with the highest\n{request.score!r} in their group. --out and --json say which."
        )
    if request.witness and isinstance(result, Audit | CandidateAudit | LinkAudit):
        keys["witness"] = columns["audit_witness"] = audit_results.witness(result)
    if request.explain:
        keys["explanation"] = audit_results.explanation(result, request, table)
        paragraphs.append(keys["explanation"])
    return paragraphs, keys, columns


def _report(result: Result, request: Request, table: FileTable, top: int) -> str:
    if isinstance(result, ColumnsAudit):
        return str(result)
    names = table.text(request.entity) if request.entity else range(1, len(table) + 1)
    return result.report(top=top or None, names=names)


def _write(path: str, table: FileTable, flags: dict[str, Any]) -> None:
    # The flags of an earlier audit would contradict the new ones.
    columns = {name: table.text(name, trim=False) for name in table.names if name not in flags} | flags
    with open_atomically(path) as file:
        write_csv(file, list(columns), columns.values())


def _errors_over(result: Result | TableAudit, limit: str) -> int:
    """The proved errors if they exceed the limit, or else 0."""
    if isinstance(result, ColumnsAudit):
        errors, answered = result.joint_floor, sum(each.answered for each in result.audits.values())
    else:
        errors, answered = result.error_floor, result.answered
    allowed = Fraction(limit[:-1]) * answered / 100 if limit.endswith("%") else int(limit)
    return errors if errors > allowed else 0
