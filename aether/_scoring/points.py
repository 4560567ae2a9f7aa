"""Whole points for fitted weights: the smallest numbers that lose next to nothing."""

from __future__ import annotations

import attrs
import numpy as np

from aether._arrays import Doubles, Indices
from aether._search.logistic import FREE, Design, Fitted, Targets

_LARGEST_POINTS = np.array(
    [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 18, 20, 25, 30, 35, 40, 50, 60, 80, 99]
)
_CENTRING_STEPS = 3
_IDLE = 0.05  # nats; a label gets no points from a rule that would save it less


@attrs.frozen(eq=False)
class WholePoints:
    """A score is `unit` times the sum of an offset and the points of the terms that hold."""

    points: Indices  # (scores, terms but the constant)
    offsets: Doubles
    unit: float


def _rounded(
    weights: Doubles, covariance: Doubles, units: Doubles, signs: Indices
) -> tuple[Doubles, Doubles]:
    """For each unit, the weights as multiples of it, and the loss that this adds on a quadratic model.

    Terms are rounded from the last to the first, and those that are left make up for each rounding.
    """
    moved, covariance = np.tile(weights, (len(units), 1, 1)), covariance.copy()
    losses = np.zeros(len(units))
    for term in reversed(range(len(weights) == 1, weights.shape[1])):  # one score's constant stays a fraction
        whole = np.rint(moved[:, :, term] / units[:, None])
        errors = np.where(whole * signs[term] < 0, 0, whole) * units[:, None] - moved[:, :, term]
        variance = np.maximum(covariance[:, term, term], 1e-12)
        following = covariance[:, term] / variance[:, None]
        losses += (errors**2 / variance).sum(axis=1) / 2
        moved[:, :, term] += errors
        moved[:, :, :term] += errors[:, :, None] * following[:, :term]
        covariance -= following[:, :, None] * covariance[:, None, term]
    return moved / units[:, None, None], losses


def _sparse(fitted: Fitted, design: Design, targets: Targets) -> tuple[Doubles, Doubles]:
    """The weights of several scores and their covariance, without the weights that say next to nothing."""
    # Adding to every label's points changes nothing, so let the middle one have none.
    centred = fitted.weights - np.sort(fitted.weights, axis=0)[len(fitted.weights) // 2]
    weights, covariance = centred.copy(), fitted.covariance.copy()
    for score in range(len(weights)):
        one = attrs.evolve(fitted, weights=weights[score, None], covariance=covariance[score, None])
        for term in 1 + np.argsort(one.worths(targets)[1:]):
            if one.worths(targets)[term] < _IDLE:
                one = one.without(int(term))
        trial = np.vstack([weights[:score], one.weights, weights[score + 1 :]])
        # The quadratic model does not see rows that are beyond doubt.
        if targets.loss(trial @ design) - targets.loss(weights @ design) < _IDLE * len(design) / 2:
            weights, covariance[score] = trial, one.covariance[0]
    return weights, covariance


def whole_points(
    fitted: Fitted, design: Design, targets: Targets, signs: Indices, allowance: float
) -> WholePoints:
    """The coarsest points that add at most `allowance` nats. Each keeps its entry of `signs`, if not 0."""
    is_one = len(fitted.weights) == 1
    weights, covariance = (fitted.weights, fitted.covariance) if is_one else _sparse(fitted, design, targets)
    largest = float(np.abs(weights[:, 1:]).max(initial=0)) or 1.0
    multiples, losses = _rounded(weights, covariance, largest / _LARGEST_POINTS, signs)
    best = int(np.argmax(losses * targets.freedom <= max(allowance, losses.min())))
    points, unit = np.rint(multiples[best]).astype(np.int64), largest / _LARGEST_POINTS[best]
    if not is_one:
        return WholePoints(points[:, 1:], points[:, 0].astype(float), unit)
    # The constant takes up what the rounding left, so that the mean risk is the true one.
    totals, offset = points[:, 1:] @ design[1:], multiples[best][:, 0]
    for _ in range(_CENTRING_STEPS):
        slope, curvature = targets.slopes(unit * (totals + offset))
        offset = offset + np.clip(slope.sum() / (curvature.sum() + FREE), -1, 1) / unit
    return WholePoints(points[:, 1:], offset, unit)
