"""Rules or a scorecard for a table, wherever it lies."""

import time
from collections.abc import Hashable, Mapping
from typing import Literal, Unpack

import attrs
import numpy as np

from aether._arrays import Doubles
from aether._errors import InputError
from aether._learning.learn import default_code
from aether._learning.solving import fit_examples
from aether._models.certificate import Certificate
from aether._models.scorecard import Scorecard
from aether._scoring.fitting import fit_scorecard
from aether._scoring.monotone import Direction, directions_of
from aether._search.objective import Watcher
from aether._search.operating_point import Goal
from aether._search.task import Task
from aether._tables.copies import discounted
from aether._tables.notes import notes_on, scorecard_notes
from aether._tables.preparing import Prepared, TableOptions, Target, prepare
from aether._tables.refit import line_counts, with_counts
from aether._tables.warning_signs import refuse_unexplained_quantity
from aether.domains._scalars import is_number

TableCertificate = Certificate[Mapping[str, object], Hashable]
TableScorecard = Scorecard[Mapping[str, object], Hashable]
Monotone = Mapping[str, Direction] | None

# Each sorts after its opposite.
_AFFIRMING = {"yes", "y", "true", "t", "1", "positive", "pos"}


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
    with prepare(data, target, **options) as table:
        return rules_for(table, options, independent, default)


def learn_scorecard(
    data: object,
    target: Target,
    *,
    monotone: Monotone = None,
    event: object = ...,
    **options: Unpack[TableOptions],
) -> TableScorecard:
    """A short sum of rules, each worth whole points, whose total gives the chance of each label.

    >>> smokes, ill = [False] * 200 + [True] * 200, ["no"] * 190 + ["yes"] * 90 + ["no"] * 120
    >>> card = learn_scorecard({"smokes": smokes}, ill)
    >>> print(card.rules[0]), card.probabilities({"smokes": [False, True]})[:, 1].round(2).tolist()
    +1 if smokes
    (None, [0.05, 0.4])

    It takes the tables and options that `learn_table` takes, and uses as many conditions as pay, up to 20
    unless `max_conditions` is given.
    Of two labels, points go to the `event`: unless given, True, 1 or "yes", or else the rarer one.
    With `monotone={"age": 1, "income": -1}` its chance never falls with age, and never rises with income.
    Costs, or a wanted precision or recall, move the total at which a label is predicted, and no probability.
    """
    with prepare(data, target, **options) as table:
        return scorecard_for(table, options, monotone, event_code(table, event))


def rules_for(
    table: Prepared, options: TableOptions, independent: bool = False, default: object = ...
) -> TableCertificate:
    evidence, code = discounted(table), default_code(table.labels, default, independent)
    task = attrs.evolve(_task(table, options), independent=independent, default=code)
    rules, fit = fit_examples(task, evidence.examples)
    if evidence is not table:
        rules = with_counts(rules, line_counts(rules, table.examples))
    if not rules.capped:
        refuse_unexplained_quantity(rules.labels, rules._counts)
    notes = (*evidence.notes, *notes_on(rules, evidence.examples, fit))
    return attrs.evolve(rules, notes=notes, profiles=evidence.profiles(rules._needed))


def scorecard_for(table: Prepared, options: TableOptions, monotone: Monotone, event: int) -> TableScorecard:
    evidence, task = discounted(table), _task(table, options)
    directions = directions_of(monotone, table.domain, len(table.labels))
    card, said = fit_scorecard(task, evidence.examples, directions, event)
    if evidence is not table:
        every, *each = map(tuple, line_counts(card, table.examples).tolist())
        rules = tuple(attrs.evolve(rule, counts=own) for rule, own in zip(card.rules, each, strict=True))
        card = attrs.evolve(card, counts=every, rules=rules)
    if not card.capped:
        refuse_unexplained_quantity(card.labels, said)
    notes = (*evidence.notes, *scorecard_notes(card, said, evidence.examples, task))
    return attrs.evolve(card, notes=notes, profiles=evidence.profiles(card._needed))


def event_code(table: Prepared, event: object) -> int:
    """The position of the label that gets the points."""
    labels = table.labels
    if event is ...:
        if len(labels) != 2 or not isinstance(labels[1], str) or labels[1].casefold() in _AFFIRMING:
            return len(labels) - 1
        return int(table.examples.totals[1] <= table.examples.totals[0])
    if len(labels) > 2 or event not in labels:
        raise InputError(f"event is {event!r}; it names one of two labels, and these are {list(labels)}")
    return labels.index(event)


def _task(table: Prepared, options: TableOptions) -> Task:
    """Its time runs from now."""
    costs, goal = _operating_point(table, options)
    return Task(
        domain=table.domain,
        labels=table.labels,
        exact=False,
        costs=costs,
        goal=goal,
        language=table.language,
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
