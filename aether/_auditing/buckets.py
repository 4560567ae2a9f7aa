"""How many rows each answer may be right for.

A *cell* is one answer of one row. A *bucket* is one value within one group of rows: cells collide when they
share a bucket. Bucket `ABSTAINS` holds the cells without an answer, and has no capacity.
"""

import functools
import itertools
import reprlib
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, TypeAlias

import attrs
import numpy as np

from aether._arrays import Mask
from aether._auditing.encoding import ABSTAINS, Encoded, Equivalence, code_count, encode, require_comparable
from aether._auditing.floors import require_filled, require_room
from aether._auditing.rounding import refusal, rounded_rows
from aether._errors import InputError, PremiseError
from aether._orbits.arrays import MAX_ROWS, Counts, Positions, positions
from aether._orbits.columns import (
    KeyColumn,
    ObjectColumn,
    Values,
    key_column,
    snapshot,
    values_of,
)
from aether._orbits.grouping import code_counts
from aether._orbits.keys import exact_key
from aether._orbits.partition import first_pairs
from aether._words import counted

Gold: TypeAlias = Values | Mapping[Any, Values]
Capacity: TypeAlias = int | Mapping[Any, int]


def column_of(values: Values | KeyColumn, name: str, n: int | None = None) -> KeyColumn:
    """A private copy of one argument. With `n`, it must have a value for each row."""
    if isinstance(values, str | bytes):
        raise InputError(f"{name} is the text {reprlib.repr(values)}; pass the values, not a column's name.")
    column = key_column(values, name)
    if n is not None and len(column.data) != n:
        raise InputError(f"{name} has {len(column.data):,} values for {n:,} rows; give one for each row.")
    return column if column is values else snapshot(column)


def count_of(value: object, name: str, least: int) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least:
        return min(int(value), MAX_ROWS)
    raise InputError(f"{name} is {reprlib.repr(value)}; give a whole number of at least {least}.")


def at_most(capacity: Capacity, noun: str) -> str:
    if isinstance(capacity, Mapping):
        return f"at most its stated number of {noun}s (else 1)"
    return f"at most {counted(capacity, noun)}"


def premise_of(equivalence: Equivalence, capacity: Capacity, duplicates: int, *, grouped: bool) -> str:
    """What an audit takes on trust, in words."""
    gold = "the gold set holds every right answer, and each entry"
    words = f"{gold if equivalence.folds else 'any one answer'} is right for {at_most(capacity, 'row')}"
    if duplicates:
        words += f", apart from up to {counted(duplicates, 'true duplicate')}"
    return f"{'within each group, ' if grouped else ''}{words}. {equivalence.words}"


@attrs.frozen(eq=False)
class GoldEntries:
    """The values of a gold set, repeats included."""

    values: KeyColumn
    codes: Positions
    weights: Counts  # how many rows each entry may be right for
    groups: Positions | None  # None if every group has the whole set


@attrs.frozen(eq=False)
class Buckets:
    n: int
    cells: Positions  # the bucket of each cell
    codes: Positions  # the value of each cell, whatever its group
    capacity: Counts  # of each bucket
    by: KeyColumn | None
    groups: Positions | None  # of each row
    gold: GoldEntries | None
    duplicates: int  # the rows of each group that may be right beyond these capacities
    premise: str

    @functools.cached_property
    def sizes(self) -> Counts:
        """The answers in each bucket."""
        sizes = code_counts(self.cells, len(self.capacity))
        sizes[ABSTAINS] = 0
        return sizes

    def group_of(self, rows: Positions) -> Positions:
        return np.zeros(len(rows), np.int32) if self.groups is None else self.groups[rows]

    def require_room(self, answered: Mask) -> None:
        """Refuse a gold set that is visibly too small for the `answered` rows."""
        if (gold := self.gold) is None:
            return
        room, duplicates = int(gold.weights.sum()), self.duplicates
        blanks = int(np.count_nonzero(gold.codes == ABSTAINS))
        require_filled(len(gold.codes) - blanks, blanks, self.n)
        if self.groups is None or self.by is None:
            require_room(int(np.count_nonzero(answered)), room, duplicates)
            return
        needs = np.bincount(self.groups[answered], minlength=1)
        rooms = np.full(len(needs), room)
        if gold.groups is not None:
            rooms = np.bincount(gold.groups, gold.weights, len(needs))[: len(needs)].astype(np.int64)
        worst = np.argmax(needs - rooms - duplicates * (rooms > 0))
        label = self.by.take(np.flatnonzero(self.groups == worst)[:1])
        where = f" in the group {reprlib.repr(label[0])}" if label else ""
        require_room(int(needs[worst]), int(rooms[worst]), duplicates, where)


def assign_buckets(
    answers: Sequence[KeyColumn],
    equivalence: Equivalence,
    gold: Gold | None = None,
    capacity: Capacity = 1,
    *,
    duplicates: int = 0,
    by: Values | KeyColumn | None = None,
    entities: Values | KeyColumn | None = None,
    owners: tuple[Positions, int] | None = None,
) -> Buckets:
    """Buckets for the cells of `answers`, column after column.

    Unless there is one cell for each row, `owners` gives the row of each cell and the number of rows.
    """
    n = len(answers[0].data) if owners is None else owners[1]
    labels = None if by is None else column_of(by, "by", n)
    listed, groups, gold_groups = _gold_and_groups(gold, labels)
    if entities is not None:
        _require_distinct(column_of(entities, "entities", n), groups)
    named = ObjectColumn(list(capacity)) if isinstance(capacity, Mapping) else None
    others = {name: column for name, column in (("gold", listed), ("capacity", named)) if column is not None}
    encoded = encode(equivalence, answers, list(others.values()))
    given, known = encoded[: len(answers)], dict(zip(others, encoded[len(answers) :], strict=True))
    for name, each in itertools.product(known, given):
        require_comparable(each, known[name], name)

    size, entries = code_count(encoded), None
    if listed is not None:
        weights = _weights(known["gold"], capacity, encoded[-1].codes, size)
        entries = GoldEntries(listed, known["gold"].codes, weights, gold_groups)
        limits = _sums(entries.codes, weights, size)
    elif isinstance(capacity, Mapping):
        limits = _sums(known["capacity"].codes, _declared(capacity), size)
        limits[np.isin(positions(size), known["capacity"].codes, invert=True)] = 1
    else:
        limit = count_of(capacity, "capacity", 1)
        limits = np.full(size, limit, np.int8 if limit < 2**7 else np.int32)  # fresh memory is slow to touch
    limits[ABSTAINS] = 0
    cells = codes = given[0].codes if len(given) == 1 else np.concatenate([each.codes for each in given])
    if groups is not None:
        cells, limits = _split(codes, groups if owners is None else groups[owners[0]], limits, entries)
    duplicates = count_of(duplicates, "duplicates", 0)
    premise = premise_of(equivalence, capacity, duplicates, grouped=by is not None)
    buckets = Buckets(n, cells, codes, limits, labels, groups, entries, duplicates, premise)
    if not equivalence.exact:
        _require_digits(buckets, given)
    return buckets


def _require_digits(buckets: Buckets, answers: Sequence[Encoded]) -> None:
    """Refuse to flag rows if that may be the work of rounding."""
    gold, doubts = buckets.gold, []
    for each in answers:
        rows = rounded_rows(each.column, each.leaders)
        rows = rows if gold else _repeated(rows, each.codes, buckets.codes)
        doubts.append(("the answers", each.column, rows))
    if gold is not None:
        doubts.append(("the gold set", gold.values, rounded_rows(gold.values)))
    if buckets.by is not None and buckets.groups is not None:
        rows = _repeated(rounded_rows(buckets.by), buckets.groups, buckets.groups)
        doubts.append(("the group labels", buckets.by, rows))
    for name, column, rows in doubts:
        if len(rows) and (buckets.sizes > buckets.capacity).any():
            raise refusal(column.take(rows[:1])[0], name)


def _repeated(rows: Positions, codes: Positions, among: Positions) -> Positions:
    """Those of `rows` whose code comes more than once in `among`."""
    if len(rows):
        rows = rows[codes[rows] != ABSTAINS]
        rows = rows[np.bincount(among)[codes[rows]] > 1]
    return rows


def _sums(buckets: Positions, weights: Counts, size: int) -> Counts:
    if (weights == 1).all():
        return code_counts(buckets, size)
    return np.minimum(np.bincount(buckets, weights, size), MAX_ROWS).astype(np.int32)


def _declared(capacity: Mapping[object, int]) -> Counts:
    counts = [count_of(c, f"The capacity of {reprlib.repr(value)}", 0) for value, c in capacity.items()]
    return np.array(counts, np.int64)


def _weights(gold: Encoded, capacity: Capacity, named: Positions, size: int) -> Counts:
    """Each entry counts for its value's capacity, so repeats multiply it: the reading that proves least."""
    codes = gold.codes
    if not isinstance(capacity, Mapping):
        return np.where(codes == ABSTAINS, 0, count_of(capacity, "capacity", 1))
    for value, present in zip(capacity, np.isin(named, codes), strict=True):
        if not present:
            raise InputError(f"capacity names {reprlib.repr(value)}, which is not in gold; add or drop it.")
    declared, similar = _declared(capacity), np.ones(size, np.int64)
    np.maximum.at(similar, named, declared)
    spelt = dict(zip(map(exact_key, capacity), declared, strict=True))
    weights = [
        spelt.get(exact_key(value), c)
        for value, c in zip(values_of(gold.column), similar[codes], strict=True)
    ]
    return np.where(codes == ABSTAINS, 0, np.array(weights, np.int64))


def _gold_and_groups(
    gold: Gold | None, labels: KeyColumn | None
) -> tuple[KeyColumn | None, Positions | None, Positions | None]:
    """The gold entries, the group of each row, and the group of each entry if they have one."""
    sets = gold if isinstance(gold, Mapping) else {}
    listed = None if gold is None or isinstance(gold, Mapping) else column_of(gold, "gold")
    if labels is None:
        if isinstance(gold, Mapping):
            raise InputError("gold is a mapping, which needs `by`; for an answer key, pass its values.")
        return listed, None, None
    # Labels are compared as they are: merging two groups would make false collisions.
    encoded = encode(Equivalence(exact=True), [labels], [ObjectColumn(list(sets))] if sets else [])
    groups, *named = (each.codes for each in encoded)
    unknown = np.flatnonzero(groups == ABSTAINS)
    groups[unknown] = code_count(encoded) + positions(len(unknown))  # such a row may be alone in its group
    if not isinstance(gold, Mapping):
        return listed, groups, None
    parts = [values_of(column_of(part, f"gold[{label!r}]")) for label, part in sets.items()]
    owners = np.repeat(named[0], list(map(len, parts))) if named else positions(0)
    return ObjectColumn([value for part in parts for value in part]), groups, owners


def _split(
    codes: Positions, groups: Positions, limits: Counts, gold: GoldEntries | None
) -> tuple[Positions, Counts]:
    """Give each group buckets of its own."""
    count = len(codes)
    if gold is not None and gold.groups is not None:
        buckets = first_pairs(np.concatenate([groups, gold.groups]), np.concatenate([codes, gold.codes])) + 1
        limits = _sums(buckets[count:], gold.weights, len(buckets) + 1)
    else:
        buckets = first_pairs(groups, codes) + 1
        limits = np.concatenate([limits[:1], limits[codes]])
    return buckets[:count] * (codes != ABSTAINS), limits


def _require_distinct(entities: KeyColumn, groups: Positions | None) -> None:
    codes = encode(Equivalence(), [entities])[0].codes
    firsts = first_pairs(codes, np.zeros_like(codes) if groups is None else groups)
    repeats = np.flatnonzero((firsts != positions(len(codes))) & (codes != ABSTAINS))
    if len(repeats):
        raise PremiseError(
            f"The entity {reprlib.repr(entities.take(repeats[:1])[0])} is in more than one row, and "
            "those rows may rightly share an answer. Keep one row for each entity, or audit them as links."
        )
