"""`aether audit`."""

from typing import Any

import attrs
import click

from aether._auditing.encoding import Equivalence
from aether._auditing.in_engine.result import TableAudit
from aether._cli import audit_baseline, audit_results, keys
from aether._cli.audit_request import Request
from aether._cli.audit_running import read, run
from aether._cli.output import fail_checks, json_option, note, print_json, progress, say
from aether._cli.reading import read_options
from aether._errors import InputError
from aether._files import ReadOptions
from aether._files.writing import write_rows
from aether._limits import MOST_ROWS_IN_MEMORY

EXAMPLES = """\b
Examples:
  aether audit answers.csv --answers model --gold truth
  aether audit matches.csv --answers target --score similarity --out flags.csv
  aether audit answers.csv --answers prompt1 --answers prompt2
  aether audit matches.csv --answers top1 --answers top2 --candidates
  aether audit links.csv --links left_id --answers right_id --max-errors 0
  aether audit records.csv --answers cluster --source system --unique crm
  aether audit log.jsonl --answers 'resps[0][0]' --entity doc.id --json > old.json
  aether audit today.csv --answers target --baseline old.json --max-new 0

The exit status is 1 if a --max option is exceeded, and 2 if the audit could not run.
"""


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
@click.option("--edge-ids", nargs=2, metavar="COLUMN COLUMN", help="The two IDs of an edge.")
@click.option("--edge-sources", nargs=2, metavar="COLUMN COLUMN", help="The sources of those two records.")
@click.option("--score", metavar="COLUMN", help="Suggest keeping each group's highest score. Not proved.")
@click.option("--witness", is_flag=True, help="Add a truth that attains the floor to --out or --json.")
@click.option("--explain", is_flag=True, help="Learn where flagged rows concentrate, from the other columns.")
@click.option("--out", metavar="FILE.csv", help="Write the rows with their flags.")
@click.option("--max-errors", metavar="N|P%", help="Exit with status 1 if more errors are proved.")
@click.option("--max-abstained", metavar="N|P%", help="Exit with status 1 if more rows have no answer.")
@click.option("--baseline", metavar="FILE.json", help="List the collisions that changed since this --json.")
@click.option(
    "--max-new", type=click.IntRange(0), metavar="N", help="Exit with status 1 if more collisions are new."
)
@click.option(
    "--top", type=click.IntRange(0), default=10, metavar="N", help="Groups to show: 10, or 0 for all."
)
@click.option(
    "--engine",
    type=click.Choice(["memory", "duckdb"]),
    help=f"duckdb takes any size, and gives only counts. It is chosen past {MOST_ROWS_IN_MEMORY:,} rows.",
)
@json_option
@read_options
def command(file: str, as_json: bool, options: ReadOptions, **asked: Any) -> None:
    """Prove a minimum of wrong answers in FILE, without an answer key.

    If no two rows have the same right answer, then of the rows that give one answer, all but one are wrong.
    """
    request = Request(**asked)
    if request.witness and not (request.out or as_json):
        raise InputError("--witness is a column for --out or a key for --json; give one of them.")
    baseline = audit_baseline.read_baseline(request.baseline) if request.baseline else None

    with progress("Auditing"):
        table = read(file, options, request)
        result = run(request, table)
        extras = audit_results.extras(result, request, table)
        entities = None
        if request.entity and not isinstance(result, TableAudit):
            entities = keys.texts(table, request.entity, exact=request.exact)
        printed = audit_results.as_json(result, entities) if as_json or baseline else {}
        changes = None
        if baseline:
            normalize = keys.normalizer(request.normalize)
            equivalence = Equivalence(folds=bool(request.gold), exact=request.exact, normalize=normalize)
            changes = audit_baseline.changes(baseline, printed, equivalence)
            extras.paragraphs.append(changes.report(request.top or None))
            extras.keys["since_baseline"] = attrs.asdict(changes)
        if request.out:
            write_rows(request.out, table, audit_results.flag_columns(result) | extras.columns)
    note(*table.notes)
    if as_json:
        print_json(printed | extras.keys)
    else:
        say("\n\n".join([audit_results.report(result, entities, request.top or None), *extras.paragraphs]))
    if request.out:
        note(f"wrote {len(table):,} rows with their flags to {request.out}")
    fail_checks(list(audit_results.failures(request, result, changes)))
