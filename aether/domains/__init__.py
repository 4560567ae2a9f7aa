"""Types for the inputs of a function. The vocabulary of the rules is derived from them."""

from aether.domains._annotations import of
from aether.domains._base import Domain
from aether.domains._collections import BagOf, DictOf, Grid, ListOf, SetOf, Vector
from aether.domains._records import Floats, Maybe, OneOf, Record
from aether.domains._scalars import (
    Bytes,
    Cyclic,
    Dates,
    Decimals,
    Durations,
    Integers,
    Nominal,
    Ordinal,
    Reals,
    Text,
)
from aether.domains._schema import from_json
from aether.domains._table import Table
from aether.domains._trees import Grammar, Json

__all__ = [
    "BagOf",
    "Bytes",
    "Cyclic",
    "Dates",
    "Decimals",
    "DictOf",
    "Domain",
    "Durations",
    "Floats",
    "Grammar",
    "Grid",
    "Integers",
    "Json",
    "ListOf",
    "Maybe",
    "Nominal",
    "OneOf",
    "Ordinal",
    "Reals",
    "Record",
    "SetOf",
    "Table",
    "Text",
    "Vector",
    "from_json",
    "of",
]
