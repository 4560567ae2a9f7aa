"""Domains whose parts are of different types."""

from aether.domains._records.maybe import Maybe
from aether.domains._records.one_of import OneOf
from aether.domains._records.record import Record

__all__ = ["Maybe", "OneOf", "Record"]
