"""`aether predict`."""

import sys
from collections.abc import Iterator
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

from aether._cli.large_rules import Batch, decide_large, engine_option, uses_duckdb, with_lines
from aether._cli.output import json_option, note, print_json, progress
from aether._cli.reading import read_options
from aether._cli.typed import columns_of
from aether._files import ReadOptions, Table, read_table, write_csv
from aether._files.names import distinct_names
from aether._rules.certificate import Certificate
from aether.domains._frames import Frame
from aether.domains._schema import value_to_data
from aether.domains._table import count_unseen, encode_frame

# Past this, DuckDB joins the cells of each line sooner than Python can.
_MOST_ROWS_BY_CELL = 20_000

EXAMPLES = """\b
Examples:
  aether predict rules.json new.csv > predictions.csv
  aether predict rules.json new.parquet --explain
"""


@click.command("predict", epilog=EXAMPLES)
@click.argument("path", metavar="CERT.json")
@click.argument("file")
@click.option("--explain", is_flag=True, help="Add the deciding rule (0 is the default) and its confidence.")
@engine_option
@json_option
@read_options
def command(
    path: str, file: str, explain: bool, engine: str | None, as_json: bool, options: ReadOptions
) -> None:
    """Write the rows of FILE as CSV, with a last column `prediction`. Columns are matched by name."""
    certificate = Certificate.load(path)
    with progress("Predicting"):
        table = read_table(file, options)
        decide = decide_large if uses_duckdb(table, engine) else _decide
        batches, unseen = decide(certificate, table, not as_json)
    notes = list(table.notes)
    notes += [
        f"{count:,} values of {name!r} were not seen in training and equal no known value"
        for name, count in unseen.items()
    ]
    if as_json:
        added = _added(certificate, np.concatenate([decided for _, decided in batches]), explain)
        print_json(added | {"prediction": list(map(value_to_data, added["prediction"])), "unseen": unseen})
    else:
        new = list(_added(certificate, np.zeros(0, int), explain))
        names = distinct_names([*new, *table.names], notes)  # the file's own column of such a name gives way
        write_csv(sys.stdout, [*names[len(new) :], *new], [()] * len(names))
        for kept, decided in batches:
            columns = [*kept, *_added(certificate, decided, explain).values()]
            write_csv(sys.stdout, (), columns, header=False)
    for text in notes:
        note(text)


def _decide(
    certificate: Certificate[Any, Any], table: Table, with_cells: bool
) -> tuple[Iterator[Batch], dict[str, int]]:
    columns = columns_of(table, certificate.domain, certificate.columns)
    frame = Frame(columns, {name: name for name in columns}, len(table))
    slots = encode_frame(certificate.domain, frame, certificate._needed)
    decided, unseen = certificate._decide(slots), count_unseen(certificate.domain, slots)
    if with_cells and len(table) > _MOST_ROWS_BY_CELL:
        return with_lines(table, decided), unseen
    return iter([([table.text(name, trim=False) for name in table.names if with_cells], decided)]), unseen


def _added(certificate: Certificate[Any, Any], decided: NDArray[Any], explain: bool) -> dict[str, Any]:
    labels = np.fromiter(certificate.labels, object)[certificate._label_codes()]
    confidence = np.round(certificate._chances().max(axis=1), 4)
    explanation = {"rule": decided + 1, "confidence": confidence[decided]} if explain else {}
    return explanation | {"prediction": labels[decided].tolist()}
