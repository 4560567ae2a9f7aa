"""When `aether audit` leaves the counting to embedded DuckDB, and what it then reports."""

from pathlib import Path
from typing import Any

import attrs
import click

from aether._auditing.encoding import Equivalence
from aether._auditing.in_engine.auditing import audit_in, file_cells
from aether._auditing.in_engine.columns import Comparer
from aether._auditing.in_engine.result import TableAudit
from aether._cli.audit_request import Request, _capacity, _gold_file, _require_same_notation
from aether._cli.output import note
from aether._engines.embedded import Embedded
from aether._errors import InputError
from aether._files import FileTable
from aether._limits import MOST_ROWS_IN_MEMORY
from aether._orbits.arrays import MAX_ROWS

_SAMPLE = 1_000

engine_option = click.option(
    "--engine",
    type=click.Choice(["memory", "duckdb"]),
    help=f"duckdb takes any size, and gives counts in place of rows. It is chosen past "
    f"{MOST_ROWS_IN_MEMORY:,} rows.",
)


def audit_large(
    request: Request, table: FileTable, engine: str | None, out: str | None, top: int
) -> TableAudit | None:
    """The audit by DuckDB, or None if it is to be done in memory."""
    if engine == "memory" or (engine is None and len(table) <= MOST_ROWS_IN_MEMORY):
        return None
    capacity = _capacity(request.capacity, "--capacity")
    gold = None
    if request.gold:
        gold = table, request.gold
        if request.gold_column or (request.gold not in table.names and Path(request.gold).exists()):
            gold = _gold_file(request.gold, request.gold_column, table.options)
    elsewhere = gold[0] if gold and gold[0] is not table else None
    needs_rows = {
        request.kind: request.kind != "one --answers column",
        "--out": out,
        "--capacity VALUE=N": not isinstance(capacity, int),
        "a gold file with --by columns": elsewhere is not None and set(request.by) & set(elsewhere.names),
        **{f"--{name}": getattr(request, name) for name in ("normalize", "score", "witness", "explain")},
    }
    if obstacle := next(filter(needs_rows.get, needs_rows), None):
        if engine:
            raise InputError(
                f"--engine duckdb only counts, so it cannot do {obstacle}; leave one of them out."
            )
        note(f"holding all {len(table):,} rows in memory, because of {obstacle}")
        return None

    assert isinstance(capacity, int)
    embedded = Embedded.of_file(table.source)
    listed: Any = request.gold
    if gold and elsewhere is not None:
        listed = embedded.add_frame(elsewhere.source.database.connection.sql(_texts(*gold)))
    equivalence = Equivalence(folds=bool(gold), exact=request.exact, no_match=request.no_match)
    result = audit_in(
        Comparer(embedded, equivalence, file_cells(table.options)),
        request.answers[0],
        listed,
        capacity=capacity,
        duplicates=request.duplicates,
        by=request.by,
        entities=request.entity,
        top=top or MAX_ROWS,
    )
    if gold and not request.exact and result.outside_count == result.answered:
        _require_same_notation(request.answers[0], _sample(table, request.answers[0]), _sample(*gold))
    for text in result.notes:
        note(text)
    if engine is None:
        note(f"DuckDB counted these {len(table):,} rows; --engine memory also lists the flagged ones")
    return result


def _texts(table: FileTable, name: str) -> str:
    return f"SELECT {table.source.columns[table.find(name)].text} AS value FROM cells"


def _sample(table: FileTable, name: str) -> list[str | None]:
    rows = table.source.database.rows(f"FROM ({_texts(table, name)}) WHERE value <> '' LIMIT {_SAMPLE}")
    return [value.strip() for (value,) in rows]


def counts_as_json(result: TableAudit) -> dict[str, Any]:
    """The keys are the result's attribute names."""
    floors = ("n", "answered", "abstained", "error_floor", "precision_floor", "recall_floor")
    data = {key: getattr(result, key) for key in (*floors, "flagged_count", "outside_count", "group_count")}
    return data | {"groups": [attrs.asdict(group, recurse=False) for group in result.groups]}
