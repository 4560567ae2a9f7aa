"""What `aether audit` was asked. Options that do not go together are refused before any file is read."""

import re

import attrs

from aether._errors import InputError

ONE_COLUMN = "one --answers column"

_ALWAYS = {"entity", "out", "max_errors", "max_abstained", "top", "engine"}
_SINCE = {"baseline", "max_new"}
_EDGES = {"edges", "edge_ids", "edge_sources"}
_MATCHING = {"capacity", "no_match", "by", "normalize", "exact"}
_PER_ROW = {"gold", "gold_column", "answers", *_MATCHING}
# What each kind of audit can use. Ignoring any other option might prove more than the user has granted.
_USES = {
    ONE_COLUMN: {*_PER_ROW, *_SINCE, "duplicates", "score", "witness", "explain"},
    "several --answers columns": {*_PER_ROW, *_SINCE},
    "--candidates": {*_PER_ROW, "candidates", "witness", "explain"},
    "--links": {*_MATCHING, *_SINCE, "answers", "links", "left_capacity", "witness", "explain"},
    "--source": {*_EDGES, *_SINCE, "answers", "source", "unique", "exact", "score", "explain"},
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
    edge_ids: tuple[str, str] | None
    edge_sources: tuple[str, str] | None
    score: str | None
    witness: bool
    explain: bool
    out: str | None
    baseline: str | None
    max_errors: str | None
    max_abstained: str | None
    max_new: int | None
    top: int
    engine: str | None

    @property
    def kind(self) -> str:
        if self.source or self.unique or self.edges:
            return "--source"
        if self.links or self.candidates:
            return "--links" if self.links else "--candidates"
        return "several --answers columns" if len(self.answers) > 1 else ONE_COLUMN

    def __attrs_post_init__(self) -> None:
        for name, value in attrs.asdict(self).items():
            if value and name not in _ALWAYS | _USES[self.kind]:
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
        if (self.edge_ids or self.edge_sources) and not self.edges:
            raise InputError("--edge-ids and --edge-sources name columns of the --edges file; give that too.")
        if self.max_new is not None and not self.baseline:
            raise InputError("--max-new counts collisions since an earlier run; give that with --baseline.")
        for option, limit in (("--max-errors", self.max_errors), ("--max-abstained", self.max_abstained)):
            if limit is not None and not re.fullmatch(r"[0-9]{1,99}|[0-9]{1,99}(\.[0-9]{1,99})?%", limit):
                raise InputError(f"{option} {limit!r} cannot be read; give a count, or a share such as 5%.")

    @property
    def inputs(self) -> list[str]:
        """The names that the flags are computed from, or that only identify a row."""
        return [*self.answers, *filter(None, (self.gold, self.entity, self.links))]

    @property
    def columns(self) -> list[str | None]:
        """Every name that may be a column of the file."""
        return [*self.inputs, *self.by, self.source, self.score]
