"""What aether needs from an engine: SQL over a named source.

Columns go by position in SQL, and other text of the user's enters through `literal`, so none is ever code.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, Protocol, TypeGuard

import attrs

if TYPE_CHECKING:
    from aether._files.database import Array, ResultRow, SqlColumn


@attrs.frozen
class Relation:
    """A source that an engine's SQL can name."""

    name: str
    columns: Mapping[str, SqlColumn]
    subject: str
    """What messages call it."""


class Engine(Protocol):
    @property
    def dialect(self) -> Literal["duckdb", "spark"]: ...

    @property
    def source(self) -> Relation: ...

    def rows(self, sql: str) -> list[ResultRow]:
        """Run a query whose result is small."""

    def arrays(self, sql: str) -> list[Array]:
        """The columns of a result that fits in memory. NULL is None, or is masked."""

    def literal(self, text: str) -> str: ...

    def without(self, text: str, pattern: str) -> str:
        """SQL for `text` with every match of a regular expression removed."""

    def function(self, function: Callable[[str], str]) -> str:
        """The SQL name of a Python function on text, which gives NULL for NULL."""

    def add_frame(self, frame: object) -> Relation:
        """Make another of this engine's own tables available to queries."""

    def add_texts(self, texts: Sequence[str | None]) -> Relation:
        """Make values from Python available to queries, as one column."""


class EngineFrame(Protocol):
    """A DuckDB relation or a Spark DataFrame, described so that neither library has to be installed."""

    @property
    def columns(self) -> list[str]: ...

    def limit(self, rows: int, /) -> object: ...


def is_in_engine(table: object) -> TypeGuard[EngineFrame]:
    return dialect_of(table) is not None


def dialect_of(table: object) -> Literal["duckdb", "spark"] | None:
    """The engine that holds a table, if any. Told by name, so that neither library is imported."""
    module, name = type(table).__module__, type(table).__name__
    if module.startswith("pyspark.sql.") and name == "DataFrame":
        return "spark"
    return "duckdb" if name == "DuckDBPyRelation" else None
