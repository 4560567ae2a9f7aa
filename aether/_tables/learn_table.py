"""Learning from a table: its target, weights and domain, and notes on what was found."""

from __future__ import annotations

import math
import time
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal

import attrs
import numpy as np

from aether._errors import InputError
from aether._language.language import PLAIN, Language
from aether._learning.learn import default_code
from aether._orbits.keys import is_missing
from aether._rules.certificate import Certificate
from aether._search.objective import Watcher
from aether._search.rows import Rows, canonical_rows, code_labels
from aether._search.solving import fit_certificate
from aether._search.task import Task
from aether._tables.inference import infer
from aether._tables.notes import notes_on
from aether.domains._base import Codes, Domain, Indices, Outside
from aether.domains._coded import Coded
from aether.domains._frames import Frame, as_coded, as_frame
from aether.domains._scalars import Column, Reals, is_number
from aether.domains._table import Table, encode_frame

TableCertificate = Certificate[Mapping[str, object], Hashable]
ClassWeights = Mapping[Any, float] | Literal["balanced"] | None


def _column(frame: Frame, given: str | Iterable[object], role: str) -> Coded:
    column = frame.coded(given, exact=True) if isinstance(given, str) else as_coded(given, exact=True)
    if len(column) != frame.rows:
        raise InputError(f"the {role} has {len(column):,} values for {frame.rows:,} rows; give one a row")
    return column


def _weights(frame: Frame, given: str | Iterable[float] | None) -> Codes:
    if given is None:
        return np.ones(frame.rows)
    try:
        return _column(frame, given, "weight").read(lambda values: Reals(0, 1e300)._encode(values)[0])
    except Outside as error:
        raise InputError(f"the weight of row {error.index + 1:,} is not a finite number, 0 or more") from None


def label_codes(column: Column) -> tuple[tuple[Any, ...], Indices]:
    """The labels, and each row's position among them; -1 where it has none."""
    if column.dtype.kind in "biuf":
        distinct, inverse = np.unique(column, return_inverse=True)
        labels, codes = label_codes(distinct.astype(object))
        return labels, codes[inverse]
    is_moment = column.dtype.kind == "M" and column.dtype != "datetime64[D]"
    given = (column.astype("datetime64[us]") if is_moment else column).tolist()
    try:
        blank = any(map(is_missing, set(given)))
    except TypeError:
        raise InputError("the target holds lists or mappings; each row needs one label") from None
    if not blank:
        return code_labels(given)
    known, codes = [row for row, label in enumerate(given) if not is_missing(label)], np.full(len(given), -1)
    labels, codes[known] = code_labels([given[row] for row in known])
    return labels, codes


def class_factors(labels: tuple[Any, ...], codes: Indices, weights: Codes, given: ClassWeights) -> Codes:
    if given == "balanced":
        sizes = np.bincount(codes[codes >= 0], weights[codes >= 0], len(labels))
        return np.asarray(sizes.sum() / max(int((sizes > 0).sum()), 1) / np.where(sizes > 0, sizes, 1))
    if not isinstance(given, Mapping) or not all(is_number(w) and 0 <= w < np.inf for w in given.values()):
        raise InputError(f"class_weights is {given!r}; give 'balanced', or a number, 0 or more, by label")
    if unknown := [label for label in given if label not in labels]:
        raise InputError(f"class_weights names {unknown[0]!r}, which is none of the labels {list(labels)}")
    return np.array([given.get(label, 1.0) for label in labels], float)


def _orders(data: Any) -> dict[str, list[Any]]:
    """The categories of the columns that their library marks as ordered."""
    if isinstance(data, Mapping | np.ndarray):
        return {}
    import narwhals

    if narwhals.dependencies.is_pandas_dataframe(data):  # asking narwhals would inspect every text column
        kinds = data.dtypes.items()
        return {
            str(name): kind.categories.tolist() for name, kind in kinds if getattr(kind, "ordered", False)
        }
    frame = narwhals.from_native(data, eager_only=True)
    kinds = frame.schema.items()
    orders = {name: list(kind.categories) for name, kind in kinds if isinstance(kind, narwhals.Enum)}
    for name in frame.columns if narwhals.dependencies.is_pyarrow_table(data) else ():
        if getattr(data[name].type, "ordered", False):
            orders[name] = data[name].combine_chunks().dictionary.to_pylist()
    return orders


def as_table(domain: Domain[Any], columns: Sequence[str] | None, others: list[str]) -> Table:
    """The domain over `columns`; or else over its own field names, or the `others` in order."""
    if isinstance(domain, Table):
        return domain
    if not isinstance(domain, Domain):
        raise InputError(f"domain is {domain!r}; build one with aether.domains")
    names = [slot.name for slot in domain.slots]
    by_name = any(name in others for name in names)
    return Table(domain, columns if columns is not None else names if by_name else others)


def other_columns(
    names: Iterable[str], target: object, weights: object, columns: Sequence[str] | None
) -> list[str]:
    """The names that are neither the target nor the weight, which `columns` may not list."""
    roles = {given for given in (target, weights) if isinstance(given, str)}
    if isinstance(columns, str):
        raise InputError(f"columns is the one text {columns!r}; give a list of names")
    if columns is not None and (leaks := roles & set(columns)):
        raise InputError(f"{leaks.pop()!r} is the target or the weight, so it cannot be among the columns")
    return [name for name in names if name not in roles]


def timed(watch: Watcher | None, seconds: float | None) -> Watcher | None:
    if seconds is None:
        return watch
    if not is_number(seconds) or not seconds >= 0:
        raise InputError(f"max_seconds is {seconds!r}; give a number, 0 or more")
    deadline = time.monotonic() + seconds
    return lambda done: time.monotonic() < deadline and (watch is None or watch(done))


@attrs.frozen
class Prepared:
    """A table as the learner sees it."""

    domain: Table
    labels: tuple[Any, ...]
    rows: Rows
    notes: list[str]


def _in_columns(data: Any) -> Any:
    """Rows that are mappings as columns, where an absent key is missing; a lazy polars frame collected."""
    if isinstance(data, list | tuple) and data and all(isinstance(row, Mapping) for row in data):
        names = dict.fromkeys(name for row in data for name in row)
        return {name: [row.get(name) for row in data] for name in names}
    return data.collect() if type(data).__name__ == "LazyFrame" else data


def prepare(
    data: object,
    target: str | int | Iterable[Hashable],
    domain: Domain[Any] | None = None,
    columns: Sequence[str] | None = None,
    weights: str | Iterable[float] | None = None,
    class_weights: ClassWeights = None,
) -> Prepared:
    data = _in_columns(data)
    frame = as_frame(data)
    if frame is None:
        raise InputError(
            f"a {type(data).__name__} is not a table; give a frame, a 2-D array or a dict of columns"
        )
    if isinstance(target, int):  # pandas numbers the columns of a file that has no header
        target = str(target)
    given = _column(frame, target, "target").rows(slice(None))
    labels, codes = label_codes(given.values)
    codes, weight = given.spread(codes), _weights(frame, weights)
    if class_weights is not None and labels:
        weight = weight * class_factors(labels, codes, weight, class_weights)[codes]
    others = other_columns(frame, target, weights, columns)
    notes = [f"Rows left out for having no label: {blank:,}."] if (blank := int((codes < 0).sum())) else []
    kept = np.flatnonzero((codes >= 0) & (weight > 0))
    if not len(kept):
        raise InputError("no row has a label" + " and a weight above zero" * bool(labels))
    # Weights that average below 1, such as shares that add up to 1, are relative: each row was seen once.
    weight = (
        weight / min(math.fsum(weight[kept].tolist()) / len(kept), 1) if weight[kept].min() < 1 else weight
    )
    chosen = slice(None) if len(kept) == frame.rows else kept
    if domain is None:
        names = others if columns is None else columns
        inferred = infer({name: frame.coded(name).rows(chosen) for name in names}, _orders(data))
        table, slots, notes = inferred.domain, inferred.slots, notes + inferred.notes
    else:
        table = as_table(domain, columns, others)
        other_columns(frame, target, weights, table.columns)  # the domain may not name the target either
        slots = [slot[chosen] for slot in encode_frame(table, frame, range(len(table.slots)))]
    used = np.bincount(codes[chosen], minlength=len(labels)) > 0
    rows = canonical_rows(slots, (used.cumsum() - 1)[codes[chosen]], weight[chosen])
    return Prepared(
        table, tuple(label for label, there in zip(labels, used, strict=True) if there), rows, notes
    )


def learn_table(
    data: object,
    target: str | int | Iterable[Hashable],
    *,
    domain: Domain[Any] | None = None,
    columns: Sequence[str] | None = None,
    weights: str | Iterable[float] | None = None,
    class_weights: ClassWeights = None,
    language: Language = PLAIN,
    independent: bool = False,
    default: object = ...,
    max_rules: int | None = None,
    max_conditions: int | None = None,
    max_seconds: float | None = None,
    effort: float = 1.0,
    watch: Watcher | None = None,
) -> TableCertificate:
    """Short rules for the `target` of a pandas, polars or Arrow table, a 2-D array or a dict of columns.

    >>> table = {"age": list(range(10, 50)), "group": ["teen"] * 10 + ["adult"] * 30}
    >>> print(learn_table(table, target="group").rules[0])
    teen if age < 20

    `target` and `weights` are a column's name, or one value a row. The types are inferred unless a `domain`
    is declared over `columns`. Labels may be noisy. The other options are those of `learn`.

    A DuckDB relation, a Spark DataFrame or the path of a file may be larger than memory.
    """
    watch = timed(watch, max_seconds)
    table = prepare(data, target, domain, columns, weights, class_weights)
    task = Task(
        domain=table.domain,
        labels=table.labels,
        exact=False,
        language=language,
        independent=independent,
        default=default_code(table.labels, default, independent),
        max_rules=max_rules,
        max_conditions=max_conditions,
        effort=effort,
        watch=watch,
    )
    certificate, fit = fit_certificate(task, table.rows)
    return attrs.evolve(certificate, notes=(*table.notes, *notes_on(certificate, table.rows, fit)))
