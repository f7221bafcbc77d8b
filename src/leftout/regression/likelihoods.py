"""Regressions whose slopes are logarithms of ratios: of odds, of rates or of hazards.

All rest on the one solver. Given its baseline, a hazard is a rate whose exposure is the cumulative
baseline hazard, so Cox's model alternates between that rate's regression and the baseline.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from leftout.arrays import Floats, Integers
from leftout.data.outcomes.links import Link
from leftout.data.outcomes.risk_sets import RiskSets
from leftout.regression.glm import solve_glm, with_intercept

_ROUNDS, _CONVERGED = 60, 2e-3
_FREE = 1e-6
_LEAST_EXPOSURE = 1e-9


class Linearised(NamedTuple):
    """A likelihood at its maximum. The weights that went into it had a mean of one."""

    slopes: Floats
    scores: Floats
    """Rows by features."""
    information: Floats
    """With the intercept or the baseline profiled out, and without the prior."""
    expected: Floats
    """Each row's variance, which for a rate or a hazard is its expected number of events."""
    residuals: Floats


class Likelihood(Protocol):
    def take(self, rows: Integers) -> "Likelihood": ...

    def fit(self, features: Floats, weights: Floats, prior: Floats, offset: Floats) -> Linearised:
        """`features` is features by rows, and `prior` has the precision of each one's slope."""


@dataclass(frozen=True)
class GeneralisedLinear:
    target: Floats
    link: Link
    exposure: Floats

    def take(self, rows: Integers) -> "GeneralisedLinear":
        return replace(self, target=self.target[rows], exposure=self.exposure[rows])

    def fit(self, features: Floats, weights: Floats, prior: Floats, offset: Floats) -> Linearised:
        matrix, exposure = with_intercept(features), self.exposure
        problem = matrix[None], self.target[None], weights * exposure, self.link
        how = {"offset": offset, "steps": _ROUNDS, "tolerance": _CONVERGED}
        (coefficients,) = solve_glm(*problem, np.r_[_FREE, prior], **how).coefficients  # type: ignore[arg-type]
        mean = self.link.mean(offset + coefficients @ matrix)
        expected, residuals = exposure * self.link.slope(mean), exposure * (self.target - mean)
        centred = features.T - np.average(features, 1, weights * expected)
        information = centred.T * (weights * expected) @ centred
        scores = centred * residuals[:, None]
        return Linearised(coefficients[1:], scores, information, expected, residuals)


@dataclass(frozen=True)
class ProportionalHazards:
    sets: RiskSets

    def take(self, rows: Integers) -> "ProportionalHazards":
        return ProportionalHazards(self.sets.take(rows))

    def slopes(self, features: Floats, weights: Floats, prior: Floats, offset: Floats) -> Floats:
        sets, matrix = self.sets, with_intercept(features)
        slopes: Floats = np.zeros(len(features))
        for _ in range(_ROUNDS):
            baseline, sets = sets.baseline(weights, Link.LOG.mean(offset + slopes @ features))
            exposure = sets.over_time(baseline) + _LEAST_EXPOSURE
            problem = matrix[None], (sets.happened / exposure)[None], weights * exposure, Link.LOG
            fit = solve_glm(
                *problem, np.r_[_FREE, prior], offset=offset, start=np.r_[0, slopes][None], steps=1
            )
            before, slopes = slopes, fit.coefficients[0, 1:]
            if np.abs(slopes - before).max(initial=0) < _CONVERGED / 4:
                break
        return slopes

    def fit(self, features: Floats, weights: Floats, prior: Floats, offset: Floats) -> Linearised:
        """Each feature is compared with its mean among those at risk (Lin and Wei, 1989)."""
        slopes = self.slopes(features, weights, prior, offset)
        relative = Link.LOG.mean(offset + slopes @ features)
        baseline, sets = self.sets.baseline(weights, relative)
        expected, at_risk = relative * sets.over_time(baseline), weights * relative
        totals = sets.over_rows(at_risk) + 1e-300
        means = np.array([sets.over_rows(at_risk * one) / totals for one in features])
        residuals, scores = sets.happened - expected, np.empty(features.shape)
        for own, feature, mean in zip(scores, features, means, strict=True):
            of_the_means = sets.happened * mean[sets.last] - relative * sets.over_time(
                baseline * mean
            )
            own[:] = feature * residuals - of_the_means
        information = features * (weights * expected) @ features.T
        information -= means * sets.counts(weights) @ means.T
        return Linearised(slopes, scores.T, information, expected, residuals)
