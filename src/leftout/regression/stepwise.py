"""Stepwise regression, linear or logistic, in which every feature has to pay a price."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from leftout.arrays import Floats, Integers
from leftout.data.design import SamplingDesign

_NEWTON_STEPS = 12
# A feature leaves at a lower price than it entered for, so that the search cannot cycle.
_EXIT_DISCOUNT = 0.8


@dataclass(frozen=True)
class Response:
    """What is regressed. A logistic target may be a probability."""

    target: Floats
    logistic: bool
    design: SamplingDesign
    offset: Floats | float = 0.0

    def linearised(self, linear: Floats) -> tuple[Floats, Floats]:
        """The residuals at this linear predictor, and the slope of the mean there."""
        if not self.logistic:
            return self.target - self.offset - linear, np.ones(len(linear))
        mean = special.expit(self.offset + linear)
        return self.target - mean, mean * (1 - mean) + 1e-9


class Regression:
    """The fit of a response on an intercept and some standardised features."""

    def __init__(self, response: Response, features: Floats, start: Floats | None = None) -> None:
        self._response = response
        self._matrix = matrix = np.column_stack([np.ones(len(features)), features])
        # A weak prior keeps the fit finite when classes separate or features coincide.
        prior = np.diag([1e-6] + [0.3 if response.logistic else 1e-4] * features.shape[1])
        self.coefficients = np.zeros(matrix.shape[1]) if start is None else start
        for _ in range(_NEWTON_STEPS if response.logistic else 1):
            self._update()
            information = np.dot(matrix.T, matrix * self._curvature[:, None])
            self._inverse = np.linalg.inv(information + prior)
            step = self._inverse @ (matrix.T @ self.score - prior @ self.coefficients)
            size = np.abs(step).max()
            self.coefficients += step / max(1.0, size / 2) if response.logistic else step
            if size < 3e-2:
                break
        self._update()
        self._dispersion = max(self.score @ self.score / self._curvature.sum(), 1e-9)

    def _update(self) -> None:
        weights = self._response.design.relative_weights
        self.residuals, slope = self._response.linearised(self._matrix @ self.coefficients)
        self.score, self._curvature = weights * self.residuals, weights * slope

    def evidence(self) -> Floats:
        """The chi-squared of each feature that is in the fit."""
        return (self.coefficients**2 / np.diag(self._inverse))[1:] / self._dispersion

    def noise(self, candidates: Floats, squares: Floats) -> Floats:
        """The dispersion as each candidate meets it.

        The larger of the model's and the design's guards against outliers, clusters and empty
        cells alike.
        """
        design = self._response.design
        observed = design.variance_of_products(candidates, self.residuals, squares)
        return np.maximum(self._dispersion, observed * len(design) ** 2 / self._spread(squares))

    def gains(
        self, candidates: Floats, squares: Floats | None = None, *, robust: bool = True
    ) -> Floats:
        """The chi-squared of adding each candidate; `squares` saves squaring them again."""
        squares = np.square(candidates) if squares is None else squares
        sides = np.column_stack([self.score, self._matrix * self._curvature[:, None]])
        crossed = np.dot(sides.T.astype(np.float32), candidates).astype(float)
        spread = self._spread(squares)
        explained = (crossed[1:] * (self._inverse @ crossed[1:])).sum(axis=0)
        new = np.maximum(spread - explained, 0) + 1e-4 * spread
        noise = self.noise(candidates, squares) if robust else self._dispersion
        return crossed[0] ** 2 / (new * noise)

    def _spread(self, squares: Floats) -> Floats:
        return np.dot(self._curvature.astype(np.float32), squares) + 1e-12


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
            chosen.pop(worst := int(surplus.argmin()))
            guess = np.delete(fit.coefficients, 1 + worst)
        else:
            profit = fit.gains(candidates, squares) - prices
            profit[chosen] = -1
            if len(chosen) >= limit or profit.max() <= 0:
                break
            chosen.append(profit.argmax())
            guess = np.r_[fit.coefficients, 0]
        fit = Regression(response, candidates[:, chosen], guess)
    return np.array(chosen, dtype=int), fit
