import numpy as np
import pytest

from leftout.data.encoding import encode
from leftout.data.sample import Column
from leftout.estimand.contrast import Contrast
from leftout.estimand.measures import MEASURES
from leftout.estimand.population import Population
from leftout.inference.estimation import Question
from leftout.inference.predictions import Predictions
from leftout.inference.zero_test import zero_scores

N = 2000


def score(z, x, y, predictions):
    design = encode([Column("z", z), Column("x", x)])
    contrast = Contrast.of_pairs(np.array([[0, 1]]), 2)
    question = Question(MEASURES["r2"], contrast, np.zeros(2, bool), np.ones(1), 2)
    masks = np.array([[False, False], [False, True]])
    population = Population.of(y[:, None], np.ones(N), None)
    return zero_scores(question, population, [predictions], design, masks)[0]


def fits(full, reduced):
    return np.array([full, reduced])[:, :, None]


def test_a_poor_reduced_fit_is_not_taken_for_an_effect():
    """x is a proxy of z squared, which the reduced fit misses. Unresidualised, z is about 10."""
    scores = []
    for seed in range(20):
        z, u, noise = np.random.default_rng(seed).normal(size=(3, N))
        x, y = z**2 + u / 2, z + z**2 + noise
        scores.append(score(z, x, y, Predictions(fits(z + 0.9 * x, z + 1))))
    assert abs(np.mean(scores)) < 0.5
    assert 0.4 < np.std(scores) < 1


def test_a_real_effect_has_the_textbook_score_over_root_two():
    z, x, noise = np.random.default_rng(0).normal(size=(3, N))
    y = z + 0.2 * x + noise
    products = x * (y - z)
    expected = np.sqrt(N / 2) * products.mean() / products.std()
    assert score(z, x, y, Predictions(fits(z + 0.2 * x, z))) == pytest.approx(expected, rel=0.05)


def test_noise_in_the_reduced_fit_is_not_taken_for_an_effect():
    z, x, noise, own, other = np.random.default_rng(0).normal(size=(5, N))
    rough = np.sin(40 * z)
    held_out, rows = fits(rough, rough + 0.3 * own), np.arange(N)
    assert score(z, x, rough + noise, Predictions(held_out)) > 4
    probed = Predictions(held_out, rows % 5, rows, fits(rough, rough + 0.3 * other))
    assert score(z, x, rough + noise, probed) < 1.645


def test_identical_fits_are_no_evidence():
    z, x, noise = np.random.default_rng(0).normal(size=(3, N))
    assert score(z, x, z + noise, Predictions(fits(z, z))) == -np.inf
