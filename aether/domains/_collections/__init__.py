"""Domains of several members of one type."""

from aether.domains._collections.collection import Collection
from aether.domains._collections.dicts import DictOf
from aether.domains._collections.sequences import Grid, ListOf, Vector
from aether.domains._collections.unordered import BagOf, SetOf

__all__ = ["BagOf", "Collection", "DictOf", "Grid", "ListOf", "SetOf", "Vector"]
