"""An audit as JSON, as columns beside the rows it read, and as rules over their other columns."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

import aether
from aether._auditing.answers import Audit
from aether._auditing.candidates import CandidateAudit
from aether._auditing.clusters import ClusterAudit
from aether._auditing.comparison import ColumnsAudit
from aether._auditing.links import LinkAudit
from aether._cli.audit_request import Request, Result
from aether._files import FileTable
from aether._orbits.arrays import Marks, Positions

_FLOORS = ("n", "answered", "abstained", "error_floor", "precision_floor", "recall_floor")
_KEYS = {
    Audit: (*_FLOORS, "flagged", "outside", "abstentions"),
    CandidateAudit: (*_FLOORS, "miss_floor", "flagged"),
    LinkAudit: (*_FLOORS, "repeated", "flagged"),
    ClusterAudit: (*_FLOORS, "link_floor", "flagged"),
    ColumnsAudit: ("n", "joint_floor", "recovery_ceiling", "ranking"),
}


def as_json(result: Result) -> dict[str, Any]:
    """The keys are the result's attribute names."""
    data = {key: getattr(result, key) for key in _KEYS[type(result)]}
    if isinstance(result, Audit | ClusterAudit):
        data["groups"] = [attrs.asdict(group, recurse=False) for group in result.groups]
    if isinstance(result, ColumnsAudit):
        data["audits"] = {name: as_json(each) for name, each in result.audits.items()}
    return data


def witness(result: Audit | CandidateAudit | LinkAudit) -> Sequence[Any]:
    """For each row, its right answer in a truth that attains the floor, or whether its link is true there."""
    if isinstance(result, LinkAudit):
        return list(_marks(result.n, result.witness()).tolist())
    return [None if value is None else str(value) for value in result.witness()]


def flag_columns(result: Result) -> dict[str, Any]:
    if isinstance(result, ColumnsAudit):
        audits = result.audits.items()
        return {f"{key}_{name}": cells for name, each in audits for key, cells in flag_columns(each).items()}
    columns: dict[str, Any] = {"audit_flagged": _marks(result.n, result.flagged)}
    if isinstance(result, Audit | ClusterAudit):
        columns["audit_group"] = numbers = np.full(result.n, None)
        for number, group in enumerate(result.groups, 1):
            numbers[list(group.rows)] = number
    if isinstance(result, Audit):
        columns["audit_reason"] = reasons = np.full(result.n, None)
        reasons[result.flagged] = "collides"
        reasons[result.outside] = "not allowed"
        reasons[result.abstentions] = "no answer"
        columns["audit_collision"] = result.collision
    return columns


def suggestion_column(result: Audit | ClusterAudit, keep: Positions) -> Any:
    cells = np.full(result.n, None)
    cells[result.flagged] = "drop"
    cells[keep] = "keep"
    return cells


def _marks(n: int, rows: Positions) -> Marks:
    marks = np.zeros(n, bool)
    marks[rows] = True
    return marks


def explanation(result: Result, request: Request, table: FileTable) -> str:
    """Rules that tell the flagged rows from the rest, or the reason that there are none."""
    assert not isinstance(result, ColumnsAudit)
    used = {table.find(name) for name in request.inputs if name != request.gold} | {request.gold}
    names = [name for name in table.names if name not in used]
    flagged = _marks(result.n, result.flagged)
    rows = ~_marks(result.n, result.abstentions) if isinstance(result, Audit) else np.ones(result.n, bool)
    if not names:
        return "The file has no other column to explain the flags with."
    if len(np.unique(flagged[rows])) < 2:
        return f"{'Every' if flagged.any() else 'No'} answer is flagged, so there is nothing to explain."
    target = "audit"
    while target in names:
        target += "_"
    columns = {name: table.typed(name)[rows] for name in names}
    labels = np.where(flagged[rows], "flagged", "not flagged").astype(object)
    certificate = aether.learn_table(columns | {target: labels}, target=target)
    if not certificate.rules:
        return "No rule over the other columns tells the flagged rows from the rest."
    return f"Where the flagged rows concentrate (a pattern, not a proof):\n{certificate}"
