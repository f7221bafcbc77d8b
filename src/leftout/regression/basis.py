"""A flexible basis of the inputs, from which a regression picks what it needs."""

from dataclasses import dataclass

import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.regression.stepwise import Regression, Response, select
from leftout.regression.terms import Terms, flexible_basis, reach, standardise

_SHORTLIST = 40


@dataclass(frozen=True)
class Combination:
    """A linear combination of terms, each kept within reach of its training values."""

    terms: Terms
    slopes: Floats
    centre: Floats
    limits: Floats

    def __call__(self, values: Floats, hidden: Booleans) -> Floats:
        """For each mask in `hidden`, the sum in which a term with a hidden input is at its mean."""
        features = np.clip(self.terms(values), *self.limits) - self.centre
        return np.array([features @ (self.slopes * used) for used in self.terms.visible(hidden)])


class Basis:
    """Standardised terms on some rows, each with its price of entry."""

    def __init__(self, values: Floats, terms: Terms | None = None) -> None:
        count = values.shape[1]
        if terms is None:
            terms = flexible_basis(values, max(2 * count, min(6 * count + 120, 700)))
        self.terms, self.features = terms, terms(values)
        self._limits = reach(self.features)
        self._centre, self._scale = standardise(self.features)
        self.squares = np.square(self.features)
        lines, curves = 2 * np.log(max(count, 4)), 2 * np.log(max(len(terms), 8)) + 4
        self.prices = np.where(terms.is_input, lines, curves)

    def combination(self, chosen: Integers, slopes: Floats) -> Combination:
        """From slopes on the standardised features."""
        raw = (slopes / self._scale[chosen]).astype(np.float32)
        return Combination(self.terms[chosen], raw, self._centre[chosen], self._limits[:, chosen])

    def select(
        self, response: Response, hidden: Booleans, given: Floats, limit: int
    ) -> tuple[Integers, Regression]:
        """The visible terms that pay for themselves beside the `given` features, and the fit."""
        visible, count = self.terms.visible(hidden), given.shape[1]
        chosen, fit = np.empty(0, dtype=int), Regression(response, given)
        # A search among the most promising terms is far cheaper, even when it is repeated.
        for _ in range(3):
            profit = fit.gains(self.features, self.squares) - self.prices
            profit[~visible] = profit[chosen] = -np.inf
            if len(chosen) >= limit or profit.max() <= 0:
                break
            best = np.argsort(-profit)[: min(_SHORTLIST, np.isfinite(profit).sum())]
            pool = np.r_[chosen, best]
            picked, fit = select(
                response,
                np.column_stack([given, self.features[:, pool]]).astype(np.float32, order="F"),
                np.r_[np.full(count, -np.inf), self.prices[pool]],
                count + limit,
                np.arange(count + len(chosen)),
            )
            chosen = pool[picked[count:] - count]
        return chosen, fit
