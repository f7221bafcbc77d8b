import numpy as np
from scipy import linalg

from leftout.learners.network.fills import Basis, CellFill, fit_mask_fills

COVARIANCE = linalg.toeplitz(0.7 ** np.arange(6))


def correlated(n=20_000):
    return np.random.default_rng(0).multivariate_normal(np.zeros(6), COVARIANCE, n).astype("f4")


def best_prediction(values, hidden):
    slopes = np.linalg.solve(COVARIANCE[~hidden][:, ~hidden], COVARIANCE[~hidden][:, hidden])
    return values[..., ~hidden] @ slopes


def test_a_masks_fill_is_the_conditional_mean():
    values = correlated()
    masks = np.array([[0, 0, 1, 0, 0, 0], [1, 1, 0, 0, 1, 0]], dtype=bool)
    fills = fit_mask_fills(Basis(values), masks)
    for hidden, fill in zip(masks, fills, strict=True):
        expected = best_prediction(values, hidden)
        assert np.abs(fill.predict(values * ~hidden) - expected).mean() < 0.015
        np.testing.assert_allclose(fill.spread, (values[:, hidden] - expected).std(0), rtol=0.01)


def test_a_fill_finds_a_curved_proxy():
    a, u = np.random.default_rng(0).normal(size=(2, 2000)).astype("f4")
    values = np.column_stack([a, a**2 + u / 2])
    (fill,) = fit_mask_fills(Basis(values), np.array([[False, True]]))
    assert np.abs(fill.predict(values)[:, 0] - a**2).mean() < 0.03


def test_cells_missing_in_any_pattern_get_their_conditional_mean():
    values = correlated()
    unknown = np.random.default_rng(1).random(values.shape) < 0.3
    filled = CellFill(np.where(unknown, np.nan, values))((values * ~unknown)[:50], unknown[:50])
    for row, hidden, found in zip(values, unknown, filled, strict=False):
        np.testing.assert_allclose(found[hidden], best_prediction(row, hidden), atol=0.12)
        np.testing.assert_array_equal(found[~hidden], row[~hidden])
