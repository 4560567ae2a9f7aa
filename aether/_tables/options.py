"""The options that `learn_table` and `learn_scorecard` share, and the task that they make of a table."""

from __future__ import annotations

import time
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Literal, TypedDict

import numpy as np

from aether._arrays import Doubles
from aether._errors import InputError
from aether._language.language import DEFAULT_LANGUAGE, Language
from aether._search.objective import Watcher
from aether._search.operating_point import Goal
from aether._search.task import Task
from aether._tables.preparing import Prepared, Target, Weights, prepare
from aether.domains._base import Domain
from aether.domains._functions import Functions
from aether.domains._scalars import is_number

# A mapping is invariant in its keys, so `Hashable` would refuse a dict of texts.
ByLabel = Mapping[Any, float]
Costs = ByLabel | Literal["balanced"]


class TableOptions(TypedDict, total=False):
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


def prepared_by(options: TableOptions, data: object, target: Target) -> AbstractContextManager[Prepared]:
    if unknown := options.keys() - TableOptions.__optional_keys__:
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
    return prepare(
        data,
        target,
        options.get("domain"),
        options.get("columns"),
        options.get("weights"),
        forbid=options.get("forbid", ()),
        features=options.get("features"),
        trust_copies=options.get("trust_copies", False),
    )


def task_for(table: Prepared, options: TableOptions) -> Task:
    """Its time runs from now."""
    costs, goal = _operating_point(table, options)
    return Task(
        domain=table.domain,
        labels=table.labels,
        exact=False,
        costs=costs,
        goal=goal,
        language=table.restricted(options.get("language", DEFAULT_LANGUAGE)),
        max_rules=options.get("max_rules"),
        max_conditions=options.get("max_conditions"),
        effort=options.get("effort", 1.0),
        watch=_timed(options.get("watch"), options.get("max_seconds")),
    )


def _operating_point(table: Prepared, options: TableOptions) -> tuple[tuple[float, ...] | None, Goal | None]:
    names = ("costs", "class_weights", "precision", "recall")
    match [(name, given) for name in names if (given := options.get(name)) is not None]:
        case [(first, _), (second, _), *_]:
            raise InputError(f"{first} and {second} both choose the labels; give one of them")
        case [("precision" | "recall" as measure, given)]:
            return None, _goal(table.labels, measure, given)
        case [(name, given)]:
            return _label_costs(table.labels, table.examples.totals, name, given), None
    return None, None


def _label_costs(
    labels: tuple[Hashable, ...], totals: Doubles, name: str, given: object
) -> tuple[float, ...]:
    """What it costs to miss a row of each label."""
    if given == "balanced":
        return tuple((totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, 1)).tolist())
    if not isinstance(given, Mapping) or not all(is_number(w) and 0 <= w < np.inf for w in given.values()):
        raise InputError(f"{name} is {given!r}; give 'balanced', or a number, 0 or more, by label")
    if unknown := [label for label in given if label not in labels]:
        raise InputError(f"{name} names {unknown[0]!r}, which is none of the labels {list(labels)}")
    return tuple(float(given.get(label, 1)) for label in labels)


def _goal(labels: tuple[Hashable, ...], measure: Literal["precision", "recall"], given: object) -> Goal:
    pairs = list(given.items()) if isinstance(given, Mapping) else []
    if len(pairs) != 1 or not is_number(pairs[0][1]) or not 0 < pairs[0][1] <= 1:
        raise InputError(
            f"{measure} is {given!r}; give one label a share above 0, such as {{{labels[-1]!r}: 0.9}}"
        )
    [(label, level)] = pairs
    if label not in labels:
        raise InputError(f"{measure} names {label!r}, which is none of the labels {list(labels)}")
    return Goal(measure, labels.index(label), float(level))


def _timed(watch: Watcher | None, seconds: float | None) -> Watcher | None:
    if seconds is None:
        return watch
    if not is_number(seconds) or not seconds >= 0:
        raise InputError(f"max_seconds is {seconds!r}; give a number, 0 or more")
    deadline = time.monotonic() + seconds
    return lambda done: time.monotonic() < deadline and (watch is None or watch(done))
