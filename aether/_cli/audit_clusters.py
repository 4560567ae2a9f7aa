"""`aether audit --source`: clusters of records, from a column of labels or from a file of edges."""

from collections.abc import Sequence
from typing import TypeAlias

from aether._auditing.clusters import ClusterAudit, audit_clusters
from aether._cli import keys
from aether._cli.audit_request import Request
from aether._cli.output import note
from aether._errors import InputError, PremiseError
from aether._files import FileTable, ReadOptions, read_table
from aether._orbits.partition import Partition

SourcedId: TypeAlias = tuple[str | None, str | None]  # a source and an ID within it


def clusters(request: Request, table: FileTable, source: str) -> ClusterAudit:
    sources = keys.texts(table, source, exact=request.exact)
    ids = keys.texts(table, request.entity, exact=request.exact) if request.entity else []
    rows = _rows_of(list(zip(sources, ids, strict=False)), "keep one")
    labels: Sequence[object]
    if request.edges is None:
        labels = keys.answers(table, request.answers[0], exact=request.exact)
    else:
        edges = _edges(request, request.edges, table, rows)
        partition = Partition.from_edges(len(table), edges)
        assert partition is not None  # every end is a row
        # A cluster goes by the name of its first record.
        names = ids if len(set(ids)) == len(ids) else list(zip(sources, ids, strict=True))
        labels = [names[row] if ids[row] else None for row in partition.representatives.tolist()]
    return audit_clusters(labels, sources, unique=request.unique)


def _rows_of(records: Sequence[SourcedId], remedy: str) -> dict[SourcedId, int]:
    rows: dict[SourcedId, int] = {}
    for row, record in enumerate(records):
        if record[1] is not None and rows.setdefault(record, row) != row:
            raise PremiseError(
                f"The record {record[1]!r} is in rows {rows[record] + 1:,} and {row + 1:,}; {remedy}."
            )
    return rows


def _edges(
    request: Request, path: str, table: FileTable, rows: dict[SourcedId, int]
) -> list[tuple[int, int]]:
    options = ReadOptions(encoding=table.options.encoding, missing=table.options.missing)
    file = read_table(path, options, [*(request.edge_ids or ()), *(request.edge_sources or ())])
    id_names = request.edge_ids or _paired(file, request.entity) or file.names[:2]
    if len(id_names) < 2:
        raise InputError(f"{path} has one column; it needs one for each end of a link.")
    sources: list[Sequence[str | None]]
    if source_names := request.edge_sources or _paired(file, request.source):
        known = {source for source, _ in rows}
        sources = [
            [name] * len(file)
            if name in known and name not in file.names
            else keys.texts(file, name, exact=request.exact)
            for name in source_names
        ]
    else:
        ids = keys.texts(table, str(request.entity), exact=request.exact)
        remedy = "keep one, or give --edge-sources if an ID is unique only within its source"
        rows, sources = _rows_of([(None, name) for name in ids], remedy), [[None] * len(file)] * 2
    left, right = (
        zip(source, keys.texts(file, name, exact=request.exact), strict=True)
        for source, name in zip(sources, id_names, strict=True)
    )
    pairs = [(a, b) for a, b in zip(left, right, strict=True) if a[1] and b[1]]
    for source, end in (record for pair in pairs for record in pair if record not in rows):
        raise InputError(
            f"{path} links {end!r}{'' if source is None else f' of {source!r}'}, which is not in column "
            f"{request.entity!r}; add it, or give --edge-ids if the IDs are not in "
            f"{id_names[0]!r} and {id_names[1]!r}."
        )
    for text in file.notes:
        note(f"{path}: {text}")
    return [(rows[a], rows[b]) for a, b in pairs]


def _paired(file: FileTable, name: str | None) -> tuple[str, str] | None:
    """The columns that hold this one for the two ends of a link, under the names that a join gives them."""
    for left, right in (("_l", "_r"), ("_left", "_right"), ("_x", "_y"), ("_1", "_2")):
        if {f"{name}{left}", f"{name}{right}"} <= set(file.names):
            return f"{name}{left}", f"{name}{right}"
    return None
