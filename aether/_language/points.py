"""Naming a single point, which lets every consistent set of observations be fitted."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence

from aether._language.conditions import Condition
from aether._language.expressions import Expression, node
from aether._language.features import Feature, Flag, spell
from aether.domains._base import Domain
from aether.domains._batch import Batch, Cell
from aether.domains._paths import Is, Match
from aether.domains._trees import Json

POINT_SHARE = 1 / 16
_BITS_OF_A_DOUBLE = 64
BITS_OF_A_BYTE = 9  # with a bit that says whether another follows


def point_price(domain: Domain[object]) -> float:
    """log₂|X|, and the choice to name a point. An endless domain has at most 2^64 codes a slot.

    Some of those announce a cell that is held, which then costs more.
    """
    count = domain.count
    return -math.log2(POINT_SHARE) + (math.log2(count) if count else _BITS_OF_A_DOUBLE * len(domain.slots))


def spell_value(value: object) -> str:
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return f"({', '.join(f'{spell(name)}={spell_value(part)}' for name, part in value.items())})"
    if isinstance(value, frozenset):
        return f"{{{', '.join(sorted(map(spell_value, value)))}}}"
    return f"({', '.join(map(spell_value, value))})" if isinstance(value, tuple | list) else spell(value)


def _held_bits(cell: Cell) -> int:
    if isinstance(cell, float):
        return 0
    size = cell.bit_length() // 8 + 1 if isinstance(cell, int) else len(repr(cell).encode())
    return BITS_OF_A_BYTE * size


def point_condition(domain: Domain[object], point: Batch) -> Condition:
    cells = point.cells(0)
    # JSON's own text tells 1 from 1.0 and from '1'.
    value = str(cells[0]) if isinstance(domain, Json) else spell_value(domain._decode(point)[0])
    words = Flag(f"x is not {value}", f"x is {value}")
    price = point_price(domain) + (0 if domain.count else sum(map(_held_bits, cells)))
    return Condition(Feature(words.more, is_value(domain, cells), words), ">=", (1.0,), price)


def names_a_point(domain: Domain[object], rule: Sequence[Condition]) -> bool:
    """Whether a rule with these conditions only names one input, which no shorter rule covers."""
    return len(rule) == 1 and rule[0].bits >= point_price(domain) and rule[0].feature.name.startswith("x is ")


def is_value(domain: Domain[object], cells: Sequence[Cell], start: int = 0) -> Expression:
    """1 where the value at `start` has these cells, whatever the order of unordered members; else 0."""
    return _expression(domain._match(cells, start))


def _is_plain(cell: Cell) -> bool:
    return not isinstance(cell, float) or math.isfinite(cell)


def _expression(test: Match) -> Expression:
    if isinstance(test, Is):
        slot = node("slot", k=test.slot)
        if _is_plain(test.cell):
            return node("count", slot, k=test.cell)
        if test.cell != test.cell:
            return node("missing", slot)
        # JSON has no infinity, but only that lies beyond the largest double.
        sign = 1.0 if test.cell == math.inf else -1.0
        return node("count", node("compare", slot, node("constant", k=sign * sys.float_info.max)), k=sign)
    each = [part for part in test.tests if isinstance(part, Is) and _is_plain(part.cell)]
    if len(each) == len(test.tests) and len({part.cell for part in each}) == 1:
        found = node("count", *(node("slot", k=part.slot) for part in each), k=each[0].cell)
    else:
        found = node("count", *map(_expression, test.tests), k=1)
    return node("count", found, k=test.count)
