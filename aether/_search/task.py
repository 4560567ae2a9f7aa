"""What to learn, and the objective and budgets that follow from it."""

from __future__ import annotations

import math
from typing import Any

import attrs
import numpy as np

from aether._errors import InputError
from aether._language.conditions import rule_bits
from aether._language.language import PLAIN, Language, is_inferred
from aether._language.points import point_price
from aether._search.atoms import Breadth
from aether._search.rows import Rows
from aether._search.search import Effort, Objective, Watcher
from aether.domains._base import Domain

CAPS = ("max_rules", "max_conditions")

# A table has many near-copies of each atom, any of which would do, so the code overstates what a rule costs.
_TABLE_THRIFT = 0.75
# Among many rows every faint pattern pays, and the list would grow past reading. So conditions get dearer.
_ROWS_FOR_A_BIT = 15_000
_LONG_TABLE_ROWS = 10_000
_SHORT_TABLE = Breadth(features=45, cuts=24, derived_cuts=10)
_LONG_TABLE = Breadth(features=1000, cuts=32, derived_cuts=8, derived_atoms=800)
_PATCH = Breadth(features=16, cuts=16, derived_cuts=4)
_TABLE_WORK, _TYPED_WORK = 3e7, 1e8
_PATIENCE = 20


def _check_cap(_: object, field: attrs.Attribute[Any], value: object) -> None:
    if value is not None and (
        isinstance(value, bool) or not isinstance(value, int | np.integer) or value < 0
    ):
        raise InputError(f"{field.name} is {value!r}; give a whole number, 0 or more")


def _check_effort(_: object, field: attrs.Attribute[Any], value: object) -> None:
    if not isinstance(value, int | float) or not 0 <= value < math.inf:
        raise InputError(f"effort is {value!r}; give a number, 0 or more, where 1 is the usual")


@attrs.frozen(kw_only=True)
class Task:
    """What to learn, and under which caps. `exact` asks for a certificate with no exception."""

    domain: Domain[Any]
    labels: tuple[Any, ...]
    exact: bool
    language: Language = PLAIN
    independent: bool = False
    default: int | None = None
    max_rules: int | None = attrs.field(default=None, validator=_check_cap)
    max_conditions: int | None = attrs.field(default=None, validator=_check_cap)
    effort: float = attrs.field(default=1.0, validator=_check_effort)
    watch: Watcher | None = None

    def objective(self, rows: Rows, distinct: int | None = None) -> Objective:
        """Where `rows` only sum up a larger table, `distinct` says how many different rows that has."""
        labels, total = len(self.labels), float(rows.weights.sum())
        if self.exact:
            return Objective(labels, total, rule_bits([point_price(self.domain)], labels))
        if not is_inferred(self.domain):
            return Objective(labels, total)
        return Objective(labels, total, None, _TABLE_THRIFT, (distinct or len(rows)) / _ROWS_FOR_A_BIT)

    def breadth(self, rows: Rows) -> Breadth:
        if is_inferred(self.domain):
            # A long table pays for many features, but every atom that is kept slows each step.
            return _LONG_TABLE if len(rows) > _LONG_TABLE_ROWS else _SHORT_TABLE
        if not self.effort:
            return _PATCH
        room = max(1, min(16, 16_000 // len(rows)))
        return Breadth(64 * room, 16 * room, 8 + room)

    def budget(self, effort: float) -> Effort:
        work = _TABLE_WORK if is_inferred(self.domain) else _TYPED_WORK
        caps = {name: cap for name in CAPS if (cap := getattr(self, name)) is not None}
        return Effort(work * effort, effort, _PATIENCE * effort, **caps, watch=self.watch or (lambda _: True))
