"""The counts of given rules, taken again on a table."""

from __future__ import annotations

import attrs
import numpy as np

from aether._arrays import Doubles
from aether._errors import InputError
from aether._language.features import spell
from aether._models.certificate import Certificate
from aether._models.scorecard import AnyModel, Scorecard
from aether._rules.model import Y
from aether._scoring.outcomes import Outcomes
from aether._search.examples import Examples
from aether._tables.preparing import Target, Weights, prepare
from aether.domains._base import X


def line_counts(model: AnyModel, examples: Examples) -> Doubles:
    """The rows of the default or start and then of each rule, by the labels of the examples."""
    if not isinstance(model, Scorecard):
        return examples.counts([(0, []), *((0, list(rule.conditions)) for rule in model.rules)])
    outcomes = Outcomes.of(examples, model._conjunctions)
    return np.array([outcomes.by_label(holds, len(examples.totals)) for holds in (True, *outcomes.holds)])


def with_counts(rules: Certificate[X, Y], counts: Doubles) -> Certificate[X, Y]:
    default, *others = map(tuple, counts.tolist())
    counted = tuple(attrs.evolve(rule, counts=own) for rule, own in zip(rules.rules, others, strict=True))
    return attrs.evolve(rules, rules=counted, default_counts=default)


def refit(
    rules: Certificate[X, Y], data: object, target: Target, *, weights: Weights = None
) -> Certificate[X, Y]:
    """The same rules with the counts, and so the probabilities, of a table that `learn_table` would take.

    >>> from aether import learn_table
    >>> people = {"age": range(10, 50), "votes": [age >= 18 for age in range(10, 50)]}
    >>> rules = learn_table(people, "votes").edited("if age >= 21 then True\\notherwise False")
    >>> refit(rules, people, "votes").default_counts
    (8.0, 3.0)

    No condition and no rule's label changes. A label that only the table has is added to `labels`.
    """
    if not isinstance(rules, Certificate):
        raise InputError(f"rules is a {type(rules).__name__}; give a Certificate")
    with prepare(data, target, rules.columns, domain=rules.domain, weights=weights) as table:
        if set(rules.labels).isdisjoint(table.labels):
            given, known = (", ".join(map(repr, each[:5])) for each in (table.labels, rules.labels))
            raise InputError(f"the target has {given}, but the labels of the rules are {known}")
        found = line_counts(rules, table.examples)
    labels = tuple(dict.fromkeys([*rules.labels, *table.labels]))
    counts = np.zeros((len(found), len(labels)))
    counts[:, [labels.index(label) for label in table.labels]] = found
    new = ", ".join(map(spell, labels[len(rules.labels) :]))
    notes = [*table.notes, *([f"No rule gives these labels of the table: {new}."] if new else [])]
    uncounted = tuple(attrs.evolve(rule, counts=()) for rule in rules.rules)
    return with_counts(
        Certificate(rules.domain, labels, rules.default, uncounted, notes=tuple(notes)), counts
    )
