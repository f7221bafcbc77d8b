"""The one solver of generalised linear models: Newton's method, for a batch of problems."""

from typing import NamedTuple

import numpy as np

from leftout.arrays import Booleans, Floats
from leftout.data.outcomes.links import Link

_LARGEST_STEP = 2.0
_SAFE_CHANGE = 1.0
"""Of the linear predictor. The curvature changes too little within it for a step to overshoot."""
_HALVINGS = 8


class Solution(NamedTuple):
    """The first axis is that of the problems."""

    coefficients: Floats
    inverse: Floats
    """Of the information plus the prior precision, at the start of the last step."""
    curvature: Floats
    """The rows' weights in that information."""
    converged: Booleans


def solve_glm(
    features: Floats,
    targets: Floats,
    weights: Floats,
    link: Link,
    precision: Floats,
    *,
    offset: Floats | float = 0.0,
    start: Floats | None = None,
    steps: int = 12,
    tolerance: float = 3e-2,
) -> Solution:
    """The posterior modes under normal priors around zero, each with its `precision`.

    `features` is problems by features by rows, and `targets` problems by rows. Each problem stops
    by itself, so that none depends on the others in its batch.
    """
    count, size, _ = features.shape
    prior = np.broadcast_to(precision, (count, size))
    coefficients = np.zeros((count, size)) if start is None else start.astype(float)
    inverse, curvature = np.empty((count, size, size)), np.empty(targets.shape)
    converged = np.zeros(count, dtype=bool)
    linear = offset + (coefficients[:, None] @ features)[:, 0]
    for _ in range(steps):
        own = np.flatnonzero(~converged) if converged.any() else slice(None)
        matrix, mean = features[own], link.mean(linear[own])
        curvature[own] = weights * link.slope(mean)
        scaled = matrix * np.sqrt(curvature[own, None])
        inverse[own] = np.linalg.inv(scaled @ scaled.mT + prior[own, None] * np.eye(size))
        pull = matrix @ (weights * (targets[own] - mean))[..., None]
        step = (inverse[own] @ (pull - (prior * coefficients)[own, :, None]))[..., 0]
        if not link.is_curved:
            return Solution(coefficients + step, inverse, curvature, ~converged)
        length = np.abs(step).max(axis=1, keepdims=True)
        step /= np.maximum(1, length / _LARGEST_STEP)
        change = (step[:, None] @ matrix)[:, 0]
        problems = _Problems(targets[own], weights, link, prior[own])
        share = problems.descending(linear[own], change, coefficients[own], step)
        coefficients[own] += share * step
        linear[own] += share * change
        converged[own] = length[:, 0] < tolerance
        if converged.all():
            break
    return Solution(coefficients, inverse, curvature, converged)


class _Problems(NamedTuple):
    targets: Floats
    weights: Floats
    link: Link
    prior: Floats

    def descending(self, linear: Floats, change: Floats, start: Floats, step: Floats) -> Floats:
        """The share of each step that lowers the loss, by halving.

        A full one overshoots where a feature rests on a few rows, such as a step with no event.
        """
        share = np.ones((len(step), 1))
        if np.abs(change).max() < _SAFE_CHANGE:
            return share
        before = self._loss(linear, start)
        for _ in range(_HALVINGS):
            if not (
                worse := self._loss(linear + share * change, start + share * step) > before
            ).any():
                break
            share[worse & (np.abs(share * change).max(axis=1) >= _SAFE_CHANGE)] /= 2
        return share

    def _loss(self, linear: Floats, coefficients: Floats) -> Floats:
        """Minus the log of the posterior."""
        cumulant = (
            np.exp(np.minimum(linear, 200)) if self.link is Link.LOG else np.logaddexp(0, linear)
        )
        penalty = (self.prior * coefficients**2).sum(axis=1) / 2
        return (cumulant - self.targets * linear) @ self.weights + penalty


def with_intercept(features: Floats) -> Floats:
    """From any batch of features by rows, in double precision, with a row of ones first."""
    matrix = np.ones((*features.shape[:-2], 1 + features.shape[-2], features.shape[-1]))
    matrix[..., 1:, :] = features
    return matrix
