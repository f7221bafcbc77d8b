"""Differences between estimates, and the ranks that they leave possible."""

import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.inference import intervals

_DRAWS = 10_000
# The simulation grows with the number of pairs. Past this many terms Bonferroni's bound is used,
# which for independent terms is then only about 3% wider.
_MOST_SIMULATED_TERMS = 300


def difference_errors(covariance: Floats, first: Integers, second: Integers) -> Floats:
    """Standard errors of estimate[first] - estimate[second]."""
    total = covariance[first, first] + covariance[second, second]
    variance = total - 2 * covariance[first, second]
    # Two names for the same group differ by rounding alone, which must not count as evidence.
    return intervals.standard_errors(np.maximum(variance, 1e-12 * total))


def feasible_differences(estimate: Floats, first: Integers, second: Integers) -> Floats:
    """Differences once negative estimates are raised to zero, where true importance starts."""
    return np.maximum(estimate[first], 0.0) - np.maximum(estimate[second], 0.0)


def rank_intervals(
    level: float, estimate: Floats, covariance: Floats, degrees_of_freedom: float, steps: int
) -> tuple[Integers, Integers]:
    """The best and the worst rank that each term may have; 1 is the most important.

    A term is surely below another when their difference is large among all that are in doubt.
    Each of the `steps` takes the settled ones out of that doubt (Mogstad et al., 2024), so the
    intervals hold for all terms together.
    """
    count = len(estimate)
    first, second = np.arange(count)[:, None], np.arange(count)[None, :]
    error = difference_errors(covariance, first, second)
    lead = feasible_differences(estimate, first, second)
    beats = np.zeros((count, count), dtype=bool)
    for _ in range(steps):
        quantile = _quantile(level, covariance, error, ~beats, degrees_of_freedom)
        before, beats = beats, beats | (lead > quantile * error)
        if np.array_equal(before, beats):
            break
    return 1 + beats.sum(axis=0), count - beats.sum(axis=1)


def on_root_scale(
    estimate: Floats, covariance: Floats, resolution: Floats
) -> tuple[Floats, Floats]:
    """There a large importance is no less precise than a small one, so it stands out sooner."""
    estimate = np.maximum(estimate, 0)
    slope = 0.5 / np.sqrt(estimate + resolution + 1e-300)
    return np.sqrt(estimate), covariance * slope * slope[:, None]


def _quantile(
    level: float, covariance: Floats, pair_error: Floats, doubted: Booleans, freedom: float
) -> float:
    """Of the largest lead by chance, among the ordered pairs that are still `doubted`."""
    count = len(covariance)
    pairs = max(count * (count - 1) // 2, 1)
    if count > _MOST_SIMULATED_TERMS:
        return intervals.bonferroni_quantile(level, pairs, freedom)
    errors = intervals.simulated_errors(covariance, freedom, _DRAWS)
    precision = np.divide(1, pair_error, out=np.zeros_like(pair_error), where=pair_error > 0)
    largest = np.zeros(_DRAWS)
    for term, behind in enumerate(doubted):
        z = errors[term] - errors[behind]
        z *= precision[term, behind, None]
        largest = np.maximum(largest, z.max(axis=0))
    return intervals.quantile_of_largest(largest, level, pairs, freedom)
