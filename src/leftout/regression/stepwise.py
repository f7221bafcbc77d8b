"""Stepwise regression, linear or logistic, in which every feature has to pay a price."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from leftout.arrays import Floats, Integers

_NEWTON_STEPS = 12
# A feature leaves at a lower price than it entered for, so that the search cannot cycle.
_EXIT_DISCOUNT = 0.8


@dataclass(frozen=True)
class Response:
    """What is regressed. A logistic target may be a probability."""

    target: Floats
    logistic: bool
    weights: Floats
    clusters: Integers | None = None
    offset: Floats | float = 0.0


class Regression:
    """The fit of a response on an intercept and some standardised features."""

    def __init__(self, response: Response, features: Floats) -> None:
        self._response = response
        self._design = design = np.column_stack([np.ones(len(features)), features])
        # A weak prior keeps the fit finite when classes separate or features coincide.
        prior = np.diag([1e-6] + [0.3 if response.logistic else 1e-4] * features.shape[1])
        self.coefficients = np.zeros(design.shape[1])
        for _ in range(_NEWTON_STEPS if response.logistic else 1):
            self._update()
            information = np.dot(design.T, design * self._curvature[:, None])
            self._inverse = np.linalg.inv(information + prior)
            step = self._inverse @ (design.T @ self.score - prior @ self.coefficients)
            size = np.abs(step).max()
            self.coefficients += step / max(1.0, size / 2) if response.logistic else step
            if size < 1e-2:
                break
        self._update()
        self._dispersion = max(self.score @ self.score / self._curvature.sum(), 1e-9)

    def _update(self) -> None:
        response = self._response
        fitted = response.offset + self._design @ self.coefficients
        self._curvature = response.weights
        if response.logistic:
            fitted = special.expit(fitted)
            self._curvature = response.weights * (fitted * (1 - fitted) + 1e-9)
        self.score = response.weights * (response.target - fitted)

    def evidence(self) -> Floats:
        """The chi-squared of each feature that is in the fit."""
        return (self.coefficients**2 / np.diag(self._inverse))[1:] / self._dispersion

    def gains(
        self, candidates: Floats, squares: Floats | None = None, *, robust: bool = True
    ) -> Floats:
        """The chi-squared of adding each candidate; `squares` saves squaring them again."""
        squares = np.square(candidates) if squares is None else squares
        sides = np.column_stack([self.score, self._design * self._curvature[:, None]])
        # Unlike the @ operator, np.dot lets other folds' threads run when its result is small.
        crossed = np.dot(sides.T.astype(np.float32), candidates).astype(float)
        scales = np.array([self._curvature, self.score**2], dtype=np.float32)
        modelled, observed = np.dot(scales, squares) + 1e-12
        if self._response.clusters is not None:
            rows = np.arange(len(candidates))
            summing = sparse.csr_array((self.score, (self._response.clusters, rows)))
            observed = np.square(summing.astype(np.float32) @ candidates).sum(axis=0)
        explained = (crossed[1:] * (self._inverse @ crossed[1:])).sum(axis=0)
        new = np.maximum(modelled - explained, 0) + 1e-4 * modelled
        if not robust:
            return crossed[0] ** 2 / (new * self._dispersion)
        # The larger of the two variances guards against outliers, clusters and empty cells alike.
        return crossed[0] ** 2 / (new * np.maximum(self._dispersion, observed / modelled))


def select(
    response: Response,
    candidates: Floats,
    prices: Floats,
    limit: int,
    start: Integers | None = None,
) -> tuple[Integers, Regression]:
    """Add and remove candidates until none gains more than its price, or `limit` are in."""
    chosen = [] if start is None else list(start)
    squares = np.square(candidates)
    fit = Regression(response, candidates[:, chosen])
    for _ in range(2 * limit):
        surplus = fit.evidence() - _EXIT_DISCOUNT * prices[chosen]
        if chosen and surplus.min() < 0:
            chosen.pop(int(surplus.argmin()))
        else:
            profit = fit.gains(candidates, squares) - prices
            profit[chosen] = -1
            if len(chosen) >= limit or profit.max() <= 0:
                break
            chosen.append(profit.argmax())
        fit = Regression(response, candidates[:, chosen])
    return np.array(chosen, dtype=int), fit
