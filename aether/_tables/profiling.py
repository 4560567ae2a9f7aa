"""Profiles of the columns of a table, which a model keeps so that drift can be found later."""

from __future__ import annotations

from collections.abc import Collection

from aether._rules.profile import Profile
from aether._search.rows import Rows
from aether._tables.preparing import Prepared

_SAMPLE = 1 << 14  # rows, which give a share to within a percent


def sampled(table: Prepared) -> tuple[Rows, float]:
    """Some of the rows, and how many rows' worth of evidence they are."""
    rows = table.examples.sample(_SAMPLE)
    return rows, float(rows.weights.sum() if len(rows) == table.examples.distinct else len(rows))


def profiles_of(table: Prepared, needed: Collection[int]) -> tuple[Profile, ...]:
    (rows, worth), slots = sampled(table), table.domain.slots
    return tuple(Profile.of(at, slots[at], rows.codes[at], rows.weights, worth) for at in sorted(needed))
