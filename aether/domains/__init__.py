"""Types for the inputs of a function. The vocabulary of the rules is derived from them."""

from aether.domains._annotations import of
from aether.domains._base import Domain
from aether.domains._collections import BagOf, Grid, ListOf, SetOf, Vector
from aether.domains._records import Maybe, Record
from aether.domains._scalars import Cyclic, Dates, Integers, Nominal, Ordinal, Reals
from aether.domains._schema import from_json
from aether.domains._table import Table

__all__ = [
    "BagOf",
    "Cyclic",
    "Dates",
    "Domain",
    "Grid",
    "Integers",
    "ListOf",
    "Maybe",
    "Nominal",
    "Ordinal",
    "Reals",
    "Record",
    "SetOf",
    "Table",
    "Vector",
    "from_json",
    "of",
]
