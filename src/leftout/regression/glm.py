"""The one solver of generalised linear models: Newton's method, for a batch of problems."""

from typing import NamedTuple

import numpy as np

from leftout.arrays import Booleans, Floats
from leftout.data.outcomes.links import Link

_LARGEST_STEP = 2.0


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
    offset, prior = (
        np.broadcast_to(offset, targets.shape),
        np.broadcast_to(precision, (count, size)),
    )
    coefficients = np.zeros((count, size)) if start is None else start.astype(float)
    inverse, curvature = np.empty((count, size, size)), np.empty(targets.shape)
    converged = np.zeros(count, dtype=bool)
    for _ in range(steps):
        own = np.flatnonzero(~converged) if converged.any() else slice(None)
        matrix = features[own]
        mean = link.mean(offset[own] + (coefficients[own, None] @ matrix)[:, 0])
        curvature[own] = weights * link.slope(mean)
        scaled = matrix * np.sqrt(curvature[own, None])
        inverse[own] = np.linalg.inv(scaled @ scaled.mT + prior[own, None] * np.eye(size))
        pull = matrix @ (weights * (targets[own] - mean))[..., None]
        step = (inverse[own] @ (pull - (prior * coefficients)[own, :, None]))[..., 0]
        length = np.abs(step).max(axis=1, keepdims=True) * link.is_curved
        coefficients[own] += step / np.maximum(1, length / _LARGEST_STEP)
        converged[own] = length[:, 0] < tolerance
        if converged.all():
            break
    return Solution(coefficients, inverse, curvature, converged)


def with_intercept(features: Floats) -> Floats:
    """From any batch of features by rows, in double precision, with a row of ones first."""
    matrix = np.ones((*features.shape[:-2], 1 + features.shape[-2], features.shape[-1]))
    matrix[..., 1:, :] = features
    return matrix
