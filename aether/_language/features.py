"""A feature, a family of them, and how names and values are spelled in a rule."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from functools import lru_cache
from typing import Literal

import attrs
import numpy as np

from aether._language.expressions import Expression
from aether._limits import MAX_INTEGER
from aether.domains._data import LONGEST_DECIMAL_BITS
from aether.domains._scalars import Categories, Dates, Integers, Interval, Ordinal, Reals, Scalar

Kind = Literal[
    "values",
    "comparisons",
    "differences",
    "arithmetic",
    "remainders",
    "sets",
    "counts",
    "count differences",
    "multiplicities",
    "order",
    "lines",
    "regions",
    "named",
    "members",
    "text",
    "calendar",
    "infinity",
]


@attrs.frozen
class Flag:
    """The scale of a feature of which only "zero" and "more" are told apart, each with its own words."""

    zero: str
    more: str


@attrs.frozen
class Comparison:
    """The scale of a feature that is -1, 0 or 1 as `left` is below, at or above `right`."""

    left: str
    right: str


@attrs.frozen
class Each:
    """The scale of a list of members: what one is called, and the name and scale of each of its slots."""

    noun: str
    slots: tuple[tuple[str, Scale], ...]


Scale = Scalar[object] | Flag | Comparison | Each
CODED = (Categories, Interval, Flag, Comparison)  # the scales whose values expressions see as numbers


@attrs.frozen
class Feature:
    """Something to measure on a value. `optional` says whether it can be missing."""

    name: str
    expression: Expression
    scale: Scale
    optional: bool = False

    @property
    def is_coded(self) -> bool:
        return isinstance(self.scale, CODED)


Priced = tuple[float, Feature]


@attrs.frozen
class Family:
    """Features of one construction, built only when asked for. Their prices satisfy Σ 2^-price ≤ 1."""

    kind: Kind
    members: Callable[[], Iterable[Priced]]
    proposed: bool = False
    """Whether `members` gives only those that a sample suggests, out of too many to list."""
    pooled: bool = False
    """Whether it takes separate fields for a collection."""


@attrs.frozen(kw_only=True)
class Endless(Family):
    """Features of one `subject`. A rule that is read back may name any of them, whatever a sample says."""

    subject: Feature
    price: Callable[[Expression], float | None]
    """None for what is no member."""


def evenly(kind: Kind, count: int, members: Callable[[], Iterable[Feature]]) -> list[Family]:
    """A family of at most `count` features at one price; nothing if there are none."""
    return [Family(kind, lambda: ((math.log2(count), member) for member in members()))] if count else []


def shared_out(features: Sequence[Priced]) -> list[Priced]:
    """From relative prices, those whose shares make a whole."""
    total = sum(2**-price for price, _ in features)
    return [(price + math.log2(total), feature) for price, feature in features]


def listed(kind: Kind, members: Sequence[Feature]) -> list[Family]:
    return evenly(kind, len(members), lambda: members)


def is_ordered(scale: Scale) -> bool:
    return isinstance(scale, Ordinal | Interval)


def is_numeric(scale: Scale) -> bool:
    return isinstance(scale, Integers | Reals)


def is_zero_or_one(feature: Feature) -> bool:
    """Whether it is a field of whole numbers that stands for a flag."""
    scale = feature.scale
    return isinstance(scale, Integers) and scale.span == (0, 1) and feature.expression.op == "slot"


def is_whole(scale: Scale) -> bool:
    return not isinstance(scale, Reals)


def is_wide(scale: Scale) -> bool:
    """Whether it has integers that a double does not hold."""
    return isinstance(scale, Integers) and max(map(abs, scale.span)) >= MAX_INTEGER


def span_of(scale: Scale) -> tuple[float, float]:
    """The least and the greatest code."""
    if isinstance(scale, Interval):
        return scale.span
    if isinstance(scale, Categories):
        return 0, scale.count - 1
    return (0, 1) if isinstance(scale, Flag) else (-1, 1)


@lru_cache(maxsize=4096)
def numbers(lo: float, hi: float, whole: bool = True) -> Integers | Reals:
    """The scale of a derived number."""
    ends = [end if abs(end) < MAX_INTEGER else None for end in (lo, hi)]
    return Integers(*(end if end is None else int(end) for end in ends)) if whole else Reals(*ends)


_NEEDS_QUOTES = re.compile(r"""^$|^\s|\s$|[,{}"']|\s(and|in|not|is|then|or|[<>!=+*/-]=?)(\s|$)|^[<>=]""")


def spell(value: object) -> str:
    """A name, value or label on one line, quoted where it could be mistaken for part of the rule."""
    if isinstance(value, Enum) and value.name:
        value = value.name
    if isinstance(value, frozenset):  # its own order changes from one process to the next
        return f"{{{', '.join(sorted(map(spell, value)))}}}"
    if isinstance(value, int) and value.bit_length() > LONGEST_DECIMAL_BITS:
        return hex(value)
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    text = str(value)
    is_plain = text.isprintable() and not (isinstance(value, str) and _NEEDS_QUOTES.search(text))
    return text if is_plain else repr(text)


def spell_code(scale: Scale, code: object) -> str:
    """The value that a cell stands for."""
    if not isinstance(code, int | float):
        return spell(code)
    if isinstance(scale, Categories):
        is_listed = code % 1 == 0 and 0 <= code < scale.count
        return spell(scale.values[int(code)]) if is_listed else f"<code {spell(code)}>"
    if isinstance(scale, Dates) and code % 1 == 0 and abs(code) < MAX_INTEGER:
        return str(np.datetime64(int(code), scale.unit)).replace("T", " ")
    return spell(code + 0.0 if isinstance(code, float) else code)
