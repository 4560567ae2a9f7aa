"""The option that says where a command on rules holds its file."""

from typing import get_args

import click

from aether._limits import MOST_ROWS_IN_MEMORY
from aether._tables.table_file import MOST_CELLS_IN_MEMORY, EngineChoice

engine_option = click.option(
    "--engine",
    type=click.Choice(get_args(EngineChoice)),
    help=f"duckdb takes any size. It is chosen past {MOST_ROWS_IN_MEMORY:,} rows "
    f"or {MOST_CELLS_IN_MEMORY:,} cells.",
)
