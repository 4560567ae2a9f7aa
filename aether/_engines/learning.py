"""Learning from rows that stay in an engine.

The search runs on a sample, to which each turn adds mistakes that the engine finds in the whole table.
The sample only proposes. What is pruned and kept is decided by the whole table's counts.
"""

import math
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from aether._engines.examples import Draw, Examples
from aether._language.conditions import Condition
from aether._language.expressions import Evaluator, node
from aether._rules.certificate import Certificate, deciders
from aether._search.fitting import Fit
from aether._search.layout import lay_out
from aether._search.rows import Rows, canonical_rows
from aether._search.rule_lists import Plan
from aether._search.search import Objective
from aether._search.solving import (
    SAMPLE_ROWS,
    as_certificate,
    cap_reached,
    fit_certificate,
    fit_plan,
    plan_cost,
)
from aether._search.task import Task
from aether._tables.holdout import FOLDS, HeldOut
from aether._tables.notes import notes_on
from aether.domains._base import Codes

_MOST_TURNS = 8
_LEAST_GAIN = 1 / 200
_CELLS_A_DRAW = 1 << 21
_FEWEST_A_DRAW = 1 << 12


def _draw_size(examples: Examples) -> int:
    """A fetched cell is a Python object for a while, so wide tables get smaller samples."""
    return max(_FEWEST_A_DRAW, min(SAMPLE_ROWS, _CELLS_A_DRAW // len(examples.columns)))


@attrs.frozen(eq=False)
class _Judged:
    """A plan, and the weight by label of the rows that each of its entries decides in the whole table."""

    plan: Plan
    counts: Codes

    @property
    def errors(self) -> float:
        wrong = self.counts.copy()
        wrong[np.arange(len(wrong)), [label for label, _ in self.plan]] = 0
        return float(wrong.sum())

    def draw(self, size: int) -> Draw:
        """Mistakes and right rows in like numbers. Rates are powers of two, which the kernels weigh best."""

        def rate(rows: float, weight: float) -> float:
            return float(2.0 ** math.floor(math.log2(rows / weight)))

        total = float(self.counts.sum())
        return Draw(self.plan, rate(size / 2, self.errors or total), rate(size, total))


def _pruned(examples: Examples, fit: Fit, objective: Objective, plan: Plan) -> _Judged | None:
    """The plan without what fails to pay on the whole table; None if its conditions cut that too finely.

    Rows on which every condition agrees are alike to any list of those conditions, so they count as one.
    """
    conditions = list(dict.fromkeys(condition for _, each in plan for condition in each))
    if not conditions:
        return None
    evaluate = Evaluator(fit.rows.codes)
    holds = [condition._holds(evaluate).astype(float) for condition in conditions]
    if len(canonical_rows(holds, fit.rows.labels, fit.rows.weights)) > SAMPLE_ROWS / 4:
        return None
    if (rows := examples.outcomes(conditions, 4 * SAMPLE_ROWS)) is None:
        return None
    proxies = {c: Condition(node("slot", k=at), ">", (0,), c.text, c.bits) for at, c in enumerate(conditions)}
    originals, layout = {proxy: c for c, proxy in proxies.items()}, lay_out(rows, len(examples.labels))
    whole = Fit(fit.task, rows, layout, fit.vocabulary.emptied(layout), objective)
    kept = whole.search([(label, [proxies[c] for c in each]) for label, each in plan], 0)
    counts = np.zeros((len(kept), len(examples.labels)))
    np.add.at(counts, (deciders([each for _, each in kept[1:]], rows.codes) + 1, rows.labels), rows.weights)
    return _Judged([(label, [originals[c] for c in each]) for label, each in kept], counts)


def _by_samples(task: Task, examples: Examples, merged: Examples, distinct: int) -> Certificate[Any, Any]:
    sizes = examples.counts([(0, [])])
    best = _Judged([(int(sizes.argmax()) if task.default is None else task.default, [])], sizes)
    objective = task.objective(Rows(sizes[:0], np.arange(sizes.size), sizes[0]), distinct)
    cost, draws = plan_cost(objective, best.plan, best.errors), []
    for turn in range(_MOST_TURNS):
        draws.append(best.draw(_draw_size(examples)))
        sample = merged.sample(draws)
        # Weighed in full, one noisy row would pass for the evidence of hundreds.
        shrink = min(1.0, max(draw.wrong for draw in draws) * float(sizes.sum()) / distinct)
        rows = sample.take(slice(None), 2.0 ** math.floor(math.log2(shrink)))
        if task.independent:
            plan, fit, _ = fit_plan(task, rows)
            found = None
        else:
            fit = Fit.of(task, rows)
            plan = fit.solve(best.plan if turn else None)
            found = _pruned(examples, fit, objective, plan)
        found = found or _Judged(plan, examples.counts(plan))
        gain = cost - plan_cost(objective, found.plan, found.errors)
        if gain > 0:
            best, cost = found, cost - gain
        if gain < cost * _LEAST_GAIN or fit.out_of_time or not best.errors:
            break
    capped = "time" if fit.out_of_time else cap_reached(task, best.plan, best.errors > 0)
    certificate = _recounted(as_certificate(task, best.plan, sample, capped=capped), best.counts)
    if certificate.rules:  # notes on equivalent conditions would hold for the sample alone
        return certificate
    drawn = np.bincount(sample.labels, sample.weights, sizes.size)
    sample = sample.take(slice(None), sizes[0, sample.labels] / drawn[sample.labels])
    return attrs.evolve(certificate, notes=tuple(notes_on(certificate, sample, fit)))


def _recounted(certificate: Certificate[Any, Any], counts: Codes) -> Certificate[Any, Any]:
    default, *others = map(tuple, counts.tolist())
    rules = (attrs.evolve(rule, counts=own) for rule, own in zip(certificate.rules, others, strict=True))
    return attrs.evolve(certificate, rules=tuple(rules), default_counts=default)


def learn_in(task: Task, examples: Examples) -> Certificate[Any, Any]:
    """A table with few different rows is fetched whole, and gives the certificate that it would in memory."""
    merged, distinct = examples.merged(2 * _draw_size(examples))
    if distinct > 2 * _draw_size(examples):
        return _by_samples(task, examples, merged, distinct)
    rows = merged.fetch()
    certificate, fit = fit_certificate(task, rows)
    return attrs.evolve(certificate, notes=tuple(notes_on(certificate, rows, fit)))


def held_out_in(examples: Examples, learner: Callable[[Examples], Certificate[Any, Any]]) -> HeldOut | None:
    """Run `learner` without one row in five, and have the engine test it on those."""
    rest, test = examples.merged(2 * _draw_size(examples))[0].split(FOLDS)
    if not (rest.count and test.count):
        return None
    rules = learner(rest)
    codes = rules._label_codes().tolist()
    plan = [
        (codes[-1], []),
        *((code, list(rule.conditions)) for code, rule in zip(codes, rules.rules, strict=False)),
    ]
    counts, right = test.counts(plan), dict.fromkeys(examples.labels, 0)
    for (code, _), row in zip(plan, counts, strict=True):
        right[examples.labels[code]] += int(row[code])
    rows = {label: int(size) for label, size in zip(examples.labels, counts.sum(axis=0), strict=True) if size}
    return HeldOut(f"one row in {FOLDS} held out", rows, right)
