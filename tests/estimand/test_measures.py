import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special
from sklearn import metrics

from leftout.data.design.sampling_design import SamplingDesign
from leftout.estimand.measures import MEASURES
from leftout.estimand.population import Population

OF_CLASSES = {name: one for name, one in MEASURES.items() if name != "c_index"}


def classes(seed, n_classes, n=60):
    rng = np.random.default_rng(seed)
    codes = rng.permutation(n) % n_classes
    targets = np.eye(n_classes)[codes]
    # Rounding makes ties, which the AUC has to halve.
    predictions = special.softmax(np.round(targets + rng.normal(size=targets.shape)), axis=1)
    keep = slice(1, 2) if n_classes == 2 else slice(None)
    return codes, targets[:, keep], predictions[:, keep], rng.uniform(0.5, 2, n)


@pytest.mark.parametrize("name", OF_CLASSES)
@given(seed=st.integers(0, 10**6), n_classes=st.integers(2, 4), row=st.integers(0, 59))
def test_influence_is_the_derivative_towards_a_row(name, seed, n_classes, row):
    _, targets, predictions, weights = classes(seed, n_classes)
    population = Population(targets, SamplingDesign.of(weights))
    direction = (np.arange(60) == row) - population.design.weights
    up, down = (
        MEASURES[name].evaluate(
            Population(targets, SamplingDesign(population.design.weights + s * direction)),
            predictions,
        )[0]
        for s in (1e-6, -1e-6)
    )
    influence = MEASURES[name].evaluate(population, predictions)[1]
    assert influence[row] == pytest.approx((up - down) / 2e-6, abs=1e-5)


@given(seed=st.integers(0, 10**6), n_classes=st.integers(3, 4))
def test_values_match_scikit_learn(seed, n_classes):
    codes, targets, predictions, weights = classes(seed, n_classes)
    weighted = {"sample_weight": weights}
    expected = {
        "r2": metrics.r2_score(targets, predictions, multioutput="variance_weighted", **weighted),
        "mse": -n_classes * metrics.mean_squared_error(targets, predictions, **weighted),
        "deviance": metrics.d2_log_loss_score(codes, predictions, **weighted),
        "auc": metrics.roc_auc_score(targets, predictions, **weighted),
        "accuracy": metrics.accuracy_score(codes, predictions.argmax(axis=1), **weighted),
        "average_precision": metrics.average_precision_score(targets, predictions, **weighted),
    }
    expected["brier"] = -metrics.brier_score_loss(codes, predictions, **weighted)
    population = Population(targets, SamplingDesign.of(weights))
    found = {name: one.evaluate(population, predictions)[0] for name, one in OF_CLASSES.items()}
    assert found == pytest.approx(expected)


def test_auc_ignores_a_shift_between_folds():
    _, targets, predictions, weights = classes(0, 2)
    population, folds = Population(targets, SamplingDesign.of(weights)), np.arange(60) % 3
    before = MEASURES["auc"].evaluate(population, predictions, folds)[0]
    shifted = predictions + folds[:, None]
    assert MEASURES["auc"].evaluate(population, shifted, folds)[0] == pytest.approx(before)


@pytest.mark.parametrize("name", ["r2", "mse", "deviance"])
@given(seed=st.integers(0, 10**6), n_classes=st.integers(2, 4))
def test_an_error_costs_at_least_its_least_cost(name, seed, n_classes):
    """Each class is a row, weighted by its true probability."""
    truth, wrong = np.random.default_rng(seed).dirichlet(np.ones(n_classes), 2)
    keep, measure = slice(1, 2) if n_classes == 2 else slice(None), MEASURES[name]
    population = Population(np.eye(n_classes)[:, keep], SamplingDesign.of(truth))
    best, worse = (measure.evaluate(population, one[None, keep])[0] for one in (truth, wrong))
    error = np.square(truth - wrong)[keep].sum()
    assert best - worse >= measure.least_cost(population) * error - 1e-9
