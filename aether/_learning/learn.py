"""Learning from observations of a declared domain: at once, or a patch at a time."""

from __future__ import annotations

from typing import overload

import attrs
import numpy as np

from aether._errors import InputError
from aether._language.language import DEFAULT_LANGUAGE, Language, with_features
from aether._learning.doubts import is_worth_a_vote, voted
from aether._learning.observations import Contradiction, ObservationSet, Tally, Y
from aether._learning.solving import as_certificate, fit_certificate, name_exceptions
from aether._models.certificate import Certificate
from aether._search.fitting import Fit
from aether._search.objective import Watcher
from aether._search.rows import Rows, canonical_rows, code_labels
from aether._search.rule_lists import Plan, mistakes
from aether._search.task import Task
from aether.domains._base import X
from aether.domains._functions import Functions


def rows_of(
    observations: ObservationSet[X, Y] | Tally[X, Y], also: tuple[Y, ...] = ()
) -> tuple[Rows, tuple[Y, ...]]:
    """The canonical rows, and the labels that their codes index, with those of `also` among them."""
    if not isinstance(observations, ObservationSet | Tally):
        raise InputError(
            f"a {type(observations).__name__} is not observations; use observe(), tally() or learn_table()"
        )
    if not len(observations):
        raise InputError("there are no observations; at least one label is needed")
    points, given, weights = observations._entries()
    labels, coded = code_labels([*given, *also])
    return canonical_rows(points, coded[: len(given)], np.array(weights, float)), labels


def default_code(labels: tuple[object, ...], default: object, independent: bool) -> int | None:
    if default is ...:
        return None
    if not independent or default not in labels:
        raise InputError(
            f"default is {default!r}; it goes with independent=True and is one of {list(labels)}"
        )
    return labels.index(default)


@overload
def learn(
    observations: ObservationSet[X, Y] | Tally[X, Y],
    *,
    language: Language = ...,
    features: Functions | None = ...,
    independent: bool = ...,
    default: object = ...,
    max_rules: int | None = ...,
    max_conditions: int | None = ...,
    effort: float = ...,
    watch: Watcher | None = ...,
) -> Certificate[X, Y]: ...
@overload
def learn(
    observations: ObservationSet[X, Y] | Contradiction[X, Y],
    *,
    language: Language = ...,
    features: Functions | None = ...,
    independent: bool = ...,
    default: object = ...,
    effort: float = ...,
    watch: Watcher | None = ...,
) -> Certificate[X, Y] | Contradiction[X, Y]: ...
def learn(
    observations: ObservationSet[X, Y] | Tally[X, Y] | Contradiction[X, Y],
    *,
    language: Language = DEFAULT_LANGUAGE,
    features: Functions | None = None,
    independent: bool = False,
    default: object = ...,
    max_rules: int | None = None,
    max_conditions: int | None = None,
    effort: float = 1.0,
    watch: Watcher | None = None,
) -> Certificate[X, Y] | Contradiction[X, Y]:
    """The shortest rules found. They fit an `ObservationSet` exactly, and may leave exceptions in a `Tally`.

    >>> from aether import domains as d, observe
    >>> print(learn(observe(d.Integers(0, 99), [(n, n >= 70) for n in range(100)])).rules[0])
    True if x >= 70

    From few labels an accident can be shorter than the truth. The lists that are nearly as short then vote,
    and the result's `doubt` says what they disagree on.

    `independent` asks for rules that each stand alone over one `default`. `effort` scales the search.
    `watch` is told the share of the work that is done, and stops the search by returning False.
    Rules may also speak of `features`: functions of a value, by name.
    """
    if isinstance(observations, Contradiction):
        return observations
    rows, labels = rows_of(observations)
    exact = isinstance(observations, ObservationSet)
    if exact and (max_rules is not None or max_conditions is not None):
        raise InputError("an ObservationSet is fitted exactly, so its rules cannot be capped; use tally()")
    task = Task(
        domain=observations.domain,
        labels=labels,
        exact=exact,
        language=with_features(language, features),
        independent=independent,
        default=default_code(labels, default, independent),
        max_rules=max_rules,
        max_conditions=max_conditions,
        effort=effort,
        watch=watch,
    )
    shortest, fit = fit_certificate(task, rows)
    plan = plan_of(shortest, labels)
    return voted(shortest, plan, fit) if is_worth_a_vote(fit, plan) else shortest


def plan_of(certificate: Certificate[X, Y], labels: tuple[Y, ...]) -> Plan:
    return [(labels.index(line.label), list(line.conditions)) for line in certificate._lines]


def _resume(
    certificate: Certificate[X, Y], observations: ObservationSet[X, Y], language: Language
) -> tuple[Task, Rows, Plan]:
    if not isinstance(observations, ObservationSet) or observations.domain != certificate.domain:
        raise InputError("give an ObservationSet over the certificate's own domain")
    rows, labels = rows_of(observations, certificate.labels)
    task = Task(domain=certificate.domain, labels=labels, exact=True, language=language)
    return task, rows, plan_of(certificate, labels)


def repair(
    certificate: Certificate[X, Y],
    observations: ObservationSet[X, Y],
    *,
    language: Language = DEFAULT_LANGUAGE,
) -> Certificate[X, Y]:
    """A cheap patch, so that the rules fit observations that have grown. Rules that already fit are kept."""
    task, rows, plan = _resume(certificate, observations, language)
    if mistakes(plan, rows).any():
        fit = Fit.of(attrs.evolve(task, effort=0), rows)
        plan = name_exceptions(task, fit.solve(plan), rows)
    return as_certificate(task, plan, rows)


def recompress(
    certificate: Certificate[X, Y],
    observations: ObservationSet[X, Y],
    *,
    language: Language = DEFAULT_LANGUAGE,
) -> Certificate[X, Y]:
    """Rules that fit the same observations in no more bits."""
    task, rows, plan = _resume(certificate, observations, language)
    if mistakes(plan, rows).any():
        raise InputError("the certificate does not fit the observations; call repair() first")
    reworked = name_exceptions(task, Fit.of(task, rows).solve(plan), rows)
    fresh, _ = fit_certificate(task, rows)
    candidates = [fresh, as_certificate(task, reworked, rows), as_certificate(task, plan, rows)]
    return min(candidates, key=lambda candidate: candidate.bits)
