"""The labels, weights and domain of a table in an engine, decided by the code that decides them in memory."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from aether._engines.cells import MOST_CATEGORIES, Cells, cells_for, check_domain, survey
from aether._engines.engine import Engine
from aether._engines.examples import Examples
from aether._errors import InputError
from aether._language.features import spell
from aether._limits import MAX_LABELS
from aether._rules.sql_dialects import spelling_of
from aether._tables.inference import infer, looks_like_id
from aether._tables.learn_table import ClassWeights, class_factors, label_codes
from aether.domains._base import Codes
from aether.domains._coded import Coded
from aether.domains._scalars import Scalar
from aether.domains._table import Table


def _weight(engine: Engine, name: str | None) -> str:
    if name is None:
        return "CAST(1 AS DOUBLE)"
    cells = Cells.of(name, engine.source.columns[name], engine.dialect)
    weight = f"CAST({cells.key} AS DOUBLE)"
    unfit = (
        f"SELECT 1 FROM {engine.source.name} WHERE NOT COALESCE({weight} BETWEEN 0 AND 1e300, FALSE) LIMIT 1"
    )
    if cells.kind != "number" or engine.rows(unfit):
        raise InputError(f"column {name!r} has a weight that is not a finite number, 0 or more")
    return weight


def _labelled(
    engine: Engine, target: str, weights: str | None, class_weights: ClassWeights
) -> tuple[tuple[Any, ...], str, str, int]:
    """The labels; SQL for a row's label code and for its weight, NULL or 0 if it is left out; the blanks."""
    spelling, weight = spelling_of(engine.dialect), _weight(engine, weights)
    cells = Cells.of(target, engine.source.columns[target], engine.dialect)
    found = engine.rows(
        f"SELECT {cells.key}, SUM({weight}), COUNT(*) FROM {engine.source.name} "
        f"GROUP BY 1 LIMIT {MAX_LABELS + 2}"
    )
    known = [row for row in found if row[0] is not None]
    if len(known) > MAX_LABELS:
        raise InputError(
            f"there are more different labels than the limit of {MAX_LABELS:,}; "
            "rules explain classes, so group a numeric target into ranges first"
        )
    keys, sizes = [key for key, _, _ in known], np.array([size for _, size, _ in known])
    labels, codes = label_codes(cells.array(keys))
    factors = np.ones(len(labels))
    if class_weights is not None and labels:
        factors = class_factors(labels, codes, sizes, class_weights)
    used = sorted(
        (code, key) for code, key, size in zip(codes, keys, sizes, strict=True) if size * factors[code]
    )
    if not used:
        raise InputError("no row has a label and a weight above zero")
    literals = spelling.values(keys)

    def by_label(results: Sequence[str]) -> str:
        whens = (
            f"WHEN {literals[key]} THEN {result}" for (_, key), result in zip(used, results, strict=True)
        )
        return f"CASE {cells.key} {' '.join(whens)} END"

    if class_weights is not None:
        weight += f" * {by_label([spelling.as_double(spelling.number(factors[code])) for code, _ in used])}"
    blanks = sum(count for key, _, count in found if key is None)
    return tuple(labels[code] for code, _ in used), by_label(list(map(str, range(len(used))))), weight, blanks


def _inferred(engine: Engine, source: str, columns: Mapping[str, Cells]) -> tuple[Table, list[str]]:
    found = survey(engine, source, columns, ())

    def is_id(name: str, scalar: Scalar[Any], _: Codes) -> bool:
        query = f"SELECT COUNT(*) FROM (SELECT DISTINCT {columns[name].key} FROM {source})"
        return looks_like_id(name, scalar, found.rows, found.present[name], lambda: engine.rows(query)[0][0])

    notes = [
        f"{spell(name)} has more than {MOST_CATEGORIES:,} different values, so no rule uses it."
        for name in sorted(found.crowded)
    ]
    kept = {
        name: columns[name].array(keys) for name, keys in found.stand_ins.items() if name not in found.crowded
    }
    try:
        inferred = infer({name: Coded(column) for name, column in kept.items()}, {}, is_id)
    except InputError as error:
        raise InputError(" ".join([str(error), *notes])) from None
    return inferred.domain, notes + inferred.notes


def prepare_in(
    engine: Engine,
    target: str,
    columns: Sequence[str],
    domain: Table | None,
    weights: str | None,
    class_weights: ClassWeights,
) -> tuple[Examples, list[str]]:
    """The rows that have a label and a weight, with notes. Every name is one of the engine's columns."""
    table, dialect = engine.source, engine.dialect
    labels, code, weight, blanks = _labelled(engine, target, weights, class_weights)
    notes = [f"Rows left out for having no label: {blanks:,}."] if blanks else []
    if domain is None:
        cells = {name: Cells.of(name, table.columns[name], dialect) for name in columns}
    else:
        cells = cells_for(domain, {name: table.columns[name] for name in columns}, dialect)
        if not domain.open:
            check_domain(engine, table.name, domain, cells)
    named = "".join(f"{each.sql} AS x{at}, " for at, each in enumerate(cells.values()))
    every = f"(SELECT {named}{code} AS y, {weight} AS w, 1 AS n FROM {table.name})"
    source = f"(SELECT * FROM {every} WHERE y >= 0 AND w > 0)"
    cells = {name: attrs.evolve(each, sql=f"x{at}") for at, (name, each) in enumerate(cells.items())}
    if domain is None:
        domain, remarks = _inferred(engine, source, cells)
        notes += remarks
    return Examples(engine, source, {name: cells[name] for name in domain.columns}, domain, labels), notes
