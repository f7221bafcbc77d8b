"""Counts, strata, ordered rows and given folds."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, special, stats
from sklearn.linear_model import LinearRegression, PoissonRegressor
from sklearn.metrics import average_precision_score, d2_tweedie_score
from sklearn.model_selection import KFold, ShuffleSplit, TimeSeriesSplit, cross_val_predict

import leftout
from leftout import InputError
from leftout.api.analysis import untrained
from leftout.data.design.sampling_design import SamplingDesign
from leftout.data.prepare import prepare
from leftout.estimand.measures import MEASURES
from leftout.estimand.population import Population
from leftout.notices import Cause

LINEAR = {"learner": LinearRegression(), "repeats": 1}


@pytest.fixture
def visits():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(1500, 2)), columns=["a", "z"])
    frame["years"] = np.exp(frame.z / 2) * rng.uniform(0.5, 2, 1500)
    return frame.assign(y=rng.poisson(frame.years * np.exp(0.7 * frame.a)))


def series(n, correlation, seed=0):
    noise = np.random.default_rng(seed).normal(size=(n, 3))
    return pd.DataFrame(signal.lfilter([1], [1, -correlation], noise, axis=0), columns=list("aby"))


@pytest.mark.parametrize("learner", [None, PoissonRegressor(alpha=0)])
def test_a_rates_deviance_is_poissons_and_follow_up_is_worth_nothing(visits, learner):
    fit = leftout.fit(visits, "y", exposure="years", learner=learner, folds=2)
    result, rates = fit.importance(measure="deviance"), visits.y / visits.years

    def explained(predicted):
        return d2_tweedie_score(rates, predicted, sample_weight=visits.years, power=1)

    assert result.diagnostics.predictiveness == pytest.approx(explained(fit.predictions().y))
    assert result.table().estimate.tolist() == pytest.approx(
        [explained(np.exp(0.7 * visits.a)), 0], abs=0.012
    )
    assert (result.table().p_value < 0.05).tolist() == [True, False]


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("y", -1, "negative or a fraction in row 3 "),
        ("y", 0.5, "fraction"),
        ("years", 0, "'years' is missing, zero or negative in row 3 "),
    ],
)
def test_impossible_counts_and_exposures_are_refused(visits, column, value, message):
    frame = visits.assign(**{column: visits[column].astype(float).where(visits.index != 2, value)})
    with pytest.raises(InputError, match=message):
        prepare(frame, "y", exposure="years")


def test_uneven_exposure_leaves_the_test_a_robust_poisson_regressions_evidence():
    rng = np.random.default_rng(0)
    X, years = (
        pd.DataFrame(rng.normal(size=(2000, 2)), columns=["a", "b"]),
        rng.lognormal(0, 1.5, 2000),
    )
    y = rng.poisson(years * np.exp(0.3 * X.a + 0.06 * X.b))
    poisson = sm.GLM(y, sm.add_constant(X), sm.families.Poisson(), exposure=years).fit(
        cov_type="HC0"
    )
    options = {"groups": ["b"], "learner": PoissonRegressor(alpha=0), "repeats": 1}
    p_value = leftout.importance(X, y, exposure=years, **options).table().p_value[0]
    assert -special.ndtri(p_value / 2) == pytest.approx(poisson.tvalues["b"], rel=0.2)


@given(st.integers(0, 1000))
def test_a_precision_gives_weighted_least_squares_and_wastes_no_rows(seed):
    rng = np.random.default_rng(seed)
    exposure, x, y = rng.lognormal(size=50), rng.normal(size=(50, 1)), rng.normal(size=50)
    design, fitted = SamplingDesign.of(exposure, precision=exposure), sm.WLS(y, x, exposure).fit()
    assert design.effective_units == pytest.approx(50)
    slope_variance = design.model_covariance(x, fitted.resid[:, None]) / design.mean(x**2) ** 2
    np.testing.assert_allclose(slope_variance * 50 / 49, fitted.cov_params())


def test_a_low_rate_is_not_raised_to_a_floor():
    rng = np.random.default_rng(0)
    old = rng.integers(0, 2, 600)
    counts, learner = (
        rng.poisson(10 * 500.0**old),
        PoissonRegressor(alpha=0, solver="newton-cholesky", tol=1e-12),
    )
    fit = leftout.fit(old[:, None], counts, exposure=np.full(600, 1e5), learner=learner, repeats=1)
    assert fit.predictions().y[old == 0].mean() == pytest.approx(1e-4, rel=0.1)


def test_counts_and_exposures_that_cannot_be_trusted_are_named(visits):
    dated = visits.assign(years=pd.Timestamp("2020") + pd.to_timedelta(visits.years, unit="D"))
    with pytest.raises(InputError, match="'years' holds dates"):
        prepare(dated, "y", exposure="years")
    for name in ("log_days", "lnT"):
        with pytest.raises(InputError, match="logarithm"):
            prepare(visits.rename(columns={"years": name}), "y", exposure=name)
    for name in ("logins", "catalog"):
        assert not prepare(visits.rename(columns={"years": name}), "y", exposure=name).notices
    rare = visits.assign(y=visits.y * (visits.index % 50 == 0))
    result = leftout.importance(rare, "y", exposure="years", **LINEAR)
    assert any("too few events" in one for one in result.diagnostics.warnings)
    outbreak = visits.assign(y=visits.y * (visits.index > 1400), day=visits.index)
    with pytest.raises(InputError, match="varies only within one fold"):
        leftout.importance(outbreak, "y", exposure="years", order="day")


@given(st.integers(0, 1000))
def test_average_precision_and_its_influence_are_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    y, scores, weights = np.arange(40) % 4 == 0, rng.random(40).round(1), rng.uniform(1, 2, 40)
    population = Population(y[:, None].astype(float), SamplingDesign.of(weights))
    value, pulls = MEASURES["average_precision"].evaluate(population, scores[:, None])
    assert value == pytest.approx(average_precision_score(y, scores, sample_weight=weights))
    for row in (0, 1):
        nudged = weights / weights.sum() + 1e-7 * (np.arange(40) == row)
        slope = (average_precision_score(y, scores, sample_weight=nudged) - value) / 1e-7
        assert pulls[row] == pytest.approx(slope, abs=1e-3)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("clustered", [True, False])
def test_a_stratified_variance_is_a_survey_packages(linear_table, clustered):
    from samplics import PopParam, TaylorEstimator

    rng = np.random.default_rng(1)
    frame = linear_table.assign(
        stratum=np.digitize(linear_table.y, [-1, 0, 2]), w=rng.uniform(1, 3, 600)
    )
    frame["unit"] = rng.integers(3 + frame.stratum) if clustered else np.arange(600)
    design = {"strata": "stratum", "weights": "w", "clusters": "unit" if clustered else None}
    fit = leftout.fit(
        frame, "y", groups=["a"], drop=None if clustered else "unit", **design, **LINEAR
    )
    added = (frame.y - fit.predictions("a").y) ** 2 - (frame.y - fit.predictions().y) ** 2
    survey = TaylorEstimator(PopParam.mean)
    survey.estimate(
        added, samp_weight=frame.w, stratum=frame.stratum, psu=100 * frame.unit + frame.stratum
    )
    result = fit.importance(measure="mse")
    assert result.table(interval="plain").std_error[0] == pytest.approx(survey.stderror, rel=1e-8)
    assert result._estimates.degrees_of_freedom[0] == (18 - 4 if clustered else np.inf)


@given(st.integers(0, 1000), st.booleans(), st.integers(1, 80))
def test_the_covariance_in_blocks_has_the_variances(seed, clustered, size):
    rng = np.random.default_rng(seed)
    clusters, values = rng.integers(25, size=80), rng.normal(size=(80, 2))
    design = SamplingDesign.of(rng.random(80), clusters if clustered else None, clusters // 3)
    covariance = design.covariance_of_means(values.__getitem__, size)
    np.testing.assert_allclose(np.diag(covariance), design.variance_of_mean(values))


def test_units_numbered_within_strata_are_told_apart(linear_table):
    frame = linear_table.assign(stratum=np.arange(600) // 40, unit=np.arange(600) % 2)
    with pytest.raises(InputError, match="numbered within strata"):
        prepare(frame, "y", clusters="unit")
    assert prepare(frame, "y", clusters="unit", strata="stratum").design.n_clusters == 30
    assert prepare(frame, "y", clusters=["stratum", "unit"]).design.n_clusters == 30
    lone = frame.assign(unit=frame.unit * (frame.stratum > 0))
    notices = prepare(lone, "y", clusters="unit", strata="stratum").notices
    assert {one.cause: one.facts for one in notices}[Cause.LONE_STRATA] == {"count": 1, "total": 15}


def test_the_long_run_variance_is_that_of_the_series():
    """The mean of n steps has a variance of 1 / (n (1 - 0.8)²), nine times that of as many rows."""
    ratios = []
    for seed in range(20):
        frame = series(3000, 0.8, seed).assign(day=np.arange(3000)).sample(frac=1, random_state=0)
        centred = (frame.y - frame.y.mean()).to_numpy()
        ratios.append(prepare(frame, "y", order="day").design.variance_of_mean(centred) * 3000 / 25)
    assert np.mean(ratios) == pytest.approx(1, abs=0.15)


def test_ordered_folds_are_contiguous_and_have_a_gap():
    order = pd.date_range("2020", periods=1000)
    partition = untrained(series(1000, 0.5), "y", order=order, **LINEAR)[0].partition
    assert (np.diff(partition.folds[0]) >= 0).all()
    middle = partition.splits[2]
    assert 10 < np.abs(middle.training[:, None] - middle.held_out).min() < 50
    for split in partition.splits:
        assert np.isin(partition.probe_rows[split.probed], split.training).all()


def test_a_period_is_a_subgroup_whenever_it_is_asked_for():
    frame = series(600, 0.5).assign(day=np.arange(600), late=np.arange(600) >= 300)
    at_once = leftout.importance(frame, "y", order="day", by="late", **LINEAR)
    later = leftout.fit(frame, "y", order="day", **LINEAR).importance(by="late")
    pd.testing.assert_frame_equal(at_once.table(), later.table())
    with pytest.raises(InputError, match="blocks of the order"):
        leftout.fit(frame.assign(late=frame.day >= 560), "y", order="day", by="late", **LINEAR)


def test_only_real_dependence_between_neighbours_is_acted_on(linear_table):
    def causes(frame, **options):
        result = leftout.importance(frame, "y", **options, **LINEAR)
        return {one.cause for one in result.diagnostics.notices}

    with pytest.raises(InputError, match="Neighbouring rows"):
        causes(series(1000, 1))
    assert Cause.ORDER_OF_ROWS in causes(series(600, 0.5))
    assert Cause.ORDER_OF_ROWS not in causes(series(600, 0.5), order=np.arange(600))
    assert Cause.WANDERING in causes(series(1000, 1), order=np.arange(1000))
    unpredictable = linear_table.assign(y=linear_table.c**3, c=np.arange(600) % 9)
    for table in (
        unpredictable.sort_values("y"),
        unpredictable.sort_values(["c", "y"]),
        linear_table.assign(y=linear_table.y + linear_table.a**2).sort_values("a"),
    ):
        assert Cause.ORDER_OF_ROWS not in causes(table)


@pytest.mark.parametrize(
    "folds", [KFold(4), list(KFold(4).split(range(600))), np.arange(600) // 150, "part"]
)
def test_given_folds_are_the_folds(linear_table, folds):
    frame = linear_table.assign(part=np.repeat(list("pqrs"), 150))
    fit = leftout.fit(
        frame, "y", folds=folds, drop=None if isinstance(folds, str) else "part", **LINEAR
    )
    expected = cross_val_predict(LinearRegression(), frame[list("abc")], frame.y, cv=KFold(4))
    np.testing.assert_allclose(fit.predictions().y, expected, atol=1e-5)


def test_folds_that_cannot_be_used_as_given_are_refused(linear_table):
    with pytest.raises(InputError, match="overlap"):
        prepare(linear_table, "y", folds=ShuffleSplit(random_state=0))
    with pytest.raises(InputError, match="split clusters"):
        prepare(linear_table, "y", folds=np.arange(600) % 5, clusters=np.arange(600) // 10)
    with pytest.raises(InputError, match="order="):
        prepare(linear_table, "y", folds=TimeSeriesSplit(5))


def test_copies_follow_their_original_into_its_given_fold(linear_table):
    sample = prepare(
        pd.concat([linear_table] * 2), "y", folds=KFold(5, shuffle=True, random_state=0)
    )
    np.testing.assert_array_equal(sample.folds[:600], sample.folds[600:])


def test_given_folds_that_hold_out_a_whole_class_are_refused_or_warned_of(linear_table):
    with pytest.raises(InputError, match="One fold holds all rows of class 'p', 'q', 'r'"):
        prepare(linear_table.assign(y=np.repeat(list("pqr"), 200)), "y", folds=KFold(3))
    rare = linear_table.assign(y=["rare"] * 10 + list("pq") * 295)
    (notice,) = prepare(rare, "y", folds=KFold(3)).notices
    assert (notice.cause, notice.names) == (Cause.CLASS_IN_ONE_FOLD, ("rare",))


def test_the_test_of_zero_gains_from_strata():
    """The noise is that of the strata, and so is much of the column: neither is sampled."""
    rng, stratum = np.random.default_rng(0), np.arange(600) // 30
    x, noise = (3 * rng.normal(size=(2, 20)))[:, stratum] + 0.3 * rng.normal(size=(2, 600))
    design = {"clusters": np.arange(600) // 10, **LINEAR}
    plain = leftout.importance(x[:, None], 0.5 * x + noise, **design)
    stratified = leftout.importance(x[:, None], 0.5 * x + noise, strata=stratum, **design)
    assert stratified.table().p_value[0] < plain.table().p_value[0] / 100


def test_weights_that_depend_on_both_sides_leave_the_model_covariance_right():
    rng, shifted = np.random.default_rng(0), stats.norm(0.35, 1.15)
    drawn = shifted.rvs((200_000, 2), rng)
    design = SamplingDesign.of((stats.norm.pdf(drawn) / shifted.pdf(drawn)).prod(axis=1))
    x, noise = np.hsplit(drawn, 2)
    modelled = design.model_covariance(x, noise).item()
    assert modelled == pytest.approx(design.variance_of_mean(x * noise).item(), rel=0.03)
