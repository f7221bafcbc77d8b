"""How well predictions agree with the outcome's mean (Cox, 1958; Van Calster et al., 2016)."""

from typing import NamedTuple

import numpy as np

from leftout.arrays import Floats
from leftout.data.design.sampling_design import SamplingDesign
from leftout.data.outcomes.links import Link
from leftout.estimand.population import Population
from leftout.regression.glm import solve_glm

_BINS, _ROWS_IN_A_BIN = 10, 20
_NEWTON_STEPS, _CONVERGED = 100, 1e-8
_LEAST_PRECISION, _SEPARATED = 1e-14, 1e-6


class Bin(NamedTuple):
    """Rows with similar predictions."""

    predicted: float
    observed: float
    std_error: float


class Statistic(NamedTuple):
    """Both are NaN where the rows do not determine it."""

    estimate: float
    std_error: float


class Linearised(NamedTuple):
    estimate: float
    influence: Floats

    def statistic(self, design: SamplingDesign) -> Statistic:
        return Statistic(self.estimate, float(np.sqrt(design.variance_of_mean(self.influence))))


def observed_to_expected(target: Floats, mean: Floats, design: SamplingDesign) -> Linearised:
    ratio = float(design.mean(target) / design.mean(mean))
    return Linearised(ratio, (target - ratio * mean) / design.mean(mean))


def calibration_bins(population: Population, predicted: Floats, offset: float) -> tuple[Bin, ...]:
    """Rows in the order of their predictions, in equal parts. Several outputs are pooled.

    `offset` is what was taken off the outcome to give the targets.
    """
    design, bins = population.design, []
    count = int(np.clip(len(predicted) // _ROWS_IN_A_BIN, 1, _BINS))
    place = np.searchsorted(np.quantile(predicted, np.arange(1, count) / count), predicted)
    for inside in (place == at for at in range(count)):
        if inside.sum() < _ROWS_IN_A_BIN / 2:
            continue
        size = design.mean(inside.sum(axis=1))
        mean = design.mean((inside * predicted).sum(axis=1)) / size
        observed = design.mean((inside * population.targets).sum(axis=1)) / size
        influence = (inside * (population.targets - observed)).sum(axis=1) / size
        error = np.sqrt(design.variance_of_mean(influence))
        bins.append(Bin(float(mean + offset), float(observed + offset), float(error)))
    return tuple(bins)


def calibration_intercept(
    target: Floats, linear: Floats, link: Link, design: SamplingDesign
) -> Linearised:
    """Calibration in the large: the shift that the linear predictor needs, with its slope at 1."""
    return _last_coefficient(target, linear, np.ones((len(target), 1)), link, design)


def calibration_slope(
    target: Floats, linear: Floats, link: Link, design: SamplingDesign
) -> Linearised:
    """The slope of the target's regression on the linear predictor, beside a free intercept."""
    centred = linear - design.mean(linear)
    spread = float(np.sqrt(design.mean(centred**2)))
    if spread <= 1e-7 * np.abs(linear).max():
        return Linearised(np.nan, np.full(len(target), np.nan))
    features = np.column_stack([np.ones(len(target)), centred / spread])
    change, influence = _last_coefficient(target, linear, features, link, design)
    return Linearised(1 + change / spread, influence / spread)


def _last_coefficient(
    target: Floats, offset: Floats, features: Floats, link: Link, design: SamplingDesign
) -> Linearised:
    """By the link's estimating equation, which pseudo-outcomes also solve, and its sandwich."""
    problem = features.T[None], target[None], design.weights, link, np.full(1, _LEAST_PRECISION)
    fit = solve_glm(*problem, offset=offset, steps=_NEWTON_STEPS, tolerance=_CONVERGED)
    coefficients, inverse, curvature, converged = (one[0] for one in fit)
    if not converged or np.abs(inverse).max() * _LEAST_PRECISION > _SEPARATED:
        # The predictions separate the classes, or the class is absent.
        return Linearised(np.nan, np.full(len(target), np.nan))
    influence = (features @ inverse) * (target - link.mean(offset + features @ coefficients))[
        :, None
    ]
    # Extreme predictions have leverage, and their residuals are too small (MacKinnon's HC3).
    leverage = curvature * (features @ inverse * features).sum(axis=1)
    return Linearised(float(coefficients[-1]), influence[:, -1] / np.maximum(1 - leverage, 0.1))
