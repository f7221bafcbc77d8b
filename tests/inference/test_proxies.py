"""Columns that the others determine, by a function that no regression on the basis can follow."""

import numpy as np
import pandas as pd
import pytest

import leftout

pytestmark = pytest.mark.filterwarnings("ignore::leftout.ReliabilityWarning")


def first_row(X, y, term):
    return leftout.importance(X, y, groups=[term], repeats=1, folds=3).table().iloc[0]


@pytest.mark.parametrize(
    ("function", "n", "own_effect"), [("min", 2000, 0), ("min", 2000, 0.5), ("median", 700, 0)]
)
def test_a_noisy_copy_of_a_function_is_a_finding_only_if_its_noise_acts(function, n, own_effect):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(n, 5))).add_prefix("x")
    value, noise = X.agg(function, axis=1), 0.3 * rng.normal(size=n)
    y = value + own_effect * noise + 0.3 * rng.normal(size=n)
    row = first_row(X.assign(copy=value + noise), y, "copy")
    assert (row.p_value < 0.01) == bool(own_effect)
    assert row.conf_low <= own_effect**2 * 0.09 / y.var() <= row.conf_high


def test_the_interval_allows_for_districts_that_are_too_small_to_learn():
    """The price is that of one of 400 districts, which the coordinates tell, plus its own part."""
    rng = np.random.default_rng(1)
    place, own = 20 * rng.random((1500, 2)), 0.5 * rng.normal(size=1500)
    price = rng.normal(size=(20, 20))[tuple(place.astype(int).T)] + own
    X = pd.DataFrame({"east": place[:, 0], "north": place[:, 1], "price": price})
    y = price + rng.normal(size=1500)
    row = first_row(X, y, "price")
    assert row.conf_low < 0.25 / y.var() < row.conf_high
