"""A generalised linear model with a penalty for each family of features, set by the evidence."""

import numpy as np

from leftout.arrays import Floats, Integers
from leftout.regression.glm import solve_glm, with_intercept
from leftout.regression.stepwise import CURVED_PRIOR, Response

_ROUNDS = 6
"""Penalties have settled by then, as far as predictions can tell."""
_LEAST_PENALTY = 1e-6
"""For each row, so that features that mark the same few rows cannot cancel each other."""


def shrunk_coefficients(
    response: Response, features: Floats, family: Integers, noise: Floats, start: Floats
) -> Floats:
    """The intercept and the slopes. Penalties follow MacKay's updates.

    `noise` is the dispersion that each feature meets, so a feature that is constant within
    clusters needs more evidence than one that varies there.
    """
    family = np.unique(family, return_inverse=True)[1]
    noise = (np.bincount(family, noise) / np.bincount(family))[family]
    problem = with_intercept(features.T)[None], response.target[None]
    weights, n_rows = response.design.relative_weights, len(features)

    def solved(prior: Floats, start: Floats) -> tuple[Floats, Floats]:
        fit = solve_glm(
            *problem, weights, response.link, prior, offset=response.offset, start=start[None]
        )
        return fit.coefficients[0], fit.inverse[0]

    least = np.maximum(_LEAST_PENALTY * n_rows, CURVED_PRIOR * noise * response.link.is_curved)
    prior = np.r_[1e-6, np.maximum(np.bincount(family)[family] * noise, least)]
    coefficients, inverse = solved(prior, start)
    # The products of the rows cost most, so the penalties move on a quadratic approximation.
    precision = np.linalg.inv(inverse)
    information, pull = precision - np.diag(prior), precision @ coefficients
    for _ in range(_ROUNDS):
        used = np.bincount(family, (1 - prior * inverse.diagonal())[1:])
        size = np.bincount(family, coefficients[1:] ** 2) + 1e-30
        prior[1:] = np.clip(noise * (used / size)[family], least, np.maximum(least, 1e4 * n_rows))
        inverse = np.linalg.inv(information + np.diag(prior))
        coefficients = inverse @ pull
    return solved(prior, coefficients)[0] if response.link.is_curved else coefficients
