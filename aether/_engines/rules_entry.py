"""The ways in from Python for rules. An engine is imported only when one is needed."""

import functools
import inspect
import os
from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, cast

import attrs

from aether._engines.engine import dialect_of
from aether._errors import InputError
from aether._learning.learn import default_code
from aether._rules.certificate import Certificate
from aether._search.task import Task
from aether._tables import learn_table as in_memory
from aether._tables.learn_table import TableCertificate, as_table, other_columns, timed
from aether.domains._frames import require_column
from aether.domains._scalars import Reals

if TYPE_CHECKING:
    from aether._engines.engine import Engine
    from aether._engines.examples import Examples

P = ParamSpec("P")
R = TypeVar("R")
T = TypeVar("T")


def predict_table(certificate: Certificate[Any, Any], table: T, *, name: str = "prediction") -> T:
    """A DuckDB relation or a Spark DataFrame, with the certificate's label as one more column.

    >>> import duckdb
    >>> people = duckdb.sql("SELECT i AS age, i >= 18 AS votes FROM range(10, 50) t(i)")
    >>> predict_table(learn_table(people, "votes"), duckdb.sql("SELECT 17 AS age")).fetchall()
    [(17, False)]

    The result is as lazy as the table, and no row leaves the engine. Columns are matched by name.
    """
    from aether._engines.predicting import with_predictions

    if (dialect := dialect_of(table)) is None:
        raise InputError(
            f"table is a {type(table).__name__}; give a DuckDB relation or a Spark DataFrame, "
            "or call certificate.predict(table)"
        )
    return cast(T, with_predictions(certificate, table, dialect, name))


def examples_of(stack: ExitStack, data: Any, target: str, **options: Any) -> "tuple[Examples, list[str]]":
    """The labelled rows of an open file, a relation or a DataFrame. The options are `prepare`'s."""
    from aether._engines.embedded import Embedded
    from aether._engines.preparing import prepare_in
    from aether._engines.spark import Spark
    from aether._engines.typed_files import typed_copy

    weights, columns, dialect = options["weights"], options["columns"], dialect_of(data)
    if not isinstance(target, str) or not isinstance(weights, str | None):
        raise InputError("for a table in an engine, target and weights are the names of its columns")
    names = list(data.columns if dialect else data.names)
    others = other_columns(names, target, weights, columns)
    domain = None if options["domain"] is None else as_table(options["domain"], columns, others)
    columns = list(others if columns is None else columns) if domain is None else list(domain.columns)
    other_columns(names, target, weights, columns)  # the domain may not name the target either
    used: list[str] = [*columns, target, *([] if weights is None else [weights])]
    for name in used:
        require_column(name, names)
    engine: Engine
    if dialect == "spark":
        engine = stack.enter_context(Spark(data))
    elif dialect:
        engine = Embedded.of_relation(data, used)
    else:
        declared = {slot.name: slot.scalar for slot in domain.slots} if domain else {}
        wanted = {name: Reals() if name == weights else declared.get(name) for name in used}
        engine = typed_copy(data, wanted, target)
    return prepare_in(engine, target, columns, domain, weights, options["class_weights"])


def learn_examples(examples: "Examples", notes: list[str], **options: Any) -> TableCertificate:
    """The options are those of `learn_table` that steer the search."""
    from aether._engines.learning import learn_in

    watch = timed(options.pop("watch", None), options.pop("max_seconds", None))
    default = default_code(examples.labels, options.pop("default", ...), options.get("independent", False))
    task = Task(
        domain=examples.domain, labels=examples.labels, exact=False, default=default, watch=watch, **options
    )
    certificate = learn_in(task, examples)
    return attrs.evolve(certificate, notes=(*notes, *certificate.notes))


def _learn_in_engine(data: Any, target: str, **options: Any) -> TableCertificate:
    from aether._files import read_table

    file = read_table(data) if isinstance(data, str | os.PathLike) else None
    chosen = {name: options.pop(name) for name in ("domain", "columns", "weights", "class_weights")}
    with ExitStack() as stack:
        examples, notes = examples_of(stack, data if file is None else file, target, **chosen)
        return learn_examples(examples, [*(() if file is None else file.notes), *notes], **options)


def _with_engines(function: Callable[P, R]) -> Callable[P, R]:
    @functools.wraps(function)
    def learn_table(*args: P.args, **kwargs: P.kwargs) -> R:
        data = args[0] if args else kwargs.get("data")
        if not (dialect_of(data) or isinstance(data, str | os.PathLike)):
            return function(*args, **kwargs)
        given = inspect.signature(function).bind(*args, **kwargs)
        given.apply_defaults()
        return cast(R, _learn_in_engine(**given.arguments))

    learn_table.__module__ = "aether"  # where pickle has to look for it
    return learn_table


learn_table = _with_engines(in_memory.learn_table)
