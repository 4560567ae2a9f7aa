"""A scorecard for a table, wherever it lies."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Unpack

import attrs

from aether._errors import InputError
from aether._rules.scorecard import Scorecard
from aether._scoring.fitting import fit_scorecard
from aether._scoring.monotone import Direction, directions_of
from aether._tables.copies import discounted
from aether._tables.notes import scorecard_notes
from aether._tables.options import TableOptions, prepared_by, task_for
from aether._tables.preparing import Prepared, Target
from aether._tables.refit import line_counts
from aether._tables.warning_signs import refuse_unexplained_quantity

TableScorecard = Scorecard[Mapping[str, object], Hashable]
Monotone = Mapping[str, Direction] | None

# Each sorts after its opposite.
_AFFIRMING = {"yes", "y", "true", "t", "1", "positive", "pos"}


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


def scorecard_for(table: Prepared, options: TableOptions, monotone: Monotone, event: int) -> TableScorecard:
    evidence, task = discounted(table), task_for(table, options)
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
    with prepared_by(options, data, target) as table:
        return scorecard_for(table, options, monotone, event_code(table, event))
