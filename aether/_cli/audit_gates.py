"""The options of `aether audit` that turn its result into an exit status."""

import re
from collections.abc import Iterator
from fractions import Fraction

from aether._auditing.comparison import ColumnsAudit
from aether._cli.audit_baseline import Changes
from aether._cli.audit_request import Request
from aether._cli.audit_running import AnyAudit
from aether._errors import InputError


def check_limits(request: Request) -> None:
    for option, limit in (("--max-errors", request.max_errors), ("--max-abstained", request.max_abstained)):
        if limit is not None and not re.fullmatch(r"[0-9]{1,99}|[0-9]{1,99}(\.[0-9]{1,99})?%", limit):
            raise InputError(f"{option} {limit!r} cannot be read; give a count, or a share such as 5%.")


def failures(request: Request, result: AnyAudit, changes: Changes | None) -> Iterator[str]:
    """Why each gate that fails does so."""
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
