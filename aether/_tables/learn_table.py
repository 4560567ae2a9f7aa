"""Rules for a table, wherever it lies."""

from __future__ import annotations

import time
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal

import attrs
import numpy as np

from aether._arrays import Doubles
from aether._errors import InputError
from aether._language.language import DEFAULT_LANGUAGE, Language
from aether._learning.learn import default_code
from aether._rules.certificate import Certificate
from aether._search.objective import Watcher
from aether._search.operating_point import Goal
from aether._search.solving import fit_examples
from aether._search.task import Task
from aether._tables.notes import notes_on
from aether._tables.preparing import Prepared, prepare
from aether._tables.profiling import profiles_of
from aether._tables.warning_signs import refuse_unexplained_quantity
from aether.domains._base import Domain
from aether.domains._functions import Functions
from aether.domains._scalars import is_number

TableCertificate = Certificate[Mapping[str, object], Hashable]
ClassWeights = Mapping[Any, float] | Literal["balanced"] | None
Wanted = Mapping[Any, float] | None


def label_costs(
    labels: tuple[Hashable, ...], totals: Doubles, given: ClassWeights, name: str = "class_weights"
) -> tuple[float, ...] | None:
    """What it costs to miss a row of each label."""
    if given is None:
        return None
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


def timed(watch: Watcher | None, seconds: float | None) -> Watcher | None:
    if seconds is None:
        return watch
    if not is_number(seconds) or not seconds >= 0:
        raise InputError(f"max_seconds is {seconds!r}; give a number, 0 or more")
    deadline = time.monotonic() + seconds
    return lambda done: time.monotonic() < deadline and (watch is None or watch(done))


@attrs.frozen(kw_only=True)
class Learner:
    """The options that steer any search. A learner is called on a table, and again on each fold."""

    class_weights: ClassWeights = None
    costs: ClassWeights = None
    precision: Wanted = None
    recall: Wanted = None
    language: Language = DEFAULT_LANGUAGE
    max_rules: int | None = None
    max_conditions: int | None = None
    max_seconds: float | None = None
    effort: float = 1.0
    watch: Watcher | None = None

    def _operating_point(self, table: Prepared) -> tuple[tuple[float, ...] | None, Goal | None]:
        names = ("costs", "class_weights", "precision", "recall")
        given = [name for name in names if getattr(self, name) is not None]
        if len(given) > 1:
            raise InputError(f"{given[0]} and {given[1]} both choose the labels; give one of them")
        if self.precision is not None:
            return None, _goal(table.labels, "precision", self.precision)
        if self.recall is not None:
            return None, _goal(table.labels, "recall", self.recall)
        name = given[0] if given else "costs"
        return label_costs(table.labels, table.examples.totals, getattr(self, name), name), None

    def _task(self, table: Prepared) -> Task:
        costs, goal = self._operating_point(table)
        return Task(
            domain=table.domain,
            labels=table.labels,
            exact=False,
            costs=costs,
            goal=goal,
            language=table.restricted(self.language),
            max_rules=self.max_rules,
            max_conditions=self.max_conditions,
            effort=self.effort,
            watch=timed(self.watch, self.max_seconds),
        )


@attrs.frozen(kw_only=True)
class RuleLearner(Learner):
    independent: bool = False
    default: object = ...

    def __call__(self, table: Prepared) -> TableCertificate:
        default = default_code(table.labels, self.default, self.independent)
        task = attrs.evolve(self._task(table), independent=self.independent, default=default)
        certificate, fit = fit_examples(task, table.examples)
        if not certificate.capped:
            refuse_unexplained_quantity(certificate.labels, certificate._counts)
        notes = (*table.notes, *notes_on(certificate, table.examples, fit))
        return attrs.evolve(certificate, notes=notes, profiles=profiles_of(table, certificate._needed))


def learn_table(
    data: object,
    target: str | int | Iterable[Hashable],
    *,
    domain: Domain[Any] | None = None,
    columns: Sequence[str] | None = None,
    weights: str | Iterable[float] | None = None,
    class_weights: ClassWeights = None,
    costs: ClassWeights = None,
    precision: Wanted = None,
    recall: Wanted = None,
    language: Language = DEFAULT_LANGUAGE,
    forbid: Iterable[str] = (),
    features: Functions | None = None,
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
    is declared over `columns`. Labels may be noisy. `forbid` keeps columns or conditions out of
    the rules. Each of the `features` is a function of a row, as a dict.
    The other options are those of `learn`.

    Each line gives its likeliest label, unless one of these is given: `costs` (also called `class_weights`),
    what it costs to miss a row of each label; or a wanted `precision` or `recall`, as in `{"late": 0.9}`.

    A DuckDB relation, a Spark DataFrame or the path of a file may be larger than memory.
    """
    learner = RuleLearner(
        class_weights=class_weights,
        costs=costs,
        precision=precision,
        recall=recall,
        language=language,
        independent=independent,
        default=default,
        max_rules=max_rules,
        max_conditions=max_conditions,
        max_seconds=max_seconds,
        effort=effort,
        watch=watch,
    )
    with prepare(data, target, domain, columns, weights, forbid=forbid, features=features) as table:
        return learner(table)
