"""`aether audit --baseline`: the collisions that are new since an earlier run, and those that are gone.

Both runs are compared in the form that `--json` prints. Row positions play no part, since rows move.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import attrs

from aether._auditing import wording
from aether._auditing.encoding import Equivalence
from aether._errors import InputError

Printed: TypeAlias = Mapping[str, Any]

# The key that tells each kind of audit, tried in this order.
_KINDS = {"audits": "several columns", "left_groups": "links", "link_floor": "clusters", "groups": "answers"}


@attrs.frozen
class Collision:
    where: str | None  # the column, or the side of the links
    by: object
    value: object
    size: int
    names: tuple[str, ...]  # of its rows, if they have any


@attrs.frozen
class Changes:
    new: tuple[Collision, ...]  # or with a row that it did not have
    gone: tuple[Collision, ...]

    def report(self, top: int | None) -> str:
        lists = (_listed("New or grown", self.new, top), _listed("Gone", self.gone, top))
        counts = f"Collisions since the baseline: {len(self.new):,} new, {len(self.gone):,} gone."
        return wording.paragraphs(counts, *lists)


def read_baseline(path: str) -> Printed:
    try:
        printed = json.loads(Path(path).read_bytes())
        if not isinstance(printed, dict) or _kind(printed) is None:
            raise ValueError("it lists no collisions")
        if printed.get("group_count", 0) > len(printed.get("groups", ())):
            raise ValueError("it lists only the largest collisions, for want of --top 0")
        hash(tuple(_collisions(printed)))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        cause = error if type(error) is ValueError else "it has another form"
        raise InputError(
            f"--baseline {path} must be what `aether audit --json` printed, but {cause}."
        ) from None
    return printed


def changes(baseline: Printed, now: Printed, equivalence: Equivalence) -> Changes:
    if _kind(baseline) != _kind(now):
        raise InputError(f"The baseline is an audit of {_kind(baseline)}, and this is one of {_kind(now)}.")
    old, new = list(_collisions(baseline)), list(_collisions(now))
    named, clusters = all(each.names for each in old + new), _kind(now) == "clusters"
    if clusters and not named:
        raise InputError("Cluster labels change from run to run, so give --entity in both runs.")

    def marks(collision: Collision) -> list[object]:
        """What the same collision in the other run would share with this one."""
        value = None if clusters else equivalence.key(collision.value)
        return [(collision.where, collision.by, value, name) for name in (collision.names if named else [""])]

    before, after = ({mark: each for each in run for mark in marks(each)} for run in (old, new))

    def is_known(collision: Collision) -> bool:
        earlier, *others = map(before.get, marks(collision))
        return earlier is not None and earlier.size >= collision.size and all(o is earlier for o in others)

    return Changes(
        new=tuple(each for each in new if not is_known(each)),
        gone=tuple(each for each in old if not any(map(after.get, marks(each)))),
    )


def _kind(printed: Printed) -> str | None:
    return next((kind for key, kind in _KINDS.items() if key in printed), None)


def _collisions(printed: Printed) -> Iterator[Collision]:
    lists = [(name, each["groups"]) for name, each in printed.get("audits", {}).items()]
    lists += [(side, printed.get(f"{side}_groups", ())) for side in ("left", "right")]
    for where, groups in [*lists, (None, printed.get("groups", ()))]:
        for group in groups:
            by, value = (tuple(x) if isinstance(x, list) else x for x in (group["by"], group["value"]))
            size = int(group["size"]) if "size" in group else len(group["rows"])
            yield Collision(where, by, value, size, tuple(group.get("names", ())))


def _listed(title: str, collisions: Sequence[Collision], top: int | None) -> str:
    shown = collisions[:top]
    columns = {
        "rows": [f"{each.size:,}" for each in shown],
        "in": [wording.name(each.where) if each.where else "" for each in shown],
        "value": [wording.shown(each.value) for each in shown],
        "group": ["" if each.by is None else wording.shown(each.by) for each in shown],
        "which": [wording.some(each.names) for each in shown],
    }
    return wording.table(title, columns, len(collisions), right={"rows"})
