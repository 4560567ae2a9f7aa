"""Naming a single point, which lets every consistent set of observations be fitted."""

from __future__ import annotations

import math
import sys
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from aether._language.conditions import Condition
from aether._language.expressions import Expression, node
from aether._language.features import Feature, Flag, spell
from aether.domains._base import Domain
from aether.domains._collections import Collection, Grid
from aether.domains._records import Maybe, Record
from aether.domains._table import Table

POINT_SHARE = 1 / 16
_BITS_OF_A_DOUBLE = 64


def point_price(domain: Domain[Any]) -> float:
    """log₂|X|, and the choice to name a point. An endless domain has at most 2^64 codes a slot."""
    count = domain.count
    return -math.log2(POINT_SHARE) + (math.log2(count) if count else _BITS_OF_A_DOUBLE * len(domain.slots))


def _spell_value(value: Any) -> str:
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return f"({', '.join(f'{spell(name)}={_spell_value(part)}' for name, part in value.items())})"
    if isinstance(value, frozenset):
        return f"{{{', '.join(sorted(map(_spell_value, value)))}}}"
    return f"({', '.join(map(_spell_value, value))})" if isinstance(value, tuple | list) else spell(value)


def point_condition(domain: Domain[Any], codes: Sequence[float]) -> Condition:
    value = domain._decode(np.array(codes)[:, None])[0]
    words = Flag(f"x is not {_spell_value(value)}", f"x is {_spell_value(value)}")
    return Condition(Feature(words.more, is_value(domain, codes), words), ">=", (1.0,), point_price(domain))


def is_value(domain: Domain[Any], codes: Sequence[float], start: int = 0) -> Expression:
    """1 where the value at `start` has these codes, whatever the order of unordered members; else 0."""
    tests: list[Expression] = []
    if isinstance(domain, Table | Grid):
        return is_value(domain.inner if isinstance(domain, Table) else domain._nested, codes, start)
    if isinstance(domain, Record):
        offset = 0
        for part in domain.parts:
            tests.append(is_value(part, codes[offset : offset + len(part.slots)], start + offset))
            offset += len(part.slots)
    elif isinstance(domain, Collection):
        tests = _has_members(domain, codes, start)
    else:
        slot = node("slot", k=start)
        first = _is_code(slot, codes[0])
        if len(codes) == 1 or math.isnan(codes[0]) or not isinstance(domain, Maybe):
            return first
        tests = [first, is_value(domain.inner, codes[1:], start + 1)]
    return node("count", node("count", *tests, k=1), k=len(tests))


def _is_code(slot: Expression, code: float) -> Expression:
    if math.isinf(code):  # JSON has no infinity, but only infinity lies beyond the largest double
        sign = math.copysign(1, code)
        return node("count", node("compare", slot, node("constant", k=sign * sys.float_info.max)), k=sign)
    return node("missing", slot) if math.isnan(code) else node("count", slot, k=code)


def _has_members(domain: Collection[Any], codes: Sequence[float], start: int) -> list[Expression]:
    width, length = len(domain.element.slots), int(codes[0]) if domain.varies else domain.lengths[-1]
    offsets = [domain.varies + place * width for place in range(length)]
    members = [codes[offset : offset + width] for offset in offsets]
    tests = [node("count", node("slot", k=start), k=length)] if domain.varies else []
    if domain.ordered:
        return tests + [
            is_value(domain.element, m, start + at) for m, at in zip(members, offsets, strict=True)
        ]
    spelt = {repr(member): member for member in members}  # NaN does not equal itself, but its text does
    slots = [node("slot", k=start + at) for at in offsets]
    for text, times in Counter(map(repr, members)).items():
        member = spelt[text]
        if width == 1 and math.isfinite(member[0]):
            found = node("count", *slots, k=member[0])
        else:
            found = node("count", *(is_value(domain.element, member, start + at) for at in offsets), k=1)
        tests.append(node("count", found, k=times))
    return tests
