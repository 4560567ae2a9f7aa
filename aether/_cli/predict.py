"""`aether predict`."""

import sys
from collections import Counter
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

from aether._cli.engine_choice import engine_option
from aether._cli.lines import lines_of
from aether._cli.output import json_option, note, print_json, progress
from aether._cli.reading import read_options
from aether._files import ReadOptions, write_csv
from aether._files.names import distinct_names
from aether._rules.certificate import Certificate
from aether._tables.table_file import Place, TableFile
from aether.domains._schema import value_to_data
from aether.domains._table import count_unseen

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
    path: str, file: str, explain: bool, engine: Place | None, as_json: bool, options: ReadOptions
) -> None:
    """Write the rows of FILE as CSV, with a last column `prediction`. Columns are matched by name."""
    certificate = Certificate.load(path)
    with progress("Predicting"):
        table = TableFile.open(file, options, engine)
        decided, unseen = _decide(certificate, table)
    notes = list(table.file.notes)
    notes += [
        f"{count:,} values of {name!r} were not seen in training and equal no known value"
        for name, count in unseen.items()
    ]
    if as_json:
        added = _added(certificate, decided, explain)
        print_json(added | {"prediction": list(map(value_to_data, added["prediction"])), "unseen": unseen})
    else:
        new, start = list(_added(certificate, decided[:0], explain)), 0
        names = distinct_names([*new, *table.columns], notes)  # the file's own column of that name gives way
        write_csv(sys.stdout, [*names[len(new) :], *new], [()] * len(names))
        for lines in lines_of(table.file):
            added = _added(certificate, decided[start : start + len(lines)], explain)
            write_csv(sys.stdout, (), [lines, *added.values()], header=False)
            start += len(lines)
    for text in notes:
        note(text)


def _decide(certificate: Certificate[Any, Any], table: TableFile) -> tuple[NDArray[np.int32], Counter[str]]:
    """The deciding rule of each row, and the unseen categories. No line is written before all are read."""
    decided, unseen = [], Counter[str]()
    for slots in table.points(certificate.domain, certificate._needed):
        decided.append(certificate._decide(slots))
        unseen.update(count_unseen(certificate.domain, slots))
    return np.concatenate(decided), unseen


def _added(certificate: Certificate[Any, Any], decided: NDArray[Any], explain: bool) -> dict[str, Any]:
    labels = np.fromiter(certificate.labels, object)[certificate._label_codes()]
    confidence = np.round(certificate._chances().max(axis=1), 4)
    explanation = {"rule": decided + 1, "confidence": confidence[decided]} if explain else {}
    return explanation | {"prediction": labels[decided].tolist()}
