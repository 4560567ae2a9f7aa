"""The ways in from Python. An engine and the file reader are imported only when one is needed."""

import functools
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, cast

from aether._auditing import answers as in_memory
from aether._auditing.encoding import Equivalence
from aether._auditing.in_engine.result import TableAudit
from aether._engines.engine import dialect_of
from aether._errors import InputError

if TYPE_CHECKING:
    from aether._engines.engine import Engine

P = ParamSpec("P")
R = TypeVar("R")


def audit_table(
    table: Any,
    answers: str,
    gold: Any = None,
    capacity: int = 1,
    *,
    duplicates: int = 0,
    no_match: Any = (),
    by: str | Sequence[str] = (),
    entities: str | None = None,
    exact: bool = False,
    top: int = 10,
    reading: Mapping[str, Any] | None = None,
) -> TableAudit:
    """`audit` for a table of any size, counted where it lies.

    >>> import duckdb
    >>> result = audit_table(duckdb.sql("SELECT i % 900 AS id FROM range(1000) t(i)"), "id")
    >>> result.error_floor, result.flagged_count
    (100, 200)

    Args:
        table: The path of a file or of a folder of Parquet files, a DuckDB relation, or a Spark DataFrame.
        answers: The name of the column to audit. `by` and `entities` name columns too.
        gold: The name of a column, which with `by` gives each group its own set. Or one set for all rows:
            values, or a one-column table of the same engine.
        top: How many of the largest colliding groups to return.
        reading: For a file, the command line's reading options, such as `{"header": False}`.

    The other arguments, and the errors, are those of `audit`.
    """
    from aether._auditing.in_engine.auditing import audit_in, file_cells
    from aether._auditing.in_engine.columns import Comparer
    from aether._engines.embedded import Embedded
    from aether._engines.spark import Spark
    from aether._files.names import find_name
    from aether._files.options import ReadOptions
    from aether._files.source import open_source

    if isinstance(capacity, Mapping):
        raise InputError(
            "An engine takes one capacity for all values; repeat a value in gold to give it more."
        )
    labels = [by] if isinstance(by, str) else list(by)
    cells, notes = None, cast(Sequence[str], ())
    engine: Engine
    with ExitStack() as stack:
        if isinstance(table, str | os.PathLike):
            options = ReadOptions(**reading or {})
            file = open_source(table, options)
            engine, cells, notes = Embedded.of_file(file), file_cells(options), file.notes
        elif reading:
            raise InputError("reading says how to read a file, and this table is not one; leave it out.")
        elif dialect_of(table) == "spark":
            engine = stack.enter_context(Spark(table))
        elif dialect_of(table) == "duckdb":
            used = [name for name in (answers, gold, entities, *labels) if isinstance(name, str)]
            engine = Embedded.of_relation(table, [find_name(n, table.columns, "the relation") for n in used])
        else:
            raise InputError(
                f"table is a {type(table).__name__}; give a path, a DuckDB relation or a Spark DataFrame, "
                "or pass its column to audit."
            )
        if isinstance(gold, Mapping | os.PathLike) or dialect_of(gold) not in (None, engine.dialect):
            raise InputError(
                f"gold is a {type(gold).__name__}; give a column's name, values, or a table like the first."
            )
        comparer = Comparer(
            engine, Equivalence(folds=gold is not None, exact=exact, no_match=no_match), cells
        )
        return audit_in(
            comparer,
            answers,
            engine.add_frame(gold) if dialect_of(gold) else gold,
            capacity=capacity,
            duplicates=duplicates,
            by=labels,
            entities=entities,
            top=top,
            notes=notes,
        )


def _audit_frame(answers: Any, gold: Any = None, capacity: int = 1, **options: Any) -> TableAudit:
    if len(answers.columns) != 1 or {"by", "entities"} & {k for k, v in options.items() if v is not None}:
        raise InputError(
            "audit takes a frame of one column, such as frame.select('answer'); "
            "to name columns, call audit_table(frame, 'answer', ...)."
        )
    if options.pop("normalize", None) is not None:
        raise InputError(
            "An engine takes no normalize function; apply it to the frame first, with exact=True."
        )
    options.pop("by", None)
    return audit_table(answers, answers.columns[0], gold, capacity, **options)


def _with_engines(function: Callable[P, R]) -> Callable[P, R]:
    @functools.wraps(function)
    def audit(*args: P.args, **kwargs: P.kwargs) -> R:
        if dialect_of(args[0] if args else kwargs.get("answers")):
            return cast(R, cast(Any, _audit_frame)(*args, **kwargs))
        return function(*args, **kwargs)

    audit.__module__ = "aether"  # where pickle has to look for it
    return audit


# Given a Spark DataFrame or a DuckDB relation of one column, this returns a TableAudit.
audit = _with_engines(in_memory.audit)
