"""The errors that no rule can avoid, and whether labels or features are lacking."""

from __future__ import annotations

import math
from collections.abc import Iterable
from itertools import islice
from typing import Literal

import attrs
import numpy as np

from aether._arrays import Doubles, Indices
from aether._errors import InputError
from aether._language.evaluator import Evaluator
from aether._language.features import Flag
from aether._language.language import DEFAULT_LANGUAGE, Language, families
from aether._learning.learn import rows_of
from aether._learning.observations import ObservationSet, Tally, Y
from aether._models.certificate import Certificate
from aether._search.errors import Errors
from aether._search.fitting import Fit
from aether._search.rows import Rows, canonical_rows
from aether._search.rule_lists import mistakes, plan_bits
from aether._search.task import Task
from aether.domains._base import Domain, X
from aether.domains._batch import as_batch
from aether.domains._table import is_inferred

Verdict = Literal["enough", "too few labels", "wrong type"]

_CELLS_AT_ONCE = 1 << 23
_FEWEST_TO_BLAME_THE_TYPE = 30
_STEADY_GROWTH = 1.5
_SETTLED_ERROR = 0.01


@attrs.frozen
class Ceiling:
    """The features split `n` observations into `blocks`. A rule over them is constant on each block."""

    n: float
    blocks: int
    errors: float
    """The least weight that any rules over these features get wrong, unless they name single points."""

    @property
    def accuracy(self) -> float:
        return 1 - self.errors / self.n


def ceiling_of(values: Doubles, rows: Rows) -> Ceiling:
    """From the join of the partitions that each row of `values` makes."""
    return _ceiling(_join(np.zeros(len(rows), np.int64), values), rows)


def _join(blocks: Indices, values: Iterable[Doubles]) -> Indices:
    for value in values:
        codes = np.unique(value, return_inverse=True)[1]
        distinct, blocks = np.unique(blocks * len(blocks) + codes, return_inverse=True)
        if len(distinct) == len(blocks):
            break
    return blocks


def _ceiling(blocks: Indices, rows: Rows) -> Ceiling:
    merged = canonical_rows([blocks.astype(float)], rows.labels, rows.weights)
    most = np.zeros(blocks.max() + 1)
    np.maximum.at(most, merged.codes[0].astype(np.int64), merged.weights)
    total = math.fsum(rows.weights)
    return Ceiling(total, len(most), max(total - math.fsum(most), 0.0))


def _feature_ceiling(domain: Domain[object], language: Language, rows: Rows) -> Ceiling:
    # Every feature counts, or the floor would not be proved: one that is left out could split a block.
    blocks = np.zeros(len(rows), np.int64)
    points = _join(blocks, rows.points.ranks()).max()
    every = [family for _, family in families(domain, language)]
    if any(family.proposed for family in every):  # those cannot be listed, and may tell any two points apart
        return _ceiling(_join(blocks, rows.points.ranks()), rows)
    at_once = max(1, _CELLS_AT_ONCE // len(rows) // 8)
    for family in every:
        members = (feature for _, feature in family.members())
        while blocks.max() < points and (batch := list(islice(members, at_once))):
            evaluate = Evaluator(rows.points)
            values = as_batch([evaluate.exact(feature.expression) for feature in batch]).ranks()
            pairs = zip(batch, values, strict=True)
            blocks = _join(blocks, [np.sign(v) if isinstance(f.scale, Flag) else v for f, v in pairs])
    return _ceiling(blocks, rows)


def ceiling(
    observations: ObservationSet[X, Y] | Tally[X, Y], *, language: Language = DEFAULT_LANGUAGE
) -> Ceiling:
    """The errors that no rules over the language's features can avoid on these observations."""
    rows, _ = rows_of(observations)
    return _feature_ceiling(observations.domain, language, rows)


def occam_bound(certificate: Certificate[X, Y], *, confidence: float = 0.95) -> float:
    """An upper bound on the true error rate, from the certificate's bits and its training counts.

    It holds with the given confidence if the observations were independent random draws, and the domain, the
    language and the set of labels were fixed before they were seen. It says nothing about chosen queries.
    """
    if is_inferred(certificate.domain):
        raise InputError("this domain was inferred from the same rows, so no bound holds; declare one")
    if not 0 < confidence < 1:
        raise InputError(f"confidence is {confidence!r}; give a number between 0 and 1")
    decided = [(line.label, line.counts) for line in certificate._lines]
    if not all(counts and all(float(count).is_integer() for count in counts) for _, counts in decided):
        raise InputError("the bound needs whole counts of independent observations, not weights")
    n = sum(sum(counts) for _, counts in decided)
    seen = 1 - sum(counts[certificate.labels.index(label)] for label, counts in decided) / n
    allowance = (certificate.bits * math.log(2) - math.log(1 - confidence)) / n
    low, high = seen, 1.0
    for _ in range(50):  # the largest rate whose divergence from the seen one is within the allowance
        middle = (low + high) / 2
        divergence = sum(
            p * math.log(p / q) for p, q in ((seen, middle), (1 - seen, 1 - middle)) if p > 0 and q > 0
        )
        low, high = (middle, high) if divergence <= allowance else (low, middle)
    return high


@attrs.frozen
class Diagnosis:
    """A judgement, not a proof, unless `ceiling.errors` is above zero."""

    verdict: Verdict
    reason: str
    ceiling: Ceiling

    def __str__(self) -> str:
        return f"{self.verdict}: {self.reason}"


def diagnose(
    observations: ObservationSet[X, Y] | Tally[X, Y], *, language: Language = DEFAULT_LANGUAGE
) -> Diagnosis:
    """Whether more labels or a richer type would help, from how the description grows with the data."""
    rows, labels = rows_of(observations)
    limit = _feature_ceiling(observations.domain, language, rows)
    if (unavoidable := limit.errors - ceiling_of(rows.points.ranks(), rows).errors) > 1e-9:
        reason = f"no rule over these features can avoid {unavoidable:,g} errors; add structure or a feature."
        return Diagnosis("wrong type", reason, limit)
    exact = isinstance(observations, ObservationSet)
    task = Task(domain=observations.domain, labels=labels, exact=exact, language=language)
    rare = float(rows.weights.sum() - np.bincount(rows.labels, rows.weights).max())
    if rare < _FEWEST_TO_BLAME_THE_TYPE and len(rows) != observations.domain.count:
        reason = f"only {rare:,g} observations are not of the commonest label."
        return Diagnosis("too few labels", reason, limit)
    half = rows.take(slice(0, None, 2))
    lengths, plans = [], []
    for part in (half, rows):
        plans.append(plan := Fit.of(task, part).solve())
        errors = float(part.weights[mistakes(plan, part)].sum())
        lengths.append(1 + plan_bits(plan, len(labels)) + task.objective(part).exceptions(errors))
    growth = f"{lengths[0]:,.0f} bits describe half of the observations and {lengths[1]:,.0f} all of them"
    unexplained = Errors(len(labels), limit.n).exceptions(rare)
    if lengths[1] > _STEADY_GROWTH * lengths[0] and lengths[1] > unexplained / 2:
        reason = f"{growth}, so the rules memorise: the type lacks structure, or the labels are noisy."
        return Diagnosis("wrong type", reason, limit)
    mended = mistakes(plans[0], rows) & ~mistakes(plans[1], rows)
    if rows.weights[mended].sum() > _SETTLED_ERROR * rare:
        return Diagnosis("too few labels", f"{growth}, and the second half still changed the rules.", limit)
    return Diagnosis("enough", f"{growth}, and the first half already predicts the second.", limit)
