"""Ridge regression, linear or logistic, with a penalty for each family of features."""

import numpy as np
from scipy import linalg

from leftout.arrays import Floats, Integers
from leftout.regression.stepwise import Response

_ROUNDS = 10


def ridge(response: Response, features: Floats, family: Integers, noise: Floats) -> Floats:
    """The intercept and the slopes. Penalties maximise the evidence, by MacKay's updates.

    `noise` is the dispersion that each feature meets, so a feature that is constant within
    clusters needs more evidence than one that varies there.
    """
    family = np.unique(family, return_inverse=True)[1]
    noise = (np.bincount(family, noise) / np.bincount(family))[family]
    matrix = np.column_stack([np.ones(len(features), np.float32), features])
    weights = response.design.relative_weights
    coefficients, penalty = np.zeros(matrix.shape[1]), np.bincount(family)[family] * noise
    for done in range(_ROUNDS):
        residuals, slope = response.linearised(matrix @ coefficients.astype(np.float32))
        if response.logistic or not done:
            scaled = matrix * np.sqrt(weights * slope)[:, None]
            information = scaled.T @ scaled
        prior = np.r_[1e-6, penalty]
        root = linalg.lapack.dtrtri(np.linalg.cholesky(information + np.diag(prior)), lower=1)[0]
        step = root.T @ (root @ (weights * residuals @ matrix - prior * coefficients))
        coefficients += step / max(1.0, np.abs(step).max() / 2) if response.logistic else step
        # The last rounds let a logistic fit settle on the final penalties.
        if done < _ROUNDS - 2:
            used = np.bincount(family, 1 - penalty * np.square(root).sum(axis=0)[1:])
            size = np.bincount(family, coefficients[1:] ** 2) + 1e-30
            penalty = np.clip(noise * (used / size)[family], 1e-4, 1e4 * len(features))
    return coefficients
