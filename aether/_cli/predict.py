"""`aether predict`."""

import sys
from collections import Counter

import click
import numpy as np

from aether._cli.models import read_model
from aether._cli.output import json_option, note, print_json, progress
from aether._cli.reading import read_options
from aether._cli.tables import engine_option
from aether._files import ReadOptions
from aether._files.database import Array
from aether._files.names import distinct_names
from aether._files.writing import lines_of, write_csv, write_header
from aether._language.features import spell
from aether._models.scorecard import AnyModel, Scorecard
from aether._rules.model import Summaries
from aether._tables.table_file import EngineChoice, TableFile
from aether.domains._data import value_to_data
from aether.domains._table import Slots, count_unseen

_Columns = dict[str, Array]
_MANY_ROWS = 100

EXAMPLES = """\b
Examples:
  aether predict rules.json new.csv > predictions.csv
  aether predict rules.json new.parquet --explain
"""


@click.command("predict", epilog=EXAMPLES)
@click.argument("path", metavar="CERT.json")
@click.argument("file")
@click.option(
    "--explain",
    is_flag=True,
    help="Add the deciding rule (0 is the default) and its confidence; for a scorecard, "
    "the rules that hold, the points and the probability.",
)
@engine_option
@json_option
@read_options
def command(
    path: str, file: str, explain: bool, engine: EngineChoice | None, as_json: bool, options: ReadOptions
) -> None:
    """Write the rows of FILE as CSV, with a last column `prediction`. Columns are matched by name."""
    model = read_model(path)
    with progress("Predicting"):
        table = TableFile.open(file, options, engine)
        columns, unseen = _predicted(model, table, explain)
    notes = list(table.file.notes)
    notes += [
        f"{count:,} values of {name!r} were not seen in training and equal no known value"
        for name, count in unseen.items()
    ]
    said = columns["prediction"]
    if model.rules and not explain and len(said) >= _MANY_ROWS and (said == said[0]).all():
        notes.append(f"every row got the label {spell(model.labels[said[0]])}; --explain adds its chance")
    if as_json:
        added = _part(model, columns, slice(None))
        print_json(added | {"prediction": list(map(value_to_data, added["prediction"])), "unseen": unseen})
    else:
        new, start = list(columns), 0
        names = distinct_names([*new, *table.columns], notes)  # the file's own column of that name gives way
        write_header(sys.stdout, [*names[len(new) :], *new])
        for lines in lines_of(table.file):
            added = _part(model, columns, slice(start, start + len(lines)))
            write_csv(sys.stdout, [lines, *added.values()])
            start += len(lines)
    note(*notes)


def _predicted(model: AnyModel, table: TableFile, explain: bool) -> tuple[_Columns, Counter[str]]:
    """The columns to add, and the unseen categories. No line is written before all are read."""
    batches, unseen = [], Counter[str]()
    for slots in table.points(model.domain, model._needed):
        summaries = model._decide(slots)
        explanation = _explanation(model, slots, summaries) if explain else {}
        batches.append(explanation | {"prediction": model._codes_of(summaries).astype(np.int16)})
        unseen.update(count_unseen(model.domain, slots))
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}, unseen


def _explanation(model: AnyModel, slots: Slots, summaries: Summaries) -> _Columns:
    chances = np.round(model._chances_of(summaries), 4)
    if not isinstance(model, Scorecard):
        return {"rule": summaries + 1, "confidence": chances.max(axis=1)}
    holds = model._tester.holdings(slots)
    patterns, places = np.unique(holds.T, axis=0, return_inverse=True)
    numbers = np.array([" ".join(map(str, np.flatnonzero(pattern) + 1)) for pattern in patterns], object)
    if model.is_binary:
        points, chance = summaries[:, 0], chances[:, model.labels.index(model.scored[0])]
    else:
        said = np.arange(len(summaries)), model._codes_of(summaries)
        points, chance = (summaries + np.array(model.head_starts))[said], chances[said]
    return {"rules": numbers[places.ravel()], "points": points, "probability": chance}


def _part(model: AnyModel, added: _Columns, rows: slice) -> dict[str, Array]:
    labels = np.fromiter(model.labels, object)[added["prediction"][rows]]
    return {name: column[rows] for name, column in added.items()} | {"prediction": labels}
