import numpy as np
from scipy import linalg

from leftout.learners.network.fills import LinearFill

COVARIANCE = linalg.toeplitz(0.7 ** np.arange(6))


def correlated(n=20_000):
    return np.random.default_rng(0).multivariate_normal(np.zeros(6), COVARIANCE, n).astype("f4")


def best_prediction(values, hidden):
    slopes = np.linalg.solve(COVARIANCE[~hidden][:, ~hidden], COVARIANCE[~hidden][:, hidden])
    return values[..., ~hidden] @ slopes


def test_a_masks_fill_is_the_conditional_mean():
    values, hidden = correlated(), np.array([1, 1, 0, 0, 1, 0], dtype=bool)
    filled = values * ~hidden
    LinearFill.of(values, np.ones(len(values)))(filled, hidden)
    assert np.abs(filled[:, hidden] - best_prediction(values, hidden)).mean() < 0.015


def test_rows_without_weight_do_not_shape_the_fill():
    values, hidden = correlated(), np.arange(6) == 2
    spoiled, filled = np.vstack([values, values * [1, 1, -1, 1, 1, 1]]), values * ~hidden
    LinearFill.of(spoiled, np.repeat([2.0, 0.0], len(values)))(filled, hidden)
    assert np.abs(filled[:, hidden] - best_prediction(values, hidden)).mean() < 0.015


def test_cells_missing_in_any_pattern_get_their_conditional_mean():
    values = correlated()
    unknown = np.random.default_rng(1).random(values.shape) < 0.3
    filled = (values * ~unknown)[:50]
    LinearFill.of(np.where(unknown, np.nan, values), np.ones(len(values)))(filled, unknown[:50])
    for row, hidden, found in zip(values, unknown, filled, strict=False):
        np.testing.assert_allclose(found[hidden], best_prediction(row, hidden), atol=0.12)
        np.testing.assert_array_equal(found[~hidden], row[~hidden])
