"""Short rules for a function of texts or trees whose cause lies beyond the language.

An exact fit is then a heap of accidents, each needed by an observation or two. A short rule with some false
alarms says more, and is right more often on new inputs. The observations that it gets wrong are named.
"""

from __future__ import annotations

import attrs
import numpy as np

from aether._discovery.evidence import Evidence
from aether._discovery.neighbours import is_exclusion
from aether._discovery.space import sizes_of
from aether._language.conditions import Condition
from aether._learning.solving import name_exceptions
from aether._search.independent import independent_plan
from aether._search.layout import Words, sizes_of_masks
from aether._search.rows import Rows
from aether._search.rule_lists import Plan, Points, condition_count, line_counts, replaced
from aether._search.vocabulary import Vocabulary
from aether.domains._batch import Batch

_ERROR_BITS = 3.0  # for a false alarm on a large input
_MISS_WEIGHT = 2  # a failure that no rule covers is worse than a false alarm
_CONDITION_BITS = 8.0  # among thousands of conditions, some fit any few observations
_MOST_KEPT = 0.7  # of the conditions; to spare fewer is not worth any error
_EXCLUSION_BITS = 32.0  # more for an exclusion that no query has confirmed


def _weighted(rows: Rows, usual: int, presumed: Batch) -> Rows:
    """Small inputs count most, since little else can be blamed for their labels.

    Queries crowd around the failures, so random inputs that are `presumed` to be usual keep rules narrow.
    """
    sizes = sizes_of(rows.points)
    small, large = np.quantile(sizes, (1 / 3, 2 / 3))
    weights = np.select([sizes <= small, sizes <= large], [4.0, 2.0], 1.0)
    return Rows(
        Batch.join([rows.points, presumed]),
        np.append(rows.labels, np.full(presumed.size, usual)),
        np.append(weights * np.where(rows.labels == usual, 1, _MISS_WEIGHT), np.ones(presumed.size)),
    )


def _with_dear_exclusions(vocabulary: Vocabulary, random_rows: Words) -> Vocabulary:
    is_broad = 2 * sizes_of_masks(vocabulary.masks & random_rows) > sizes_of_masks(random_rows)
    surcharges = _EXCLUSION_BITS * np.stack([is_broad, ~is_broad])
    return attrs.evolve(vocabulary, prices=vocabulary.prices + surcharges)


def approximated(evidence: Evidence, plan: Plan, confirmed: set[Condition], random_inputs: Points) -> Plan:
    """A plan with far fewer conditions and its exceptions, if that describes the observations in fewer bits.

    A condition that queries have `confirmed` is no accident, so it is free.
    """
    exact, task = evidence.without_points(plan), attrs.evolve(evidence.task, exact=False)
    free = {each: attrs.evolve(each, bits=0.0) for _, rule in exact for each in rule if each in confirmed}
    exact, usual = replaced(exact, free), exact[0][0] if evidence.usual is None else evidence.usual
    rows = _weighted(evidence.rows, usual, random_inputs.batch.take(random_inputs.labels(exact) == usual))
    fit = evidence.part_fitter(task, rows)
    fit.objective = attrs.evolve(fit.objective, exception_bits=_ERROR_BITS, condition_bits=_CONDITION_BITS)
    is_presumed = fit.layout.pack(np.arange(len(rows)) >= len(evidence.rows))
    vocabulary = _with_dear_exclusions(fit.vocabulary, is_presumed)
    fit.vocabulary = vocabulary.adding(list(dict.fromkeys(free.values())), fit.points, fit.layout)

    def cost(found: Plan) -> float:
        exclusions = sum(is_exclusion(each, random_inputs) for _, rule in found for each in rule if each.bits)
        counts = line_counts(found, rows, len(task.labels))
        return fit.objective.cost(found, counts) + _EXCLUSION_BITS * exclusions

    found = [independent_plan(fit, usual), *([fit.solve(exact)] if len(task.labels) > 2 else [])]
    most = min(_MOST_KEPT * condition_count(exact) + 1, condition_count(exact) - 1)
    shorter = [each for each in found if each[0][0] == usual and 0 < condition_count(each) <= most]
    if (best := min([exact, *shorter], key=cost)) is exact:
        return plan
    priced = replaced(best, {new: old for old, new in free.items()})
    return name_exceptions(evidence.task, priced, evidence.rows)
