import numpy as np
import pytest
from scipy import special
from sklearn.linear_model import LogisticRegression

from leftout.data.columns.encoding import Encoded
from leftout.data.design.sampling_design import SamplingDesign
from leftout.data.outcomes.links import Link
from leftout.regression.basis import Basis
from leftout.regression.forward import Selector
from leftout.regression.screening import screen
from leftout.regression.search import Search
from leftout.regression.stepwise import Regression, Response, select
from leftout.regression.terms import Shape
from leftout.settings.regression import RegressionSettings


def search(values, response):
    count = values.shape[1]
    inputs = Encoded(values, np.arange(count), np.zeros(count, int), np.full((count, 2), np.nan))
    screening = screen(
        inputs, response.target[:, None] * 1.0, response.design, RegressionSettings()
    )
    return Search(Basis(inputs, screening.terms, RegressionSettings()))(response)


@pytest.fixture
def values():
    return np.random.default_rng(0).normal(size=(2000, 12)).astype("f4")


def test_finds_a_product_of_thresholds(values):
    y = 2.0 * (values[:, 3] > 0.4) * (values[:, 7] > -0.2) + np.random.default_rng(1).normal(
        size=2000
    )
    terms, _ = search(values, Response(y, Link.IDENTITY, SamplingDesign.of(np.ones(2000))))
    strongest = terms[terms.degree == 2]
    knots = dict(zip(strongest.input[0, :2].tolist(), strongest.knot[0, :2].tolist(), strict=True))
    assert knots == pytest.approx({3: 0.4, 7: -0.2}, abs=0.03)


def test_finds_a_threshold_between_two_knots_of_the_basis():
    found = 0
    for seed in range(30):
        rng = np.random.default_rng(seed)
        values = rng.normal(size=(8000, 4)).astype("f4")
        # An eighth of the rows lie below it, and the knots are at the sixths.
        y = rng.random(8000) < special.expit(-3 + values[:, 0] + 1.3 * (values[:, 1] < -1.15))
        terms, _ = search(values, Response(y, Link.LOGIT, SamplingDesign.of(np.ones(8000))))
        strongest = np.flatnonzero(terms.input[:, 0] == 1)[0]
        is_step = terms.shape[strongest, 0] == Shape.STEP
        found += is_step and abs(terms.knot[strongest, 0] + 1.15) < 0.1
    assert found >= 27


def test_finds_nothing_in_noise_shared_by_clusters(values):
    clusters = np.arange(2000) // 40
    y = np.random.default_rng(1).normal(size=50)[clusters]

    def terms_found(design):
        return len(search(values[clusters], Response(y, Link.IDENTITY, design))[0])

    assert terms_found(SamplingDesign.of(np.ones(2000), clusters)) == 0
    assert terms_found(SamplingDesign.of(np.ones(2000))) > 5


@pytest.mark.parametrize("logistic", [False, True])
def test_the_selector_finds_the_real_features_among_their_neighbours(logistic):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(4000, 201)).astype("f4")
    values = (values[:, 1:] + values[:, :-1]) / np.float32(2**0.5)
    real = np.arange(0, 200, 20)
    linear = values[:, real] @ np.linspace(1, 0.4, 10)
    y = rng.random(4000) < special.expit(linear) if logistic else linear + rng.normal(size=4000)
    response = Response(
        y, Link.LOGIT if logistic else Link.IDENTITY, SamplingDesign.of(np.ones(4000))
    )
    chosen, _ = select(response, values, np.full(200, 16.0), 30, start=np.array([1, 7]))
    assert sorted(chosen) == real.tolist()


def test_dropping_a_feature_is_the_fit_without_it(values):
    y = values[:, :3].sum(axis=1) + values[:, 11]
    response = Response(y, Link.IDENTITY, SamplingDesign.of(np.linspace(1, 2, 2000)))
    quick, plain = (
        Regression(response, values[:, :3]).without(1),
        Regression(response, values[:, [0, 2]]),
    )
    np.testing.assert_allclose(quick.coefficients, plain.coefficients, atol=1e-6)
    np.testing.assert_allclose(quick.gains(values[:, 3:]), plain.gains(values[:, 3:]), rtol=1e-3)


def test_logistic_fit_matches_scikit_learn(values):
    rng = np.random.default_rng(1)
    y, weights = rng.random(2000) < special.expit(values[:, 0] - 2), rng.uniform(0.5, 1.5, 2000)
    expected = LogisticRegression(C=1 / 0.3, tol=1e-8).fit(
        values[:, :3], y, weights / weights.mean()
    )
    found = Regression(
        Response(y, Link.LOGIT, SamplingDesign.of(weights)), values[:, :3]
    ).coefficients
    np.testing.assert_allclose(found, np.r_[expected.intercept_, expected.coef_[0]], atol=2e-3)


def test_forward_selection_takes_the_steps_of_plain_least_squares(values):
    rng = np.random.default_rng(1)
    values = values + np.roll(values, 1, axis=1)
    y, design = values @ np.linspace(-1, 2, 12), SamplingDesign.of(rng.uniform(1, 3, 2000))
    weights, root = design.relative_weights, np.sqrt(design.weights)
    # The other targets of a batch, which stop sooner or take other features, change nothing.
    scores = weights * np.array([values[:, 3], y, -y])
    prices = np.full((3, 12), 4.0)
    prices[2, 6:] = np.inf
    found = Selector(values, weights, design)(scores, prices, 5)
    assert found.of(0).tolist() == [3]
    assert found.of(2).max() < 6

    def fitted(columns):
        matrix = np.column_stack([np.ones(2000), values[:, columns]])
        return matrix @ np.linalg.lstsq(matrix * root[:, None], y * root)[0]

    expected = []
    for _ in range(5):
        errors = [design.mean((y - fitted([*expected, one])) ** 2) for one in range(12)]
        expected.append(int(np.argmin(errors)))
    assert found.of(1).tolist() == expected
    np.testing.assert_allclose(found.fitted[1], fitted(expected), atol=1e-3)
