"""A last adjustment of each reduced mean, by the law of total expectation.

The reduced mean is the average of the full one over the hidden columns, so nothing that stays
visible should predict their difference. One network serves many masks and has little to spare
for each, so something often does; a stepwise regression finds it and adds it back. The target is
the full prediction rather than the outcome, so the outcome's noise does not enter.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from leftout.arrays import Booleans, Floats
from leftout.learners.network.fills import Basis, Combination
from leftout.regression.stepwise import Regression, Response, select
from leftout.regression.terms import standardise

_MOST_TERMS = 16
_SHORTLIST = 40
_OWN_PRICE = 8.0
# A difference this small beside the noise cannot move an estimate by a visible amount.
_NEGLIGIBLE = 0.05
_STRAY_Z = 3.0


@dataclass(frozen=True)
class Correction:
    """For one mask and one output: terms of the visible inputs, and of the prediction itself."""

    terms: Combination
    own_slopes: Floats
    logistic: bool

    def __call__(self, values: Floats, prediction: Floats) -> Floats:
        linear = _linear(prediction, self.logistic)
        linear = linear + self.terms(values)[:, 0] + _own_terms(linear) @ self.own_slopes
        return special.expit(linear) if self.logistic else linear


class Corrector:
    """Fits corrections of one output on the basis's rows, given the full prediction there."""

    def __init__(self, basis: Basis, full: Response, noise: float) -> None:
        self._basis, self._full = basis, full
        self._squares = np.square(basis.features)
        self._negligible = _NEGLIGIBLE * noise / len(basis.features)

    def __call__(self, hidden: Booleans, reduced: Floats) -> Correction | None:
        basis, full = self._basis, self._full
        if np.mean(np.square(full.target - reduced)) <= self._negligible:
            return None
        linear = _linear(reduced, full.logistic)
        response = Response(full.target, full.logistic, full.weights, full.clusters, linear)
        own = _own_terms(linear)
        centre, scale = standardise(own)
        fit = Regression(response, own[:, :0])
        gains = fit.gains(basis.features, self._squares) * basis.terms.visible(hidden)
        shortlist = chosen = np.empty(0, dtype=int)
        if (gains > basis.prices).any() or (fit.gains(own) > _OWN_PRICE).any():
            shortlist = np.argsort(basis.prices - gains)[:_SHORTLIST]
            shortlist = shortlist[gains[shortlist] > 0]
            candidates = np.column_stack([basis.features[:, shortlist], own])
            prices = np.r_[basis.prices[shortlist], np.full(own.shape[1], _OWN_PRICE)]
            chosen, fit = select(response, candidates, prices, _MOST_TERMS)
        slopes = np.zeros(len(shortlist) + own.shape[1])
        slopes[chosen] = fit.coefficients[1:]
        own_slopes = slopes[len(shortlist) :] / scale
        used = chosen[chosen < len(shortlist)]
        intercept = fit.coefficients[:1] - centre @ own_slopes
        terms = basis.combination(shortlist[used], slopes[used, None], intercept)
        return Correction(terms, own_slopes.astype(np.float32), full.logistic)


def without_stray_member(shares: Floats, reduced: Floats, full: Floats, weights: Floats) -> Floats:
    """The shares under one mask, less a member whose absence brings it clearly closer to `full`.

    `reduced` is members by rows by outputs. Shares are won on the full task, and a member that is
    good there can go far astray when a steep term is fed a fill in place of the real value.
    """
    if len(shares) == 1:
        return shares
    options = np.vstack([shares, shares * (1 - np.eye(len(shares)))])
    options /= options.sum(axis=1, keepdims=True)
    distances = np.square(np.tensordot(options, reduced, 1) - full).sum(axis=2) * weights
    best = distances.mean(axis=1).argmin()
    gain = distances[0] - distances[best]
    return options[best] if gain.mean() > _STRAY_Z * gain.std() / np.sqrt(len(gain)) else shares


def _linear(prediction: Floats, logistic: bool) -> Floats:
    return special.logit(np.clip(prediction, 1e-6, 1 - 1e-6)) if logistic else prediction


def _own_terms(linear: Floats) -> Floats:
    return np.column_stack([linear, np.sqrt(1 + np.square(linear))]).astype(np.float32)
