"""From a request and its file to a result. Many rows are counted in DuckDB, and few in memory."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias, TypedDict

import attrs

from aether._auditing.answers import Audit
from aether._auditing.buckets import Capacity, Gold, count_of
from aether._auditing.candidates import CandidateAudit, audit_candidates
from aether._auditing.clusters import ClusterAudit
from aether._auditing.comparison import ColumnsAudit, audit_columns
from aether._auditing.encoding import Equivalence, Normalizer
from aether._auditing.entry import audit
from aether._auditing.file_cells import comparable, require_same_notation
from aether._auditing.in_engine.auditing import audit_in
from aether._auditing.in_engine.columns import Comparer, FileWords, SqlGold
from aether._auditing.in_engine.result import TableAudit
from aether._auditing.links import LinkAudit, audit_links
from aether._cli import keys
from aether._cli.audit_clusters import clusters
from aether._cli.audit_request import ONE_COLUMN, Request
from aether._cli.output import note
from aether._engines.embedded import Embedded
from aether._errors import InputError
from aether._files import FileTable, ReadOptions, read_list, read_table
from aether._limits import MOST_ROWS_IN_MEMORY
from aether._missing import MISSING
from aether._orbits.arrays import MAX_ROWS

AnyAudit: TypeAlias = Audit | CandidateAudit | ClusterAudit | ColumnsAudit | LinkAudit | TableAudit


@attrs.frozen
class GoldColumn:
    table: FileTable  # the audited one, or a file of its own
    name: str

    def is_grouped(self, by: Sequence[str]) -> bool:
        return bool(by) and all(name in self.table.names for name in by)


class _Comparing(TypedDict):
    no_match: tuple[str, ...]
    by: Sequence[object] | None
    normalize: Normalizer | None
    exact: bool


def read(path: str, options: ReadOptions, request: Request) -> FileTable:
    """If the gold set is a column of the file, no row is left out as a guess at units or a total."""
    gold = None if request.gold_column else request.gold
    if gold is None or (Path(gold).exists() and path == "-"):
        return read_table(path, options, request.columns)
    if Path(gold).exists() and gold not in (table := read_table(path, options, request.columns)).names:
        return table
    return read_table(path, attrs.evolve(options, all_rows=True), request.columns)


def run(request: Request, table: FileTable) -> AnyAudit:
    names = [table.find(name) for name in request.answers]
    if len(set(names)) < len(names):
        raise InputError("--answers names one column twice; name each once.")
    capacity = keys.capacity(request.capacity, "--capacity")
    gold = _gold_column(request.gold, request.gold_column, table) if request.gold else None
    if gold and not request.normalize:
        table, gold_table = comparable(table, names, gold.table, gold.name, exact=request.exact)
        gold = GoldColumn(gold_table, gold.name)
    if _uses_duckdb(request, table, gold, capacity):
        return _in_duckdb(request, table, gold, count_of(capacity, "capacity", 1))
    if request.source:
        return clusters(request, table, request.source)
    return _in_memory(request, table, names, gold, capacity)


def _gold_column(given: str, column: str | None, table: FileTable) -> GoldColumn:
    if column or (given not in table.names and Path(given).exists()):
        if not Path(given).exists():
            raise InputError(f"--gold {given!r} is not a file, as --gold-column needs; check its spelling.")
        gold = GoldColumn(*read_list(given, table.options, column))
        note(*gold.table.notes)
        return gold
    if given not in table.names and Path(given).suffix:
        raise InputError(f"--gold {given!r} is neither a column nor a file; check its spelling.")
    return GoldColumn(table, table.find(given))


def _uses_duckdb(request: Request, table: FileTable, gold: GoldColumn | None, capacity: Capacity) -> bool:
    if request.engine == "memory" or (request.engine is None and len(table) <= MOST_ROWS_IN_MEMORY):
        return False
    with_rows = ("out", "normalize", "score", "witness", "explain", "baseline")
    needs_rows = {
        request.kind: request.kind != ONE_COLUMN,
        "--capacity VALUE=N": not isinstance(capacity, int),
        "a gold file with --by columns": gold and gold.table is not table and gold.is_grouped(request.by),
        **{f"--{name}": getattr(request, name) for name in with_rows},
    }
    obstacle = next(filter(needs_rows.get, needs_rows), None)
    if obstacle and request.engine:
        raise InputError(f"--engine duckdb only counts, so it cannot do {obstacle}; leave one of them out.")
    if obstacle:
        note(f"holding all {len(table):,} rows in memory, because of {obstacle}")
    elif request.engine is None:
        note(f"DuckDB counted these {len(table):,} rows; --engine memory also lists the flagged ones")
    return obstacle is None


def _in_duckdb(request: Request, table: FileTable, gold: GoldColumn | None, capacity: int) -> TableAudit:
    engine = Embedded.of_file(table.source)
    listed: SqlGold | None = gold.name if gold else None
    if gold and gold.table is not table:
        file = gold.table.source
        text = file.columns[gold.table.find(gold.name)].text
        listed = engine.add_frame(file.database.connection.sql(f"SELECT {text} AS value FROM cells"))
    equivalence = Equivalence(folds=gold is not None, exact=request.exact, no_match=request.no_match)
    result = audit_in(
        Comparer(engine, equivalence, FileWords.of(table.options)),
        request.answers[0],
        listed,
        capacity,
        duplicates=min(request.duplicates, MAX_ROWS),
        by=request.by,
        entities=request.entity,
        top=min(request.top or MAX_ROWS, MAX_ROWS),
    )
    note(*result.notes)
    return result


def _in_memory(
    request: Request, table: FileTable, names: list[str], gold: GoldColumn | None, capacity: Capacity
) -> AnyAudit:
    exact, by = request.exact, keys.labels(table, request.by, exact=request.exact)
    listed = keys.texts(gold.table, gold.name, exact=exact) if gold else []
    columns = {name: keys.answers(table, name, listed, exact=exact) for name in names}
    options = _Comparing(
        no_match=request.no_match, by=by, normalize=keys.normalizer(request.normalize), exact=exact
    )
    if request.links:
        left = keys.answers(table, request.links, exact=exact)
        limit = keys.capacity(request.left_capacity, "--left-capacity")
        return audit_links(left, columns[names[0]], left_capacity=limit, right_capacity=capacity, **options)

    values: Gold | None = None
    if gold:
        if table.options.missing is None and (words := MISSING.intersection(listed)):
            note(f"{min(words)!r} is taken as a gold value; if it is a gap, name it with --missing")
        if gold.table is not table:
            by = keys.labels(gold.table, request.by, exact=exact) if gold.is_grouped(request.by) else None
        values = listed if by is None else _by_group(listed, by)
    entities = keys.texts(table, request.entity, exact=exact) if request.entity else None
    result: Audit | CandidateAudit | ColumnsAudit
    if request.candidates:
        result = audit_candidates(columns, values, capacity, entities=entities, **options)
    elif len(columns) > 1:
        result = audit_columns(columns, values, capacity, entities=entities, **options)
    else:
        [cells] = columns.values()
        result = audit(cells, values, capacity, duplicates=request.duplicates, entities=entities, **options)
    for name, cells in columns.items() if gold and not (exact or request.normalize) else ():
        if (result.audits[name] if isinstance(result, ColumnsAudit) else result)._totals.all_outside:
            require_same_notation(name, cells, listed)
    return result


def _by_group(values: keys.TextCells, labels: Sequence[object]) -> Gold:
    if None in labels:
        raise InputError(f"Row {labels.index(None) + 1:,} of the gold set has no --by group; fill it in.")
    sets = defaultdict(list)
    for label, value in zip(labels, values, strict=True):
        sets[label].append(value)
    return sets
