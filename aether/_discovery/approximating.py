"""Short rules for a function of texts or trees whose cause lies beyond the language.

An exact fit is then a heap of accidents, each needed by an observation or two. A short rule with some false
alarms says more, and is right more often on new inputs. The observations that it gets wrong are named.
"""

from __future__ import annotations

import attrs
import numpy as np

from aether._discovery.evidence import Evidence
from aether._discovery.space import sizes_of
from aether._search.independent import independent_plan
from aether._search.points import Points
from aether._search.rows import Rows
from aether._search.rule_lists import Plan, condition_count, line_counts
from aether._search.solving import name_exceptions
from aether.domains._batch import Batch

_ERROR_BITS = 3.0  # for a false alarm on a large input
_MISS_WEIGHT = 2  # a failure that no rule covers is worse than a false alarm
_CONDITION_BITS = 8.0  # among thousands of conditions, some fit any few observations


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


def approximated(evidence: Evidence, plan: Plan, random_inputs: Batch) -> Plan:
    """A plan with fewer conditions and its exceptions, if that describes the observations in fewer bits."""
    exact, task = evidence.without_points(plan), attrs.evolve(evidence.task, exact=False)
    usual = exact[0][0] if evidence.usual is None else evidence.usual
    rows = _weighted(evidence.rows, usual, random_inputs.take(Points(random_inputs).labels(exact) == usual))
    fit = evidence.part_fitter(task, rows)
    fit.objective = attrs.evolve(fit.objective, exception_bits=_ERROR_BITS, condition_bits=_CONDITION_BITS)
    found = [independent_plan(fit, usual), *([fit.solve(exact)] if len(task.labels) > 2 else [])]
    shorter = [each for each in found if each[0][0] == usual and 0 < condition_count(each) < condition_count(exact)]
    best = min([exact, *shorter], key=lambda each: fit.objective.cost(each, line_counts(each, rows, len(task.labels))))
    return plan if best is exact else name_exceptions(evidence.task, best, evidence.rows)
