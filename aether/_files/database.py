"""A private, embedded DuckDB that never reaches the network and leaves nothing behind."""

import glob
import shutil
import sys
import tempfile
import weakref
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import attrs
import numpy as np
from numpy.typing import NDArray

from aether._errors import InputError

if TYPE_CHECKING:
    import duckdb

# Past this many bytes, a file's content is not held in memory.
LARGE_FILE = 256 << 20
# From here on, a float may stand for more than one whole number.
FIRST_INEXACT = {"FLOAT": 2**24, "DOUBLE": 2**53}
# DuckDB would turn a long IN list into a join, after which rows no longer come in the order of the file.
_KEEP_ORDER = "SET disabled_optimizers = 'in_clause'"
_OPAQUE = ("BLOB", "STRUCT", "MAP", "UNION", "VARIANT", "INTERVAL")
_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))

# What these hold depends on the query.
Array = NDArray[Any]
ResultRow = tuple[Any, ...]
# "other" values are equal exactly when the engine says so. "opaque" ones, as bytes and lists, may not be.
SqlKind = Literal["text", "integer", "float", "other", "opaque"]


class Database:
    """A connection and its scratch folder, both given up when this object is."""

    def __init__(self, subject: str, *, on_disk: bool = False) -> None:
        import duckdb

        self.subject = subject
        self.folder = Path(tempfile.mkdtemp(prefix="aether-"))
        self.connection = duckdb.connect(
            self.folder / "table.duckdb" if on_disk else ":memory:",
            config={
                # Each reserves 70 MB of address space. With none, a large grouping runs out of memory sooner.
                "async_threads": 1,
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "temp_directory": str(self.folder / "spill"),
                **_memory_limit(),
            },
        )
        weakref.finalize(self, _close, self.connection, self.folder)
        self.rows(f"SET TimeZone = 'UTC'; SET enable_progress_bar = false; {_KEEP_ORDER}")

    @contextmanager
    def in_any_order(self) -> Iterator[None]:
        """For queries that count or sample, which may then test long lists of values faster."""
        self.rows("RESET disabled_optimizers")
        try:
            yield
        finally:
            self.rows(_KEEP_ORDER)

    def rows(self, sql: str, *parameters: object) -> list[ResultRow]:
        with plain_errors(self.subject):
            return self.connection.execute(sql, parameters).fetchall()

    def batches(self, sql: str, size: int) -> Iterator[list[ResultRow]]:
        """The rows of a result of any size, in at least one batch. No other query may run meanwhile."""
        with plain_errors(self.subject):
            result = self.connection.execute(sql)
            yield result.fetchmany(size)
            yield from iter(lambda: result.fetchmany(size), [])

    def arrays(self, sql: str, *parameters: object) -> list[Array]:
        """The columns of a result. One that holds a NULL is a masked array."""
        with plain_errors(self.subject):
            columns = self.connection.execute(sql, parameters).fetchnumpy()
        return [np.asanyarray(column) for column in columns.values()]


def _memory_limit() -> dict[str, str]:
    """DuckDB sizes itself by the machine or the container, and would run into a `ulimit`."""
    if sys.platform == "win32":
        return {}
    import resource

    limits = [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    limits = [limit for limit in limits if 0 < limit != resource.RLIM_INFINITY]
    # The other half is for Python, and for what DuckDB does not count.
    return {"memory_limit": f"{min(limits) // 2}B"} if limits else {}


def _close(connection: "duckdb.DuckDBPyConnection", folder: Path) -> None:
    connection.close()
    shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def plain_errors(subject: str) -> Iterator[None]:
    """Turn what DuckDB raises about `subject` into the errors that the rest of aether raises."""
    import duckdb

    try:
        yield
    except duckdb.OutOfMemoryException as error:
        raise MemoryError(str(error)) from error
    except (duckdb.Error, RuntimeError) as error:
        if isinstance(error, duckdb.InterruptException) or str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        cause = str(error).partition("\n")[0].split("Error: ")[-1]
        raise InputError(f"cannot read {subject}: {cause}") from error


def literal(text: str) -> str:
    """Text as a DuckDB string."""
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def is_among(sql: str, words: Collection[str]) -> str:
    return f"{sql} IN ({', '.join(map(literal, sorted(words)))})" if words else "FALSE"


def trimmed(text: str) -> str:
    """SQL for what `str.strip` gives."""
    return f"trim({text}, {literal(_SPACES)})"


def json_pointer(steps: Iterable[str]) -> str:
    """The way into a JSON value, as a DuckDB string."""
    return literal("".join("/" + step.replace("~", "~0").replace("/", "~1") for step in steps))


def path_literal(path: Path) -> str:
    """DuckDB reads a path as a pattern, so `data[1].csv` would otherwise open `data1.csv`."""
    return literal(glob.escape(str(path.absolute())))


def parquet_scan(*paths: Path, schema: bool = False) -> str:
    """SQL for the rows of some Parquet files, or for their schemas."""
    files = f"[{', '.join(map(path_literal, paths))}]"
    if schema:
        return f"parquet_schema({files})"
    # A file's statistics leave NaN out, and without `can_have_nan` DuckDB concludes that there is none.
    return f"read_parquet({files}, can_have_nan = true, union_by_name = true, hive_partitioning = false)"


@attrs.frozen
class SqlColumn:
    """A column in an engine."""

    sql: str
    text: str
    """SQL for the column as text that is compared byte by byte."""
    kind: SqlKind
    type: str

    @classmethod
    def of(cls, sql: str, sql_type: str) -> "SqlColumn":
        """A column in DuckDB."""
        return cls(sql, _as_text(sql, sql_type), _kind(sql_type), sql_type)

    def narrowed(self, respelling: str) -> "SqlColumn":
        """The column as text, with each number as a 32-bit float would hold it.

        The SQL function `respelling` is asked about the cells that SQL cannot read, such as `1.234,5`.
        """
        respelt = f"CASE WHEN regexp_matches({self.text}, '[0-9]') THEN {respelling}({self.text}) END"
        number = f"COALESCE(TRY_CAST({self.text} AS DOUBLE), TRY_CAST({respelt} AS DOUBLE))"
        rounded = _as_text(f"TRY_CAST({number} AS FLOAT)", "FLOAT")
        fits = f"abs({number}) < {FIRST_INEXACT['FLOAT']}"
        return SqlColumn.of(f"CASE WHEN {fits} THEN {rounded} ELSE {self.text} END", "VARCHAR")


def _as_text(sql: str, sql_type: str) -> str:
    """SQL for a column as it would stand in a CSV file: the float 12.0 is `12`, and NaN is NULL.

    A float too large to be sure of its last digit keeps a point, so that it cannot pass for an ID.
    """
    text = f"CAST({sql} AS VARCHAR)"
    if sql_type not in FIRST_INEXACT:
        return text
    large = text if sql_type == "DOUBLE" else f"printf('%.8e', {text}::DOUBLE)"
    return (
        f"CASE WHEN isnan({sql}) THEN NULL WHEN abs({sql}) >= {FIRST_INEXACT[sql_type]} THEN {large} "
        f"WHEN {sql} = trunc({sql}) THEN {sql}::BIGINT::VARCHAR ELSE {text} END"
    )


def _kind(sql_type: str) -> SqlKind:
    if sql_type.endswith("]") or sql_type.startswith(_OPAQUE):
        return "opaque"
    if sql_type.startswith(("VARCHAR", "ENUM", "JSON")):
        return "text"
    if sql_type.endswith(("INT", "INTEGER")):
        return "integer"
    return "float" if sql_type in ("FLOAT", "DOUBLE") else "other"
