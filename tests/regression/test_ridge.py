"""The one ridge, against refits by scikit-learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import linear_model

from leftout.regression.ridge import Ridge


def problem(seed, n_rows, n_features):
    rng = np.random.default_rng(seed)
    values = np.cumsum(rng.normal(size=(n_rows, n_features)), axis=1)
    weights = rng.dirichlet(np.full(n_rows, 5.0))
    return values, values[:, :2] + rng.normal(size=(n_rows, 2)), weights


def refit(values, targets, weights, penalty):
    return linear_model.Ridge(penalty, solver="svd").fit(values, targets, sample_weight=weights)


@pytest.mark.parametrize("n_features", [4, 18, 19, 60])
@pytest.mark.parametrize("left_out", [[7], [0, 3, 4], range(8)])
def test_held_out_errors_are_those_of_refits(n_features, left_out):
    values, targets, weights = problem(0, 20, n_features)
    ridge, penalties = Ridge(values, weights), np.array([1e-3, 0.5])
    rows = np.isin(np.arange(20), left_out)
    errors = ridge.leave_out_errors(targets.T, penalties, rows)
    if len(left_out) == 1:
        assert ridge.leave_one_out_errors(targets.T, penalties)[..., rows] == pytest.approx(errors)
    for penalty, own in zip(penalties, errors, strict=True):
        model = refit(values[~rows], targets[~rows], weights[~rows], penalty)
        assert pytest.approx(targets[rows] - model.predict(values[rows]), rel=1e-4) == own.T


@given(st.integers(0, 999), st.integers(3, 70), st.floats(0, 1), st.sampled_from([1e-6, 1.0]))
def test_each_target_of_a_batch_gets_the_refit_without_its_hidden_features(
    seed, n_features, share, penalty
):
    values, targets, weights = problem(seed, 25, n_features)
    hidden = np.random.default_rng(seed).random((2, n_features)) < share
    hidden[:, seed % n_features] = False
    ridge, new = Ridge(values, weights), problem(seed + 1, 4, n_features)[0]
    slopes = ridge.slopes(targets.T, hidden, np.array([penalty]))
    predicted = ridge.sums(new, slopes) + (weights @ targets)[:, None]
    assert not slopes[hidden].any()
    for target, own, found in zip(targets.T, hidden, predicted, strict=True):
        expected = refit(values[:, ~own], target, weights, penalty).predict(new[:, ~own])
        assert found == pytest.approx(expected, abs=1e-4 * np.abs(expected).max())


@given(st.integers(0, 999), st.sampled_from([10, 30, 80]), st.floats(0, 0.9))
def test_a_mask_gets_the_penalty_that_a_direct_search_of_the_evidence_finds(seed, count, share):
    rng, n = np.random.default_rng(seed), 50
    values = rng.normal(size=(n, count)) + rng.normal(size=(n, 1))
    used = np.r_[True, rng.random(count - 1) > share]
    own, weights = values[:, used] - values[:, used].mean(axis=0), np.full(n, 1 / n)
    y = own @ rng.normal(size=used.sum()) / used.sum() ** 0.5 + rng.normal(size=n)

    def deviance(penalty):
        """With the noise's variance at its best value."""
        covariance, centred = np.eye(n) + own @ own.T / (n * penalty), y - y.mean()
        misfit = centred @ np.linalg.solve(covariance, centred)
        return (n - 1) * np.log(misfit) + np.linalg.slogdet(covariance)[1]

    penalties = np.geomspace(1e-3, 30, 7)
    expected = refit(own, y, weights, min(penalties, key=deviance)).coef_
    (found,) = Ridge(values, weights).slopes(y[None], ~used[None], penalties)
    assert found[used] == pytest.approx(expected, abs=1e-6)
