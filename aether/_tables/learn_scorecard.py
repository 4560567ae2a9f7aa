"""A scorecard for a table, wherever it lies."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import attrs

from aether._errors import InputError
from aether._language.language import DEFAULT_LANGUAGE, Language
from aether._rules.scorecard import Scorecard
from aether._scoring.fitting import fit_scorecard
from aether._scoring.monotone import Direction, directions_of
from aether._scoring.stages import DEFAULT_CONDITIONS
from aether._search.objective import Watcher
from aether._tables.learn_table import ClassWeights, Learner, Wanted
from aether._tables.notes import scorecard_notes
from aether._tables.preparing import Prepared, prepare
from aether._tables.profiling import profiles_of
from aether._tables.warning_signs import refuse_unexplained_quantity
from aether.domains._base import Domain
from aether.domains._functions import Functions

TableScorecard = Scorecard[Mapping[str, object], Hashable]
Monotone = Mapping[str, Direction] | None

# Each sorts after its opposite.
_AFFIRMING = {"yes", "y", "true", "t", "1", "positive", "pos"}


@attrs.frozen(kw_only=True)
class ScorecardLearner(Learner):
    """The options of `learn_scorecard` that steer the search."""

    monotone: Monotone = None
    event: object = ...

    def _event(self, table: Prepared) -> int:
        labels = table.labels
        if self.event is ...:
            if len(labels) != 2 or not isinstance(labels[1], str) or labels[1].casefold() in _AFFIRMING:
                return len(labels) - 1
            return int(table.examples.totals[1] <= table.examples.totals[0])
        if len(labels) > 2 or self.event not in labels:
            raise InputError(
                f"event is {self.event!r}; it names one of two labels, and these are {list(labels)}"
            )
        return labels.index(self.event)

    def __call__(self, table: Prepared) -> TableScorecard:
        task, directions = self._task(table), directions_of(self.monotone, table.domain, len(table.labels))
        card, said = fit_scorecard(task, table.examples, directions, self._event(table))
        if not card.capped:
            refuse_unexplained_quantity(card.labels, said)
        notes = (*table.notes, *scorecard_notes(card, said, table.examples, task))
        return attrs.evolve(card, notes=notes, profiles=profiles_of(table, card._needed))


def learn_scorecard(
    data: object,
    target: str | int | Iterable[Hashable],
    *,
    max_conditions: int = DEFAULT_CONDITIONS,
    monotone: Monotone = None,
    event: object = ...,
    domain: Domain[Any] | None = None,
    columns: Sequence[str] | None = None,
    forbid: Iterable[str] = (),
    features: Functions | None = None,
    weights: str | Iterable[float] | None = None,
    class_weights: ClassWeights = None,
    costs: ClassWeights = None,
    precision: Wanted = None,
    recall: Wanted = None,
    language: Language = DEFAULT_LANGUAGE,
    max_rules: int | None = None,
    max_seconds: float | None = None,
    effort: float = 1.0,
    watch: Watcher | None = None,
) -> TableScorecard:
    """A short sum of rules, each worth whole points, whose total gives the chance of each label.

    >>> smokes, ill = [False] * 200 + [True] * 200, ["no"] * 190 + ["yes"] * 90 + ["no"] * 120
    >>> card = learn_scorecard({"smokes": smokes}, ill)
    >>> print(card.rules[0]), card.probabilities({"smokes": [False, True]})[:, 1].round(2).tolist()
    +1 if smokes
    (None, [0.05, 0.4])

    It takes the tables and options that `learn_table` takes, and uses as many of `max_conditions` as pay.
    Of two labels, points go to the `event`: unless given, True, 1 or "yes", or else the rarer one.
    With `monotone={"age": 1, "income": -1}` its chance never falls with age, and never rises with income.
    Costs, or a wanted precision or recall, move the total at which a label is predicted, and no probability.
    """
    learner = ScorecardLearner(
        max_conditions=max_conditions,
        monotone=monotone,
        event=event,
        class_weights=class_weights,
        costs=costs,
        precision=precision,
        recall=recall,
        language=language,
        max_rules=max_rules,
        max_seconds=max_seconds,
        effort=effort,
        watch=watch,
    )
    with prepare(data, target, domain, columns, weights, forbid=forbid, features=features) as table:
        return learner(table)
