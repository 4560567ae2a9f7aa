"""What the commands that give a table to a model share."""

from typing import get_args

import click

from aether._cli.output import note
from aether._errors import InputError
from aether._files.names import fold_name
from aether._limits import MOST_ROWS_IN_MEMORY
from aether._models.scorecard import AnyModel
from aether._tables.table_file import MOST_CELLS_IN_MEMORY, EngineChoice, TableFile

engine_option = click.option(
    "--engine",
    type=click.Choice(get_args(EngineChoice)),
    help=f"duckdb takes any size. It is chosen past {MOST_ROWS_IN_MEMORY:,} rows "
    f"or {MOST_CELLS_IN_MEMORY:,} cells.",
)


def target_in(table: TableFile, given: str | None, model: AnyModel) -> str:
    """The column with the true labels. A model does not keep its name, but knows those of its inputs."""
    if given is not None:
        return table.find(given)
    inputs = {slot.name for slot in model.domain.slots}
    respelt = set(map(fold_name, inputs.difference(table.columns)))
    others = [name for name in table.columns if name not in inputs and fold_name(name) not in respelt]
    if not others:
        raise InputError("every column of the file is an input of the model; add one with the true labels")
    if len(others) > 1:
        note(f"took the labels from the column {others[-1]!r}; --target names another")
    return others[-1]
