from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leftout.estimand.shapley import shapley_contrast, subset_covariance

UNANIMITY = np.array([1, 1, 1, 0, 0, 0]) / 3


def unanimity(n_pairs=None, seed=0):
    present, contrast = shapley_contrast(6, np.random.default_rng(seed), n_pairs)
    return contrast, present[:, :3].all(axis=1).astype(float)


def test_enumeration_solves_the_six_player_game():
    contrast, values = unanimity()
    np.testing.assert_allclose(contrast.matrix @ values, UNANIMITY, atol=1e-12)


def test_sampling_solves_it_within_the_error_that_it_reports():
    games = [unanimity(150, seed) for seed in range(200)]
    estimates = np.array([contrast.matrix @ values for contrast, values in games])
    reported = np.mean([np.diag(subset_covariance(*game)) for game in games], axis=0)
    np.testing.assert_allclose(estimates.mean(axis=0), UNANIMITY, atol=0.005)
    np.testing.assert_allclose(np.sqrt(reported), estimates.std(axis=0), rtol=0.2)


@given(st.integers(1, 5), st.integers(0, 10**6))
def test_equals_the_average_over_all_orders(n_players, seed):
    rng = np.random.default_rng(seed)
    present, contrast = shapley_contrast(n_players, rng)
    values = rng.normal(size=len(present))
    worth = {frozenset(np.flatnonzero(row)): v for row, v in zip(present, values, strict=True)}
    orders = list(permutations(range(n_players)))
    expected = np.zeros(n_players)
    for order in orders:
        for at, player in enumerate(order):
            expected[player] += worth[frozenset(order[: at + 1])] - worth[frozenset(order[:at])]
    np.testing.assert_allclose(contrast.matrix @ values, expected / len(orders), atol=1e-9)


@given(st.integers(2, 30), st.integers(0, 10**6))
def test_values_sum_to_the_total(n_players, seed):
    rng = np.random.default_rng(seed)
    present, contrast = shapley_contrast(n_players, rng)
    values = rng.normal(size=len(present))
    assert (contrast.matrix @ values).sum() == pytest.approx(values[0] - values[1])
