"""Conditional fills: an unknown cell becomes its best linear prediction from the known ones.

A network on its own is slow to learn that a masked column can be recovered from its proxies,
which overstates the importance of correlated columns.
"""

from dataclasses import dataclass

import numpy as np
from sklearn.covariance import ledoit_wolf_shrinkage

from leftout.arrays import Booleans, Floats

_GRADIENT_ITERATIONS = 6


@dataclass(frozen=True)
class LinearFill:
    precision: Floats

    @classmethod
    def of(cls, values: Floats, weights: Floats) -> "LinearFill":
        root = np.sqrt(weights)[:, None]
        seen, zeroed = ~np.isnan(values) * root, np.nan_to_num(values) * root
        covariance = zeroed.T @ zeroed / np.maximum(seen.T @ seen, 10)
        shrinkage = ledoit_wolf_shrinkage(zeroed, assume_centered=True)
        shrunk = covariance * (1 - shrinkage * (1 - np.eye(len(covariance))))
        # Covariances taken over different rows need not be positive definite together.
        eigenvalues, vectors = np.linalg.eigh(shrunk)
        floor = max(0.03, -2 * eigenvalues[0])
        return cls(((vectors / np.maximum(eigenvalues, floor)) @ vectors.T).astype("f4"))

    def __call__(self, values: Floats, unknown: Booleans) -> None:
        """Fill the unknown cells, which hold zero, in place."""
        inputs = np.flatnonzero(np.atleast_2d(unknown).any(axis=0))
        precision = self.precision[inputs][:, inputs]
        residual = -(values @ self.precision[:, inputs])
        if unknown.ndim == 1:
            values[:, inputs] = residual @ np.linalg.inv(precision)
            return
        # Each row has a pattern of its own, so all are solved at once by conjugate gradients.
        free = unknown[:, inputs].astype(np.float32, order="C")
        residual *= free
        guess, conditioner = np.zeros_like(residual), 1 / np.diag(precision)
        direction = residual * conditioner
        size = np.einsum("ij,ij->i", residual, direction)[:, None]
        for _ in range(_GRADIENT_ITERATIONS):
            pushed = (direction @ precision) * free
            step = size / (np.einsum("ij,ij->i", direction, pushed)[:, None] + 1e-12)
            guess += step * direction
            residual -= step * pushed
            conditioned = residual * conditioner
            previous, size = size, np.einsum("ij,ij->i", residual, conditioned)[:, None]
            # A row that has converged stops, before its numbers get small enough to be slow.
            direction = (conditioned + size / (previous + 1e-12) * direction) * (size > 1e-8)
        values[:, inputs] += guess
