"""Domains whose parts are of different types."""

from aether.domains._records.maybe import Floats, Maybe
from aether.domains._records.one_of import OneOf
from aether.domains._records.record import Record

__all__ = ["Floats", "Maybe", "OneOf", "Record"]
