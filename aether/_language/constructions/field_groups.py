"""Fields of one type form a collection, and in a table maybe a grid."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Sequence

import attrs

from aether._language.constructions.aggregates import Members, aggregates
from aether._language.constructions.geometry import Shape, geometry
from aether._language.describing import listing
from aether._language.features import Family, Feature, is_zero_or_one, span_of
from aether._language.offers import Site, on_fields
from aether.domains._scalars import Integers, Reals, Scalar

_MOST_POOLED_LEVELS = 16
_SHORTEST_SIDE = 3


def _members(group: Sequence[Feature], inferred: bool) -> Members:
    scale = max((field.scale for field in group), key=lambda scale: span_of(scale)[1])
    return Members(
        listing([field.name for field in group], "columns" if inferred else "fields"),
        tuple(field.expression for field in group),
        scale,
        varies=any(field.optional for field in group),
        may_wrap=inferred and isinstance(scale, Integers) and all(field.scale == scale for field in group),
    )


def _grid(group: Sequence[Feature]) -> list[Family]:
    """Lines and windows, if the names differ in just two coordinates and fill a grid, as a1 to h8 do."""
    tokens = [re.findall(r"\d+|[^\W\d_]+", field.name) for field in group]
    if len(set(map(len, tokens))) > 1:
        return []
    axes = [axis for axis in zip(*tokens, strict=True) if len(set(axis)) > 1]
    if len(axes) != 2 or not all(token.isdigit() or len(token) == 1 for axis in axes for token in axis):
        return []
    places = [(row.zfill(9), column.zfill(9)) for row, column in zip(*axes, strict=True)]
    rows, columns = (len(set(axis)) for axis in zip(*places, strict=True))
    if min(rows, columns) < _SHORTEST_SIDE or not rows * columns == len(set(places)) == len(group):
        return []
    cells = [group[at] for at in sorted(range(len(group)), key=places.__getitem__)]
    shape = Shape(rows, columns, names=tuple(cell.name for cell in cells))
    return geometry(shape, Members("", tuple(cell.expression for cell in cells), cells[0].scale))


@on_fields(Scalar)
def _alike_fields(fields: Sequence[Feature], site: Site) -> list[Family]:
    """Families over three or more fields of one type. A table also pools short counts from one start."""
    groups: dict[object, list[Feature]] = defaultdict(list)
    inferred = site.inferred
    for field in (field for field in fields if field.is_coded):
        scale = field.scale
        if not (inferred and isinstance(scale, Reals)):
            groups[scale].append(field)
        is_short = isinstance(scale, Integers) and (scale.count or math.inf) <= _MOST_POOLED_LEVELS
        if inferred and is_short and not is_zero_or_one(field):  # among flags, a 2 would point to one column
            groups[span_of(scale)[0]].append(field)
    families: list[Family] = []
    for group in dict.fromkeys(tuple(group) for group in groups.values() if len(group) > 2):
        families += aggregates(_members(group, inferred))
        if inferred and len({field.scale for field in group}) == 1:
            families += _grid(group)
    return [attrs.evolve(family, pooled=True) for family in families]
