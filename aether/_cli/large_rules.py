"""When `aether learn` and `aether predict` leave a file in embedded DuckDB."""

from collections.abc import Iterator, Sequence
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

from aether._cli.output import note
from aether._errors import InputError
from aether._files import Table
from aether._files.writing import Written
from aether._limits import MOST_ROWS_IN_MEMORY as LARGE
from aether._rules.certificate import Certificate

_MOST_CELLS = 25 * LARGE
_CELLS_A_BATCH = 500_000

Batch = tuple[Sequence[Any], NDArray[Any]]
"""Some rows of a file: its columns as written, and what `Certificate.decide` gives."""

engine_option = click.option(
    "--engine",
    type=click.Choice(["memory", "duckdb"]),
    help=f"duckdb takes any size. It is chosen past {LARGE:,} rows or {_MOST_CELLS:,} cells.",
)


def uses_duckdb(table: Table, engine: str | None, obstacle: str | None = None) -> bool:
    """`obstacle` is an option that needs every row in memory."""
    is_large = len(table) > LARGE or len(table) * len(table.names) > _MOST_CELLS
    if engine == "memory" or not (engine or is_large):
        return False
    if obstacle and engine:
        raise InputError(f"--engine duckdb cannot do {obstacle}; leave one of them out")
    if obstacle:
        note(f"holding all {len(table):,} rows in memory, because of {obstacle}")
    return not obstacle


def _batches(table: Table, query: str) -> Iterator[list[tuple[Any, ...]]]:
    return table.source.database.batches(query, _CELLS_A_BATCH // len(table.names) + 1)


def with_lines(table: Table, decided: NDArray[Any]) -> Iterator[Batch]:
    """Decisions that were made in memory, beside the lines of their file."""
    from aether._engines.typed_files import as_csv

    start = 0
    for rows in _batches(table, f"SELECT {as_csv(table)} FROM cells"):
        yield [Written(line for (line,) in rows)], decided[start : start + len(rows)]
        start += len(rows)


def decide_large(
    certificate: Certificate[Any, Any], table: Table, with_cells: bool
) -> tuple[Iterator[Batch], dict[str, int]]:
    """Batches in the order of the file, and the counts of unseen categories."""
    from aether._engines.predicting import checked_cells, count_unseen_in, rule_numbers
    from aether._engines.typed_files import as_csv, typed_view

    scalars = {slot.name: slot.scalar for slot in certificate.domain.slots}
    wanted = {name: scalars[name] for name in certificate.columns}
    engine = typed_view(table, wanted, as_csv(table) if with_cells else "NULL")
    cells = checked_cells(certificate, engine)
    query = f"SELECT line, {rule_numbers(certificate, 'duckdb', cells)} FROM {engine.source.name}"
    batches = (
        ([Written(line for line, _ in rows)], np.array([rule for _, rule in rows], np.int32))
        for rows in _batches(table, query)
    )
    return batches, count_unseen_in(certificate, engine, cells)
