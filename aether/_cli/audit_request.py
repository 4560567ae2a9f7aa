"""What `aether audit` was asked, and the columns and files that this names."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import attrs

from aether._auditing.answers import Audit, audit
from aether._auditing.buckets import Capacity, Gold
from aether._auditing.candidates import CandidateAudit, audit_candidates
from aether._auditing.clusters import ClusterAudit, audit_clusters
from aether._auditing.comparison import ColumnsAudit, audit_columns
from aether._auditing.links import LinkAudit, audit_links
from aether._cli.loading import load
from aether._cli.output import note
from aether._errors import InputError, PremiseError
from aether._files import FileTable, ReadOptions, read_table
from aether._files.column import CODE, MISSING
from aether._files.numbers import is_number
from aether._orbits.partition import Partition

Result: TypeAlias = Audit | CandidateAudit | ClusterAudit | ColumnsAudit | LinkAudit
Cells: TypeAlias = list[str | None]

_MATCHING = {"capacity", "no_match", "by", "normalize", "exact"}
_PER_ROW = {"gold", "gold_column", "answers", *_MATCHING}
# What each kind of audit can use. Ignoring any other option might prove more than the user has granted.
_USES = {
    "one --answers column": {*_PER_ROW, "duplicates", "score", "witness", "explain"},
    "several --answers columns": _PER_ROW,
    "--candidates": {*_PER_ROW, "candidates", "witness", "explain"},
    "--links": {*_MATCHING, "answers", "links", "left_capacity", "witness", "explain"},
    "--source": {"answers", "edges", "source", "unique", "exact", "score", "explain"},
}


@attrs.frozen(kw_only=True)
class Request:
    answers: tuple[str, ...]
    gold: str | None
    gold_column: str | None
    capacity: tuple[str, ...]
    duplicates: int
    no_match: tuple[str, ...]
    by: tuple[str, ...]
    entity: str | None
    normalize: str | None
    exact: bool
    candidates: bool
    links: str | None
    left_capacity: tuple[str, ...]
    source: str | None
    unique: tuple[str, ...]
    edges: str | None
    score: str | None
    witness: bool
    explain: bool

    @property
    def kind(self) -> str:
        if self.source or self.unique or self.edges:
            return "--source"
        if self.links or self.candidates:
            return "--links" if self.links else "--candidates"
        return "several --answers columns" if len(self.answers) > 1 else "one --answers column"

    def __attrs_post_init__(self) -> None:
        for name, value in attrs.asdict(self).items():
            if value and name != "entity" and name not in _USES[self.kind]:
                raise InputError(f"--{name.replace('_', '-')} does not apply with {self.kind}; leave it out.")
        if self.kind == "--source" and not (self.source and self.unique):
            raise InputError(
                "Clusters need --source COLUMN, and --unique for each source without duplicates."
            )
        if self.edges and (self.answers or not self.entity):
            raise InputError("--edges takes the place of --answers, and needs --entity to name the records.")
        if not self.answers and not self.edges:
            raise InputError("Name the column to audit with --answers.")
        if self.kind in ("--links", "--source") and len(self.answers) > 1:
            raise InputError(f"{self.kind} takes one --answers column; audit the others separately.")
        if self.gold_column and not self.gold:
            raise InputError("--gold-column names a column of the file given to --gold; give that too.")

    @property
    def inputs(self) -> list[str]:
        """The names that the flags are computed from, or that only identify a row."""
        return [*self.answers, *filter(None, (self.gold, self.entity, self.links))]


def run(request: Request, table: FileTable) -> Result:
    names = [table.find(name) for name in request.answers]
    if len(set(names)) < len(names):
        raise InputError("--answers names one column twice; name each once.")
    if request.source:
        return _clusters(request, table, request.source)
    by = _labels(request, table) if request.by else None
    gold, listed = _gold(request, table, by) if request.gold else (None, [])
    columns = {name: _answers(request, table, name, listed) for name in names}
    capacity = _capacity(request.capacity, "--capacity")
    normalize = _function(request.normalize) if request.normalize else None
    shared: dict[str, Any] = {"no_match": request.no_match, "normalize": normalize, "exact": request.exact}
    if request.links:
        left, limit = (
            _answers(request, table, request.links),
            _capacity(request.left_capacity, "--left-capacity"),
        )
        return audit_links(
            left, columns[names[0]], left_capacity=limit, right_capacity=capacity, by=by, **shared
        )
    if listed and not (request.exact or normalize):
        for name, cells in columns.items():
            _require_same_notation(name, cells, listed)
    shared |= {"by": by, "entities": _cells(request, table, request.entity) if request.entity else None}
    if request.candidates:
        return audit_candidates(columns, gold, capacity, **shared)
    if len(columns) > 1:
        return audit_columns(columns, gold, capacity, **shared)
    return audit(columns[names[0]], gold, capacity, duplicates=request.duplicates, **shared)


def _cells(request: Request, table: FileTable, name: str) -> Cells:
    return list(table.text(name, trim=not request.exact))


def _answers(request: Request, table: FileTable, name: str, gold: Sequence[str | None] = ()) -> Cells:
    """A file has no NaN, only words for it. Two are no collision, unless they are seen to be answers."""
    cells = _cells(request, table, name)
    words = set(MISSING.intersection(cells)).difference(gold) if table.options.missing is None else set()
    if "NA" in words and any(re.fullmatch(CODE, cell.strip()) for cell in set(cells) - MISSING if cell):
        words.remove("NA")
        note(f"'NA' is an answer among the codes of column {name!r}; if it is a gap, give --missing NA")
    if words:
        shown = ", ".join(map(repr, sorted(words)))
        note(f"read {shown} in column {name!r} as no answer; give --missing '' to keep such words")
    return [None if cell in words else cell for cell in cells]


def _labels(request: Request, table: FileTable) -> list[Any]:
    columns = [_answers(request, table, name) for name in request.by]
    return (
        columns[0]
        if len(columns) == 1
        else [None if None in row else row for row in zip(*columns, strict=True)]
    )


def _gold(request: Request, table: FileTable, by: list[Any] | None) -> tuple[Gold, Cells]:
    """The gold set as the audit takes it, and all its values."""
    given = str(request.gold)
    if (given in table.names and not request.gold_column) or not Path(given).exists():
        if request.gold_column or Path(given).suffix:
            raise InputError(f"--gold {given!r} is neither a column nor a file; check its spelling.")
        values = _cells(request, table, given)
    else:
        table, name = _gold_file(given, request.gold_column, table.options)
        values = _cells(request, table, name)
        by = _labels(request, table) if request.by and set(request.by) <= set(table.names) else None
    if table.options.missing is None and (words := MISSING.intersection(values)):
        note(f"{min(words)!r} is taken as a value of the gold set; if it is a gap, name it with --missing")
    if by is None:
        return values, values
    if None in by:
        raise InputError(f"Row {by.index(None) + 1:,} of the gold set has no --by group; fill it in.")
    sets = defaultdict(list)
    for label, value in zip(by, values, strict=True):
        sets[label].append(value)
    return sets, values


def _gold_file(path: str, name: str | None, options: ReadOptions) -> tuple[FileTable, str]:
    options = ReadOptions(encoding=options.encoding, missing=options.missing)
    if name:
        return read_table(path, attrs.evolve(options, header=True)), name
    # Taking a first value for a header would make it wrong. Taking a header for a value proves no more.
    if Path(path).suffix == ".txt":
        table = read_table(path, attrs.evolve(options, header=False, skip=0, separator="\t", quote="none"))
    elif Path(path).suffix in (".csv", ".tsv", ""):
        table = read_table(path, attrs.evolve(options, header=False, skip=0))
    else:
        table = read_table(path, options)
    if len(table.names) > 1:
        raise InputError(f"{path} has {len(table.names)} columns; choose one with --gold-column.")
    if table.options.header is False:
        note(f"every line of {path} is taken as a gold value; if one is a header, name it with --gold-column")
    return table, table.names[0]


def _require_same_notation(name: str, answers: Cells, gold: Cells) -> None:
    """Every cell of a file is text, so the mismatch of types that the library refuses has to be read."""
    ours, theirs = ([cell for cell in dict.fromkeys(cells) if cell] for cells in (answers, gold))
    if not ours or not theirs or not set(ours).isdisjoint(theirs):
        return
    numeric = [all(is_number(cell, ".") for cell in cells) for cells in (ours, theirs)]
    if numeric[0] != numeric[1]:
        kinds = ["numbers" if flag else "text" for flag in numeric]
        cause = f"holds {kinds[0]} such as {ours[0]!r}, but the gold set {kinds[1]} such as {theirs[0]!r}"
    elif all(numeric):
        bare = {_bare(cell): cell for cell in theirs}
        if (twin := next((cell for cell in ours if _bare(cell) in bare), None)) is None:
            return
        cause = f"writes {twin!r} where the gold set writes {bare[_bare(twin)]!r}"
    else:
        return
    raise InputError(
        f"Column {name!r} {cause}, so nothing matches. Write both the same way, give --normalize, or "
        "give --exact if they really differ."
    )


def _bare(number: str) -> str:
    return (number.rstrip("0").rstrip(".") if "." in number else number).lstrip("+0")


def _capacity(given: tuple[str, ...], option: str) -> Capacity:
    parts = [text.rpartition("=") for text in given]
    for text, (_, named, number) in zip(given, parts, strict=True):
        if not number.isdecimal() or (not named and len(given) > 1):
            raise InputError(f"{option} {text!r} cannot be read; give one number, or VALUE=N for each value.")
    if len(parts) == 1 and not parts[0][1]:
        return int(parts[0][2])
    return {value: int(number) for value, _, number in parts} or 1


def _function(name: str) -> Callable[[Any], Any]:
    function = load(name, "--normalize")

    def normalize(value: Any) -> Any:
        try:
            return function(value)
        except Exception as error:
            raise InputError(f"--normalize {name} failed on {value!r}: {error!r}") from error

    return normalize


def _clusters(request: Request, table: FileTable, source: str) -> ClusterAudit:
    sources = _cells(request, table, source)
    records = _cells(request, table, request.entity) if request.entity else []
    rows: dict[Any, int] = {}
    for row, record in enumerate(records):
        key = record if request.edges else (sources[row], record)
        if record is not None and rows.setdefault(key, row) != row:
            raise PremiseError(f"The record {record!r} is in rows {rows[key] + 1} and {row + 1}; keep one.")
    if not request.edges:
        return audit_clusters(_answers(request, table, request.answers[0]), sources, unique=request.unique)
    links = read_table(request.edges)
    if len(links.names) < 2:
        raise InputError(f"{request.edges} has one column; its first two must hold the ends of each link.")
    pairs = [
        pair for pair in zip(*(_cells(request, links, n) for n in links.names[:2]), strict=True) if all(pair)
    ]
    for end in (end for pair in pairs for end in pair if end not in rows):
        raise InputError(f"{request.edges} links {end!r}, which is not in column {request.entity!r}; add it.")
    clusters = Partition.from_edges(len(table), [(rows[a], rows[b]) for a, b in pairs])
    assert clusters is not None  # every end is a row
    # A cluster goes by the name of its first record.
    return audit_clusters([records[row] for row in clusters.representatives], sources, unique=request.unique)
