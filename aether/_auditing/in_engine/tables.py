"""`audit_table`. An engine and the file reader are imported only when it is called."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any, cast

from aether._auditing.buckets import count_of
from aether._auditing.encoding import Equivalence
from aether._auditing.in_engine.result import TableAudit
from aether._engines.engine import Engine, EngineFrame, dialect_of
from aether._errors import InputError
from aether._orbits.columns import Values


def audit_table(
    table: str | os.PathLike[str] | EngineFrame,
    answers: str,
    gold: str | Values | EngineFrame | None = None,
    capacity: int = 1,
    *,
    duplicates: int = 0,
    no_match: object = (),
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
    from aether._auditing.file_cells import comparable
    from aether._auditing.in_engine.auditing import audit_in
    from aether._auditing.in_engine.columns import Comparer, FileWords
    from aether._engines.embedded import Embedded
    from aether._engines.spark import Spark
    from aether._files import ReadOptions, read_table
    from aether._files.names import find_name

    if isinstance(capacity, Mapping):
        raise InputError(
            "An engine takes one capacity for all values; repeat a value in gold to give it more."
        )
    labels = [by] if isinstance(by, str) else list(by)
    used = [name for name in (answers, gold, entities, *labels) if isinstance(name, str)]
    words, notes = None, cast(Sequence[str], ())
    engine: Engine
    with ExitStack() as stack:
        if isinstance(table, str | os.PathLike):
            options = ReadOptions(**{"all_rows": isinstance(gold, str), **(reading or {})})
            file = read_table(table, options, used)
            if isinstance(gold, str):
                file, _ = comparable(file, [file.find(answers)], file, file.find(gold), exact=exact)
            engine, words, notes = Embedded.of_file(file.source), FileWords.of(options), file.notes
        elif reading:
            raise InputError("reading says how to read a file, and this table is not one; leave it out.")
        elif dialect_of(table) == "spark":
            engine = stack.enter_context(Spark(table))
        elif dialect_of(table) == "duckdb":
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
            engine, Equivalence(folds=gold is not None, exact=exact, no_match=no_match), words
        )
        return audit_in(
            comparer,
            answers,
            engine.add_frame(gold) if dialect_of(gold) else cast(Values | None, gold),
            count_of(capacity, "capacity", 1),
            duplicates=count_of(duplicates, "duplicates", 0),
            by=labels,
            entities=entities,
            top=count_of(top, "top", 0),
            notes=notes,
        )
