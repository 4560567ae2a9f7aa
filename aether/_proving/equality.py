"""Rules against other rules, on every value of their domain."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
import z3

from aether._arrays import Mask
from aether._proving.results import Proved, Undecided
from aether._proving.terms import any_of
from aether._proving.unknowns import Unknown
from aether._rules.decision_list import DecisionList
from aether._rules.model import Y
from aether.domains._base import Domain, X, every_point
from aether.domains._batch import Batch
from aether.domains._collections import Collection
from aether.domains._table import is_inferred

# Up to so many points, trying them all is quicker than the solver, which is slow to count members.
_FEW_POINTS, _FEW_COLLECTIONS = 1 << 16, 1 << 22
_MOST_POINTS = 1 << 25


def countable(domain: Domain[object]) -> float:
    """How many values there are. An open table has more than its columns list."""
    return np.inf if is_inferred(domain) else domain.count or np.inf


def find(
    unknown: Unknown,
    is_wanted: Callable[[Batch], Mask],
    formulas: Callable[[], Iterable[z3.BoolRef]],
    deadline: float,
    *rules: DecisionList[X, Y],
) -> Batch | Proved:
    """Some wanted points, or the proof that there are none. The formulas say the same of `rules`."""
    count = countable(unknown.domain)
    has_members = any(isinstance(part, Collection) for _, part in unknown.domain._walk())
    if count > (_FEW_COLLECTIONS if has_members else _FEW_POINTS):
        try:
            if not (found := list(unknown.points(formulas(), deadline))):
                return Proved("solver", ("z3",))
            if (wanted := is_wanted(points := Batch.join(found))).any():
                return points.take(wanted)
            raise Undecided(unknown.unconfirmed(*rules))
        except Undecided:
            if count > _MOST_POINTS:
                raise
    for points in every_point(unknown.domain):
        if (wanted := is_wanted(points)).any():
            return points.take(wanted)
    return Proved("every input")


def differing(a: DecisionList[X, Y], b: DecisionList[Any, Any], points: Batch) -> Mask:
    codes = {label: code for code, label in enumerate((*a.labels, *b.labels))}
    said = (r._named(r._decide(points), np.array([codes[label] for label in r.labels])) for r in (a, b))
    return np.asarray(operator.ne(*said))


def differences(a: DecisionList[X, Y], b: DecisionList[Any, Any], deadline: float) -> Batch | Proved:
    """Points to which two lists over one domain give different labels, or the proof that there are none."""
    unknown = Unknown.of(a.domain)

    def formulas() -> list[z3.BoolRef]:
        says, tests = unknown.translator.says, [partial(operator.eq, label) for label in a.labels]
        return [any_of(z3.And(says(a, test), z3.Not(says(b, test))) for test in tests)]

    return find(unknown, partial(differing, a, b), formulas, deadline, a, b)
