"""Rules for a table, wherever it lies."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Unpack

import attrs

from aether._learning.learn import default_code
from aether._rules.certificate import Certificate
from aether._search.solving import fit_examples
from aether._tables.copies import discounted
from aether._tables.notes import notes_on
from aether._tables.options import TableOptions, prepared_by, task_for
from aether._tables.preparing import Prepared, Target
from aether._tables.refit import line_counts, with_counts
from aether._tables.warning_signs import refuse_unexplained_quantity

TableCertificate = Certificate[Mapping[str, object], Hashable]


def rules_for(
    table: Prepared, options: TableOptions, independent: bool = False, default: object = ...
) -> TableCertificate:
    evidence, code = discounted(table), default_code(table.labels, default, independent)
    task = attrs.evolve(task_for(table, options), independent=independent, default=code)
    rules, fit = fit_examples(task, evidence.examples)
    if evidence is not table:
        rules = with_counts(rules, line_counts(rules, table.examples))
    if not rules.capped:
        refuse_unexplained_quantity(rules.labels, rules._counts)
    notes = (*evidence.notes, *notes_on(rules, evidence.examples, fit))
    return attrs.evolve(rules, notes=notes, profiles=evidence.profiles(rules._needed))


def learn_table(
    data: object,
    target: Target,
    *,
    independent: bool = False,
    default: object = ...,
    **options: Unpack[TableOptions],
) -> TableCertificate:
    """Short rules for the `target` of a pandas, polars or Arrow table, a 2-D array or a dict of columns.

    >>> table = {"age": list(range(10, 50)), "group": ["teen"] * 10 + ["adult"] * 30}
    >>> print(learn_table(table, target="group").rules[0])
    teen if age < 20

    `target` and `weights` are a column's name, or one value a row. The types are inferred unless a `domain`
    is declared over `columns`. Labels may be noisy. `forbid` keeps columns or conditions out of
    the rules. Each of the `features` is a function of a row, as a dict. `language`, `independent`, `default`,
    `max_rules`, `max_conditions`, `effort` and `watch` are as in `learn`, and `max_seconds` caps the search.

    Each line gives its likeliest label, unless one of these is given: `costs` (also called `class_weights`),
    what it costs to miss a row of each label; or a wanted `precision` or `recall`, as in `{"late": 0.9}`.

    Rows that seem to be copies count as the evidence of one, unless `trust_copies` is true.

    A DuckDB relation, a Spark DataFrame or the path of a file may be larger than memory.
    """
    with prepared_by(options, data, target) as table:
        return rules_for(table, options, independent, default)
