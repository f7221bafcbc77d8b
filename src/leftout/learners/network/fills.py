"""Conditional fills: a hidden cell becomes its best prediction from the visible ones.

A network on its own is slow to learn that a masked column can be recovered from its proxies,
which overstates the importance of correlated columns.
"""

from dataclasses import dataclass

import numpy as np
from sklearn.covariance import ledoit_wolf_shrinkage

from leftout.arrays import Booleans, Floats, Integers
from leftout.regression.terms import Terms, flexible_basis, standardise

_MOST_PREDICTORS = 24
_PURSUIT_CELLS = 2**19
_GRADIENT_ITERATIONS = 6


class Basis:
    """Standardised flexible terms on some training rows, each with its price of entry."""

    def __init__(self, values: Floats) -> None:
        self.terms = flexible_basis(values, self.size(values.shape[1]))
        self.features = self.terms(values)
        self.centre, self.scale = standardise(self.features)
        lines = 2 * np.log(max(values.shape[1], 4))
        curves = 2 * np.log(max(len(self.terms), 8)) + 4
        self.prices = np.where(self.terms.is_input, lines, curves)

    @staticmethod
    def size(n_inputs: int) -> int:
        return max(2 * n_inputs, min(6 * n_inputs + 120, 700))

    def combination(self, chosen: Integers, slopes: Floats, intercept: Floats) -> "Combination":
        raw = slopes / self.scale[chosen, None]
        shifted = intercept - self.centre[chosen] @ raw
        return Combination(self.terms[chosen], raw.astype(np.float32), shifted.astype(np.float32))


@dataclass(frozen=True)
class Combination:
    """Linear combinations of a few terms."""

    terms: Terms
    slopes: Floats
    intercept: Floats

    def __call__(self, values: Floats) -> Floats:
        if not len(self.terms):
            return self.intercept[None]
        return self.terms(values) @ self.slopes + self.intercept


@dataclass(frozen=True)
class MaskFill:
    """The prediction of each input that one mask hides, and its residual standard deviation."""

    predict: Combination
    spread: Floats


def fit_mask_fills(basis: Basis, hidden: Booleans) -> list[MaskFill]:
    """A sparse regression of every hidden input on the visible terms, for each mask.

    A dense regression would add an error of (inputs / rows) times the importance itself.
    """
    n_rows = len(basis.features)
    gram = basis.features.T @ basis.features / np.float32(n_rows)
    visible = basis.terms.visible(hidden)
    # The basis starts with the inputs themselves, in order.
    mask, target = np.nonzero(hidden)
    chosen = np.zeros((len(mask), _MOST_PREDICTORS), dtype=int)
    slopes = np.zeros(chosen.shape)
    unexplained = np.zeros(len(mask))
    step = max(1, _PURSUIT_CELLS // len(gram))
    for start in range(0, len(mask), step):
        part = slice(start, start + step)
        chosen[part], slopes[part], unexplained[part] = _pursue(
            gram, target[part], visible[mask[part]], (basis.prices / n_rows).astype(np.float32)
        )
    scale = np.nan_to_num(basis.scale, posinf=0.0)
    fills = []
    for own in np.split(np.arange(len(mask)), np.cumsum(hidden.sum(axis=1))[:-1]):
        which, slot = np.nonzero(slopes[own])
        used, place = np.unique(chosen[own][which, slot], return_inverse=True)
        table = np.zeros((len(used), len(own)))
        table[place, which] = slopes[own][which, slot]
        inputs = target[own]
        predict = basis.combination(used, table * scale[inputs], basis.centre[inputs])
        fills.append(MaskFill(predict, np.sqrt(unexplained[own]) * scale[inputs]))
    return fills


def _pursue(
    gram: Floats, targets: Integers, allowed: Booleans, prices: Floats
) -> tuple[Integers, Floats, Floats]:
    """Forward selection for many targets at once, by a growing Cholesky factor of `gram`."""
    chosen = np.zeros((len(targets), _MOST_PREDICTORS), dtype=int)
    slopes = np.zeros(chosen.shape)
    unexplained = gram[targets, targets]
    active = np.arange(len(targets))
    covariance = gram[targets]
    variance = np.where(allowed, np.diag(gram), np.float32(0))
    factor: list[Floats] = []
    for size in range(1, _MOST_PREDICTORS + 1):
        gain = np.square(covariance) / np.maximum(variance, 1e-3) * (variance > 1e-3)
        profit = gain - prices * np.maximum(unexplained[active, None], 1e-4)
        going = profit.max(axis=1) > 0
        if not going.any():
            break
        best = profit.argmax(axis=1)[going]
        active, covariance, variance = active[going], covariance[going], variance[going]
        factor = [column[going] for column in factor]
        each = np.arange(len(active))
        root = np.sqrt(variance[each, best])[:, None]
        column = (gram[best] - sum(old * old[each, best, None] for old in factor)) / root
        loading = covariance[each, best, None] / root
        covariance -= loading * column
        variance -= np.square(column)
        factor.append(column)
        unexplained[active] -= np.square(loading[:, 0])
        chosen[active, size - 1] = best
        used = chosen[active, :size]
        normal = gram[used[:, :, None], used[:, None, :]].astype(float) + 1e-6 * np.eye(size)
        crossed = gram[used, targets[active, None]]
        slopes[active, :size] = np.linalg.solve(normal, crossed[..., None])[..., 0]
    return chosen, slopes, np.maximum(unexplained, 0)


class CellFill:
    """The best linear prediction of unknown cells, whatever their pattern in each row."""

    def __init__(self, values: Floats) -> None:
        seen = ~np.isnan(values)
        zeroed = np.where(seen, values, 0).astype(float)
        pairs = seen.T.astype(float) @ seen
        covariance = zeroed.T @ zeroed / np.maximum(pairs, 10)
        shrinkage = ledoit_wolf_shrinkage(zeroed, assume_centered=True)
        shrunk = covariance * (1 - shrinkage * (1 - np.eye(len(covariance))))
        # Covariances taken over different rows need not be positive definite together.
        eigenvalues, vectors = np.linalg.eigh(shrunk)
        floor = max(0.03, -2 * eigenvalues[0])
        self._precision = ((vectors / np.maximum(eigenvalues, floor)) @ vectors.T).astype("f4")
        self.spread = 1 / np.sqrt(np.diag(self._precision))

    def __call__(self, values: Floats, unknown: Booleans) -> Floats:
        """Fill the unknown cells, which hold zero, by conjugate gradients on all rows at once."""
        open_inputs = np.flatnonzero(unknown.any(axis=0))
        free = unknown[:, open_inputs].astype(np.float32, order="C")
        precision = self._precision[open_inputs][:, open_inputs]
        conditioner = np.square(self.spread[open_inputs])
        residual = -(values @ self._precision[:, open_inputs]) * free
        guess = np.zeros_like(residual)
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
        filled = values.copy()
        filled[:, open_inputs] += guess
        return filled
