"""From whatever table a user gives to a domain, labels and examples. Every learner starts here."""

from __future__ import annotations

import os
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, Literal, TypedDict, Unpack

import attrs

from aether._engines.engine import EngineFrame, dialect_of, is_in_engine
from aether._errors import InputError
from aether._language.language import DEFAULT_LANGUAGE, Language, texts_to_forbid
from aether._rules.profile import Profile
from aether._search.examples import Examples
from aether._search.objective import Watcher
from aether._search.rows import Rows
from aether._tables.frame_source import FrameSource
from aether._tables.inference import infer
from aether._tables.source import Source
from aether._tables.table_file import TableFile
from aether._tables.warning_signs import refuse_quantity
from aether._words import require_name
from aether.domains._base import Domain
from aether.domains._frames import Frame, require_frame
from aether.domains._functions import Functions, checked_functions, with_computed
from aether.domains._table import Table

Target = str | int | Iterable[Hashable]
"""A column's name, or one label a row."""
Weights = str | Iterable[float] | None
# A mapping is invariant in its keys, so `Hashable` would refuse a dict of texts.
ByLabel = Mapping[Any, float]
Costs = ByLabel | Literal["balanced"]
_Opened = TableFile | EngineFrame | Frame

_PROFILED_ROWS = 1 << 14  # which give a share to within a percent


class TableOptions(TypedDict, total=False):
    """What `learn_table` and `learn_scorecard` share."""

    # What is learned from.
    domain: Domain[object] | None
    columns: Sequence[str] | None
    weights: Weights
    trust_copies: bool
    forbid: Iterable[str]
    features: Functions | None
    language: Language
    # Which labels are given. At most one of these is.
    costs: Costs | None
    class_weights: Costs | None
    precision: ByLabel | None
    recall: ByLabel | None
    # How far the search goes.
    max_rules: int | None
    max_conditions: int | None
    max_seconds: float | None
    effort: float
    watch: Watcher | None


@attrs.frozen
class Prepared:
    """A table as a learner sees it. The label codes of `examples` are positions in `labels`."""

    domain: Table
    labels: tuple[Any, ...]
    examples: Examples
    notes: tuple[str, ...]
    language: Language
    """The one to learn in, which lacks what was forbidden."""
    trust_copies: bool
    """Whether the user says that rows which repeat were each observed."""

    def sampled(self) -> tuple[Rows, float]:
        """Some of the rows, and how many rows' worth of evidence they are."""
        rows = self.examples.sample(_PROFILED_ROWS)
        return rows, float(rows.weights.sum() if len(rows) == self.examples.distinct else len(rows))

    def profiles(self, needed: Collection[int]) -> tuple[Profile, ...]:
        """What a model keeps of these columns, so that drift can be found later."""
        (rows, worth), slots = self.sampled(), self.domain.slots
        return tuple(Profile.of(at, slots[at], rows.codes[at], rows.weights, worth) for at in sorted(needed))


@contextmanager
def prepare(
    data: object, target: Target, needed: Collection[str] | None = None, /, **options: Unpack[TableOptions]
) -> Iterator[Prepared]:
    """The rows that have a label and a weight. An engine holds them until the block ends.

    To test a model and not to learn one, give its `domain`, and the columns that it reads as `needed`.
    """
    if unknown := options.keys() - TableOptions.__optional_keys__:
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
    if isinstance(target, int):  # pandas numbers the columns of a file that has no header
        target = str(target)
    table, weights = _opened(data), options.get("weights")
    present = list(table if isinstance(table, Frame) else table.columns)
    if isinstance(table, TableFile):
        target = table.find(target) if isinstance(target, str) else target
        weights = table.find(weights) if isinstance(weights, str) else weights
    roles = [role for role in (target, weights) if isinstance(role, str)]
    declared, names = _chosen(present, roles, options.get("domain"), options.get("columns"))
    functions = _new_functions(options.get("features"), present, declared)
    names += functions
    if declared is not None:
        functions = declared._needing(declared.columns if needed is None else needed)
    # A caller who opened the file has its notes.
    file = table.file if isinstance(table, TableFile) and table is not data else None
    if functions:
        table = with_computed(_in_memory(table, functions, target), functions, roles)
    forbidden = texts_to_forbid(options.get("forbid", ()))
    if forbidden and declared is None:
        names = [name for name in names if name not in forbidden]
        forbidden = tuple(text for text in forbidden if text not in present)
    with ExitStack() as stack:
        source = _source(stack, table, names if needed is None else list(needed), target, weights, declared)
        found, notes = source.target, list(() if file is None else file.notes)
        if not found.labels:
            raise InputError("no row has a label" + ("" if weights is None else " and a weight above zero"))
        if needed is None:
            refuse_quantity(found.labels, found.rows)
        if found.unlabelled:
            notes.append(f"Rows left out for having no label: {found.unlabelled:,}.")
        # Weights that average below 1, such as shares that add up to 1, are relative: each row was seen once.
        unit = min(float(found.totals.sum() / found.rows.sum()), 1.0)
        if declared is None:
            declared, remarks = infer(source, unit)
            notes += remarks
            if computed := [name for name in functions if name in declared.columns]:
                declared = attrs.evolve(declared, computed=computed)._computing(functions)
        examples, language = source.examples(declared, unit), options.get("language", DEFAULT_LANGUAGE)
        if forbidden:
            language = attrs.evolve(language, forbid=(*language.forbid, *forbidden))
        trust_copies = options.get("trust_copies", False)
        yield Prepared(declared, found.labels, examples, tuple(notes), language, trust_copies)


def _new_functions(given: Functions | None, present: Sequence[str], declared: Table | None) -> Functions:
    functions = checked_functions(given)
    if taken := sorted(set(functions) & set(present)):
        raise InputError(f"the feature {taken[0]!r} has the name of a column; give it another")
    if functions and declared is not None:
        raise InputError("with a declared domain, give the features as language=Language(features=...)")
    return functions


def _in_memory(table: _Opened, functions: Functions, target: object) -> Frame:
    if isinstance(table, TableFile) and isinstance(target, str):
        return table.frame(dict.fromkeys(table.columns), target)
    if not isinstance(table, Frame):
        raise InputError(
            f"the feature {next(iter(functions))!r} is written in Python, and needs a frame or a file; "
            "in an engine, add it to the table as a column"
        )
    return table


def _opened(data: object) -> _Opened:
    if isinstance(data, str | os.PathLike):
        return TableFile.open(data)
    return data if isinstance(data, TableFile) or is_in_engine(data) else require_frame(data)


def _chosen(
    present: Sequence[str], roles: Sequence[str], domain: Domain[object] | None, columns: Sequence[str] | None
) -> tuple[Table | None, list[str]]:
    """The declared domain as a table, and the columns to learn from. `roles` names the target and weight."""
    if isinstance(columns, str):
        raise InputError(f"columns is the one text {columns!r}; give a list of names")
    others = [name for name in present if name not in roles]
    declared = None if domain is None else as_table(domain, columns, others)
    names = list(declared.columns if declared is not None else others if columns is None else columns)
    if leaks := set(roles) & {*names, *(() if columns is None else columns)}:
        raise InputError(f"{leaks.pop()!r} is the target or the weight, so it cannot be among the columns")
    return declared, names


def as_table(domain: Domain[object], columns: Sequence[str] | None, others: Sequence[str]) -> Table:
    """The domain over `columns`; or else over its own field names, or the `others` in order."""
    if isinstance(domain, Table):
        return domain
    if not isinstance(domain, Domain):
        raise InputError(f"domain is {domain!r}; build one with aether.domains")
    names = [slot.name for slot in domain.slots]
    by_name = not set(others).isdisjoint(names)
    return Table(domain, columns if columns is not None else names if by_name else others)


def _source(
    stack: ExitStack,
    table: _Opened,
    names: Sequence[str],
    target: str | Iterable[Hashable],
    weights: Weights,
    domain: Table | None,
) -> Source:
    if isinstance(table, Frame):
        return FrameSource(table, names, target, weights)
    if not isinstance(target, str) or not isinstance(weights, str | None):
        raise InputError("for a file or an engine's table, target and weights are the names of its columns")
    if isinstance(table, TableFile):
        return table.source(names, target, weights, domain)

    from aether._engines.embedded import Embedded
    from aether._engines.spark import Spark
    from aether._tables.sql_source import source_in

    used, present = [*names, target] if weights is None else [*names, target, weights], set(table.columns)
    for name in used:
        require_name(name, present)
    is_spark = dialect_of(table) == "spark"
    engine = stack.enter_context(Spark(table)) if is_spark else Embedded.of_relation(table, used)
    return source_in(engine, names, target, weights, domain)
