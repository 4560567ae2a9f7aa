"""`aether predict`."""

import sys
from typing import Any

import click
import numpy as np

from aether._cli.output import json_option, note, print_json, progress
from aether._cli.reading import read_options
from aether._cli.typed import columns_of
from aether._files import ReadOptions, read_table, write_csv
from aether._files.names import distinct_names
from aether._rules.certificate import Certificate
from aether.domains._frames import Frame
from aether.domains._schema import value_to_data
from aether.domains._table import count_unseen, encode_frame

EXAMPLES = """\b
Examples:
  aether predict rules.json new.csv > predictions.csv
  aether predict rules.json new.parquet --explain
"""


@click.command("predict", epilog=EXAMPLES)
@click.argument("path", metavar="CERT.json")
@click.argument("file")
@click.option("--explain", is_flag=True, help="Add the deciding rule (0 is the default) and its confidence.")
@json_option
@read_options
def command(path: str, file: str, explain: bool, as_json: bool, options: ReadOptions) -> None:
    """Write the rows of FILE as CSV, with a last column `prediction`. Columns are matched by name."""
    certificate = Certificate.load(path)
    with progress("Predicting"):
        table = read_table(file, options)
        columns = columns_of(table, certificate.domain, certificate.columns)
        frame = Frame(columns, {name: name for name in columns}, len(table))
        added: dict[str, Any] = {}
        if explain:
            added["rule"] = certificate.decide(frame) + 1
            added["confidence"] = np.round(certificate.probabilities(frame).max(axis=1), 4)
        added["prediction"] = certificate.predict(frame)
        unseen = count_unseen(
            certificate.domain, encode_frame(certificate.domain, frame, certificate._needed)
        )
        kept = [] if as_json else [table.text(name, trim=False) for name in table.names]
    notes = list(table.notes)
    notes += [
        f"{count:,} values of {name!r} were not seen in training and equal no known value"
        for name, count in unseen.items()
    ]
    if as_json:
        print_json(added | {"prediction": list(map(value_to_data, added["prediction"])), "unseen": unseen})
    else:
        names = distinct_names(
            [*added, *table.names], notes
        )  # the file's own column of such a name gives way
        write_csv(sys.stdout, [*names[len(added) :], *added], [*kept, *added.values()])
    for text in notes:
        note(text)
