"""What to learn, and the objective and budgets that follow from it."""

from __future__ import annotations

import math
from collections.abc import Hashable

import attrs

from aether._errors import InputError
from aether._language.conditions import rule_bits
from aether._language.language import DEFAULT_LANGUAGE, Language
from aether._language.points import point_price
from aether._search.errors import Errors
from aether._search.objective import Effort, Watcher
from aether._search.operating_point import Goal
from aether._search.rows import Rows
from aether._search.tuning import TUNING, Breadth, Style
from aether.domains._base import Domain, check_count

CAPS = ("max_rules", "max_conditions")


def _check_cap(_: object, field: attrs.Attribute[int | None], value: int | None) -> None:
    if value is not None:
        check_count(field.name, value)


def _check_effort(_: object, field: attrs.Attribute[float], value: object) -> None:
    if not isinstance(value, int | float) or not 0 <= value < math.inf:
        raise InputError(f"effort is {value!r}; give a number, 0 or more, where 1 is the usual")


@attrs.frozen(kw_only=True)
class Task:
    """What to learn, and under which caps. `exact` asks for a certificate with no exception."""

    domain: Domain[object]
    labels: tuple[Hashable, ...]
    exact: bool
    language: Language = DEFAULT_LANGUAGE
    independent: bool = False
    default: int | None = None
    max_rules: int | None = attrs.field(default=None, validator=_check_cap)
    max_conditions: int | None = attrs.field(default=None, validator=_check_cap)
    effort: float = attrs.field(default=1.0, validator=_check_effort)
    watch: Watcher | None = None
    costs: tuple[float, ...] | None = None
    """For each label, the cost of missing one of its rows. Costs choose labels; they are never evidence."""
    goal: Goal | None = None

    @property
    def style(self) -> Style:
        return TUNING.style(self.domain)

    def objective(self, rows: Rows, distinct: int | None = None) -> Errors:
        """Where `rows` only sum up a larger table, `distinct` says how many different rows that has."""
        labels, total = len(self.labels), float(rows.weights.sum())
        if self.exact:
            return Errors(labels, total, rule_bits([point_price(self.domain)], labels))
        style = self.style
        bits = (distinct or len(rows)) / style.rows_for_a_bit
        return Errors(labels, total, thrift=style.thrift, condition_bits=bits, spanning=style.spanning)

    def breadth(self, rows: Rows) -> Breadth:
        if not self.style.closed:
            return TUNING.long_table if len(rows) > TUNING.long_table_rows else TUNING.short_table
        if not self.effort:
            return TUNING.patch
        room = max(1, min(16, TUNING.roomy_rows // len(rows)))
        return Breadth(64 * room, 16 * room, 8 + room)

    def budget(self, scale: float, watch: Watcher) -> Effort:
        caps = {name: cap for name in CAPS if (cap := getattr(self, name)) is not None}
        return Effort(scale, self.style.work * scale, watch, **caps)
