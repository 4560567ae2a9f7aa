"""A smooth model of the labels, for rules to imitate.

Rules fitted to the labels themselves chase noise: each is the best of thousands, and so is overrated. The
teacher adds a gentle curve of every column to the rules that the labels bear out, and shrinks each column by
the evidence for it. Its probabilities have little noise left to chase.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from statistics import NormalDist

import attrs
import numpy as np
from numpy.typing import NDArray

from aether._arrays import Doubles, Indices, Mask
from aether._language.prices import is_unordered
from aether._search.logistic import FREE, Design, Fitted, Targets, fit
from aether.domains._base import Slot

_WAVES = 4  # for each ordered column; a sharper bend is a rule's to find
_SHAPE: Doubles = 1 / np.arange(1.0, _WAVES + 1) ** 3  # how much each may vary beside the first
_CATEGORIES = 30  # the commonest of a column get a term each
_FIRST_SPREAD = 0.05  # the variance of a column's weights, in log odds, before any evidence
_POOLING = 3.0  # a column's spread is drawn to the common one as if by so many weights
_BESIDE_RULES = 0.1  # or else this share of the variance of the rules' weights, which crisp labels make large
_STEPS = 5
_CLEARLY = 6  # times its bar; without a refit, the loss overrates a rule
_MOST_TERMS = 400
_MOST_WORK = 1e10  # multiplications for one step

# A rank falls into one of 64 bins of equal width in its normal score, which ends at 2.5 standard deviations.
_BIN_EDGES = np.array([NormalDist().cdf(score) for score in np.linspace(-2.5, 2.5, 65)[1:-1]])
_BINS = len(_BIN_EDGES) + 1
_OTHER, _MISSING = _BINS - 1, _BINS
# Cosines over the bins, of which the first is nearly a straight line. They are 0 where a value is missing.
_COSINES = np.pad(
    np.cos(np.outer(range(1, _WAVES + 1), (np.arange(_BINS) + 0.5) * np.pi / _BINS)), [(0, 0), (0, 1)]
)


@attrs.frozen(eq=False)
class _ColumnCurve:
    """The terms of one column."""

    bins: NDArray[np.uint8]  # of each row
    terms: Doubles  # (terms, bins)
    shape: Doubles  # how much each term's weight may vary beside the others

    @classmethod
    def of(cls, values: Doubles, weights: Doubles, slot: Slot) -> _ColumnCurve:
        distinct, places = np.unique(values, return_inverse=True)
        known = distinct == distinct
        sizes, count = np.bincount(places, weights) * known, int(known.sum())
        if count > 2 and is_unordered(slot.scalar):
            common = np.argsort(-sizes, kind="stable")[: min(count, _CATEGORIES)]
            bins = np.full(len(distinct), _OTHER)
            bins[common] = range(len(common))
            terms: Doubles = np.eye(len(common), _BINS + 1)
            shape: Doubles = np.ones(len(common))
        else:
            bins = _BIN_EDGES.searchsorted((sizes.cumsum() - sizes / 2) / max(sizes.sum(), 1e-300))
            terms = _COSINES[: max(count - 1, 0)]
            shape = _SHAPE[: len(terms)]
        if 0 < count < len(distinct):
            terms, shape = np.vstack([terms, np.eye(1, _BINS + 1, _MISSING)]), np.append(shape, 1.0)
        return cls(np.where(known, bins, _MISSING).astype(np.uint8).take(places), terms, shape)

    def promise(self, slope: Doubles, curvature: Doubles) -> float:
        """About how many nats the column would save alone, beyond what it would by chance."""
        pulls, masses = (
            np.array([np.bincount(self.bins, row, _BINS + 1) for row in each]) for each in (slope, curvature)
        )
        means = masses @ self.terms.T / masses.sum(axis=1, keepdims=True)
        stiffness = masses @ self.terms.T**2 - means**2 * masses.sum(axis=1, keepdims=True)
        prior = 1 / (_FIRST_SPREAD * self.shape)
        return float(
            ((pulls @ self.terms.T) ** 2 / (stiffness + prior) - np.log1p(stiffness / prior)).sum() / 2
        )


def _affordable(curves: list[_ColumnCurve], targets: Targets) -> list[_ColumnCurve]:
    """All the curves, or else the most promising. Those must beat the luck of having been picked."""
    room = min(_MOST_TERMS, math.isqrt(int(_MOST_WORK / targets.shares.size)))
    sizes = np.array([len(curve.shape) for curve in curves])
    if sizes.sum() <= room:
        return curves
    slopes = targets.slopes(targets.base() + np.zeros(len(targets.weights)))
    promises = np.array([curve.promise(*slopes) for curve in curves])
    order = np.argsort(-promises, kind="stable")
    luck = 2 * math.log(sizes.sum() / room)
    return [curves[at] for at in order[(sizes[order].cumsum() <= room) & (promises[order] > luck)]]


@attrs.frozen(eq=False)
class Curves:
    """Smooth terms for the columns of some rows."""

    columns: list[_ColumnCurve]
    size: int  # in rows

    @classmethod
    def of(cls, columns: Iterable[Doubles], slots: Sequence[Slot], targets: Targets) -> Curves:
        every = (
            _ColumnCurve.of(values, targets.weights, slot)
            for values, slot in zip(columns, slots, strict=True)
        )
        return cls(_affordable([curve for curve in every if len(curve.shape)], targets), len(targets.weights))

    @cached_property
    def design(self) -> Design:
        terms = (curve.terms.astype(np.float32).take(curve.bins, axis=1) for curve in self.columns)
        return np.concatenate([np.zeros((0, self.size), np.float32), *terms])

    @cached_property
    def shapes(self) -> Doubles:
        return np.concatenate([np.zeros(0), *(curve.shape for curve in self.columns)])

    @cached_property
    def owners(self) -> Indices:
        """The column of each term."""
        return np.repeat(np.arange(len(self.columns)), [len(curve.shape) for curve in self.columns])

    def promise(self, targets: Targets, scores: Doubles) -> float:
        """About how many nats the columns would add to the `scores`, each alone. It takes no fit to see."""
        slopes = targets.slopes(scores)
        return sum(max(curve.promise(*slopes), 0) for curve in self.columns)

    def evidence(self, targets: Targets) -> float:
        """The log of the Bayes factor for these curves against none, under a prior fixed beforehand."""
        design = np.concatenate([np.ones((1, len(targets.weights))), self.design], dtype=np.float32)
        ridge, base = np.append(FREE, 1 / (_FIRST_SPREAD * self.shapes)), targets.base()
        fitted = fit(design, targets, np.pad(base, [(0, 0), (0, len(self.shapes))]), ridge)
        return fitted.evidence(ridge, targets)


@attrs.frozen(eq=False)
class Lesson:
    scores: Doubles
    loss: float
    kept: Mask  # for each rule but the constant, whether the teacher needs it beside the curves
    freedom: float  # the effective number of the curves' weights
    evidence: float  # the log of its Bayes factor against the constant


def _thinned(
    fitted: Fitted, design: Design, targets: Targets, bars: Doubles, kept: Mask
) -> tuple[Doubles, Mask]:
    """The weights without the rules that do not clear their bars, and the rules that are left.

    They go one at a time, since two that say the same may each seem idle beside the other.
    """
    kept, loss = kept.copy(), fitted.loss
    for rule in np.argsort(fitted.worths(targets)[1 : len(bars) + 1] - bars).tolist():
        if kept[rule] and fitted.worths(targets)[rule + 1] < bars[rule]:
            # The quadratic model underrates a rule that parts the labels cleanly, so try it.
            trial = fitted.without(rule + 1)
            new_loss = targets.loss((trial.weights.astype(np.float32) @ design).astype(float))
            if new_loss - loss < _CLEARLY * bars[rule]:
                fitted, loss, kept[rule] = trial, new_loss, False
    return fitted.weights, kept


def teach(
    rules: Design,
    bars: Doubles,
    curves: Curves,
    targets: Targets,
    start: Doubles | None = None,
    ridge: float = 1.0,
) -> Lesson:
    """Fit the `rules`, of which the first is the constant, together with the curves.

    Each other rule is kept only if it saves its entry of `bars`, in nats, beside the curves. `start` and
    `ridge` are the weights of the rules without the curves and the ridge that they had, if known.
    """
    design, count = np.concatenate([rules, curves.design], dtype=np.float32), len(rules)
    weights = targets.base() if start is None else start
    weights = np.pad(weights, [(0, 0), (0, len(design) - weights.shape[1])])
    own, kept = np.full(count - 1, 1 / ridge), np.ones(count - 1, bool)
    spreads = np.full(curves.owners.max(initial=-1) + 1, max(_FIRST_SPREAD, _BESIDE_RULES / ridge))
    for step in range(_STEPS):
        ridges = 1 / np.r_[1 / FREE, np.where(kept, own, 1e-6), curves.shapes * spreads[curves.owners]]
        fitted = fit(design, targets, weights, ridges, steps=2 if start is None and not step else 1)
        weights = fitted.weights
        # MacKay's update of each variance, drawn towards a common one.
        determined = (1 - ridges * fitted.variances).sum(axis=0).clip(0) * targets.freedom
        squares = (weights**2).sum(axis=0)
        own = (squares[1:count] + 1 / ridge) / (determined[1:count] + 1)
        evidence = np.bincount(curves.owners, determined[count:], len(spreads))
        sizes = np.bincount(curves.owners, squares[count:] / curves.shapes, len(spreads))
        common = (sizes.sum() + _FIRST_SPREAD / 10) / (evidence.sum() + 1 / 10)
        spreads = (sizes + _POOLING * common) / (evidence + _POOLING)
        if step < _STEPS - 1:
            weights, kept = _thinned(fitted, design, targets, bars, kept)
    return Lesson(fitted.scores, fitted.loss, kept, float(evidence.sum()), fitted.evidence(ridges, targets))
