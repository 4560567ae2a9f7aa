"""Logistic regression with a ridge. Nothing here knows what a term means.

Arrays have a leading axis of scores: one for two labels, which is the log odds of the second, and otherwise
one for each label. The first term of every design is the constant. Losses are in nats.
"""

from __future__ import annotations

import attrs
import numpy as np
from numpy.typing import NDArray

from aether._arrays import Doubles, Indices

Design = NDArray[np.floating]
"""A row for each term and a column for each observation."""

FREE = 1e-3  # the ridge of the constant: just enough to keep a label with no row finite
_SETTLED = 0.02  # nats that a further step would save
_MOST_STEPS = 30
_MOST_COUPLINGS = 12
_SHORTEST_STEP = 1e-3


def chances(scores: Doubles) -> Doubles:
    if len(scores) == 1:
        return np.asarray(0.5 + 0.5 * np.tanh(scores / 2))
    odds = np.exp(scores - scores.max(axis=0))
    return np.asarray(odds / odds.sum(axis=0))


@attrs.frozen(eq=False)
class Targets:
    """The weight of each observation, and the part of it that belongs to each score's label."""

    weights: Doubles
    shares: Doubles

    @classmethod
    def of(cls, labels: Indices, weights: Doubles, label_count: int) -> Targets:
        scored = np.arange(label_count == 2, label_count)
        return cls(weights, (labels == scored[:, None]) * weights)

    @property
    def freedom(self) -> float:
        """The share of the scores that are free: adding to all of several changes nothing."""
        return max(len(self.shares) - 1, 1) / len(self.shares)

    def base(self) -> Doubles:
        """The best constant scores, as weights of a design that has only the constant."""
        totals = self.shares.sum(axis=1, keepdims=True) + 1e-9
        return np.asarray(np.log(totals / (self.weights.sum() + 2e-9 - totals * (len(totals) == 1))))

    def constant_loss(self) -> float:
        return self.loss(self.base() + np.zeros(len(self.weights)))

    def loss(self, scores: Doubles) -> float:
        if len(scores) == 1:
            normaliser = np.maximum(scores[0], 0) + np.log1p(np.exp(-np.abs(scores[0])))
        else:
            top = scores.max(axis=0)
            normaliser = top + np.log(np.exp(scores - top).sum(axis=0))
        return float(self.weights @ normaliser - np.vdot(self.shares, scores))

    def slopes(self, scores: Doubles) -> tuple[Doubles, Doubles]:
        """How fast the loss falls as each score rises, and its curvature."""
        predicted = chances(scores)
        expected = predicted * self.weights
        return self.shares - expected, expected * (1 - predicted)


@attrs.frozen(eq=False)
class Fitted:
    weights: Doubles  # (scores, terms)
    scores: Doubles  # (scores, observations)
    loss: float  # without the ridge
    covariance: Doubles  # (scores, terms, terms), each score taken alone

    @property
    def variances(self) -> Doubles:
        return np.diagonal(self.covariance, axis1=1, axis2=2)

    def worths(self, targets: Targets) -> Doubles:
        """About how much the loss would rise without each term, the others being refitted."""
        return np.asarray((self.weights**2 / self.variances).sum(axis=0) * targets.freedom / 2)

    def without(self, term: int) -> Fitted:
        """With one weight held at zero, and the others making up for it. Scores and loss are the old ones."""
        following = self.covariance[:, term] / self.variances[:, term, None]
        covariance = self.covariance - (1 - 1e-9) * following[:, :, None] * self.covariance[:, None, term]
        return Fitted(
            self.weights - following * self.weights[:, term, None], self.scores, self.loss, covariance
        )

    def evidence(self, ridge: Doubles, targets: Targets) -> float:
        """The log of the Bayes factor against the constant alone, by Laplace's method."""
        saved = targets.constant_loss() - self.loss - penalty(self.weights, ridge)
        narrowing = np.linalg.slogdet(self.covariance[:, 1:, 1:] * ridge[1:])[1].sum()
        return float(saved + narrowing * targets.freedom / 2)


def _times(left: Doubles, design: Design) -> Doubles:
    """A product in the design's own precision: a wide design is in single, which halves the time."""
    return np.asarray(left.astype(design.dtype, copy=False) @ design, float)


def _each(matrices: Doubles, vectors: Doubles) -> Doubles:
    return np.asarray((matrices @ vectors[:, :, None])[:, :, 0])


def _covariance(design: Design, curvature: Doubles, ridge: Doubles) -> Doubles:
    roots = np.sqrt(curvature).astype(design.dtype)
    blocks = np.array([(scaled := design * root) @ scaled.T for root in roots], float)
    # Rounding must not outweigh the ridge where terms repeat each other.
    blocks *= 1 + 16 * np.finfo(design.dtype).eps * np.eye(len(design))
    return np.asarray(np.linalg.inv(blocks + np.diag(ridge)), float)


def _coupled_step(
    design: Design, targets: Targets, scores: Doubles, ridge: Doubles, gradient: Doubles, covariance: Doubles
) -> Doubles:
    """Newton's step for several scores, by conjugate gradients from the step of each score alone."""
    predicted = chances(scores)
    step, rest = np.zeros_like(gradient), gradient
    direction = _each(covariance, rest)
    first = size = np.vdot(rest, direction)
    for _ in range(_MOST_COUPLINGS):
        moved = _times(direction, design)
        moved = targets.weights * predicted * (moved - (predicted * moved).sum(axis=0))
        bent = _times(moved, design.T) + direction * ridge
        length = size / np.vdot(direction, bent)
        step, rest = step + length * direction, rest - length * bent
        alone = _each(covariance, rest)
        size, before = np.vdot(rest, alone), size
        if size < first / 100:
            break
        direction = alone + size / before * direction
    return step


def penalty(weights: Doubles, ridge: Doubles) -> float:
    return float((weights**2 * ridge).sum() / 2)


def fit(
    design: Design, targets: Targets, weights: Doubles, ridge: Doubles, steps: int = _MOST_STEPS
) -> Fitted:
    """Newton's method from `weights`, with a `ridge` for each term."""
    scores = _times(weights, design)
    loss = targets.loss(scores)
    for _ in range(steps):
        slope, curvature = targets.slopes(scores)
        gradient = _times(slope, design.T) - weights * ridge
        covariance = _covariance(design, curvature, ridge)
        step = _each(covariance, gradient)
        if (promise := np.vdot(step, gradient) / 2) < _SETTLED**2:
            break
        if len(weights) > 1:
            step = _coupled_step(design, targets, scores, ridge, gradient, covariance)
        moved, length, before = _times(step, design), 1.0, loss + penalty(weights, ridge)
        while True:
            loss = targets.loss(scores + length * moved)
            if loss + penalty(weights + length * step, ridge) <= before or length < _SHORTEST_STEP:
                break
            length /= 2
        weights, scores = weights + length * step, scores + length * moved
        if promise < 25 * _SETTLED:  # convergence is quadratic, so what is left is far less
            break
    return Fitted(weights, scores, loss, covariance)
