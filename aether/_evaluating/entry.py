"""Testing a model: on new rows, or on rows that are held out while it is learned again."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import islice

import attrs
import numpy as np

from aether._arrays import Indices
from aether._errors import InputError
from aether._evaluating.drift import drift_of
from aether._evaluating.evaluation import Evaluation
from aether._evaluating.findings import Curve
from aether._evaluating.lines import event_of, lines_of
from aether._evaluating.measures import Cases, area_under_roc
from aether._language.features import spell
from aether._models.certificate import Certificate
from aether._models.scorecard import AnyModel, Scorecard
from aether._scoring.outcomes import Outcomes
from aether._search.examples import settled
from aether._tables.copies import natural_share
from aether._tables.preparing import Prepared, Target, Weights, prepare
from aether._tables.refit import line_counts

_FOLDS = 5
_MOST_ROWS_FOR_EVERY_FOLD = 20_000
_MOST_NAMED = 5


def _tested(model: AnyModel, table: Prepared) -> Cases:
    """The cases, by the table's own labels."""
    if isinstance(model, Scorecard):
        outcomes = Outcomes.of(table.examples, model._conjunctions)
        summaries, places = np.unique(model._totals(outcomes.holds), axis=0, return_inverse=True)
        counts = outcomes.tabulated(places.ravel(), len(summaries), len(table.labels))
    else:
        summaries = np.arange(-1, len(model.rules), dtype=np.int32)
        counts = line_counts(model, table.examples)
    return Cases(model._codes_of(summaries), model._chances_of(summaries), counts)


def _measured(tests: Sequence[Cases], labels: tuple[Hashable, ...], model: AnyModel) -> Evaluation:
    every, event = Cases.joined(tests), event_of(model)

    def curve(label: int) -> Iterable[Curve]:
        if (auc := area_under_roc(tests, label)) is not None:
            ranking = every.ranking(label)
            yield Curve(labels[label], auc, ranking.roc(), ranking.calibration())

    return Evaluation(
        model=model,
        labels=labels,
        confusion=tuple(map(tuple, settled(every.confusion()).tolist())),
        log_loss=abs(every.log_loss()),
        curves=tuple(
            each for label in (range(len(labels)) if event is None else [event]) for each in curve(label)
        ),
    )


def held_out(table: Prepared, learner: Callable[[Prepared], AnyModel], model: AnyModel) -> Evaluation | None:
    """Run `learner` on each fold, and test it on the rows that it did not see. `model` saw them all."""
    examples = table.examples
    if examples.totals.sum() < 2 * _FOLDS:
        return None
    count = _FOLDS if examples.distinct <= _MOST_ROWS_FOR_EVERY_FOLD else 1
    method = f"{_FOLDS}-fold cross-validation" if count > 1 else f"one row in {_FOLDS} held out"
    tests = [
        _tested(learner(attrs.evolve(table, examples=rest)), attrs.evolve(table, examples=part))
        for rest, part in islice(examples.splits(_FOLDS, natural_share(table)), count)
        if rest.distinct and part.distinct
    ]
    if not tests:
        return None
    return attrs.evolve(_measured(tests, table.labels, model), method=method, lines=lines_of(model))


def _folded(label: Hashable) -> str:
    return (label if isinstance(label, str) else spell(label)).strip().casefold()


def _matched(
    known: tuple[Hashable, ...], given: tuple[Hashable, ...]
) -> tuple[tuple[Hashable, ...], Indices]:
    """The model's labels and then the new ones, and the place among those of each given label.

    A file may spell the label True as "true". Where that is not in doubt, they are the same.
    """
    places, spellings = {label: at for at, label in enumerate(known)}, list(map(_folded, known))
    for label in given:
        if label not in places and spellings.count(_folded(label)) == 1:
            places[label] = spellings.index(_folded(label))
    new = [label for label in given if label not in places]
    if len(new) == len(given):
        raise InputError(
            f"the target has the labels {_named(given)}, and the model knows only {_named(known)}; "
            "name the right column, or recode it"
        )
    places |= {label: at for at, label in enumerate(new, len(known))}
    return (*known, *new), np.array([places[label] for label in given])


def _named(labels: Sequence[Hashable]) -> str:
    return ", ".join(map(repr, labels[:_MOST_NAMED])) + (", ..." if len(labels) > _MOST_NAMED else "")


def evaluate(model: AnyModel, data: object, target: Target, *, weights: Weights = None) -> Evaluation:
    """How rules or a scorecard do on labelled rows, and which of the columns that they read have drifted.

    >>> from aether import learn_table
    >>> rules = learn_table({"age": list(range(10, 50))}, ["teen"] * 10 + ["adult"] * 30)
    >>> evaluate(rules, {"age": [12, 18, 25, 40]}, ["teen", "adult", "adult", "adult"]).accuracy
    0.75

    It takes the tables that `learn_table` takes, with columns matched by name. In an engine, only counts and
    a sample leave it.
    """
    if not isinstance(model, Certificate | Scorecard):
        raise InputError(f"model is a {type(model).__name__}; give a Certificate or a Scorecard")
    with prepare(data, target, model.columns, domain=model.domain, weights=weights) as table:
        labels, places = _matched(model.labels, table.labels)
        cases = _tested(model, table)
        by_line = line_counts(model, table.examples) if isinstance(model, Scorecard) else cases.counts
        drift = tuple(drift_of(model, table.domain.slots, *table.sampled()))
    relabel, unknown = np.eye(len(labels))[places], labels[len(model.labels) :]
    cases = Cases(cases.said, np.pad(cases.chances, [(0, 0), (0, len(unknown))]), cases.counts @ relabel)
    found = _measured([cases], labels, model)
    lines = lines_of(model, (by_line @ relabel).tolist(), found.total)
    notes = [f"The model never saw {_named(unknown)} as a label, so those rows are wrong."] if unknown else []
    return attrs.evolve(found, lines=lines, drift=drift, notes=(*table.notes, *notes))
