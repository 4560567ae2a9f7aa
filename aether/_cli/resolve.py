"""`aether resolve`."""

import math

import attrs
import click
import numpy as np

from aether._auditing.resolving.entry import refuse_distances, resolve
from aether._auditing.resolving.resolution import Resolution
from aether._cli import keys
from aether._cli.output import json_option, note, print_json, progress, say
from aether._cli.reading import read_options
from aether._errors import InputError
from aether._files import FileTable, ReadOptions, read_table
from aether._files.writing import write_rows

EXAMPLES = """\b
Examples:
  aether resolve links.csv --left left_id --right right_id --score score --out fixed.csv
  aether resolve top.csv --left id --right top1 --score s1 --right top2 --score s2 --min-score 0.5
  aether resolve near.csv --left order --right depot --score km --max-distance inf --right-capacity 40
  aether resolve matrix.csv --left id --matrix --out fixed.csv
"""


@click.command("resolve", epilog=EXAMPLES)
@click.argument("file")
@click.option("--left", required=True, metavar="COLUMN", help="The record that each row is about.")
@click.option("--right", multiple=True, metavar="COLUMN", help="Its candidate. Repeat it for each rank.")
@click.option("--score", multiple=True, metavar="COLUMN", help="The score of each --right column.")
@click.option("--matrix", is_flag=True, help="Every other column is a candidate, and holds its scores.")
@click.option("--min-score", type=float, metavar="X", help="Keep no pair that scores less.")
@click.option("--max-distance", type=float, metavar="X", help="Lower is better; keep none above X, or inf.")
@click.option("--skip-unscored", is_flag=True, help="Leave out the pairs that have no score.")
@click.option("--left-capacity", multiple=True, metavar="N|VALUE=N", help="Pairs for a record on the left.")
@click.option("--right-capacity", multiple=True, metavar="N|VALUE=N", help="Pairs for one on the right.")
@click.option("--by", multiple=True, metavar="COLUMN", help="Resolve each group of rows on its own.")
@click.option("--no-match", multiple=True, metavar="WORD", help="An ID that means 'no candidate'.")
@click.option("--exact", is_flag=True, help="Compare IDs exactly as written.")
@click.option("--out", metavar="FILE.csv", help="Write the kept pairs, with their margins.")
@click.option("--with-dropped", is_flag=True, help="Write the rows that were not kept to --out too.")
@click.option(
    "--top", type=click.IntRange(0), default=10, metavar="N", help="Lines to show: 10, or 0 for all."
)
@json_option
@read_options
def command(
    file: str,
    left: str,
    right: tuple[str, ...],
    score: tuple[str, ...],
    matrix: bool,
    min_score: float | None,
    max_distance: float | None,
    skip_unscored: bool,
    left_capacity: tuple[str, ...],
    right_capacity: tuple[str, ...],
    by: tuple[str, ...],
    no_match: tuple[str, ...],
    exact: bool,
    out: str | None,
    with_dropped: bool,
    top: int,
    as_json: bool,
    options: ReadOptions,
) -> None:
    """Choose the pairs in FILE of greatest total score, with each record in one pair at most."""
    if len(right) != len(score) or matrix == bool(right):
        raise InputError("Give --right and --score once for each rank of candidate, or else --matrix.")
    if with_dropped and not out:
        raise InputError("--with-dropped says what --out writes; give that too.")
    if min_score is None and max_distance is None:
        for name in score:
            refuse_distances(name)
    with progress("Resolving"):
        table = read_table(file, options, [left, *right, *score, *by])
        if matrix:
            taken = {table.find(name) for name in (left, *by)}
            score = tuple(name for name in table.names if name not in taken)
            if not score:
                raise InputError(f"{file} has no column of scores; check its separator.")
        ranks = {at: keys.answers(table, name, exact=exact) for at, name in enumerate(right)}
        result = resolve(
            keys.answers(table, left, exact=exact),
            score if matrix else ranks,
            np.column_stack([table.typed(name, "number") for name in score]),
            left_capacity=keys.capacity(left_capacity, "--left-capacity"),
            right_capacity=keys.capacity(right_capacity, "--right-capacity"),
            by=keys.labels(table, by, exact=exact),
            min_score=min_score,
            max_distance=max_distance,
            skip_unscored=skip_unscored,
            no_match=no_match,
            exact=exact,
        )
        written = _write(out, table, result, len(score), with_dropped) if out else 0
        printed = _as_json(result) if as_json else result.report(top=top or None)
    note(*table.notes)
    if as_json:
        print_json(printed)
    else:
        say(printed)
    if out:
        note(f"wrote {written:,} rows to {out}")


def _as_json(result: Resolution) -> dict[str, object]:
    """The keys are the result's attribute names. JSON has no infinity, so such a margin is null."""
    data = {key: getattr(result, key) for key in ("n", "total", "kept", "pairs", "unmatched")}
    return data | {
        "margins": [margin if margin < math.inf else None for margin in result.margins.tolist()],
        "margin_is_exact": result.margin_is_exact,
        "changed": [attrs.asdict(change, recurse=False) for change in result.changed],
    }


def _write(path: str, table: FileTable, result: Resolution, width: int, with_dropped: bool) -> int:
    """A row of the file for each kept pair, of the `width` pairs that it holds. Returns their number."""
    kept, rows = result.kept, result.kept // width
    added = {
        "resolve_right": np.array([right for _, right in result.pairs], object),
        "resolve_score": result.scores,
        "resolve_margin": result.margins,
        "resolve_changed": np.isin(kept, result.substitutes),
    }
    if width == 1:  # the row says these already
        del added["resolve_right"], added["resolve_score"]
    if with_dropped:
        others = np.setdiff1d(np.arange(len(table)), rows)
        rows = np.concatenate([rows, others])
        order = np.argsort(rows, kind="stable")
        blanks = np.full(len(others), None)
        added = {name: np.concatenate([cells, blanks])[order] for name, cells in added.items()}
        rows, added = rows[order], {"resolve_kept": order < len(kept)} | added
    write_rows(path, table, added, rows)
    return len(rows)
