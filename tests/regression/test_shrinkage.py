import numpy as np
import pytest
from scipy import special
from sklearn.linear_model import BayesianRidge

from leftout.data.design.sampling_design import SamplingDesign
from leftout.data.outcomes.links import Link
from leftout.regression.shrinkage import shrunk_coefficients
from leftout.regression.stepwise import Response


def ridge(response, values, family, noise):
    return shrunk_coefficients(response, values, family, noise, np.zeros(1 + len(family)))


def test_one_family_gets_the_penalty_of_bayesian_ridge():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(200, 60)).astype("f4")
    y = values @ rng.normal(0, 0.1, 60) + rng.normal(size=200)
    expected = BayesianRidge().fit(values.astype(float), y)
    response, noise = (
        Response(y, Link.IDENTITY, SamplingDesign.of(np.ones(200))),
        1 / expected.alpha_,
    )
    found = ridge(response, values, np.zeros(60, int), np.full(60, noise))
    assert found[1:] == pytest.approx(expected.coef_, abs=2e-3)


def test_a_useless_family_is_shrunk_away_and_a_strong_one_is_not():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(3000, 41)).astype("f4")
    y = rng.random(3000) < special.expit(2 * values[:, 0] - 1)
    response = Response(y, Link.LOGIT, SamplingDesign.of(np.ones(3000)))
    found = ridge(response, values, np.arange(41) > 0, np.ones(41))
    assert found[:2] == pytest.approx([-1, 2], abs=0.15)
    assert np.abs(found[2:]).max() < 0.04


def test_many_features_that_mark_the_same_few_rows_do_not_upset_the_fit():
    """Three patients lack every vital sign. In single precision, such products are indefinite."""
    rng = np.random.default_rng(0)
    values = np.zeros((8000, 200))
    values[rng.choice(8000, 3)] = rng.normal(size=(3, 200))
    values[:, 0] = rng.normal(size=8000)
    values = ((values - values.mean(axis=0)) / values.std(axis=0)).astype("f4")
    y = values[:, 0] + values[:, 1] + rng.normal(size=8000) / 1000
    response = Response(y, Link.IDENTITY, SamplingDesign.of(np.ones(8000)))
    found = ridge(response, values, np.arange(200) > 0, np.full(200, 1e-6))
    assert found[0] + values @ found[1:] == pytest.approx(y, abs=0.01)
    assert np.abs(found[2:]).max() < 0.1
