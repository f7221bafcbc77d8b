"""Rows that depend on each other in two ways."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression

import leftout
from leftout import InputError
from leftout.api.analysis import untrained
from leftout.data.design.sampling_design import SamplingDesign
from leftout.data.design.two_way import TwoWayDesign
from leftout.data.prepare import prepare
from leftout.notices import Cause

LINEAR = {"learner": LinearRegression(), "repeats": 1, "n_jobs": 1}
PANEL, CROSSED = {"clusters": "firm", "order": "year"}, {"clusters": ["firm", "year"]}


def panel(seed=0, firms=40, years=20):
    """The noise has shocks of firms and of years, and each useless column those of one."""
    rng = np.random.default_rng(seed)
    firm, year = np.repeat(np.arange(firms), years), np.tile(np.arange(years), firms)
    of_firm, of_year = rng.normal(size=(2, firms))[:, firm], rng.normal(size=(2, years))[:, year]
    own = rng.normal(size=(4, len(firm)))
    frame = pd.DataFrame({"a": own[0], "of_firm": of_firm[0] + own[1] / 2})
    frame = frame.assign(of_year=of_year[0] + own[2] / 2, firm=firm, year=2000 + year)
    return frame.assign(y=own[0] + of_firm[1] + of_year[1] + own[3]).sample(frac=1, random_state=0)


@pytest.mark.parametrize("design", [PANEL, CROSSED])
def test_the_variance_is_that_of_statsmodels(design):
    frame = panel()
    found = prepare(frame, "y", **design).design
    groups = {"groups": frame[["firm", "year"]].to_numpy()}
    mean = sm.OLS(frame.y, np.ones(800)).fit(cov_type="cluster", cov_kwds=groups, use_t=True)
    assert found.variance_of_mean(mean.resid.to_numpy()) == pytest.approx(mean.bse.iloc[0] ** 2)
    assert found.degrees_of_freedom == mean.df_resid_inference == 19


@given(st.integers(0, 1000), st.integers(1, 30), st.integers(1, 120))
def test_a_covariance_is_positive_semi_definite_and_no_less_than_by_one_factor(seed, width, size):
    rng = np.random.default_rng(seed)
    first = SamplingDesign.of(rng.random(120), rng.integers(12, size=120))
    design = TwoWayDesign.crossing(first, rng.integers(10, size=120), ordered=False)
    values = rng.normal(size=(120, width)) * rng.lognormal(0, 3, width)
    values[:, 1:2] = 0
    covariance, variances = (
        design.covariance_of_means(values.__getitem__, size),
        design.variance_of_mean(values),
    )
    np.testing.assert_allclose(np.diag(covariance), variances)
    assert np.linalg.eigvalsh(covariance).min() > -1e-9 * variances.max()
    assert all((variances >= way.variance_of_mean(values)).all() for way in design.ways)


@pytest.mark.parametrize("design", [PANEL, CROSSED, PANEL | {"folds": 2}])
def test_training_rows_share_neither_factor_with_held_out_ones(design):
    frame = panel().iloc[:600]
    partition = untrained(frame, "y", **design, **LINEAR)[0].partition
    held_out = np.concatenate([split.held_out for split in partition.splits])
    probed = np.concatenate([split.probed for split in partition.splits])
    assert sorted(held_out) == list(range(600))
    assert sorted(probed) == list(range(len(partition.probe_rows)))
    assert len(probed) > 500
    for split in partition.splits:
        training, judged = frame.iloc[split.training], frame.iloc[split.held_out]
        assert not set(training.firm) & set(judged.firm)
        gap = np.abs(training.year.to_numpy()[:, None] - judged.year.to_numpy()).min()
        assert gap > ("order" in design)
        assert np.isin(partition.probe_rows[split.probed], split.training).all()


def test_given_folds_cut_the_factor_that_they_keep_whole():
    frame = panel()
    for factor in ("firm", "year"):
        splits = untrained(frame, "y", folds=frame[factor].to_numpy() % 2, **CROSSED, **LINEAR)[
            0
        ].partition.splits
        assert [(frame[factor].iloc[one.held_out] % 2).nunique() for one in splits] == [1] * 4


def test_shared_shocks_are_not_taken_for_importance():
    """With one factor ignored, the useless column of the other is found most of the time."""
    found = [
        leftout.importance(panel(seed), "y", folds=2, **PANEL, **LINEAR).table().p_value < 0.05
        for seed in range(8)
    ]
    real, *useless = np.sum(found, axis=0)
    assert real == 8
    assert sum(useless) <= 2


def test_nested_columns_and_brief_clusters_mean_what_they_did():
    frame = panel().assign(sector=lambda f: f.firm // 4, cohort=lambda f: f.firm * 30)
    nested = prepare(frame, "y", clusters=["sector", "firm"])
    assert (nested.design.n_clusters, nested.design.n_crossed) == (40, None)
    crossed = prepare(frame, "y", clusters=["sector", "firm", "year"])
    assert (crossed.design.n_clusters, crossed.design.n_crossed) == (40, 20)
    brief = prepare(frame, "y", clusters="firm", order="cohort").design
    assert brief.ordered
    assert brief.n_crossed is None
    assert (pd.Series(brief.clusters).groupby(frame.firm.to_numpy()).nunique() == 1).all()


@pytest.mark.parametrize("design", [PANEL, CROSSED])
def test_a_short_panel_is_clustered_by_its_subjects_and_says_so(design):
    sample = prepare(panel(firms=100, years=4), "y", **design)
    assert (sample.design.n_clusters, sample.design.n_crossed) == (100, None)
    assert sample.uses == {"clusters": "firm"}
    assert [(one.cause, one.names) for one in sample.notices] == [(Cause.TOO_COARSE, ("year",))]


def test_three_ways_are_refused():
    frame = panel().assign(auditor=np.random.default_rng(0).integers(15, size=800))
    with pytest.raises(InputError, match="at most two ways"):
        prepare(frame, "y", clusters=["firm", "year", "auditor"])
    with pytest.raises(InputError, match="the limit is two"):
        prepare(frame, "y", clusters=["firm", "auditor"], order="year")
