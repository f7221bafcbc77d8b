"""Stepwise regression, with any link, in which every feature has to pay a price."""

from copy import copy
from dataclasses import dataclass

import numpy as np

from leftout.arrays import Floats, Integers
from leftout.data.design.sampling_design import SamplingDesign
from leftout.data.outcomes.links import Link
from leftout.regression.forward import Selector
from leftout.regression.glm import solve_glm, with_intercept

_ROUNDS = 6
_EXIT_DISCOUNT = 0.8
"""A feature leaves at a lower price than it entered for, so that the search cannot cycle."""
CURVED_PRIOR = 0.3
"""A weak prior on each slope keeps the fit finite when classes separate."""


@dataclass(frozen=True)
class Response:
    """What is regressed. A target on the logit's scale may be a probability."""

    target: Floats
    link: Link
    design: SamplingDesign
    offset: Floats | float = 0.0


class Regression:
    """The fit of a response on an intercept and some standardised features."""

    def __init__(self, response: Response, features: Floats, start: Floats | None = None) -> None:
        self._response, self._weights = response, response.design.relative_weights
        matrix = with_intercept(features.T)
        precision = CURVED_PRIOR if response.link.is_curved else 1e-4
        solution = solve_glm(
            matrix[None],
            response.target[None],
            self._weights,
            response.link,
            np.array([1e-6] + [precision] * features.shape[1]),
            offset=response.offset,
            start=None if start is None else start[None],
        )
        # The curvature stays that of the inverse, or what they subtract from each other is noise.
        self.coefficients, self._inverse, self.curvature, _ = (one[0] for one in solution)
        self._weighted = matrix * self.curvature
        mean = response.link.mean(response.offset + self.coefficients @ matrix)
        self.residuals = response.target - mean
        self.score = self._weights * self.residuals
        self.dispersion = max(self.score @ self.score / self.curvature.sum(), 1e-9)

    @property
    def slope_error(self) -> float:
        """The standard error of the slope of a standardised feature that is unlike the others."""
        return float(np.sqrt(self.dispersion / self.curvature.sum()))

    def without(self, feature: int) -> "Regression":
        """The fit without one of its features, by one Newton step from this one."""
        at, fit = 1 + feature, copy(self)
        kept, column = np.arange(len(self.coefficients)) != at, self._inverse[at]
        change = column * (self.coefficients[at] / column[at])
        fit.coefficients = (self.coefficients - change)[kept]
        fit._inverse = (self._inverse - column[:, None] * (column / column[at]))[kept][:, kept]
        fit._weighted = self._weighted[kept]
        fit.score = self.score + change @ self._weighted
        fit.residuals = fit.score / self._weights
        fit.dispersion = max(fit.score @ fit.score / self.curvature.sum(), 1e-9)
        return fit

    def evidence(self) -> Floats:
        """The chi-squared of each feature that is in the fit."""
        return (self.coefficients**2 / self._inverse.diagonal())[1:] / self.dispersion

    def noise(self, candidates: Floats) -> Floats:
        """The dispersion as each candidate meets it: the larger of the model's and the design's."""
        design, squares = self._response.design, np.square(candidates)
        observed = design.variance_of_products(candidates, self.residuals, squares)
        return np.maximum(self.dispersion, observed * len(design) ** 2 / self._spread(candidates))

    def gains(self, candidates: Floats) -> Floats:
        """The model-based chi-squared of adding each candidate."""
        sides = np.vstack([self.score, self._weighted], dtype=np.float32)
        products = np.dot(sides, candidates).astype(float)
        score, crossed, spread = products[0], products[1:], self._spread(candidates)
        explained = (crossed * (self._inverse @ crossed)).sum(axis=0)
        unexplained = np.maximum(spread - explained, 0) + 1e-4 * spread
        return score**2 / (unexplained * self.dispersion)

    def _spread(self, candidates: Floats) -> Floats:
        return np.dot(self.curvature.astype(np.float32), np.square(candidates)) + 1e-12


def select(
    response: Response, features: Floats, prices: Floats, limit: int, start: Integers | None = None
) -> tuple[Integers, Regression]:
    """Add and remove features until none gains more than its price, or `limit` are in.

    Each round is a forward selection at the present fit, and then a backward elimination.
    """
    chosen = np.empty(0, dtype=int) if start is None else start
    fit, selector = Regression(response, features[:, chosen]), None
    for _ in range(_ROUNDS):
        if selector is None or response.link.is_curved:
            selector = Selector(features, fit.curvature, response.design)
        given = features.T[None, chosen]
        added = selector(fit.score[None], prices, limit - len(chosen), given).of(0)
        before, chosen = chosen, np.r_[chosen, added]
        if len(added):
            slopes = np.r_[fit.coefficients, np.zeros(len(added))]
            fit = Regression(response, features[:, chosen], slopes)
        kept = _surviving(fit, prices[chosen])
        if len(kept) < len(chosen):
            chosen, slopes = chosen[kept], fit.coefficients[np.r_[0, 1 + kept]]
            fit = Regression(response, features[:, chosen], slopes)
        elif not response.link.is_curved:
            break
        if np.array_equal(before, chosen):
            break
    return chosen, fit


def _surviving(fit: Regression, prices: Floats) -> Integers:
    """The features that are left when the weakest goes, again and again, while it does not pay."""
    kept = np.arange(len(prices))
    while len(kept):
        surplus = fit.evidence() - _EXIT_DISCOUNT * prices[kept]
        if surplus[weakest := int(surplus.argmin())] >= 0:
            break
        fit, kept = fit.without(weakest), np.delete(kept, weakest)
    return kept
