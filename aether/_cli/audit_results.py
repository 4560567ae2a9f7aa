"""An audit as text, as JSON, as columns beside its rows, as rules over them, and as an exit status."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

import attrs
import numpy as np

import aether
from aether._arrays import Mask
from aether._auditing.answers import Audit
from aether._auditing.candidates import CandidateAudit
from aether._auditing.clusters import ClusterAudit
from aether._auditing.comparison import ColumnsAudit
from aether._auditing.groups import Group
from aether._auditing.in_engine.result import TableAudit
from aether._auditing.links import LinkAudit
from aether._cli.audit_baseline import Changes
from aether._cli.audit_request import Request
from aether._cli.audit_running import AnyAudit
from aether._files import FileTable
from aether._files.writing import Added
from aether._orbits.arrays import Positions

_FLOORS = ("n", "answered", "abstained", "error_floor", "precision_floor", "recall_floor")
_KEYS = {
    Audit: (*_FLOORS, "flagged", "outside", "abstentions"),
    CandidateAudit: (*_FLOORS, "miss_floor", "flagged"),
    LinkAudit: (*_FLOORS, "repeated", "flagged"),
    ClusterAudit: (*_FLOORS, "link_floor", "flagged"),
    TableAudit: (*_FLOORS, "flagged_count", "outside_count", "group_count"),
    ColumnsAudit: ("n", "joint_floor", "recovery_ceiling", "ranking"),
}


@attrs.frozen
class Extras:
    """What the options add: paragraphs of the report, keys of the JSON, and columns of the rows."""

    paragraphs: list[str] = attrs.field(factory=list)
    keys: dict[str, object] = attrs.field(factory=dict)
    columns: dict[str, Added] = attrs.field(factory=dict)


def extras(result: AnyAudit, request: Request, table: FileTable) -> Extras:
    added = Extras()
    if request.score and isinstance(result, Audit | ClusterAudit):
        keep = added.keys["suggested_unproved"] = result.suggest(table.typed(request.score, "number"))
        added.columns["audit_suggestion_unproved"] = _suggestions(result, keep)
        added.paragraphs.append(
            f"Suggested, not proved: keep {len(keep):,} of the {len(result.flagged):,} flagged rows, those "
            f"with the highest\n{request.score!r} in their group. --out and --json say which."
        )
    if request.witness and isinstance(result, Audit | CandidateAudit | LinkAudit):
        added.keys["witness"] = added.columns["audit_witness"] = _witness(result)
    if request.explain:
        text = added.keys["explanation"] = _explanation(result, request, table)
        added.paragraphs.append(text)
    return added


def report(result: AnyAudit, entities: Sequence[object] | None, top: int | None) -> str:
    if isinstance(result, ColumnsAudit | TableAudit):
        return str(result)
    if entities is None and not isinstance(result, LinkAudit):
        entities = range(1, result.n + 1)
    return result.report(top=top, names=entities)


def as_json(result: AnyAudit, entities: Sequence[object] | None) -> dict[str, object]:
    """The keys are the result's attribute names. A group also has the `names` of its rows, if known."""
    data = {key: getattr(result, key) for key in _KEYS[type(result)]}
    if isinstance(result, Audit | ClusterAudit):
        data["groups"] = _named(result.groups, entities)
    elif isinstance(result, TableAudit):
        data["groups"] = [attrs.asdict(group, recurse=False) for group in result.groups]
    elif isinstance(result, LinkAudit):
        left, right = result.ends
        data["left_groups"] = _named(result.left_groups, right)
        data["right_groups"] = _named(result.right_groups, left)
    elif isinstance(result, ColumnsAudit):
        data["audits"] = {name: as_json(each, entities) for name, each in result.audits.items()}
    return data


def _named(groups: Sequence[Group], names: Sequence[object] | None) -> list[dict[str, object]]:
    return [
        attrs.asdict(group, recurse=False) | ({"names": [names[row] for row in group.rows]} if names else {})
        for group in groups
    ]


def _witness(result: Audit | CandidateAudit | LinkAudit) -> Sequence[object]:
    """For each row, its right answer in a truth that attains the floor, or whether its link is true there."""
    if isinstance(result, LinkAudit):
        return list(_marks(result.n, result.witness()).tolist())
    return [None if value is None else str(value) for value in result.witness()]


def flag_columns(result: AnyAudit) -> dict[str, Added]:
    assert not isinstance(result, TableAudit)
    if isinstance(result, ColumnsAudit):
        audits = result.audits.items()
        return {f"{key}_{name}": cells for name, each in audits for key, cells in flag_columns(each).items()}
    columns: dict[str, Added] = {"audit_flagged": _marks(result.n, result.flagged)}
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


def _suggestions(result: Audit | ClusterAudit, keep: Positions) -> Added:
    cells = np.full(result.n, None)
    cells[result.flagged] = "drop"
    cells[keep] = "keep"
    return cells


def _marks(n: int, rows: Positions) -> Mask:
    marks = np.zeros(n, bool)
    marks[rows] = True
    return marks


def _explanation(result: AnyAudit, request: Request, table: FileTable) -> str:
    """Rules that tell the flagged rows from the rest, or the reason that there are none."""
    assert not isinstance(result, ColumnsAudit | TableAudit)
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
    # The notes advise on learning, with options that an audit lacks.
    return (
        f"Where the flagged rows concentrate (a pattern, not a proof):\n{attrs.evolve(certificate, notes=())}"
    )


def failures(request: Request, result: AnyAudit, changes: Changes | None) -> Iterator[str]:
    """Why each --max option that is exceeded fails."""
    if isinstance(result, ColumnsAudit):
        errors, audits = result.joint_floor, {f" in column {n!r}": a for n, a in result.audits.items()}
        counts = {where: (each.answered, each.abstained) for where, each in audits.items()}
    else:
        errors, counts = result.error_floor, {"": (result.answered, result.abstained)}
    for where, (answered, abstained) in counts.items():
        if not answered and (request.max_errors is not None or request.max_new is not None):
            yield f"nothing was answered{where}, so nothing was checked"
        if _exceeds(abstained, request.max_abstained, answered + abstained):
            yield f"{abstained:,} abstained{where}, above --max-abstained {request.max_abstained}"
    if _exceeds(errors, request.max_errors, sum(answered for answered, _ in counts.values())):
        yield f"the error floor is {errors:,}, above --max-errors {request.max_errors}"
    if changes is not None and request.max_new is not None and len(changes.new) > request.max_new:
        yield f"the new collisions number {len(changes.new):,}, above --max-new {request.max_new}"


def _exceeds(count: int, limit: str | None, whole: int) -> bool:
    if limit is None:
        return False
    return count > (Fraction(limit[:-1]) * whole / 100 if limit.endswith("%") else int(limit))
