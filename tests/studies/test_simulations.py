"""The summaries behind Figures 2 and 3, from replicates whose errors are known."""

from collections import Counter

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from benchmarks.scenarios import EIGHT, SIX
from studies import eight, six
from studies.networks import standardised_penalty
from studies.plain_training import fitted_means
from studies.simulation import (
    DEFAULTS,
    PLAIN,
    SIZES,
    cases_of,
    papers_procedure,
    sample_of,
    tidy,
    with_separate_networks,
)


def record(scenario, terms, seed, error):
    estimates = np.array([scenario.truth[term] for term in terms]) + error
    return {
        "case": {"procedure": "augmented", "n": 400, "seed": seed},
        "term": list(terms),
        "estimate": estimates,
        "plug_in": estimates,
        "conf_low": estimates - 0.02,
        "conf_high": estimates + 0.02,
    } | dict.fromkeys(("fit_error", "from_full", "from_reduced"), 0.1)


def test_figure_two_scales_bias_by_the_root_of_n_and_variance_by_n():
    records = [record(SIX, SIX.groups, seed, error) for seed, error in enumerate((0.01, 0.03))]
    row = six.summary(tidy(records, SIX)).iloc[0]
    assert (row.samples, row.covered) == (2, 1)
    assert (row.bias, row.bias_error, row.variance) == pytest.approx((0.4, 0.2, 0.08))


@pytest.mark.parametrize(
    ("procedure", "widths"),
    [(PLAIN, [2]), ("augmented", [2]), ("separate", [3, 4]), (DEFAULTS, [])],
)
def test_each_procedure_of_figure_two_gets_the_networks_chosen_for_it(procedure, widths):
    searches = [("augmented", 500), ("augmented", 2000), ("separate", 2000), ("separate", 2000)]
    chosen = [
        {"procedure": searched, "n": n, "layers": [width], "penalty": 1e-4}
        for width, (searched, n) in enumerate(searches, start=1)
    ]
    networks = six.networks_for({"procedure": procedure, "n": 2000}, chosen)
    assert networks == [{"layers": [width], "penalty": 1e-4} for width in widths]


def test_figure_three_takes_monte_carlo_errors_between_samples_and_not_between_groups():
    records = [record(EIGHT, EIGHT.groups, seed, error) for seed, error in enumerate((0, 0.05))]
    table = eight.summary(tidy(records, EIGHT))
    assert table["size"].tolist() == [0, 1, 2, 3, 4]
    np.testing.assert_allclose(table[["coverage", "coverage_error"]], 0.5)


def test_the_largest_size_gets_half_the_samples_and_the_defaults_the_smaller_sizes():
    cases = cases_of(["augmented", DEFAULTS], SIZES, 60)
    assert Counter((one["procedure"], one["n"]) for one in cases) == {
        **{("augmented", n): 60 for n in (500, 2000, 8000)},
        ("augmented", 16_000): 30,
        **{(DEFAULTS, n): 60 for n in (500, 2000)},
    }


@pytest.mark.filterwarnings("ignore::leftout.ReliabilityWarning")
def test_learners_of_their_own_for_each_group_are_judged_as_one_learner_is():
    apart = with_separate_networks(SIX, [LinearRegression()] * 4, 300, 0)
    together = papers_procedure(SIX, LinearRegression(), 300, 0)
    assert apart.pop("term") == together.pop("term")
    for name, values in together.items():
        assert apart[name] == pytest.approx(values, abs=1e-6), name


def test_the_authors_penalty_gives_the_same_objective_on_a_standardised_outcome():
    rng, deviation, layers = np.random.default_rng(0), 4.0, (3, 3)
    inputs, y = rng.normal(size=(50, 2)), deviation * rng.normal(size=50)
    theirs = [rng.normal(size=shape) for shape in ((2, 3), (3, 3), (3,))]
    ours = [one / deviation ** (1 / 3) for one in theirs]

    def objective(weights, outcome, penalty):
        first, second, last = weights
        fitted = np.maximum(np.maximum(inputs @ first, 0) @ second, 0) @ last
        return np.mean((outcome - fitted) ** 2) + penalty * sum((one**2).sum() for one in weights)

    penalty = standardised_penalty(0.3, deviation**2, layers)
    assert objective(ours, y / deviation, penalty) * deviation**2 == pytest.approx(
        objective(theirs, y, 0.3 / 2)
    )


def test_the_plain_training_learns_the_full_mean_and_a_reduced_one():
    frame, left_out = sample_of(EIGHT, 2000, 0), [[], ["x5", "x6"], list(EIGHT.groups)[:8]]
    fitted = fitted_means(frame, left_out, (20,), 1e-3, seed=0, steps=2000)
    true = np.array([EIGHT.mean(frame, group) for group in left_out])
    # The three means differ from each other by at least a fifth of the outcome's variance.
    assert np.square(fitted - true).mean(axis=1).max() < 0.06 * frame.y.var()
