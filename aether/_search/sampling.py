"""Learning from more rows than one search can hold, in memory or in an engine.

The search runs on a sample, to which each turn adds mistakes that were found in the whole table.
The sample only proposes. What is pruned and kept is decided by the whole table's counts.
"""

from __future__ import annotations

from collections.abc import Callable

import attrs
import numpy as np

from aether._arrays import Doubles
from aether._language.conditions import Condition
from aether._language.expressions import node
from aether._language.features import Feature, numbers
from aether._search.errors import Errors
from aether._search.examples import Draw, Examples, InMemory, rate_for
from aether._search.fitting import Fit
from aether._search.layout import lay_out
from aether._search.rows import Rows
from aether._search.rule_lists import Plan, conditions_of, labels_of, line_counts, replaced
from aether._search.task import Task
from aether._search.tuning import TUNING

_FEW_MISTAKES = 1 / 64  # of a sample: so few lie at a misplaced threshold, and are not noise


@attrs.frozen(eq=False)
class Judged:
    """A plan, and for each of its entries the weight by label of the rows that it decides."""

    plan: Plan
    counts: Doubles

    @property
    def errors(self) -> float:
        wrong = self.counts.copy()
        wrong[np.arange(len(wrong)), labels_of(self.plan)] = 0
        return float(wrong.sum())

    def draw(self, size: int) -> Draw:
        """Mistakes and right rows in like numbers."""
        total = float(self.counts.sum())
        return Draw(self.plan, rate_for(size / 2, self.errors or total), rate_for(size, total))


def _pruned(examples: Examples, fit: Fit, objective: Errors, plan: Plan) -> Judged | None:
    """The plan without what fails to pay on the whole table; None if its conditions cut that too finely.

    Rows on which every condition agrees are alike to any list of those conditions, so they count as one.
    """
    conditions = conditions_of(plan)
    label_count, most = len(fit.task.labels), 4 * examples.sample_size
    if not conditions or len(InMemory(fit.rows, label_count).outcomes(conditions)) > most / 16:
        return None
    if len(rows := examples.outcomes(conditions, most)) == most:
        return None
    proxies = {
        c: Condition(Feature(c.text, node("slot", k=at), numbers(0, 1)), ">", (0,), c.bits)
        for at, c in enumerate(conditions)
    }
    originals, layout = {proxy: c for c, proxy in proxies.items()}, lay_out(rows, label_count)
    whole = Fit(fit.task, rows, layout, fit.vocabulary.emptied(layout), objective)
    kept = whole.search(replaced(plan, proxies), 0)
    return Judged(replaced(kept, originals), line_counts(kept, rows, label_count))


def search_by_samples(
    task: Task, examples: Examples, solve: Callable[[Fit, Plan | None], Plan]
) -> tuple[Plan, Fit]:
    """The best plan that `solve` proposed from a sample and the plan before it, and the last fit made."""
    totals = examples.totals
    best = Judged([(int(totals.argmax()) if task.default is None else task.default, [])], totals[None])
    draws = [best.draw(examples.sample_size)]
    by_label = Rows(np.empty((0, len(totals))), np.arange(len(totals)), totals)
    objective = task.objective(by_label, examples.distinct)
    cost = objective.cost(best.plan, best.counts)
    for turn in range(TUNING.sampling_turns):
        # Weighed in full, one noisy row would pass for the evidence of hundreds.
        shrink = min(1.0, max(draw.wrong for draw in draws) * float(totals.sum()) / examples.distinct)
        fit = Fit.of(task, examples.draw(draws).take(slice(None), rate_for(shrink, 1)))
        plan = solve(fit, best.plan if turn else None)
        pruned = None if task.independent else _pruned(examples, fit, objective, plan)
        found = pruned or Judged(plan, examples.counts(plan))
        gain = cost - objective.cost(found.plan, found.counts)
        if gain > 0:
            best, cost = found, cost - gain
        # Where mistakes are very few, those of a worse proposal show what the sample still lacks.
        is_informative = gain < 0 and found.errors < examples.sample_size * _FEW_MISTAKES
        if (gain < cost * TUNING.least_gain and not is_informative) or fit.out_of_time or not best.errors:
            break
        draws.append(found.draw(examples.sample_size))
    return best.plan, fit
