"""What stored estimates say beside their table: differences, ranks and predictiveness."""

from typing import NamedTuple

import numpy as np

from leftout.arrays import Floats, Integers
from leftout.estimand.measure import Measure
from leftout.inference import intervals, ranks
from leftout.inference.conclusions import Conclusions, point_estimates
from leftout.inference.estimates import Estimates
from leftout.inference.multiplicity import adjusted_p


class Ranks(NamedTuple):
    rank: Integers
    rank_low: Integers
    rank_high: Integers


class Predictiveness(NamedTuple):
    estimate: Floats
    std_error: Floats
    conf_low: Floats
    conf_high: Floats


def differences(
    estimates: Estimates, first: Integers, second: Integers, level: float, adjust: str
) -> Conclusions:
    """The rows `first` minus the rows `second`, with two-sided tests."""
    estimate = point_estimates(estimates)
    difference = estimate[first] - estimate[second]
    feasible: Floats = difference
    if not estimates.signed:
        feasible = ranks.feasible_differences(estimate, first, second)
    error = ranks.difference_errors(estimates.covariance, first, second)
    freedom = np.minimum(estimates.degrees_of_freedom[first], estimates.degrees_of_freedom[second])
    margin = intervals.pointwise_quantile(level, freedom) * error
    low, high = intervals.bounds(difference, feasible, margin)
    if estimates.evidence is not None and not estimates.signed:
        most = estimates.evidence.most
        low, high = np.maximum(low, -most[second]), np.minimum(high, most[first])
    # The feasible difference is the one nearer zero, so this test inverts the interval.
    p_value = intervals.two_sided_p(intervals.standardised(feasible, error), freedom)
    return Conclusions(difference, error, low, high, p_value, adjusted_p(p_value, adjust))


def ranks_of(estimates: Estimates, level: float) -> Ranks:
    """Each term's rank within its family, and the ranks that it may truly have."""
    point, each = point_estimates(estimates), []
    for _, _, rows in estimates.families:
        estimate, covariance = point[rows], estimates.covariance[rows, rows]
        rank = 1 + np.sort(-estimate).searchsorted(-estimate)
        if estimates.signed:
            # Ranks do not change with a shift, and nothing is then raised to zero.
            estimate = estimate - estimate.min()
        elif estimates.evidence is not None:
            resolution = estimates.evidence.resolution[rows]
            if estimates.rules.floors_resolution:
                resolution = np.maximum(resolution, np.sqrt(np.diag(covariance)))
            estimate, covariance = ranks.on_root_scale(estimate, covariance, resolution)
        steps = estimates.rules.rank_steps
        freedom = estimates.degrees_of_freedom[rows].min()
        each.append((rank, *ranks.rank_intervals(level, estimate, covariance, freedom, steps)))
    return Ranks(*np.concatenate(each, axis=1))


def predictiveness_of(estimates: Estimates, level: float, measure: Measure) -> Predictiveness:
    """In each family: with all columns, and then without each term.

    An error, such as the Brier score, is stored negated.
    """
    evidence, families = estimates.evidence, estimates.families
    assert evidence is not None

    def in_order(full: Floats, without: Floats) -> Floats:
        return np.concatenate([np.r_[full[rows][0], without[rows]] for _, _, rows in families])

    estimate = in_order(evidence.full, evidence.without) * measure.sign
    error = in_order(evidence.full_error, evidence.without_error)
    freedom = in_order(estimates.degrees_of_freedom, estimates.degrees_of_freedom)
    margin = intervals.pointwise_quantile(level, freedom) * error
    low, high = estimate - margin, estimate + margin
    if measure.is_error:
        return Predictiveness(estimate, error, np.maximum(low, 0), high)
    return Predictiveness(estimate, error, low, np.minimum(high, measure.perfect))


def raised_rows(estimates: Estimates) -> Integers:
    """The rows whose estimate is the score tests' floor, which exceeded the fit's own."""
    return np.flatnonzero(point_estimates(estimates) > np.maximum(estimates.estimate, 0))


def capped_rows(estimates: Estimates) -> Integers:
    """The rows whose estimate was lowered to what all columns together can be worth."""
    return np.flatnonzero(point_estimates(estimates) < estimates.estimate)
