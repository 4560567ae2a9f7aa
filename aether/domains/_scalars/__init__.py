"""Domains of one slot."""

from aether.domains._base import Column, Scalar, Unseen
from aether.domains._data import plain
from aether.domains._scalars.categories import BOOLEAN, Categories, Cyclic, Nominal, Ordinal
from aether.domains._scalars.dates import Dates, read_moments
from aether.domains._scalars.decimals import Decimals
from aether.domains._scalars.durations import Durations
from aether.domains._scalars.numbers import Integers, Interval, Reals, is_number
from aether.domains._scalars.opaque import Opaque
from aether.domains._scalars.text import Bytes, Characters, Text

__all__ = [
    "BOOLEAN",
    "Bytes",
    "Categories",
    "Characters",
    "Column",
    "Cyclic",
    "Dates",
    "Decimals",
    "Durations",
    "Integers",
    "Interval",
    "Nominal",
    "Opaque",
    "Ordinal",
    "Reals",
    "Scalar",
    "Text",
    "Unseen",
    "is_number",
    "plain",
    "read_moments",
]
