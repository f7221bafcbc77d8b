"""The pooling rules, against statsmodels, the textbook's formulas and known null distributions."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.imputation.bayes_mi import MI

from leftout.inference.conclusions import conclude
from leftout.inference.estimates import Estimates, Evidence, ScoreTests
from leftout.inference.pooling import barnard_rubin, pooled_estimates


def analysis(scores, learned_z=None, n=500, freedom=np.inf):
    """What a table of n rows would give, with one standardised score vector for each term."""
    count, rank = scores.shape
    statistic, ones = np.square(scores).sum(axis=1), np.ones(count)
    error = 2 * np.sqrt(statistic + 1) / n
    return Estimates(
        terms=tuple(map(str, range(count))),
        subgroups=(),
        estimate=(statistic - rank) / n,
        covariance=error**2,
        plain_error=error,
        degrees_of_freedom=freedom * ones,
        evidence=Evidence(
            error_below=error,
            error_above=error,
            resolution=4 / n * ones,
            total=0.9 * ones,
            total_error=0.01 * ones,
            most=ones,
            full=0.9 * ones,
            full_error=0.01 * ones,
            without=0.9 - statistic / n,
            without_error=0.01 * ones,
        ),
        score_tests=ScoreTests(
            linear_statistic=statistic,
            linear_rank=rank * ones,
            linear_unit=ones / n,
            learned_z=-np.inf * ones if learned_z is None else learned_z,
            learned_unit=ones / n,
            linear_share=0.7,
            linear_score=tuple(scores),
        ),
        quadratic=True,
    )


def null_scores(rng, n_tables, count, rank, increase):
    """Proper imputations: the observed data's score, and a draw of what the gaps would add."""
    observed = rng.normal(size=(count, rank)) * np.sqrt(1 + increase)
    return observed + rng.normal(size=(n_tables, count, rank)) * np.sqrt(increase)


def linear_p(estimates):
    tests = estimates.score_tests
    return stats.chi2.sf(tests.linear_statistic, tests.linear_rank)


def test_estimates_and_covariances_are_those_of_statsmodels():
    rng = np.random.default_rng(0)
    each = [
        replace(
            analysis(rng.normal(5, 1, (3, 1))), covariance=np.cov(rng.normal(size=(3, 9))) / 1e3
        )
        for _ in range(7)
    ]
    estimate, covariance, missing = MI._combine(
        SimpleNamespace(), [one.estimate for one in each], [one.covariance for one in each]
    )
    pooled = pooled_estimates(each)
    np.testing.assert_allclose(pooled.estimate, estimate)
    np.testing.assert_allclose(pooled.covariance, covariance)
    np.testing.assert_allclose(pooled.missing_information, missing)


@given(st.floats(0.01, 0.8), st.integers(3, 100), st.integers(20, 5000))
def test_degrees_of_freedom_follow_barnard_and_rubin(missing, n_tables, complete):
    large_sample = (n_tables - 1) / missing**2
    observed = (complete + 1) / (complete + 3) * complete * (1 - missing)
    expected = large_sample * observed / (large_sample + observed)
    assert barnard_rubin(np.array(missing), n_tables, complete) == pytest.approx(expected)
    assert barnard_rubin(np.array(missing), n_tables, np.inf) == pytest.approx(large_sample)


def test_the_linear_test_is_d1_where_all_directions_lack_the_same_share():
    m, k, rng = 6, 3, np.random.default_rng(1)
    within = np.cov(rng.normal(size=(k, 10)))
    evenly = np.linalg.qr(np.column_stack([np.ones(m), rng.normal(size=(m, k))]))[0][:, 1:]
    raw = 0.8 + 1.2 * evenly @ np.linalg.cholesky(within).T
    mean, inverse = raw.mean(axis=0), np.linalg.inv(within)
    r, t = (1 + 1 / m) * np.trace(np.cov(raw.T) @ inverse) / k, k * (m - 1)
    d1, freedom = mean @ inverse @ mean / (k * (1 + r)), 4 + (t - 4) * (1 + (1 - 2 / t) / r) ** 2
    pooled = pooled_estimates([analysis(one[None]) for one in raw @ np.linalg.cholesky(inverse)])
    assert linear_p(pooled) == pytest.approx(stats.f.sf(d1, k, freedom))


@pytest.mark.parametrize(("n_tables", "rank"), [(3, 1), (10, 1), (10, 4)])
def test_pooled_tests_hold_their_level_where_one_table_does_not(n_tables, rank):
    scores = null_scores(np.random.default_rng(2), n_tables, 4000, rank, increase=0.5)
    each = [analysis(one, learned_z=one[:, 0]) for one in scores]
    assert np.mean(conclude(each[0]).p_value < 0.05) > 0.13
    pooled = pooled_estimates(each)
    assert 0.035 < np.mean(linear_p(pooled) < 0.05) < 0.065
    assert np.mean(conclude(pooled).p_value < 0.05) < 0.06


def test_statistics_are_pooled_where_there_are_no_scores():
    scores = null_scores(np.random.default_rng(3), 10, 4000, 2, increase=0.4)
    each = [analysis(one) for one in scores]
    each = [replace(one, score_tests=replace(one.score_tests, linear_score=())) for one in each]
    assert 0.03 < np.mean(linear_p(pooled_estimates(each)) < 0.05) < 0.075


@pytest.mark.parametrize("noncentrality", [4, 16, 100])
def test_intervals_cover_near_zero_and_far_from_it(noncentrality):
    scores = null_scores(np.random.default_rng(4), 10, 2000, 1, increase=0.6)
    pooled = conclude(pooled_estimates([analysis(one + noncentrality**0.5) for one in scores]))
    truth = noncentrality / 500
    assert np.mean((pooled.low <= truth) & (truth <= pooled.high)) > 0.93


def test_tables_that_agree_give_their_own_answer():
    scores = np.array([[0.0], [0.5], [2.5], [6.0], [45.0]])
    one = analysis(scores, learned_z=scores[:, 0] - 1, n=5000)
    np.testing.assert_allclose(conclude(pooled_estimates([one] * 4)), conclude(one), rtol=1e-4)


@given(st.integers(0, 999), st.integers(2, 6), st.sampled_from([1e-6, 1, 10]), st.booleans())
def test_any_tables_give_a_coherent_answer_in_any_order(seed, n_tables, spread, clustered):
    rng = np.random.default_rng(seed)
    scores = rng.normal(0, 8, (5, 2)) + spread * rng.normal(size=(n_tables, 5, 2))
    z = np.where(rng.random((n_tables, 5)) < 0.3, -np.inf, scores[..., 0])
    freedom = 12 if clustered else np.inf
    each = [analysis(*own, n=5000, freedom=freedom) for own in zip(scores, z, strict=True)]
    pooled = conclude(pooled_estimates(each))
    assert np.isfinite(pooled).all()
    assert ((pooled.low > 0) == (pooled.p_value < 0.05)).all()
    np.testing.assert_allclose(conclude(pooled_estimates(each[::-1])), pooled, 1e-5, 1e-12)


@pytest.mark.parametrize("n_tables", [5, 20])
def test_a_group_whose_columns_lack_unequal_shares_of_information_holds_its_level(n_tables):
    increase = np.array([0, 0, 0, 4.0])
    scores = null_scores(np.random.default_rng(5), n_tables, 3000, 4, increase)
    assert np.mean(linear_p(pooled_estimates([analysis(one) for one in scores])) < 0.05) < 0.062
