import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.linear_model import LinearRegression, LogisticRegression

import leftout
from benchmarks.designs import ZEROS
from benchmarks.grid.sample import judge


def normal(rng, n, names):
    return pd.DataFrame(rng.normal(size=(n, len(names))), columns=list(names))


def test_a_reduced_fit_that_misses_a_proxy_is_covered_and_doubted():
    rng = np.random.default_rng(1)
    frame = normal(rng, 2000, "abuy").eval("c = a**2 + 0.3 * u").eval("y = y + c").drop(columns="u")
    result = leftout.importance(frame, "y", groups=["c"], learner=LinearRegression())
    assert result.table().estimate[0] > 0.5
    assert result.table().conf_low[0] < 0.09 / 3.09
    assert "without 'c' could be much better" in result.diagnostics.warnings[0]


def test_a_column_of_the_cluster_is_found_and_stays_possible():
    rng, site = np.random.default_rng(1), np.arange(1800) // 30
    frame = normal(rng, 60, "abcdefgh").iloc[site].reset_index(drop=True)
    frame["age"] = rng.normal(size=1800)
    y = frame.a + 0.3 * frame.age + 0.3 * rng.normal(size=60)[site] + 0.9 * rng.normal(size=1800)
    row = leftout.importance(frame, y, clusters=site, groups=["a"]).table().iloc[0]
    assert row.p_value < 0.001
    assert 0 < row.conf_low < 1 / 1.99 < row.conf_high < 0.9


def test_folds_that_differ_in_noise_do_not_widen_the_interval():
    rng, site = np.random.default_rng(1), np.arange(2000) % 5
    a, b, noise = rng.normal(size=(3, 2000))
    arguments = a + b + np.where(site, 2, 0.2) * noise, a + b, {"a": b}
    apart, pooled = (leftout.from_predictions(*arguments, folds=f).table() for f in (site, None))
    pd.testing.assert_frame_equal(apart, pooled)


def test_the_auc_does_not_mind_scores_that_are_no_probabilities():
    rng = np.random.default_rng(1)
    frame = normal(rng, 3000, "abc")
    y = rng.random(3000) < special.expit(1.2 * frame.a + 0.8 * frame.b - 3.2)
    balanced, usual = (
        leftout.importance(frame, y, measure="auc", learner=LogisticRegression(class_weight=weight))
        for weight in ("balanced", None)
    )
    columns = ["estimate", "conf_low", "conf_high"]
    np.testing.assert_allclose(balanced.table()[columns], usual.table()[columns], atol=0.004)
    assert balanced.diagnostics.warnings == ()


def test_reduced_predictions_in_another_order_are_refused():
    rng = np.random.default_rng(1)
    a, noise = rng.normal(size=(2, 1000))
    with pytest.raises(leftout.InputError, match="'without junk' are far worse than a constant"):
        leftout.from_predictions(a + noise, a, {"junk": rng.permutation(a)})


def test_reduced_predictions_a_little_worse_than_a_constant_are_doubted_and_bounded():
    rng = np.random.default_rng(1)
    a, noise = rng.normal(size=(2, 1000))
    with pytest.warns(leftout.ReliabilityWarning, match="'without junk' are a little worse"):
        result = leftout.from_predictions(a + noise, a, {"junk": 0.4 * rng.permutation(a)})
    row = result.table().iloc[0]
    assert row.conf_low < 0.5 < row.conf_high < 0.6


def test_the_upper_end_does_not_grow_with_the_columns_of_a_useless_group():
    scenario = ZEROS["wide-group"]
    frame, learner = (
        scenario.draw(600, np.random.default_rng(0)),
        leftout.AugmentedNetwork(steps=200),
    )
    options = {"groups": scenario.groups, "measure": "auc", "learner": learner, "repeats": 1}
    assert leftout.importance(frame, "y", **options).table().conf_high[0] < 0.06


@pytest.mark.parametrize(
    ("seed", "axes"),
    [
        (8, {"outcome": "heavy tails", "columns": "skewed", "n_columns": 6}),
        (73, {"outcome": "heavy tails", "columns": "factors", "n_columns": 20, "n_rows": 2155}),
    ],
)
def test_the_upper_end_allows_for_an_interaction_that_is_spread_over_many_products(seed, axes):
    answer = judge(seed, question="interaction", signal="maximum", **axes)["answers"]["interaction"]
    terms = pd.DataFrame(answer)
    real, useless = terms[terms.truth > 0].iloc[0], terms[terms.truth == 0]
    assert real.estimate < real.truth / 2 < real.truth < real.conf_high
    assert (useless.conf_high < real.truth).all()
