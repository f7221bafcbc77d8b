"""From stored estimates to the numbers of a table, at any level and adjustment."""

from typing import NamedTuple

import numpy as np

from leftout.arrays import Floats
from leftout.inference import intervals
from leftout.inference.estimates import Estimates
from leftout.inference.inversion import Tests
from leftout.inference.multiplicity import adjusted_down, adjusted_p


class Conclusions(NamedTuple):
    estimate: Floats
    std_error: Floats
    low: Floats
    high: Floats
    p_value: Floats
    p_adjusted: Floats

    @property
    def shown(self) -> Floats:
        """The estimate for a reader: the value in its interval that is nearest to it."""
        return np.clip(self.estimate, self.low, self.high)


def conclude(
    estimates: Estimates,
    level: float = 0.95,
    simultaneous: bool = False,
    adjust: str = "holm",
    interval: str = "robust",
    threshold: float = 0.0,
) -> Conclusions:
    freedom, robust = estimates.degrees_of_freedom, interval == "robust"
    quantile = intervals.pointwise_quantile(level, freedom)
    for _, _, rows in estimates.families if simultaneous else ():
        if estimates.covariance.ndim == 1:
            count = len(estimates.terms)
            quantile[rows] = intervals.bonferroni_quantile(level, count, freedom[rows].min())
            continue
        quantile[rows] = intervals.simultaneous_quantile(
            level, estimates.covariance[rows, rows], freedom[rows].min()
        )
    estimate, error = estimates.estimate, intervals.standard_errors(estimates.variance)
    if estimates.signed:
        z = intervals.standardised(estimate - threshold, error)
        p_value = np.minimum(2 * intervals.one_sided_p(z, freedom), 1)
        limits = intervals.bounds(estimate, estimate, quantile * error)
    else:
        tests, multiplier = _tests(estimates), np.ones(len(estimate))
        most: Floats | int = 1
        if simultaneous:
            alone, most = np.maximum(tests.p_value(0), 1e-300), len(estimates.terms)
            multiplier = _adjusted(estimates, alone, "holm") / alone
            most = np.maximum(most, multiplier)
        estimate, p_value = tests.estimate, tests.p_value(threshold)
        limits = tests.interval(quantile, 1 - level, multiplier, most)
    if not robust:
        # The plain error vanishes at zero importance, so it never enters a test.
        estimate, error = estimates.estimate, estimates.plain_error
        limits = intervals.bounds(estimate, estimate, quantile * error)
    return Conclusions(estimate, error, *limits, p_value, _adjusted(estimates, p_value, adjust))


def point_estimates(estimates: Estimates) -> Floats:
    """Those of `conclude`, without the work of an interval."""
    return _tests(estimates).estimate


def _tests(estimates: Estimates) -> Tests:
    return (estimates.rules.tests or Tests)(estimates)


def _adjusted(estimates: Estimates, p_value: Floats, method: str) -> Floats:
    """In a hierarchy, the family-wise error is held by the tree's own procedure."""
    each = [p_value[family.rows] for family in estimates.families]
    if estimates.parents and method == "holm":
        sizes = list(map(len, estimates.columns))
        return np.concatenate([adjusted_down(one, estimates.parents, sizes) for one in each])
    return np.concatenate([adjusted_p(one, method) for one in each])
